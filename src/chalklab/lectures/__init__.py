"""The items of each lecture, worked out from the trained runs."""
