"""What a comparison found, as plain values that a report can show without fitting anything."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from chalklab.evaluation.comparison.details import Diagnostics
from chalklab.evaluation.inference import Evidence
from chalklab.evaluation.settings import ProblemSettings


@dataclass(kw_only=True)
class Standing(Evidence):
    """One model's held-out scores."""

    name: str
    title: str
    scores: dict[str, float]
    interval: tuple[float, float]  # of the deciding metric
    setting: dict[str, Any] = field(default_factory=dict)  # of the saved model
    # A label -> its held-out `rows`, how many were `predicted` as it, `precision` and `recall`.
    by_class: dict[str, dict[str, Any]] = field(default_factory=dict)
    threshold: float | None = None  # the saved model calls a row positive above this probability


@dataclass
class Verdict:
    standings: list[Standing]  # the best first
    headline: str
    sentences: list[str]

    @property
    def best(self) -> Standing:
        return self.standings[0]

    @property
    def beats_baseline(self) -> bool:
        return any(each.beats_baseline for each in self.standings)

    @property
    def p_link(self) -> float | None:
        return next((each.p_link for each in self.standings if each.p_link is not None), None)


@dataclass
class Comparison:
    settings: ProblemSettings  # with nothing left on "auto" that could be settled
    rows: int
    scored_rows: int
    split: str  # in words
    has_test: bool
    roles: dict[str, str]
    verdict: Verdict
    diagnose: Callable[[], Diagnostics]
    describe_errors: Callable[[str], dict[str, Any]]  # a model's name -> what its intervals need
    notes: list[str]
    warnings: list[str]
    left_out: dict[str, str]
    leaks: list[str]
    codes: dict[str, list[float]]
    models: dict[str, Any]  # name -> a fitted pipeline
    failures: dict[str, str]  # name -> why it has no scores
    predictions: pd.DataFrame  # a row for each scored row

    @property
    def positive(self) -> str | None:
        """Of two classes, the one that is sought."""
        return self.settings.positive

    @property
    def threshold(self) -> float | None:
        return self.verdict.best.threshold

    @property
    def by_class(self) -> dict[str, dict[str, Any]]:
        return self.verdict.best.by_class

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """These take further fits, so they wait until a report needs them."""
        return self.diagnose()
