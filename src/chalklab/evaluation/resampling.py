"""Validation without new data: hold-out, k-fold, leave-one-out, jackknife and bootstrap.

Each takes any estimator and refits copies of it. Where a formula gives the same answer without
refitting, as for least squares and the smoothers, it is used.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LeaveOneOut

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.evaluation.metrics import score
from chalklab.evaluation.predictions import widened
from chalklab.evaluation.splitting import Split, split_into_folds, split_once
from chalklab.models import linear_refits
from chalklab.models.base import predict_with_probabilities
from chalklab.models.linear import Interval, numeric_target
from chalklab.models.linear_refits import fit_quietly, is_plain_linear
from chalklab.models.smoothers import Smoother
from chalklab.parallel import one_blas_thread
from chalklab.rules import FRACTION, check, whole

BATCH_CELLS = 2**18  # row numbers drawn at once
MAX_PRODUCT_CELLS = 2**24  # rows × terms² up to which the bootstrap's shortcut fits in memory


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that the model had not seen, in the order of the data."""

    rows: Indices
    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Floats | None = None  # a column for each of `classes`
    classes: NDArray[Any] | None = None

    @cached_property
    def scores(self) -> dict[str, float]:
        """Scores over all these rows together, so a fold that lacks a class does no harm."""
        return score(self.truth, self.predicted, self.probabilities, self.classes)


@dataclass(frozen=True)
class Resampled:
    """An estimate, with the bias and standard error that its replicates suggest."""

    method: str
    estimate: Floats
    replicates: Floats  # one along the first axis for each refit; NaN where it was undefined
    bias: Floats
    stderr: Floats

    @property
    def variance(self) -> Floats:
        return self.stderr**2

    @property
    def undefined(self) -> Indices:
        """Count the replicates with no value. The bootstrap's summaries leave those out."""
        return np.isnan(self.replicates).sum(axis=0)

    def interval(self, level: float = 0.95) -> Interval:
        """Return the bootstrap's percentile interval, or the jackknife's t interval."""
        check("level", level, FRACTION)
        tails = (1 - level) / 2, (1 + level) / 2
        if self.method == "bootstrap":
            return Interval(*np.nanquantile(self.replicates, tails, axis=0))
        reach = special.stdtrit(len(self.replicates) - 1, tails[1]) * self.stderr
        return Interval(self.estimate - reach, self.estimate + reach)


def hold_out(
    model: Any, X: Any, y: Any, *, test_share: float = 0.25, random_state: int = 0
) -> HeldOut:
    """Train on some rows and predict the rest. Classes keep their shares where sizes allow."""
    check("test_share", test_share, FRACTION)
    X, y = _same_rows(X, y)
    tested = min(max(round(test_share * len(y)), 1), len(y) - 1)
    return _validate(model, X, y, [split_once(len(y), _strata(model, y), tested, random_state)])


def k_fold(model: Any, X: Any, y: Any, *, folds: int = 5, random_state: int = 0) -> HeldOut:
    """Predict each fold from the others. Classes are spread evenly over the folds."""
    check("folds", folds, whole(2))
    X, y = _same_rows(X, y)
    if folds > len(y):
        raise ChalklabError(f"{len(y)} rows cannot fill {folds} folds.")
    return _validate(model, X, y, split_into_folds(len(y), _strata(model, y), folds, random_state))


def leave_one_out(model: Any, X: Any, y: Any) -> HeldOut:
    """Predict each row from all the others.

    A smoother that chooses its own smoothness is refitted each time, so that the row left out has
    no say in that choice.

    >>> from chalklab.models import LinearModel
    >>> leave_one_out(LinearModel(degree=0), [[0], [0], [0]], [1, 2, 6]).predicted.round(9)
    array([4. , 3.5, 1.5])
    """
    X, y = _same_rows(X, y)
    if is_plain_linear(model):
        X, y = np.asarray(X), numeric_target(y)
        residuals = linear_refits.leave_one_out_residuals(fit_quietly(model, X, y), X, y)
    elif isinstance(model, Smoother) and not model.tunes_itself:
        y, residuals = numeric_target(y), fit_quietly(model, X, y).loo_residuals()
    else:
        return _validate(model, X, y, LeaveOneOut().split(y))
    return HeldOut(np.arange(len(y)), y, y - residuals)


