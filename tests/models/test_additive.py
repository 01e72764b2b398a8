"""The additive models, on tables whose true effects are known."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import expit, rel_entr, softmax

from chalklab.errors import ChalklabError
from chalklab.models import AdditiveClassifier, AdditiveRegressor, load_model, save_model
from chalklab.models.losses import POWERS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rmse(a, b):
    return np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2))


def by_name(model):
    return {term.name: term for term in model.terms()}


def mixed_table(rng, rows=400):
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 20_000, rows), "h")
    return pd.DataFrame(
        {
            "dose": np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(0, 6, rows)),
            "town": rng.choice(["Brno", "Łódź", "Oslo", None], rows),
            "when": when.where(rng.random(rows) > 0.05),
            "wait": pd.to_timedelta(rng.uniform(0, 90, rows), "min"),
            "smokes": rng.random(rows) < 0.3,
            "empty": np.nan,
            "remark": [" ".join(rng.choice(list("abcdefgh"), 6)) for _ in range(rows)],
        }
    )


def mixed_score(X):
    evening = np.cos((X["when"].dt.hour - 18) * np.pi / 12).fillna(0)
    return np.sin(X["dose"]).fillna(2) + evening + 2 * (X["town"] == "Oslo") * (1 + X["smokes"])


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(1)
    X = mixed_table(rng)
    return X, AdditiveRegressor().fit(X, mixed_score(X) + rng.normal(0, 0.2, len(X)))


def test_learns_from_mixed_columns_with_gaps(mixed, rng):
    new = mixed_table(rng)
    assert rmse(mixed[1].predict(new), mixed_score(new)) < 0.15  # the noise is 0.2


def test_terms_are_in_the_columns_own_units(mixed):
    terms = by_name(mixed[1])
    dose, clock, pair = terms["dose"], terms["when (time of day)"], terms["town × smokes"]
    assert (dose.kind, terms["town"].kind, pair.kind) == ("curve", "bars", "map")
    assert dose.scales[0].values[dose.effect.argmax()] == pytest.approx(np.pi / 2, abs=0.3)
    assert dose.missing[0] - dose.effect.max() == pytest.approx(1, abs=0.2)
    assert (clock.scales[0].values[clock.effect.argmax()], clock.scales[0].unit) == (18, "hour")
    assert terms["town"].scales[0].values == [None, "Brno", "Oslo", "Łódź"]
    assert terms["when"].scales[0].values[0].year == 2021
    assert isinstance(terms["when"].scales[0].values[0], datetime)
    assert pair.effect.shape == pair.low.shape == (4, 2)
    assert next(iter(terms)) == "town"
    assert not {"remark", "empty"} & terms.keys()


def test_contributions_add_up_and_match_the_terms(mixed):
    X, model = mixed
    parts, dose = model.contributions(X), by_name(model)["dose"]
    assert_allclose(parts.sum(axis=1) + model.intercept_, model.predict(X))
    assert set(parts) == by_name(model).keys()
    read_off = np.interp(X["dose"], dose.scales[0].values, dose.effect)
    assert_allclose(parts["dose"], np.where(X["dose"].isna(), dose.missing[0], read_off))
    assert dose.importance == pytest.approx(parts["dose"].std(ddof=0))


def test_finds_columns_by_name_and_survives_saving(mixed, tmp_path):
    X, model = mixed
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.predict(X[X.columns[::-1]].assign(more=1)).tolist() == model.predict(X).tolist()
    assert loaded.terms()[0].high.tolist() == model.terms()[0].high.tolist()
    assert np.isfinite(loaded.predict(X.assign(town="Rome", smokes=np.nan))).all()
    with pytest.raises(ChalklabError, match="'dose'"):
        loaded.predict(X.drop(columns="dose"))


def test_each_term_finds_its_own_smoothness(rng):
    X = rng.uniform(0, 1, (1000, 3))
    truths = [np.sin(25 * X[:, 0]), 3 * X[:, 1], 0 * X[:, 2]]
    model = AdditiveRegressor().fit(X, sum(truths) + rng.normal(0, 0.3, 1000))
    parts = model.contributions(X)
    errors = [rmse(parts[f"x{at}"], each - each.mean()) for at, each in enumerate(truths)]
    assert errors[0] < 0.1
    assert max(errors[1:]) < 0.04  # as many harmonics as the first needs would give 0.05


def test_bands_cover_the_truth_about_95_times_in_100(rng):
    covered = []
    for _ in range(30):
        x = rng.uniform(0, 6, 200)
        (term,) = AdditiveRegressor().fit(x[:, None], np.sin(x) + rng.normal(0, 0.5, 200)).terms()
        truth = np.sin(term.scales[0].values) - np.sin(x).mean()
        covered.append(np.mean((term.low <= truth) & (truth <= term.high)))
    assert 0.9 < np.mean(covered) < 0.995


def test_finds_the_pair_that_matters(rng):
    X = rng.normal(size=(600, 6))
    y = X[:, 1] * X[:, 4] + rng.normal(0, 0.3, 600)
    model = AdditiveRegressor().fit(X[:400], y[:400])
    assert model.terms()[0].columns == ("x1", "x4")
    assert rmse(model.predict(X[400:]), y[400:]) < 0.36
    assert {term.kind for term in AdditiveRegressor(max_pairs=0).fit(X, y).terms()} == {"curve"}


def test_takes_logarithms_only_where_effects_multiply(rng):
    X = rng.uniform(0, 1, (500, 4))
    y = np.exp(X.sum(axis=1) + rng.normal(0, 0.4, 500))
    model = AdditiveRegressor().fit(X, y)
    scores = model.contributions(X).sum(axis=1) + model.intercept_
    assert model.scale_ == "log target"
    assert_allclose(model.predict(X), np.exp(np.minimum(scores, model.ceiling_)))
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.02)  # a median is 8% lower
    assert AdditiveRegressor().fit(X, X.sum(axis=1) + rng.random(500) / 5).scale_ == "target"
    with pytest.raises(ChalklabError, match="below 0"):
        AdditiveRegressor(log_target=True).fit(X, y - 5)


@pytest.mark.parametrize("noise", ["symmetric", "skewed", "multiplying"])
def test_absolute_error_finds_the_median_under_heavy_tails(rng, noise):
    X = rng.uniform(-2, 2, (1500, 3))
    median = 2 * np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
    y = median + rng.standard_cauchy(1500)
    if noise == "skewed":
        y = median + rng.pareto(1, 1500) - 1
    elif noise == "multiplying":
        median = np.exp(median / 3)
        y = median * (1 + rng.pareto(1, 1500)) / 2
    errors = AdditiveRegressor(loss="absolute_error").fit(X, y).predict(X) - median
    assert np.abs(errors).mean() < median.std() / 6


def test_absolute_error_is_not_held_at_the_commonest_target():
    group = np.arange(400) % 4
    y = np.where(group == 0, 100.0, 0)
    model = AdditiveRegressor(loss="absolute_error").fit(pd.DataFrame({"g": group.astype(str)}), y)
    assert_allclose(model.predict(pd.DataFrame({"g": ["0", "1"]})), [100, 0], atol=1)


def test_counts_with_zeros_can_take_logarithms(rng):
    X = rng.uniform(-1, 1, (1000, 5))
    mean = np.exp(2 + X.sum(axis=1))
    y = rng.poisson(mean)
    model = AdditiveRegressor().fit(X, y)
    assert (y.min(), model.scale_) == (0, "log target")
    assert model.predict(X).min() >= 0
    assert rmse(model.predict(X), mean) < mean.std() / 3


@pytest.mark.parametrize(("name", "start", "length"), [("start_hour", 0, 24), ("Month", 1, 12)])
def test_hours_and_months_wrap_round(rng, name, start, length):
    def truth(x):
        return np.sin(2 * np.pi * (x - start) / length)

    x = start + rng.uniform(0, 0.85 * length, 400)  # the end of the cycle is never seen
    model = AdditiveRegressor().fit(pd.DataFrame({name: x}), truth(x) + rng.normal(0, 0.1, 400))
    end = start + 0.99 * length
    assert model.predict(pd.DataFrame({name: [end]}))[0] == pytest.approx(truth(end), abs=0.2)


def test_a_dose_that_counts_like_months_keeps_its_line(rng):
    x = np.arange(240.0) % 12 + 1
    model = AdditiveRegressor().fit(x[:, None], x + rng.normal(0, 1, 240) - 5)
    assert_allclose(model.predict([[1], [12]]), [-4, 7], atol=0.4)


@pytest.mark.parametrize(("codes", "rows"), [(12, 160), (150, 1500)])
def test_a_number_that_is_a_code_gets_a_bar_for_each_value(rng, codes, rows):
    values, effects = rng.choice(90_000, codes, replace=False), rng.normal(0, 8, codes)
    which = rng.integers(0, codes, 2 * rows)
    X = pd.DataFrame({"zip": values[which], "other": rng.normal(size=2 * rows)})
    y = effects[which] + rng.normal(size=2 * rows)
    model = AdditiveRegressor().fit(X[:rows], y[:rows])
    assert rmse(model.predict(X[rows:]), y[rows:]) < 1.2
    assert model.terms()[0].kind == "bars"


def test_extrapolates_a_little_way_and_then_stays_level(rng):
    x = rng.uniform(0, 10, 200)
    model = AdditiveRegressor().fit(x[:, None], 2 * x - 5 + rng.normal(0, 0.1, 200))
    assert_allclose(model.predict([[12], [1e9], [-1e9]]), [19, 25, -15], atol=0.3)


def test_one_outlying_cell_does_not_spoil_a_curve(rng):
    X = rng.uniform(0, 10, (400, 2))
    y = X.sum(axis=1) + rng.normal(0, 0.5, 400) - 10
    X[0, 0] = 1e7
    model = AdditiveRegressor().fit(X[:300], y[:300])
    assert rmse(model.predict(X[300:]), y[300:]) < 0.6


@pytest.mark.parametrize("X", [np.ones((5, 2)), np.full((5, 1), np.nan)], ids=["constant", "empty"])
def test_without_information_it_gives_the_mean(X):
    assert_allclose(AdditiveRegressor().fit(X, [1, 2, 3, 4, 5]).predict(X), 3, rtol=0.01)
    assert_allclose(AdditiveRegressor().fit(np.eye(5), [7] * 5).predict(np.eye(5)), 7)
    assert_allclose(AdditiveRegressor(loss="absolute_error").fit(X, [7] * 5).predict(X), 7)
    assert_allclose(AdditiveClassifier().fit(X, list("aabbb")).predict_proba(X)[:, 0], 0.4, 0.01)


def test_two_classes_have_log_odds(rng):
    X = rng.uniform(-2, 2, (2000, 3))
    p = expit(2 * np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] - 1)
    model = AdditiveClassifier().fit(X, np.where(rng.random(2000) < p, "yes", "no"))
    scores = model.contributions(X).sum(axis=1) + model.intercept_
    assert model.scale_ == "log odds"
    assert_allclose(expit(scores), model.predict_proba(X)[:, 1])
    assert rmse(expit(scores), p) < 0.06


def test_more_classes_have_a_score_each(rng):
    X = rng.uniform(-2, 2, (1500, 2))
    p = softmax(np.column_stack([X[:, 0] ** 2 - 1, 2 * X[:, 1], 0 * X[:, 0]]), axis=1)
    y = np.array(list("abc"))[(rng.random((1500, 1)) > p.cumsum(axis=1)).sum(axis=1)]
    model = AdditiveClassifier().fit(X, y)
    parts = model.contributions(X)
    scores = np.column_stack([parts[label].sum(axis=1) for label in "abc"]) + model.intercept_
    assert_allclose(scores, model.decision_function(X))
    assert rmse(model.predict_proba(X), p) < 0.04
    assert [term.label for term in model.terms()[:3]] == ["a", "b", "c"]


@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_do_not_throw_the_fit_off(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 3))
    p = softmax(np.outer(X[:, 0], [-6, -3, -1, 1, 3, 6]) - [10, 3, 0, 0, 3, 10], axis=1)
    y = (rng.random((2000, 1)) > p.cumsum(axis=1)).sum(axis=1)
    found = AdditiveClassifier().fit(X, y).predict_proba(X)
    assert rel_entr(p, found).sum(axis=1).mean() < 0.02  # the right 10 parameters would give 0.003


@pytest.mark.slow
@pytest.mark.parametrize("kind", [AdditiveRegressor, AdditiveClassifier])
def test_many_rows_all_count_and_threads_change_no_byte(kind, rng, tmp_path, monkeypatch):
    rows = 40_000
    X = pd.DataFrame({"x": rng.normal(size=rows), "shop": rng.integers(0, 60, rows).astype(str)})
    effects = rng.normal(size=60)
    truth = np.sin(X["x"]) + effects[X["shop"].astype(int)]
    y = truth + rng.logistic(size=rows)
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        model = kind().fit(X, y if kind is AdditiveRegressor else y > 0)
        save_model(model, tmp_path / threads)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    # 65 coefficients from all rows err by about 0.075 or 0.095; from the sample, by 0.12 or 0.15.
    scores = model.contributions(X).sum(axis=1) + model.intercept_
    assert rmse(scores, truth) < (0.1 if kind is AdditiveRegressor else 0.125)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_rate_ratios_agree_with_statsmodels_and_predictions_add_up(rng, loss):
    rows = 3000
    X = pd.DataFrame({"area": rng.choice(list("abc"), rows), "urban": rng.random(rows) < 0.4})
    rate = np.exp(X["area"].map({"a": 0, "b": 0.6, "c": -0.5}) + 0.8 * X["urban"]).to_numpy()
    exposure = rng.uniform(0.2, 3, rows)
    counts = rng.poisson(rate * exposure)
    total = {"poisson": counts, "gamma": rng.gamma(exposure, rate), "tweedie": rng.gamma(counts, 1)}
    y, weights = total[loss] / exposure, exposure / exposure.mean()
    model = AdditiveRegressor(max_pairs=0, loss=loss).fit(X, y, sample_weight=weights)
    family = sm.families.Tweedie(var_power=POWERS[loss])
    theirs = smf.glm("y ~ area + urban", X.assign(y=y), family=family, var_weights=weights).fit()
    area, urban = by_name(model)["area"], by_name(model)["urban"]
    ours = [*(area.effect[1:] - area.effect[0]), *np.diff(urban.effect)]
    assert model.scale_ == "log target"
    assert (np.abs(ours - theirs.params[1:]) < theirs.bse[1:] / 4).all()
    assert np.sum(urban.high - urban.effect) == pytest.approx(1.96 * theirs.bse.iloc[-1], rel=0.15)
    assert model.predict(X) @ exposure == pytest.approx(total[loss].sum(), rel=0.01)


def test_means_hold_in_each_group_where_the_spread_differs(rng):
    """Fitting logarithms would find the groups alike, as their medians are."""
    X = pd.DataFrame({"risky": np.arange(4000) % 2 == 1, "size": rng.uniform(0, 3, 4000)})
    y = np.exp(X["size"] + rng.normal(0, np.where(X["risky"], 1.2, 0.2)))
    predicted = pd.Series(AdditiveRegressor(log_target=True).fit(X, y).predict(X))
    assert_allclose(predicted.groupby(X["risky"]).sum(), y.groupby(X["risky"]).sum(), rtol=0.04)


def test_a_target_without_noise_is_fitted_closely_under_the_log_link(rng):
    X = rng.uniform(0, 2, (600, 2))
    y = np.exp(2 * X[:, 0] - X[:, 1])
    for loss in "poisson", "gamma":
        assert np.median(np.abs(AdditiveRegressor(loss=loss).fit(X, y).predict(X) / y - 1)) < 0.005


def test_a_loss_refuses_a_target_that_it_cannot_measure():
    for loss, y in ("gamma", [0, 1, 2]), ("poisson", [-1, 1, 2]), ("tweedie", [0, 0, 0]):
        with pytest.raises(ChalklabError, match=loss):
            AdditiveRegressor(loss=loss).fit(np.eye(3), y)


@pytest.mark.parametrize("scale", [1, 0.73, 1e6])
def test_a_cross_table_gives_the_log_odds_of_its_cases(scale):
    X = pd.DataFrame({"sex": list("ffmm") * 2, "deck": list("aaaabbbb")})
    y, counts = ["lived", "died"] * 4, np.array([300, 100, 100, 300, 200, 200, 40, 360])
    model = AdditiveClassifier(max_pairs=0).fit(X, y, sample_weight=counts * scale)
    assert np.diff(by_name(model)["sex"].effect) == pytest.approx(np.log(1 / 9), abs=0.03)


def test_near_copies_share_one_effect(rng):
    length = rng.uniform(3, 9, 2000)
    X = pd.DataFrame({"length": length, "width": length + rng.normal(0, 0.05, 2000)})
    X["volume"] = X["length"] ** 3 * rng.normal(1, 0.01, 2000)
    X["inches"] = length / 2.54
    y = np.sin(length) + 3 * (X["width"] - length) + rng.normal(0, 0.1, 2000)
    model = AdditiveRegressor().fit(X, y)
    shared, own = model.terms()[:2]
    assert shared.name == "length (with width, volume, inches)"
    assert own.name == "width (given length)"
    assert rmse(shared.effect, np.sin(shared.scales[0].values) - np.sin(length).mean()) < 0.06
    assert own.importance == pytest.approx(0.15, rel=0.1)
    assert rmse(model.predict(X), y) < 0.11


def test_a_near_copy_stands_in_where_its_original_is_missing(rng):
    length = rng.uniform(3, 9, 1000)
    X = pd.DataFrame({"length": length, "slack": 20 - length + rng.normal(0, 0.05, 1000)})
    X.loc[:99, "length"] = X.loc[100:149, "slack"] = np.nan
    model = AdditiveRegressor().fit(X, np.sin(length) + rng.normal(0, 0.1, 1000))
    assert model.terms()[0].name == "length (with slack)"
    assert rmse(model.predict(X[:150]), np.sin(length[:150])) < 0.06


def test_an_effect_that_was_shrunk_away_claims_no_precision(rng):
    X = pd.DataFrame({"age": np.where(np.arange(400) < 40, np.nan, rng.uniform(0, 80, 400))})
    X["group"] = np.arange(400) // 2 % 2 == 0
    y = np.arange(400) % 2  # alike in every part, so each penalty grows without end
    terms = by_name(AdditiveClassifier().fit(X, y))
    _, low, high = terms["age"].missing
    assert (high - low) / 2 == pytest.approx(1.96 * 0.9 * np.sqrt(4 / 40 + 4 / 360), rel=0.1)
    assert_allclose(terms["group"].high, 1.96 * np.sqrt(4 / 400), rtol=0.1)
