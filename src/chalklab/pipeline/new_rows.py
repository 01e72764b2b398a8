"""The rows that `predict` and `explain` are pointed at: a table, a corpus or lines of text."""

import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.data.corpora import is_corpus, read_texts
from chalklab.data.dataset import ID, TEXT
from chalklab.data.decoding import detect_encoding
from chalklab.data.file_tree import text_of
from chalklab.data.limits import check_text_size
from chalklab.data.names import IDENTIFIER_NAME
from chalklab.data.options import ReadOptions
from chalklab.data.tables.streaming import Result, stream_table
from chalklab.errors import ChalklabError
from chalklab.prediction.storage import load_model
from chalklab.prediction.table_pipeline import TablePipeline
from chalklab.spelling import AS_WRITTEN, canonical_name


def load_table_model(path: Path, trusted: Iterable[Any] = ()) -> TablePipeline:
    if not isinstance(model := load_model(path, trusted), TablePipeline):
        raise ChalklabError(f"{path} does not name its columns. Use it from Python.")
    return model


def identifiers_among(names: Iterable[str], model: TablePipeline) -> list[str]:
    """Return the columns that the guards took for identifiers, and any that is named like one."""
    known = set(map(canonical_name, model.about.get("identifiers", [])))
    return [
        name
        for name in names
        if (canonical_name(name) in known or IDENTIFIER_NAME.search(name))
        and name != model.about.get("target")
        and not name.endswith(AS_WRITTEN)
    ]


def identifiers_in(table: pd.DataFrame, model: TablePipeline) -> pd.DataFrame:
    """Return the identifiers as the input has them, also one that the model reads as a date."""
    names = identifiers_among(table.columns, model)
    written = {name: table.get(name + AS_WRITTEN, table[name]) for name in names}
    return pd.DataFrame(written, table.index).convert_dtypes()  # a gap must not turn 7 into 7.0


@dataclass
class NewRows:
    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    text_column: int | None = None  # as for `read_texts`

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise ChalklabError(f"{self.path} does not exist.")

    def feed(
        self, model: TablePipeline, consume: Callable[[Iterable[pd.DataFrame]], Result]
    ) -> tuple[Result, list[str]]:
        """Read the rows as `stream_table` does, with the model's columns under their own names."""
        dialect = model.about.get("dialect") or {}
        is_text = list(model.columns.values()) == ["text"]
        notes: list[str] = []
        if is_corpus(self.path) or (is_text and self.path.name.startswith("in.tsv")):
            return consume([self._corpus(model.columns, dialect, notes)]), notes
        if is_text and self.path.suffix.lower() == ".txt":
            (name,), texts = model.columns, self._lines(dialect, notes)
            header = map(canonical_name, re.split("[\t,;]", texts[0] if texts else name))
            if texts and canonical_name(name) not in header:
                return consume([pd.DataFrame({name: texts})]), notes
        options = replace(self.options, as_text=identifiers_among(model.columns, model))
        return stream_table(self.path, options, model.columns, dialect, consume)

    def _corpus(
        self, columns: dict[str, str], dialect: dict[str, Any], notes: list[str]
    ) -> pd.DataFrame:
        if list(columns.values()) != ["text"]:
            raise ChalklabError(
                f"{self.path} is a corpus, but the model needs a table with the columns "
                f"{', '.join(map(repr, list(columns)[:8]))}."
            )
        column = dialect.get("text_column") if self.text_column is None else self.text_column
        corpus = read_texts(self.path, column, self.options.encoding, dialect.get("in_header"))
        notes += corpus.notes
        return corpus.table[[ID, TEXT]].set_axis([ID, *columns], axis="columns")

    def _lines(self, dialect: dict[str, Any], notes: list[str]) -> list[str]:
        check_text_size(self.path.stat().st_size, self.path)
        content, encoding = self.path.read_bytes(), self.options.encoding
        if not encoding and "encoding" in dialect:
            encoding = detect_encoding(content, dialect["encoding"])
        lines = io.StringIO(text_of(content, encoding, str(self.path), notes), newline=None)
        return [line.rstrip("\n") for line in lines]
