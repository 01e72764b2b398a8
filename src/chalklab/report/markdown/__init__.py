"""Markdown and LaTeX as Jupyter reads them, with numbered equations, footnotes and citations."""

from chalklab.report.markdown.document import Markdown, headings, typeset
from chalklab.report.markdown.errors import MarkdownError
from chalklab.report.markdown.literals import protect, restore
from chalklab.report.markdown.mathjax import FormulaCache, formula_cache

__all__ = [
    "FormulaCache",
    "Markdown",
    "MarkdownError",
    "formula_cache",
    "headings",
    "protect",
    "restore",
    "typeset",
]
