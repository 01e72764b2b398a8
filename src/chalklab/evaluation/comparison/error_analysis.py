"""How the leading model errs: calibration, the learning curve and the worst mistakes."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from chalklab.evaluation.comparison import insights
from chalklab.evaluation.comparison.results import (
    Calibration,
    Diagnostics,
    LearningCurve,
    Mistakes,
    Values,
    Verdict,
)
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Candidate, Training
from chalklab.evaluation.metrics import confusion
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE
from chalklab.features.roles import TEXT, spelling

NO_CLASS = "(another answer)"
MISTAKES, SHOWN_COLUMNS, SHOWN_LETTERS = 10, 6, 160
CURVE_POINTS, CURVE_SCORED_ROWS = 5, 5_000
BINS, BIN_ROWS = 10, 20


def diagnose(validation: CrossValidation, verdict: Verdict, models: dict[str, Any]) -> Diagnostics:
    problem = validation.problem
    ranked = [each.name for each in verdict.standings if each.name != BASELINE]
    leader, predictions = validation.candidates[ranked[0]], validation.predictions[ranked[0]]
    y = problem.y[validation.rows]
    found = Diagnostics(
        leader.title,
        y,
        predictions.predicted,
        _mistakes(validation, predictions),
        _learning_curve(validation, leader),
        coefficients=insights.coefficients(validation, verdict),
    )
    found.words_of, found.words = insights.words(validation, ranked, models)
    if problem.classes is None:
        found.calibration = Calibration(leader.title, None, *_binned(predictions.predicted, y))
        return found
    found.confusion = confusion(y, predictions.predicted)
    found.confusion["labels"] = _labels(problem.classes, found.confusion["labels"])
    found.regions = insights.regions(validation, ranked)
    if name := next((n for n in ranked if validation.predictions[n].has_probabilities), None):
        found.calibration = _calibration(validation, name)
    return found


def _labels(classes: Values, codes: Any) -> list[str]:
    return [NO_CLASS if code < 0 else str(classes[code]) for code in codes]


def _calibration(validation: CrossValidation, name: str) -> Calibration:
    classes, predictions = np.asarray(validation.problem.classes), validation.predictions[name]
    y, title = validation.problem.y[validation.rows], validation.candidates[name].title
    if len(classes) > 2:
        is_right = predictions.of_truth == predictions.highest
        return Calibration(title, None, *_binned(predictions.highest, is_right))
    rarer = int(y.mean() <= 0.5)
    promised = np.where(y == rarer, predictions.of_truth, 1 - predictions.of_truth)
    return Calibration(title, str(classes[rarer]), *_binned(promised, y == rarer))


def _binned(promised: Values, observed: Values) -> tuple[Values, Values]:
    """Return the means of both in bins, narrow where rows crowd and joined where they are few."""
    steps = np.linspace(0, 1, BINS + 1)
    even = promised.min() + np.ptp(promised) * steps
    edges = np.unique([*even[1:-1], *np.quantile(promised, steps[2:-1:2])])
    below, kept = np.searchsorted(np.sort(promised), edges, side="right"), {0: -np.inf}
    least = min(BIN_ROWS, len(promised) // 3)
    for count, edge in zip(below.tolist(), edges, strict=True):
        if min(count - max(kept), len(promised) - count) >= least:
            kept[count] = edge
    pairs = pd.DataFrame({"promised": promised, "observed": observed})
    means = pairs.groupby(np.searchsorted(list(kept.values()), promised)).mean()
    return means["promised"].to_numpy(), means["observed"].to_numpy()


def _learning_curve(validation: CrossValidation, candidate: Candidate) -> LearningCurve | None:
    """Score the model on growing samples of the training folds, with each fold's own setting."""
    problem, metric = validation.problem, validation.problem.metric
    folds = list(zip(validation.folds, validation.choices, strict=True))[::-1]
    scored = np.cumsum([len(fold.test) for fold, _ in folds])
    folds = folds[: 1 if problem.times is not None else (scored < CURVE_SCORED_ROWS).sum() + 1]
    most = min(candidate.most_rows or len(problem.y), *(len(fold.train) for fold, _ in folds))
    least = min(most, max(most // 16, 8, 0 if problem.classes is None else len(problem.classes)))
    curve = LearningCurve([], [], [])
    for size in np.unique(np.geomspace(least, most, CURVE_POINTS).round().astype(int)).tolist():
        sides: tuple[list[Any], list[Any]] = [], []
        with suppress(Exception):  # too few rows for this model
            for fold, choices in folds:
                training = Training.of(
                    problem, candidate.encoding, problem.sample(fold.train, size)
                )
                model, _ = training.fit_first(choices[candidate.name].candidate)
                for side, rows in zip(sides, (training.rows, fold.test), strict=True):
                    rows = problem.sample(rows, 2 * CURVE_SCORED_ROWS)
                    side.append((training.predict(model, rows), problem.y[rows]))
            curve.rows.append(size)
            for side, scores in zip(sides, (curve.training, curve.held_out), strict=True):
                parts, targets = zip(*side, strict=True)
                scores.append(metric(np.concatenate(targets), Predictions.joined(parts)))
    return curve if len(curve.rows) > 1 else None


def _mistakes(validation: CrossValidation, predictions: Predictions) -> Mistakes:
    """Return the held-out rows with the largest errors, or the least belief in the truth."""
    problem, rows = validation.problem, validation.rows
    y, classes = problem.y[rows], problem.classes
    wrong = np.flatnonzero(predictions.predicted != y)
    badness = np.abs(predictions.predicted - y) if classes is None else -predictions.of_truth
    worst = wrong[np.lexsort([rows[wrong], -badness[wrong]])[:MISTAKES]]
    table = problem.table.iloc[rows[worst], :SHOWN_COLUMNS]
    columns: dict[str, Any] = {"row": [str(place) for place in table.index]}
    if classes is None:
        columns |= {"actual": y[worst].tolist(), "predicted": predictions.predicted[worst].tolist()}
    else:
        columns["actual"] = _labels(classes, y[worst])
        columns["predicted"] = _labels(classes, predictions.predicted[worst])
        if predictions.has_probabilities:
            columns["P(actual)"] = [f"{share:.1%}" for share in predictions.of_truth[worst]]
    shown = [[_cell(value) for value in column.tolist()] for _, column in table.items()]
    cells = zip(*columns.values(), *shown, strict=True)
    prose = [len(columns) + at for at, name in enumerate(table) if problem.roles[name] == TEXT]
    return Mistakes([*columns, *table.columns], [list(row) for row in cells], prose)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float) and not value.is_integer():
        return f"{value:.6g}"
    text = " ".join(spelling(value).removesuffix(" 00:00:00").split())
    return text if len(text) <= SHOWN_LETTERS else text[: SHOWN_LETTERS - 1] + "…"
