"""Weighted least squares that pays for precision only where the data need it.

1. Find a root S of the inverse Gram matrix, (ZᵀWZ)⁻¹ = SSᵀ: by Cholesky, or if the columns are
   strongly correlated by QR and SVD, which also find the rank.
2. Solve, and take one step of iterative refinement.
3. If rounding could still reach a result's 13th digit, take another in extra precision.

Rows are taken in blocks, so Z is never held whole.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from chalklab.arrays import Floats
from chalklab.models._solvers import compensated
from chalklab.models._solvers.basis import Basis
from chalklab.models._solvers.blocks import block_rows
from chalklab.models._solvers.linalg import row_norms
from chalklab.parallel import map_blocks, one_blas_thread

Result = TypeVar("Result")

ROUNDING = 2.0**-53
MAX_GROWTH = 1e-13 / ROUNDING  # how far rounding may grow before it reaches the 13th digit
MAX_INFLATION = 1e3  # of the variances, up to which the Gram matrix's rounding does not show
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
    unit = 2.0 ** math.frexp(y[blas.idamax(y)])[1]  # so that no square overflows or vanishes
    with one_blas_thread():
        coefficients, root, params, unit_errors, norm = _solve(basis, X, y / unit, weights)
    return Solution(coefficients * unit, root, params * unit, unit_errors, norm * unit)


def _solve(basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> Solution:
    blocks = _Blocks(basis, X, y, weights)
    gram, moments, y_squares = blocks.total(_products)
    column_norms = np.sqrt(gram.diagonal())
    root, inflation = _cholesky_root(gram)
    null_space = np.empty((len(gram), 0))
    if inflation > MAX_INFLATION:
        column_norms[column_norms == 0] = 1
        root, inflation, null_space = _svd_root(blocks, column_norms)

    coefficients = root @ (moments @ root)
    gradient, rss = blocks.total(partial(_residual_sums, coefficients))
    correction, residual_norm = _refinement(root, gradient, rss)
    coefficients = coefficients + correction
    T = basis.conversion()
    params, unit_errors = T @ coefficients, row_norms(T @ root)

    # Rounding acts like noise in y, and the conversion to the user's units adds its own.
    sizes = np.abs(coefficients)
    noise = math.sqrt(y_squares) + sizes @ column_norms + inflation**0.5 * residual_norm
    noise /= len(y) ** 0.5
    rounding_errors = noise * unit_errors + np.abs(T) @ sizes
    scales = np.abs(params)
    if len(y) * len(params) > LARGE:  # another pass is slow: an error far inside stderr may stay
        scales += 1e3 * unit_errors * residual_norm / len(y) ** 0.5
    if noise > MAX_GROWTH * residual_norm or (rounding_errors > MAX_GROWTH * scales).any():
        parts = np.vstack(blocks.each(partial(_precise_sums, basis, coefficients)))
        *sums, rss = map(math.fsum, parts.T.tolist())
        correction, residual_norm = _refinement(root, np.array(sums), rss)
        params = basis.convert_precisely(coefficients, correction)
        coefficients = coefficients + correction

    unit_errors[_undetermined(T / column_norms, null_space)] = np.nan
    return Solution(coefficients, root, params, unit_errors, residual_norm)


class _Blocks:
    """Runs work(X, Z, y, weights) on every block of rows."""

    def __init__(self, basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> None:
        self.basis, self.X, self.y, self.weights = basis, X, y, weights
        # Each block returns terms² sums, so its rows must outnumber the terms.
        self.block_rows = block_rows(basis.size, fewest=8 * basis.size)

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
    return root, 1 - len(gram) + np.sum(gram.diagonal() @ (root * root))


def _svd_root(blocks: _Blocks, column_norms: Floats) -> tuple[Floats, float, Floats]:
    """Return S, the inflation, and the null space of the columns scaled to unit length."""
    triangles = blocks.each(lambda X, Z, y, weights: np.linalg.qr(_weighted(Z, weights), mode="r"))
    triangle = np.linalg.qr(np.vstack(triangles), mode="r")
    _, singular_values, Vt = np.linalg.svd(triangle / column_norms)
    kept = singular_values[singular_values > COLLINEAR * singular_values[0]]
    row_space, null_space = np.split(Vt.T, [len(kept)], axis=1)
    return row_space / kept / column_norms[:, None], float(np.sum(kept**-2.0)), null_space


def _refinement(root: Floats, gradient: Floats, rss: float) -> tuple[Floats, float]:
    """Given ZᵀWr and rᵀWr, return the coefficients' correction and the residual norm after it."""
    step = gradient @ root
    return root @ step, math.sqrt(max(rss - float(step @ step), 0))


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


def _undetermined(conversion: Floats, null_space: Floats) -> NDArray[np.bool_]:
    """Mark the parameters that move along a direction in which the fitted values do not."""
    return row_norms(conversion @ null_space) > math.sqrt(COLLINEAR) * row_norms(conversion)
