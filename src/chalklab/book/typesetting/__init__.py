"""From lecture.md to the book and the slides.

`outline` cuts the file at its headings. Jinja fills in each part (`templating`, `tags`) from the
lecture's `material`, and `markdown` parses the result into `blocks`. `chapter` numbers the
sections, and `pages` puts the chapters together.
"""
