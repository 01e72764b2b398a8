"""Columns of numbers, with their units, decimal mark and limits of measurement."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.numbers import Number, cast_plain, decimal_marks, parse_number
from chalklab.data.tables.raw_column import (
    DIGIT,
    FEW_LEVELS,
    RawColumn,
    rules_out,
    value_counts,
    without,
)
from chalklab.data.wording import shown
from chalklab.spelling import LIMIT_MARKS, spelling

_CODE = r"^(0[0-9]+|[0-9]{20,})$"  # as a number, this would lose digits
_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)[0-9]{2}")
_NEVER_IMPLIED = {*"%kKMaAbBcC"}  # 5 is not 5%, 5k or 5a, though among dollars it is $5


def read_numbers(column: RawColumn) -> np.ndarray | None:
    sampled = [parse_number(text) for text in column.sample]
    marks = decimal_marks(sampled)
    if not column.kind and (
        rules_out(sampled)
        or all(map(_MONTH.fullmatch, column.sample))
        or (not marks and _is_codes(column))
    ):
        return None
    mark = column.conventions.options.decimal or (min(marks) if len(marks) == 1 else None)
    values = cast_plain(column.filled, mark) if all(sampled) else None
    if values is None and mark and marks <= {mark}:
        values = _plain_among_strays(column, mark)
    if values is None:
        values = _dressed_numbers(column)
    if values is None:
        return None
    column.conventions.shown["decimal"] |= {mark} if mark else set()
    return finished(column, values)


def finished(column: RawColumn, values: np.ndarray) -> np.ndarray:
    """Empty the user's codes, refuse infinities, and make 12 and 12.0 the same column."""
    for code in column.conventions.missing_numbers:
        if count := int(np.count_nonzero(values == code)):
            column.gap_marks[spelling(code)] += count
            values = np.where(values == code, np.nan, values)
    if np.isinf(values).any():
        raise column.error(pa.array(np.isinf(values)), "is infinite. Correct or empty the cell.")
    is_whole = all((part == np.floor(part)).all() for part in (values[:50], values))
    is_whole = values.dtype == np.int64 or (is_whole and np.abs(values).max() < 2**53)
    return values.astype(np.int64 if is_whole else np.float64, copy=False)


def _is_codes(column: RawColumn) -> bool:
    is_code = pc.match_substring_regex(column.filled, _CODE)
    if found := pc.any(is_code).as_py() and pc.all(pc.utf8_is_digit(column.filled)).as_py():
        column.note(
            is_code, "with leading zeros or too many digits for a number, so the column is text"
        )
    return bool(found)


def _plain_among_strays(column: RawColumn, mark: str) -> np.ndarray | None:
    """Keep a few words from sending a long column of bare numbers down the slow path."""
    is_odd = pc.invert(pc.match_substring_regex(column.filled, rf"^-?[0-9]+([{mark}][0-9]+)?$"))
    odd = value_counts(column.filled.filter(is_odd))
    if not column.are_few(odd) or any(map(DIGIT.search, odd)) or any(map(parse_number, odd)):
        return None
    column.accept(odd, "number")
    return cast_plain(without(column.filled, is_odd), mark)


def _dressed_numbers(column: RawColumn) -> np.ndarray | None:
    given = column.conventions.options.decimal
    numbers = {
        text: number
        for text in column.counts
        if (number := parse_number(text)) and (given is None or given in number.values)
    }
    unit, numbers = _in_one_unit(column, numbers)
    if not column.kind and _are_levels(column, numbers, unit):
        return None
    if not column.accept(column.strays(numbers), "number"):
        return None
    mark = given or "."
    if given is None and (unsure := [t for t, n in numbers.items() if n.is_ambiguous]):
        mark = _decimal_mark(column, unsure, numbers)
    if unit:
        dressed = [text for text, number in numbers.items() if number.unit]
        column.note(column.among(dressed), f"read as numbers in {shown(unit)}")
    for side, suffix in LIMIT_MARKS.items():
        if beyond := [text for text, number in numbers.items() if number.side == side]:
            column.note(where := column.among(beyond), f"{side} a limit, read as the limit")
            column.limit_marks[suffix] = where.to_numpy()
    values = {text: number.value(mark) for text, number in numbers.items()}
    return column.spread(values, pa.float64()).to_numpy()


def _in_one_unit(column: RawColumn, numbers: dict[str, Number]) -> tuple[str, dict[str, Number]]:
    """Return the commonest unit, and the numbers that are in it."""
    units = Counter[str]()
    for text, number in numbers.items():
        units[number.unit] += column.counts[text]
    unit = max(sorted(units), key=units.__getitem__, default="")
    fitting = {unit} if unit in _NEVER_IMPLIED else {unit, ""}
    if len(units) == 2 and unit == "":
        fitting |= set(units) & set("$€£")
    return unit, {text: number for text, number in numbers.items() if number.unit in fitting}


def _are_levels(column: RawColumn, numbers: dict[str, Number], unit: str) -> bool:
    """Tell labels such as 1, 2 and "3+", or "1 Yes" and "2 No", from numbers and a slip."""
    exact = {text: number for text, number in numbers.items() if not number.side}
    others = sum(column.strays(exact).values())
    if not exact or (unit.isalpha() and len(exact) == 1 and others):
        return True
    if len(exact) > FEW_LEVELS or decimal_marks(exact.values()):
        return False
    return (column.is_target and unit.isalpha()) or (column.has_repeats and others > 1)


def _decimal_mark(column: RawColumn, unsure: list[str], numbers: dict[str, Number]) -> str:
    written = {"," if "," in text else "." for text in unsure}
    if column.conventions.is_workbook and "," in written:
        # A workbook's true numbers have a point in any country, so they are no evidence.
        marks = decimal_marks(number for text, number in numbers.items() if "," in text)
    else:
        file = column.conventions
        usual = written & {file.usual_decimal}
        marks = decimal_marks(numbers.values()) or file.decimal_marks | usual
        marks = marks or file.as_before("decimal")
    if len(marks) != 1:
        raise column.error(
            column.among(unsure),
            "may have a decimal mark or a thousands mark. Give --decimal . or --decimal ,",
        )
    (mark,) = marks
    column.conventions.shown["decimal"].add(mark)
    if written != {mark}:
        column.note(column.among(unsure), f"read with {mark!r} as the decimal mark (--decimal)")
    return mark
