"""From Markdown to blocks."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import (
    Block,
    Code,
    Equation,
    FigureBlock,
    Heading,
    Picture,
    Prose,
    Row,
    TableBlock,
)
from chalklab.report.markdown import Markdown, MarkdownError
from chalklab.report.markdown.literals import BLOCK_MARK
from chalklab.report.sanitising import is_local

_PLACEHOLDER = re.compile(f"{BLOCK_MARK}(\\d+){BLOCK_MARK}")
_HTML_HEADING = re.compile(r"\s*<h([1-6])>((?:(?!<h\d).)*)</h\1>\s*", re.I | re.DOTALL)
_CONTAINER = re.compile(r"<(/?)(?:div|center|details|table|blockquote|figure|font|[ou]l)\b", re.I)


class BlockParser:
    """Parses text in which tags have left a placeholder for each block that they made."""

    def __init__(self, markdown: Markdown, picture: Callable[[str], Picture]) -> None:
        self.markdown, self.picture = markdown, picture
        self.stashed: list[Block] = []

    def stash(self, block: Block) -> Markup:
        """Keep a finished block, and return the placeholder that stands for it in the text."""
        self.stashed.append(block)
        return Markup(f"\n\n{BLOCK_MARK}{len(self.stashed) - 1}{BLOCK_MARK}\n\n")

    def extract(self, text: str) -> tuple[list[Block], str]:
        """Return the blocks that tags made within some text, and the rest of it."""
        blocks = [self.stashed[int(at)] for at in _PLACEHOLDER.findall(text)]
        return blocks, _PLACEHOLDER.sub("", text)

    def inline(self, text: str) -> Markup:
        return _without_blocks(self.markdown.inline(text))

    def blocks(self, text: str) -> list[Block]:
        runs = _runs(SyntaxTreeNode(self.markdown.parse(text)).children)
        blocks = (self._block(*run) if len(run) == 1 else self._prose(*run) for run in runs)
        return [each for each in blocks if each not in (Prose(Markup()), Equation([]))]

    def _block(self, node: SyntaxTreeNode) -> Block:
        if node.type in ("fence", "code_block"):
            return highlighted(self.markdown.source(node.content), node.info.partition(" ")[0])
        if node.type == "heading":
            return Heading(self._html(node.children[0].to_tokens()), int(node.tag[1]))
        if node.type == "html_block" and (heading := _HTML_HEADING.fullmatch(node.content)):
            html = self.markdown.render([Token("html_block", "", 0, content=heading[2])])
            return Heading(_without_blocks(html), int(heading[1]))
        if node.type == "table":
            head, *rows = (
                [self._html(cell.children[0].to_tokens()) for cell in row.children]
                for part in node.children
                for row in part.children
            )
            styles = [cell.attrs.get("style") for cell in node.children[0].children[0].children]
            return table(head, rows, Markup(), styles)
        if node.type == "paragraph":
            line = node.children[0]
            if placeholder := _PLACEHOLDER.fullmatch(line.content):
                return self.stashed[int(placeholder[1])]
            if (formula := self.markdown.equation(line.content)) is not None:
                return Equation(formula)
            parts = [each for each in line.children if each.type == "image" or each.content.strip()]
            if parts and all(map(_is_local_image, parts)):
                figures: list[Block] = [self._figure(each) for each in parts]
                return Row(figures) if len(figures) > 1 else figures[0]
        return self._prose(node)

    def _prose(self, *nodes: SyntaxTreeNode) -> Prose:
        tokens = [token for node in nodes for token in node.to_tokens()]
        for token in tokens:
            if token.type.startswith("heading"):  # in a list, a quotation or HTML
                token.tag = "h5"
        return Prose(self._html(tokens).strip())

    def _figure(self, image: SyntaxTreeNode) -> FigureBlock:
        picture = self.picture(unquote(str(image.attrs["src"])))
        return FigureBlock(picture, self.inline(image.content))

    def _html(self, tokens: Sequence[Token]) -> Markup:
        return _without_blocks(self.markdown.render(tokens))


def _runs(nodes: Sequence[SyntaxTreeNode]) -> Iterator[list[SyntaxTreeNode]]:
    """Yield the nodes one by one, but together those that an HTML element encloses."""
    run: list[SyntaxTreeNode] = []
    depth = 0
    for node in nodes:
        run.append(node)
        if node.type == "html_block":
            depth += sum(-1 if slash else 1 for slash in _CONTAINER.findall(node.content))
        if depth <= 0 or node is nodes[-1]:
            yield run
            run, depth = [], 0


def _is_local_image(node: SyntaxTreeNode) -> bool:
    return node.type == "image" and is_local(str(node.attrs["src"]))


def _without_blocks(html: Markup) -> Markup:
    if _PLACEHOLDER.search(html):
        problem = "a tag that makes a block cannot stand in a caption, a heading or HTML."
        raise MarkdownError(problem, "")
    return html


def table(
    columns: list[Markup], rows: list[list[Markup]], caption: Markup, styles: Sequence[object] = ()
) -> TableBlock:
    """A column of words is set left and any other right, unless its author has aligned it."""

    def is_text(at: int) -> bool:
        if styles and styles[at] in ("text-align:left", "text-align:right"):
            return styles[at] == "text-align:left"
        return any(re.search(r"[^\W\d]{4}", row[at].striptags()) for row in rows)

    return TableBlock(columns, rows, caption, text=[*filter(is_text, range(1, len(columns)))])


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
