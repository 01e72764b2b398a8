"""What any search over settings relies on: the order of merit, and many answers from one fit."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.models.balancing import BalancedClassifier
from chalklab.models.base import predict_with_probabilities

Key = TypeVar("Key")
Answers = tuple[NDArray[Any], Floats | None]  # predictions, and probabilities if there are any


def ranked(losses: Mapping[Key, float]) -> list[Key]:
    """Return the keys with the lowest loss first. Those equal up to rounding keep their order.

    >>> ranked({"a": 0.1 + 0.2, "b": 0.3, "c": 0.2})
    ['c', 'a', 'b']
    """
    return sorted(losses, key=lambda key: float(f"{losses[key]:.10g}"))


class HasPath(ABC):
    """An estimator that, fitted at one value of `path_setting`, answers for smaller ones too."""

    path_setting: ClassVar[str]

    @abstractmethod
    def predict_path(self, X: Any, values: Sequence[Any]) -> list[Answers]:
        """Return what a fit at each of the values would answer."""


def predict_path(model: Any, X: Any, values: Sequence[Any]) -> list[Answers]:
    """Answer for each value, also through a wrapper that decides between the classes.

    A model with no path, such as the constant that stands in where the rows hold one class,
    answers alike for all.
    """
    if isinstance(model, HasPath):
        return model.predict_path(X, values)
    if isinstance(model, BalancedClassifier) and isinstance(model.model_, HasPath):
        tables: list[Any] = [table for _, table in model.model_.predict_path(X, values)]
        return [(model.decide(table), table) for table in tables]
    return [predict_with_probabilities(model, X)] * len(values)
