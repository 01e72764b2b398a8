"""Reading a user's table, in three steps.

1. `formats` turns a file or a DataFrame into a `Grid` of cells.
2. `rows` tells the data from the titles, header, blank rows and totals around it.
3. `columns` names each column, finds its kind and converts its cells.

`cells` knows how numbers and dates are spelt. A `Reading` goes through all the steps, with the
caller's request and the notes. `streaming` takes the same steps a block at a time.
"""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.data.dataset import Dataset
from chalklab.data.options import ReadOptions
from chalklab.data.tables.columns import read_columns
from chalklab.data.tables.formats import read_grid
from chalklab.data.tables.formats.frames import frame_grid
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.data.tables.rows.totals import without_totals
from chalklab.errors import ChalklabError

_NO_OPTIONS = ReadOptions()


def read_table(
    path: Path | str | pd.DataFrame,
    options: ReadOptions = _NO_OPTIONS,
    *,
    target: str | None = None,
    like: Mapping[str, str] | None = None,
    dialect: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Dataset:
    """Read a table file or a DataFrame. The index is each row's line, or the frame's own.

    `target` names the column to predict. It is numbers or else labels as the user spelled them.
    `like` maps names to kinds, as `kinds` gave them in training:
    those columns must be there, and come back under those names and as those kinds. Other columns
    then pass through unread, and rows of empty cells inside the table are kept. `dialect` is
    that of the training file's dataset. Any of `ReadOptions` may be a keyword, as in `sheet="May"`.
    """
    options = replace(options, **more_options)
    reading = Reading(options, None if target is None else str(target), like, dialect or {})
    if isinstance(path, pd.DataFrame):
        # Cells that pandas left as text are spelt as in the training file.
        reading.source, reading.separator = "frame", reading.training_dialect.get("separator")
        grid = frame_grid(path, reading)
        if not reading.is_for_new_rows:  # those get an answer each
            grid = without_totals(grid, reading)
        return _dataset(grid, reading)
    if not isinstance(path, str | PathLike):
        raise ChalklabError(f"Give a path or a pandas DataFrame, not {type(path).__name__}.")
    try:
        return _dataset(without_totals(read_grid(Path(path), reading), reading), reading)
    except ChalklabError as error:
        raise ChalklabError(f"{path}: {error}") from None


def _dataset(grid: Grid, reading: Reading) -> Dataset:
    table = read_columns(grid, reading)
    notes = reading.notes.worded()
    return Dataset(
        table, "table", "user", notes, reading.dialect(), reading.declared, reading.utc_offsets
    )
