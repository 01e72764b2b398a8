"""Least squares with a ridge penalty, for dense or sparse columns of any number."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from chalklab.models.base import Floats
from chalklab.models.design import DenseDesign, Design, factorise, make_design
from chalklab.models.numerics import conjugate_gradients, one_blas_thread
from chalklab.models.polynomial import multiply_out

MAX_CONDITION = 1e6  # the normal equations then keep ten digits
ACCURACY = 1e-8  # of the iterative solution, relative
MAX_STEPS = 2_000


def ridge(X: Any, y: Floats, weights: Floats | None, l2: float, intercept: bool) -> Floats:
    """Return the θ, any intercept first, that minimise Σ w·residual² + l2 · Σθ² without it.

    >>> ridge(np.array([[-1.0], [1.0]]), np.array([3.0, 7.0]), None, l2=2, intercept=True).round(9)
    array([5., 1.])
    """
    if not intercept:  # with each row mirrored through the origin, the best intercept is 0
        mirrored = (sparse.vstack if sparse.issparse(X) else np.vstack)([X, -X])
        both = None if weights is None else np.tile(weights, 2)
        return ridge(mirrored, np.append(y, -y), both, 2 * l2, True)[1:]
    theta = np.array([np.average(y, weights=weights)])
    if not X.shape[1]:
        return theta
    with one_blas_thread():
        design = make_design(X, 1, l2, MAX_CONDITION)
        centred = design.centred_theta(solve_design(design, (y - theta)[None], weights))
    centred[0, 0] += theta[0]
    return multiply_out(centred, design.origin, 1)[0]


def solve_design(design: Design, targets: Floats, weights: Floats | None = None) -> Floats:
    """Fit each row of `targets`: directly, or by conjugate gradients where XᵀX is too large."""
    w = np.ones(design.shape[1]) if weights is None else weights
    zero = np.zeros((len(targets), design.shape[0]), order="F")
    moments = design.sweep(zero, lambda _, rows: w[rows] * targets[:, rows])
    if isinstance(design, DenseDesign):
        gram = design.gram if weights is None else (design.Z * w) @ design.Z.T
        return factorise(gram + design.penalty)(moments.T).T
    solution, solved = conjugate_gradients(
        lambda W: design.sweep(W, lambda scores, rows: w[rows] * scores) + design.penalise(W),
        design.preconditioner(w[None]),
        moments,
        ACCURACY,
        MAX_STEPS,
        separate_rows=True,
    )
    if not solved:
        warnings.warn(f"Ridge stopped after {MAX_STEPS:,} steps. Raise l2.", ConvergenceWarning, 4)
    return solution
