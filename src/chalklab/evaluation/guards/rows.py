"""Which rows train, and which are held out."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.data.dataset import DEV, ID, LABEL, SPLIT, TEST, TRAIN, Dataset, kinds
from chalklab.data.names import find_column
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.evaluation.guards.duplicates import first_rows
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import DataSettings, ProblemSettings
from chalklab.evaluation.splitting import split_once
from chalklab.features.roles import category_places, spelling

Parts = tuple[pd.DataFrame, pd.DataFrame | None]  # the training rows, and any held-out ones


def given_parts(dataset: Dataset, test: Dataset | None, findings: Findings) -> Parts:
    """Return the parts as they came. A corpus is scored on the last split that has labels."""
    if dataset.kind != "corpus":
        return dataset.table, test.table if test else None
    table = dataset.table.set_index(ID)
    parts = {
        split: taken(table, (table[SPLIT] == split).to_numpy()).drop(columns=SPLIT)
        for split in (TRAIN, DEV, TEST)
    }
    train = parts.pop(TRAIN)
    labelled = [split for split, part in parts.items() if part[LABEL].count()]
    held = parts[labelled[-1]] if labelled else None
    if test is not None:
        if test.kind != "corpus":
            raise ChalklabError("The test set of a corpus must be a corpus too.")
        held = test.table.set_index(ID).drop(columns=SPLIT)
    elif labelled:
        findings.notes.append(f"The corpus's own {labelled[-1]} split is the test set.")
    for split, part in parts.items():
        if len(part) and part is not held:
            size = counted(len(part), "text")
            findings.notes.append(f"The {split} split, of {size}, is neither learnt nor scored.")
    return train, held


def taken(table: pd.DataFrame, wanted: NDArray[np.bool_]) -> pd.DataFrame:
    """Pick rows, by a slice where they are adjacent, so that runs share one copy of a corpus."""
    places = np.flatnonzero(wanted)
    adjacent = len(places) and places[-1] - places[0] + 1 == len(places)
    return table.iloc[slice(places[0], places[-1] + 1) if adjacent else places]


def edited(table: pd.DataFrame, data: DataSettings, target: str) -> pd.DataFrame:
    """Apply `skip_rows` and `extra_rows`."""
    table = table.iloc[data.skip_rows :]
    if not data.extra_rows:
        return table
    for name in [*(data.features or table), target]:
        if any(name not in row for row in data.extra_rows):
            raise SettingError("extra_rows", f"needs a value for {name!r} in every row")
    return pd.concat([table, pd.DataFrame(data.extra_rows)], ignore_index=True)


def complete(
    table: pd.DataFrame, settings: ProblemSettings, findings: Findings, noun: str = "row"
) -> pd.DataFrame:
    for name in filter(None, (settings.target, settings.time)):
        if gaps := int(table[name].isna().sum()):
            findings.notes.append(f"Left out {counted(gaps, noun)} with no value of {name!r}.")
            table = table[table[name].notna()]
    return table


def against_the_rest(parts: Parts, target: str, positive: Any) -> Parts:
    """Give every class but `positive` the one label "not positive"."""
    train, held = parts
    known = train[target].dropna().map(spelling).unique().tolist()
    if (label := spelling(positive)) not in known:
        hint = suggestion(label, sorted(known))
        raise SettingError("positive", f"names {positive!r}, which is not a class. {hint}")

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        names = table[target].map(spelling, na_action="ignore")
        return table.assign(
            **{target: names.mask(names.notna() & (names != label), f"not {label}")}
        )

    return relabelled(train), None if held is None else relabelled(held)


def held_out_mask(
    data: DataSettings, strata: Any, clusters: Indices, times: Floats | None, seed: int
) -> NDArray[np.bool_]:
    """Mark the latest rows, the last ones, or a seeded sample that keeps clusters whole."""
    rows = len(clusters)
    count = data.holdout if isinstance(data.holdout, int) else math.ceil(data.holdout * rows)
    if count > rows - 2:
        raise SettingError("holdout", f"leaves too few of the {rows} rows to train on")
    if times is not None:
        held = times >= np.sort(times)[-count]
    elif not data.shuffle:
        held = np.arange(rows) >= rows - count
    elif len(firsts := first_rows(clusters)) < 2:
        held = np.ones(rows, bool)
    else:
        count = min(max(round(count * len(firsts) / rows), 1), len(firsts) - 1)
        _, chosen = split_once(len(firsts), None if strata is None else strata[firsts], count, seed)
        held = np.isin(clusters, clusters[firsts[chosen]])
    if held.all():
        raise SettingError("holdout", "leaves no row to train on: all share a group or a time")
    return held


def with_test_rows(
    parts: tuple[pd.DataFrame, pd.DataFrame],
    columns: list[str],
    settings: ProblemSettings,
    findings: Findings,
) -> pd.DataFrame:
    """Put the test rows below the training rows, under the same names and as the same kinds."""
    train, test = parts
    others = filter(None, (settings.target, settings.group, settings.time))
    needed = list(dict.fromkeys([*columns, *others]))
    try:
        test = test[[find_column(test, name) for name in needed]].set_axis(needed, axis=1)
    except ChalklabError as error:
        raise ChalklabError(f"Test set: {error}") from None
    test = complete(test, settings, findings, "test row")
    if test.empty:
        raise ChalklabError(f"The test set has no row with a value of {settings.target!r}.")
    ours, theirs = kinds(train[needed]), kinds(test)
    for name in needed:
        are_labels = name == settings.target and ours[name] == "text"
        if ours[name] != theirs[name] and test[name].count() and not are_labels:
            raise ChalklabError(
                f"The column {name!r} is of kind {ours[name]}, but {theirs[name]} in the test set."
            )
    if ours[target := str(settings.target)] == "text":  # "Yes" there is "yes" here
        labels = train[target].drop_duplicates().tolist()
        places = category_places(test[target], labels)
        test[target] = np.where(
            places >= 0, np.array(labels, object)[places], test[target].map(spelling)
        )
    return pd.concat([train[needed], test])
