"""C5 and erratum 9: the rule as a classifier of whole posts, and better classifiers beside it."""

from typing import Any

import numpy as np

from chalklab.figures.chart import INK, Axis, Bars, Chart, Figure, Guide
from chalklab.figures.standard import confusion_figure
from chalklab.lectures.item import Item
from chalklab.lectures.text_classification.words import (
    CORRECTED,
    LECTURE,
    NAIVE_BAYES,
    require_presence,
)
from chalklab.models.naive_bayes import TextNaiveBayes
from chalklab.runs.run import Run

BEST = "newsgroups_least_squares"


def zero_products(item: Item) -> None:
    for side, name in {"lectured": LECTURE, "corrected": CORRECTED}.items():
        run = item.run(name, TextNaiveBayes)
        require_presence(run)
        held_out = item.scores(run, "test")
        item.values[side] = _plain_products(run) | {
            "alpha": run.estimator.alpha,
            "rows": held_out["rows"],
            "in_logarithms": held_out["scores"]["accuracy"],
        }


def whole_posts(item: Item) -> None:
    pairs = [
        (item.run(CORRECTED), item.run(f"{CORRECTED}_stripped")),
        (item.run(NAIVE_BAYES), item.run(f"{NAIVE_BAYES}.stripped")),
        (item.run(BEST), item.run(f"{BEST}.stripped")),
    ]
    runs = [run for pair in pairs for run in pair]
    whole, stripped = zip(*pairs, strict=True)
    titles = ["The lecture's, corrected", *(_title(run) for run in whole[1:])]
    accuracies = np.array(
        [[item.scores(run, "test")["scores"]["accuracy"] for run in pair] for pair in pairs]
    )
    leader = int(accuracies[:, 0].argmax())
    held_out = item.scores(whole[leader], "test")
    item.values.update(
        titles=titles,
        whole=[run.settings.name for run in whole],
        stripped=[run.settings.name for run in stripped],
        accuracies=accuracies,
        leader=leader,
        confused=_most_confused(held_out["confusion"]),
    )
    layers: list[Any] = [
        Bars(titles, accuracies[:, 0], "whole posts", 0, ".1%"),
        Bars(titles, accuracies[:, 1], "stripped", 1, ".1%"),
        Guide("x", held_out["baseline"]["accuracy"], "majority class", INK),
    ]
    chart = Chart(Axis("accuracy", [0, 1.15], percent=True, ticks=[0, 0.5, 1]), Axis(), layers)
    alt = "The test accuracy of three classifiers, on whole posts and on stripped ones."
    item.figure("accuracies", Figure("Accuracy on the test posts", alt, [chart]), *runs)
    figure = confusion_figure(f"{titles[leader]}: whole test posts", held_out["confusion"])
    item.figure("confused_groups", figure, whole[leader])


def _plain_products(run: Run) -> dict[str, Any]:
    """Classify as the lecture does, by the products themselves, which may all be zero."""
    assert run.test is not None
    model, present = run.estimator, run.model[0].transform(run.test.X) > 0
    logarithms = present @ model.word_weights().T + model.class_offsets()
    products = np.exp(logarithms)
    is_own = run.test.y[:, None] == model.classes_
    answered, possible = products.max(axis=1) > 0, np.isfinite(logarithms).any(axis=1)
    return {
        "own_zeroed": np.isinf(logarithms[is_own]).sum(),
        "all_zeroed": (~possible).sum(),
        "underflows": (possible & ~answered).sum(),
        "accuracy": np.mean(answered & (model.classes_[products.argmax(axis=1)] == run.test.y)),
    }


def _title(run: Run) -> str:
    if isinstance(run.estimator, TextNaiveBayes):
        return f"{run.estimator.variant.capitalize()} naive Bayes"
    return run.settings.model_name.replace("_", " ").capitalize()


def _most_confused(confusion: dict[str, Any]) -> dict[str, Any]:
    mistakes = np.array(confusion["counts"])
    np.fill_diagonal(mistakes, 0)
    true, predicted = np.unravel_index(mistakes.argmax(), mistakes.shape)
    labels = confusion["labels"]
    return {"true": labels[true], "predicted": labels[predicted], "posts": mistakes.max()}
