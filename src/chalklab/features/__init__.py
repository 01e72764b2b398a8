"""Tables and texts in, matrices out."""
