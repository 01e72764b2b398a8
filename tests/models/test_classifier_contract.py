"""scikit-learn's estimator checks, on every classifier that scores classes."""

import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from chalklab.models import (
    GaussianNaiveBayes,
    LeastSquaresClassifier,
    LogisticRegression,
    TextNaiveBayes,
)

ESTIMATORS = [
    GaussianNaiveBayes(),
    TextNaiveBayes(),
    TextNaiveBayes("bernoulli", alpha=0),
    TextNaiveBayes("complement"),
    TextNaiveBayes("presence"),
    LeastSquaresClassifier(),
    LogisticRegression(),
    LogisticRegression(l2=1, degree=2, multi_class="one_vs_rest"),
    LogisticRegression(solver="batch", max_updates=50),
    LogisticRegression(solver="sgd", max_updates=50, start="uniform"),
]
CHECKS = [
    pytest.param(instance, check, id=f"{estimator}-{check.func.__name__}")
    for estimator in ESTIMATORS
    for instance, check in estimator_checks_generator(estimator)
    if "array_api" not in check.func.__name__
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learn_check(estimator, check):
    check(estimator)
