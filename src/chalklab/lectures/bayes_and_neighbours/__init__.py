"""Lecture A."""

ITEMS: list = []
