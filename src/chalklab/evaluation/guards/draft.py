"""A problem in the making, which each guard reads and changes in turn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import DataSettings, ProblemSettings


@dataclass
class Draft:
    settings: ProblemSettings
    data: DataSettings  # an experiment's own choice of rows and columns
    declared: Mapping[str, str]  # the kinds that the user gave to columns
    is_corpus: bool
    train: pd.DataFrame
    held: pd.DataFrame | None  # a test set, or the rows that were held out
    findings: Findings
    roles: dict[str, str] = field(default_factory=dict)  # of the columns in use
    outliers: pd.DataFrame | None = None  # rows that would be scored but for their target
    in_utc: Callable[[pd.Series], pd.Series] = lambda column: column  # as the dataset has it

    @property
    def target(self) -> str:
        return str(self.settings.target)

    @property
    def is_guarded(self) -> bool:
        """Whether the guards may leave out or reinterpret a table's cells and columns."""
        return self.data.guards and not self.is_corpus

    @property
    def asked_for(self) -> set[str]:
        """The columns that stay, whatever a guard finds."""
        return {*self.settings.keep, *(self.data.features or ())}

    def settle(self, **settings: Any) -> None:
        self.settings = replace(self.settings, **settings)

    def note(self, sentence: str) -> None:
        self.findings.notes.append(sentence)
