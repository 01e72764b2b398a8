"""Three exact ways to find the points nearest to a query, each the fastest somewhere.

`nearest(queries, width)` returns the measured values and the points' positions, both of shape
(queries, width) and nearest first. None of them holds more than a fixed block of distances.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree

from chalklab.arrays import Floats, Indices
from chalklab.models._search.distances import Distance, Minkowski
from chalklab.models._solvers.blocks import block_rows
from chalklab.parallel import map_blocks, one_openmp_thread

Found = tuple[Floats, Indices]

PYKDTREE_WIDTH = 128  # its time grows as the square of the number of neighbours
TILE_NUMBERS = 2**19  # coordinates that are filtered at once, so that they stay in the cache
TILE_SCORES = 2**20
MAX_CANDIDATES = 2**19
MIN_BUCKETS = 512  # NumPy is slow along a shorter axis


def choose_search(points: Floats, distance: Distance) -> "Search":
    """Pick by shape. A tree prunes well only while points far outnumber its 2ᵈ corners."""
    count, features = points.shape
    if not isinstance(distance, Minkowski) or distance.p < 1:
        return BruteForce(points, distance)
    if distance.p == 2 and features > max(4, np.log2(count) - 8):
        return FilterAndRefine(points, distance, np.float32)
    if distance.p != 2 and features > max(4, np.log2(count) - 2):
        return BruteForce(points, distance)
    return TreeSearch(points, distance)


class Search(ABC):
    """The points to search among, and what every algorithm offers."""

    def __init__(self, points: Floats, distance: Distance) -> None:
        self.points = points
        self.distance = distance

    @abstractmethod
    def nearest(self, queries: Floats, width: int) -> Found: ...

    @abstractmethod
    def first_width(self, k: int) -> int:
        """Return how many points to ask for. The dearer a second search, the more to spare."""

    def query_order(self, queries: Floats) -> Indices:
        """Return the order in which the queries are answered fastest."""
        return np.arange(len(queries))

    def _redo_extremes(self, queries: Floats, values: Floats, found: Indices, p: float) -> Found:
        """Use brute force for the queries whose p-th powers overflowed or underflowed."""
        wrong = ~np.isfinite(values[:, -1])
        least = 1e-290 ** (1 / p) if p < np.inf else 0
        if values[:, 0].min() < least:
            query, place = np.nonzero(values < least)
            wrong[query[(queries[query] != self.points[found[query, place]]).any(axis=1)]] = True
        if wrong.any():
            exact = BruteForce(self.points, self.distance)
            values[wrong], found[wrong] = exact.nearest(queries[wrong], values.shape[1])
        return values, found


class BruteForce(Search):
    """Measures the distance to every point. It works for any distance and any magnitude."""

    def first_width(self, k: int) -> int:
        return 4 * k + 32

    def nearest(self, queries: Floats, width: int) -> Found:
        step = block_rows(len(self.points), fewest=1)
        return _joined([self._search(part, width) for part in _parts(queries, step)])

    def _search(self, queries: Floats, width: int) -> Found:
        table = self.distance.table(queries, self.points)
        found = np.argpartition(table, width - 1, axis=1)[:, :width]
        return _nearest_first(np.take_along_axis(table, found, axis=1), found, width)


class TreeSearch(Search):
    """A k-d tree, for few features and p ≥ 1.

    pykdtree's is nearly twice as quick as SciPy's, but it knows only p = 2.
    """

    def __init__(self, points: Floats, distance: Minkowski) -> None:
        super().__init__(points, distance)
        self.p = distance.p
        self.tree: Any = KDTree(points, leafsize=24) if self.p == 2 else self._scipy_tree

    @cached_property
    def _scipy_tree(self) -> cKDTree:
        return cKDTree(self.points, balanced_tree=False, compact_nodes=False)

    def first_width(self, k: int) -> int:
        return k + 1

    def query_order(self, queries: Floats) -> Indices:
        """Order many queries by the cells of a coarse grid, so that each finds its nodes cached."""
        if min(len(self.points), len(queries)) <= 2**12:
            return super().query_order(queries)
        columns = queries.T[:4]
        bits = 16 // len(columns)
        cell = np.zeros(len(queries), np.uint16)
        for column in columns:
            sample = column[:: len(column) // 256]
            low, high = np.quantile(sample, [0.01, 0.99], method="nearest")
            with np.errstate(all="ignore"):  # any order is correct
                step = np.clip((column - low) * (2**bits / (high - low)), 0, 2**bits - 1)
                cell = cell << bits | step.astype(np.uint16)
        return np.argsort(cell, kind="stable")

    def nearest(self, queries: Floats, width: int) -> Found:
        if self.p == 2 and width <= PYKDTREE_WIDTH:
            with one_openmp_thread():
                values, found = self.tree.query(queries, width)
            values[found >= len(self.points)] = np.inf  # its sign that the squares overflowed
        else:
            values, found = self._scipy_tree.query(queries, width, p=self.p)
        found = found.astype(np.intp, copy=False).reshape(-1, width)
        return self._redo_extremes(queries, values.reshape(-1, width), found, self.p)


class FilterAndRefine(Search):
    """Euclidean search in many dimensions: a matrix product filters, and differences refine.

    The score |x|² − 2q·x orders points as |q − x|² does and takes one fast product, but it loses
    digits to cancellation. So it only rules out the points that are too far even at its worst
    error, and the few that remain are measured properly.
    """

    def __init__(self, points: Floats, distance: Minkowski, precision: type) -> None:
        super().__init__(points, distance)
        count, features = points.shape
        self.centre = np.median(points[:: max(1, count // 64)], axis=0)
        self.unit = max(points.max() / 2 - points.min() / 2, np.finfo(float).tiny)
        # Shuffled, so that the first tile is a fair sample and sets a tight limit for the rest.
        self.order = np.random.default_rng(0).permutation(count)
        self.tile = max(1024, TILE_NUMBERS // features)
        self.rows: np.ndarray = np.empty((count, features + 1), precision)  # x, then |x|²

        def fill(part: slice) -> None:
            self.rows[part, :-1], self.rows[part, -1] = self._centred(points[self.order[part]])

        map_blocks(fill, count, block_rows(features))

    def first_width(self, k: int) -> int:
        return k + 2

    def nearest(self, queries: Floats, width: int) -> Found:
        step = TILE_SCORES // min(self.tile, len(self.points))
        step = max(1, min(step, 512, MAX_CANDIDATES // (16 * width)))
        return _joined([self._search(part, width) for part in _parts(queries, step)])

    @cached_property
    def _fallback(self) -> Search:
        """The search for data that this precision cannot resolve, such as far-apart clusters."""
        if self.rows.dtype == np.float32:
            return FilterAndRefine(self.points, Minkowski(2), np.float64)
        return BruteForce(self.points, self.distance)

    def _centred(self, rows: Floats) -> tuple[Floats, Floats]:
        centred = (rows - self.centre) / self.unit
        return centred, np.einsum("ij,ij->i", centred, centred)

    def _search(self, queries: Floats, width: int) -> Found:
        candidates = self._candidates(queries, width)
        if candidates is None:
            return self._fallback.nearest(queries, width)
        return self._refine(queries, *candidates, width)

    def _refine(self, queries: Floats, query: Indices, point: Indices, width: int) -> Found:
        """Measure the candidate pairs, which are sorted by query, and keep the nearest."""
        step = block_rows(2 * queries.shape[1])
        squares = []
        for some_queries, some_points in zip(_parts(query, step), _parts(point, step), strict=True):
            gaps = self.points.take(some_points, axis=0)
            gaps -= queries.take(some_queries, axis=0)
            squares.append(np.einsum("ij,ij->i", gaps, gaps))
        counts = np.bincount(query)
        filled = np.arange(counts.max()) < counts[:, None]
        values, found = np.full(filled.shape, np.inf), np.zeros(filled.shape, np.intp)
        values[filled], found[filled] = np.sqrt(np.concatenate(squares)), point
        return self._redo_extremes(queries, *_nearest_first(values, found, width), p=2)

    def _candidates(self, queries: Floats, width: int) -> tuple[Indices, Indices] | None:
        """Return (query, point) pairs that include the nearest, or None if there are too many.

        Points are dealt into buckets. The `width` best buckets hold `width` different points, so
        the worst of their best scores limits the score of any point that is wanted.
        """
        centred, norms = self._centred(queries)
        if not norms.max() < np.finfo(self.rows.dtype).max / 16:
            return None
        factors = np.ones((len(queries), self.rows.shape[1]), self.rows.dtype)
        factors[:, :-1] = -2 * centred
        buckets = min(max(MIN_BUCKETS, 8 * width), len(self.rows))
        tile = max(1, self.tile // buckets) * buckets
        kept, total = [], 0
        for number, rows in enumerate(_parts(self.rows, tile)):
            scores = factors @ rows.T
            if number == 0:
                dealt = scores[:, : len(rows) // buckets * buckets]
                best = dealt.reshape(len(queries), -1, buckets).min(axis=1)
            if number.bit_count() <= 1:  # at tiles 0, 1, 2, 4, 8, …, as it tightens ever less
                limit = self._limit(best, norms, width)
            passed = np.flatnonzero(scores <= limit[:, None])
            if (total := total + len(passed)) > MAX_CANDIDATES:
                return None
            (query, column), score = np.divmod(passed, len(rows)), scores.take(passed)
            if number > 0:
                np.minimum.at(best.ravel(), query * buckets + column % buckets, score)
            kept.append((query, column + number * tile, score))
        query, row, score = map(np.concatenate, zip(*kept, strict=True))
        if len(kept) > 1:  # the early tiles had a looser limit than the final one
            passed = np.flatnonzero(score <= self._limit(best, norms, width)[query])
            passed = passed[np.argsort(query[passed], kind="stable")]
            query, row = query[passed], row[passed]
        return query, self.order[row]

    def _limit(self, best: np.ndarray, norms: Floats, width: int) -> np.ndarray:
        """Return the highest score that one of a query's `width` nearest points can have.

        At distance D a score is off by at most γ(|q| + |x|)² ≤ γ(8|q|² + 2D²), where γ is the
        relative error of a dot product. That counts twice: for the limit and for the point.
        """
        precision = np.finfo(best.dtype)
        gamma = (self.rows.shape[1] + 8) * float(precision.eps) / 2
        score = np.partition(best, width - 1, axis=1)[:, width - 1]
        error = gamma * (8 * norms + 2 * np.abs(score + norms) + precision.tiny / precision.eps**2)
        return (score + 2 * error / max(1 - 2 * gamma, gamma)).astype(best.dtype)


def _parts(array: np.ndarray, rows: int) -> list[np.ndarray]:
    return [array[start : start + rows] for start in range(0, len(array), rows)]


def _joined(parts: list[Found]) -> Found:
    values, found = zip(*parts, strict=True)
    return np.concatenate(values), np.concatenate(found)


def _nearest_first(values: Floats, found: Indices, width: int) -> Found:
    order = np.argsort(values, axis=1)[:, :width]
    return np.take_along_axis(values, order, axis=1), np.take_along_axis(found, order, axis=1)
