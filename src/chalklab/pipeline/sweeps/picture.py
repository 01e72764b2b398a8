"""A sweep's picture: a curve or bars for one axis, a heat map for two."""

import math
from typing import Any

from chalklab.evaluation.metrics import TITLES
from chalklab.evaluation.run import STAND_IN_STAMP
from chalklab.figures.chart import INK, Axis, Bars, Chart, Figure, Heatmap, Line, Paths, Points
from chalklab.pipeline.sweeps.ranking import Ranking


def sweep_figure(ranking: Ranking, axes: dict[str, list[Any]]) -> Figure:
    keys = list(ranking.entries[0].varied)
    varying = [key for key in keys if len({str(e.varied[key]) for e in ranking.entries}) > 1]
    shown, hidden = (varying or keys)[:2], varying[2:]
    best: dict[tuple[str, ...], float] = {}
    for entry in ranking.entries:  # best first, so a cell keeps its best
        cell = tuple(str(entry.varied[key]) for key in shown)
        best.setdefault(cell, entry.scores.get(ranking.metric, math.nan))
    label = f"validation {TITLES[ranking.metric]}"
    if len(shown) == 2:
        chart = _heat_map({key: axes[key] for key in shown}, best, label)
    else:
        values = {str(value): value for value in axes[shown[0]]}
        chart = _one_axis(shown[0], [values[name] for (name,) in best], [*best.values()], label)
    title = ranking.question + (f"; the best over {', '.join(hidden)}" if hidden else "")
    stamp = STAND_IN_STAMP if ranking.stand_in else ""
    return Figure(title, f"The {label} against {' and '.join(shown)}.", [chart], stamp=stamp)


def _heat_map(axes: dict[str, list[Any]], best: dict[tuple[str, ...], float], label: str) -> Chart:
    """`best` starts with the winner. A cell that it lacks is left blank."""
    rows, columns = ([*map(str, values)] for values in axes.values())
    cells = [[best.get((row, column), math.nan) for column in columns] for row in rows]
    best_row, best_column = next(iter(best))
    x, y = columns.index(best_column), rows.index(best_row)
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
    frame = Paths([[(x + 0.47 * dx, y + 0.47 * dy) for dx, dy in corners]], "best", style=1)
    row_key, column_key = axes
    return Chart(Axis(column_key), Axis(row_key), [Heatmap(cells, rows, columns, label), frame])


def _one_axis(key: str, values: list[Any], scores: list[float], label: str) -> Chart:
    """The values come best first."""
    numeric = all(type(each) in (int, float) and math.isfinite(each) for each in values)
    if key == "seed" or not numeric:
        bars = Bars([*map(str, values)], scores, number_format=".3g")
        return Chart(Axis(label), Axis(key), [bars])
    x, y = zip(*sorted(zip(values, scores, strict=True)), strict=True)
    best = Points(values[:1], scores[:1], "best", INK, "ring")
    evenly_spaced = len(x) > 2 and math.isclose(x[1] - x[0], x[-1] - x[-2])
    axis = Axis(key, log=x[0] > 0 and x[-1] >= 30 * x[0] and not evenly_spaced)
    if len(x) <= 10 and not axis.log and all(type(each) is int for each in x):
        axis.ticks = x
    return Chart(axis, Axis(label), [Line(x, y, markers=True), best])
