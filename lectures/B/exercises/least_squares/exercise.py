from collections.abc import Iterator
from typing import Any

import numpy as np

from chalklab.book.grading import Case, Datasets, Exercise, clusters, lecture_rows
from chalklab.models import LeastSquaresClassifier


def case(quantity: str, data: str, rows: Any, hint: str = "") -> Case:
    """Add queries on both sides of the boundary, close enough to show any shift in it."""
    X, y, queries = rows
    predict = LeastSquaresClassifier().fit(X, y).predict
    differ = predict(queries[1:]) != predict(queries[:-1])
    near, far = queries[1:][differ], queries[:-1][differ]
    own, margin = predict(near), 1e-4 * (far - near)
    for _ in range(30):
        middle = (near + far) / 2
        inside = (predict(middle) == own)[:, None]
        near, far = np.where(inside, middle, near), np.where(inside, far, middle)
    return Case(quantity, data, X, y, np.vstack([queries, near - margin, far + margin]), hint)


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Case]:
    # Mirrored classes of one size meet at the mirror, whatever the slope.
    half = random.uniform(0.2, 2, size=(10, 1))
    X, y = np.vstack([-half, half]), np.repeat([0, 1], 10)
    hint = "Each class's score fits 1 in its own rows and 0 in the others. The largest score wins."
    yield Case("the largest score", "classes on either side of 0", X, y, X, hint)
    hint = (
        "Add a column of ones, and do not penalise it, so that the boundary can leave the origin."
    )
    yield case("the intercept", "the same classes, moved", (X + 5, y, X + 5), hint)

    hint = "They solve XᵀX θ = XᵀY exactly, with no penalty."
    for sizes in ([8, 20], [14, 9]):
        X, y, queries = clusters(random, sizes, 3)
        yield case("the coefficients", "two classes, three features", (X, y, queries), hint)
    hint = "Each class has a column of its own. One fit to the classes' numbers puts them in order."
    rows = clusters(random, [15, 30, 12, 22], 4, labels=[2, 3, 5, 7])
    yield case("the indicator matrix", "four classes", rows, hint)
    yield case("the predictions", "iris", lecture_rows(datasets("iris"), "species", random))


EXERCISE = Exercise(LeastSquaresClassifier, cases)
