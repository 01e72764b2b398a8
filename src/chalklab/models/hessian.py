"""The Hessian H of logistic regression's cost, and quick ways to the Newton step −H⁻¹·gradient."""

from collections.abc import Callable

import numpy as np

from chalklab.models.base import Floats
from chalklab.models.design import DenseDesign, Design, factorise
from chalklab.models.numerics import block_rows, conjugate_gradients, sum_blocks

Inverse = Callable[[Floats], Floats]

MAX_FACTORISED = 1_000  # parameters
CHEAP_HESSIAN = 3e7  # multiplications
ROWS_PER_PARAMETER = 30  # at least, in a sample that stands in for all rows
MAX_INNER_STEPS = 500
DAMPING = 100  # took under half the products on 20 Newsgroups that no damping took


class NewtonSteps:
    """The steps of one fit, each found by the cheapest way that is accurate enough.

    Small problems factorise H. Larger ones use conjugate gradients, which need only products with
    H, and a guide: the inverse Hessian of a sample or, failing that, the design's own guess.
    """

    def __init__(self, design: Design, models: int, tol: float) -> None:
        self.design, self.models, self.tol = design, models, tol
        size, rows = design.shape
        small = models * size <= MAX_FACTORISED
        self._dense = design if small and isinstance(design, DenseDesign) else None
        self._exact = rows * (models * size) ** 2 <= CHEAP_HESSIAN
        self._guide: Inverse | None = None
        self._progress = 1.0  # the share of the cost that the last step promised

    def become_exact(self) -> bool:
        """Factorise the whole of H from now on. Say whether that is a change."""
        changed, self._exact = self._dense is not None and not self._exact, True
        return changed

    def at(self, cost: float, gradient: Floats, P: Floats) -> tuple[Floats, float, bool]:
        """Return the step, the fall in cost that it promises, and whether its solve finished."""

        def gain(step: Floats) -> float:
            return -np.einsum("ij,ij->", gradient, step) / 2

        if self._dense and self._exact:
            step = inverse(hessian(self._dense.Z, P), self._dense.penalty)(-gradient)
            return step, gain(step), True
        curvatures = P[:1] * P[1:] if self.models == 1 else P * (1 - P)
        if not self._dense:
            self._guide = self.design.preconditioner(curvatures)
        elif self._guide is None or self._progress > 3e-3:  # after a short step, H is much the same
            self._guide = _sampled_inverse(self._dense, P, curvatures)

        step, solved = self._guide(-gradient), True
        # While the guide alone shrinks the gain thirtyfold, refining it pays only on the last step.
        if not (self._dense and self.tol * cost < gain(step) < self._progress * cost / 30):
            accuracy = np.clip(self._progress**0.25, 0.03, 0.3)
            step, solved = conjugate_gradients(
                self._product(P, curvatures), self._guide, -gradient, accuracy, MAX_INNER_STEPS
            )
        self._progress = np.clip(gain(step) / max(cost, 1e-300), 0, 1)
        return step, gain(step), solved

    def _product(self, P: Floats, curvatures: Floats) -> Callable[[Floats], Floats]:
        """Return W ↦ H·W."""

        def bend(moves: Floats, rows: slice) -> Floats:
            if self.models == 1:
                return moves * curvatures[:, rows]
            return P[:, rows] * (moves - np.einsum("kr,kr->r", P[:, rows], moves))

        # With many parameters, early steps overshoot rows that have little curvature. Counting the
        # penalty extra reins them in, and this fades as the optimum nears (Levenberg's damping).
        damping = 1 if self._dense else 1 + DAMPING * self._progress
        return lambda W: self.design.sweep(W, bend) + damping * self.design.penalise(W)


def hessian(Z: Floats, probabilities: Floats, row_weights: Floats | None = None) -> Floats:
    """Return the cross-entropy's second derivatives, (models, coordinates, models, coordinates)."""
    classes, size = len(probabilities), len(Z)
    factors = np.sqrt(probabilities.prod(axis=0, keepdims=True)) if classes == 2 else probabilities
    if row_weights is not None:
        factors = factors * np.sqrt(row_weights)
    models = len(factors)

    def products(rows: slice) -> Floats:
        block = Z[:, rows] if models == 1 else np.ascontiguousarray(Z[:, rows])
        scaled = (factors[:, None, rows] * block).reshape(models * size, -1)
        return scaled @ scaled.T

    total = sum_blocks(products, Z.shape[1], max(512, block_rows(models * size)))
    blocks, own = total.reshape(models, size, models, size), np.arange(models)
    if models == 1:
        return blocks
    # Block (k, l) is −Σ pₖ·pₗ·zzᵀ, and each row of blocks sums to zero: no 1 − p to cancel.
    blocks[own, :, own] = 0
    diagonal = blocks.sum(axis=2)
    blocks[own, :, own] = -diagonal
    # Adding one vector to every class changes nothing. Curvature that way makes H invertible.
    return diagonal.sum(axis=0)[:, None] / classes**2 - blocks


def inverse(H: Floats, penalty: Floats) -> Inverse:
    """Add `penalty` to each model's block of H, and return W ↦ H⁻¹·W, for one W or a stack."""
    own, parameters = np.arange(len(H)), len(H) * len(penalty)
    H[own, :, own] += penalty
    solve = factorise(H.reshape(parameters, parameters))
    return lambda W: solve(W.reshape(-1, parameters).T).T.reshape(W.shape)


def _sampled_inverse(design: DenseDesign, probabilities: Floats, curvatures: Floats) -> Inverse:
    """Return the inverse Hessian of a sample, drawn in proportion to the rows' curvature."""
    models, importance = len(curvatures), curvatures.sum(axis=0) + 1e-300
    parameters = models * len(design.Z)
    affordable = len(importance) * min(0.1, 3 / (parameters * models))  # about one pass's work
    size = max(ROWS_PER_PARAMETER * parameters, int(affordable))
    running = importance.cumsum()
    share = running[-1] / size
    rows, draws = np.unique(running.searchsorted(share * np.arange(0.5, size)), return_counts=True)
    H = hessian(design.Z[:, rows], probabilities[:, rows], draws * share / importance[rows])
    unsampled = design.gram * (curvatures.mean() / 1000)  # for rare features that it missed
    return inverse(H, design.penalty + unsampled)
