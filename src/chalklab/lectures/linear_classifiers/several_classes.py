"""From a score per class to probabilities: softmax (B4), and two ways to fit the scores (B5)."""

from typing import Any

import numpy as np

from chalklab.errors import ChalklabError
from chalklab.evaluation.metrics import score
from chalklab.evaluation.run import Run
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Figure, Layer, Line
from chalklab.figures.plane import class_points
from chalklab.lectures.item import Item
from chalklab.lectures.numeric import matrix, numeric_run, refitted
from chalklab.models import LogisticRegression
from chalklab.models.logistic import softmax

SCORES = np.array([2.1, 0.5, 0.8, 0.9, 3.2])
LARGE = 1000  # added to every score, it changes no probability but overflows exp
RESTARTS = 3


def softmax_example(item: Item) -> None:
    shares = softmax(SCORES)
    item.values |= {"scores": SCORES, "shares": shares}
    bars = Bars([f"z = {z}" for z in SCORES], shares, number_format=".3f")
    alt = f"Five scores as bars of probability. The largest takes {shares.max():.0%}."
    chart = Chart(Axis("probability"), Axis("score"), [bars])
    item.figure("softmax", Figure("Softmax of five scores", alt, [chart]))


def one_against_rest(item: Item) -> None:
    lectured = numeric_run(item, "iris_softmax", LogisticRegression)
    corrected = numeric_run(item, "iris_softmax.corrected", LogisticRegression)
    test = lectured.test
    if test is None:
        raise ChalklabError("it needs iris_softmax to hold out some rows")
    classes = lectured.estimator.classes_
    truth = test.y[:, None] == classes
    item.values |= {"classes": classes, "truth": test.y}
    of_truth = []
    for side, run in {"lectured": lectured, "corrected": corrected}.items():
        probabilities = run.model.predict_proba(test.X)
        of_truth.append(np.sum(probabilities * truth, axis=1))
        item.values[side] = {
            "settings": run.estimator.get_params(),
            "probabilities": probabilities,
            "scores": item.scores(run, "test")["scores"],
            "restarts": _restarts(item, run, matrix(test), test.y),
        }

    with np.errstate(over="ignore", invalid="ignore"):
        powers = np.exp(SCORES + LARGE)
        item.values["lectured"]["softmax"] = powers / powers.sum()
    item.values["corrected"]["softmax"] = softmax(SCORES + LARGE)
    item.values["large_scores"] = SCORES + LARGE

    item.values["surer"] = np.sum(of_truth[1] > of_truth[0])
    limits = (-0.03, 1.03)
    layers: list[Layer] = [
        Line(limits, limits, "equal", GREY, "dashed", thin=True),
        *class_points(np.transpose(of_truth), test.y, classes),
    ]
    chart = Chart(Axis("as lectured", limits), Axis("corrected", limits), layers, square=True)
    alt = "For each held-out row, the probability that each of two models gives its true class."
    figure = Figure("The probability given to the true class", alt, [chart])
    item.figure("true-class", figure, lectured, corrected)


def _restarts(item: Item, run: Run, X: Any, y: Any) -> list[dict[str, float]]:
    """Erratum 8: what an unseeded start does to the answer."""
    models = [refitted(run, random_state=item.seed("start", str(n))) for n in range(RESTARTS)]
    losses = [score(y, m.predict(X), m.predict_proba(X), m.classes_)["log_loss"] for m in models]
    return [
        {"intercept": model.intercept_[0], "log_loss": loss}
        for model, loss in zip(models, losses, strict=True)
    ]
