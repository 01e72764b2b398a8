"""Rows that belong together: copies of one row, and members of one group."""

import math

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from chalklab.arrays import Indices
from chalklab.data.wording import counted, listed
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import ProblemSettings
from chalklab.evaluation.tasks import REGRESSION
from chalklab.features.roles import CATEGORY, DATE, TEXT, as_days, is_time_of_day

FEW_PATTERNS = 50
COMMON_VALUE = 0.05  # of the rows
MANY_COPIES = 0.1  # of the rows
MAX_COPIES = 5  # on average. Rows that repeat more often follow one thing through time
MAX_LEVELS = 12  # a number with more values than this is a measurement, not a choice


def clusters_of(draft: Draft, table: pd.DataFrame, findings: Findings) -> tuple[Indices, Indices]:
    """Number the sets of rows that no split may part, and the sets of copies within them.

    The table starts with the training rows.
    """
    settings, copies = draft.settings, np.arange(len(table))
    if draft.data.guards or settings.repeats == "copies":
        copies = find_copies(table, draft.roles, settings, findings, len(draft.train))
    return joined(copies, table[settings.group]) if settings.group else copies, copies


def exact_copies(draft: Draft, table: pd.DataFrame, copies: Indices) -> Indices | None:
    """Number the copies that have the same target too, if they are many enough to mislead a fit."""
    weights = filter(None, [draft.settings.exposure, draft.settings.weight])
    outcomes = table[[draft.target, *weights]]
    exact = patterns_of(outcomes.set_index(copies).reset_index(allow_duplicates=True))
    distinct = exact[: len(draft.train)].max() + 1
    return exact if distinct < (1 - MANY_COPIES) * len(draft.train) else None


