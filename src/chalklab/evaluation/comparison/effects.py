"""Each column's effect in its own units, from a regression that is fitted only to be read.

It has no tuned penalty, since an interval around a shrunken estimate would not cover the truth.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.evaluation import limits
from chalklab.evaluation.comparison import sandwich
from chalklab.evaluation.comparison.details import DIFFERENCE, LOG_ODDS, RATIO, Effects
from chalklab.evaluation.inputs import Inputs
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.tasks import FAMILIES
from chalklab.features.cycles import (
    CYCLE_DAYS,
    cycles_in,
    date_feature_names,
    date_features,
    span_of,
)
from chalklab.features.encoder import MAX_CATEGORIES
from chalklab.features.roles import (
    CATEGORY,
    DATE,
    TEXT,
    as_measurements,
    category_places,
    commonest_categories,
    is_time_of_day,
)
from chalklab.models.glm import GeneralisedLinearModel
from chalklab.models.linear import LinearModel
from chalklab.models.logistic import LogisticRegression

MAX_CELLS, MAX_WORK, MIN_ROWS = 5_000_000, 5e9, 2_000  # work is rows × terms² × steps
NEWTON_STEPS, RANGE_ROWS = 8, 10_000
PERIODS = 12  # errors are correlated in time, so each period is one cluster


class _Term(NamedTuple):
    column: str
    name: str
    unit: str
    values: Floats


def effects_of(problem: Problem) -> Effects | None:
    """Regress the target, or each class against the rest, on every column but free text."""
    roles = {name: role for name, role in problem.roles.items() if role != TEXT}
    if not roles:
        return None
    codes, scale = _outcomes(problem), _scale_of(problem)
    steps = 1 if scale == DIFFERENCE else NEWTON_STEPS * len(codes)
    width = Inputs(problem).width
    most = max(min(MAX_CELLS / width, MAX_WORK / width**2 / steps), MIN_ROWS)
    rows = problem.sample(problem.training, int(min(most, limits.MATRIX_CELLS / 4 / width)))
    table, y = problem.table.iloc[rows], problem.y[rows]
    every = (term for name, role in roles.items() for term in _terms(name, role, table[name]))
    if not (terms := [term for term in every if np.ptp(term.values)]) or not np.ptp(y):
        return None

    X = np.array([np.ones(len(rows)), *(term.values for term in terms)]).T
    spreads = X[:, 1:].std(axis=0)
    low, high = np.quantile(X[problem.sampled(rows, RANGE_ROWS), 1:], [0.1, 0.9], axis=0)
    usual = np.where(high > low, high - low, np.ptp(X[:, 1:], axis=0))
    X[:, 1:] = (X[:, 1:] - X[:, 1:].mean(axis=0)) / spreads
    room = len(rows) * (1 / 3 if problem.task.classifies else 0.8)
    penalised = len(terms) > room or len(rows) * len(terms) ** 2 * steps > 4 * MAX_WORK
    kept = np.arange(X.shape[1]) if penalised else sandwich.independent_columns(X, y)
    X, (clusters, allowed_for) = X[:, kept], _clusters(problem, rows)

    parts = []
    about = pd.DataFrame([term[:3] for term in terms], columns=["column", "term", "unit"])
    for code in codes:
        found = np.full((3, len(terms) + 1), np.nan)
        found[:, kept] = _fit(problem, rows, X, code, clusters, penalised)
        effect, error, margin = found[:, 1:] / spreads
        part = about.assign(scale=scale, effect=effect, low=effect - margin, high=effect + margin)
        if scale == RATIO:
            ratios = ["effect", "low", "high"]
            part[ratios] = np.exp(part[ratios].clip(-700, 700))
        gaps = [np.isnan(effect), np.isnan(error) & (not penalised)]
        note = np.select(gaps, ["follows from other columns", "rests on one row or group"], "")
        part = part.assign(std_error=error, usual_range=usual, note=note)
        if problem.task.classifies:
            part.insert(0, "class", str(problem.classes[code]))
        parts.append(part)
    return Effects(pd.concat(parts, ignore_index=True), scale, len(rows), penalised, allowed_for)


def _outcomes(problem: Problem) -> list[Any]:
    if not problem.task.classifies:
        return [None]
    if problem.task.costs:
        return [problem.task.costs.positive]
    return np.unique(problem.y[: problem.training_rows]).tolist()


def _scale_of(problem: Problem) -> str:
    task = problem.task
    if task.classifies:
        return LOG_ODDS
    asks_for_squares = task.metric == "rmse" and problem.exposure is None
    return RATIO if task.power and not asks_for_squares else DIFFERENCE


def _fit(
    problem: Problem, rows: Indices, X: Floats, code: Any, clusters: Indices, penalised: bool
) -> sandwich.Estimates:
    y, scale, power = problem.y[rows], _scale_of(problem), problem.task.power
    y = y if code is None else 1.0 * (y == code)
    weights = problem.weights_of(rows)
    if not penalised:
        are_cases = not problem.settings.weight and clusters.max() + 1 == len(rows)
        cases = weights if are_cases else np.ones(len(rows))  # of a frequency that was thinned out
        if not are_cases:  # a light row counts as one case in a prior
            weights = weights / np.quantile(weights, 0.1)
        design = sandwich.SampleDesign(clusters, weights, cases)
        if scale == RATIO:
            exposure = np.ones(len(y)) if problem.exposure is None else problem.exposure[rows]
            return sandwich.log_linear(X, y, design, exposure, power)
        fit = sandwich.logistic if scale == LOG_ODDS else sandwich.linear
        return fit(X, y, design)
    # The prior that all the columns together matter about as much as the noise.
    columns, terms, weights = X[:, 1:], X.shape[1], weights / weights.mean()
    if scale == LOG_ODDS:
        values = LogisticRegression(l2=terms / 4).fit(columns, y, sample_weight=weights).theta_[0]
    elif scale == RATIO:
        rates, weights = problem.rates(rows)
        model = GeneralisedLinearModel(FAMILIES[power].lower(), l2=terms)
        values = np.r_[0, model.fit(columns, rates, weights / weights.mean()).coef_]
    else:
        values = LinearModel(l2=terms).fit(columns, y, sample_weight=weights).params_
    return sandwich.Estimates(values, values * np.nan, values * np.nan)


def _clusters(problem: Problem, rows: Indices) -> tuple[Indices, str]:
    """Number the sets of rows whose errors may be correlated, and say what they are."""
    clusters, what = problem.clusters[rows], "copies of a row"
    if problem.settings.group:
        what = f"rows that share {problem.settings.group!r}"
    elif problem.times is not None:
        clusters, what = problem.periods(rows, PERIODS), "neighbours in time"
    clusters = pd.factorize(clusters)[0]
    return clusters, what if clusters.max() + 1 < len(rows) else ""


def _terms(name: str, role: str, column: pd.Series) -> Iterator[_Term]:
    if role == CATEGORY:
        yield from _category_terms(name, column)
        return
    values = as_measurements(column)
    if (gaps := np.isnan(values)).all():
        return
    is_flag = column.dtype.kind == "b"
    unit = "yes against no" if is_flag else "per second" if column.dtype.kind == "m" else "per 1"
    terms = _date_terms(name, column, values) if role == DATE else [_Term(name, name, unit, values)]
    if not gaps.any():
        yield from terms
        return
    for term in terms:
        yield term._replace(values=np.where(gaps, np.nanmean(term.values), term.values))
    yield _Term(name, f"{name} is missing", "against the mean", gaps.astype(float))


def _date_terms(name: str, column: pd.Series, days: Floats) -> Iterator[_Term]:
    cycles, span = cycles_in(days, is_time_of_day(column.dtype)), span_of(days)
    lengths = {"year": CYCLE_DAYS["year"], "day": 1}
    unit, length = next(((k, v) for k, v in lengths.items() if span > 2 * v), ("hour", 1 / 24))
    if not (cycles and is_time_of_day(column.dtype)):
        yield _Term(name, name, f"per {unit}", days / length)
    seasonal = date_features(days, cycles, trend=True).T[1:]
    for term, values in zip(date_feature_names(name, cycles, trend=False), seasonal, strict=True):
        yield _Term(name, term, "per 1", values)


def _category_terms(name: str, column: pd.Series) -> Iterator[_Term]:
    """Set each value against the commonest, or the second of two against the first."""
    known = commonest_categories(column, MAX_CATEGORIES)
    places = category_places(column, known) % (len(known) + 1)
    labels = [*(each or "(missing)" for each in known), "(any rarer value)"]
    counts = np.bincount(places, minlength=len(labels))
    is_pair = np.count_nonzero(counts) == len(known) == 2 and all(known)
    reference = 0 if is_pair else counts.argmax()
    for place, label in enumerate(labels):
        if place != reference:
            unit = f"against {labels[reference]}"
            yield _Term(name, f"{name} = {label}", unit, (places == place).astype(float))
