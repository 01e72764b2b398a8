"""Finding numbers that rise and fall together so closely that their effects cannot be told apart.

Given a curve each, such columns get large and opposite ones. So the first of them carries the
effect that they share, and each other one is read as its departure from what the first implies.
"""

import numpy as np

from chalklab.arrays import Floats

MIN_CORRELATION = 0.99  # of ranks
MIN_ROWS, MIN_DISTINCT, SAMPLE_ROWS = 50, 20, 1_000
QUANTILES = np.linspace(0.01, 0.99, 15)


def near_copies(numbers: Floats) -> dict[int, tuple[int, Floats]]:
    """Map each copy's place in `numbers`, (columns, rows), to its original's and their relation.

    The relation, (2, knots), pairs their quantiles. A column with gaps takes no part.
    """
    if numbers.shape[1] < MIN_ROWS:
        return {}
    places = np.flatnonzero(~np.isnan(numbers).any(axis=1))
    sample = numbers[places, :: 1 + numbers.shape[1] // SAMPLE_ROWS]
    ordered = np.sort(sample, axis=1)
    varied = np.count_nonzero(np.diff(ordered), axis=1) >= MIN_DISTINCT
    places, sample, ordered = places[varied], sample[varied], ordered[varied]
    if len(places) < 2:
        return {}
    ranks = [
        its.searchsorted(values) + its.searchsorted(values, "right")
        for its, values in zip(ordered, sample, strict=True)
    ]
    correlations = np.corrcoef(ranks)
    originals, copies = list[int](), {}
    for at, row in enumerate(correlations):
        first = max(originals, key=lambda other: abs(row[other]), default=None)
        if first is not None and abs(row[first]) >= MIN_CORRELATION:
            relation = _relation(ordered[first], ordered[at], rising=row[first] > 0)
            if relation.shape[1] > 2:
                copies[int(places[at])] = int(places[first]), relation
                continue
        originals.append(at)
    return copies


def departures(values: Floats, original: Floats, relation: Floats) -> Floats:
    """Return how far the values lie from what the original implies, or 0 for mere rounding."""
    knots, implied = relation
    slope = (implied[-1] - implied[0]) / (knots[-1] - knots[0])
    beyond = slope * (original - original.clip(knots[0], knots[-1]))
    found = values - np.interp(original, knots, implied) - beyond
    return np.where(np.abs(found) < 1e-9 * np.abs(implied).max(), 0, found)


def _relation(original: Floats, copy: Floats, rising: bool) -> Floats:
    knots, kept = np.unique(np.quantile(original, QUANTILES), return_index=True)
    return np.array([knots, np.quantile(copy, QUANTILES if rising else 1 - QUANTILES)[kept]])
