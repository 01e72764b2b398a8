"""Which rows train, and which are held out."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.data.dataset import DEV, ID, LABEL, SPLIT, TEST, TRAIN, Dataset, kinds
from chalklab.data.names import find_column
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.duplicates import clusters_of, first_rows
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.splitting import split_once
from chalklab.evaluation.tasks import CLASSIFICATION
from chalklab.features.roles import as_measurements, category_places, is_time_of_day
from chalklab.seeds import derive_seed
from chalklab.spelling import spelling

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
            findings.notes.append(f"The {split} split, of {size}, is not used to train or test.")
    return train, held


def taken(table: pd.DataFrame, wanted: NDArray[np.bool_]) -> pd.DataFrame:
    """Pick rows, by a slice where they are adjacent, so that runs share one copy of a corpus."""
    places = np.flatnonzero(wanted)
    adjacent = len(places) and places[-1] - places[0] + 1 == len(places)
    return table.iloc[slice(places[0], places[-1] + 1) if adjacent else places]


def edit(draft: Draft) -> None:
    """Apply `skip_rows` and `extra_rows`."""
    data = draft.data
    draft.train = draft.train.iloc[data.skip_rows :]
    if not data.extra_rows:
        return
    for name in [*(data.features or draft.train), draft.target]:
        if any(name not in row for row in data.extra_rows):
            raise SettingError("extra_rows", f"needs a value for {name!r} in every row")
    draft.train = pd.concat([draft.train, pd.DataFrame(data.extra_rows)], ignore_index=True)


def drop_incomplete(draft: Draft) -> None:
    """Leave out the rows with no target or no time."""

    def complete(table: pd.DataFrame, noun: str) -> pd.DataFrame:
        for name in (draft.target, draft.settings.time):
            if name in table and (gaps := int(table[name].isna().sum())):
                draft.note(f"Left out {counted(gaps, noun)} with no value of {name!r}.")
                table = table[table[name].notna()]
        return table

    draft.train = complete(draft.train, "row")
    if len(draft.train) < 2:
        raise ChalklabError(f"There are {len(draft.train)} labelled rows, too few to learn from.")
    if draft.held is not None:
        draft.held = complete(draft.held, "test row")


def set_against_the_rest(draft: Draft) -> None:
    """Give every class but `data.positive` the one label "not positive"."""
    if (positive := draft.data.positive) is None:
        return
    target, label = draft.target, spelling(positive)
    if label not in (known := draft.train[target].map(spelling).unique().tolist()):
        hint = suggestion(label, sorted(known))
        raise SettingError("positive", f"names {positive!r}, which is not a class. {hint}")

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        names = table[target].map(spelling)
        return table.assign(**{target: names.mask(names != label, f"not {label}")})

    draft.train = relabelled(draft.train)
    draft.held = None if draft.held is None else relabelled(draft.held)
    draft.settle(positive=label)


def hold_out(draft: Draft) -> None:
    """Set aside the latest rows, the last ones, or a seeded sample that keeps clusters whole."""
    data, settings, table = draft.data, draft.settings, draft.train
    if draft.held is not None or not data.holdout:
        return
    rows = len(table)
    count = data.holdout if isinstance(data.holdout, int) else math.ceil(data.holdout * rows)
    if count > rows - 2:
        raise SettingError("holdout", f"leaves too few of the {rows} rows to train on")
    if (times := times_of(table, draft)) is not None:
        held = times >= np.sort(times)[-count]
    elif not data.shuffle:
        held = np.arange(rows) >= rows - count
    elif len(firsts := first_rows(clusters := clusters_of(draft, table, Findings())[0])) < 2:
        held = np.ones(rows, bool)
    else:
        count = min(max(round(count * len(firsts) / rows), 1), len(firsts) - 1)
        labels = pd.factorize(table[draft.target])[0][firsts]
        strata = labels if settings.task == CLASSIFICATION else None
        _, chosen = split_once(len(firsts), strata, count, derive_seed(settings.seed, "holdout"))
        held = np.isin(clusters, clusters[firsts[chosen]])
    if held.all():
        raise SettingError("holdout", "leaves no row to train on: all share a group or a time")
    draft.train, draft.held = taken(table, ~held), taken(table, held)


def match_test_rows(draft: Draft) -> None:
    """Give the test rows just the columns in use, of the kinds that they have in training."""
    train, test, settings, target = draft.train, draft.held, draft.settings, draft.target
    if test is None:
        return
    needed = list(dict.fromkeys([*draft.roles, *settings.named_columns.values()]))
    try:
        test = test[[find_column(test, name) for name in needed]].set_axis(needed, axis=1)
    except ChalklabError as error:
        raise ChalklabError(f"Test set: {error}") from None
    if test.empty:
        raise ChalklabError(f"The test set has no row with a value of {target!r}.")
    ours, theirs = kinds(train[needed]), kinds(test)
    for name in needed:
        are_labels = name == target and ours[name] == "text"
        if ours[name] != theirs[name] and test[name].count() and not are_labels:
            raise ChalklabError(
                f"The column {name!r} is of kind {ours[name]}, but {theirs[name]} in the test set."
            )
    if ours[target] == "text":  # "Yes" there is "yes" here
        labels = train[target].drop_duplicates().tolist()
        places = category_places(test[target], labels)
        test[target] = np.where(
            places >= 0, np.array(labels, object)[places], test[target].map(spelling)
        )
    draft.held = test


def times_of(table: pd.DataFrame, draft: Draft) -> Floats | None:
    if not draft.settings.time:
        return None
    column = draft.in_utc(table[draft.settings.time])
    if column.dtype.kind not in "Mmfiu" and not is_time_of_day(column.dtype):
        raise SettingError("time", f"must name dates or numbers, and {column.name!r} holds neither")
    return as_measurements(column)
