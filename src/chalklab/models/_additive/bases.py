"""The basis functions of one variable, for the additive model.

A number has a straight line and harmonics: cosines of rising frequency. Each is linear between
knots at the number's quantiles, so it varies fastest where the rows are dense. Cosines are the
eigenvectors of a penalty on differences between neighbouring knots, which therefore becomes a ridge
penalty that rises with the frequency. On a cycle the same holds for sines and cosines.
"""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices

MISSING = np.inf  # stands for a gap, since it equals itself and sorts last
MAX_KNOTS = 48
SUMMARY_ROWS = 4_000  # enough to find a function's mean and spread
EXTRAPOLATION = 0.5  # of the training range: how far beyond it the straight line goes on


class Kind(IntEnum):
    """What a basis function is. Model files hold these numbers."""

    HARMONIC = 0
    LINE = 1
    CYCLE_LINE = 2  # a line on a cycle, which lets its two ends differ
    CATEGORY = 3  # this and the rest are indicators of one value
    MISSING = 4
    CODE = 5  # a value of a number that a curve cannot follow


@dataclass(frozen=True)
class VariableBasis:
    """Functions of one variable, each with mean 0: `shapes`, then an indicator of each level."""

    kinds: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # for each function
    frequencies: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # 0 if no harmonic
    knots: Floats = field(default_factory=lambda: np.empty(0))
    shapes: Floats = field(default_factory=lambda: np.empty((0, 0)))  # (functions, knots)
    levels: Floats = field(default_factory=lambda: np.empty(0))
    proportions: Floats = field(default_factory=lambda: np.empty(0))  # of the rows, by level

    @property
    def size(self) -> int:
        return len(self.kinds)

    @property
    def is_curve(self) -> bool:
        """Whether the variable is a number with more than two values."""
        return len(self.knots) > 4

    def at(self, values: Floats, functions: Indices, dtype: Any = float) -> Floats:
        """Return the matrix (functions, values). The functions' numbers must be in rising order."""
        split = functions.searchsorted(len(self.shapes))
        matrix = np.empty((len(functions), len(values)), dtype)
        if split:
            left, along = _locate(values, self.knots)
            shapes, curves = self.shapes[functions[:split]].astype(dtype), matrix[:split]
            (shapes[:, 1:] - shapes[:, :-1]).take(left, axis=1, out=curves, mode="clip")
            curves *= along.astype(dtype)
            curves += shapes.take(left, axis=1, mode="clip")
            curves[:, values == MISSING] = 0
        if len(levels := functions[split:] - len(self.shapes)):
            indicators = values == self.levels[levels, None]
            np.subtract(indicators, self.proportions[levels, None], out=matrix[split:])
        return matrix

    def with_levels(
        self, values: Floats, kind: Kind, most: int | None = None, fewest_rows: int = 1
    ) -> "VariableBasis":
        """Return the basis with an indicator of each of the commonest values that has none yet."""
        levels, counts = np.unique(values, return_counts=True)
        new = (counts >= fewest_rows) & (counts < len(values)) & ~np.isin(levels, self.levels)
        chosen = np.flatnonzero(new)[np.argsort(-counts[new], kind="stable")[:most]]
        return self.with_indicators(kind, levels[chosen], counts[chosen] / len(values))

    def with_indicators(self, kind: Kind, levels: Any, proportions: Any) -> "VariableBasis":
        return replace(
            self,
            kinds=np.append(self.kinds, np.full(len(levels), kind)),
            frequencies=np.pad(self.frequencies, (0, len(levels))),
            levels=np.append(self.levels, levels),
            proportions=np.append(self.proportions, proportions),
        )


def category_basis(places: Floats, most: int) -> VariableBasis:
    return VariableBasis().with_levels(places, Kind.CATEGORY, most)


