"""Ridge regression that finds its own penalties, by maximising the evidence.

Coefficient j has the prior N(0, φ·vⱼ), so its penalty is 1 / vⱼ. The variances are sums of a few
components, v = A·τ, and the Fellner–Schall update moves τ. That update reads only the Gram matrix,
never the rows. Features whose penalty has all but removed them are dropped on the way, which makes
later steps cheap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.blocks import sum_blocks
from chalklab.models._solvers.linalg import cholesky
from chalklab.parallel import map_blocks

BLOCK_ROWS = 2_048
HELD_BYTES = 2**25  # a design up to this size is built once, and a larger one at each pass
UPDATES = 4  # of τ, before each of the two prunings
REWEIGHTINGS = 4  # of a fit to medians; every second one tunes τ
POOLING = 1.0  # the degrees of freedom with which a kind's level counts in each of its components
LEAST_FREEDOM = 0.1  # of a feature that stays. With γ, it saves about γ² / n of the squared error
MOST_SIGNAL = 1e10  # the largest n·v, beyond which a Cholesky factor would be mostly rounding


class BlockedDesign:
    """The design matrix Z of shape (features, rows), made a block of rows at a time."""

    def __init__(self, block: Callable[[slice], Any], features: int, rows: int, dtype: Any) -> None:
        self.block, self.features, self.rows, self.dtype = block, features, rows, dtype
        if features * rows * np.dtype(dtype).itemsize <= HELD_BYTES:
            held = map_blocks(block, rows, BLOCK_ROWS)
            self.block = lambda rows: held[rows.start // BLOCK_ROWS]

    def only(self, kept: Indices) -> "BlockedDesign":
        if len(kept) == self.features:
            return self
        return BlockedDesign(lambda rows: self.block(rows)[kept], len(kept), self.rows, self.dtype)

    def sum(self, work: Callable[[Floats, slice], Any]) -> Any:
        return sum_blocks(lambda rows: work(self.block(rows), rows), self.rows, BLOCK_ROWS)

    def map(self, work: Callable[[Floats], Floats]) -> Floats:
        parts = map_blocks(lambda rows: work(self.block(rows)), self.rows, BLOCK_ROWS)
        return np.concatenate(parts, axis=-1)

    def grams(self, weights: Floats) -> Floats:
        """Return Z·diag(w)·Zᵀ for each row w of `weights`."""

        def products(Z: Floats, rows: slice) -> Floats:
            grams = np.empty((len(weights), len(Z), len(Z)), self.dtype)
            for gram, factors in zip(grams, np.sqrt(weights[:, rows]), strict=True):
                scaled = Z * factors.astype(self.dtype)
                np.matmul(scaled, scaled.T, out=gram)
            return grams

        return self.sum(products)

    def scores(self, coefficients: Floats) -> Floats:
        return self.map(lambda Z: coefficients @ Z)


@dataclass(frozen=True)
class Prior:
    """The variances v = A·τ. Components of one kind are drawn towards their common level."""

    A: Floats  # (features, components)
    tau: Floats
    kinds: Indices  # of the components; those of kind 0 stay as they are
    optional: Any  # for each feature, whether it may be dropped
    features: Indices  # the places, in the first design, of those that are left

    @cached_property
    def variances(self) -> Floats:
        return self.A @ self.tau

    def updated(self, coefficients: Floats, freedom: Floats, phi: float, rows: int) -> "Prior":
        """Set each τ to its effects' sum of squares per degree of freedom."""
        v, tau, kinds = self.variances, self.tau, self.kinds
        squares = tau**2 * (np.sum((coefficients / v) ** 2, axis=0) @ self.A) / phi
        degrees = tau * ((freedom / v) @ self.A) + 1e-100
        logs = np.bincount(kinds, degrees * np.log(squares / degrees + 1e-100))
        levels = np.exp(logs[kinds] / np.bincount(kinds, degrees)[kinds])
        pooled = (squares + POOLING * levels) / (degrees + POOLING)
        return replace(self, tau=np.where(kinds, pooled.clip(1e-6 / rows, MOST_SIGNAL / rows), tau))

    def pruned(self, freedom: Floats, least: float = LEAST_FREEDOM) -> tuple["Prior", Indices]:
        kept = np.flatnonzero(~self.optional | (freedom >= least))
        left = self.A[kept], self.tau, self.kinds, self.optional[kept], self.features[kept]
        return Prior(*left), kept


