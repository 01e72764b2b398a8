"""Telling a change from chance, by replications under other seeds.

If nothing changed, the stored run is one more replication. So a run's score is its largest
distance, in standard deviations, from the other runs, over *all* the numbers that vary. The stored
run has changed if its score is far above that of every replication. This assumes nothing about
how many numbers there are or how they correlate, and little about their distributions.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from chalklab.claims.statuses import CELL_STATUSES, CHANGED, CONSISTENT, NOT_CHECKED
from chalklab.notebooks.comparing import Mismatch, PassagePair
from chalklab.notebooks.dataflow import Statement, Taint, cells_reached
from chalklab.notebooks.findings import Difference
from chalklab.notebooks.runs import NotebookRun
from chalklab.notebooks.tokens import WORD, Token

# How many runs there are each time that the evidence is weighed.
LOOKS = (1, 3, 5, 10, 20, 40, 70, 100)
# A rare event shows in the stored run and in none of n others at most 1 / (e n) of the time.
ENOUGH = 40
ORDINARY = 4.0  # standard deviations
# With tails as heavy as Cauchy's, a score is m times the highest of n others 1 / (m n) of the time.
MARGIN = 150
# By the number of runs: the share of the highest score below which more runs would find no change.
_FUTILE = {0: 0.0, 10: 0.7, 20: 1.0, ENOUGH: MARGIN / (LOOKS[-1] + 1)}

UNWATCHED = re.compile(  # generators that the probe neither seeds nor sees
    r"\b(?:torch|tf|keras|secrets|uuid\d?|urandom|SystemRandom)\b[.(]|RandomState\((?:None)?\)"
    r"|(?:seed|default_rng|RandomState)\([^)]*\b(?:time|now)\("
)
_SETS = re.compile(r"\b(?:frozen)?set\(|(?<![\w'\"])\{(?:[^:{}]*,[^:{}]*|[^:{}]* for [^{}]*)\}")
_MAX_KEPT = 2000  # differences of one cell


@dataclass(frozen=True)
class Weighing:
    status: str
    reason: str
    differences: list[Difference]
    settled: bool  # whether more replications would add nothing


@dataclass
class _TokenAcrossRuns:
    """One stored token, and what stands in its place in each run."""

    pair: PassagePair
    stored: Token
    runs: list[Token]
    varies: bool = field(init=False)

    def __post_init__(self) -> None:
        self.varies = not all(self.pair.agree(self.runs[0], each) for each in self.runs)

    @cached_property
    def values(self) -> list[float]:
        """The finite numbers of the runs, or none if any has something else."""
        found = [float(each.number.value) for each in self.runs if each.number]
        return found if len(found) == len(self.runs) and all(map(math.isfinite, found)) else []

    def distance(self, value: float, others: list[float]) -> float:
        """A count that seldom moves has next to no deviation, so its step is the least scale."""
        mean = math.fsum(each / len(others) for each in others)
        deviation = math.dist(others, [mean] * len(others)) / math.sqrt(max(len(others) - 1, 1))
        steps = [high - low for low, high in pairwise(sorted(set(self.values)))]
        return abs(value - mean) / max(deviation, min(steps, default=math.inf))

    def highest_score(self) -> float:
        values = sorted(self.values)
        return max(self.distance(values[0], values[1:]), self.distance(values[-1], values[:-1]))

    def rare_step(self) -> float | None:
        """Return how far it moves if it moves in few runs: infinity for a word."""
        (usual, times), *_ = Counter(each.text for each in self.runs).most_common()
        if not self.varies or times < 0.9 * len(self.runs):
            return None
        if not (values := self.values):
            return math.inf
        centre = values[[each.text for each in self.runs].index(usual)]
        return max(abs(each - centre) for each in values)


def weigh(
    compared: Mapping[int, Sequence[list[PassagePair]]],
    sources: Sequence[str],
    runs: Sequence[NotebookRun],
) -> dict[int, Weighing]:
    """Judge each cell that differs in the first run. `compared` has its pairs in every run."""
    columns = {index: _columns(pairs) for index, pairs in compared.items()}
    varying = {
        index
        for index, pairs in compared.items()
        if any(each.varies for each in columns[index].values()) or len(set(map(_form, pairs))) > 1
    }
    random = _random_cells(sources, runs, varying)
    from_sets = cells_reached(sources, _SETS)
    scores = {
        index: max((c.highest_score() for c in found.values() if c.varies and c.values), default=0)
        for index, found in columns.items()
    }
    steps = [c.rare_step() for found in columns.values() for c in found.values() if c.varies]
    weighed = {}
    for index, pairs in compared.items():
        if any(pair.mismatches for pair in pairs[0]):
            # A cell's own scores serve too, so that heavy tails in one hide no change in another.
            limit = min(max(scores.values()), scores[index] * len(varying))
            is_random = index in random or (index in from_sets and _is_reordered(pairs[0]))
            rare = [*filter(None, steps)]
            evidence = _Evidence(len(pairs), is_random, index in varying, limit, rare)
            weighed[index] = evidence.on_cell(pairs, columns[index])
            if 2 * len(pairs) < len(runs):  # most replications have nothing on this cell
                weighed[index] = replace(weighed[index], settled=True)
    return weighed


class _TokenVerdict(NamedTuple):
    status: str
    note: str
    settled: bool = True


Columns = dict[tuple[str, Token], _TokenAcrossRuns]  # by the passage's name and the stored token
_FORM_VARIES = _TokenVerdict(NOT_CHECKED, "its length or form differs from run to run")


@dataclass(frozen=True)
class _Evidence:
    runs: int
    is_random: bool  # whether chance can reach the cell
    varies: bool  # whether any of the cell's output has been seen to
    highest: float  # score among the replications
    rare_steps: list[float]

    def on_cell(self, runs: Sequence[list[PassagePair]], columns: Columns) -> Weighing:
        """The cell's status is the worst of its differences', and only those are listed."""
        found = [
            (verdict, pair, mismatch)
            for pair in runs[0]
            if pair.mismatches
            for verdict, mismatch in self._on_pair(pair, runs, columns)
        ]
        verdicts = {verdict for verdict, *_ in found}
        status = min((each.status for each in verdicts), key=CELL_STATUSES.index)
        worst = [each for each in found if each[0].status == status]
        differences = [Difference.of(pair, each, v.note) for v, pair, each in worst[:_MAX_KEPT]]
        is_certain = any(each.status == CHANGED and each.settled for each in verdicts)
        settled = is_certain or all(each.settled for each in verdicts)
        return Weighing(status, self._reason(status, len(worst), differences), differences, settled)

    def _on_pair(
        self, pair: PassagePair, runs: Sequence[list[PassagePair]], columns: Columns
    ) -> Iterator[tuple[_TokenVerdict, Mismatch]]:
        lengths = {tuple(len(p.tokens[1]) for p in run if p.name == pair.name) for run in runs}
        if not pair.same_length and len(lengths) == 1:
            yield from ((self._on_constant(math.inf), each) for each in pair.mismatches)
            return
        for stored, today in pair.counterparts.items():
            if not pair.agree(stored, today):
                column = columns.get((pair.name, stored))
                verdict = self._on_token(column) if column else _FORM_VARIES
                yield verdict, Mismatch((stored,), (today,))
        if not pair.same_length:
            yield _FORM_VARIES, pair.mismatches[0]

    def _on_token(self, column: _TokenAcrossRuns) -> _TokenVerdict:
        values, stored = column.values, column.stored.number
        if not column.varies:
            step = abs(stored.value - values[0]) if stored and values else math.inf
            return self._on_constant(step)
        if not (values and stored):
            if any(column.pair.agree(column.stored, each) for each in column.runs):
                return _TokenVerdict(CONSISTENT, "a replication gave the stored value")
            return _TokenVerdict(NOT_CHECKED, "what varies is not a number", self.runs >= 10)
        low, high = (column.runs[values.index(end(values))].text for end in (min, max))
        note = f"{self.runs} runs gave {low} to {high}"
        score, margin = column.distance(stored.value, values), MARGIN / (self.runs + 1)
        if self.runs >= ENOUGH and score > max(ORDINARY, margin * self.highest):
            return _TokenVerdict(CHANGED, note)
        futile = max(share for runs, share in _FUTILE.items() if self.runs >= runs)
        if score <= max(ORDINARY, futile * self.highest):
            return _TokenVerdict(CONSISTENT, note, self.runs >= 5)
        return _TokenVerdict(NOT_CHECKED, f"{note}, which are too few", settled=False)

    def _on_constant(self, step: float) -> _TokenVerdict:
        if self.is_random and any(each / 3 <= step <= 3 * each for each in self.rare_steps):
            return _TokenVerdict(NOT_CHECKED, "others like it move in rare runs")
        if self.varies and self.runs < ENOUGH:
            note = f"it may be a rare event, for which {self.runs} runs are too few"
            return _TokenVerdict(NOT_CHECKED, note, settled=False)
        note = f"the same in all {self.runs} runs" if self.runs > 1 else ""
        return _TokenVerdict(CHANGED, note, self.runs >= (ENOUGH if self.is_random else 3))

    def _reason(self, status: str, count: int, differences: list[Difference]) -> str:
        first = differences[0]
        if status == CONSISTENT:
            return f"It varies by chance, and what was stored fits {self.runs} runs."
        if status == NOT_CHECKED:
            return f"It varies by chance and cannot be judged: {first.note}."
        outside = f"; {first.note}" if " runs gave " in first.note else ""
        return f"{first}{outside}" + (f", and {count - 1:,} more" if count > 1 else "")


def _columns(pairs: Sequence[list[PassagePair]]) -> Columns:
    """Return the stored tokens that have a counterpart in every run."""
    columns: Columns = {}
    for first in pairs[0]:
        same = [pair for run in pairs for pair in run if pair.name == first.name]
        if len(same) == len(pairs) and any(each.mismatches for each in same):
            for stored in first.counterparts:
                found = [each.counterparts[stored] for each in same if stored in each.counterparts]
                if len(found) == len(pairs):
                    columns[first.name, stored] = _TokenAcrossRuns(first, stored, found)
    return columns


def _form(pairs: list[PassagePair]) -> Hashable:
    return (
        tuple(len(each.tokens[1]) - len(each.tokens[0]) for each in pairs if each.mismatches)
        or None
    )


def _random_cells(
    sources: Sequence[str], runs: Sequence[NotebookRun], varying: set[int]
) -> set[int]:
    """Return the cells that drew from an unseeded generator, and those that use their results."""
    taint, found = Taint(), set()
    for index, source in enumerate(sources):
        draws = {run[index].get("draws") for run in runs[1:] if index < len(run)}
        drew = len(draws) > 1 or index in varying

        def marks(statement: Statement, drew: bool = drew) -> bool:
            return drew or bool(UNWATCHED.search(statement.text))

        if taint.visit(source, index, marks) is not None or drew:
            found.add(index)
    return found


def _is_reordered(pairs: list[PassagePair]) -> bool:
    """The order of a list that was made from a set of words depends on Python's hash seed."""
    moved = [each for pair in pairs for each in pair.mismatches]
    old, new = (
        sorted(token.text for each in moved for token in getattr(each, side) if token.kind == WORD)
        for side in ("stored", "today")
    )
    return bool(old) and old == new
