"""The positive class, the areas under the curves, and thresholds from costs."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import chalklab
from chalklab.data.dataset import Dataset
from chalklab.errors import SettingError
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.inference import Sample
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import ComparisonSettings, DataSettings
from chalklab.evaluation.tasks import Classification, Costs
from chalklab.evaluation.two_classes import cheapest_threshold
from chalklab.pipeline.sweeps.points import check_metric

PEERS = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def answers(y, chances):
    return Predictions.of((chances > 0.5).astype(int), y, np.c_[1 - chances, chances])


def scored(rows, decimals=9):
    random = np.random.default_rng(0)
    chances = random.beta(1, 3, rows).round(decimals)
    return (random.random(rows) < chances).astype(int), chances


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    debt = random.normal(size=400)
    defaults = random.logistic(size=400) < 2 * debt - 3
    return pd.DataFrame({"debt": debt, "y": np.where(defaults, "default", "paid")})


def compared(table, **options):
    return chalklab.compare(table, "y", **{"models": ["naive_bayes"], "folds": 3} | options)


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("positive", [0, 1])
def test_areas_agree_with_scikit_learn_despite_ties(name, positive):
    y, chances = scored(200, decimals=1)
    found = answers(y, chances)
    expected = PEERS[name](y == positive, found.probabilities[:, positive])
    assert METRICS[name].at(Classification(costs=Costs(positive)))(y, found) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", PEERS)
def test_an_areas_error_is_that_of_the_bootstrap(name):
    y, chances = scored(600)
    metric, random = METRICS[name], np.random.default_rng(1)
    estimate = Sample(metric, y, np.arange(600), 1).estimate(metric.losses(y, answers(y, chances)))
    draws = random.integers(600, size=(400, 600))
    areas = [metric(y[rows], answers(y[rows], chances[rows])) for rows in draws]
    assert np.linalg.norm(estimate.deviations) == pytest.approx(np.std(areas), rel=0.12)


@pytest.mark.parametrize(("name", "loss"), [("cost", 10), ("log_loss", -np.log(2.0**-52))])
def test_no_mistake_in_a_hundred_rows_does_not_rule_one_out(name, loss):
    y = np.arange(100) % 2
    sample = Sample(
        METRICS[name].at(Classification(costs=Costs(1, miss=10))), y, np.arange(100), folds=1
    )
    [estimate] = sample.estimates({"certain": answers(y, 1.0 * y)}).values()
    rate = stats.binomtest(0, 100).proportion_ci().high
    assert sample.interval(estimate) == pytest.approx((0, rate * loss), rel=0.02)


@pytest.mark.parametrize("cost", ["1000:1", "1:1"])
def test_the_baselines_cost_is_as_uncertain_as_the_classes_shares(loans, cost):
    low, value, high = compared(loans, cost=cost).scores.loc["baseline", ["low", "cost", "high"]]
    share = stats.binomtest(round(400 * value), 400).proportion_ci()
    assert (low, high) == pytest.approx(share, abs=0.015)


def test_the_threshold_breaks_even_unless_the_probabilities_are_off():
    y, chances = scored(4000)
    costs = Costs(1, miss=4, alarm=1)
    assert cheapest_threshold(y, answers(y, chances), costs) == 0.2
    assert cheapest_threshold(y, answers(y, chances / 4), costs) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("options", [{}, {"cost": (3, 1)}, {"cost": "1:2", "positive": "PAID"}])
def test_the_stated_threshold_is_the_one_that_the_saved_model_uses(loans, options):
    result = compared(loans, **options)
    found = result._found
    assert found.positive == options.get("positive", "default").lower()
    rows = pd.DataFrame({"debt": np.linspace(-4, 4, 500)})
    chances = result.best.predict_proba(rows)[:, list(result.best.classes_).index(found.positive)]
    called = result.best.predict(rows) == found.positive
    np.testing.assert_array_equal(called, chances > found.threshold)
    assert f"{100 * found.threshold:.3g}%" in repr(result)


@pytest.mark.slow
def test_costs_decide_and_are_saved(loans, tmp_path):
    result = compared(loans, cost="20:1")
    result.save(tmp_path / "out")
    saved = json.loads((tmp_path / "out" / "metrics.json").read_text())
    actual, called = (result.predictions[key] == "default" for key in ("actual", "prediction"))
    spent = 20 * (actual & ~called) + (called & ~actual)
    assert (saved["metric"], saved["positive"]) == ("cost", "default")
    assert saved["models"]["naive_bayes"]["cost"] == pytest.approx(spent.mean(), rel=1e-4)
    assert saved["models"]["baseline"]["cost"] == pytest.approx(1 - actual.mean(), rel=1e-4)
    assert saved["classes"]["default"]["precision"] == pytest.approx(actual[called].mean(), 1e-4)
    assert saved["classes"]["default"]["recall"] == pytest.approx(called[actual].mean(), 1e-4)
    model = chalklab.load_model(tmp_path / "out" / "models" / "best.chalk")
    np.testing.assert_array_equal(model.predict(loans[["debt"]]), result.best.predict(loans))


def test_test_rows_have_no_say_in_the_threshold(loans):
    train, test = loans[:300], loans[300:]
    flipped = test.assign(y=test["y"].to_numpy()[::-1])
    first, second = (compared(train, test=each, cost="5:1") for each in (test, flipped))
    assert first._found.threshold == second._found.threshold


@pytest.mark.parametrize("name", PEERS)
def test_an_area_can_decide(loans, name):
    result = compared(loans, metric=name)
    held_out, best = result.predictions, result.scores.iloc[0]
    expected = PEERS[name](held_out["actual"] == "default", held_out["probability_default"])
    assert best["low"] < best[name] == pytest.approx(expected)
    assert result.beats_baseline


@pytest.mark.parametrize(
    ("classes", "options", "words"),
    [
        (2, {"positive": "c"}, "positive must be '0' or '1'"),
        (3, {"positive": 1}, "positive needs two classes"),
        (3, {"metric": "roc_auc"}, "roc_auc needs two classes"),
        (60, {"cost": "2:1"}, "cost needs two classes"),
        (2, {"cost": "2:1", "metric": "accuracy"}, "does not suit"),
        (2, {"metric": "cost"}, "must be given"),
        (2, {"cost": 601}, "quotes"),
        *((2, {"cost": bad}, "MISS:ALARM") for bad in ("0:1", "a:b", "1:2:3", "1:nan", "inf:1")),
    ],
)
def test_a_wrong_option_is_refused(loans, classes, options, words):
    with pytest.raises(SettingError, match=words):
        compared(loans.assign(y=np.arange(400) % classes), **options)


@pytest.mark.parametrize(
    ("common", "rare", "times", "positive"),
    [
        (1, 0, 2, "1"),
        (1.0, 0.0, 2, "1"),
        (True, False, 2, "True"),
        ("Yes", "No", 2, "Yes"),
        (0, 1, 2, "1"),
        ("Yes", "No", 3, "No"),
        ("paid", "late", 2, "late"),
        (1, 2, 2, "2"),
    ],
)
def test_the_default_positive_class(common, rare, times, positive):
    y = ([common] * times + [rare]) * 12
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)), "y": y})
    problem = make_problem(chalklab.read_table(table, target="y"), ComparisonSettings(target="y"))
    assert problem.settings.positive == positive


def test_a_sweep_refuses_an_area_for_three_classes_unless_one_is_positive(loans, tmp_path):
    Dataset(loans.assign(y=np.arange(400) % 3)).save(path := tmp_path / "data.parquet")
    check_metric("roc_auc", DataSettings(target="y", positive=2), path)
    with pytest.raises(SettingError, match=r"validation\.metric roc_auc needs two classes"):
        check_metric("roc_auc", DataSettings(target="y"), path)
