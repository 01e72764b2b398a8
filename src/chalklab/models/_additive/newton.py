"""The steps of penalised reweighted least squares, which is Newton's method on the deviance.

With three or more classes the coefficients of a feature add up to zero, since a common part would
change only the penalty.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import Prior, posterior, solve
from chalklab.models._additive.families import Family
from chalklab.models._solvers.linalg import conjugate_gradients

NEWTON_STEPS, SHORT_STEP = 3, 3e-4  # a step that promises less than this fraction is not taken
FEW_ROWS = 8_000
MAX_GROWTH = 6  # of a variance in one update, since the Gram matrices hold only nearby
MIN_DISPERSION = 1e-5  # single precision resolves no less noise than this


def precision_for(rows: int) -> Any:
    """Single precision is twice as quick, and its rounding is far below the sampling error."""
    return np.float32 if rows > 100 else np.float64


class Iteration(NamedTuple):
    """Some coefficients, with the loss and its gradient there, both without the penalty."""

    coefficients: Floats
    means: Floats  # in the shape of y
    loss: float  # half the deviance
    gradient: Floats  # of the log likelihood
    noise: float  # the residuals' sum of squares, over what a dispersion of 1 would give

    def cost(self, prior: Prior) -> float:
        return self.loss + float(np.sum(self.coefficients**2 / prior.variances)) / 2

    def descent(self, prior: Prior) -> Floats:
        """Return the direction in which the cost falls fastest."""
        return self.gradient - self.coefficients / prior.variances


@dataclass(frozen=True)
class Likelihood:
    """A family's deviance on some rows, as a function of the coefficients."""

    design: BlockedDesign
    family: Family
    y: Floats  # (scores, rows)
    weights: Floats  # (rows,)

    def at(self, coefficients: Floats) -> Iteration:
        """Take one pass over the design, which a large table has to build anew each time."""
        y, w, coefficients = self.y, self.weights, _centred(coefficients)
        means, residuals, losses = np.empty_like(y), np.empty_like(y), np.empty(len(w))

        def gradient(Z: Floats, rows: slice) -> Floats:
            scores = (coefficients.astype(Z.dtype) @ Z).astype(float)
            found = self.family.evaluate(y[:, rows], scores)
            means[:, rows], losses[rows], residuals[:, rows] = found
            return ((residuals[:, rows] * w[rows]).astype(Z.dtype) @ Z.T).astype(float)

        total, noise = self.design.sum(gradient), 1.0
        if self.family.has_dispersion:
            noise = np.sum(w * residuals**2) / np.sum(w * self.family.variances(means))
        return Iteration(coefficients, means, float(np.sum(w * losses)), total, noise)

    def grams(self, point: Iteration) -> Floats:
        """Return Z·W·Zᵀ for each score."""
        curvatures = self.family.curvatures(self.y, point.means)
        return self.design.grams(self.weights * curvatures / _free_fraction(self.y))

    def restricted_to(self, kept: Indices) -> "Likelihood":
        return replace(self, design=self.design.restricted_to(kept))

    def dispersion(self, point: Iteration, edf: Floats, explained: float = 0.0) -> float:
        """Return φ, once a further `explained` fraction of the deviance has gone."""
        if not self.family.has_dispersion:
            return 1.0
        cases = self.weights.sum()
        noise = max(point.noise * (1 - explained), MIN_DISPERSION)
        return noise * cases / max(cases - edf.sum(), 1)

    def tuned(self, prior: Prior, point: Iteration, grams: Floats) -> tuple[Prior, Floats]:
        """Update the variances, for the coefficients that the next step would reach.

        Also return each feature's effective degrees of freedom before the update.
        """
        roots, edf = posterior(grams, prior.variances)
        step = _approximate_step(roots, point.descent(prior))
        slope = point.gradient + step / prior.variances + point.coefficients / prior.variances
        gain = np.sum(step * slope) / 2
        phi = self.dispersion(point, edf, np.clip(gain / (point.loss + 1e-100), 0, 0.9))
        free = edf * _free_fraction(step)
        updated = prior.updated(point.coefficients + step, free, phi, self.weights.sum())
        change = updated.tau / prior.tau
        change *= change.clip(1 / 4, 4) ** 0.5  # over-relaxation, since the update falls short
        return replace(prior, tau=prior.tau * change.clip(max=MAX_GROWTH)), edf

    def minimised(
        self, prior: Prior, point: Iteration, roots: list[Floats]
    ) -> tuple[Iteration, bool]:
        """Take a few steps with one factorisation, and say whether they reached the optimum."""
        least = SHORT_STEP * point.cost(prior)
        if self.family.has_dispersion and self.design.rows <= FEW_ROWS:
            # A step is cheap, so take rate ratios to well within their standard errors.
            least = min(least, 0.01 * point.noise)
        for _ in range(NEWTON_STEPS):
            descent = point.descent(prior)
            step = _approximate_step(roots, descent)
            if float(np.sum(descent * step)) / 2 < least:
                return point, True
            if len(self.y) > 1:  # the scores are coupled
                p = self.family.floored(self.y, point.means)
                hessian = partial(self._hessian_times, p, prior)
                precondition = partial(_approximate_step, roots)
                step, _ = conjugate_gradients(
                    hessian, precondition, descent, accuracy=0.2, max_steps=8
                )
            point = self._line_search(prior, point, step)
        return point, False

    def _line_search(self, prior: Prior, point: Iteration, step: Floats) -> Iteration:
        for length in (1, 0.5, 0.25, 0.1, 0.01):
            trial = self.at(point.coefficients + length * step)
            if trial.cost(prior) <= point.cost(prior):
                return trial
        return point

    def _hessian_times(self, p: Floats, prior: Prior, direction: Floats) -> Floats:
        def product(Z: Floats, rows: slice) -> Floats:
            changes = p[:, rows] * (direction.astype(Z.dtype) @ Z)
            changes -= p[:, rows] * changes.sum(axis=0)
            return (changes * self.weights[rows]).astype(Z.dtype) @ Z.T

        return self.design.sum(product) + direction / prior.variances


def _approximate_step(roots: list[Floats], descent: Floats) -> Floats:
    """Return a Newton step that ignores the coupling between scores."""
    return _centred(solve(roots, _centred(descent)))


def _free_fraction(by_score: Floats) -> float:
    """K scores that add up to zero have K − 1 degrees of freedom."""
    return 1 - 1 / len(by_score) if len(by_score) > 1 else 1.0


def _centred(by_score: Floats) -> Floats:
    return by_score - by_score.mean(axis=0) if len(by_score) > 1 else by_score
