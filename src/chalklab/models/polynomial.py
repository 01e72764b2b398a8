"""Polynomial terms in the lectures' order.

Terms rise in degree, and within a degree the last feature comes first: 1, b, a, b², ab, a² for
features (a, b). Degree 1 is no expansion, so it keeps the features' own order: 1, a, b.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chalklab.errors import SettingError

MAX_TERMS = 2_000
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@lru_cache(maxsize=16)
def monomials(features: int, degree: int) -> tuple[tuple[int, ...], ...]:
    """Return each term as the features that it multiplies, the constant first.

    >>> monomials(features=2, degree=2)
    ((), (1,), (0,), (1, 1), (0, 1), (0, 0))
    """
    if degree == 1:
        return ((), *((feature,) for feature in range(features)))
    if degree >= MAX_TERMS or math.comb(features + degree, degree) > MAX_TERMS:
        raise SettingError(
            "degree",
            f"{degree} on {features:,} features makes more than the limit of {MAX_TERMS:,} terms",
        )
    return tuple(
        term
        for power in range(degree + 1)
        for term in reversed(list(combinations_with_replacement(range(features), power)))
    )


def expand(X: ArrayLike, degree: int) -> NDArray[np.float64]:
    """Return the terms of each row, (rows, terms), stored term by term.

    >>> expand([[2, 3]], degree=2)
    array([[1., 3., 2., 9., 6., 4.]])
    """
    features = np.asarray(X, dtype=np.float64).T
    terms = monomials(len(features), degree)
    values = np.empty((len(terms), features.shape[1]))
    values[0] = 1
    if degree == 1:
        values[1:] = features
        return values.T
    of_term = dict(zip(terms, values, strict=True))
    for term in terms[1:]:
        np.multiply(of_term[term[:-1]], features[term[-1]], out=of_term[term])
    return values.T


def term_names(feature_names: Sequence[str], degree: int) -> list[str]:
    """Name the terms.

    >>> term_names(["a", "b"], degree=2)
    ['1', 'b', 'a', 'b²', 'a·b', 'a²']
    """

    def factor(feature: int, power: int) -> str:
        exponent = str(power).translate(SUPERSCRIPTS) if power > 1 else ""
        return f"{feature_names[feature]}{exponent}"

    return [
        "·".join(factor(*item) for item in Counter(term).items()) or "1"
        for term in monomials(len(feature_names), degree)
    ]


def multiply_out(
    theta: NDArray[np.float64], origin: NDArray[np.float64], degree: int
) -> NDArray[np.float64]:
    """Rewrite polynomials in x − origin as polynomials in x. `theta` is (polynomials, terms).

    >>> multiply_out(np.array([[0.0, 0.0, 1.0]]), origin=np.array([3.0]), degree=2)  # (x − 3)²
    array([[ 9., -6.,  1.]])
    """
    result = theta.copy(order="K")
    if degree == 1:
        result[:, 0] -= np.einsum("mf,f->m", theta[:, 1:], origin)
        return result
    terms = monomials(len(origin), degree)
    of_term = dict(zip(terms, result.T, strict=True))
    for feature, offset in enumerate(origin):
        # Horner's shift, one feature at a time, from its highest power down.
        holding = [term for term in reversed(terms) if feature in term]
        for least in range(degree):
            for term in holding:
                if term.count(feature) > least:
                    at = term.index(feature)
                    of_term[term[:at] + term[at + 1 :]] -= offset * of_term[term]
    return result
