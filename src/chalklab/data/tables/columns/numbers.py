"""Columns of numbers, with their units, decimal mark and detection limits."""

import re

import numpy as np
import pyarrow.compute as pc

from chalklab.data.options import SPELT_TARGET
from chalklab.data.tables.cells.dates import parse_date
from chalklab.data.tables.cells.numbers import (
    Mask,
    Numbers,
    cast_plain,
    decimal_marks,
    number_form,
    parse_numbers,
)
from chalklab.data.tables.columns.dates import are_durations
from chalklab.data.tables.columns.raw import FEW_LEVELS, RawColumn, rarely_parsed, value_counts
from chalklab.data.wording import shown
from chalklab.spelling import LIMIT_MARKS, spelling

_CODE = r"^(0[0-9]+|[0-9]{20,})$"  # as a number, this would lose digits
_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)[0-9]{2}")
_PADDED = re.compile(r"[.,][1-9]0$")
_NOT_SHORTEST = re.compile(r"[.,]\d+0$|\d[eE]|^-?0\d|^-0$")  # spellings such as 3.10, 1e3 and 01.5
_MAX_VERSIONS, _MAX_CLASSES = 100, 1000
_SIGNIFICANCE = 1e-3  # of the test that other values lack their trailing zeros by chance
_NEVER_IMPLIED = {*"%kKMaAbBcC"}  # 5 is not 5%, 5k or 5a, though among dollars it is $5


def read_numbers(column: RawColumn) -> np.ndarray | None:
    sampled = [number_form(text) for text in column.sample]
    marks = decimal_marks(sampled)
    if not column.kind and (
        rarely_parsed(sampled)
        or all(map(_MONTH.fullmatch, column.sample))
        or (not marks and _is_codes(column))
    ):
        return None
    if column.name in (column.reading.like or {}) and sampled and all(map(_is_date, column.sample)):
        raise column.error(
            column.filled.is_valid(),
            "is a date, where training had numbers. If those were dates too, train again with "
            f"--as {shown(column.name + '=date')}.",
        )
    mark = column.reading.options.decimal or (min(marks) if len(marks) == 1 else None)
    values = column.floats if mark == "." else None
    if values is None and all(sampled):
        values = cast_plain(column.filled, mark)
    if values is None:
        values = _written_numbers(column)
    if values is None or (not column.kind and _are_labels_as_written(column, values)):
        return None
    if mark:
        column.reading.conventions["decimal"].add(mark)
    return as_number_column(column, values)


def as_number_column(column: RawColumn, values: np.ndarray) -> np.ndarray:
    """Empty the user's codes, refuse infinities, and make 12 and 12.0 the same column."""
    for code in column.reading.missing_numbers:
        if count := int(np.count_nonzero(values == code)):
            column.reading.notes.missing_markers[spelling(code)] += count
            values = np.where(values == code, np.nan, values)
    if np.isinf(values).any():
        raise column.error(np.isinf(values), "is infinite. Correct or empty the cell.")
    is_whole = all((part == np.floor(part)).all() for part in (values[:50], values))
    is_whole = values.dtype == np.int64 or (is_whole and np.abs(values).max() < 2**53)
    return values.astype(np.int64 if is_whole else np.float64, copy=False)


def _are_labels_as_written(column: RawColumn, values: np.ndarray) -> bool:
    """Tell versions such as 3.9, 3.1 and 3.10 from numbers whose final zeros come and go.

    If 3.10 were only 3.1 written in another way, then 3.90 would turn up as often.
    """
    first = np.unique(values[:2000])
    is_whole = not np.any(first > np.floor(first))
    if len(first) > (_MAX_CLASSES if column.is_target else _MAX_VERSIONS):
        return False
    if is_whole and not column.is_target:
        return False
    counts = column.counts
    if column.is_target and any(map(_NOT_SHORTEST.search, counts)):
        is_one_each = is_whole and len(counts) == len(np.unique(values[~np.isnan(values)]))
        if not is_one_each:
            column.reading.dialect_entries[SPELT_TARGET] = True
    twins = {text: text[:-1] for text in counts if _PADDED.search(text) and text[:-1] in counts}
    if not twins or len(counts) > _MAX_VERSIONS or not column.has_repeats:
        return False
    padded, short = (sum(map(counts.__getitem__, each)) for each in (twins, twins.values()))
    alone = sum(counts[t] for t in counts.keys() - twins.values() if re.search(r"[.,][1-9]$", t))
    if len(counts) > 2 and (short / (short + padded)) ** alone > _SIGNIFICANCE:
        return False
    where = column.isin(list(twins))
    why = "equal to another value as a number but not as written, so the column is text (--as)"
    column.text_reasons.insert(0, (where, why))
    column.remember("labels", [])
    return True


