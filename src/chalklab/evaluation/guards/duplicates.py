"""Rows that belong together: copies of one row, and members of one group."""

import math

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from chalklab.arrays import Indices
from chalklab.data.wording import counted, listed
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import ProblemSettings
from chalklab.features.roles import CATEGORY, DATE, TEXT

FEW_PATTERNS = 50
MOST_COPIES = 5  # on average. Rows that repeat more often follow one thing through time
MOST_LEVELS = 12  # a number with more values than this is a measurement, not a choice


def find_copies(
    table: pd.DataFrame, roles: dict[str, str], settings: ProblemSettings, findings: Findings
) -> Indices:
    """Number the rows so that copies, whatever their targets and identifiers, share a number."""
    stamps = [] if settings.time else time_stamps(table, roles)
    used = [name for name in roles if name not in stamps]
    compared = list(dict.fromkeys([*used, *filter(None, [settings.time])]))
    patterns = patterns_of(table[compared])
    distinct = int(patterns.max()) + 1
    if distinct == len(table):
        return patterns
    found = f"Found {counted(len(table) - distinct, 'duplicate row')}, by the columns in use"
    found += f" apart from {listed(map(repr, stamps))}" if stamps else ""
    natural = settings.repeats == "auto" and repeats_are_natural(table, roles, distinct)
    if natural or settings.repeats == "independent":
        why = "so few combinations are possible that rows must coincide" if natural else "as asked"
        findings.notes.append(
            f"{found}. They count as independent: {why} (--repeats copies overrules this)."
        )
        return np.arange(len(table))
    answers = table[settings.target].groupby(patterns).nunique()
    conflicts = counted(int((answers > 1).sum()), "set")
    findings.notes.append(
        f"{found}. Duplicates never straddle a split"
        + (f"; in {conflicts} of them the targets disagree." if answers.max() > 1 else ".")
    )
    return patterns


def patterns_of(table: pd.DataFrame) -> Indices:
    """Number the distinct rows in order of appearance."""
    patterns = np.zeros(len(table), np.intp)
    for _, column in table.items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        patterns, distinct = pd.factorize(patterns * len(values) + codes)
        if len(distinct) == len(table):  # usually after a column or two
            break
    return patterns


def repeats_are_natural(table: pd.DataFrame, roles: dict[str, str], patterns: int) -> bool:
    """Return whether the columns offer so few choices that independent rows must coincide.

    A table of sex and ticket class has six patterns, however many passengers it lists. Holding
    each pattern out whole would test the models on nothing but combinations they never saw.
    """
    levels = {name: table[name].nunique(dropna=False) for name in roles}
    categories = [levels[name] for name, role in roles.items() if role == CATEGORY]
    measured = [levels[name] for name, role in roles.items() if role != CATEGORY]
    if TEXT in roles.values() or max(measured, default=0) > MOST_LEVELS:
        return False
    is_narrow = patterns < max(FEW_PATTERNS, 5 * max(categories, default=0))
    return len(table) >= math.prod(levels.values()) * (2 if is_narrow else 10)


def time_stamps(table: pd.DataFrame, roles: dict[str, str]) -> list[str]:
    """Return the dates that never repeat, if the other columns can tell rows apart by themselves.

    A form that is sent twice is a copy, though it has a new time on it.
    """
    stamps = [name for name, role in roles.items() if role == DATE and table[name].is_unique]
    if not stamps or len(stamps) == len(roles):
        return []
    others = table[[name for name in roles if name not in stamps]]
    is_varied = TEXT in roles.values() or math.prod(map(int, others.nunique())) >= 10 * len(table)
    return stamps if is_varied and patterns_of(others).max() >= len(table) / MOST_COPIES else []


def joined(patterns: Indices, groups: pd.Series) -> Indices:
    """Number the sets of rows linked by a pattern or a group. A row with no group stands alone."""
    codes, first_group = pd.factorize(groups)[0], patterns.max() + 1
    known, nodes = codes >= 0, first_group + codes.max() + 1
    links = np.ones(known.sum(), bool), (patterns[known], first_group + codes[known])
    _, components = connected_components(sparse.coo_array(links, (nodes, nodes)), directed=False)
    return pd.factorize(components[patterns])[0]


def first_rows(clusters: Indices) -> Indices:
    """Return the position of each cluster's first row."""
    return np.flatnonzero(~pd.Series(clusters).duplicated().to_numpy())
