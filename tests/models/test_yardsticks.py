"""The generalised linear model, boosting and the forest, and free text as scores for trees."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score

from chalklab.features.text_scores import ScoredColumns
from chalklab.models import (
    ForestClassifier,
    ForestRegressor,
    GeneralisedLinearModel,
    forest,
    load_model,
    save_model,
)
from chalklab.models.boosting import BoostingClassifier, BoostingRegressor, LogLinkBoosting
from chalklab.models.losses import DEVIANCES, POWERS, deviance
from chalklab.parallel import one_thread


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


def rates(loss, rows, seed=0):
    """Return features, rates that were observed over uneven exposures, those, and the truth."""
    rng = np.random.default_rng(seed)
    X, exposure = rng.normal(size=(rows, 3)), rng.uniform(0.2, 3, rows)
    mean = np.exp(0.7 * X[:, 0] - 0.3 * X[:, 1])
    counts = rng.poisson(mean * exposure)
    totals = {"poisson": counts, "gamma": rng.gamma(exposure, mean), "tweedie": rng.gamma(counts)}
    return X, 1000 * totals[loss] / exposure, exposure, 1000 * mean


@pytest.mark.parametrize("loss", DEVIANCES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_linear_model_agrees_with_statsmodels(loss, form):
    X, y, exposure, _ = rates(loss, 500)
    family = sm.families.Tweedie(var_power=POWERS[loss])
    theirs = sm.GLM(y, sm.add_constant(X), family, var_weights=exposure).fit()
    ours = GeneralisedLinearModel(loss).fit(form(X), y, exposure)
    assert_allclose(ours.coef_, theirs.params[1:], atol=1e-5)
    assert ours.predict(X) @ exposure == pytest.approx(y @ exposure)
    assert deviance(y, theirs.mu, POWERS[loss]) @ exposure == pytest.approx(theirs.deviance)
    assert ours.predict(1e6 * X).max() == pytest.approx(y.max())


@pytest.mark.parametrize("loss", DEVIANCES)
def test_boosting_under_a_log_link_finds_means_that_add_up(loss, tmp_path):
    X, y, exposure, _ = rates(loss, 3000)
    save_model(LogLinkBoosting(loss).fit(X, y, exposure), tmp_path / "model")
    new, _, _, truth = rates(loss, 3000, seed=1)
    predicted = load_model(tmp_path / "model").predict(new)
    assert predicted.sum() == pytest.approx(truth.sum(), rel=0.05)
    assert np.corrcoef(np.log(predicted), np.log(truth))[0, 1] > 0.95


def test_boosting_does_not_diverge_on_amounts_of_many_magnitudes():
    X = np.random.default_rng(0).normal(size=(800, 2))
    y = np.exp(2 * X[:, 0])
    predicted = LogLinkBoosting("gamma").fit(X[:400], y[:400]).predict(X[400:])
    assert np.corrcoef(np.log(predicted), X[400:, 0])[0, 1] > 0.9
    assert deviance(y[400:], predicted, 2).mean() < deviance(y, y * 0 + y.mean(), 2).mean() / 2


@pytest.mark.parametrize("loss", ["poisson", "tweedie"])
@pytest.mark.parametrize("events", [1, 12])
def test_boosting_survives_a_few_events(loss, events):
    X, y = np.arange(200.0)[:, None] % 17, np.arange(200) < events
    assert LogLinkBoosting(loss).fit(X, y).predict(X).sum() == pytest.approx(events)


@pytest.mark.parametrize(
    "model",
    [
        BoostingClassifier(early_stopping=True, random_state=0),
        BoostingRegressor(),
        ForestRegressor(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_trees_learn_from_a_cross_table_of_four_rows(model):
    X, y = pd.DataFrame({"sex": pd.Categorical(list("ffmm"))}), np.array([1, 0, 1, 0])
    model.fit(X, y, sample_weight=[900, 100, 200, 800])
    found = model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)
    assert_allclose(found, [0.9, 0.9, 0.2, 0.2], atol=0.02)


def test_a_forest_reads_categories_gaps_and_timestamps():
    rng = np.random.default_rng(0)
    shop, second = rng.integers(0, 40, 1500), rng.integers(0, 100, 1500)
    X = pd.DataFrame({"shop": pd.Categorical(shop.astype(str)), "at": 1.7e9 + second})
    X.loc[::10, "at"] = np.nan
    y = rng.normal(size=40)[shop] + np.where(X["at"].isna(), 3, second > 50)
    model = ForestRegressor().fit(X[:1000], y[:1000])
    assert np.abs(model.predict(X[1000:]) - y[1000:]).mean() < 0.08
    assert np.isfinite(model.predict(X[:2].assign(shop=pd.Categorical(["new", None])))).all()


def test_a_forest_keeps_within_its_size_and_rules_out_no_class(tmp_path, monkeypatch):
    monkeypatch.setattr(forest, "MAX_BYTES", 1_000_000)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 2)), rng.integers(0, 30, 1500)
    model = ForestClassifier().fit(X, y)
    save_model(model, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 1_200_000
    assert model.predict_proba(X).min() > 0


def reviews(rows, told):
    rng = np.random.default_rng(rows)
    y = rng.integers(0, 2, rows)
    words = [[f"w{at}" for at in rng.integers(0, 5000, 8)] for _ in y]
    texts = [
        " ".join([*own, ["poor", "fine"][label] * told])
        for own, label in zip(words, y, strict=True)
    ]
    return pd.DataFrame({"x": rng.normal(size=rows), "review": texts}), y


def test_text_scores_carry_what_the_words_say_and_leak_no_target():
    encoder = ScoredColumns({"x": "number", "review": "text"}, classifies=True)
    noise, y = reviews(600, told=False)
    assert roc_auc_score(y, encoder.fit_transform(noise, y)["review (text score 1)"]) < 0.57
    encoder.fit(*reviews(300, told=True))
    new, y = reviews(200, told=True)
    assert list(encoder.transform(new)) == ["x", "review (text score 1)"]
    assert roc_auc_score(y, encoder.transform(new).iloc[:, 1]) > 0.99
