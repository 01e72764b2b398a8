"""Small numerical tools that the estimators share."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import assert_all_finite

from chalklab.arrays import Floats
from chalklab.parallel import map_blocks

BLOCK_NUMBERS = 2**17  # a megabyte, which stays in a core's cache
THREAD_WORTHY = 2**22  # multiplications; a smaller product ends before a thread has started
SAMPLE_ROWS = 256


def block_rows(width: int) -> int:
    """Return how many rows of `width` numbers to work on at a time."""
    return max(64, BLOCK_NUMBERS // width)


def sum_blocks(work: Callable[[slice], Any], rows: int, size: int) -> Any:
    """Return the sum of `work` over blocks of `size` rows, holding few results at a time."""

    def run(span: slice) -> Any:
        starts = range(span.start, span.stop, size)
        return sum(work(slice(start, min(start + size, span.stop))) for start in starts)

    return sum(map_blocks(run, rows, size * max(2, -(-rows // (16 * size)))))


def map_rows(
    work: Callable[[Any], NDArray[Any]], X: Any, width: int, passes: int = 1
) -> NDArray[Any]:
    """Join work(block) over blocks of dense or sparse rows.

    The work holds `width` numbers for each row, and multiplies each of them `passes` times.
    """
    rows, size = X.shape[0], block_rows(width)
    if rows * width * passes > THREAD_WORTHY:
        return np.concatenate(map_blocks(lambda part: work(_rows_of(X, part)), rows, 2 * size))
    if rows <= size or sparse.issparse(X):
        return work(X)
    return np.concatenate([work(X[start : start + size]) for start in range(0, rows, size)])


def _rows_of(X: Any, rows: slice) -> Any:
    if not sparse.issparse(X):
        return X[rows]
    ends = X.indptr[rows.start : rows.stop + 1]  # SciPy's slicing would test every entry's column
    entries = slice(ends[0], ends[-1])
    parts = X.data[entries], X.indices[entries], ends - ends[0]
    return sparse.csr_array(parts, shape=(len(ends) - 1, X.shape[1]))


def check_finite(block: Any) -> None:
    """Refuse NaN and infinity. On a block that is about to be used, this is almost free."""
    values = block.data if sparse.issparse(block) else block
    if not _surely_finite(values):
        assert_all_finite(values, input_name="X")


def checked_by_result(work: Callable[[Any], Floats], block: Any) -> Floats:
    """Refuse NaN and infinity without reading the block twice, for `work` that passes them on."""
    with np.errstate(invalid="ignore"):
        result = work(block)
    if not _surely_finite(result):
        check_finite(block)
    return result


def _surely_finite(array: Floats) -> bool:
    values = array.ravel(order="K")
    return math.isfinite(np.vdot(values, values))


def rough_scale(X: Floats, sample_rows: int = SAMPLE_ROWS) -> tuple[Floats, Floats]:
    """Return an origin and a unit for each feature, from evenly spaced rows.

    The origin is a median, so a constant feature becomes exactly zero and an outlier moves
    nothing. The unit is a power of two, so dividing by it rounds nothing.
    """
    sample = np.sort(X[:: max(1, len(X) // sample_rows)], axis=0)
    low, high = sample[(len(sample) - 1) // 2], sample[len(sample) // 2]
    with np.errstate(over="ignore", invalid="ignore"):  # callers refuse what is not finite
        origin, extent = low + (high - low) / 2, sample[-1] - sample[0]
    return origin, np.ldexp(1.0, np.frexp(np.where(extent > 0, extent, origin))[1] - 1)


def softmax(scores: Floats) -> Floats:
    """Return exp(s) / Σ exp(s) along the first axis. Taking off the largest prevents overflow.

    >>> softmax(np.array([1000.0, 1000.0]))
    array([0.5, 0.5])
    """
    powers = np.array(scores, dtype=np.float64, order="C")
    powers -= powers.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers


def log_softmax(scores: Floats) -> Floats:
    """Return the logarithm of `softmax`, finite even where the probability underflows."""
    shifted = scores - scores.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def conjugate_gradients(
    multiply: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    target: Floats,
    accuracy: float,
    max_steps: int,
    separate_rows: bool = False,
) -> tuple[Floats, bool]:
    """Solve multiply(x) = target, and say whether the residual shrank by the factor `accuracy`.

    SciPy's version takes one vector. Here x is a matrix, and with `separate_rows` each row is a
    system of its own, so that one pass over the data serves them all.
    """

    def dot(a: Floats, b: Floats) -> Floats:
        products = np.einsum("ij,ij->i", a, b)[:, None]
        return products if separate_rows else products.sum()

    def ratio(a: Floats, b: Floats) -> Floats:
        return a / np.where(b > 0, b, np.inf)

    solution, residual = np.zeros_like(target), target.copy(order="K")
    direction = precondition(residual).copy(order="K")
    size = dot(residual, direction)
    goal = accuracy**2 * size
    for _ in range(max_steps):
        if np.all(size <= goal):
            break
        image = multiply(direction)
        length = ratio(size, dot(direction, image))
        image *= length
        residual -= image
        solution += np.multiply(direction, length, out=image)
        preferred = precondition(residual)
        size, previous = dot(residual, preferred), size
        direction *= ratio(size, previous)
        direction += preferred
    return solution, bool(np.all(size <= goal))
