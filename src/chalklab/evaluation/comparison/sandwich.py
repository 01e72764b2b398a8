"""Linear, log-linear and logistic coefficients, with 95% intervals that allow for uneven noise.

The variance is the sandwich estimate with Bell and McCaffrey's correction for leverage (CR2, which
is HC2 where each row stands alone). An interval is Student's, on the effective number of clusters
behind its coefficient. In the functions, X is (rows, terms), of full rank, with a column of ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, stdtrit
from sklearn.linear_model import TweedieRegressor

from chalklab.arrays import Floats, Indices

ALIASED, NEARLY_ALIASED = 1e-10, 5e-5  # of a column's variance, unexplained by those before it
CLEAR, TOLERANCE = 3, 1e-3  # in standard errors
MAX_STEPS = 40
VANISHING_RATE = 1e-6  # of the mean


class SampleDesign(NamedTuple):
    """How the rows were drawn. Each field has an item for each row."""

    clusters: Indices  # errors may be correlated within one
    weights: Floats
    cases: Floats  # the independent ones that the row stands for, which its weight includes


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


def linear(X: Floats, y: Floats, design: SampleDesign) -> Estimates:
    roots = np.sqrt(design.weights)
    basis, back = _orthonormal(X * roots[:, None])
    influence = basis @ back.T
    values = (roots * (y - y.mean())) @ influence
    residuals = roots * (y - y.mean() - X @ values)
    values[0] += y.mean()
    errors, critical = _sandwich(basis, influence, residuals, design)
    return Estimates(values, errors, critical * errors)


def log_linear(
    X: Floats, y: Floats, design: SampleDesign, exposure: Floats, power: float
) -> Estimates:
    """Fit log(mean / exposure) by Tweedie's quasi-likelihood: Poisson's at the power 1.

    A category with nothing but zeros has no finite effect. Then, as in Firth's fit, each row gains
    its leverage times half of the smallest target.
    """
    (axes, back), weights = _orthonormal(X), design.weights
    precision, rates = weights * exposure ** (2 - power), y / exposure
    unit = np.average(rates, weights=precision)
    theta = _log_linear_fit(axes, rates / unit, precision, power)
    if (axes @ theta).min() < np.log(VANISHING_RATE):
        rates = rates + np.square(axes).sum(axis=1) * y[y > 0].min() / 2 / exposure
        theta = _log_linear_fit(axes, rates / unit, precision, power)
    means = np.exp(axes @ theta)
    roots = np.sqrt(precision * means ** (2 - power))
    basis, whitening = _orthonormal(axes * roots[:, None])
    influence, residuals = basis @ (back @ whitening).T, roots * (y / exposure / unit / means - 1)
    errors, critical = _sandwich(basis, influence, residuals, design)
    # Most samples of skewed noise lack its large values, and the sandwich is then too small.
    dispersion = residuals @ residuals / weights.sum() / (1 - X.shape[1] / len(y))
    errors = np.maximum(errors, np.sqrt(dispersion) * np.linalg.norm(influence, axis=0))
    values = back @ theta
    values[0] += np.log(unit)
    return Estimates(values, errors, critical * errors)


def _log_linear_fit(X: Floats, y: Floats, precision: Floats, power: float) -> Floats:
    """`X` is orthonormal, and the mean of `y` is 1."""
    model = TweedieRegressor(
        power=power, alpha=0, link="log", fit_intercept=False, solver="newton-cholesky", tol=1e-12
    )
    size = np.sqrt(len(y))  # so that the tolerance does not depend on the number of rows
    return size * model.fit(size * X, y, precision).coef_


def logistic(X: Floats, y: Floats, design: SampleDesign) -> Estimates:
    """Fit by Firth's penalised likelihood, which stays finite where the classes are separable."""
    clusters, weights, _ = design
    basis, back = _orthonormal(X)  # so that nearly collinear columns lose no digits
    start = np.log((weights @ y + 0.5) / (weights @ (1 - y) + 0.5))
    now = _FirthFit(basis, y, weights, start * basis.sum(axis=0))
    for _ in range(MAX_STEPS):
        if (length := np.linalg.norm(now.gradient)) < TOLERANCE:
            break
        step = now.whitening @ now.gradient * min(1, max(5, np.sqrt(weights.sum())) / length)
        trials = (_FirthFit(basis, y, weights, now.theta + step / 2**halved) for halved in range(8))
        if (better := next((each for each in trials if each.merit > now.merit), None)) is None:
            break
        now = better
    influence = now.basis @ (back @ now.whitening).T
    residuals = weights * (y - now.probabilities) / now.spreads
    errors, critical = _sandwich(now.basis, influence, residuals, design)
    # Near separation the residuals vanish, and the sandwich with them.
    usual = np.linalg.norm(influence, axis=0)
    # The noise of an independent 0 or 1 is known, and not estimated.
    if clusters.max() + 1 == len(y) and not np.ptp(weights):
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

    def __init__(self, X: Floats, y: Floats, weights: Floats, theta: Floats) -> None:
        scores = X @ theta
        self.theta, self.probabilities = theta, expit(scores)
        variances = np.maximum(self.probabilities * (1 - self.probabilities), 1e-10)
        self.spreads = np.sqrt(weights * variances)
        weighted = X * self.spreads[:, None]
        root = np.linalg.cholesky(weighted.T @ weighted)
        self.merit = weights @ log_expit(scores * (2 * y - 1)) + np.log(root.diagonal()).sum()
        self.whitening = np.linalg.inv(root).T
        self.basis = weighted @ self.whitening
        leverages = np.einsum("ij,ij->i", self.basis, self.basis)
        errors = weights * (y - self.probabilities) + leverages * (0.5 - self.probabilities)
        self.gradient = errors @ X @ self.whitening


def _sandwich(
    basis: Floats, influence: Floats, residuals: Floats, design: SampleDesign
) -> tuple[Floats, Floats]:
    """Return the standard errors, and the critical values of Student's t.

    `basis` is orthonormal, and a coefficient's error is its column of `influence` times the noise.
    """
    (rows, terms), (clusters, weights, cases) = basis.shape, design
    adjusted, unseen = _without_leverage(basis, influence, residuals / np.sqrt(cases), clusters)
    members = sparse.csr_array((np.ones(rows), (clusters, np.arange(rows))))
    variances = np.square(members @ (influence * adjusted[:, None])).sum(axis=0)

    # Each cluster's part of the variance, if all rows that share one are equally correlated.
    variances[unseen > 0.01 * np.square(influence).sum(axis=0)] = np.nan
    influence, residuals = influence * np.sqrt(weights)[:, None], residuals / np.sqrt(weights)
    parts = members @ np.square(influence)
    if (pairs := np.square(np.bincount(clusters)).sum() - rows) and residuals.any():
        together = np.square(members @ residuals).sum() / (residuals @ residuals) - 1
        correlation = np.clip(together * rows / pairs, 0, 1)
        parts += correlation * (np.square(members @ influence) - parts)
    effective = np.square(parts.sum(axis=0)) / np.square(parts).sum(axis=0)
    return np.sqrt(variances), stdtrit(np.maximum((effective - 1) * (1 - terms / rows), 1), 0.975)


def _without_leverage(
    basis: Floats, influence: Floats, residuals: Floats, clusters: Indices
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
            hidden = axes[cluster][:, is_exact[cluster]].T @ influence[rows[cluster]]
            unseen += np.square(hidden).sum(axis=0)
    return adjusted, unseen
