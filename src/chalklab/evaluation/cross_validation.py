"""The one held-out loop, for tuning, sweeps and comparisons. No score comes from rows it fitted."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.errors import one_line
from chalklab.evaluation.fitting import Candidate, Setting, Training
from chalklab.evaluation.folds import Fold, inner_folds, is_tuned_in_full
from chalklab.evaluation.inference import LEVEL, Estimate, Sample
from chalklab.evaluation.inputs import Encoding
from chalklab.evaluation.limits import FORKED_BYTES
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.selection import Contender, choose_best, contenders
from chalklab.evaluation.settings import BASELINE
from chalklab.evaluation.two_classes import at_threshold, cheapest_threshold
from chalklab.features.roles import TEXT
from chalklab.forks import map_forked, usable_processes
from chalklab.models.base import predict_with_probabilities
from chalklab.models.tuning import HasPath, predict_path, ranked

FEW_CANDIDATES, FEW_CELLS = 3, 10_000  # so little work is over before a fork pays off
RACING_ROWS = 300  # held out, before any setting is dropped
MIN_GAIN = 0.001  # as a fraction of the loss

Trial = tuple[str, int]  # a candidate's name, and a place in its grid
Failures = dict[str, str]  # a candidate's name -> its first error
Models = dict[str, tuple[Pipeline, Setting]]  # by name, each with the setting that it was given


class Tuned(NamedTuple):
    candidate: Candidate  # with its best setting first, and its threshold
    inner: Predictions | None = None  # for the folds that it was tuned on


@dataclass
class CrossValidation:
    problem: Problem
    folds: list[Fold]
    candidates: dict[str, Candidate]  # those that worked in every fold
    choices: list[dict[str, Tuned]]  # for each fold
    predictions: dict[str, Predictions]  # for `rows`
    failures: Failures = field(default_factory=dict)
    models: Models = field(default_factory=dict)  # if they were kept

    @classmethod
    def of_tuning(
        cls, problem: Problem, folds: list[Fold], choices: dict[str, Tuned]
    ) -> "CrossValidation":
        """Return the validation on which these choices were made."""
        found = {name: each.inner for name, each in choices.items() if each.inner is not None}
        candidates = {name: each.candidate for name, each in choices.items()}
        return cls(problem, folds, candidates, [choices] * len(folds), found)

    @cached_property
    def rows(self) -> Indices:
        """The scored rows, fold by fold."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def fold_numbers(self) -> Indices:
        """The fold that scored each of `rows`, from 0."""
        return np.arange(len(self.folds)).repeat([len(fold.test) for fold in self.folds])

    @property
    def y(self) -> Any:
        return self.sample.y

    @cached_property
    def sample(self) -> Sample:
        return self.problem.scored(self.rows, len(self.folds))

    @cached_property
    def contenders(self) -> dict[str, Contender]:
        return contenders(self.sample, self.predictions)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Each model's score in the deciding metric."""
        return {name: each.deciding for name, each in self.contenders.items()}

    def within_training(self) -> "CrossValidation":
        """Return the validation that tuned the first fold's models."""
        folds = inner_folds(self.problem, self.folds[0].train)
        return self.of_tuning(self.problem, folds, {n: self.choices[0][n] for n in self.candidates})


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
    # The first job's models are kept. A test set's one fold trains on all those rows already.
    refits = [Fold(problem.training, problem.training[:0])]
    jobs = refits + folds if keep_models and not problem.has_test else folds

    def work(job: Fold) -> tuple[dict[str, Tuned], dict[Trial, Predictions], Failures]:
        def fit(training: Training, candidate: Candidate) -> Iterator[_Fitted]:
            model, setting = training.fit_first(candidate)
            if keep_models and job is jobs[0]:  # which is never in a fork
                models[candidate.name] = training.pipeline(model), setting
            yield _Fitted.single(0, model)

        working = [each for each in candidates if each.name not in failures]
        choices = tune(problem, working, job.train, every=len(folds) == 1)
        tuned = [choice.candidate for choice in choices.values()]
        return choices, _predict_fold(problem, tuned, job, fit, failures), dict(failures)

    processes = _processes(problem, candidates) if keep_models else 1
    done = map_forked(work, jobs, processes, advance)[-len(folds) :]
    choices, parts, failed = map(list, zip(*done, strict=True))
    errors = ChainMap(failures, *failed)
    failures = {each.name: errors[each.name] for each in candidates if each.name in errors}
    working = {each.name: each for each in candidates if each.name not in failures}
    joined = {name: Predictions.joined(part[name, 0] for part in parts) for name in working}
    kept = {name: pair for name, pair in models.items() if name in working}
    return CrossValidation(problem, folds, working, choices, joined, failures, kept)


