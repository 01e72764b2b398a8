"""Newton's method for logistic regression, two-class or multinomial: W ← W − H⁻¹·gradient.

Costs here are sums over rows. `truth` is (classes, rows), true at each row's class. W has a row
for each class, and these sum to zero; for two classes it has one row, that of the second.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.models.base import Floats
from chalklab.models.design import DenseDesign, Design, condition
from chalklab.models.hessian import NewtonSteps
from chalklab.models.scoring import class_scores

Truth = NDArray[np.bool_]

MAX_CONDITION = 1e10  # of the design: each step mends the rounding error of the last


class Fit(NamedTuple):
    """What a solver returns: its weights, the mean cost before and after each update, and why."""

    weights: Floats
    costs: Floats
    reason: str


class Point(NamedTuple):
    weights: Floats
    cost: float
    gradient: Floats
    probabilities: Floats  # (classes, rows)


def newton(design: Design, truth: Truth, penalised: bool, tol: float, max_updates: int) -> Fit:
    """Minimise the cost, until a step promises under `tol` of it and barely moves any score."""
    point = _start(design, truth)
    steps = NewtonSteps(design, len(point.weights), tol)
    costs, reason, rows = [point.cost], "cap", truth.shape[1]
    while len(costs) <= max_updates:
        step, gain, solved = steps.at(point.cost, point.gradient, point.probabilities)
        if gain <= tol * point.cost and tol > 0:
            moves = class_scores(design.scores(step))
            settled = np.ptp(moves, axis=0).max() < 0.5
            # An approximate step can overlook the one direction that separates.
            if not (penalised and settled and solved) and steps.become_exact():
                continue
            if settled and solved:
                costs.append(point.cost - gain)
                return Fit(point.weights + step, np.array(costs) / rows, "converged")
            flat = gain <= 1e-13 * point.cost
            if not (penalised or settled) and _separates(design, truth, moves, flat):
                reason = "separation"
                break
        better = _line_search(design, truth, point, step, gain)
        if better is None:
            reason = "stalled"
            break
        point = better
        costs.append(point.cost)
        if not penalised and point.cost < 1e-3 and tol > 0:  # under ln 2, every row is right
            reason = "separation"
            break
    return Fit(point.weights, np.array(costs) / rows, reason)


def _evaluate(design: Design, truth: Truth, weights: Floats) -> Point:
    probabilities, losses = np.empty(truth.shape), np.empty(truth.shape[1])

    def residuals(scores: Floats, rows: slice) -> Floats:
        scores, own = class_scores(scores), truth[:, rows].astype(float)
        scores -= scores.max(axis=0)
        powers = np.exp(scores)
        totals = powers.sum(axis=0)
        losses[rows] = np.log(totals) - np.einsum("kr,kr->r", scores, own)
        wrong = np.divide(powers, totals, out=probabilities[:, rows]) * (1 - own)
        return (wrong - own * wrong.sum(axis=0))[-len(weights) :]  # p − y, exact near p = 1

    pull = design.penalise(weights)
    gradient = design.sweep(weights, residuals)
    gradient += pull
    cost = losses.sum() + np.einsum("ij,ij->", weights, pull) / 2
    return Point(weights, cost, gradient, probabilities)


def _start(design: Design, truth: Truth) -> Point:
    """Start from zero or, given many rows, from a rough fit to a few of them."""
    (classes, rows), stride = truth.shape, 11  # a prime, to miss any cycle in the rows
    weights = np.zeros((1 if classes == 2 else classes, design.shape[0]), order="F")
    if isinstance(design, DenseDesign) and rows > stride * max(500, 10 * weights.size):
        # One average row's worth of extra penalty keeps the sample's fit finite.
        penalty = design.penalty / stride + design.gram / rows / 10
        Z = design.Z[:, ::stride].copy(order="K")
        sample = replace(design, Z=Z, gram=design.gram / stride, penalty=penalty)
        rough = newton(sample, truth[:, ::stride].copy(), True, 1e-3, max_updates=10)
        point = _evaluate(design, truth, rough.weights)
        if point.cost < rows * np.log(classes):
            return point
    return _evaluate(design, truth, weights)


def _line_search(
    design: Design, truth: Truth, point: Point, step: Floats, gain: float
) -> Point | None:
    """Halve the step until the cost falls, or at least rises by no more than rounding."""
    rounding = 1e-13 * point.cost + 1e-16 * truth.shape[1]
    for halvings in range(40):
        length = 0.5**halvings
        trial = _evaluate(design, truth, point.weights + length * step)
        if trial.cost <= point.cost - 1e-4 * length * gain + rounding:
            return trial
    return None


def _separates(design: Design, truth: Truth, moves: Floats, flat: bool) -> bool:
    """Say whether a step that gains nothing, yet still moves scores, could be repeated for ever.

    That is so if it harms no row, or if the cost is `flat` to rounding. One far outlier looks
    the same for a while, but then the rows that stay put are enough to pin down every weight.
    """
    margins = np.einsum("kr,kr->r", moves, truth) - moves
    negligible = 1e-4 * margins.max()
    if margins.min() < -negligible and not flat:
        return False
    if not isinstance(design, DenseDesign):
        return True
    held = design.Z[:, np.abs(margins).max(axis=0) <= negligible]
    return condition(held @ held.T) > 1e12
