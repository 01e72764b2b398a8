"""Where new rows hold the target: their score, beside the one that the model's file promises."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.data.names import matches
from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table
from chalklab.data.tables.cells import MISSING_TEXT
from chalklab.errors import ChalklabError
from chalklab.evaluation.promise import score_new_rows
from chalklab.features.roles import category_places
from chalklab.prediction.table_pipeline import PREDICTION, PROBABILITY, TablePipeline
from chalklab.spelling import spelling

MAX_CELLS = 2**20  # of answers that are kept for scoring, so that memory does not grow
MAX_CASES = 1_000_000  # that a frequency is written out as; past that it is a weight


@dataclass
class Scorer:
    """Gathers the rows that have a target, block by block. Its troubles never stop the answers."""

    model: TablePipeline
    options: ReadOptions
    blocks: list[pd.DataFrame] = field(default_factory=list)
    is_partial: bool = False
    problem: str = ""

    def add(self, table: pd.DataFrame, answers: pd.DataFrame) -> None:
        about = self.model.about
        if "promised" not in about or (truth := _column(table, about["target"])) is None:
            return
        if self.problem or sum(block.size for block in self.blocks) >= MAX_CELLS:
            self.is_partial = True
            return
        found = answers[[n for n in answers if n == PREDICTION or n.startswith(PROBABILITY)]]
        try:
            is_number = about["scoring"]["classes"] is None
            found["truth"] = self._targets(truth) if is_number else self._labels(truth)
            for key in ("weight", "frequency"):
                if key in about and (column := _column(table, about[key])) is not None:
                    found[key] = self._numbers(column)
                    if not (found[key] >= 0)[found["truth"].notna()].all():
                        raise ChalklabError(f"{column.name!r} is empty or negative in some.")
        except ChalklabError as error:
            self.problem = str(error)
        else:
            self.blocks.append(found.dropna(subset="truth"))

    def remarks(self) -> list[str]:
        if self.problem:
            return [f"The rows were not scored. {self.problem}"]
        if not any(map(len, self.blocks)):
            return []
        rows = pd.concat(self.blocks, ignore_index=True)
        remarks = [f"Only the first {len(rows):,} rows are scored."] if self.is_partial else []
        if "frequency" in rows and rows["frequency"].sum() <= MAX_CASES:
            rows = rows.loc[rows.index.repeat(rows.pop("frequency").round().astype(int))]
        weights = rows.filter(["weight", "frequency"]).prod(axis="columns").to_numpy(float)
        if (rows := rows[weights > 0]).empty:
            return []
        if (name := self.model.about.get("weight")) and "weight" not in rows:
            remarks.append(f"The promised score is weighted by {name!r}, which these rows lack.")
        probabilities = rows.filter(regex=f"^{PROBABILITY}").to_numpy()
        *_, sentence = score_new_rows(
            self.model.about,
            rows["truth"].to_numpy(),
            rows[PREDICTION].to_numpy(),
            probabilities if probabilities.size else None,
            getattr(self.model, "classes_", None),
            weights[weights > 0] if np.ptp(weights) else None,
        )
        return [*remarks, sentence]

    def _numbers(self, column: pd.Series) -> Floats:
        """Read a column as training read its target, so with durations in seconds."""
        options = ReadOptions(decimal=self.options.decimal, missing=self.options.missing)
        dialect = self.model.about.get("dialect")
        table = read_table(column.to_frame(), options, target=column.name, like={}, dialect=dialect)
        if (values := table.table.iloc[:, 0]).dtype.kind not in "fiu" and values.count():
            raise ChalklabError(f"{column.name!r} does not hold numbers.")
        return values.to_numpy(float, na_value=np.nan)

    def _targets(self, column: pd.Series) -> Floats:
        about, values = self.model.about, self._numbers(column)
        is_gap = np.isin(values, about.get("codes", {}).get(about["target"], []))
        values = np.where(is_gap, np.nan, values)
        if about["promised"]["metric"] == "deviance":
            is_gamma = about["scoring"]["power"] >= 2
            if (values <= 0 if is_gamma else values < 0).any():
                least = "above 0" if is_gamma else "0 or more"
                raise ChalklabError(f"This deviance needs {column.name!r} to be {least}.")
        return values

    def _labels(self, column: pd.Series) -> Any:
        """Find each cell's class as a category is found. Any other label counts as a mistake."""
        about = self.model.about
        classes = [*map(spelling, about["scoring"]["classes"])]
        places = category_places(column, classes)
        labels = column.map(spelling).to_numpy(object, copy=True)
        codes = [*about["dialect"].get("missing", []), *self.options.missing_codes]
        is_gap = (column.isna() | column.isin([*MISSING_TEXT, *codes])).to_numpy()
        rest = [name for name in classes if name.removeprefix("not ") in set(classes) - {name}]
        if rest and len(classes) == 2:  # the model tells one class from all others
            labels[:] = rest[0]
        labels[is_gap] = None
        return np.where(places >= 0, np.array(classes, object)[places], labels)


def _column(table: pd.DataFrame, name: str) -> pd.Series | None:
    places = matches(list(table.columns), [name])[name]
    return table.iloc[:, places[0]] if len(places) == 1 else None
