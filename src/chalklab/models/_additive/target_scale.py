"""The scale on which a numeric target is fitted, and the way back to its own units."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive.fit import TrainingSet
from chalklab.models.losses import DEVIANCES

MAX_CAPPED = 0.05  # the fraction of predictions that a ceiling may lower


class Correction(NamedTuple):
    error: float  # the total loss, in the target's units
    shift: float = 0.0  # of the intercept
    ceiling: float = np.inf  # on the score


@dataclass(frozen=True)
class TargetScale:
    """The target or its logarithm is `centre` + `unit` × the fitted score.

    The median of a logarithm is the logarithm of the median, so for medians the target itself is
    transformed. That is not so for means, which take a log link instead.
    """

    log: bool
    loss: str  # of the fit
    centre: float
    unit: float = 1.0
    offset: float = 0.0  # added before the logarithm is taken, if the target has zeros

    @classmethod
    def of(cls, rows: TrainingSet, log: bool) -> "TargetScale":
        y = rows.y[0]
        if log and rows.loss != "absolute_error":
            # Of the deviances, Poisson's is nearest to the squared error, and takes zeros.
            loss = rows.loss if rows.loss in DEVIANCES else "poisson"
            return cls(log, loss, float(np.log(np.average(y, weights=rows.weights))))
        offset = float(np.quantile(y[y > 0], 0.1)) if log and y.min() == 0 else 0.0
        scaled = np.log(y + offset) if log else y
        centre = float(np.average(scaled, weights=rows.weights))
        return cls(log, rows.loss, centre, float(scaled.std()) or 1.0, offset)

    def applied(self, rows: TrainingSet) -> TrainingSet:
        if self.loss in DEVIANCES:
            return replace(rows, y=rows.y / np.exp(self.centre), loss=self.loss)
        scaled = np.log(rows.y + self.offset) if self.log else rows.y
        return replace(rows, y=(scaled - self.centre) / self.unit)

    def correction(self, held_out: Floats, rows: TrainingSet) -> Correction:
        """Return what brings held-out scores nearest to the target of `rows`."""
        scores, y, w = self.centre + self.unit * held_out, rows.y[0] + self.offset, rows.weights
        power = 1 if rows.loss == "absolute_error" else 2
        if not self.log:
            shift = 0.0 if power == 2 else _median(y - scores, w)
            return Correction(float(w @ np.abs(scores + shift - y) ** power), shift)
        if not y.any():  # a sample of a target that is nearly always 0
            return Correction(np.inf)

        def balancing(predicted: Floats) -> float:
            """The factor after which means add up to the total, or medians halve the rows."""
            return float(w @ y / (w @ predicted)) if power == 2 else _median(y / predicted, w)

        predicted = np.exp(scores.clip(np.log(y.max()) - 200, np.log(y.max())))
        factor = balancing(predicted)
        predicted *= factor
        # Several extremes in one row multiply, far beyond anything that was seen.
        tops = np.quantile(predicted, 1 - np.geomspace(MAX_CAPPED, 1 / len(y), 16))
        ceilings = np.append(y.max(), tops)
        errors = np.abs(np.minimum(predicted, ceilings[:, None]) - y) ** power @ w
        ceiling = ceilings[errors.argmin()]
        factor *= balancing(np.minimum(predicted, ceiling))
        error = errors.min() * (1 + 2 * power / len(y))  # Akaike's allowance for the two choices
        return Correction(error, float(np.log(factor)), float(np.log(ceiling)))


def _median(values: Floats, weights: Floats) -> float:
    """Return the weighted median, midway between two values where they split the weight evenly."""
    low, high = (
        np.quantile(v, 0.5, weights=weights, method="inverted_cdf") for v in (values, -values)
    )
    return float(low - high) / 2
