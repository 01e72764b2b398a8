"""The tables of a comparison's report. Unlike a picture, a table has room for every full name."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalklab.evaluation.comparison.details import (
    RATIO,
    Effects,
    Mistakes,
    Outcome,
    Terms,
    Thresholds,
)
from chalklab.evaluation.comparison.results import Standing
from chalklab.evaluation.importance import Importance
from chalklab.evaluation.metrics import METRICS
from chalklab.features.roles import NUMBER
from chalklab.report.pages import number, percent
from chalklab.report.term_figures import importance_of
from chalklab.spelling import spelling

CONFUSIONS, LEADING_ROWS, MAX_EFFECTS = 10, 15, 3_000
UNWRAPPED_LETTERS, SHOWN_LETTERS = 24, 160


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    text: list[int]  # the places of the columns that may wrap
    marked: tuple[int, ...] = ()


class Span(NamedTuple):
    """A row's estimate and interval for a small chart beside it, as percentages of its width."""

    zero: float
    value: float
    low: float
    high: float


class IntervalRow(NamedTuple):
    name: str
    remark: str
    value: str
    interval: str
    span: Span | None


def classes(model: Standing, labels: list[str], positive: str | None) -> Table:
    rows = [
        [
            f"{label} (positive)" if label == positive else label,
            *(scores[key] for key in ("rows", "predicted")),
            *(percent(scores[key]) for key in ("precision", "recall")),
        ]
        for label in labels
        if (scores := model.by_class.get(label))
    ]
    return Table(["class", "rows", "predicted", "precision", "recall"], rows, [])


def confusions(confusion: dict[str, Any]) -> Table:
    counts, labels = np.array(confusion["counts"]), confusion["labels"]
    wrong = counts - np.diag(counts.diagonal())
    commonest = np.argsort(-wrong, axis=None, kind="stable")[: min(CONFUSIONS, (wrong > 0).sum())]
    rows = [
        [labels[true], labels[said], int(count), percent(count / counts[true].sum())]
        for true, said in zip(*np.unravel_index(commonest, wrong.shape), strict=True)
        for count in [wrong[true, said]]
    ]
    return Table(["true class", "taken for", "rows", "share of the class"], rows, [1])


def thresholds(found: Thresholds, costs: tuple[float, float] | None, is_best: bool = True) -> Table:
    def row(name: str, each: Outcome) -> list[Any]:
        hits, alarms = float(each.hits), float(each.alarms)
        misses = found.positives - hits
        precision = hits / (hits + alarms) if hits + alarms else None
        counts = [round(count) for count in (hits, misses, alarms)]
        cells = [name, *counts, percent(precision), percent(hits / found.positives)]
        if costs:
            spent = (costs[0] * misses + costs[1] * alarms) / (found.positives + found.negatives)
            cells.insert(1, METRICS["cost"].written(spent))
        return cells

    cut = found.in_use.threshold
    rows = [row(f"{100 * each.threshold:g}%", each) for each in found.others]
    at = 0 if cut is None else sum(each.threshold > cut for each in found.others)
    rule = "its own rule" if cut is None else f"{100 * cut:.3g}%"
    rows.insert(at, row(f"{rule} (in use)" if is_best else f"{rule} (its own)", found.in_use))
    columns = ["caught", "missed", "false alarms", "precision", "recall"]
    if costs:
        columns.insert(0, "cost per row")
    return Table(["threshold", *columns], rows, [], (at,))


def mistakes(found: Mistakes, roles: dict[str, str]) -> Table:
    columns: dict[str, list[str]] = {"row": list(map(str, found.cells.index))}
    if isinstance(found.actual[0], str):
        columns |= {"actual": found.actual, "predicted": found.predicted}
        if not np.isnan(found.of_truth).any():
            columns["P(actual)"] = list(map(percent, found.of_truth))
    else:
        errors = np.subtract(found.actual, found.predicted)
        numbers = {"actual": found.actual, "predicted": found.predicted, "error": errors}
        size = float(np.abs(errors).min())
        columns |= {name: [_to_show(v, size) for v in values] for name, values in numbers.items()}
    cells = found.cells
    shown = [[_cell(each, roles[name]) for each in cells[name].tolist()] for name in cells]
    shown = [*columns.values(), *shown]
    long = [at for at, column in enumerate(shown) if max(map(len, column)) > UNWRAPPED_LETTERS]
    return Table([*columns, *cells.columns], list(map(list, zip(*shown, strict=True))), long)


