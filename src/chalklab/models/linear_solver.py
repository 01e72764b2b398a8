"""Weighted least squares that pays for precision only where the data need it.

1. Find a root S of the inverse Gram matrix, (ZᵀWZ)⁻¹ = SSᵀ: from the Gram matrix itself when
   that is well conditioned, and otherwise from a QR factorisation, which also finds the rank.
2. Solve, then correct the solution once from its residuals.
3. If rounding could still reach a result's 13th digit, correct it again in extra precision.

Rows are taken in blocks, so Z is never held whole.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from chalklab.models import twofold
from chalklab.models.base import Floats
from chalklab.models.basis import Basis
from chalklab.models.blocks import map_blocks

Result = TypeVar("Result")

ROUNDING = 2.0**-53
WANTED_ERROR = 1e-13
GRAM_CONDITION = 1e3  # beyond this, the Gram matrix's rounding would show in the standard errors
COLLINEAR = 1e-11  # a direction this much weaker than the strongest is rounding noise


class Solution(NamedTuple):
    coefficients: Floats  # (terms,) of the basis's centred columns
    root: Floats  # (terms, rank)
    params: Floats  # (terms,) in the user's units
    unit_errors: Floats  # (terms,) standard errors for σ = 1; NaN where the data decide nothing
    residual_norm: float


def block_rows(terms: int) -> int:
    """Rows that fit the cache, yet outnumber the terms, since each block returns terms² sums."""
    return max(2**16 // terms, 8 * terms)


def solve(basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> Solution:
    """Minimise Σ w(y − Zc)². Among equally good solutions, take the least in standardised units."""
    y_unit = twofold.power_of_two(np.abs(y).max())  # so that no square overflows or vanishes
    rows = _Rows(basis, X, y / y_unit, weights)
    gram, moments, y_squares = rows.total(_products)
    lengths = np.sqrt(gram.diagonal())
    lengths[lengths == 0] = 1
    strengths, directions = _spectrum(rows, gram, lengths)
    rank = np.count_nonzero(strengths > COLLINEAR * strengths[0])
    root = directions[:, :rank] / strengths[:rank] / lengths[:, None]

    coefficients = root @ (moments @ root)
    gradient, squares = rows.total(lambda *block: _residual_sums(coefficients, *block))
    step = gradient @ root
    coefficients = coefficients + root @ step
    residual_norm = math.sqrt(max(squares - step @ step, 0))
    T = basis.conversion()
    params = T @ coefficients
    unit_errors = row_norms(T @ root)

    # Rounding acts like noise in y, and the conversion to the user's units adds its own.
    condition = strengths[0] / strengths[rank - 1] if rank else 1.0
    sizes = np.abs(coefficients)
    noise = (math.sqrt(y_squares) + sizes @ lengths + condition * residual_norm) / len(y) ** 0.5
    doubt = ROUNDING * (noise * unit_errors + np.abs(T) @ sizes)
    if (
        ROUNDING * noise > WANTED_ERROR * residual_norm
        or (doubt > WANTED_ERROR * np.abs(params)).any()
    ):
        parts = np.vstack(rows.each(lambda *block: _precise_sums(basis, coefficients, *block)))
        *sums, squares = map(math.fsum, parts.T.tolist())
        step = sums @ root
        params = basis.convert_precisely(coefficients, root @ step)
        coefficients = coefficients + root @ step
        residual_norm = math.sqrt(max(squares - step @ step, 0))

    if rank < len(params):
        unit_errors[_undecided(T / lengths, directions[:, rank:])] = np.nan
    return Solution(
        coefficients * y_unit, root, params * y_unit, unit_errors, float(residual_norm * y_unit)
    )


def row_norms(matrix: Floats) -> Floats:
    """Return the lengths along the last axis, even where their squares would overflow."""
    return np.hypot.reduce(matrix, axis=-1, initial=0.0)


class _Rows:
    """Runs work(X, Z, y, weights) on every block of rows."""

    def __init__(self, basis: Basis, X: Floats, y: Floats, weights: Floats | None) -> None:
        self.basis, self.X, self.y, self.weights = basis, X, y, weights
        self.block_rows = block_rows(basis.size)
        self.only_block = self._block(slice(None)) if len(X) <= self.block_rows else None

    def each(self, work: Callable[..., Result]) -> list[Result]:
        if self.only_block:
            return [work(*self.only_block)]
        return map_blocks(lambda rows: work(*self._block(rows)), len(self.X), self.block_rows)

    def total(self, work: Callable[..., tuple]) -> list:
        return [sum(parts[1:], parts[0]) for parts in zip(*self.each(work), strict=True)]

    def _block(self, rows: slice) -> tuple[Floats, Floats, Floats, Floats | None]:
        X = self.X[rows]
        weights = None if self.weights is None else self.weights[rows]
        return X, self.basis.columns(X), self.y[rows], weights


def _weighted(values: Floats, weights: Floats | None) -> Floats:
    return values if weights is None else (values.T * np.sqrt(weights)).T


def _products(X: Floats, Z: Floats, y: Floats, weights: Floats | None) -> tuple:
    Z, y = _weighted(Z, weights), _weighted(y, weights)
    return Z.T @ Z, y @ Z, y @ y


def _spectrum(rows: _Rows, gram: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """Return the singular values, largest first, and right vectors of the unit-length columns."""
    squares, directions = np.linalg.eigh(gram / lengths / lengths[:, None])
    if squares[0] * GRAM_CONDITION > squares[-1]:
        return np.sqrt(squares[::-1]), directions[:, ::-1]
    triangles = rows.each(lambda X, Z, y, weights: np.linalg.qr(_weighted(Z, weights), mode="r"))
    triangle = triangles[0] if len(triangles) == 1 else np.linalg.qr(np.vstack(triangles), mode="r")
    _, strengths, transposed = np.linalg.svd(triangle / lengths)
    return strengths, transposed.T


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
    matrix = twofold.PreciseMatrix(Z, basis.remainders(X, Z))
    slopes = coefficients.copy()
    slopes[: basis.intercept] = 0  # a large offset in y would use up the leading bits
    fitted, rest = matrix.dot(slopes)
    centred, lost_first = twofold.add(y, slopes[0] - coefficients[0])
    residuals, lost = twofold.add(centred, -fitted)
    residuals, lost = twofold.add(residuals, lost_first + lost - rest)
    weighted = residuals
    if weights is not None:
        weighted, rounding = twofold.multiply(weights, residuals)
        lost = weights * lost + rounding
    gradient = matrix.dot(weighted, lost, transposed=True)
    return np.column_stack([gradient, (weighted @ residuals, 0)])


def _undecided(conversion: Floats, free_directions: Floats) -> NDArray[np.bool_]:
    """Mark the parameters that move along a direction in which the fitted values do not."""
    return row_norms(conversion @ free_directions) > math.sqrt(COLLINEAR) * row_norms(conversion)
