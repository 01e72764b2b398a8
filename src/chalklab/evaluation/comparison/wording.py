"""Counts, lists and scores in sentences."""

from collections.abc import Iterable

from chalklab.evaluation import metric_names
from chalklab.evaluation.comparison.settings import TEMPERED
from chalklab.evaluation.metric_names import LOWER_IS_BETTER

TITLES = {TEMPERED: "tempered recall"} | metric_names.TITLES
MOST_LISTED = 8


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row"), counted(2, "class")
    ('1 row', '1,200 rows', '2 classes')
    """
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def listed(items: Iterable[str]) -> str:
    """
    >>> listed("abc"), listed("a"), listed("abcdefghij")
    ('a, b and c', 'a', 'a, b, c, d, e, f, g, h and 2 more')
    """
    *others, last = items = list(items)
    if len(items) > MOST_LISTED + 1:
        others, last = items[:MOST_LISTED], f"{len(items) - MOST_LISTED:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def written(metric: str, value: float) -> str:
    """
    >>> written("accuracy", 0.9733), written("rmse", 54.3219), written("rmse", 54321.9)
    ('97.3%', '54.32', '54,322')
    """
    if metric == "r2":
        return f"{value:.3f}".replace("-", "−")
    if metric not in LOWER_IS_BETTER:
        return f"{value:.1%}"
    return f"{value:,.0f}" if 1e3 <= value < 1e15 else f"{value:#.4g}"
