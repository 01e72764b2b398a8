"""The variables that an additive model reads from a table: numbers, categories and cycles."""

import re
from collections import defaultdict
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
from chalklab.features.selection import OTHER
from chalklab.models._additive.bases import MISSING, VariableBasis, category_basis, number_basis
from chalklab.models._additive.near_copies import Relation, near_copies

# Budgets for the whole table, and limits for one variable.
TOTAL_HARMONICS, MAX_HARMONICS = 380, 32
TOTAL_LEVELS, MIN_LEVELS = 800, 12

_EPOCH = datetime(1970, 1, 1)
_CLOCKS = {"hour|hr": (0.0, 24.0), "month|mnth|mo": (1.0, 13.0)}  # a start and an end
# How much of each cycle had passed when 1970 began, on a Thursday.
_EPOCH_PHASE = {"year": 0, "week": 3, "day": 0}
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
    follows: Relation | None = None  # for a near-copy of another number

    def read(self, column: pd.Series) -> Floats:
        """Return a category's places (−1 for an unknown one), or a date in this variable's unit."""
        if self.role == CATEGORY:
            return category_places(column, list(self.categories)).astype(float)
        days = as_days(column)
        if self.cycle:
            days = (days + _EPOCH_PHASE[self.cycle]) % CYCLE_DAYS[self.cycle]
        return days * 24 if self.unit == "hour" else days

    def period(self, values: Floats) -> tuple[float, float] | None:
        """Return two values that lie at the same place on a cycle, if there may be one.

        An hour or a month is known by its range or its name. A wrong guess costs little: the
        number keeps its straight line, which lets the two ends differ.
        """
        if self.role == DATE:
            days = CYCLE_DAYS.get(self.cycle)
            return (0.0, days * 24 if self.unit == "hour" else days) if days else None
        if self.follows:
            return None
        low, high = values.min(), values.max(where=values != MISSING, initial=-np.inf)
        for words, (start, end) in _CLOCKS.items():
            if start <= low and high <= end and high - low > (end - start) / 2:
                is_full = (low, high) == (start, end - 1) and (values == values.round()).all()
                if is_full or re.search(rf"(?<![a-z])({words})(?![a-z])", self.name.lower()):
                    return start, end
        return None

    def shown(self, values: Floats) -> list[Any]:
        """Return values from `read` as a reader knows them. None stands for missing."""
        if self.role == CATEGORY:
            return [self.categories[int(at)] or None if at >= 0 else OTHER for at in values]
        if self.role == DATE and not self.unit:
            return [None if day == MISSING else _EPOCH + timedelta(days=day) for day in values]
        return [None if value == MISSING else value for value in values.tolist()]


def variables_of(table: pd.DataFrame) -> list[Variable]:
    """Return the variables of every column but free text."""
    variables: list[Variable] = []
    roles = roles_of(table.select_dtypes(exclude="category"))
    for name, dtype in table.dtypes.items():
        role = roles.get(name, CATEGORY)
        plain = Variable(name, role, str(name))
        if role == CATEGORY:
            commonest = commonest_categories(table[name], TOTAL_LEVELS)
            categories = tuple(each for each in commonest if each != OTHER)
            variables.append(replace(plain, categories=categories))
        elif role == NUMBER:
            variables.append(replace(plain, unit="seconds") if dtype.kind == "m" else plain)
        elif role == DATE:
            variables += _date_variables(plain, table[name])
    return _with_near_copies(variables, table)


def bases_of(variables: list[Variable], values: list[Floats], scores: int) -> list[VariableBasis]:
    """Return each variable's basis functions, as many as the rows and a budget of time allow."""
    rows, numbers = len(values[0]) if values else 0, sum(v.role != CATEGORY for v in variables)
    each_number = min(TOTAL_HARMONICS / scores**0.5, rows) / max(numbers, 1)
    harmonics = int(min(rows**0.5, each_number, MAX_HARMONICS))
    # The columns with the most categories give up their rarest first.
    sizes, caps = [len(each.categories) + 1 for each in variables], np.arange(TOTAL_LEVELS + 1)
    totals = np.minimum.outer(caps, sizes).sum(axis=1) - numbers
    levels = max(MIN_LEVELS, int(np.sum(totals <= TOTAL_LEVELS / scores**0.5)))
    return [
        category_basis(its_values, levels)
        if each.role == CATEGORY
        else number_basis(its_values, harmonics, each.period(its_values), line=not each.cycle)
        for each, its_values in zip(variables, values, strict=True)
    ]


def read_all(variables: list[Variable], table: pd.DataFrame) -> list[Floats]:
    """Return each variable's values as floats."""
    require_columns(table, dict.fromkeys(each.column for each in variables))
    numbers = iter(as_numbers(table[[each.column for each in variables if each.role == NUMBER]]).T)
    values = [
        next(numbers) if each.role == NUMBER else each.read(table[each.column])
        for each in variables
    ]
    for at, each in reversed(list(enumerate(variables))):  # an original may be a copy itself
        if relation := each.follows:
            pair = values[at], values[relation.original]
            values[at] = relation.departures(*pair)
            values[relation.original] = relation.filled(*pair)
    return [np.fmin(its_values, MISSING) for its_values in values]  # fmin replaces NaN


def _with_near_copies(variables: list[Variable], table: pd.DataFrame) -> list[Variable]:
    """Name the effect that near-copies share, and what is left to each copy."""
    places = [at for at, each in enumerate(variables) if each.role == NUMBER]
    numbers = as_numbers(table[[variables[at].column for at in places]]).T
    changed, copies_of, first_of = list(variables), defaultdict(list), dict[int, int]()
    for at, relation in near_copies(numbers, np.array(places, np.intp)).items():
        copy, original = variables[at], variables[relation.original]
        name, unit = f"{copy.name} (given {original.name})", f"above the usual {copy.name}"
        changed[at] = replace(copy, name=name, unit=unit, follows=relation)
        first_of[at] = first_of.get(relation.original, relation.original)
        copies_of[first_of[at]].append(copy.name)
    for at, names in copies_of.items():
        listed = ", ".join(names) if len(names) <= 3 else f"{len(names)} near-copies"
        changed[at] = replace(variables[at], name=f"{variables[at].name} (with {listed})")
    return changed


def _date_variables(plain: Variable, column: pd.Series) -> list[Variable]:
    days = as_days(column)

    def within(cycle: str, name: str) -> Variable:
        return replace(plain, name=name, unit=_CYCLE_UNITS[cycle], cycle=cycle)

    if is_time_of_day(column.dtype):
        return [
            within("day", plain.name) if span_of(days) >= WHOLE / 2 else replace(plain, unit="hour")
        ]
    return [plain, *(within(each, f"{plain.name} (time of {each})") for each in cycles_in(days))]
