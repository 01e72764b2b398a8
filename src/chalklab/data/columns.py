"""Giving each column of cells one of four kinds: number, boolean, date or text."""

import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.cells import MISSING, MISSING_TEXT, sample_of
from chalklab.data.conventions import Conventions
from chalklab.data.dates import day_orders, parse_date, parse_serial
from chalklab.data.numbers import Number, cast_plain, decimal_marks, parse_number
from chalklab.data.wording import counted, shown
from chalklab.errors import ChalklabError
from chalklab.folding import fold

STRAY_SHARE = 0.1  # with more cells than this that are not numbers or dates, a column is text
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
_MIXED_CODE = re.compile("[A-Za-z0-9]+|[A-Z0-9 /-]+")  # C541, SW1A 1AA, 12345-6789
_DIGIT = re.compile("[0-9]")
_SPACES = re.compile("[ \u00a0\u202f]+")
_PADDING = " \t\r\n\0\u00a0\u202f\u2009\u3000\u200b\ufeff"
_NO_CELL = pa.scalar(None, pa.string())
_MISSING = pa.array(sorted(MISSING))


@dataclass
class Column:
    """One column on its way from cells to values. Its methods return None for "not this kind"."""

    name: str
    raw: pa.ChunkedArray
    lines: np.ndarray
    conventions: Conventions
    kind: str | None = None  # when it is settled beforehand
    is_target: bool = False
    notes: list[str] = field(default_factory=list)
    gap_marks: Counter[str] = field(default_factory=Counter)  # such as NA

    def read(self) -> Any:
        if not pa.types.is_string(self.raw.type) and self.kind in (None, "number"):
            return self._finished(self.raw.to_numpy())
        readers = {"number": self._numbers, "boolean": self._booleans, "date": self._dates}
        for kind, reader in readers.items():
            may_be = (
                self.kind is None and bool(self.sample) and (kind == "number" or not self.is_target)
            )
            if (may_be or self.kind == kind) and (values := reader()) is not None:
                if self.filled.null_count > self.cells.null_count:
                    self.gap_marks.update(_value_counts(self.cells.filter(self.filled.is_null())))
                return values
        return self._text()

    def as_written(self) -> Any:
        return pd.array(self.cells, dtype="str")

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        """The cells without their padding, and null where empty."""
        cells = pc.utf8_trim(self.raw.cast(pa.string()), _PADDING)
        return _without(cells, pc.equal(cells, ""))

    @cached_property
    def filled(self) -> pa.ChunkedArray:
        return _without(self.cells, pc.is_in(self.cells, _MISSING))

    @property
    def size(self) -> int:
        return len(self.filled) - self.filled.null_count

    @cached_property
    def sample(self) -> list[str]:
        return sample_of(self.filled, 16)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each spelling is parsed once, however often it occurs."""
        return _value_counts(self.filled)

    def _numbers(self) -> np.ndarray | None:
        sampled = [parse_number(text) for text in self.sample]
        marks = decimal_marks(sampled)
        if self.kind is None and (self._rules_out(sampled) or (not marks and self._is_codes())):
            return None
        mark = self.conventions.options.decimal or (min(marks) if len(marks) == 1 else None)
        values = cast_plain(self.filled, mark) if all(sampled) else None
        if values is None and mark and marks <= {mark}:
            values = self._plain_among_strays(mark)
        if values is None:
            values = self._dressed_numbers()
        if values is None:
            return None
        self.conventions.shown["decimal"] |= {mark} if mark else set()
        return self._finished(values)

    def _is_codes(self) -> bool:
        is_code = pc.match_substring_regex(self.filled, _CODE)
        if found := pc.any(is_code).as_py() and pc.all(pc.utf8_is_digit(self.filled)).as_py():
            self._note(
                is_code, "with leading zeros or too many digits for a number, so the column is text"
            )
        return bool(found)

    def _plain_among_strays(self, mark: str) -> np.ndarray | None:
        """Keep a few words from sending a long column of bare numbers down the slow path."""
        is_odd = pc.invert(pc.match_substring_regex(self.filled, rf"^-?[0-9]+([{mark}][0-9]+)?$"))
        odd = _value_counts(self.filled.filter(is_odd))
        if not self._are_few(odd) or any(map(_DIGIT.search, odd)) or any(map(parse_number, odd)):
            return None
        self._accept(odd, "number")
        return cast_plain(_without(self.filled, is_odd), mark)

    def _dressed_numbers(self) -> np.ndarray | None:
        given = self.conventions.options.decimal
        numbers = {
            text: number
            for text in self.counts
            if (number := parse_number(text)) and (given is None or given in number.values)
        }
        units = Counter[str]()
        for text, number in numbers.items():
            units[number.unit] += self.counts[text]
        unit = max(sorted(units), key=units.__getitem__, default="")
        # A bare number among dollars is dollars. Among "5k" or "5%", who knows?
        fitting = {unit, ""} if unit not in ("k", "K", "M", "%") else {unit}
        if len(units) == 2 and unit == "":
            fitting |= set(units) & set("$€£")
        numbers = {text: number for text, number in numbers.items() if number.unit in fitting}
        may_be_levels = len(numbers) <= FEW_LEVELS and not decimal_marks(numbers.values())
        if self.kind is None and may_be_levels:
            repeats = self.size >= 2 * len(self.counts)
            if (self.is_target and unit.isalpha()) or (
                repeats and sum(self._strays(numbers).values()) > 1
            ):
                return None
        if not self._accept(self._strays(numbers), "number"):
            return None
        mark = given or "."
        if given is None and (unsure := [t for t, n in numbers.items() if n.is_ambiguous]):
            mark = self._decimal_mark(unsure, numbers)
        if unit:
            dressed = [text for text, number in numbers.items() if number.unit]
            self._note(self._among(dressed), f"read as numbers in {shown(unit)}")
        values = [number.value(mark) for number in numbers.values()]
        return self._spread(list(numbers), pa.array(values, pa.float64())).to_numpy()

    def _decimal_mark(self, unsure: list[str], numbers: dict[str, Number]) -> str:
        written = {"," if "," in text else "." for text in unsure}
        if self.conventions.is_workbook and "," in written:
            # A workbook's true numbers have a point in any country, so they are no evidence.
            marks = decimal_marks(number for text, number in numbers.items() if "," in text)
        else:
            file = self.conventions
            usual = written & {file.usual_decimal}
            marks = decimal_marks(numbers.values()) or file.decimal_marks | usual
            marks = marks or file.as_before("decimal")
        if len(marks) != 1:
            raise self._error(
                self._among(unsure),
                "may have a decimal mark or a thousands mark. Give --decimal . or --decimal ,",
            )
        (mark,) = marks
        self.conventions.shown["decimal"].add(mark)
        if written != {mark}:
            self._note(self._among(unsure), f"read with {mark!r} as the decimal mark (--decimal)")
        return mark

    def _finished(self, values: np.ndarray) -> np.ndarray:
        """Refuse infinities, and make 12 and 12.0 the same column."""
        if np.isinf(values).any():
            raise self._error(pa.array(np.isinf(values)), "is infinite. Correct or empty the cell.")
        is_whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**53
        return values.astype(np.int64 if is_whole or values.dtype == np.int64 else np.float64)

    def _booleans(self) -> Any:
        if self.kind is None and not all(fold(text) in _TRUTH for text in self.sample):
            return None
        known = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False} if self.kind else _TRUTH
        truths = {text: known[fold(text)] for text in self.counts if fold(text) in known}
        words = {fold(text) for text in self.counts}
        # Both words of one pair must be there: F alone is a sex, and NO a country.
        if self.kind is None and not any(pair.keys() <= words <= known.keys() for pair in _PAIRS):
            return None
        self._accept(self._strays(truths), "boolean")
        values = self._spread(list(truths), pa.array(list(truths.values()), pa.bool_()))
        return pd.BooleanDtype().__from_arrow__(values)

    def _dates(self) -> np.ndarray | None:
        if self.kind is None and self._rules_out([parse_date(text) for text in self.sample]):
            return None
        with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates quickly
            return self.filled.cast(pa.timestamp("us")).to_numpy()
        dates = {
            text: readings
            for text in self.counts
            if (readings := parse_date(text) or parse_serial(text))
        }
        if not self._accept(self._strays(dates), "date"):
            return None
        order = self._day_order(dates)
        moments = pa.array([readings[order] for readings in dates.values()], pa.timestamp("us"))
        return self._spread(list(dates), moments).to_numpy()

    def _day_order(self, dates: dict[str, Any]) -> bool:
        order, orders = self.conventions.options.day_first, day_orders(dates.values())
        unsure = [text for text, readings in dates.items() if len(set(readings.values())) > 1]
        if order is None and unsure:
            orders = (
                orders or self.conventions.day_orders or self.conventions.as_before("day_first")
            )
        if order is None and unsure and len(orders) != 1:
            raise self._error(
                self._among(unsure),
                "may have the day or the month first. Give --day-first or --no-day-first.",
            )
        order = False not in orders if order is None else order
        first = "day" if order else "month"
        if misfits := [text for text, readings in dates.items() if order not in readings]:
            raise self._error(
                self._among(misfits), f"cannot have the {first} first, as the other dates are read."
            )
        if unsure or orders:
            self.conventions.shown["day_first"].add(order)
        if unsure:
            self._note(self._among(unsure), f"read with the {first} first")
        return order

    def _text(self) -> Any:
        counts = _value_counts(self.cells)
        gaps = counts.keys() & set(MISSING_TEXT)
        if self.is_target and (labels := self._labels_among(gaps, counts)):
            self._note(self._among(sorted(labels)), "kept as a label, not read as missing")
            gaps -= labels
        self.gap_marks.update({text: counts[text] for text in gaps})
        clean = {
            text: _SPACES.sub(" ", unicodedata.normalize("NFC", text))
            for text in counts
            if text not in gaps
        }
        spellings = defaultdict[str, Counter[str]](Counter)
        for text, spelling in clean.items():
            spellings[fold(spelling)][spelling] += counts[text]
        # Where letter case is all that differs, as in the genotypes AA, Aa and aa, it is meant.
        if len(spellings) > 1 or any(len(key) > 2 for key in spellings):
            usual = {
                spelling: max(sorted(group), key=group.__getitem__)
                for group in spellings.values()
                if len(group) > 1
                for spelling in group
            }
            if merged := [text for text, each in clean.items() if usual.get(each, each) != each]:
                self._note(self._among(merged), "merged with a commoner spelling")
                clean |= {text: usual[clean[text]] for text in merged}
        values = self._spread(list(clean), pa.array(list(clean.values()), pa.string()))
        return pd.array(values, dtype="str")

    def _labels_among(self, marks: set[str], counts: dict[str, int]) -> set[str]:
        """NA is a class where it is over half as common as any, or stands among codes like EU."""
        others = {text: count for text, count in counts.items() if text not in marks}
        are_codes = any(re.fullmatch("(?!NO|OK)[A-Z]{2}", text) for text in others)
        least = max(others.values()) / 2 if len(others) > 1 else 0
        return {
            mark
            for mark in marks
            if mark[0] != "#" and (counts[mark] > least or (mark == "NA" and are_codes))
        }

    def _rules_out(self, sampled: list[Any]) -> bool:
        """Spare a column of words from being parsed in full."""
        return sum(map(bool, sampled)) < len(sampled) / 4

    def _strays(self, parsed: dict[str, Any]) -> dict[str, int]:
        return {text: count for text, count in self.counts.items() if text not in parsed}

    def _are_few(self, strays: dict[str, int]) -> bool:
        count = sum(strays.values())
        return count <= STRAY_SHARE * self.size or (count == 1 and self.size >= 4)

    def _accept(self, strays: dict[str, int], kind: str) -> bool:
        """Decide what the cells that are not of this kind mean for the column."""
        if not strays:
            return True
        are_few, where = self._are_few(strays), self._among(list(strays))
        # "Not measured" is one more way to leave a gap, but "<0.5" and "1O.5" hold a value.
        valued = [text for text in strays if _DIGIT.search(text)]
        if are_few and not valued and not self.is_target:
            self._note(where, f"read as missing for not being a {kind}")
            return True
        are_codes = kind == "number" and len(valued) > 2 and all(map(_MIXED_CODE.fullmatch, valued))
        if (are_few and (self.is_target or not are_codes)) or self.kind:
            where = self._among(valued) if valued else where
            raise self._error(where, f"is not a {kind}. Correct or empty the cell.")
        if sum(strays.values()) <= self.size / 2:
            self._note(where, f"not a {kind} like the rest, so the column is text")
        return False

    def _among(self, texts: list[str]) -> pa.ChunkedArray:
        return pc.is_in(self.cells, pa.array(texts, pa.string()))

    def _spread(self, texts: list[str], values: pa.Array) -> pa.ChunkedArray:
        """Give each row the value of its spelling, or null."""
        return pc.take(values, pc.index_in(self.cells, pa.array(texts, pa.string())))

    def _first(self, where: pa.ChunkedArray) -> tuple[int, str]:
        row = pc.index(where, True).as_py()
        return self.lines[row], shown(self.cells[row].as_py())

    def _note(self, where: pa.ChunkedArray, what: str) -> None:
        line, cell = self._first(where)
        cells = counted(pc.sum(where).as_py(), "cell")
        self.notes.append(f"Column {self.name!r}: {cells} {what} (first: {cell}, line {line}).")

    def _error(self, where: pa.ChunkedArray, problem: str) -> ChalklabError:
        line, cell = self._first(where)
        return ChalklabError(f"Line {line}, column {self.name!r}: {cell} {problem}")


def _without(cells: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(unwanted, _NO_CELL, cells) if pc.any(unwanted).as_py() else cells


def _value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    texts, counts = cells.drop_null().value_counts().flatten()
    return dict(zip(texts.to_pylist(), counts.to_pylist(), strict=True))
