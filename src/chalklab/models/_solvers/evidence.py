"""Ridge regression that finds its own penalties, by maximising the evidence.

Coefficient j has the prior N(0, φ·vⱼ), so its penalty is 1 / vⱼ. The variances are sums of a few
components, v = A·τ. Newton's method fits the coefficients, and between its steps the
Fellner–Schall update moves τ. That update reads only the Gram matrix, never the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.blocks import block_rows, sum_blocks
from chalklab.models._solvers.linalg import cholesky, conjugate_gradients, weighted_gram
from chalklab.models._solvers.softmax import class_scores, log_softmax, softmax
from chalklab.parallel import map_blocks

UPDATES = 8  # of τ. Stopping early leaves weak terms nearer to their modest first guess
NEWTON_STEPS, UPDATES_PER_STEP, TOLERANCE = 6, 2, 3e-4
POOLING = 0.5  # the degrees of freedom with which a kind's level counts in each of its components
HELD_NUMBERS = 5_000_000  # a design of up to 40 MB is built once, and a larger one at each pass
MOST_SIGNAL = 1e10  # the largest n·v, beyond which a Cholesky factor would be mostly rounding


class Design:
    """The matrix Z of shape (features, rows), made a block of rows at a time."""

    def __init__(self, block: Callable[[slice], Floats], features: int, rows: int) -> None:
        self.block, self.rows, self.size = block, rows, max(2048, block_rows(features))
        if features * rows <= HELD_NUMBERS:
            starts = range(0, rows, self.size)
            held = dict(zip(starts, map_blocks(block, rows, self.size), strict=True))
            self.block = lambda rows: held[rows.start]

    def sum(self, work: Callable[[Floats, slice], Any]) -> Any:
        return sum_blocks(lambda rows: work(self.block(rows), rows), self.rows, self.size)

    def scores(self, coefficients: Floats) -> Floats:
        parts = map_blocks(lambda rows: coefficients @ self.block(rows), self.rows, self.size)
        return np.concatenate(parts, axis=1)


@dataclass(frozen=True)
class Prior:
    """The variances v = A·τ. Components of one `kind` are drawn towards their common level."""

    A: Floats  # (features, components)
    tau: Floats
    kinds: Indices  # those of kind 0 are fixed

    @property
    def variances(self) -> Floats:
        return self.A @ self.tau


@dataclass(frozen=True)
class Fit:
    """Arrays have a row for each score: one, or one for each of three or more classes."""

    prior: Prior
    coefficients: Floats  # (scores, features), the intercept first
    scores: Floats  # (scores, rows)
    roots: list[Floats]  # for each score R, where RᵀR is the coefficients' covariance over φ
    freedom: Floats  # each feature's effective degrees of freedom
    dispersion: float  # φ: the variance of the noise, or 1 for classes


def fit_numbers(design: Design, y: Floats, prior: Prior, tune: bool) -> Fit:
    """Fit y, of shape (1, rows), by penalised least squares."""
    both = design.sum(lambda Z, rows: np.vstack([Z @ Z.T, y[:, rows] @ Z.T]))
    grams, moments, total = both[None, :-1], both[-1:], float(np.sum(y**2))
    for left in range(UPDATES * tune, -1, -1):
        roots, freedom = _posterior(grams, prior.variances)
        coefficients = _solve(roots, moments)
        errors = total - np.sum(coefficients * (moments + coefficients / prior.variances))
        dispersion = max(errors, 1e-12 * total, 1e-300) / max(design.rows - freedom.sum(), 1)
        if left:
            prior = _updated(prior, coefficients, freedom, dispersion, design.rows)
    return Fit(prior, coefficients, design.scores(coefficients), roots, freedom, dispersion)


def fit_classes(design: Design, y: Floats, prior: Prior, tune: bool, start: Floats) -> Fit:
    """Fit 0/1 marks of shape (scores, rows) by penalised maximum likelihood."""
    coefficients = start.copy()
    scores = design.scores(start)
    # The intercepts start where they make the classes' shares about right.
    counts = np.concatenate([1 - y, y]).sum(axis=1) if len(y) == 1 else y.sum(axis=1)
    for _ in range(4):
        shifts = np.log((counts + 0.5) / (softmax(class_scores(scores)).sum(axis=1) + 0.5))
        shifts = (shifts[1:] - shifts[0] if len(y) == 1 else shifts)[:, None]
        scores += shifts
        coefficients[:, :1] += shifts
    # The scores of K classes have K − 1 degrees of freedom between them.
    share = 1 - 1 / len(y) if len(y) > 1 else 1.0
    for step in range(NEWTON_STEPS):
        p = probabilities(scores)
        spread, residuals = np.sqrt(p * (1 - p) / share), y - p

        def derivatives(Z: Floats, rows: slice, w: Floats = spread, r: Floats = residuals) -> Any:
            grams = [weighted_gram(Z, each[None, rows]) for each in w]
            return np.concatenate([grams, (r[:, rows] @ Z.T)[:, None]], axis=1)

        both = design.sum(derivatives)
        grams, gradient = both[:, :-1], both[:, -1]
        roots, freedom = _posterior(grams, prior.variances)
        for _ in range(UPDATES_PER_STEP if step and tune else 0):
            newton = coefficients + _solve(roots, gradient - coefficients / prior.variances)
            prior = _updated(prior, newton, freedom * share, 1.0, design.rows)
            roots, freedom = _posterior(grams, prior.variances)
        penalties = 1 / prior.variances
        direction = _newton_step(design, p, roots, gradient - penalties * coefficients, penalties)
        change = design.scores(direction)
        before = log_loss(y, scores) + np.sum(penalties * coefficients**2) / 2
        for length in (1, 0.5, 0.25, 0.1, 0.01, 0):
            moved, new_scores = coefficients + length * direction, scores + length * change
            if (after := log_loss(y, new_scores) + np.sum(penalties * moved**2) / 2) <= before:
                break
        coefficients, scores = moved, new_scores
        if step and before - after < TOLERANCE * before:
            break
    return Fit(prior, coefficients, scores, roots, freedom * share, 1.0)


def leave_one_out(design: Design, fit: Fit, y: Floats) -> Floats:
    """Return each row's score under the least-squares fit to all the others."""

    def leverages(rows: slice) -> Floats:
        whitened = fit.roots[0] @ design.block(rows)
        return np.einsum("ij,ij->j", whitened, whitened)

    leverage = np.concatenate(map_blocks(leverages, design.rows, design.size))
    return (y - (y - fit.scores) / np.maximum(1 - leverage, 1e-9))[0]


