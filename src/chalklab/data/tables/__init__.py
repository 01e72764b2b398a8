"""Reading a user's table: `formats` finds its cells and `columns` gives them a meaning."""

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.dataset import Dataset
from chalklab.data.names import column_places, matches
from chalklab.data.options import ReadOptions
from chalklab.data.tables.cells import Grid
from chalklab.data.tables.columns import read_column
from chalklab.data.tables.conventions import Conventions
from chalklab.data.tables.formats import read_grid
from chalklab.data.tables.frames import frame_grid
from chalklab.data.tables.raw_column import RawColumn
from chalklab.data.tables.totals import without_totals
from chalklab.data.wording import counted, first_few
from chalklab.errors import ChalklabError
from chalklab.spelling import LIMIT_MARKS, canonical_name, source_column, tidy

_WORK_IT_OUT = ReadOptions()


def read_table(
    path: Path | str | pd.DataFrame,
    options: ReadOptions = _WORK_IT_OUT,
    *,
    target: str | None = None,
    like: Mapping[str, str] | None = None,
    dialect: Mapping[str, Any] | None = None,
) -> Dataset:
    """Read a table file or a DataFrame. The index is each row's line, or the frame's own.

    `target` names the column to predict. It is numbers or else labels as the user spelled them.
    `like` maps names to kinds, as `kinds` gave them in training:
    those columns must be there, and come back under those names and as those kinds. Other columns
    then pass through unread, and rows of empty cells inside the table are kept. `dialect` is
    that of the training file's dataset.
    """
    target, dialect = None if target is None else str(target), dialect or {}
    wanted = {canonical_name(name) for name in [*(like or {}), target] if name is not None}
    if isinstance(path, pd.DataFrame):
        grid, notes = frame_grid(path, wanted)
        if like is None:  # new rows get an answer each
            grid, totals = without_totals(grid, options.declared_names)
            notes += totals
        # Cells that pandas left as text are spelt as in the training file.
        separator = dialect.get("separator")
        conventions = Conventions(grid.columns, options, dialect, separator, is_frame=True)
        return interpret(grid, conventions, notes, target, like)
    if not isinstance(path, str | PathLike):
        raise ChalklabError(f"Give a path or a pandas DataFrame, not {type(path).__name__}.")
    try:
        grid, conventions, notes = read_grid(Path(path), options, wanted, like is not None, dialect)
        grid, totals = without_totals(grid, options.declared_names)
        return interpret(grid, conventions, notes + totals, target, like)
    except ChalklabError as error:
        raise ChalklabError(f"{path}: {error}") from None


def interpret(
    grid: Grid,
    conventions: Conventions,
    notes: list[str],
    target: str | None,
    like: Mapping[str, str] | None,
) -> Dataset:
    """Name a grid's columns and read their cells. The arguments are those of `read_table`."""
    options = conventions.options
    like, wanted_marks = _without_limit_marks(like, grid.names)
    asked = [*(like or {}), *([] if target is None else [target])]
    names, cells = _named_columns(grid, notes)
    if like and target is None and not grid.has_header:
        names, cells = _by_position(grid, len(cells), like, conventions.earlier, notes)
    names = _distinct(names, set(map(canonical_name, asked)), notes)
    places = column_places(names, asked)
    for name in like or {}:
        if (taken := names[places[name]]) != name and taken in (like or {}):
            raise ChalklabError(f"There is no column {name!r}, only {taken!r}.")
        names[places[name]] = name
    declared = _declared(names, options.kinds or {}, all_present=like is None)
    known, as_text = {**declared, **(like or {})}, set(map(canonical_name, options.as_text or ()))

    values, column_notes, marks = {}, [], Counter[str]()
    for place, (name, raw) in enumerate(zip(names, cells, strict=True)):
        is_target = target is not None and place == places[target]
        column = RawColumn(name, raw, grid, conventions, known.get(name), is_target)
        is_guessed = like is None and canonical_name(name) not in as_text
        is_read = column.kind or is_target or is_guessed
        values[name] = read_column(column) if is_read else column.as_written()
        for suffix in LIMIT_MARKS.values():
            is_found = suffix in column.limit_marks and not is_target and like is None
            if (is_found or name + suffix in wanted_marks) and name + suffix not in names:
                where = column.limit_marks.get(suffix, np.zeros(len(grid.lines), bool))
                values[name + suffix] = pd.array(where, dtype="boolean")
        column_notes += column.notes
        marks += column.gap_marks
    if marks:
        spelt = ", ".join(f"{mark!r} ({count:,})" for mark, count in sorted(marks.items()))
        notes.append(f"Read {counted(marks.total(), 'cell')} as missing: {spelt}.")
    dialect = conventions.dialect()
    padded = {tidy(cell): cell for cell in grid.header if tidy(cell) != cell}
    if headers := {name: cell for name, cell in padded.items() if name in values}:
        dialect["headers"] = headers
    if not grid.has_header:
        dialect |= {"width": len(names), "target": target and names[places[target]]}
    table = pd.DataFrame(values, grid.lines)
    return Dataset(table, notes=notes + column_notes, dialect=dialect, declared=declared)


