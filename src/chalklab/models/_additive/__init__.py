"""The additive model's variables, bases and terms, and their fit."""
