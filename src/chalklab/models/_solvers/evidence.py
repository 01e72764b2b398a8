"""Ridge regression that finds its own penalties, by maximising the evidence.

Coefficient j has the prior N(0, φ·vⱼ), so its penalty is 1 / vⱼ. The variances are sums of a few
components, v = A·τ. Newton's method fits the coefficients, and between its steps the
Fellner–Schall update moves τ. That update reads only the Gram matrix, never the rows. Features
whose penalty has all but removed them are dropped on the way, which makes later steps cheap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import linalg

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.blocks import sum_blocks
from chalklab.models._solvers.linalg import cholesky, conjugate_gradients
from chalklab.models._solvers.softmax import class_scores, log_softmax, softmax
from chalklab.parallel import map_blocks

BLOCK_ROWS = 2_048
HELD_NUMBERS = 4_200_000  # a design of up to 32 MB is built once, and a larger one at each pass
UPDATES, UPDATES_PER_STEP = 4, 3  # of τ: twice the first for numbers, and the second for classes
NEWTON_STEPS, TOLERANCE = 5, 1e-3
POOLING = 1.0  # the degrees of freedom with which a kind's level counts in each of its components
LEAST_FREEDOM = 0.1  # of a feature that stays. With γ, it saves about γ² / n of the squared error
MOST_SIGNAL = 1e10  # the largest n·v, beyond which a Cholesky factor would be mostly rounding


class Blocks:
    """The design matrix Z of shape (features, rows), made a block of rows at a time."""

    def __init__(self, block: Callable[[slice], Floats], features: int, rows: int) -> None:
        self.block, self.features, self.rows = block, features, rows
        if features * rows <= HELD_NUMBERS:
            held = map_blocks(block, rows, BLOCK_ROWS)
            self.block = lambda rows: held[rows.start // BLOCK_ROWS]

    def only(self, kept: Indices) -> "Blocks":
        if len(kept) == self.features:
            return self
        return Blocks(lambda rows: self.block(rows)[kept], len(kept), self.rows)

    def sum(self, work: Callable[[Floats, slice], Any]) -> Any:
        return sum_blocks(lambda rows: work(self.block(rows), rows), self.rows, BLOCK_ROWS)

    def map(self, work: Callable[[Floats], Floats]) -> Floats:
        parts = map_blocks(lambda rows: work(self.block(rows)), self.rows, BLOCK_ROWS)
        return np.concatenate(parts, axis=-1)

    def moments(self, residuals: Floats) -> Floats:
        return self.sum(lambda Z, rows: residuals[:, rows] @ Z.T)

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


def fit_numbers(design: Blocks, y: Floats, prior: Prior, tune: bool) -> Fit:
    """Fit y, of shape (1, rows), by penalised least squares."""
    both = design.sum(lambda Z, rows: np.vstack([Z @ Z.T, y[:, rows] @ Z.T]))
    grams, moments, total = both[None, :-1], both[-1:], float(np.sum(y**2))
    for left in range(2 * UPDATES * tune, -1, -1):
        roots, freedom = _posterior(grams, prior.variances)
        coefficients = _solve(roots, moments)
        errors = total - np.sum(coefficients * (moments + coefficients / prior.variances))
        dispersion = max(errors, 1e-12 * total, 1e-100) / max(design.rows - freedom.sum(), 1)
        if left:
            prior = prior.updated(coefficients, freedom, dispersion, design.rows)
        if left in (1, UPDATES):
            prior, kept = prior.pruned(freedom)
            grams, moments = grams[:, kept][:, :, kept], moments[:, kept]
    return Fit(prior, coefficients, roots, dispersion, freedom)


def fit_classes(design: Blocks, y: Floats, prior: Prior, tune: bool, start: Floats) -> Fit:
    """Fit 0/1 marks of shape (scores, rows) by penalised maximum likelihood."""
    coefficients, scores = start, np.empty_like(y)
    share = 1 - 1 / len(y) if len(y) > 1 else 1.0  # K scores have K − 1 degrees of freedom
    for step in range(NEWTON_STEPS):
        both = design.sum(partial(_derivatives, coefficients, y, share, scores))
        p = probabilities(scores)
        grams, gradient = both[:, :-1], both[:, -1]
        roots, freedom = _posterior(grams, prior.variances)
        for left in range(UPDATES_PER_STEP * tune, 0, -1):
            ahead = coefficients + _solve(roots, gradient - coefficients / prior.variances)
            prior = prior.updated(ahead, freedom * share, 1.0, design.rows)
            if left == 1 and step:
                prior, kept = prior.pruned(freedom)
                grams, coefficients = grams[:, kept][:, :, kept], coefficients[:, kept]
                design = design.only(kept)
                scores = design.scores(coefficients)
                p = probabilities(scores)
                gradient = design.moments(y - p)
            roots, freedom = _posterior(grams, prior.variances)

        penalties = 1 / prior.variances
        slope = gradient - penalties * coefficients
        direction = _newton_step(design, p, roots, slope, penalties)
        change = design.scores(direction)
        before = _log_loss(y, scores) + np.sum(penalties * coefficients**2) / 2
        for length in (1, 0.5, 0.25, 0.1, 0.01, 0):
            moved, new_scores = coefficients + length * direction, scores + length * change
            if (after := _log_loss(y, new_scores) + np.sum(penalties * moved**2) / 2) <= before:
                break
        coefficients, scores = moved, new_scores
        # With the penalties fixed, a step that gains what it promised has reached the minimum.
        promised = 0 if tune else np.sum(slope * direction) / 2
        if (step or not tune) and abs(before - after - promised) < TOLERANCE * before:
            break
    return Fit(prior, coefficients, roots, 1.0, freedom)


def leave_one_out(design: Blocks, fit: Fit, y: Floats) -> Floats:
    """Return each row's score under the least-squares fit to all the others."""

    def scores_and_leverages(Z: Floats) -> Floats:
        whitened = fit.roots[0] @ Z
        return np.vstack([fit.coefficients @ Z, np.einsum("ij,ij->j", whitened, whitened)])

    scores, leverages = design.map(scores_and_leverages)
    return y[0] - (y[0] - scores) / np.maximum(1 - leverages, 1e-9)


