"""Writing a table as CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from chalklab.files import replacing

_FORMULA = r"[\t\r]|\s*[=+\-@]"
_NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def write_csv(table: pd.DataFrame, destination: Path | str | TextIO, separator: str = ",") -> None:
    """Write the columns, without the index, to a stream or, whole or not at all, to a file."""
    if isinstance(destination, Path | str):
        with (
            replacing(Path(destination)) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as stream,
        ):
            return write_csv(
                table, stream, "\t" if Path(destination).suffix == ".tsv" else separator
            )
    safe = pd.DataFrame({place: _inert(cells) for place, (_, cells) in enumerate(table.items())})
    header = list(_inert(pd.Series(table.columns, dtype="str")))
    # Only with this line ending does the writer quote a lone CR, which would start a new row.
    safe.to_csv(destination, sep=separator, header=header, index=False, lineterminator="\r\n")
    return None


def _inert(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("str")
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)
