"""The cubic smoothing spline."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models._solvers.spline_filter import best_penalty, can_leave_out, smooth, smooth_rows
from chalklab.models.smoothers import Smoother
from chalklab.rules import NONE, POSITIVE


class SplineSmoother(Smoother):
    """The curve that minimises Σ (yᵢ − f(xᵢ))² + λ ∫ f″(x)² dx, for one feature x.

    It is a cubic between the distinct x, and a straight line beyond them. `penalty` is λ, whose
    unit is that of x³. With None, `penalty_` is the λ with the least leave-one-out error.

    >>> x, y = [0, 1, 2, 3], [0, 1, 0, 1]
    >>> SplineSmoother(penalty=1e-9).fit(x, y).predict([1, 2]).round(3)  # interpolates
    array([1., 0.])
    >>> SplineSmoother(penalty=1e9).fit(x, y).predict([1, 2]).round(3)  # the least-squares line
    array([0.4, 0.6])
    """

    _rules: ClassVar = {"penalty": POSITIVE | NONE}

    def __init__(self, penalty: float | None = None) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> Self:
        """Fit x, of shape (rows,) or (rows, 1), to y of shape (rows,)."""
        X, y = self._remember(self._as_column(X), y)
        if X.shape[1] != 1:
            raise ChalklabError(
                f"A spline takes one feature, not {X.shape[1]}. KernelSmoother takes any."
            )
        self.knots_, places = np.unique(X[:, 0], return_inverse=True)
        if len(self.knots_) < 2:
            raise ChalklabError(
                f"A spline needs two distinct x (n_samples={len(places)}, all equal)."
            )
        knots = self._unit(self.knots_)
        if self.penalty is None:
            self.unit_penalty_ = best_penalty(knots, places, y)
        else:  # beyond these bounds only overflow would change
            scaled = self.penalty / self._span / self._span / self._span
            self.unit_penalty_ = min(max(float(scaled), 1e-100), 1e100)
        fit = smooth_rows(knots, places, y - y.mean(), self.unit_penalty_)
        self.values_, self.slopes_ = fit.values + y.mean(), fit.slopes / self._span
        self.precisions_ = fit.precision
        return self

    def predict(self, X: Any) -> Floats:
        """Return the curve at each x, from its values and slopes at the knots on either side."""
        x, knots = self._query_data(X)[:, 0], self.knots_
        inside = np.clip(x, knots[0], knots[-1])
        left = np.minimum(knots.searchsorted(inside, side="right"), len(knots) - 1) - 1
        gap = knots[left + 1] - knots[left]
        t, rise = (inside - knots[left]) / gap, self.values_[left + 1] - self.values_[left]
        first, second = self.slopes_[left], self.slopes_[left + 1]
        bend = (1 - t) * (first * gap - rise) - t * (second * gap - rise)  # Hermite's cubic
        beyond = (x - inside) * np.where(x < inside, first, second)
        return self.values_[left] + t * (rise + (1 - t) * bend) + beyond

    @property
    def penalty_(self) -> float:
        """λ in the unit of x. `unit_penalty_` is the same for x mapped to [0, 1]."""
        return self.penalty or self.unit_penalty_ * self._span * self._span * self._span

    @property
    def tunes_itself(self) -> bool:
        return self.penalty is None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def _query_data(self, X: Any, **options: Any) -> Any:
        return super()._query_data(self._as_column(X), **options)

    def _weights(self, X: Floats) -> Floats:
        # Weights are symmetric: w(xᵢ, x) is the curve's response at xᵢ to a unit impulse at x.
        rows = len(self.y_)
        knots, places = np.unique(np.append(self.X_, X), return_inverse=True)
        counts = np.bincount(places[:rows], minlength=len(knots))
        parts = []
        for queries in np.array_split(places[rows:], min(len(X), 1 + len(X) * len(knots) // 2**19)):
            impulses = (np.arange(len(knots))[:, None] == queries).astype(np.float64)
            responses = smooth(self._unit(knots), counts, impulses, self.unit_penalty_).values
            parts.append(responses[places[:rows]].T)
        return np.concatenate(parts)

    def _leverages(self) -> Floats:
        return 1 / (self.precisions_ + np.bincount(self._places))[self._places]

    def _loo_residuals(self) -> Floats:
        if not can_leave_out(self._places):
            raise ChalklabError("Leaving a row out of a spline must leave two distinct x.")
        y = self.y_ - self.y_.mean()
        fit = smooth_rows(self._unit(self.knots_), self._places, y, self.unit_penalty_)
        places = self._places
        # A row is predicted from the other knots, and from the other rows at its own.
        other_sums = np.bincount(places, y)[places] - y
        other_counts = np.bincount(places)[places] - 1
        return y - (fit.information[places] + other_sums) / (fit.precision[places] + other_counts)

    def _as_column(self, X: Any) -> Any:
        return np.asarray(X)[:, None] if np.ndim(X) == 1 else X

    @property
    def _places(self) -> Indices:
        return self.knots_.searchsorted(self.X_[:, 0])

    @property
    def _span(self) -> float:
        return float(self.knots_[-1] - self.knots_[0])

    def _unit(self, x: Floats) -> Floats:
        """Map the training range to [0, 1]."""
        return (x - self.knots_[0]) / self._span
