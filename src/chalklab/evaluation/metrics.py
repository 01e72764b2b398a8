"""The metrics, each as one record that says how it is computed, judged and printed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats.contingency import crosstab

from chalklab.arrays import Floats, Indices
from chalklab.evaluation import two_classes
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.tasks import (
    CLASSIFICATION,
    FAMILIES,
    REGRESSION,
    Classification,
    Costs,
    Regression,
    Task,
)
from chalklab.models.balancing import class_sizes
from chalklab.models.losses import deviance

Truth = NDArray[Any]  # class codes, or a regression's targets

COST, DEVIANCE = "cost", "deviance"
NO_CLASS = "(another answer)"
MIN_PROBABILITY = np.finfo(float).eps  # scikit-learn's floor in the log loss
ROWS_TITLES = {"train": "training rows", "validation": "validation rows", "test": "held-out rows"}


def _as_given(y: Truth, weights: Floats) -> Floats:
    return weights


def _equal_classes(y: Truth, weights: Floats) -> Floats:
    return weights / np.bincount(y, weights)[y]


def _tempered_classes(y: Truth, weights: Floats) -> Floats:
    sizes = np.bincount(y)
    return _equal_classes(y, weights) * sizes[y] / class_sizes(sizes)[y]


@dataclass(frozen=True)
class Metric:
    """A score that is a weighted mean of each row's `loss`, or else has a `formula` of its own.

    Only the first kind has intervals and paired tests. The second borrows those of `tested_by`.
    """

    name: str
    title: str
    task: Task  # any of its kind, until `at` gives it a problem's own
    loss: Callable[..., Floats] | None = None  # of the truth, the predictions and what it `needs`
    needs: str | None = None  # an attribute of the task, without which there is no such score
    row_weights: Callable[[Truth, Floats], Floats] = _as_given
    from_loss: Callable[[float], float] = float
    # Of the predictions and what it `needs`: a loss so large that one row of it moves the score.
    rare_loss: Callable[..., float] | None = None
    formula: Callable[[Truth, Predictions], float] | None = None
    tested_by: str | None = None
    lower_is_better: bool = False
    is_rate: bool = False  # from 0 to 1
    needs_probabilities: bool = False
    routine: bool = True  # reported even where it does not decide

    def at(self, task: Task) -> "Metric":
        """Return the metric with this task's positive class, costs and family of distributions."""
        if self.name == DEVIANCE and task.power:
            return replace(self, task=task, title=f"{FAMILIES[task.power]} deviance")
        return replace(self, task=task)

    def applies_to(self, task: Task) -> bool:
        return task.kind == self.task.kind and bool(not self.needs or getattr(task, self.needs))

    @property
    def balances_classes(self) -> bool:
        return self.row_weights is not _as_given and not self.needs_probabilities

    def weights(self, y: Truth, given: Floats) -> Floats:
        """Return each row's part in the mean loss, from its sampling weight."""
        if self.needs and (costs := self.task.costs):
            y = (y == costs.positive).astype(np.intp)
        weights = self.row_weights(y, given)
        return weights / weights.sum()

    def losses(self, y: Truth, predictions: Predictions) -> Floats:
        assert self.loss is not None
        return self.loss(y, predictions, *self._needed)

    def largest_risk(self, predictions: Predictions) -> float:
        """Return the `rare_loss` that these predictions risk, or 0."""
        return self.rare_loss(predictions, *self._needed) if self.rare_loss else 0.0

    def mean_loss(self, y: Truth, predictions: Predictions) -> float:
        is_plain = self.row_weights is _as_given
        weights = predictions.weights if is_plain else self.weights(y, predictions.weights)
        return float(np.average(self.losses(y, predictions), weights=weights))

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

    @property
    def _needed(self) -> list[Any]:
        if self.needs is None:
            return []
        return [self.task.costs if self.needs == "costs" else self.task]


def _is_wrong(y: Truth, found: Predictions) -> Floats:
    return (found.predicted != y).astype(float)


def _log_loss(y: Truth, found: Predictions) -> Floats:
    return -np.log(np.maximum(found.of_truth, MIN_PROBABILITY))


def _loss_at_zero(found: Predictions) -> float:
    """A model that gives a class probability 0, as k-NN does, risks the floor's loss of 36."""
    return 0.0 if found.probabilities.all() else -np.log(MIN_PROBABILITY)


def _squared_error(y: Truth, found: Predictions) -> Floats:
    return (found.predicted - y) ** 2


def _absolute_error(y: Truth, found: Predictions) -> Floats:
    return np.abs(found.predicted - y)


def _deviance(y: Truth, found: Predictions, task: Task) -> Floats:
    least = task.least_mean if task.power == 2 else 0  # a held-out amount may be below all others
    mean = np.maximum(found.predicted, task.least_mean)
    return deviance(np.maximum(y, least), mean, task.power).clip(min=0)


