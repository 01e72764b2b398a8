"""Giving each column of cells one of four kinds: number, boolean, date or text."""

import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING_TEXT
from chalklab.data.tables.dates import day_orders, parse_date, parse_serial
from chalklab.data.tables.numbers import Number, cast_plain, decimal_marks, parse_number
from chalklab.data.tables.raw_column import DIGIT, RawColumn, value_counts, without
from chalklab.data.wording import shown
from chalklab.spelling import canonical, spelling

FEW_LEVELS = 12  # up to here, 1, 2, 3 and "4+" are categories rather than numbers and a slip

_PAIRS = [
    dict(zip(pair.split("/"), (True, False), strict=True))
    for pair in (
        *("true/false", "t/f", "yes/no", "y/n", "tak/nie", "prawda/fałsz", "ano/ne", "ja/nein"),
        *("pravda/nepravda", "wahr/falsch", "oui/non", "vrai/faux", "sí/no"),
    )
]
_TRUTH = {word: truth for pair in _PAIRS for word, truth in pair.items()}
_CODE = r"^(0[0-9]+|[0-9]{20,})$"  # as a number, this would lose digits
_SPACES = re.compile("[ \u00a0\u202f]+")


def read_column(column: RawColumn) -> Any:
    """Return the values. Each kind's reader returns None for "not this kind"."""
    if not column.is_text and (values := _typed(column)) is not None:
        return values
    readers = {"number": _numbers, "boolean": _booleans, "date": _dates}
    for kind, reader in readers.items():
        may_be = (
            column.kind is None
            and bool(column.sample)
            and (kind == "number" or not column.is_target)
            and not (kind == "number" and pa.types.is_dictionary(column.raw.type))
        )
        if (may_be or column.kind == kind) and (values := reader(column)) is not None:
            if column.filled.null_count > column.cells.null_count:
                column.gap_marks.update(value_counts(column.cells.filter(column.filled.is_null())))
            return values
    return _text(column)


def _typed(column: RawColumn) -> Any:
    """Return the values of a column whose type is the kind to be read."""
    raw = column.raw
    if pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type):
        return _finished(column, raw.to_numpy()) if column.kind in (None, "number") else None
    if column.is_target:
        return None
    if pa.types.is_boolean(raw.type) and column.kind in (None, "boolean"):
        return pd.BooleanDtype().__from_arrow__(raw)
    if pa.types.is_timestamp(raw.type) and column.kind in (None, "date"):
        return raw.to_numpy()
    return None


def _numbers(column: RawColumn) -> np.ndarray | None:
    sampled = [parse_number(text) for text in column.sample]
    marks = decimal_marks(sampled)
    if column.kind is None and (_rules_out(sampled) or (not marks and _is_codes(column))):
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
    return _finished(column, values)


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
    units = Counter[str]()
    for text, number in numbers.items():
        units[number.unit] += column.counts[text]
    unit = max(sorted(units), key=units.__getitem__, default="")
    # A bare number among dollars is dollars. Among "5k" or "5%", who knows?
    fitting = {unit, ""} if unit not in ("k", "K", "M", "%") else {unit}
    if len(units) == 2 and unit == "":
        fitting |= set(units) & set("$€£")
    numbers = {text: number for text, number in numbers.items() if number.unit in fitting}
    may_be_levels = len(numbers) <= FEW_LEVELS and not decimal_marks(numbers.values())
    if column.kind is None and may_be_levels:
        repeats = column.size >= 2 * len(column.counts)
        if (column.is_target and unit.isalpha()) or (
            repeats and sum(column.strays(numbers).values()) > 1
        ):
            return None
    if not column.accept(column.strays(numbers), "number"):
        return None
    mark = given or "."
    if given is None and (unsure := [t for t, n in numbers.items() if n.is_ambiguous]):
        mark = _decimal_mark(column, unsure, numbers)
    if unit:
        dressed = [text for text, number in numbers.items() if number.unit]
        column.note(column.among(dressed), f"read as numbers in {shown(unit)}")
    values = [number.value(mark) for number in numbers.values()]
    return column.spread(list(numbers), pa.array(values, pa.float64())).to_numpy()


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


def _finished(column: RawColumn, values: np.ndarray) -> np.ndarray:
    """Empty the user's codes, refuse infinities, and make 12 and 12.0 the same column."""
    for code in column.conventions.missing_numbers:
        if count := int(np.count_nonzero(values == code)):
            column.gap_marks[spelling(code)] += count
            values = np.where(values == code, np.nan, values)
    if np.isinf(values).any():
        raise column.error(pa.array(np.isinf(values)), "is infinite. Correct or empty the cell.")
    is_whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64 if is_whole or values.dtype == np.int64 else np.float64)


