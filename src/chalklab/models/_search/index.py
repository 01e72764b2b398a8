"""Each query's neighbourhood, complete with every point that ties for its last place."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklab.arrays import Floats, Indices
from chalklab.models._search.algorithms import Tree, choose_search
from chalklab.models._search.distances import Custom, Distance
from chalklab.models._solvers.blocks import BLOCK_NUMBERS
from chalklab.parallel import map_blocks, thread_count

THREAD_WORTHY = 2**21  # multiplications; a smaller job ends before a thread has started


@dataclass(frozen=True)
class Neighbours:
    """The points around some queries, nearest first, in arrays of shape (points, queries).

    Equidistant points form a shell. `before` counts the training rows in nearer shells, and
    `shell` those in the point's own.
    """

    queries: Floats  # (queries, features)
    points: Indices
    values: Floats  # what the distance measured
    rows: Floats  # training rows at the point
    before: Floats
    shell: Floats
    plain: bool  # every shell is a single row

    def weights(self, k: int) -> tuple[Floats, Floats]:
        """Share k places among the nearest points. Return the weights and each query's total.

        A shell of s rows that is left r < s places gives r/s to each row. Weights are multiplied
        by the last shell's s, which makes them whole numbers and their sums exact. Trailing points
        that no query uses are left off.
        """
        if self.plain:
            return self.rows[:k], np.full(self.rows.shape[1], float(k))
        used = np.count_nonzero(self.before.min(axis=1) < k)
        left, shell = k - self.before[:used], self.shell[:used]
        last = (shell * ((left > 0) & (left <= shell))).max(axis=0)
        return np.clip(left, 0, shell) * last / shell * self.rows[:used], k * last

    def of(self, chosen: Indices) -> "Neighbours":
        """Keep only some of the queries."""
        arrays: tuple[NDArray, ...] = self.points, self.values, self.rows, self.before, self.shell
        points, values, rows, before, shell = (array.take(chosen, axis=1) for array in arrays)
        return Neighbours(self.queries[chosen], points, values, rows, before, shell, self.plain)


class NeighbourIndex:
    """Distinct training points, each standing for `rows` rows, ready to be searched."""

    def __init__(self, points: Floats, rows: Indices, distance: Distance) -> None:
        self.points = points
        self.rows = rows.astype(float)
        self.distance = distance
        self._has_copies = bool(rows.max() > 1)
        with np.errstate(over="ignore"):
            self._search = choose_search(points, distance)

    def map(
        self, answer: Callable[[Neighbours], ArrayLike], queries: Floats, k: int, size: int = 1
    ) -> NDArray:
        """Return answer(the k nearest) for all queries, worked out in blocks on several threads.

        An answer has its queries along the second axis, and holds `size` numbers for each.
        """
        width = min(self._search.first_width(k), len(self.points))
        share = math.ceil(len(queries) / thread_count())  # each thread gets equally many blocks
        block = math.ceil(share / math.ceil(share * max(width, size) / BLOCK_NUMBERS))
        order = np.arange(len(queries))
        if isinstance(self._search, Tree) and len(self.points) > 2**12 and len(queries) > 2**12:
            order = _local_order(queries)

        def work(part: slice) -> list[tuple[Indices, NDArray]]:
            # A distance may overflow, and the search then finds it in another way.
            with np.errstate(over="ignore", invalid="ignore"):
                found = self._complete(queries, order[part], k, width, block)
                return [(positions, np.asarray(answer(near))) for positions, near in found]

        small = len(queries) * (self.points.size + 1000) < THREAD_WORTHY
        serial = small or isinstance(self.distance, Custom)  # a function may not be thread-safe
        blocks = map_blocks(work, len(queries), len(queries) if serial else block)
        example = blocks[0][0][1]
        answers = np.empty((len(example), len(queries), *example.shape[2:]), example.dtype)
        for positions, some in chain.from_iterable(blocks):
            answers[:, positions] = some
        return answers

    def _complete(
        self, queries: Floats, todo: Indices, k: int, width: int, block: int
    ) -> Iterator[tuple[Indices, Neighbours]]:
        """Search, and search wider for the queries whose last shell may have been cut short."""
        step = max(1, min(block, BLOCK_NUMBERS // width))
        for start in range(0, len(todo), step):
            positions = todo[start : start + step]
            near = self._neighbours(queries.take(positions, axis=0), width)
            cut = near.before[-1] < k
            if width == len(self.points) or not cut.any():
                yield positions, near
                continue
            if not cut.all():
                yield positions[~cut], near.of(np.flatnonzero(~cut))
            wider = min(4 * width, len(self.points))
            yield from self._complete(queries, positions[cut], k, wider, block)

    def _neighbours(self, queries: Floats, width: int) -> Neighbours:
        by_query = self._search.nearest(queries, width)
        # With queries along the last axis, NumPy's inner loops are long.
        values, found = by_query[0].T.copy(), by_query[1].T.copy()
        tied = self.distance.ties(queries, self.points, found, values)
        with_ties = np.flatnonzero(tied.any(axis=0))
        if not (self._has_copies or len(with_ties)):
            ones = np.ones(found.shape)
            before = ones * np.arange(width)[:, None]
            return Neighbours(queries, found, values, ones, before, ones, True)
        rows = self.rows.take(found)
        before, shell = np.cumsum(rows, axis=0) - rows, rows.copy()
        if len(with_ties):
            points, before[:, with_ties], shell[:, with_ties] = self._shells(
                found[:, with_ties].T, tied[:, with_ties].T
            )
            found[:, with_ties], rows[:, with_ties] = points, self.rows[points]
        return Neighbours(queries, found, values, rows, before, shell, False)

    def _shells(self, found: Indices, tied: NDArray[np.bool_]) -> tuple[Indices, Floats, Floats]:
        """Return `points`, `before` and `shell`, given arrays with one query in each row."""
        opens = np.ones(found.shape, bool)
        opens[:, 1:] = ~tied
        number = np.cumsum(opens).reshape(found.shape) - 1
        sizes = np.bincount(number.ravel(), self.rows[found].ravel())
        before = (np.cumsum(sizes) - sizes)[number]
        # A fixed order within a shell makes sums round alike however the points were found.
        offset = number * len(self.points)
        points = np.sort(offset + found, axis=1) - offset
        return points.T, (before - before[:, :1]).T, sizes[number].T


def _local_order(queries: Floats) -> Indices:
    """Order queries by the cells of a coarse grid, since a tree answers similar queries faster."""
    columns = queries.T[:4]
    bits = 16 // len(columns)
    cell = np.zeros(len(queries), np.uint16)
    for column in columns:
        low, high = np.quantile(column[:: len(column) // 256], [0.01, 0.99], method="nearest")
        with np.errstate(all="ignore"):  # any order is correct
            step = np.clip((column - low) * (2**bits / (high - low)), 0, 2**bits - 1)
            cell = cell << bits | step.astype(np.uint16)
    return np.argsort(cell, kind="stable")


def distinct_rows(X: Floats, labels: Indices | None = None) -> tuple[Floats, Indices]:
    """Return the distinct rows in lexicographic order, and each row's position among them.

    Rows with different `labels` stay apart. This is `np.unique(axis=0)`, many times faster.
    """
    order = np.argsort(X[:, 0])
    first = X[order, 0]
    same = first[1:] == first[:-1]
    opens = np.ones(len(X), bool)
    if X.shape[1] == 1 and labels is None:
        opens[1:] = ~same
    elif same.any():
        unsettled = np.flatnonzero(np.append(same, False) | np.append(False, same))
        rows = order[unsettled]
        keys = _sort_keys(X, labels, rows)
        by_key = np.argsort(keys)
        order[unsettled], keys = rows[by_key], keys[by_key]
        opens[unsettled[1:]] = keys[1:] != keys[:-1]
        del keys
    position = np.empty(len(X), np.intp)
    position[order] = np.cumsum(opens) - 1
    points = X.take(order[opens], axis=0)
    points += 0.0  # −0 becomes 0
    return points, position


def find_rows(distinct: Floats, X: Floats) -> Indices:
    """Return each row's position among rows from `distinct_rows`, or −1 if it is not there."""
    known, asked = (
        rows[:, 0] if X.shape[1] == 1 else _sort_keys(rows, None, np.arange(len(rows)))
        for rows in (distinct, X)
    )
    places = known[:-1].searchsorted(asked)
    return np.where(known.take(places) == asked, places, -1)


def _sort_keys(X: Floats, labels: Indices | None, rows: Indices) -> NDArray[np.bytes_]:
    """Spell rows as byte strings that sort as their numbers do."""
    numbers = np.empty((len(rows), X.shape[1] + 1))
    np.add(X[rows], 0.0, out=numbers[:, :-1])
    numbers[:, -1] = 0 if labels is None else labels[rows]
    bits = numbers.view(np.int64)
    bits ^= bits >> 63 | np.iinfo(np.int64).min  # flip the sign, and all of a negative number
    return bits.astype(">i8").view(f"S{8 * bits.shape[1]}").ravel()
