"""Dates, times of day and durations, as people write them.

dateutil reads month names, and pandas durations. They will make something of almost any text, such
as a version or a season, so the patterns here say what counts.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime, time, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

# By whether the day comes first. A year of two digits is in NO_CENTURY until its column is seen.
DateCandidates = dict[bool, datetime]
NO_CENTURY = 400  # has the leap years of 2000
_USUAL_YEAR = 1990  # a constant, so that a file reads the same in every year
_LONGEST = 60  # characters

_HALF = r" ?[ap]\.?m\b\.?"
_CLOCK = re.compile(
    rf"(?<![\d:.])(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:{_HALF})?|\d\d?{_HALF})"
    r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sde]t\b))? ?(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_TIMESTAMP = (
    r"(?i)^(?P<day>.*[ t])(?P<clock>(?:[01]?\d|2[0-3]):[0-5]\d)(?::(?P<seconds>[0-5]\d))?"
    r"(?P<half> ?[ap]m)?(?P<zone>z?| ?[+-]\d\d:?\d\d)$"
)
_YEAR, _MONTH = r"(?P<year>(?:1[89]|20)\d\d)", r"(?P<month>0?[1-9]|1[0-2])"
_PERIODS = [
    re.compile(form, re.ASCII)
    for form in (
        rf"{_YEAR}(?:[-/]|[- ]?m){_MONTH}",
        rf"{_MONTH}[-/.]{_YEAR}",
        rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
    )
]
_YEAR_FIRST = re.compile(r"\d{4}([-/.]) ?\d\d?\1 ?\d\d?", re.ASCII)
_DAY_OR_MONTH_FIRST = re.compile(  # but 1.2.10 is a version
    r"\d\d?([-/])\d\d?\1(\d\d){1,2}|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d", re.ASCII
)
_DURATION = re.compile(
    r"p[\dt][\d.wdthms]*[wdhms]|-?(?:\d+(?:\.\d+)? ?(?:w|days?|d|h|min|m|s|ms)(?![a-z]),? ?)*"
    r"(?:\+?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?)?",
    re.ASCII,
)
MINUTES_SECONDS = re.compile(r"(-?)(\d+):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_UNIT_NAMES = re.compile(r"(w)(?:ee)?ks?|(h)(?:ou)?rs?|(min)(?:ute)?s?|(s)ec(?:ond)?s?")


class _Calendar(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year + NO_CENTURY if year < 100 and not century_specified else year


_CALENDAR = _Calendar()


def parse_date(cell: str) -> DateCandidates:
    """Return the moment under each order of day and month that fits, on the local clock.

    A month, a quarter or a week is its first day.
    """
    if len(cell) > _LONGEST:
        return {}
    cell = " ".join(cell.lower().split())
    if not (found := _CLOCK.search(cell)):
        return _days(cell)
    day = re.sub(r"(?<=\d)t$", "", cell[: found.start()]) + " " + cell[found.end() :]
    with suppress(ValueError, OverflowError):
        since = _since_midnight(found["clock"])
        _offset(found)  # an impossible one makes it no date
        return {order: start + since for order, start in _days(day.strip(" ,")).items()}
    return {}


def utc_offset(cell: str) -> timedelta:
    """Return how far a date's clock is ahead of UTC, or 0 if it does not say."""
    found = _CLOCK.search(" ".join(cell.lower().split()))
    return _offset(found) if found else timedelta()


def _offset(clock: re.Match[str]) -> timedelta:
    return time.fromisoformat("00:00" + (clock["offset"] or "")).utcoffset() or timedelta()


def split_timestamps(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, np.ndarray]:
    """Return the cells set back to midnight, and the time that each lost.

    Timestamps seldom repeat, but days and minutes do, so far fewer texts are left to parse.
    """
    day, clock, seconds, half, zone = pc.extract_regex(cells, _TIMESTAMP).flatten()
    clocks = pc.binary_join_element_wise(clock, pc.ascii_lower(half), "").fill_null("0:00")
    distinct = clocks.unique()
    minutes = np.array([_since_midnight(each) for each in distinct.to_pylist()], "m8[us]")
    seconds = pc.utf8_lpad(seconds.fill_null(""), 1, "0").cast(pa.int64()).to_numpy()
    midnights = pc.coalesce(pc.binary_join_element_wise(day, "0:00", zone, ""), cells)
    return midnights, minutes[pc.index_in(clocks, distinct)] + seconds.astype("m8[s]")


def parse_date_number(cell: str) -> DateCandidates:
    """Read what is a date only where dates are expected: 20240131, 202401, 2024 or 45306."""
    with suppress(ValueError):
        if re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", cell):  # a spreadsheet's count of days
            seconds = round(float(cell.replace(",", ".")) * 86_400)
            return _unambiguous(datetime(1899, 12, 30) + timedelta(seconds=seconds))
        if re.fullmatch(r"[12][0-9]{3}([0-9]{2}){0,2}", cell):
            return _unambiguous(datetime.fromisoformat((cell + "0101")[:8]))
    return {}


