"""A classifier's decision regions, in any number of dimensions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chalklab.errors import ChalklabError
from chalklab.figures.chart import Figure
from chalklab.figures.standard import regions_figure


def plot_boundary(model: Any, X: Any, y: Any, ax: Any = None) -> Any:
    """Draw a fitted classifier's regions under the rows of `X`, and return the matplotlib axes.

    With more than two columns, the picture is a slice along the first two principal components.
    """
    from matplotlib import pyplot

    from chalklab.figures.drawing import draw_chart
    from chalklab.figures.style import house_style

    names = list(X.columns) if isinstance(X, pd.DataFrame) else None
    try:
        points = np.asarray(X, dtype=float)
    except (TypeError, ValueError):
        raise ChalklabError("A boundary can be drawn only over columns of numbers.") from None
    if points.ndim != 2 or points.shape[1] < 2 or len(points) != len(y):
        raise ChalklabError("A boundary needs two or more columns, and a label for each row.")
    whole = ~np.isnan(points).any(axis=1) & pd.notna(np.asarray(y))

    def predict(grid: Any) -> Any:
        return model.predict(grid if names is None else pd.DataFrame(grid, columns=names))

    labels = [str(name) for name in names or ("x1", "x2")]
    [chart] = boundary_figure("", predict, points[whole], np.asarray(y)[whole], labels).charts
    ax = pyplot.subplots(layout="constrained")[1] if ax is None else ax
    with house_style():
        legend = draw_chart(ax, chart)
        ax.legend(legend.values(), legend)
    return ax


def boundary_figure(
    title: str, predict: Callable[[Any], Any], X: Any, y: Any, labels: Sequence[str] | None = None
) -> Figure:
    """Show two labelled columns as they are, and any others on their principal plane."""
    if labels is not None and X.shape[1] == 2:
        return regions_figure(title, predict, X, y, labels)
    centre = X.mean(axis=0)
    variances, axes = _principal_axes(X - centre)
    shares = enumerate(variances / (X.var(axis=0).sum() or 1), start=1)
    return regions_figure(
        f"{title}, on a slice through {X.shape[1]} dimensions",
        lambda grid: predict(grid @ axes + centre),
        (X - centre) @ axes.T,
        y,
        [f"principal component {number} ({share:.0%})" for number, share in shares],
    )


def _principal_axes(centred: Any) -> tuple[Any, Any]:
    from sklearn.decomposition import PCA  # slow to import, and not needed for two columns

    axes = PCA(2, random_state=0).fit(centred).components_
    return (centred @ axes.T).var(axis=0), axes
