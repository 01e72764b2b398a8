"""A name of its own for each column, spelt as the caller asked for it."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.names import column_places
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading, ReadingNotes
from chalklab.data.wording import counted, first_few
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name


def named_columns(
    grid: Grid, like: Mapping[str, str], reading: Reading
) -> tuple[dict[str, pa.ChunkedArray], str | None]:
    """Return the columns by name, and the target's name among them."""
    target = reading.target
    asked = [*like, *([] if target is None else [target])]
    names, cells = _named_by_position(grid, reading.notes)
    if like and target is None and not grid.has_header:
        names, cells = _as_in_training(grid, len(cells), like, reading)
    names = _distinct(names, set(map(canonical_name, asked)), reading.notes)
    places = column_places(names, asked)
    for name in like:
        if (taken := names[places[name]]) != name and taken in like:
            raise ChalklabError(f"There is no column {name!r}, only {taken!r}.")
        names[places[name]] = name
    return dict(zip(names, cells, strict=True)), None if target is None else names[places[target]]


def _named_by_position(grid: Grid, notes: ReadingNotes) -> tuple[list[str], list[pa.ChunkedArray]]:
    """Name the unnamed columns by position, and leave out those that are empty too."""
    used = [
        bool(name) or not _is_empty(c) for name, c in zip(grid.names, grid.columns, strict=True)
    ]
    places = [place for place, is_used in enumerate(used) if is_used]
    if not places:
        raise ChalklabError("There are no columns of data.")
    if not grid.has_header:  # position is all that identifies a column, so empty ones count
        places = list(range(places[-1] + 1))
    if empty := len(used) - len(places):
        notes.add(f"Left out {counted(empty, 'column')} with no name and no values.")
    names = [grid.names[place] or f"column_{place + 1}" for place in places]
    new = [name for name, place in zip(names, places, strict=True) if not grid.names[place]]
    if grid.has_header and new:
        notes.add(f"Named {counted(len(new), 'unnamed column')} by position: {new[0]!r}.")
    return names, [grid.columns[place] for place in places]


def _is_empty(cells: pa.ChunkedArray) -> bool:
    lengths = pc.binary_length(pc.utf8_trim_whitespace(cells.cast(pa.string())))
    return not pc.max(lengths).as_py()


def _as_in_training(
    grid: Grid, filled: int, like: Mapping[str, str], reading: Reading
) -> tuple[list[str], list[pa.ChunkedArray]]:
    """Name a header-less file's columns as in training, whether or not the target is among them.

    Columns after the first `filled` are empty: they are missing values, or trailing separators.
    """
    if not all(name.removeprefix("column_").isdecimal() for name in like):
        raise ChalklabError(
            f"There is no header to name the model's columns, such as {next(iter(like))!r}. "
            "Add one, or give its line with --header."
        )
    used = sorted(like, key=lambda name: int(name.removeprefix("column_")))
    whole = [f"column_{place + 1}" for place in range(reading.training_dialect.get("width", 0))]
    layouts = [
        whole,
        [name for name in whole if name != reading.training_dialect.get("target")],
        used,
    ]
    fitting = [names for names in layouts if filled <= len(names) <= len(grid.columns)]
    if len({tuple(map(names.index, used)) for names in fitting}) != 1:
        raise ChalklabError(
            "With no header, it is not clear which of the training file's columns these are. "
            f"Add a first line that names them. The model needs {', '.join(used[:8])}."
        )
    if (names := fitting[0]) != whole:
        reading.notes.add(f"No header: the columns were read as {first_few(names, 8)}.")
    return names, grid.columns[: len(names)]


def _distinct(names: list[str], wanted: set[str], notes: ReadingNotes) -> list[str]:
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
            notes.add(f"Renamed a repeated column {name!r} to {new!r}.")
        repeats.setdefault(name, 1)
        distinct.append(new)
    return distinct
