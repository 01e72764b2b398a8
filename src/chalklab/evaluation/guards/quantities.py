"""Which kind of quantity a numeric target is: counts, skewed amounts, shares or plain numbers."""

import numpy as np
import pandas as pd
from scipy.stats import poisson, skew

from chalklab.arrays import Floats, Indices
from chalklab.data.wording import counted
from chalklab.errors import SettingError
from chalklab.evaluation.guards import names
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.rough_fit import basis_of, residuals_of, spaced_rows, standardised
from chalklab.evaluation.inference import LEVEL
from chalklab.evaluation.metrics import DEVIANCE
from chalklab.evaluation.tasks import AMOUNTS, COUNTS, FAMILIES, NUMBERS, SHARES, Regression
from chalklab.features.roles import NUMBER, is_whole

SKEWED_AMOUNTS, SKEWED_COUNTS = 1.0, 0.5
TYPICAL_COUNT = 50  # at most, or whole numbers are more likely an amount such as a price
MAX_SMALL_COUNT, MAX_FAR = 30, 0.005  # and the share of the rows beyond it
MAX_REFUNDS = 0.2  # of the rows of an amount
RARE = 0.02  # of the rows, for the largest of a few counts
MIN_MEAN = 1e-3  # of the mean target


def are_small_counts(y: Floats, name: str) -> bool:
    """Tell a few whole numbers that count something from class codes and ratings.

    Counts start near 0, spread at least as Poisson's do, and thin out until no row is left. Codes
    and ratings stop while their last value is still common.
    """
    is_far = y > MAX_SMALL_COUNT  # a long tail may have a few such rows
    if y.min() < 0 or is_far.mean() > MAX_FAR or names.hints_at(name, names.CLASS):
        return False
    y = y[~is_far]
    sizes = np.bincount(y.astype(np.intp))
    if np.count_nonzero(sizes) < 3:
        return False
    if _is_named_as_count(name):
        return True
    if y.max() == 2:
        return _are_rare_events(sizes)
    peak = 1 + sizes[1:].argmax()  # zeros may be in excess
    rises, noise = np.diff(sizes[peak:]), np.sqrt(sizes[peak:-1] + sizes[peak + 1 :])
    thins_out = sizes[-1] <= min(max(4, RARE * len(y)), sizes.max() / 4) and all(rises <= 3 * noise)
    starts_low = y.min() == 0 or (y.min() <= 2 and np.count_nonzero(sizes) >= 8)
    least_dispersion = 1 - max(0.15, 2.5 * np.sqrt(2 / len(y)))
    is_spread = y.var() >= least_dispersion * (y.mean() - y.min()) and skew(y) > 0
    return bool(starts_low and thins_out and is_spread)


def _are_rare_events(sizes: Indices) -> bool:
    """Return whether 0, 1 and 2 occur as a Poisson variable's would, with no 3 to be expected."""
    rows = sizes.sum()
    counts = poisson((sizes[1] + 2 * sizes[2]) / rows)
    twos, more = rows * counts.pmf(2), rows * counts.sf(2)
    is_usual = min(poisson.sf(sizes[2] - 1, twos), poisson.pmf(0, more)) > LEVEL
    return bool(is_usual and sizes[2] <= RARE * rows and sizes[1] < sizes[0] / 2)


def are_round_amounts(y: Floats, name: str) -> bool:
    """Tell a few numbers such as 0, 10, 20, 50 and 200 from codes, by their widening steps."""
    values, sizes = np.unique(y, return_counts=True)
    steps = np.diff(values)
    widens = len(set(steps[steps > 1])) > 1 and steps[-1] == steps.max()
    is_mostly_zero = values[0] == 0 and sizes.argmax() == 0
    return bool(widens and is_mostly_zero and not names.hints_at(name, names.CLASS))


