"""Figures that the pipeline, sweeps and `compare` all show."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklab.figures.chart import Axis, Chart, Figure, Guide, Heatmap, Points
from chalklab.figures.plane import Plane, class_points, stride_for

MOST_CONFUSED_CLASSES = 25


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
    regions = plane.regions(predict(plane.grid), classes)
    chart = plane.chart([*regions, *class_points(points, labels, classes)])
    alt = (
        f"Rows of {len(classes)} classes by {axis_labels[0]} and {axis_labels[1]}, "
        "over regions tinted by the predicted class."
    )
    return Figure(title, alt, [chart])


def confusion_figure(title: str, confusion: Mapping[str, Any]) -> Figure:
    """Show the result of `scores.confusion`; of very many classes, the most frequent."""
    counts = np.array(confusion["counts"])
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CONFUSED_CLASSES])
    names = [str(confusion["labels"][index]) for index in shown]
    cells = Heatmap(counts[np.ix_(shown, shown)], names, names, "rows", ",.0f")
    if len(shown) < len(counts):
        title += f" (the {len(shown)} largest of {len(counts)} classes)"
    alt = f"Confusion matrix: {np.trace(counts):,} of {counts.sum():,} rows lie on the diagonal."
    return Figure(title, alt, [Chart(Axis("predicted class"), Axis("true class"), [cells])])


def residual_figure(title: str, truth: ArrayLike, predicted: ArrayLike, target: str) -> Figure:
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    stride = stride_for(len(truth))
    dots = Points(predicted[::stride], (truth - predicted)[::stride])
    chart = Chart(Axis(f"predicted {target}"), Axis("actual − predicted"), [Guide("y", 0), dots])
    return Figure(title, f"Residuals against the predicted {target}.", [chart])
