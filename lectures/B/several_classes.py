"""From a score per class to probabilities: softmax (B4), and two ways to fit the scores (B5)."""

import numpy as np
import pandas as pd

from chalklab.book.item import Item, as_lectured, held_out, matrix, refitted
from chalklab.evaluation.metrics import score
from chalklab.evaluation.run import Run
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Dash, Figure, Layer, Line
from chalklab.figures.plane import class_points
from chalklab.models import LogisticRegression
from chalklab.models.logistic import softmax

SCORES = np.array([2.1, 0.5, 0.8, 0.9, 3.2])
LARGE = 1000  # added to every score, it changes no probability but overflows exp
RESTARTS = 3
RUNS = ["iris_softmax", "iris_softmax.corrected"]


def softmax_example(item: Item) -> None:
    shares = softmax(SCORES)
    item.values |= {"scores": SCORES, "shares": shares}
    bars = Bars([f"z = {z}" for z in SCORES], shares, number_format=".3f")
    alt = f"Five scores as bars of probability. The largest takes {shares.max():.0%}."
    chart = Chart(Axis("probability"), Axis("score"), [bars])
    item.figure("softmax", Figure("Softmax of five scores", alt, [chart]))


def one_against_rest(item: Item) -> None:
    separate, joint = runs = [item.numeric_run(name, LogisticRegression) for name in RUNS]
    test, classes = held_out(separate), separate.estimator.classes_
    truth = test.y[:, None] == classes
    item.values |= {"classes": classes, "truth": test.y}
    of_truth = []
    for name, run in zip(["separate", "joint"], runs, strict=True):
        probabilities = run.model.predict_proba(test.X)
        of_truth.append(np.sum(probabilities * truth, axis=1))
        item.values[name] = {"title": _title(run), "probabilities": probabilities}

    item.values["surer"] = np.sum(of_truth[1] > of_truth[0])
    limits = (-0.03, 1.03)
    layers: list[Layer] = [
        Line(limits, limits, "equal", GREY, "dashed", thin=True),
        *class_points(np.transpose(of_truth), test.y, classes),
    ]
    chart = Chart(Axis(_title(separate), limits), Axis(_title(joint), limits), layers, square=True)
    alt = "For each held-out row, the probability that each of two models gives its true class."
    figure = Figure("The probability given to the true class", alt, [chart])
    item.figure("true-class", figure, *runs, vary="model.step=0.01,0.1")
    item.figure("across-classes", _across_classes(separate, joint), *runs)


def _across_classes(separate: Run, joint: Run) -> Figure:
    """Follow both models' probabilities along straight lines from one class's mean to the next."""
    classes = separate.estimator.classes_
    means = separate.train.X.groupby(separate.train.y).mean().loc[classes]
    stops = np.arange(len(classes))
    along = np.linspace(0, stops[-1], 200)
    rows = pd.DataFrame({name: np.interp(along, stops, means[name]) for name in means})
    layers: list[Layer] = []
    dashes: list[Dash] = ["dashed", "solid"]
    for run, dash in zip((separate, joint), dashes, strict=True):
        layers.append(Line([], [], _title(run), GREY, dash))
        for style, probabilities in enumerate(run.model.predict_proba(rows).T):
            layers.append(Line(along, probabilities, style=style, dash=dash))
    names = [str(label) for label in classes]
    across = Axis("the mean flower of", ticks=stops.tolist(), tick_labels=names)
    alt = "Each class's probability under both models, from the mean of one class to the next."
    return Figure("From one class to the next", alt, [Chart(across, Axis("probability"), layers)])


@as_lectured
def maximum_entropy(item: Item) -> None:
    """Erratum 8."""
    with np.errstate(over="ignore", invalid="ignore"):
        powers = np.exp(SCORES + LARGE)
        shares = powers / powers.sum(), softmax(SCORES + LARGE)
    for side, name, share in zip(["lectured", "corrected"], RUNS, shares, strict=True):
        run = item.numeric_run(name, LogisticRegression)
        item.values[side] = {
            "title": _title(run),
            "log_loss": item.scores(run, "test")["scores"]["log_loss"],
            "restarts": _restarts(item, run),
            "softmax": ["NaN" if np.isnan(each) else each for each in share],
        }
    item.values["large_scores"] = SCORES + LARGE


def _title(run: Run) -> str:
    model = run.estimator
    method = {"one_vs_rest": "One against the rest", "multinomial": "Multinomial"}
    return method[model.multi_class] + (f", λ = {model.l2:g}" if model.l2 else "")


def _restarts(item: Item, run: Run) -> list[dict[str, float]]:
    """Show what an unseeded start does to the answer."""
    X, y = matrix(held_out(run)), held_out(run).y
    models = [refitted(run, random_state=item.seed("start", str(n))) for n in range(RESTARTS)]
    losses = [score(y, m.predict(X), m.predict_proba(X), m.classes_)["log_loss"] for m in models]
    return [
        {"intercept": model.intercept_[0], "log_loss": loss}
        for model, loss in zip(models, losses, strict=True)
    ]
