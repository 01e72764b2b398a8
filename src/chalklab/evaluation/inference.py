"""Intervals and paired tests for scores that are means of held-out losses.

With weights w that sum to 1, a score is Σ wᵢ lossᵢ. Its variance is estimated from the rows,

    V = c · G/(G − 1) · Σ over the G clusters of (Σ wᵢ (lossᵢ − its class's mean loss))²

and a difference between two models likewise, from the rows' differences. Copies and groups count
as one cluster. For a separate test set c is 1, but cross-validation's K training sets overlap. A
difference between like models is mostly due to their training rows, and takes Nadeau and Bengio's
c = 1 + K/(K − 1). A score's own error is mostly due to the scored rows, and takes less.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.metrics import METRICS, Metric
from chalklab.evaluation.predictions import Predictions

Key = TypeVar("Key")

LEVEL = 0.05
HEAVY_KURTOSIS = (4, 5)
EFFECTIVE_SAMPLE_SIZE = 200  # of squared errors, from which on their mean is reliable


@dataclass(frozen=True)
class Estimate:
    mean: float  # of the losses
    deviations: Floats  # (clusters,) each one's share in how far the mean may be off
    risk: float = 0.0  # a loss that is large, and too rare for the rows' variance to show

    def is_below(self, rival: "Estimate") -> bool:
        return self.mean < rival.mean * (1 - 1e-9)  # rounding is no lead

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(factor * self.mean, factor * self.deviations, factor * self.risk)


class Totals(NamedTuple):
    """What the held-out targets and their predictions add up to."""

    actual: float
    predicted: float
    margin: float  # half the 95% interval of their difference

    def is_off(self, tolerance: float) -> bool:
        """Return whether they differ by more than both this fraction and the sampling error."""
        gap = abs(self.predicted - self.actual)
        return self.actual > 0 and gap > max(tolerance * self.actual, self.margin)


@dataclass(frozen=True)
class Sample:
    """The scored rows: their targets, their clusters (numbered from 0), and the number of folds."""

    metric: Metric
    y: NDArray[Any]
    clusters: Indices
    folds: int
    weights: Floats | None = None  # sampling weights
    exposure: Floats | None = None

    def under(self, metric: str) -> "Sample":
        """Return the same rows, scored by another metric."""
        if metric == self.metric.name:
            return self
        return replace(self, metric=METRICS[metric].at(self.metric.task))

    @cached_property
    def proper(self) -> "Sample":
        return self.under(self.metric.task.proper)

    def estimate(self, row_losses: Floats, risk: float = 0.0) -> Estimate:
        parts = self._weights * row_losses
        sizes = np.bincount(self._strata, self._weights)
        class_means = np.bincount(self._strata, parts) / np.where(sizes > 0, sizes, 1)
        centred = self._weights * (row_losses - class_means[self._strata])
        return Estimate(float(parts.sum()), self._by_cluster(centred), risk)

    def estimates(self, found: Mapping[Key, Predictions]) -> dict[Key, Estimate]:
        """Estimate each model that the metric can score."""
        return {
            name: self.estimate(self.metric.losses(self.y, each), self.metric.largest_risk(each))
            for name, each in found.items()
            if each.has_probabilities or not self.metric.needs_probabilities
        }

    @cached_property
    def best_constant(self) -> Estimate:
        """The loss of the constant answer that suits these very rows best."""
        exposure = np.ones(len(self.y)) if self.exposure is None else self.exposure
        constants = self.metric.task.constants(self.y, self._given, exposure)
        losses = [self.estimate(self.metric.losses(self.y, each)) for each in constants]
        return self._as_bar(min(losses, key=lambda each: each.mean))

    def to_beat(self, baseline: Estimate) -> Estimate:
        """Return the baseline, or the best constant answer for these rows if that does better.

        The training rows' commonest class or mean can suit the held-out rows badly, and a model
        that only guesses would then beat it.
        """
        return min(self._as_bar(baseline), self.best_constant, key=lambda each: each.mean)

    def totals(self, found: Predictions) -> Totals:
        errors = self._given * (found.predicted - self.y)
        variance = self._variance(self._by_cluster(errors - errors.sum() * self._weights))
        margin = special.stdtrit(max(self._freedom, 1), 1 - LEVEL / 2) * np.sqrt(variance)
        return Totals(float(self._given @ self.y), float(self._given @ found.predicted), margin)

    def standard_error(self, model: Estimate) -> float:
        """Return that of the mean loss, with the allowance for overlapping folds."""
        overlap = score_overlap(self._freedom + 1) if self.folds > 1 else 1
        return float(np.sqrt(overlap * self._variance(model.deviations)))

    def p_value(self, model: Estimate, rival: Estimate) -> float:
        """Test, one-sided, that `model` has no smaller a loss than `rival`."""
        if self._freedom < 1 or not model.is_below(rival):
            return 1.0
        if self.metric.is_rate:
            gain, deviations = rival.mean - model.mean, model.deviations - rival.deviations
        else:
            # Compare logarithms. The plain difference is as uncertain as the larger loss, and
            # on 20 rows not even an exact fit could then beat the baseline.
            least = max(model.mean, 1e-30 * rival.mean)
            gain = np.log(rival.mean / least)
            deviations = model.deviations / least - rival.deviations / rival.mean
        overlap = 1 + self.folds / (self.folds - 1) if self.folds > 1 else 1
        error = np.sqrt(overlap * (self._variance(deviations) + self._variance_floor))
        return float(special.stdtr(self._freedom, -gain / error)) if error else 0.0

    def interval(self, model: Estimate) -> tuple[float, float]:
        """Return the score's 95% interval: Wilson's for a rate, or else on a logarithmic scale."""
        critical = special.stdtrit(max(self._interval_freedom(model), 1), 1 - LEVEL / 2)
        critical *= np.sqrt(score_overlap(self._freedom + 1) if self.folds > 1 else 1)
        mean, variance = model.mean, self._variance(model.deviations)
        if self.metric.is_rate:
            # Rows of a mixed cluster are no copies: their correlation shows in `variance`.
            whole = self._by_cluster(self._weights * self._is_pure)
            independent = self._variance(np.append(whole, self._weights[~self._is_pure]))
            spread = max(mean * (1 - mean), 0)
            # 1/rows of a plain sample that would be as uncertain. It is not 0 at 100% either.
            z = critical**2 * max(independent, variance / spread if spread > 1e-12 else 0)
            half = np.sqrt(z * spread + z * z / 4)
            ends = ((mean + z / 2 + np.array([half, -half])) / (1 + z)).clip(0, 1)
        else:
            reach = np.array([-1, self._tail_allowance(model)]) * critical
            ends = mean * np.exp(reach * np.sqrt(variance) / (mean or 1))
            # An event that no row shows may still be due 3.7 times in as many rows (Poisson).
            ends[1] = max(ends[1], mean - np.log(LEVEL / 2) * model.risk / len(self.y))
        low, high = (float(self.metric.from_loss(end)) for end in ends)
        return low, high

    def _tail_allowance(self, model: Estimate) -> float:
        """Return how much further up a regression's interval must reach than down.

        Losses that are more skewed than those of normal noise have larger ones still, which most
        samples lack. The factors are set by simulation.
        """
        if self.metric.task.classifies or not model.deviations.any():
            return 1.0
        deviations = model.deviations / np.linalg.norm(model.deviations)
        excess = np.sum(deviations**3) - np.sqrt(8 / len(deviations))
        return float(np.clip(1 + 3 * excess, 1, 2.5))

    def _interval_freedom(self, model: Estimate) -> float:
        """Among uneven groups, a few large ones carry a loss's variance (Welch–Satterthwaite)."""
        sizes, squares = np.bincount(self.clusters), np.square(model.deviations)
        if self.metric.is_rate or not sizes.max() / 2 > sizes.mean() > 2 or not squares.any():
            return self._freedom
        return min(self._freedom, max(1 / np.square(squares / squares.sum()).sum(), 4))

    def _as_bar(self, constant: Estimate) -> Estimate:
        return Estimate(constant.mean, 0 * constant.deviations) if self.metric.is_rate else constant

    def _by_cluster(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.clusters, values), float)

    def _variance(self, deviations: Floats) -> float:
        return (self._freedom + 1) / max(self._freedom, 1) * np.square(deviations).sum()

    @cached_property
    def _variance_floor(self) -> float:
        """One more disagreement in each class: three hits out of three are no certainty.

        It is the size of a row or, as far as clusters hold a single class, of a cluster.
        """
        if not self.metric.is_rate:
            return 0.0
        class_weights = np.bincount(self.y, self._weights).clip(1e-300)
        a_row = np.bincount(self.y, self._weights**2) / class_weights
        clusters = np.bincount(self._classes_in_clusters[1]).clip(1)
        a_cluster = np.bincount(self.y, self._weights * self._is_pure) / clusters
        return self._variance(np.maximum(a_row, a_cluster))

    @cached_property
    def _classes_in_clusters(self) -> tuple[Indices, Indices]:
        """The cluster and the class of each pair that occurs."""
        classes = self.y.max() + 1
        return np.divmod(np.unique(self.clusters * classes + self.y), classes)

    @cached_property
    def _is_pure(self) -> NDArray[np.bool_]:
        """Whether each row's cluster holds a single class."""
        return np.bincount(self._classes_in_clusters[0])[self.clusters] == 1

    @cached_property
    def _given(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def _weights(self) -> Floats:
        return self.metric.weights(self.y, self._given)

    @cached_property
    def _strata(self) -> Indices:
        """A rate of hits varies within each class. Other scores vary with class sizes too."""
        by_class = self.metric.is_rate and not self.metric.needs_probabilities
        return self.y if by_class else np.zeros(len(self.y), np.intp)

    @cached_property
    def _freedom(self) -> float:
        """Uneven sampling weights leave fewer cases than there are rows."""
        cases = self.clusters.max() + 1.0
        if self.weights is not None:
            cases = min(cases, effective_sample_size(self._by_cluster(self.weights)))
        return float(cases - 1)


@dataclass(frozen=True)
class Link:
    """One model's results in the tests of `evaluation.link`, before any allowance for others."""

    p_own: float  # that its held-out answers have nothing to do with the target
    p_table: float  # that its columns have no linear link to the target
    is_ahead: bool  # of the baseline, in the task's proper score


@dataclass
class Evidence:
    """What the tests say of one model. The p-values allow for the number of comparisons."""

    p_baseline: float | None = None  # that it is no better than the baseline
    p_best: float | None = None  # that it is as good as the best
    p_gain: float | None = None  # that it is no better than the baseline in the deciding metric
    p_link: float | None = None  # that the target has no link to the columns; the same for all
    is_ahead: bool = False  # of the baseline in the deciding metric, clearly or not

    @property
    def beats_baseline(self) -> bool:
        return self.p_baseline is not None and self.p_baseline < LEVEL

    @property
    def rivals_best(self) -> bool:
        """Whether it cannot be told from the best."""
        return self.p_best is not None and self.p_best >= LEVEL


def gather_evidence(
    sample: Sample,
    ranked: Sequence[Estimate],
    links: Sequence[Link],
    baseline: Estimate,
    bar: Estimate,
) -> list[Evidence]:
    """Test each model against the first, the `baseline`, and the `bar` that `to_beat` gave.

    A model beats the baseline if there is a link, its own answers follow the target, and it is
    ahead in the deciding metric or in log loss or RMSE. The test of the link comes first and allows
    for all the models, so it alone bounds the chance of a false claim.
    """
    best, *others = ranked
    pairs = [sorted((best, other), key=lambda each: each.mean) for other in others]
    # Any model might have come first, so the family is all pairs.
    p_best = holm([2 * sample.p_value(*pair) for pair in pairs], math.comb(len(ranked), 2))
    p_gain = holm([sample.p_value(each, bar) for each in ranked])
    tables = [p for p in {each.p_table for each in links} if p < 1] or [1.0]
    # The table's test and the models' own take half of the level each.
    p_link = min(1, 2 * min(holm(tables) + holm([each.p_own for each in links])))
    evidence = []
    for model, link, p, gain in zip(ranked, links, [None, *p_best], p_gain, strict=True):
        is_ahead = model.is_below(baseline)
        p_baseline = max(p_link, link.p_own) if is_ahead or link.is_ahead else 1.0
        evidence.append(Evidence(p_baseline, p, gain, p_link, is_ahead))
    return evidence


def written_p(value: float | None) -> str:
    return "p < 0.001" if value is None or value < 0.001 else f"p = {value:.3f}"


def effective_sample_size(weights: Floats) -> float:
    """Return the number of equal rows whose mean would be as precise (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def score_overlap(clusters: float) -> float:
    """Return c for a score's interval: larger for few cases, on which fitted models vary more.

    It has no unbiased estimate. This one is set by simulation; see benchmarks/verdicts.py.
    """
    return 1.2 + 0.3 / (1 + clusters / 300)


def is_heavy_tailed(errors: Floats) -> bool:
    """Return whether so few rows carry the squared error that a sample is apt to lack them.

    The kurtosis κ is 3 for normal errors, and about rows/κ rows carry the squared error.
    """
    if not errors.any():
        return False
    squares = np.square(errors / np.abs(errors).max())
    kurtosis = np.mean(squares**2) / squares.mean() ** 2
    normal = np.clip(3 + 3.5 * np.sqrt(24 / len(errors)), *HEAVY_KURTOSIS)  # 3.5 standard errors
    return bool(kurtosis > normal and len(errors) / kurtosis < EFFECTIVE_SAMPLE_SIZE)


def holm(p_values: list[float], family: int | None = None) -> list[float]:
    """Adjust for several comparisons, so that the chance of any false finding stays below LEVEL.

    `family` counts them all, if these are only some.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    remaining = (family or len(order)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * remaining)
    return adjusted.clip(max=1).tolist()
