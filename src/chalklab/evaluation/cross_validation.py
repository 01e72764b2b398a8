"""The held-out loop. Every score comes from rows that neither fitting nor tuning saw."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.errors import one_line
from chalklab.evaluation.fitting import (
    Candidate,
    Setting,
    Training,
    as_predictions,
)
from chalklab.evaluation.folds import Fold, inner_folds
from chalklab.evaluation.inference import LEVEL, Estimate, Sample, by_score
from chalklab.evaluation.inputs import Encoding
from chalklab.evaluation.limits import FORKED_BYTES
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE
from chalklab.evaluation.two_classes import cheapest_threshold
from chalklab.features.roles import TEXT
from chalklab.forks import map_forked, usable_processes
from chalklab.models.base import predict_with_probabilities

FEW_CANDIDATES, FEW_CELLS = 3, 10_000  # so little work is over before a fork pays off
RACING_ROWS = 300  # held out, before any setting is dropped
LEAST_GAIN = 0.001  # as a share of the loss

Trial = tuple[str, int]  # a candidate's name, and a place in its grid
Failures = dict[str, str]  # a candidate's name -> its first error
Models = dict[str, tuple[Pipeline, Setting]]  # by name, each with the setting that it was given


class Choice(NamedTuple):
    candidate: Candidate  # with its grid in order of merit
    inner: Predictions | None = None  # for the inner folds, if it was tuned


@dataclass
class CrossValidation:
    problem: Problem
    folds: list[Fold]
    candidates: dict[str, Candidate]  # those that worked in every fold
    choices: list[dict[str, Choice]]  # for each fold
    predictions: dict[str, Predictions]  # for `rows`
    failures: Failures
    models: Models  # if they were kept
    processes: int = 1  # that may share further work on these models

    @cached_property
    def rows(self) -> Indices:
        """The scored rows, fold by fold."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def y(self) -> Any:
        return self.problem.y[self.rows]

    @cached_property
    def sample(self) -> Sample:
        """The scored rows, as the tests see them."""
        problem = self.problem
        by_period = problem.times is not None and not problem.settings.group
        clusters = problem.periods(self.rows) if by_period else problem.clusters[self.rows]
        return Sample(problem.metric, self.y, pd.factorize(clusters)[0], len(self.folds))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Each model's score in the deciding metric."""
        return self.sample.estimates(self.predictions)

    def within_training(self) -> "CrossValidation":
        """Return the validation that tuned the first fold's models."""
        choices = {name: self.choices[0][name].inner for name in self.candidates}
        inner = {name: found for name, found in choices.items() if found is not None}
        folds = inner_folds(self.problem, self.folds[0].train)
        return replace(self, folds=folds, choices=[], predictions=inner)


def cross_validate(
    problem: Problem,
    candidates: Sequence[Candidate],
    folds: list[Fold],
    advance: Callable[[], Any] = lambda: None,
    *,
    keep_models: bool = False,
) -> CrossValidation:
    """Tune, fit and predict in each fold. A candidate that fails drops out, and the rest go on.

    With `keep_models`, also tune and fit on all training rows.
    """
    failures, models = Failures(), Models()
    # The first task's models are kept. A test set's one fold trains on all those rows already.
    needs_refit = keep_models and not problem.has_test
    tasks = [Fold(problem.training, problem.training[:0])] * needs_refit + folds

    def work(task: int) -> tuple[dict[str, Choice], dict[Trial, Predictions], Failures]:
        def fit(training: Training, candidate: Candidate) -> Iterator[_Fitted]:
            model, setting = training.fit_first(candidate)
            if keep_models and task == 0:  # which is never in a fork
                models[candidate.name] = training.pipeline(model), setting
            yield _Fitted.single(0, model)

        working = [each for each in candidates if each.name not in failures]
        choices = tune(problem, working, tasks[task].train, every=len(folds) == 1)
        tuned = [choice.candidate for choice in choices.values()]
        return choices, _predict_fold(problem, tuned, tasks[task], fit, failures), dict(failures)

    processes = _processes(problem, candidates) if keep_models else 1
    done = map_forked(work, len(tasks), processes, advance)[needs_refit:]
    choices, parts, failed = map(list, zip(*done, strict=True))
    errors = ChainMap(failures, *failed)
    failures = {each.name: errors[each.name] for each in candidates if each.name in errors}
    working = {each.name: each for each in candidates if each.name not in failures}
    joined = {name: Predictions.joined(part[name, 0] for part in parts) for name in working}
    kept = {name: pair for name, pair in models.items() if name in working}
    return CrossValidation(problem, folds, working, choices, joined, failures, kept, processes)


