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
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError, one_line
from chalklab.evaluation.cross_validation import CrossValidation, tune, validate_grids
from chalklab.evaluation.description import describe, describe_errors, describe_statistic
from chalklab.evaluation.estimators import INPUT, build
from chalklab.evaluation.fitting import (
    Candidate,
    Training,
    baseline_for,
    deterministic_fitting,
    fit_rows,
    predict_rows,
)
from chalklab.evaluation.folds import held_out_fold, training_folds
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.importance import warn_if_too_good
from chalklab.evaluation.inputs import Encoding, Inputs, input_of
from chalklab.evaluation.metrics import HEADLINE, METRICS, confusion
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.promise import describe_promise
from chalklab.evaluation.settings import (
    GUARD_KEYS,
    SCORING_KEYS,
    DataSettings,
    ProblemSettings,
    RunSettings,
)
from chalklab.evaluation.tasks import CLASSIFICATION, REGRESSION
from chalklab.features.encoder import NumericColumns, TableEncoder
from chalklab.features.roles import is_whole
from chalklab.features.vectorizer import TextVectorizer
from chalklab.models.balancing import unwrapped
from chalklab.models.base import predict_with_probabilities
from chalklab.models.weights import takes_weights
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
    places: dict[str, Indices]  # of the `train` rows in the problem, and of any `test` rows

    @classmethod
    def fit(cls, settings: RunSettings, dataset: Dataset, saved: Path | None = None) -> "Run":
        """Fit the model, unless `saved` holds it already."""
        estimator = build(settings.model, settings.seed)
        with _in_config_terms():
            problem = _problem(settings, dataset, estimator)
            scored = held_out_fold(problem).test
        if problem.takes_weights and not takes_weights(estimator):
            raise ChalklabError(
                f"The model {settings.model_name} takes no weights, which data.weight, "
                "data.exposure or a very large data.frequency needs."
            )
        encoding = _encoding(settings, problem, estimator)
        encoding = replace(encoding, max_rows=settings.data.max_rows(problem.training_rows))
        candidate = Candidate("model", settings.model_name, estimator, encoding)
        comparison = _comparison(settings, problem.task.kind)
        candidate = candidate.adapted(problem, comparison["balance"] if comparison else False)
        if saved is not None and saved.exists():
            model = load_model(saved, needs_trust(saved))  # the project's own config made it
            model = TablePipeline.of(model, problem.answering)  # these rows are read already
        else:
            with blaming(settings.name):
                tuned = tune(problem, [candidate], problem.training)[candidate.name].candidate
                training = Training.of(problem, encoding, problem.training)
                model = training.pipeline(training.fit(tuned, {}))
        sample = problem.sampled(problem.training, encoding.max_rows)
        # A slice, unlike a list of all the rows, lets runs share one copy of a corpus.
        trained = slice(problem.training_rows) if isinstance(sample, slice) else sample
        train, test = (_subset(problem, r) for r in (trained, scored))
        places = {"train": problem.training[sample]} | ({"test": scored} if len(scored) else {})
        held_out = test if len(scored) else None
        return cls(settings, dataset, problem, candidate, train, held_out, model, places)

    def save(self, path: Path, validation: CrossValidation | None = None) -> str | None:
        """Save the model, or return why that cannot be done. Its scores stand either way.

        Its intervals come from the errors in `validation`, or else on the held-out rows.
        """
        problem = self.problem
        about = describe(problem, self.dataset) | describe_statistic(self.model)
        if self.test:  # a sweep's validation score is the best of many, and so no promise
            rows = self.places["test"]
            with blaming(self.settings.name):
                found = predict_rows(problem, self.model, rows)
            about |= describe_promise(problem.scored(rows), found)
            about |= describe_errors(problem, rows, found)
        if validation:
            found = validation.predictions[self.candidate.name]
            about |= describe_errors(problem, validation.rows, found)
        return save_fitted(self.model, path, about)

    def result(self) -> dict[str, Any]:
        """Return the settings, the scores under `train` and `test`, and how the fit went."""
        notes, problem = list(self.notes), self.problem
        with blaming(self.settings.name):
            parts = {name: self._part([(problem, rows)]) for name, rows in self.places.items()}
            if self.test and (outliers := problem.outliers):
                without, metric = parts["test"]["scores"], problem.metric
                both = [(problem, self.places["test"]), (outliers, outliers.training)]
                parts["test"] = self._part(both)
                notes.append(
                    f"The held-out scores do include {counted(len(outliers.y), 'row')} whose "
                    f"target is an outlier. If that is an error in the data, the {metric.title} "
                    f"is {metric.written(without[metric.name])}."
                )
        return {
            "settings": asdict(self.settings),
            "origin": self.dataset.origin,
            "features": list(problem.roles),
            "notes": notes,
            "task": self.task,
            "parts": parts,
            "stopped": [str(reason) for reason in getattr(self.estimator, "stop_reasons_", [])],
            "updates": list(getattr(self.estimator, "n_updates_", [])),
            "cost": _cost_curve(self.estimator),
        }

    def cross_validate(self, folds: int | None = None) -> CrossValidation:
        """Predict folds of the training rows, beside the baseline. Held-out rows play no part."""
        with _in_config_terms():
            cut = training_folds(self.problem, folds or self.problem.settings.folds)
        with blaming(self.settings.name):
            max_rows = self.settings.data.max_rows(max(len(fold.train) for fold in cut))
            encoding = replace(self.candidate.encoding, max_rows=max_rows)
            both = [
                baseline_for(self.problem, encoding),
                replace(self.candidate, encoding=encoding),
            ]
            failures: dict[str, str] = {}
            choices = validate_grids(self.problem, both, cut, failures)
            if len(choices) < len(both):
                raise ChalklabError(next(iter(failures.values())))
            found = CrossValidation.of_tuning(self.problem, cut, choices)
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
        """The model itself, without any rule that decides between the classes for it."""
        is_wrapped = self.candidate.balanced or self.candidate.threshold
        return unwrapped(self.model[-1]) if is_wrapped else self.model[-1]

    @property
    def task(self) -> str:
        return self.problem.task.kind

    @property
    def classifies(self) -> bool:
        return self.problem.task.classifies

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

    def _part(self, pieces: list[tuple[Problem, Indices]]) -> dict[str, Any]:
        """Score the model and the baseline on some rows of the problem, and of its outliers."""
        problem, task, trained = self.problem, self.problem.task, self.places["train"]
        constant = baseline_for(problem, self.candidate.encoding).build({})
        fit_rows(problem, constant, trained[:, None], trained)  # it looks at no feature
        y = np.concatenate([each.y[rows] for each, rows in pieces])
        found = Predictions.joined(predict_rows(each, self.model, rows) for each, rows in pieces)
        usual = Predictions.joined(
            each.predictions(rows, constant, predict_with_probabilities(constant, rows[:, None]))
            for each, rows in pieces
        )
        scores, baseline = problem.scores(y, found), problem.scores(y, usual)
        if not self.settings.comparison:  # no one has asked about a positive class
            for each in (scores, baseline):
                for name in [name for name in each if METRICS[name].needs == "costs"]:
                    del each[name]
        counts = confusion(task.classes, y, found.predicted) if task.classifies else None
        return {"rows": len(y), "scores": scores, "baseline": baseline, "confusion": counts}


