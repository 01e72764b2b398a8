"""C1 to C3: what a challenge's labels look like, and the baseline that a model has to beat."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from chalklab.book.item import Item, held_out
from chalklab.data.corpora.gonito import NONE
from chalklab.data.dataset import TEXT
from chalklab.evaluation.metrics import score
from chalklab.evaluation.run import Run
from chalklab.features.vectorizer import TextVectorizer
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Figure
from chalklab.models.naive_bayes import TextNaiveBayes

KLEISTER, SPORT = "kleister_mentions", "sport_naive_bayes"
MAX_BARS = 8  # more would make a slide's labels small


def jurisdictions(item: Item) -> None:
    run = item.run(KLEISTER)
    counts = _counts(run.train.y)
    item.claim("kleister.train_size", len(run.train.y))
    item.claim("kleister.train_has_none", NONE in counts)
    item.claim("kleister.classes", len(counts))
    item.claim("kleister.counts", counts)
    item.claim("kleister.majority", next(iter(counts)))
    item.values.update(_baseline(item, run), singles=list(counts.values()).count(1))
    item.claim("kleister.baseline_accuracy", item.values["baseline"])

    shown, others = _leading(counts)
    if others:
        shown[f"{len(others)} more"] = sum(others)
    bars = Bars(list(shown), list(shown.values()), number_format=",.0f")
    chart = Chart(Axis("training contracts"), Axis(), [bars])
    alt = f"Training contracts by jurisdiction, led by {item.values['majority']}."
    item.figure("jurisdictions", Figure("Contracts by jurisdiction", alt, [chart]), run)


def named_labels(item: Item) -> None:
    run = item.run(KLEISTER)
    test, classes = held_out(run), np.unique(run.train.y)
    names = [label.replace("_", " ").lower() for label in classes]
    named = np.array([[name in text for name in names] for text in run.train.X[TEXT].str.lower()])
    unseen = ~np.isin(test.y, classes)

    bag = make_pipeline(TextVectorizer(weighting="counts"), TextNaiveBayes())
    guesses = bag.fit(run.train.X, run.train.y).predict(test.X)
    answers = run.model.predict(test.X)
    wrong = answers != test.y
    mistakes = Counter(zip(test.y[wrong].tolist(), answers[wrong].tolist(), strict=True))
    item.values.update(
        model=run.settings.model_name,
        training_rows=len(run.train.y),
        spelled_out=named[run.train.y[:, None] == classes].sum(),
        name_several=(named.sum(axis=1) > 1).sum(),
        unseen=list(_counts(test.y[unseen]).items()),
        unseen_right=(unseen & ~wrong).sum(),
        bag=score(test.y, guesses, classes=classes),
        mistakes=[[*pair, count] for pair, count in mistakes.most_common()],
        **item.scores(run, "test"),
    )
    name = run.settings.model_name
    scores = {
        "Mention model" if name == "mentions" else name: item.values["scores"],
        "Naive Bayes on word counts": item.values["bag"],
        "Majority class": item.values["baseline"],
    }
    bars = Bars(list(scores), [each["accuracy"] for each in scores.values()], number_format=".0%")
    chart = Chart(Axis("accuracy", (0, 1.25), percent=True, ticks=[0, 0.5, 1]), Axis(), [bars])
    alt = "The accuracy of the model, of a bag of words and of the majority class."
    item.figure("mentions", Figure("The held-out contracts", alt, [chart]), run)


def unnamed_labels(item: Item) -> None:
    run = item.run(SPORT)
    item.values.update(_baseline(item, run))
    classes, _ = _leading(_counts(run.train.y))
    names = [f"class {label}" for label in classes]
    bars = [
        Bars(names, [np.mean(rows.y == label) for label in classes], part, style, ".1%")
        for rows, part, style in [(run.train, "training", 0), (held_out(run), "held out", GREY)]
    ]
    chart = Chart(Axis("share of the texts", percent=True), Axis(), bars)
    alt = "The share of each class among the training texts and among the held-out ones."
    item.figure("class-shares", Figure("Class shares", alt, [chart]), run)


def _counts(labels: Any) -> dict[str, int]:
    """Count each label, commonest first. Equal counts are in the labels' order."""
    return dict(Counter(sorted(labels.tolist())).most_common())


def _leading(counts: dict[str, int]) -> tuple[dict[str, int], list[int]]:
    """Return the classes that a figure has room for, and the counts of the others."""
    return dict(list(counts.items())[:MAX_BARS]), list(counts.values())[MAX_BARS:]


def _baseline(item: Item, run: Run) -> dict[str, Any]:
    counts, test = _counts(run.train.y), item.scores(run, "test")
    return {
        "rows": len(run.train.y),
        "counts": list(counts.items()),
        "majority": next(iter(counts)),
        "its_share": max(counts.values()) / len(run.train.y),
        "held_out": test["rows"],
        "baseline": test["baseline"]["accuracy"],
        "accuracy": test["scores"]["accuracy"],
    }
