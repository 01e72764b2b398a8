"""The lecture's distances, and when two of them are equal but for rounding."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from chalklab.arrays import Floats
from chalklab.errors import SettingError
from chalklab.models._solvers.blocks import block_rows

# Distances this close are equal. It leaves room for the rounding of earlier steps, such as scaling.
RELATIVE_TOLERANCE = 2.0**-40


class Distance(ABC):
    """A distance, computed as any increasing function of itself: see `reported`."""

    @abstractmethod
    def table(self, queries: Floats, points: Floats) -> Floats:
        """Measure from every query to every point. The shape is (queries, points)."""

    def reported(self, values: Floats) -> Floats:
        """Turn measured values into the distances that a user expects."""
        return values

    def ties(self, queries: Floats, points: Floats, found: NDArray, values: Floats) -> NDArray:
        """Say which of each query's neighbours are as near as the one before.

        `found` and `values` have shape (neighbours, queries), nearest first. The answer has one
        row fewer.
        """
        return values[1:] * (1 - RELATIVE_TOLERANCE) <= values[:-1]


class Hamming(Distance):
    """The number of features that differ."""

    def table(self, queries: Floats, points: Floats) -> Floats:
        return np.rint(cdist(queries, points, "hamming") * points.shape[1])


@dataclass(frozen=True)
class Custom(Distance):
    """A user's function of two rows."""

    function: Callable[[Floats, Floats], float]

    def table(self, queries: Floats, points: Floats) -> Floats:
        values = cdist(queries, points, self.function)
        if np.isnan(values).any():
            raise SettingError("distance", "must return a number, not NaN")
        # A formula such as 1 − cos can round to just below zero.
        if values.min() < -RELATIVE_TOLERANCE:
            raise SettingError("distance", f"must not be negative, but gave {values.min():g}")
        return np.maximum(values, 0)


@dataclass(frozen=True)
class Minkowski(Distance):
    """(Σ|aⱼ − bⱼ|ᵖ)^(1/p). Below p = 1 the root, which may overflow, is left to `reported`."""

    p: float

    def table(self, queries: Floats, points: Floats) -> Floats:
        if self.p in (1, np.inf):
            return cdist(queries, points, "cityblock" if self.p == 1 else "chebyshev")
        values = np.empty((len(queries), len(points)))
        step = block_rows(2 * queries.size, fewest=1)
        columns = queries.T[:, :, None]
        for start in range(0, len(points), step):
            gaps = self._gaps(columns, points[start : start + step].T[:, None, :])
            values[:, start : start + step] = self._norm(gaps)
        return values

    def reported(self, values: Floats) -> Floats:
        return values ** (1 / self.p) if self.p < 1 else values

    def ties(self, queries: Floats, points: Floats, found: NDArray, values: Floats) -> NDArray:
        """Also count as equal what the rounding of the coordinates themselves could make so."""
        tied = super().ties(queries, points, found, values)
        doubtful = ~tied
        if self.p >= 1:  # the triangle inequality then clears nearly every pair at once
            largest = max(queries.max(), -queries.min()) * queries.shape[1]
            doubtful &= values[1:] * (1 - 2 * RELATIVE_TOLERANCE) - values[:-1] <= largest * 2**-49
        pairs = np.flatnonzero(doubtful)
        step = block_rows(2 * queries.shape[1])
        for start in range(0, len(pairs), step):
            place, query = np.divmod(pairs[start : start + step], len(queries))
            nearer, further = points[found[place, query]], points[found[place + 1, query]]
            tied[place, query] = self._could_swap(queries[query].T, nearer.T, further.T)
        return tied

    def _could_swap(self, query: Floats, nearer: Floats, further: Floats) -> NDArray[np.bool_]:
        """Move each pair's coordinates by their rounding, and see whether its order can change."""
        differ = nearer != further  # a coordinate that both share has the same error in both
        near, far = self._gaps(query, nearer), self._gaps(query, further)
        near += (_rounding(query) + _rounding(nearer)) * (differ & (near > 0))
        far -= (_rounding(query) + _rounding(further)) * differ
        return self._norm(np.maximum(far, 0)) * (1 - RELATIVE_TOLERANCE) <= self._norm(near)

    def _gaps(self, query: Floats, point: Floats) -> Floats:
        gaps = np.abs(np.subtract(query, point, order="C"))
        if self.p < 1:  # a small power would blow 0.1 + 0.2 − 0.3 up into a real distance
            gaps *= gaps > 2 * _rounding(query)
        return gaps

    def _norm(self, gaps: Floats) -> Floats:
        """Combine gaps along the first axis, the features."""
        if self.p <= 1:
            return np.sum(gaps**self.p, axis=0)
        largest = gaps.max(axis=0)
        if self.p == np.inf:
            return largest
        unit = np.clip(largest, np.finfo(float).smallest_subnormal, np.finfo(float).max)
        return unit * np.sum((gaps / unit) ** self.p, axis=0) ** (1 / self.p)


def _rounding(coordinates: Floats) -> Floats:
    """Return how far each number may be from the one that was meant. Whole numbers are exact."""
    size = np.abs(coordinates)
    exact = (size == np.rint(size)) & (size <= 2**53)
    return np.where(exact, 0, size * np.finfo(float).eps)
