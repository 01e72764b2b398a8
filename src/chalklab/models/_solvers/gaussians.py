"""The arithmetic of Gaussian naive Bayes, arranged as matrix products over blocks of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models._solvers.blocks import block_rows, sum_blocks
from chalklab.models._solvers.linalg import robust_scale

# Multiplying out (x − μ)² loses about (μ/σ)² ulps. Past this μ/σ we subtract first.
MAX_MEAN_OVER_STD = 1e3
EXTREME = 1e50  # in units beyond this, or below its inverse, squares could leave the float range
MAX_DISTANCE = 1e100  # a query beyond this distance is decided already


def class_moments(
    X: Floats, codes: Indices, counts: NDArray[Any], weights: Floats | None
) -> tuple[Floats, Floats]:
    """Return each class's means and standard deviations, both (classes, features)."""
    classes = np.arange(len(counts))[:, None]
    _, unit = robust_scale(X, sample_rows=32)
    rescale = _is_extreme(unit).any()

    def moments_about(centres: Floats) -> tuple[Floats, Floats]:
        def totals(rows: slice) -> Floats:
            members = (codes[rows] == classes).astype(float)
            if weights is not None:
                members *= weights[rows]
            offsets = centres.take(codes[rows], axis=0)
            np.subtract(X[rows], offsets, out=offsets)
            if rescale:
                offsets /= unit
            return np.array([members @ offsets, members @ np.square(offsets, out=offsets)])

        size = block_rows(X.shape[1] + len(counts))
        shifts, squares = sum_blocks(totals, len(X), size) / counts[:, None]
        stds = np.sqrt(np.maximum(squares - shifts**2, 0))
        return (shifts * unit, stds * unit) if rescale else (shifts, stds)

    # Measured from one of its own rows, a constant class has exactly zero variance.
    member = np.empty(len(counts), dtype=np.intp)
    member[codes] = np.arange(len(X))
    shifts, stds = moments_about(X[member])
    means = X[member] + shifts
    if (np.abs(shifts) > 10 * stds).any():  # that row was an outlier, and has cost digits
        shifts, stds = moments_about(means)
        means += shifts
    if not np.isfinite(stds).all():
        raise ChalklabError(
            "A feature has a value so far from the rest that its variance overflows."
        )
    return means, stds


def squared_z_scores(X: Floats, means: Floats, stds: Floats) -> tuple[Floats, Floats]:
    """Return Σⱼ ((xⱼ − μ) / σ)² over the features with σ > 0, as the sum of two parts.

    The first is each class's own, (classes, rows). The second, (rows,), is what all classes
    share: it cancels in the posterior, and for a far query it would drown their differences.
    """
    used = stds[0] > 0
    centre, stds = means[0], np.where(used, stds, 1)
    offsets = means - centre
    tight = np.maximum(np.abs(offsets), stds.max(axis=0)) > MAX_MEAN_OVER_STD * stds
    direct = used & (tight | _is_extreme(stds)).any(axis=0)

    # Multiplied out, (x − μ)² / σ² is two matrix products for all classes at once.
    precisions = np.where(used & ~direct, stds, np.inf) ** -2
    least, slopes = precisions.min(axis=0), offsets * precisions
    x = X - centre
    x.clip(-MAX_DISTANCE, MAX_DISTANCE, out=x)
    own = (offsets * slopes).sum(axis=1)[:, None] - 2 * slopes @ x.T
    squares = np.vstack([precisions - least, least]) @ np.square(x, out=x).T
    own, shared = own + squares[:-1], squares[-1]

    if direct.any():
        x, sums = X[:, direct], np.empty_like(own)
        for total, mean, std in zip(sums, means[:, direct], stds[:, direct], strict=True):
            with np.errstate(over="ignore"):
                z = ((x - mean) / std).clip(-MAX_DISTANCE, MAX_DISTANCE)
            np.einsum("ij,ij->i", z, z, out=total)
        own, shared = own + (sums - sums.min(axis=0)), shared + sums.min(axis=0)
    return own, shared


def _is_extreme(unit: Floats) -> NDArray[np.bool_]:
    return (unit > EXTREME) | (unit < 1 / EXTREME)
