"""The Hessian H of logistic regression's cost, and the standard errors that it gives."""

from collections.abc import Callable

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._solvers.design import dense_design
from chalklab.models._solvers.linalg import cholesky_solver, weighted_gram
from chalklab.models.polynomial import multiply_out


def hessian(Z: Floats, P: Floats, penalty: Floats, row_weights: Floats) -> Floats:
    """Return H at the probabilities `P`, (classes, rows). Its order is that of `W.ravel()`."""
    factors = np.sqrt(P[:1] * P[1:]) if len(P) == 2 else P
    products, models = weighted_gram(Z, factors * np.sqrt(row_weights)), len(factors)
    if models == 1:
        return products + penalty
    # Block (k, l) is −Σ pₖ·pₗ·zzᵀ, and each row of blocks sums to zero: no 1 − p to cancel.
    blocks, own = products.reshape(models, len(Z), models, len(Z)), np.arange(models)
    blocks[own, :, own] = 0
    diagonal = blocks.sum(axis=2)
    blocks[own, :, own] = -diagonal - penalty
    # Adding one vector to every class changes nothing. Curvature that way makes H invertible.
    return (diagonal.sum(axis=0)[:, None] / models**2 - blocks).reshape(products.shape)


def inverse(H: Floats) -> Callable[[Floats], Floats]:
    """Return W ↦ H⁻¹·W, for one W or a stack of them."""
    solve = cholesky_solver(H)
    return lambda W: solve(W.reshape(-1, len(H)).T).T.reshape(W.shape)


def standard_errors(
    X: Floats,
    probabilities: list[Floats],
    row_weights: Floats,
    degree: int,
    l2: float,
    max_condition: float,
) -> Floats:
    """Return the errors of θ, (models, terms), given each problem's fitted (classes, rows)."""
    design = dense_design(X, degree, l2, max_condition)
    # Row i is the θ that coordinate i stands for.
    basis = multiply_out(design.centred_theta(np.eye(design.shape[0])), design.origin, degree)
    variances = []
    for P in probabilities:
        solve = inverse(hessian(design.Z, P, design.penalty, row_weights))
        # Multinomial rows are defined to sum to zero, so each is a contrast with the mean.
        for contrast in np.eye(1) if len(P) == 2 else np.eye(len(P)) - 1 / len(P):
            loadings = contrast[:, None] * basis.T[:, None]
            variances.append(np.einsum("tmc,tmc->t", loadings, solve(loadings)))
    return np.where(design.undetermined_terms, np.inf, np.sqrt(variances))
