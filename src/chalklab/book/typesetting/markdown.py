"""From Markdown with `$maths$` to blocks.

A value is text whatever it holds: `protect` moves its punctuation and line breaks to private-use
characters, which mean nothing to the parser, and they come back escaped.
"""

import re
import string
from collections.abc import Callable, Sequence
from functools import cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from chalklab.book.typesetting.blocks import (
    Block,
    Code,
    Equation,
    FigureBlock,
    Picture,
    Prose,
    Row,
    TableBlock,
)
from chalklab.book.typesetting.formulas import UnknownCommand, mathml, parts_of
from chalklab.errors import ChalklabError

_PRIVATE = 0x10FF00
_AS_TEXT = {_PRIVATE + ord(each): each for each in f"{string.punctuation}\r\n"}
_HIDE = {ord(each): chr(code) for code, each in _AS_TEXT.items()}
_AS_HTML = {code: str(escape(each)) for code, each in _AS_TEXT.items()}
_IN_MATHS = {code: each for code, each in _AS_TEXT.items() if each in ".,()+-="}
_PLACEHOLDER = re.compile(f"{chr(_PRIVATE)}(\\d+){chr(_PRIVATE)}")


class MarkdownError(ChalklabError):
    """A mistake in the Markdown, with a piece of text by which to find its line."""

    def __init__(self, problem: str, near: str) -> None:
        super().__init__(problem)
        self.near = near


def protect(text: str) -> Markup:
    return Markup(text.translate(_HIDE))


def restore(text: str) -> str:
    return str(text).translate(_AS_TEXT)


class BlockParser:
    """Parses text in which tags have left a placeholder for each block that they made."""

    def __init__(self, picture: Callable[[str], Picture]) -> None:
        self.picture = picture
        self.stashed: list[Block] = []

    def stash(self, block: Block) -> Markup:
        """Keep a finished block, and return the placeholder that stands for it in the text."""
        self.stashed.append(block)
        return Markup(f"\n\n{chr(_PRIVATE)}{len(self.stashed) - 1}{chr(_PRIVATE)}\n\n")

    def extract(self, text: str) -> tuple[list[Block], str]:
        """Return the blocks that tags made within some text, and the rest of it."""
        blocks = [self.stashed[int(at)] for at in _PLACEHOLDER.findall(text)]
        return blocks, _PLACEHOLDER.sub("", text)

    def blocks(self, text: str) -> list[Block]:
        return [self._block(node) for node in SyntaxTreeNode(_parser().parse(str(text))).children]

    def _block(self, node: SyntaxTreeNode) -> Block:
        if node.type == "math_block":
            return Equation([formula(part, "block") for part in parts_of(node.content)])
        if node.type == "fence":
            return highlighted(restore(node.content), node.info.partition(" ")[0])
        if node.type == "table":
            head, *rows = (
                [_html(cell.children[0].to_tokens()) for cell in row.children]
                for part in node.children
                for row in part.children
            )
            return table(head, rows, Markup())
        if node.type == "paragraph":
            line = node.children[0]
            if placeholder := _PLACEHOLDER.fullmatch(line.content):
                return self.stashed[int(placeholder[1])]
            parts = [each for each in line.children if each.type == "image" or each.content.strip()]
            if parts and all(each.type == "image" for each in parts):
                figures: list[Block] = [self._figure(each) for each in parts]
                return Row(figures) if figures[1:] else figures[0]
        if node.type == "heading":  # a minor one: `outline` has taken those that start sections
            for token in node.nester_tokens or ():
                token.tag = "h5"
        return Prose(_html(node.to_tokens()))

    def _figure(self, image: SyntaxTreeNode) -> FigureBlock:
        return FigureBlock(self.picture(unquote(str(image.attrs["src"]))), inline(image.content))


def inline(text: str) -> Markup:
    return _html(_parser().parseInline(" ".join(str(text).split())))


def table(columns: list[Markup], rows: list[list[Markup]], caption: Markup) -> TableBlock:
    """Columns that hold words are set as text, and the others as numbers."""
    worded = [
        at
        for at in range(1, len(columns))
        if any(re.search(r"[^\W\d]{4}", row[at].striptags()) for row in rows)
    ]
    return TableBlock(columns, rows, caption, text=worded)


def highlighted(text: str, language: str, source: str = "") -> Code:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        html = highlight(text, get_lexer_by_name(language or "text"), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        html = escape(text)
    return Code(Markup(html.rstrip()), source)


def formula(latex: str, display: str = "inline") -> Markup:
    try:
        return Markup(mathml(latex.translate(_IN_MATHS), display).translate(_AS_HTML))
    except UnknownCommand as error:
        raise MarkdownError(str(error), error.command) from None
    except SyntaxError:
        near = max(re.split("[\n\U0010ff00-\U0010ffff]", latex), key=len).strip()
        raise MarkdownError(f"the formula {restore(latex).strip()} is incomplete.", near) from None


def _html(tokens: Sequence[Token]) -> Markup:
    html = _parser().renderer.render(tokens, _parser().options, {})
    if _PLACEHOLDER.search(html):
        raise MarkdownError("a tag that makes a block cannot stand in a caption or a heading.", "")
    return Markup(html.translate(_AS_HTML))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")
    # As in Pandoc, "$5 and $10" is no formula.
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
    )
    normalise = parser.normalizeLink
    parser.normalizeLink = lambda url: normalise(restore(url))  # type: ignore[method-assign]

    def stray_image(tokens: Sequence[Token], at: int) -> str:
        name = str(tokens[at].attrs["src"])
        raise MarkdownError("a figure needs an empty line before and after it.", f"({name})")

    def displayed(tokens: Sequence[Token], at: int) -> str:
        return f'<span class="equation">{formula(tokens[at].content, "block")}</span>'

    rules = {"image": stray_image, "math_inline_double": displayed, "math_block": displayed}
    rules["math_inline"] = lambda tokens, at: str(formula(tokens[at].content))
    for name, rule in rules.items():
        parser.add_render_rule(name, lambda _, tokens, at, *__, rule=rule: rule(tokens, at))
    return parser
