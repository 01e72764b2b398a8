from collections.abc import Iterator

import numpy as np

from chalklab.book.grading import Call, Datasets, FunctionExercise, lecture_rows
from chalklab.models.logistic import gradient


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Call]:
    one = np.ones((1, 1))
    hint = "The error is h − y. The gradient points uphill, and descent subtracts it."
    yield Call("the error", "one row, at θ = 0", [np.zeros(1), one, np.ones(1)], hint)
    hint = "h = 1 / (1 + exp(−θ·x)). The slope of the logistic function cancels, and is no factor."
    yield Call("the hypothesis", "one row", [random.uniform(0.5, 2, 1), one, np.zeros(1)], hint)
    row = np.array([[1, *random.uniform(2, 4, 2)]])
    hint = "Entry j is the error times the row's value in column j."
    yield Call("the features", "one row with two features", [np.zeros(3), row, np.ones(1)], hint)

    X, y = np.column_stack([np.ones(12), random.normal(size=(12, 2))]), np.tile([0.0, 1.0], 6)
    hint = "Add up the rows' terms, and divide by their number, m."
    yield Call("the mean", "12 rows, at θ = 0", [np.zeros(3), X, y], hint)
    hint = "Each row's score is θ·x, with its own label. The cost has no penalty."
    yield Call("the scores", "12 rows and two features", [random.normal(size=3), X, y], hint)

    X, species, _ = lecture_rows(datasets("iris"), "species", random)
    X, y = np.column_stack([np.ones(len(X)), X]), (species == "setosa").astype(float)
    theta = random.uniform(-0.2, 0.2, 5)
    yield Call("the gradient", "iris, setosa against the rest", [theta, X, y])


EXERCISE = FunctionExercise(gradient, cases)
