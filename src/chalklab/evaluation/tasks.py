"""What is predicted, as one record. Whatever differs between classes and numbers is asked of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.evaluation.predictions import Predictions, widened

KINDS = CLASSIFICATION, REGRESSION = "classification", "regression"
CLASSES, NUMBERS, AMOUNTS, COUNTS, SHARES = "classes", "numbers", "amounts", "counts", "shares"
FAMILIES = {1.0: "Poisson", 1.5: "Tweedie", 2.0: "gamma"}  # by the power in variance ∝ meanᵖ


class Costs(NamedTuple):
    """Of two classes, the one that is sought, and what missing it and a false alarm cost."""

    positive: int = 1  # a class code
    miss: float = 1.0
    alarm: float = 1.0

    @property
    def break_even(self) -> float:
        """The probability above which an alarm is the cheaper answer."""
        return self.alarm / (self.miss + self.alarm)


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """`y` holds class codes or numbers. `weights` and `exposure` have an item for each row."""

    kind: ClassVar[str]  # which estimators can learn it
    metric: str  # the one that decides
    name: str
    # Those of the training rows, sorted, then any others. Numbers have none.
    classes: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    costs: Costs | None = None  # if the training rows have two classes
    power: float = 0.0  # of the deviance, for amounts and counts
    floor: float | None = None  # below which nothing is predicted
    ceiling: float | None = None
    least_mean: float = 0.0  # the deviance scores a smaller prediction as this, to stay finite

    @property
    def classifies(self) -> bool:
        return self.kind == CLASSIFICATION

    @property
    def adds_up(self) -> bool:
        """Whether the total of the targets means something."""
        return self.is_skewed or (self.floor == 0 and self.ceiling is None)

    @property
    def is_skewed(self) -> bool:
        """Whether a model is apt to miss the total, as of amounts and counts."""
        return self.name in (AMOUNTS, COUNTS)

    @property
    def bounds(self) -> dict[str, float]:
        """The floor and the ceiling, as a model's `about` has them."""
        ends = {"floor": self.floor, "ceiling": self.ceiling}
        return {key: value for key, value in ends.items() if value is not None}

    @property
    def outputs(self) -> int:
        """How many numbers a model gives for a row."""
        return len(self.classes) or 1

    @property
    @abstractmethod
    def proper(self) -> str:
        """The metric that any true knowledge improves."""

    @property
    @abstractmethod
    def loss(self) -> str | None:
        """What a regressor that has the choice should minimise."""

    @abstractmethod
    def suits(self, estimator: Any) -> bool: ...

    @abstractmethod
    def baseline(self) -> Any:
        """Return an estimator of the best constant answer."""

    @abstractmethod
    def strata(self, y: NDArray[Any]) -> Indices | None:
        """Return what folds and samples should spread evenly."""

    @abstractmethod
    def decode(self, y: NDArray[Any]) -> NDArray[Any]:
        """Return the targets as the user wrote them."""

    @abstractmethod
    def read(self, answers: Any, y: NDArray[Any], model_classes: Any = None) -> Predictions:
        """Bring a model's predictions and its probabilities or None into the form of `y`."""

    @abstractmethod
    def constants(self, y: NDArray[Any], weights: Floats, exposure: Floats) -> list[Predictions]:
        """Return the constant answers among which is the best for these rows, by any metric."""

    def precision(self, exposure: Floats) -> Floats:
        """Return the weights under which a fit of rates is one of totals with a log offset."""
        return exposure ** (2 - (self.power or 1))

    def to_plain(self) -> dict[str, Any]:
        names = ("metric", "name", "costs", "power", "floor", "ceiling", "least_mean")
        classes = self.classes.tolist() or None
        return {name: getattr(self, name) for name in names} | {"classes": classes}

    @staticmethod
    def from_plain(plain: dict[str, Any]) -> "Task":
        kind = Classification if plain["classes"] else Regression
        costs = plain["costs"] and Costs(*plain["costs"])
        typed: dict[str, Any] = {"classes": np.array(plain["classes"] or []), "costs": costs}
        return kind(**plain | typed)


@dataclass(frozen=True, eq=False)
class Classification(Task):
    kind = CLASSIFICATION
    metric: str = "accuracy"
    name: str = CLASSES
    classes: NDArray[Any] = field(default_factory=lambda: np.arange(2))

    @property
    def proper(self) -> str:
        return "log_loss"

    @property
    def loss(self) -> None:
        return None

    def suits(self, estimator: Any) -> bool:
        return bool(is_classifier(estimator))

    def baseline(self) -> Any:
        return DummyClassifier()

    def strata(self, y: NDArray[Any]) -> Indices:
        return y

    def decode(self, y: NDArray[Any]) -> NDArray[Any]:
        return self.classes[y]

    def encode(self, labels: Any) -> Indices:
        """Return each label's code, or −1 for one that is no class."""
        if labels.dtype.kind != self.classes.dtype.kind:
            return pd.Index(self.classes).get_indexer(labels)
        places = np.searchsorted(self.classes, labels, sorter=self._order)
        codes = self._order[places.clip(max=self.outputs - 1)]
        return np.where(self.classes[codes] == labels, codes, -1)

    def read(self, answers: Any, y: NDArray[Any], model_classes: Any = None) -> Predictions:
        predicted, probabilities = answers
        if probabilities is not None:
            codes = self.encode(np.asarray(model_classes))
            probabilities = widened(_finite(probabilities), codes, self.outputs)
        return Predictions.of(self.encode(np.reshape(predicted, len(y))), y, probabilities)

    def constants(self, y: NDArray[Any], weights: Floats, exposure: Floats) -> list[Predictions]:
        priors = np.bincount(y, weights, self.outputs) / weights.sum()
        table = np.broadcast_to(priors, (len(y), len(priors)))
        answers = {priors.argmax(), y.min(), y.max()}
        return [Predictions.of(np.full(len(y), each), y, table, weights) for each in answers]

    @cached_property
    def _order(self) -> Indices:
        return np.argsort(self.classes)


@dataclass(frozen=True, eq=False)
class Regression(Task):
    kind = REGRESSION
    metric: str = "rmse"
    name: str = NUMBERS

    @property
    def proper(self) -> str:
        return "deviance" if self.metric == "deviance" else "rmse"

    @property
    def loss(self) -> str:
        if self.metric == "deviance":
            return FAMILIES[self.power].lower()
        return "absolute_error" if self.metric == "mae" else "squared_error"

    def suits(self, estimator: Any) -> bool:
        return bool(is_regressor(estimator))

    def baseline(self) -> Any:
        return DummyRegressor(strategy="median" if self.metric == "mae" else "mean")

    def strata(self, y: NDArray[Any]) -> None:
        return None

    def decode(self, y: NDArray[Any]) -> NDArray[Any]:
        return y

    def read(self, answers: Any, y: NDArray[Any], model_classes: Any = None) -> Predictions:
        predicted = _finite(np.reshape(answers[0], len(y)).astype(float))
        return Predictions.of(np.clip(predicted, self.floor, self.ceiling), y)

    def constants(self, y: NDArray[Any], weights: Floats, exposure: Floats) -> list[Predictions]:
        rates = y / exposure
        mean = np.average(rates, weights=weights * self.precision(exposure))
        median = np.quantile(rates, 0.5, weights=weights * exposure, method="inverted_cdf")
        return [Predictions.of(each * exposure, y, None, weights) for each in (mean, median)]


def _finite(values: Any) -> Any:
    if not np.isfinite(values).all():
        raise ChalklabError("Some of its predictions are not finite numbers.")
    return values
