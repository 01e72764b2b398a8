"""The metrics, each as one record that says how it is computed, judged and printed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklab.arrays import Floats, Indices
from chalklab.evaluation import two_classes
from chalklab.evaluation.predictions import Predictions, widened
from chalklab.evaluation.settings import CLASSIFICATION, COST, REGRESSION
from chalklab.evaluation.two_classes import Stakes

Truth = NDArray[Any]  # class codes, or a regression's targets

LEAST_PROBABILITY = np.finfo(float).eps  # scikit-learn's floor in the log loss
ROWS_TITLES = {"train": "training rows", "validation": "validation rows", "test": "held-out rows"}


def _equal_rows(y: Truth) -> Floats:
    return np.ones(len(y))


def _equal_classes(y: Truth) -> Floats:
    return 1 / np.bincount(y)[y]


def _tempered_classes(y: Truth) -> Floats:
    from chalklab.models.balancing import class_sizes

    return 1 / class_sizes(np.bincount(y))[y]


@dataclass(frozen=True)
class Metric:
    """A score that is a weighted mean of each row's `loss`, or else has a `formula` of its own.

    Only the first kind has intervals and paired tests. The second borrows those of `tested_by`.
    """

    name: str
    title: str
    task: str
    loss: Callable[..., Floats] | None = None  # of the truth, the predictions and any `stakes`
    row_weights: Callable[[Truth], Floats] = _equal_rows
    from_loss: Callable[[float], float] = float
    # Of the predictions and any `stakes`: a loss so large that a single row of it moves the score.
    rare_loss: Callable[..., float] | None = None
    formula: Callable[[Truth, Predictions], float] | None = None
    tested_by: str | None = None
    lower_is_better: bool = False
    is_rate: bool = False  # a share from 0 to 1
    needs_probabilities: bool = False
    routine: bool = True  # reported even where it does not decide
    stakes: Stakes | None = None  # only a metric of two classes has them

    def at(self, stakes: Stakes | None) -> "Metric":
        """Return the metric for this positive class and these costs."""
        return replace(self, stakes=stakes) if self.stakes and stakes else self

    @property
    def balances_classes(self) -> bool:
        return self.row_weights is not _equal_rows and not self.needs_probabilities

    def weights(self, y: Truth) -> Floats:
        weights = self.row_weights(y)
        return weights / weights.sum()

    def losses(self, y: Truth, predictions: Predictions) -> Floats:
        assert self.loss is not None
        return self.loss(y, predictions, *filter(None, [self.stakes]))

    def largest_risk(self, predictions: Predictions) -> float:
        """Return the `rare_loss` that these predictions risk, or 0."""
        return self.rare_loss(predictions, *filter(None, [self.stakes])) if self.rare_loss else 0.0

    def mean_loss(self, y: Truth, predictions: Predictions) -> float:
        return float(np.average(self.losses(y, predictions), weights=self.row_weights(y)))

    def __call__(self, y: Truth, predictions: Predictions) -> float:
        if self.formula is not None:
            return float(self.formula(y, predictions))
        return float(self.from_loss(self.mean_loss(y, predictions)))

    def written(self, value: float) -> str:
        """
        >>> METRICS["accuracy"].written(0.9733), METRICS["rmse"].written(54321.9)
        ('97.3%', '54,322')
        """
        if np.isnan(value):
            return "–"
        if self.is_rate:
            return f"{value:.1%}"
        if not self.lower_is_better:
            return f"{value:.3f}".replace("-", "−")
        return f"{value:,.0f}" if 1e3 <= value < 1e15 else f"{value:#.4g}"


def _is_wrong(y: Truth, found: Predictions) -> Floats:
    return (found.predicted != y).astype(float)


def _log_loss(y: Truth, found: Predictions) -> Floats:
    return -np.log(np.maximum(found.of_truth, LEAST_PROBABILITY))


def _loss_at_zero(found: Predictions) -> float:
    """A model that gives a class probability 0, as k-NN does, risks the floor's loss of 36."""
    return 0.0 if found.probabilities.all() else -np.log(LEAST_PROBABILITY)


def _squared_error(y: Truth, found: Predictions) -> Floats:
    return (found.predicted - y) ** 2


def _absolute_error(y: Truth, found: Predictions) -> Floats:
    return np.abs(found.predicted - y)


def _class_mean(predicted_share: float, y: Truth, found: Predictions) -> float:
    """Return the mean, over the classes that occur or are predicted, of hits over a count.

    Counting the predicted rows gives precision, the true rows recall, and half of each F1.
    """
    true, predicted = y + 1, found.predicted + 1  # −1 is an answer too
    size = max(true.max(), predicted.max()) + 1
    hits = np.bincount(true, true == predicted, size)
    rows, calls = np.bincount(true, minlength=size), np.bincount(predicted, minlength=size)
    count = predicted_share * calls + (1 - predicted_share) * rows
    return float((hits / np.where(count > 0, count, 1))[rows + calls > 0].mean())


def _r_squared(y: Truth, found: Predictions) -> float:
    return float(1 - np.mean((found.predicted - y) ** 2) / y.var()) if y.var() else np.nan


def _complement(share: float) -> float:
    return 1 - share


