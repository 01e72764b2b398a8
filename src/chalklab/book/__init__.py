"""From a lecture's folder to a checked chapter. The package knows no lecture by name.

`findings` runs results.py, whose functions each fill an `item.Item`. `claims` judges claims.yaml.
`chapter` turns lecture.md into sections of `blocks`, and `pages` makes the book and the slides.
"""
