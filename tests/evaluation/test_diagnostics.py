import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats import diagnostic, stattools

from chalklab.errors import ChalklabError
from chalklab.evaluation.diagnostics import diagnose
from chalklab.models import KernelSmoother, LinearModel

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (300, 1))
NOISE = RNG.normal(size=300)


def examine(y, X=X, **options):
    return diagnose(LinearModel().fit(X, y, options.get("sample_weight")), X, y, **options)


def test_agrees_with_statsmodels():
    ours, design = examine(NOISE), sm.add_constant(X)
    residuals = sm.OLS(NOISE, design).fit().resid
    assert_allclose(ours.residuals, residuals)
    assert_allclose(ours.normality[1:3], stats.shapiro(residuals))
    assert_allclose(ours.equal_variance[1:3], diagnostic.het_white(residuals, design)[:2])
    assert_allclose(ours.autocorrelation[1:3], diagnostic.acorr_ljungbox(residuals, [10]).iloc[0])
    assert_allclose(ours.autocorrelations, sm.tsa.acf(residuals, nlags=10)[1:])
    assert_allclose(ours.durbin_watson, stattools.durbin_watson(residuals))
    assert np.corrcoef(ours.normal_quantiles, ours.sample_quantiles)[0, 1] > 0.99


def test_many_rows_use_jarque_bera():
    X, y = np.random.default_rng(1).normal(size=(2, 6_000))
    ours = examine(y, X[:, None])
    assert_allclose(ours.normality[1:3], stattools.jarque_bera(ours.residuals)[:2])


@pytest.mark.parametrize(
    ("fault", "y"),
    [
        ("normality", np.exp(NOISE)),
        ("equal_variance", NOISE * (0.3 + X[:, 0] ** 2)),
        ("autocorrelation", NOISE + np.sin(9 * X[:, 0])),
    ],
)
def test_each_fault_is_found(fault, y):
    assert getattr(examine(y, along=X), fault).p_value < 1e-6


def test_white_noise_gives_uniform_p_values():
    found = [examine(y, along=X) for y in np.random.default_rng(1).normal(size=(150, len(X)))]
    for name in ("normality", "equal_variance", "autocorrelation"):
        p_values = [getattr(each, name).p_value for each in found]
        assert stats.kstest(p_values, "uniform").pvalue > 0.001


def test_the_right_weights_restore_equal_variance():
    spread = 0.3 + X[:, 0] ** 2
    found = examine(NOISE * spread, sample_weight=spread**-2)
    assert found.equal_variance.p_value > 0.01
    assert np.abs(found.orthogonality).max() < 1e-14


def test_orthogonality_holds_for_least_squares_on_its_own_rows_only():
    model = LinearModel(2).fit(X, NOISE)
    assert np.abs(diagnose(model, X, NOISE).orthogonality).max() < 1e-14
    assert diagnose(model, X, NOISE + 3 * X[:, 0]).orthogonality[1] > 0.5
    assert diagnose(KernelSmoother().fit(X, NOISE), X, NOISE).orthogonality is None


def test_unit_offset_and_row_order_change_nothing():
    moved = 1.7e9 + 86400 * X[::-1]
    plain, other = examine(NOISE, along=X), examine(1e-12 * NOISE[::-1], moved, along=moved)
    for name in ("normality", "equal_variance", "autocorrelation"):
        assert getattr(other, name).p_value == pytest.approx(getattr(plain, name).p_value)


@pytest.mark.parametrize("x", [X[:, 0], 2000 + X[:, 0], 1.7e9 + 1e3 * X[:, 0]])
def test_an_exact_fit_is_refused(x):
    with pytest.raises(ChalklabError, match="no noise"):
        examine(0.1 + 0.7 * (x - x.mean()), x[:, None])
