"""A cross-table has one row for each combination, beside the number of its cases.

Its rows say nothing without those counts, since the same features recur with each target.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtr

from chalklab.data.wording import counted, listed
from chalklab.evaluation.guards import names
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.duplicates import patterns_of
from chalklab.evaluation.guards.identifiers import names_entities
from chalklab.evaluation.limits import REPEATED_ROWS
from chalklab.evaluation.settings import WEIGHT_KEYS
from chalklab.features.roles import is_whole

MAX_FACTORS = 30
MAX_OUTCOMES = 10  # different targets, unless the counts are named as such
FULL_GRID = 0.9  # of all combinations
# That an ordinary table would pass for a cross-table, with and without a name such as `count`.
NAMED_CHANCE, UNNAMED_CHANCE = 0.05, 0.005


def find_cross_table(draft: Draft) -> None:
    """Take a column as the frequency if the others list each combination once."""
    table, settings, target = draft.train, draft.settings, draft.target
    if not draft.is_guarded or settings.named_columns.keys() & {*WEIGHT_KEYS, "time", "group"}:
        return
    is_small = len(table) <= REPEATED_ROWS and table.shape[1] <= MAX_FACTORS
    if not is_small or not 2 <= table[target].nunique() <= len(table) / 2:
        return
    unused = [n for n in table if n != target and (n in settings.drop or _labels_rows(table[n]))]
    table = table.drop(columns=unused)
    free = [name for name in table if name not in (target, *draft.asked_for, *draft.declared)]
    counts = [name for name in free if _holds_counts(table[name])]
    named = [name for name in counts if names.hints_at(name, names.FREQUENCY)]
    # Percentages that were worked out from the counts take about as many values as those do.
    least = 0.75 * max((table[name].nunique() for name in named), default=math.inf)
    shares = [n for n in free if _is_fractional(table[n]) and table[n].nunique() >= least]
    trials = [(named, [], NAMED_CHANCE), (named, shares, NAMED_CHANCE)]
    has_subjects = any(names_entities(table[name]) for name in free)  # as in matched pairs
    if not has_subjects and table[target].nunique() <= MAX_OUTCOMES:
        trials.append((counts, [], UNNAMED_CHANCE))
    for among, derived, chance in trials:
        found = [n for n in among if _lists_once(table.drop(columns=[n, *derived]), target, chance)]
        found = [name for name in found if name in named or not _is_variable(table, name, target)]
        if len(found) == 1:
            _count_by(draft, found[0], derived)
            return


def _count_by(draft: Draft, name: str, derived: list[str]) -> None:
    draft.settle(frequency=name)
    draft.note(
        f"This is a cross-table: each combination has one row, and {name!r} counts its cases "
        "(--keep makes that an ordinary column)."
    )
    if derived:
        draft.train = draft.train.drop(columns=derived)
        draft.note(f"Left out {listed(map(repr, derived))}, as worked out from the counts.")
    if gaps := int(draft.train[name].isna().sum()):
        draft.train = draft.train.dropna(subset=name)
        draft.note(f"Left out {counted(gaps, 'row')} with no value of {name!r}.")


def _labels_rows(column: pd.Series) -> bool:
    """Return whether it holds each row's name or number. Rows may have been taken out since."""
    is_numbering = is_whole(column) and column.is_monotonic_increasing
    is_numbering = is_numbering and column.max() - column.min() < 3 * len(column)
    return bool((is_numbering or column.dtype.kind == "O") and column.is_unique)


def _holds_counts(column: pd.Series) -> bool:
    return bool(is_whole(column) and column.count() and column.min() >= 0 and column.max() > 1)


def _is_variable(table: pd.DataFrame, name: str, target: str) -> bool:
    """Return whether whole numbers are a measurement, or a factor such as a dose in a design."""
    features = table.drop(columns=target)
    is_factor = patterns_of(features).max() + 1 >= FULL_GRID * _combinations(features)
    # Counts vary between the targets at least as Poisson's do. A subject's pulse does not.
    cells = table[name].astype(float).groupby(patterns_of(features.drop(columns=name)))
    freedom = (cells.count() - 1)[cells.mean() > 0]
    chi_squared = (freedom * cells.var() / cells.mean()).sum()
    is_steady = chdtr(freedom.sum(), chi_squared) < UNNAMED_CHANCE
    return bool(is_factor or is_steady) or names.hints_at(name, names.MEASUREMENT)


def _combinations(table: pd.DataFrame) -> int:
    return math.prod(map(int, table.nunique(dropna=False)))


def _is_fractional(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and not is_whole(column)


def _lists_once(table: pd.DataFrame, target: str, chance: float) -> bool:
    """Return whether the features recur, beyond chance never with the same target."""
    rows = len(table)
    if table.shape[1] < 2 or patterns_of(table).max() < rows - 1:
        return False
    sizes = np.bincount(patterns_of(table.drop(columns=target)))
    if rows >= FULL_GRID * _combinations(table):
        return len(sizes) <= 0.8 * rows
    agreement = np.square(table[target].value_counts(normalize=True)).sum()
    return bool((1 - agreement) ** (sizes @ (sizes - 1) / 2) < chance)
