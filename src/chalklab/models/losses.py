"""The losses of regression. All but the absolute error are least at the mean.

Those are the deviances of Tweedie's family, in which the variance grows as a power of the mean.
"""

from typing import Any, ClassVar

import numpy as np
from scipy.special import xlogy

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError

POWERS = {"squared_error": 0.0, "poisson": 1.0, "tweedie": 1.5, "gamma": 2.0}
DEVIANCES = ("poisson", "gamma", "tweedie")  # fitted with a log link
LOSSES = ("squared_error", "absolute_error", *DEVIANCES)
AUTO = "auto"


class ChoosesLoss:
    """A regressor whose `loss` may be "auto".

    A pipeline or a comparison then sets the loss that suits the target. Alone, it takes the first
    of its `losses`.
    """

    losses: ClassVar[tuple[str, ...]]
    loss: str

    @property
    def _loss(self) -> str:
        return self.losses[0] if self.loss == AUTO else self.loss


def deviance(y: Floats, mean: Any, power: float) -> Floats:
    """Return each row's deviance, 2 ∫ (y − t) / tᵖ dt from the mean to y.

    >>> [float(deviance(np.array(4.0), 1.0, power).round(3)) for power in (0, 1, 1.5, 2)]
    [9.0, 5.09, 4.0, 3.227]
    """
    if power == 0:
        return np.square(y - mean)
    if power == 1:
        return 2 * (xlogy(y, y / mean) - y + mean)
    if power == 2:
        return 2 * (np.log(mean / y) + y / mean - 1)
    low, high = 1 - power, 2 - power
    return 2 * (y**high / (low * high) - y * mean**low / low + mean**high / high)


def check_target(y: Floats, loss: str) -> None:
    """Refuse a target for which the loss is undefined."""
    if loss == "gamma" and y.min() <= 0:
        raise ChalklabError("The gamma loss needs a target above 0. With zeros, use 'tweedie'.")
    if loss in DEVIANCES and (y.min() < 0 or y.max() == 0):
        raise ChalklabError(f"The {loss} loss needs a target that is never below 0, nor always 0.")
