from collections.abc import Iterator

import numpy as np

from chalklab.arrays import Floats
from chalklab.book.grading import Call, Datasets, FunctionExercise
from chalklab.models import LinearModel


def standard_errors(X: Floats, y: Floats) -> Floats:
    return LinearModel(fit_intercept=False).fit(X, y).stderr_


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Call]:
    # So many rows that the divisor hardly counts.
    X, y = np.ones((2000, 1)), random.normal(5, 3, 2000)
    hint = "A standard error is the square root of a variance. For a mean it is σ / √n."
    yield Call("the error of a mean", "a constant and 2,000 rows", [X, y], hint, 1e-3)
    hint = "σ² is the residual sum of squares over n − p, where X has p columns."
    yield Call("the degrees of freedom", "a constant and five rows", [X[:5], y[:5]], hint)

    x = np.linspace(-1, 1, 9)
    y = 2 + 3 * x + random.normal(size=9)
    hint = "The residuals are those of the fit to all p columns, and each column costs one degree."
    yield Call("the residuals", "a line, with x around 0", [np.vander(x, 2, True), y], hint)
    hint = "Invert the whole of XᵀX, and take the diagonal after that."
    yield Call("the covariance", "a line, with x around 4", [np.vander(x + 4, 2, True), y], hint)

    table = datasets("quartic").table
    X, y = np.vander(table["x"], 5, increasing=True), table["y"].to_numpy()
    yield Call("the standard errors", "the lecture's quartic", [X, y])


EXERCISE = FunctionExercise(standard_errors, cases)
