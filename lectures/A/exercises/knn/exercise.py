from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from chalklab.book.grading import Case, Datasets, Exercise, clusters, lecture_rows
from chalklab.models import KNNClassifier


def case(quantity: str, data: str, rows: Any, k: int, hint: str = "") -> Case:
    """Leave out queries with a tie for the kth place, which may be settled in any way."""
    X, y, queries = rows
    distances = np.sort(cdist(queries, X), axis=1)
    clear = distances[:, k] - distances[:, k - 1] > 1e-5
    return Case(quantity, data, X, y, queries[clear], hint, {"k": k})


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Case]:
    # On a line, every distance puts the rows in the same order.
    line = clusters(random, [25, 25], 1)
    hint = "With k = 1, a row takes the class of the nearest training row, and of no other."
    yield case("the nearest neighbour", "one feature", line, 1, hint)
    hint = "Exactly k rows vote, the nearest included, and each has one vote however far it is."
    for k in (3, 5):
        yield case("the vote", "one feature", line, k, hint)

    X, y, queries = clusters(random, [30, 30], 3)
    hint = "It is Euclidean, over all the features, each in the unit that it comes in."
    for k in (1, 5):
        yield case(
            "the distance", "three features", (X * [1, 2, 4], y, queries * [1, 2, 4]), k, hint
        )

    rows = clusters(random, [15, 40, 9, 22], 2, labels=[2, 3, 5, 7])
    for k in (5, 8):
        yield case("the vote", "four classes", rows, k, "The commonest class among the k wins.")
    for name, target, k in [("iris", "species", 5), ("classification", "class", 3)]:
        yield case("the predictions", name, lecture_rows(datasets(name), target, random), k)


EXERCISE = Exercise(KNNClassifier, cases, needs_probabilities=False)
