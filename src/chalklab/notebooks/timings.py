"""Timings that have no unit or label.

They are the numbers that differ in a twin of the run, which has the same seed and other clocks.
"""

import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from chalklab.claims.agreement import PrintedNumber, agrees
from chalklab.notebooks.chance import UNWATCHED
from chalklab.notebooks.dataflow import cells_reached
from chalklab.notebooks.reading import Notebook, Output, code_cells
from chalklab.notebooks.runs import NotebookRun
from chalklab.notebooks.scratch import named_files
from chalklab.notebooks.volatile import BLANK, CLOCK_IN_CODE, UNSIGNED, clock_cells, with_texts

Positions = dict[int, set[int]]  # by code cell: which of its numbers, counted from 0


def timed_cells(notebook: Notebook, folder: Path) -> set[int]:
    """Return the cells that may print a timing: any, if the user's own modules read a clock."""
    sources = [cell["source"] for cell in code_cells(notebook)]
    files = [path for path in named_files(notebook, folder) if path.suffix == ".py"]
    modules = "\n".join(path.read_text("utf-8", errors="replace") for path in files)
    # Under one seed, a generator that the probe cannot seed would pass for a clock.
    anywhere = CLOCK_IN_CODE.search(modules) and not UNWATCHED.search(modules)
    cells = set(range(len(sources))) if anywhere else clock_cells(sources)
    return cells - cells_reached(sources, UNWATCHED)


def find_timings(run: NotebookRun, twin: NotebookRun, cells: set[int]) -> Positions:
    found = {}
    for index in cells:
        ours, theirs = (_numbers(each[index]["outputs"]) for each in (run, twin))
        if len(ours) == len(theirs):
            # A clock's own reading is so large that seconds are within its noise.
            differing = [at for at, number in enumerate(ours) if number != theirs[at]]
            found[index] = {
                at
                for at in differing
                if ours[at] > 1e5 or not agrees(PrintedNumber(ours[at]), theirs[at])
            }
    return found


def without_timings(run: NotebookRun, timings: Positions) -> NotebookRun:
    return [
        record | {"outputs": _blanked(record["outputs"], timings[index])}
        if timings.get(index)
        else record
        for index, record in enumerate(run)
    ]


def _numbers(outputs: list[Output]) -> list[float]:
    found = []

    def noted(match: re.Match[str]) -> str:
        found.append(float(match[0]))
        return match[0]

    _with_numbers(outputs, noted)
    return found


def _blanked(outputs: list[Output], positions: set[int]) -> list[Output]:
    position = count()
    return _with_numbers(outputs, lambda match: BLANK if next(position) in positions else match[0])


def _with_numbers(outputs: list[Output], change: Callable[[re.Match[str]], str]) -> list[Output]:
    def changed(text: str, kind: str) -> str:
        return re.sub(UNSIGNED, change, text) if kind.startswith("text/") else text

    return [with_texts(each, changed) for each in outputs]
