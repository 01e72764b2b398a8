"""Running a notebook, and then again under other seeds for as long as a difference needs it."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chalklab.notebooks.chance import LOOKS
from chalklab.notebooks.judging import CodeJudgement
from chalklab.notebooks.reading import Notebook, code_cells
from chalklab.notebooks.runner import Runner, RunRequest
from chalklab.notebooks.runs import NotebookRun, error_of
from chalklab.notebooks.scratch import files_at, files_for
from chalklab.notebooks.timings import find_timings, timed_cells, without_timings
from chalklab.processes import result_of
from chalklab.seeds import derive_seed

DEFAULT_BUDGET = 300.0
_MIN_RUNS = 5  # whatever the budget
_MAX_ADDITIONS = 5
_LONG_OUTPUT = 200_000  # characters


def rerun(
    notebook: Notebook,
    folder: Path,
    runner: Runner,
    *,
    seed: int = 0,
    parameters: Mapping[str, Any] | None = None,
    budget: float | None = DEFAULT_BUDGET,
    keep: Path | None = None,
) -> list[NotebookRun]:
    """Return a run of the notebook in a copy of `folder`, and then its replications.

    `parameters` are set after the cell that has that tag, and nothing is then replicated.
    No replication starts after `budget` seconds of them. Files that the first run writes in its
    folder are copied to `keep`.
    """
    if not code_cells(notebook):
        return [[]]
    folder = folder.resolve()
    # Not the seed itself: a notebook's stored run may well have had the seed 0.
    seeds = [derive_seed(seed, "notebook", str(each)) for each in range(LOOKS[-1])]
    request = RunRequest(notebook, folder, files_for(notebook, folder), seeds[0], parameters or {})
    request, first = _first_run(replace(request, keep=keep), runner)
    stopped = frozenset(index for index, record in enumerate(first) if "stopped" in record)
    request = replace(request, keep=None, without=stopped)

    judgement, timed = CodeJudgement(notebook, [first]), {}
    # Also in cells that are not judged, or their timings would reach a lecture's page.
    unlike = {index for index in range(len(first)) if judgement.differs(index)}
    if unlike and not unlike.isdisjoint(clocked := timed_cells(notebook, folder)):
        twin = result_of(runner.submit(replace(request, hastened=True)))
        timed = find_timings(first, twin, clocked)
        first = without_timings(first, timed)
        judgement = CodeJudgement(notebook, [first])
    runs = [first]
    if parameters or not (differing := judgement.differing()):
        return runs

    request = replace(request, replicating=differing[-1] + 1)
    deadline = time.monotonic() + (math.inf if budget is None else budget)
    for size in LOOKS[1:]:
        waiting = [runner.submit(replace(request, seed=each)) for each in seeds[len(runs) : size]]
        for position, future in enumerate(waiting):
            if len(runs) >= _MIN_RUNS and time.monotonic() > deadline:
                for each in waiting[position:]:
                    each.cancel()
            if not future.cancelled():
                run = without_timings(result_of(future), timed)
                runs.append(run if len(runs) < _MIN_RUNS else _without_long_outputs(run))
        if len(runs) < size or CodeJudgement(notebook, runs).is_settled():
            break
    return runs


def _without_long_outputs(run: NotebookRun) -> NotebookRun:
    """A hundred copies of a huge output would fill the memory, so a few must do for it."""
    return [
        {"outputs": [], "unreached": True} if len(str(each["outputs"])) > _LONG_OUTPUT else each
        for each in run
    ]


def _first_run(request: RunRequest, runner: Runner) -> tuple[RunRequest, NotebookRun]:
    """A file that the run misses may be one that was not copied, since the code builds its name."""
    run = result_of(runner.submit(request))
    for _ in range(_MAX_ADDITIONS):
        if not (missed := {*_files_missed(run, request.folder)} - {*request.files}):
            break
        request = replace(request, files=sorted([*request.files, *missed]))
        run = result_of(runner.submit(request))
    return request, run


def _files_missed(run: NotebookRun, folder: Path) -> list[Path]:
    found = []
    for error in filter(None, (error_of(record["outputs"]) for record in run)):
        if error["ename"] == "FileNotFoundError":
            names = re.findall(r"'([^']+)'|^(.+) not found", error["evalue"])
            found += [each for name in names for each in files_at("".join(name), folder)]
    return found