def _processes(problem: Problem, candidates: Sequence[Candidate]) -> int:
    """Fork only where memory allows and the models are known to be fork-safe, unlike a GPU's."""
    parts = [p for c in candidates for p in (c.estimator, *c.estimator.get_params().values())]
    packages = {type(part).__module__.partition(".")[0] for part in parts}
    if not packages <= {"builtins", "chalklab", "numpy", "sklearn"}:
        return 1
    rows = problem.training_rows
    cells = max(min(rows, each.most_rows or rows) * each.encoding.width for each in candidates)
    if len(candidates) <= FEW_CANDIDATES and cells < FEW_CELLS:
        return 1
    texts = problem.table[[name for name, role in problem.roles.items() if role == TEXT]]
    # A fit holds about three copies of its matrix, and counting words takes far more than the text.
    needed = 3 * 8 * cells + 15 * int(texts.memory_usage(deep=True, index=False).sum())
    return min(usable_processes(), FORKED_BYTES // needed)


def tune(
    problem: Problem, candidates: Sequence[Candidate], rows: Indices, every: bool = False
) -> dict[str, Choice]:
    """Order each grid on inner folds of `rows`, and choose any threshold there.

    After each fold, the settings that cannot win are dropped. With `every`, measure a lone setting
    too.
    """
    choices = {each.name: Choice(each) for each in candidates}
    tuned = [each for each in candidates if len(each.grid) > 1 or each.threshold or every]
    folds = inner_folds(problem, rows) if tuned else []
    places = {each.name: list(range(len(each.grid))) for each in tuned}  # still in the race
    parts: list[dict[Trial, Predictions]] = []
    for count, fold in enumerate(folds, 1):
        parts.append(_predict_fold(problem, tuned, fold, partial(_fit_settings, places), {}))
        scored = np.concatenate([each.test for each in folds[:count]])
        # Along time, one period says too little of the others to drop a setting by.
        if count < len(folds) and (len(scored) < RACING_ROWS or problem.times is not None):
            continue
        y, clusters = problem.y[scored], pd.factorize(problem.clusters[scored])[0]
        for candidate in tuned:
            name, metric = candidate.name, METRICS[candidate.tuned_by or problem.settings.metric]
            found = {
                at: Predictions.joined(part[name, at] for part in parts)
                for at in sorted(places[name])
                if all((name, at) in part for part in parts)
            }
            places[name] = _contenders(Sample(metric.at(problem.stakes), y, clusters, 1), found)
            if count == len(folds) and places[name]:
                order = dict.fromkeys([*places[name], *range(len(candidate.grid))])
                ordered = replace(candidate, grid=[candidate.grid[at] for at in order])
                choices[name] = _with_threshold(problem, ordered, y, found[places[name][0]])
    return choices


def _contenders(sample: Sample, found: dict[int, Predictions]) -> list[int]:
    """Return the best setting's place, then those that may yet gain on it by enough to matter."""
    scores = {at: sample.estimate(sample.metric.losses(sample.y, p)) for at, p in found.items()}
    ranked = by_score(scores)
    return ranked[:1] + [
        at
        for at in ranked[1:]
        if sample.p_value(scores[ranked[0]], scores[at].scaled(1 + LEAST_GAIN)) >= LEVEL / 2
    ]


def _with_threshold(problem: Problem, candidate: Candidate, y: Any, found: Predictions) -> Choice:
    if candidate.threshold and (stakes := problem.stakes) and candidate.name != BASELINE:
        cut = cheapest_threshold(y, found, stakes)
        candidate = replace(candidate, threshold=(candidate.threshold[0], cut))
        called = stakes.probabilities(y, found) > cut
        found = found._replace(predicted=np.where(called, stakes.positive, 1 - stakes.positive))
    return Choice(candidate, found)


class _Fitted(NamedTuple):
    """A model that answers for one or more places in a grid."""

    places: list[int]
    model: Any
    answer: Callable[[Any], list[tuple[Any, Any]]]  # for each place, labels and probabilities

    @classmethod
    def single(cls, place: int, model: Any) -> "_Fitted":
        return cls([place], model, lambda X: [predict_with_probabilities(model, X)])


def _predict_fold(
    problem: Problem,
    candidates: Sequence[Candidate],
    fold: Fold,
    fit: Callable[[Training, Candidate], Iterator[_Fitted]],
    failures: Failures,
) -> dict[Trial, Predictions]:
    """Encode the fold once for each encoding in use, and hold only one matrix at a time."""
    parts: dict[Trial, list[Predictions]] = defaultdict(list)

    def predict(encoding: Encoding, sharing: list[Candidate]) -> None:
        most = max(each.most_rows or len(fold.train) for each in sharing)
        training, fitted = Training.of(problem, encoding, problem.sample(fold.train, most)), []
        for candidate in sharing:
            with _noting_failure(candidate.name, failures):
                fitted += [(candidate.name, each) for each in fit(training, candidate)]
        for rows, X in training.blocks(fold.test):
            for name, (places, model, answer) in fitted:
                with _noting_failure(name, failures):
                    for place, found in zip(places, answer(X), strict=True):
                        parts[name, place].append(as_predictions(problem, rows, model, *found))

    for encoding in dict.fromkeys(each.encoding for each in candidates):
        predict(encoding, [each for each in candidates if each.encoding is encoding])
    joined = {trial: Predictions.joined(blocks) for trial, blocks in parts.items() if blocks}
    return {trial: each for trial, each in joined.items() if len(each.predicted) == len(fold.test)}


def _fit_settings(
    places: dict[str, list[int]], training: Training, candidate: Candidate
) -> Iterator[_Fitted]:
    keys = list(candidate.grid[0])
    if len(keys) == 1 and hasattr(candidate.estimator, f"predict_each_{keys[0]}"):
        yield _whole_path(training, candidate, keys[0])
        return
    for place in places[candidate.name]:
        with _noting_failure(candidate.name, {}):  # the other settings may still work
            yield _Fitted.single(place, training.fit(candidate, candidate.grid[place]))


def _whole_path(training: Training, candidate: Candidate, key: str) -> _Fitted:
    """Fit once, for a model whose `predict_each_KEY` answers for every smaller value too."""
    largest_first = sorted(candidate.grid, key=lambda setting: -setting[key])
    model, fitted = training.fit_first(replace(candidate, grid=largest_first))
    values = {at: each[key] for at, each in enumerate(candidate.grid) if each[key] <= fitted[key]}
    inner = getattr(model, "model_", model)

    def answer(X: Any) -> list[tuple[Any, Any]]:
        if each := getattr(inner, f"predict_proba_each_{key}", None):
            return [(model.decide(table), table) for table in each(X, values.values())]
        if each := getattr(inner, f"predict_each_{key}", None):
            return [(predicted, None) for predicted in each(X, values.values())]
        return [predict_with_probabilities(model, X)] * len(values)  # the rows hold one class

    return _Fitted(list(values), model, answer)


@contextmanager
def _noting_failure(name: str, failures: Failures) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # anyone's estimator can raise anything
        failures.setdefault(name, one_line(error))
