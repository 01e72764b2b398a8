"""The scale on which a numeric target is fitted, and the way back to its own units."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive.fit import TrainingSet

CAPPED_SHARE = 0.05  # the most predictions that a ceiling may lower


class Calibration(NamedTuple):
    error: float  # the total loss, in the target's units
    shift: float = 0.0  # of the intercept
    ceiling: float = np.inf  # on the score


@dataclass(frozen=True)
class TargetScale:
    """The target or its logarithm, standardised."""

    log: bool
    offset: float  # added before the logarithm, if the target has zeros
    mean: float
    unit: float

    @classmethod
    def of(cls, y: Floats, log: bool) -> "TargetScale":
        offset = float(np.quantile(y[y > 0], 0.1)) if log and y.min() == 0 else 0.0
        scaled = np.log(y + offset) if log else y
        return cls(log, offset, float(scaled.mean()), float(scaled.std()) or 1.0)

    def applied(self, rows: TrainingSet) -> TrainingSet:
        scaled = np.log(rows.y + self.offset) if self.log else rows.y
        return replace(rows, y=(scaled - self.mean) / self.unit)

    def calibration(self, held_out: Floats, rows: TrainingSet) -> Calibration:
        """Return what brings standardised held-out scores nearest to the target of `rows`."""
        scores, y = self.mean + self.unit * held_out, rows.y[0] + self.offset
        power = 2 if rows.loss == "squared_error" else 1
        if not self.log:
            shift = 0.0 if power == 2 else float(np.median(y - scores))
            return Calibration(float(np.sum(np.abs(scores + shift - y) ** power)), shift)
        predicted = np.exp(np.minimum(scores, np.log(y.max())))
        # exp of a mean logarithm is less than the mean.
        factor = y.sum() / predicted.sum() if power == 2 else np.median(y / predicted)
        predicted *= factor
        # Several extremes in one row multiply, far beyond anything that was seen.
        tops = np.quantile(predicted, 1 - np.geomspace(CAPPED_SHARE, 1 / len(y), 16))
        ceilings = np.append(y.max(), tops)
        errors = np.sum(np.abs(np.minimum(predicted, ceilings[:, None]) - y) ** power, axis=1)
        best = errors.argmin()
        error = errors[best] * (1 + 2 * power / len(y))  # Akaike's allowance for these two choices
        return Calibration(error, float(np.log(factor)), float(np.log(ceilings[best])))
