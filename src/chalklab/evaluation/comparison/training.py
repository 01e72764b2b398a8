"""Fitting candidates on some rows, and collecting their answers for others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from chalklab.arrays import Floats
from chalklab.evaluation.comparison import inference
from chalklab.evaluation.comparison.candidates import Candidate, Setting, View
from chalklab.evaluation.comparison.problem import Problem, Rows
from chalklab.models.balancing import BalancedClassifier

ANSWERED_ROWS = 100_000  # at a time


class Answers(NamedTuple):
    """For each row: a number, or a class's code, which is −1 for an answer that is no class."""

    predicted: NDArray[Any]
    of_truth: Floats  # the probability given to the true class, or NaN
    highest: Floats  # the largest probability, or NaN

    @classmethod
    def joined(cls, parts: Iterable["Answers"]) -> "Answers":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def has_probabilities(self) -> bool:
        return not np.isnan(self.of_truth).any()

    def losses(self, metric: str, y: NDArray[Any]) -> Floats:
        return inference.losses(metric, y, self.predicted, self.of_truth)

    def mean_loss(self, metric: str, y: NDArray[Any]) -> float:
        return float((inference.weights_of(metric, y) * self.losses(metric, y)).sum())


@dataclass
class Encoded:
    """Training rows as one view sees them, and the encoder that was fitted on them alone."""

    problem: Problem
    rows: Rows
    encoder: Any
    matrix: Any

    @classmethod
    def of(cls, problem: Problem, view: View, rows: Rows) -> "Encoded":
        encoder, rows = view.encoder(), problem.sample(rows, view.most_rows)
        return cls(problem, rows, encoder, encoder.fit_transform(problem.table.iloc[rows]))

    def transform(self, rows: Rows) -> Any:
        return self.encoder.transform(self.problem.table.iloc[rows])

    def fit(self, candidate: Candidate, setting: Setting, labelled: bool = False) -> Any:
        """Fit to the classes' codes or, if `labelled`, to their labels."""
        chosen, classes = self.problem.sampled(self.rows, candidate.most_rows), self.problem.classes
        X = self.matrix if isinstance(chosen, slice) else self.matrix[chosen]
        y = self.problem.y[self.rows[chosen]]
        one_class = classes is not None and y.min() == y.max()
        model = DummyClassifier() if one_class else candidate.build(setting, len(y))
        if classes is not None and (labelled or (candidate.reads_labels and not one_class)):
            y = classes[y]
        return model.fit(X, y)

    def answer(self, models: dict[str, Any], rows: Rows) -> dict[str, Answers]:
        """Return each model's answers for the rows, which are encoded a block at a time."""
        parts: dict[str, list[Answers]] = {name: [] for name in models}
        size = min(ANSWERED_ROWS, max(len(self.rows), 1_000))
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            X = self.transform(block)
            for name, model in models.items():
                parts[name].append(answers_of(model, X, self.problem, block))
        return {name: Answers.joined(each) for name, each in parts.items()}


def by_view(
    problem: Problem, candidates: list[Candidate], rows: Rows
) -> Iterator[tuple[Encoded, list[Candidate]]]:
    """Encode the rows once for each view in use."""
    for view in dict.fromkeys(each.view for each in candidates):
        sharing = [each for each in candidates if each.view is view]
        needed = problem.sample(rows, max(each.most_rows for each in sharing))
        yield Encoded.of(problem, view, needed), sharing


def answers_of(model: Any, X: Any, problem: Problem, rows: Rows) -> Answers:
    if hasattr(model, "predict_proba"):
        return from_probabilities(model, model.predict_proba(X), problem.y[rows])
    predicted = model.predict(X)
    if predicted.dtype == object:
        predicted = pd.Index(problem.classes).get_indexer(predicted)
    return bare(predicted)


def bare(predicted: NDArray[Any]) -> Answers:
    unknown = np.full(len(predicted), np.nan)
    return Answers(predicted, unknown, unknown)


def from_probabilities(model: Any, probabilities: Floats, y: Rows) -> Answers:
    """Derive the predictions too, which spares the model a second pass."""
    rows, likeliest = np.arange(len(y)), probabilities.argmax(axis=1)
    is_balanced = isinstance(model, BalancedClassifier)
    predicted = model.decide(probabilities) if is_balanced else model.classes_[likeliest]
    places = np.searchsorted(model.classes_, y).clip(max=len(model.classes_) - 1)
    of_truth = np.where(model.classes_[places] == y, probabilities[rows, places], 0)
    return Answers(predicted, of_truth, probabilities[rows, likeliest])
