"""`chalklab check` beside nbval and `jupyter execute`.

    python -m benchmarks.notebooks [FOLDER] [--kernel NAME] [--changed FILE] [--only PART ...]

Without a folder it generates a course whose stored outputs have aged, and in which no result has
changed. For a real course, `--changed` names a JSON file such as `{"lab.ipynb": [58, 75]}`, with
the cells whose results did change. Cells that fail to run are counted for neither tool.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Future
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from benchmarks.notebook_inputs import PLANTERS, UNSEEDED, write_course
from chalklab.claims.statuses import BLOCKED, CHANGED, ERROR, NOT_CHECKED, REPRODUCED
from chalklab.notebooks.judging import judge
from chalklab.notebooks.reading import code_cells, find_notebooks, read_notebook
from chalklab.notebooks.rerunning import rerun
from chalklab.notebooks.runner import Runner

PARTS = ["alarms", "planted", "chance", "times"]
PLANTS = 25  # of each kind, in each notebook


def rerun_all(folder, kernel):
    """Return each notebook with its runs, by its path in the folder."""
    notebooks = {path: read_notebook(path) for path in find_notebooks(folder)}
    with Runner(kernel, one_thread=True) as runner:
        return {
            path.relative_to(folder).as_posix(): (each, rerun(each, path.parent, runner))
            for path, each in notebooks.items()
        }


def nbval_failures(folder, kernel):
    """Return nbval's failures as (notebook, position among the code cells), and its time."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, results = shutil.copytree(folder, Path(scratch, "course")), Path(scratch, "junit.xml")
        choice = [f"--nbval-kernel-name={kernel}"] if kernel else ["--nbval-current-env"]
        seconds = timed(["pytest", "--nbval", *choice, f"--junitxml={results}", "."], copy)
        names = [path.relative_to(copy).as_posix() for path in find_notebooks(copy)]
        by_class = {name.replace("/", "."): name for name in names}
        cases = ElementTree.parse(results).iter("testcase")
        return {
            (by_class[case.get("classname")], int(case.get("name").split()[-1]))
            for case in cases
            if case.find("failure") is not None
        }, seconds


def timed(command, folder):
    """Each peer may leave files, so `folder` is a copy."""
    start = time.perf_counter()
    environment = os.environ | {"PYTEST_ADDOPTS": "-q -p no:cacheprovider"}
    subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True
    )
    return time.perf_counter() - start


def false_alarms(course, by_nbval, changed):
    cells = ours = theirs = found = 0
    for name, (notebook, runs) in course.items():
        statuses = {each.cell: each.status for each in judge(notebook, runs)}
        code = [(n, c) for n, c in enumerate(notebook["cells"], 1) if c["cell_type"] == "code"]
        for position, (number, cell) in enumerate(code):
            if number in changed.get(name, []):
                found += statuses.get(number) == CHANGED
            elif cell["outputs"] and statuses.get(number) not in (ERROR, BLOCKED):
                cells += 1
                ours += statuses.get(number) == CHANGED
                theirs += (name, position) in by_nbval
    yield "False alarms, of unchanged cells", share(ours, cells), f"nbval: {share(theirs, cells)}"
    if total := sum(len(changed.get(name, [])) for name in course):
        yield "Real changes found", share(found, total), ""


def planted_changes(course):
    """Plant one change at a time in a cell that reproduces, and judge the same runs again."""
    rng, tried, found, blocked = random.Random(0), Counter(), Counter(), Counter()
    for notebook, runs in course.values():
        cells = [
            each.cell
            for each in judge(notebook, runs)
            if each.status == REPRODUCED and notebook["cells"][each.cell - 1].get("outputs")
        ]
        for kind, plant in PLANTERS.items():
            for number in rng.sample(cells, min(PLANTS, len(cells))):
                if planted := plant(notebook, number, rng):
                    edited, cell, status = planted
                    tried[kind] += 1
                    findings = judge(edited, runs[:1])  # a replication would repeat the cell
                    statuses = {each.cell: each.status for each in findings}
                    found[kind] += statuses.get(cell) == status
                    blocked[kind] += statuses.get(number) == BLOCKED
    for kind, count in tried.items():
        others = f"{blocked[kind]} more fail as `blocked`, after an error"
        yield f"Planted changes found: {kind}", share(found[kind], count), others


