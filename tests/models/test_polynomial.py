import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures

from chalklab.errors import SettingError
from chalklab.models.polynomial import expand, multiply_out, term_names


def test_two_features_come_in_the_lectures_order():
    names = ["1", "b", "a", "b²", "a·b", "a²", "b³", "a·b²", "a²·b", "a³"]
    assert term_names(["a", "b"], 3) == names
    assert expand([[2, 3]], 3).tolist() == [[1, 3, 2, 9, 6, 4, 27, 18, 12, 8]]


def test_degree_one_keeps_the_features_order():
    assert term_names(["a", "b"], 1) == ["1", "a", "b"]
    assert expand([[2, 3]], 1).tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(("features", "degree"), [(1, 6), (3, 2), (4, 4)])
def test_terms_are_scikit_learns_in_another_order(features, degree):
    primes = [[2, 3, 5, 7][:features]]
    expected = PolynomialFeatures(degree).fit_transform(primes)
    assert sorted(expand(primes, degree)[0]) == sorted(expected[0])


@pytest.mark.parametrize(("features", "degree"), [(3, 1), (1, 6), (3, 2), (4, 4)])
def test_multiplying_out_keeps_the_polynomial(features, degree):
    random = np.random.default_rng(0)
    X, origin = random.normal(size=(200, features)), random.normal(size=features)
    centred = expand(X - origin, degree)
    theta = random.normal(size=(2, centred.shape[1]))
    rewritten = multiply_out(theta, origin, degree)
    np.testing.assert_allclose(expand(X, degree) @ rewritten.T, centred @ theta.T, atol=1e-9)


@pytest.mark.parametrize(("features", "degree"), [(62, 2), (100_000, 10**9)])
def test_too_many_terms_are_refused(features, degree):
    with pytest.raises(SettingError, match="limit of 2,000 terms"):
        expand(np.ones((1, features)), degree)
