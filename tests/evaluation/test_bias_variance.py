import numpy as np
import pytest
from numpy.testing import assert_allclose

from chalklab import models
from chalklab.errors import ChalklabError
from chalklab.evaluation.bias_variance import closed_form, simulate

X = np.linspace(-3, 3, 20)[:, None]
AT = np.array([[-3.2], [0.1], [3.0]])
SIGMA = 2.0


def quartic(X):
    return np.polyval([7, 0, -0.5, -2, 0], X[:, 0])


@pytest.mark.parametrize(
    "model",
    [
        models.LinearModel(2),
        models.LinearModel(6),
        models.LeastSquaresSmoother(4),
        models.CategoryMeans(),
        models.NeighbourSmoother(3),
        models.KernelSmoother(0.3),
        models.SplineSmoother(0.01),
    ],
    ids=repr,
)
def test_simulation_agrees_with_the_closed_form_within_four_standard_errors(model):
    runs = 800
    exact = closed_form(model, X, quartic, SIGMA, at=AT)
    found = simulate(model, X, quartic, SIGMA, at=AT, replications=runs)
    assert (
        abs(found.mean_prediction - exact.mean_prediction) < 4 * (exact.variance / runs) ** 0.5
    ).all()
    assert_allclose(found.variance, exact.variance, rtol=4 * (2 / runs) ** 0.5)
    error = found.losses.std() / runs**0.5
    assert found.losses.mean() == pytest.approx(exact.expected_error.mean(), abs=4 * error)


@pytest.mark.parametrize("degree", range(1, 10))
def test_least_squares_has_variance_p_over_n_and_no_bias_from_the_true_degree(degree):
    exact = closed_form(models.LinearModel(degree), X, quartic, SIGMA)
    assert exact.variance.mean() == pytest.approx(SIGMA**2 * (degree + 1) / len(X))
    assert (exact.bias_squared.max() < 1e-20) == (degree >= 4)


def test_the_linear_shortcut_equals_real_refits():
    fast, slow = (
        simulate(model, X, quartic, SIGMA, replications=20)
        for model in (models.LinearModel(3), models.LeastSquaresSmoother(3))
    )
    assert_allclose(fast.predictions, slow.predictions)


def test_a_self_tuning_smoother_can_only_be_simulated():
    with pytest.raises(ChalklabError, match="Use simulate"):
        closed_form(models.KernelSmoother(), X, quartic, SIGMA)
    found = simulate(models.KernelSmoother(), X, quartic, SIGMA, replications=20)
    squared_errors = np.mean((found.predictions - quartic(X)) ** 2, axis=0)
    assert_allclose(found.bias_squared + found.variance, squared_errors)
