"""Is a term needed? Tests of one parameter, and of a model against a larger one."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from chalklab.errors import ChalklabError, suggestion
from chalklab.models.linear import LinearModel
from chalklab.models.linear_refits import fit_quietly
from chalklab.parallel import one_blas_thread


class Significance(NamedTuple):
    """A test's result. The p-value is the chance of so extreme a statistic under the null."""

    test: str
    statistic: float
    p_value: float
    df: tuple[float, ...]  # degrees of freedom


def t_test(model: LinearModel, term: int | str) -> Significance:
    """Test θ = 0 for one term, given by place or name: t = θ / stderr, two-sided.

    With σ known the degrees of freedom are infinite, which is the normal distribution.

    >>> line = LinearModel().fit([[0], [1], [2], [3]], [1, 3, 4, 7])
    >>> round(t_test(line, "x").p_value, 4)
    0.0188
    """
    names = model.term_names()
    if isinstance(term, str):
        if term not in names:
            raise ChalklabError(f"The model has no term {term!r}. {suggestion(term, names)}")
        term = names.index(term)
    if math.isnan(model.stderr_[term]):
        raise ChalklabError(" ".join(model.caveats()))
    statistic = _ratio(model.params_[term], model.stderr_[term])
    freedom = model.df_resid_ if model.sigma is None else math.inf
    return Significance("t", statistic, float(model.p_values()[term]), (freedom,))


def f_test(
    small: LinearModel,
    large: LinearModel,
    X: Any,
    y: Any,
    *,
    X_small: Any = None,
    sample_weight: Any = None,
) -> Significance:
    """Test whether `large`, with p parameters, is needed over `small`, with q, on n rows.

        F = [(RSS_small − RSS_large) / (p − q)] / [RSS_large / (n − p)]

    Both are fitted to these same rows; `X_small` gives the smaller model columns of its own.

    >>> round(f_test(LinearModel(0), LinearModel(1), [[0], [1], [2], [3]], [1, 3, 4, 7]).p_value, 4)
    0.0188
    """
    large, gain, extra = _nested(small, large, X, y, X_small, sample_weight)
    freedom = _residual_freedom(large)
    statistic = _ratio(gain / extra, large.rss_ / freedom)
    p_value = float(special.fdtrc(extra, freedom, statistic))
    return Significance("F", statistic, p_value, (extra, freedom))


def likelihood_ratio_test(
    small: LinearModel,
    large: LinearModel,
    X: Any,
    y: Any,
    *,
    X_small: Any = None,
    sample_weight: Any = None,
) -> Significance:
    """Compare 2 ln(L_large / L_small) with χ² on p − q degrees of freedom. Arguments as `f_test`.

    With σ known this is (RSS_small − RSS_large) / σ², and exact. With σ estimated it is
    n ln(RSS_small / RSS_large), which holds for large n only: on few rows, prefer `f_test`.
    """
    if small.sigma != large.sigma:
        raise ChalklabError(f"The models differ in sigma: {small.sigma} and {large.sigma}.")
    large, gain, extra = _nested(small, large, X, y, X_small, sample_weight)
    if large.sigma is None:
        _residual_freedom(large)
        statistic = large.n_rows_ * math.log1p(_ratio(gain, large.rss_))
    else:
        statistic = gain / large.sigma**2
    p_value = float(special.chdtrc(extra, statistic))
    return Significance("likelihood ratio", statistic, p_value, (extra,))


def _nested(
    small: LinearModel, large: LinearModel, X: Any, y: Any, X_small: Any, weights: Any
) -> tuple[LinearModel, float, int]:
    """Return the larger fit, the RSS that it saves, and the number of parameters that it adds."""
    X_small = X if X_small is None else X_small
    if len(X_small) != len(X):
        raise ChalklabError(f"The models have different rows: {len(X_small)} and {len(X)}.")
    small, large = _refit(small, X_small, y, weights), _refit(large, X, y, weights)
    roots = np.sqrt(np.ones(len(X)) if weights is None else np.asarray(weights, dtype=np.float64))
    inner = small.orthonormal_columns(X_small) * roots[:, None]
    outer = large.orthonormal_columns(X) * roots[:, None]
    with one_blas_thread():
        # The part of the smaller model's residuals that the larger one fits: no RSS is subtracted.
        gain = np.square((roots * (np.ravel(y) - small.predict(X_small))) @ outer).sum()
        outside = np.linalg.norm(inner - outer @ (outer.T @ inner))
    if outside > 1e-6:
        raise ChalklabError(
            "The models are not nested: the second cannot give every fit that the first can."
        )
    extra = small.df_resid_ - large.df_resid_
    if not extra:
        raise ChalklabError("The second model adds nothing: both have the same possible fits.")
    if large.exact_ and small.exact_ and large.df_resid_:
        raise ChalklabError("Both models fit exactly, so there is no noise to test against.")
    return large, float(gain), int(extra)


def _refit(model: LinearModel, X: Any, y: Any, weights: Any) -> LinearModel:
    """Fit a copy, and refuse a model that was already fitted to other data."""
    fresh = fit_quietly(model, X, y, sample_weight=weights)
    if hasattr(model, "rss_") and (
        model.n_rows_ != fresh.n_rows_
        or not (math.isclose(model.rss_, fresh.rss_) or (model.exact_ and fresh.exact_))
    ):
        raise ChalklabError(
            f"A model was fitted to other rows or weights ({model.n_rows_} rows; "
            f"{fresh.n_rows_} are given here). A nested test needs both on the same rows."
        )
    return fresh


def _residual_freedom(model: LinearModel) -> int:
    if not model.df_resid_:
        raise ChalklabError("The larger model leaves no residual freedom to estimate the noise.")
    return int(model.df_resid_)


def _ratio(signal: float, noise: float) -> float:
    """An exact fit has no noise, so any signal is infinitely significant."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.divide(signal, noise))
