"""GitHub's Markdown, which Jupyter follows, with footnotes and citations."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from chalklab.report.markdown.citations import Citations
from chalklab.report.markdown.errors import MarkdownError
from chalklab.report.markdown.footnotes import END, Footnotes

_CITATION = re.compile(r"\[(@[^][]+)\](?![(\[])|\\cite[pt]?(?:\[([^][]*)\])?\{([^{}]+)\}")


class Parser(MarkdownIt):
    """It reads text whose formulas have been lifted out. `source` puts them back."""

    def __init__(
        self, footnotes: Footnotes, citations: Citations, source: Callable[[str], str]
    ) -> None:
        super().__init__("gfm-like")
        self.source = source
        # Or a file's name, such as model.py, would be taken for an address.
        self.linkify = LinkifyIt(options={"fuzzy_link": False, "fuzzy_email": False})
        self.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
        self.core.ruler.after("block", "surplus_cells", self._refuse_surplus_cells)
        if citations.works:
            self.inline.ruler.before("escape", "citation", _citation)
        self._render("citation", lambda token: citations.cite(token.meta["cited"]))
        self._render("footnote_ref", lambda token: footnotes.mark(token.meta["label"]))
        self._render("footnote_reference_open", lambda token: footnotes.start(token.meta["label"]))
        self._render("footnote_reference_close", lambda _: END)

    def normalizeLink(self, url: str) -> str:
        return super().normalizeLink(self.source(url))

    def validateLink(self, url: str) -> bool:
        return True  # the sanitiser decides

    def _render(self, kind: str, rule: Callable[[Token], str]) -> None:
        def render(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
            return str(rule(tokens[at]))

        self.add_render_rule(kind, render)

    def _refuse_surplus_cells(self, state: StateCore) -> None:
        """The parser would drop the cells that a row has beyond its table's header."""
        lines, width = state.src.split("\n"), 0
        for token in state.tokens:
            if token.type == "thead_open":
                width = 0
            width += token.type == "th_open"
            if token.type == "tr_open" and token.map and width:
                row = lines[token.map[0]].lstrip(" >").removeprefix("|")
                if "".join(re.split(r"(?<!\\)\|", row)[width:]).strip():
                    problem = f"this row has more cells than the {width} of its table's header."
                    raise MarkdownError(rf"{problem} A bar in a cell is \|.", self.source(row))


def _citation(state: StateInline, silent: bool) -> bool:
    if not (found := _CITATION.match(state.src, state.pos, state.posMax)):
        return False
    if found[1]:  # [@one; @other, p. 3]
        cited = [each.strip().removeprefix("@").partition(",")[::2] for each in found[1].split(";")]
    else:  # \cite[p. 3]{one,other}
        *others, last = found[3].split(",")
        cited = [*((key, "") for key in others), (last, found[2] or "")]
    if not silent:
        token = state.push("citation", "", 0)
        token.meta["cited"] = [(key.strip(), locator.strip()) for key, locator in cited]
    state.pos = found.end()
    return True
