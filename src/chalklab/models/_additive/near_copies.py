"""Finding numbers that rise and fall together so closely that their effects cannot be told apart.

Given a curve each, such columns get large and opposite ones. So the first of them carries the
effect that they share, and each other one is read as its departure from what the nearest earlier
one implies.
"""

from dataclasses import dataclass, replace

import numpy as np

from chalklab.arrays import Floats, Indices

MIN_CORRELATION = 0.99  # of ranks
MIN_ROWS, MIN_DISTINCT, SAMPLE_ROWS = 50, 20, 1_000
QUANTILES = np.linspace(0.01, 0.99, 15)


@dataclass(frozen=True)
class Relation:
    """How a copy follows its original: a line through their matching quantiles."""

    original: int  # its place among the variables
    knots: Floats
    implied: Floats
    limit: float = np.inf  # a departure beyond this is an error of record, and counts no further

    @classmethod
    def between(cls, place: int, original: Floats, copy: Floats, rising: bool) -> "Relation":
        knots, kept = np.unique(np.quantile(original, QUANTILES), return_index=True)
        relation = cls(
            place, knots, np.quantile(copy, QUANTILES if rising else 1 - QUANTILES)[kept]
        )
        usual = np.quantile(np.abs(relation.departures(copy, original)), 0.99)
        return replace(relation, limit=2 * float(usual))

    def departures(self, copy: Floats, original: Floats) -> Floats:
        """Return how far the copy lies from what the original implies, or 0 for mere rounding."""
        knots, implied = self.knots, self.implied
        left = knots.searchsorted(original).clip(1, len(knots) - 1) - 1  # the end pieces go on
        slopes = np.diff(implied) / np.diff(knots)
        found = copy - implied[left] - slopes[left] * (original - knots[left])
        found = found.clip(-self.limit, self.limit)
        return np.where(np.abs(found) < 1e-12 * np.abs(implied).max(), 0, found)


def near_copies(numbers: Floats, places: Indices) -> dict[int, Relation]:
    """Return each copy's relation, by its place. `numbers` is (places, rows).

    A column with gaps takes no part.
    """
    if numbers.shape[1] < MIN_ROWS:
        return {}
    sample = numbers[:, :: 1 + numbers.shape[1] // SAMPLE_ROWS]
    ordered = np.sort(sample, axis=1)
    low, high = np.quantile(ordered, QUANTILES[[0, -1]], axis=1)
    varied = np.count_nonzero(np.diff(ordered), axis=1) >= MIN_DISTINCT
    varied &= (low < high) & ~np.isnan(numbers).any(axis=1)
    places, sample, ordered = places[varied], sample[varied], ordered[varied]
    if len(places) < 2:
        return {}
    ranks = [
        its.searchsorted(values) + its.searchsorted(values, "right")
        for its, values in zip(ordered, sample, strict=True)
    ]
    correlations = np.corrcoef(ranks)
    groups, copies = dict[int, list[int]](), {}  # each group's members, by its first
    for at, row in enumerate(correlations):
        closeness = np.abs(row).tolist().__getitem__
        first = max(groups, key=closeness, default=None)
        if first is None or closeness(first) < MIN_CORRELATION:
            groups[at] = [at]
            continue
        nearest = max(groups[first], key=closeness)  # so that departures are no copies in turn
        groups[first].append(at)
        pair, rising = (sample[nearest], sample[at]), row[nearest] > 0
        copies[int(places[at])] = Relation.between(int(places[nearest]), *pair, rising)
    return copies
