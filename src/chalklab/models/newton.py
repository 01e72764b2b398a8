"""Newton's method for logistic regression, two-class or multinomial: W ← W − H⁻¹·gradient.

Small problems factorise the Hessian H. Larger ones solve for the step by conjugate gradients,
which need only products with H, guided by the Hessian of a sample or by the design's own guess.

Costs here are sums over rows. `truth` is (classes, rows), true at each row's class. W has a row
for each class, and these sum to zero; for two classes it has one row, that of the second.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.models.base import Floats
from chalklab.models.design import DenseDesign, Design, condition, factorise
from chalklab.models.numerics import block_rows, conjugate_gradients, sum_blocks
from chalklab.models.scoring import class_scores

Truth = NDArray[np.bool_]

MAX_CONDITION = 1e10  # of the design: each step mends the rounding error of the last
MAX_FACTORISED = 1_000  # parameters
CHEAP_HESSIAN = 3e7  # multiplications
ROWS_PER_PARAMETER = 30  # in a sample that stands in for all rows
MAX_INNER_STEPS = 500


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
    costs, reason, rows = [point.cost], "cap", truth.shape[1]
    parameters = point.weights.size
    factorable = isinstance(design, DenseDesign) and parameters <= MAX_FACTORISED
    exact = factorable and rows * parameters**2 <= CHEAP_HESSIAN
    gain = point.cost
    while len(costs) <= max_updates:
        accuracy = np.clip((gain / max(point.cost, 1e-300)) ** 0.25, 0.03, 0.3)
        step, solved = _step(design, point, factorable, exact, accuracy)
        gain = -np.einsum("ij,ij->", point.gradient, step) / 2
        if gain <= tol * point.cost and tol > 0:
            moves = class_scores(design.scores(step))
            settled = np.ptp(moves, axis=0).max() < 0.5
            if factorable and not exact and not (penalised and settled and solved):
                exact = True  # an approximate step can overlook the direction that separates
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


def hessian(Z: Floats, probabilities: Floats, row_weights: Floats | None = None) -> Floats:
    """Return the cross-entropy's second derivatives, square, ordered as `W.ravel()`."""
    classes, size = len(probabilities), len(Z)
    factors = np.sqrt(probabilities.prod(axis=0, keepdims=True)) if classes == 2 else probabilities
    if row_weights is not None:
        factors = factors * np.sqrt(row_weights)

    def products(rows: slice) -> Floats:
        scaled = (factors[:, None, rows] * Z[:, rows]).reshape(len(factors) * size, -1)
        return scaled @ scaled.T

    total = sum_blocks(products, Z.shape[1], max(512, block_rows(len(factors) * size)))
    if classes == 2:
        return total
    # Block (k, l) is −Σ pₖ·pₗ·zzᵀ, and each row of blocks sums to zero: no 1 − p to cancel.
    blocks, own = -total.reshape(classes, size, classes, size), np.arange(classes)
    blocks[own, :, own] = 0
    diagonal = -blocks.sum(axis=2)
    blocks[own, :, own] = diagonal
    # Adding one vector to every class changes nothing. Curvature that way makes H invertible.
    blocks += diagonal.sum(axis=0)[:, None] / classes**2
    return blocks.reshape(total.shape)


def for_each_model(matrix: Floats, models: int) -> Floats:
    """Return the block-diagonal matrix that applies `matrix` to each row of W."""
    blocks = np.eye(models)[:, None, :, None] * matrix[:, None]
    return blocks.reshape(models * len(matrix), -1)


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
        Z = design.Z[:, ::stride].copy()
        sample = replace(design, Z=Z, gram=design.gram / stride, penalty=penalty)
        rough = newton(sample, truth[:, ::stride].copy(), True, 1e-3, max_updates=10)
        point = _evaluate(design, truth, rough.weights)
        if point.cost < rows * np.log(classes):
            return point
    return _evaluate(design, truth, weights)


def _step(
    design: Design, point: Point, factorable: bool, exact: bool, accuracy: float
) -> tuple[Floats, bool]:
    """Return −H⁻¹·gradient, and whether it was found to the accuracy asked for."""
    P, models = point.probabilities, len(point.weights)
    if exact:
        assert isinstance(design, DenseDesign)
        return _inverse(hessian(design.Z, P), design.penalty, models)(-point.gradient), True
    curvatures = P[:1] * P[1:] if models == 1 else P * (1 - P)

    def bend(moves: Floats, rows: slice) -> Floats:
        if models == 1:
            return moves * curvatures[:, rows]
        return P[:, rows] * (moves - np.einsum("kr,kr->r", P[:, rows], moves))

    def multiply(W: Floats) -> Floats:
        product = design.sweep(W, bend)
        product += design.penalise(W)
        return product

    if factorable:
        assert isinstance(design, DenseDesign)
        guide = _sampled_inverse(design, P, curvatures)
    else:
        guide = design.preconditioner(curvatures)
    return conjugate_gradients(multiply, guide, -point.gradient, accuracy, MAX_INNER_STEPS)


def _inverse(H: Floats, penalty: Floats, models: int) -> Callable[[Floats], Floats]:
    solve = factorise(H + for_each_model(penalty, models))
    return lambda W: solve(W.ravel()).reshape(W.shape)


def _sampled_inverse(
    design: DenseDesign, probabilities: Floats, curvatures: Floats
) -> Callable[[Floats], Floats]:
    """Return the inverse Hessian of a sample, drawn in proportion to the rows' curvature."""
    models, importance = len(curvatures), curvatures.sum(axis=0) + 1e-300
    size = ROWS_PER_PARAMETER * models * len(design.Z)
    running = importance.cumsum()
    share = running[-1] / size
    rows, draws = np.unique(running.searchsorted(share * np.arange(0.5, size)), return_counts=True)
    H = hessian(design.Z[:, rows], probabilities[:, rows], draws * share / importance[rows])
    unsampled = design.gram * (curvatures.mean() / 1000)  # for rare features that it missed
    return _inverse(H, design.penalty + unsampled, models)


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
