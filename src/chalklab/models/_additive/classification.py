"""Fitting the additive model to classes: logistic regression that tunes its own penalties.

The Gram matrices take nearly all the time. So each round forms them once, tunes the penalties on
them, and then takes a few Newton steps with them.

`y` holds class indicators, (scores, rows). Two classes have one score. More have one each, and the
coefficients of a feature then add up to zero, since a common part would change only the penalty.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from chalklab.arrays import Floats
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import Fit, Prior, posterior, solve
from chalklab.models._solvers.linalg import conjugate_gradients
from chalklab.models._solvers.softmax import class_scores, softmax

PRECISION = np.float32  # twice as quick, and its rounding is far below the sampling error
ROUNDS, TOLERANCE = 5, 3e-3  # they end once the cost falls by less than this share
NEWTON_STEPS, SHORT_STEP = 3, 3e-4  # a step that promises less than this share is not taken
UPDATES = 2  # of the variances, in a round
MAX_GROWTH = 6  # of a variance in one update, since the Gram matrices hold only nearby
PROBABILITY_FLOOR = 0.1  # see `_floored`


class Iterate(NamedTuple):
    """Some coefficients, with the loss and its gradient there, both without the penalty."""

    coefficients: Floats
    p: Floats  # the probabilities, in the shape of y
    log_loss: float
    gradient: Floats  # of the log likelihood

    def cost(self, prior: Prior) -> float:
        return self.log_loss + float(np.sum(self.coefficients**2 / prior.variances)) / 2

    def descent(self, prior: Prior) -> Floats:
        """Return the direction in which the cost falls fastest."""
        return self.gradient - self.coefficients / prior.variances


def fit_classes(design: BlockedDesign, y: Floats, prior: Prior, tune: bool, start: Floats) -> Fit:
    """Maximise the penalised likelihood, from the coefficients `start`."""
    current = _evaluate(design, y, _centred(start))
    for round_ in range(ROUNDS):
        q = _floored(current.p, y)
        grams = design.grams(q * (1 - q) / _free_share(y))
        for _ in range(UPDATES if tune else 0):
            roots, edf = posterior(grams, prior.variances)
            prior = _tuned(prior, current, roots, edf)
        if tune and round_ > 0:
            prior, kept = prior.pruned(edf)
            design, grams = design.restricted_to(kept), grams[:, kept][:, :, kept]
            current = _evaluate(design, y, current.coefficients[:, kept])
        roots, edf = posterior(grams, prior.variances)

        before, converged = current.cost(prior), False
        for _ in range(NEWTON_STEPS):
            descent = current.descent(prior)
            step = _approximate_step(roots, descent)
            if converged := float(np.sum(descent * step)) / 2 < SHORT_STEP * before:
                break
            if len(y) > 1:  # the scores are coupled
                hessian = partial(_hessian_times, design, _floored(current.p, y), prior)
                precondition = partial(_approximate_step, roots)
                step, _ = conjugate_gradients(
                    hessian, precondition, descent, accuracy=0.2, max_steps=8
                )
            current = _line_search(design, y, prior, current, step)
        levelled_off = round_ > 0 and current.cost(prior) > (1 - TOLERANCE) * before
        if levelled_off or (converged and not tune):
            break
    return Fit(prior, current.coefficients, roots, 1.0, edf)


def probabilities(scores: Floats) -> Floats:
    """Return the probability of each score's class."""
    return softmax(class_scores(scores))[-len(scores) :]


def _evaluate(design: BlockedDesign, y: Floats, coefficients: Floats) -> Iterate:
    """Take one pass over the design, which a large table has to build anew each time."""
    p, losses = np.empty_like(y), np.empty(design.rows)

    def gradient(Z: Floats, rows: slice) -> Floats:
        scores = (coefficients.astype(Z.dtype) @ Z).astype(float)
        logs = log_softmax(class_scores(scores), axis=0)
        p[:, rows] = np.exp(logs[-len(y) :])
        losses[rows] = -np.sum(_all_classes(y[:, rows]) * logs, axis=0)
        return ((y[:, rows] - p[:, rows]).astype(Z.dtype) @ Z.T).astype(float)

    total = design.sum(gradient)
    return Iterate(coefficients, p, float(losses.sum()), total)


def _tuned(prior: Prior, current: Iterate, roots: list[Floats], edf: Floats) -> Prior:
    """Update the variances, for the coefficients that the next step would reach."""
    predicted = current.coefficients + _approximate_step(roots, current.descent(prior))
    updated = prior.updated(predicted, edf * _free_share(predicted), 1.0, rows=current.p.shape[1])
    change = updated.tau / prior.tau
    change *= change.clip(1 / 4, 4) ** 0.5  # over-relaxation, since the update always falls short
    return replace(prior, tau=prior.tau * change.clip(max=MAX_GROWTH))


def _line_search(
    design: BlockedDesign, y: Floats, prior: Prior, current: Iterate, step: Floats
) -> Iterate:
    for length in (1, 0.5, 0.25, 0.1, 0.01):
        trial = _evaluate(design, y, current.coefficients + length * step)
        if trial.cost(prior) <= current.cost(prior):
            return trial
    return current


def _hessian_times(design: BlockedDesign, p: Floats, prior: Prior, direction: Floats) -> Floats:
    def product(Z: Floats, rows: slice) -> Floats:
        weighted = p[:, rows] * (direction.astype(Z.dtype) @ Z)
        return (weighted - p[:, rows] * weighted.sum(axis=0)).astype(Z.dtype) @ Z.T

    return design.sum(product) + direction / prior.variances


def _floored(p: Floats, y: Floats) -> Floats:
    """Return the probabilities for the Hessian, with a floor under that of a row's own class.

    A row that is badly wrong, as those of a rare class are at first, has a gradient but no
    curvature. It would make the step overshoot, and the penalties with it.
    """
    least = PROBABILITY_FLOOR * _all_classes(y) + 1e-9  # subnormal products would be slow
    floored = np.maximum(_all_classes(p), least)
    return (floored / floored.sum(axis=0))[-len(y) :]


def _approximate_step(roots: list[Floats], descent: Floats) -> Floats:
    """Return a Newton step that ignores the coupling between scores."""
    return _centred(solve(roots, _centred(descent)))


def _free_share(by_score: Floats) -> float:
    """K scores that add up to zero have K − 1 degrees of freedom."""
    return 1 - 1 / len(by_score) if len(by_score) > 1 else 1.0


def _centred(by_score: Floats) -> Floats:
    return by_score - by_score.mean(axis=0) if len(by_score) > 1 else by_score


def _all_classes(shares: Floats) -> Floats:
    return np.concatenate([1 - shares, shares]) if len(shares) == 1 else shares
