"""Errors are often autocorrelated in time. Random folds would then score a model on rows whose
neighbours it has learnt, and promise far more than the next month will give.
"""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.guards import names, rough_fit, targets
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.duplicates import first_rows, patterns_of
from chalklab.features.roles import CATEGORY, DATE, NUMBER, as_measurements, is_time_of_day
from chalklab.seeds import derive_seed

MIN_CORRELATION, CLEAR = 0.2, 4  # of neighbours' errors, and the same in standard errors
MIN_MOMENTS, MAX_GAPS = 50, 0.02
UNIX_SECONDS = 6e8, 2.5e9  # from 1989 to 2049
JUMPS, MAX_LEVELS = 3, 30
PERIODS = 10
MIN_DRIFT, DRIFT_CHANCE = 0.1, 0.001  # the share of the errors' variance that is between periods


def find_time_order(draft: Draft) -> None:
    """Unless the user chose a split, take a date as the time if errors are correlated along it."""
    settings, table = draft.settings, draft.train
    if not draft.is_guarded or settings.time or settings.group:
        return
    for name, role in draft.roles.items():
        if name in draft.asked_for or (column := _as_dates(table[name], role)) is None:
            continue
        if column.nunique() < MIN_MOMENTS or column.isna().mean() > MAX_GAPS:
            continue
        if not (correlation := _neighbours_correlation(draft, name, column)):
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
            if role == NUMBER and len(draft.roles) > 1:  # as under --time
                del draft.roles[name]
                draft.findings.left_out[name] = "gives the order in time"
        return


def find_drift(draft: Draft) -> None:
    """Name the dates along which the target drifts, if no later rows are there to be scored."""
    if not draft.is_guarded or draft.settings.time:
        return
    for name, role in draft.roles.items():
        if (column := _as_dates(draft.train[name], role)) is None or column.nunique() < 3:
            continue
        held = None if draft.held is None else _as_dates(draft.held.get(name, column), role)
        if held is not None and (held > column.max()).mean() > 0.5:
            continue
        if _drifts(draft, name, column):
            draft.findings.drifting.append(name)
            draft.note(
                f"{draft.target!r} drifts along {name!r}, and the scores hold only within the "
                "period of these rows. So predictions for other dates are marked as guesses "
                "(--time with that column scores a forecast)."
            )