def number_basis(
    values: Floats, harmonics: int, cycle: tuple[float, float] | None, line: bool
) -> VariableBasis:
    """Return a line, some harmonics and a missing indicator. `cycle` is a start and an end."""
    known = np.sort(values[values != MISSING])
    basis = VariableBasis()
    if len(known) and known[0] < known[-1]:
        if cycle:
            knots, frequencies, shapes = _cyclic_basis(known, harmonics, *cycle)
        else:
            knots, frequencies, shapes = _open_basis(known, harmonics)
        kinds = np.full(len(frequencies), Kind.HARMONIC)
        weights = _weights(known[:: 1 + len(known) // SUMMARY_ROWS], knots)
        if line:
            straight = (knots - weights @ knots) / np.ptp(knots)
            straight /= np.maximum(np.sqrt(weights @ straight**2), 1e-3)
            shapes = np.vstack([straight, shapes])
            kinds = np.append(Kind.CYCLE_LINE if cycle else Kind.LINE, kinds)
            frequencies = np.append(0, frequencies)
        basis = VariableBasis(kinds, frequencies, knots, shapes - (shapes @ weights)[:, None])
    if len(known) in (0, len(values)):
        return basis
    return basis.with_indicators(Kind.MISSING, [MISSING], [1 - len(known) / len(values)])


def _open_basis(known: Floats, harmonics: int) -> tuple[Floats, Indices, Floats]:
    """Return knots, frequencies and cosines. Out to the two outer knots the cosines stay level."""
    firsts = np.flatnonzero(np.append(True, known[1:] > known[:-1]))
    knots = known[firsts]
    if len(knots) > MAX_KNOTS:
        # Half by rows and half by distinct values, so that one common value takes few knots.
        ranks = firsts / len(known) + np.arange(len(knots)) / len(knots)
        wanted = np.linspace(0, ranks[-1], MAX_KNOTS)
        knots = knots[np.unique(ranks.searchsorted(wanted))]
    frequencies = (
        np.arange(1, min(harmonics, len(knots) - 1) + 1) if len(knots) > 2 else np.arange(0)
    )
    places = (np.arange(len(knots)) + 0.5) / len(knots)
    places = np.concatenate([places[:1], places, places[-1:]])
    margin = EXTRAPOLATION * (knots[-1] - knots[0])
    knots = np.concatenate([[knots[0] - margin], knots, [knots[-1] + margin]])
    return knots, frequencies, np.sqrt(2) * np.cos(np.pi * frequencies[:, None] * places)


def _cyclic_basis(
    known: Floats, harmonics: int, start: float, end: float
) -> tuple[Floats, Indices, Floats]:
    """Return evenly spaced knots, frequencies, and pairs of sines and cosines."""
    whole = end - start <= MAX_KNOTS and np.array_equal(known, known.round())
    steps = int(end - start) if whole else MAX_KNOTS
    places = np.arange(-1, steps + (1 if whole else 2)) / steps  # with an outer knot at each end
    turns = np.arange(2, 2 + min(max(2, harmonics - harmonics % 2), steps - 1)) // 2
    phases = np.arange(len(turns)) % 2 / 4
    shapes = np.sqrt(2) * np.cos(2 * np.pi * (turns[:, None] * places - phases[:, None]))
    return (start + places * (end - start)).round(9), turns, shapes


def _weights(values: Floats, knots: Floats) -> Floats:
    """Return w, so that w·f is the mean over `values` of the function that is f at the knots."""
    left, along = _locate(values, knots)
    right = np.bincount(left + 1, along, len(knots))
    return (np.bincount(left, 1 - along, len(knots)) + right) / len(values)


def _locate(values: Floats, knots: Floats) -> tuple[Indices, Floats]:
    """Return the knot to the left of each value, and how far it is on the way to the next."""
    places = np.interp(values, knots, np.arange(len(knots), dtype=float))
    left = np.minimum(places.astype(np.intp), len(knots) - 2)
    return left, places - left