def _processes(problem: Problem, candidates: Sequence[Candidate]) -> int:
    """Fork only where memory allows and the models are known to be fork-safe, unlike a GPU's."""
    parts = [p for c in candidates for p in (c.estimator, *c.estimator.get_params().values())]
    packages = {type(part).__module__.partition(".")[0] for part in parts}
    if not packages <= {"builtins", "chalklab", "numpy", "sklearn"}:
        return 1
    rows = problem.training_rows
    cells = max(min(rows, each.max_rows or rows) * each.encoding.width for each in candidates)
    if len(candidates) <= FEW_CANDIDATES and cells < FEW_CELLS:
        return 1
    texts = problem.table[[name for name, role in problem.roles.items() if role == TEXT]]
    # A fit holds about three copies of its matrix, and counting words takes far more than the text.
    needed = 3 * 8 * cells + 15 * int(texts.memory_usage(deep=True, index=False).sum())
    return min(usable_processes(), FORKED_BYTES // needed)


def tune(
    problem: Problem, candidates: Sequence[Candidate], rows: Indices, every: bool = False
) -> dict[str, Tuned]:
    """Choose each candidate's setting and threshold on inner folds of `rows`.

    With `every`, measure those that have nothing to choose too.
    """
    tuned = [each for each in candidates if len(each.grid) > 1 or each.threshold or every]
    folds = inner_folds(problem, rows) if tuned else []
    # Along time, one period says too little of the others to drop a setting by.
    races = problem.times is None and not is_tuned_in_full(problem, rows)
    choices = {each.name: Tuned(each) for each in candidates}
    return choices | validate_grids(problem, tuned, folds, {}, races=races)


def validate_grids(
    problem: Problem,
    candidates: Sequence[Candidate],
    folds: list[Fold],
    failures: Failures,
    *,
    races: bool = False,
) -> dict[str, Tuned]:
    """Predict the folds with every setting, and return each candidate at its best one.

    With `races`, the settings that cannot win are dropped after each fold.
    """
    places = {each.name: list(range(len(each.grid))) for each in candidates}  # still in the race
    fit, parts, choices = partial(_fit_settings, places, failures), [], {}
    for count, fold in enumerate(folds, 1):
        parts.append(_predict_fold(problem, candidates, fold, fit, failures))
        rows, is_last = np.concatenate([each.test for each in folds[:count]]), count == len(folds)
        if not is_last and not (races and len(rows) >= RACING_ROWS):
            continue
        scored = problem.scored(rows, len(folds) if is_last else 1)
        for candidate in candidates:
            name, sample = candidate.name, scored.under(candidate.tuned_by or problem.task.metric)
            found = {
                at: Predictions.joined(part[name, at] for part in parts)
                for at in places[name]
                if all((name, at) in part for part in parts)
            }
            if found and is_last:
                choices[name] = _at_its_best(sample, candidate, found)
            elif found:
                places[name] = _still_in_the_race(sample, found)
    return choices


def _still_in_the_race(sample: Sample, found: dict[int, Predictions]) -> list[int]:
    """Return the leading setting's place, and those that may yet gain on it by enough to matter."""
    # Log loss is far steadier than a count of errors, and it settles their ties in the end.
    is_steadier = sample.metric.task.classifies and all(e.has_probabilities for e in found.values())
    sample = sample.proper if is_steadier else sample
    scores = sample.estimates(found)
    leader = ranked({at: each.mean for at, each in scores.items()})[0]
    return [
        at
        for at, each in scores.items()
        if at == leader or sample.p_value(scores[leader], each.scaled(1 + MIN_GAIN)) >= LEVEL / 2
    ]


def _at_its_best(sample: Sample, candidate: Candidate, found: dict[int, Predictions]) -> Tuned:
    thresholds = dict.fromkeys(found, candidate.threshold)
    if candidate.threshold and (costs := sample.metric.task.costs) and candidate.name != BASELINE:
        for at, each in found.items():
            cut = cheapest_threshold(sample.y, each, costs)
            thresholds[at] = candidate.threshold[0], cut
            found[at] = at_threshold(sample.y, each, costs, cut)
    best = choose_best(sample, contenders(sample, found)).key if len(found) > 1 else min(found)
    grid = [candidate.grid[at] for at in dict.fromkeys([best, *range(len(candidate.grid))])]
    return Tuned(replace(candidate, grid=grid, threshold=thresholds[best]), found[best])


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
        most = max(each.max_rows or len(fold.train) for each in sharing)
        training, fitted = Training.of(problem, encoding, problem.sample(fold.train, most)), []
        for candidate in sharing:
            with _noting_failure(candidate.name, failures):
                fitted += [(candidate.name, each) for each in fit(training, candidate)]
        for rows, X in training.blocks(fold.test):
            for name, (places, model, answer) in fitted:
                with _noting_failure(name, failures):
                    for place, answers in zip(places, answer(X), strict=True):
                        parts[name, place].append(problem.predictions(rows, model, answers))

    for encoding in dict.fromkeys(each.encoding for each in candidates):
        predict(encoding, [each for each in candidates if each.encoding is encoding])
    joined = {trial: Predictions.joined(blocks) for trial, blocks in parts.items() if blocks}
    return {trial: each for trial, each in joined.items() if len(each.predicted) == len(fold.test)}


def _fit_settings(
    places: dict[str, list[int]], failures: Failures, training: Training, candidate: Candidate
) -> Iterator[_Fitted]:
    estimator = candidate.estimator
    if isinstance(estimator, HasPath) and list(candidate.grid[0]) == [estimator.path_setting]:
        yield _whole_path(training, candidate, estimator.path_setting)
        return
    for place in places[candidate.name]:
        with _noting_failure(candidate.name, failures):  # the other settings may still work
            yield _Fitted.single(place, training.fit(candidate, candidate.grid[place]))


def _whole_path(training: Training, candidate: Candidate, key: str) -> _Fitted:
    """Fit once, at the largest value that the rows allow, and answer for the smaller ones too."""
    largest_first = sorted(candidate.grid, key=lambda setting: -setting[key])
    model, fitted = training.fit_first(replace(candidate, grid=largest_first))
    values = {at: each[key] for at, each in enumerate(candidate.grid) if each[key] <= fitted[key]}
    return _Fitted(list(values), model, lambda X: predict_path(model, X, list(values.values())))


@contextmanager
def _noting_failure(name: str, failures: Failures) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # anyone's estimator can raise anything
        failures.setdefault(name, one_line(error))
