"""From a dataset to a `Problem`: every guard is applied here, and says what it did."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.data.dataset import DEV, ID, LABEL, SPLIT, TEST, TRAIN, Dataset, kinds
from chalklab.data.names import find_column
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.comparison import repeats, selection, targets
from chalklab.evaluation.comparison.limits import FEWEST_ROWS, MOST_ROWS
from chalklab.evaluation.comparison.problem import Findings, Problem, Rows
from chalklab.evaluation.comparison.settings import REGRESSION, ComparisonSettings
from chalklab.features.roles import TEXT, as_days, category_places, spelling


def pose(dataset: Dataset, settings: ComparisonSettings, test: Dataset | None = None) -> Problem:
    """Settle the task, rows, columns and metric, from the training rows alone."""
    settings.check_settings()
    findings = Findings(list(dataset.notes))
    findings.notes += [f"Test set: {note}" for note in (test.notes if test else ())]
    if dataset.kind == "corpus":
        train, held = _corpus_parts(dataset, test, findings)
        settings = replace(settings, target=LABEL)
    else:
        train, held = dataset.table, test.table if test else None
    settings = _with_exact_names(settings, train)
    train = _complete_rows(train, settings, findings, "row")
    if not FEWEST_ROWS <= len(train) <= MOST_ROWS:
        raise ChalklabError(
            f"A comparison takes from {FEWEST_ROWS} to {MOST_ROWS:,} rows with a target, "
            f"and this has {len(train):,}."
        )
    task, why = targets.task_of(train[settings.target], settings.task)
    settings.check_metric(task)
    findings.notes.insert(0, why)
    settings = replace(settings, task=task)

    if dataset.kind == "corpus":
        roles = {name: TEXT for name in train if name != LABEL}
    else:
        if held is None:
            settings = selection.with_evident_group(train, settings, findings)
        roles = selection.select_columns(train, settings, findings)
    table = train if held is None else _with_test_rows(train, held, roles, settings, findings)

    y: NDArray[Any]
    if task == REGRESSION:
        classes, y = None, targets.numbers_of(table[settings.target])
        metric = "rmse" if settings.metric == "auto" else settings.metric
    else:
        classes, y = targets.classes_of(table[settings.target])
        metric = targets.class_metric(classes, y[: len(train)], settings, findings.notes)
    patterns = _patterns(table, roles, settings, findings)
    return Problem(
        settings=replace(settings, metric=metric),
        table=table[list(roles)],
        roles=roles,
        y=y,
        classes=classes,
        training_rows=len(train),
        patterns=patterns,
        clusters=repeats.joined(patterns, table[settings.group]) if settings.group else patterns,
        times=_times(table[settings.time]) if settings.time else None,
        findings=findings,
    )


def _corpus_parts(
    corpus: Dataset, test: Dataset | None, findings: Findings
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return the training texts, and the last split that has labels to score on."""
    table = corpus.table.set_index(ID)
    parts = {split: table[table[SPLIT] == split].drop(columns=SPLIT) for split in (DEV, TEST)}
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
    return table[table[SPLIT] == TRAIN].drop(columns=SPLIT), held


def _with_exact_names(settings: ComparisonSettings, table: pd.DataFrame) -> ComparisonSettings:
    if settings.target is None:
        names = listed(map(repr, table.columns))
        raise SettingError("target", f"must name the column to predict. The columns are {names}.")
    settings = replace(
        settings,
        target=find_column(table, settings.target),
        group=settings.group and find_column(table, settings.group),
        time=settings.time and find_column(table, settings.time),
        drop=[find_column(table, name) for name in settings.drop],
        keep=[find_column(table, name) for name in settings.keep],
    )
    for key in ("group", "time"):
        if getattr(settings, key) == settings.target:
            raise SettingError(key, "must be another column than the target")
    if both := [name for name in settings.keep if name in (*settings.drop, settings.target)]:
        raise SettingError("keep", f"names {both[0]!r}, which is the target or is to be dropped")
    return settings


def _complete_rows(
    table: pd.DataFrame, settings: ComparisonSettings, findings: Findings, noun: str
) -> pd.DataFrame:
    for name in filter(None, (settings.target, settings.time)):
        if gaps := int(table[name].isna().sum()):
            findings.notes.append(f"Left out {counted(gaps, noun)} with no value of {name!r}.")
            table = table[table[name].notna()]
    return table


def _with_test_rows(
    train: pd.DataFrame,
    test: pd.DataFrame,
    roles: dict[str, str],
    settings: ComparisonSettings,
    findings: Findings,
) -> pd.DataFrame:
    others = filter(None, (settings.target, settings.group, settings.time))
    needed = list(dict.fromkeys([*roles, *others]))
    try:
        test = test[[find_column(test, name) for name in needed]].set_axis(needed, axis=1)
    except ChalklabError as error:
        raise ChalklabError(f"Test set: {error}") from None
    test = _complete_rows(test, settings, findings, "test row")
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


def _patterns(
    table: pd.DataFrame, roles: dict[str, str], settings: ComparisonSettings, findings: Findings
) -> Rows:
    """Number the rows so that copies, whatever their targets and identifiers, share a number."""
    stamps = [] if settings.time else repeats.time_stamps(table, roles)
    used = [name for name in roles if name not in stamps]
    compared = list(dict.fromkeys([*used, *filter(None, [settings.time])]))
    patterns = repeats.patterns_of(table[compared])
    distinct = int(patterns.max()) + 1
    if distinct == len(table):
        return patterns
    found = f"Found {counted(len(table) - distinct, 'duplicate row')}, by the columns in use"
    found += f" apart from {listed(map(repr, stamps))}" if stamps else ""
    natural = settings.repeats == "auto" and repeats.repeats_are_natural(table, roles, distinct)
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


def _times(column: pd.Series) -> Floats:
    if column.dtype.kind not in "Mfiu":
        raise SettingError("time", f"must name dates or numbers, and {column.name!r} holds neither")
    return as_days(column) if column.dtype.kind == "M" else targets.numbers_of(column)