def jackknife(subject: Any, *data: Any, at: Any = None) -> Resampled:
    """Estimate bias and variance from the n estimates θᵢ that each leave out one row.

        bias = (n − 1)(mean θᵢ − θ)        variance = (n − 1) · mean (θᵢ − mean θᵢ)²

    `subject` is a function of the data's arrays, or a model followed by X and y. For a model, θ
    is its predictions (a classifier's probabilities) at the rows `at`, or else its `params_`.

    >>> found = jackknife(np.var, [1, 2, 3, 6])
    >>> float(round(found.estimate - found.bias, 6))  # the variance with divisor n − 1
    4.666667
    """
    statistic = _Statistic(subject, data, at)
    rows = statistic.rows
    if statistic.is_linear:
        replicates, doubtful = statistic.shortcut(linear_refits.leave_one_out_steps)
        for row in np.flatnonzero(doubtful):
            replicates[row] = statistic(np.delete(np.arange(rows), row))
    else:
        replicates = np.array([statistic(np.delete(np.arange(rows), row)) for row in range(rows)])
    bias = (rows - 1) * np.mean(replicates - statistic.estimate, axis=0)
    stderr = (rows - 1) ** 0.5 * replicates.std(axis=0)
    return Resampled("jackknife", statistic.estimate, replicates, bias, stderr)


