"""Where a dataset comes from, and which reader takes it."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from chalklab.data.options import ReadOptions

# The lectures' datasets, and the name of each one's original under data/raw/.
ORIGINAL_OF = {
    "iris": "iris.csv",
    "bayes_nasty": "bayes_nasty.tsv",
    "classification": "classification.tsv",
    "kleister": "kleister-nda",
    "newsgroups": "20news-bydate.tar.gz",
    "sport": "sport-text-classification-ball",
    "sine": None,
    "quartic": None,
}


@dataclass
class Source:
    """One of the lectures' datasets (`builtin`), or a `path` in data/raw/ and how to read it."""

    builtin: str | None = None
    path: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None
    day_first: bool | None = None
    as_text: list[str] | None = None
    kinds: dict[str, str] | None = None
    missing: list[str] | None = None
    text_column: int | None = None
    label_key: str | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{each.name: getattr(self, each.name) for each in fields(ReadOptions)})

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def location(self, raw_folder: Path) -> Path | None:
        """Return the file or folder to read, or None where the embedded form is used."""
        if self.path is not None:
            return raw_folder / self.path
        original = ORIGINAL_OF[str(self.builtin)]
        return raw_folder / original if original and (raw_folder / original).exists() else None
