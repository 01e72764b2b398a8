"""Additive models: bases, penalties and smoothers (lecture D) under the logistic link (lecture B).

    score(x) = intercept + Σⱼ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ), over a few pairs

Each f is a sum of basis functions with a ridge penalty of its own, and the penalties are those
under which the training rows are likeliest. So there is no grid and no inner cross-validation.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.models._additive.axes import Axis
from chalklab.models._additive.fit import AdditiveFit, TrainingSet
from chalklab.models._additive.target_scale import Calibration, TargetScale
from chalklab.models._additive.term_search import code_terms, pair_terms
from chalklab.models._additive.terms import design_of
from chalklab.models._additive.variables import axes_of, read_all, variables_of
from chalklab.models._solvers.softmax import class_scores, softmax
from chalklab.models.additive_effects import Effect, tabulate
from chalklab.models.base import Estimator, encode_labels
from chalklab.parallel import one_blas_thread
from chalklab.rules import BOOLEAN, Rule, one_of, whole

ROUNDS = 2  # of looking in the residuals for more terms
# Terms and penalties are chosen on a sample of this many cells, within these numbers of rows.
SEARCH_CELLS, SEARCH_ROWS = 200_000, (8_192, 16_384)
MAX_FEATURES = 4_000


def with_codes_and_pairs(model: AdditiveFit, max_pairs: int) -> AdditiveFit:
    """Add, to a term for each variable, those that the residuals show to be lacking."""
    values, first_noise = model.rows.values, model.fit.dispersion
    for round_ in range(1, ROUNDS + 1):
        residuals, variances = model.residuals()
        axes, codes = code_terms(model.axes, values, residuals)
        known = [term.variables for term in model.terms if len(term.variables) == 2]
        wanted = math.ceil(max_pairs * round_ / ROUNDS) - len(known)
        pairs = pair_terms(axes, values, residuals, variances, known, wanted)
        if not codes and not pairs:
            break
        model = model.with_terms(axes, codes + pairs)
    if model.fit.dispersion < first_noise / 3:  # waves that were lost in the noise may now show
        model = AdditiveFit.of(model.rows, model.axes, [t for t in model.terms if t.is_added])
    return model


class _Additive(Estimator):
    """Reading a table, and answering from the fitted terms."""

    intercept_: Any

    def _training_sets(
        self, X: Any, y: Floats, loss: str
    ) -> tuple[TrainingSet, TrainingSet, list[Axis]]:
        """Return all the rows, those to search on, and each variable's basis functions."""
        table = self._table(X, reset=True)
        check_consistent_length(table, y.T)
        self.variables_ = variables_of(table)
        rows = TrainingSet(read_all(self.variables_, table), y, loss)
        axes = axes_of(self.variables_, rows.values, len(y))
        if (features := sum(axis.size for axis in axes)) > MAX_FEATURES:
            raise ChalklabError(
                f"The columns make {features:,} features, and an additive model takes at most "
                f"{MAX_FEATURES:,}. Leave some out."
            )
        searched = np.clip(SEARCH_CELLS // (table.shape[1] * len(y) or 1), *SEARCH_ROWS)
        return rows, rows.sample(searched), axes

    def _store(self, model: AdditiveFit, rows: TrainingSet, unit: float = 1.0) -> Floats:
        """Refit on all rows if the search saw a sample, keep the terms, and return intercepts."""
        if len(rows) > len(model.rows):
            model = model.on_more_rows(rows)
        self.axes_, self.effects_ = model.axes, tabulate(model, unit)
        self.terms_ = [replace(t, coefficients=unit * t.coefficients) for t in model.terms]
        return unit * model.intercepts[:, 0]

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return X as a table. A table's columns are found by name, and an array's by place."""
        if not isinstance(X, pd.DataFrame):
            array = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
            names = [f"x{at}" for at in range(array.shape[1])] if reset else self.columns_
            X = pd.DataFrame(array, columns=names, copy=False)
        elif not len(X) or not X.columns.is_unique:
            raise ChalklabError("The table has no rows, or two columns of one name.")
        elif reset:
            validate_data(self, X, skip_check_array=True)
        elif not hasattr(self, "feature_names_in_") and X.shape[1] == len(self.columns_):
            X = X.set_axis(self.columns_, axis=1)
        if reset:
            self.columns_: list[Any] = X.columns.tolist()
        return X

    def _scores(self, X: Any) -> Floats:
        """Return the matrix (scores, rows)."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        values = read_all(self.variables_, table)
        parts = [np.reshape(self.intercept_, (-1, 1)), *(t.coefficients for t in self.terms_)]
        with one_blas_thread():
            return design_of(self.terms_, self.axes_, values, len(table)).scores(np.hstack(parts))

    def _labels(self) -> list[Any]:
        """Return whose each score is, where there are several."""
        return [None]

    def terms(self) -> list[Effect]:
        """Return a record of each term, the most important first, on the scale `scale_`.

        With three or more classes, each term has a record for each class.
        """
        check_is_fitted(self)
        ranked = sorted(self.effects_, key=lambda each: -np.sum(each.importances**2))
        labels = list(enumerate(self._labels()))
        return [each.record(self.variables_, at, label) for each in ranked for at, label in labels]

    def contributions(self, X: Any) -> pd.DataFrame:
        """Return each term's share of each row's score. With `intercept_` they add up to it.

        The columns are the terms' names. With three or more classes they are (class, name), so
        that `contributions(X)[label]` explains one class's score.
        """
        check_is_fitted(self)
        table, labels = self._table(X, reset=False), self._labels()
        values = read_all(self.variables_, table)
        shares = np.zeros((len(labels), len(self.effects_), len(table)))
        places = {each.variables: at for at, each in enumerate(self.effects_)}
        with one_blas_thread():
            for term in self.terms_:
                design = design_of([term], self.axes_, values, len(table))
                no_intercept = np.pad(term.coefficients, [(0, 0), (1, 0)])
                shares[:, places[term.variables]] += design.scores(no_intercept)
        names = [each.name(self.variables_) for each in self.effects_]
        columns = pd.MultiIndex.from_product([labels, names]) if len(labels) > 1 else names
        return pd.DataFrame(shares.reshape(-1, len(table)).T, table.index, columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class AdditiveRegressor(RegressorMixin, _Additive):
    """Predict a number as a sum of curves, category effects and a few pairs.

    X is a DataFrame of numbers, categories, dates, times and durations, with gaps, or an array.
    Free text is not used.

    Parameters
    ----------
    max_pairs : int
        The most pairs of variables to give a joint effect.
    log_target : "auto" or bool
        Whether the terms add up to the logarithm of the prediction, so that they multiply it.
        "auto" tries both unless the target is ever negative, and keeps the lower leave-one-out
        loss.
    loss : "squared_error" or "absolute_error"
        The first predicts the mean. The second predicts the median, which a few wild targets
        cannot move.

    Attributes
    ----------
    scale_ : "target" or "log target"
        What the intercept and the terms add up to.
    intercept_ : float
    ceiling_, offset_ : float
        On the logarithmic scale the prediction is exp(min(score, ceiling_)) − offset_, or 0 if
        that is more. The offset is 0 unless the target has zeros.

    >>> hours = np.arange(240) % 24
    >>> table = pd.DataFrame({"hour": hours, "town": ["Brno"] * 120 + ["Łódź"] * 120})
    >>> y = np.cos(hours * np.pi / 12) + 4 * (table["town"] == "Łódź")
    >>> model = AdditiveRegressor(max_pairs=0).fit(table, y)
    >>> [(term.name, term.kind) for term in model.terms()]
    [('town', 'bars'), ('hour', 'curve')]
    >>> round(model.intercept_, 2), model.contributions(table[:1]).round(2).to_dict("records")
    (2.0, [{'hour': 1.0, 'town': -2.0}])
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        "max_pairs": whole(0),
        "log_target": one_of("auto") | BOOLEAN,
        "loss": one_of("squared_error", "absolute_error"),
    }

    def __init__(
        self, max_pairs: int = 16, log_target: bool | str = "auto", loss: str = "squared_error"
    ) -> None:
        self.max_pairs = max_pairs
        self.log_target = log_target
        self.loss = loss

    def fit(self, X: Any, y: Any) -> Self:
        self.check_settings()
        y = validate_data(self, y=y, y_numeric=True).astype(float)

        def calibration(scale: TargetScale, model: AdditiveFit) -> Calibration:
            return scale.calibration(model.leave_one_out(), sample)

        with one_blas_thread():
            rows, sample, axes = self._training_sets(X, y[None], self.loss)
            scales = [TargetScale.of(y, log) for log in self._log_choices(y)]
            tried = [(scale, AdditiveFit.of(scale.applied(sample), axes)) for scale in scales]
            if len(tried) > 1:
                tried.sort(key=lambda pair: calibration(*pair).error)
            scale, model = tried[0]
            model = with_codes_and_pairs(model, self.max_pairs)
            plain = self.loss == "squared_error" and not scale.log
            _, shift, self.ceiling_ = Calibration(error=0) if plain else calibration(scale, model)
            intercept = self._store(model, scale.applied(rows), scale.unit)[0]
        self.scale_, self.offset_ = "log target" if scale.log else "target", scale.offset
        self.intercept_ = float(intercept + scale.mean + shift)
        return self

    def predict(self, X: Any) -> Floats:
        scores = self._scores(X)[0]
        if self.scale_ == "target":
            return scores
        return (np.exp(np.minimum(scores, self.ceiling_)) - self.offset_).clip(min=0)

    def _log_choices(self, y: Floats) -> list[bool]:
        """Return whether to take logarithms, or both answers if both are worth trying."""
        possible = y.min() >= 0 and y.max() > 0
        if self.log_target == "auto":
            return [False, True] if possible else [False]
        if self.log_target and not possible:
            raise ChalklabError("log_target needs a target that is never below 0, nor always 0.")
        return [bool(self.log_target)]


class AdditiveClassifier(ClassifierMixin, _Additive):
    """Predict a class from log odds that are a sum of curves, category effects and a few pairs.

    X is as for `AdditiveRegressor`. Two classes have one score, the log odds of `classes_[1]`.
    Three or more have a score each, and the softmax of the scores gives the probabilities.

    Parameters
    ----------
    max_pairs : int
        The most pairs of variables to give a joint effect.

    Attributes
    ----------
    scale_ : "log odds" or "log probability"
        What the intercept and the terms add up to; the latter up to a constant for each row.
    intercept_ : float, or array of shape (classes,) for three or more
    classes_ : array

    >>> dose = np.linspace(0, 10, 200)
    >>> model = AdditiveClassifier().fit(dose[:, None], np.where(abs(dose - 5) < 2, "well", "ill"))
    >>> model.predict([[1], [5], [9]]).tolist()
    ['ill', 'well', 'ill']
    """

    _rules: ClassVar[Mapping[str, Rule]] = {"max_pairs": whole(0)}

    def __init__(self, max_pairs: int = 16) -> None:
        self.max_pairs = max_pairs

    def fit(self, X: Any, y: Any) -> Self:
        self.check_settings()
        self.classes_, codes = encode_labels(validate_data(self, y=y))
        two = len(self.classes_) == 2
        indicators = (codes == np.arange(int(two), len(self.classes_))[:, None]).astype(float)
        with one_blas_thread():
            rows, sample, axes = self._training_sets(X, indicators, "log_loss")
            if len(self.classes_) < 2:
                raise ChalklabError("The target has one class, and a classifier needs two.")
            model = with_codes_and_pairs(AdditiveFit.of(sample, axes), self.max_pairs)
            intercepts = self._store(model, rows)
        self.scale_ = "log odds" if two else "log probability"
        self.intercept_ = float(intercepts[0]) if two else intercepts
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return the scores: of shape (rows,) for two classes, and (rows, classes) for more."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> Floats:
        return softmax(class_scores(self._scores(X))).T

    def predict(self, X: Any) -> NDArray[Any]:
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        """Return the class for each row of `probabilities`, of shape (rows, classes)."""
        return self.classes_[probabilities.argmax(axis=1)]

    def _labels(self) -> list[Any]:
        return self.classes_.tolist() if len(self.classes_) > 2 else [None]
