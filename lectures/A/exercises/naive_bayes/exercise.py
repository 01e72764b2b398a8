from collections.abc import Iterator

import numpy as np

from chalklab.book.grading import Case, Datasets, Exercise, clusters, lecture_rows
from chalklab.models import GaussianNaiveBayes


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Case]:
    # A shifted copy has the same prior and deviation, so only the means place the even odds.
    skewed = random.exponential(size=(9, 1))
    X, y = np.vstack([skewed, skewed + 2]), np.repeat([0, 1], 9)
    hint = "Halfway between the means of two classes that are otherwise alike, the odds are even."
    yield Case("the means", "two classes of one size and spread", X, y, [X.mean(axis=0)], hint)

    hint = (
        "Each class has its own, with divisor n and not n − 1. The density divides by it, "
        "and its square is the variance."
    )
    yield Case("the standard deviations", "classes of one size", *clusters(random, [6, 6], 1), hint)
    hint = "Each feature has its own density, and a class's score is their product."
    rows = clusters(random, [8, 8, 8], 3)
    yield Case("the product over features", "three features", *rows, hint)
    hint = "A class's score starts from its share of the training rows."
    yield Case("the priors", "classes of 8 and 24 rows", *clusters(random, [8, 24], 2), hint)

    for name, target in [("iris", "species"), ("bayes_nasty", "class")]:
        yield Case("the posteriors", name, *lecture_rows(datasets(name), target, random))
    rows = clusters(random, [15, 40, 9, 22], 5, labels=[2, 3, 5, 7])
    yield Case("the posteriors", "four classes and five features", *rows)
    X, y, queries = clusters(random, [20, 12], 2)
    hint = "Add nothing to a variance: the answer must not depend on the unit."
    yield Case("the variances", "features in small units", X / 100, y, queries / 100, hint)


# The tolerance allows for the trace of variance that some libraries add.
EXERCISE = Exercise(GaussianNaiveBayes, cases, tolerance=1e-4)
