"""From a grid of cells to a DataFrame: `names` names the columns, and `kinds` converts each."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from chalklab.data.names import column_places, matches
from chalklab.data.tables.columns.kinds import read_column
from chalklab.data.tables.columns.names import named_columns
from chalklab.data.tables.columns.raw import RawColumn
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.spelling import AS_WRITTEN, LIMIT_MARKS, canonical_name, source_column


def read_columns(grid: Grid, reading: Reading) -> pd.DataFrame:
    like, wanted_marks = _without_limit_marks(reading.like or {}, grid.names)
    cells, target = named_columns(grid, like, reading)
    reading.declared = _declared(list(cells), reading)
    known = reading.declared | like
    as_text = set(map(canonical_name, reading.options.as_text or ()))

    values = {}
    for name, raw in cells.items():
        column = RawColumn(name, raw, grid, reading, known.get(name), is_target=name == target)
        is_guessed = not reading.is_for_new_rows and canonical_name(name) not in as_text
        is_read = column.kind or column.is_target or is_guessed
        values[name] = read_column(column) if is_read else column.as_written()
        if name in like and canonical_name(name) in as_text:
            values[name + AS_WRITTEN] = column.as_written()
        is_new_feature = not column.is_target and not reading.is_for_new_rows
        for suffix in LIMIT_MARKS.values():
            is_found = is_new_feature and suffix in column.limit_marks
            if (is_found or name + suffix in wanted_marks) and name + suffix not in cells:
                where = column.limit_marks.get(suffix, np.zeros(len(grid.lines), bool))
                values[name + suffix] = pd.array(where, dtype="boolean")

    if not grid.has_header:
        reading.dialect_entries |= {"width": len(cells), "target": target}
    return pd.DataFrame(values, grid.lines)


def _without_limit_marks(
    like: Mapping[str, str], names: list[str]
) -> tuple[dict[str, str], set[str]]:
    """Ask for "lead" in place of "lead (below limit)", which is made from it. Name those too."""
    sources = {n: source_column(n) for n in like if source_column(n) != n and n not in names}
    others = {name: kind for name, kind in like.items() if name not in sources}
    return others | dict.fromkeys(sources.values(), "number"), set(sources)


def _declared(names: list[str], reading: Reading) -> dict[str, str]:
    """Return the user's kinds under the columns' exact names. New rows may lack some columns."""
    kinds = {str(name): kind for name, kind in (reading.options.kinds or {}).items()}
    asked = [
        n for n, found in matches(names, kinds).items() if found or not reading.is_for_new_rows
    ]
    return {names[place]: kinds[name] for name, place in column_places(names, asked).items()}
