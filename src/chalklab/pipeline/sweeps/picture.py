"""A sweep's pictures: its scores against its axes, and its points' boundaries side by side."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.run import STAND_IN_STAMP
from chalklab.figures.chart import (
    GREY,
    INK,
    Axis,
    Band,
    Chart,
    Figure,
    Guide,
    Heatmap,
    Intervals,
    Layer,
    Line,
    Paths,
    Points,
)
from chalklab.figures.theme import Theme
from chalklab.files import read_json
from chalklab.pipeline.sweeps.points import PICTURE
from chalklab.pipeline.sweeps.ranking import Choice, Ranking

MAX_PANELS = 12
PANEL_TYPE = 0.6  # of the theme's size, at which labels would leave a panel little room
MAX_NAMED = 12  # numbers along a heat map's side; of more, some go unnamed
TIED = "tied with the best"


def sweep_figure(ranking: Ranking, axes: dict[str, list[Any]]) -> Figure:
    """Draw a curve or intervals for one axis, and a heat map for two."""
    keys = list(ranking.best.varied)
    varying = [key for key in keys if len({str(e.varied[key]) for e in ranking.choices}) > 1]
    shown, hidden = (varying or keys)[:2], varying[2:]
    cells: dict[tuple[str, ...], Choice] = {}
    for choice in ranking.choices:  # best first, so a cell keeps its best
        cells.setdefault(tuple(str(choice.varied[key]) for key in shown), choice)
    label = f"validation {METRICS[ranking.metric].title}"
    if len(shown) == 2:
        chart = _heat_map({key: axes[key] for key in shown}, cells, ranking.metric, label)
    else:
        chart = _one_axis(shown[0], list(cells.values()), ranking.metric, label)
    title = ranking.title + (f"; the best over {', '.join(hidden)}" if hidden else "")
    alt = f"The {label} against {' and '.join(shown)}."
    return Figure(title, alt, [chart], stamp=_stamp(ranking))


def panels_theme(theme: Theme) -> Theme:
    return replace(theme, size=max(PANEL_TYPE * theme.size, 6))


def boundaries_figure(ranking: Ranking) -> Figure:
    """Put points' own pictures in a grid, in the sweep's order. Of many, pick evenly by rank."""
    metric, count = METRICS[ranking.metric], len(ranking.choices)
    places = np.linspace(0, count - 1, min(count, MAX_PANELS)).round().astype(int)
    charts = []
    for choice in sorted((ranking.choices[at] for at in places), key=lambda choice: choice.order):
        [chart] = Figure.from_plain(read_json(choice.points[0].file(PICTURE))).charts
        score = metric.written(choice.scores.get(metric.name, math.nan))
        best = " (best)" if choice is ranking.best else ""
        charts.append(replace(chart, title=f"{choice.label}: {score}{best}"))
    some = f", for {len(charts)} of {count} points" if len(charts) < count else ""
    title = f"{ranking.title}, with validation {metric.title}{some}"
    columns = 2 if len(charts) in (2, 4) else min(len(charts), 4 if len(charts) > 9 else 3)
    alt = "Each point's own picture, under its settings and its score."
    return Figure(title, alt, charts, columns, _stamp(ranking))


def _stamp(ranking: Ranking) -> str:
    return STAND_IN_STAMP if ranking.stand_in else ""


def _heat_map(
    axes: dict[str, list[Any]], cells: dict[tuple[str, ...], Choice], metric: str, label: str
) -> Chart:
    """`cells` starts with the winner. One that it lacks is left blank."""
    rows, columns = ([*map(str, values)] for values in axes.values())
    scores = {cell: choice.scores.get(metric, math.nan) for cell, choice in cells.items()}
    values = [[scores.get((row, column), math.nan) for column in columns] for row in rows]

    def frame(row: str, column: str) -> list[tuple[float, float]]:
        x, y = columns.index(column), rows.index(row)
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        return [(x + 0.42 * dx, y + 0.42 * dy) for dx, dy in corners]

    low, high = next(iter(cells.values())).interval
    best = f"best (95% interval {low:.3g} to {high:.3g})" if math.isfinite(low) else "best"
    layers: list[Layer] = [
        Heatmap(values, rows, columns, label),
        Paths([frame(*next(iter(cells)))], best, style=1),
    ]
    if tied := [frame(*cell) for cell, choice in cells.items() if choice.evidence.rivals_best]:
        layers.append(Paths(tied, TIED, thin=True))
    y, x = (_heat_map_axis(key, values) for key, values in axes.items())
    return Chart(x, y, layers)


def _heat_map_axis(key: str, values: list[Any]) -> Axis:
    is_long = len(values) > MAX_NAMED and all(type(each) in (int, float) for each in values)
    return Axis(key, ticks=list(range(len(values))) if is_long else None)


def _one_axis(key: str, choices: list[Choice], metric: str, label: str) -> Chart:
    """The choices come best first."""
    values = [choice.varied[key] for choice in choices]
    scores = [choice.scores.get(metric, math.nan) for choice in choices]
    low, high = np.transpose([choice.interval for choice in choices])
    baseline = choices[0].mean("validation", "baseline").get(metric, math.nan)
    if key == "seed" or not all(type(v) in (int, float) and math.isfinite(v) for v in values):
        names = [
            f"{v} (tied)" if e.evidence.rivals_best else str(v)
            for v, e in zip(values, choices, strict=True)
        ]
        intervals = Intervals(names, scores, low, high, "with its 95% interval")
        return Chart(Axis(label), Axis(key), [Guide("x", baseline, "baseline"), intervals])

    order = np.argsort(values)
    x = [values[at] for at in order]
    layers: list[Layer] = [Band(x, low[order], high[order], "95% interval")]
    if len(choices[0].points) > 1:
        seeds = [(e.varied[key], score) for e in choices for score in e.by_seed(metric)]
        across, up = np.transpose(seeds)
        layers.append(Points(across, up, "one seed", GREY))
    layers.append(Line(x, [scores[at] for at in order], markers=True))
    if tied := [at for at, choice in enumerate(choices) if choice.evidence.rivals_best]:
        layers.append(Points(np.take(values, tied), np.take(scores, tied), TIED, GREY, "ring"))
    layers.append(Points(values[:1], scores[:1], "best", INK, "ring"))
    evenly_spaced = len(x) > 2 and math.isclose(x[1] - x[0], x[-1] - x[-2])
    axis = Axis(key, log=x[0] > 0 and x[-1] >= 30 * x[0] and not evenly_spaced)
    if len(x) <= 10 and evenly_spaced:
        axis.ticks = x
    return Chart(axis, Axis(label), layers)
