"""The Voronoi diagram: the borders between the regions that 1-NN gives to each point."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import Delaunay

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models._solvers.compensated import power_of_two

NEGLIGIBLE = 1e-11  # of the points' spread
NONE = -1


def voronoi_edges(points: ArrayLike, bounds: ArrayLike, unbounded: bool = True) -> Floats:
    """Return the edges inside `bounds` = ((xmin, xmax), (ymin, ymax)), with shape (edges, 2, 2).

    An edge is its two ends, each (x, y). It is the part of the line midway between two points
    that no third point is nearer to. `unbounded=False` leaves out the edges that go on for ever.

    >>> voronoi_edges([[0, 0], [2, 0], [4, 0]], ((0, 4), (-1, 1))).tolist()
    [[[1.0, -1.0], [1.0, 1.0]], [[3.0, -1.0], [3.0, 1.0]]]
    """
    sites, box = _checked(points, bounds)
    if len(sites) < 2:
        return np.empty((0, 2, 2))
    # Work near the origin at a size near 1. Scaling by a power of two rounds nothing.
    origin, unit = sites[len(sites) // 2], power_of_two(np.ptp(sites, axis=0).max())
    tolerance = NEGLIGIBLE + 4 * np.spacing(np.abs(sites).max()) / unit * (sites % 1).any()
    sites, (low, high) = (sites - origin) / unit, (box.T - origin) / unit

    pairs, opposite = _adjacent(sites)
    a, b = sites[pairs.T]
    middle, along = (a + b) / 2, (b - a)[:, ::-1] * [-1, 1]
    along /= np.hypot(*along.T)[:, None]

    # The line is middle + t·along. Each opposite point c, and each side of the box, bounds t:
    # slope·t ≤ room.
    c = sites[opposite.T]
    slope = ((c - a) * along).sum(axis=2) * (opposite.T != NONE)
    room = ((c - a) * (c - b)).sum(axis=2) / 2 * (opposite.T != NONE)
    bounded = (slope > tolerance).any(axis=0) & (slope < -tolerance).any(axis=0)
    slope = np.vstack([slope, along.T, -along.T])
    room = np.vstack([room, (high - middle).T, (middle - low).T])
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        limit = room / slope
    start = np.where(slope < 0, limit, -np.inf).max(axis=0)
    end = np.where(slope > 0, limit, np.inf).min(axis=0)

    # Four points on one circle, as in any grid, leave an edge of no length.
    keep = (end - start > min(tolerance, 1e-6 * (high - low).min())) & (bounded | unbounded)
    keep &= ~((slope == 0) & (room < 0)).any(axis=0)
    ends = middle[keep, None] + np.column_stack([start, end])[keep, :, None] * along[keep, None]
    return np.clip(ends * unit + origin, *box.T)


def _checked(points: ArrayLike, bounds: ArrayLike) -> tuple[Floats, Floats]:
    sites, box = np.asarray(points, float), np.asarray(bounds, float)
    if sites.ndim != 2 or sites.shape[1] != 2 or not np.isfinite(sites).all():
        raise ChalklabError("A Voronoi diagram needs points with two finite coordinates each.")
    if box.shape != (2, 2) or not np.isfinite(box).all() or (box[:, 0] >= box[:, 1]).any():
        raise ChalklabError(f"Bounds must be ((xmin, xmax), (ymin, ymax)), not {box.tolist()}.")
    return np.unique(sites, axis=0), box


def _adjacent(sites: Floats) -> tuple[Indices, Indices]:
    """Return the pairs whose regions may touch, and the two points that end each pair's border.

    They are the sides of the Delaunay triangles, and the corners opposite them.
    """
    centred = sites - sites.mean(axis=0)
    length, breadth = np.linalg.svd(centred, full_matrices=False)[2] @ centred.T
    if np.ptp(breadth) <= NEGLIGIBLE:  # no triangles: the regions are strips
        order = np.argsort(length)
        order = order[np.append(True, np.diff(length[order]) > NEGLIGIBLE)]
        order = order if order[0] < order[-1] else order[::-1]
        pairs = np.column_stack([order[:-1], order[1:]])
        return pairs, np.full_like(pairs, NONE)
    mesh = Delaunay(centred)
    corners, beside = mesh.simplices.astype(np.intp), mesh.neighbors
    triangle, corner = np.nonzero(beside < np.arange(len(corners))[:, None])  # each side once
    pairs = np.sort(corners[triangle[:, None], (corner[:, None] + [1, 2]) % 3], axis=1)
    other = beside[triangle, corner]
    facing = np.where(other == NONE, NONE, corners[other].sum(axis=1) - pairs.sum(axis=1))
    order = np.lexsort(pairs.T[::-1])
    return pairs[order], np.column_stack([corners[triangle, corner], facing])[order]