def probabilities(scores: Floats) -> Floats:
    """Return the probability of each score's class."""
    return softmax(class_scores(scores))[-len(scores) :]


def log_loss(y: Floats, scores: Floats) -> float:
    marks = np.concatenate([1 - y, y]) if len(y) == 1 else y
    return float(-np.sum(marks * log_softmax(class_scores(scores))))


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
    design: Design, p: Floats, roots: list[Floats], gradient: Floats, penalties: Floats
) -> Floats:
    """Solve for the step. With several scores, each one's own Hessian is the preconditioner."""
    if len(p) == 1:
        return _solve(roots, gradient)

    def curvature(direction: Floats) -> Floats:
        def product(Z: Floats, rows: slice) -> Floats:
            weighted = p[:, rows] * (direction @ Z)
            return (weighted - p[:, rows] * weighted.sum(axis=0)) @ Z.T

        return design.sum(product) + penalties * direction

    return conjugate_gradients(curvature, lambda b: _solve(roots, b), gradient, 0.1, 8)[0]


def _updated(
    prior: Prior, coefficients: Floats, freedom: Floats, dispersion: float, rows: int
) -> Prior:
    """Return the prior with each τ set to its effects' sum of squares per degree of freedom."""
    v, tau, transposed = prior.variances, prior.tau, prior.A.T
    squares = tau**2 * (transposed @ np.sum((coefficients / v) ** 2, axis=0)) / dispersion
    degrees = tau * (transposed @ (freedom / v))
    kinds, own = prior.kinds, np.log(squares / degrees + 1e-300)
    levels = np.exp(np.bincount(kinds, degrees * own)[kinds] / np.bincount(kinds, degrees)[kinds])
    pooled = (squares + POOLING * levels) / (degrees + POOLING)
    return replace(prior, tau=np.where(kinds, pooled.clip(1e-6 / rows, MOST_SIGNAL / rows), tau))
