"""Which columns the models may use, and in which role."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from chalklab.data.names import find_column
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.guards import duplicates, identifiers, targets
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.leaks import leaking_columns
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import WEIGHT_KEYS
from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT, roles_of
from chalklab.prediction.profile import gap_label
from chalklab.seeds import derive_seed

SCREENED_ROWS = 5_000  # for leaks
CODE_ROWS = 20_000  # to tell codes from measurements


def find_named(draft: Draft) -> None:
    """Spell every column that a setting names, and those of a test set, as the table does."""
    table, settings = draft.train, draft.settings
    if settings.target is None:
        names = listed(map(repr, table.columns))
        raise SettingError("target", f"must name the column to predict. The columns are {names}.")

    def exact(name: str, key: str) -> str:
        try:
            return find_column(table, name)
        except ChalklabError as error:
            raise SettingError(key, f"cannot be used. {error}") from None

    draft.settle(**{key: exact(name, key) for key, name in settings.named_columns.items()})
    for key in ("drop", "keep"):
        draft.settle(**{key: [exact(name, key) for name in getattr(settings, key)]})
    named = draft.settings.named_columns
    for first, key in combinations(named, 2):
        if named[first] == named[key] and (first, key) != ("group", "time"):
            raise SettingError(key, f"must be another column than the {first}")
    if both := [name for name in draft.settings.keep if name in draft.settings.drop]:
        raise SettingError("keep", f"names {both[0]!r}, which is to be dropped")
    features = None if draft.is_corpus else draft.data.features
    features = features and [exact(name, "features") for name in features]
    if draft.target in (features or ()):
        raise SettingError("features", f"includes {draft.target!r}, which is the target")
    draft.data = replace(draft.data, features=features)
    if draft.held is None:
        return
    for name in table:
        with suppress(ChalklabError):  # it is an error only if the column turns out to be needed
            if name not in draft.held and (theirs := find_column(draft.held, name)) not in table:
                draft.held = draft.held.rename(columns={theirs: name})


def find_group(draft: Draft) -> None:
    """Unless the user chose a split, group by a repeating identifier such as `patient_id`."""
    settings = draft.settings
    if not draft.is_guarded or settings.group or settings.time or draft.held is not None:
        return
    spared = {*settings.named_columns.values(), *draft.asked_for, *draft.declared}
    for name, column in draft.train.items():
        if name not in spared and identifiers.names_entities(column):
            draft.note(
                f"Rows with the same {name!r} stay in one fold, since they seem to describe the "
                "same thing (--keep makes it an ordinary column)."
            )
            draft.settle(group=name)
            return


def select(draft: Draft) -> None:
    """Give a role to each column worth using, and note why the others are not."""
    settings, data, declared, findings = draft.settings, draft.data, draft.declared, draft.findings
    train = draft.train.drop(columns=draft.target)
    if draft.is_corpus:
        draft.roles = dict.fromkeys(train, TEXT)
        return
    roles = roles_of(train[data.features] if data.features else train)
    reasons = {name: "was dropped as asked" for name in settings.drop if name in roles}
    if settings.group in roles:
        reasons[settings.group] = "names the groups"
    if settings.time in roles and roles[settings.time] != DATE and len(roles) > 1:
        reasons[settings.time] = "gives the order in time"
    weights = {name: key for key, name in settings.named_columns.items() if key in WEIGHT_KEYS}
    reasons |= {name: f"is the {key}" for name, key in weights.items() if name in roles}
    if data.guards:
        offered = {name: role for name, role in roles.items() if name not in (*reasons, *declared)}
        distinct_rows = duplicates.patterns_of(draft.train).max() + 1
        reasons |= identifiers.useless_columns(draft.train, offered, distinct_rows)
    kept = draft.asked_for - {settings.frequency}  # the rows are repeated by that already
    findings.left_out = {name: why for name, why in reasons.items() if name not in kept}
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
    draft.roles = roles


def correct_roles(draft: Draft) -> None:
    """Correct the roles where the training targets show what a number really is."""
    if not draft.is_guarded:
        return
    train, roles, settings, findings = draft.train, draft.roles, draft.settings, draft.findings
    _, y = targets.encode(train[settings.target], settings.task)
    others = train[list(roles)]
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
    for name in others if draft.data.kind == "table" else ():
        may_be_code = roles[name] == NUMBER and name not in (*draft.declared, *settings.keep)
        if may_be_code and identifiers.is_code(train[name].iloc[sample], y[sample]):
            roles[name] = CATEGORY
    if not draft.data.features:
        draft.roles = {name: roles[name] for name in train if name in roles}


def flag_leaks(draft: Draft) -> None:
    """Name every column that gives the target away, and leave out its copies."""
    if not draft.is_guarded:
        return
    train, roles, settings, findings = draft.train, draft.roles, draft.settings, draft.findings
    seed = derive_seed(settings.seed, "leaks")
    rows = train.sample(min(len(train), SCREENED_ROWS), random_state=seed)
    copies_of = duplicates.find_copies(rows, roles, replace(settings, time=None), Findings())
    answered = duplicates.patterns_of(pd.DataFrame({0: copies_of, 1: rows[settings.target].array}))
    rows = rows.iloc[duplicates.first_rows(answered)]  # a copy always agrees with its original
    _, y = targets.encode(rows[settings.target], settings.task)
    leaks = leaking_columns(rows, roles, y, seed)
    findings.leaks = list(leaks)
    copies = [name for name, is_copy in leaks.items() if is_copy and name not in draft.asked_for]
    if copies and len(copies) < len(roles):
        for name in copies:
            del roles[name], leaks[name]
            findings.left_out[name] = "is a copy of the target"
        findings.warnings.append(
            f"Left out as a leak, since it is a copy of the target {settings.target!r}: "
            f"{listed(map(repr, copies))} (--keep overrules this)."
        )
    if leaks:
        verb = "each gives" if len(leaks) > 1 else "gives"
        findings.warnings.append(
            f"Possible leak: {listed(map(repr, leaks))} {verb} "
            f"{settings.target!r} away almost by itself. If that is not known at the time of "
            "predicting, the scores mean nothing: leave it out with --drop."
        )
        if not settings.time and any(roles[name] == DATE for name in leaks):
            findings.warnings[-1] += " To forecast from a date, split by it with --time."


def merge_gap_labels(draft: Draft) -> None:
    """Make one category of gaps and a label such as None, so that every door gives one answer."""
    merged = []
    for name, role in draft.roles.items():
        if role == CATEGORY and (label := gap_label(draft.train[name])):
            merged += [f"{label!r} in {name!r}"] if draft.train[name].hasnans else []
            draft.train = draft.train.fillna({name: label})
            if draft.held is not None and name in draft.held and draft.held[name].dtype.kind == "O":
                draft.held = draft.held.fillna({name: label})
    if merged:
        draft.note(
            f"Merged missing values with a label that pandas reads as missing: {listed(merged)}."
        )


def note_columns(draft: Draft) -> None:
    if not draft.is_guarded:
        return
    train, roles, findings = draft.train, draft.roles, draft.findings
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
