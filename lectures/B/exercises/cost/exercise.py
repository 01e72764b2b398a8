from collections.abc import Iterator

import numpy as np

from chalklab.book.grading import Call, Datasets, FunctionExercise, lecture_rows
from chalklab.models.logistic import cost


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Call]:
    one = np.ones((1, 1))
    hint = "At θ = 0 the probability is one half, so the cost is −ln ½. The logarithm is natural."
    yield Call("the logarithm", "one row, at θ = 0", [np.zeros(1), one, np.ones(1)], hint)
    theta = random.uniform(0.5, 2, 1)
    hint = "A row of class 1 costs −ln h, where h = 1 / (1 + exp(−θ·x))."
    yield Call("the hypothesis", "one row of class 1", [theta, one, np.ones(1)], hint)
    hint = "A row of class 0 costs −ln(1 − h)."
    yield Call("the term for class 0", "one row of class 0", [theta, one, np.zeros(1)], hint)

    X, y = np.column_stack([np.ones(12), random.normal(size=(12, 2))]), np.tile([0.0, 1.0], 6)
    hint = "Divide the sum over the rows by their number, m."
    yield Call("the mean", "12 rows, at θ = 0", [np.zeros(3), X, y], hint)
    hint = "Each row's score is θ·x, with its own label. The cost has no penalty."
    yield Call("the scores", "12 rows and two features", [random.normal(size=3), X, y], hint)

    X, species, _ = lecture_rows(datasets("iris"), "species", random)
    X, y = np.column_stack([np.ones(len(X)), X]), (species == "setosa").astype(float)
    yield Call("the cost", "iris, setosa against the rest", [random.uniform(-0.2, 0.2, 5), X, y])


# The tolerance allows for the small number that some add inside the logarithm.
EXERCISE = FunctionExercise(cost, cases, tolerance=1e-4)
