"""Figures that the pipeline, sweeps and `compare` all show."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklab.figures.chart import Axis, Chart, Figure, Guide, Heatmap, Layer, Points
from chalklab.figures.plane import Plane, class_points, stride_for

MAX_CONFUSED_CLASSES, LARGEST_ERRORS = 30, 20


def regions_figure(
    title: str,
    predict: Callable[[Any], ArrayLike],
    points: ArrayLike,
    labels: ArrayLike,
    axis_labels: Sequence[str],
) -> Figure:
    """Show the class that `predict` gives each point of a plane, under the labelled rows."""
    plane = Plane.around(points, axis_labels)
    classes = np.unique(np.asarray(labels)).tolist()
    regions = plane.regions(plane.classify(predict, points), classes)
    chart = plane.chart([*regions, *class_points(points, labels, classes)])
    alt = (
        f"Rows of {len(classes)} classes by {axis_labels[0]} and {axis_labels[1]}, "
        "over regions tinted by the predicted class."
    )
    return Figure(title, alt, [chart])


def boundary_figure(
    title: str, predict: Callable[[Any], Any], X: Any, y: Any, labels: Sequence[str] | None = None
) -> Figure:
    """Show two labelled columns as they are, and any others on their principal plane."""
    if labels is not None and X.shape[1] == 2:
        return regions_figure(title, predict, X, y, labels)
    from sklearn.decomposition import PCA  # slow to import, and not needed for two columns

    centre = X.mean(axis=0)
    axes = PCA(2, random_state=0).fit(X - centre).components_
    points = (X - centre) @ axes.T
    explained = points.var(axis=0) / (X.var(axis=0).sum() or 1)
    labels = [f"principal component {n} ({part:.0%})" for n, part in enumerate(explained, 1)]
    title += f", on a slice through {X.shape[1]} dimensions"
    return regions_figure(title, lambda grid: predict(grid @ axes + centre), points, y, labels)


def confusion_figure(
    title: str, confusion: Mapping[str, Any], most: int = MAX_CONFUSED_CLASSES
) -> Figure:
    """Show the result of `metrics.confusion`; of over `most` classes, the most confused."""
    counts, labels = np.array(confusion["counts"]), list(map(str, confusion["labels"]))
    wrong = counts - np.diag(counts.diagonal())
    worst = np.maximum(wrong.max(axis=0), wrong.max(axis=1))
    shown = np.sort(np.lexsort([-counts.sum(axis=1), -worst])[:most])
    names = [labels[at] for at in shown]
    values = counts[np.ix_(shown, shown)]
    cells = Heatmap(values, names, names, "rows", ",.0f", (0, int(values.max())))
    if len(shown) < len(counts):
        title += f" (the {len(shown)} most confused of {len(counts)} classes)"
    alt = f"Confusion matrix: {np.trace(counts):,} of {counts.sum():,} rows lie on the diagonal."
    return Figure(title, alt, [Chart(Axis("predicted class"), Axis("true class"), [cells])])


def residual_figure(title: str, truth: ArrayLike, predicted: ArrayLike, target: str) -> Figure:
    """Of very many rows, show a sample and the largest errors, and say so."""
    predicted = np.asarray(predicted)
    errors = np.asarray(truth) - predicted
    stride, stamp = stride_for(len(errors)), ""
    layers: list[Layer] = [Guide("y", 0), Points(predicted[::stride], errors[::stride])]
    if stride > 1:
        worst = np.argsort(-np.abs(errors), kind="stable")[:LARGEST_ERRORS]
        layers.append(Points(predicted[worst], errors[worst], style=1))
        stamp = f"One in {stride} of {len(errors):,} rows. "
        stamp += f"Triangles are the {len(worst)} largest errors of all."
    chart = Chart(Axis(f"predicted {target}"), Axis("actual − predicted"), layers)
    return Figure(title, f"Residuals against the predicted {target}.", [chart], stamp=stamp)
