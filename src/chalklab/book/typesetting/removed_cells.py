"""What a lecturer has taken off the page, with Jupyter Book's tags, is kept from students too."""

import re
from collections.abc import Mapping
from typing import Any

from chalklab.notebooks.dataflow import Statement, statements
from chalklab.notebooks.reading import Notebook

# Set-up that no name shows: magics, the import path, the working directory, seeds and data files.
_EFFECT = re.compile(
    r"(?m)^(?:!|%(?!%?time))|\bimport \*|\bsys\.path\b"
    r"|\.(?:chdir|seed|to_csv|savez?|savetxt|write\w*)\("
)
_MAY_BE_EXERCISE = re.compile(r"def |class |[\w, ]+= *(\.\.\.|None) *(#.*)?$")


def cell_tags(cell: Mapping[str, Any]) -> set[str]:
    """Return Jupyter Book's tags. What JupyterLab has collapsed counts as hidden."""
    metadata = cell.get("metadata", {})
    collapsed = {"source_hidden": "hide-input", "outputs_hidden": "hide-output"}
    tags = {tag for key, tag in collapsed.items() if metadata.get("jupyter", {}).get(key)}
    return tags | {str(tag).replace("_", "-") for tag in metadata.get("tags") or []}


def empty_removed_cells(notebook: Notebook, original: Mapping[str, Any]) -> None:
    """Empty the removed cells of a notebook without solutions, unless they set up the others.

    They keep their places, since claims and messages count cells.
    """
    cells = notebook["cells"]
    set_up = _set_up_cells(cells, original["cells"])
    for at, cell in enumerate(cells):
        tags = cell_tags(cell)
        if "remove-cell" in tags and at not in set_up:
            cell["source"] = ""
            cell.pop("attachments", None)
        if tags & {"remove-cell", "remove-output"} and "outputs" in cell:
            cell["outputs"], cell["execution_count"] = [], None
            notebook.get("metadata", {}).pop("widgets", None)  # their saved state holds outputs


def is_emptied(cell: Mapping[str, Any]) -> bool:
    return "remove-cell" in cell_tags(cell) and not cell["source"]


def _set_up_cells(cells: list[Any], originals: list[Any]) -> set[int]:
    """Return the places of the removed cells that the others need, by a backward slice."""
    code: list[tuple[int, tuple[Statement, ...]]] = []
    gives: dict[int, set[str]] = {}  # by removed cell
    wanted, defined = set[str](), set[str]()
    for at, (cell, original) in enumerate(zip(cells, originals, strict=True)):
        if cell["cell_type"] != "code":
            continue
        source, is_removed = "".join(cell["source"]), "remove-cell" in cell_tags(cell)
        if not is_removed and "NotImplementedError" in source:  # they need what the solution uses
            source = "".join(original["source"])
        code.append((at, found := statements(source)))
        if is_removed:  # to define such a name again is to give the answer
            gives[at] = {name for each in found for name in each.binds | each.mutates} - defined
        for each in found:
            is_definition = not is_removed and _MAY_BE_EXERCISE.match(each.text)
            defined |= each.binds if is_definition else each.imports
            wanted |= each.reads_when_called if is_definition else set()
    needed = set()
    for at, found in reversed(code):
        if at in gives:
            if not gives[at] & wanted and not _EFFECT.search("".join(cells[at]["source"])):
                continue
            needed.add(at)
        for each in reversed(found):
            wanted = (wanted - (each.binds - defined)) | each.reads | each.reads_when_called
    return needed
