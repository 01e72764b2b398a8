"""`chalklab predict` on long CSV files, beside `plain_script`: whole processes, with memory."""

import os
import subprocess
import sys
import tempfile
import time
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


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def usage(folder: Path, *command: str | Path) -> Usage:
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", WATCHER, *command], cwd=folder).split()
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    return Usage(time.perf_counter() - start, float(said[0]), int(said[1]) * unit / 1e6)


def block_of(width: int, seed: int, rows: int = BLOCK_ROWS) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, width))
    table = pd.DataFrame((X * np.geomspace(0.1, 100, width)).round(4)).add_prefix("x")
    return table.assign(y=(X[:, :5].sum(axis=1) + random.normal(size=rows) > 0).astype(int))


def prepare(folder: Path, width: int) -> None:
    """Fit both sides' logistic regression to the same rows."""
    block_of(width, 0, TRAINING_ROWS).to_csv(folder / "train.csv", index=False)
    model = compare(folder / "train.csv", "y", models=["logistic"]).models["logistic"]
    save_model(model, folder / "model.chalk")
    usage(folder, *SCRIPT, "fit", "train.csv", "logistic")


def measure(folder: Path, width: int, rows: int, repeats: int) -> tuple[Usage, Usage]:
    """Return each side's best run, taking turns. The script is spared more than a million rows."""
    sizes = np.diff([*range(0, rows, BLOCK_ROWS), rows])
    write_blocks((block_of(width, 1 + at, n) for at, n in enumerate(sizes)), folder / "new.csv")
    ours, theirs = [], [Usage(np.nan, np.nan, np.nan)] * (rows > 10**6)
    for _ in range(repeats):
        ours.append(usage(folder, CHALKLAB, "predict", "model.chalk", "new.csv", "--out", "a.csv"))
        if rows <= 10**6:
            theirs.append(usage(folder, *SCRIPT, "predict", "logistic", "new.csv", "b.csv"))
    if rows <= 10**6:
        a, b = (pd.read_csv(folder / name)["probability_1"] for name in ("a.csv", "b.csv"))
        np.testing.assert_allclose(a, b, atol=0.02)
    return min(ours), min(theirs)


def table() -> tuple[list[str], list[list[str]]]:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        unit = min(usage(folder, sys.executable, "-c", IMPORTS) for _ in range(REPEATS))
        for width, sizes in {10: [5, 10**6, 10**7], 30: [10**6]}.items():
            prepare(folder, width)
            for rows in sizes:
                ours, theirs = measure(folder, width, rows, REPEATS if rows < 10**7 else 1)
                cells = [
                    f"{ours.seconds:.3g} s ({ours.seconds / unit.seconds:.2f} U)",
                    f"{theirs.seconds / ours.seconds:.1f}×",
                    f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}×",
                    f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
                ]
                shown = [cell.replace("nan×", "").removesuffix(" / nan") for cell in cells]
                lines.append([f"{rows:,} × {width}", *shown])
    return ["Rows × columns", "Ours", "Speed-up", "In CPU time", "Peak MB, ours / theirs"], lines
