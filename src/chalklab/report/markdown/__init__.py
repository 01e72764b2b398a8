"""Markdown and LaTeX as Jupyter reads them, with numbered equations, footnotes and citations."""

from chalklab.report.markdown.document import Markdown, headings, typeset
from chalklab.report.markdown.errors import MarkdownError
from chalklab.report.markdown.literals import protect, restore

__all__ = ["Markdown", "MarkdownError", "headings", "protect", "restore", "typeset"]
