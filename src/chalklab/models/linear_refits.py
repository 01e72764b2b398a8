"""Thousands of fits of one linear model at the cost of a few.

One full fit gives orthonormal columns Q. In those, each related fit is a small, well-conditioned
problem, and NumPy solves a stack of them at once. Any that is not goes to `LinearModel.fit`.
"""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models._solvers.linalg import row_norms
from chalklab.models.linear import LinearModel, UndefinedWarning
from chalklab.parallel import one_blas_thread

MAX_INFLATION = 1e3  # of a variance over the full fit's, before a shortcut loses digits


class Fits(NamedTuple):
    """What `LinearModel` would hold after each fit, stacked along the first axis."""

    params: Floats  # (samples, terms)
    stderr: Floats  # (samples, terms)
    correlation: Floats  # (samples, terms, terms)
    rss: Floats  # (samples,)
    sigma: Floats  # (samples,)


def fit_many(model: LinearModel, X: Any, y: Any) -> Fits:
    """Fit `model` to each sample: X is (samples, rows, features) and y is (samples, rows).

    >>> X = np.array([[[0], [1], [2]], [[0], [2], [4]]])
    >>> fit_many(LinearModel(), X, [[1, 3, 5], [1, 3, 5]]).params.round(9).tolist()
    [[1.0, 2.0], [1.0, 1.0]]
    """
    X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    if X.ndim != 3 or X.shape[:2] != y.shape:
        raise ChalklabError(
            f"X must be (samples, rows, features) and y (samples, rows), not {X.shape}, {y.shape}."
        )
    with one_blas_thread():
        return _fit_many(model, X, y)


def _fit_many(model: LinearModel, X: Floats, y: Floats) -> Fits:
    samples, rows, features = X.shape
    all_X, all_y = X.reshape(-1, features), y.ravel()
    pooled = fit_quietly(model, all_X, all_y)
    # Scaled so that each sample's share of Q is nearly orthonormal.
    Q = pooled.orthonormal_columns(all_X).reshape(samples, rows, -1) * samples**0.5
    effect = pooled.unit_effects() * samples**0.5
    residuals = (all_y - pooled.predict(all_X)).reshape(samples, rows, 1)

    inverse, needs_refit = _invert(Q.mT @ Q)
    step = inverse @ (Q.mT @ residuals)
    rss = np.square(residuals - Q @ step).sum(axis=(1, 2))
    sigma = np.sqrt(rss / max(rows - Q.shape[2], 1))
    if model.sigma is not None:
        sigma[:] = model.sigma
    units = row_norms(effect)
    with np.errstate(invalid="ignore", divide="ignore"):  # such samples are refitted below
        directions = effect / units[:, None]
        covariance = directions @ inverse @ directions.T
        spread = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
        correlation = covariance / spread[:, :, None] / spread[:, None, :]
    params = pooled.params_ + step[..., 0] @ effect.T
    fits = Fits(params, sigma[:, None] * spread * units, correlation, rss, sigma)

    for sample in np.flatnonzero(needs_refit | pooled.collinear_.any() | (rows <= Q.shape[2])):
        alone = fit_quietly(model, X[sample], y[sample])
        for name, stack in fits._asdict().items():
            stack[sample] = getattr(alone, f"{name}_")
    return fits


def leave_one_out_steps(model: LinearModel, X: Floats, y: Floats) -> tuple[Floats, NDArray[Any]]:
    """Return how the fit moves along Q without each row, and mark the rows that need a refit.

    Without row i, the fit moves by −qᵢ times the row's deleted residual.
    """
    residuals, needs_refit = _deleted_residuals(model, X, y)
    return -model.orthonormal_columns(X) * residuals[:, None], needs_refit


def leave_one_out_residuals(model: LinearModel, X: Floats, y: Floats) -> Floats:
    """Return each y less its prediction from the other rows. `model` was fitted to X and y."""
    residuals, needs_refit = _deleted_residuals(model, X, y)
    for row in np.flatnonzero(needs_refit):
        without = fit_quietly(model, np.delete(X, row, axis=0), np.delete(y, row))
        residuals[row] = y[row] - without.predict(X[[row]])[0]
    return residuals


def bootstrap_steps(
    model: LinearModel, X: Floats, y: Floats, batches: Iterable[Indices]
) -> tuple[Floats, NDArray[Any]]:
    """Return how the fit moves along Q in each resample, and mark those that need a refit.

    A resample weights each row by how often it was drawn. So one matrix product of those counts
    with the rows' own products gives the normal equations of a whole batch of resamples.
    """
    Q = model.orthonormal_columns(X)
    rows, rank = Q.shape
    left, right = np.triu_indices(rank)
    products = np.hstack([Q * (y - model.predict(X))[:, None], Q[:, left] * Q[:, right]])
    steps, refits = [], []
    for batch in batches:
        counts = np.array([np.bincount(drawn, minlength=rows) for drawn in batch], dtype=np.float64)
        sums = counts @ products
        gram = np.empty((len(batch), rank, rank))
        gram[:, left, right] = gram[:, right, left] = sums[:, rank:]
        inverse, needs_refit = _invert(gram)
        steps.append((inverse @ sums[:, :rank, None])[..., 0])
        refits.append(needs_refit)
    return np.concatenate(steps), np.concatenate(refits)


def fit_quietly(model: Any, X: Any, y: Any, **options: Any) -> Any:
    """Fit a copy. What one of many fits leaves undefined shows as NaN, without a warning each."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedWarning)
        return clone(model).fit(X, y, **options)


def is_plain_linear(model: Any) -> bool:
    """Return whether this module's shortcuts hold for `model`."""
    return type(model) is LinearModel and not model.l2


def _deleted_residuals(model: LinearModel, X: Floats, y: Floats) -> tuple[Floats, NDArray[Any]]:
    """Return rᵢ / (1 − hᵢ), and mark the rows whose leverage hᵢ is too near 1 for that formula."""
    slack = 1 - model.leverages(X)
    needs_refit = slack * MAX_INFLATION < 1
    return (y - model.predict(X)) / np.where(needs_refit, 1, slack), needs_refit


def _invert(gram: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Invert a stack of matrices near the identity, and mark those that are nearly singular."""
    # Just above rounding error, so that a singular matrix is marked where it would have raised.
    inverse: Any = np.linalg.inv(gram + 1e-14 * np.eye(gram.shape[-1]))
    return inverse, np.abs(inverse).max(axis=(1, 2), initial=0) > MAX_INFLATION
