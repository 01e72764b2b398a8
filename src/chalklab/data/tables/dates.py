"""Dates as people write them: 2024-01-31, 31.01.2024, 1/31/24 2:05 PM, 31 Jan 2024."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

# Spelled out because strptime and the calendar module follow the locale.
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form + _TIME, re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)([-/])(?P<month>\d\d?)\2{_YEAR}(?P<either_order>)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # but 1.2.10 is a version
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]?(?P<month>[a-z]{{3,9}})[.,]?[- ]?{_YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}",
    )
]

Readings = dict[bool, datetime]  # by whether the day comes first


def parse_date(cell: str) -> Readings:
    """Return the moment under each order of day and month that fits. Zones become UTC."""
    cell = " ".join(cell.lower().split())
    match = next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)
    if match is None:
        return {}
    parts = match.groupdict("")
    day = int(parts["day"])
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    as_written = _moment(parts, month, day)
    swapped = _moment(parts, day, month) if "either_order" in parts else as_written
    return {order: moment for order, moment in ((True, as_written), (False, swapped)) if moment}


def parse_serial(cell: str) -> Readings:
    """Read a spreadsheet's count of days, as a date cell shows when it has lost its format."""
    if not re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", cell):  # from 1927 to 2091
        return {}
    seconds = round(float(cell.replace(",", ".")) * 86_400)
    return dict.fromkeys((True, False), datetime(1899, 12, 30) + timedelta(seconds=seconds))


def day_orders(dates: Iterable[Readings]) -> set[bool]:
    """Return the orders that some date cannot do without: 13/01/2024 needs the day first."""
    return {order for readings in dates if len(readings) == 1 for order in readings}


def _moment(parts: dict[str, str], month: int, day: int) -> datetime | None:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # the POSIX rule
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    offset = parts["zone"] if parts["zone"].startswith(("+", "-")) else "Z"
    with suppress(ValueError, OverflowError):
        iso = f"{year:04}-{month:02}-{day:02}T{hour:02}{parts['rest']}{offset}"
        return datetime.fromisoformat(iso).astimezone(UTC).replace(tzinfo=None)
    return None
