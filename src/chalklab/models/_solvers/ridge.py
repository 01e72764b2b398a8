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
    is_large = X.shape[0] * X.shape[1] > MAX_DENSE_COPY
    if is_large and (sparse.issparse(X) or min(X.shape) > MAX_TERMS):
        with one_blas_thread():
            return _lsqr(X, y, np.ones(len(y)) if weights is None else weights, l2, intercept)
    X = dense(X)
    if not intercept:  # with each row mirrored through the origin, the best intercept is 0
        both = None if weights is None else np.tile(weights, 2)
        return ridge(np.vstack([X, -X]), np.append(y, -y), both, 2 * l2, intercept=True)[1:]
    origin, theta = centred_ridge(X, (y - y.mean())[None], l2, weights)
    theta[0, 0] += y.mean()
    return multiply_out(theta, origin, degree=1)[0]


def centred_ridge(
    X: Any, targets: Floats, l2: float, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Fit each row of `targets`. Return an origin inside the data, and each θ about it."""
    with one_blas_thread():
        # With a penalty the solution is unique, and refining it is far cheaper than a rotation.
        design = make_design(X, 1, l2, REFINABLE if l2 else WELL_CONDITIONED)
        return design.origin, design.centred_theta(_solve(design, targets, weights))


def _solve(design: DesignMatrix, targets: Floats, weights: Floats | None) -> Floats:
    """Solve the normal equations: by Cholesky, or by conjugate gradients if XᵀX is too large."""
    w = np.ones(design.shape[1]) if weights is None else weights
    W = np.zeros((len(targets), design.shape[0]), order="F")

    def negative_gradient(W: Floats) -> Floats:
        moments = design.back_project(W, lambda scores, rows: w[rows] * (targets[:, rows] - scores))
        return moments - design.penalise(W)

    if isinstance(design, DenseDesign):
        gram = design.gram if weights is None else (design.Z * w) @ design.Z.T
        solve = cholesky_solver(gram + design.penalty)
        for _ in range(1 if design.condition <= WELL_CONDITIONED else 2):
            W += solve(negative_gradient(W).T).T
        return W
    solution, solved = conjugate_gradients(
        lambda W: (
            design.back_project(W, lambda scores, rows: w[rows] * scores) + design.penalise(W)
        ),
        design.preconditioner(w),
        negative_gradient(W),
        ACCURACY,
        MAX_STEPS,
        separate_rows=True,
    )
    if not solved:
        warnings.warn(f"Ridge stopped after {MAX_STEPS:,} steps. Raise l2.", ConvergenceWarning, 4)
    return solution


def _lsqr(X: Any, y: Floats, weights: Floats, l2: float, intercept: bool) -> Floats:
    """Solve by LSQR, centring each product, since centring X itself would fill it in.

    For a single target this is several times quicker than `centred_ridge`.
    """
    proportions, roots = weights / weights.sum() * intercept, np.sqrt(weights)
    transposed = X.T
    means = transposed @ proportions

    def forward(theta: Floats) -> Floats:
        return roots * (X @ theta - means @ theta)

    def backward(residuals: Floats) -> Floats:
        return transposed @ (roots * residuals - proportions * (roots @ residuals))

    operator = linalg.LinearOperator(X.shape, forward, backward, dtype=np.float64)
    slopes, _, steps, *_ = linalg.lsqr(
        operator, roots * (y - proportions @ y), l2**0.5, ACCURACY, ACCURACY, 0, MAX_STEPS
    )
    if steps == MAX_STEPS:
        message = f"Ridge did not converge in {MAX_STEPS:,} steps. Raise l2 or scale the columns."
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
    return np.append(proportions @ y - means @ slopes, slopes) if intercept else slopes
