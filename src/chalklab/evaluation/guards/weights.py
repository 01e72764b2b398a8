"""Columns that say how much a row counts: a frequency, a sampling weight or an exposure."""

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.data.wording import counted
from chalklab.errors import SettingError
from chalklab.evaluation.guards import names
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.inference import effective_sample_size
from chalklab.evaluation.limits import REPEATED_ROWS
from chalklab.evaluation.settings import WEIGHT_KEYS, ProblemSettings
from chalklab.evaluation.tasks import CLASSIFICATION
from chalklab.features.roles import NUMBER


def check_weights(draft: Draft) -> None:
    """Refuse an impossible value with its line, and leave out the rows that count for nothing."""
    settings = draft.settings
    if settings.exposure and settings.task == CLASSIFICATION:
        raise SettingError("exposure", "is for counts or amounts, and the task is classification")
    for key in WEIGHT_KEYS:
        if name := getattr(settings, key):
            draft.train = _counting(draft, draft.train, key, name, "")
            if draft.held is not None and name in draft.held:
                draft.held = _counting(draft, draft.held, key, name, " of the test set")


def _counting(draft: Draft, table: pd.DataFrame, key: str, name: str, of: str) -> pd.DataFrame:
    column = table[name]
    is_numeric = column.dtype.kind in "fiub"
    numbers = column if is_numeric else pd.to_numeric(column.astype(object), errors="coerce")
    values = numbers.to_numpy(float, na_value=np.nan)
    is_bad, wanted = ~(np.isfinite(values) & (values >= 0)), "a number of 0 or more"
    if key == "frequency" and not is_bad.any():
        is_bad, wanted = values % 1 > 0, "a whole number (--weight takes fractions)"
    if key == "exposure" and not is_bad.any() and table[draft.target].dtype.kind in "fiub":
        is_bad = (values == 0) & (table[draft.target] != 0).to_numpy()
        wanted = f"above 0 wherever {draft.target!r} is"
    if is_bad.any():
        at, more = is_bad.argmax(), int(is_bad.sum()) - 1
        cell = "no number" if pd.isna(column.iloc[at]) else repr(column.iloc[[at]].tolist()[0])
        others = f" {counted(more, 'other row')} cannot be used either." if more else ""
        problem = f"which must be {wanted}. Line {table.index[at]}{of} has {cell}.{others}"
        raise SettingError(key, f"names {name!r}, {problem}")
    if len(table) and not values.any():
        lines = f"lines {table.index[0]} to {table.index[-1]}{of}"
        raise SettingError(key, f"names {name!r}, which is 0 in every row ({lines}).")
    if zeros := int(np.sum(values == 0)):
        draft.note(f"Left out {counted(zeros, 'row')}{of} whose {name!r} is 0.")
    return table.assign(**{name: values})[values > 0]


def repeat_rows(draft: Draft) -> None:
    """Write each row out as often as its frequency says, so that folds and tests see the cases.

    Beyond a limit the copies are thinned out, and the column says how many cases each stands for.
    """
    if not (name := draft.settings.frequency):
        return

    def repeated(table: pd.DataFrame) -> pd.DataFrame:
        cases = table[name].to_numpy(float) if name in table else np.ones(len(table))
        copies = np.ceil(cases * min(REPEATED_ROWS / max(cases.sum(), 1), 1)).astype(np.intp)
        return table.assign(**{name: cases / copies}).iloc[np.arange(len(table)).repeat(copies)]

    rows, cases = len(draft.train), int(draft.train[name].sum())
    draft.train = repeated(draft.train)
    draft.held = None if draft.held is None else repeated(draft.held)
    draft.note(f"Counted each row as often as {name!r} says: {cases:,} cases in {rows:,} rows.")
    if len(draft.train) < cases:
        draft.note(
            f"{len(draft.train):,} weighted rows stand for them, so the scores' intervals are "
            "wider than so many cases would allow."
        )


def note_weights(draft: Draft) -> None:
    """Say what a weight does, or name a column that may be one."""
    if name := draft.settings.weight:
        weights = draft.train[name].to_numpy()
        cases = effective_sample_size(weights)
        draft.note(
            f"Fits and scores are weighted by {name!r}. That leaves the {len(weights):,} rows as "
            f"informative as about {cases:,.0f} of equal weight, which the tests allow for."
        )
    elif draft.is_guarded:
        numbers = [name for name, role in draft.roles.items() if role == NUMBER]
        for name in (each for each in numbers if each not in draft.asked_for):
            if _may_be_sampling_weight(draft.train[name]):
                draft.note(
                    f"If {name!r} is a sampling weight, which says how much of a population each "
                    "row stands for, it is no predictor: name it with --weight."
                )


def _may_be_sampling_weight(column: pd.Series) -> bool:
    is_weight = names.hints_at(column.name, names.WEIGHT)
    is_clear = names.hints_at(column.name, names.SAMPLING) or (
        is_weight and names.hints_at(column.name, names.SURVEY)
    )
    if not (is_clear or is_weight) or column.dtype.kind not in "fiu":
        return False
    # The weight of a body or a car varies little. A sampling weight varies much, or centres on 1.
    mean, is_stratified = column.mean(), column.nunique() <= min(20, len(column) / 10)
    is_unlike_mass = column.std() > 0.35 * mean or 0.8 < mean < 1.25 or is_stratified
    return bool(column.min() >= 0 and (is_clear or is_unlike_mass))


def weights_of(table: pd.DataFrame, settings: ProblemSettings) -> Floats | None:
    """Return how much each row stands for, unless that is 1 for all."""
    columns = [name for name in (settings.weight, settings.frequency) if name]
    weights = table[columns].to_numpy(float).prod(axis=1)
    return weights if settings.weight or (weights != 1).any() else None
