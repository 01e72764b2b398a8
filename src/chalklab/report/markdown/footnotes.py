"""Footnotes, numbered through a whole document. Each is shown where it is defined."""

from collections.abc import Collection

from markupsafe import Markup, escape


class Footnotes:
    def __init__(self, prefix: str, expected: Collection[str] = ()) -> None:
        """`expected` has the labels that a first pass found defined."""
        self.prefix = prefix  # of anchors
        self.defined = set(expected)
        self.missed = False  # whether a mark came before its definition
        self._numbers: dict[str, int] = {}

    def mark(self, label: str) -> Markup:
        if label not in self.defined:
            self.missed = True
            return escape(f"[^{label}]")
        return Markup('<sup><a href="#{0}{1}">{1}</a></sup>').format(
            self.prefix, self._number(label)
        )

    def start(self, label: str) -> Markup:
        """Open a footnote's text, which `END` closes."""
        self.defined.add(label)
        opening = Markup('<ol class="footnote" start="{1}"><li id="{0}{1}">')
        return opening.format(self.prefix, self._number(label))

    def _number(self, label: str) -> int:
        return self._numbers.setdefault(label, len(self._numbers) + 1)


END = Markup("</li></ol>\n")
