"""One document's Markdown as HTML."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import unescape
from pathlib import Path
from typing import Any, TypeVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from chalklab.report.markdown.citations import Citations
from chalklab.report.markdown.delimiters import Formula, replace_formulas, split_at_formulas
from chalklab.report.markdown.errors import MarkdownError
from chalklab.report.markdown.footnotes import Footnotes
from chalklab.report.markdown.formulas import Formulas
from chalklab.report.markdown.literals import AS_HTML, FORMULA_MARK, restore
from chalklab.report.markdown.mathjax import FormulaCache, MathJax
from chalklab.report.markdown.parser import Parser
from chalklab.report.sanitising import Resolver, sanitise

T = TypeVar("T")

_LIFTED = re.compile(f"{FORMULA_MARK}(\\d+){FORMULA_MARK}")
_TASK = re.compile(r"(<li>(?:\s*<p>)?)\[([ xX])\](?= )")  # a box of a task list
# In sanitised HTML: code, and tags with their attributes.
_VERBATIM = re.compile(r'<(pre|code)\b.*?</\1>|<\w+(?: [\w-]+="[^"]*")+>', re.DOTALL)
_TEXT = re.compile(rf"{_VERBATIM.pattern}|<[^>]*>|(?P<text>[^<]+)", re.DOTALL)


def headings(text: str) -> list[tuple[int, int, str]]:
    """Return the line (from 0), level and title of each heading that starts with #."""
    lines = text.split("\n")
    masked = replace_formulas(text, lambda formula: formula.source.replace("\n", "\nx"))
    return [
        (at := token.map[0], int(token.tag[1]), re.sub(r"^\s*#+|\s#+\s*$", "", lines[at]).strip())
        for token in MarkdownIt().disable(["inline", "lheading"]).parse(masked)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def typeset(build: Callable[["Markdown"], T], **options: Any) -> T:
    """Build a document and, as LaTeX does, build it again if it refers to something further on."""
    built = build(first := Markdown(**options))
    if first.formulas.missed or first.footnotes.missed:
        return build(Markdown(**options, first_pass=first))
    return built


class Markdown:
    """Give it a document's pieces in order, since they share its macros and its numbering.

    `name` keeps its anchors apart from those of other documents on the page. `picture` and `link`
    are as for `sanitise`.
    """

    def __init__(
        self,
        name: str = "",
        picture: Resolver | None = None,
        link: Resolver | None = None,
        bibliography: Iterable[Path] = (),
        *,
        indented_code: bool = True,
        cache: FormulaCache | None = None,
        first_pass: "Markdown | None" = None,
    ) -> None:
        self.picture, self.link = picture, link
        labels = first_pass.formulas.labels if first_pass else None
        notes = first_pass.footnotes.defined if first_pass else ()
        mathjax = MathJax(f"{name}-equation-", cache or FormulaCache())
        self.formulas: Formulas = Formulas(mathjax, labels)
        self.footnotes: Footnotes = Footnotes(f"{name}-note-", notes)
        self.citations = Citations(f"{name}-work-", bibliography)
        self._lifted: list[Formula] = []
        self._parser = Parser(self.footnotes, self.citations, self.source)
        if not indented_code:
            self._parser.disable("code")

    def html(self, text: str) -> Markup:
        return self.render(self.parse(text))

    def inline(self, text: str) -> Markup:
        return self.render(self._parser.parseInline(" ".join(self._lift(text).split())))

    def output(self, html: str) -> Markup:
        """Return a cell's HTML output, sanitised and with its formulas drawn."""

        def drawn(part: str | Formula) -> str:
            if isinstance(part, str):
                return escape(part)
            try:
                return self._formula(part)
            except MarkdownError:  # then it was data, which the lecturer may not be able to edit
                return escape(part.source)

        def replace(found: re.Match[str]) -> str:
            parts = list(split_at_formulas(unescape(found["text"] or "")))
            return "".join(map(drawn, parts)) if len(parts) > 1 else found[0]

        clean = sanitise(html, self.picture, self.link)
        is_off = "tex2jax_ignore" in html  # as pandas' `display.html.use_mathjax` writes
        return clean if is_off else Markup(_TEXT.sub(replace, str(clean)))

    def references(self) -> Markup:
        return self.citations.references()

    def parse(self, text: str) -> list[Token]:
        """Return tokens in which a mark stands for each formula."""
        return self._parser.parse(self._lift(text))

    def render(self, tokens: Sequence[Token]) -> Markup:
        html = self._parser.renderer.render(tokens, self._parser.options, {})
        html = str(sanitise(html, self._resolving(self.picture), self._resolving(self.link)))
        html = _TASK.sub(lambda found: found[1] + ("☐" if found[2] == " " else "☑"), html)
        html = _VERBATIM.sub(lambda found: self._put_back(found[0], escape), html)
        html = _LIFTED.sub(lambda found: self._formula(self._lifted[int(found[1])]), html)
        return Markup(re.sub(r"<p>\s*</p>\n?", "", html).translate(AS_HTML))

    def equation(self, content: str) -> list[Markup] | None:
        """Return the parts of a displayed formula, if a token's content is just that."""
        found = _LIFTED.fullmatch(content)
        formula = self._lifted[int(found[1])] if found else None
        return self.formulas.draw(formula) if formula and formula.display else None

    def source(self, content: str) -> str:
        """Return a token's content as it was written, with its values filled in."""
        return restore(self._put_back(content, str))

    def _lift(self, text: str) -> str:
        def mark(formula: Formula) -> str:
            self._lifted.append(formula)
            return f"{FORMULA_MARK}{len(self._lifted) - 1}{FORMULA_MARK}"

        return replace_formulas(str(text).replace("\r\n", "\n"), mark)

    def _put_back(self, text: str, escaping: Callable[[str], str]) -> str:
        return _LIFTED.sub(lambda found: escaping(self._lifted[int(found[1])].source), text)

    def _formula(self, formula: Formula) -> str:
        parts = "".join(self.formulas.draw(formula))
        return f'<span class="equation">{parts}</span>' if parts and formula.display else parts

    def _resolving(self, resolver: Resolver | None) -> Resolver | None:
        """A resolver sees an address as it was written, and none that this document made."""
        own = (f"#{self.footnotes.prefix}", f"#{self.citations.prefix}")
        return resolver and (lambda to: to if to.startswith(own) else resolver(self.source(to)))
