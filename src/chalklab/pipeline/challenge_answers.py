"""A model's answers to a Gonito challenge, in the form that the challenge's metric reads."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.data.corpora.gonito import FOLDER_OF, NONE
from chalklab.data.dataset import ID, LABEL, SPLIT, TEXT, TRAIN, Dataset
from chalklab.errors import ChalklabError
from chalklab.files import write_text

# geval's metrics that read a probability of class 1, and those that read label:probability pairs.
_WANT_ONE_PROBABILITY = re.compile(r"(Likelihood|LogLoss)\b")
_WANT_PAIRS = re.compile(
    r"(Likelihood|LogLoss|Perplexity)Hashed|MultiLabel-(Likelihood|LogLoss)|Probabilistic-MultiLabel"
)
_MIN_PROBABILITY = 1e-6  # a single wrong answer of 0 or 1 would make the likelihood zero


def wants_probabilities(dataset: Dataset) -> bool:
    """Return whether a challenge is judged by likelihood."""
    metrics = dataset.dialect.get("metrics", [])[:1]
    return any(_WANT_PAIRS.match(each) or _WANT_ONE_PROBABILITY.match(each) for each in metrics)


def answer_challenge(folder: Path, dataset: Dataset, model: Any, label_key: str | None) -> None:
    """If the dataset is a challenge, write `dev-0/out.tsv` and `test-A/out.tsv` below `folder`."""
    if dataset.kind != "corpus":
        return
    unseen = dataset.table[dataset.table[SPLIT] != TRAIN]
    folders = unseen[ID].str.split("/").str[0]
    if unseen.empty or (folders != unseen[SPLIT].map(FOLDER_OF)).any():
        return
    if any(any((folder / name).glob("in.tsv*")) for name in FOLDER_OF.values()):
        raise ChalklabError(f"{folder} holds the challenge itself. Write the answers elsewhere.")
    answers = pd.Series(_answers(model, dataset, unseen[[TEXT]], label_key), unseen.index)
    for name, lines in answers.groupby(folders):
        write_text(folder / str(name) / "out.tsv", "".join(f"{line}\n" for line in lines))


def _answers(model: Any, dataset: Dataset, texts: pd.DataFrame, label_key: str | None) -> list[str]:
    metrics = dataset.dialect.get("metrics", [])
    wants_pairs = any(map(_WANT_PAIRS.match, metrics))
    wants_one = any(map(_WANT_ONE_PROBABILITY.match, metrics))
    if not (wants_pairs or wants_one) or not hasattr(model, "classes_"):
        return [_answer(str(label), label_key) for label in model.predict(texts)]
    classes, probabilities = _probabilities(model, dataset, texts)
    probabilities = probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    if wants_one and len(classes) == 2 and not label_key:
        positive = classes.index("1") if "1" in classes else 1
        return [f"{p:.6f}" for p in probabilities[:, positive]]
    words = ["_".join(_answer(label, label_key).split()) for label in classes]
    return [
        " ".join(f"{word}:{p:.6f}" for word, p in zip(words, row, strict=True) if word)
        for row in probabilities
    ]


def _probabilities(model: Any, dataset: Dataset, texts: Any) -> tuple[list[str], Any]:
    """Return the classes and their probabilities.

    A model with none is calibrated by a logistic regression on its held-out training scores.
    """
    if hasattr(model, "predict_proba"):
        return [str(label) for label in model.classes_], model.predict_proba(texts)
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    training = dataset.table[dataset.table[SPLIT] == TRAIN]
    training = training[training[LABEL].isin(map(str, model.classes_))]
    labels = training[LABEL].to_numpy().astype(model.classes_.dtype)
    # Scores line up between folds only if each fold trains on every class.
    smallest = training[LABEL].value_counts().reindex(map(str, model.classes_), fill_value=0).min()
    if hasattr(model, "decision_function") and smallest >= 3:
        method, splitter, encoder = "decision_function", StratifiedKFold, StandardScaler()
    else:
        method, splitter, encoder = "predict", KFold, OneHotEncoder(handle_unknown="ignore")
    folds = splitter(3, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, training[[TEXT]], labels, cv=folds, method=method)
    calibrator = make_pipeline(encoder, LogisticRegression(max_iter=1000))
    calibrator.fit(held_out.reshape(len(labels), -1), labels)
    scores = getattr(model, method)(texts).reshape(len(texts), -1)
    return [str(label) for label in calibrator.classes_], calibrator.predict_proba(scores)


def _answer(label: str, key: str | None) -> str:
    if key is None:
        return label
    return "" if label == NONE else f"{key}={'_'.join(label.split())}"
