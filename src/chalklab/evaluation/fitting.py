"""Fitting a model on some of a problem's rows, and reading its answers for others."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.inference import effective_sample_size
from chalklab.evaluation.inputs import Encoding
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE
from chalklab.models.balancing import BalancedClassifier, ThresholdClassifier, unwrapped
from chalklab.models.base import predict_with_probabilities
from chalklab.models.losses import AUTO, ChoosesLoss
from chalklab.models.weights import fit_weighted, takes_weights
from chalklab.parallel import one_thread
from chalklab.prediction.table_pipeline import TablePipeline

Setting = dict[str, Any]
BLOCK_ROWS = 100_000  # encoded at a time, for predicting
USUAL_COPIES = 0.95  # a quantile
LATEST = "latest_fraction"  # in a setting: fit on just this part of the rows, the last in time
LATEST_FRACTIONS = (1.0, 0.3, 0.1, 0.03, 0.001)


@dataclass(frozen=True)
class Candidate:
    """An estimator, what it is given, and the settings that it may choose from."""

    name: str
    title: str
    estimator: Any  # not fitted
    encoding: Encoding
    grid: list[Setting] = field(default_factory=lambda: [{}])  # of those that tie, the first wins
    max_rows: int | None = None  # to train on
    tuned_by: str | None = None  # instead of the problem's metric
    input: str = "dense"
    readable: bool = True  # whether a person can follow how it answers
    preferred: bool = False  # among models that tie
    in_blend: bool = False
    balanced: bool = False  # predict as if every class were equally common
    threshold: tuple[Any, float] | None = None  # a label, and the probability that calls it

    def build(self, setting: Setting) -> Any:
        setting = {key: value for key, value in setting.items() if key != LATEST}
        model = clone(self.estimator).set_params(**clone(setting, safe=False))
        if self.threshold:
            return ThresholdClassifier(model, *self.threshold)
        return BalancedClassifier(model) if self.balanced else model

    def adapted(self, problem: Problem, balance: bool | None = None) -> "Candidate":
        """Return it with the loss or decision rule that the problem's costs or metric call for.

        `balance` is what its file says. A threshold starts where calibrated probabilities would
        break even, and tuning may move it.
        """
        model, loss = self.estimator, problem.task.loss
        if isinstance(model, ChoosesLoss) and model.loss == AUTO and loss in model.losses:
            return replace(self, estimator=clone(model).set_params(loss=loss))
        if problem.settings.cost and (costs := problem.task.costs):
            label = problem.task.decode(np.array(costs.positive)).item()
            return replace(self, threshold=(label, costs.break_even))
        if not problem.metric.balances_classes or balance is False:
            return self
        if balance or hasattr(self.estimator, "predict_proba"):
            return replace(self, balanced=True)
        # There is nothing to divide by the classes' priors, so weigh the rows.
        if self.estimator.get_params().get("class_weight", "") is None:
            weighted = clone(self.estimator).set_params(class_weight="balanced")
            return replace(self, estimator=weighted)
        return self


def baseline_for(problem: Problem, encoding: Encoding) -> Candidate:
    """Return the best constant answer. It looks at no feature, so any encoding will do.

    Along time it may answer the recent level instead. Otherwise any column that drifts would beat
    it, merely by telling which training rows are the latest.
    """
    model = problem.task.baseline()
    baseline = Candidate(BASELINE, "the baseline", model, encoding, max_rows=encoding.max_rows)
    if problem.times is not None:
        baseline = replace(baseline, grid=[{LATEST: each} for each in LATEST_FRACTIONS])
    return baseline.adapted(problem, balance=False)


def fit_arguments(problem: Problem, rows: Indices, copies: Any = None) -> dict[str, Any]:
    """Return the `y` and any `sample_weight` to fit on. Under an exposure, models learn rates.

    Models take a weight as so many repeats, so the weights are scaled to the evidence they hold.
    `copies` is the number of rows that each stands for.
    """
    if copies is None and not problem.takes_weights:
        return {"y": problem.targets(rows)}
    copies = np.ones(len(rows)) if copies is None else copies
    # A few rows with very many copies must not make all the others count for nothing.
    usual = np.minimum(copies, np.quantile(copies, USUAL_COPIES))
    sampling = usual * problem.weights_of(rows)
    cases = effective_sample_size(sampling)
    if problem.task.classifies and np.ptp(problem.y[rows]):
        cases = _cases_for_classes(problem.y[rows], sampling)
    y, weights = problem.rates(rows)
    return {"y": y, "sample_weight": copies * weights * (cases / (usual * weights).sum())}


def _cases_for_classes(codes: Indices, weights: Floats) -> float:
    """Return the size of a simple random sample that would estimate the class priors as well.

    Surveys oversample a rare class and give it small weights. Kish's size would count its hundreds
    of rows as a handful of cases.
    """
    priors = np.bincount(codes, weights) / weights.sum()
    squared_errors = 1 - 2 * priors[codes] + priors @ priors
    return float(weights.sum() * (weights @ squared_errors) / (weights**2 @ squared_errors))


def fit_rows(problem: Problem, model: Any, X: Any, rows: Indices) -> Any:
    """Fit the model. Copies are no further evidence, so one row stands for them where it can."""
    copies = None
    if problem.copies is not None and takes_weights(model):
        _, first, copies = np.unique(problem.copies[rows], return_index=True, return_counts=True)
        X, rows = getattr(X, "iloc", X)[first], rows[first]
    return fit_weighted(model, X, **fit_arguments(problem, rows, copies))


def predict_rows(problem: Problem, pipeline: Pipeline, rows: Indices) -> Predictions:
    """Return what a fitted encoder and model answer for some of the problem's rows."""
    return Training(problem, rows, pipeline[0], None).predict(pipeline[-1], rows)


