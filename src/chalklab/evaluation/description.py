"""What a model's file says of its problem, so that new rows are read, judged and joined back."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.data.dataset import Dataset, kinds
from chalklab.evaluation.guards.identifiers import IDENTIFIER
from chalklab.evaluation.inference import Sample, effective_sample_size
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.promise import promise_of
from chalklab.evaluation.tasks import COUNTS
from chalklab.files import plain
from chalklab.prediction import intervals
from chalklab.prediction.profile import profile_of


def describe(problem: Problem, dataset: Dataset) -> dict[str, Any]:
    """Return what all the models of a problem share. docs/model-format.md explains each key."""
    settings, training = problem.settings, problem.table.iloc[: problem.training_rows]
    about: dict[str, Any] = {"columns": kinds(problem.table), "dialect": dataset.dialect}
    optional = {
        "codes": problem.findings.codes,
        "identifiers": _identifiers(problem, dataset.table) if dataset.kind == "table" else [],
        "profile": profile_of(training, problem.roles),
        "weight": settings.weight,
        "frequency": settings.frequency,
        "counts": problem.task.name == COUNTS,
        "scoring": problem.task.to_plain(),
    }
    about |= {key: value for key, value in optional.items() if value} | problem.answering
    return plain(about | {"target": settings.target, "task": settings.task})


def describe_model(
    problem: Problem, model: Any, rows: Indices, found: Predictions, sample: Sample
) -> dict[str, Any]:
    """Return what is one model's own, from its answers for rows that it never saw."""
    about: dict[str, Any] = {"statistic": "median"} if predicts_medians(model) else {}
    if (estimate := sample.estimates({0: found}).get(0)) and np.isfinite(estimate.mean):
        about["promised"] = promise_of(sample, estimate)
    if problem.task.classifies:
        return about
    order = np.argsort(rows)
    chosen = order[problem.sampled(rows[order], intervals.MOST_ROWS)]
    rows, weights = rows[chosen], found.weights[chosen]
    about["errors"] = intervals.calibrate(
        problem.table.iloc[rows],
        problem.roles,
        problem.y[rows],
        found.predicted[chosen],
        weights=weights * (effective_sample_size(weights) / weights.sum()),
        counts=problem.task.name == COUNTS,
        exposure=None if problem.exposure is None else problem.exposure[rows],
    )
    return about


def predicts_medians(model: Any) -> bool:
    """Tell from the settings of a model or its parts whether it was fitted to the median."""
    while isinstance(model, Pipeline):
        model = model[-1]
    if isinstance(model, DummyRegressor):
        return bool(model.strategy == "median")
    settings = model.get_params().items()
    return any(key.endswith("loss") and str(value) == "absolute_error" for key, value in settings)


def _identifiers(problem: Problem, table: pd.DataFrame) -> list[str]:
    """Name the columns that say which row is which: those that no model uses, and the time."""
    settings, left_out = problem.settings, problem.findings.left_out

    def is_key(name: str) -> bool:
        if name in settings.drop:
            return bool(table[name].dtype.kind in "iuO" and table[name].is_unique)
        return left_out[name] == IDENTIFIER or name == settings.group

    return [name for name in table if name == settings.time or (name in left_out and is_key(name))]
