"""Prediction intervals for any regression model, by normalised conformal prediction.

    interval = prediction ± q · spread(row)

The spread is a model of the size of the held-out errors. q is the ⌈(n + 1) · level⌉-th smallest of
the n ratios |error| / spread, each under a spread that was fitted without its row. Under weights, a
row counts as often as its weight says, and n is their sum.

Most small counts are 0, so that q could cover enough rows by giving up those at risk. The riskiest
fifth therefore has a q of its own, and takes the larger.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.errors import SettingError
from chalklab.features.roles import (
    TEXT,
    as_measurements,
    category_places,
    commonest_categories,
)
from chalklab.prediction.profile import is_measured

MAX_ROWS = 5_000  # with these, coverage has a standard error of 0.4 points at 90%
MAX_COLUMNS, MAX_CATEGORIES, MAX_TERMS, FOLDS = 10, 30, 12, 5
MIN_ROWS = 8  # on which a term of the spread may rest
KNOTS = np.array([0.005, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.995])  # quantiles
RISKIEST = 0.2  # the fraction of rows, by their predicted count
LEVELS = np.r_[1:100, 99.1:100:0.1] / 100  # at which q is kept
_LARGEST_RATIO = 6  # of an error to its spread while fitting, so that one outlier decides nothing


def calibrate(
    table: pd.DataFrame,
    roles: Mapping[str, str],
    actual: Floats,
    predicted: Floats,
    weights: Floats | None = None,
    counts: bool = False,
    exposure: Floats | None = None,
    clusters: Indices | None = None,
) -> dict[str, Any]:
    """Return what `half_widths` needs, as plain values, from rows that the model had not seen.

    `weights` sum to the effective number of rows. `predicted` is on the target's own scale, so it
    includes any `exposure`. Errors may be correlated within `clusters`, such as periods of time.
    """
    weights = np.ones(len(actual)) if weights is None else weights
    clusters = np.arange(len(actual)) if clusters is None else clusters
    if not (is_kept := weights > 0).all():
        table, clusters = table[is_kept], clusters[is_kept]
        actual, predicted, weights = (v[is_kept] for v in (actual, predicted, weights))
    if not len(actual):
        return {}
    ratios, terms = _ratios(table, roles, np.abs(actual - predicted), predicted, weights, clusters)
    calibration = _order_statistics(ratios, weights) | {"terms": terms}
    if counts or exposure is not None:
        edge = np.quantile(predicted, 1 - RISKIEST, weights=weights, method="inverted_cdf")
        is_risky = predicted >= edge
        riskiest = {"from": float(edge)} | _order_statistics(ratios[is_risky], weights[is_risky])
        calibration |= {"riskiest": riskiest, "largest": float(predicted.max())}
    return calibration


def _ratios(
    table: pd.DataFrame,
    roles: Mapping[str, str],
    errors: Floats,
    predicted: Floats,
    weights: Floats,
    clusters: Indices,
) -> tuple[Floats, list[dict[str, Any]]]:
    """Return each error over its cross-fitted spread, and the terms of the log of the spread."""
    if not errors.any():
        return errors, []
    relative, spread = errors / np.average(errors, weights=weights), np.ones(len(errors))
    columns = [_Column.of(None, pd.Series(predicted), "number")]
    columns += _screened_columns(table, roles, relative)
    design = np.hstack([each.design for each in columns])
    # A term must do better than the best of so many would by chance.
    threshold = 2 * math.log(6 * (len(roles) + 1)) * _design_effect(relative, clusters)
    for fold in range(min(FOLDS, len(errors))):
        rest = np.arange(len(errors)) % FOLDS != fold
        if relative[rest].any():
            intercept, slopes = _stepwise(design[rest], relative[rest], weights[rest], threshold)
            spread[~rest] = np.exp(intercept + design[~rest] @ slopes)
    intercept, slopes = _stepwise(design, relative, weights, threshold)
    parts = np.split(slopes, np.cumsum([each.design.shape[1] for each in columns])[:-1])
    terms = [each.term(part) for each, part in zip(columns, parts, strict=True) if part.any()]
    return errors * np.exp(intercept) / spread, terms


def _design_effect(errors: Floats, clusters: Indices) -> float:
    """Return how many rows count as one. A calm month is one piece of luck, and not thirty."""
    deviations = np.minimum(errors, _LARGEST_RATIO)
    deviations -= deviations.mean()
    sums = np.bincount(clusters, deviations)
    return max(float(sums @ sums / (deviations @ deviations or 1)), 1)


def _order_statistics(ratios: Floats, weights: Floats) -> dict[str, Any]:
    """Return the ratios at the ranks of `LEVELS`, as if each were repeated by its weight."""
    order, count = np.argsort(ratios), max(1, round(weights.sum()))
    ranks = np.unique([min(_rank(count, level), count) for level in (*LEVELS, 1)])
    reached = np.cumsum(weights[order]) * count / weights.sum()
    places = np.minimum(np.searchsorted(reached, ranks - 1e-6), len(ratios) - 1)
    return {"ranks": ranks.tolist(), "ratios": _rounded(ratios[order[places]])}


def quantile(calibration: Mapping[str, Any] | None, level: float) -> float:
    """Return q, or say why there can be no interval at this level."""
    if not 0 < level < 1:
        raise SettingError("interval", f"must be between 0 and 1, such as 0.9, not {level:g}")
    if not calibration:
        raise SettingError(
            "interval",
            "needs held-out errors, and this model's file has none. Fit it again with "
            "`chalklab compare` or `chalklab run`, or in the pipeline with data.holdout above 0.",
        )
    count = calibration["ranks"][-1]
    if _rank(count, level) > count:
        most = math.floor(count / (count + 1) * 10_000) / 10_000
        problem = f"can be at most {most:g} for this model, which has {count:,} held-out errors"
        raise SettingError("interval", problem)
    return _ratio_at(calibration, level)


def _ratio_at(statistics: Mapping[str, Any], level: float) -> float:
    ranks = statistics["ranks"]
    return float(np.interp(_rank(ranks[-1], level), ranks, statistics["ratios"]))


def half_widths(
    calibration: Mapping[str, Any], level: float, table: pd.DataFrame, predicted: Floats
) -> Floats:
    """Return how far each row's interval reaches on either side of its prediction."""
    log_spread = np.zeros(len(table))
    for term in calibration["terms"]:
        column = pd.Series(predicted) if term["column"] is None else table[term["column"]]
        log_spread += _evaluated(term, column)
    q = np.full(len(table), quantile(calibration, level))
    if riskiest := calibration.get("riskiest"):
        q[predicted >= riskiest["from"]] = max(q[0], _ratio_at(riskiest, level))
    if largest := calibration.get("largest"):  # a longer exposure than any goes past the knots
        q *= np.maximum(predicted / largest, 1)
    return q * np.exp(log_spread)


