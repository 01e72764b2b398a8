"""Nested cross-validation: every score comes from rows that neither fitting nor tuning saw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from chalklab.errors import ChalklabError
from chalklab.evaluation.comparison.candidates import Candidate, candidates_for
from chalklab.evaluation.comparison.folds import Fold, outer_folds
from chalklab.evaluation.comparison.problem import Problem, Rows
from chalklab.evaluation.comparison.training import Answers, Encoded, by_view
from chalklab.evaluation.comparison.tuning import Choice, tune


@dataclass
class Validation:
    problem: Problem
    folds: list[Fold]
    candidates: list[Candidate]  # those that could be fitted in every fold
    choices: list[dict[str, Choice]]  # for each fold
    answers: dict[str, Answers]  # for `rows`

    @property
    def rows(self) -> Rows:
        """The scored rows, fold by fold."""
        return np.concatenate([fold.test for fold in self.folds])

    def candidate(self, name: str) -> Candidate:
        return next(each for each in self.candidates if each.name == name)


def validate(problem: Problem, advance: Callable[[], Any] = lambda: None) -> Validation:
    """Tune, fit and score every suitable model in each outer fold, calling `advance` after each."""
    folds, candidates = outer_folds(problem), candidates_for(problem)
    choices, answers = [], []
    for fold in folds:
        choices.append(tune(problem, candidates, fold.train))
        answered: dict[str, Answers] = {}
        for encoded, models in _fit_all(problem, candidates, choices[-1], fold.train):
            answered |= encoded.answer(models, fold.test)
        answers.append(answered)
        candidates = [each for each in candidates if each.name in answered]
        advance()
    if len(candidates) < 2:
        raise ChalklabError(f"No model can be fitted. {problem.findings.notes[-1]}")
    joined = {each.name: Answers.joined(part[each.name] for part in answers) for each in candidates}
    return Validation(problem, folds, candidates, choices, joined)


def refit(validation: Validation) -> tuple[dict[str, Pipeline], dict[str, Choice]]:
    """Tune and fit the models to keep, on all training rows."""
    problem, candidates = validation.problem, validation.candidates
    rows = problem.training
    choices = validation.choices[0] if problem.has_test else tune(problem, candidates, rows)
    pipelines = {
        name: Pipeline([("encode", encoded.encoder), ("model", model)])
        for encoded, models in _fit_all(problem, candidates, choices, rows, labelled=True)
        for name, model in models.items()
    }
    return pipelines, choices


def _fit_all(
    problem: Problem,
    candidates: list[Candidate],
    choices: dict[str, Choice],
    rows: Rows,
    labelled: bool = False,
) -> Iterator[tuple[Encoded, dict[str, Any]]]:
    for encoded, sharing in by_view(problem, candidates, rows):
        models = {}
        for candidate in sharing:
            try:
                setting = choices[candidate.name].setting
                models[candidate.name] = encoded.fit(candidate, setting, labelled)
            except ChalklabError as error:
                problem.findings.notes.append(f"Left out {candidate.title}: {error}")
        yield encoded, models