def _booleans(column: RawColumn) -> Any:
    if column.kind is None and not all(canonical(text) in _TRUTH for text in column.sample):
        return None
    known = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False} if column.kind else _TRUTH
    truths = {text: known[canonical(text)] for text in column.counts if canonical(text) in known}
    words = {canonical(text) for text in column.counts}
    # Both words of one pair must be there: F alone is a sex, and NO a country.
    if column.kind is None and not any(pair.keys() <= words <= known.keys() for pair in _PAIRS):
        return None
    column.accept(column.strays(truths), "boolean")
    values = column.spread(list(truths), pa.array(list(truths.values()), pa.bool_()))
    return pd.BooleanDtype().__from_arrow__(values)


def _dates(column: RawColumn) -> np.ndarray | None:
    if column.kind is None and _rules_out([parse_date(text) for text in column.sample]):
        return None
    with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates quickly
        return column.filled.cast(pa.timestamp("us")).to_numpy()
    dates = {
        text: readings
        for text in column.counts
        if (readings := parse_date(text) or parse_serial(text))
    }
    if not column.accept(column.strays(dates), "date"):
        return None
    order = _day_order(column, dates)
    moments = pa.array([readings[order] for readings in dates.values()], pa.timestamp("us"))
    return column.spread(list(dates), moments).to_numpy()


def _day_order(column: RawColumn, dates: dict[str, Any]) -> bool:
    order, orders = column.conventions.options.day_first, day_orders(dates.values())
    unsure = [text for text, readings in dates.items() if len(set(readings.values())) > 1]
    if order is None and unsure:
        orders = (
            orders or column.conventions.day_orders or column.conventions.as_before("day_first")
        )
    if order is None and unsure and len(orders) != 1:
        raise column.error(
            column.among(unsure),
            "may have the day or the month first. Give --day-first or --no-day-first.",
        )
    order = False not in orders if order is None else order
    first = "day" if order else "month"
    if misfits := [text for text, readings in dates.items() if order not in readings]:
        raise column.error(
            column.among(misfits), f"cannot have the {first} first, as the other dates are read."
        )
    if unsure or orders:
        column.conventions.shown["day_first"].add(order)
    if unsure:
        column.note(column.among(unsure), f"read with the {first} first")
    return order


def _text(column: RawColumn) -> Any:
    counts = value_counts(column.cells)
    gaps = counts.keys() & set(MISSING_TEXT)
    if column.is_target and (labels := _labels_among(gaps, counts)):
        column.note(column.among(sorted(labels)), "kept as a label, not read as missing")
        gaps -= labels
    column.gap_marks.update({text: counts[text] for text in gaps})
    clean = {
        text: _SPACES.sub(" ", unicodedata.normalize("NFC", text))
        for text in counts
        if text not in gaps
    }
    spellings = defaultdict[str, Counter[str]](Counter)
    for text, form in clean.items():
        spellings[canonical(form)][form] += counts[text]
    # Where letter case is all that differs, as in the genotypes AA, Aa and aa, it is meant.
    if not column.kind and (len(spellings) > 1 or any(len(key) > 2 for key in spellings)):
        usual = {
            form: max(sorted(group), key=group.__getitem__)
            for group in spellings.values()
            if len(group) > 1
            for form in group
        }
        if merged := [text for text, each in clean.items() if usual.get(each, each) != each]:
            column.note(column.among(merged), "merged with a commoner spelling")
            clean |= {text: usual[clean[text]] for text in merged}
    values = column.spread(list(clean), pa.array(list(clean.values()), pa.string()))
    return pd.array(values, dtype="str")


def _labels_among(marks: set[str], counts: dict[str, int]) -> set[str]:
    """NA is a class where it is over half as common as any, or stands among codes like EU."""
    others = {text: count for text, count in counts.items() if text not in marks}
    are_codes = any(re.fullmatch("(?!NO|OK)[A-Z]{2}", text) for text in others)
    least = max(others.values()) / 2 if len(others) > 1 else 0
    return {
        mark
        for mark in marks
        if mark[0] != "#" and (counts[mark] > least or (mark == "NA" and are_codes))
    }


def _rules_out(sampled: list[Any]) -> bool:
    """Spare a column of words from being parsed in full."""
    return sum(map(bool, sampled)) < len(sampled) / 4
