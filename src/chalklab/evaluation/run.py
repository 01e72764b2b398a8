"""One model on one problem, as an experiment or a sweep's point describes it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError, SettingError, naming, one_line
from chalklab.evaluation.cross_validation import CrossValidation, cross_validate
from chalklab.evaluation.description import describe, describe_errors
from chalklab.evaluation.estimators import INPUT, build
from chalklab.evaluation.fitting import Candidate, Training, baseline_for, deterministic_fitting
from chalklab.evaluation.folds import held_out_fold, training_folds
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.importance import warn_if_too_good
from chalklab.evaluation.inputs import Encoding, Inputs, input_of
from chalklab.evaluation.metrics import HEADLINE, confusion, score
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import (
    CLASSIFICATION,
    GUARD_KEYS,
    REGRESSION,
    ProblemSettings,
    RunSettings,
)
from chalklab.features.encoder import NumericColumns, TableEncoder
from chalklab.features.vectorizer import TextVectorizer
from chalklab.models.base import predict_with_probabilities
from chalklab.prediction.storage import load_model, needs_trust, save_model
from chalklab.prediction.table_pipeline import TablePipeline

STAND_IN_STAMP = "Stand-in data, not the lecture's original"
CURVE_POINTS = 300


class ModelError(ChalklabError):
    """An error in a model's own code, which is its `__cause__`."""


class Subset(NamedTuple):
    X: pd.DataFrame
    y: NDArray[Any]


@dataclass(frozen=True)
class Run:
    """`model` takes a DataFrame by column name; `estimator`, its last step, takes a matrix."""

    settings: RunSettings
    dataset: Dataset
    problem: Problem
    candidate: Candidate
    train: Subset
    test: Subset | None
    model: Pipeline
    scored: Indices  # the test rows' places in the problem

    @classmethod
    def fit(cls, settings: RunSettings, dataset: Dataset, saved: Path | None = None) -> "Run":
        """Fit the model, unless `saved` holds it already."""
        estimator = build(settings.model, settings.seed)
        with _in_config_terms():
            problem = _problem(settings, dataset, estimator)
            scored = held_out_fold(problem).test
        encoding = _encoding(settings, problem, estimator)
        encoding = replace(encoding, most_rows=settings.data.most_rows(problem.training_rows))
        candidate = Candidate("model", settings.model_name, estimator, encoding)
        if saved is not None and saved.exists():
            model = load_model(saved, needs_trust(saved))  # the project's own config made it
            model = TablePipeline.of(model, problem.bounds)  # these rows have been read already
        else:
            with blaming(settings.name):
                training = Training.of(problem, encoding, problem.training)
                model = training.pipeline(training.fit(candidate, {}))
        fitted = problem.sampled(problem.training, encoding.most_rows)
        trained = slice(problem.training_rows) if isinstance(fitted, slice) else fitted
        train, test = (Subset(problem.table.iloc[r], problem.targets(r)) for r in (trained, scored))
        held_out = test if len(scored) else None
        return cls(settings, dataset, problem, candidate, train, held_out, model, scored)

    def save(self, path: Path, validation: CrossValidation | None = None) -> str | None:
        """Save the model, or return why that cannot be done. Its scores stand either way.

        Its intervals come from the errors in `validation`, or else on the held-out rows.
        """
        about = describe(self.problem, self.dataset)
        if validation:
            predicted = validation.predictions[self.candidate.name].predicted
            about |= describe_errors(self.problem, validation.rows, predicted)
        elif self.test and not self.classifies:
            with blaming(self.settings.name):
                predicted = np.ravel(self.model.predict(self.test.X))
            about |= describe_errors(self.problem, self.scored, predicted)
        return save_fitted(self.model, path, about)

    def result(self) -> dict[str, Any]:
        """Return the settings, the scores under `train` and `test`, and how the fit went."""
        parts = {"train": self.train} | ({"test": self.test} if self.test else {})
        with blaming(self.settings.name):
            scores = {name: self._scores(rows) for name, rows in parts.items()}
        return {
            "settings": asdict(self.settings),
            "origin": self.dataset.origin,
            "features": list(self.train.X.columns),
            "notes": self.notes,
            "task": self.task,
            "parts": scores,
            "stopped": [str(reason) for reason in getattr(self.estimator, "stop_reasons_", [])],
            "updates": list(getattr(self.estimator, "n_updates_", [])),
            "cost": _cost_curve(self.estimator),
        }

    def cross_validate(self, folds: int) -> CrossValidation:
        """Predict folds of the training rows, beside the baseline. Held-out rows play no part."""
        with _in_config_terms():
            cut = training_folds(self.problem, folds)
        with blaming(self.settings.name):
            most_rows = self.settings.data.most_rows(max(len(fold.train) for fold in cut))
            encoding = replace(self.candidate.encoding, most_rows=most_rows)
            both = [
                baseline_for(self.problem, encoding),
                replace(self.candidate, encoding=encoding),
            ]
            found = cross_validate(self.problem, both, cut)
            for error in found.failures.values():
                raise ChalklabError(error)
            if self.settings.data.guards:
                warn_if_too_good(found, self.candidate.name)
        return found

    @property
    def notes(self) -> list[str]:
        """What the reader and the guards did."""
        findings = self.problem.findings
        said = findings.warnings + findings.notes[1:]  # the first gives the task, as the model does
        return [*map(_config_keys, said)] if self.settings.data.guards else self.dataset.notes

    @property
    def estimator(self) -> Any:
        return self.model[-1]

    @property
    def task(self) -> str:
        return self.problem.settings.task

    @property
    def classifies(self) -> bool:
        return self.task == CLASSIFICATION

    @property
    def axis_columns(self) -> list[str]:
        """The features in the dataset's order, so that runs on the same ones get the same axes."""
        return [name for name in self.dataset.table.columns if name in self.train.X]

    @property
    def stamp(self) -> str:
        """The footnote that every figure and table of this run must carry."""
        return STAND_IN_STAMP if self.dataset.origin == "stand-in" else ""

    def axis_label(self, column: str) -> str:
        unit = self.settings.data.units.get(column)
        return f"{column} ({unit})" if unit else column

    def _scores(self, rows: Subset) -> dict[str, Any]:
        def scores_of(model: Any, X: Any) -> tuple[Any, dict[str, float]]:
            predicted, probabilities = predict_with_probabilities(model, X)
            classes = self.problem.classes if probabilities is None else model.classes_
            return predicted, score(rows.y, predicted, probabilities, classes)

        predicted, scores = scores_of(self.model, rows.X)
        baseline = baseline_for(self.problem, self.candidate.encoding).build({})
        baseline.fit(self.train.y, self.train.y)  # it looks at no feature
        return {
            "rows": len(rows.y),
            "scores": scores,
            "baseline": scores_of(baseline, rows.y)[1],
            "confusion": confusion(rows.y, predicted) if self.classifies else None,
        }


