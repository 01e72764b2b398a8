"""Weighted least squares that pays for precision only where the data need it.

1. Find a root S of the inverse Gram matrix, (ZᵀWZ)⁻¹ = SSᵀ, by Cholesky. If the columns are
   correlated, repeat that on ZS; if nearly collinear, use QR and SVD, which also find the rank.
2. Solve, then correct the solution once from its residuals.
3. If rounding could still reach a result's 13th digit, correct it again in extra precision.

Rows are taken in blocks, so Z is never held whole.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from chalklab.arrays import Floats
from chalklab.models._solvers import compensated
from chalklab.models._solvers.basis import Basis
from chalklab.models._solvers.blocks import block_rows
from chalklab.models._solvers.linalg import row_norms
from chalklab.parallel import map_blocks

Result = TypeVar("Result")

ROUNDING = 2.0**-53
AFFORDABLE = 1e-13 / ROUNDING  # how far rounding may grow before it reaches the 13th digit
ONE_CHOLESKY = 1e3  # variance inflation up to which the Gram matrix's rounding does not show
TWO_CHOLESKYS = 1e12
LARGE = 2**21  # rows × terms
COLLINEAR = 1e-11  # a direction this much weaker than the strongest is rounding noise


class Solution(NamedTuple):
    coefficients: Floats  # (terms,) of the basis's centred columns
    root: Floats  # (terms, rank)
    params: Floats  # (terms,) in the user's units
    unit_errors: Floats  # (terms,) standard errors for σ = 1; NaN where the data decide nothing
    residual_norm: float


def solve(basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> Solution:
    """Minimise Σ w(y − Zc)². Among equally good solutions, take the least in standardised units."""
    y_unit = 2.0 ** math.frexp(y[blas.idamax(y)])[1]  # so that no square overflows or vanishes
    blocks = _Blocks(basis, X, y / y_unit, weights)
    gram, moments, y_squares = blocks.total(_products)
    lengths = np.sqrt(gram.diagonal())
    root, inflation = _cholesky_root(gram)
    free_directions = None
    if inflation > TWO_CHOLESKYS:
        lengths[lengths == 0] = 1
        root, inflation, free_directions = _singular_root(blocks, lengths)
    elif inflation > ONE_CHOLESKY:
        gram, _, _ = blocks.total(lambda X, Z, *others: _products(X, Z @ root, *others))
        root = root @ _cholesky_root(gram)[0]

    coefficients = root @ (moments @ root)
    gradient, squares = blocks.total(lambda *block: _residual_sums(coefficients, *block))
    step = gradient @ root
    coefficients = coefficients + root @ step
    residual_norm = math.sqrt(max(squares - float(step @ step), 0))
    T = basis.conversion()
    params = T @ coefficients
    unit_errors = row_norms(T @ root)

    # Rounding acts like noise in y, and the conversion to the user's units adds its own.
    sizes = np.abs(coefficients)
    noise = math.sqrt(y_squares) + sizes @ lengths + inflation**0.5 * residual_norm
    noise /= len(y) ** 0.5
    doubt = noise * unit_errors + np.abs(T) @ sizes
    yardsticks = np.abs(params)
    if len(y) * len(params) > LARGE:  # another pass is slow: an error far inside stderr may stay
        yardsticks += 1e3 * unit_errors * residual_norm / len(y) ** 0.5
    if noise > AFFORDABLE * residual_norm or np.count_nonzero(doubt > AFFORDABLE * yardsticks):
        parts = np.vstack(blocks.each(lambda *block: _precise_sums(basis, coefficients, *block)))
        *sums, squares = map(math.fsum, parts.T.tolist())
        step = np.array(sums) @ root
        params = basis.convert_precisely(coefficients, root @ step)
        coefficients = coefficients + root @ step
        residual_norm = math.sqrt(max(squares - float(step @ step), 0))

    if free_directions is not None:
        unit_errors[_undecided(T / lengths, free_directions)] = np.nan
    return Solution(
        coefficients * y_unit, root, params * y_unit, unit_errors, float(residual_norm * y_unit)
    )


class _Blocks:
    """Runs work(X, Z, y, weights) on every block of rows."""

    def __init__(self, basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> None:
        self.basis, self.X, self.y, self.weights = basis, X, y, weights
        # Each block returns terms² sums, so its rows must outnumber the terms.
        self.block_rows = max(block_rows(basis.size), 8 * basis.size)

    def each(self, work: Callable[..., Result]) -> list[Result]:
        def run(rows: slice) -> Result:
            X, weights = self.X[rows], None if self.weights is None else self.weights[rows]
            return work(X, self.basis.columns(X), self.y[rows], weights)

        return map_blocks(run, len(self.X), self.block_rows)

    def total(self, work: Callable[..., tuple]) -> tuple:
        return tuple(map(sum, zip(*self.each(work), strict=True)))


def _weighted(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else (values.T * np.sqrt(weights)).T


def _products(X: Floats, Z: Floats, y: Floats, weights: Floats | None) -> tuple:
    Z, y = _weighted(Z, weights), _weighted(y, weights)
    return Z.T @ Z, y @ Z, y @ y


def _cholesky_root(gram: Floats) -> tuple[Floats, float]:
    """Return S, and how much correlation inflates the columns' variances, in total."""
    triangle, failed = lapack.dpotrf(gram)
    if failed:
        return triangle, math.inf
    root = lapack.dtrtri(triangle)[0]
    return root, 1 - len(gram) + np.add.reduce(gram.diagonal() @ (root * root))


