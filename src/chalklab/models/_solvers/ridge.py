"""Least squares with a ridge penalty, for dense or sparse columns of any number."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from sklearn.exceptions import ConvergenceWarning

from chalklab.arrays import Floats
from chalklab.models._solvers.design import MAX_DENSE_COPY, DenseDesign, DesignMatrix, make_design
from chalklab.models._solvers.linalg import cholesky_solver, conjugate_gradients, dense
from chalklab.models.polynomial import MAX_TERMS, multiply_out
from chalklab.parallel import one_blas_thread

WELL_CONDITIONED = 1e6  # the normal equations then keep ten digits
REFINABLE = 1e10  # they then keep six, and one step of refinement restores the rest
ACCURACY = 1e-8  # of the iterative solution, relative
MAX_STEPS = 2_000


def ridge(X: Any, y: Floats, weights: Floats | None, l2: float, intercept: bool) -> Floats:
    """Return the θ, any intercept first, that minimise Σ w·residual² + l2 · Σθ² without it.

    >>> ridge(np.array([[-1.0], [1.0]]), np.array([3.0, 7.0]), None, l2=2, intercept=True).round(9)
    array([5., 1.])
    """
    if not X.shape[1]:
        return np.array([np.average(y, weights=weights)])
    with one_blas_thread():
        if X.shape[0] * X.shape[1] > MAX_DENSE_COPY and (
            sparse.issparse(X) or min(X.shape) > MAX_TERMS
        ):
            return _lsqr(X, y, np.ones(len(y)) if weights is None else weights, l2, intercept)
        return _solve(dense(X), y, weights, l2, intercept)


def ridge_design(X: Any, l2: float) -> DesignMatrix:
    """With a penalty the solution is unique, and refining it is far cheaper than a rotation."""
    return make_design(X, 1, l2, REFINABLE if l2 else WELL_CONDITIONED)


def solve_design(design: DesignMatrix, targets: Floats, weights: Floats | None = None) -> Floats:
    """Fit each row of `targets`: directly, or by conjugate gradients where XᵀX is too large."""
    w = np.ones(design.shape[1]) if weights is None else weights
    W = np.zeros((len(targets), design.shape[0]), order="F")

    def slope(W: Floats) -> Floats:
        pull = design.sweep(W, lambda scores, rows: w[rows] * (targets[:, rows] - scores))
        return pull - design.penalise(W)

    if isinstance(design, DenseDesign):
        gram = design.gram if weights is None else (design.Z * w) @ design.Z.T
        solve = cholesky_solver(gram + design.penalty)
        for _ in range(1 if design.condition <= WELL_CONDITIONED else 2):
            W += solve(slope(W).T).T
        return W
    solution, solved = conjugate_gradients(
        lambda W: design.sweep(W, lambda scores, rows: w[rows] * scores) + design.penalise(W),
        design.preconditioner(w),
        slope(W),
        ACCURACY,
        MAX_STEPS,
        separate_rows=True,
    )
    if not solved:
        warnings.warn(f"Ridge stopped after {MAX_STEPS:,} steps. Raise l2.", ConvergenceWarning, 4)
    return solution


def _solve(X: Floats, y: Floats, weights: Floats | None, l2: float, intercept: bool) -> Floats:
    if not intercept:  # with each row mirrored through the origin, the best intercept is 0
        both = None if weights is None else np.tile(weights, 2)
        return ridge(np.vstack([X, -X]), np.append(y, -y), both, 2 * l2, True)[1:]
    design, level = ridge_design(X, l2), y.mean()
    centred = design.centred_theta(solve_design(design, (y - level)[None], weights))
    centred[0, 0] += level
    return multiply_out(centred, design.origin, 1)[0]


def _lsqr(X: Any, y: Floats, weights: Floats, l2: float, intercept: bool) -> Floats:
    """Solve by LSQR, centring each product, since centring X itself would fill it in.

    For a single target this is several times quicker than `solve_design`.
    """
    shares, roots = weights / weights.sum() * intercept, np.sqrt(weights)
    transposed = X.T
    means = transposed @ shares

    def forward(theta: Floats) -> Floats:
        return roots * (X @ theta - means @ theta)

    def backward(residuals: Floats) -> Floats:
        return transposed @ (roots * residuals - shares * (roots @ residuals))

    operator = linalg.LinearOperator(X.shape, forward, backward, dtype=np.float64)
    slopes, _, steps, *_ = linalg.lsqr(
        operator, roots * (y - shares @ y), l2**0.5, ACCURACY, ACCURACY, 0, MAX_STEPS
    )
    if steps == MAX_STEPS:
        message = f"Ridge did not converge in {MAX_STEPS:,} steps. Raise l2 or scale the columns."
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
    return np.append(shares @ y - means @ slopes, slopes) if intercept else slopes
