"""A closer look at a comparison's leading model, as plain values for the report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import NDArray

from chalklab.errors import one_line
from chalklab.evaluation.importance import Importance
from chalklab.models.additive_effects import Effect as Effect  # `report` imports no model

Values = NDArray[Any]
DIFFERENCE, RATIO, LOG_ODDS = "difference", "rate ratio", "log odds"  # what an effect is


@dataclass
class CalibrationCurve:
    title: str  # of the model
    predicted: Values  # (bins,): of the positive class, or else of each row's likeliest
    observed: Values


@dataclass
class LearningCurve:
    rows: list[int]
    training: list[float]
    held_out: list[float]
    scored_rows: int


class Outcome(NamedTuple):
    """What calling rows positive above a threshold comes to. Each field may be an array."""

    threshold: Any
    hits: Any
    alarms: Any  # false ones


@dataclass
class Thresholds:
    """Of two classes, what one model's held-out probabilities could catch, in weighted rows."""

    name: str  # of the model
    positives: float
    negatives: float
    curve: Outcome  # from the highest threshold down
    in_use: Outcome  # what the model did answer. Its threshold is None if it has a rule of its own
    others: list[Outcome]


@dataclass
class Regions:
    """The model refitted on two columns alone."""

    predict: Callable[[Values], Values]
    points: Values  # (rows, 2)
    labels: Values
    axes: list[str]


@dataclass
class Terms:
    """What a model adds up. Of two classes, a term above zero speaks for the positive one."""

    effects: list[list[Effect]]  # the most important first; each with a record for every class
    scale: str  # "target", "log target", "log odds" or "log probability"


@dataclass
class Effects:
    table: pd.DataFrame  # as docs/compare.md describes effects.csv
    scale: str
    rows: int  # fitted on
    penalised: bool  # and so without intervals
    clusters: str  # the rows whose errors the intervals allow to be correlated, if any


@dataclass
class Mistakes:
    """The worst held-out rows, the worst first."""

    cells: pd.DataFrame  # the index says where each row came from
    actual: list[Any]
    predicted: list[Any]
    of_truth: list[float]  # the probability given to the true class, or NaN


@dataclass
class Details:
    """All of it describes the leading model other than the baseline, unless it names another."""

    name: str
    truth: Values
    predicted: Values
    mistakes: Mistakes | None = None
    learning_curve: LearningCurve | None = None
    calibration: CalibrationCurve | None = None
    confusion: dict[str, Any] | None = None
    thresholds: Thresholds | None = None
    readable: str = ""  # the name of the best model that a person can follow
    terms: Terms | None = None  # of that model
    importances: dict[str, Importance] = field(default_factory=dict)  # of those without terms
    regions: Regions | None = None
    effects: Effects | None = None
    words: list[tuple[str, str]] = field(default_factory=list)  # a class, and its words
    words_of: str = ""  # the title of the model that they come from
    failures: dict[str, str] = field(default_factory=dict)  # a part of the report -> its error

    @contextmanager
    def attempt(self, part: str) -> Iterator[None]:
        """Anyone's estimator can raise anything, and that must not cost them the comparison."""
        try:
            yield
        except Exception as error:
            self.failures[part] = one_line(error)
