"""Gaussian kernels a block of rows at a time, and the search for their bandwidth."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.linalg import row_norms
from chalklab.parallel import map_blocks

BLOCK_CELLS = 2**16
MAX_SCORED = 4_000  # rows whose leave-one-out error is measured while searching
WIDEST = 16.0  # standard deviations; any wider kernel gives the plain mean
MAX_HALVINGS = 20  # of h² in a row, since each doubles the rounding error
NEGLIGIBLE = -300.0  # an exponent below which nothing changes but the speed


def map_kernel(
    work: Callable[[Floats], Floats], X: Floats, queries: Floats | None, bandwidths: Floats
) -> Floats:
    """Join work(K) over blocks of queries, where K is (queries, rows) and peaks at 1 in each row.

    Without `queries`, the rows of X are the queries and each gives itself no weight.
    """
    centre = X.min(axis=0)
    bandwidths = np.maximum(bandwidths, 1e-100 * (X.max(axis=0) - centre))  # squares stay finite
    points = (X - centre) / bandwidths
    targets = points if queries is None else (queries - centre) / bandwidths

    def block(rows: slice) -> Floats:
        own = np.arange(rows.start, rows.stop) if queries is None else None
        return work(_kernel(_distances(targets[rows], points, own), 1.0))

    return np.concatenate(map_blocks(block, len(targets), _block_rows(X)))


def best_bandwidths(X: Floats, y: Floats) -> Floats:
    """Return the multiple of each feature's deviation that has the least leave-one-out error."""
    order = np.lexsort([y, *X.T])  # so that the scored rows do not depend on the order of the rows
    X, y = X[order] - X.min(axis=0), y[order] - y.mean()
    deviations = row_norms((X - X.mean(axis=0)).T) / len(X) ** 0.5
    deviations[deviations == 0] = 1
    if len(y) < 3 or np.ptp(y) == 0 or not X.any():
        return WIDEST * deviations
    points, y_and_ones = X / deviations, np.column_stack([y / np.ptp(y), np.ones(len(y))])
    scored = np.linspace(0, len(y) - 1, min(len(y), MAX_SCORED)).round().astype(np.intp)

    def errors(widths: Floats, halvings: int) -> Floats:
        """Return the error at each width and at each halving of its square."""

        def block(rows: slice) -> Floats:
            own = scored[rows]
            distances = _distances(points[own], points, own)
            sums = np.empty((len(widths), halvings + 1, len(own), 2))
            for width, by_halving in zip(widths, sums, strict=True):
                K = _kernel(distances, width)
                for step, out in enumerate(by_halving):
                    np.matmul(K, y_and_ones, out=out)
                    if step < halvings:
                        K *= K  # halves h² at a tenth of the cost of exp
                    if step % 2:
                        K += 1e-70  # keeps clear of subnormal numbers, which are very slow
            return np.square(y_and_ones[own, 0] - sums[..., 0] / sums[..., 1]).sum(axis=-1).ravel()

        return np.sum(map_blocks(block, len(scored), _block_rows(X)), axis=0)

    # Halve h² from the widest down to the gaps between rows, however far a few rows lie.
    gaps = row_norms(np.diff(points, axis=0))
    narrowest = min(np.median(gaps[gaps > 0]) / 4, 0.01)
    steps = math.ceil(2 * math.log2(WIDEST / narrowest))
    # Each run of halvings starts from a kernel computed afresh.
    runs = math.ceil(steps / MAX_HALVINGS)
    run_length = math.ceil(steps / runs)
    widths = WIDEST * 2 ** (-np.arange(runs * run_length) / 2)
    width = widths[first_minimum(errors(widths[::run_length], run_length - 1))]
    for factor in (2**0.5, 2**0.125):  # each round looks closer, between the best one's neighbours
        widths = width * factor ** np.linspace(0.75, -0.75, 7)
        width = widths[first_minimum(errors(widths, 0))]
    return width * deviations


def first_minimum(errors: Floats) -> int:
    """Return the first candidate that is best within rounding, so that rounding never decides."""
    return int(np.argmax(errors <= errors.min() * (1 + 1e-7) + 1e-20))


def _distances(queries: Floats, points: Floats, own: Indices | None) -> Floats:
    """Return squared distances less each query's least, so that a far query never gives 0 / 0."""
    distances = cdist(queries, points, "sqeuclidean")
    if own is not None:
        distances[np.arange(len(own)), own] = np.inf
    distances -= distances.min(axis=1, keepdims=True)
    return distances


def _kernel(distances: Floats, width: float) -> Floats:
    K = distances * (-0.5 / width**2)
    return np.exp(np.maximum(K, NEGLIGIBLE, out=K), out=K)


def _block_rows(X: Floats) -> int:
    return max(1, BLOCK_CELLS // len(X))
