"""Are the residuals white noise? Tests, with the arrays that their plots need."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.evaluation.significance import Significance
from chalklab.features.weights import checked_weights
from chalklab.models.linear import LinearModel, numeric_target
from chalklab.models.linear_refits import fit_quietly, is_plain_linear

MAX_SHAPIRO_ROWS = 5_000  # SciPy's p-value is not accurate beyond this


@dataclass(frozen=True)
class Diagnostics:
    """A small p-value speaks against white noise. Arrays follow the given rows unless stated."""

    fitted: Floats
    residuals: Floats  # √w (y − fitted)
    standardised: Floats  # over their root mean square

    normality: Significance
    normal_quantiles: Floats  # the Q–Q plot's x, rising
    sample_quantiles: Floats  # its y: `standardised`, sorted

    equal_variance: Significance

    autocorrelation: Significance
    autocorrelations: Floats  # at lags 1, 2, …
    autocorrelation_limit: float  # white noise stays within ± this at 95% of lags
    durbin_watson: float  # near 2 for white noise

    # The residuals' cosine with each of a `LinearModel`'s orthonormal columns, or else None.
    # Least squares makes these 0 on its training rows, whether the model is right or wrong.
    orthogonality: Floats | None


def diagnose(
    model: Any, X: Any, y: Any, *, sample_weight: Any = None, along: Any = None, lags: int = 10
) -> Diagnostics:
    """Examine a fitted regressor's residuals on X, of shape (rows, features), and y.

    Autocorrelation is measured in the order of `along`, such as x or time; by default in the
    order of the rows. At most a fifth of the rows are used as `lags`.
    """
    fitted, y = model.predict(X), numeric_target(y)
    along = np.arange(len(fitted)) if along is None else np.ravel(along)
    if y.shape != fitted.shape or along.shape != fitted.shape:
        raise ChalklabError(f"X has {len(fitted)} rows, y {y.shape} and along {along.shape}.")
    weights = checked_weights(sample_weight, len(y))
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
    residuals = roots * (y - fitted)
    if len(y) < 5 or lags < 1 or not roots.all() or not np.isfinite(y).all():
        raise ChalklabError("Diagnostics need a lag, and 5 rows, all with a target and a weight.")
    if np.ptp(residuals) <= 16 * np.spacing(np.abs(roots * y).max()):
        raise ChalklabError("The residuals do not vary beyond rounding, so there is no noise.")
    standardised = residuals / np.abs(residuals).max()
    standardised /= np.sqrt(np.mean(standardised**2))

    series = standardised[np.argsort(along, kind="stable")]
    correlations = _autocorrelations(series, min(lags, len(y) // 5))
    cosines = None
    if is_plain_linear(model):
        Q = model.orthonormal_columns(X) * roots[:, None]
        cosines = np.einsum("i,ij->j", standardised, Q) / np.linalg.norm(Q, axis=0) / len(y) ** 0.5
    normal_quantiles, sample_quantiles = stats.probplot(standardised, fit=False)
    return Diagnostics(
        fitted=fitted,
        residuals=residuals,
        standardised=standardised,
        normality=_normality(standardised),
        normal_quantiles=normal_quantiles,
        sample_quantiles=sample_quantiles,
        equal_variance=_equal_variance(standardised, np.asarray(X, dtype=np.float64), fitted),
        autocorrelation=_ljung_box(correlations, len(y)),
        autocorrelations=correlations,
        autocorrelation_limit=float(special.ndtri(0.975) / len(y) ** 0.5),
        durbin_watson=float(np.sum(np.diff(series) ** 2) / len(y)),
        orthogonality=cosines,
    )


def _normality(residuals: Floats) -> Significance:
    if len(residuals) <= MAX_SHAPIRO_ROWS:
        statistic, p_value = stats.shapiro(residuals)
        return Significance("Shapiro–Wilk", float(statistic), float(p_value), ())
    return _chi_squared("Jarque–Bera", stats.jarque_bera(residuals).statistic, 2)


def _equal_variance(residuals: Floats, X: Floats, fitted: Floats) -> Significance:
    """Koenker's Breusch–Pagan test: n·R² of the squared residuals on each feature and its square.

    Where that would leave under five rows a column, the fitted values stand in for the features.
    """
    X = X.reshape(len(residuals), -1)
    if X.shape[1] > max(1, min(len(X) // 10, 100)):
        X = fitted[:, None]
    z = (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    spread = fit_quietly(LinearModel(), np.hstack([z, z * z]), residuals**2)
    explained = max(spread.r_squared_, 0.0) if np.ptp(residuals**2) > 1e-9 else 0.0
    return _chi_squared("Breusch–Pagan", len(X) * explained, len(X) - spread.df_resid_ - 1)


def _autocorrelations(series: Floats, lags: int) -> Floats:
    centred = series - series.mean()
    sums = np.array([np.sum(centred[k:] * centred[: len(series) - k]) for k in range(lags + 1)])
    return sums[1:] / sums[0]


def _ljung_box(correlations: Floats, rows: int) -> Significance:
    """Q = n (n + 2) Σ ρₖ² / (n − k)."""
    pairs = rows - np.arange(1, len(correlations) + 1)
    statistic = rows * (rows + 2) * np.sum(correlations**2 / pairs)
    return _chi_squared("Ljung–Box", statistic, len(correlations))


def _chi_squared(test: str, statistic: float, freedom: int) -> Significance:
    p_value = special.chdtrc(freedom, statistic) if freedom else 1.0  # nothing could have differed
    return Significance(test, float(statistic), float(p_value), (freedom,))
