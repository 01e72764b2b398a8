from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from chalklab.book.grading import Case, Datasets, Exercise, lecture_rows
from chalklab.models import LogisticRegression


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Case]:
    # The rows are symmetric about 0, so the intercept is 0. So many make a usual penalty vanish.
    X = np.repeat([[-1.0], [1.0]], 500, axis=0)
    y = np.repeat([0, 1, 0, 1], [375, 125, 125, 375])
    hint = "Check the gradient's sign, that the descent runs to its end, and that P(0) comes first."
    yield Case("the slope", "a feature that triples the odds", X, y, [[-1.0], [0.5], [1.0]], hint)

    y = np.repeat([0, 1, 0, 1], [400, 100, 400, 100])
    hint = "θ₀ multiplies a column of ones. Here it alone gives the share of class 1."
    yield Case("the intercept", "a feature that says nothing", X, y, [[-1.0], [0.0], [1.0]], hint)

    X, y = np.repeat([[-1.0], [1.0]], 5, axis=0), np.array([0, 0, 0, 0, 1, 0, 1, 1, 1, 1])
    hint = "The cost has no penalty, which would shrink θ most where the rows are few."
    yield Case("the size of θ", "ten rows", X, y, [[-1.0], [1.0]], hint)

    hint = (
        "θ must minimise the cross-entropy, and not the squared error. Does the descent stop early?"
    )
    for features in (2, 4):
        X, queries = random.normal(size=(150, features)), random.normal(size=(60, features))
        score = 0.5 + X @ random.uniform(-1, 1, features)
        y = (random.random(len(X)) < expit(score)).astype(int)
        yield Case("the optimum", f"{features} features", X, y, queries, hint)

    # Classes that overlap, so that the optimum is finite; standardised, so that descent reaches it.
    for name, target, positive in [("iris", "species", "versicolor"), ("bayes_nasty", "class", 1)]:
        X, y, _ = lecture_rows(datasets(name), target, random)
        X = ((X - X.mean(axis=0)) / X.std(axis=0))[:, :2]
        y = (y == positive).astype(int)
        yield Case("the optimum", f"{name}, {positive} against the rest", X, y, X, hint)


EXERCISE = Exercise(LogisticRegression, cases, tolerance=0.01)
