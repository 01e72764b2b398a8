"""Newton's method for logistic regression, two-class or multinomial: W ← W − H⁻¹·gradient.

Costs here are sums over rows, under `row_weights` that average 1. `one_hot` is (classes, rows),
true at each row's class. W has a row for each class, and these sum to zero; for two classes it has
one row, that of the second.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.models._solvers.design import DenseDesign, DesignMatrix
from chalklab.models._solvers.linalg import cholesky_solver, condition
from chalklab.models._solvers.newton_step import NewtonSteps
from chalklab.models._solvers.softmax import class_scores

OneHot = NDArray[np.bool_]

PROBABILITY_FLOOR = 0.03  # see `_evaluate`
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
    design: DesignMatrix,
    one_hot: OneHot,
    row_weights: Floats,
    penalised: bool,
    tol: float,
    max_updates: int,
) -> SolverResult:
    """Minimise the cost, until a step would lower it by under `tol` and barely change a score."""
    probabilities = np.empty(one_hot.shape)  # always those of the last weights evaluated
    evaluate = partial(_evaluate, design, one_hot, row_weights, probabilities)
    current = _start(design, one_hot, row_weights, evaluate)
    steps = NewtonSteps(design, len(current.weights), row_weights)
    costs, rows = [current.cost], one_hot.shape[1]
    # In text, a word that one class never uses shows separation long before the steps could.
    known_separable = not (penalised or isinstance(design, DenseDesign)) and (
        design.columns.some_class_lacks_a_feature(one_hot)
    )

    def result(reason: str) -> SolverResult:
        return SolverResult(current.weights, np.array(costs) / rows, reason)

    while len(costs) <= max_updates:
        step, decrease, solved = steps.at(current.cost, current.gradient, probabilities)
        if decrease <= tol * current.cost and tol > 0:
            # If a Newton step changes no log odds by 1, the probabilities that it predicts are all
            # positive and balance the gradient, which proves that a finite optimum exists.
            is_short = _largest_change(design, step) < 0.5
            # An approximate step can overlook the one direction that separates.
            if not (penalised and is_short) and steps.become_exact():
                continue
            flat = decrease <= FLAT * current.cost
            if not penalised and (
                steps.is_singular() if is_short else _separates(design, one_hot, step, flat)
            ):
                return result("separation")
            if is_short and solved:
                costs.append(current.cost - decrease)
                return result("converged")._replace(weights=current.weights + step)
            if flat and not solved:
                return result("stalled")
        better = _line_search(evaluate, current, step, decrease, rows)
        if better is None:
            return result("stalled")
        current = better
        costs.append(current.cost)
        # Under ln 2, every row is right.
        complete = not penalised and current.cost < 1e-3 * row_weights.min()
        if tol > 0 and (complete or (known_separable and decrease < 1e-4 * rows)):
            return result("separation")
    return result("cap")


def max_condition(l2: float) -> float:
    """A step corrects the last one's rounding, but detecting separation needs more precision."""
    return 1e10 if l2 else 1e6


def _evaluate(
    design: DesignMatrix,
    one_hot: OneHot,
    row_weights: Floats,
    probabilities: Floats,
    weights: Floats,
    decrease: float,
) -> Iterate:
    """Return the cost and gradient at `weights`, and fill in `probabilities` for the Hessian.

    A row that is badly wrong has a gradient but no curvature, and would make the next step
    overshoot. So the Hessian gets a floor under its probability, which fades with `decrease`.
    """
    floor = PROBABILITY_FLOOR * min(decrease, 1)
    losses = np.empty(one_hot.shape[1])

    def residuals(scores: Floats, rows: slice) -> Floats:
        scores, own = class_scores(scores), one_hot[:, rows].astype(float)
        scores -= scores.max(axis=0)
        powers = np.exp(scores)
        totals = powers.sum(axis=0)
        losses[rows] = np.log(totals) - np.einsum("kr,kr->r", scores, own)
        powers /= totals
        floored = np.maximum(powers, floor * own)
        np.divide(floored, floored.sum(axis=0), out=probabilities[:, rows])
        wrong = powers * (1 - own)
        errors = (wrong - own * wrong.sum(axis=0))[-len(weights) :]  # p − y, exact near p = 1
        return errors * row_weights[rows]

    penalty_gradient = design.penalise(weights)
    gradient = design.back_project(weights, residuals)
    gradient += penalty_gradient
    cost = (losses * row_weights).sum() + np.einsum("ij,ij->", weights, penalty_gradient) / 2
    return Iterate(weights, cost, gradient)


def _start(
    design: DesignMatrix, one_hot: OneHot, row_weights: Floats, evaluate: Evaluate
) -> Iterate:
    """Start from a rough fit to a few of many rows; else from the class priors, or zero."""
    (classes, rows), stride = one_hot.shape, 11  # a prime, to miss any cycle in the rows
    weights = np.zeros((1 if classes == 2 else classes, design.shape[0]), order="F")
    if isinstance(design, DenseDesign) and rows > stride * max(500, 10 * weights.size):
        Z = design.Z[:, ::stride].copy(order="K")
        # A few rows' worth of extra penalty keeps the sample from overfitting rare features.
        reach = np.maximum(Z.max(axis=1), -Z.min(axis=1))
        penalty = design.penalty / stride + design.gram / rows + np.diag(reach**2 / 4)
        sample = replace(design, Z=Z, gram=design.gram / stride, penalty=penalty)
        few = one_hot[:, ::stride].copy(), row_weights[::stride]
        rough = newton(sample, *few, True, 1e-3, max_updates=10)
        current = evaluate(rough.weights, 1)
        if current.cost < rows * np.log(classes):
            return current
    if isinstance(design, DenseDesign) and classes > 2 and rows > weights.size:
        # The weights whose score is 1 in every row.
        intercept = cholesky_solver(design.gram + design.penalty)(design.Z.sum(axis=1))
        logs = np.log((one_hot * row_weights).sum(axis=1) + 0.5)
        weights += np.outer(logs - logs.mean(), intercept)
    return evaluate(weights, 1)


def _line_search(
    evaluate: Evaluate, current: Iterate, step: Floats, decrease: float, rows: int
) -> Iterate | None:
    """Backtrack: halve the step until the cost falls, or rises by no more than rounding."""
    rounding = FLAT * current.cost + 1e-16 * rows
    for halvings in range(40):
        length = 0.5**halvings
        trial = evaluate(current.weights + length * step, decrease)
        if trial.cost <= current.cost - 1e-4 * length * decrease + rounding:
            return trial
    return None


def _largest_change(design: DesignMatrix, step: Floats) -> float:
    """Return the most that `step` changes the log odds of any two classes in any row."""
    changes = design.scores(step)
    return (np.abs(changes, out=changes) if len(step) == 1 else np.ptp(changes, axis=0)).max()


def _separates(design: DesignMatrix, one_hot: OneHot, step: Floats, flat: bool) -> bool:
    """Say whether a step that changes scores but hardly the cost could be repeated for ever.

    That is so if it harms no row, or if the cost is `flat` to rounding. One far outlier looks
    the same for a while, but then the unchanged rows are enough to determine every weight.
    """
    changes = class_scores(design.scores(step))
    margins = np.einsum("kr,kr->r", changes, one_hot) - changes
    negligible = 1e-4 * margins.max()
    if margins.min() < -negligible and not flat:
        return False
    if not isinstance(design, DenseDesign):
        return True
    unchanged = design.Z[:, np.abs(margins).max(axis=0) <= negligible]
    return condition(unchanged @ unchanged.T) > 1e12
