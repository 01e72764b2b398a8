"""Score tests on an additive model's residuals, which find the terms that it lacks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from chalklab.arrays import Floats
from chalklab.models._additive.bases import Kind, VariableBasis
from chalklab.models._additive.terms import Term, expected_variances, main_term, pair_term

MIN_CODE_Z, MAX_CODES, ROWS_PER_CODE = 4.0, 500, 2
FALSE_PAIRS = 1.0  # expected to pass by chance; the penalty then shrinks them
LEADING = 4  # functions of each variable that the test of a pair looks at
PAIR_FEATURES = 40


def code_terms(
    bases: list[VariableBasis], values: list[Floats], residuals: Floats
) -> tuple[list[VariableBasis], list[Term]]:
    """Give each value an effect of its own, in the numbers whose curves least follow them."""
    bases, terms, room = list(bases), [], MAX_CODES // len(residuals) ** 0.5
    numbers = [at for at, b in enumerate(bases) if b.is_curve and Kind.CODE not in b.kinds]
    z_scores = {at: _code_z_score(values[at], residuals) for at in numbers}
    for at in sorted(numbers, key=lambda at: -z_scores[at]):
        if z_scores[at] > max(MIN_CODE_Z, max(z_scores.values()) / 2) and room > 0:
            bases[at] = bases[at].with_levels(values[at], Kind.CODE, int(room), fewest_rows=2)
            terms.append(main_term(at, bases[at], len(residuals), codes=True))
            room -= len(terms[-1].components)
    return bases, terms


def pair_terms(
    bases: list[VariableBasis],
    values: list[Floats],
    residuals: Floats,
    variances: Floats,
    known: Sequence[tuple[int, ...]],
    most: int,
) -> list[Term]:
    """Return terms for the pairs with the clearest joint effects, apart from those `known`."""
    if most <= 0 or len(bases) < 2:
        return []
    z_scores = _pair_z_scores(bases, values, residuals, variances)
    first, second = np.triu_indices(len(bases), 1)
    found = z_scores[first, second]
    least = -special.ndtri(min(0.5, FALSE_PAIRS / len(found)))
    ranked = np.argsort(-found, kind="stable")[: np.count_nonzero(found > least)]
    pairs = [pair for at in ranked if (pair := (int(first[at]), int(second[at]))) not in known]
    size = int(min(PAIR_FEATURES / len(residuals) ** 0.5, 1.5 * residuals.shape[1] ** 0.5))
    return [pair_term(pair, bases, size, len(residuals)) for pair in pairs[:most]]


def _code_z_score(values: Floats, residuals: Floats) -> float:
    """Test whether rows of equal value have like residuals, by the sum of their products.

    Its variance is that under random signs, so unequal noise passes no test.
    """
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) > len(values) / ROWS_PER_CODE:
        return 0.0
    products = variance = 0.0
    for r in residuals:
        squares = r * r
        products += np.sum(np.bincount(places, r) ** 2) - squares.sum()
        variance += 2 * (np.sum(np.bincount(places, squares) ** 2) - squares @ squares)
    return products / np.sqrt(variance) if variance > 0 else 0.0


def _pair_z_scores(
    bases: list[VariableBasis], values: list[Floats], residuals: Floats, variances: Floats
) -> Floats:
    """Test, for all pairs at once, whether residuals follow products of their leading functions."""
    blocks = [
        _leading_functions(basis, its_values)
        for basis, its_values in zip(bases, values, strict=True)
    ]
    C, sizes = np.concatenate(blocks, dtype=np.float32), [len(block) for block in blocks]
    del blocks
    squares, statistics = C**2, np.zeros((len(C), len(C)))
    # Half the model's variance and half the observed, so that one outlier passes no test.
    scales = np.sqrt((variances + residuals**2) / 2)
    unit = scales.max() + 1e-100  # single precision is twice as quick, but has little range
    for r, scale in zip(residuals / unit, np.maximum(scales / unit, 1e-6), strict=True):
        scaled = squares * scale.astype(C.dtype)
        statistics += ((C * r.astype(C.dtype)) @ C.T) ** 2 / (scaled @ scaled.T + 1e-30)
    owners = np.repeat(np.eye(len(bases)), sizes, axis=1)
    degrees = np.outer(sizes, sizes) * len(residuals)
    return np.where(degrees, _chi_squared_to_z(owners @ statistics @ owners.T, degrees), -np.inf)


def _leading_functions(basis: VariableBasis, values: Floats) -> Floats:
    """Return the basis's most promising functions, made uncorrelated and of variance 1."""
    expected = expected_variances(basis)
    leading = np.argsort(-expected, kind="stable")[: min(LEADING, np.count_nonzero(expected))]
    block = basis.at(values, np.sort(leading))
    scales, directions = np.linalg.eigh(block @ block.T)
    kept = scales > 1e-8 * scales.max(initial=0)
    return (directions[:, kept] / np.sqrt(scales[kept] / len(values))).T @ block


def _chi_squared_to_z(chi_squared: Any, degrees: Any) -> Floats:
    """Return χ² as a z-score (Wilson–Hilferty), which ranks what p-values would round."""
    variance = 2 / (9 * np.maximum(degrees, 1))
    return (np.cbrt(chi_squared / np.maximum(degrees, 1)) - 1 + variance) / np.sqrt(variance)
