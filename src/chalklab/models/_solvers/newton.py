"""Newton's method for logistic regression, two-class or multinomial: W ← W − H⁻¹·gradient.

Costs here are sums over rows. `truth` is (classes, rows), true at each row's class. W has a row
for each class, and these sum to zero; for two classes it has one row, that of the second.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.models._solvers.design import DenseDesign, DesignMatrix
from chalklab.models._solvers.hessian import NewtonSteps
from chalklab.models._solvers.linalg import cholesky_solver, condition
from chalklab.models._solvers.softmax import class_scores

Truth = NDArray[np.bool_]

FLOOR = 0.03  # see `_evaluate`
FLAT = 1e-13  # a change in cost below this share is rounding


class SolverResult(NamedTuple):
    """The weights, the mean cost at the start and after each update, and the reason to stop."""

    weights: Floats
    costs: Floats
    reason: str


class Iterate(NamedTuple):
    """Some weights, with the cost and its gradient there."""

    weights: Floats
    cost: float
    gradient: Floats


Evaluate = Callable[[Floats, float], Iterate]


def newton(
    design: DesignMatrix, truth: Truth, penalised: bool, tol: float, max_updates: int
) -> SolverResult:
    """Minimise the cost, until a step promises under `tol` of it and barely moves any score."""
    probabilities = np.empty(truth.shape)  # always those of the last weights evaluated
    evaluate = partial(_evaluate, design, truth, probabilities)
    current = _start(design, truth, evaluate)
    steps = NewtonSteps(design, len(current.weights))
    costs, reason, rows = [current.cost], "cap", truth.shape[1]
    # In text, a word that one class never uses shows separation long before the steps could.
    evident = not (penalised or isinstance(design, DenseDesign)) and (
        design.columns.some_class_lacks_a_feature(truth)
    )
    while len(costs) <= max_updates:
        step, gain, solved = steps.at(current.cost, current.gradient, probabilities)
        if gain <= tol * current.cost and tol > 0:
            # If a Newton step moves no log odds by 1, the probabilities that it predicts are all
            # positive and balance the gradient, which proves that a finite optimum exists.
            settled = _largest_move(design, step) < 0.5
            # An approximate step can overlook the one direction that separates.
            if not (penalised and settled) and steps.become_exact():
                continue
            flat = gain <= FLAT * current.cost
            if not penalised and (
                steps.is_singular() if settled else _separates(design, truth, step, flat)
            ):
                reason = "separation"
                break
            if settled and solved:
                costs.append(current.cost - gain)
                return SolverResult(current.weights + step, np.array(costs) / rows, "converged")
            if flat and not solved:
                reason = "stalled"
                break
        better = _line_search(evaluate, current, step, gain, rows)
        if better is None:
            reason = "stalled"
            break
        current = better
        costs.append(current.cost)
        complete = not penalised and current.cost < 1e-3  # under ln 2, every row is right
        if tol > 0 and (complete or (evident and gain < 1e-4 * rows)):
            reason = "separation"
            break
    return SolverResult(current.weights, np.array(costs) / rows, reason)


def max_condition(l2: float) -> float:
    """A step corrects the last one's rounding, but detecting separation needs more precision."""
    return 1e10 if l2 else 1e6


def _evaluate(
    design: DesignMatrix, truth: Truth, probabilities: Floats, weights: Floats, gain: float
) -> Iterate:
    """Return the cost and gradient at `weights`, and fill in `probabilities` for the Hessian.

    A row that is badly wrong has a slope but no curvature, and would fling the next step far
    away. So the Hessian sees a floor under its probability, which fades with the last `gain`.
    """
    floor = FLOOR * min(gain, 1)
    losses = np.empty(truth.shape[1])

    def residuals(scores: Floats, rows: slice) -> Floats:
        scores, own = class_scores(scores), truth[:, rows].astype(float)
        scores -= scores.max(axis=0)
        powers = np.exp(scores)
        totals = powers.sum(axis=0)
        losses[rows] = np.log(totals) - np.einsum("kr,kr->r", scores, own)
        powers /= totals
        floored = np.maximum(powers, floor * own)
        np.divide(floored, floored.sum(axis=0), out=probabilities[:, rows])
        wrong = powers * (1 - own)
        return (wrong - own * wrong.sum(axis=0))[-len(weights) :]  # p − y, exact near p = 1

    pull = design.penalise(weights)
    gradient = design.sweep(weights, residuals)
    gradient += pull
    cost = losses.sum() + np.einsum("ij,ij->", weights, pull) / 2
    return Iterate(weights, cost, gradient)


def _start(design: DesignMatrix, truth: Truth, evaluate: Evaluate) -> Iterate:
    """Start from a rough fit to a few of many rows; else from the classes' shares, or zero."""
    (classes, rows), stride = truth.shape, 11  # a prime, to miss any cycle in the rows
    weights = np.zeros((1 if classes == 2 else classes, design.shape[0]), order="F")
    if isinstance(design, DenseDesign) and rows > stride * max(500, 10 * weights.size):
        Z = design.Z[:, ::stride].copy(order="K")
        # A few rows' worth of extra penalty keeps the sample from overfitting rare features.
        reach = np.maximum(Z.max(axis=1), -Z.min(axis=1))
        penalty = design.penalty / stride + design.gram / rows + np.diag(reach**2 / 4)
        sample = replace(design, Z=Z, gram=design.gram / stride, penalty=penalty)
        rough = newton(sample, truth[:, ::stride].copy(), True, 1e-3, max_updates=10)
        current = evaluate(rough.weights, 1)
        if current.cost < rows * np.log(classes):
            return current
    if isinstance(design, DenseDesign) and classes > 2 and rows > weights.size:
        constant = cholesky_solver(design.gram + design.penalty)(design.Z.sum(axis=1))
        logs = np.log(truth.sum(axis=1) + 0.5)
        weights += np.outer(logs - logs.mean(), constant)
    return evaluate(weights, 1)


def _line_search(
    evaluate: Evaluate, current: Iterate, step: Floats, gain: float, rows: int
) -> Iterate | None:
    """Halve the step until the cost falls, or at least rises by no more than rounding."""
    rounding = FLAT * current.cost + 1e-16 * rows
    for halvings in range(40):
        length = 0.5**halvings
        trial = evaluate(current.weights + length * step, gain)
        if trial.cost <= current.cost - 1e-4 * length * gain + rounding:
            return trial
    return None


def _largest_move(design: DesignMatrix, step: Floats) -> float:
    """Return the most that `step` changes the log odds of any two classes in any row."""
    moves = design.scores(step)
    return (np.abs(moves, out=moves) if len(step) == 1 else np.ptp(moves, axis=0)).max()


def _separates(design: DesignMatrix, truth: Truth, step: Floats, flat: bool) -> bool:
    """Say whether a step that gains nothing, yet still moves scores, could be repeated for ever.

    That is so if it harms no row, or if the cost is `flat` to rounding. One far outlier looks
    the same for a while, but then the rows that stay put are enough to pin down every weight.
    """
    moves = class_scores(design.scores(step))
    margins = np.einsum("kr,kr->r", moves, truth) - moves
    negligible = 1e-4 * margins.max()
    if margins.min() < -negligible and not flat:
        return False
    if not isinstance(design, DenseDesign):
        return True
    held = design.Z[:, np.abs(margins).max(axis=0) <= negligible]
    return condition(held @ held.T) > 1e12
