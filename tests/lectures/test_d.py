"""Lecture D's numbers against statsmodels, NumPy and formulas, and the branches of its prose."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lecture(chapter):
    return chapter("D")


def values(lecture, item):
    return lecture.findings[item]["values"]


def sample(lecture, name):
    table = pd.read_parquet(lecture.root / f"build/data/{name}.parquet")
    return table.x.to_numpy(), table.y.to_numpy()


def sine_reference(lecture, terms):
    x, y = sample(lecture, "sine")
    return sm.OLS(y, np.column_stack([np.ones(len(x)), x, np.sin(100 * x)])[:, :terms]).fit()


def statuses(lecture):
    return {name: each["status"] for name, each in lecture.claims.items() if "sine." in name}


def test_every_item_run_and_figure_is_shown(lecture):
    assert not [name for name, found in lecture.findings.items() if "left_out" in found]
    assert 'id="experiments"' not in lecture.html
    for found in lecture.findings.values():
        for name in found["figures"]:
            assert lecture.html.count(f'download="{name}.svg"') == 1


def test_the_printed_values_hold(lecture):
    found = statuses(lecture)
    assert found.pop("sine.constant_error") == "reproduced"
    assert list(found.values()) == ["consistent"] * 9


def test_the_replications_follow_the_known_distributions(lecture):
    # With σ = 1, the RSS of the true model is χ² on 97 degrees, and the mean is N(2, 0.1²).
    tails = [0.0005, 0.9995]
    claims = lecture.claims
    assert claims["sine.full_rss"]["interval"] == pytest.approx(stats.chi2.ppf(tails, 97), rel=0.08)
    means = stats.norm.ppf(tails, 2, 0.1)
    assert claims["sine.constant_parameter"]["interval"] == pytest.approx(means, abs=0.06)


def test_fits_agree_with_statsmodels(lecture):
    found = values(lecture, "sine_fits")
    for fit, terms in zip(found["fits"], (3, 2, 1), strict=True):
        reference = sine_reference(lecture, terms)
        assert fit["params"] == pytest.approx(reference.params)
        assert fit["errors"] == pytest.approx(np.diag(reference.normalized_cov_params) ** 0.5)
        assert fit["rss"] == pytest.approx(reference.ssr)
    assert found["estimated"]["errors"] == pytest.approx(sine_reference(lecture, 3).bse)


def test_term_tests_agree_with_statsmodels(lecture):
    found = values(lecture, "term_tests")
    full, constant = sine_reference(lecture, 3), sine_reference(lecture, 1)
    assert [term["p_value"] for term in found["terms"]] == pytest.approx(full.pvalues)
    assert [term["truth"] for term in found["terms"]] == pytest.approx([2, 0, 0.05])
    widest = found["nested"][-1]
    assert widest["f"]["p_value"] == pytest.approx(full.compare_f_test(constant)[1])
    assert widest["ratio"]["p_value"] == pytest.approx(stats.chi2.sf(constant.ssr - full.ssr, 2))
    prefers = any(pair["f"]["p_value"] < 0.05 for pair in found["nested"])
    assert ("an F-test prefers" in lecture.prose) == prefers


def test_the_wave_is_found_as_often_as_the_noncentral_t_says(lecture):
    found, limit = values(lecture, "detection"), stats.t.ppf(0.975, 97)
    statistic = stats.nct(97, 0.05 / (2 / 100) ** 0.5)
    # The standard error of a share of 6% in 4,000 replications is 0.4%.
    assert found["power"] == pytest.approx(statistic.sf(limit) + statistic.cdf(-limit), abs=0.012)
    assert found["ours"] == pytest.approx(sine_reference(lecture, 3).params[-1])
    assert "cannot be detected in so few points" in lecture.prose


def test_autocorrelation_is_measured_along_x(lecture):
    x, _ = sample(lecture, "sine")
    reference = sm.stats.acorr_ljungbox(sine_reference(lecture, 3).resid[x.argsort()], [10])
    found = values(lecture, "white_noise")
    assert found["sine"]["tests"][2]["p_value"] == pytest.approx(reference.lb_pvalue.item())
    assert found["underfit"]["tests"][2]["p_value"] < 0.05


def test_polynomials_agree_with_numpy(lecture):
    x, y = sample(lecture, "quartic")
    truth = 7 * x**4 - 0.5 * x**2 - 2 * x
    errors, parts = values(lecture, "errors_by_degree"), values(lecture, "bias_and_variance")
    for at, fit in enumerate(values(lecture, "polynomial_fits")["fits"]):
        params, covariance = np.polyfit(x, y, at + 1, cov="unscaled")
        assert fit["params"] == pytest.approx(params[::-1], abs=1e-7)
        assert np.array(fit["covariance"]) == pytest.approx(covariance[::-1, ::-1], abs=1e-7)
        fitted = np.polyval(params, x)
        assert errors["unbiased"][at] == pytest.approx(np.sum((y - fitted) ** 2) / (20 - at - 2))
        assert errors["distance"][at] == pytest.approx(np.mean((truth - fitted) ** 2))
        mean_fit = np.polyval(np.polyfit(x, truth, at + 1), x)
        assert parts["bias"][at] == pytest.approx(np.mean((truth - mean_fit) ** 2), abs=1e-9)


def test_erratum_10_inflates_the_fresh_error(lecture):
    lectured = values(lecture, "fresh_divisor")["lectured"]
    factors = np.divide(lectured["fresh"], values(lecture, "errors_by_degree")["fresh"])
    assert factors == pytest.approx([20 / (20 - degree - 1) for degree in range(1, 10)])


def test_simulation_and_closed_form_agree(lecture):
    found = values(lecture, "bias_and_variance")
    assert found["variance"] == pytest.approx(np.arange(2, 11) / 20)  # σ² p / n
    # The largest standard error of a simulated variance is √(2 / (p · replications)) = 2.2%.
    assert found["simulated_variance"] == pytest.approx(found["variance"], rel=0.09)
    assert found["mean_loss"] == pytest.approx(found["expected"], rel=0.03)
    assert found["best"] == 4


def test_smoothers_average_and_lose_freedom_as_they_widen(lecture):
    smoothers = values(lecture, "smoother_weights")["smoothers"]
    assert [each["sum"] for each in smoothers] == pytest.approx([1] * 5)
    assert [each["freedom"] for each in smoothers] == pytest.approx([5] * 5, abs=0.25)
    freedoms = [fit["freedom"] for fit in values(lecture, "bandwidths")["sine"]["fits"]]
    assert freedoms == sorted(freedoms, reverse=True)


def test_validation_matches_refitting(lecture):
    x, y = sample(lecture, "quartic")
    misses = [
        y[row] - np.polyval(np.polyfit(np.delete(x, row), np.delete(y, row), 4), x[row])
        for row in range(len(x))
    ]
    found = values(lecture, "cross_validation")["errors"]["leave-one-out"]
    assert found[3] == pytest.approx(np.mean(np.square(misses)))
    corrected = values(lecture, "resampled_errors")["variance"]["corrected"]
    assert corrected == pytest.approx(sample(lecture, "sine")[1].var(ddof=1))


def test_variance_falls_as_one_over_n(lecture):
    found = values(lecture, "growing_sample")
    # The sine's mean square is ½, so its coefficient has variance 2σ²/N.
    assert np.multiply(found["variances"], found["sizes"])[2:] == pytest.approx([2] * 5, rel=0.1)
    assert found["significant_from"] is not None


def test_other_settings_change_the_prose_and_only_their_own_claims(chapter):
    changed = chapter(
        "D",
        params={
            "seed": 1,
            "sine_linear": {"model": {"sigma": None}},
            "quartic_polynomial": {"model": {"degree": 4, "l2": 1.0}},
        },
    )
    unchecked = {name for name, status in statuses(changed).items() if status == "not checked"}
    assert unchecked == {"sine.full_errors", "sine.line_errors", "sine.constant_error"}
    assert "No F-test prefers" in changed.prose
    assert "with σ estimated in both tests" in changed.prose
    assert "model.l2" in changed.findings["bias_and_variance"]["left_out"]


def test_models_that_are_no_longer_nested_are_not_compared(chapter):
    changed = chapter("D", params={"sine_linear": {"model": {"degree": 0}}})
    pairs = [(pair["small"], pair["large"]) for pair in values(changed, "term_tests")["nested"]]
    assert pairs == [("1", "1, x"), ("1", "1, sin(100·x)")]
