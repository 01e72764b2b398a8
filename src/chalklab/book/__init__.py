"""From a lecture's folder to a checked chapter. The package knows no lecture by name.

results.py      `findings` runs its functions, each of which fills in an `item.Item`
claims.yaml     `chalklab.claims` reads it, and compares it with what was computed
lecture.md      `typesetting` makes the book, the slides and the site
lecture.ipynb   the same, from the outputs that `chalklab.notebooks` gives it
exercises/      `grading` checks a student's class
"""