@dataclass
class _Column:
    """The shapes that one column's effect on the log of the spread may be made of."""

    place: dict[str, Any]  # the column's name, or None for the prediction; its knots or categories
    shapes: Floats  # (knots or categories + 1, shapes); the last row is for a gap or a rare value
    design: Floats  # (rows, shapes)

    @classmethod
    def of(cls, name: str | None, column: pd.Series, role: str) -> "_Column":
        if not is_measured(column, role):
            categories = commonest_categories(column, MAX_CATEGORIES)
            shapes = np.eye(len(categories) + 1)
            design = shapes[category_places(column, categories)]
            return cls({"column": name, "categories": categories}, shapes, design)
        values = as_measurements(column)
        knots, shapes = _curves(values[~np.isnan(values)])
        # Each row is a blend of the two knots around it.
        at = np.nan_to_num(np.interp(values, knots, np.arange(len(knots))))
        at[np.isnan(values)] = len(knots)
        blend = np.maximum(0, 1 - np.abs(at[:, None] - np.arange(len(shapes))))
        return cls({"column": name, "knots": knots.tolist()}, shapes, blend @ shapes)

    def term(self, slopes: Floats) -> dict[str, Any]:
        return self.place | {"effects": _rounded(self.shapes @ slopes)}


def _curves(known: Floats) -> tuple[Floats, Floats]:
    """Return knots, and on them a line, a V, hinges and steps in the rank, and a mark for a gap."""
    if not len(known):
        return np.zeros(1), np.zeros((2, 1))
    quantiles = np.quantile(known, KNOTS)
    least_gap = np.diff(np.unique(quantiles)).min(initial=np.ptp(known))
    digits = min(1 - math.floor(math.log10(least_gap or 1)), 100)
    knots, places = np.unique(quantiles.round(digits), return_inverse=True)
    rank = (np.bincount(places, KNOTS) / np.bincount(places))[:, None]
    bends = KNOTS[2:-2]
    curves = [rank, np.log(rank / (1 - rank)), np.log(rank), np.log(1 - rank), abs(rank - 0.5)]
    curves += [np.maximum(rank - bends, 0), np.maximum(bends - rank, 0), rank > bends]
    centred = np.hstack(curves) - np.hstack(curves).mean(axis=0)
    return knots, np.block([[centred, np.zeros_like(rank)], [np.zeros_like(centred[:1]), 1]])


