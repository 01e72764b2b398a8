"""From a dataset to a `Problem`. Every guard is applied here, and says what it did."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.data.dataset import LABEL, Dataset
from chalklab.data.names import find_column
from chalklab.data.wording import listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.guards import columns, duplicates, outliers, rows, targets
from chalklab.evaluation.problem import Findings, Problem
from chalklab.evaluation.settings import CLASSIFICATION, REGRESSION, DataSettings, ProblemSettings
from chalklab.features.roles import NUMBER, TEXT, as_measurements, is_time_of_day, spelling
from chalklab.seeds import derive_seed

_AS_IT_IS = DataSettings()


def make_problem(
    dataset: Dataset,
    settings: ProblemSettings,
    test: Dataset | None = None,
    data: DataSettings = _AS_IT_IS,
) -> Problem:
    """Settle the task, rows, columns and metric. No held-out target has a say in them.

    `data` is an experiment's own choice of rows and columns.
    """
    settings.check_settings()
    findings = Findings(list(dataset.notes))
    findings.notes += [f"Test set: {note}" for note in (test.notes if test else ())]
    is_corpus = dataset.kind == "corpus"
    train, held = rows.given_parts(dataset, test, findings)
    settings = _with_exact_names(replace(settings, target=LABEL) if is_corpus else settings, train)
    target = str(settings.target)
    data = replace(data, features=_features(data, train, target))
    train, wild_rows = rows.edited(train, data, target), train.iloc[:0]
    if data.guards and not is_corpus:
        (train, held), wild_rows = _without_wild_cells(
            (train, held), settings, data, dataset.declared, findings
        )
    train = rows.complete(train, settings, findings)
    if len(train) < 2:
        raise ChalklabError(f"There are {len(train)} labelled rows, too few to learn from.")
    if data.positive is not None:
        train, held = rows.against_the_rest((train, held), target, data.positive)
        settings = replace(settings, positive=spelling(data.positive))

    task, why = targets.task_of(train[target], settings.task)
    findings.notes.insert(0, why)
    settings = replace(settings, task=task)
    settings.check_settings()
    if data.guards and held is None and not is_corpus:
        settings = columns.with_evident_group(train, settings, data, dataset.declared, findings)
    if is_corpus:
        roles = {name: TEXT for name in train if name != target}
    else:
        roles = columns.select(train, settings, data, dataset.declared, findings)

    if held is None and data.holdout:
        train, held = _hold_out(train, roles, settings, data)
    if data.guards and not is_corpus:
        roles = columns.corrected_roles(train, roles, settings, data, dataset.declared, findings)
        columns.flag_leaks(train, roles, settings, data, findings)
        columns.note_columns(train, roles, findings)
    table = train
    if held is not None:
        table = rows.with_test_rows((train, held), list(roles), settings, findings)

    classes, y = targets.encode(table[target], task)
    settings = replace(settings, positive=targets.positive_of(classes, y[: len(train)], settings))
    numbers = train[[name for name, role in roles.items() if role == NUMBER]]
    metric = targets.metric_for(classes, y[: len(train)], numbers, settings, findings.notes)
    patterns, clusters = _clusters(table, roles, settings, data, findings)
    return Problem(
        settings=replace(settings, metric=metric),
        table=table[list(roles)],
        roles=roles,
        y=y,
        classes=classes,
        training_rows=len(train),
        patterns=patterns,
        clusters=clusters,
        times=_times(table, settings),
        findings=findings,
        wild_rows=wild_rows,
        floor=0.0 if data.guards and classes is None and y[: len(train)].min() >= 0 else None,
    )


def _without_wild_cells(
    parts: rows.Parts,
    settings: ProblemSettings,
    data: DataSettings,
    declared: Mapping[str, str],
    findings: Findings,
) -> tuple[rows.Parts, pd.DataFrame]:
    """Also return the rows whose target was a slip, as they were written."""
    (train, held), target = parts, str(settings.target)
    names = [] if data.kind == "numbers" else data.features or list(train)  # which allow gaps
    spared = {*settings.keep, *settings.drop, *declared, settings.group, settings.time}
    spared |= {target} if settings.task == CLASSIFICATION else set()
    judged = {name for name in (*names, target) if name not in spared}
    if held is None:
        before, after = train, outliers.blank_wild_cells(train, judged, findings)
        parts = after, None
    else:  # test rows are judged beside the training rows, and have no say on them
        clean = outliers.blank_wild_cells(train, judged, findings)
        both = pd.concat([train, held], join="inner")
        found = Findings()
        tested = outliers.blank_wild_cells(both, judged, found, len(train))[len(train) :]
        findings.notes += [f"Test set: {note}" for note in found.notes]
        changed = [name for name in tested if tested[name].count() < held[name].count()]
        parts = clean, held.assign(**{name: tested[name] for name in changed})
        before, after = held, tested
    if target not in after:
        return parts, train.iloc[:0]
    slips = after[target].isna() & before[target].notna()
    slips &= ~before[target].isin(findings.codes.get(target, []))
    return parts, before[slips.to_numpy()]


def _hold_out(
    table: pd.DataFrame, roles: dict[str, str], settings: ProblemSettings, data: DataSettings
) -> rows.Parts:
    strata = None
    if settings.task != REGRESSION:
        strata = targets.encode(table[settings.target], settings.task)[1]
    _, clusters = _clusters(table, roles, settings, data, Findings())
    seed = derive_seed(settings.seed, "holdout")
    held = rows.held_out_mask(data, strata, clusters, _times(table, settings), seed)
    return rows.taken(table, ~held), rows.taken(table, held)


def _clusters(
    table: pd.DataFrame,
    roles: dict[str, str],
    settings: ProblemSettings,
    data: DataSettings,
    findings: Findings,
) -> tuple[Indices, Indices]:
    """Number the copies of each row, and the sets of rows that no split may part."""
    patterns = np.arange(len(table))
    if data.guards or settings.repeats == "copies":
        patterns = duplicates.find_copies(table, roles, settings, findings)
    if settings.group:
        return patterns, duplicates.joined(patterns, table[settings.group])
    return patterns, patterns


def _with_exact_names(settings: ProblemSettings, table: pd.DataFrame) -> ProblemSettings:
    if settings.target is None:
        names = listed(map(repr, table.columns))
        raise SettingError("target", f"must name the column to predict. The columns are {names}.")
    exact: dict[str, Any] = {
        key: _column(table, name, key)
        for key in ("target", "group", "time")
        if (name := getattr(settings, key))
    }
    for key in ("drop", "keep"):
        exact[key] = [_column(table, name, key) for name in getattr(settings, key)]
    settings = replace(settings, **exact)
    for key in ("group", "time"):
        if getattr(settings, key) == settings.target:
            raise SettingError(key, "must be another column than the target")
    if both := [name for name in settings.keep if name in settings.drop]:
        raise SettingError("keep", f"names {both[0]!r}, which is to be dropped")
    return settings


def _features(data: DataSettings, table: pd.DataFrame, target: str) -> list[str] | None:
    if data.features is None or data.kind == "corpus":
        return None
    features = [_column(table, name, "features") for name in data.features]
    if target in features:
        raise SettingError("features", f"includes {target!r}, which is the target")
    return features


def _column(table: pd.DataFrame, name: str, key: str) -> str:
    try:
        return find_column(table, name)
    except ChalklabError as error:
        raise SettingError(key, f"cannot be used. {error}") from None


def _times(table: pd.DataFrame, settings: ProblemSettings) -> Floats | None:
    if not settings.time:
        return None
    column = table[settings.time]
    if column.dtype.kind not in "Mmfiu" and not is_time_of_day(column.dtype):
        raise SettingError("time", f"must name dates or numbers, and {column.name!r} holds neither")
    return as_measurements(column)