def _subset(problem: Problem, rows: Indices | slice) -> Subset:
    table = problem.table.iloc[rows]
    if problem.exposure is not None:
        table = table.assign(**{str(problem.settings.exposure): problem.exposure[rows]})
    return Subset(table, problem.targets(rows))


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
    scoring: dict[str, Any] = {"task": task, "metric": HEADLINE[task]}
    if task == REGRESSION and (data.guards or data.exposure):
        scoring["metric"] = "auto"
    if comparison := _comparison(settings, task):
        scoring = {key: comparison[key] for key in SCORING_KEYS} | {"task": task}
    asked = ProblemSettings(data.target, seed=settings.seed, **scoring, **data.for_guards)
    problem = make_problem(dataset, asked, data=data)
    column = dataset.table[problem.settings.target]
    if task == CLASSIFICATION and column.dtype.kind == "f" and data.positive is None:
        labels = problem.classes[np.unique(problem.y[problem.training])]
        if len(labels) > 2 and not is_whole(labels.astype(float)):
            model = f"The model {settings.model_name}"
            raise ChalklabError(f"{model} predicts classes, but {column.name!r} holds numbers.")
    return problem


def _comparison(settings: RunSettings, task: str) -> dict[str, Any] | None:
    """Return how the dataset's comparison scores, unless that is for the other kind of model."""
    if (given := settings.comparison) is None:
        return None
    asked = {given["task"], CLASSIFICATION if given["positive"] or given["cost"] else "auto"}
    if given["metric"] in METRICS:
        asked.add(METRICS[given["metric"]].task.kind)
    return given if asked <= {"auto", task} else None


def _encoding(settings: RunSettings, problem: Problem, estimator: Any) -> Encoding:
    """Give the model the input that it asks for, or else the one that `data.kind` stands for."""
    compared = settings.data.kind == "table" and (settings.comparison or {}).get("input")
    if form := compared or settings.model.get(INPUT) or input_of(estimator):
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
        yield
    except SettingError as error:
        is_data = error.key in vars(DataSettings())
        section = "data" if is_data else "validation" if error.key == "metric" else "comparison"
        raise SettingError(f"{section}.{error.key}", _config_keys(error.problem)) from None
    except ChalklabError as error:
        raise ChalklabError(_config_keys(str(error))) from None


def _config_keys(text: str) -> str:
    """The guards speak of `compare`'s options, which are keys of `data` here."""
    text = re.sub(r"--metric (?!overrules)", "validation.metric=", text)
    text = text.replace("--metric", "validation.metric")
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