class SimulatedRunner:
    """Answers as kernels would for cells that print random numbers, a thousand times faster."""

    def __init__(self, draw, notebook_seed):
        self.draw, self.notebook_seed = draw, notebook_seed

    def printed(self, seed, shift=0.0):
        cells = self.draw(np.random.default_rng([self.notebook_seed, seed]))
        cells[0][0] += shift
        texts = (" ".join(f"{value:.6g}" for value in cell) for cell in cells)
        return [[{"output_type": "stream", "name": "stdout", "text": text}] for text in texts]

    def submit(self, request):
        future = Future()
        future.set_result(
            [{"outputs": o, "draws": request.seed} for o in self.printed(request.seed)]
        )
        return future


def simulated(draw, count, shift=0.0):
    """Return how many notebooks have a cell of each status, and their mean number of runs."""
    statuses, total = Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(count):
            runner = SimulatedRunner(draw, seed)
            code = {"cell_type": "code", "source": "draw()", "metadata": {}, "execution_count": 1}
            notebook = {"cells": [code | {"outputs": each} for each in runner.printed(0, shift)]}
            runs = rerun(notebook, Path(folder), runner, budget=None)
            statuses.update({each.status for each in judge(notebook, runs)})
            total += len(runs)
    return statuses, total / count


def chance(count):
    for name, draw in UNSEEDED.items():
        statuses, runs = simulated(draw, count)
        note = f"{statuses[NOT_CHECKED]} not checked; {runs:.0f} runs on average"
        yield f"False alarms, of unseeded notebooks: {name}", share(statuses[CHANGED], count), note
    for name in list(UNSEEDED)[:2]:
        for shift in (5, 10):
            statuses, runs = simulated(UNSEEDED[name], tried := max(count // 10, 1), shift)
            measure = f"A shift of {shift} standard deviations found, in one of: {name}"
            yield measure, share(statuses[CHANGED], tried), f"{runs:.0f} runs on average"


def times(folder, kernel, course, nbval_seconds):
    ours = ["chalklab", "check", "--out=../out", *([f"--kernel={kernel}"] if kernel else [])]
    theirs = ["jupyter", "execute", *([f"--kernel_name={kernel}"] if kernel else [])]
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "course"))
        reproducing = [
            name
            for name, (notebook, runs) in course.items()
            if len(runs) == 1
            and code_cells(notebook)
            and all(each.status in (REPRODUCED, NOT_CHECKED) for each in judge(notebook, runs))
        ]
        for name in reproducing[:2]:
            pairs = [[timed([*each, name], copy) for each in (ours, theirs)] for _ in range(3)]
            a, b = np.min(pairs, axis=0)
            yield f"Time of {name}", f"{a / b:.2f}× `jupyter execute`", f"{a:.1f} s and {b:.1f} s"
        seconds = timed([*ours, "."], copy)
    speed, detail = nbval_seconds / seconds, f"{seconds:.1f} s and {nbval_seconds:.1f} s"
    yield f"A folder of {len(course)}", f"{speed:.2f}× faster than `pytest --nbval`", detail


def share(part, whole):
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.1%})"


def rows(folder=None, kernel=None, changed=None, only=PARTS, count=300):
    if "chance" in only:
        yield from chance(count)
    if only == ["chance"]:
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or write_course(Path(scratch, "course"))
        course = rerun_all(folder, kernel)
        if "planted" in only:
            yield from planted_changes(course)
        if {"alarms", "times"}.intersection(only):
            by_nbval, seconds = nbval_failures(folder, kernel)
            yield from false_alarms(
                course, by_nbval, json.loads(changed.read_bytes()) if changed else {}
            )
        if "times" in only:
            yield from times(folder, kernel, course, seconds)


def table():
    return ["Measure", "Chalklab", "Beside it"], rows()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.notebooks")
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--kernel", help="the name of an installed Jupyter kernel")
    parser.add_argument("--changed", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--count", type=int, default=300, help="unseeded notebooks of each kind")
    for cells in rows(**vars(parser.parse_args())):
        print(f"| {' | '.join(cells)} |", flush=True)
