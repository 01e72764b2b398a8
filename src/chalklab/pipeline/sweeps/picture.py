"""A sweep's picture: a curve or bars for one axis, a heat map for two."""

import math
from typing import Any

from chalklab.evaluation.metric_names import TITLES
from chalklab.figures.chart import INK, Axis, Bars, Chart, Figure, Heatmap, Line, Points
from chalklab.pipeline.sweeps.ranking import Ranking
from chalklab.runs.run import STAND_IN_STAMP


def sweep_figure(ranking: Ranking, axes: dict[str, list[Any]]) -> Figure:
    keys = list(ranking.entries[0].varied)
    varying = [key for key in keys if len({str(e.varied[key]) for e in ranking.entries}) > 1]
    shown, hidden = (varying or keys)[:2], varying[2:]
    best: dict[tuple[str, ...], float] = {}
    for entry in ranking.entries:  # best first, so a cell keeps its best
        cell = tuple(str(entry.varied[key]) for key in shown)
        best.setdefault(cell, entry.scores.get(ranking.metric, math.nan))
    label = f"validation {TITLES[ranking.metric]}"
    names = [[str(value) for value in axes[key]] for key in shown]
    if len(shown) == 2:
        cells = [[best.get((row, column), math.nan) for column in names[1]] for row in names[0]]
        chart = Chart(
            Axis(shown[1]), Axis(shown[0]), [Heatmap(cells, names[0], names[1], label, ".3g")]
        )
    else:
        scores = [best.get((name,), math.nan) for name in names[0]]
        chart = _one_axis(shown[0], axes[shown[0]], scores, label, ranking)
    title = ranking.question + (f"; the best over {', '.join(hidden)}" if hidden else "")
    stamp = STAND_IN_STAMP if ranking.stand_in else ""
    return Figure(title, f"The {label} against {' and '.join(shown)}.", [chart], stamp=stamp)


def _one_axis(
    key: str, values: list[Any], scores: list[float], label: str, ranking: Ranking
) -> Chart:
    if key == "seed" or not all(
        type(each) in (int, float) and math.isfinite(each) for each in values
    ):
        return Chart(
            Axis(label), Axis(key), [Bars([*map(str, values)], scores, number_format=".3g")]
        )
    x, y = zip(*sorted(zip(values, scores, strict=True)), strict=True)
    winner = ranking.entries[0]
    best = Points([winner.varied[key]], [winner.scores[ranking.metric]], "best", INK, "ring")
    evenly_spaced = len(x) > 2 and math.isclose(x[1] - x[0], x[-1] - x[-2])
    axis = Axis(key, log=x[0] > 0 and x[-1] >= 30 * x[0] and not evenly_spaced)
    if len(x) <= 10 and not axis.log and all(type(each) is int for each in x):
        axis.ticks = x
    return Chart(axis, Axis(label), [Line(x, y, markers=True), best])
