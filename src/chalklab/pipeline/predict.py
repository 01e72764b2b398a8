"""`chalklab predict`: a saved model's answer for each row of a table or text of a corpus."""

import csv
import io
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chalklab.data.options import ReadOptions
from chalklab.data.wording import counted
from chalklab.data.writing import write_blocks
from chalklab.errors import ChalklabError
from chalklab.files import remove_leftovers
from chalklab.parallel import one_thread
from chalklab.pipeline.new_rows import NewRows, identifiers_among, identifiers_in, load_table_model
from chalklab.pipeline.new_targets import Scorer
from chalklab.prediction.storage import SUFFIX
from chalklab.prediction.table_pipeline import (
    HIGH,
    LOW,
    PREDICTION,
    PROBABILITY,
    STATISTIC,
    WARNING,
    TablePipeline,
)
from chalklab.prediction.target import MEDIAN_NOTE

MATRIX_CELLS = 2**22  # encoded at a time
MIN_ROWS, MAX_ROWS = 2_000, 100_000
WARNINGS_SHOWN = 5


def predict(
    model_path: Path,
    data_path: Path,
    out: Path | None,
    options: ReadOptions,
    trusted: Iterable[Any] = (),
    text_column: int | None = None,
    force: bool = False,
    interval: float | None = None,
) -> None:
    """Write CSV to `out`, or to standard output, and remarks to standard error.

    Without `force`, the only file that `out` may replace is an earlier one of predictions.
    """
    rows = NewRows(data_path, options, text_column)
    if out is not None:
        _check_destination(out, model_path, data_path)
    model = load_table_model(model_path, trusted)
    model.check_interval(interval)
    if out is not None and not force and _holds_other_content(out, model):
        raise ChalklabError(
            f"{out} exists, and is not a file of predictions. "
            "Choose another --out, or add --force to replace it."
        )

    if out is not None:
        remove_leftovers(out.resolve())

    def write(tables: Iterable[pd.DataFrame]) -> list[str]:
        predictor = _BlockPredictor(model, interval, Scorer(model, options))
        write_blocks(predictor.blocks(tables), sys.stdout if out is None else out)
        return predictor.remarks()

    with one_thread():  # the same digits on any number of cores
        remarks, notes = rows.feed(model, write)
    for note in notes + remarks:
        print(note, file=sys.stderr)


@dataclass
class _BlockPredictor:
    """Turns blocks of rows into blocks of answers, and counts what deserves a remark."""

    model: TablePipeline
    interval: float | None
    scorer: Scorer
    warnings: Counter[str] = field(default_factory=Counter)
    unbounded: int = 0  # rows with no interval

    def blocks(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        width = getattr(self.model[-1], "n_features_in_", 1)
        size = min(max(MATRIX_CELLS // width, MIN_ROWS), MAX_ROWS)
        for table in tables:
            cells, keys = self.model.cells_of(table), identifiers_in(table, self.model)
            ends = np.linspace(0, len(table), -(-len(table) // size) + 1).astype(int)
            for rows in map(slice, ends, ends[1:]):
                answers = self.model.answers_for_cells(cells.iloc[rows], self.interval)
                self.scorer.add(table.iloc[rows], answers)
                self.warnings += Counter(answers[WARNING].value_counts().to_dict())
                self.unbounded += answers[LOW].isna().sum() if self.interval else 0
                for place, (name, column) in enumerate(keys.items()):
                    name = f"input_{name}" if name in answers else name
                    answers.insert(place, name, column.array[rows])
                yield answers

    def remarks(self) -> list[str]:
        about, remarks = self.model.about, []
        if about.get("beats_baseline") is False:
            remarks.append("This model did not beat the baseline, so its answers may be guesses.")
        if rule := self.model.decision_rule():
            remarks.append(rule)
        if self.model.gives_medians:
            remarks.append(MEDIAN_NOTE)
        if self.warnings:
            marked = counted(self.warnings.total(), "row")
            remarks.append(f"Marked {marked} in the column {WARNING!r}. Such answers are guesses:")
            commonest = self.warnings.most_common(WARNINGS_SHOWN)
            remarks += [f"  {text} ({count:,})" for text, count in commonest]
            if len(self.warnings) > WARNINGS_SHOWN:
                remarks.append("  and others")
        if self.unbounded:
            remarks.append(
                f"Left {LOW!r} and {HIGH!r} empty in {counted(self.unbounded, 'row')}, since an "
                "interval would not be reliable for such guesses."
            )
        return remarks + self.scorer.remarks()


def _check_destination(out: Path, *inputs: Path) -> None:
    if out.is_dir():
        raise ChalklabError(f"{out} is a folder. Give --out a file's name.")
    for path in inputs:
        if out.resolve().is_relative_to(path.resolve()) or (
            out.exists() and path.exists() and out.samefile(path)
        ):
            raise ChalklabError(f"Writing {out} would change the input. Choose another --out.")
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip", ".json", SUFFIX):
        raise ChalklabError(f"Predictions are written as CSV. Give --out {out.stem}.csv.")


def _holds_other_content(path: Path, model: TablePipeline) -> bool:
    """Tell an earlier output by its header. A column added to it since is the user's work."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        start = io.StringIO(file.read(2**20), newline="")
    try:
        header = next(csv.reader(start, delimiter="\t" if path.suffix == ".tsv" else ","), [])
    except csv.Error:
        return True
    if PREDICTION not in header:
        return True
    place = header.index(PREDICTION)
    keys = [name.removeprefix("input_").removeprefix("'") for name in header[:place]]
    return identifiers_among(keys, model) != keys or not all(
        name in (STATISTIC, LOW, HIGH, WARNING) or name.startswith(PROBABILITY)
        for name in header[place + 1 :]
    )
