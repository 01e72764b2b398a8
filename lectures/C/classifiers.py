"""C5: the rule as a classifier of whole posts, and better classifiers beside it."""

from typing import Any

import numpy as np

from chalklab.arrays import Floats
from chalklab.book.item import Item, held_out
from chalklab.data.dataset import TEXT
from chalklab.evaluation.run import Run
from chalklab.figures.chart import INK, Axis, Bars, Chart, Figure, Guide, Layer
from chalklab.figures.standard import confusion_figure
from chalklab.models.explain import explain_words
from chalklab.models.naive_bayes import TextNaiveBayes

from .words import LECTURE, MAX_BARS, NAIVE_BAYES, SHOWN_GROUPS, require_presence

CORRECTED, BEST = f"{NAIVE_BAYES}.corrected", "newsgroups_least_squares"


def zero_products(item: Item) -> None:
    runs = {"plain": item.run(LECTURE, TextNaiveBayes)}
    runs["smoothed"] = item.run(CORRECTED, TextNaiveBayes)
    own_logarithm, is_right = {}, {}
    for side, run in runs.items():
        truth, logarithms = held_out(run).y, _log_products(run)
        answered, possible = np.exp(logarithms).any(axis=1), np.isfinite(logarithms).any(axis=1)
        is_own = truth[:, None] == run.estimator.classes_
        own_logarithm[side] = np.where(is_own, logarithms, -np.inf).max(axis=1)
        is_right[side] = run.estimator.classes_[logarithms.argmax(axis=1)] == truth
        item.values[side] = {
            "alpha": run.estimator.alpha,
            "rows": len(truth),
            "own_zeroed": np.isinf(own_logarithm[side]).sum(),
            "all_zeroed": (~possible).sum(),
            "underflows": (possible & ~answered).sum(),
            "accuracy": _literal_accuracy(run, logarithms),
            "in_logarithms": item.scores(run, "test")["scores"]["accuracy"],
        }
    found = [item.values[side] for side in runs]
    names = ["own group ruled out", "right answer"]
    bars = [
        Bars(
            names,
            [each["own_zeroed"] / each["rows"], each["accuracy"]],
            f"α = {each['alpha']:g}",
            style,
            ".0%",
        )
        for style, each in enumerate(found)
    ]
    chart = Chart(Axis("share of the test posts", percent=True), Axis(), bars)
    alt = "How often a post's own group is ruled out, and how often the answer is right, by α."
    item.figure("smoothing", Figure("What smoothing changes", alt, [chart]), *runs.values())
    figure = _smoothed_likelihoods(runs["plain"])
    item.figure("smoothed-likelihoods", figure, runs["plain"])
    item.values["example"] = None
    rescued = np.isinf(own_logarithm["plain"]) & is_right["smoothed"]
    if rescued.any() and runs["smoothed"].estimator.alpha:
        # The largest product belongs to a short post with few unseen words.
        row = np.where(rescued, own_logarithm["smoothed"], -np.inf).argmax()
        item.values["example"] = _example(runs["plain"], runs["smoothed"], int(row))


def whole_posts(item: Item) -> None:
    pairs = [
        (item.run(CORRECTED), item.run(f"{CORRECTED}_stripped")),
        (item.run(NAIVE_BAYES), item.run(f"{NAIVE_BAYES}.stripped")),
        (item.run(BEST), item.run(f"{BEST}.stripped")),
    ]
    runs = [run for pair in pairs for run in pair]
    whole = [run for run, _ in pairs]
    titles = ["The lecture's, smoothed", *(_title(run) for run in whole[1:])]
    accuracies = np.array(
        [[item.scores(run, "test")["scores"]["accuracy"] for run in pair] for pair in pairs]
    )
    leader = int(accuracies[:, 0].argmax())
    scores = item.scores(whole[leader], "test")
    item.values.update(
        compared={
            title + suffix: run.settings.name
            for title, pair in zip(titles, pairs, strict=True)
            for suffix, run in zip(["", ", stripped"], pair, strict=True)
        },
        accuracies=accuracies,
        leader=leader,
        confused=_most_confused(scores["confusion"]),
    )
    lecture = item.run(LECTURE, TextNaiveBayes)
    literal = _literal_accuracy(lecture, _log_products(lecture))
    names = ["The lecture's, unsmoothed", *titles]
    layers: list[Layer] = [
        Bars(names, [literal, *accuracies[:, 0]], "whole", 0, ".1%"),
        Bars(titles, accuracies[:, 1], "stripped", 1, ".1%"),
        Guide("x", scores["baseline"]["accuracy"], "majority class", INK),
    ]
    chart = Chart(Axis("accuracy", [0, 1.25], percent=True, ticks=[0, 0.5, 1]), Axis(), layers)
    alt = "The test accuracy of the classifiers, on whole posts and on stripped ones."
    figure = Figure("Accuracy on the test posts", alt, [chart])
    item.figure("accuracies", figure, whole[2], *runs, lecture, vary="model.l2=30,0.3")
    figure = confusion_figure(f"{titles[leader]}: whole test posts", scores["confusion"], MAX_BARS)
    item.figure("confused-groups", figure, whole[leader])


def _smoothed_likelihoods(run: Run) -> Figure:
    """Show the commonest word that some group never used, in the groups that use it least."""
    model, counts = run.estimator, run.estimator.word_counts_
    column = np.where(counts.min(axis=0) == 0, counts.sum(axis=0), 0).argmax()
    word = run.model[0].get_feature_names_out()[column]
    least = np.argsort(counts[:, column] / model.class_counts_, kind="stable")[:SHOWN_GROUPS]
    with_word, posts = counts[least, column], model.class_counts_[least]
    groups = model.classes_[least].tolist()
    bars = [
        Bars(groups, (with_word + alpha) / (posts + 2 * alpha), f"α = {alpha}", alpha, ".1%")
        for alpha in (0, 1)
    ]
    chart = Chart(Axis("likelihood", percent=True), Axis(), bars)
    alt = f"The likelihood of the word {word} in some groups, with and without smoothing."
    return Figure(f"P({word} | group)", alt, [chart])


def _log_products(run: Run) -> Floats:
    """Return ln(prior × likelihoods), (test posts, groups): −∞ where a factor is 0."""
    require_presence(run)
    present = run.model[0].transform(held_out(run).X) > 0
    return present @ run.estimator.word_weights().T + run.estimator.class_offsets()


def _literal_accuracy(run: Run, logarithms: Floats) -> float:
    """Classify by the products themselves. If all are 0, that is a miss."""
    products = np.exp(logarithms)
    answers = run.estimator.classes_[products.argmax(axis=1)]
    return float(np.mean(products.any(axis=1) & (answers == held_out(run).y)))


def _example(plain: Run, smoothed: Run, row: int) -> dict[str, Any]:
    """Explain one test post whose own group has a product of 0 without smoothing."""
    post = held_out(plain).X.iloc[row]
    before, after = (explain_words(run.model, post[TEXT]) for run in (plain, smoothed))
    groups = after.classes[:SHOWN_GROUPS]
    places = [before.classes.index(group) for group in groups]
    unseen = [[word for word, scores in before.factors if np.isinf(scores[at])] for at in places]
    return {
        "id": post.name,
        "words": len(before.factors) - 1,
        "groups": groups,
        "unseen": unseen,
        "products": np.exp(before.scores)[places],
        "probabilities": after.probabilities,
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
