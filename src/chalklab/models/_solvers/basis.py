"""The columns of a linear model, in a form that is safe to compute with.

Powers of years or timestamps are nearly collinear. Powers of z = (x − shift) / scale are not, and
they span the same functions. So we fit and predict in z, and convert the parameters afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.models._solvers import compensated
from chalklab.models._solvers.blocks import map_rows
from chalklab.models.polynomial import expand, monomials, multiply_out, term_names
from chalklab.parallel import one_blas_thread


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
        X = _by_column(X)
        low, high = X.min(axis=0), X.max(axis=0)
        if intercept:  # clipped, so that a constant becomes exactly 0
            shift = np.clip(np.average(X, axis=0, weights=weights), low, high)
        else:
            shift = np.zeros(len(low))  # any other would change the model
        scale = compensated.power_of_two(np.maximum(high - shift, shift - low))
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
        z = (_by_column(X) - self.shift) / self.scale
        Z = expand(z, self.degree)[:, not self.intercept :]
        if self.sine is None:
            return Z
        angles = self.sine * X
        sines = np.sin(angles)
        # At a multiple of π only rounding is left, which a fit would scale up into a signal.
        return np.hstack([Z, np.where(abs(sines) > 2**-51 * abs(angles), sines, 0)])

    def evaluate(self, X: Any, coefficients: Floats) -> Floats:
        """Return Z @ coefficients. X may be sparse if its columns are Z's own, as in ridge."""
        unchanged = not self.shift.any() and (self.scale == 1).all()
        if unchanged and self.degree == 1 and self.sine is None:
            with one_blas_thread():
                return X @ coefficients[self.intercept :] + coefficients[0] * self.intercept
        return map_rows(lambda rows: self.columns(rows) @ coefficients, X, self.size)

    def remainders(self, X: Floats, Z: Floats) -> Floats:
        """Return what rounding took from the polynomial columns of Z."""
        lost, place = np.zeros_like(Z), {term: at for at, term in enumerate(self._terms)}
        for term, at in place.items():
            if len(term) == 1:
                (j,) = term
                lost[:, at] = compensated.two_sum(X[:, j], -self.shift[j])[1] / self.scale[j]
            elif term:
                left, right = place[term[:-1]], place[term[-1:]]
                inherited = Z[:, left] * lost[:, right] + lost[:, left] * Z[:, right]
                lost[:, at] = compensated.two_product(Z[:, left], Z[:, right])[1] + inherited
        return lost

    def conversion(self) -> Floats:
        """Return T, of shape (size, size), such that the user's parameters are T @ coefficients."""
        return self._convert(np.eye(self.size), self.shift, self.scale).T

    def convert_precisely(self, coefficients: Floats, remainders: Floats) -> Floats:
        """Return T @ (coefficients + remainders), whose terms may cancel to many digits."""
        decimals: Any = np.frompyfunc(Decimal, 1, 1)
        with localcontext(Context(prec=60)):
            exact = decimals(coefficients) + decimals(remainders)
            params = self._convert(exact[None], decimals(self.shift), decimals(self.scale))
        return params[0].astype(np.float64)

    @property
    def _terms(self) -> tuple[tuple[int, ...], ...]:
        return monomials(len(self.shift), self.degree)[not self.intercept :]

    def _convert(self, rows: NDArray[Any], shift: NDArray[Any], scale: NDArray[Any]) -> Any:
        """Rewrite each row of coefficients, in place, from powers of z to powers of x."""
        powers = rows[:, : len(self._terms)]
        if self.intercept:
            powers[:] = multiply_out(powers, shift / scale, self.degree)
        for column, term in zip(powers.T, self._terms, strict=True):
            for feature in term:  # one at a time, since the product of the scales could overflow
                column /= scale[feature]
        return rows


def _by_column(X: Floats) -> Floats:
    """Store few features column by column, since NumPy is slow along short rows."""
    return np.asfortranarray(X) if X.shape[1] < 16 else X
