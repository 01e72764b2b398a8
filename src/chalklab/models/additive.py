"""Additive models: bases, penalties and smoothers (lecture D) under the logistic link (lecture B).

    score(x) = intercept + Σⱼ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ), over a few pairs

Each f is a sum of basis functions with a ridge penalty of its own, and the penalties are those
under which the training rows are likeliest. So there is no grid and no inner cross-validation.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.features.roles import CATEGORY
from chalklab.models._solvers import evidence
from chalklab.models._solvers.axes import Axis, category_axis, number_axis
from chalklab.models._solvers.evidence import Design, Fit
from chalklab.models._solvers.softmax import class_scores, softmax
from chalklab.models._solvers.term_search import code_terms, pair_terms
from chalklab.models._solvers.terms import Term, design_of, fitted_terms, main_term, prior_of
from chalklab.models.additive_effects import Effect, tabulate
from chalklab.models.additive_variables import read_all, variables_of
from chalklab.models.base import Estimator, encode_labels
from chalklab.parallel import one_blas_thread
from chalklab.rules import BOOLEAN, Rule, one_of, whole

SEARCH_ROWS = 12_000  # the terms and penalties are chosen on a sample of this many
MOST_CATEGORIES = 500  # of one column
MOST_FEATURES = 4_000
WAVES, MOST_WAVES = 500, 32  # for all the numbers together, and for one
ROUNDS = 2  # of looking in the residuals for more terms


class _Model(NamedTuple):
    axes: list[Axis]
    terms: list[Term]
    design: Design
    fit: Fit


class _Additive(Estimator):
    """The search for terms, and the reading of them. A subclass supplies the likelihood."""

    max_pairs: int
    intercept_: Any

    def _solve(self, design: Design, y: Floats, terms: list[Term], tune: bool) -> Fit:
        """Fit the terms' coefficients and, with `tune`, their penalties."""
        raise NotImplementedError

    def _residuals(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Return the residuals, and the variances that the model expects of them."""
        raise NotImplementedError

    def _fit(
        self,
        axes: list[Axis],
        terms: list[Term],
        values: list[Floats],
        y: Floats,
        tune: bool = True,
    ) -> _Model:
        design = design_of(terms, axes, values, y.shape[1])
        fit = self._solve(design, y, terms, tune)
        return _Model(axes, fitted_terms(terms, fit), design, fit)

    def _search(self, axes: list[Axis], values: list[Floats], y: Floats) -> _Model:
        """Fit a term for each variable, and add the codes and pairs that the residuals show."""
        terms = [main_term(at, axis, len(y)) for at, axis in enumerate(axes) if axis.size]
        model = self._fit(axes, terms, values, y)
        for done in range(1, ROUNDS + 1):
            residuals = self._residuals(y, model.fit.scores)
            axes, codes = code_terms(model.axes, values, *residuals)
            known = [term.variables for term in model.terms if len(term.variables) == 2]
            wanted = -(-self.max_pairs * done // ROUNDS) - len(known)
            pairs = pair_terms(axes, values, *residuals, known, wanted)
            if not codes and not pairs:
                break
            terms = fitted_terms(model.terms, model.fit, prune=True) + codes + pairs
            del model  # frees its design
            model = self._fit(axes, terms, values, y)
        return model

    def _finish(self, model: _Model, values: list[Floats], y: Floats, unit: float = 1.0) -> Floats:
        """Refit on all rows if the search saw a sample, keep the terms, and return intercepts."""
        if model.design.rows < y.shape[1]:
            terms = fitted_terms(model.terms, model.fit, prune=True)
            model = self._fit(model.axes, terms, values, y, tune=False)
        self.axes_ = model.axes
        self.terms_ = [replace(t, coefficients=unit * t.coefficients) for t in model.terms]
        sample = [each[_sample(len(each), 2_000)] for each in values]
        self.effects_ = tabulate(model.terms, model.axes, model.fit, sample, unit)
        return unit * model.fit.coefficients[:, 0]

    def _start(
        self, X: Any, y: Any, **options: Any
    ) -> tuple[list[Axis], list[Floats], NDArray[Any]]:
        """Check the input, and return each variable's basis and values, and the target."""
        self.check_settings()
        y = validate_data(self, y=y, **options)
        table = self._table(X, reset=True)
        check_consistent_length(table, y)
        self.variables_ = variables_of(table, MOST_CATEGORIES)
        values = read_all(self.variables_, table)
        numbers = max(1, sum(each.role != CATEGORY for each in self.variables_))
        waves = int(min(len(y) ** 0.5, min(WAVES, len(y)) / numbers, MOST_WAVES))
        axes = [
            category_axis(its_values)
            if each.role == CATEGORY
            else number_axis(its_values, waves, each.period, line=not each.cycle)
            for each, its_values in zip(self.variables_, values, strict=True)
        ]
        if (features := sum(axis.size for axis in axes)) > MOST_FEATURES:
            raise ChalklabError(
                f"The columns make {features:,} features, and an additive model takes at most "
                f"{MOST_FEATURES:,}. Leave some out."
            )
        return axes, values, y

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
                shares[:, places[term.variables]] += design.scores(
                    np.pad(term.coefficients, [(0, 0), (1, 0)])
                )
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
        "auto" tries both for a positive target, and keeps the lower leave-one-out squared error.

    Attributes
    ----------
    scale_ : "target" or "log target"
        What the intercept and the terms add up to.
    intercept_ : float
    ceiling_ : float
        The largest score that counts on the logarithmic scale, where extremes would multiply.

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
    }

    def __init__(self, max_pairs: int = 16, log_target: bool | str = "auto") -> None:
        self.max_pairs = max_pairs
        self.log_target = log_target

    def fit(self, X: Any, y: Any) -> Self:
        with one_blas_thread():
            axes, values, y = self._start(X, y, y_numeric=True)
            y, rows = y.astype(float), _sample(len(y), SEARCH_ROWS)
            if self.log_target != "auto" and self.log_target and y.min() <= 0:
                raise ChalklabError("log_target needs every value of the target to be above 0.")
            choices = (
                [False, True][: 1 + int(y.min() > 0)]
                if self.log_target == "auto"
                else [self.log_target]
            )
            targets = [_Target.of(y, bool(log)) for log in choices]
            sample = [each[rows] for each in values]
            models = [self._search(axes, sample, each.standard[:, rows]) for each in targets]
            errors = [
                t.held_out_error(m, y[rows], rows) for t, m in zip(targets, models, strict=True)
            ]
            best = int(np.argmin([error for error, _ in errors]))
            target = targets[best]
            intercept = self._finish(models[best], values, target.standard, target.unit)
        self.scale_ = "log target" if target.log else "target"
        self.intercept_ = float(intercept[0] + target.mean + errors[best][1])
        self.ceiling_ = target.ceiling
        return self

    def predict(self, X: Any) -> Floats:
        scores = self._scores(X)[0]
        return scores if self.scale_ == "target" else np.exp(np.minimum(scores, self.ceiling_))

    def _solve(self, design: Design, y: Floats, terms: list[Term], tune: bool) -> Fit:
        return evidence.fit_numbers(design, y, prior_of(terms), tune)

    def _residuals(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        return y - scores, np.full_like(y, np.mean((y - scores) ** 2))


class _Target(NamedTuple):
    """The target or its logarithm, standardised."""

    log: bool
    standard: Floats  # (1, rows)
    mean: float
    unit: float
    ceiling: float

    @classmethod
    def of(cls, y: Floats, log: bool) -> "_Target":
        t = np.log(y) if log else y
        mean, unit = float(t.mean()), float(t.std()) or 1.0
        ceiling = float(t.max() + 0.1 * np.ptp(t)) if log else np.inf
        return cls(log, (t[None] - mean) / unit, mean, unit, ceiling)

    def held_out_error(self, model: _Model, y: Floats, rows: Any) -> tuple[float, float]:
        """Return the leave-one-out error in y's units, and the shift that undoes a log's bias."""
        scores = evidence.leave_one_out(model.design, model.fit, self.standard[:, rows])
        predicted, shift = self.mean + self.unit * scores, 0.0
        if self.log:  # exp of a mean logarithm is less than the mean
            predicted = np.exp(np.minimum(predicted, self.ceiling))
            shift = np.log(y.sum() / predicted.sum())
        return float(np.mean((predicted * np.exp(shift) - y) ** 2)), shift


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
        with one_blas_thread():
            axes, values, y = self._start(X, y)
            self.classes_, codes = encode_labels(y)
            if len(self.classes_) < 2:
                raise ChalklabError("The target has one class, and a classifier needs two.")
            two, rows = len(self.classes_) == 2, _sample(len(y), SEARCH_ROWS)
            marks = (codes == np.arange(int(two), len(self.classes_))[:, None]).astype(float)
            model = self._search(axes, [each[rows] for each in values], marks[:, rows])
            intercepts = self._finish(model, values, marks)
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

    def _solve(self, design: Design, y: Floats, terms: list[Term], tune: bool) -> Fit:
        start = np.hstack([np.zeros((len(y), 1)), *(term.coefficients for term in terms)])
        return evidence.fit_classes(design, y, prior_of(terms), tune, start)

    def _residuals(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        p = evidence.probabilities(scores)
        return y - p, p * (1 - p)


def _sample(rows: int, most: int) -> Any:
    """Return the index of at most `most` rows, always the same ones."""
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
