"""Contributions against values that follow from a model's own parameters."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from chalklab import models
from chalklab.data.dataset import kinds
from chalklab.errors import ChalklabError
from chalklab.features.roles import roles_of
from chalklab.prediction.neighbours import neighbours_of
from chalklab.prediction.profile import profile_of
from chalklab.prediction.shapley import coalitions, shapley_values
from chalklab.prediction.table_pipeline import TablePipeline


def numbers(width, rows=80):
    values = np.random.default_rng(0).normal(50, 10, (rows, width))
    return pd.DataFrame(values).add_prefix("x")


def fitted(estimator, X, y):
    about = {"columns": kinds(X), "profile": profile_of(X, roles_of(X)), "target": "y"}
    return TablePipeline.of(make_pipeline(models.TableEncoder(), estimator).fit(X, y), about)


@pytest.mark.parametrize("width", [2, 20])
def test_a_linear_models_contributions_are_its_terms_in_the_users_units(width):
    X, slopes = numbers(width), np.arange(1.0, width + 1)
    terms = (X.iloc[0] - X.mean()) * slopes
    smokes = np.arange(len(X)) % 4 == 0
    model = fitted(models.LinearModel(), X.assign(smokes=smokes), X @ slopes + 1000 * smokes)
    found = model.explainer().of_row(model.read(X.assign(smokes="Yes")[:1]))
    assert found.contributions["y"].to_dict() == pytest.approx({**terms, "smokes": 1000})
    assert found.contributions.index[0] == "smokes"
    assert not found.is_estimate


def test_log_odds_are_the_terms_of_logistic_regression_and_naive_bayes():
    X = numbers(3)
    y = np.where(X["x0"] + X["x1"] + np.resize([-15, 15], len(X)) > 100, "b", "a")
    row = X[X["x0"] + X["x1"] > 125][:1]
    z = ((row - X.mean()) / X.std(ddof=0)).to_numpy()[0]
    logistic, bayes = (
        fitted(m(), X, y) for m in (models.LogisticRegression, models.GaussianNaiveBayes)
    )
    bell = stats.norm(bayes[-1].means_, bayes[-1].stds_)
    change = bell.logpdf(z) - bell.logpdf(0 * z)
    for model, terms in [(logistic, logistic[-1].coef_[0] * z), (bayes, change[1] - change[0])]:
        found = model.explainer().of_row(row)
        np.testing.assert_allclose(
            found.contributions["log-odds against a"][list(X)], terms, atol=1e-9
        )
        assert found.answer["probability of b"] == pytest.approx(model.predict_proba(row)[0, 1])


@pytest.mark.parametrize(
    ("estimator", "width"),
    [(RandomForestClassifier(3, random_state=0), 4), (SVC(), 3), (models.KNNClassifier(), 14)],
)
def test_any_models_contributions_add_up(estimator, width):
    X = numbers(width)
    model = fitted(estimator, X, pd.qcut(X["x0"] * X["x1"], 3, labels=list("abc")).astype(str))
    found = model.explainer().of_row(X[X["x0"] == X["x0"].max()])
    assert found.contributions.abs().sum().min() > 0
    np.testing.assert_allclose(found.typical + found.contributions.sum(), found.answer, atol=1e-12)


@pytest.mark.parametrize("width", [3, 14])
def test_a_table_is_explained_as_its_rows_are_and_always_for_the_positive_class(width):
    X = numbers(width).set_axis(range(500, 580))
    y = np.where(X["x0"] + np.resize([-9, 9], len(X)) > 50, "refused", "accepted")
    model = fitted(models.LogisticRegression(), X, y)
    model.about |= {"positive": "accepted"}
    rows = X[:12].assign(x1=[model.profile["x1"]["typical"], None, 40] * 4)
    assert len(set(model.predict(rows))) == 2
    table, probabilities = model.explain(rows), model.predict_proba(rows)[:, 0]
    assert table.columns.name == "probability of accepted"
    assert [list(table.index), list(table)] == [list(rows.index), ["a typical row", *X]]
    np.testing.assert_allclose(table.sum(axis=1), probabilities)
    log_odds = model.explain(rows, "log-odds")
    np.testing.assert_allclose(log_odds.sum(axis=1), special.logit(probabilities))
    assert (np.sign(log_odds["x0"]) == np.sign(X["x0"].mean() - rows["x0"])).all()
    for label in rows.index[:4]:
        alone = model.explain(rows.loc[label])
        assert list(alone) == ["probability of accepted", "log-odds against refused"]
        np.testing.assert_allclose(alone.iloc[:, 0][table.columns], table.loc[label], atol=1e-12)
    with pytest.raises(ChalklabError, match="must be 'probability' or 'log-odds'"):
        model.explain(rows, "odds")


def test_a_table_of_several_classes_is_explained_for_each_rows_own():
    X = numbers(2)
    model = fitted(models.GaussianNaiveBayes(), X, pd.qcut(X["x0"], 3, labels=False))
    table = model.explain(X)
    assert table.columns.name == "probability of each row's predicted class"
    np.testing.assert_allclose(table.sum(axis=1), model.predict_proba(X).max(axis=1))


def test_shapley_values_are_the_mean_over_every_order():
    table = np.random.default_rng(0).normal(size=16)
    expected = np.zeros(4)
    for order in permutations(range(4)):
        expected[list(order)] += np.diff(table[np.cumsum([0, *2 ** np.array(order)])]) / 24
    found, _ = shapley_values(table[coalitions(4) @ 2 ** np.arange(4)], 4)
    np.testing.assert_allclose(found, expected)


def test_neighbours_come_back_in_their_own_units():
    X = numbers(1, 12).assign(
        town=["Brno", "Oslo", None] * 4,
        gap=[1.5, None, 0, 7] * 3,
        open=pd.array([True, False] * 6),
        day=pd.date_range("2024-01-01", periods=12, unit="s"),
    )
    model = fitted(models.KNNRegressor(k=12), X, np.arange(12.0))
    found = neighbours_of(model, X[5:6])
    assert found.loc[0, ["distance", "y"]].tolist() == [0, 5]
    in_order = found.sort_values("y", ignore_index=True)[list(X)]
    pd.testing.assert_frame_equal(in_order, X, check_dtype=False)
