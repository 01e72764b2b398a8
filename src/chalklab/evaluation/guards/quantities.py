"""Which kind of quantity a numeric target is: counts, skewed amounts, shares or plain numbers."""

import re

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.errors import SettingError
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.names import hints_at
from chalklab.evaluation.guards.rough_fit import basis_of, residuals_of, spaced_rows, standardised
from chalklab.evaluation.metrics import DEVIANCE
from chalklab.evaluation.tasks import AMOUNTS, COUNTS, FAMILIES, NUMBERS, SHARES, Regression
from chalklab.features.roles import NUMBER

SKEWED_AMOUNTS, SKEWED_COUNTS = 1.0, 0.5
TYPICAL_COUNT = 50  # at most, or whole numbers are more likely an amount such as a price
LEAST_MEAN = 1e-3  # of the mean target
_COUNT_NAME = re.compile(
    "counts?|cnt|n|num|number|nb|visits|claims|stays|cases|deaths|events|accidents|children|kids"
    "|goals|defects|errors|calls|orders|complaints|admissions|arrests|articles"
)
_CLASS_NAME = re.compile(
    "class|label|category|type|code|kind|group|cluster|segment|grade|rating|rank|stars|score"
    "|level|stage|status|severity|quality|satisfaction"
)
_SHARE_NAME = re.compile("%|percent|percentage|pct|perc|share|proportion|fraction")


def are_small_counts(y: Floats, name: str) -> bool:
    """Tell a few whole numbers that count something from class codes and ratings.

    Counts start near 0, spread at least as Poisson's do, and thin out until no row is left. Codes
    and ratings stop while their last value is still common. Of 0, 1 and 2 only a name can tell.
    """
    if y.min() < 0 or y.max() > 30 or hints_at(name, _CLASS_NAME):
        return False
    sizes = np.bincount(y.astype(np.intp))
    if np.count_nonzero(sizes) < 3:
        return False
    if _is_named_as_count(name):
        return True
    peak = 1 + sizes[1:].argmax()  # zeros may be in excess
    rises, noise = np.diff(sizes[peak:]), np.sqrt(sizes[peak:-1] + sizes[peak + 1 :])
    thins_out = sizes[-1] <= min(max(4, 0.02 * len(y)), sizes.max() / 4) and all(rises <= 3 * noise)
    starts_low = y.min() == 0 or (y.min() <= 2 and np.count_nonzero(sizes) >= 8)
    least_dispersion = 1 - max(0.15, 2.5 * np.sqrt(2 / len(y)))
    is_spread = y.var() >= least_dispersion * y.mean() and _skewness(y) > 0
    return bool(y.max() > 2 and starts_low and thins_out and is_spread)


def regression_of(draft: Draft, y: Floats) -> Regression:
    """Return the task for these training targets, and note what follows from it."""
    settings, target = draft.settings, repr(draft.target)
    needs_power = (
        "exposure" if settings.exposure else "metric" if settings.metric == DEVIANCE else ""
    )
    if needs_power and y.min() < 0:
        line = draft.train.index[y.argmin()]
        raise SettingError(
            needs_power,
            f"{getattr(settings, needs_power)!r} is for counts or amounts, and {target} is "
            f"{y.min():g} in line {line}.",
        )
    name, ceiling = NUMBERS, None
    if needs_power:
        name = (
            COUNTS
            if _is_whole(y) and (settings.exposure or _are_counts(y, draft.target))
            else AMOUNTS
        )
        if not y.min() and np.median(y[y > 0]) > 10 * TYPICAL_COUNT:  # such as the cost of claims
            name = AMOUNTS
    elif draft.is_guarded and y.min() >= 0:
        ceiling = None if draft.target in settings.keep else _ceiling_of(y, draft.target)
        name = SHARES if ceiling else COUNTS if _are_counts(y, draft.target) else NUMBERS
        name = AMOUNTS if name == NUMBERS and _are_amounts(draft, y) else name

    power = {COUNTS: 1.0, AMOUNTS: 2.0 if y.min() > 0 else 1.5}.get(name, 0.0)
    metric = settings.metric
    if metric == "auto":
        metric = DEVIANCE if power else "rmse"
    if ceiling:
        draft.note(
            f"{target} seems to be a share, so predictions stay between 0 and {ceiling:g} "
            "(--keep with that column overrules this)."
        )
    if metric == DEVIANCE:
        held = "counts" if name == COUNTS else "skewed amounts"
        overrule = " (--metric rmse overrules this)" if settings.metric == "auto" else ""
        draft.note(
            f"{target} holds {held}, so the {FAMILIES[power]} deviance decides, which rewards "
            f"expected values and is steady under a long tail{overrule}."
        )
    if settings.exposure:
        draft.note(
            f"The models learn the rate of {target} per unit of {settings.exposure!r}, and predict "
            "that rate times a row's own exposure."
        )
    floor = 0.0 if (draft.data.guards or power) and y.min() >= 0 else None
    least = float(min(LEAST_MEAN * y.mean(), y[y > 0].min())) if power else 0.0
    return Regression(metric, name, power=power, floor=floor, ceiling=ceiling, least_mean=least)


def _ceiling_of(y: Floats, name: str) -> float | None:
    """Return 1 or 100, if the name or the values say that the target cannot exceed it."""
    is_named = hints_at(name, _SHARE_NAME)
    if y.max() <= 1:
        return 1.0 if is_named or y.max() > 0.7 else None
    is_crowded = np.sum(y == 100) >= 3 or (
        y.max() >= 99 and np.mean(y > 95) >= 0.1 and len(y) >= 50
    )
    return 100.0 if y.max() <= 100 and (is_named or is_crowded) else None


def _are_counts(y: Floats, name: str) -> bool:
    if not _is_whole(y):
        return False
    if len(np.unique(y)) <= 10:
        return are_small_counts(y, name) or (y.max() == 1 and not y.min())
    skewness = _skewness(y)
    if hints_at(name, _CLASS_NAME):
        return False
    if _is_named_as_count(name):
        return skewness > SKEWED_COUNTS or y.mean() <= TYPICAL_COUNT
    is_low = np.median(y[y > 0]) <= TYPICAL_COUNT and y.min() <= max(y.mean() / 4, 1)
    is_poisson = skewness > 0.15 and 0.75 < y.var() / y.mean() < 2
    return bool(is_low and (skewness > SKEWED_COUNTS or is_poisson))


def _are_amounts(draft: Draft, y: Floats) -> bool:
    """A long right tail makes amounts, unless a skewed column explains it and the noise is even."""
    if _skewness(y) <= max(SKEWED_AMOUNTS, 2.5 * np.sqrt(6 / len(y))):
        return False
    rows = spaced_rows(len(y))
    numbers = [name for name, role in draft.roles.items() if role == NUMBER]
    residuals = residuals_of(y[rows], basis_of(standardised(draft.train[numbers].iloc[rows])))
    if residuals.std() < 1e-6 * y.std():
        return False
    growth = pd.Series(np.abs(residuals)).corr(pd.Series(y[rows] - residuals), method="spearman")
    return bool(_skewness(residuals) > SKEWED_COUNTS or growth > max(0.1, 2.5 / np.sqrt(len(rows))))


def _is_named_as_count(name: str) -> bool:
    """A number of something is a count, but a bare number may be a code."""
    return hints_at(name, _COUNT_NAME) and name.lower() not in ("num", "number", "nb")


def _is_whole(y: Floats) -> bool:
    return not (y % 1).any()


def _skewness(values: Floats) -> float:
    centred = (values - values.mean()) / np.ptp(values)
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)
