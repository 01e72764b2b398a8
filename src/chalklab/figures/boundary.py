"""`chalklab.plot_boundary`: a classifier's decision regions on matplotlib axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot

from chalklab.errors import ChalklabError
from chalklab.figures.artists import add_layers
from chalklab.figures.axes import set_up
from chalklab.figures.frame import frame_of
from chalklab.figures.labels import literal
from chalklab.figures.standard import boundary_figure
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
    frame, theme = frame_of(chart), Theme(size=ax.xaxis.label.get_fontsize())
    set_up(ax, frame, theme, ax.bbox.width * 72 / ax.figure.dpi + 5 * theme.size)
    handles = add_layers(ax, chart.layers, frame, theme)
    ax.legend(handles.values(), map(literal, handles))
    return ax
