"""Cells that cannot be measurements: a typing error, or a code such as −999.

A real heavy tail thins out gradually. So a value is an outlier only if the gap below it is far
wider than the column's own tail leads one to expect.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.data.wording import MAX_LISTED, counted, listed
from chalklab.evaluation.guards import rows
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.tasks import CLASSIFICATION
from chalklab.features.roles import is_whole

FAR = 4  # times as far from the median as the next value
TAIL_VALUES, MIN_TAIL_VALUES = 30, 8
CHANCE = 5e-4  # of so wide a gap in a real tail
SKETCH_ROWS = 2_000
_CODE = re.compile(r"-?9{2,}[89]?(\.9+)?|-?(7{3,}|8{3,})")
# Surveys give each reason for no answer a code of its own: 97, 98, 99; 77, 88, 99; or −8, −9.
_SURVEY_CODE = re.compile(r"-?(9+[3-9]|([5-8])\2+)|-[1-9]|[789]")
_YEAR = re.compile(r"(?i)year|\byr|_yr")  # 97, 98 and 99 may come before 0 to 10


def blank_outliers(draft: Draft) -> None:
    """Take outliers and codes as missing, and set apart the scored rows whose target was one."""
    if not draft.is_guarded:
        return
    settings, findings, train, target = draft.settings, draft.findings, draft.train, draft.target
    judged = set() if draft.data.kind == "numbers" else set(draft.roles)  # which allows no gaps
    judged |= set() if settings.task == CLASSIFICATION else {target}
    judged -= {*settings.keep, *draft.declared, settings.group, settings.time}
    before = train
    after = draft.train = _blanked(train, judged, findings)
    if (held := draft.held) is not None:  # judged beside the training rows, with no say on them
        both, found = pd.concat([train, held], join="inner"), Findings()
        tested = _blanked(both, judged, found, len(train))[len(train) :]
        findings.notes += [f"Held-out rows: {note}" for note in found.notes]
        changed = {
            name: cells for name, cells in tested.items() if cells.count() < held[name].count()
        }
        before = held
        after = draft.held = held.assign(**changed)
    if target in after:
        is_outlier = after[target].isna() & ~before[target].isin(findings.codes.get(target, []))
        draft.outliers = after.assign(**{target: before[target]})[is_outlier.to_numpy()]
    rows.drop_incomplete(draft)


def _blanked(
    table: pd.DataFrame, names: Collection[str], findings: Findings, judged_from: int = 0
) -> pd.DataFrame:
    """Blank the outliers and codes of the named columns, in the rows from `judged_from` on."""
    numbers = {
        name: column.to_numpy(np.float64, na_value=np.nan)
        for name, column in table.items()
        if column.dtype.kind in "fiu"
    }
    blanked = {}
    for name in [name for name in numbers if name in names]:
        codes, far = _codes_and_outliers(numbers[name], not _YEAR.search(str(name)))
        others = [values for other, values in numbers.items() if other != name]
        far = [row for row in far if not any(_stands_out(values, row) for values in others)]
        cells = np.isin(numbers[name], codes)
        cells[far] = True
        cells[:judged_from] = False
        if cells.any():
            blanked[name] = np.where(cells, np.nan, numbers[name])
            findings.codes |= {name: codes} if codes else {}
            findings.notes.append(_note(table[name][cells], codes))
    return table.assign(**blanked) if blanked else table


def _note(cells: pd.Series, codes: list[float]) -> str:
    places = listed(f"{value:.12g} (line {line})" for line, value in cells.items())
    if len(cells) > MAX_LISTED and len(codes) > 1:  # name each, though the first lines may not
        firsts = cells.drop_duplicates().sort_values().items()
        places = listed(f"{value:.12g} (first on line {line})" for line, value in firsts)
    why = "a missing-value code" if codes else "an outlier, far beyond every other value"
    return (
        f"Took {counted(len(cells), 'cell')} of {cells.name!r} as missing, being {why}: "
        f"{places}. --keep with that column overrules this."
    )


def _codes_and_outliers(values: Floats, may_be_survey: bool) -> tuple[list[float], list[int]]:
    """Return the codes for a missing value, and the rows of the outliers."""
    known = values[np.isfinite(values)]
    if len(known) < 10:
        return [], []
    codes = _survey_codes(known) if may_be_survey else []
    known = known[~np.isin(known, codes)] if codes else known
    for end in (np.min, np.max):
        while _is_code(value := float(end(known)), known):
            codes.append(value)
            known = known[known != value]
    sketch = known[:: -(-len(known) // SKETCH_ROWS)]
    centre = np.median(sketch)
    distances = np.abs(known - centre)
    if distances.max() <= FAR * np.quantile(np.abs(sketch - centre), 0.8):
        return codes, []  # most columns end here, unsorted

    levels, counts = np.unique(distances[distances > 0], return_counts=True)
    gaps = -np.diff(np.log(levels[::-1]))  # below the farthest value, the next, and so on
    most = min(3 + len(known) // 1000, 20, len(known) // 10)
    for count in range(min(most, len(gaps) - MIN_TAIL_VALUES), 0, -1):
        is_few = counts[-count:].sum() <= most and counts[-count:].max() <= 2
        if is_few and _is_too_wide(gaps, count):
            is_outlier = (np.abs(values - centre) >= levels[-count]) & ~np.isin(values, codes)
            return codes, np.flatnonzero(is_outlier).tolist()
    return codes, []


def _survey_codes(known: Floats) -> list[float]:
    """Return the codes that stand apart, above or below whole numbers such as ratings or ages."""
    if not is_whole(known):
        return []
    levels, counts = np.unique(known, return_counts=True)
    candidates = (*levels[:9].tolist(), *levels[-9:].tolist())
    coded = np.isin(levels, [each for each in candidates if _SURVEY_CODE.fullmatch(f"{each:.0f}")])
    if not len(plain := np.flatnonzero(~coded)):
        return []
    # The scale runs on from its last plain value for as long as it has no gap: 6, 7, 8, 9.
    start, end = plain[0], plain[-1]
    while end + 1 < len(levels) and levels[end + 1] == levels[end] + 1:
        end += 1
    low, high, rows = levels[start], levels[end], counts[start : end + 1].sum()
    if low == high or low < 0 or rows < len(known) / 4:
        return []
    below, above = levels[:start], levels[end + 1 :]
    # A real tail thins out before its last values, and a real negative side has no hole.
    ends_abruptly = counts[end] >= 0.03 * rows
    is_below = len(below) > 0 and below[-1] < 0 and low <= 1 and end - start <= 100
    is_below = is_below and (
        (below[0] <= -7 and np.diff(levels[: start + 1]).max() > 2)
        # A scale from −3 to 3 may skip zero too, but is symmetric.
        or (low == 1 and counts[start] >= 10 and high >= max(5, -2 * below[0]))
    )
    is_above = len(above) > 0 and (
        (above[0] >= 2 * high and above[0] > 9 and (len(above) > 1 or ends_abruptly))
        or (above[-1] == 9 and high <= 5 and low <= 1 and ends_abruptly)
    )
    return [
        *(below.tolist() if is_below and counts[:start].sum() >= 3 else []),
        *(above.tolist() if is_above and counts[end + 1 :].sum() >= 3 else []),
    ]


def _is_too_wide(gaps: Floats, rank: int) -> bool:
    """In a Pareto tail, the i-th gap between logarithms is exponential with mean γ/i (Hill)."""
    gap, *tail = (np.arange(1, len(gaps) + 1) * gaps)[rank - 1 : rank + TAIL_VALUES]
    p_value = (1 + gap / sum(tail)) ** -len(tail)
    return bool(gaps[rank - 1] >= np.log(FAR) and p_value < CHANCE / rank**2)


def _is_code(value: float, known: Floats) -> bool:
    """A run of nines is a code if it lies far from all else, or is the only negative value."""
    if not _looks_coded(value):
        return False
    levels = np.unique(known)
    codelike = [each for each in (*levels[:3], *levels[-3:]) if _looks_coded(each)]
    others = known[~np.isin(known, codelike)]
    if len(others) < len(known) / 4 or not np.ptp(others):
        return False
    centre = np.median(others)
    is_far = abs(value - centre) >= FAR * np.abs(others - centre).max()
    return bool(is_far or value < 0 <= others.min())


def _looks_coded(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def _stands_out(values: Floats, row: int) -> bool:
    """A row that is extreme in a second column too is a real giant, such as a capital city."""
    if not np.isfinite(values[row]) or len(np.unique(values)) < MIN_TAIL_VALUES:
        return False
    distances = np.abs(values - np.nanmedian(values))
    return bool(distances[row] >= 2 * np.nanmax(np.delete(distances, row)))
