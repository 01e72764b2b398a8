"""How the leading model errs: by threshold, in its probabilities, and with fewer rows."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from chalklab.evaluation.comparison import insights
from chalklab.evaluation.comparison.details import (
    CalibrationCurve,
    Details,
    LearningCurve,
    Mistakes,
    Outcome,
    Thresholds,
    Values,
)
from chalklab.evaluation.comparison.effects import effects_of
from chalklab.evaluation.comparison.results import Standing, Verdict
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Training, predict_rows
from chalklab.evaluation.importance import last_folds, permutation_importance
from chalklab.evaluation.inference import LEVEL
from chalklab.evaluation.metrics import confusion, labels_of
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE
from chalklab.evaluation.tasks import Costs

MISTAKES, SHOWN_COLUMNS = 10, 6
CURVE_FRACTIONS, CURVE_MIN_ROWS, CURVE_MAX_ROWS = (1 / 4, 1 / 2, 1), 15, 20_000
SCORED_ROWS, FEW_SCORED_ROWS = 5_000, 500
BINS, BIN_ROWS = 10, 20
THRESHOLDS = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
CURVE_POINTS = 150


def find_details(validation: CrossValidation, verdict: Verdict, models: dict[str, Any]) -> Details:
    problem, y = validation.problem, validation.y
    ranked = [each for each in verdict.standings if each.name != BASELINE]
    if verdict.best.name == BASELINE:
        ranked.sort(key=lambda each: not each.beats_baseline)
    name = ranked[0].name
    found = Details(name, y, validation.predictions[name].predicted)
    with found.attempt("effects"):
        found.effects = effects_of(problem)
    if verdict.beats_baseline:  # or there is only noise to explain
        found.readable = name if verdict.readable == BASELINE else verdict.readable
        _explain(found, validation, ranked, models)
    with found.attempt("learning curve"):
        found.learning_curve = _learning_curve(validation, name, models[name])
    found.mistakes = _mistakes(validation, name, _leading_columns(found, list(problem.roles)))
    if not problem.task.classifies:
        return found
    found.confusion = confusion(problem.classes, y, found.predicted)
    found.confusion["labels"] = [*map(str, found.confusion["labels"])]
    if scorers := [each for each in ranked if validation.predictions[each.name].has_probabilities]:
        found.calibration = _calibration(validation, scorers[0])
        if problem.task.costs and np.ptp(y):
            found.thresholds = _thresholds(validation, scorers[0], problem.task.costs)
    return found


def _explain(
    found: Details, validation: CrossValidation, ranked: list[Standing], models: dict[str, Any]
) -> None:
    problem = validation.problem
    with found.attempt("terms"):
        found.terms = insights.terms(problem, models[found.readable]["model"])
    with found.attempt("telling words"):
        found.words_of, found.words = insights.words(validation, [s.name for s in ranked], models)
    unexplained = {found.name, found.readable} - ({found.readable} if found.terms else set())
    if not unexplained or len(problem.roles) == 1:
        return
    proper = validation.sample.proper.metric
    for model in (each for each in ranked if each.name in unexplained):
        # Where the link shows only in the probabilities, no shuffle would move the accuracy.
        is_clear = model.p_gain is not None and model.p_gain < LEVEL
        metric = problem.metric if is_clear or proper.name not in model.scores else proper
        with found.attempt("importance of columns"):
            found.importances[model.name] = permutation_importance(validation, model.name, metric)
    with found.attempt("decision regions"):
        columns = _leading_columns(found, list(problem.roles))
        found.regions = insights.regions(validation, found.name, columns)


def _leading_columns(found: Details, columns: list[str]) -> list[str]:
    """Return the columns, with those that the model leans on most in front."""
    leading = [name for each in found.importances.values() for name in each.rises.index]
    if found.terms and not leading:
        leading = [column for each in found.terms.effects for column in each[0].columns]
    return list(dict.fromkeys([*(each for each in leading if each in columns), *columns]))


def _thresholds(validation: CrossValidation, model: Standing, costs: Costs) -> Thresholds:
    found, is_positive = validation.predictions[model.name], validation.y == costs.positive
    probabilities = found.of_class(costs.positive, validation.y)
    order = np.argsort(probabilities)
    parts = [order[side[order]] for side in (is_positive, ~is_positive)]
    sides = [probabilities[part] for part in parts]
    tails = [np.append(found.weights[part][::-1].cumsum()[::-1], 0) for part in parts]

    def above(cut: Any) -> Outcome:
        pairs = zip(sides, tails, strict=True)
        return Outcome(cut, *(tail[np.searchsorted(side, cut, "right")] for side, tail in pairs))

    # Steps that are even in each class keep the curve's shape, however rare one of them is.
    steps = [side[np.linspace(0, len(side) - 1, CURVE_POINTS).astype(int)] for side in sides]
    cuts = np.unique(np.concatenate([*steps, np.nextafter(steps[0], -1), [-1]]))[::-1]
    called, positives, negatives = found.predicted == costs.positive, tails[0][0], tails[1][0]
    in_use = Outcome(model.threshold, *(found.weights[part] @ called[part] for part in parts))
    lowest = min(0.05, positives / (positives + negatives) / 4, (model.threshold or 1) / 2)
    others = [above(cut) for cut in THRESHOLDS if cut >= lowest]
    if model.threshold is not None:
        # Each fold set its own threshold, so the counts of a nearby one could be out of order.
        cut, calls = model.threshold, in_use.hits + in_use.alarms
        others = [o for o in others if (o.hits + o.alarms - calls) * (cut - o.threshold) > 0]
    return Thresholds(model.name, positives, negatives, above(cuts), in_use, others)


def _calibration(validation: CrossValidation, model: Standing) -> CalibrationCurve:
    found, y = validation.predictions[model.name], validation.y
    predicted, observed = found.highest, found.of_truth == found.highest
    if costs := validation.problem.task.costs:
        predicted, observed = found.of_class(costs.positive, y), y == costs.positive
    return CalibrationCurve(model.title, *_binned(predicted, observed, found.weights))


def _binned(predicted: Values, observed: Values, weights: Values) -> list[Values]:
    """Return the means of both in bins, narrow where rows crowd and joined where they are few."""
    steps = np.linspace(0, 1, BINS + 1)
    even = predicted.min() + np.ptp(predicted) * steps
    edges = np.unique([*even[1:-1], *np.quantile(predicted, steps[2:-1:2])])
    below, kept = np.searchsorted(np.sort(predicted), edges, side="right"), {0: -np.inf}
    least = min(BIN_ROWS, len(predicted) // 3)
    for count, edge in zip(below.tolist(), edges, strict=True):
        if min(count - max(kept), len(predicted) - count) >= least:
            kept[count] = edge
    bins = np.unique(np.searchsorted(list(kept.values()), predicted), return_inverse=True)[1]
    sizes = np.bincount(bins, weights)
    return [np.bincount(bins, weights * each) / sizes for each in (predicted, observed)]


def _learning_curve(validation: CrossValidation, name: str, saved: Any) -> LearningCurve | None:
    """Score fits on up to half of a training fold. The last point needs none: it is known."""
    problem, candidate = validation.problem, validation.candidates[name]
    places = last_folds(validation, FEW_SCORED_ROWS if problem.times is None else 0)
    folds = [validation.folds[at] for at in places]
    limit = candidate.max_rows or len(problem.y)
    most = min(limit, *(len(fold.train) for fold in folds))
    tests = [problem.sample(fold.test, SCORED_ROWS) for fold in folds]
    curve = LearningCurve([], [], [], sum(map(len, tests)))

    def score(rows: list[Any], parts: list[Predictions]) -> float:
        return problem.metric(problem.y[np.concatenate(rows)], Predictions.joined(parts))

    for fraction in CURVE_FRACTIONS:
        size = round(fraction * min(most / 2, CURVE_MAX_ROWS))
        if size < max(CURVE_MIN_ROWS, problem.task.outputs):
            continue
        seen, own, held_out = [], [], []
        with suppress(ValueError):  # too few rows for this model
            for at, fold, test in zip(places, folds, tests, strict=True):
                rows = problem.sample(fold.train, size)
                training = Training.of(problem, candidate.encoding, rows)
                model, _ = training.fit_first(validation.choices[at][name].candidate)
                seen.append(problem.sample(training.rows, SCORED_ROWS))
                own.append(training.predict(model, seen[-1]))
                held_out.append(training.predict(model, test))
            curve.rows.append(size)
            curve.training.append(score(seen, own))
            curve.held_out.append(score(tests, held_out))
    if not curve.rows:
        return None

    known = pd.Index(validation.rows).get_indexer(np.concatenate(tests))
    rows = problem.sample(problem.training, min(limit, SCORED_ROWS))
    curve.rows.append(most)
    curve.training.append(score([rows], [predict_rows(problem, saved, rows)]))
    curve.held_out.append(score(tests, [validation.predictions[name].take(known)]))
    return curve


def _mistakes(validation: CrossValidation, name: str, columns: list[str]) -> Mistakes | None:
    """Return the held-out rows with the largest errors, or the least belief in the truth."""
    problem, rows, found = validation.problem, validation.rows, validation.predictions[name]
    y, classifies = validation.y, problem.task.classifies
    if not len(wrong := np.flatnonzero(found.predicted != y)):
        return None
    badness = -found.of_truth if classifies else validation.sample.proper.metric.losses(y, found)
    worst = wrong[np.lexsort([rows[wrong], -badness[wrong]])]
    if problem.settings.frequency:  # which repeats each row of the file
        worst = worst[~problem.table.index[rows[worst]].duplicated()]
    worst = worst[:MISTAKES]
    actual, predicted = (
        labels_of(problem.classes.astype(str), each[worst]) if classifies else each[worst].tolist()
        for each in (y, found.predicted)
    )
    cells = problem.table[columns[:SHOWN_COLUMNS]].iloc[rows[worst]]
    return Mistakes(cells, actual, predicted, found.of_truth[worst].tolist())
