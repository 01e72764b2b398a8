"""Linear and logistic coefficients whose 95% intervals allow for groups and uneven noise.

The variance is the sandwich estimate with Bell and McCaffrey's correction for leverage (CR2, which
is HC2 where each row stands alone). An interval is Student's, on the effective number of clusters
behind its coefficient. In the functions, X is (rows, terms), of full rank, with a column of ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, stdtrit

from chalklab.arrays import Floats, Indices

ALIASED, NEARLY_ALIASED = 1e-10, 5e-5  # of a column's variance, unexplained by those before it
CLEAR, TOLERANCE = 3, 1e-3  # in standard errors
MOST_STEPS = 40


class Estimates(NamedTuple):
    """An error is NaN where a single cluster settles the coefficient."""

    values: Floats
    errors: Floats
    margins: Floats  # half the interval


def independent_columns(X: Floats, y: Floats) -> Indices:
    """Return the columns that are no combination of those before them.

    One that differs from such a combination as little as rounding does, like a charge beside its
    minutes, would only blur both effects. It stays if that small difference clearly explains y.
    """
    both = np.column_stack([X, y - y.mean()])
    gram, kept = both.T @ both, list[int]()
    root = np.zeros_like(gram)  # Cholesky's, with zeros for a column that is left out
    for at in range(X.shape[1]):
        rest = gram[at, at:] - root[at:, :at] @ root[at, :at]
        noise = (gram[-1, -1] - root[-1] @ root[-1]) / len(y)
        matters = rest[-1] ** 2 > CLEAR**2 * noise * rest[0]
        if rest[0] > (ALIASED if matters else NEARLY_ALIASED) * gram[at, at]:
            root[at:, at] = rest / np.sqrt(rest[0])
            kept.append(at)
    return np.array(kept)


def linear(X: Floats, y: Floats, clusters: Indices) -> Estimates:
    basis, back = _orthonormal(X)
    weights = basis @ back.T
    values = (y - y.mean()) @ weights
    residuals = y - y.mean() - X @ values
    values[0] += y.mean()
    errors, critical = _sandwich(basis, weights, residuals, clusters)
    return Estimates(values, errors, critical * errors)


def logistic(X: Floats, y: Floats, clusters: Indices) -> Estimates:
    """Fit by Firth's penalised likelihood, which stays finite where the classes are separable."""
    basis, back = _orthonormal(X)  # so that nearly collinear columns lose no digits
    start = np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5))
    now = _FirthFit(basis, y, start * basis.sum(axis=0))
    for _ in range(MOST_STEPS):
        if (length := np.linalg.norm(now.gradient)) < TOLERANCE:
            break
        step = now.whitening @ now.gradient * min(1, max(5, np.sqrt(len(y))) / length)
        trials = (_FirthFit(basis, y, now.theta + step / 2**halved) for halved in range(8))
        if (better := next((each for each in trials if each.merit > now.merit), None)) is None:
            break
        now = better
    weights = now.basis @ (back @ now.whitening).T
    errors, critical = _sandwich(
        now.basis, weights, (y - now.probabilities) / now.spreads, clusters
    )
    # Near separation the residuals vanish, and the sandwich with them.
    usual = np.linalg.norm(weights, axis=0)
    if clusters.max() + 1 == len(
        y
    ):  # the noise of an independent 0 or 1 is known, and not estimated
        critical, errors = stdtrit(len(y), 0.975), np.nan_to_num(errors)
    errors = np.maximum(errors, usual)
    return Estimates(back @ now.theta, errors, critical * errors)


def _orthonormal(X: Floats) -> tuple[Floats, Floats]:
    """Return an orthonormal Q = XB, and B. Cholesky's way, twice, is quicker than QR's."""
    back = np.eye(X.shape[1])
    for _ in range(2):
        step = np.linalg.inv(np.linalg.cholesky(X.T @ X)).T
        X, back = X @ step, back @ step
    return X, back


class _FirthFit:
    """The log-likelihood plus half the log-determinant of the information, at one θ."""

    def __init__(self, X: Floats, y: Floats, theta: Floats) -> None:
        scores = X @ theta
        self.theta, self.probabilities = theta, expit(scores)
        self.spreads = np.sqrt(np.maximum(self.probabilities * (1 - self.probabilities), 1e-10))
        weighted = X * self.spreads[:, None]
        root = np.linalg.cholesky(weighted.T @ weighted)
        self.merit = log_expit(scores * (2 * y - 1)).sum() + np.log(root.diagonal()).sum()
        self.whitening = np.linalg.inv(root).T
        self.basis = weighted @ self.whitening
        leverages = np.einsum("ij,ij->i", self.basis, self.basis)
        self.gradient = (
            (y - self.probabilities + leverages * (0.5 - self.probabilities)) @ X @ self.whitening
        )


def _sandwich(
    basis: Floats, weights: Floats, residuals: Floats, clusters: Indices
) -> tuple[Floats, Floats]:
    """Return the standard errors, and the critical values of Student's t.

    `basis` is orthonormal, and a coefficient's error is its column of `weights` times the noise.
    """
    rows, terms = basis.shape
    adjusted, unseen = _without_leverage(basis, weights, residuals, clusters)
    members = sparse.csr_array((np.ones(rows), (clusters, np.arange(rows))))
    variances = np.square(members @ (weights * adjusted[:, None])).sum(axis=0)

    # Each cluster's share of the variance, if all rows that share one are equally correlated.
    shares = members @ np.square(weights)
    variances[unseen > 0.01 * shares.sum(axis=0)] = np.nan
    if (pairs := np.square(np.bincount(clusters)).sum() - rows) and residuals.any():
        together = np.square(members @ residuals).sum() / (residuals @ residuals) - 1
        correlation = np.clip(together * rows / pairs, 0, 1)
        shares += correlation * (np.square(members @ weights) - shares)
    effective = np.square(shares.sum(axis=0)) / np.square(shares).sum(axis=0)
    return np.sqrt(variances), stdtrit(np.maximum((effective - 1) * (1 - terms / rows), 1), 0.975)


def _without_leverage(
    basis: Floats, weights: Floats, residuals: Floats, clusters: Indices
) -> tuple[Floats, Floats]:
    """Return (I − H)^−½ e within each cluster, and the variance that leaves no residual at all."""
    sizes = np.bincount(clusters)[clusters]
    order = np.lexsort([clusters, sizes])
    adjusted, unseen = residuals.copy(), np.zeros(basis.shape[1])
    for size in np.unique(sizes):
        rows = order[sizes[order] == size].reshape(-1, size)
        if size == 1:
            axes, roots = np.ones((len(rows), 1, 1)), np.linalg.norm(basis[rows], axis=2)
        else:
            axes, roots, _ = np.linalg.svd(basis[rows], full_matrices=False)
        is_exact = roots**2 > 1 - 1e-7
        stretch = np.where(is_exact, 1, 1 - roots**2) ** -0.5 - 1
        along = np.einsum("gik,gi->gk", axes, residuals[rows])
        adjusted[rows] += np.einsum("gik,gk->gi", axes, stretch * along)
        for cluster in np.flatnonzero(is_exact.any(axis=1)):
            hidden = axes[cluster][:, is_exact[cluster]].T @ weights[rows[cluster]]
            unseen += np.square(hidden).sum(axis=0)
    return adjusted, unseen
