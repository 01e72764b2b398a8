"""Lecture D."""

ITEMS: list = []
