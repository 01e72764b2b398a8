"""Time and memory at ten times the notebooks, cells or rows, through each interface.

Each row is a whole process. Its memory is the peak of the largest process that it waited for, so
the pipeline runs without its warm process, as on macOS and Windows.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.pipeline import seconds
from benchmarks.predicting import CHALKLAB, Usage, usage


def write_notebooks(folder: Path, notebooks: int, steps: int, stale: bool = False) -> Path:
    """Each step prints a number, which a paragraph quotes beside a formula."""
    folder.mkdir()
    for number in range(notebooks):
        cells: list[dict[str, object]] = []
        for step in range(1, steps + 1):
            shown = f"{step**0.5 * (1.01 if stale and step % 10 == 0 else 1):.4f}"
            output = {"output_type": "stream", "name": "stdout", "text": f"{shown}\n"}
            code = f"root = {step} ** 0.5\nprint(f'{{root:.4f}}')"
            prose = f"## Step {step}\n\nSo $\\sqrt{{x_{{{step}}}}}$ is {shown}."
            cells.append({"cell_type": "code", "source": code, "outputs": [output]})
            cells.append({"cell_type": "markdown", "source": prose})
        notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
        (folder / f"week{number}.ipynb").write_text(json.dumps(notebook))
    return folder


def checking(root: Path, notebooks: int, steps: int) -> Usage:
    folder = write_notebooks(root / "notes", notebooks, steps)
    return usage(root, CHALKLAB, "check", folder, "--out", "checked")


def checking_changes(root: Path, steps: int) -> Usage:
    write_notebooks(root / "notes", 1, steps, stale=True)
    code = "import chalklab; found = chalklab.check('notes'); found.save('out'); assert not found"
    return usage(root, sys.executable, "-c", code)


def building(root: Path, notebooks: int, steps: int) -> Usage:
    write_notebooks(root / "notes", notebooks, steps)
    seconds(root, "chalklab", "init", "course", "--from", "notes")
    path = os.pathsep.join([str(CHALKLAB.parent), os.environ["PATH"]])
    return usage(root / "course", "env", f"PATH={path}", "CHALKLAB_WARM=0", "dvc", "repro")


def comparing_counts(root: Path, rows: int) -> Usage:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 8)).round(3)).add_prefix("x")
    table["region"] = random.choice(list("ABCDEFGH"), rows)
    table["years"], table["w"] = random.uniform(0.2, 3, (2, rows)).round(2)
    table["claims"] = random.poisson(table["years"] * np.exp(np.sin(table["x0"]) - table["x1"] / 3))
    table.to_csv(root / "policies.csv", index=False)
    options = "--target claims --exposure years --weight w --out results"
    return usage(root, CHALKLAB, "compare", "policies.csv", *options.split())


WORK: list[tuple[str, int, Callable[[Path, int], Usage]]] = [
    ("`chalklab check`: notebooks of 40 cells", 8, lambda root, n: checking(root, n, 20)),
    ("`chalklab check`: cells of one notebook", 400, lambda root, n: checking(root, 1, n // 2)),
    (
        "`chalklab.check`: cells, with a tenth of the outputs changed",
        400,
        lambda root, n: checking_changes(root, n // 2),
    ),
    ("Cold `dvc repro`: notebooks of 40 cells", 5, lambda root, n: building(root, n, 20)),
    ("Cold `dvc repro`: cells of one notebook", 400, lambda root, n: building(root, 1, n // 2)),
    ("`chalklab compare`: rows of counts, with exposure and weights", 20_000, comparing_counts),
]


def rows() -> Iterator[list[str]]:
    for name, size, work in WORK:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
            small, large = work(Path(one), size), work(Path(ten), 10 * size)
        times = f"{small.seconds:.1f} s, {large.seconds:.1f} s"
        memory = f"{small.megabytes:,.0f}, {large.megabytes:,.0f}"
        yield [name, f"{size:,}", times, f"{large.seconds / small.seconds:.1f}×", memory]


def table() -> tuple[list[str], Iterator[list[str]]]:
    return ["Ten times the", "From", "Times", "Ratio", "Peak resident MB"], rows()