def _is_date(cell: str) -> bool:
    return not number_form(cell) and bool(parse_date(cell))


def _is_codes(column: RawColumn) -> bool:
    if not pc.all(pc.utf8_is_digit(column.filled)).as_py():
        return False
    is_code = pc.match_substring_regex(column.filled, _CODE).fill_null(False)
    if found := pc.any(is_code).as_py():
        why = "with leading zeros or too many digits for a number, so the column is text"
        column.text_reasons.append((is_code, why))
    return bool(found)


def _written_numbers(column: RawColumn) -> np.ndarray | None:
    """Read a column that has more than bare numbers: units, thousands marks, limits or words."""
    mark = column.reading.options.decimal
    numbers = parse_numbers(column.filled)
    unit, is_read = _in_one_unit(numbers, numbers.fitting(mark))
    if not column.kind and _are_levels(column, numbers, is_read, unit):
        return None
    unparsed = value_counts(column.filled.filter(~is_read))
    if not column.kind and unparsed and are_durations(column.counts):
        return None  # "1h 30m" among "45m" and zeros
    if not column.accept(unparsed, "number"):
        return None
    if mark is None and (is_read & numbers.ambiguous()).any():
        mark = _decimal_mark(column, numbers, is_read)
    if unit:
        column.note(is_read & (numbers.units != ""), f"read as numbers in {shown(unit)}")
    for side, suffix in LIMIT_MARKS.items():
        if (is_beyond := is_read & (numbers.sides == side)).any():
            column.note(is_beyond, f"{side} a limit, read as the limit")
            column.limit_marks[suffix] = is_beyond
    return np.where(is_read, numbers.values(mark or "."), np.nan)


def _in_one_unit(numbers: Numbers, is_number: Mask) -> tuple[str, Mask]:
    """Return the commonest unit, and which numbers are in it. Zero needs none."""
    is_bare_zero = is_number & (numbers.units == "") & (numbers.values(".") == 0)
    counts = numbers.units[is_number & ~is_bare_zero].remove_unused_categories().value_counts()
    unit = counts.idxmax() if len(counts) else ""
    fitting = {unit} if unit in _NEVER_IMPLIED else {unit, ""}
    if len(singular := unit.removesuffix("s")) > 1:  # 1 year and 2 years, but not 1 m and 2 ms
        fitting |= {singular, f"{singular}s"}
    if len(counts) == 2 and unit == "":
        fitting |= set(counts.index) & set("$€£")
    return unit, is_bare_zero | (is_number & numbers.units.isin(fitting))


def _are_levels(column: RawColumn, numbers: Numbers, is_read: Mask, unit: str) -> bool:
    """Tell labels such as 1, 2 and "3+", or "1 Yes" and "2 No", from numbers and a typo."""
    is_exact = is_read & (numbers.sides == "")
    levels = pc.count_distinct(column.filled.filter(is_exact)).as_py()
    others = column.size - int(is_exact.sum())
    if not levels or (unit.isalpha() and levels == 1 and others):
        return True
    if levels > FEW_LEVELS or numbers.decimal_marks(is_exact):
        return False
    return (column.is_target and unit.isalpha()) or (column.has_repeats and others > 1)


def _decimal_mark(column: RawColumn, numbers: Numbers, is_read: Mask) -> str:
    """Settle 1,234: by its column, by the other columns and the format, or by training."""
    reading, is_unsure = column.reading, is_read & numbers.ambiguous()
    has_comma = pc.match_substring(column.filled, ",").fill_null(False).to_numpy()
    written = {"," if each else "." for each in np.unique(has_comma[is_unsure])}
    if reading.source == "workbook" and "," in written:
        # A workbook's true numbers have a point in any country, so they are no evidence.
        marks = numbers.decimal_marks(is_read & has_comma)
    else:
        usual = set() if reading.separator in (";", "\t") else written & {"."}
        marks = numbers.decimal_marks(is_read) or column.grid.decimal_marks | usual
        marks = marks or reading.known_conventions("decimal")
    if len(marks) != 1:
        raise column.error(
            is_unsure,
            "may have a decimal mark or a thousands mark. Give --decimal . or --decimal ,",
        )
    (mark,) = marks
    reading.conventions["decimal"].add(mark)
    if written != {mark}:
        column.note(is_unsure, f"read with {mark!r} as the decimal mark (--decimal)")
    return mark