def _to_show(value: float, difference: float) -> str:
    """Write a number with enough decimals to give a difference of that size three digits."""
    decimals = max(2 - math.floor(math.log10(difference)), 0)
    text = f"{value:z,.{decimals}f}" if decimals <= 8 and abs(value) < 1e15 else repr(float(value))
    return text.replace("-", "−")


def _cell(value: Any, role: str) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if role == NUMBER and isinstance(value, int | float):
        digits = 15 if value == round(value, 3) else max(6, len(f"{value:.0f}"))  # as it was typed
        comma = "," if abs(value) >= 1e4 else ""  # a year takes none
        return f"{value:{comma}.{digits}g}".replace("-", "−")
    text = " ".join(spelling(value).removesuffix(" 00:00:00").split())
    return text if len(text) <= SHOWN_LETTERS else text[: SHOWN_LETTERS - 1] + "…"


def importance(found: Importance) -> list[IntervalRow]:
    """Return how much worse the score gets without each leading column."""
    rises, margins, usual, _, metric = found
    losses = usual + np.array([rises, rises - margins, rises + margins])[:, :LEADING_ROWS]
    changes = np.vectorize(metric.from_loss)(losses.clip(0)) - metric.from_loss(usual)
    changes *= 1 if metric.lower_is_better else -100 if metric.is_rate else -1
    return _estimates(rises.index[:LEADING_ROWS], [""] * changes.shape[1], changes)


def term_sizes(terms: Terms) -> list[IntervalRow]:
    leading = terms.effects[:LEADING_ROWS]
    sizes = np.array([importance_of(each) for each in leading])
    sizes = 100 * np.expm1(sizes) if terms.scale == "log target" else sizes
    bounds = np.array([sizes, sizes * np.nan, sizes * np.nan])
    return _estimates([each[0].name for each in leading], [""] * len(sizes), bounds)


def effects(found: Effects) -> list[IntervalRow]:
    """Return the clearest, by size against margin, and then the others in their own order."""
    table = found.table
    bounds, ranges = table[["effect", "low", "high"]].to_numpy().T, table["usual_range"].to_numpy()
    bounds = np.log(bounds) if found.scale == RATIO else bounds
    size, margin = np.abs(bounds[0]), (bounds[2] - bounds[1]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        clearest = np.lexsort([-size * ranges, -size / margin])
    order = np.r_[clearest[:LEADING_ROWS], np.sort(clearest[LEADING_ROWS:MAX_EFFECTS])]
    remarks = table["unit"]
    if "class" in table and table["class"].nunique() > 1:
        remarks = remarks + ", for " + table["class"]
    remarks = remarks.mask(table["note"] != "", remarks + "; " + table["note"])
    return _estimates(
        table["term"].iloc[order],
        remarks.iloc[order],
        bounds[:, order],
        ranges[order],
        found.scale == RATIO,
    )


def _estimates(
    names: Any, remarks: Any, bounds: Any, scales: Any = 1, are_logarithms: bool = False
) -> list[IntervalRow]:
    """`bounds` has a row each of values, lows and highs. The leading items get a `Span`."""
    drawn = (bounds * scales)[:, :LEADING_ROWS]
    low, high = (extreme(np.append(drawn, 0)) for extreme in (np.nanmin, np.nanmax))
    reach = 2 * np.nanmax(np.append(np.abs(drawn[0]), 0))  # one wide interval must not dwarf all
    low, high = max(low, -reach), min(high, reach)
    drawn = np.vstack([np.zeros(drawn.shape[1]), np.where(np.isnan(drawn), drawn[0], drawn)])
    places = (100 * (drawn - low) / (high - low or 1)).clip(0, 100).round(1)
    spans = [None if np.isnan(each).any() else Span(*each) for each in places.T.tolist()]
    spans += [None] * (len(names) - len(spans))
    bounds = np.exp(bounds) if are_logarithms else bounds
    return [
        IntervalRow(name, remark, *_written(*each), span)
        for name, remark, each, span in zip(names, remarks, bounds.T.tolist(), spans, strict=True)
    ]


def _written(value: float, low: float, high: float) -> tuple[str, str]:
    if math.isnan(low):
        return number(value), "–"
    ratio = abs(value) / (high - low) if high > low else 1
    digits = int(np.clip(2 + math.log10(max(ratio, 1)) + 0.5, 3, 9))
    return number(value, digits), f"{number(low, digits)} to {number(high, digits)}"
