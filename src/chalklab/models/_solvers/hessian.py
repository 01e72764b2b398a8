"""The Hessian H of logistic regression's cost, and the Newton step −H⁻¹·gradient."""

from collections.abc import Callable

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._solvers.design import DenseDesign, DesignMatrix, dense_design
from chalklab.models._solvers.linalg import (
    cholesky_solver,
    condition,
    conjugate_gradients,
    weighted_gram,
)
from chalklab.models.polynomial import multiply_out

MAX_FACTORISED = 1_000  # parameters of a multinomial model
CHEAP_HESSIAN = 3e7  # multiplications
SHORT_STEP = 3e-3  # a step that gains less than this share of the cost hardly changes H
LONG_STEP = 3e-2  # after one that gains more, the preconditioner is formed anew
MAX_SEPARATE = 128  # terms; with more, a Gram matrix for each class costs more than it saves
MAX_INNER_STEPS = 500
DAMPING = 100  # took under half the products on 20 Newsgroups that no damping took


class NewtonSteps:
    """The steps of one fit: by Cholesky, or by conjugate gradients where H is too large to form.

    Unless H is cheap, steps are approximate until `become_exact` is called.
    """

    def __init__(self, design: DesignMatrix, models: int) -> None:
        self.design, self.models = design, models
        size, rows = design.shape
        self._small = models == 1 or models * size <= MAX_FACTORISED
        cheap = rows * (models * size) ** 2 <= CHEAP_HESSIAN
        self._exact = cheap and self._small and isinstance(design, DenseDesign)
        self._hessian: Floats | None = None
        self._progress = 1.0  # the share of the cost that the last step promised

    def become_exact(self) -> bool:
        """Solve for the step in full from now on. Say whether that is a change."""
        changed, self._exact = not self._exact, True
        return changed

    def is_singular(self) -> bool:
        """Say whether the last H that was formed has lost a direction to rounding."""
        return self._hessian is not None and condition(self._hessian) > 1e13

    def at(self, cost: float, gradient: Floats, P: Floats) -> tuple[Floats, float, bool]:
        """Return the step, the fall in cost that it promises, and whether its solve finished."""
        design = self.design
        if isinstance(design, DenseDesign) and self._small and (self._exact or self.models == 1):
            step, solved = self._by_cholesky(design, cost, gradient, P), True
        else:
            step, solved = self._by_conjugate_gradients(gradient, P)
        gain = _gain(gradient, step)
        self._progress = min(max(gain, 0) / max(cost, 1e-300), 1)
        return step, gain, solved

    def _by_cholesky(self, design: DenseDesign, cost: float, gradient: Floats, P: Floats) -> Floats:
        if self._hessian is not None and not self._exact and self._progress < SHORT_STEP:
            step = inverse(self._hessian)(-gradient)
            if _gain(gradient, step) < self._progress * cost / 100:  # it still converges quickly
                return step
        self._hessian = hessian(design.Z, P, design.penalty)
        return inverse(self._hessian)(-gradient)

    def _by_conjugate_gradients(self, gradient: Floats, P: Floats) -> tuple[Floats, bool]:
        design = self.design
        # The second derivative of each row's loss, averaged over the models.
        variances = np.abs(1 - np.einsum("kr,kr->r", P, P)) / len(P)
        curvatures = P[0] * P[1] if self.models == 1 else variances
        # On sparse data, early steps overshoot rows that have little curvature. Counting the
        # penalty extra reins them in, and this fades as the optimum nears (Levenberg's damping).
        damping = 1 if isinstance(design, DenseDesign) else 1 + DAMPING * self._progress

        if not isinstance(design, DenseDesign):
            self._rough_inverse = design.preconditioner(curvatures)
        elif self._exact or self._progress > LONG_STEP:
            self._rough_inverse = _separate_inverses(design, P)

        def bend(moves: Floats, rows: slice) -> Floats:
            if self.models == 1:
                return moves * curvatures[rows]
            return P[:, rows] * (moves - np.einsum("kr,kr->r", P[:, rows], moves))

        return conjugate_gradients(
            lambda W: design.sweep(W, bend) + damping * design.penalise(W),
            self._rough_inverse,
            -gradient,
            accuracy=1e-6 if self._exact else np.clip(self._progress**0.25, 0.03, 0.3),
            max_steps=MAX_INNER_STEPS,
        )


def hessian(Z: Floats, P: Floats, penalty: Floats) -> Floats:
    """Return H at the probabilities `P`, (classes, rows). Its order is that of `W.ravel()`."""
    factors = np.sqrt(P[:1] * P[1:]) if len(P) == 2 else P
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


def inverse(H: Floats) -> Callable[[Floats], Floats]:
    """Return W ↦ H⁻¹·W, for one W or a stack of them."""
    solve = cholesky_solver(H)
    return lambda W: solve(W.reshape(-1, len(H)).T).T.reshape(W.shape)


def standard_errors(
    X: Floats, probabilities: list[Floats], degree: int, l2: float, max_condition: float
) -> Floats:
    """Return the errors of θ, (models, terms), given each problem's fitted (classes, rows)."""
    design = dense_design(X, degree, l2, max_condition)
    # Row i is the θ that coordinate i stands for.
    basis = multiply_out(design.centred_theta(np.eye(design.shape[0])), design.origin, degree)
    variances = []
    for P in probabilities:
        solve = inverse(hessian(design.Z, P, design.penalty))
        # Multinomial rows are defined to sum to zero, so each is a contrast with the mean.
        for contrast in np.eye(1) if len(P) == 2 else np.eye(len(P)) - 1 / len(P):
            loadings = contrast[:, None] * basis.T[:, None]
            variances.append(np.einsum("tmc,tmc->t", loadings, solve(loadings)))
    return np.where(design.undetermined_terms, np.inf, np.sqrt(variances))


def _separate_inverses(design: DenseDesign, P: Floats) -> Callable[[Floats], Floats]:
    """Return a rough inverse of H, from the block of each class alone, or from their mean."""
    curvatures = P * (1 - P) / (1 - 1 / len(P))
    if len(design.Z) > MAX_SEPARATE:
        curvatures = curvatures.mean(axis=0, keepdims=True)
    blocks = (weighted_gram(design.Z, np.sqrt(each)[None]) + design.penalty for each in curvatures)
    inverses = np.array([cholesky_solver(block)(np.eye(len(block))) for block in blocks])

    def multiply(W: Floats) -> Floats:
        rough = (W.reshape(len(inverses), -1, W.shape[1]) @ inverses).reshape(W.shape)
        return rough - rough.mean(axis=0)  # adding the same to every class changes nothing

    return multiply


def _gain(gradient: Floats, step: Floats) -> float:
    return -np.einsum("ij,ij->", gradient, step) / 2
