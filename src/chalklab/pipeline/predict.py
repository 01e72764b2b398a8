"""`chalklab predict`: a saved model's answer for each row of a table or text of a corpus."""

import csv
import io
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from chalklab.data.corpora import is_corpus, read_texts
from chalklab.data.dataset import ID, TEXT, Dataset
from chalklab.data.decoding import detect_encoding
from chalklab.data.file_tree import text_of
from chalklab.data.limits import check_text_size
from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table
from chalklab.data.writing import write_csv
from chalklab.errors import ChalklabError
from chalklab.features.encoder import TableEncoder
from chalklab.models.storage import SUFFIX, load_model, read_about
from chalklab.spelling import canonical_name

BLOCK_ROWS = 20_000  # so that a long table is never held whole in its encoded form
_OTHER_ANSWER = re.compile(r"probability_.*|low|high", re.DOTALL)


def predict(
    model_path: Path,
    data_path: Path,
    out: Path | None,
    options: ReadOptions,
    trusted: Iterable[Any] = (),
    text_column: int | None = None,
    force: bool = False,
) -> None:
    """Write CSV to `out`, or to standard output. `text_column` is that of `read_texts`.

    Without `force`, the only file that `out` may replace is an earlier one of predictions.
    """
    if not data_path.exists():
        raise ChalklabError(f"{data_path} does not exist.")
    if out is not None:
        _check_destination(out, model_path, data_path)
        if not force and _holds_other_content(out):
            raise ChalklabError(
                f"{out} exists, and is not a file of predictions. "
                "Choose another --out, or add --force to replace it."
            )
    model, about = load_model(model_path, trusted), read_about(model_path)
    if not isinstance(columns := about.get("columns"), dict) or not hasattr(model, "steps"):
        raise ChalklabError(f"{model_path} does not name its columns. Use it from Python.")

    dialect, is_text = about.get("habits") or {}, list(columns.values()) == ["text"]
    if is_corpus(data_path) or (is_text and data_path.name.startswith("in.tsv")):
        column = dialect.get("text_column") if text_column is None else text_column
        dataset = _texts(data_path, columns, options, column, dialect.get("in_header"))
    elif is_text and data_path.suffix.lower() == ".txt":
        dataset = _lines(data_path, columns, options, dialect)
    else:
        dataset = read_table(data_path, options, like=columns, dialect=dialect)
    answers = _answers(model, model.cells_of(dataset.table))
    if dataset.kind == "corpus":
        answers = answers.reset_index()  # texts have no row order that a user could go by
    for note in dataset.notes + _remarks(model, about, dataset.table):
        print(note, file=sys.stderr)
    write_csv(answers, sys.stdout if out is None else out)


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


def _holds_other_content(path: Path) -> bool:
    """Tell an earlier output by its header. A column added to it since is the user's work."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        start = io.StringIO(file.read(2**20), newline="")
    try:
        header = next(csv.reader(start, delimiter="\t" if path.suffix == ".tsv" else ","), [])
    except csv.Error:
        return True
    names = header[1:] if header[:1] == [ID] else header
    return names[:1] != ["prediction"] or not all(map(_OTHER_ANSWER.fullmatch, names[1:]))


def _texts(
    path: Path,
    columns: dict[str, str],
    options: ReadOptions,
    text_column: int | None,
    header: str | None,
) -> Dataset:
    if list(columns.values()) != ["text"]:
        raise ChalklabError(
            f"{path} is a corpus, but the model needs a table with the columns "
            f"{', '.join(map(repr, list(columns)[:8]))}."
        )
    corpus = read_texts(path, text_column, options.encoding, header)
    table = corpus.table.set_index(ID)[[TEXT]].set_axis(list(columns), axis=1)
    return Dataset(table, "corpus", notes=corpus.notes)


def _lines(
    path: Path, columns: dict[str, str], options: ReadOptions, dialect: dict[str, Any]
) -> Dataset:
    """Read a text from each line, unless the first names the column: then it is a table."""
    check_text_size(path.stat().st_size, path)
    content, encoding = path.read_bytes(), options.encoding
    if not encoding and "encoding" in dialect:
        encoding = detect_encoding(content, dialect["encoding"])
    notes: list[str] = []
    lines = io.StringIO(text_of(content, encoding, str(path), notes), newline=None)
    texts, (name,) = [line.rstrip("\n") for line in lines], columns
    if not texts or canonical_name(name) in map(canonical_name, re.split("[\t,;]", texts[0])):
        return read_table(path, options, like=columns, dialect=dialect)
    return Dataset(pd.DataFrame({name: texts}), notes=notes)


def _answers(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    starts = range(0, len(table), BLOCK_ROWS)
    with threadpool_limits(1):  # the same digits on any number of cores
        return pd.concat(
            model.answers_for_cells(table.iloc[at : at + BLOCK_ROWS], None).iloc[:, :-1]
            for at in starts
        )


def _remarks(model: Any, about: dict[str, Any], table: pd.DataFrame) -> list[str]:
    remarks = []
    if about.get("beats_baseline") is False:
        remarks.append("This model did not beat the baseline, so its answers may be guesses.")
    if isinstance(model[0], TableEncoder) and (unknown := model[0].unknown_categories(table)):
        where = ", ".join(f"{name!r} ({count:,})" for name, count in unknown.items())
        remarks.append(f"Categories that were rare or absent in training count as none: {where}.")
    return remarks
