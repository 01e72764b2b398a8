"""Counts, lists and cells in notes and messages."""

from collections.abc import Iterable, Sequence

MAX_LISTED = 8


def counted(count: int, noun: str) -> str:
    """Return "1 row", "1,200 rows" or "2 classes"."""
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def listed(items: Iterable[str]) -> str:
    """Return "a, b and c". A long list ends as in "g, h and 2 more"."""
    *others, last = items = list(items)
    if len(items) > MAX_LISTED + 1:
        others, last = items[:MAX_LISTED], f"{len(items) - MAX_LISTED:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def first_few(items: Sequence[str], most: int) -> str:
    """Return "a, b, c", or "a, b, …" if there are too many."""
    return ", ".join([*items[:most], "…"] if len(items) > most else items)


def shown(text: str) -> str:
    """Quote a cell for a one-line message."""
    return repr(text if len(text) <= 40 else text[:39] + "…")
