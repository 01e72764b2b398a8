"""Fitting a model on some of a problem's rows, and reading its answers for others."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.errors import ChalklabError
from chalklab.evaluation.inputs import Encoding
from chalklab.evaluation.limits import KEPT_PROBABILITIES
from chalklab.evaluation.predictions import Predictions, widened
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE
from chalklab.models.balancing import BalancedClassifier, ThresholdClassifier
from chalklab.models.base import predict_with_probabilities
from chalklab.parallel import one_thread
from chalklab.prediction.table_pipeline import TablePipeline

Setting = dict[str, Any]
BLOCK_ROWS = 100_000  # encoded at a time, for predicting
LATEST = "latest_share"  # in a setting: fit on just this share of the rows, the last in time
LATEST_SHARES = (1.0, 0.3, 0.1, 0.03, 0.001)


@dataclass(frozen=True)
class Candidate:
    """An estimator, what it is given, and the settings that it may choose from."""

    name: str
    title: str
    estimator: Any  # not fitted
    encoding: Encoding
    grid: list[Setting] = field(default_factory=lambda: [{}])  # of those that tie, the first wins
    most_rows: int | None = None  # to train on
    tuned_by: str | None = None  # instead of the problem's metric
    balanced: bool = False  # predict as if every class were equally common
    input: str = "dense"
    readable: bool = True  # whether a person can follow how it answers
    threshold: tuple[Any, float] | None = None  # a label, and the probability that calls it

    def build(self, setting: Setting) -> Any:
        setting = {key: value for key, value in setting.items() if key != LATEST}
        model = clone(self.estimator).set_params(**clone(setting, safe=False))
        if self.threshold:
            return ThresholdClassifier(model, *self.threshold)
        return BalancedClassifier(model) if self.balanced else model


def baseline_for(problem: Problem, encoding: Encoding) -> Candidate:
    """Return the best constant answer. It looks at no feature, so any encoding will do.

    Along time it may answer the recent level instead. Otherwise any column that drifts would beat
    it, merely by telling which training rows are the latest.
    """
    centre = "median" if problem.settings.metric == "mae" else "mean"
    model = DummyRegressor(strategy=centre) if problem.classes is None else DummyClassifier()
    baseline = Candidate(BASELINE, "the baseline", model, encoding, most_rows=encoding.most_rows)
    if problem.times is not None:
        baseline = replace(baseline, grid=[{LATEST: share} for share in LATEST_SHARES])
    return at_break_even(baseline, problem)


def at_break_even(candidate: Candidate, problem: Problem) -> Candidate:
    """Under costs, give a candidate the threshold that would suit calibrated probabilities."""
    if not problem.settings.cost or problem.classes is None or not (stakes := problem.stakes):
        return candidate
    label = problem.classes[stakes.positive].item()
    return replace(candidate, threshold=(label, stakes.break_even))


@dataclass
class Training:
    """Encoded training rows, and the encoder that was fitted on them alone."""

    problem: Problem
    rows: Indices
    encoder: Any
    X: Any

    @classmethod
    def of(cls, problem: Problem, encoding: Encoding, rows: Indices) -> "Training":
        encoder, rows = clone(encoding.encoder), problem.sample(rows, encoding.most_rows)
        return cls(problem, rows, encoder, encoder.fit_transform(problem.table.iloc[rows]))

    def fit(self, candidate: Candidate, setting: Setting) -> Any:
        chosen = self.problem.sampled(self.rows, candidate.most_rows)
        if LATEST in setting and self.problem.times is not None:
            times = self.problem.times[self.rows]
            chosen = np.flatnonzero(times >= np.quantile(times, 1 - setting[LATEST]))
        X = self.X if isinstance(chosen, slice) else getattr(self.X, "iloc", self.X)[chosen]
        rows = self.rows[chosen]
        one_class = self.problem.classes is not None and not np.ptp(self.problem.y[rows])
        model = DummyClassifier() if one_class else candidate.build(setting)
        model.fit(X, self.problem.targets(rows))
        inner, lines = getattr(model, "model_", model), self.problem.table.index
        if hasattr(inner, "kneighbors") and lines.dtype.kind == "i":
            inner.lines_ = lines[rows].to_numpy()  # by which `explain` names the neighbours
        return model

    def fit_first(self, candidate: Candidate) -> tuple[Any, Setting]:
        """Fit the first setting of the grid that these rows allow, such as a small enough k."""
        errors = []
        for setting in candidate.grid:
            try:
                return self.fit(candidate, setting), setting
            except ValueError as error:
                errors.append(error)
        raise errors[0]

    def pipeline(self, model: Any) -> Pipeline:
        steps = [("encode", self.encoder), ("model", model)]
        return TablePipeline.of(Pipeline(steps), self.problem.bounds)

    def blocks(self, rows: Indices) -> Iterator[tuple[Indices, Any]]:
        """Yield other rows and their encoded form, in blocks no larger than the training matrix."""
        size = min(BLOCK_ROWS, max(len(self.rows), 1_000))
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            yield block, self.encoder.transform(self.problem.table.iloc[block])

    def predict(self, model: Any, rows: Indices) -> Predictions:
        return Predictions.joined(
            as_predictions(self.problem, block, model, *predict_with_probabilities(model, X))
            for block, X in self.blocks(rows)
        )


def as_predictions(
    problem: Problem, rows: Indices, model: Any, predicted: Any, probabilities: Any
) -> Predictions:
    """Put what a model gave for some rows in the problem's own class codes."""
    y, classes = problem.y[rows], problem.classes
    predicted = np.reshape(predicted, len(rows))
    numbers = predicted if classes is None else probabilities
    if numbers is not None and not np.isfinite(numbers).all():
        raise ChalklabError("Some of its predictions are not finite numbers.")
    if classes is None:
        return Predictions.of(predicted.astype(float).clip(min=problem.floor), y)
    if probabilities is not None:
        probabilities = widened(probabilities, _codes(model.classes_, classes), len(classes))
    found = Predictions.of(_codes(predicted, classes), y, probabilities)
    if len(problem.y) * len(classes) > KEPT_PROBABILITIES:
        return found._replace(probabilities=np.empty((len(y), 0)))
    return found


def _codes(labels: Any, classes: Any) -> Indices:
    if labels.dtype.kind != classes.dtype.kind:
        return pd.Index(classes).get_indexer(labels)
    places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    return np.where(classes[places] == labels, places, -1)


@contextmanager
def deterministic_fitting() -> Iterator[None]:
    """Give the same bits on any number of cores. Warnings are off: the notes report convergence."""
    with (
        one_thread(),
        config_context(skip_parameter_validation=True),  # `check_estimator` has done it
        warnings.catch_warnings(action="ignore"),
    ):
        yield
