"""LaTeX as SVG. MathJax draws it as in Jupyter, but at build time, so readers load nothing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from markupsafe import Markup, escape

from chalklab.report.markdown.delimiters import Formula
from chalklab.report.markdown.errors import MarkdownError
from chalklab.report.markdown.literals import PROTECTED, as_latex, restore
from chalklab.report.markdown.mathjax import MathJax

_REFERENCE = re.compile(r"\\(eq)?ref\{([^{}]*)\}")
# Each acts on all that follows it, so a formula that has one cannot be cut.
_SWITCH = re.compile(r"%|\\(tag|color|over|choose|atop|bf|rm|it|\w+style|(?i:small|large))\b")


@dataclass(frozen=True)
class Label:
    """What `\\label` names: an equation's number, and its anchor in the page."""

    number: str
    anchor: str


class Formulas:
    """The formulas of one document, in order: they share its macros and its numbering."""

    def __init__(self, mathjax: MathJax, expected: Mapping[str, Label] | None = None) -> None:
        """`expected` has the labels that a first pass found."""
        self.mathjax = mathjax
        self.labels = dict(expected or {})
        self.missed = False  # whether a reference came before its label
        self._is_final = expected is not None

    def draw(self, formula: Formula) -> list[Markup]:
        """Return a formula, in the parts between which a narrow page may break it."""
        if formula.latex is None:
            raise MarkdownError(f"nothing closes this {formula.source}.", formula.source)
        latex = as_latex(_REFERENCE.sub(self._link, formula.latex))
        parts = _display_parts(latex) if formula.display else [latex]
        drawn = [svg for part in parts if (svg := self._convert(part, formula))]
        if len(drawn) < 2:
            return drawn
        # Side by side in a flex box, bare drawings would align by their lower edges.
        return [Markup("<span>{}</span>").format(svg) for svg in drawn]

    def _link(self, found: re.Match[str]) -> str:
        if label := self.labels.get(found[2]):
            number = f"({label.number})" if found[1] else label.number
            return rf"\href{{#{label.anchor}}}{{\text{{{number}}}}}"
        if self._is_final:
            raise MarkdownError(f"no numbered equation has the label {found[2]!r}.", found[0])
        self.missed = True
        return r"\text{(?)}"

    def _convert(self, latex: str, formula: Formula) -> Markup:
        made = self.mathjax.convert(latex, formula.display)
        if "error" in made:
            raise _mistake(made["error"], formula)
        for name, label in made["labels"].items():
            if label["tag"] != "???":  # MathJax's mark for an equation without a number
                self.labels[name] = Label(label["tag"], label["id"])
        if not re.search(r"<(path|text|rect|line)\b", made["svg"]):  # it only defines macros
            return Markup()
        svg = re.sub(r' (data-c|data-mjx-texclass|xmlns)="[^"]*"', "", made["svg"])
        return Markup(f'<svg class="formula" aria-label="{escape(latex.strip())}"{svg[4:]}')


def _mistake(problem: str, formula: Formula) -> MarkdownError:
    shown = " ".join(restore(formula.source).split())
    shown = shown if len(shown) < 60 else f"{shown[:57]}…"
    near = max(re.split(f"\n|{PROTECTED}", formula.source), key=len).strip()
    if (command := re.search(r"\\[A-Za-z]+$", problem)) and command[0] in formula.source:
        near = command[0]
    return MarkdownError(f"in the formula {shown}: {problem}.", near)


def _display_parts(latex: str) -> list[str]:
    outside = list(_outside_groups(latex))
    commands = {each[0] for each in outside}
    if r"\\" in commands:  # MathJax 3 would run the lines together
        lines = "aligned" if "&" in commands else "gathered"
        return [rf"\begin{{{lines}}}{latex}" + "\n" + rf"\end{{{lines}}}"]
    if _SWITCH.search(latex):
        return [latex]
    gaps = [at for each in outside if each[0] == r"\qquad" for at in each.span()]
    edges = [0, *gaps, len(latex)]
    return [latex[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _outside_groups(latex: str) -> Iterator[re.Match[str]]:
    """Yield the commands and ampersands that are outside any group or environment."""
    depth = 0
    for found in re.finditer(r"\\(?:[A-Za-z]+|.)|[{}&]", latex):
        depth += found[0] in ("{", r"\begin", r"\left")
        depth -= found[0] in ("}", r"\end", r"\right")
        if not depth:
            yield found
