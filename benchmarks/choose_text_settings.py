"""Choose the text models' settings by cross-validation on the training splits.

    python -m benchmarks.choose_text_settings newsgroups|stripped|kleister [RAW_FOLDER] [--score]

Held-out texts are used only with --score, and only for the settings that won.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold, ParameterGrid, StratifiedKFold
from sklearn.pipeline import make_pipeline

from chalklab import models
from chalklab.data.corpora import read_corpus
from chalklab.data.dataset import DEV, LABEL, SPLIT, TEST, TEXT, TRAIN
from chalklab.models.mentions import NONE

ALPHAS = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0]
NEWSGROUP_GRIDS = [  # the weighting, the model and its settings
    ("presence", "TextNaiveBayes", {"variant": ["bernoulli"], "alpha": [0.001, *ALPHAS]}),
    ("tfidf", "TextNaiveBayes", {"variant": ["multinomial"], "alpha": ALPHAS}),
    ("tfidf", "TextNaiveBayes", {"variant": ["complement"], "alpha": ALPHAS}),
    ("tfidf", "LeastSquaresClassifier", {"l2": [0.1, 0.3, 1.0, 3.0]}),
    ("tfidf", "LogisticRegression", {"l2": [0.001, 0.01, 0.1]}),
]
MENTION_GRID = {"l2": [0.1, 0.3, 1.0], "window": [12, 20], "none_weight": [0.01, 0.03, 0.1]}
# Training has no contract without a jurisdiction, and few whose class is new. Both are simulated.
MENTION_SHARES = {"as they are": 0.9, "no jurisdiction": 0.05, "class unknown": 0.05}


def part(table, split):
    rows = table[table[SPLIT] == split]
    return rows[TEXT].to_numpy(object), rows[LABEL].to_numpy(str)


def choose_for_newsgroups(raw: Path, strip: bool, score: bool) -> None:
    table = read_corpus(raw / "20news-bydate.tar.gz", encoding="latin-1").table
    texts, labels = part(table, TRAIN)
    for weighting, name, grid in NEWSGROUP_GRIDS:
        vectorizer = models.TextVectorizer(weighting=weighting, strip=strip)
        rivals = [getattr(models, name)(**settings) for settings in ParameterGrid(grid)]
        accuracies = np.zeros(len(rivals))
        # Posts are in the order of their numbers, so unshuffled folds are stretches of time. Like
        # the test split, they hold threads that training has not seen.
        for fit, held in StratifiedKFold(3).split(texts, labels):
            known, new = vectorizer.fit_transform(texts[fit]), vectorizer.transform(texts[held])
            accuracies += [
                clone(model).fit(known, labels[fit]).score(new, labels[held]) / 3
                for model in rivals
            ]
        best = make_pipeline(vectorizer, rivals[accuracies.argmax()])
        print(f"{weighting}, {name} {grid}: {accuracies.round(4)}")
        print(f"  chosen: {ParameterGrid(grid)[accuracies.argmax()]}", flush=True)
        if score:
            print(f"  test: {best.fit(texts, labels).score(*part(table, TEST)):.4f}", flush=True)


def without_jurisdiction(text: str, label: str) -> str:
    """Drop the sentences that choose the label's law or courts."""
    name = label.replace("_", r"\s+")
    chooses = re.compile(
        rf"(?=.*{name})(?=.*(law|court|jurisd|venue|arbitr))(?!.*(organi[sz]ed|incorporated))",
        re.IGNORECASE | re.DOTALL,
    )
    return "".join(each for each in re.split(r"(?<=\.\s)", text) if not chooses.match(each))


def mention_accuracies(model, texts, labels) -> np.ndarray:
    """Return the cross-validated accuracy on each kind of text in `MENTION_SHARES`."""
    right = np.zeros(len(MENTION_SHARES))
    for fit, held in KFold(4, shuffle=True, random_state=0).split(texts):
        classes = model.fit(texts[fit], labels[fit]).classes_
        for text, label in zip(texts[held], labels[held], strict=True):
            model.classes_ = classes
            as_it_is, without = model.predict([text, without_jurisdiction(text, label)])
            model.classes_ = classes[classes != label]
            right += [as_it_is == label, without == NONE, model.predict([text])[0] == label]
    return right / len(texts)


def choose_for_kleister(raw: Path, score: bool) -> None:
    table = read_corpus(raw / "kleister-nda", text_column=6, label_key="jurisdiction").table
    grid, means = ParameterGrid(MENTION_GRID), []
    print(*MENTION_SHARES, sep=", ")
    for settings in grid:
        accuracies = mention_accuracies(models.MentionClassifier(**settings), *part(table, TRAIN))
        means.append(accuracies @ list(MENTION_SHARES.values()))
        print(f"{settings}: {accuracies.round(3)}, weighted {means[-1]:.4f}", flush=True)
    chosen = grid[np.argmax(means)]
    print(f"chosen: {chosen}")
    if score:
        model = models.MentionClassifier(**chosen).fit(*part(table, TRAIN))
        print(f"dev-0: {model.score(*part(table, DEV)):.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", choices=["newsgroups", "stripped", "kleister"])
    parser.add_argument("raw", nargs="?", type=Path, default=Path("data/raw"))
    parser.add_argument("--score", action="store_true", help="score the winners on held-out texts")
    arguments = parser.parse_args()
    if arguments.corpus == "kleister":
        choose_for_kleister(arguments.raw, arguments.score)
    else:
        choose_for_newsgroups(arguments.raw, arguments.corpus == "stripped", arguments.score)