def _rate(name: str, title: str, **more: Any) -> Metric:
    return Metric(name, title, CLASSIFICATION, from_loss=_complement, is_rate=True, **more)


def _area(name: str, title: str, loss: Callable[..., Floats]) -> Metric:
    more = {"row_weights": _equal_classes, "needs_probabilities": True, "stakes": Stakes()}
    return _rate(name, title, loss=loss, **more)


def _error(name: str, title: str, task: str, **more: Any) -> Metric:
    return Metric(name, title, task, lower_is_better=True, **more)


_RECORDS = [
    _rate("accuracy", "accuracy", loss=_is_wrong),
    _rate("balanced_accuracy", "balanced accuracy", loss=_is_wrong, row_weights=_equal_classes),
    # Balanced accuracy, but a class of a few rows weighs less.
    _rate(
        "tempered_recall",
        "tempered recall",
        loss=_is_wrong,
        row_weights=_tempered_classes,
        routine=False,
    ),
    _rate("precision", "precision", formula=partial(_class_mean, 1), tested_by="balanced_accuracy"),
    _rate("recall", "recall", formula=partial(_class_mean, 0), tested_by="balanced_accuracy"),
    _rate("f1", "F1", formula=partial(_class_mean, 0.5), tested_by="balanced_accuracy"),
    _area("roc_auc", "ROC AUC", two_classes.roc_shortfall),
    _area("average_precision", "average precision", two_classes.precision_shortfall),
    _error(
        COST,
        "cost per row",
        CLASSIFICATION,
        loss=two_classes.costs,
        rare_loss=two_classes.dearest_mistake,
        needs_probabilities=True,
        routine=False,
        stakes=Stakes(),
    ),
    _error(
        "log_loss",
        "log loss",
        CLASSIFICATION,
        loss=_log_loss,
        rare_loss=_loss_at_zero,
        needs_probabilities=True,
    ),
    _error("rmse", "RMSE", REGRESSION, loss=_squared_error, from_loss=np.sqrt),
    _error("mae", "MAE", REGRESSION, loss=_absolute_error),
    Metric("r2", "R²", REGRESSION, formula=_r_squared, tested_by="rmse"),
]
METRICS = {metric.name: metric for metric in _RECORDS}
TITLES = {name: metric.title for name, metric in METRICS.items()}
HEADLINE = {CLASSIFICATION: "accuracy", REGRESSION: "rmse"}
PROPER = {CLASSIFICATION: "log_loss", REGRESSION: "rmse"}  # any true knowledge improves these


def scores_of(
    task: str,
    y: Truth,
    predictions: Predictions,
    also: Collection[str] = (),
    stakes: Stakes | None = None,
) -> dict[str, float]:
    """Return the task's routine scores and those named. Two classes' own need the `stakes`."""
    return {
        name: metric.at(stakes)(y, predictions)
        for name, metric in METRICS.items()
        if metric.task == task
        and (metric.routine or name in also)
        and (stakes or not metric.stakes)
        and (predictions.has_probabilities or not metric.needs_probabilities)
    }


def scores_by_class(
    classes: NDArray[Any], y: Indices, predicted: Indices
) -> dict[str, dict[str, float | None]]:
    """Return each class's rows, calls, precision and recall. A share of no rows is None."""
    counts = (y, predicted[predicted >= 0], y[y == predicted])
    rows, calls, hits = (np.bincount(each, minlength=len(classes)).tolist() for each in counts)
    return {
        str(label): {
            "rows": rows[code],
            "predicted": calls[code],
            "precision": hits[code] / calls[code] if calls[code] else None,
            "recall": hits[code] / rows[code] if rows[code] else None,
        }
        for code, label in enumerate(classes)
    }


def score(
    truth: ArrayLike,
    predicted: ArrayLike,
    probabilities: ArrayLike | None = None,
    classes: ArrayLike | None = None,
) -> dict[str, float]:
    """Score a classifier's labels or, without `classes`, a regressor's numbers.

    `probabilities` has one column for each of `classes`. A class that training lacked has
    probability 0, which log loss clips to stay finite.

    >>> score(["a", "a", "b"], ["a", "b", "b"], classes=["a", "b"])["recall"]
    0.75
    """
    if classes is None:
        y = np.asarray(truth, float)
        return scores_of(REGRESSION, y, Predictions.of(np.ravel(predicted), y))
    labels, (y, codes, class_codes) = _encode(truth, predicted, classes)
    table = None if probabilities is None else widened(probabilities, class_codes, len(labels))
    return scores_of(CLASSIFICATION, y, Predictions.of(codes, y, table))


def confusion(truth: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Return the labels, and counts with a row per true label and a column per predicted one."""
    labels, (y, codes) = _encode(truth, predicted)
    counts = np.bincount(y * len(labels) + codes, minlength=len(labels) ** 2)
    return {"labels": labels.tolist(), "counts": counts.reshape(len(labels), -1).tolist()}


def _encode(*columns: ArrayLike) -> tuple[NDArray[Any], list[Indices]]:
    """Number the labels of several columns together."""
    arrays = [np.ravel(column) for column in columns]
    labels, codes = np.unique(np.concatenate(arrays), return_inverse=True)
    return labels, np.split(codes, np.cumsum([len(array) for array in arrays[:-1]]))
