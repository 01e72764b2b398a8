"""The lectures' solvers. Lecture A printed its values; lecture B's were recomputed from it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from chalklab.errors import SettingError
from chalklab.models import LogisticRegression
from chalklab.models.logistic import cost, gradient, softmax
from chalklab.models.polynomial import expand

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def petals():
    X, y = load_iris(return_X_y=True)
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # the UCI version
    return X[:, [3, 2]], y


@pytest.fixture(scope="module")
def lecture_iris(shared_data):
    table = np.loadtxt(shared_data / "lectures/iris.csv", str, delimiter=",", skiprows=1)
    return table[:, :4].astype(float), np.unique(table[:, 4], return_inverse=True)[1]


def overlapping(classes, rows=90):
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return random.normal(size=(rows, 2)) + y[:, None] / 2, y


def test_setosa_stops_where_the_lecture_did_and_is_called_separable(petals):
    X, y = petals
    with pytest.warns(ConvergenceWarning, match="no finite estimate"):
        model = LogisticRegression(degree=2, solver="batch").fit(X, y == 0)
    printed = [4.01960795, 3.89499137, 0.18747599, -1.3524039, -2.00123783, -0.87625505]
    assert_allclose(model.theta_, [printed], rtol=0, atol=1e-8)
    assert (model.n_updates_, model.stop_reasons_) == ([10_775], ["separation"])
    assert model.cost_history_[0][-1] == pytest.approx(cost(model.theta_[0], expand(X, 2), y == 0))


@pytest.mark.slow
def test_versicolor_is_stopped_by_an_oscillation(petals):
    X, y = petals
    model = LogisticRegression(degree=2, solver="batch", step=0.05, tol=0, max_updates=7_521)
    printed = [-10.68893855, 5.52671372, 5.83188857, -0.60754604, -0.46068339, -2.83369636]
    assert_allclose(model.fit(X, y == 1).theta_, [printed], rtol=0, atol=0.02)
    assert (model.n_updates_, model.stop_reasons_) == ([7_521], ["oscillating"])
    model.set_params(tol=None, max_updates=9_000)
    orders = (np.random.default_rng(seed).permutation(150) for seed in range(8))
    reasons = {model.fit(X[order], y[order] == 1).stop_reasons_[0] for order in orders}
    assert reasons - {"cap"} == {"oscillating"}  # in some row orders the rule never fires


@pytest.mark.slow
def test_bayes_nasty_reaches_the_cap(shared_data):
    table = np.loadtxt(shared_data / "lectures/bayes_nasty.tsv", skiprows=1)
    model = LogisticRegression(degree=2, solver="batch", step=0.05).fit(table[:, 1:], table[:, 0])
    printed = [-0.31582268, 0.43496774, -0.21840373, -7.88802319, 22.73897346, -4.43682364]
    assert_allclose(model.theta_, [printed], rtol=0, atol=1e-8)
    assert (model.n_updates_, model.stop_reasons_) == ([100_001], ["cap"])


def test_cost_and_gradient_at_zero(lecture_iris):
    X, y = lecture_iris
    arguments = np.zeros(5), expand(X[:100], 1), y[:100] == 0
    assert cost(*arguments) == pytest.approx(np.log(2))
    assert_allclose(gradient(*arguments), [0.18, 1.3125, 0.431, 1.3965, 0.517])


@pytest.mark.slow
def test_mini_batches_in_file_order(lecture_iris):
    X, y = lecture_iris
    model = LogisticRegression(solver="sgd", step=0.001, shuffle=False, tol=0, max_updates=10_000)
    scores = [model.fit(X[:100], y[:100] == k).score(X[100:], y[100:] == k) for k in (2, 1, 0)]
    setosa = [0.1755758742, 0.2561080826, 0.9254953837, -1.4746225197, -0.660603191]
    assert_allclose(model.theta_, [setosa], rtol=0, atol=1e-9)
    assert scores == [0.98, 0.60, 1.00]


def test_softmax():
    expected = [0.20921428, 0.04223963, 0.05701754, 0.06301413, 0.62851442]
    for shift in (0, 1e4):
        assert_allclose(softmax(np.array([2.1, 0.5, 0.8, 0.9, 3.2]) + shift), expected, atol=1e-8)


@pytest.mark.parametrize("classes", [2, 3])
def test_gradient_is_the_slope_of_the_cost(classes):
    X, y = overlapping(classes)
    data = expand(X, 1), y if classes == 2 else np.eye(3)[y], 4.0
    theta = np.random.default_rng(1).normal(size=(3, *data[1].shape[1:]))
    slope = optimize.approx_fprime(theta.ravel(), lambda t: cost(t.reshape(theta.shape), *data))
    assert_allclose(gradient(theta, *data).ravel(), slope, atol=1e-6)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 3])
def test_batch_descent_converges_to_newtons_answer(classes, layout):
    X, y = overlapping(classes)
    model = LogisticRegression(l2=5, solver="batch", step=1, tol=1e-13).fit(layout(X), y)
    assert model.converged_
    assert_allclose(model.theta_, LogisticRegression(l2=5).fit(X, y).theta_, atol=1e-4)


@pytest.mark.parametrize("rows", [95, 1_205])
def test_mini_batches_share_the_penalty_and_approach_the_optimum(rows):
    X, y = overlapping(2, rows)
    model = LogisticRegression(l2=30, solver="sgd", step=0.01, tol=0, max_updates=4_000).fit(X, y)
    assert_allclose(model.theta_, LogisticRegression(l2=30).fit(X, y).theta_, atol=0.03)
    assert model.n_updates_ == [4_000]
    assert model.cost_history_[0][-1] == pytest.approx(cost(model.theta_[0], expand(X, 1), y, 30))


def test_a_stop_far_from_the_optimum_is_not_convergence():
    X, y = overlapping(2)
    assert LogisticRegression(solver="batch").fit(X / 1e4, y).stop_reasons_ == ["stalled"]


def test_a_stop_on_the_clipped_cost_is_not_convergence():
    X, y = overlapping(2)
    assert not LogisticRegression(solver="batch", max_updates=99).fit(X + 1.7e9, y).converged_


def test_a_step_that_overflows_is_named():
    with pytest.raises(SettingError, match="step 50 makes θ overflow"):
        LogisticRegression(l2=1_000, solver="batch", step=50).fit(*overlapping(2))


@pytest.mark.parametrize("settings", [{"start": "uniform", "shuffle": False}, {"shuffle": True}])
def test_the_seed_decides_what_is_random(settings):
    first, again, other = (
        LogisticRegression(solver="sgd", max_updates=20, random_state=seed, **settings)
        .fit(*overlapping(2))
        .theta_.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
