"""`chalklab explain`"""

import os
from pathlib import Path
from typing import Any

from chalklab.cli.options import from_options, model_path, trusted_classes
from chalklab.data.options import ReadOptions
from chalklab.errors import SettingError
from chalklab.pipeline.explain import explain_row
from chalklab.pipeline.new_rows import NewRows, load_table_model
from chalklab.prediction.storage import load_model
from chalklab.prediction.words import explain_words


def main(
    model: str, words: list[str], trust: list[str], row: int | None = None, **options: Any
) -> None:
    path, trusted, first = model_path(model), trusted_classes(trust), Path(words[0])
    if row is None:
        # A word may well be a file's name too, but hardly one with a suffix.
        if len(words) == 1 and 1 < len(first.suffix) < 10 and os.path.isfile(first):  # noqa: PTH113
            raise SettingError("row", f"must say which row of {first} to explain, such as --row 1")
        print(explain_words(load_model(path, trusted), words))
    elif len(words) > 1:
        raise SettingError("row", f"takes one table, as in: explain {model} new.csv --row {row}")
    else:
        rows = NewRows(first, from_options(ReadOptions, options), options.get("text_column"))
        print(explain_row(load_table_model(path, trusted), rows, row))
