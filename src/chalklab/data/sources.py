"""Where a dataset comes from, and which reader takes it."""

from dataclasses import dataclass, fields
from typing import Any

from chalklab.data.options import ReadOptions


@dataclass
class Source:
    """A lecture's dataset (`builtin`), or a `path` in data/raw/ and how to read it."""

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
