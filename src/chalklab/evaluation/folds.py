"""Which rows train and which are scored. Outer and inner folds obey the same guards."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from chalklab.arrays import Indices
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.evaluation.guards.duplicates import first_rows
from chalklab.evaluation.limits import FULLY_TUNED_ROWS, TUNING_ROWS, VALIDATED_ROWS
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.splitting import split_into_folds
from chalklab.seeds import derive_seed

INNER_FOLDS = 5


class Fold(NamedTuple):
    train: Indices
    test: Indices


def outer_folds(problem: Problem) -> list[Fold]:
    """Return the folds that give a comparison's scores."""
    if problem.has_test:
        return [held_out_fold(problem)]
    return training_folds(problem, problem.settings.folds)


def held_out_fold(problem: Problem) -> Fold:
    """Set the training rows against those of the test rows that are new, and note the others."""
    test = np.arange(problem.training_rows, len(problem.y))
    fold = _without_known_rows(problem, problem.training, test)
    if len(test) and not len(fold.test):
        raise ChalklabError(
            "Every test row repeats a training row or its group, so none is left to score. "
            "If equal rows are separate cases, say so with --repeats independent."
        )
    if known := len(test) - len(fold.test):
        problem.findings.notes.append(
            f"Did not score {counted(known, 'test row')} with a duplicate, or a member of the "
            "same group, among the training rows."
        )
    return fold


def training_folds(problem: Problem, count: int) -> list[Fold]:
    """Return folds of all the training rows, and note the rows that none of them scores."""
    settings, notes = problem.settings, problem.findings.notes
    folds = cut_folds(problem, problem.training, count, settings.seed)
    if len(folds) < 2:
        raise ChalklabError(
            "The rows cannot be split: too few differ in their values, group or time. "
            "If equal rows are separate cases, say so with --repeats independent."
        )
    if len(folds) < count:
        notes.append(f"The rows can be split into only {len(folds)} folds, not {count}.")
    if unscored := problem.training_rows - sum(len(fold.test) for fold in folds):
        later = ", and later ones of a group already seen" if settings.group else ""
        notes.append(f"Used {counted(unscored, 'row')} only for training: the earliest{later}.")
    return folds


def is_tuned_in_full(problem: Problem, train: Indices) -> bool:
    """Return whether a model of these rows, which will be saved, is tuned just as by a sweep."""
    return len(train) == problem.training_rows <= FULLY_TUNED_ROWS


def inner_folds(problem: Problem, train: Indices) -> list[Fold]:
    """Return folds of the training rows to tune on. Many rows need only one."""
    if is_tuned_in_full(problem, train):
        return cut_folds(problem, train, problem.settings.folds, problem.settings.seed)
    seed = derive_seed(problem.settings.seed, "inner folds")
    folds = cut_folds(problem, problem.sample(train, TUNING_ROWS), INNER_FOLDS, seed)[::-1]
    validated = np.cumsum([len(fold.test) for fold in folds])
    return folds[: np.searchsorted(validated, VALIDATED_ROWS) + 1]


def describe_folds(problem: Problem, folds: list[Fold]) -> str:
    if problem.has_test:
        return "a separate test set"
    if problem.settings.time:
        return f"{len(folds)} folds in the order of {problem.settings.time!r}"
    stratified = "stratified " if problem.task.classifies else ""
    grouped = f", grouped by {problem.settings.group!r}" if problem.settings.group else ""
    return f"{len(folds)} {stratified}folds{grouped}"


def cut_folds(problem: Problem, rows: Indices, count: int, seed: int) -> list[Fold]:
    if problem.times is not None:
        return _forward(problem, rows, problem.times[rows], count)
    # Whole clusters are dealt out. Without any, these are scikit-learn's own folds.
    clusters = pd.factorize(problem.clusters[rows])[0]
    y = problem.y[rows[first_rows(clusters)]]
    if (count := min(count, len(y))) < 2:
        return []
    strata = problem.task.strata(y)
    fold_of = np.empty(len(y), np.intp)
    for number, (_, held_out) in enumerate(split_into_folds(len(y), strata, count, seed)):
        fold_of[held_out] = number
    fold_of = fold_of[clusters]
    return [Fold(rows[fold_of != number], rows[fold_of == number]) for number in range(count)]


def _forward(problem: Problem, rows: Indices, times: np.ndarray, count: int) -> list[Fold]:
    """Train on the past and score what follows. Rows of one moment stay together."""
    moments = np.unique(times)
    if (count := min(count, len(moments) - 1)) < 2:
        return []
    folds = []
    for _, later in TimeSeriesSplit(count).split(moments):
        start, end = moments[later[[0, -1]]]
        test = rows[(times >= start) & (times <= end)]
        folds.append(_without_known_rows(problem, rows[times < start], test))
    return [fold for fold in folds if len(fold.test)]


def _without_known_rows(problem: Problem, train: Indices, test: Indices) -> Fold:
    return Fold(train, test[~np.isin(problem.clusters[test], problem.clusters[train])])
