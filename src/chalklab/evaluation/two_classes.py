"""Deciding between two classes: how well a model ranks the rows, and where to cut its ranking.

The areas under the ROC and precision–recall curves are no means over rows. Each is therefore given
as pseudo-values: the area plus a row's influence on it. Their mean, with both classes weighing
equally, is the area, and their spread is its error. For the ROC curve this is DeLong's method.
"""

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.tasks import Costs

CLEAR_SAVING = 2  # standard errors


def mistake_costs(y: Indices, found: Predictions, costs: Costs) -> Floats:
    is_positive, is_called = y == costs.positive, found.predicted == costs.positive
    return (is_positive != is_called) * np.where(is_positive, costs.miss, costs.alarm)


def largest_cost(found: Predictions, costs: Costs) -> float:
    """Return the most that one of these answers would cost if it were wrong."""
    return float(np.where(found.predicted == costs.positive, costs.alarm, costs.miss).max())


def roc_shortfall(y: Indices, found: Predictions, costs: Costs) -> Floats:
    """Return pseudo-values of 1 − ROC AUC, the share of pairs that are ranked the wrong way."""
    _, level, hits, alarms = _levels(y, found, costs)
    if not hits.any() or not alarms.any():
        return np.full(len(y), np.nan)
    alarms_above = (alarms.cumsum() - alarms / 2) / alarms.sum()  # a tie counts half
    hits_below = 1 - (hits.cumsum() - hits / 2) / hits.sum()
    misranked = np.where(y == costs.positive, alarms_above[level], hits_below[level])
    return 2 * misranked - hits @ alarms_above / hits.sum()


def precision_shortfall(y: Indices, found: Predictions, costs: Costs) -> Floats:
    """Return pseudo-values of 1 − the mean precision at each positive row's probability."""
    _, level, hits, alarms = _levels(y, found, costs)
    if not hits.any() or not alarms.any():
        return np.full(len(y), np.nan)
    called = (hits + alarms).cumsum()
    precision = hits.cumsum() / called
    area = hits @ precision / hits.sum()

    def at_or_below(values: Floats) -> Floats:
        return (hits * values / called)[::-1].cumsum()[::-1]

    # A row changes the precision at every level that calls it positive.
    of_hit = precision - area + at_or_below(1 - precision)
    of_alarm = -at_or_below(precision) * alarms.sum() / hits.sum()
    return 1 - area - 2 * np.where(y == costs.positive, of_hit[level], of_alarm[level])


def cheapest_threshold(y: Indices, found: Predictions, costs: Costs) -> float:
    """Return the probability above which to raise an alarm, from held-out probabilities.

    Breaking even is right for calibrated probabilities. The cut that costs these rows least is
    noisy, so it takes over only where it saves clearly more than luck would.
    """
    probabilities, level, _, _ = _levels(y, found, costs)
    of_calling = found.weights * np.where(y == costs.positive, -costs.miss, costs.alarm)
    spent, squares = (np.append(0, np.bincount(level, of_calling**n).cumsum()) for n in (1, 2))
    usual, best = np.count_nonzero(probabilities > costs.break_even), spent.argmin()
    if spent[usual] - spent[best] <= CLEAR_SAVING * np.sqrt(abs(squares[usual] - squares[best])):
        return costs.break_even
    return float(np.r_[1, probabilities, 0][best : best + 2].mean())


def at_threshold(y: Indices, found: Predictions, costs: Costs, threshold: float) -> Predictions:
    is_called = found.of_class(costs.positive, y) > threshold
    return found._replace(predicted=np.where(is_called, costs.positive, 1 - costs.positive))


def _levels(y: Indices, found: Predictions, costs: Costs) -> tuple[Floats, Indices, Floats, Floats]:
    """Return the distinct probabilities from the top, each row's place, and both classes' rows."""
    negated, level = np.unique(-found.of_class(costs.positive, y), return_inverse=True)
    is_positive = y == costs.positive
    hits, alarms = (np.bincount(level, found.weights * s) for s in (is_positive, ~is_positive))
    return -negated, level, hits.astype(float), alarms.astype(float)
