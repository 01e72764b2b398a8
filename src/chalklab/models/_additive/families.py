"""How scores give means, and what a fit minimises, for targets that least squares does not suit.

Arrays are (scores, rows). A number has one score, and so have two classes. More classes have one
each, and `y` then holds their indicators.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from chalklab.arrays import Floats
from chalklab.models._solvers.softmax import class_scores
from chalklab.models.losses import DEVIANCES, POWERS, deviance

# A row that is badly wrong, as those of a rare class are at first, has a gradient but hardly any
# curvature. It would make the step overshoot, and the penalties with it. So for the curvature a
# mean counts as at least this fraction of its target.
MEAN_FLOOR = 0.1
MAX_LOG = 40  # of a mean over the average, so that a trial step overflows nothing


class Family(ABC):
    has_dispersion: bool  # whether the noise has a scale of its own, to be estimated

    @abstractmethod
    def intercepts(self, y: Floats, weights: Floats) -> Floats:
        """Return the scores of the constant model, (scores, 1)."""

    @abstractmethod
    def evaluate(self, y: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the means, half of each row's deviance, and minus its gradient in the scores."""

    @abstractmethod
    def variances(self, means: Floats) -> Floats:
        """Return the variance of that gradient, which is also the deviance's expected curvature."""

    @abstractmethod
    def floored(self, y: Floats, means: Floats) -> Floats:
        """Return the means under `MEAN_FLOOR`."""

    def curvatures(self, y: Floats, means: Floats) -> Floats:
        """Return the weights of a reweighted least-squares step."""
        return self.variances(self.floored(y, means))


class Multinomial(Family):
    """Classes, under the logistic link or the softmax."""

    has_dispersion = False

    def intercepts(self, y: Floats, weights: Floats) -> Floats:
        priors = ((y * weights).sum(axis=1, keepdims=True) + 0.5) / (weights.sum() + 1)
        return np.log(priors / (1 - priors) if len(y) == 1 else priors)

    def evaluate(self, y: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        logs = log_softmax(class_scores(scores), axis=0)
        p = np.exp(logs[-len(y) :])
        return p, -np.sum(_all_classes(y) * logs, axis=0), y - p

    def variances(self, means: Floats) -> Floats:
        return means * (1 - means)

    def floored(self, y: Floats, means: Floats) -> Floats:
        least = MEAN_FLOOR * _all_classes(y) + 1e-9  # subnormal products would be slow
        floored = np.maximum(_all_classes(means), least)
        return (floored / floored.sum(axis=0))[-len(y) :]


@dataclass(frozen=True)
class Tweedie(Family):
    """Counts and amounts under the log link, with a variance proportional to meanᵖᵒʷᵉʳ."""

    power: float
    has_dispersion = True

    def intercepts(self, y: Floats, weights: Floats) -> Floats:
        return np.log(np.average(y, axis=1, weights=weights, keepdims=True) + 1e-9)

    def evaluate(self, y: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
        means = np.exp(scores.clip(-MAX_LOG, MAX_LOG))
        gradient = (y - means) * means ** (1 - self.power)
        return means, deviance(y, means, self.power)[0] / 2, gradient

    def variances(self, means: Floats) -> Floats:
        return means ** (2 - self.power)

    def floored(self, y: Floats, means: Floats) -> Floats:
        return np.maximum(means, MEAN_FLOOR * y)

    def curvatures(self, y: Floats, means: Floats) -> Floats:
        return self.floored(y, means) * means ** (1 - self.power)


FAMILIES: dict[str, Family] = {
    "log_loss": Multinomial(),
    **{loss: Tweedie(POWERS[loss]) for loss in DEVIANCES},
}


def _all_classes(by_score: Floats) -> Floats:
    return np.concatenate([1 - by_score, by_score]) if len(by_score) == 1 else by_score
