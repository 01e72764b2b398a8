"""What an exercise is written with. A student's class or function is graded by what it returns.

An exercise is a folder `exercises/NAME/` of a lecture. Its exercise.py defines `EXERCISE`.

answer_key, reference    the cases with the right results, and how a wrong one differs
grader, answer, mark     one answer through all the cases, and what that earns
submissions, programs    who handed in which files, and the code in them
marking                  finding and grading each submission's answer, several at a time
isolation, worker        the two ends of the pipe to a student's process
results                  grades.csv and the pages of feedback
solution_blocks          a lecturer's notebook as students get it
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

QUERIES = 150
Datasets = Callable[[str], Any]  # from a name in conf/data/ to its `Dataset`


@dataclass
class Case:
    """Rows to fit and rows to predict, which test `quantity` beyond what earlier cases test."""

    quantity: str
    data: str  # completes "On …"
    X: Any
    y: Any
    queries: Any
    hint: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # for both constructors
    tolerance: float | None = None  # in place of the exercise's


@dataclass
class Exercise:
    """`cases(datasets, random)` yields cases in the order in which the method computes things."""

    model: Callable[..., Any]
    cases: Callable[[Datasets, np.random.Generator], Iterable[Case]]
    tolerance: float = 1e-6  # for a probability; for a predicted number, times the spread of y
    needs_probabilities: bool = True  # if not, `predict_proba` is checked where there is one


@dataclass
class Call:
    """Arguments for a function, which test `quantity` beyond what earlier calls test."""

    quantity: str
    data: str  # completes "On …"
    arguments: Sequence[Any]
    hint: str = ""
    tolerance: float | None = None  # in place of the exercise's


@dataclass
class FunctionExercise:
    """Students write a function that returns what `function` does: a number, or an array."""

    function: Callable[..., Any]
    cases: Callable[[Datasets, np.random.Generator], Iterable[Call]]
    tolerance: float = 1e-6  # times the largest magnitude in the right result


def clusters(
    random: np.random.Generator, sizes: list[int], features: int, labels: Any = None
) -> tuple[Any, Any, Any]:
    """Return X, y and queries, for overlapping classes with their own centres and spreads."""
    position = np.repeat(range(len(sizes)), sizes)
    centres = random.normal(scale=0.8, size=(len(sizes), features))
    spreads = random.uniform(0.6, 1.6, size=(len(sizes), features))
    X = random.normal(centres[position], spreads[position])
    y = position if labels is None else np.asarray(labels)[position]
    return X, y, _between(X, random)


def lecture_rows(dataset: Any, target: str, random: np.random.Generator) -> tuple[Any, Any, Any]:
    """Return X, y and queries, from a table whose other columns are numbers."""
    X = dataset.table.drop(columns=target).to_numpy(float)
    return X, np.array(dataset.table[target].tolist()), _between(X, random)


def _between(X: Any, random: np.random.Generator) -> Any:
    """Return queries that each lie between two random rows."""
    one, other = X[random.integers(len(X), size=(2, QUERIES))]
    return one + random.random((QUERIES, 1)) * (other - one)
