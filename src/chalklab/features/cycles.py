"""Cyclical features of dates and times: December lies beside January, and 23:59 beside 00:01."""

import numpy as np

from chalklab.arrays import Floats

CYCLE_DAYS = {"year": 365.2425, "week": 7.0, "day": 1.0}
WHOLE = 0.9  # of a cycle, from which values count as going round it
CURVED = 0.25  # of a day, from which an effect of the hour may well rise and fall


def span_of(days: Floats) -> float:
    known = days[~np.isnan(days)]
    return float(np.ptp(known)) if len(known) else 0.0


def cycles_in(days: Floats, is_time_of_day: bool = False) -> list[str]:
    """Return the cycles that the dates go round, and within which they vary."""
    if is_time_of_day:
        return ["day"] if span_of(days) >= CURVED else []
    return [
        cycle
        for cycle, length in CYCLE_DAYS.items()
        if span_of(days) >= WHOLE * length and span_of(days % length) > length / 1000
    ]


def date_features(days: Floats, cycles: list[str], trend: bool) -> Floats:
    """Return the day itself if there is a `trend`, and a point on a circle for each cycle."""
    angles = [2 * np.pi * (days / CYCLE_DAYS[cycle] % 1) for cycle in cycles]
    harmonics = [function(angle).round(12) for angle in angles for function in (np.sin, np.cos)]
    return np.column_stack([days, *harmonics] if trend else harmonics)


def date_feature_names(name: str, cycles: list[str], trend: bool) -> list[str]:
    harmonics = [
        f"{name} (time of {cycle}, {function})" for cycle in cycles for function in ("sin", "cos")
    ]
    return [str(name), *harmonics] if trend else harmonics