def _without_limit_marks(
    like: Mapping[str, str] | None, names: list[str]
) -> tuple[Mapping[str, str] | None, set[str]]:
    """Ask for "lead" in place of "lead (below limit)", which is made from it. Name those too."""
    sources = {n: source_column(n) for n in like or {} if source_column(n) != n and n not in names}
    if not like or not sources:
        return like, set()
    others = {name: kind for name, kind in like.items() if name not in sources}
    return others | dict.fromkeys(sources.values(), "number"), set(sources)


def _declared(names: list[str], kinds: Mapping[str, str], all_present: bool) -> dict[str, str]:
    """Return the user's kinds under the columns' exact names. New rows may lack some columns."""
    kinds = {str(name): kind for name, kind in kinds.items()}
    asked = [name for name, found in matches(names, kinds).items() if found or all_present]
    return {names[place]: kinds[name] for name, place in column_places(names, asked).items()}


def _named_columns(grid: Grid, notes: list[str]) -> tuple[list[str], list[pa.ChunkedArray]]:
    """Name the nameless columns by position, and leave out the margins around the table."""
    used = [
        bool(name) or not _is_empty(c) for name, c in zip(grid.names, grid.columns, strict=True)
    ]
    places = [place for place, is_used in enumerate(used) if is_used]
    if not places:
        raise ChalklabError("There are no columns of data.")
    if not grid.has_header:  # position is all that identifies a column, so empty ones count
        places = list(range(places[-1] + 1))
    if empty := len(used) - len(places):
        notes.append(f"Left out {counted(empty, 'column')} with no name and no values.")
    names = [grid.names[place] or f"column_{place + 1}" for place in places]
    if grid.has_header and (
        new := [n for n, p in zip(names, places, strict=True) if not grid.names[p]]
    ):
        notes.append(f"Named {counted(len(new), 'nameless column')} by position: {new[0]!r}.")
    return names, [grid.columns[place] for place in places]


def _is_empty(cells: pa.ChunkedArray) -> bool:
    lengths = pc.binary_length(pc.utf8_trim_whitespace(cells.cast(pa.string())))
    return not pc.max(lengths).as_py()


def _by_position(
    grid: Grid, filled: int, like: Mapping[str, str], dialect: Mapping[str, Any], notes: list[str]
) -> tuple[list[str], list[pa.ChunkedArray]]:
    """Name a header-less file's columns as in training, whether or not the target is among them.

    Columns after the first `filled` are empty: they may be gaps, or separators that end the lines.
    """
    if not all(name.removeprefix("column_").isdecimal() for name in like):
        raise ChalklabError(
            f"There is no header to name the model's columns, such as {next(iter(like))!r}. "
            "Add one, or give its line with --header."
        )
    used = sorted(like, key=lambda name: int(name.removeprefix("column_")))
    whole = [f"column_{place + 1}" for place in range(dialect.get("width", 0))]
    layouts = [whole, [name for name in whole if name != dialect.get("target")], used]
    fitting = [names for names in layouts if filled <= len(names) <= len(grid.columns)]
    if len({tuple(map(names.index, used)) for names in fitting}) != 1:
        raise ChalklabError(
            "With no header, it is not clear which of the training file's columns these are. "
            f"Add a first line that names them. The model needs {', '.join(used[:8])}."
        )
    if (names := fitting[0]) != whole:
        notes.append(f"Took the columns for {first_few(names, 8)}.")
    return names, grid.columns[: len(names)]


def _distinct(names: list[str], wanted: set[str], notes: list[str]) -> list[str]:
    """Number repeated names, unless one was asked for and could be either column."""
    taken, repeats, distinct = set(names), dict[str, int](), []
    for name in names:
        new = name
        if name in repeats:
            if canonical_name(name) in wanted and canonical_name(f"{name}_2") not in wanted:
                raise ChalklabError(f"Two columns are named {name!r}. Rename one of them.")
            while new in taken:
                repeats[name] += 1
                new = f"{name}_{repeats[name]}"
            taken.add(new)
            notes.append(f"Renamed a repeated column {name!r} to {new!r}.")
        repeats.setdefault(name, 1)
        distinct.append(new)
    return distinct
