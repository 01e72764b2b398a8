"""Deciding between two classes: how well a model ranks the rows, and where to cut its ranking.

The areas under the ROC and precision–recall curves are no means over rows. Each is therefore given
as pseudo-values: the area plus a row's influence on it. Their mean, with both classes weighing
equally, is the area, and their spread is its error. For the ROC curve this is DeLong's method.
"""

from typing import NamedTuple

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.predictions import Predictions

CLEAR_SAVING = 2  # standard errors


class Stakes(NamedTuple):
    """The class that is sought, and what missing it and a false alarm cost."""

    positive: int = 1  # a class code
    miss: float = 1.0
    alarm: float = 1.0

    @property
    def break_even(self) -> float:
        """The probability above which an alarm is the cheaper answer."""
        return self.alarm / (self.miss + self.alarm)

    def probabilities(self, y: Indices, found: Predictions) -> Floats:
        """Return each row's probability of the positive class."""
        if found.probabilities.shape[1]:
            return found.probabilities[:, self.positive]
        return np.where(y == self.positive, found.of_truth, 1 - found.of_truth)


def costs(y: Indices, found: Predictions, stakes: Stakes) -> Floats:
    return (found.predicted != y) * np.where(y == stakes.positive, stakes.miss, stakes.alarm)


def dearest_mistake(found: Predictions, stakes: Stakes) -> float:
    """Return the most that one of these answers would cost if it were wrong."""
    return float(np.where(found.predicted == stakes.positive, stakes.alarm, stakes.miss).max())


def roc_shortfall(y: Indices, found: Predictions, stakes: Stakes) -> Floats:
    """Return pseudo-values of 1 − ROC AUC, the share of pairs that are ranked the wrong way."""
    _, level, hits, alarms = _levels(y, found, stakes)
    if not hits.any() or not alarms.any():
        return np.full(len(y), np.nan)
    alarms_above = (alarms.cumsum() - alarms / 2) / alarms.sum()  # a tie counts half
    hits_below = 1 - (hits.cumsum() - hits / 2) / hits.sum()
    misranked = np.where(y == stakes.positive, alarms_above[level], hits_below[level])
    return 2 * misranked - hits @ alarms_above / hits.sum()


def precision_shortfall(y: Indices, found: Predictions, stakes: Stakes) -> Floats:
    """Return pseudo-values of 1 − the mean precision at each positive row's probability."""
    _, level, hits, alarms = _levels(y, found, stakes)
    if not hits.any() or not alarms.any():
        return np.full(len(y), np.nan)
    called = (hits + alarms).cumsum()
    precision = hits.cumsum() / called
    area = hits @ precision / hits.sum()

    def at_or_below(values: Floats) -> Floats:
        return (hits * values / called)[::-1].cumsum()[::-1]

    # A row changes the precision at every level that calls it positive.
    of_hit, of_alarm = precision - area + at_or_below(1 - precision), -at_or_below(precision)
    influence = np.where(y == stakes.positive, of_hit[level], of_alarm[level]) / hits.sum()
    return 1 - area - 2 * np.bincount(y)[y] * influence


def cheapest_threshold(y: Indices, found: Predictions, stakes: Stakes) -> float:
    """Return the probability above which to raise an alarm, from held-out probabilities.

    Breaking even is right for calibrated probabilities. The cut that costs these rows least is
    noisy, so it takes over only where it saves clearly more than luck would.
    """
    probabilities, _, hits, alarms = _levels(y, found, stakes)
    spent = np.append(0, (stakes.alarm * alarms - stakes.miss * hits).cumsum())
    squares = np.append(0, (stakes.alarm**2 * alarms + stakes.miss**2 * hits).cumsum())
    usual, best = np.count_nonzero(probabilities > stakes.break_even), spent.argmin()
    if spent[usual] - spent[best] <= CLEAR_SAVING * np.sqrt(abs(squares[usual] - squares[best])):
        return stakes.break_even
    return float(np.r_[1, probabilities, 0][best : best + 2].mean())


def _levels(
    y: Indices, found: Predictions, stakes: Stakes
) -> tuple[Floats, Indices, Floats, Floats]:
    """Return the distinct probabilities from the top, each row's place, and both classes' rows."""
    negated, level = np.unique(-stakes.probabilities(y, found), return_inverse=True)
    hits, alarms = (np.bincount(level, (y == stakes.positive) == each) for each in (True, False))
    return -negated, level, hits.astype(float), alarms.astype(float)
