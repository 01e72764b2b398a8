"""Numbers as people write them: 1234.5, 1 234,5, (1,234.50), 12%, 5 kg, <0.5.

A cell is digits and their affixes: a sign, a currency, a unit or a limit. A column has many
different digits, which Arrow converts, but few different affixes, which Python reads.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from chalklab.arrays import Floats

Mask = NDArray[np.bool_]

_PLAIN_SIGNS = {"−": "-", "–": "-", "’": "'"}
_LONGEST = 500  # characters
# Both Python and Arrow run the next three patterns.
_INFINITY, _OVERFLOW = re.compile(r"(?i)^[+-]?(inf|infinity|∞)$"), "1e999"
_PARTS = re.compile(
    r"^(?P<before>[^0-9.,]*)(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?P<stop>\.?))"
    r"(?:[eE]\+?(?P<exponent>-?[0-9]{1,4}))?(?P<after>.*)$"
)
_DIGITS = {  # by their decimal mark
    mark: re.compile(rf"^(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?$")
    for mark, other in (".,", ",.")
}
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|PLN|CZK|CHF)(?= ))"
_AFFIXES = re.compile(  # around a # that stands for the digits
    r"(?:(?P<below><=?|≤) ?|(?P<above>>=?|≥) ?)?"
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner_sign>-?)#(?P<stop>\.?)"
    r"(?P<last_sign>[+-]?) ?(?P<unit>[%€$£]|°?[^\W\d_]{1,6}(?:/[^\W\d_]{1,3})?[23]?|°)?(?(open)\))"
)


class Affixes(NamedTuple):
    sign: int = 0  # 1 or -1, if this is a number at all
    unit: str = ""
    side: str = ""  # "below" or "above", if the value is only a limit


@dataclass(frozen=True)
class Numbers:
    """A column's values under each decimal mark, with NaN where the mark does not fit."""

    by_mark: dict[str, Floats]
    units: pd.Categorical
    sides: pd.Categorical

    def fitting(self, mark: str | None = None) -> Mask:
        """Tell which cells are numbers under this mark, or under either."""
        return ~np.isnan(self.by_mark[mark] if mark else self.values("."))

    def values(self, mark: str) -> Floats:
        """Return each value under this mark, or under the only one that fits."""
        return np.where(self.fitting(mark), self.by_mark[mark], np.fmax(*self.by_mark.values()))

    def ambiguous(self) -> Mask:
        return self.fitting() & (self.values(".") != self.values(","))

    def decimal_marks(self, where: Mask) -> set[str]:
        where = where & (self.fitting(".") != self.fitting(","))
        return {mark for mark in self.by_mark if (where & self.fitting(mark)).any()}


def number_form(cell: str) -> set[str]:
    """Return the decimal marks under which a cell is a number. A word has none."""
    if len(cell) > _LONGEST:
        return set()
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(str.maketrans(_PLAIN_SIGNS))
    parts = _PARTS.fullmatch(_INFINITY.sub(_OVERFLOW, cell))
    if not parts or not _affixes("{before}#{stop}{after}".format_map(parts)).sign:
        return set()
    return {mark for mark, grammar in _DIGITS.items() if grammar.match(parts["digits"])}


def decimal_marks(forms: Iterable[set[str]]) -> set[str]:
    """Return the marks that some number cannot do without: 1,5 needs the comma; 1,500 does not."""
    return {mark for marks in forms if len(marks) == 1 for mark in marks}


def parse_numbers(cells: pa.ChunkedArray) -> Numbers:
    """Read every cell that `number_form` takes for a number."""
    texts, rows = _distinct(cells)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
        for typographic, plain in _PLAIN_SIGNS.items():
            texts = pc.replace_substring(texts, typographic, plain)
    texts = pc.replace_substring_regex(texts, _INFINITY.pattern, _OVERFLOW)
    parts = pc.extract_regex(texts, _PARTS.pattern)
    before, digits, stop, exponent, after = parts.flatten()
    outlines, places = _distinct(pc.binary_join_element_wise(before, "#", stop, after, ""))
    signs, units, sides = zip(*map(_affixes, outlines.to_pylist()), strict=True)
    # A percentage moves the exponent, since dividing by 100 would round a second time.
    shift = 2 * (np.array(units) == "%")[places]
    exponent = pc.subtract(pc.utf8_lpad(exponent, 1, "0").cast(pa.int64()), shift).cast(pa.string())
    sign = np.array(signs)[places]
    digits = pc.if_else(sign != 0, digits, None)
    by_mark = {mark: (sign * _magnitudes(digits, exponent, mark))[rows] for mark in _DIGITS}
    return Numbers(by_mark, *(pd.Categorical(each)[places[rows]] for each in (units, sides)))


def _distinct(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """Return the different cells, with "" for null, and each cell's place among them."""
    encoded = cells.fill_null("").dictionary_encode()
    encoded = encoded if isinstance(encoded, pa.Array) else encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _magnitudes(digits: pa.Array, exponent: pa.Array, mark: str) -> Floats:
    digits = pc.if_else(pc.match_substring_regex(digits, _DIGITS[mark].pattern), digits, None)
    for thousands in ".,' ".replace(mark, ""):
        digits = pc.replace_substring(digits, thousands, "")
    plain = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "e")
    return plain.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _affixes(outline: str) -> Affixes:
    if not (parts := _AFFIXES.fullmatch(unicodedata.normalize("NFC", outline))):
        return Affixes()
    word = (parts["unit"] or "").lower()
    is_label = word.isalpha() and (parts["stop"] or parts["last_sign"] == "-")
    if is_label or word in ("am", "pm"):  # "1. Yes", "1-Low" or a time of day
        return Affixes()
    is_negative = parts["open"] or "-" in parts.group("sign", "inner_sign", "last_sign")
    is_above = parts["above"] or parts["last_sign"] == "+"
    side = "below" if parts["below"] else "above" if is_above else ""
    unit = (parts["currency"] or "") + (parts["unit"] or "")
    return Affixes(-1 if is_negative else 1, unit, side)


def cast_plain(cells: pa.ChunkedArray, mark: str | None) -> np.ndarray | None:
    """Convert at Arrow's speed if all are bare numbers with this decimal mark, or with none."""
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if not cells.null_count and np.abs(values).max() >= 2**53:
        with suppress(pa.ArrowInvalid):  # whole numbers too long for a float keep their digits
            return cells.cast(pa.int64()).to_numpy()
    return values
