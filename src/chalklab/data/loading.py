"""From a source to a dataset: a user's file, a lecture's original, or its embedded form."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import pandas as pd

from chalklab.authored import importing_from
from chalklab.data.builtin import MODULE, Builtin
from chalklab.data.corpora import is_corpus, read_corpus
from chalklab.data.dataset import Dataset, Origin
from chalklab.data.options import SPELT_TARGET
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError
from chalklab.seeds import derive_seed


def read_dataset(
    path: Path | str | pd.DataFrame, source: Source, target: str | None = None
) -> Dataset:
    """Read a DataFrame, or the table or corpus that `path` holds."""
    if isinstance(path, str | Path):
        if not Path(path).exists():
            raise ChalklabError(f"{path} does not exist.")
        if is_corpus(path):
            column, key = source.text_column, source.label_key
            return read_corpus(path, text_column=column, label_key=key, encoding=source.encoding)
    from chalklab.data.tables import read_table

    return read_table(path, source.read_options, target=target)


def read_for_task(
    path: Path | str | pd.DataFrame, source: Source, target: str | None, task: str
) -> Dataset:
    """Read as `read_dataset` does. The task settles whether 3.1 and 3.10 are one value.

    If that matters, the target's kind is added to `source`, so that later reads agree.
    """
    dataset = read_dataset(path, source, target)
    if task == "auto" or not dataset.dialect.get(SPELT_TARGET):
        return dataset
    kind = "category" if task == "classification" else "number"
    if kind == "number" and "labels" not in dataset.dialect:
        return dataset
    source.kinds = {**(source.kinds or {}), str(target): kind}
    return read_dataset(path, source, target)


def load_builtin(
    builtin: Builtin, source: Source, target: str | None, raw_folder: Path, seed: int
) -> Dataset:
    """Return a lecture's dataset: its original if that is there, or else its embedded form."""
    name, path = builtin.name.replace("-", "_"), builtin.location(raw_folder)
    if path is not None and not path.exists():
        how = "Run `chalklab fetch`." if builtin.downloads else "Put it there."
        raise ChalklabError(f"data/raw/{builtin.original} is missing. {how}")
    with importing_from(builtin.folder) as load:
        functions = vars(load(MODULE)) if (builtin.folder / f"{MODULE}.py").exists() else {}
        if path is None:
            make = functions.get(name)
            rows = make(derive_seed(seed, "data", builtin.name)) if make else None
        elif read := functions.get(f"read_{name}"):
            rows = read(path, source)
        else:
            rows = read_dataset(path, source, target)
    if not isinstance(rows, Dataset | pd.DataFrame):
        call = f"read_{name}(path, source)" if path else f"{name}(seed)"
        raise builtin.entry.mistake("embedded", f"{MODULE}.py needs a {call} that returns a table.")
    dataset = rows if isinstance(rows, Dataset) else read_dataset(rows, source, target)
    return replace(dataset, origin="original" if path else cast(Origin, builtin.embedded))