def bootstrap(
    subject: Any, *data: Any, at: Any = None, resamples: int = 2_000, random_state: int = 0
) -> Resampled:
    """Repeat an estimate on rows drawn with replacement. Arguments are those of `jackknife`.

    >>> [float(end) for end in bootstrap(np.median, [1, 2, 3, 3, 3, 4, 9]).interval()]
    [2.0, 4.0]
    """
    check("resamples", resamples, whole(2))
    statistic = _Statistic(subject, data, at)
    rows = statistic.rows

    def batches() -> Iterator[Indices]:
        rng, size = np.random.default_rng(random_state), max(1, BATCH_CELLS // max(rows, 1_000))
        for done in range(0, resamples, size):
            yield rng.integers(rows, size=(min(size, resamples - done), rows))

    samples = chain.from_iterable(batches())
    if statistic.is_linear and rows * statistic.fitted.params_.size**2 <= MAX_PRODUCT_CELLS:
        replicates, doubtful = statistic.shortcut(linear_refits.bootstrap_steps, batches())
        for place, sample in enumerate(samples if doubtful.any() else ()):
            if doubtful[place]:
                replicates[place] = statistic(sample)
    else:
        replicates = np.array([statistic(sample) for sample in samples])
    with warnings.catch_warnings(action="ignore"):  # what is never defined stays NaN
        bias = np.nanmean(replicates - statistic.estimate, axis=0)
        stderr = np.nanstd(replicates, axis=0, ddof=1)
    return Resampled("bootstrap", statistic.estimate, replicates, bias, stderr)


class _Statistic:
    """The estimate as a function of the rows that it is made from."""

    def __init__(self, subject: Any, data: tuple[Any, ...], at: Any) -> None:
        is_model = hasattr(subject, "fit")
        if not data or (is_model and len(data) != 2) or (at is not None and not is_model):
            raise ChalklabError("Give a function and its arrays, or a model, X, y and perhaps at.")
        self.subject, self.at, self.data = subject, at, _same_rows(*data)
        self.rows = self.data[0].shape[0]
        self.fitted = cast(Any, clone(subject).fit(*self.data) if is_model else None)
        self.estimate = self._read(self.fitted) if is_model else self(np.arange(self.rows))
        # Away from its rows, a collinear fit is one choice among many, and each refit has its own.
        self.is_linear = is_plain_linear(subject) and (
            at is None or not self.fitted.collinear_.any()
        )

    def __call__(self, rows: Indices) -> Floats:
        sample = [_take(array, rows) for array in self.data]
        if self.fitted is None:
            return np.asarray(self.subject(*sample), dtype=np.float64)[()]
        return self._read(_fit(self.subject, *sample))

    def shortcut(self, find_steps: Callable[..., Any], *more: Any) -> tuple[Floats, NDArray[Any]]:
        """Return a linear model's replicates by a formula, and mark those that need a refit."""
        model, (X, y) = self.fitted, self.data
        with one_blas_thread():
            steps, doubtful = find_steps(model, X, numeric_target(y), *more)
        effects = model.unit_effects() if self.at is None else model.orthonormal_columns(self.at)
        return self.estimate + np.einsum("sr,er->se", steps, effects), doubtful

    def _read(self, model: Any) -> Floats:
        if self.at is not None and is_classifier(model):
            return _probabilities(model, self.at, self.fitted.classes_)
        if self.at is not None:
            return model.predict(self.at)
        if not hasattr(model, "params_"):
            raise ChalklabError(
                f"{type(model).__name__} has no params_: give rows to predict, at=."
            )
        return np.where(getattr(model, "collinear_", False), np.nan, model.params_)


def _validate(model: Any, X: Any, y: NDArray[Any], splits: Iterable[Split]) -> HeldOut:
    classes = np.unique(y) if is_classifier(model) else None
    rows, predicted, probabilities = [], [], []
    for train, test in splits:
        fitted, unseen = _fit(model, _take(X, train), y[train]), _take(X, test)
        rows.append(test)
        answers, seen = predict_with_probabilities(fitted, unseen)
        predicted.append(answers)
        if classes is not None and hasattr(model, "predict_proba"):
            probabilities.append(_widened(seen, fitted, classes))
    order = np.argsort(np.concatenate(rows))
    tested = np.concatenate(rows)[order]
    chances = np.concatenate(probabilities)[order] if probabilities else None
    return HeldOut(tested, y[tested], np.concatenate(predicted)[order], chances, classes)


def _fit(model: Any, X: Any, y: NDArray[Any]) -> Any:
    """Fit a copy. A sample may hold a single class, and then that class is the only answer."""
    if is_classifier(model) and (y == y[0]).all():
        model = DummyClassifier()
    return fit_quietly(model, X, y)


def _probabilities(model: Any, X: Any, classes: NDArray[Any]) -> Floats:
    """A classifier without probabilities gives 1 to the class that it predicts."""
    if not hasattr(model, "predict_proba"):
        return (model.predict(X)[:, None] == classes).astype(np.float64)
    return _widened(model.predict_proba(X), model, classes)


def _widened(seen: Any, model: Any, classes: NDArray[Any]) -> Floats:
    return widened(seen, classes.searchsorted(model.classes_), len(classes))


def _strata(model: Any, y: NDArray[Any]) -> NDArray[Any] | None:
    return y if is_classifier(model) and (y != y[0]).any() else None


def _same_rows(*data: Any) -> list[Any]:
    """Return the data in forms whose rows can be picked. The last, y, becomes an array."""
    *inputs, last = data
    arrays = [*map(_indexable, inputs), np.asarray(last)]
    lengths = [array.shape[0] for array in arrays]
    if len(set(lengths)) > 1 or lengths[0] < 2:
        raise ChalklabError(f"Resampling needs 2 or more rows, as many in each array: {lengths}.")
    return arrays


def _indexable(array: Any) -> Any:
    if sparse.issparse(array):
        return array.tocsr()
    if hasattr(array, "iloc"):
        return array
    texts = isinstance(array, list | tuple) and all(isinstance(row, str) for row in array)
    return np.asarray(array, dtype=object if texts else None)  # fixed-width text can be enormous


def _take(array: Any, rows: Indices) -> Any:
    return getattr(array, "iloc", array)[rows]
