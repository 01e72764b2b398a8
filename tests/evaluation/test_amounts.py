"""Amounts, counts and shares; exposures, frequencies and sampling weights."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import chalklab
from chalklab.data.dataset import Dataset
from chalklab.errors import SettingError
from chalklab.evaluation.comparison.effects import effects_of
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.metrics import METRICS, scores_of
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.promise import score_new_rows
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import ComparisonSettings, DataSettings, RunSettings
from chalklab.evaluation.tasks import Classification, Costs, Regression

ROWS = 500


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def policies(random):
    table = pd.DataFrame(
        {"age": random.normal(40, 10, ROWS), "years": random.uniform(0.1, 4, ROWS)}
    )
    table["urban"] = random.random(ROWS) < 0.4
    rate = np.exp(0.9 * table["urban"] - 0.02 * table["age"])
    return table.assign(y=random.poisson(rate * table["years"]))


def problem_of(table, target="y", **settings):
    return make_problem(Dataset(table), ComparisonSettings(target, **settings))


def compared(table, **options):
    return chalklab.compare(table, "y", **{"models": ["linear"], "folds": 3} | options)


@pytest.mark.parametrize(
    ("name", "draw", "task", "power"),
    [
        ("y", lambda r: r.lognormal(5, 1, ROWS), "amounts", 2),
        ("y", lambda r: r.gamma(1, 900, ROWS).round() * (r.random(ROWS) < 0.3), "amounts", 1.5),
        ("y", lambda r: r.poisson(0.7, ROWS), "counts", 1),
        ("y", lambda r: r.poisson(3, ROWS), "counts", 1),
        ("household", lambda r: 1 + r.poisson(2.5, ROWS).clip(max=9), "counts", 1),
        ("y", lambda r: r.negative_binomial(2, 0.15, ROWS), "counts", 1),
        ("n_claims", lambda r: r.choice(3, ROWS, p=[0.9, 0.08, 0.02]), "counts", 1),
        ("y", lambda r: r.poisson(0.15, ROWS).clip(max=2), "counts", 1),
        ("y", lambda r: r.choice(3, ROWS, p=[0.7, 0.2, 0.1]), "classes", 0),
        ("y", lambda r: r.choice(3, ROWS, p=[0.9, 0.05, 0.05]), "classes", 0),
        ("y", lambda r: r.choice(3, ROWS, p=[0.8, 0.15, 0.05]), "classes", 0),
        ("y", lambda r: r.choice(5, ROWS, p=[0.4, 0.2, 0.2, 0.1, 0.1]), "classes", 0),
        ("y", lambda r: r.binomial(6, 0.5, ROWS), "classes", 0),
        ("y", lambda r: 1 + r.binomial(4, 0.3, ROWS), "classes", 0),
        ("Počet škod", lambda r: r.choice(3, ROWS, p=[0.9, 0.08, 0.02]), "counts", 1),
        ("y", lambda r: r.choice([0, 50, 100, 500], ROWS, p=[0.7, 0.1, 0.1, 0.1]), "amounts", 1.5),
        ("y", lambda r: r.choice([0, 1, 2, 99], ROWS, p=[0.7, 0.2, 0.07, 0.03]), "classes", 0),
        ("y", lambda r: np.r_[52, r.geometric(0.65, ROWS - 1).clip(max=7) - 1], "counts", 1),
        ("y", lambda r: np.r_[66, r.choice(2, ROWS - 1)], "classes", 0),
        ("y", lambda r: r.lognormal(5, 1, ROWS) - 30, "amounts", 0),
        ("Class", lambda r: r.choice(15, ROWS), "classes", 0),
        ("Marktanteil", lambda r: r.uniform(20, 80, ROWS), "shares", 0),
        ("share_price", lambda r: r.uniform(20, 80, ROWS), "numbers", 0),
        ("severity", lambda r: r.poisson(0.7, ROWS), "classes", 0),
        ("y", lambda r: r.beta(5, 2, ROWS), "shares", 0),
        ("y", lambda r: r.normal(85, 12, ROWS).clip(0, 100), "shares", 0),
        ("y", lambda r: 98.5 * expit(r.normal(0, 2, ROWS)), "shares", 0),
        ("passed (%)", lambda r: r.uniform(20, 80, ROWS), "shares", 0),
        ("y", lambda r: r.normal(50, 12, ROWS).round(), "numbers", 0),
        ("y", lambda r: r.standard_t(3, ROWS), "numbers", 0),
    ],
)
def test_the_kind_of_target_is_recognised(random, name, draw, task, power):
    found = problem_of(pd.DataFrame({"x": random.normal(size=ROWS), name: draw(random)}), name).task
    assert (found.name, found.power) == (task, power)
    assert (found.metric == "deviance") == bool(power)
    assert found.metric != "mae"


@pytest.mark.filterwarnings("error")
def test_amounts_need_no_numeric_column(random):
    table = pd.DataFrame({"shop": list("ab") * 128, "y": random.lognormal(6, size=256).round()})
    assert problem_of(table).task.name == "amounts"


def test_a_skewed_column_with_even_noise_does_not_make_amounts(random):
    x = random.lognormal(size=ROWS)
    table = pd.DataFrame({"x": x, "y": 20 + 5 * x + random.normal(size=ROWS)})
    assert problem_of(table).task.name == "numbers"


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_weighted_scores_of_numbers_agree_with_scikit_learn(random, power):
    y, predicted, weights = random.gamma(2, size=(3, 50))
    task = Regression("deviance", power=power)
    scores = scores_of(task, y, Predictions.of(predicted, y, None, weights))
    given = {"y_true": y, "y_pred": predicted, "sample_weight": weights}
    assert scores["deviance"] == pytest.approx(metrics.mean_tweedie_deviance(**given, power=power))
    assert scores["r2"] == pytest.approx(metrics.r2_score(**given))


def test_weighted_scores_of_classes_are_those_of_repeated_rows(random):
    chances, times = random.random(80).round(1).clip(0.05, 0.95), random.integers(1, 6, 80)
    y, task = (random.random(80) < chances).astype(int), Classification(costs=Costs(1, 4, 1))

    def scores(rows, weights):
        table = np.c_[1 - chances, chances][rows]
        found = Predictions.of(table.argmax(axis=1), y[rows], table, weights)
        return scores_of(task, y[rows], found, METRICS)

    assert scores(slice(None), 1.0 * times) == pytest.approx(
        scores(np.arange(80).repeat(times), None)
    )


@pytest.mark.slow
def test_amounts_add_up_unless_medians_are_asked_for(random, tmp_path):
    x = random.normal(size=ROWS)
    table = pd.DataFrame({"x": x, "y": random.gamma(0.6, np.exp(5 + x / 2))})
    means, medians = (compared(table, models=["additive"], metric=m) for m in ("auto", "mae"))
    total = table["y"].sum()
    assert means.predictions["prediction"].sum() == pytest.approx(total, rel=0.05)
    assert medians.predictions["prediction"].sum() < 0.7 * total
    assert ("statistic" in means.best.about, medians.best.about["statistic"]) == (False, "median")
    assert "are medians" in " ".join(repr(medians).split())
    means.save(tmp_path / "out")
    saved = json.loads((tmp_path / "out/metrics.json").read_text())
    assert saved["totals"]["actual"] == pytest.approx(total)
    assert f"{total:,.0f}" in (tmp_path / "out/report.html").read_text("utf-8")


def test_amounts_with_refunds_show_their_totals(random):
    x = random.normal(size=ROWS)
    amounts = random.gamma(1, 100 * np.exp(x / 2)) * random.choice([1, -0.2], ROWS, p=[0.95, 0.05])
    said = " ".join(repr(compared(pd.DataFrame({"x": x, "y": amounts}))).split())
    assert "so the RMSE decides" in said
    assert f"against a true {amounts.sum():,.0f}" in said


def test_the_words_behind_an_amount_are_found(random):
    words = random.choice(["broken", "the", "box", "came", "by", "van", "on", "time"], (200, 5))
    sizes = np.exp(1.5 * (words == "broken").sum(axis=1))
    table = pd.DataFrame({"remark": map(" ".join, words), "y": random.gamma(3, sizes)})
    details = compared(table, models=["glm"])._found.details
    assert not details.failures
    assert dict(details.words)["higher"].startswith("broken")


def test_a_share_stays_within_its_bounds(random):
    x = random.uniform(0, 10, 120)
    result = compared(pd.DataFrame({"x": x, "y": (15 * x + random.normal(0, 5, 120)).clip(0, 100)}))
    assert result.predictions["prediction"].max() == 100
    assert (
        result.best.answers({"x": [30]}, interval=0.9)[["prediction", "high"]].max(axis=None) == 100
    )


def test_an_exposure_scales_the_predictions_and_is_no_link_by_itself(policies, random):
    result = compared(policies, exposure="years", models=["linear", "knn"])
    assert result.beats_baseline
    assert "knn" not in result.models
    assert any("Left out" in note and "weight" in note for note in result.notes)
    once, twice = (result.best.predict(policies.assign(years=years)) for years in (1, 2))
    np.testing.assert_allclose(twice, 2 * once)
    # Older holders stay longer, and so claim more, at the same rate.
    years = np.exp((policies["age"] - 40) / 10)
    same_rate = policies.assign(years=years, y=random.poisson(years))
    assert not compared(same_rate, exposure="years").beats_baseline


@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_rate_ratios_agree_with_statsmodels(policies, random, power):
    y = policies["y"] + (power == 2)
    table = policies.assign(
        y=y if power == 1 else random.gamma(y, 50), w=random.gamma(3, size=ROWS)
    )
    found = effects_of(problem_of(table, exposure="years", weight="w")).table
    family = sm.families.Tweedie(var_power=power) if power > 1 else sm.families.Poisson()
    X = sm.add_constant(table[["age", "urban"]].astype(float))
    peer = sm.GLM(table["y"], X, family, exposure=table["years"], var_weights=table["w"])
    peer = peer.fit(cov_type="HC0")
    assert set(found["scale"]) == {"rate ratio"}
    np.testing.assert_allclose(found["effect"], np.exp(peer.params[1:]), rtol=1e-5)
    np.testing.assert_allclose(found["std_error"], peer.bse[1:], rtol=0.1)


def test_a_category_without_events_has_a_finite_ratio(policies):
    table = policies.assign(kind=np.where(np.arange(ROWS) < 30, "safe", "usual"))
    table.loc[:29, "y"] = 0
    found = effects_of(problem_of(table, exposure="years")).table.set_index("column").loc["kind"]
    assert 1 < found["low"] < found["effect"] < found["high"] < 1e4


@pytest.fixture
def cross_table(random):
    table = pd.MultiIndex.from_product([range(1, 6), ["f", "m"], ["no", "yes"]]).to_frame(False)
    table = table.set_axis(["dose", "sex", "y"], axis=1)
    chances = expit(table["dose"] - 3)
    return table.assign(k=random.poisson(40 * np.where(table["y"] == "yes", chances, 1 - chances)))


def test_a_cross_table_gives_the_result_of_repeating_its_rows(cross_table):
    repeated = cross_table.loc[cross_table.index.repeat(cross_table["k"])].drop(columns="k")
    counted, plain = (compared(each, models=["logistic"]) for each in (cross_table, repeated))
    assert "cross-table" in " ".join(counted.notes)
    pd.testing.assert_frame_equal(counted.scores, plain.scores)
    pd.testing.assert_frame_equal(counted.effects, plain.effects)
    assert not problem_of(cross_table, keep=["k"]).settings.frequency


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t[t["k"] > 8],
        lambda t: t[t["k"] > 8].reset_index(names="row"),
        lambda t: t.assign(k=t["k"].mask(t["k"] <= 8)),
        lambda t: t.assign(row_id=[f"c{at}" for at in t.index]),
        lambda t: t.rename(columns={"k": "Anzahl"}).assign(part=t["k"] / t["k"].sum()),
    ],
)
def test_a_cross_table_is_recognised_as_people_save_it(cross_table, saved):
    table = saved(pd.concat([cross_table.assign(site=s) for s in "ab"], ignore_index=True))
    problem = problem_of(table)
    assert len(problem.y) == table[problem.settings.frequency].sum()
    assert set(problem.roles) == {"dose", "sex", "site"}
    assert len(set(problem.clusters)) > len(table)  # the cases of one row are independent


@pytest.mark.parametrize("times", [10, 100_000])
def test_every_case_of_a_cross_table_counts_in_its_effects(cross_table, monkeypatch, times):
    monkeypatch.setattr("chalklab.evaluation.guards.weights.REPEATED_ROWS", 10_000)
    table = cross_table.assign(k=times * cross_table["k"])
    found = effects_of(problem_of(table, positive="yes")).table
    X = sm.add_constant(table[["dose"]].assign(male=1.0 * (table["sex"] == "m")))
    peer = sm.GLM(table["y"] == "yes", X, sm.families.Binomial(), freq_weights=table["k"]).fit()
    np.testing.assert_allclose(found["effect"], peer.params[1:], rtol=0.01)
    np.testing.assert_allclose(found["std_error"], peer.bse[1:], rtol=0.1)


def test_matched_pairs_are_no_cross_table(random):
    table = pd.DataFrame({"pair_id": np.arange(60) // 2, "y": ["case", "control"] * 30})
    assert not problem_of(table.assign(cigarettes=random.poisson(9, 60))).settings.frequency


def test_a_panel_with_a_count_is_no_cross_table(random):
    table = pd.MultiIndex.from_product([list("abcdefgh"), range(2010, 2020)]).to_frame(False)
    table = table.set_axis(["firm", "year"], axis=1)
    table = table.assign(count=random.poisson(9, 80), y=random.random(80) < 0.5)
    assert not problem_of(table).settings.frequency


def test_a_complete_design_is_no_cross_table(random):
    design = pd.MultiIndex.from_product([range(0, 60, 10), list("abcd"), ["wet", "dry"]])
    design = design.to_frame(False).set_axis(["nitrogen", "block", "soil"], axis=1)
    assert not problem_of(design.assign(y=design["nitrogen"] // 5 + 1)).settings.frequency
    measured = design.assign(height=random.poisson(80, len(design)))
    assert not problem_of(measured, "soil").settings.frequency


def test_copies_are_no_further_evidence_to_a_fit(random):
    table = pd.DataFrame(random.normal(size=(100, 3)), columns=["a", "b", "y"])
    once, often = (
        compared(each, models=["additive"], folds=2).models["additive"]
        for each in (table, pd.concat([table] * 4, ignore_index=True))
    )
    np.testing.assert_allclose(often.predict(table), once.predict(table))


def test_one_row_with_many_copies_leaves_the_others_their_evidence(random):
    table = pd.DataFrame({"x": random.uniform(-3, 3, 300)})
    table["y"] = np.sin(3 * table["x"]) + random.normal(0, 0.3, 300)
    repeated = pd.concat([table, *[table[:1]] * 300], ignore_index=True)
    model = compared(repeated, models=["additive"], folds=2).models["additive"]
    assert np.std(model.predict(table) - np.sin(3 * table["x"])) < 0.15


def test_copies_keep_their_weight(random):
    table = pd.DataFrame({"x": random.normal(size=100), "y": random.normal(size=100)})
    table = table.loc[table.index.repeat(np.where(table["y"] > 0, 5, 1))].reset_index(drop=True)
    line = compared(table).models["linear"]
    assert line.predict(table).sum() == pytest.approx(table["y"].sum())


def test_huge_frequencies_are_thinned_to_weights(cross_table, monkeypatch):
    monkeypatch.setattr("chalklab.evaluation.guards.weights.REPEATED_ROWS", 1000)
    table = cross_table.assign(k=cross_table["k"] * 10**6 + 1)
    problem = problem_of(table, frequency="k")
    assert len(problem.y) <= 1000 + len(table)
    assert problem.weights @ problem.y == pytest.approx(table["k"][table["y"] == "yes"].sum())


def test_sampling_weights_restore_the_population_and_add_no_evidence(random):
    x = random.normal(size=20_000)
    is_ill = random.random(20_000) < expit(x - 4)
    table = pd.DataFrame({"x": x, "y": is_ill, "weight": np.where(is_ill, 1.0, 40.0)})
    table = table[random.random(20_000) < 1 / table["weight"]]
    one, other = (
        compared(table.assign(weight=scale * table["weight"]), weight="weight", models=["logistic"])
        for scale in (1, 1000)
    )
    pd.testing.assert_frame_equal(one.scores, other.scores)
    pd.testing.assert_frame_equal(one.effects, other.effects)
    chances = one.best.predict_proba(pd.DataFrame({"x": x}))[:, 1]
    assert chances.mean() == pytest.approx(is_ill.mean(), rel=0.15)
    details = one._found.details
    assert details.calibration.observed[0] < 3 * details.calibration.predicted[0] + 0.002
    in_use, scores = details.thresholds.in_use, one._found.by_class["True"]
    assert in_use.hits / (in_use.hits + in_use.alarms) == pytest.approx(scores["precision"])
    assert "--weight" in " ".join(problem_of(table).findings.notes)
    people = table.assign(weight=random.normal(75, 12, len(table)))
    assert "--weight" not in " ".join(problem_of(people).findings.notes)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("weight", -1, "Line 7 has -1"),
        ("weight", np.nan, "Line 7 has no number"),
        ("weight", np.inf, "Line 7 has inf"),
        ("weight", "many", "Line 7 has 'many'"),
        ("frequency", 1.5, "whole number.*Line 7"),
        ("exposure", 0, "above 0 wherever.*Line 7"),
    ],
)
def test_an_impossible_weight_is_refused_with_its_line(policies, key, value, message):
    table = policies.assign(w=[value if at == 7 else 2 for at in range(ROWS)], y=policies["y"] + 1)
    with pytest.raises(SettingError, match=message):
        problem_of(table, **{key: "w"})
    with pytest.raises(SettingError, match="0 in every row"):
        problem_of(table.assign(w=0), weight="w")


def test_a_run_takes_an_exposure(policies):
    data = DataSettings(target="y", exposure="years", holdout=100)
    model = {"_target_": "sklearn.linear_model.PoissonRegressor", "alpha": 0}
    run = Run.fit(
        RunSettings("custom", None, 0, "data", data, "model", model, {}), Dataset(policies)
    )
    expected = metrics.mean_poisson_deviance(run.test.y, run.model.predict(run.test.X))
    assert run.result()["parts"]["test"]["scores"]["deviance"] == pytest.approx(expected)
    assert run.model.predict(run.train.X).sum() == pytest.approx(run.train.y.sum(), rel=1e-3)


def test_autocorrelated_errors_make_time_order_the_default(random):
    hours = pd.date_range("2024-03-01", periods=ROWS, freq="h")
    daily = 20 * np.sin(hours.hour / 24 * 2 * np.pi) + 30 * (np.arange(ROWS) > 200)
    drift = pd.Series(random.normal(0, 30, ROWS)).ewm(alpha=0.1).mean().to_numpy()
    table = pd.DataFrame({"when": hours, "x": random.normal(size=ROWS)})
    assert not problem_of(table.assign(y=daily + random.normal(size=ROWS))).settings.time
    table = table.assign(y=daily + drift).sample(frac=1, random_state=0)
    assert not problem_of(table, keep=["when"]).settings.time
    result = compared(table)
    assert "in the order of 'when'" in " ".join(repr(result).split())
    assert result.best.about["identifiers"] == ["when"]
    milliseconds = table.pop("when").astype("datetime64[ms]").astype("int64")
    problem = problem_of(table.assign(timestamp=milliseconds))
    assert (problem.settings.time, list(problem.roles)) == ("timestamp", ["x"])


def test_dates_outside_a_drifting_period_are_guesses(random):
    table = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=ROWS)})
    table = table.assign(x=random.normal(size=ROWS), y=random.normal(size=ROWS))
    new = pd.DataFrame({"day": ["2021-12-01", "2022-06-01", "2023-06-30"], "x": 0.0})
    assert compared(table).best.answers(new)["warning"].isna().all()
    table["y"] += 3 * np.sin(np.arange(ROWS) / 150)
    result = compared(table)
    assert any("'y' drifts along 'day'" in note for note in result.notes)
    answers = result.best.answers(new, interval=0.9)
    assert list(answers["warning"] == "outside the period of training: day") == [True, False, True]
    assert list(answers["low"].isna()) == [True, False, True]
    # Later rows were scored, so the errors do speak for them.
    for result in compared(table, time="day"), compared(table[:400], test=table[400:]):
        assert result.best.answers(new)["warning"].isna().all()


def test_a_season_that_came_again_is_no_drift(random):
    days = pd.date_range("2020-01-01", periods=ROWS, freq="2D")
    y = 5 * np.sin(days.day_of_year / 365 * 2 * np.pi) + random.normal(size=ROWS)
    assert not problem_of(pd.DataFrame({"day": days, "y": y})).findings.drifting


def test_each_shop_may_drift_by_itself(random):
    days = pd.date_range("2024-03-01", periods=150)
    table = pd.MultiIndex.from_product([list("abcdefgh"), days], names=["shop", "day"])
    table = table.to_frame(False).assign(y=random.normal(size=1200) + np.arange(1200) // 150)
    assert not problem_of(table).settings.time
    drift = random.normal(size=(8, 150)).cumsum(axis=1).ravel()
    assert problem_of(table.assign(y=drift)).settings.time == "day"


def test_new_rows_are_set_against_the_promised_score(random):
    def draw(noise):
        x = random.normal(size=300)
        return pd.DataFrame({"x": x, "y": x + random.normal(0, noise, 300)})

    model = compared(draw(1)).best
    alike, worse = (
        score_new_rows(model.about, new["y"], model.predict(new)) for new in (draw(1), draw(1.5))
    )
    assert alike[0] == pytest.approx(1, rel=0.1)
    assert alike[1] > 0.05 > worse[1]
    assert "worse by more than chance" in worse[2]


def test_a_pipeline_gives_the_weights_to_its_last_step(policies):
    models = {"alone": Ridge(), "piped": make_pipeline("passthrough", Ridge())}
    scores = compared(policies, models=models, exposure="years").scores["deviance"]
    assert scores["piped"] == pytest.approx(scores["alone"])


def test_models_may_be_estimator_objects(policies):
    scaled = make_pipeline(StandardScaler(), Ridge(1e9))
    result = compared(policies, models=[Ridge(2), scaled, "knn"])
    assert set(result.models) == {"Ridge", "Ridge_2", "knn", "baseline"}
    assert result.models["Ridge"][-1].alpha == 2
    assert not hasattr(scaled[-1], "coef_")
    assert set(compared(policies, models={"mine": Ridge()}).models) == {"mine", "baseline"}
    with pytest.raises(SettingError, match="Ridge"):
        compared(policies, models=[Ridge])


@pytest.mark.slow
def test_where_the_baseline_is_best_no_other_threshold_is_in_use(random):
    table = pd.DataFrame({"x": random.normal(size=200), "y": random.random(200) < 0.3})
    result = compared(table, cost="10:1", models=["knn"])
    assert result.best_name == "baseline"
    assert "saved best model is the baseline" in " ".join(repr(result).split())
    assert "(in use)" not in result._page()


@pytest.mark.slow
def test_the_report_shows_the_best_readable_model_whoever_wins(random):
    table = pd.DataFrame(random.uniform(-1, 1, (400, 3)), columns=list("abc"))
    table["y"] = np.sign(table).prod(axis=1) * 3 + 2 * table["a"] + random.normal(0, 0.3, 400)
    result = compared(table, models=["additive", "sklearn.ensemble.ExtraTreesRegressor"])
    assert result.best_name != "additive"
    assert "What the additive model has learnt" in result._page()
    assert result._found.details.terms.effects[0][0].name.startswith("a")
