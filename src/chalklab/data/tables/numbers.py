"""Numbers as people write them: 1234.5, 1 234,5, (1,234.50), 12%, 5 kg, <0.5."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|GBP|PLN|CZK|CHF)(?= ))"
_DRESSED = re.compile(
    r"(?:(?P<below><=?|≤) ?|(?P<above>>=?|≥) ?)?"
    rf"(?P<open>\()?(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,400}[0-9])?\.?)(?P<exponent>[eE][+-]?[0-9]{1,4})?"
    r"(?P<last_sign>[+-]?) ?(?P<unit>[%€$£]|°?[^\W\d_]{1,6}(?:/[^\W\d_]{1,3})?[23]?|°)?(?(open)\))"
)
_PLAIN_SIGNS = str.maketrans("−–’", "--'")
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+"
    return re.compile(rf"(?:\d*|{grouped})(?:[{decimal}]\d*)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


class Number(NamedTuple):
    """What a cell is worth under each decimal mark that fits it, and its unit, if any."""

    values: dict[str, float]
    unit: str
    side: str = ""  # "below" or "above", if the value is only a limit

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1

    def value(self, mark: str) -> float:
        """Return the value under this mark, or under the only one that fits."""
        return self.values.get(mark, max(self.values.values()))


def parse_number(cell: str) -> Number | None:
    if len(cell) > 500:
        return None
    cell = unicodedata.normalize("NFKC", cell).translate(_PLAIN_SIGNS)
    if _INFINITY.fullmatch(cell):
        return Number(dict.fromkeys(_GRAMMARS, np.inf), "")
    if not (parts := _DRESSED.fullmatch(cell)):
        return None
    word = (parts["unit"] or "").lower()
    is_label = word.isalpha() and (parts["digits"][-1] == "." or parts["last_sign"] == "-")
    if is_label or word in ("am", "pm"):  # "1. Yes", "1-Low" or a time of day
        return None
    negative = parts["open"] or "-" in parts.group("sign", "inner_sign", "last_sign")
    unit = (parts["currency"] or "") + (parts["unit"] or "")
    # A percentage moves the exponent, since dividing by 100 would round a second time.
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    values = {}
    for mark, grammar in _GRAMMARS.items():
        if grammar.fullmatch(parts["digits"]):
            digits = re.sub(rf"[^0-9{mark}]", "", parts["digits"]).replace(",", ".")
            values[mark] = float(f"{'-' if negative else ''}{digits}e{exponent}")
    is_above = parts["above"] or parts["last_sign"] == "+"
    side = "below" if parts["below"] else "above" if is_above else ""
    return Number(values, unit, side) if values else None


def decimal_marks(numbers: Iterable[Number | None]) -> set[str]:
    """Return the marks that some number cannot do without: 1,5 needs the comma; 1,500 does not."""
    return {mark for each in numbers if each and len(each.values) == 1 for mark in each.values}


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
