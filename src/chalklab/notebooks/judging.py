"""A finding for each cell of a notebook, from its runs. No code is run here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from chalklab.claims.statuses import CHANGED, NOT_CHECKED, REPRODUCED
from chalklab.notebooks.chance import Weighing, weigh
from chalklab.notebooks.comparing import PassagePair, pair_outputs
from chalklab.notebooks.dataflow import cells_reached, statements
from chalklab.notebooks.failures import Failures
from chalklab.notebooks.findings import MAX_LISTED, Difference, Finding
from chalklab.notebooks.passages import pictures
from chalklab.notebooks.prose import judge_prose
from chalklab.notebooks.reading import Notebook, code_cells
from chalklab.notebooks.runs import NotebookRun, error_of, is_ignored, is_skipped
from chalklab.notebooks.volatile import clock_cells, steady

NO_OUTPUTS = "The notebook has no stored outputs to compare with."
# Code that may be ill-conditioned, or in single precision.
_FITTING = re.compile(
    r"(?i:fit|solve|train|optim|minimi[sz]e|descent|newton|regress|predict)\w*\(|\bcross_val"
    r"|\b(?:linalg|optimize|integrate|lstsq|p?inv|svd|eigh?|float(?:16|32)|torch|tf|jnp)\b|\.I\b"
)
# What a cell may end by showing that is no result, and why.
_NO_RESULTS = {
    r"help\(.*\)": "It shows documentation, which changes with each release.",
    r"(?:print\()?(?:np\.|numpy\.)?empty(?:_like)?\(.*\)"
    r"|(\w+) = (?:np\.|numpy\.)?empty(?:_like)?\(.*\)\n(?:\1|print\(\1\))": (
        "It shows uninitialised memory."
    ),
}


def judge(notebook: Notebook, runs: Sequence[NotebookRun], unchecked: str = "") -> list[Finding]:
    """Return the findings on code and prose, in the cells' order. `runs` are from `rerun`.

    `unchecked` is a reason not to compare, such as changed parameters. Errors count even so.
    """
    judgement = CodeJudgement(notebook, runs, unchecked)
    findings = [*filter(None, map(judgement.finding, range(len(judgement.cells))))]
    if not judgement.unchecked:
        stored = dict(zip(judgement.numbers, judgement.first_pairs, strict=True))
        findings += judge_prose(notebook, stored, findings)
    return sorted(findings, key=lambda each: each.cell or 0)


class CodeJudgement:
    """Code cells go by their position among the code cells, from 0."""

    def __init__(
        self, notebook: Notebook, runs: Sequence[NotebookRun], unchecked: str = ""
    ) -> None:
        self.cells, self._runs = code_cells(notebook), runs
        self.numbers = [n for n, c in enumerate(notebook["cells"], 1) if c["cell_type"] == "code"]
        self._sources = [cell["source"] for cell in self.cells]
        clocked = clock_cells(self._sources)
        self._fitted = cells_reached(self._sources, _FITTING)
        self._stored = [
            steady(cell["outputs"], clocked=index in clocked)
            for index, cell in enumerate(self.cells)
        ]
        has_outputs = any(cell["outputs"] for cell in self.cells)
        self.unchecked = unchecked or ("" if has_outputs else NO_OUTPUTS)
        self._failures = Failures(self.cells, self.numbers, runs[0])
        self.first_pairs = [self._pairs(index, runs[0]) for index in range(len(self.cells))]

    def differing(self) -> list[int]:
        """Return the cells that differ for no known reason, which replications can tell about."""
        return [index for index in self._comparable if self.differs(index)]

    def is_settled(self) -> bool:
        return all(each.settled for each in self._weighed.values())

    def finding(self, index: int) -> Finding | None:
        """A cell that shows nothing and raises nothing has no finding."""
        if index in self._failures.findings:
            return self._failures.findings[index]
        number, pairs = self.numbers[index], self.first_pairs[index]
        stored, today = self._stored[index], self._runs[0][index]["outputs"]
        if not (self.cells[index]["outputs"] or today):
            return None
        if reason := self._why_not_compared(index):
            return Finding(number, NOT_CHECKED, reason, pairs=pairs)
        if self.differs(index):
            if index in self._failures.upstream:
                blocked = self._failures.blocked(index, self._failures.upstream[index])
                found = [
                    Difference.of(p, each) for p in pairs for each in p.mismatches[:MAX_LISTED]
                ]
                return replace(blocked, differences=found, pairs=pairs)
            weighed = self._weighed[index]
            return Finding(number, weighed.status, weighed.reason, weighed.differences, pairs=pairs)
        if pictures(stored) and not any("data" in each for each in today):
            if index in self._failures.upstream:
                return self._failures.blocked(index, self._failures.upstream[index])
            return Finding(number, CHANGED, "It no longer shows its figure.", pairs=pairs)
        if pairs or _same_pictures(self.cells[index]["outputs"], today):
            return Finding(number, REPRODUCED, pairs=pairs)
        if pictures(stored):
            return Finding(
                number, NOT_CHECKED, "It shows only a figure, which is for you to judge."
            )
        if any("data" in each for each in stored):
            return Finding(number, NOT_CHECKED, "It shows only an object that has no text.")
        return None

    def _why_not_compared(self, index: int) -> str:
        cell = self.cells[index]
        if self.unchecked:
            return self.unchecked
        if is_skipped(cell) or is_ignored(cell):
            return f"It is marked to be {'skipped' if is_skipped(cell) else 'ignored'}."
        if (error_of(cell["outputs"]) or {}).get("ename") == "KeyboardInterrupt":
            return "Its stored run was interrupted."
        if not self.differs(index):
            return ""
        if not any(each.stored.text for each in self.first_pairs[index]):
            return "It has no stored text to compare with."
        return _why_no_result(cell["source"])

    def differs(self, index: int) -> bool:
        return any(pair.mismatches for pair in self.first_pairs[index])

    def _pairs(self, index: int, run: NotebookRun) -> list[PassagePair]:
        outputs = self._stored[index], run[index]["outputs"]
        return pair_outputs(*outputs, self._sources[index], index in self._fitted)

    @cached_property
    def _comparable(self) -> list[int]:
        failures = self._failures.findings.keys() | self._failures.upstream.keys()
        indices = range(len(self.cells))
        return [i for i in indices if i not in failures and not self._why_not_compared(i)]

    @cached_property
    def _weighed(self) -> dict[int, Weighing]:
        compared = {}
        for index in self._comparable if self.differing() else []:
            # A replication in which the cell failed by chance says nothing about its numbers.
            whole = [run for run in self._runs[1:] if _ended_alike(run, self._runs[0], index)]
            compared[index] = [self.first_pairs[index], *(self._pairs(index, r) for r in whole)]
        return weigh(compared, self._sources, self._runs)


def _why_no_result(source: str) -> str:
    code = "\n".join(re.sub(r"\s*#.*", "", each.text) for each in statements(source))
    for pattern, reason in _NO_RESULTS.items():
        last = re.search(rf"(?m)^(?:{pattern})\Z", code)
        if last and not re.search(r"\b(?:print|display)\(", code[: last.start()]):
            return reason
    return ""


def _ended_alike(run: NotebookRun, first: NotebookRun, index: int) -> bool:
    if index >= len(run) or "stopped" in run[index] or run[index].get("unreached"):
        return False
    return not error_of(run[index]["outputs"]) or bool(error_of(first[index]["outputs"]))


def _same_pictures(stored: list[dict[str, object]], today: list[dict[str, object]]) -> bool:
    old, new = ([text.split() for _, text in pictures(each)] for each in (stored, today))
    return bool(old) and [*map("".join, old)] == [*map("".join, new)]
