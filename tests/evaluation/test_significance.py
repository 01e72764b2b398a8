import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from chalklab.errors import ChalklabError
from chalklab.evaluation.significance import f_test, likelihood_ratio_test, t_test
from chalklab.models import LinearModel
from chalklab.models.linear_refits import fit_quietly

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = 0.3 * X[:, 1] + RNG.normal(size=40)
WEIGHTS = RNG.uniform(0.5, 2, 40)
x = X[:, :1]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_agree_with_statsmodels(weights):
    small, large = (
        sm.WLS(Y, sm.add_constant(columns), 1 if weights is None else weights).fit()
        for columns in (x, X)
    )
    problem = LinearModel(), LinearModel(), X, Y
    f = f_test(*problem, X_small=x, sample_weight=weights)
    assert_allclose([f.statistic, f.p_value, f.df[0]], large.compare_f_test(small))
    ratio = likelihood_ratio_test(*problem, X_small=x, sample_weight=weights)
    assert_allclose([ratio.statistic, ratio.p_value, *ratio.df], large.compare_lr_test(small))
    t = t_test(LinearModel().fit(X, Y, weights), "x2")
    assert_allclose([t.statistic, t.p_value, *t.df], [large.tvalues[2], large.pvalues[2], 36])


def test_with_known_sigma_the_ratio_is_the_square_of_z():
    small, large = LinearModel(sigma=1).fit(x, Y), LinearModel(sine=100, sigma=1).fit(x, Y)
    ratio, z = likelihood_ratio_test(small, large, x, Y), t_test(large, "sin(100·x)")
    assert_allclose([ratio.statistic, ratio.p_value], [z.statistic**2, z.p_value])


def test_p_values_are_uniform_under_the_null():
    samples = np.random.default_rng(1).normal(size=(300, 40))
    p_values = [f_test(LinearModel(1), LinearModel(3), x, y).p_value for y in samples]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_offset_and_unit_change_nothing():
    models = LinearModel(1), LinearModel(4)
    moved = f_test(*models, 1.7e9 + 86400 * x, Y * 1e-9)
    assert moved.p_value == pytest.approx(f_test(*models, x, Y).p_value)


def test_a_collinear_column_adds_no_freedom():
    padded = np.column_stack([X, X[:, 0] - X[:, 1]])
    found, plain = (f_test(LinearModel(0), LinearModel(), data, Y) for data in (padded, X))
    assert (found.df, found.p_value) == (plain.df, pytest.approx(plain.p_value))


@pytest.mark.parametrize("test", [f_test, likelihood_ratio_test])
@pytest.mark.parametrize(
    ("small", "large", "options", "message"),
    [
        (LinearModel(1), LinearModel(2).fit(x[1:], Y[1:]), {}, "same rows"),
        (LinearModel(1).fit(x, Y[::-1]), LinearModel(2), {}, "same rows"),
        (LinearModel(1), LinearModel(2), {"X_small": x[1:]}, "different rows: 39 and 40"),
        (LinearModel(2), LinearModel(1), {}, "not nested"),
        (LinearModel(sine=100), LinearModel(5), {}, "not nested"),
        (LinearModel(1), LinearModel(2), {"X_small": x[::-1]}, "not nested"),
        (LinearModel(1), LinearModel(1), {}, "adds nothing"),
        (LinearModel(1), LinearModel(2, l2=1.0), {}, "penalty"),
    ],
)
def test_invalid_comparisons_are_refused(test, small, large, options, message):
    with pytest.raises(ChalklabError, match=message):
        test(small, large, x, Y, **options)


def test_undefined_tests_say_why():
    with pytest.raises(ChalklabError, match="No residual degrees"):
        t_test(fit_quietly(LinearModel(), [[0], [1]], [1, 3]), 1)
    with pytest.raises(ChalklabError, match="no residual freedom"):
        f_test(LinearModel(0), LinearModel(1), [[0], [1]], [1, 3])
    with pytest.raises(ChalklabError, match="Both models fit exactly"):
        f_test(LinearModel(1), LinearModel(2), x, 0.1 + 0.3 * x[:, 0])
    with pytest.raises(ChalklabError, match="Did you mean 'intercept'"):
        t_test(LinearModel().fit(x, Y), "intercep")
    assert f_test(LinearModel(0), LinearModel(1), [[0], [1], [2]], [1, 3, 5]).p_value < 1e-12
