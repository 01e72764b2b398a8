"""Choosing ridge penalties by maximising the evidence, or marginal likelihood.

Coefficient j has the prior N(0, φ·vⱼ), so its penalty is 1 / vⱼ. The variances are sums of a few
components, v = A·τ, and the Fellner–Schall update moves τ. That update reads only the Gram matrix,
never the rows. Features whose penalty has all but removed them are dropped on the way, which makes
later steps cheap. `edf` is each feature's effective degrees of freedom.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.linalg import cholesky

POOLING = 1.0  # the degrees of freedom with which a kind's level counts in each of its components
MIN_EDF = 0.1  # of a feature that stays. One of edf γ saves about γ² / n of the squared error
MAX_SIGNAL = 1e7  # the largest n·v, so that an exact fit keeps half its digits


@dataclass(frozen=True)
class Prior:
    """The variances v = A·τ. Components of one kind are drawn towards their common level."""

    A: Floats  # (features, components)
    tau: Floats
    kinds: Indices  # of the components; those of kind 0 stay as they are
    optional: Any  # for each feature, whether it may be dropped
    features: Indices  # the places, in the first design, of those that are left

    @cached_property
    def variances(self) -> Floats:
        return self.A @ self.tau

    def updated(self, coefficients: Floats, edf: Floats, phi: float, rows: float) -> "Prior":
        """Set each τ to its effects' sum of squares per degree of freedom."""
        v, tau, kinds = self.variances, self.tau, self.kinds
        squares = tau**2 * (np.sum((coefficients / v) ** 2, axis=0) @ self.A) / phi
        degrees = tau * ((edf / v) @ self.A) + 1e-100
        logs = np.bincount(kinds, degrees * np.log(squares / degrees + 1e-100))
        levels = np.exp(logs[kinds] / np.bincount(kinds, degrees)[kinds])
        pooled = (squares + POOLING * levels) / (degrees + POOLING)
        return replace(self, tau=np.where(kinds, pooled.clip(1e-6 / rows, MAX_SIGNAL / rows), tau))

    def pruned(self, edf: Floats, least: float = MIN_EDF) -> tuple["Prior", Indices]:
        """Return the prior without the optional features of little edf, and the places kept."""
        kept = np.flatnonzero(~self.optional | (edf >= least))
        A, optional, features = self.A[kept], self.optional[kept], self.features[kept]
        return replace(self, A=A, optional=optional, features=features), kept


@dataclass(frozen=True)
class PenalisedFit:
    """There is one score, or one for each of three or more classes."""

    prior: Prior
    coefficients: Floats  # (scores, features), the intercept first
    grams: Floats  # for each score G = Z·W·Zᵀ
    roots: list[Floats]  # for each score R, where φ·RᵀR is the coefficients' covariance
    dispersion: float  # φ: the scale of the noise, or 1 for classes
    edf: Floats
    weights: Any = None  # W, in a fit by least squares

    def padded(self, features: int) -> Floats:
        """Return the coefficients of the first design, with 0 for a feature that was dropped."""
        coefficients = np.zeros((len(self.coefficients), features))
        coefficients[:, self.prior.features] = self.coefficients
        return coefficients


def posterior(grams: Floats, variances: Floats) -> tuple[list[Floats], Floats]:
    """Return R with RᵀR = (G + V⁻¹)⁻¹ for each G, and the diagonal of Σ (G + V⁻¹)⁻¹·G."""
    roots, edf = [], np.zeros(len(variances))
    invert = linalg.get_lapack_funcs("trtri", [grams])
    for gram in grams:
        hessian = gram.copy()
        hessian.flat[:: len(gram) + 1] += 1 / variances
        root = invert(cholesky(hessian.T), overwrite_c=True)[0].T
        roots.append(root)
        edf += 1 - np.einsum("ij,ij->j", root, root) / variances
    return roots, edf.clip(min=1e-12)


def solve(roots: list[Floats], targets: Floats) -> Floats:
    """Return RᵀR·b for each root R and its row b of `targets`."""
    pairs = zip(roots, targets.astype(roots[0].dtype), strict=True)
    return np.array([root @ b @ root for root, b in pairs], dtype=float)
