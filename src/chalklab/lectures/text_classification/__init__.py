"""Lecture C."""

ITEMS: list = []