def _drifts(draft: Draft, name: str, dates: pd.Series) -> bool:
    """Return whether periods differ by more than the other columns and the calendar explain."""
    table, y = _in_order(draft, name, dates)
    basis = rough_fit.basis_of(_design(table, draft.roles, name, extrapolates=True))
    ranks = table[name].rank(method="min").to_numpy(np.intp) - 1
    periods = pd.get_dummies(ranks * PERIODS // len(y)).to_numpy(float)
    wider = rough_fit.basis_of(np.c_[basis, periods / np.sqrt(len(y))])
    y = pd.Series(y).rank().to_numpy()  # so that no outlier makes a period stand out
    before, after = (np.sum(rough_fit.residuals_of(y, each) ** 2) for each in (basis, wider))
    added, left = wider.shape[1] - basis.shape[1], len(y) - wider.shape[1]
    if min(added, left) < 1 or before - after <= max(MIN_DRIFT * before, 1e-9):
        return False
    return bool(
        fdtrc(added, left, (before - after) / added / max(after / left, 1e-9)) < DRIFT_CHANCE
    )


def _as_dates(column: pd.Series, role: str) -> pd.Series | None:
    """Return a column of dates, or one of Unix times in seconds or milliseconds as dates."""
    if role == NUMBER and column.dtype.kind in "fiu" and names.hints_at(column.name, names.TIME):
        for unit, size in (("s", 1), ("ms", 1000)):
            if (column.dropna() / size).between(*UNIX_SECONDS).all():
                return pd.to_datetime(column, unit=unit)
    is_date = role == DATE and column.dtype.kind == "M" and not is_time_of_day(column.dtype)
    return column if is_date else None


def _neighbours_correlation(draft: Draft, name: str, dates: pd.Series) -> float:
    """Return that of the errors which are left by the other columns, the calendar and a trend.

    It is 0 where it is small, or could be chance.
    """
    table, y = _in_order(draft, name, dates)
    basis = rough_fit.basis_of(_design(table, draft.roles, name))
    # The link may be straight in the target itself or only in its ranks.
    errors = [_residuals(each, basis) for each in (y, pd.Series(y).rank().to_numpy())]
    # The table may be one series, or one for each shop or station.
    categories = [each for each, role in draft.roles.items() if role == CATEGORY]
    series = [np.zeros(len(y), np.intp), *(patterns_of(table[[each]]) for each in categories)]
    found = max(min(_autocorrelation(each, codes) for each in errors) for codes in series)
    return found if found > max(MIN_CORRELATION, CLEAR / np.sqrt(len(y))) else 0.0


def _in_order(draft: Draft, name: str, dates: pd.Series) -> tuple[pd.DataFrame, Floats]:
    """Return the latest distinct rows in the order of the dates, and their targets as numbers."""
    table = draft.train.assign(**{name: dates.array})[dates.notna().to_numpy()]
    table = table.iloc[first_rows(patterns_of(table[[*draft.roles, draft.target]]))]
    table = table.sample(frac=1, random_state=derive_seed(draft.settings.seed, "time order"))
    table = table.sort_values(name, kind="stable").iloc[-rough_fit.MAX_ROWS :]
    classes, y = targets.encode(table[draft.target], draft.settings.task)
    if classes is not None:
        y = 1.0 * (y == np.bincount(y).argmax())
    elif draft.settings.exposure:
        y = y / table[draft.settings.exposure].to_numpy()
    return table, y


def _design(
    table: pd.DataFrame, roles: dict[str, str], name: str, extrapolates: bool = False
) -> Floats:
    """Return terms for the columns, the calendar and a trend, or only those that hold beyond it."""
    dates, days = table[name].dt, as_measurements(table[name])
    along = 2 * (days - days.min()) / (np.ptp(days) or 1) - 1
    years, degree = (2, 0) if extrapolates else (1, 3)  # a season shows by coming again
    seasons = 2 * np.pi * np.outer(days / 365.2425, [1, 2] if np.ptp(days) > 365 * years else [])
    factors = [dates.hour, dates.day_of_week]
    factors += [table[each] for each, role in roles.items() if role == CATEGORY]
    indicators = [pd.get_dummies(e, drop_first=True) for e in factors if e.nunique() <= MAX_LEVELS]
    numbers = table[[each for each, role in roles.items() if role == NUMBER and each != name]]
    trend = np.polynomial.legendre.legvander(along, degree)[:, 1:]
    X = np.hstack(
        [trend, np.sin(seasons), np.cos(seasons), rough_fit.standardised(numbers), *indicators]
    )
    return X[:, : min(len(X) // 3, 2 * rough_fit.MAX_COLUMNS)].astype(float)


def _residuals(y: Floats, basis: Floats) -> Floats:
    """A few lasting jumps are a pattern that a model can learn, so the largest are fitted too."""
    residuals, places = rough_fit.residuals_of(y, basis), np.arange(len(y))
    for _ in range(JUMPS):
        # For a step after each row: how much of it is new, and how much it would explain.
        new = places + 1 - np.square(basis.cumsum(axis=0)).sum(axis=1)
        at = np.argmax(np.square(residuals.cumsum()) / new.clip(min=0.1))
        step = rough_fit.residuals_of((places > at).astype(float), basis)
        basis = np.c_[basis, step / max(float(np.linalg.norm(step)), 0.1)]
        residuals = rough_fit.residuals_of(y, basis)
    return residuals if residuals.std() > 1e-6 * y.std() else np.zeros(len(y))


def _autocorrelation(errors: Floats, series: Indices) -> float:
    """Return the correlation of each error with the next one in its own series."""
    centred = errors - (np.bincount(series, errors) / np.bincount(series))[series]
    ordered = centred[np.argsort(series, kind="stable")]
    return float(ordered[1:] @ ordered[:-1] / (errors @ errors or 1))
