"""Exact nearest-neighbour search, with its ties."""
