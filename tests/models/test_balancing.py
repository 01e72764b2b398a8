import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import estimator_checks_generator

from chalklab.models import GaussianNaiveBayes, LeastSquaresClassifier, LogisticRegression
from chalklab.models.balancing import BalancedClassifier

CHECKS = [
    pair
    for pair in estimator_checks_generator(BalancedClassifier(LogisticRegression(l2=1)))
    if "array_api" not in pair[1].func.__name__
]


@pytest.mark.parametrize(("model", "check"), CHECKS)
def test_scikit_learn_contract(model, check):
    check(model)


@pytest.fixture
def rare():
    y = np.repeat(["common", "rare"], [950, 50])
    return np.random.default_rng(0).normal(size=(1000, 2)) + (y == "rare")[:, None], y


def test_naive_bayes_becomes_that_with_equal_priors(rare):
    X, y = rare
    ours = BalancedClassifier(GaussianNaiveBayes()).fit(X, y)
    np.testing.assert_array_equal(
        ours.predict(X), GaussianNB(priors=[0.5, 0.5]).fit(X, y).predict(X)
    )


def test_least_squares_cuts_at_the_rare_share(rare):
    X, y = rare
    terms = np.c_[np.ones(len(X)), X]
    fitted = terms @ np.linalg.lstsq(terms, y == "rare")[0]
    ours = BalancedClassifier(LeastSquaresClassifier()).fit(X, y)
    np.testing.assert_array_equal(ours.predict(X) == "rare", fitted > 0.05)
    assert not hasattr(ours, "predict_proba")
