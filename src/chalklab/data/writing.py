"""Writing a table as CSV that is safe to open in a spreadsheet."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

import pandas as pd

from chalklab.files import replacing

_FORMULA = r"[\t\r]|\s*[=+\-@]"
_NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def write_csv(table: pd.DataFrame, destination: Path | str | IO[Any], separator: str = ",") -> None:
    """Write the columns, without the index, as UTF-8 to a stream or a file."""
    if isinstance(destination, Path | str):
        with _writing(Path(destination)) as file:
            return write_csv(table, file, "\t" if Path(destination).suffix == ".tsv" else separator)
    safe = pd.DataFrame({place: _inert(cells) for place, (_, cells) in enumerate(table.items())})
    destination.flush()
    # Windows' text streams would add a CR to each line, and use the local code page.
    stream = getattr(destination, "buffer", destination)
    safe.to_csv(
        stream,
        sep=separator,
        header=list(_inert(pd.Series(table.columns, dtype="str"))),
        index=False,
        errors="backslashreplace",
        lineterminator="\r\n",  # only with this is a lone CR quoted, which would start a new row
    )
    stream.flush()
    return None


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    """Open the file that a path leads to. It is replaced whole or not at all, where it can be."""
    if path.exists() and not _is_replaceable(path):
        with path.open("wb") as file:
            yield file
        return
    with replacing(path.resolve()) as scratch, scratch.open("wb") as file:
        if path.exists():
            shutil.copymode(path, scratch)
        yield file


def _is_replaceable(path: Path) -> bool:
    """A rename would cut off a pipe, a hard link or /dev/stdout, and ignore a read-only mode."""
    is_plain = path.is_file() and path.stat().st_nlink == 1 and not path.is_relative_to("/dev")
    return is_plain and all(os.access(each, os.W_OK) for each in (path, path.resolve().parent))


def _inert(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("str")
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)
