"""Each query's neighbourhood, complete with every point that ties for its last place."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklab.arrays import Floats, Indices
from chalklab.models._search.algorithms import choose_search
from chalklab.models._search.distances import Custom, Distance
from chalklab.models._solvers.blocks import BLOCK_NUMBERS, block_rows
from chalklab.parallel import map_blocks, thread_count

MIN_PARALLEL_WORK = 2**21  # multiplications; a smaller job ends before a thread has started


@dataclass(frozen=True)
class Neighbours:
    """The points around some queries, nearest first, in arrays of shape (points, queries).

    Equidistant points form a tie group. `before` counts the training rows in nearer groups, and
    `group` those in the point's own.
    """

    queries: Floats  # (queries, features)
    points: Indices
    values: Floats  # what the distance measured
    rows: Floats  # training rows at the point
    before: Floats
    group: Floats
    no_ties: bool  # every group is a single row

    def weights(self, k: int) -> tuple[Floats, Floats]:
        """Share k places among the nearest points. Return the weights and each query's total.

        A group of s rows that is left r < s places gives r/s to each row. Weights are multiplied
        by the last group's s, which makes them whole numbers and their sums exact. Trailing points
        that no query uses are left off.
        """
        if self.no_ties:
            return self.rows[:k], np.full(self.rows.shape[1], float(k))
        used = np.count_nonzero(self.before.min(axis=1) < k)
        left, group = k - self.before[:used], self.group[:used]
        last = (group * ((left > 0) & (left <= group))).max(axis=0)
        return np.clip(left, 0, group) * last / group * self.rows[:used], k * last

    def of(self, chosen: Indices) -> "Neighbours":
        """Keep only some of the queries."""
        arrays: tuple[NDArray, ...] = self.points, self.values, self.rows, self.before, self.group
        points, values, rows, before, group = (array.take(chosen, axis=1) for array in arrays)
        return Neighbours(self.queries[chosen], points, values, rows, before, group, self.no_ties)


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
        # The width is the number of points asked for: more than k, to see whether the kth ties.
        width = min(self._search.first_width(k), len(self.points))
        share = math.ceil(len(queries) / thread_count())  # each thread gets equally many blocks
        block = math.ceil(share / math.ceil(share * max(width, size) / BLOCK_NUMBERS))
        order = self._search.query_order(queries)

        def work(part: slice) -> list[tuple[Indices, NDArray]]:
            # A distance may overflow, and the search then finds it in another way.
            with np.errstate(over="ignore", invalid="ignore"):
                found = self._complete(queries, order[part], k, width, block)
                return [(positions, np.asarray(answer(near))) for positions, near in found]

        small = len(queries) * (self.points.size + 1000) < MIN_PARALLEL_WORK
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
        """Search, and search wider for the queries whose last tie group may be incomplete."""
        step = min(block, block_rows(width, fewest=1))
        for start in range(0, len(todo), step):
            positions = todo[start : start + step]
            near = self._neighbours(queries.take(positions, axis=0), width)
            truncated = near.before[-1] < k
            if width == len(self.points) or not truncated.any():
                yield positions, near
                continue
            if not truncated.all():
                yield positions[~truncated], near.of(np.flatnonzero(~truncated))
            wider = min(4 * width, len(self.points))
            yield from self._complete(queries, positions[truncated], k, wider, block)

    def _neighbours(self, queries: Floats, width: int) -> Neighbours:
        by_query = self._search.nearest(queries, width)
        # With queries along the last axis, NumPy's inner loops are long.
        values, found = by_query[0].T.copy(), by_query[1].T.copy()
        tied = self.distance.ties(queries, self.points, found, values)
        with_ties = np.flatnonzero(tied.any(axis=0))
        if not (self._has_copies or len(with_ties)):
            ones = np.ones(found.shape)
            before = ones * np.arange(width)[:, None]
            return Neighbours(queries, found, values, ones, before, ones, no_ties=True)
        rows = self.rows.take(found)
        before, group = np.cumsum(rows, axis=0) - rows, rows.copy()
        if len(with_ties):
            points, before[:, with_ties], group[:, with_ties] = self._tie_groups(
                found[:, with_ties].T, tied[:, with_ties].T
            )
            found[:, with_ties], rows[:, with_ties] = points, self.rows[points]
        return Neighbours(queries, found, values, rows, before, group, no_ties=False)

    def _tie_groups(
        self, found: Indices, tied: NDArray[np.bool_]
    ) -> tuple[Indices, Floats, Floats]:
        """Return `points`, `before` and `group`, given arrays with one query in each row."""
        is_first = np.ones(found.shape, bool)
        is_first[:, 1:] = ~tied
        number = np.cumsum(is_first).reshape(found.shape) - 1
        sizes = np.bincount(number.ravel(), self.rows[found].ravel())
        before = (np.cumsum(sizes) - sizes)[number]
        # A fixed order within a group makes sums round alike however the points were found.
        offset = number * len(self.points)
        points = np.sort(offset + found, axis=1) - offset
        return points.T, (before - before[:, :1]).T, sizes[number].T
