"""Coefficients in the columns' own units, and whether their intervals cover."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from chalklab.data.dataset import Dataset
from chalklab.evaluation.comparison import sandwich
from chalklab.evaluation.comparison.effects import effects_of
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import ComparisonSettings


def fitted(table, **settings):
    return effects_of(make_problem(Dataset(table), ComparisonSettings(target="y", **settings)))


def effects(table, **settings):
    return fitted(table, **settings).table.set_index("term")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_every_kind_of_column_has_its_whole_effect_in_its_own_units(random):
    rows = 600
    days = random.integers(3000, size=rows)
    table = pd.DataFrame(
        {
            "area": random.normal(80, 20, rows),
            "lift": random.random(rows) < 0.2,
            "floor": random.choice(["low", "top"], rows, p=[0.3, 0.7]),
            "town": random.choice(["Brno", "Graz", "Łódź"], rows, p=[0.2, 0.5, 0.3]),
            "sold": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    y = 50 * table["area"] + 1000 * table["lift"] + 700 * (table["floor"] == "top")
    y += -400 * (table["town"] == "Brno") + 200 * days / 365.2425 + random.normal(0, 20, rows)
    found = effects(table.assign(y=y))
    expected = {"area": 50, "lift": 1000, "floor = top": 700, "town = Brno": -400, "sold": 200}
    assert found["effect"][list(expected)].to_dict() == pytest.approx(expected, rel=0.02)
    units = ["per 1", "yes against no", "against low", "against Graz", "per year"]
    assert found["unit"][list(expected)].tolist() == units


def test_rare_values_and_gaps_do_not_leak_into_other_effects(random):
    town = np.array(["Brno"] * 100 + ["Graz"] * 80 + [f"village{n}" for n in range(20)])
    x = random.normal(size=200)
    y = 2 * x + (town == "Graz") + 5 * (np.arange(200) >= 180) + random.normal(0, 0.1, 200)
    y[::10] += 3 - 2 * x[::10]
    x[::10] = np.nan
    found = effects(pd.DataFrame({"town": town, "x": x, "y": y}))["effect"]
    expected = {"x": 2, "town = Graz": 1, "town = (any rarer value)": 5}
    expected["x is missing"] = 3 - 2 * np.nanmean(x)
    assert found.to_dict() == pytest.approx(expected, abs=0.06)


def test_independent_rows_get_the_hc2_errors_of_statsmodels(random):
    table = pd.DataFrame(random.normal(size=(80, 2)) * [1, 1000], columns=["a", "b"])
    y = table["a"] * (1 + random.normal(size=80))
    peer = sm.OLS(y, sm.add_constant(table)).fit(cov_type="HC2")
    found = effects(table.assign(y=y))
    np.testing.assert_allclose(found[["effect", "std_error"]].T, [peer.params[1:], peer.bse[1:]])


def test_log_odds_are_those_of_the_positive_class(random):
    x = random.normal(0, 10, 4000)
    is_ill = random.random(4000) < expit(0.1 * x - 1)
    table = pd.DataFrame({"x": x, "y": np.where(is_ill, "ill", "well")})
    peer = sm.Logit(is_ill, sm.add_constant(x)).fit(disp=0)
    for positive, sign in [(None, 1), ("well", -1)]:
        found = effects(table, positive=positive).loc["x"]
        assert found["class"] == (positive or "ill")
        np.testing.assert_allclose(sorted(sign * found[["low", "high"]]), peer.conf_int()[1], 0.01)


def test_a_category_that_is_never_positive_gets_firths_finite_estimate():
    x = np.repeat([0.0, 1.0], [30, 10])
    y = np.r_[np.arange(30) < 12, np.zeros(10)]
    design = sandwich.SampleDesign(np.arange(40), np.ones(40), np.ones(40))
    found = sandwich.logistic(np.c_[np.ones(40), x], y, design)
    # For a 2×2 table, Firth's method adds a half to each cell.
    assert found.values[1] == pytest.approx(np.log(0.5 / 10.5 / (12.5 / 18.5)), abs=0.01)
    assert found.errors[1] > 1


def test_a_column_that_repeats_another_is_left_out_unless_the_difference_matters(random):
    minutes, extra = random.normal(100, 30, 300), random.normal(0, 0.01, 300)
    table = pd.DataFrame({"minutes": minutes, "charge": 0.2 * minutes + extra})
    found = effects(table.assign(y=minutes + random.normal(0, 30, 300)))
    assert found["effect"].tolist() == pytest.approx([1, np.nan], abs=0.15, nan_ok=True)
    assert found["note"].tolist() == ["", "follows from other columns"]
    found = effects(table.assign(y=100 * extra + random.normal(0, 0.1, 300)))
    assert found["effect"].tolist() == pytest.approx([-20, 100], rel=0.02)


def test_an_effect_that_rests_on_one_group_has_no_interval(random):
    site = np.arange(120) // 10
    table = pd.DataFrame({"site": site, "first": site == 0, "x": random.normal(size=120)})
    found = effects(table.assign(y=random.normal(size=120)), group="site")
    assert found["low"].isna().to_dict() == {"first": True, "x": False}
    assert found["note"].tolist() == ["rests on one row or group", ""]


@pytest.mark.parametrize("classifies", [False, True])
def test_more_columns_than_rows_give_estimates_without_intervals(random, classifies):
    table = pd.DataFrame(random.normal(size=(60, 80))).add_prefix("x")
    score = table["x7"] + table["x8"] / 2
    found = fitted(table.assign(y=score > 0.5 if classifies else score))
    assert found.penalised
    assert found.table["low"].isna().all()
    assert found.table["term"][found.table["effect"].idxmax()] == "x7"


def uneven_noise(random):
    x = random.normal(size=50)
    return x, x + np.abs(x) * random.normal(size=50), np.arange(50)


def a_small_noisy_category(random):
    x = (np.arange(60) < 6).astype(float)
    return x, x + (1 + 3 * x) * random.normal(size=60), np.arange(60)


def few_unequal_groups(random):
    groups = np.arange(10).repeat(random.integers(2, 30, 10))
    x = random.normal(size=10)[groups]
    return x, x + random.normal(size=10)[groups] + random.normal(size=len(x)), groups


def rare_events(random):
    x = random.normal(size=150)
    return x, random.random(150) < expit(x - 2.5), np.arange(150)


def copied_events(random):
    x, groups = random.normal(size=60), np.arange(60).repeat(3)
    return x[groups], (random.random(60) < expit(x))[groups], groups


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw", [uneven_noise, a_small_noisy_category, few_unequal_groups, rare_events, copied_events]
)
def test_intervals_cover_as_they_say(draw, random):
    def covers():
        x, y, clusters = draw(random)
        fit = sandwich.logistic if y.dtype == bool else sandwich.linear
        ones = np.ones(len(y))
        found = fit(np.c_[ones, x], y.astype(float), sandwich.SampleDesign(clusters, ones, ones))
        return abs(found.values[1] - 1) < found.margins[1]

    assert 0.91 <= np.mean([covers() for _ in range(500)]) <= 0.98
