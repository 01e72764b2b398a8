"""Linear algebra on Gram matrices, for any solver to use."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from chalklab.arrays import Floats
from chalklab.models._solvers.blocks import block_rows, sum_blocks


def dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def row_norms(matrix: Floats) -> Floats:
    """Return the lengths along the last axis, even where their squares would overflow."""
    return np.hypot.reduce(matrix, axis=-1, initial=0.0)


def robust_scale(X: Floats, sample_rows: int) -> tuple[Floats, Floats]:
    """Return an origin and a unit for each feature, from evenly spaced rows.

    The origin is a median, so a constant feature becomes exactly zero and an outlier moves
    nothing. The unit is a power of two, so dividing by it rounds nothing.
    """
    sample = np.sort(X[:: max(1, len(X) // sample_rows)], axis=0)
    low, high = sample[(len(sample) - 1) // 2], sample[len(sample) // 2]
    with np.errstate(over="ignore", invalid="ignore"):  # callers refuse what is not finite
        origin, extent = low + (high - low) / 2, sample[-1] - sample[0]
    return origin, np.ldexp(1.0, np.frexp(np.where(extent > 0, extent, origin))[1] - 1)


def weighted_gram(Z: Floats, factors: Floats) -> Floats:
    """Return M·Mᵀ, where M stacks a copy of Z scaled by each row of `factors`, (copies, rows)."""
    size = len(factors) * len(Z)

    def products(rows: slice) -> Floats:
        scaled = (factors[:, None, rows] * Z[:, rows]).reshape(size, -1)
        return scaled @ scaled.T

    return sum_blocks(products, Z.shape[1], block_rows(size, fewest=512))


def condition(matrix: Floats) -> float:
    """Estimate the condition number of a Gram matrix, once scaled to a unit diagonal."""
    lengths = np.sqrt(matrix.diagonal())
    if not lengths.all():
        return np.inf
    scaled = matrix / lengths / lengths[:, None]
    factor, failed = linalg.lapack.dpotrf(scaled)
    if failed:
        return np.inf
    return 1 / max(linalg.lapack.dpocon(factor, np.abs(scaled).sum(axis=0).max())[0], 1e-300)


def cholesky(matrix: Floats) -> Floats:
    """Return the upper factor, raising the diagonal if rounding has made the matrix singular."""
    factorise = linalg.get_lapack_funcs("potrf", [matrix])
    factor, failed = factorise(matrix)
    jitter = 50 * float(np.finfo(matrix.dtype).eps)
    while failed and jitter < 30:
        factor, failed = factorise(matrix + np.diag(jitter * (matrix.diagonal() + 1e-30)))
        jitter *= 30
    return factor


def cholesky_solver(matrix: Floats) -> Callable[[Floats], Floats]:
    """Return b ↦ matrix⁻¹·b."""
    factor = cholesky(matrix)
    return lambda b: linalg.lapack.dpotrs(factor, b)[0]


def conjugate_gradients(
    multiply: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    target: Floats,
    accuracy: float,
    max_steps: int,
    separate_rows: bool = False,
) -> tuple[Floats, bool]:
    """Solve multiply(x) = target, and say whether the residual shrank by the factor `accuracy`.

    SciPy's version takes one vector. Here x is a matrix, and with `separate_rows` each row is a
    system of its own, so that one pass over the data serves them all.
    """

    def dot(a: Floats, b: Floats) -> Floats:
        products = np.einsum("ij,ij->i", a, b)[:, None]
        return products if separate_rows else products.sum()

    def ratio(a: Floats, b: Floats) -> Floats:
        return a / np.where(b > 0, b, np.inf)

    solution, residual = np.zeros_like(target), target.copy(order="K")
    direction = precondition(residual).copy(order="K")
    size = dot(residual, direction)
    goal = accuracy**2 * size
    for _ in range(max_steps):
        if np.all(size <= goal):
            break
        product = multiply(direction)
        length = ratio(size, dot(direction, product))
        product *= length
        residual -= product
        solution += np.multiply(direction, length, out=product)
        preconditioned = precondition(residual)
        size, previous = dot(residual, preconditioned), size
        direction *= ratio(size, previous)
        direction += preconditioned
    return solution, bool(np.all(size <= goal))