def save_fitted(model: Pipeline, path: Path, about: dict[str, Any]) -> str | None:
    """Save a model, or return why it cannot be."""
    try:
        save_model(model, path, about)
    except ChalklabError as error:
        return f"{error} Its scores stand."
    return None


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Run a model's own code, and say in one line which run it failed in."""
    try:
        with deterministic_fitting():
            yield
    except Exception as error:  # anyone's estimator can raise anything
        if isinstance(error, OSError) and error.errno:  # the machine's fault, such as a full disk
            raise
        raise ModelError(f"{name}: {one_line(error)}") from error


def _problem(settings: RunSettings, dataset: Dataset, estimator: Any) -> Problem:
    data = settings.data
    if (dataset.kind == "corpus") != (data.kind == "corpus"):
        raise SettingError("kind", f"is {data.kind!r}, but the data is a {dataset.kind}")
    task = CLASSIFICATION if is_classifier(estimator) else REGRESSION
    if task == REGRESSION and not is_regressor(estimator):
        raise ChalklabError(
            f"The model {settings.model_name} is neither a classifier nor a regressor. Derive its "
            "class from scikit-learn's ClassifierMixin or RegressorMixin."
        )
    asked = ProblemSettings(data.target, task, HEADLINE[task], seed=settings.seed)
    problem = make_problem(dataset, replace(asked, **data.for_guards), data=data)
    column = dataset.table[problem.settings.target]
    is_measured = column.dtype.kind == "f" and (column % 1 > 0).any() and column.nunique() > 2
    if task == CLASSIFICATION and is_measured and data.positive is None:
        raise ChalklabError(
            f"The model {settings.model_name} predicts classes, but {column.name!r} holds numbers."
        )
    return problem


def _encoding(settings: RunSettings, problem: Problem, estimator: Any) -> Encoding:
    """Give the model the input that it asks for, or else the one that `data.kind` stands for."""
    if form := settings.model.get(INPUT) or input_of(estimator):
        if (encoding := getattr(Inputs(problem), form)) is None:
            raise SettingError("model", "reads free text, and the data has none")
        return encoding
    if settings.data.kind == "corpus":
        return Encoding(TextVectorizer(**settings.text))
    return Encoding(
        NumericColumns() if settings.data.kind == "numbers" else TableEncoder(problem.roles)
    )


@contextmanager
def _in_config_terms() -> Iterator[None]:
    try:
        with naming("data."):
            yield
    except SettingError:
        raise
    except ChalklabError as error:
        raise ChalklabError(_config_keys(str(error))) from None


def _config_keys(text: str) -> str:
    """The guards speak of `compare`'s options, which are keys of `data` here."""
    return re.sub(rf"--({'|'.join(GUARD_KEYS)})\b", r"data.\1", text)


def thinned_updates(count: int) -> Any:
    """Pick positions evenly on a log scale, in adjacent pairs so that oscillation still shows."""
    picks = np.geomspace(1, count, CURVE_POINTS // 2).round().astype(int) - 1
    return np.unique(np.concatenate([picks, np.maximum(picks - 1, 0)]))


def _cost_curve(estimator: Any) -> list[tuple[int, float]]:
    """Return the cost by update. For several models it is the mean, each held at its end."""
    histories = getattr(estimator, "cost_history_", None)
    if not histories:
        return []
    updates = thinned_updates(max(map(len, histories)))
    costs = np.mean([np.take(history, updates, mode="clip") for history in histories], axis=0)
    return list(zip(updates.tolist(), costs.tolist(), strict=True))
