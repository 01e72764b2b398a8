"""What a model's file says of its problem, so that new rows are read, judged and joined back."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.data.dataset import Dataset, kinds
from chalklab.evaluation.guards.identifiers import IDENTIFIER
from chalklab.evaluation.inference import effective_sample_size
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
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
        "profile": profile_of(training, problem.roles, problem.findings.drifting),
        "weight": settings.weight,
        "frequency": settings.frequency,
        "counts": problem.task.name == COUNTS,
        "scoring": problem.task.to_plain(),
    }
    about |= {key: value for key, value in optional.items() if value} | problem.answering
    return plain(about | {"target": settings.target, "task": settings.task})


def describe_errors(problem: Problem, rows: Indices, found: Predictions) -> dict[str, Any]:
    """Return what intervals need, from a regression model's answers for rows that it never saw."""
    if problem.task.classifies:
        return {}
    order = np.argsort(rows)
    chosen = order[problem.sampled(rows[order], intervals.MAX_ROWS)]
    rows, weights = rows[chosen], found.weights[chosen]
    errors = intervals.calibrate(
        problem.table.iloc[rows],
        problem.roles,
        problem.y[rows],
        found.predicted[chosen],
        weights=weights * (effective_sample_size(weights) / weights.sum()),
        counts=problem.task.name == COUNTS,
        exposure=None if problem.exposure is None else problem.exposure[rows],
        clusters=problem.scored(rows).clusters,
    )
    return {"errors": errors}


def describe_statistic(model: Any) -> dict[str, Any]:
    """Tell from the settings of a model or its parts whether it was fitted to the median."""
    while isinstance(model, Pipeline):
        model = model[-1]
    losses = [str(value) for key, value in model.get_params().items() if key.endswith("loss")]
    is_constant = isinstance(model, DummyRegressor) and model.strategy == "median"
    return {"statistic": "median"} if is_constant or "absolute_error" in losses else {}


def _identifiers(problem: Problem, table: pd.DataFrame) -> list[str]:
    """Name the columns that say which row is which: those that no model uses, and the time."""
    settings, left_out = problem.settings, problem.findings.left_out

    def is_key(name: str) -> bool:
        if name in settings.drop:
            return bool(table[name].dtype.kind in "iuO" and table[name].is_unique)
        return left_out[name] == IDENTIFIER or name == settings.group

    return [name for name in table if name == settings.time or (name in left_out and is_key(name))]
