"""The Hessian H of logistic regression's cost, and quick ways to the Newton step −H⁻¹·gradient."""

from collections.abc import Callable

import numpy as np

from chalklab.arrays import Floats
from chalklab.models.design import DenseDesign, Design, condition, factorise, weighted_gram
from chalklab.models.numerics import block_rows, conjugate_gradients
from chalklab.parallel import map_blocks

Inverse = Callable[[Floats], Floats]

MAX_FACTORISED = 1_000  # parameters
CHEAP_HESSIAN = 3e7  # multiplications
ROWS_PER_PARAMETER = 30  # at least, in a sample that stands in for all rows
MAX_SAMPLE_WORK = 150  # multiplications per row and parameter; past this, more passes are quicker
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
        parameters = models * size
        small = parameters <= MAX_FACTORISED
        self._dense = design if small and isinstance(design, DenseDesign) else None
        self._exact = self._dense is not None and rows * parameters**2 <= CHEAP_HESSIAN
        one_pass = rows * min(0.1, 3 / (parameters * models))  # a sample that costs about as much
        self._sample_size = max(ROWS_PER_PARAMETER * parameters, int(one_pass))
        self._sampled = min(self._sample_size, rows) * parameters <= MAX_SAMPLE_WORK * rows
        self._last: Floats | None = None
        self._guide: Inverse | None = None
        self._leverages: Floats | None = None  # they cost a pass, so wait until a sample fails
        self._progress = 1.0  # the share of the cost that the last step promised

    def become_exact(self) -> bool:
        """Solve for the step in full from now on. Say whether that is a change."""
        changed, self._exact = not self._exact, True
        return changed

    def is_singular(self) -> bool:
        """Say whether the last H that was factorised has lost a direction to rounding."""
        return self._last is not None and condition(self._last) > 1e13

    def at(self, cost: float, gradient: Floats, P: Floats) -> tuple[Floats, float, bool]:
        """Return the step, the fall in cost that it promises, and whether its solve finished."""
        if self._dense and self._exact:
            self._last = hessian(self._dense.Z, P, self._dense.penalty)
            step, solved = inverse(self._last)(-gradient), True
        else:
            step, solved = self._approximate(cost, gradient, P)
        gain = _gain(gradient, step)
        self._progress = min(max(gain, 0) / max(cost, 1e-300), 1)
        return step, gain, solved

    def _approximate(self, cost: float, gradient: Floats, P: Floats) -> tuple[Floats, bool]:
        # The second derivative of each row's loss, averaged over the models.
        curvatures = P[0] * P[1] if self.models == 1 else _mean_variance(P)
        if self._dense and self._sampled:
            short_step = self._progress < 3e-3  # it changed H little, so the last guide may do
            if self._guide is None or not short_step:
                self._guide = self._sampled_inverse(self._dense, P, curvatures)
            step = self._guide(-gradient)
            gain, hoped = _gain(gradient, step), self._progress * cost / 30
            if self.tol * cost < gain < hoped:  # the guide alone does well, until the last step
                return step, True
            if gain >= hoped and (short_step or self._leverages is None):
                if self._leverages is None:
                    self._leverages = _leverages(self._dense)
                self._guide = self._sampled_inverse(self._dense, P, curvatures)
        else:
            self._guide = self.design.preconditioner(curvatures[None])
        accuracy = 1e-6 if self._exact else np.clip(self._progress**0.25, 0.03, 0.3)
        product = self._product(P, curvatures)
        return conjugate_gradients(product, self._guide, -gradient, accuracy, MAX_INNER_STEPS)

    def _sampled_inverse(self, design: DenseDesign, P: Floats, curvatures: Floats) -> Inverse:
        """Return the inverse Hessian of a sample, drawn in proportion to each row's part in H."""
        importance = curvatures + (curvatures.mean() / 100 + 1e-300)
        if self._leverages is not None:
            importance *= self._leverages
        size = self._sample_size
        running = importance.cumsum()
        share = running[-1] / size
        drawn = running.searchsorted(share * np.arange(0.5, size))
        rows, draws = np.unique(drawn, return_counts=True)
        missed = design.gram * curvatures.mean() * min(0.01, self._progress)  # keeps H invertible
        row_weights = draws * share / importance[rows]
        return inverse(hessian(design.Z[:, rows], P[:, rows], design.penalty + missed, row_weights))

    def _product(self, P: Floats, curvatures: Floats) -> Callable[[Floats], Floats]:
        """Return W ↦ H·W."""

        def bend(moves: Floats, rows: slice) -> Floats:
            if self.models == 1:
                return moves * curvatures[rows]
            return P[:, rows] * (moves - np.einsum("kr,kr->r", P[:, rows], moves))

        # On sparse data, early steps overshoot rows that have little curvature. Counting the
        # penalty extra reins them in, and this fades as the optimum nears (Levenberg's damping).
        damping = 1 if isinstance(self.design, DenseDesign) else 1 + DAMPING * self._progress
        return lambda W: self.design.sweep(W, bend) + damping * self.design.penalise(W)


def hessian(Z: Floats, P: Floats, penalty: Floats, row_weights: Floats | None = None) -> Floats:
    """Return H at the probabilities `P`, (classes, rows). Its order is that of `W.ravel()`."""
    factors = np.sqrt(P[:1] * P[1:]) if len(P) == 2 else P
    if row_weights is not None:
        factors = factors * np.sqrt(row_weights)
    products, models = weighted_gram(Z, factors), len(factors)
    if models == 1:
        return products + penalty
    # Block (k, l) is −Σ pₖ·pₗ·zzᵀ, and each row of blocks sums to zero: no 1 − p to cancel.
    blocks, own = products.reshape(models, len(Z), models, len(Z)), np.arange(models)
    blocks[own, :, own] = 0
    diagonal = blocks.sum(axis=2)
    blocks[own, :, own] = -diagonal - penalty
    # Adding one vector to every class changes nothing. Curvature that way makes H invertible.
    return (diagonal.sum(axis=0)[:, None] / models**2 - blocks).reshape(products.shape)


def inverse(H: Floats) -> Inverse:
    """Return W ↦ H⁻¹·W, for one W or a stack of them."""
    solve = factorise(H)
    return lambda W: solve(W.reshape(-1, len(H)).T).T.reshape(W.shape)


def _gain(gradient: Floats, step: Floats) -> float:
    return -np.einsum("ij,ij->", gradient, step) / 2


def _mean_variance(P: Floats) -> Floats:
    return np.abs(1 - np.einsum("kr,kr->r", P, P)) / len(P)


def _leverages(design: DenseDesign) -> Floats:
    """Return how unusual each row is. The few rows of a rare category must all be sampled."""
    Z, scale = design.Z, 1 / (design.gram + design.penalty).diagonal()
    parts = map_blocks(lambda rows: scale @ np.square(Z[:, rows]), Z.shape[1], block_rows(len(Z)))
    return np.concatenate(parts)
