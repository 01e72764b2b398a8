import numpy as np
import pandas as pd
import pytest

from chalklab.errors import SettingError
from chalklab.prediction.intervals import calibrate, half_widths, quantile

ROLES = {"a": "number", "b": "number", "town": "category", "day": "date"}
NOISE = {
    "even": lambda rows: np.ones(len(rows)),
    "with the prediction": lambda rows: 0.1 + rows["a"],
    "with another column": lambda rows: np.exp(rows["b"].fillna(0)),
    "at both ends": lambda rows: 0.1 + abs(rows["a"] - 0.5),
    "in a category": lambda rows: np.where(rows["town"] == "C", 5, 1),
    "in a gap": lambda rows: np.where(rows["b"].isna(), 5, 1),
    "over time": lambda rows: rows["day"].dt.day_of_year / 100,
}


def sample(random, count, noise, spare=0):
    rows = pd.DataFrame(
        {
            "a": random.random(count),
            "b": np.where(random.random(count) < 1 / 3, np.nan, random.normal(size=count)),
            "town": random.choice(list("ABC"), count),
            "day": np.datetime64("2024-01-01") + random.integers(0, 360, count).astype("m8[D]"),
        }
        | {f"spare {n}": random.normal(size=count) for n in range(spare)}
    )
    predicted, deviation = 10 * rows["a"].to_numpy(), np.asarray(noise(rows))
    return rows, predicted + deviation * random.standard_t(5, count), predicted, deviation


@pytest.mark.parametrize("name", NOISE)
def test_coverage_holds_overall_and_in_the_noisiest_third(name):
    random = np.random.default_rng(0)
    rows, actual, predicted, _ = sample(random, 1500, NOISE[name], spare=12)
    calibration = calibrate(rows, dict.fromkeys(rows, "number") | ROLES, actual, predicted)
    rows, actual, predicted, deviation = sample(random, 6000, NOISE[name], spare=12)
    errors = np.abs(actual - predicted)
    for level in (0.5, 0.8, 0.9):
        is_held = errors <= half_widths(calibration, level, rows, predicted)
        assert is_held.mean() == pytest.approx(level, abs=0.03)
    assert is_held[np.argsort(deviation)[-2000:]].mean() > 0.83


def test_a_calm_last_period_does_not_narrow_the_intervals():
    random, periods = np.random.default_rng(0), np.arange(600) // 30
    rows, roles = pd.DataFrame({"day": np.arange(600.0)}), {"day": "number"}
    widths = []
    for _ in range(40):
        errors = random.normal(size=20)[periods] + random.normal(0, 0.3, 600)
        calibration = calibrate(rows, roles, errors, 0 * errors, clusters=periods)
        widths += list(half_widths(calibration, 0.9, rows[-1:] + 30, np.zeros(1)))
    later = abs(random.normal(0, np.hypot(1, 0.3), (1000, 1)))
    assert np.mean(later <= widths) > 0.84  # 0.77 if each row counts alone


def test_few_rows_give_the_conformal_order_statistic():
    errors = np.arange(1.0, 20)
    calibration = calibrate(pd.DataFrame(index=range(19)), {}, errors, np.zeros(19))
    assert not calibration["terms"]
    # The 18th of 19, give or take the mean error of the folds that scale it.
    assert quantile(calibration, 0.9) == pytest.approx(18, rel=0.05)
    assert quantile(calibration, 0.86) == quantile(calibration, 0.9) < quantile(calibration, 0.95)
    with pytest.raises(SettingError, match=r"at most 0\.95 .* 19 held-out"):
        quantile(calibration, 0.96)


@pytest.mark.parametrize("errors", [[0] * 40, [0] * 39 + [1], [1e50] + [1e-9] * 39, [3]])
def test_odd_errors_give_finite_widths(errors):
    count, roles = len(errors), {"x": "number", "same": "number", "gap": "number"}
    rows = pd.DataFrame({"x": np.arange(count), "same": 1.0, "gap": np.nan})
    calibration = calibrate(rows, roles, np.array(errors, float), np.zeros(count))
    assert np.isfinite(half_widths(calibration, 0.5, rows * 1e9, np.zeros(count))).all()


@pytest.mark.parametrize(("rate", "level"), [(0.06, 0.9), (0.5, 0.8), (30, 0.95)])
def test_intervals_for_counts_cover_the_riskiest_fifth(rate, level):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.normal(size=24_000)})
    means = rate * np.exp(0.7 * rows["x"].to_numpy())
    counts = random.poisson(means).astype(float)
    calibration = calibrate(rows[:4000], {"x": "number"}, counts[:4000], means[:4000], counts=True)
    is_held = (abs(counts - means) <= half_widths(calibration, level, rows, means))[4000:]
    assert level - 0.02 < is_held.mean() < level + 0.05
    assert is_held[np.argsort(means[4000:])[-4000:]].mean() > level - 0.03


def test_a_frequency_counts_as_repeated_rows_and_a_weight_covers_its_population():
    random = np.random.default_rng(0)
    times, errors = random.integers(0, 9, 200), random.normal(size=200)
    errors *= np.where(times > 6, 4, 1)  # the heavy rows err most
    weighted = calibrate(pd.DataFrame(index=range(200)), {}, errors, np.zeros(200), times * 1.0)
    repeated = np.repeat(errors, times)
    plain = calibrate(pd.DataFrame(index=range(times.sum())), {}, repeated, 0 * repeated)
    assert weighted["ranks"] == plain["ranks"]
    for level in (0.5, 0.9):
        assert quantile(weighted, level) == pytest.approx(quantile(plain, level), rel=0.05)

    rows, actual, predicted, _ = sample(random, 12_000, NOISE["in a category"])
    weights = np.where(np.abs(actual - predicted) > 2, 3.0, 0.6)  # by what no column shows
    part = slice(3000)
    scaled = weights[part] * weights[part].sum() / np.sum(weights[part] ** 2)
    calibration = calibrate(rows[part], ROLES, actual[part], predicted[part], scaled)
    is_held = np.abs(actual - predicted) <= half_widths(calibration, 0.9, rows, predicted)
    assert np.average(is_held[3000:], weights=weights[3000:]) == pytest.approx(0.9, abs=0.02)