def _singular_root(blocks: _Blocks, lengths: Floats) -> tuple[Floats, float, Floats]:
    """Return S and the inflation, and the directions of unit-length columns that change nothing."""
    triangles = blocks.each(lambda X, Z, y, weights: np.linalg.qr(_weighted(Z, weights), mode="r"))
    triangle = triangles[0] if len(triangles) == 1 else np.linalg.qr(np.vstack(triangles), mode="r")
    _, strengths, transposed = np.linalg.svd(triangle / lengths)
    kept = strengths[strengths > COLLINEAR * strengths[0]]
    decided, free = np.split(transposed.T, [len(kept)], axis=1)
    return decided / kept / lengths[:, None], float(np.sum(kept**-2.0)), free


def _residual_sums(
    coefficients: Floats, X: Floats, Z: Floats, y: Floats, weights: Floats | None
) -> tuple:
    """Return ZᵀWr and rᵀWr."""
    residuals = y - Z @ coefficients
    weighted = residuals if weights is None else weights * residuals
    return weighted @ Z, weighted @ residuals


def _precise_sums(
    basis: Basis, coefficients: Floats, X: Floats, Z: Floats, y: Floats, weights: Floats | None
) -> Floats:
    """Return two rows that add up to ZᵀWr followed by rᵀWr, in extra precision."""
    matrix = compensated.PreciseMatrix(Z, basis.remainders(X, Z))
    slopes = coefficients.copy()
    slopes[: basis.intercept] = 0  # a large offset in y would use up the leading bits
    fitted, rest = matrix.dot(slopes)
    centred, lost_first = compensated.two_sum(y, slopes[0] - coefficients[0])
    residuals, lost = compensated.two_sum(centred, -fitted)
    residuals, lost = compensated.two_sum(residuals, lost_first + lost - rest)
    weighted = residuals
    if weights is not None:
        weighted, rounding = compensated.two_product(weights, residuals)
        lost = weights * lost + rounding
    gradient = matrix.dot(weighted, lost, transposed=True)
    return np.column_stack([gradient, np.array([weighted @ residuals, 0])])


def _undecided(conversion: Floats, free_directions: Floats) -> NDArray[np.bool_]:
    """Mark the parameters that move along a direction in which the fitted values do not."""
    return row_norms(conversion @ free_directions) > math.sqrt(COLLINEAR) * row_norms(conversion)
