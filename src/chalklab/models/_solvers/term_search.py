"""Score tests on an additive model's residuals, which find the terms that it lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from chalklab.arrays import Floats
from chalklab.models._solvers.axes import CODE, Axis
from chalklab.models._solvers.terms import Term, main_term, pair_term, promise_of

CODE_DEVIATE, MOST_CODES = 3.0, 500
FALSE_PAIRS = 1.0  # expected to pass by chance; the penalty then shrinks them
LEADING = 4  # functions of each variable that the test of a pair looks at
PAIR_FEATURES = 40


def code_terms(
    axes: list[Axis], values: list[Floats], residuals: Floats, variances: Floats
) -> tuple[list[Axis], list[Term]]:
    """Give each value an effect of its own, in a number whose curve cannot follow them."""
    axes, terms = list(axes), []
    for at, axis in enumerate(axes):
        if len(axis.knots) <= 4 or CODE in axis.frequencies:
            continue
        if _code_deviate(values[at], residuals, variances) > CODE_DEVIATE:
            axes[at] = axis.with_levels(values[at], CODE, MOST_CODES, fewest_rows=2)
            terms.append(main_term(at, axes[at], len(residuals), codes=True))
    return axes, terms


def pair_terms(
    axes: list[Axis],
    values: list[Floats],
    residuals: Floats,
    variances: Floats,
    known: Sequence[tuple[int, ...]],
    most: int,
) -> list[Term]:
    """Return terms for the pairs with the clearest joint effects, apart from those `known`."""
    if most <= 0 or len(axes) < 2:
        return []
    deviates = _pair_deviates(axes, values, residuals, variances)
    first, second = np.triu_indices(len(axes), 1)
    found = deviates[first, second]
    least = -special.ndtri(min(0.5, FALSE_PAIRS / len(found)))
    ranked = np.argsort(-found, kind="stable")[: np.count_nonzero(found > least)]
    pairs = [pair for at in ranked if (pair := (int(first[at]), int(second[at]))) not in known]
    size = int(min(PAIR_FEATURES, 1.5 * residuals.shape[1] ** 0.5))
    return [pair_term(pair, axes, size, len(residuals)) for pair in pairs[:most]]


def _code_deviate(values: Floats, residuals: Floats, variances: Floats) -> float:
    """Test whether rows of equal value have equal residuals."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    repeated = counts > 1
    if repeated.sum() < 3 or counts[repeated].sum() < len(values) / 2:
        return -np.inf
    statistic = sum(
        np.sum((np.bincount(places, r) ** 2 / (np.bincount(places, v) + 1e-300))[repeated])
        for r, v in zip(residuals, variances, strict=True)
    )
    return float(_deviate(statistic, repeated.sum() * len(residuals)))


def _pair_deviates(
    axes: list[Axis], values: list[Floats], residuals: Floats, variances: Floats
) -> Floats:
    """Test, for all pairs at once, whether residuals follow products of their leading functions."""
    blocks = [_leading(axis, its_values) for axis, its_values in zip(axes, values, strict=True)]
    C, sizes = np.concatenate(blocks), [len(block) for block in blocks]
    del blocks
    squares, statistics = C**2, np.zeros((len(C), len(C)))
    for r, v in zip(residuals, variances, strict=True):
        # Half the model's variance and half the observed, so that one wild row passes no test.
        statistics += ((C * r) @ C.T) ** 2 / ((squares * ((v + r**2) / 2)) @ squares.T + 1e-300)
    owners = np.repeat(np.eye(len(axes)), sizes, axis=1)
    return _deviate(owners @ statistics @ owners.T, np.outer(sizes, sizes) * len(residuals))


def _leading(axis: Axis, values: Floats) -> Floats:
    """Return an orthonormal basis of the axis's most promising functions."""
    promise = promise_of(axis)
    leading = np.argsort(-promise, kind="stable")[: min(LEADING, np.count_nonzero(promise))]
    block = axis.at(values, np.sort(leading))
    spreads, directions = np.linalg.eigh(block @ block.T)
    kept = spreads > 1e-8 * spreads.max(initial=0)
    return (directions[:, kept] / np.sqrt(spreads[kept])).T @ block


def _deviate(chi_squared: Any, degrees: Any) -> Floats:
    """Return χ² as a normal deviate (Wilson–Hilferty), which ranks what p-values would round."""
    variance = 2 / (9 * np.maximum(degrees, 1))
    return (np.cbrt(chi_squared / np.maximum(degrees, 1)) - 1 + variance) / np.sqrt(variance)
