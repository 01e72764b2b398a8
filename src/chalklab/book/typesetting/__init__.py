"""From lectures to the book, the slides and the site.

`markdown_lecture` reads a lecture.md, and `notebook_lecture` a lecture.ipynb. Each gives a
`chapter`: sections of `blocks`. From there on the two kinds share everything: `slides` groups the
blocks into slides, `pages` renders them in the course's `language` and resolves their `links`,
and `site` writes the folder to publish, with each notebook's `student_copy`.
"""
