"""What a comparison found, as plain values that a report can show without fitting anything."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from chalklab.evaluation.comparison.details import Details
from chalklab.evaluation.inference import Evidence, Totals
from chalklab.evaluation.metrics import METRICS, Metric
from chalklab.evaluation.problem import Findings
from chalklab.evaluation.settings import ProblemSettings
from chalklab.evaluation.tasks import Task


@dataclass(kw_only=True)
class Standing(Evidence):
    """One model's held-out scores."""

    name: str
    title: str
    scores: dict[str, float]
    interval: tuple[float, float]  # of the deciding metric
    setting: dict[str, Any] = field(default_factory=dict)  # of the saved model
    # A label -> its held-out `rows`, those `predicted` as it, `hits`, `precision` and `recall`.
    by_class: dict[str, dict[str, Any]] = field(default_factory=dict)
    totals: Totals | None = None  # of a target that adds up
    threshold: float | None = None  # the saved model calls a row positive above this probability


@dataclass
class Verdict:
    standings: list[Standing]  # the best first
    headline: str
    sentences: list[str]
    readable: str  # the name of the best model that a person can follow, or else the baseline's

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
    task: Task
    rows: int
    scored_rows: int
    split: str  # in words
    has_test: bool
    roles: dict[str, str]
    verdict: Verdict
    find_details: Callable[[], Details]
    describe_model: Callable[[str], dict[str, Any]]  # a model's name -> its part of `about`
    findings: Findings
    models: dict[str, Any]  # name -> a fitted pipeline
    failures: dict[str, str]  # name -> why it has no scores
    predictions: pd.DataFrame  # a row for each scored row

    @property
    def metric(self) -> Metric:
        return METRICS[self.task.metric].at(self.task)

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
    def details(self) -> Details:
        """These take further fits, so they wait until a report needs them."""
        return self.find_details()
