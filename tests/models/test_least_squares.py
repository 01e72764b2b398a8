import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from chalklab.models import LeastSquaresClassifier


def test_lecture_b(shared_data):
    """The reference values were recomputed independently from the lecture's notebook."""
    table = np.loadtxt(shared_data / "lectures/iris.csv", str, delimiter=",", skiprows=1)
    X, y = table[:, :4].astype(float), table[:, 4]
    model = LeastSquaresClassifier().fit(X[:100], y[:100])
    setosa = [0.1555998867, 0.0654888582, 0.2461183509, -0.2537320867, -0.0155291933]
    assert_allclose(model.theta_[0], setosa, atol=1e-10)
    assert model.score(X[100:], y[100:]) == 0.88


@pytest.mark.parametrize(
    ("rows", "features", "l2"), [(50, 4, 0), (50, 4, 3), (20, 90, 0.5), (20_000, 12, 1)]
)
def test_agrees_with_ridge_regression_on_the_indicators(rows, features, l2):
    random = np.random.default_rng(0)
    X = random.normal(3, np.logspace(-1, 2, features), (rows, features))
    y = np.arange(rows) % 3
    ours, peer = LeastSquaresClassifier(l2).fit(X, y), Ridge(l2, solver="svd").fit(X, np.eye(3)[y])
    assert_allclose(ours.coef_, peer.coef_, atol=1e-10)
    assert_allclose(ours.intercept_, peer.intercept_, atol=1e-10)
    assert_allclose(ours.decision_function(X), peer.predict(X), atol=1e-10)


@pytest.mark.parametrize(("shape", "l2"), [((300, 9_000), 0.5), ((12_000, 200), 0)])
def test_large_sparse_input_gives_the_dense_answer(shape, l2):
    X = sparse.random_array(shape, density=0.02, format="csr", rng=0)
    y = np.arange(shape[0]) % 4
    iterative, direct = (LeastSquaresClassifier(l2).fit(form, y) for form in (X, X.toarray()))
    assert_allclose(iterative.theta_, direct.theta_, atol=1e-5)


def test_a_small_feature_beside_a_large_one_keeps_its_coefficient():
    X = [[1e7, 0], [2e7, 1], [3e7, 1], [4e7, 0]]
    assert_allclose(LeastSquaresClassifier().fit(X, [0, 1, 1, 0]).theta_[1], [0, 0, 1], atol=1e-14)


def test_nearly_collinear_features_are_told_apart():
    a, y = np.random.default_rng(0).normal(size=50), np.arange(50) % 2
    X = np.column_stack([a, a + 1e-9 * y])
    assert_allclose(LeastSquaresClassifier().fit(X, y).decision_function(X), 2 * y - 1, atol=1e-5)


def test_the_middle_of_three_classes_in_a_row_is_masked():
    x = np.array([[0, 1, 2, 10, 11, 12, 20, 21, 22.5]]).T
    predictions = LeastSquaresClassifier().fit(x, np.repeat([0, 1, 2], 3)).predict(x)
    assert np.count_nonzero(predictions == 1) <= 1
