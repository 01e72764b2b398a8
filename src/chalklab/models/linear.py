"""Least squares on a basis of functions, with the uncertainty of what it finds."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.linalg.blas import dnrm2
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.features.weights import checked_weights, without_zero_weights
from chalklab.models._solvers.basis import Basis
from chalklab.models._solvers.blocks import map_rows
from chalklab.models._solvers.design import MAX_DENSE_COPY
from chalklab.models._solvers.least_squares import COLLINEAR, ROUNDING, Solution, solve
from chalklab.models._solvers.linalg import dense, row_norms
from chalklab.models._solvers.ridge import ridge
from chalklab.models.base import Estimator
from chalklab.models.polynomial import MAX_TERMS
from chalklab.parallel import one_blas_thread
from chalklab.rules import BOOLEAN, FRACTION, NONE, NOT_NEGATIVE, POSITIVE, check, whole

MAX_DEGREE = 30


class UndefinedWarning(UserWarning):
    """The data leave a result undefined, so it is NaN."""


class PenalisedError(ChalklabError, AttributeError):
    """A penalised fit has no covariance. To `hasattr`, and so to a notebook, it is just absent."""


class Interval(NamedTuple):
    low: Floats
    high: Floats


class LinearModel(RegressorMixin, Estimator):
    """y = Σ θⱼ fⱼ(x) + noise, where row i's noise has variance σ²/wᵢ.

    With A holding fⱼ(xᵢ), the estimate and its covariance are

        θ = (AᵀWA)⁻¹ AᵀWy        Cov θ = σ² (AᵀWA)⁻¹

    Parameters
    ----------
    degree : the fⱼ are all products of up to this many features. 1 takes the columns of X as
        they are; 0 is the constant model.
    fit_intercept : whether the constant is among the fⱼ.
    sine : a frequency ω, to add sin(ωx) for each feature.
    sigma : σ if it is known. Otherwise σ² is estimated as RSS / (rows − rank).
    l2 : adds l2 · Σθ², without the intercept, to the RSS. Such a fit takes sparse input and any
        number of columns, but is biased, so it has no standard errors.

    Attributes
    ----------
    params_, stderr_ : (terms,), in the order of `term_names` and the units of the data.
    covariance_, correlation_ : (terms, terms).
    rss_, r_squared_, sigma_ : Σ w·residual², the share of variation explained, and σ. Variation
        is about the mean of y, or about 0 if the fⱼ cannot make up a constant.
    n_rows_, df_resid_ : the rows of positive weight, and those less the rank.
    collinear_ : (terms,), true for parameters that the data leave undecided.
    exact_ : whether the residuals are mere rounding.
    basis_, coefficients_, root_ : the same fit in centred columns, which predictions use.

    >>> line = LinearModel().fit([[0], [1], [2], [3]], [1, 3, 4, 7])
    >>> line.params_.round(3), line.stderr_.round(3)
    (array([0.9, 1.9]), array([0.495, 0.265]))
    """

    root_: Floats | None
    _names: Sequence[str] | None = None
    _derived: ClassVar = {"_names"}
    _rules: ClassVar = {
        "degree": whole(0),
        "fit_intercept": BOOLEAN,
        "sine": POSITIVE | NONE,
        "sigma": POSITIVE | NONE,
        "l2": NOT_NEGATIVE,
    }

    def __init__(
        self,
        degree: int = 1,
        fit_intercept: bool = True,
        sine: float | None = None,
        sigma: float | None = None,
        l2: float = 0.0,
    ) -> None:
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.sine = sine
        self.sigma = sigma
        self.l2 = l2

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "LinearModel":
        """Fit X of shape (rows, features) to y of shape (rows,). A weight of 0 drops its row."""
        X, y, weights = self._weighted_rows(X, y, sample_weight)
        self.n_rows_, self._names = len(y), None
        self.basis_ = self._basis(X, weights)  # the functions fⱼ

        # θ minimises the RSS, Σ w·(y − Aθ)².
        if self.l2:
            solution = self._solve_ridge(X, y, weights)
        else:
            solution = solve(self.basis_, X, y, weights)
        self.params_, self.coefficients_ = solution.params, solution.coefficients
        self.rss_ = solution.residual_norm * solution.residual_norm

        # σ² is RSS / (rows − rank), and each standard error is σ times a root of diag (AᵀWA)⁻¹.
        self.root_ = None if self.l2 else solution.root
        self.df_resid_ = math.nan if self.l2 else len(y) - solution.root.shape[1]
        estimate = solution.residual_norm / math.sqrt(self.df_resid_ or math.nan)
        self.sigma_ = float(self.sigma or estimate)
        self.stderr_ = self.sigma_ * solution.unit_errors
        self.collinear_ = np.isnan(solution.unit_errors) & (not self.l2)

        # R² is 1 − RSS / (the variation of y).
        centred = self.fit_intercept or self._spans_constant(X)
        size, variation = _norms(y, weights, centred)
        self.r_squared_ = 1 - (solution.residual_norm / variation) ** 2 if variation else math.nan
        self.exact_ = solution.residual_norm <= 4 * ROUNDING * size
        if not self.l2 and math.isnan(self.stderr_.sum()):
            warnings.warn(" ".join(self.caveats()), UndefinedWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Floats:
        """Return the fitted curve, Σ θⱼ fⱼ(x), at each row."""
        X = self._query_data(X, accept_sparse=self._takes_sparse and "csr")
        return self.basis_.evaluate(X, self.coefficients_)

    @property
    def covariance_(self) -> Floats:
        return self.correlation_ * self.stderr_ * self.stderr_[:, None]

    @property
    def correlation_(self) -> Floats:
        """Depends on x and the weights alone, so it is defined even where σ is not."""
        root = self.unit_effects()
        with np.errstate(invalid="ignore"):
            root /= row_norms(root)[:, None]
        root[self.collinear_] = np.nan
        with one_blas_thread():
            return root @ root.T

    def name_features(self, names: Sequence[str] | None) -> None:
        """Take the names that an encoder gives to its matrix, until the next fit."""
        self._names = names

    def term_names(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """Name each parameter, by default after the table's columns, or x, or x1, x2, …"""
        check_is_fitted(self)
        count = self.n_features_in_
        if feature_names is None:
            numbered = [f"x{j + 1}" for j in range(count)] if count > 1 else ["x"]
            feature_names = getattr(self, "feature_names_in_", self._names or numbered)
        if len(feature_names) != count:
            raise ChalklabError(f"{len(feature_names)} names were given for {count} features.")
        return self.basis_.names([str(name) for name in feature_names])

    def p_values(self) -> Floats:
        """Test each θⱼ = 0 by θⱼ / stderrⱼ: Student's t, or the normal if σ is known."""
        check_is_fitted(self)
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * special.stdtr(self._degrees_of_freedom, -np.abs(self.params_ / self.stderr_))

    def confidence_intervals(self, level: float = 0.95) -> Interval:
        """Return the range of each parameter."""
        check_is_fitted(self)
        return self._interval(self.params_, self.stderr_, level)

    def confidence_band(self, X: Any, level: float = 0.95) -> Interval:
        """Return the range of the true curve at each row: variance σ² aᵀ(AᵀWA)⁻¹a."""
        return self._interval(self.predict(X), self.sigma_ * np.sqrt(self.leverages(X)), level)

    def prediction_band(self, X: Any, level: float = 0.95, sample_weight: Any = None) -> Interval:
        """Return the range of a new observation at each row, whose own noise adds σ²/w."""
        centre = self.predict(X)
        weights = checked_weights(sample_weight, len(centre))
        variance = self.leverages(X) + (1 if weights is None else 1 / weights)
        return self._interval(centre, self.sigma_ * np.sqrt(variance), level)

    def leverages(self, X: Any) -> Floats:
        """Return aᵀ(AᵀWA)⁻¹a for each row: the hat matrix's diagonal, over w."""
        X = self._query_data(X)
        return map_rows(lambda x: (self._orthonormal(x) ** 2).sum(axis=1), X, self.basis_.size)

    def orthonormal_columns(self, X: Any) -> Floats:
        """Return Q, of shape (rows, rank), with the span of A and QᵀWQ = I on the training rows."""
        return map_rows(self._orthonormal, self._query_data(X), self.basis_.size)

    def unit_effects(self) -> Floats:
        """Return E, of shape (terms, rank): θ = E QᵀWy, and so Cov θ = σ² EEᵀ."""
        root = self._root  # first, since a penalised fit may have too many terms to convert
        with one_blas_thread():
            return self.basis_.conversion() @ root

    def caveats(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """Say which results are undefined, and why."""
        if self.l2:
            return ["The penalty biases the parameters, so they have no standard errors."]
        caveats = []
        if self.collinear_.any():
            names = np.array(self.term_names(feature_names))[self.collinear_].tolist()
            listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
            caveats.append(
                f"Collinear columns leave {listed} undecided: other values fit equally well, "
                "so these have no standard errors."
            )
        if math.isnan(self.sigma_):
            caveats.append(
                "No residual degrees of freedom are left to estimate σ, "
                "so standard errors and p-values are undefined."
            )
        elif self.exact_ and self.sigma is None:
            caveats.append("The fit is exact, so the standard errors measure only rounding.")
        return caveats

    def summary(self, feature_names: Sequence[str] | None = None, level: float = 0.95) -> str:
        """Return a table of the parameters, with the quality of the fit and any caveats.

        The terms are named as in `term_names`.
        """
        import pandas as pd

        low, high = self.confidence_intervals(level)
        columns = {"estimate": self.params_, "std. error": self.stderr_, "p": self.p_values()}
        columns |= {f"{100 * level:g}% from": low, "to": high}
        table = pd.DataFrame(columns, index=self.term_names(feature_names))
        facts = f"{self.n_rows_} rows, RSS = {self.rss_:.6g}, R² = {self.r_squared_:.4f}"
        if self.sigma is not None:
            facts += f", σ = {self.sigma_:.6g} (known)"
        elif not math.isnan(self.sigma_):
            facts += f", σ = {self.sigma_:.6g} (on {self.df_resid_} degrees of freedom)"
        text = table.to_string(float_format="{:.6g}".format, na_rep="undefined")
        return "\n".join([text, "", facts, *self.caveats(feature_names)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        tags.regressor_tags.poor_score = self.degree == 0
        return tags

    def _weighted_rows(self, X: Any, y: Any, weights: Any) -> tuple[Any, Floats, Floats | None]:
        X, y = self._training_data(X, y, accept_sparse="csr", y_numeric=True)
        return without_zero_weights(X, numeric_target(y), weights)

    def _basis(self, X: Any, weights: Floats | None) -> Basis:
        if sparse.issparse(X) and not self._takes_sparse:
            raise ChalklabError("Sparse input needs l2 above 0, degree 1 and no sine.")
        shape = int(self.degree), bool(self.fit_intercept), self.sine
        if self.l2:  # the penalty is on the user's own columns
            basis = Basis(*shape, shift=np.zeros(X.shape[1]), scale=np.ones(X.shape[1]))
        else:
            basis = Basis.around(X, weights, *shape)
        if not basis.size:
            raise ChalklabError("degree 0 without an intercept leaves nothing to fit.")
        if self.degree > MAX_DEGREE or (basis.size > MAX_TERMS and not self._takes_sparse):
            raise ChalklabError(
                f"Degree {self.degree} gives {basis.size:,} terms; the limits are degree "
                f"{MAX_DEGREE} and {MAX_TERMS:,} terms, or any number at degree 1 with l2."
            )
        return basis

    def _solve_ridge(self, X: Any, y: Floats, weights: Floats | None) -> Solution:
        intercept = self.basis_.intercept
        columns = X if self._takes_sparse else self.basis_.columns(X)[:, intercept:]
        params = ridge(columns, y, weights, self.l2, intercept)
        residuals = y - self.basis_.evaluate(X, params)
        norm = float(dnrm2(residuals if weights is None else residuals * np.sqrt(weights)))
        return Solution(params, np.empty((0, 0)), params, np.full(len(params), np.nan), norm)

    def _spans_constant(self, X: Any) -> bool:
        """Say whether the user's columns hold an intercept: ones, or a full set of indicators."""
        too_large = sparse.issparse(X) and math.prod(X.shape) > MAX_DENSE_COPY
        if too_large or self.basis_.size > MAX_TERMS:
            low, high = dense(X.min(axis=0)), dense(X.max(axis=0))
            return bool(((low == high) & (high != 0)).any())
        X, ones = dense(X), np.ones(X.shape[0])
        basis = Basis.around(X, None, self.basis_.degree, intercept=False, sine=self.sine)
        return solve(basis, X, ones, None).residual_norm <= COLLINEAR * math.sqrt(len(ones))

    @property
    def _takes_sparse(self) -> bool:
        return bool(self.l2) and self.degree == 1 and self.sine is None

    @property
    def _root(self) -> Floats:
        if self.root_ is None:
            raise PenalisedError(self.caveats()[0])
        return self.root_

    @property
    def _degrees_of_freedom(self) -> float:
        return self.df_resid_ if self.sigma is None else math.inf

    def _interval(self, centre: Floats, error: Floats, level: float) -> Interval:
        check("level", level, FRACTION)
        margin = special.stdtrit(self._degrees_of_freedom, (1 + level) / 2) * error
        return Interval(centre - margin, centre + margin)

    def _orthonormal(self, X: Floats) -> Floats:
        return self.basis_.columns(X) @ self._root


def numeric_target(y: Any) -> Floats:
    try:
        return np.asarray(y, dtype=np.float64)
    except ValueError as error:
        raise ChalklabError(f"A regression needs a numeric target: {error}.") from None


def _norms(y: Floats, weights: Floats | None, centred: bool) -> tuple[float, float]:
    """Return the weighted length of y, and that of the variation which a model could explain."""
    varying = y - y[0] if centred else y  # so that a constant leaves exactly 0
    if centred:
        varying -= np.average(varying, weights=weights)
    if weights is not None:
        y, varying = y * np.sqrt(weights), varying * np.sqrt(weights)
    return dnrm2(y), dnrm2(varying)