def regression_of(draft: Draft, y: Floats) -> Regression:
    """Return the task for these training targets, and note what follows from it."""
    settings, target, is_signed = draft.settings, repr(draft.target), y.min() < 0
    lowest = f"{y.min():g} in line {draft.train.index[y.argmin()]}"
    name, ceiling = NUMBERS, None
    if settings.exposure or settings.metric == DEVIANCE:
        if is_signed:
            key = "exposure" if settings.exposure else "metric"
            wanted = f"{getattr(settings, key)!r} is for counts or amounts of 0 or more"
            raise SettingError(key, f"{wanted}, and {target} is {lowest}.")
        counts = is_whole(y) and (settings.exposure or _are_counts(y, draft.target))
        are_costs = not y.min() and np.median(y[y > 0]) > 10 * TYPICAL_COUNT  # as of claims
        name = COUNTS if counts and not are_costs else AMOUNTS
    elif draft.is_guarded:
        if not is_signed and draft.target not in settings.keep:
            ceiling = _ceiling_of(y, draft.target)
        if ceiling:
            name = SHARES
        elif not is_signed and _are_counts(y, draft.target):
            name = COUNTS
        elif np.mean(y < 0) <= MAX_REFUNDS and _are_amounts(draft, y):
            name = AMOUNTS

    power = 0.0 if is_signed else {COUNTS: 1.0, AMOUNTS: 2.0 if y.min() else 1.5}.get(name, 0.0)
    metric = settings.metric
    if metric == "auto":
        metric = DEVIANCE if power else "rmse"
        if name == AMOUNTS and is_signed:
            rows = counted(int(np.sum(y < 0)), "row")
            draft.note(
                f"{target} holds skewed amounts, but is negative in {rows} ({lowest}). No "
                "deviance allows that, so the RMSE decides."
            )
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
    floor = 0.0 if (draft.data.guards or power) and not is_signed else None
    least = float(min(MIN_MEAN * y.mean(), y[y > 0].min())) if power else 0.0
    return Regression(metric, name, power=power, floor=floor, ceiling=ceiling, least_mean=least)


def _ceiling_of(y: Floats, name: str) -> float | None:
    """Return 1 or 100, if the name or the values say that the target cannot exceed it."""
    is_named = names.hints_at(name, names.SHARE) and not names.hints_at(name, names.UNBOUNDED)
    if y.max() <= 1:
        return 1.0 if is_named or y.max() > 0.7 else None
    reaches_it = np.sum(y == 100) >= (3 if is_whole(y) else 1)
    # Were there no bound, some of so many rows near 100 would lie beyond it.
    is_crowded = y.max() >= 97 and np.sum(y > 100 - max(y.std() / 2, 5)) >= max(len(y) / 20, 8)
    return 100.0 if y.max() <= 100 and (is_named or reaches_it or is_crowded) else None


def _are_counts(y: Floats, name: str) -> bool:
    if not is_whole(y):
        return False
    if len(np.unique(y)) <= 10:
        return are_small_counts(y, name) or (y.max() == 1 and not y.min())
    skewness = skew(y)
    if names.hints_at(name, names.CLASS):
        return False
    if _is_named_as_count(name):
        return skewness > SKEWED_COUNTS or y.mean() <= TYPICAL_COUNT
    is_low = np.median(y[y > 0]) <= TYPICAL_COUNT and y.min() <= max(y.mean() / 4, 1)
    is_poisson = skewness > 0.15 and 0.75 < y.var() / y.mean() < 2
    return bool(is_low and (skewness > SKEWED_COUNTS or is_poisson))


def _are_amounts(draft: Draft, y: Floats) -> bool:
    """A long right tail makes amounts, unless a skewed column explains it and the noise is even."""
    if skew(y) <= max(SKEWED_AMOUNTS, 2.5 * np.sqrt(6 / len(y))):
        return False
    rows = spaced_rows(len(y))
    numbers = [name for name, role in draft.roles.items() if role == NUMBER]
    basis = basis_of(standardised(draft.train[numbers].iloc[rows]))
    if basis.shape[1] == 1:  # no column could explain it
        return True
    residuals = residuals_of(y[rows], basis)
    if residuals.std() < 1e-6 * y.std():
        return False
    growth = pd.Series(np.abs(residuals)).corr(pd.Series(y[rows] - residuals), method="spearman")
    return bool(skew(residuals) > SKEWED_COUNTS or growth > max(0.1, 2.5 / np.sqrt(len(rows))))


def _is_named_as_count(name: str) -> bool:
    """A number of something is a count, but a bare number may be a code."""
    return names.hints_at(name, names.COUNT) and name.lower() not in ("num", "number", "nb")