def parse_time(cell: str) -> time | None:
    """Read a time of day on the local clock: 9:05, 21:05:30, 9:05 PM or 9pm."""
    with suppress(ValueError, OverflowError):
        if found := _CLOCK.fullmatch(" ".join(cell[:_LONGEST].lower().split())):
            return (datetime.min + _since_midnight(found["clock"])).time()
    return None


def parse_duration(cell: str) -> timedelta | None:
    """Read 36:10:05, 59:30 (minutes and seconds), 1h 30m, 2 days 03:00:00 or PT1H30M."""
    if len(cell) > _LONGEST:
        return None
    text = re.sub(r"(?<=\d),(?=\d)", ".", " ".join(cell.lower().split()))
    text = _UNIT_NAMES.sub(lambda unit: unit[unit.lastindex or 0], text)
    if short := MINUTES_SECONDS.fullmatch(text):
        text = short.expand(r"\1\2min \3s")
    with suppress(ValueError, OverflowError):
        if text.strip("-") and _DURATION.fullmatch(text) and not re.match(r"p[^t]*m", text):
            # pandas wants ISO 8601, weeks and days in capitals.
            text = re.sub("^p.*|[wd](?![a-z])", lambda part: part[0].upper(), text)
            return pd.Timedelta(text).to_pytimedelta()
    return None


def day_orders(dates: Iterable[DateCandidates]) -> set[bool]:
    """Return the orders that some date cannot do without: 13/01/2024 needs the day first."""
    return {order for candidates in dates if len(candidates) == 1 for order in candidates}


def is_short(year: int) -> bool:
    return NO_CENTURY <= year < NO_CENTURY + 100


def full_year(year: int, first_year: int) -> int:
    """Put a year of two digits among the hundred that start with `first_year`."""
    return first_year + (year - first_year) % 100 if is_short(year) else year


def century_around(years: Collection[int]) -> int:
    """Return the first of the hundred years around these, taken as one short and recent run."""
    years = [year for year in years if is_short(year) or 1800 < year < 2100] or [_USUAL_YEAR]
    firsts = range(1901, 2001) if any(map(is_short, years)) else [0]
    runs = [[full_year(year, first) for year in years] for first in firsts]
    spans = [(max(run) - min(run), (max(run) + min(run)) // 2) for run in runs]
    _, middle = min(spans, key=lambda span: span[0] + abs(span[1] - _USUAL_YEAR) / 4)
    return min(max(middle - 49, 1901), 2000)  # neither 1900 nor 2100 has a 29 February


@lru_cache(2**16)
def _days(text: str) -> DateCandidates:
    with suppress(ValueError, OverflowError):
        if period := next(filter(None, (form.fullmatch(text) for form in _PERIODS)), None):
            parts = period.groupdict()
            month = int(parts["month"]) if "month" in parts else 3 * int(parts["quarter"]) - 2
            return _unambiguous(datetime(int(parts["year"]), month, 1))
        if re.fullmatch(r"\d{4}-?w\d\d", text):
            return _unambiguous(datetime.fromisocalendar(int(text[:4]), int(text[-2:]), 1))
        if _YEAR_FIRST.fullmatch(text):
            year, month, day = map(int, re.findall(r"\d+", text))
            return _unambiguous(datetime(year, month, day))
        if _DAY_OR_MONTH_FIRST.fullmatch(text):
            return _both_orders(text)
        if any(map(_CALENDAR.month, re.findall("[a-z]+", text))):
            text = re.sub(r"^([a-z]+)(?:-| ?')(\d\d)$", r"1 \1 \2", text)  # Jan-24 is a month
            date = parser.parse(text, _CALENDAR, dayfirst=True, default=datetime.min, ignoretz=True)
            return _unambiguous(date) if is_short(date.year) or 1500 < date.year < 2300 else {}
    return {}


def _both_orders(text: str) -> DateCandidates:
    """dateutil would silently swap a day and a month that do not fit the order asked for."""
    first, second, year = map(int, re.findall(r"\d+", text))
    year = _CALENDAR.convertyear(year)
    if "." in text:
        return _unambiguous(datetime(year, second, first))
    candidates = {}
    for day_first, month, day in ((False, first, second), (True, second, first)):
        with suppress(ValueError):
            candidates[day_first] = datetime(year, month, day)
    return candidates


def _since_midnight(clock: str) -> timedelta:
    digits = clock.rstrip("apm. ")
    hour, colon, rest = digits.partition(":")
    if digits != clock and int(hour) <= 12:
        hour = str(int(hour) % 12 + 12 * ("p" in clock))
    if clock in ("24:00", "24:00:00"):
        return timedelta(days=1)
    return datetime.fromisoformat(f"0001-01-01T{hour:0>2}{colon}{rest}") - datetime.min


def _unambiguous(moment: datetime) -> DateCandidates:
    return {True: moment, False: moment}
