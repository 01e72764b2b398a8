"""A table of mixed columns as a matrix of numbers."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.features.base import Transformer
from chalklab.features.cycles import WHOLE, cycles_in, date_feature_names, date_features, span_of
from chalklab.features.roles import (
    CATEGORY,
    DATE,
    NUMBER,
    ROLES,
    TEXT,
    as_days,
    as_numbers,
    category_places,
    commonest_categories,
    is_time_of_day,
    require_columns,
    roles_of,
)
from chalklab.features.tokens import as_texts, whole_words
from chalklab.features.vectorizer import TextVectorizer
from chalklab.features.weights import as_copies
from chalklab.rules import BOOLEAN, NONE, Rule, whole
from chalklab.spelling import source_column

MAX_CATEGORIES, MAX_WORDS = 100, 500

_ROLES = Rule(
    lambda v: isinstance(v, Mapping) and all(role in ROLES for role in v.values()),
    f"a mapping from column names to {', '.join(ROLES)}",
)


class TableEncoder(Transformer):
    """Turn a table into a matrix, with everything learnt from the training rows alone.

    Columns are found by name, and others are ignored. The matrix holds, in this order:

    - numbers, booleans, durations, dates and times, standardised, with the mean for a missing
      value. A date gives its day and its place in the year, week and day, as far as training
      spans these. Times that go round the clock give only their place on it;
    - a 0/1 column for each of those that had missing values in training;
    - a 0/1 column for each category, "missing" included. A rare or unseen one has only zeros;
    - the TF-IDF weights of the words of free text.

    Parameters
    ----------
    roles : dict or None
        The columns to use, each as "number", "date", "category" or "text". None uses all, in the
        roles that their values suggest.
    max_categories, max_words : int or None
        The most categories, and the most words, to keep of one column. None keeps all, and if
        there is such a column the matrix is then sparse.
    mark_missing : bool
        Whether to add the 0/1 columns for missing numbers and dates.

    Attributes
    ----------
    roles_, categories_, cycles_, vectorizers_ : dict
        By column: its role, and the categories, cycles or `TextVectorizer` that the role takes.
    scaler_ : StandardScaler or None
    indicated_ : array
        The places, among the numbers and dates, of those that have a missing indicator.
    periodic_ : tuple
        The times of day that go round the clock.

    >>> table = pd.DataFrame({"age": [20, 40, None, 30], "town": ["Łódź", "Brno"] * 2})
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'age is missing', 'town = Brno', 'town = Łódź']
    >>> encoder.transform(pd.DataFrame({"town": ["Oslo", "Brno"], "age": [30, None]}))
    array([[0., 0., 0., 0.],
           [0., 1., 1., 0.]])
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        "roles": _ROLES | NONE,
        "max_categories": whole(1) | NONE,
        "max_words": whole(1) | NONE,
        "mark_missing": BOOLEAN,
    }

    def __init__(
        self,
        roles: dict[str, str] | None = None,
        max_categories: int | None = MAX_CATEGORIES,
        max_words: int | None = MAX_WORDS,
        mark_missing: bool = True,
    ) -> None:
        self.roles = roles
        self.max_categories = max_categories
        self.max_words = max_words
        self.mark_missing = mark_missing

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.fit_transform(X, sample_weight=sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        self.check_settings()
        given = self._table(X, reset=True)
        table, _, weights = as_copies(given, None, sample_weight)
        self.roles_ = dict(self.roles or roles_of(table))
        require_columns(table, self.roles_)
        days = {name: as_days(table[name]) for name in self._named(DATE)}
        times = [name for name in days if is_time_of_day(table[name].dtype)]
        self.cycles_ = {name: cycles_in(days[name], name in times) for name in days}
        self.periodic_ = tuple(name for name in times if span_of(days[name]) >= WHOLE)
        self.categories_ = {
            name: commonest_categories(table[name], self.max_categories)
            for name in self._named(CATEGORY)
        }
        values, gaps = self._measurements(table)
        self.indicated_ = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0) & self.mark_missing)
        self.scaler_ = _fitted_scaler(values, weights) if values.shape[1] else None
        self.vectorizers_: dict[str, TextVectorizer] = {}
        words = []
        for name in self._named(TEXT):
            if any(map(whole_words, as_texts(table[name]))):
                self.vectorizers_[name] = TextVectorizer(max_words=self.max_words)
                words.append(self.vectorizers_[name].fit_transform(table[name]))
        if table is not given:
            return self.transform(given)
        return self._assemble(table, values, gaps, words)

    def transform(self, X: Any) -> Any:
        """Return the matrix (rows, features)."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        absent = [
            name for name in self.roles_ if name not in table and source_column(name) in table
        ]
        if absent:  # marks of a limit, which these rows do not reach
            table = table.assign(**dict.fromkeys(absent, False))
        require_columns(table, self.roles_)
        words = [each.transform(table[name]) for name, each in self.vectorizers_.items()]
        return self._assemble(table, *self._measurements(table), words)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([feature for _, feature in self.features()], dtype=object)

    def features(self) -> list[tuple[str, str]]:
        """Return, for each column of the matrix, the table's column behind it and its own name."""
        check_is_fitted(self)
        measured = self._named(NUMBER) + self._named(DATE)
        features = [(name, str(name)) for name in self._named(NUMBER)]
        for name, cycles in self.cycles_.items():
            names = date_feature_names(name, cycles, trend=name not in self.periodic_)
            features += [(name, feature) for feature in names]
        features += [
            (measured[place], f"{measured[place]} is missing") for place in self.indicated_
        ]
        for name, categories in self.categories_.items():
            features += [
                (name, f"{name} = {category}" if category else f"{name} is missing")
                for category in categories
            ]
        for name, vectorizer in self.vectorizers_.items():
            prefix = f"{name}: " if len(self.vectorizers_) > 1 else ""
            features += [(name, prefix + word) for word in vectorizer.get_feature_names_out()]
        return features

    def _named(self, role: str) -> list[str]:
        return [name for name, its_role in self.roles_.items() if its_role == role]

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
            names = [f"x{place}" for place in range(values.shape[1])]
            by_place = not reset and len(self.roles_) == len(names)
            return pd.DataFrame(values, columns=list(self.roles_) if by_place else names)
        if X.empty:
            raise ChalklabError("The table has no rows or no columns.")
        if reset:
            self.n_features_in_ = X.shape[1]
        return X

    def _measurements(self, table: pd.DataFrame) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the features that get scaled, and where each number or date is missing."""
        numbers = as_numbers(table[self._named(NUMBER)])
        if not self.cycles_:
            return numbers, np.isnan(numbers)
        days = [as_days(table[name]) for name in self.cycles_]
        trends = [name not in self.periodic_ for name in self.cycles_]
        dates = map(date_features, days, self.cycles_.values(), trends)
        return np.hstack([numbers, *dates]), np.isnan(np.column_stack([numbers, *days]))

    def _assemble(
        self, table: pd.DataFrame, values: Floats, gaps: NDArray[np.bool_], words: list[Any]
    ) -> Any:
        """Fill one matrix in place: a ColumnTransformer takes three to five times as long."""
        blocks = [_one_hot(table[name], known) for name, known in self.categories_.items()] + words
        limits = [self.max_words] * len(words) + [self.max_categories] * len(self.categories_)
        dense_blocks = [] if None in limits else blocks
        widths = [
            values.shape[1],
            len(self.indicated_),
            *(block.shape[1] for block in dense_blocks),
        ]
        matrix = np.zeros((len(table), sum(widths)))
        scaled, flags, *places = np.split(matrix, np.cumsum(widths)[:-1], axis=1)
        if self.scaler_ is not None:
            # The scaler's own transform would copy and check every value again.
            np.subtract(values, self.scaler_.mean_, out=scaled)
            # A feature that was constant in training says nothing, whatever it is later.
            scaled *= (self.scaler_.var_ > 0) / self.scaler_.scale_
            if gaps.any() or np.isnan(self.scaler_.mean_).any():
                scaled[np.isnan(scaled)] = 0
        flags[:] = gaps[:, self.indicated_]
        for block, place in zip(map(sparse.coo_array, dense_blocks), places, strict=True):
            place[block.coords] = block.data
        if None in limits:
            matrix = sparse.hstack([sparse.csr_array(matrix), *blocks], format="csr")
        return matrix if matrix.shape[1] else np.zeros((len(table), 1))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "gappy_" in state:  # from version 1 of the model format
            state["indicated_"], state["periodic_"] = state.pop("gappy_"), ()
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NumericColumns(Transformer):
    """Hand a table's numeric columns to a model unchanged, in the order that it was fitted on."""

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> "NumericColumns":
        self.columns_ = list(X.columns)
        return self

    def transform(self, X: Any) -> Floats:
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X, dtype=np.float64)
        require_columns(X, self.columns_)
        values = np.column_stack([X[name].to_numpy(np.float64) for name in self.columns_])
        for name, gaps in zip(self.columns_, np.isnan(values).sum(axis=0), strict=True):
            if gaps:
                raise ChalklabError(
                    f"Column {name!r} is empty in {gaps:,} of {len(X):,} rows. With data.kind "
                    "'numbers' nothing is filled in: fill the cells, or train with 'table'."
                )
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.columns_, dtype=object)


class OneColumn(Transformer):
    """Pick a table's column by name, for a model that reads whole texts."""

    def __init__(self, name: str) -> None:
        self.name = name

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray[np.object_]:
        require_columns(X, [self.name])
        return X[self.name].to_numpy(object)


def _one_hot(column: pd.Series, categories: list[str]) -> sparse.csr_array:
    """Return a 0/1 matrix of shape (rows, categories)."""
    places = category_places(column, categories)
    known = places >= 0
    entries = np.ones(known.sum()), places[known], np.append(0, known.cumsum())
    return sparse.csr_array(entries, shape=(len(column), len(categories)))


def _fitted_scaler(values: Floats, weights: Floats | None) -> StandardScaler:
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may have no value at all
        return StandardScaler().fit(values, sample_weight=weights)
