"""The columns of a linear model, in a form that is safe to compute with.

Powers of years or timestamps are nearly collinear. Powers of z = (x − shift) / scale are not, and
they span the same functions. So we fit and predict in z, and convert the parameters afterwards.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from functools import lru_cache
from itertools import product
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.models import twofold
from chalklab.models.numerics import block_rows
from chalklab.models.polynomial import monomials, term_names
from chalklab.parallel import map_blocks


@dataclass(frozen=True)
class Basis:
    """1 (if wanted), the products of up to `degree` features, and each feature's sine (if wanted).

    >>> Basis(2, True, 100.0, np.zeros(2), np.ones(2)).names(["a", "b"])
    ['intercept', 'b', 'a', 'b²', 'a·b', 'a²', 'sin(100·a)', 'sin(100·b)']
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

        def extent(rows: slice) -> tuple[Floats, Floats, Floats]:
            features = X[rows].T.copy()  # NumPy is far quicker along the long axis
            total = np.add.reduce(features if weights is None else features * weights[rows], 1)
            return np.minimum.reduce(features, 1), np.maximum.reduce(features, 1), total

        (low, high, total), *others = map_blocks(extent, len(X), block_rows(X.shape[1]))
        for lower, higher, more in others:
            low, high, total = np.minimum(low, lower), np.maximum(high, higher), total + more
        if intercept:
            mean = total / (len(X) if weights is None else weights.sum())
            shift = np.minimum(np.maximum(mean, low), high)  # a constant becomes exactly 0
        else:
            shift = np.zeros(len(low))  # any other would change the model
        scale = twofold.power_of_two(np.maximum(high - shift, shift - low))
        return cls(degree, intercept, sine, shift, scale)

    @property
    def size(self) -> int:
        features = len(self.shift)
        sines = 0 if self.sine is None else features
        return comb(features + self.degree, features) - (not self.intercept) + sines

    def names(self, features: Sequence[str]) -> list[str]:
        powers = term_names(features, self.degree)[1:]
        sines = [] if self.sine is None else [f"sin({self.sine:g}·{x})" for x in features]
        return ["intercept"] * self.intercept + powers + sines

    def columns(self, X: Floats) -> Floats:
        """Return Z, of shape (rows, size)."""
        Z = np.empty((len(X), self.size), order="F")
        Z[:, : self.intercept] = 1
        if self.degree:
            linear = self._linear(Z)
            np.subtract(X.T, self.shift[:, None], out=linear.T)
            linear *= 1 / self.scale
        for column, left, right in self._layout.products:
            np.multiply(Z[:, left], Z[:, right], out=Z[:, column])
        if self.sine is not None:
            angles = self.sine * X
            sines = np.sin(angles)
            # At a multiple of π only rounding is left, which a fit would scale up into a signal.
            Z[:, -X.shape[1] :] = np.where(abs(sines) > 2**-51 * abs(angles), sines, 0)
        return Z

    def evaluator(self, coefficients: Floats, params: Floats) -> Callable[[Floats], Floats]:
        """Return X ↦ Z @ coefficients. Near the origin, X's own columns do as well, and quicker."""
        if self.degree == 1 and self.sine is None and (abs(self.shift) < 8 * self.scale).all():
            slopes, constant = params[self.intercept :], params[0] * self.intercept
            return lambda X: X @ slopes + constant
        return lambda X: self.columns(X) @ coefficients

    def remainders(self, X: Floats, Z: Floats) -> Floats:
        """Return what rounding took from the polynomial columns of Z."""
        lost = np.zeros_like(Z)
        if self.degree:
            np.divide(
                twofold.add(np.asfortranarray(X), -self.shift)[1], self.scale, self._linear(lost)
            )
        for column, left, right in self._layout.products:
            inherited = Z[:, left] * lost[:, right] + lost[:, left] * Z[:, right]
            lost[:, column] = twofold.multiply(Z[:, left], Z[:, right])[1] + inherited
        return lost

    def conversion(self) -> Floats:
        """Return T, of shape (size, size), such that the user's parameters are T @ coefficients."""
        T = np.eye(self.size)
        layout = self._layout
        T[layout.rows, layout.columns] = self._entries(self._factors())
        return T

    def convert_precisely(self, coefficients: Floats, remainders: Floats) -> Floats:
        """Return T @ (coefficients + remainders), whose terms may cancel to many digits."""
        decimals: Any = np.frompyfunc(Decimal, 1, 1)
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

    def _linear(self, Z: Floats) -> Floats:
        """Return the first-degree columns, which the lectures reverse in a polynomial."""
        linear = Z[:, self.intercept : self.intercept + len(self.shift)]
        return linear if self.degree == 1 else linear[:, ::-1]

    def _factors(self) -> Floats:
        return np.concatenate([1 / self.scale, -self.shift / self.scale, [1.0]])

    def _entries(self, factors: NDArray[Any]) -> NDArray[Any]:
        return self._layout.binomials * np.multiply.reduce(factors[self._layout.factors], 1)


class _Layout(NamedTuple):
    products: list[tuple[int, int, int]]  # a column, and the two earlier ones that multiply to it
    # By the binomial theorem, each entry of T is a whole number times `degree` of the factors.
    rows: Indices
    columns: Indices
    binomials: Indices
    factors: Indices  # (entries, degree)


@lru_cache(maxsize=64)
def _layout(features: int, degree: int, intercept: bool) -> _Layout:
    terms = monomials(features, degree)[not intercept :]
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
    return _Layout(products, table[:, 0], table[:, 1], table[:, 2], table[:, 3:])
