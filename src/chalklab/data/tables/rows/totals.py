"""Rows of totals, subtotals and averages: they look like data, but sum up other rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING, non_missing
from chalklab.data.tables.cells.numbers import cast_plain, decimal_marks, number_form, parse_numbers
from chalklab.data.tables.grid import Grid, is_numeric, is_text, sample_of
from chalklab.data.tables.reading import Reading
from chalklab.data.wording import shown
from chalklab.spelling import canonical_name

_SUM = (
    "(grand |sub-?|sous-)?(totals?|totale|totaal)|sum|suma|(zwischen|gesamt)?summe|(ins)?gesamt"
    "|razem|ogółem|łącznie|celkem|(mezi)?součet|итого?|всего"
)
_MEAN = "average|avg|mean|średnia|průměr|mittelwert|durchschnitt|moyenne|promedio"
_SUMMARY = rf"(?i)^(.{{0,60}}[ (-])?({_SUM}|{_MEAN})([ :(.-].{{0,60}})?$|^(over)?all$"
_COLUMNS_READ = 6  # of labels, and of numbers
_GROUPS_BACK = 50  # how many subtotals a total may take in, unless it takes in all


def without_totals(grid: Grid, reading: Reading) -> Grid:
    """Leave out the rows that say they are totals and add up."""
    if len(grid.lines) < 3:
        return grid
    labels = candidate_totals(grid, reading)
    rows = _adding_up(grid, labels) if labels else []
    if (last := _marked_last_row(grid, reading)) and len(grid.lines) - 1 not in rows:
        labels[len(grid.lines) - 1] = last
        rows.append(len(grid.lines) - 1)
    if not rows:
        return grid
    kept = np.ones(len(grid.lines), bool)
    kept[rows] = False
    marked = f", marked {shown(labels[rows[0]])}" if labels[rows[0]] else ""
    reading.notes.count("Left out", len(rows), "row", f": totals{marked}", grid.place(rows[0]))
    columns = [column.filter(kept) for column in grid.columns]
    return replace(grid, columns=columns, lines=grid.lines[kept])


def candidate_totals(grid: Grid, reading: Reading) -> dict[int, str]:
    """Return the label of each row that may be a total. The last one may have none."""
    labels: dict[int, str] = {}
    columns = [grid.columns[place] for place in _undeclared(grid, reading)]
    for place, column in enumerate(columns[:_COLUMNS_READ]):
        if not is_text(column):
            continue
        if (place and not _may_name_totals(column)) or _holds_only_numbers(column):
            continue
        cells = pc.utf8_trim_whitespace(column.cast(pa.string()))
        rows = np.flatnonzero(pc.match_substring_regex(cells, _SUMMARY).fill_null(False))
        found = dict(zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True))
        # A label that follows itself, as the rating "Average" soon does, is a category.
        categories = {label for row, label in found.items() if found.get(row + 1) == label}
        labels |= {row: label for row, label in found.items() if label not in categories}
        if not place and not cells[-1].as_py() and all(sample_of(cells[:-1], 50)):
            labels.setdefault(len(cells) - 1, "")
    return dict(sorted(labels.items()))


def _undeclared(grid: Grid, reading: Reading) -> list[int]:
    """A column whose kind the user gave holds only data."""
    declared = reading.options.declared_names
    return [place for place, name in enumerate(grid.names) if canonical_name(name) not in declared]


def _holds_only_numbers(column: pa.ChunkedArray) -> bool:
    """A cast is far quicker than the search for labels, unless it fails for many cells."""
    parts = (column[:20], column)
    return not column.null_count and all(cast_plain(each, ".") is not None for each in parts)


def _may_name_totals(column: pa.ChunkedArray) -> bool:
    """Rule out numbers, prose, and a long column of a few labels by looking at each once."""
    if number_form(str(column[0])) or len(str(column[0])) > 100:
        return False
    if len(column) < 1000 or len(column[:1000].unique()) > 500:
        return True
    labels = pc.utf8_trim_whitespace(column.unique().cast(pa.string()))
    return bool(pc.any(pc.match_substring_regex(labels, _SUMMARY)).as_py())


def _adding_up(grid: Grid, labels: dict[int, str]) -> list[int]:
    """Return the candidates whose numbers are the sum or mean of the rows above or below."""
    if not (columns := list(islice(_numeric_columns(grid, list(labels)), _COLUMNS_READ))):
        return []
    numbers, rows = np.column_stack(columns), list(labels)
    data = np.stack([np.nan_to_num(numbers), ~np.isnan(numbers)])
    # Sums and counts up to each row, so that any run of rows takes one subtraction.
    running = np.concatenate([np.zeros_like(data[:, :1]), data.cumsum(axis=1)], axis=1)
    first = grid.columns[0].cast(pa.string()).fill_null("")
    groups = np.flatnonzero(np.append(True, pc.not_equal(first[1:], first[:-1])))
    in_totals = np.zeros_like(running[:, 0])
    starts, totals = [in_totals], []
    for row, following in zip(rows, [*rows[1:], len(numbers)], strict=True):
        here = running[:, row] - in_totals
        runs = [here - start for start in (starts[0], *starts[-_GROUPS_BACK:])]
        group = groups[max(int(groups.searchsorted(row)) - 1, 0)]  # where the label above begins
        runs.append(running[:, row] - running[:, group])
        runs += [running[:, end] - running[:, row + 1] for end in (following, len(numbers))]
        if _sums_up(numbers[row], labels[row], *np.stack(runs, axis=1)):
            in_totals = in_totals + data[:, row]
            starts.append(here)
            totals.append(row)
    # Now and then a category's row adds up by chance. Those of a total do so as a rule.
    seen, added = Counter(labels.values()), Counter(labels[row] for row in totals)
    return [row for row in totals if added[labels[row]] > seen[labels[row]] / 2]


def _sums_up(numbers: np.ndarray, label: str, sums: np.ndarray, counts: np.ndarray) -> bool:
    """Tell whether a row stands for one of these runs. `sums` has the shape (runs, columns)."""
    is_sum = np.isclose(numbers, sums, rtol=1e-3, atol=0) & (sums != 0)
    is_mean = np.isclose(numbers, sums / np.maximum(counts, 1), rtol=1e-2, atol=0) & (counts > 1)
    fits = is_mean if _matches(label, f".*({_MEAN}).*") else is_sum
    share, filled = fits.sum(axis=1), np.isfinite(numbers).sum()
    has_rows = counts.max(axis=1) > 1
    if not label:
        return bool((has_rows & (share == filled) & (share > 1)).any())
    # A group of one row is its own subtotal, but one equal number under "Total" shows little.
    is_evidence = has_rows | ((share == filled) & ((share > 1) | (" " in label)))
    return bool((is_evidence & (share >= max(1, filled / 2))).any())


def _numeric_columns(grid: Grid, rows: list[int]) -> Iterator[np.ndarray]:
    """Yield the columns of numbers that one of these rows fills. A total may fill just one."""
    for column in grid.columns:
        if not non_missing(column.take(rows).drop_null().cast(pa.string()).to_pylist()):
            continue
        if is_numeric(column):
            yield np.nan_to_num(column.to_numpy().astype(float), nan=np.nan, posinf=0, neginf=0)
        elif is_text(column):
            cells = pc.utf8_trim_whitespace(column.cast(pa.string()))
            sampled = [number_form(text) for text in non_missing(sample_of(cells, 16))]
            if sum(map(bool, sampled)) > len(sampled) / 2:
                mark = max(decimal_marks(sampled), default=".")
                values = cast_plain(cells, mark)
                yield parse_numbers(cells).values(mark) if values is None else values.astype(float)


def _marked_last_row(grid: Grid, reading: Reading) -> str | None:
    """Return a bare "Total" that only the last row has, among numbers. These need not add up."""
    last = [(column[-1:].cast(pa.string())[0].as_py() or "").strip() for column in grid.columns]
    words = [
        p for p, cell in enumerate(last) if cell and cell not in MISSING and not number_form(cell)
    ]
    is_marked = len(words) == 1 and _matches(last[words[0]], f"({_SUM}):?")
    if not is_marked or words[0] not in _undeclared(grid, reading):
        return None
    cells = grid.columns[words[0]].cast(pa.string())
    is_new = pc.index(cells, cells[-1]).as_py() == len(cells) - 1
    return last[words[0]] if is_new and any(map(number_form, last)) else None


def _matches(text: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, text, re.IGNORECASE))
