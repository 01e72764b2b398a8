"""The variables that an additive model reads from a table: numbers, categories and cycles."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.features.cycles import CYCLE_DAYS, WHOLE, cycles_in, span_of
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
    roles_of,
)
from chalklab.models._solvers.axes import MISSING

_EPOCH = datetime(1970, 1, 1)
_CLOCKS = {"hour|hr": (0.0, 24.0), "month|mnth|mo": (1.0, 13.0)}  # a start and an end
# How much of each cycle had passed when 1970 began, on a Thursday.
_DAYS_GONE = {"year": 0, "week": 3, "day": 0}
_CYCLE_UNITS = {"year": "day of the year", "week": "days since Monday", "day": "hour"}


@dataclass(frozen=True)
class Variable:
    """A column, or a date's place in one cycle."""

    column: Any
    role: str
    name: str
    unit: str = ""  # where it is not the column's own
    categories: tuple[str, ...] = ()  # "" stands for missing
    cycle: str = ""  # of a date: "year", "week" or "day"
    period: tuple[float, float] | None = None  # two values that lie at the same place

    def read(self, table: pd.DataFrame) -> Floats:
        """Return a float for each row: for a category its place, or −1 if it has none."""
        column = table[self.column]
        if self.role == CATEGORY:
            return category_places(column, list(self.categories)).astype(float)
        values = as_numbers(column.to_frame())[:, 0] if self.role == NUMBER else as_days(column)
        if self.cycle:
            values = (values + _DAYS_GONE[self.cycle]) % CYCLE_DAYS[self.cycle]
            values = values * 24 if self.cycle == "day" else values
        elif self.unit == "hour":
            values = values * 24
        return np.where(np.isnan(values), MISSING, values)

    def shown(self, values: Floats) -> list[Any]:
        """Return values from `read` as a reader knows them. None stands for missing."""
        if self.role == CATEGORY:
            return [self.categories[int(at)] or None if at >= 0 else "(other)" for at in values]
        if self.role == DATE and not self.unit:
            return [None if day == MISSING else _EPOCH + timedelta(days=day) for day in values]
        return [None if value == MISSING else value for value in values.tolist()]


def variables_of(table: pd.DataFrame, most_categories: int) -> list[Variable]:
    """Return the variables of every column but free text."""
    variables = []
    for name, role in roles_of(table).items():
        column, plain = table[name], Variable(name, role, str(name))
        if role == CATEGORY or isinstance(column.dtype, pd.CategoricalDtype):
            categories = tuple(commonest_categories(column, most_categories))
            variables.append(replace(plain, role=CATEGORY, categories=categories))
        elif role == NUMBER and column.dtype.kind == "m":
            variables.append(replace(plain, unit="seconds"))
        elif role == NUMBER:
            variables.append(replace(plain, period=_clock_of(plain.name, plain.read(table))))
        elif role == DATE:
            variables += _date_variables(plain, column)
    return variables


def read_all(variables: list[Variable], table: pd.DataFrame) -> list[Floats]:
    require_columns(table, dict.fromkeys(each.column for each in variables))
    return [each.read(table) for each in variables]


def _date_variables(plain: Variable, column: pd.Series) -> list[Variable]:
    days = as_days(column)

    def within(cycle: str, name: str) -> Variable:
        period = 0.0, 24.0 if cycle == "day" else CYCLE_DAYS[cycle]
        return replace(plain, name=name, unit=_CYCLE_UNITS[cycle], cycle=cycle, period=period)

    if is_time_of_day(column.dtype):
        return [
            within("day", plain.name) if span_of(days) >= WHOLE / 2 else replace(plain, unit="hour")
        ]
    return [plain, *(within(each, f"{plain.name} (time of {each})") for each in cycles_in(days))]


def _clock_of(name: str, values: Floats) -> tuple[float, float] | None:
    """Return the period of a number that may be an hour or a month, by its range or its name.

    A wrong guess costs little: the number keeps its straight line, which can part the two ends.
    """
    low, high = values.min(), values.max(where=values != MISSING, initial=-np.inf)
    for words, (start, end) in _CLOCKS.items():
        if start <= low and high <= end and high - low > (end - start) / 2:
            counts_round = (low, high) == (start, end - 1) and (values == values.round()).all()
            if counts_round or re.search(rf"(?<![a-z])({words})(?![a-z])", name.lower()):
                return start, end
    return None
