"""Rows that are close in time often err alike. Random folds would then score a model on rows whose
neighbours it has learnt, and promise far more than the next month will give.
"""

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.evaluation.guards import rough_fit, targets
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.duplicates import first_rows, patterns_of
from chalklab.features.roles import CATEGORY, DATE, NUMBER, as_measurements, is_time_of_day
from chalklab.seeds import derive_seed

LEAST_CORRELATION, CLEAR = 0.2, 4  # of neighbours' errors, and the same in standard errors
FEWEST_MOMENTS, MOST_GAPS = 50, 0.02
JUMPS, MOST_LEVELS = 3, 30


def find_time_order(draft: Draft) -> None:
    """Unless the user chose a split, take a date as the time if neighbours in it err alike."""
    settings, table = draft.settings, draft.train
    if not draft.is_guarded or settings.time or settings.group:
        return
    for name in [name for name, role in draft.roles.items() if role == DATE]:
        column = table[name]
        if name in draft.asked_for or is_time_of_day(column.dtype) or column.dtype.kind != "M":
            continue
        if column.nunique() < FEWEST_MOMENTS or column.isna().mean() > MOST_GAPS:
            continue
        if not (correlation := _neighbours_correlation(draft, name)):
            continue
        alike = f"The errors are autocorrelated along {name!r} (correlation {correlation:.2f})"
        if draft.held is not None:
            draft.note(f"{alike}. To predict later rows, split by it with --time.")
        else:
            draft.note(
                f"{alike}, so random folds would flatter the models. Each fold trains on the past "
                "and scores what follows (--keep with that column overrules this)."
            )
            draft.settle(time=name)
        return


def _neighbours_correlation(draft: Draft, name: str) -> float:
    """Return that of the errors which are left by the other columns, the calendar and a trend.

    It is 0 where it is small, or could be chance.
    """
    table = draft.train[draft.train[name].notna()]
    table = table.iloc[first_rows(patterns_of(table[[*draft.roles, draft.target]]))]
    table = table.sample(frac=1, random_state=derive_seed(draft.settings.seed, "time order"))
    table = table.sort_values(name, kind="stable").iloc[-rough_fit.MOST_ROWS :]
    classes, y = targets.encode(table[draft.target], draft.settings.task)
    if classes is not None:
        y = 1.0 * (y == np.bincount(y).argmax())
    elif draft.settings.exposure:
        y = y / table[draft.settings.exposure].to_numpy()

    basis = rough_fit.basis_of(_design(table, draft.roles, name))
    # The link may be straight in the target itself or only in its ranks.
    found = min(_lagged_correlation(each, basis) for each in (y, pd.Series(y).rank().to_numpy()))
    return found if found > max(LEAST_CORRELATION, CLEAR / np.sqrt(len(y))) else 0.0


def _design(table: pd.DataFrame, roles: dict[str, str], name: str) -> Floats:
    dates, days = table[name].dt, as_measurements(table[name])
    along = 2 * (days - days.min()) / (np.ptp(days) or 1) - 1
    seasons = 2 * np.pi * np.outer(days / 365.2425, [1, 2] if np.ptp(days) > 365 else [])
    factors = [dates.hour, dates.day_of_week]
    factors += [table[each] for each, role in roles.items() if role == CATEGORY]
    indicators = [pd.get_dummies(e, drop_first=True) for e in factors if e.nunique() <= MOST_LEVELS]
    numbers = table[[each for each, role in roles.items() if role == NUMBER]]
    trend = np.polynomial.legendre.legvander(along, 3)[:, 1:]
    X = np.hstack(
        [trend, np.sin(seasons), np.cos(seasons), rough_fit.standardised(numbers), *indicators]
    )
    return X[:, : min(len(X) // 3, 2 * rough_fit.MOST_COLUMNS)].astype(float)


def _lagged_correlation(y: Floats, basis: Floats) -> float:
    """A few lasting jumps are a pattern that a model can learn, so the largest are fitted too."""
    residuals, places = rough_fit.residuals_of(y, basis), np.arange(len(y))
    for _ in range(JUMPS):
        # For a step after each row: how much of it is new, and how much it would explain.
        new = places + 1 - np.square(basis.cumsum(axis=0)).sum(axis=1)
        at = np.argmax(np.square(residuals.cumsum()) / new.clip(min=0.1))
        step = rough_fit.residuals_of((places > at).astype(float), basis)
        basis = np.c_[basis, step / max(float(np.linalg.norm(step)), 0.1)]
        residuals = rough_fit.residuals_of(y, basis)
    if residuals.std() <= 1e-6 * y.std():
        return 0.0
    return float(residuals[1:] @ residuals[:-1] / (residuals @ residuals))
