"""A first look at the data and at the logistic curve (B1)."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit

from chalklab.book.item import Item, LeftOut
from chalklab.evaluation.run import Run
from chalklab.figures.chart import Axis, Chart, Figure, Guide, Layer, Line
from chalklab.figures.plane import class_points
from chalklab.models import LogisticRegression

SINGLED_OUT = 2  # classes that get a pair plot against the rest
CURVE_END = 5


def pair_plots(item: Item) -> None:
    run = item.numeric_run("iris_sgd", LogisticRegression)
    X, y = run.train.X, run.train.y
    if X.shape[1] < 2:
        raise LeftOut("it needs iris_sgd to have two features or more")
    classes = run.estimator.classes_.tolist()
    item.figure("pairs-0", _pairs(run, "by class", y, classes), run)
    item.values |= {"rows": len(y), "features": list(X), "classes": classes, "singled_out": []}
    for position, label in enumerate(classes[:SINGLED_OUT], start=1):
        own = y == label
        labels = np.where(own, str(label), "the rest")
        figure = _pairs(run, f"{label} against the rest", labels, ["the rest", str(label)])
        item.figure(f"pairs-{position}", figure, run)
        apart = (X[own].max() < X[~own].min()) | (X[own].min() > X[~own].max())
        item.values["singled_out"].append({"name": label, "split_by": list(X.columns[apart])})


def logistic_curve(item: Item) -> None:
    scores = np.linspace(-CURVE_END, CURVE_END, 201)
    layers: list[Layer] = [
        Guide("y", 0.5, "even odds"),
        Guide("x", 0),
        Line(scores, expit(scores), "g(z)"),
    ]
    chart = Chart(Axis("score z"), Axis("probability", (0, 1)), layers)
    alt = "An S-shaped curve that rises from nearly 0 to nearly 1, through one half at z = 0."
    item.figure("logistic-curve", Figure("The logistic curve", alt, [chart]))
    item.values |= {"end": CURVE_END, "low": expit(-CURVE_END), "high": expit(CURVE_END)}


def _pairs(run: Run, title: str, labels: Any, classes: list[Any]) -> Figure:
    X = run.train.X
    charts = [
        Chart(
            Axis(run.axis_label(x)),
            Axis(run.axis_label(y)),
            class_points(X[[x, y]].to_numpy(), labels, classes),
        )
        for x, y in combinations(X.columns, 2)
    ]
    alt = f"A scatter plot for each pair of {', '.join(X.columns)}, marked {title}."
    return Figure(f"Every pair of features, {title}", alt, charts, columns=min(len(charts), 3))
