"""What the additive regressor and classifier share: reading a table, and answering from terms."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.features.weights import as_copies
from chalklab.models._additive.bases import VariableBasis
from chalklab.models._additive.fit import AdditiveFit, TrainingSet
from chalklab.models._additive.terms import design_of
from chalklab.models._additive.variables import bases_of, read_all, variables_of
from chalklab.models.additive_effects import Effect, tabulate
from chalklab.models.base import Estimator
from chalklab.parallel import one_blas_thread

# Terms and penalties are chosen on a sample of this many cells, within these numbers of rows.
SEARCH_CELLS, SEARCH_ROWS = 200_000, (8_192, 16_384)
MAX_FEATURES = 4_000


class AdditiveModel(Estimator):
    intercept_: Any
    scale_: str

    def _cases(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, Any, Floats]:
        """Return the table, the target and the weights, with a row for each case."""
        table = self._table(X, reset=True)
        check_consistent_length(table, y)
        table, y, weights = as_copies(table, y, sample_weight)
        return table, y, np.ones(len(y)) if weights is None else weights

    def _training_sets(
        self, table: pd.DataFrame, y: Floats, weights: Floats, loss: str
    ) -> tuple[TrainingSet, TrainingSet, list[VariableBasis]]:
        """Return all the rows, those to search on, and each variable's basis functions."""
        self.variables_ = variables_of(table)
        rows = TrainingSet(read_all(self.variables_, table), y, weights, loss)
        bases = bases_of(self.variables_, rows.values, len(y))
        if (features := sum(basis.size for basis in bases)) > MAX_FEATURES:
            raise ChalklabError(
                f"The columns make {features:,} features, and an additive model takes at most "
                f"{MAX_FEATURES:,}. Leave some out."
            )
        searched = np.clip(SEARCH_CELLS // (table.shape[1] * len(y) or 1), *SEARCH_ROWS)
        return rows, rows.sample(searched), bases

    def _store(self, model: AdditiveFit, unit: float = 1.0) -> Floats:
        """Keep the terms, and return the intercepts."""
        self.bases_, self.effects_ = model.bases, tabulate(model, unit)
        self.terms_ = [replace(t, coefficients=unit * t.coefficients) for t in model.terms]
        return unit * model.intercepts[:, 0]

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return X as a table. A table's columns are found by name, and an array's by place."""
        if not isinstance(X, pd.DataFrame):
            array = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
            names = [f"x{at}" for at in range(array.shape[1])] if reset else self.columns_
            X = pd.DataFrame(array, columns=names, copy=False)
        elif not len(X) or not X.columns.is_unique:
            raise ChalklabError("The table has no rows, or two columns of one name.")
        elif reset:
            validate_data(self, X, skip_check_array=True)
        elif not hasattr(self, "feature_names_in_") and X.shape[1] == len(self.columns_):
            X = X.set_axis(self.columns_, axis=1)
        if reset:
            self.columns_: list[Any] = X.columns.tolist()
        return X

    def _scores(self, X: Any) -> Floats:
        """Return the matrix (scores, rows)."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        values = read_all(self.variables_, table)
        parts = [np.reshape(self.intercept_, (-1, 1)), *(t.coefficients for t in self.terms_)]
        with one_blas_thread():
            return design_of(self.terms_, self.bases_, values, len(table)).scores(np.hstack(parts))

    def _labels(self) -> list[Any]:
        """Return whose each score is, where there are several."""
        return [None]

    def terms(self) -> list[Effect]:
        """Return a record of each term, the most important first, on the scale `scale_`.

        With three or more classes, each term has a record for each class.
        """
        check_is_fitted(self)
        ranked = sorted(self.effects_, key=lambda each: -np.sum(each.importances**2))
        labels = list(enumerate(self._labels()))
        return [each.record(self.variables_, at, label) for each in ranked for at, label in labels]

    def contributions(self, X: Any) -> pd.DataFrame:
        """Return each term's part of each row's score. With `intercept_` they add up to it.

        The columns are the terms' names. With three or more classes they are (class, name), so
        that `contributions(X)[label]` explains one class's score.
        """
        check_is_fitted(self)
        table, labels = self._table(X, reset=False), self._labels()
        values = read_all(self.variables_, table)
        parts = np.zeros((len(labels), len(self.effects_), len(table)))
        places = {each.variables: at for at, each in enumerate(self.effects_)}
        with one_blas_thread():
            for term in self.terms_:
                design = design_of([term], self.bases_, values, len(table))
                no_intercept = np.pad(term.coefficients, [(0, 0), (1, 0)])
                parts[:, places[term.variables]] += design.scores(no_intercept)
        names = [each.name(self.variables_) for each in self.effects_]
        columns = pd.MultiIndex.from_product([labels, names]) if len(labels) > 1 else names
        return pd.DataFrame(parts.reshape(-1, len(table)).T, table.index, columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
