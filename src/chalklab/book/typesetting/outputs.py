"""A code cell's outputs as blocks."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import unescape
from itertools import groupby
from typing import Any

from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import (
    Block,
    FigureBlock,
    HtmlOutput,
    Picture,
    Placeholder,
    Prose,
    TextOutput,
)
from chalklab.book.typesetting.language import Language
from chalklab.report.pages import data_address
from chalklab.report.sanitising import linked

Bundle = Mapping[str, Any]  # one value in several media types

_IMAGES = "image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"
_INTERACTIVE = re.compile(r"application/(javascript|vnd\..*)")
_EMBEDS = re.compile(r"<(script|iframe|video|audio|object|embed)\b", re.IGNORECASE)
_PLAYED = re.compile(r"""<(?:iframe|video|audio)\b[^>]*?\ssrc=["'](?!data:)([^"']+)""")
_NEEDS_ITS_STYLE = "sk-top-container"  # scikit-learn's diagram of an estimator
_RULE_BY_ID = re.compile(r"((?:#[\w-]+,?\s*)++)\{([^{}]*)\}")
_CELL_ID = re.compile(r'(?<=<t[dh]) id="([^"]+)"')
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def output_blocks(
    outputs: Iterable[Mapping[str, Any]],
    markdown: Callable[[str], list[Block]],
    html: Callable[[str], Markup],
    say: Language,
) -> Iterator[Block]:
    """`markdown` parses Markdown or LaTeX, and `html` sanitises and typesets HTML."""
    for stream, run in groupby(outputs, lambda output: output.get("name")):
        if stream:
            yield from _text("".join("".join(each["text"]) for each in run), stream)
            continue
        for output in run:
            if output["output_type"] == "error":
                # A traceback would name this machine's folders, and could quote a solution.
                yield from _text(f"{output['ename']}: {output['evalue']}", "error")
            else:
                yield from _display(output, markdown, html, say)


def image_address(bundle: Bundle) -> Markup:
    """Return the data address of a bundle's picture, or nothing if it has none."""
    for kind in _IMAGES:
        if kind in bundle:
            content = "".join(bundle[kind])
            is_text = content.lstrip().startswith("<")
            return data_address(content.encode() if is_text else base64.b64decode(content), kind)
    return Markup()


def _display(
    output: Mapping[str, Any],
    markdown: Callable[[str], list[Block]],
    html: Callable[[str], Markup],
    say: Language,
) -> Iterator[Block]:
    """Show the richest form that a page can, in Jupyter's order of preference."""
    bundle = output.get("data", {})
    plain, page = ("".join(bundle.get(kind, "")) for kind in ("text/plain", "text/html"))
    image, text = image_address(bundle), bundle.get("text/markdown") or bundle.get("text/latex")
    is_interactive = any(map(_INTERACTIVE.fullmatch, bundle)) or _EMBEDS.search(page)
    if _NEEDS_ITS_STYLE in page:
        yield from _text(plain)
    elif page and (not is_interactive or "<table" in page):
        yield HtmlOutput(html(_with_inline_styles(page)))
    elif text:
        for block in markdown("".join(text)):  # as an output, it stays on its cell's slide
            yield HtmlOutput(block.html) if isinstance(block, Prose) else block
    elif image or is_interactive:
        if image:
            sizes = (output.get("metadata", {}).get(kind, {}).get("width") for kind in _IMAGES)
            width = next((round(each) for each in sizes if isinstance(each, int | float)), None)
            picture = Picture(image, say("output_picture").unescape(), width=width)
            yield FigureBlock(picture, Markup())
        if is_interactive:
            addresses = (linked(unescape(each)) for each in _PLAYED.findall(page))
            yield Placeholder(Markup(" ").join([say("interactive_output"), *addresses]))
    elif "application/json" in bundle:
        yield from _text(json.dumps(bundle["application/json"], indent=1, ensure_ascii=False))
    else:
        yield from _text(plain)


def _with_inline_styles(page: str) -> str:
    """A pandas Styler colours its cells by their ids, in a style sheet that the sanitiser drops."""
    styles = defaultdict[str, str](str)
    for selectors, declarations in _RULE_BY_ID.findall(page.rpartition("</style>")[0]):
        for name in re.findall(r"[\w-]+", selectors):
            styles[name] += declarations
    return _CELL_ID.sub(lambda found: f' style="{escape(styles[found[1]])}"', page)


def _text(text: str, stream: str = "stdout") -> Iterator[TextOutput]:
    """Show text as a terminal leaves it: a progress bar has drawn over its earlier states."""
    lines = _TERMINAL_CODE.sub("", text).split("\n")
    last_states = (re.split("\r|\b{2,}", line.rstrip("\r\b"))[-1] for line in lines)
    if (shown := "\n".join(last_states).strip("\n")).strip():
        yield TextOutput(shown, stream)