def _screened_columns(
    table: pd.DataFrame, roles: Mapping[str, str], errors: Floats
) -> list[_Column]:
    """Return the columns between whose levels the size of the errors differs most."""
    ranks = pd.Series(errors).rank().to_numpy() - (len(errors) + 1) / 2

    def evidence(name: str) -> float:
        if is_measured(table[name], roles[name]):
            values = np.nan_to_num(as_measurements(table[name]), nan=-np.inf)
            ordered = np.sort(values)
            levels = np.searchsorted(ordered[len(values) * np.arange(1, 5) // 5], values)
        else:
            levels = pd.factorize(table[name])[0] + 1
        sizes = np.bincount(levels)
        between = np.sum(np.bincount(levels, ranks) ** 2 / np.maximum(sizes, 1))
        freedom = max(int(np.count_nonzero(sizes)) - 1, 1)  # of Kruskal and Wallis's H
        return float((between / (ranks.var() or 1) - freedom) / math.sqrt(freedom))

    names = [name for name, role in roles.items() if role != TEXT]
    if len(names) > MAX_COLUMNS:
        names = sorted(names, key=evidence, reverse=True)[:MAX_COLUMNS]
    return [_Column.of(name, table[name], roles[name]) for name in names]


def _stepwise(
    design: Floats, errors: Floats, weights: Floats, threshold: float
) -> tuple[float, Floats]:
    """Fit log E|error| = intercept + design · slopes, adding terms while a score test asks to.

    It is a gamma regression. Its working weights are constant, so each step is least squares.
    """
    root, centre = np.sqrt(weights), np.average(design, 0, weights)
    squares, centred = (design - centre) ** 2, (design - centre) * root[:, None]
    sizes = weights @ squares
    is_usable = np.minimum(weights, 1) @ squares > MIN_ROWS * 0.75 * squares.max(axis=0) + 1e-9
    left, basis = sizes.copy(), root[:, None] / np.linalg.norm(root)
    log_spread = np.full(len(errors), math.log(np.average(errors, weights=weights)))
    chosen: list[int] = []

    def residuals() -> Floats:
        # Exact hits would pull a spread down without end, so an error counts as at least 1%.
        ratios = np.minimum(np.maximum(errors, 0.01) / np.exp(log_spread), _LARGEST_RATIO)
        return root * (ratios - 1)

    while len(chosen) < MAX_TERMS:
        found = residuals()
        found -= basis @ (found @ basis)
        is_open = is_usable & (left > 1e-3 * sizes)
        gains = np.where(is_open, (found @ centred) ** 2 / np.where(is_open, left, 1), 0)
        if gains.max() <= threshold * max(found @ found / weights.sum(), 0.1):
            break
        chosen.append(int(gains.argmax()))
        new = centred[:, chosen[-1]] - basis @ (centred[:, chosen[-1]] @ basis)
        basis = np.column_stack([basis, new / np.linalg.norm(new)])
        left -= (basis[:, -1] @ centred) ** 2
        for _ in range(6):
            log_spread += basis @ (residuals() @ basis) / root
    slopes, mean = np.zeros(design.shape[1]), np.average(log_spread, weights=weights)
    if chosen:
        slopes[chosen] = np.linalg.lstsq(centred[:, chosen], root * (log_spread - mean))[0]
    return float(mean - centre @ slopes), slopes


def _evaluated(term: Mapping[str, Any], column: pd.Series) -> Floats:
    effects = np.array(term["effects"])
    if "categories" in term:
        return effects[category_places(column, term["categories"])]
    values = as_measurements(column)
    return np.where(np.isnan(values), effects[-1], np.interp(values, term["knots"], effects[:-1]))


def _rank(count: int, level: float) -> int:
    return max(1, math.ceil((count + 1) * level - 1e-9))


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
