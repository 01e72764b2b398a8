"""From a source to a dataset: a user's file, a lecture's original, or its embedded form."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from chalklab.data import embedded, generated_corpora
from chalklab.data.corpora import is_corpus, read_corpus
from chalklab.data.dataset import Dataset
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError
from chalklab.seeds import derive_seed

_EMBEDDED: dict[str, Callable[[int], Dataset]] = {
    "iris": embedded.iris,
    "bayes_nasty": embedded.bayes_nasty,
    "classification": embedded.classification,
    "sine": embedded.sine,
    "quartic": embedded.quartic,
    "kleister": generated_corpora.contracts,
    "newsgroups": generated_corpora.newsgroups,
    "sport": generated_corpora.sport,
}


def read_dataset(
    path: Path | str | pd.DataFrame, source: Source, target: str | None = None
) -> Dataset:
    """Read a DataFrame, or the table or corpus that `path` holds."""
    if isinstance(path, str | Path) and not Path(path).exists():
        raise ChalklabError(f"{path} does not exist.")
    if isinstance(path, str | Path) and is_corpus(path):
        return read_corpus(
            path,
            text_column=source.text_column,
            label_key=source.label_key,
            encoding=source.encoding,
        )
    from chalklab.data.tables import read_table

    return read_table(path, source.read_options, target=target)


def load_dataset(source: Source, target: str | None, raw_folder: Path, seed: int) -> Dataset:
    path = source.location(raw_folder)
    if path is None:
        name = str(source.builtin)
        return _EMBEDDED[name](derive_seed(seed, "data", name))
    if source.builtin is None:
        return read_dataset(path, source, target)
    return replace(_read_original(path, source), origin="original")


def _read_original(path: Path, source: Source) -> Dataset:
    if source.builtin == "iris":
        dataset = _named(path, source, embedded.IRIS_COLUMNS)
        species = dataset.table["species"].astype("str").str.lower().str.removeprefix("iris-")
        return replace(dataset, table=dataset.table.assign(species=species))
    if source.builtin in ("bayes_nasty", "classification"):
        return _named(path, source, embedded.PLANE_COLUMNS)
    if source.builtin == "newsgroups":
        source = replace(source, encoding=source.encoding or "latin-1")
    return read_dataset(path, source)


def _named(path: Path, source: Source, columns: list[str]) -> Dataset:
    """Read a lecture's table under our own column names."""
    dataset = read_dataset(path, source)
    if dataset.table.shape[1] != len(columns):
        raise ChalklabError(
            f"{path} has {dataset.table.shape[1]} columns, but the lecture's file has "
            f"{len(columns)}: {', '.join(columns)}. Remove it to use the embedded data."
        )
    return replace(dataset, table=dataset.table.set_axis(columns, axis="columns"))
