"""The columns of a linear model, in a form that is safe to compute with.

Powers of years or timestamps are nearly collinear. Powers of z = (x − shift) / scale are not, and
they span the same functions. So we fit and predict in z, and convert the parameters afterwards.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.models import twofold
from chalklab.models.base import Floats, Indices

Term = tuple[int, ...]  # the features that are multiplied: (0, 0, 1) is a²b, and () is 1


@dataclass(frozen=True)
class Basis:
    """1 (if wanted), the products of up to `degree` features, and each feature's sine (if wanted).

    >>> Basis(2, True, 100.0, np.zeros(2), np.ones(2)).names(["a", "b"])
    ['intercept', 'a', 'b', 'a^2', 'a·b', 'b^2', 'sin(100·a)', 'sin(100·b)']
    """

    degree: int
    intercept: bool
    sine: float | None
    shift: Floats  # (features,)
    scale: Floats  # (features,) powers of two, such that |z| ≤ 1 on the training rows

    @classmethod
    def around(
        cls, X: Floats, weights: Floats | None, degree: int, intercept: bool, sine: float | None
    ) -> "Basis":
        """Return the basis that is centred on the rows of X."""
        low, high = X.min(axis=0), X.max(axis=0)
        shift = np.zeros(len(low))
        if intercept:  # without one, a shift would change the model
            total = X.sum(axis=0) if weights is None else np.einsum("i,ij->j", weights, X)
            mean = total / (len(X) if weights is None else weights.sum())
            shift = np.minimum(np.maximum(mean, low), high)  # a constant becomes exactly 0
        scale = twofold.power_of_two(np.maximum(high - shift, shift - low))
        return cls(degree, intercept, sine, shift, scale)

    @property
    def size(self) -> int:
        features = len(self.shift)
        sines = 0 if self.sine is None else features
        return comb(features + self.degree, features) - (not self.intercept) + sines

    def names(self, features: Sequence[str]) -> list[str]:
        def name(term: Term) -> str:
            powers = Counter(term).items()
            return "·".join(features[j] + (f"^{k}" if k > 1 else "") for j, k in powers)

        sines = [] if self.sine is None else [f"sin({self.sine:g}·{x})" for x in features]
        return [name(term) or "intercept" for term in self._layout.terms] + sines

    def columns(self, X: Floats) -> Floats:
        """Return Z, of shape (rows, size)."""
        Z = np.empty((len(X), self.size), order="F")
        Z[:, : self.intercept] = 1
        if self.degree:
            linear = Z[:, self._linear]
            np.subtract(X.T, self.shift[:, None], out=linear.T)
            linear *= 1 / self.scale
        for column, left, right in self._layout.products:
            np.multiply(Z[:, left], Z[:, right], out=Z[:, column])
        if self.sine is not None:
            Z[:, -X.shape[1] :] = np.sin(self.sine * X)
        return Z

    def remainders(self, X: Floats, Z: Floats) -> Floats:
        """Return what rounding took from the polynomial columns of Z."""
        lost = np.zeros_like(Z)
        if self.degree:
            lost[:, self._linear] = twofold.add(X, -self.shift)[1] / self.scale
        for column, left, right in self._layout.products:
            inherited = Z[:, left] * lost[:, right] + lost[:, left] * Z[:, right]
            lost[:, column] = twofold.multiply(Z[:, left], Z[:, right])[1] + inherited
        return lost

    def conversion(self) -> Floats:
        """Return T, of shape (size, size), such that the user's parameters are T @ coefficients."""
        T = np.eye(self.size)
        T[self._layout.rows, self._layout.columns] = self._entries(self._factors())
        return T

    def convert_precisely(self, coefficients: Floats, remainders: Floats) -> Floats:
        """Return T @ (coefficients + remainders), whose terms may cancel to many digits."""
        decimals = np.frompyfunc(Decimal, 1, 1)
        layout = self._layout
        with localcontext(Context(prec=60)):
            params = decimals(coefficients) + decimals(remainders)
            parts = self._entries(decimals(self._factors())) * params[layout.columns]
            params[layout.rows] = 0
            np.add.at(params, layout.rows, parts)
        return params.astype(np.float64)

    @property
    def _layout(self) -> "_Layout":
        return _layout(len(self.shift), self.degree, self.intercept)

    @property
    def _linear(self) -> slice:
        return slice(self.intercept, self.intercept + len(self.shift))

    def _factors(self) -> Floats:
        return np.concatenate([1 / self.scale, -self.shift / self.scale, [1.0]])

    def _entries(self, factors: NDArray[Any]) -> NDArray[Any]:
        return self._layout.binomials * factors[self._layout.factors].prod(axis=1)


class _Layout(NamedTuple):
    terms: list[Term]
    products: list[tuple[int, int, int]]  # a column, and the two earlier ones that multiply to it
    # By the binomial theorem, each entry of T is a whole number times `degree` of the factors.
    rows: Indices
    columns: Indices
    binomials: Indices
    factors: Indices  # (entries, degree)


@lru_cache(maxsize=64)
def _layout(features: int, degree: int, intercept: bool) -> _Layout:
    terms = [
        term
        for order in range(not intercept, degree + 1)
        for term in combinations_with_replacement(range(features), order)
    ]
    place = {term: column for column, term in enumerate(terms)}
    products = [(place[t], place[t[:-1]], place[t[-1:]]) for t in terms if len(t) > 1]
    entries = []
    for term in terms:
        powers = Counter(term)
        for kept in product(*(range(power + 1) for power in powers.values())):
            of_x = Counter(dict(zip(powers, kept, strict=True)))
            if (lower := tuple(of_x.elements())) in place:
                of_shift = [features + j for j in (powers - of_x).elements()]
                factors = [*lower, *of_shift] + [2 * features] * (degree - len(term))
                binomial = prod(map(comb, powers.values(), kept))
                entries.append((place[lower], place[term], binomial, *factors))
    table = np.array(entries, dtype=np.intp).reshape(-1, 3 + degree)
    return _Layout(terms, products, table[:, 0], table[:, 1], table[:, 2], table[:, 3:])
