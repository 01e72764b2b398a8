"""What a comparison found, as plain values that a report can show without fitting anything."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from chalklab.evaluation.inference import Evidence
from chalklab.evaluation.settings import ProblemSettings

Values = NDArray[Any]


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


@dataclass
class Calibration:
    title: str  # of the model
    subject: str | None  # the class whose probability is shown; None for each row's likeliest
    promised: Values  # (bins,)
    observed: Values


@dataclass
class LearningCurve:
    rows: list[int]
    training: list[float]
    held_out: list[float]


@dataclass
class Regions:
    """The model refitted on two coordinates alone."""

    title: str  # of the model
    predict: Callable[[Values], Values]
    points: Values  # (rows, 2)
    labels: Values
    axes: list[str]
    are_columns: bool  # and not principal components


@dataclass
class Coefficients:
    """Of a linear model on the standardised columns, largest first. An unknown error is NaN."""

    names: list[str]
    values: Values
    errors: Values
    total: int  # how many there are, shown or not
    penalised: bool
    favoured: str | None = None  # of two classes, the one that positive values speak for

    @property
    def rows(self) -> list[tuple[str, float, float]]:
        return list(zip(self.names, self.values.tolist(), self.errors.tolist(), strict=True))


@dataclass
class Mistakes:
    columns: list[str]
    rows: list[list[Any]]
    prose: list[int]  # the places of columns of free text


@dataclass
class Diagnostics:
    """A closer look at the leading model other than the baseline."""

    title: str
    truth: Values
    predicted: Values
    mistakes: Mistakes
    learning_curve: LearningCurve | None
    calibration: Calibration | None = None
    confusion: dict[str, Any] | None = None
    regions: Regions | None = None
    coefficients: Coefficients | None = None
    words: list[tuple[str, str]] = field(default_factory=list)  # a class, and its words
    words_of: str = ""  # the title of the model that they come from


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
