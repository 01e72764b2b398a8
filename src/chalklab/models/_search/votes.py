"""Counting the neighbours' votes, and the lecture's three rules for a tied vote."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import murmurhash3_32

from chalklab.arrays import Floats, Indices
from chalklab.models._search.index import Neighbours

Leaders = NDArray[np.bool_]  # (classes, queries): the classes that can still win


def tally(labels: Indices, weights: Floats, classes: int) -> NDArray:
    """Add up weights of shape (points, queries) by label. The result is (classes, queries)."""
    queries = weights.shape[1]
    cells = labels[: len(weights)] * queries + np.arange(queries)
    return np.bincount(cells.ravel(), weights.ravel(), classes * queries).reshape(classes, queries)


def keep_best(leaders: Leaders, score: NDArray) -> Leaders:
    """Keep the leaders with the highest score, which is never negative."""
    score = score * leaders
    return leaders & (score == score.max(axis=0))


def keep_nearest(leaders: Leaders, near: Neighbours, labels: Indices, k: int) -> Leaders:
    """Keep the leader with the nearest neighbour.

    If several are equally near, the one with more rows at that distance stays, and failing that
    the next distance within the k neighbours decides.
    """
    queries = np.arange(leaders.shape[1])
    unused = near.before < k
    while (unused := unused & leaders[labels, queries] & (leaders.sum(axis=0) > 1)).any():
        group = unused & (near.before == np.where(unused, near.before, k).min(axis=0))
        leaders = keep_best(leaders, tally(labels, near.rows * group, len(leaders)))
        unused &= ~group
    return leaders


def keep_random(leaders: Leaders, queries: Floats, precedence: Indices, seed: int) -> Leaders:
    """Keep one leader, drawn by a hash of the query so that no other query affects the draw."""
    draw = np.zeros(len(queries), np.int32)
    for word in np.add(queries, 0.0, order="C").view(np.int32).T:
        draw = murmurhash3_32(draw ^ word, seed)
    lots = murmurhash3_32((draw + precedence[:, None]).astype(np.int32), seed, positive=True)
    return keep_best(leaders, lots)


def class_precedence(points: Floats, point_of_row: Indices, labels: Indices) -> Indices:
    """Rank the classes by their data alone, for ties that no rule settles. The highest wins.

    A larger class outranks a smaller; then the one whose sorted rows come first. Only classes with
    the very same rows are left in the order of their labels.
    """
    moved = (points[1:] != points[:-1]).any(axis=1)
    location = np.append(0, np.cumsum(moved))[point_of_row]
    sizes = np.bincount(labels)
    locations = (np.sort(labels * len(points) + location) % len(points)).astype(">u8")
    keys = [(-len(rows), rows.tobytes()) for rows in np.split(locations, np.cumsum(sizes)[:-1])]
    best_first = sorted(range(len(keys)), key=keys.__getitem__)
    return len(keys) - np.argsort(best_first)
