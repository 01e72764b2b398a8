"""Taking the solutions out of a notebook that is marked up as for nbgrader."""

import html
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from chalklab.errors import ChalklabError
from chalklab.notebooks.dataflow import Statement, Taint

CODE_PROMPT, TEXT_PROMPT = "YOUR CODE HERE", "YOUR ANSWER HERE"

# The marker stands alone on its line, but for comment signs or emphasis.
_MARKER = re.compile(
    r"[\W_]*(?P<side>BEGIN|END)[ \t]+(?P<block>SOLUTION|HIDDEN TESTS?|MARK SCHEME)[\W_]*", re.I
)
# nbgrader takes the words wherever they stand. Prose may speak of them, in backticks.
_MARKER_IN_LINE = re.compile(r"(?P<side>BEGIN|END) (?P<block>SOLUTION|HIDDEN TESTS|MARK SCHEME)")
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|</?[a-z][^<>]*>")  # of a highlighted listing
_SHORTEST_QUOTE = 12  # characters; a shorter line, such as `return x`, may be in any output


def without_solutions(
    notebook: Any, code_prompt: str = CODE_PROMPT, text_prompt: str = TEXT_PROMPT
) -> Any:
    """Return a copy of a notebook of nbformat 4, with the same cells in the same order.

    A solution block becomes a prompt, as does a whole cell that nbgrader's metadata or a tag calls
    one. Hidden tests and mark schemes are removed. Outputs go too, if their cell was changed or
    uses a value that comes from a solution, or if they quote a block.
    """
    notebook = deepcopy(notebook)
    removed: list[str] = []
    solved = Taint()
    for number, cell in enumerate(notebook["cells"], start=1):
        is_code, source = cell["cell_type"] == "code", "".join(cell["source"])
        prompt = [f"# {code_prompt}", "raise NotImplementedError()"] if is_code else [text_prompt]
        try:
            kept, blocks, has_prompt = _split(source, prompt, is_code)
        except ChalklabError as error:
            raise ChalklabError(f"cell {number}: {error}") from None
        metadata = cell.get("metadata", {})
        marking = metadata.get("nbgrader", {})
        is_answer = marking.get("solution") or "solution" in (metadata.get("tags") or [])
        if is_answer and not has_prompt:
            kept, blocks = "\n".join(prompt), [source]
        if is_code:
            origin = solved.visit(source, number, partial(_sets_a_result, kept))
            if blocks or origin is not None:
                _clear(cell)
        if blocks:
            cell["source"] = kept
            marking.pop("checksum", None)
            for name in [each for each in cell.get("attachments", {}) if each not in kept]:
                del cell["attachments"][name]
        removed += blocks
    if removed:
        notebook.get("metadata", {}).pop("widgets", None)  # their saved state holds outputs
    _clear_quotations(notebook["cells"], removed)
    return notebook


def _split(source: str, prompt: list[str], is_code: bool) -> tuple[str, list[str], bool]:
    """Return what students see of a cell, the blocks taken out, and whether one was a solution."""
    kept: list[str] = []
    blocks: list[list[str]] = []
    inside: list[str] = []  # the kinds of the blocks that are open
    has_prompt = False
    for line in source.splitlines():
        visible = line if is_code else re.sub(r"`[^`]*`", "code", line)
        marker = _MARKER.fullmatch(visible) or _MARKER_IN_LINE.search(visible)
        if not marker:
            (blocks[-1] if inside else kept).append(line)
            continue
        kind = marker["block"].upper().removesuffix("S")
        if marker["side"].upper() == "END":
            if not inside or inside.pop() != kind:
                raise ChalklabError(f"END {marker['block']} has no BEGIN above it.")
            continue
        if not inside:
            blocks.append([])
            indent = line[: len(line) - len(line.lstrip())]
            kept += [indent + each for each in prompt if kind == "SOLUTION"]
            has_prompt |= kind == "SOLUTION"
        inside.append(kind)
    if inside:
        raise ChalklabError(f"BEGIN {inside[-1]} has no END in the same cell.")
    return "\n".join(kept), ["\n".join(block) for block in blocks], has_prompt


def _sets_a_result(kept: str, statement: Statement) -> bool:
    """What a solution's function returns may be shown, so that students can compare theirs."""
    return statement.text not in kept and not statement.text.startswith(("def ", "class "))


def _clear_quotations(cells: list[Any], removed: list[str]) -> None:
    """Tracebacks, warnings and `inspect.getsource` show lines of code, also a module's."""
    visible = _without_spaces("".join("".join(cell["source"]) for cell in cells))
    lines = {_without_spaces(line) for block in removed for line in [block, *block.splitlines()]}
    secret = [line for line in lines if len(line) >= _SHORTEST_QUOTE and line not in visible]
    secret += ["BEGINSOLUTION", "BEGINHIDDENTEST", "BEGINMARKSCHEME"]
    for cell in cells:
        outputs = cell.get("outputs", [])
        text = "".join(_strings(outputs))
        texts = map(_without_spaces, (text, html.unescape(_DECORATION.sub("", text))))
        if any(line in each for each in texts for line in secret):
            _clear(cell)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _clear(cell: Any) -> None:
    cell["outputs"], cell["execution_count"] = [], None