def find_copies(
    table: pd.DataFrame,
    roles: dict[str, str],
    settings: ProblemSettings,
    findings: Findings,
    training_rows: int | None = None,
) -> Indices:
    """Number the rows so that copies, whatever their targets and identifiers, share a number.

    Only the targets of the first `training_rows` decide whether equal rows are copies.
    """
    stamps = [] if settings.time else time_stamps(table, roles)
    used = [name for name in roles if name not in stamps]
    compared = list(dict.fromkeys([*used, *filter(None, [settings.time])]))
    patterns = patterns_of(table[compared])
    distinct = int(patterns.max()) + 1
    if distinct == len(table):
        return patterns
    found = f"Found {counted(len(table) - distinct, 'duplicate row')}, by the columns in use"
    found += f" apart from {listed(map(repr, stamps))}" if stamps else ""
    target = table[settings.target]
    if settings.repeats == "independent":
        findings.notes.append(f"{found}. They count as independent, as asked.")
        return np.arange(len(table))
    in_use, known = {name: roles[name] for name in used}, slice(training_rows)
    training = patterns[known], target.iloc[known]
    is_auto = settings.repeats == "auto"
    by_chance = is_auto and repeat_by_chance(table.iloc[known], in_use, *training, settings.task)
    if is_auto and settings.frequency and (by_chance or _disagreement(*training) >= 0.5):
        return np.arange(len(table))  # the cases of a cross-table
    if by_chance:
        patterns = _copies_among_repeats(patterns, target, settings.task, known)
        copies = len(table) - patterns.max() - 1
        findings.notes.append(
            f"{found}. They count as independent, since the columns have so few combinations that "
            "repeats are expected by chance (--repeats copies overrules this)."
            + (f" The {copies:,} that repeat the target too are copies." if copies else "")
        )
        return patterns
    answers = table[settings.target].groupby(patterns).nunique()
    conflicts = counted(int((answers > 1).sum()), "set")
    findings.notes.append(
        f"{found}. Duplicates stay on one side of every split"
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


def repeat_by_chance(
    table: pd.DataFrame, roles: dict[str, str], patterns: Indices, target: pd.Series, task: str
) -> bool:
    """Return whether the columns offer so few choices that independent rows must coincide.

    A table of sex and ticket class has six patterns, however many passengers it lists. Holding
    each pattern out whole would test the models on nothing but combinations they never saw.
    """
    if TEXT in roles.values():
        return False
    times = [name for name in roles if is_time_of_day(table[name].dtype)]
    table = table.assign(**{name: as_days(table[name]) for name in times})  # to take differences
    counts = {name: table[name].value_counts(dropna=False) for name in roles}
    rows, sizes = len(table), np.bincount(patterns)
    categories = [len(counts[name]) for name, role in roles.items() if role == CATEGORY]
    if all(role == CATEGORY or len(counts[name]) <= MAX_LEVELS for name, role in roles.items()):
        is_narrow = len(sizes) < max(FEW_PATTERNS, 5 * max(categories, default=0))
        if rows >= math.prod(map(len, counts.values())) * (2 if is_narrow else 10):
            return True

    # Otherwise it takes two signs: chance explains the repeats, and their targets differ.
    choices = [
        name for name, role in roles.items() if role == CATEGORY or _fills_grid(counts[name])
    ]
    by_chance = math.prod(
        _pair_chance(each.to_numpy()) if name in choices else _near_pair_chance(each)
        for name, each in counts.items()
    )
    is_chance, are_choices = _pair_chance(sizes) <= 2 * by_chance, len(choices) == len(roles)
    disagree = _disagreement(patterns, target)
    if task == REGRESSION and target.nunique() > MAX_LEVELS:  # small counts agree as classes do
        return bool(disagree >= 0.5 and (is_chance or are_choices))
    return bool(is_chance and (disagree >= 0.25 or (are_choices and rows >= 8 * len(sizes))))


def _disagreement(patterns: Indices, target: pd.Series) -> float:
    """Return the fraction of the sets of equal rows in which the targets differ."""
    return float((target.groupby(patterns).nunique()[np.bincount(patterns) > 1] > 1).mean())


def _pair_chance(sizes: Indices) -> float:
    """Return the chance that two different rows have the same value."""
    return float(sizes @ (sizes - 1.0) / (sizes.sum() * (sizes.sum() - 1.0)))


def _near_pair_chance(counts: pd.Series) -> float:
    """Return the chance that a row is one step above another, which copies do not raise."""
    counts = counts[counts.index.notna()].sort_index()
    steps, sizes = np.diff(counts.index), counts.to_numpy(float)
    return float((sizes[1:] * sizes[:-1])[steps < 1.5 * steps.min()].sum() / sizes.sum() ** 2)


def _fills_grid(counts: pd.Series) -> bool:
    """Return whether the values take up most steps of their range, as days or ages do."""
    steps = np.diff(np.sort(counts.index.dropna()))
    return len(counts) <= MAX_LEVELS or bool(len(steps) >= steps.sum() / steps.min() / 2)


def _copies_among_repeats(patterns: Indices, target: pd.Series, task: str, known: slice) -> Indices:
    """Number the rows apart, but for those that even so must be copies."""
    whole_rows = patterns_of(pd.DataFrame({"row": patterns, "target": target.array}))
    sizes = np.bincount(whole_rows[known])
    if task == REGRESSION and target.iloc[known].nunique() > max(len(sizes) / 2, FEW_PATTERNS):
        # Such a precise measurement does not repeat by chance, but a common value such as 0 does.
        often = target.iloc[known].value_counts(normalize=True)
        is_common = target.isin(often.index[often >= COMMON_VALUE]).to_numpy()
        return pd.factorize(np.where(is_common, -1 - np.arange(len(target)), whole_rows))[0]
    # A table that was pasted three times holds every row a multiple of three times.
    times = np.gcd.reduce(sizes) if len(sizes) >= 8 and np.ptp(sizes) else 1
    turn = pd.Series(whole_rows).groupby(whole_rows).cumcount() // times
    return patterns_of(pd.DataFrame({"row": whole_rows, "turn": turn}))


def time_stamps(table: pd.DataFrame, roles: dict[str, str]) -> list[str]:
    """Return the dates that never repeat, if the other columns can tell rows apart by themselves.

    A form that is sent twice is a copy, though it has a new time on it.
    """
    stamps = [name for name, role in roles.items() if role == DATE and table[name].is_unique]
    if not stamps or len(stamps) == len(roles):
        return []
    others = table[[name for name in roles if name not in stamps]]
    is_varied = TEXT in roles.values() or math.prod(map(int, others.nunique())) >= 10 * len(table)
    return stamps if is_varied and patterns_of(others).max() >= len(table) / MAX_COPIES else []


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
