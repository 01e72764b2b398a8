"""`chalklab predict` on long CSV files, beside `plain_script`: whole processes, with memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.interfaces import SCRIPT
from benchmarks.pipeline import IMPORTS
from chalklab import compare
from chalklab.data.writing import write_blocks
from chalklab.models import save_model

BLOCK_ROWS, TRAINING_ROWS, REPEATS = 100_000, 5_000, 3
CHALKLAB = Path(sys.executable).with_name("chalklab")
# A process starts with its parent's peak of memory, so a small one starts it and reports.
WATCHER = """if True:
    import resource, subprocess, sys
    subprocess.run(sys.argv[1:], check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, used.ru_maxrss)"""

Maker = Callable[[int, int], pd.DataFrame]  # from the first row's number and the count of rows


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def usage(folder: Path, *command: str | Path) -> Usage:
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", WATCHER, *command], cwd=folder).split()
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return Usage(time.perf_counter() - start, float(said[0]), int(said[1]) * unit / 1e6)


def numbers(width: int, start: int, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(start)
    X = random.normal(size=(rows, width))
    table = pd.DataFrame((X * np.geomspace(0.1, 100, width)).round(4)).add_prefix("x")
    return table.assign(y=(X[:, :5].sum(axis=1) + random.normal(size=rows) > 0).astype(int))


def mixed(start: int, rows: int) -> pd.DataFrame:
    """An id, six numbers, three categories, a yes/no column and a date. Five have gaps."""
    random, table = np.random.default_rng([start, 1]), numbers(6, start, rows)
    for name, count in {"plan": 4, "region": 12, "town": 30}.items():
        table[name] = random.choice([f"{name} {number}" for number in range(count)], rows)
    table["member"] = random.choice(["Yes", "No"], rows)
    table["since"] = (np.datetime64("2015-01-01") + random.integers(3000, size=rows)).astype(str)
    for name in ("x0", "x5", "plan", "town", "since"):
        table[name] = table[name].mask(random.random(rows) < 0.05)
    return table.assign(id=[f"C{start + row:08}" for row in range(rows)])


CASES = [
    ("10 numbers", partial(numbers, 10), "logistic", [5, 10**6, 10**7]),
    ("30 numbers", partial(numbers, 30), "logistic", [10**6]),
    ("12 mixed", mixed, "logistic", [10**6]),
    ("12 mixed", mixed, "additive", [10**6, 10**7]),
]


def prepare(folder: Path, make: Maker, name: str) -> None:
    """Fit both sides' model to the same rows."""
    make(0, TRAINING_ROWS).to_csv(folder / "train.csv", index=False)
    model = compare(folder / "train.csv", "y", models=[name]).models[name]
    save_model(model, folder / "model.chalk")
    usage(folder, *SCRIPT, "fit", "train.csv", name)


def measure(folder: Path, make: Maker, name: str, rows: int) -> tuple[Usage, Usage | None]:
    """Return each side's best run, taking turns. Past a million rows, only ours runs, and once."""
    starts = range(0, rows, BLOCK_ROWS)
    blocks = (make(TRAINING_ROWS + start, min(BLOCK_ROWS, rows - start)) for start in starts)
    write_blocks(blocks, folder / "new.csv")
    ours = partial(usage, folder, CHALKLAB, "predict", "model.chalk", "new.csv", "--out", "a.csv")
    if rows > 10**6:
        return ours(), None
    theirs = partial(usage, folder, *SCRIPT, "predict", name, "new.csv", "b.csv")
    best = map(min, zip(*((ours(), theirs()) for _ in range(REPEATS)), strict=True))
    a, b = (pd.read_csv(folder / file)["probability_1"] for file in ("a.csv", "b.csv"))
    assert (a - b).abs().mean() < 0.06  # the two sides penalise differently
    return next(best), next(best)


def table() -> tuple[list[str], list[list[str]]]:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        unit = min(usage(folder, sys.executable, "-c", IMPORTS) for _ in range(REPEATS))
        for columns, make, name, sizes in CASES:
            prepare(folder, make, name)
            for rows in sizes:
                ours, theirs = measure(folder, make, name, rows)
                taken = f"{ours.seconds:.3g} s ({ours.seconds / unit.seconds:.2f} U)"
                beside = ["", "", f"{ours.megabytes:.0f}"]
                if theirs:
                    beside = [
                        f"{theirs.seconds / ours.seconds:.1f}×",
                        f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}×",
                        f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
                    ]
                lines.append([f"{rows:,} × {columns}", name, taken, *beside])
    return ["Table", "Model", "Ours", "Speed-up", "In CPU time", "Peak MB, ours / theirs"], lines
