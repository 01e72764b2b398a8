"""One set of scores, under the same names for every model."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context, metrics


def score(
    truth: ArrayLike,
    predicted: ArrayLike,
    probabilities: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> dict[str, float]:
    """Score a classifier's answers or, without `classes`, a regressor's.

    `probabilities` has one column for each of `classes`. Precision, recall and F1 are means over
    the classes that occur or are predicted, so they do not depend on which one is "positive".
    A class that training lacked has probability 0, which log loss clips to stay finite.

    >>> score(["a", "a", "b"], ["a", "b", "b"], classes=["a", "b"])["recall"]
    0.75
    """
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # undefined scores come back as NaN
        if classes is None:
            return _regression_scores(truth, predicted)
        return _classification_scores(truth, predicted, probabilities, classes)


def confusion(truth: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Return the labels, and counts with a row per true label and a column per predicted one."""
    labels, (true_codes, predicted_codes) = _encode(truth, predicted)
    counts = metrics.confusion_matrix(true_codes, predicted_codes, labels=np.arange(len(labels)))
    return {"labels": labels.tolist(), "counts": counts.tolist()}


def _regression_scores(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    return {
        "rmse": float(metrics.root_mean_squared_error(truth, predicted)),
        "mae": float(metrics.mean_absolute_error(truth, predicted)),
        "r2": float(metrics.r2_score(truth, predicted)),
    }


def _classification_scores(
    truth: ArrayLike, predicted: ArrayLike, probabilities: ArrayLike | None, classes: ArrayLike
) -> dict[str, float]:
    labels, (true_codes, predicted_codes, class_codes) = _encode(truth, predicted, classes)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        true_codes, predicted_codes, zero_division=0
    )
    scores = {
        "accuracy": np.mean(true_codes == predicted_codes),
        "balanced_accuracy": recall[support > 0].mean(),
        "precision": precision.mean(),
        "recall": recall.mean(),
        "f1": f1.mean(),
    }
    if probabilities is not None and len(labels) > 1:
        widened = np.zeros((len(true_codes), len(labels)))
        widened[:, class_codes] = probabilities
        scores["log_loss"] = metrics.log_loss(true_codes, widened, labels=np.arange(len(labels)))
    return {name: float(value) for name, value in scores.items()}


def _encode(*columns: ArrayLike) -> tuple[NDArray[Any], list[NDArray[np.intp]]]:
    """Number the labels of several columns together: the metrics are far quicker on integers."""
    arrays = [np.asarray(column) for column in columns]
    labels, codes = np.unique(np.concatenate(arrays), return_inverse=True)
    return labels, np.split(codes, np.cumsum([len(array) for array in arrays[:-1]]))
