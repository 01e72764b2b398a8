"""Least squares on the indicator matrix, and how it masks a class between two others (B6)."""

import numpy as np
from sklearn.base import clone

from chalklab.book.item import Item, LeftOut, matrix
from chalklab.figures.chart import Axis, Chart, Dash, Figure, Guide, Heatmap, Layer, Line, Points
from chalklab.figures.standard import regions_figure
from chalklab.models import LeastSquaresClassifier, LogisticRegression

PETALS = ["petal length", "petal width"]
SHOWN_ROWS = 6
PENALTY = "model.l2=10,0"


def one_solve(item: Item) -> None:
    run = item.numeric_run("iris_least_squares", LeastSquaresClassifier)
    model, X = run.estimator, matrix(run.train)
    alone = [clone(model).fit(X, run.train.y == label).theta_[1] for label in model.classes_]
    item.values |= {
        "classes": model.classes_,
        "terms": ["1", *run.train.X],
        "theta": model.theta_,
        "same_alone": np.allclose(alone, model.theta_, rtol=1e-9, atol=1e-12),
        "l2": model.l2,
    }
    first = run.train.y[:SHOWN_ROWS]
    names = [str(label) for label in model.classes_]
    rows = [f"{at}: {label}" for at, label in enumerate(first, 1)]
    cells = Heatmap((first[:, None] == model.classes_).astype(int), rows, names, "", ".0f")
    chart = Chart(Axis("column"), Axis("training row"), [cells])
    alt = "The first rows of the indicator matrix, each with a 1 in the column of its class."
    item.figure("indicators", Figure("The labels as a matrix Y", alt, [chart]), run)


def masking(item: Item) -> None:
    """Refit on one feature and on two, where the scores can be drawn."""
    run = item.numeric_run("iris_least_squares", LeastSquaresClassifier)
    classes, y = run.estimator.classes_, run.train.y
    if len(classes) != 3 or not set(PETALS) <= set(run.train.X):
        raise LeftOut("it needs iris_least_squares to have three classes and both petal sizes")
    petals = run.train.X[PETALS].to_numpy(dtype=float)
    length = petals[:, :1]
    on_length, on_petals = (clone(run.estimator).fit(X, y) for X in (length, petals))
    middle = classes[np.argsort([length[y == label].mean() for label in classes])[1]]
    item.values |= {
        "middle": middle,
        "rows": np.sum(y == middle),
        "found": [
            np.sum(model.predict(X[y == middle]) == middle)
            for model, X in (
                (on_length, length),
                (on_petals, petals),
                (run.estimator, matrix(run.train)),
                (LogisticRegression().fit(length, y), length),
            )
        ],
        "features": run.train.X.shape[1],
    }

    grid = np.linspace(length.min(), length.max(), 1000)
    scores = on_length.decision_function(grid[[0, -1], None]).T
    layers: list[Layer] = []
    for style, label in enumerate(classes):
        own = length[y == label, 0]
        dash: Dash = "solid" if label == middle else "dashed"
        layers.append(Points(own, np.ones(len(own)), str(label), style))
        layers.append(Line(grid[[0, -1]], scores[style], style=style, dash=dash))
    if (wins := grid[on_length.predict(grid[:, None]) == middle]).size:
        layers += [Guide("x", end, f"where {middle} wins", dash="dotted") for end in wins[[0, -1]]]
    labels = [run.axis_label(name) for name in PETALS]
    chart = Chart(Axis(labels[0]), Axis("indicator and fitted score"), layers)
    alt = f"A straight line of scores for each class against petal length; {middle}'s is solid."
    figure = Figure("Least squares on petal length", alt, [chart])
    item.figure("masking-scores", figure, run, vary=PENALTY)
    title = "Least squares on both petal sizes"
    figure = regions_figure(title, on_petals.predict, petals, y, labels)
    item.figure("masking-regions", figure, run, vary=PENALTY)