@dataclass
class Training:
    """Encoded training rows, and the encoder that was fitted on them alone."""

    problem: Problem
    rows: Indices
    encoder: Any
    X: Any

    @classmethod
    def of(cls, problem: Problem, encoding: Encoding, rows: Indices) -> "Training":
        encoder, rows = clone(encoding.encoder), problem.sample(rows, encoding.max_rows)
        X = encoder.fit_transform(problem.table.iloc[rows], **fit_arguments(problem, rows))
        return cls(problem, rows, encoder, X)

    def fit(self, candidate: Candidate, setting: Setting) -> Any:
        problem = self.problem
        chosen = problem.sampled(self.rows, candidate.max_rows)
        if LATEST in setting and problem.times is not None:
            times = problem.times[self.rows]
            chosen = np.flatnonzero(times >= np.quantile(times, 1 - setting[LATEST]))
        X = self.X if isinstance(chosen, slice) else getattr(self.X, "iloc", self.X)[chosen]
        rows = self.rows[chosen]
        must_vary = problem.task.classifies or problem.task.power
        is_constant = must_vary and not np.ptp(problem.y[rows])
        model = problem.task.baseline() if is_constant else candidate.build(setting)
        fit_rows(problem, model, X, rows)
        inner, lines = unwrapped(model), problem.table.index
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
        return TablePipeline.of(Pipeline(steps), self.problem.answering)

    def blocks(self, rows: Indices) -> Iterator[tuple[Indices, Any]]:
        """Yield other rows and their encoded form, in blocks no larger than the training matrix."""
        size = min(BLOCK_ROWS, max(len(self.rows), 1_000))
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            yield block, self.encoder.transform(self.problem.table.iloc[block])

    def predict(self, model: Any, rows: Indices) -> Predictions:
        return Predictions.joined(
            self.problem.predictions(block, model, predict_with_probabilities(model, X))
            for block, X in self.blocks(rows)
        )


@contextmanager
def deterministic_fitting() -> Iterator[None]:
    """Give the same bits on any number of cores, whatever output scikit-learn is set to give.

    Warnings are off: the notes report convergence.
    """
    with (
        one_thread(),
        config_context(transform_output="default"),
        warnings.catch_warnings(action="ignore"),
    ):
        yield
