"""Handing a model the table itself, for one that does its own encoding."""

from typing import Any, Self

import numpy as np
import pandas as pd

from chalklab.arrays import Indices
from chalklab.features.base import Transformer
from chalklab.features.cycles import CYCLE_DAYS, cycles_in
from chalklab.features.roles import (
    CATEGORY,
    DATE,
    NUMBER,
    as_days,
    as_numbers,
    category_places,
    commonest_categories,
    is_time_of_day,
    require_columns,
)
from chalklab.features.weights import as_copies

OTHER = "(other)"


def take_cells(table: pd.DataFrame, sources: Indices) -> pd.DataFrame:
    """Return a table whose every cell comes from the row that `sources` gives for it."""
    columns = enumerate(table.items())
    return pd.DataFrame({name: cells.array.take(sources[:, at]) for at, (name, cells) in columns})


class TableColumns(Transformer):
    """Pick the columns of training by name, in training's order, and leave them as they are."""

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> Self:
        self.columns_ = list(X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        require_columns(X, self.columns_)
        return X[self.columns_]


class TypedColumns(Transformer):
    """Give each column the dtype of its role, so that a code held in numbers is a category.

    A rare or unseen category becomes "(other)". With `dates_as_numbers` a date becomes its day,
    and its place in each cycle that training spans.

    >>> table = pd.DataFrame({"zip": [10, 10, 20, None], "age": [3, 4, 5, 6]})
    >>> TypedColumns({"zip": "category"}).fit_transform(table)["zip"].tolist()
    ['10', '10', '(other)', nan]
    """

    def __init__(
        self,
        roles: dict[str, str],
        max_categories: int | None = None,
        dates_as_numbers: bool = False,
    ) -> None:
        self.roles = roles
        self.max_categories = max_categories
        self.dates_as_numbers = dates_as_numbers

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> Self:
        require_columns(X, self.roles)
        X, y, _ = as_copies(X, y, sample_weight)
        most = self.max_categories and self.max_categories - 1
        self.categories_ = {
            name: [each for each in commonest_categories(X[name], most) if each not in ("", OTHER)]
            for name in self._named(CATEGORY)
        }
        self.cycles_ = {
            name: [] if is_time_of_day(X[name].dtype) else cycles_in(as_days(X[name]))
            for name in self._named(DATE)
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        require_columns(X, self.roles)
        numbers = self._named(NUMBER)
        columns: dict[str, Any] = dict(zip(numbers, as_numbers(X[numbers]).T, strict=True))
        for name, known in self.categories_.items():
            places = category_places(X[name], known) % (len(known) + 1)
            codes = np.where(X[name].isna(), -1, places)
            columns[name] = pd.Categorical.from_codes(codes, [*known, OTHER], validate=False)
        for name, cycles in self.cycles_.items():
            if not self.dates_as_numbers:
                columns[name] = X[name].array
                continue
            columns[name] = days = as_days(X[name])
            columns |= {f"{name} (time of {each})": days % CYCLE_DAYS[each] for each in cycles}
        in_order = {name: columns[name] for name in self.roles if name in columns}
        return pd.DataFrame(in_order | columns, X.index)

    def _named(self, role: str) -> list[str]:
        return [name for name, its_role in self.roles.items() if its_role == role]
