"""Lecture B."""

ITEMS: list = []
