"""Logistic regression for each class against the rest: its first step (B2) and its last (B3)."""

import numpy as np
from scipy.special import expit

from chalklab.book.item import Item, LeftOut, matrix
from chalklab.evaluation.run import thinned_updates
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Dash, Figure, Guide, Line
from chalklab.figures.plane import class_points
from chalklab.models import LogisticRegression
from chalklab.models.logistic import cost, gradient
from chalklab.models.polynomial import expand

DASHES: list[Dash] = ["solid", "dashed", "dashdot"]
STEP = "model.step=0.01,0.001"


def row_loss(item: Item) -> None:
    h = np.linspace(0.01, 0.99, 99)
    lines = [Line(h, -np.log(h), "y = 1"), Line(h, -np.log(1 - h), "y = 0", 1, "dashed")]
    chart = Chart(Axis("predicted probability h", (0, 1)), Axis("cost of one row"), lines)
    alt = "The cost of one row rises without limit as the probability of its own class falls to 0."
    item.figure("row-loss", Figure("A confident mistake costs most", alt, [chart]))


def at_zero(item: Item) -> None:
    run = item.numeric_run("iris_sgd", LogisticRegression)
    model = run.estimator
    terms = expand(matrix(run.train), model.degree)
    zero = np.zeros(terms.shape[1])
    indicators = (run.train.y == model.classes_[:, None]).astype(float)
    item.values |= {
        "rows": len(terms),
        "classes": model.classes_,
        "terms": model.term_names(run.train.X.columns),
        "shares": indicators.mean(axis=1),
        "costs": [cost(zero, terms, y) for y in indicators],
        "gradients": [gradient(zero, terms, y) for y in indicators],
    }
    slopes = item.values["gradients"][0]
    steepest = np.abs(slopes).argmax()
    values = np.linspace(-0.4, 0.4, 81)
    costs = [cost(value * np.eye(len(zero))[steepest], terms, indicators[0]) for value in values]
    layers = [
        Line(values, costs, "cost"),
        Line(values, np.log(2) + slopes[steepest] * values, "tangent at θ = 0", 1, "dashed"),
    ]
    chart = Chart(Axis(f"weight of {item.values['terms'][steepest]}"), Axis("cost"), layers)
    alt = (
        "The cost along one weight, with its tangent at zero, whose slope is the gradient's entry."
    )
    item.figure("tangent", Figure(f"The slope for {model.classes_[0]}", alt, [chart]), run)


def mini_batches(item: Item) -> None:
    run = item.numeric_run("iris_sgd", LogisticRegression)
    model, classes = run.estimator, run.estimator.classes_
    if run.test is None or len(model.cost_history_) != len(classes):
        raise LeftOut("it needs iris_sgd to fit each class against the rest and hold out rows")
    probabilities = expit(model.decision_function(matrix(run.test)))
    truth = run.test.y[:, None] == classes
    usual = np.mean(run.train.y[:, None] == classes, axis=0) > 0.5
    means = np.array([run.train.X[run.train.y == label].mean() for label in classes])
    item.values |= {
        "settings": model.get_params(),
        "updates": max(model.n_updates_),
        "last_costs": [costs[-1] for costs in model.cost_history_],
        "converged": model.converged_,
        "classes": classes,
        "terms": model.term_names(run.train.X.columns),
        "theta": model.theta_,
        "truth": run.test.y,
        "probabilities": probabilities,
        "accuracies": np.mean((probabilities > 0.5) == truth, axis=0),
        "baselines": np.mean(usual == truth, axis=0),
        "in_between": np.sum((means > means.min(axis=0)) & (means < means.max(axis=0)), axis=1),
        "features": means.shape[1],
    }

    lines = []
    for style, (label, costs) in enumerate(zip(classes, model.cost_history_, strict=True)):
        updates = thinned_updates(len(costs))
        lines.append(Line(updates, costs[updates], str(label), style, DASHES[style % len(DASHES)]))
    chart = Chart(Axis("update"), Axis("cost on the training rows"), lines)
    alt = f"The cost of each of {len(classes)} models over {max(model.n_updates_):,} updates."
    figure = Figure("Each class against the rest: the cost", alt, [chart])
    item.figure("sgd-cost", figure, run, vary=STEP)

    names = [str(label) for label in classes]
    bars = [
        Bars(names, item.values["accuracies"], "model", 0, ".0%"),
        Bars(names, item.values["baselines"], "majority class", GREY, ".0%"),
    ]
    chart = Chart(Axis("accuracy on the held-out rows", (0, 1.15), percent=True), Axis(), bars)
    alt = "The accuracy of each class's model, beside that of always giving the commoner answer."
    item.figure("sgd-accuracies", Figure("Each class against the rest", alt, [chart]), run)

    # A strip for each model, across which the rows are spread so that they do not hide each other.
    strips = np.arange(len(classes))
    heights = strips + np.linspace(-0.3, 0.3, len(truth))[:, None]
    points = np.column_stack([probabilities.ravel(), heights.ravel()])
    chart = Chart(
        Axis("probability of the model's own class", (-0.03, 1.03)),
        Axis("model", (len(classes) - 0.5, -0.5), ticks=strips.tolist(), tick_labels=names),
        [Guide("x", 0.5), *class_points(points, run.test.y.repeat(len(classes)), classes)],
    )
    alt = "For each model, the probability that it gives each held-out row, marked by true class."
    title = "The held-out rows, marked by their true class"
    item.figure("sgd-probabilities", Figure(title, alt, [chart]), run, vary=STEP)