def probabilities(scores: Floats) -> Floats:
    """Return the probability of each score's class."""
    return softmax(class_scores(scores))[-len(scores) :]


def _log_loss(y: Floats, scores: Floats) -> float:
    marks = np.concatenate([1 - y, y]) if len(y) == 1 else y
    return float(-np.sum(marks * log_softmax(class_scores(scores))))


def _derivatives(
    coefficients: Floats, y: Floats, share: float, scores: Floats, Z: Floats, rows: slice
) -> Floats:
    """Fill in `scores`, and return each one's Hessian with its gradient as one more row."""
    scores[:, rows] = coefficients @ Z
    p = probabilities(scores[:, rows])
    both = np.empty((len(p), len(Z) + 1, len(Z)))
    both[:, -1] = (y[:, rows] - p) @ Z.T
    for gram, spread in zip(both, np.sqrt(p * (1 - p) / share), strict=True):
        scaled = Z * spread
        np.matmul(scaled, scaled.T, out=gram[:-1])
    return both


def _posterior(grams: Floats, variances: Floats) -> tuple[list[Floats], Floats]:
    """Return R with RᵀR = (G + V⁻¹)⁻¹ for each G, and the diagonal of Σ (G + V⁻¹)⁻¹·G."""
    roots, freedom = [], np.zeros(len(variances))
    for gram in grams:
        hessian = gram.copy()
        hessian.flat[:: len(gram) + 1] += 1 / variances
        root = linalg.lapack.dtrtri(cholesky(hessian.T), overwrite_c=True)[0].T
        roots.append(root)
        freedom += 1 - np.einsum("ij,ij->j", root, root) / variances
    return roots, freedom.clip(min=1e-12)


def _solve(roots: list[Floats], targets: Floats) -> Floats:
    return np.array([root @ b @ root for root, b in zip(roots, targets, strict=True)])


def _newton_step(
    design: Blocks, p: Floats, roots: list[Floats], slope: Floats, penalties: Floats
) -> Floats:
    """Solve for the step. With several scores, each one's own Hessian is the preconditioner."""
    if len(p) == 1:
        return _solve(roots, slope)

    def curvature(direction: Floats) -> Floats:
        def product(Z: Floats, rows: slice) -> Floats:
            weighted = p[:, rows] * (direction @ Z)
            return (weighted - p[:, rows] * weighted.sum(axis=0)) @ Z.T

        return design.sum(product) + penalties * direction

    return conjugate_gradients(curvature, partial(_solve, roots), slope, 0.1, 8)[0]
