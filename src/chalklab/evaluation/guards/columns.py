"""Which columns the models may use, and in which role."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.guards import duplicates, identifiers, targets
from chalklab.evaluation.guards.leaks import leaking_columns
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import DataSettings, ProblemSettings
from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT, roles_of
from chalklab.seeds import derive_seed

SCREENED_ROWS = 5_000  # for leaks
CODE_ROWS = 20_000  # to tell codes from measurements


def with_evident_group(
    train: pd.DataFrame,
    settings: ProblemSettings,
    data: DataSettings,
    declared: Mapping[str, str],
    findings: Findings,
) -> ProblemSettings:
    """Unless the user chose a split, group by a repeating identifier such as `patient_id`."""
    if settings.group or settings.time:
        return settings
    spared = {settings.target, *settings.keep, *(data.features or ()), *declared}
    for name in train:
        if name not in spared and identifiers.names_entities(train[name]):
            findings.notes.append(
                f"Rows with the same {name!r} stay in one fold, since they seem to describe the "
                "same thing (--keep makes it an ordinary column)."
            )
            return replace(settings, group=name)
    return settings


def select(
    train: pd.DataFrame,
    settings: ProblemSettings,
    data: DataSettings,
    declared: Mapping[str, str],
    findings: Findings,
) -> dict[str, str]:
    """Return the role of each column worth using, and note why the others are not."""
    roles = roles_of(train[data.features] if data.features else train.drop(columns=settings.target))
    asked = {*settings.keep, *(data.features or ())}
    reasons = {name: "was dropped as asked" for name in settings.drop if name in roles}
    if settings.group in roles:
        reasons[settings.group] = "names the groups"
    if settings.time in roles and roles[settings.time] != DATE and len(roles) > 1:
        reasons[settings.time] = "gives the order in time"
    if data.guards:
        offered = {name: role for name, role in roles.items() if name not in (*reasons, *declared)}
        distinct_rows = duplicates.patterns_of(train).max() + 1
        reasons |= identifiers.useless_columns(train, offered, distinct_rows)
    findings.left_out = {name: why for name, why in reasons.items() if name not in asked}
    roles = {name: role for name, role in roles.items() if name not in findings.left_out}
    if not roles:
        why = "".join(f" {name!r} {why}." for name, why in list(findings.left_out.items())[:5])
        hint = " --keep overrules this." if why else ""
        raise ChalklabError(f"No column is left to predict {settings.target!r} from.{why}{hint}")

    for name, role in roles.items():
        if data.kind == "numbers":
            if train[name].dtype.kind not in "iuf":
                raise SettingError("kind", f"is 'numbers', but column {name!r} is not numeric")
        elif name in declared:
            roles[name] = declared[name] if declared[name] in (CATEGORY, TEXT) else role
        # Shop 7 is not between shops 6 and 8. But as categories, unique values would say nothing.
        elif role == NUMBER and identifiers.is_coded(train[name]) and not train[name].is_unique:
            roles[name] = CATEGORY
        elif role == CATEGORY and reasons.get(name) == identifiers.IDENTIFIER:
            roles[name] = TEXT
    return roles


def corrected_roles(
    train: pd.DataFrame,
    roles: dict[str, str],
    settings: ProblemSettings,
    data: DataSettings,
    declared: Mapping[str, str],
    findings: Findings,
) -> dict[str, str]:
    """Return the roles, corrected where the training targets show what a number really is."""
    _, y = targets.encode(train[settings.target], settings.task)
    roles, others = dict(roles), train[list(roles)]
    for name, why in list(findings.left_out.items()):
        beside = train[[*others, settings.target]].assign(**{str(settings.target): 0})
        if why == identifiers.IDENTIFIER and identifiers.is_variable(train[name], y, beside):
            roles[name] = NUMBER
            del findings.left_out[name]
            findings.notes.append(
                f"Used {name!r}: it never repeats, like a row number, but the target follows it. "
                "If it is only a row number, leave it out with --drop."
            )
    sample = np.arange(0, len(train), -(-len(train) // CODE_ROWS))
    whole_rows = duplicates.patterns_of(train[[*others, settings.target]].iloc[sample])
    sample = sample[duplicates.first_rows(whole_rows)]  # copies would pass for evidence
    for name in others if data.kind == "table" else ():
        may_be_code = roles[name] == NUMBER and name not in (*declared, *settings.keep)
        if may_be_code and identifiers.is_code(train[name].iloc[sample], y[sample]):
            roles[name] = CATEGORY
    return roles if data.features else {name: roles[name] for name in train if name in roles}


def flag_leaks(
    train: pd.DataFrame,
    roles: dict[str, str],
    settings: ProblemSettings,
    data: DataSettings,
    findings: Findings,
) -> None:
    """Name every column that gives the target away, and take its copies out of `roles`."""
    seed = derive_seed(settings.seed, "leaks")
    rows = train.sample(min(len(train), SCREENED_ROWS), random_state=seed)
    copies_of = duplicates.find_copies(rows, roles, replace(settings, time=None), Findings())
    answered = duplicates.patterns_of(pd.DataFrame({0: copies_of, 1: rows[settings.target].array}))
    rows = rows.iloc[duplicates.first_rows(answered)]  # a copy always agrees with its original
    _, y = targets.encode(rows[settings.target], settings.task)
    leaks = leaking_columns(rows, roles, y, seed)
    findings.leaks = list(leaks)
    asked = {*settings.keep, *(data.features or ())}
    copies = [name for name, is_copy in leaks.items() if is_copy and name not in asked]
    if copies and len(copies) < len(roles):
        for name in copies:
            del roles[name], leaks[name]
            findings.left_out[name] = "is a copy of the target"
        findings.warnings.append(
            f"Left out as a leak, since it gives {settings.target!r} away by being a copy of it: "
            f"{listed(map(repr, copies))} (--keep overrules this)."
        )
    if leaks:
        findings.warnings.append(
            f"Possible leak: {listed(map(repr, leaks))} {'each ' * (len(leaks) > 1)}gives "
            f"{settings.target!r} away almost by itself. If that is not known at the time of "
            "predicting, the scores mean nothing: leave it out with --drop."
        )
        if not settings.time and any(roles[name] == DATE for name in leaks):
            findings.warnings[-1] += " To forecast from a date, split by it with --time."


def note_columns(train: pd.DataFrame, roles: dict[str, str], findings: Findings) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, why in findings.left_out.items():
        by_reason.setdefault(why, []).append(repr(name))
    for why, names in by_reason.items():
        subject = "it" if len(names) == 1 else "each"
        findings.notes.append(
            f"Left out {counted(len(names), 'column')}, since {subject} {why}: {listed(names)}."
        )
    gaps = train[list(roles)].isna().sum()
    if len(gaps := gaps[gaps > 0]):
        where = listed(f"{name!r} ({count:,})" for name, count in gaps.items())
        findings.notes.append(
            f"Filled in and marked {counted(gaps.sum(), 'missing value')} in {where}."
        )
    if texts := [repr(name) for name, role in roles.items() if role == TEXT]:
        findings.notes.append(f"Read as free text, word by word: {listed(texts)}.")
    categories = [name for name, role in roles.items() if role == CATEGORY]
    if coded := [repr(name) for name in categories if train[name].dtype.kind in "fiu"]:
        findings.notes.append(
            f"Read as categories, though they are numbers: {listed(coded)} "
            "(--as COLUMN=number overrules this)."
        )
