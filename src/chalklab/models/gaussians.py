"""The arithmetic of Gaussian naive Bayes, arranged as matrix products over blocks of rows."""

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models.numerics import block_rows, check_finite, rough_scale, sum_blocks
from chalklab.models.scoring import Scorer

# Multiplying out (x − μ)² loses about (μ/σ)² ulps. Past this μ/σ we subtract first.
SHARP = 1e3
EXTREME = 1e50  # in units beyond this, or below its inverse, squares could leave the float range
FARTHEST = 1e100  # a query beyond this distance is decided already


def class_moments(X: Floats, codes: Indices, counts: Indices) -> tuple[Floats, Floats]:
    """Return each class's means and standard deviations, both (classes, features). Refuse NaN."""
    classes = np.arange(len(counts))[:, None]
    _, unit = rough_scale(X, sample_rows=32)
    rescale = _is_extreme(unit).any()

    def about(centres: Floats) -> tuple[Floats, Floats]:
        def totals(rows: slice) -> Floats:
            members = (codes[rows] == classes).astype(float)
            check_finite(X[rows])
            gaps = centres.take(codes[rows], axis=0)
            np.subtract(X[rows], gaps, out=gaps)
            if rescale:
                gaps /= unit
            return np.array([members @ gaps, members @ np.square(gaps, out=gaps)])

        size = block_rows(X.shape[1] + len(counts))
        shifts, squares = sum_blocks(totals, len(X), size) / counts[:, None]
        stds = np.sqrt(np.maximum(squares - shifts**2, 0))
        return (shifts * unit, stds * unit) if rescale else (shifts, stds)

    # Measured from one of its own rows, a constant class has exactly zero variance.
    member = np.empty(len(counts), dtype=np.intp)
    member[codes] = np.arange(len(X))
    shifts, stds = about(X[member])
    means = X[member] + shifts
    if (np.abs(shifts) > 10 * stds).any():  # that row was an outlier, and has cost digits
        shifts, stds = about(means)
        means += shifts
    if not np.isfinite(stds).all():
        raise ChalklabError(
            "A feature has a value so far from the rest that its variance overflows."
        )
    return means, stds


def gaussian_scorer(priors: Floats, means: Floats, stds: Floats) -> Scorer:
    """Return a function that gives log P(class) + log p(x | class), less a constant per row."""
    used = stds[0] > 0
    centre, stds = means[0], np.where(used, stds, 1)
    gaps = means - centre
    tight = np.maximum(np.abs(gaps), stds.max(axis=0)) > SHARP * stds
    direct = used & (tight | _is_extreme(stds)).any(axis=0)
    precisions = np.where(used & ~direct, stds, np.inf) ** -2
    linear = gaps * precisions
    constant = np.log(priors) - (np.log(stds) + gaps * linear / 2).sum(axis=1)
    # What all classes share cancels in the posterior. Left in, it would drown the rest.
    quadratic = (precisions.min(axis=0) - precisions) / 2

    def score(X: Floats) -> Floats:
        z = X - centre
        z.clip(-FARTHEST, FARTHEST, out=z)
        scores = linear @ z.T
        scores += quadratic @ np.square(z, out=z).T
        if direct.any():
            distances = squared_distances(X[:, direct], means[:, direct], stds[:, direct])
            scores -= (distances - distances.min(axis=0)) / 2
        scores += constant[:, None]
        return scores

    return score


def squared_distances(X: Floats, means: Floats, stds: Floats) -> Floats:
    """Return Σⱼ ((xⱼ − μ) / σ)², (classes, rows)."""
    distances = np.empty((len(means), len(X)))
    for row, mean, std in zip(distances, means, stds, strict=True):
        with np.errstate(over="ignore"):
            z = ((X - mean) / std).clip(-FARTHEST, FARTHEST)
        np.einsum("ij,ij->i", z, z, out=row)
    return distances


def _is_extreme(unit: Floats) -> NDArray[np.bool_]:
    return (unit > EXTREME) | (unit < 1 / EXTREME)