def _class_mean(predicted_part: float, y: Truth, found: Predictions) -> float:
    """Return the mean, over the classes that occur or are predicted, of hits over a count.

    Counting the predicted rows gives precision, the true rows recall, and half of each F1.
    """
    true, predicted, weights = y + 1, found.predicted + 1, found.weights  # −1 is an answer too
    size = max(true.max(), predicted.max()) + 1
    hits = np.bincount(true, weights * (true == predicted), size)
    rows, calls = np.bincount(true, weights, size), np.bincount(predicted, weights, size)
    count = predicted_part * calls + (1 - predicted_part) * rows
    return float((hits / np.where(count > 0, count, 1))[rows + calls > 0].mean())


def _r_squared(y: Truth, found: Predictions) -> float:
    mean = partial(np.average, weights=found.weights)
    variance = mean((y - mean(y)) ** 2)
    return float(1 - mean((found.predicted - y) ** 2) / variance) if np.ptp(y) else np.nan


def _complement(rate: float) -> float:
    return 1 - rate


_CLASSES, _NUMBERS = Classification(costs=Costs()), Regression()


def _rate(name: str, title: str, **more: Any) -> Metric:
    return Metric(name, title, _CLASSES, from_loss=_complement, is_rate=True, **more)


def _area(name: str, title: str, loss: Callable[..., Floats]) -> Metric:
    more = {"row_weights": _equal_classes, "needs_probabilities": True, "needs": "costs"}
    return _rate(name, title, loss=loss, **more)


def _error(name: str, title: str, task: Task, **more: Any) -> Metric:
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
        _CLASSES,
        loss=two_classes.mistake_costs,
        needs="costs",
        rare_loss=two_classes.largest_cost,
        needs_probabilities=True,
        routine=False,
    ),
    _error(
        "log_loss",
        "log loss",
        _CLASSES,
        loss=_log_loss,
        rare_loss=_loss_at_zero,
        needs_probabilities=True,
    ),
    _error(DEVIANCE, "deviance", _NUMBERS, loss=_deviance, needs="power"),
    _error("rmse", "RMSE", _NUMBERS, loss=_squared_error, from_loss=np.sqrt),
    _error("mae", "MAE", _NUMBERS, loss=_absolute_error),
    Metric("r2", "R²", _NUMBERS, formula=_r_squared, tested_by="rmse"),
]
METRICS = {metric.name: metric for metric in _RECORDS}
TITLES = {name: metric.title for name, metric in METRICS.items()}
HEADLINE = {CLASSIFICATION: "accuracy", REGRESSION: "rmse"}


def scores_of(
    task: Task, y: Truth, predictions: Predictions, also: Collection[str] = ()
) -> dict[str, float]:
    """Return the task's routine scores, the deciding one and those named."""
    return {
        name: metric.at(task)(y, predictions)
        for name, metric in METRICS.items()
        if metric.applies_to(task)
        and (metric.routine or name in (task.metric, *also))
        and (predictions.has_probabilities or not metric.needs_probabilities)
    }


def scores_by_class(
    classes: NDArray[Any], y: Indices, found: Predictions
) -> dict[str, dict[str, float | None]]:
    """Return each class's rows, calls, hits, precision and recall. A rate of no rows is None."""
    if not len(classes):
        return {}
    predicted, size = found.predicted, len(classes)
    parts = [(y, y >= 0), (predicted, predicted >= 0), (y, y == predicted)]
    rows, calls, hits = (np.bincount(codes[at], minlength=size).tolist() for codes, at in parts)
    due, called, right = (np.bincount(codes[at], found.weights[at], size) for codes, at in parts)
    return {
        str(label): {
            "rows": rows[code],
            "predicted": calls[code],
            "hits": hits[code],
            "precision": float(right[code] / called[code]) if calls[code] else None,
            "recall": float(right[code] / due[code]) if rows[code] else None,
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
    task: Task = Regression()
    y = np.asarray(truth)
    if classes is not None:
        labels = np.unique(np.concatenate([np.ravel(each) for each in (y, predicted, classes)]))
        task, y = Classification(classes=labels), labels.searchsorted(np.ravel(y))
    return scores_of(task, y, task.read((np.asarray(predicted), probabilities), y, classes))


def confusion(classes: NDArray[Any], y: Indices, predicted: Indices) -> dict[str, Any]:
    """Return the labels, and counts with a row per true class and a column per predicted one."""
    codes = np.union1d(y, predicted)
    codes = codes[np.lexsort((classes[codes], codes < 0))]  # by label, and no class last
    counts = crosstab(y, predicted, levels=(codes, codes)).count
    return {"labels": labels_of(classes, codes), "counts": counts.tolist()}


def labels_of(classes: NDArray[Any], codes: Indices) -> list[Any]:
    return [NO_CLASS if code < 0 else classes[code].item() for code in codes]
