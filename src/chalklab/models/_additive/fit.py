"""An additive model in the making: some terms, fitted to some rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive import regression
from chalklab.models._additive.axes import Axis
from chalklab.models._additive.classification import PRECISION, fit_classes, probabilities
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import Fit
from chalklab.models._additive.terms import (
    Term,
    design_of,
    fitted_terms,
    main_term,
    prior_of,
    restricted_terms,
)

MIN_REFIT_EDF = 0.4  # for a wave or a product to be fitted on many more rows


@dataclass(frozen=True)
class TrainingSet:
    """Training rows. The target has a row for each score: numbers, or class indicators."""

    values: list[Floats]  # for each variable
    y: Floats
    loss: str  # "squared_error", "absolute_error" or, for classes, "log_loss"

    def __len__(self) -> int:
        return self.y.shape[1]

    def sample(self, most: int) -> "TrainingSet":
        """Return at most `most` rows, always the same ones."""
        if len(self) <= most:
            return self
        rows = np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))
        return replace(self, values=[each[rows] for each in self.values], y=self.y[:, rows])


@dataclass(frozen=True)
class AdditiveFit:
    rows: TrainingSet
    axes: list[Axis]
    terms: list[Term]
    fit: Fit

    @classmethod
    def of(cls, rows: TrainingSet, axes: list[Axis], more: Sequence[Term] = ()) -> "AdditiveFit":
        """Fit a term for each variable, and any `more`."""
        terms = [main_term(at, axis, len(rows.y)) for at, axis in enumerate(axes) if axis.size]
        intercepts = np.zeros((len(rows.y), 1))
        if rows.loss == "absolute_error":
            intercepts += np.median(rows.y)
        if rows.loss == "log_loss":
            shares = (rows.y.sum(axis=1, keepdims=True) + 0.5) / (len(rows) + 1)
            intercepts = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        return cls._fitted(rows, axes, [*terms, *more], intercepts, tune=True)

    def with_terms(self, axes: list[Axis], more: list[Term]) -> "AdditiveFit":
        return self._fitted(self.rows, axes, self.terms + more, self.intercepts, tune=True)

    def on_more_rows(self, rows: TrainingSet) -> "AdditiveFit":
        """Keep the terms and their penalties, and fit the coefficients again."""
        terms = self.terms
        if len(rows) > 2 * len(self.rows):
            _, kept = self.fit.prior.pruned(self.fit.edf, MIN_REFIT_EDF)
            terms = restricted_terms(terms, kept)
        return self._fitted(rows, self.axes, terms, self.intercepts, tune=False)

    @property
    def intercepts(self) -> Floats:
        return self.fit.coefficients[:, :1]

    def residuals(self) -> tuple[Floats, Floats]:
        """Return the residuals, and the variances that the model expects of them."""
        y, scores = self.rows.y, self._design().scores(self.fit.coefficients)
        if self.rows.loss == "log_loss":
            p = probabilities(scores)
            return y - p, p * (1 - p)
        residuals = (y - scores) * self.fit.weights
        return residuals, np.full_like(y, np.mean(residuals**2))

    def leave_one_out(self) -> Floats:
        return regression.leave_one_out(self._design(), self.fit, self.rows.y)

    def _design(self) -> BlockedDesign:
        return design_of(self.terms, self.axes, self.rows.values, len(self.rows))

    @classmethod
    def _fitted(
        cls, rows: TrainingSet, axes: list[Axis], terms: list[Term], intercepts: Floats, tune: bool
    ) -> "AdditiveFit":
        # Made in the call, so that the solver frees it on dropping features.
        design = partial(design_of, terms, axes, rows.values, len(rows))
        start = np.hstack([intercepts, *(term.coefficients for term in terms)])
        if rows.loss == "log_loss":
            fit = fit_classes(design(PRECISION), rows.y, prior_of(terms), tune, start)
        elif rows.loss == "absolute_error":
            fit = regression.fit_medians(design(), rows.y, prior_of(terms), tune, start)
        else:
            fit = regression.fit_means(design(), rows.y, prior_of(terms), tune)
        return cls(rows, axes, fitted_terms(terms, fit), fit)
