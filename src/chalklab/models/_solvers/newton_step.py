"""The Newton step of logistic regression, −H⁻¹·gradient, by the cheapest means that will do."""

from collections.abc import Callable

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._solvers.design import DenseDesign, DesignMatrix
from chalklab.models._solvers.hessian import hessian, inverse
from chalklab.models._solvers.linalg import (
    cholesky_solver,
    condition,
    conjugate_gradients,
    weighted_gram,
)

MAX_FACTORISED = 1_000  # parameters of a multinomial model
CHEAP_HESSIAN = 3e7  # multiplications
SHORT_STEP = 3e-3  # a step that lowers the cost by less than this share hardly changes H
LONG_STEP = 3e-2  # after one that lowers it by more, the preconditioner is formed anew
MAX_BLOCK_TERMS = 128  # with more, a Gram matrix for each class costs more than it saves
MAX_INNER_STEPS = 500
DAMPING = 100  # took under half the products on 20 Newsgroups that no damping took


class NewtonSteps:
    """The steps of one fit: by Cholesky, or by conjugate gradients where H is too large to form.

    Unless H is cheap, steps are approximate until `become_exact` is called.
    """

    def __init__(self, design: DesignMatrix, models: int, row_weights: Floats) -> None:
        self.design, self.models, self.row_weights = design, models, row_weights
        size, rows = design.shape
        self._can_factorise = models == 1 or models * size <= MAX_FACTORISED
        cheap = rows * (models * size) ** 2 <= CHEAP_HESSIAN
        self._exact = cheap and self._can_factorise and isinstance(design, DenseDesign)
        self._hessian: Floats | None = None
        self._preconditioner: Callable[[Floats], Floats]  # made at the first step
        self._progress = 1.0  # the share of the cost that the last step was to remove

    def become_exact(self) -> bool:
        """Solve for the step in full from now on. Say whether that is a change."""
        changed, self._exact = not self._exact, True
        return changed

    def is_singular(self) -> bool:
        """Say whether the last H that was formed has lost a direction to rounding."""
        return self._hessian is not None and condition(self._hessian) > 1e13

    def at(self, cost: float, gradient: Floats, P: Floats) -> tuple[Floats, float, bool]:
        """Return the step, the predicted decrease in cost, and whether its solve finished."""
        design = self.design
        direct = self._can_factorise and (self._exact or self.models == 1)
        if direct and isinstance(design, DenseDesign):
            step, solved = self._by_cholesky(design, cost, gradient, P), True
        else:
            step, solved = self._by_conjugate_gradients(gradient, P)
        decrease = _predicted_decrease(gradient, step)
        self._progress = min(max(decrease, 0) / max(cost, 1e-300), 1)
        return step, decrease, solved

    def _by_cholesky(self, design: DenseDesign, cost: float, gradient: Floats, P: Floats) -> Floats:
        if self._hessian is not None and not self._exact and self._progress < SHORT_STEP:
            step = inverse(self._hessian)(-gradient)
            still_converges_fast = _predicted_decrease(gradient, step) < self._progress * cost / 100
            if still_converges_fast:
                return step
        self._hessian = hessian(design.Z, P, design.penalty, self.row_weights)
        return inverse(self._hessian)(-gradient)

    def _by_conjugate_gradients(self, gradient: Floats, P: Floats) -> tuple[Floats, bool]:
        design = self.design
        # The second derivative of each row's loss, averaged over the models.
        variances = np.abs(1 - np.einsum("kr,kr->r", P, P)) / len(P)
        curvatures = self.row_weights * (P[0] * P[1] if self.models == 1 else variances)
        damping = 1.0
        if not isinstance(design, DenseDesign):
            # Levenberg's damping: on sparse data, early steps overshoot rows that have little
            # curvature. A larger penalty shortens them, and it fades as the optimum nears.
            damping += DAMPING * self._progress
            self._preconditioner = design.preconditioner(curvatures)
        elif self._exact or self._progress > LONG_STEP:
            self._preconditioner = _block_preconditioner(design, P, self.row_weights)
        weighted = P if self.models == 1 else P * self.row_weights

        def times_curvature(changes: Floats, rows: slice) -> Floats:
            if self.models == 1:
                return changes * curvatures[rows]
            return weighted[:, rows] * (changes - np.einsum("kr,kr->r", P[:, rows], changes))

        return conjugate_gradients(
            lambda W: design.back_project(W, times_curvature) + damping * design.penalise(W),
            self._preconditioner,
            -gradient,
            accuracy=1e-6 if self._exact else np.clip(self._progress**0.25, 0.03, 0.3),
            max_steps=MAX_INNER_STEPS,
        )


def _block_preconditioner(
    design: DenseDesign, P: Floats, row_weights: Floats
) -> Callable[[Floats], Floats]:
    """Return an approximate inverse of H, from each class's own block, or from their mean."""
    curvatures = P * (1 - P) * (row_weights / (1 - 1 / len(P)))
    if len(design.Z) > MAX_BLOCK_TERMS:
        curvatures = curvatures.mean(axis=0, keepdims=True)
    blocks = (weighted_gram(design.Z, np.sqrt(each)[None]) + design.penalty for each in curvatures)
    inverses = np.array([cholesky_solver(block)(np.eye(len(block))) for block in blocks])

    def multiply(W: Floats) -> Floats:
        step = (W.reshape(len(inverses), -1, W.shape[1]) @ inverses).reshape(W.shape)
        return step - step.mean(axis=0)  # adding the same to every class changes nothing

    return multiply


def _predicted_decrease(gradient: Floats, step: Floats) -> float:
    return -np.einsum("ij,ij->", gradient, step) / 2
