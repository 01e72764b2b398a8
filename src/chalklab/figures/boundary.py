"""`chalklab.plot_boundary`: a classifier's decision regions on matplotlib axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.patches import PathPatch

from chalklab.errors import ChalklabError
from chalklab.figures.chart import Chart
from chalklab.figures.layers import Scene, floats
from chalklab.figures.standard import boundary_figure
from chalklab.figures.style import house_style
from chalklab.figures.theme import Theme


def plot_boundary(model: Any, X: Any, y: Any, ax: Any = None) -> Any:
    """Draw a fitted classifier's regions under the rows of `X`, and return the matplotlib axes.

    With more than two columns, the picture is a slice along the first two principal components.
    """
    names = list(X.columns) if isinstance(X, pd.DataFrame) else None
    try:
        points = np.asarray(X, dtype=float)
    except (TypeError, ValueError):
        raise ChalklabError("A boundary can be drawn only over columns of numbers.") from None
    if points.ndim != 2 or points.shape[1] < 2 or len(points) != len(y):
        raise ChalklabError("A boundary needs two or more columns, and a label for each row.")
    complete = ~np.isnan(points).any(axis=1) & pd.notna(np.asarray(y))

    def predict(grid: Any) -> Any:
        return model.predict(grid if names is None else pd.DataFrame(grid, columns=names))

    labels = [str(name) for name in names or ("x1", "x2")]
    [chart] = boundary_figure("", predict, points[complete], np.asarray(y)[complete], labels).charts
    ax = pyplot.subplots(layout="constrained")[1] if ax is None else ax
    with house_style(Theme()):
        _draw_on(ax, chart)
    return ax


def _draw_on(ax: Any, chart: Chart) -> None:
    """Draw a chart that has only regions and points."""
    legend = {}
    for layer in chart.layers:
        [(path, paint, zorder, _)] = Scene([layer], Theme()).shapes
        if paint.marker:
            look = {"mfc": paint.fill, "mec": paint.stroke, "mew": paint.width, "ms": paint.size}
            [artist] = ax.plot(*floats(path.vertices).T, paint.marker, zorder=zorder, **look)
        else:
            artist = ax.add_artist(PathPatch(path, fc=paint.fill, lw=0, zorder=zorder))
        if label := getattr(layer, "label", ""):
            legend[label.replace("$", r"\$")] = artist
    ax.set_xlabel(chart.x.label, parse_math=False)
    ax.set_ylabel(chart.y.label, parse_math=False)
    ax.set(xlim=chart.x.limits, ylim=chart.y.limits)
    ax.legend(legend.values(), legend)
