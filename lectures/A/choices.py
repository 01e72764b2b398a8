"""What k-NN leaves to its user (A8): k, a vote or a mean, the distance and the rule for ties."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold

from chalklab.book.item import Item, matrix, refitted
from chalklab.figures.chart import INK, Axis, Chart, Dash, Figure, Guide, Layer, Line, Paths, Points
from chalklab.models import KNNClassifier, KNNRegressor
from chalklab.models.knn import choose_k

from .view import PETALS, View, class_name, rings, star

FOLDS = 5
KS = [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70]
DISTANCES: dict[str, dict[str, Any]] = {
    "p = ½": {"distance": "minkowski", "p": 0.5},
    "Manhattan": {"distance": "minkowski", "p": 1},
    "Euclidean": {"distance": "minkowski", "p": 2},
    "p = ∞": {"distance": "minkowski", "p": math.inf},
    "Hamming": {"distance": "hamming"},
}
TIE_RULES = {"nearest": "the nearest class", "prior": "the larger class", "random": "a random pick"}
TYING_K = 2
COARSE_STEPS = 70  # random picks differ from one grid point to the next, which swells the file


def error_by_k(item: Item) -> None:
    run = item.numeric_run("outlier_knn.species", KNNClassifier)
    errors = Axis("share of rows misclassified", percent=True)
    figure = _choose_k(item, run.estimator, matrix(run.train), run.train.y, errors)
    item.figure("error-by-k", figure, run, vary="model.p=1,2")
    item.values |= {"classes": len(run.estimator.classes_), "features": list(run.train.X)}


def regression(item: Item) -> None:
    run = item.numeric_run("outlier_knn.species", KNNClassifier, PETALS)
    x, y = run.train.X[PETALS].to_numpy(dtype=float).T
    model = KNNRegressor(distance=run.estimator.distance, p=run.estimator.p)
    errors = Axis("mean squared error (cm²)")
    figure = _choose_k(item, model, x[:, None], y, errors)
    item.figure("regression-error", figure, run, vary="seed=1,0")

    ks = sorted({1, item.values["best_k"], item.values["ks"][-1]})
    grid = np.linspace(x.min(), x.max(), 600)
    curves = model.set_params(k=1).fit(x[:, None], y).predict_each_k(grid[:, None], ks)
    axes = [Axis(run.axis_label(name)) for name in PETALS]
    lines = [
        Line(grid, curve, f"k = {k}", INK if k == 1 else style, thin=k == 1)
        for style, (k, curve) in enumerate(zip(ks, curves, strict=True))
    ]
    lines[-1].dash = "dashed"
    alt = f"Petal width against length, with the mean of the k nearest flowers for k in {ks}."
    chart = Chart(axes[0], axes[1], [Points(x, y, "flowers"), *lines])
    item.figure("regression", Figure("k-NN regression", alt, [chart]), run)


def distances(item: Item) -> None:
    view = View.of(item, "classification_knn", KNNClassifier)
    centre = np.mean(view.plane.bounds, axis=1)
    models = {name: refitted(view.run, **settings) for name, settings in DISTANCES.items()}
    answers = {name: model.predict(view.grid) for name, model in models.items()}
    item.values |= {"k": view.model.k, "frames": []}
    for position, (name, model) in enumerate(models.items()):
        layers: list[Layer] = [*view.regions(answers[name]), star(centre)]
        if model.distance == "minkowski":
            layers += _neighbourhood(view, model, view.for_model(centre))
        title = f"{model.k}-NN by distance: {name}"
        figure = view.figure(title, f"over the regions of {title}", *layers, square=True)
        # Under Hamming's distance all rows are equally far, whatever k is.
        vary = "model.k=1,3" if model.distance == "minkowski" else ""
        item.figure(f"distance-{position}", figure, view.run, vary=vary)
        item.values["frames"].append(
            {
                "name": name,
                "changed": np.mean(answers[name] != answers["Euclidean"]),
                "winners": [class_name(label) for label in np.unique(answers[name])],
            }
        )


def unit_circles(item: Item) -> None:
    angles = np.linspace(0, 2 * np.pi, 361)
    directions = np.array([np.cos(angles), np.sin(angles)])
    powers: dict[str, tuple[float, Dash]] = {
        "Manhattan": (1, "dashed"),
        "Euclidean": (2, "solid"),
        "p = ∞": (math.inf, "dotted"),
    }
    lines = []
    for style, (name, (p, dash)) in enumerate(powers.items()):
        x, y = directions / np.linalg.norm(directions, p, axis=0)
        lines.append(Line(x, y, name, style, dash))
    chart = Chart(Axis("a₁ − b₁"), Axis("a₂ − b₂"), lines, square=True)
    alt = "The points at distance 1 form a diamond at p = 1, a circle at 2 and a square at ∞."
    item.figure("unit-circles", Figure("The points at distance 1", alt, [chart]))


def tie_rules(item: Item) -> None:
    view = View.of(item, "classification_knn", KNNClassifier)
    shares = np.sort(refitted(view.run, k=TYING_K).predict_proba(view.grid), axis=1)
    tied = np.isclose(shares[:, -1], shares[:, -2])
    outline = Paths(view.plane.regions(tied, [True])[0].rings, "tied votes", dash="dotted")
    coarse = replace(view, plane=replace(view.plane, steps=COARSE_STEPS))
    item.values |= {"k": TYING_K, "tied": tied.mean(), "classes": view.names, "won": {}}
    for rule, words in TIE_RULES.items():
        model = refitted(view.run, k=TYING_K, ties=rule)
        answers = model.predict(view.grid)
        if rule == "random":
            regions = coarse.regions(model.predict(coarse.grid))
        else:
            regions = view.regions(answers)
        title = f"{TYING_K}-NN, with ties going to {words}"
        figure = view.figure(title, f"over the regions of {title}", *regions, outline, square=True)
        item.figure(f"ties-{rule}", figure, view.run, vary="model.p=1,2")
        won = np.sum(answers[tied, None] == model.classes_, axis=0)
        item.values["won"][rule] = won / max(tied.sum(), 1)


def _choose_k(item: Item, model: Any, X: Any, y: Any, errors: Axis) -> Figure:
    """Cross-validate every k that the folds have rows for, and draw both errors."""
    folds = list(KFold(FOLDS, shuffle=True, random_state=item.seed("folds")).split(X))
    ks = [k for k in KS if k <= min(len(fitted) for fitted, _ in folds)]
    choice = choose_k(model, X, y, ks, folds)
    item.values |= {
        "rows": len(y),
        "folds": FOLDS,
        "ks": ks,
        "best_k": choice.best_k,
        "training": choice.training_error,
        "validation": choice.validation_error,
    }
    layers: list[Layer] = [
        Line(ks, choice.training_error, "training", 0, "dashed", markers=True),
        Line(ks, choice.validation_error, "validation", 1, markers=True),
        Guide("x", choice.best_k, f"best k = {choice.best_k}", dash="dotted"),
    ]
    task = "Regression" if isinstance(model, KNNRegressor) else "Classification"
    alt = f"Training and validation error against k. The latter is least at k = {choice.best_k}."
    chart = Chart(Axis("k", log=True, ticks=ks), errors, layers)
    return Figure(f"{task} error against k", alt, [chart])


def _neighbourhood(view: View, model: KNNClassifier, query: Any) -> list[Layer]:
    """Return the query's neighbours, and the line of points as far from it as the last of them."""
    (radii,), (rows,) = model.kneighbors(query)
    from_query = clone(model).set_params(k=1).fit(query, [0]).kneighbors(view.grid)[0]
    ball = Paths(view.plane.contours(from_query, radii[-1]), "equal distance")
    return [rings(view.points[rows], "nearest"), ball]
