"""What a model's file says of its problem, so that new rows are read, judged and joined back."""

from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.data.dataset import Dataset, kinds
from chalklab.evaluation.guards.identifiers import IDENTIFIER
from chalklab.evaluation.problem import Problem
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
    }
    about |= {key: value for key, value in optional.items() if value} | problem.task.bounds
    return plain(about | {"target": settings.target, "task": settings.task})


def describe_errors(problem: Problem, rows: Indices, predicted: Floats) -> dict[str, Any]:
    """Return what intervals need, from a regression model's answers for rows that it never saw."""
    if problem.task.classifies or not len(rows):
        return {}
    order = np.argsort(rows)
    chosen = order[problem.sampled(rows[order], intervals.MOST_ROWS)]
    table, actual = problem.table.iloc[rows[chosen]], problem.y[rows[chosen]]
    return {"errors": intervals.calibrate(table, problem.roles, actual, predicted[chosen])}


def _identifiers(problem: Problem, table: pd.DataFrame) -> list[str]:
    """Name the columns that say which row is which, though no model uses them."""
    settings, left_out = problem.settings, problem.findings.left_out

    def is_key(name: str) -> bool:
        if name in settings.drop:
            return bool(table[name].dtype.kind in "iuO" and table[name].is_unique)
        return left_out[name] == IDENTIFIER or name in (settings.group, settings.time)

    return [name for name in table if name in left_out and is_key(name)]
