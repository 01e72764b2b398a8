"""An additive model in the making: some terms, fitted to some rows."""

from dataclasses import dataclass, replace

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive.bases import VariableBasis
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import PenalisedFit
from chalklab.models._additive.families import FAMILIES
from chalklab.models._additive.terms import Term, design_of


@dataclass(frozen=True)
class TrainingSet:
    """Training rows. The target has a row for each score: numbers, or class indicators."""

    values: list[Floats]  # for each variable
    y: Floats
    weights: Floats
    loss: str  # one of `LOSSES` or, for classes, "log_loss"

    def __len__(self) -> int:
        return self.y.shape[1]

    def sample(self, most: int) -> "TrainingSet":
        """Return at most `most` rows, always the same ones."""
        if len(self) <= most:
            return self
        rows = np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))
        # However many cases these stand for, they are as noisy as their own number.
        weights = self.weights[rows] / max(1, self.weights[rows].mean())
        values = [each[rows] for each in self.values]
        return replace(self, values=values, y=self.y[:, rows], weights=weights)

    def intercepts(self) -> Floats:
        """Return the scores to start from, (scores, 1). Least squares needs none."""
        if self.loss in FAMILIES:
            return FAMILIES[self.loss].intercepts(self.y, self.weights)
        return np.median(self.y, axis=1, keepdims=True)


@dataclass(frozen=True)
class AdditiveFit:
    rows: TrainingSet
    bases: list[VariableBasis]
    terms: list[Term]
    fit: PenalisedFit

    @property
    def intercepts(self) -> Floats:
        return self.fit.coefficients[:, :1]

    def residuals(self) -> tuple[Floats, Floats]:
        """Return the weighted residuals, and the variances that the model expects of them."""
        residuals, variances = self._residuals(self._design().scores(self.fit.coefficients))
        if self.rows.loss != "log_loss":
            variances = variances * (np.sum(residuals**2) / variances.sum())
        return residuals, variances

    def leave_one_out(self) -> Floats:
        """Return each row's score under the fit to all the others, by one Newton step."""

        def scores_and_variances(Z: Floats) -> Floats:
            root = self.fit.roots[0]
            variances = np.square(root @ Z.astype(root.dtype, copy=False)).sum(axis=0)
            return np.vstack([self.fit.coefficients @ Z, variances])

        scores, variances = self._design().map(scores_and_variances)
        residuals, weights = self._residuals(scores[None])
        if self.rows.loss not in FAMILIES:
            weights = self.fit.weights
        return scores - (variances * residuals / np.maximum(1 - variances * weights, 1e-9))[0]

    def _residuals(self, scores: Floats) -> tuple[Floats, Floats]:
        y, weights = self.rows.y, self.rows.weights
        if family := FAMILIES.get(self.rows.loss):
            means, _, residuals = family.evaluate(y, scores)
            return weights * residuals, weights * family.variances(means)
        return self.fit.weights * (y - scores), weights[None]

    def _design(self) -> BlockedDesign:
        return design_of(self.terms, self.bases, self.rows.values, len(self.rows))
