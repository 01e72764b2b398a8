"""Finding notebooks, and reading those of any format as format 4."""

import json
import os
from pathlib import Path
from typing import Any

from chalklab.errors import ChalklabError

Notebook = dict[str, Any]
NotebookCell = dict[str, Any]
Output = dict[str, Any]

MAX_BYTES = 250 * 10**6
MAX_CELLS = 10_000
_TOOL_FOLDERS = {"__pycache__", "__MACOSX", "node_modules", "site-packages", "_build"}


def find_notebooks(folder: Path) -> list[Path]:
    """Return the notebooks in and below a folder, without checkpoints and those of libraries."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_tool_folder(Path(parent, name))]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() == ".ipynb")


def is_tool_folder(folder: Path) -> bool:
    """Return whether a folder is hidden, a Python environment, or made by a tool."""
    return (
        folder.name.startswith(".")
        or folder.name in _TOOL_FOLDERS
        or any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))
    )


def read_notebook(path: Path) -> Notebook:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ChalklabError(f"it is larger than {MAX_BYTES // 10**6} MB.")
        return parse_notebook(path.read_bytes())
    except (ChalklabError, OSError) as error:
        problem = f"{error.strerror}." if isinstance(error, OSError) else error
        raise ChalklabError(f"{path.name} cannot be read: {problem}") from None


def parse_notebook(content: bytes) -> Notebook:
    """Return a notebook whose cells have every key of their type, and each text as one string."""
    try:
        notebook = json.loads(content)
    except UnicodeDecodeError:
        raise ChalklabError("it is not UTF-8 text, as a notebook is.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ChalklabError(_why_not_json(content, getattr(error, "lineno", 1))) from None
    try:
        if "cells" not in notebook or notebook.get("nbformat", 4) < 4:
            notebook = _upgraded(content)
        if len(notebook["cells"]) > MAX_CELLS:
            raise ChalklabError(f"it has more than {MAX_CELLS:,} cells.")
        return {
            "nbformat": 4,
            "nbformat_minor": notebook.get("nbformat_minor", 0),
            "metadata": dict(notebook.get("metadata") or {}),
            "cells": [_cell(each) for each in notebook["cells"]],
        }
    except ChalklabError:
        raise
    except Exception:  # nbformat's converters raise whatever the missing part causes
        raise ChalklabError("it is JSON, but its cells are missing or damaged.") from None


def code_cells(notebook: Notebook) -> list[NotebookCell]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def tags(cell: NotebookCell) -> list[str]:
    found = cell["metadata"].get("tags")
    return found if isinstance(found, list) else []


def is_json(mime_type: str) -> bool:
    """Return whether an output of this type holds any JSON value. The others hold text."""
    return mime_type.endswith(("/json", "+json"))


def _why_not_json(content: bytes, line: int) -> str:
    if not content.strip():
        return "it is empty."
    if b"\n<<<<<<< " in content:
        return "it holds an unresolved git conflict."
    if content.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer. Run `git lfs pull`."
    if content.lstrip().startswith(b"<"):
        return "it is a web page. Download the raw file."
    return f"it is damaged or cut off at line {line}."


def _upgraded(content: bytes) -> Any:
    import nbformat.reader  # slow to import, and few notebooks are this old

    return nbformat.convert(nbformat.reader.reads(content), 4)


def _cell(stored: NotebookCell) -> NotebookCell:
    if stored["cell_type"] not in ("code", "markdown", "raw"):  # its code would go unchecked
        raise ChalklabError(f"it has a cell of the unknown type {stored['cell_type']!r}.")
    cell = {
        **stored,
        "metadata": dict(stored.get("metadata") or {}),
        "source": _text(stored.get("source")),
    }
    if cell["cell_type"] == "code":
        cell["outputs"] = [clean_output(each) for each in stored.get("outputs") or []]
        cell.setdefault("execution_count", None)
    return cell


def clean_output(stored: Output) -> Output:
    """Return an output as a plain dictionary, with every key of its type."""
    output = dict(stored)
    if output["output_type"] == "stream":
        output |= {"name": _text(output.get("name")), "text": _text(output.get("text"))}
    elif output["output_type"] == "error":
        output |= {key: _text(output.get(key)) for key in ("ename", "evalue")}
        output["traceback"] = [_text(line) for line in output.get("traceback") or []]
    else:
        data = (output.get("data") or {}).items()
        output["data"] = {kind: each if is_json(kind) else _text(each) for kind, each in data}
        output.setdefault("metadata", {})
    return output


def _text(lines: str | list[str] | None) -> str:
    """JSON can hold half a surrogate pair, which no file or terminal can."""
    text = lines if isinstance(lines, str) else "".join(lines or [])
    return text.encode(errors="replace").decode().replace("\r\n", "\n")
