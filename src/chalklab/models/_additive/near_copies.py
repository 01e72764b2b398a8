"""Finding numbers that rise and fall together so closely that their effects cannot be told apart.

Given a curve each, such columns get large and opposite ones. So the first of them carries the
effect that they share, and each other one is read as its departure from what the nearest earlier
one implies.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices

MIN_CORRELATION = 0.99  # of ranks
MIN_ROWS, MIN_DISTINCT, SAMPLE_ROWS = 50, 20, 1_000
MIN_KNOWN = 0.75  # of the rows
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
        is_known = ~np.isnan(original + copy)
        original, copy = original[is_known], copy[is_known]
        knots, kept = np.unique(np.quantile(original, QUANTILES), return_index=True)
        implied = np.quantile(copy, QUANTILES if rising else 1 - QUANTILES)
        relation = cls(place, knots, implied[kept])
        usual = np.quantile(np.abs(relation.departures(copy, original)), 0.99)
        return replace(relation, limit=2 * float(usual))

    def filled(self, copy: Floats, original: Floats) -> Floats:
        """Return the original, with what the copy implies in place of a missing value."""
        order = np.argsort(self.implied, kind="stable")
        implied = np.interp(copy, self.implied[order], self.knots[order])
        return np.where(np.isnan(original), implied, original)

    def departures(self, copy: Floats, original: Floats) -> Floats:
        """Return how far the copy lies from what the original implies, or 0 for mere rounding."""
        knots, implied = self.knots, self.implied
        left = knots.searchsorted(original).clip(1, len(knots) - 1) - 1  # the end pieces go on
        slopes = np.diff(implied) / np.diff(knots)
        found = copy - implied[left] - slopes[left] * (original - knots[left])
        found = found.clip(-self.limit, self.limit)
        return np.where(np.abs(found) < 1e-12 * np.abs(implied).max(), 0, found)


def near_copies(numbers: Floats, places: Indices) -> dict[int, Relation]:
    """Return each copy's relation, by its place. `numbers` is (places, rows)."""
    if numbers.shape[1] < MIN_ROWS:
        return {}
    sample = numbers[:, :: 1 + numbers.shape[1] // SAMPLE_ROWS]
    is_usable = np.array([_is_varied(values) for values in sample], bool)
    places, sample = places[is_usable], sample[is_usable]
    if len(places) < 2:
        return {}
    correlations = _rank_correlations(sample)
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


def _is_varied(values: Floats) -> bool:
    known = np.sort(values[~np.isnan(values)])
    if len(known) < MIN_KNOWN * len(values) or np.count_nonzero(np.diff(known)) < MIN_DISTINCT:
        return False
    tail = int(QUANTILES[0] * len(known))
    return bool(known[tail + 1] < known[-tail - 2])


def _rank_correlations(sample: Floats) -> Floats:
    """Return Spearman's for each pair, over the rows that have both. pandas' own is far slower."""
    ranks = pd.DataFrame(sample.T).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy().T
    squares = centred**2 @ ranks.notna().to_numpy(float)
    return centred @ centred.T / np.sqrt(squares * squares.T)