@dataclass(frozen=True)
class Fit:
    """There is one score, or one for each of three or more classes."""

    prior: Prior
    coefficients: Floats  # (scores, features), the intercept first
    roots: list[Floats]  # for each score R, where φ·RᵀR is the coefficients' covariance
    dispersion: float  # φ: the variance of the noise, or 1 for classes
    freedom: Floats  # each feature's effective degrees of freedom
    weights: Any = 1.0  # of the rows, in a fit to numbers

    def padded(self, features: int) -> Floats:
        """Return the coefficients of the first design, with 0 for a feature that was dropped."""
        coefficients = np.zeros((len(self.coefficients), features))
        coefficients[:, self.prior.features] = self.coefficients
        return coefficients


def fit_means(
    design: BlockedDesign, y: Floats, prior: Prior, tune: bool, weights: Any = 1.0
) -> Fit:
    """Fit y, of shape (1, rows), by penalised least squares."""
    weighted = y * weights

    def products(Z: Floats, rows: slice) -> Floats:
        scaled = Z * np.sqrt(weights[:, rows]) if np.ndim(weights) else Z
        return np.vstack([scaled @ scaled.T, weighted[:, rows] @ Z.T])

    both = design.sum(products)
    grams, moments, total = both[None, :-1], both[-1:], float(np.sum(weighted * y))
    for left in range(2 * UPDATES * tune, -1, -1):
        roots, freedom = posterior(grams, prior.variances)
        coefficients = solve(roots, moments)
        errors = total - np.sum(coefficients * (moments + coefficients / prior.variances))
        dispersion = max(errors, 1e-12 * total, 1e-100) / max(design.rows - freedom.sum(), 1)
        if left:
            prior = prior.updated(coefficients, freedom, dispersion, design.rows)
        if left in (1, UPDATES):
            prior, kept = prior.pruned(freedom)
            grams, moments = grams[:, kept][:, :, kept], moments[:, kept]
    return Fit(prior, coefficients, roots, dispersion, freedom, weights)


def fit_medians(design: BlockedDesign, y: Floats, prior: Prior, tune: bool, start: Floats) -> Fit:
    """Minimise absolute errors by reweighted least squares, from the coefficients `start`.

    The smaller half of the errors count as squares (Huber's loss), so that no weight is infinite.
    """
    coefficients = start
    for step in range(REWEIGHTINGS):
        errors = np.abs(y - design.scores(coefficients))
        typical = np.median(errors[errors > 0]) if errors.any() else 1.0
        weights = typical / np.maximum(errors, typical)
        fit = fit_means(design, y, prior, tune and step % 2 == 1, weights)
        prior, coefficients = replace(prior, tau=fit.prior.tau), fit.padded(design.features)
    return fit


def leave_one_out(design: BlockedDesign, fit: Fit, y: Floats) -> Floats:
    """Return each row's score under the least-squares fit to all the others."""

    def scores_and_leverages(Z: Floats) -> Floats:
        whitened = linalg.blas.dtrmm(1, fit.roots[0].T, Z.T, side=1)  # (R·Z)ᵀ, for a triangular R
        return np.vstack([fit.coefficients @ Z, np.einsum("ij,ij->i", whitened, whitened)])

    scores, leverages = design.map(scores_and_leverages)
    return y[0] - (y[0] - scores) / np.maximum(1 - leverages * np.ravel(fit.weights), 1e-9)


def posterior(grams: Floats, variances: Floats) -> tuple[list[Floats], Floats]:
    """Return R with RᵀR = (G + V⁻¹)⁻¹ for each G, and the diagonal of Σ (G + V⁻¹)⁻¹·G."""
    roots, freedom = [], np.zeros(len(variances))
    invert = linalg.get_lapack_funcs("trtri", [grams])
    for gram in grams:
        hessian = gram.copy()
        hessian.flat[:: len(gram) + 1] += 1 / variances
        root = invert(cholesky(hessian.T), overwrite_c=True)[0].T
        roots.append(root)
        freedom += 1 - np.einsum("ij,ij->j", root, root) / variances
    return roots, freedom.clip(min=1e-12)


def solve(roots: list[Floats], targets: Floats) -> Floats:
    """Return RᵀR·b for each root R and its row b of `targets`."""
    pairs = zip(roots, targets.astype(roots[0].dtype), strict=True)
    return np.array([root @ b @ root for root, b in pairs], dtype=float)
