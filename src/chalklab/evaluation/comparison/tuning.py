"""Choosing each model's settings on inner folds of its training rows."""

import math
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from chalklab.errors import ChalklabError
from chalklab.evaluation.comparison.candidates import Candidate, Setting
from chalklab.evaluation.comparison.folds import inner_folds
from chalklab.evaluation.comparison.problem import Problem, Rows
from chalklab.evaluation.comparison.training import (
    Answers,
    Encoded,
    answers_of,
    bare,
    by_view,
    from_probabilities,
)


class Choice(NamedTuple):
    setting: Setting
    loss: float  # on the inner folds, by the comparison's metric; infinite if it was not measured


def tune(problem: Problem, candidates: list[Candidate], rows: Rows) -> dict[str, Choice]:
    """Return each candidate's best setting. No row outside `rows` has any say."""
    # With a separate test set these losses also pick the best model, so all need one.
    tuned = [each for each in candidates if len(each.grid) > 1 or problem.has_test]
    folds = inner_folds(problem, rows)
    parts: dict[tuple[str, int], list[Answers]] = defaultdict(list)
    for fold in folds:
        for encoded, sharing in by_view(problem, tuned, fold.train):
            X = encoded.transform(fold.test)
            for candidate in sharing:
                for place, answers in _try_settings(candidate, encoded, X, fold.test).items():
                    parts[candidate.name, place].append(answers)

    choices = {each.name: Choice(each.grid[0], math.inf) for each in candidates}
    metric = problem.settings.metric
    for candidate in tuned if folds else ():
        y = problem.y[np.concatenate([fold.test for fold in folds])]
        complete = {
            place: Answers.joined(parts[candidate.name, place])
            for place in range(len(candidate.grid))
            if len(parts[candidate.name, place]) == len(folds)
        }
        losses = {
            p: each.mean_loss(candidate.tuned_by or metric, y) for p, each in complete.items()
        }
        if losses:
            least = min(losses.values()) * (1 + 1e-12)  # rounding must not break a tie
            place = next((place for place, loss in losses.items() if loss <= least), 0)
            loss = complete[place].mean_loss(metric, y)
            choices[candidate.name] = Choice(candidate.grid[place], loss)
    return choices


def _try_settings(candidate: Candidate, encoded: Encoded, X: Any, rows: Rows) -> dict[int, Answers]:
    """Return the answers under each setting that can be fitted, by its place in the grid."""
    if "k" in candidate.grid[0]:
        return _try_each_k(candidate, encoded, X, rows)
    answers = {}
    for place, setting in enumerate(candidate.grid):
        with suppress(ChalklabError):
            answers[place] = answers_of(encoded.fit(candidate, setting), X, encoded.problem, rows)
    return answers


def _try_each_k(candidate: Candidate, encoded: Encoded, X: Any, rows: Rows) -> dict[int, Answers]:
    """One search for the most neighbours answers for every k."""
    usable = {p: s["k"] for p, s in enumerate(candidate.grid) if s["k"] <= len(encoded.rows)}
    model = encoded.fit(candidate, {"k": 1})
    neighbours, ks = getattr(model, "model_", model), usable.values()
    if hasattr(neighbours, "predict_proba_each_k"):
        tables, y = neighbours.predict_proba_each_k(X, ks), encoded.problem.y[rows]
        answers = [from_probabilities(model, table, y) for table in tables]
    elif hasattr(neighbours, "predict_each_k"):
        answers = [bare(predicted) for predicted in neighbours.predict_each_k(X, ks)]
    else:  # the rows hold one class
        answers = [answers_of(model, X, encoded.problem, rows)] * len(ks)
    return dict(zip(usable, answers, strict=True))
