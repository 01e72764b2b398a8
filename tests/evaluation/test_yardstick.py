"""Boosting and the additive model as candidates: what they are given, and what they survive."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import chalklab
from chalklab.features.selection import TypedColumns
from chalklab.models import load_model, save_model
from chalklab.models.boosting import BoostingClassifier
from chalklab.parallel import one_thread

rng = np.random.default_rng(0)
X = rng.normal(size=(120, 2))


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


def test_boosting_is_scikit_learns_wherever_that_works():
    settings, y = {"early_stopping": True, "random_state": 0, "max_iter": 20}, X[:, 0] > X[:, 1]
    ours, theirs = BoostingClassifier(**settings), HistGradientBoostingClassifier(**settings)
    assert ours.fit(X, y).predict_proba(X).tolist() == theirs.fit(X, y).predict_proba(X).tolist()


@pytest.mark.parametrize(
    "labels", ["aaaabbbb", "aabbccdd", "abcd", "aaaab", pytest.param("ab" * 59 + "cd", id="rare")]
)
def test_boosting_keeps_every_class_of_a_tiny_or_lopsided_table(labels, tmp_path):
    rows = X[: len(labels)]
    model = BoostingClassifier(early_stopping=True, random_state=0).fit(rows, list(labels))
    assert model.classes_.tolist() == sorted(set(labels))
    assert model.n_iter_ < 100
    save_model(model, tmp_path / "model")
    assert load_model(tmp_path / "model").predict(rows).tolist() == model.predict(rows).tolist()


def test_trees_get_at_most_255_categories_and_dates_as_numbers():
    days = pd.date_range("2020-01-01", periods=900)
    table = pd.DataFrame({"shop": np.arange(900) % 300, "day": days})
    typed = TypedColumns({"shop": "category", "day": "date"}, 255, True).fit_transform(table)
    assert len(typed["shop"].cat.categories) == 255
    assert list(typed) == ["shop", "day", "day (time of year)", "day (time of week)"]
    assert typed["day (time of week)"].nunique() == 7


def test_both_models_predict_the_median_where_mae_decides():
    random = np.random.default_rng(0)
    x = random.uniform(size=400)
    table = pd.DataFrame({"x": x, "y": 3 * x + random.lognormal(0, 1.5, 400)})
    found = chalklab.compare(table, "y", models=["additive", "boosting"], folds=2, metric="mae")
    assert list(found.scores)[:3] == ["mae", "low", "high"]
    for name in ("additive", "boosting"):
        below = table["y"] < found.predictions[f"prediction_{name}"]
        assert below.mean() == pytest.approx(0.5, abs=0.08)  # 77% lie below the mean


@pytest.mark.slow
def test_a_declared_category_reaches_both_models():
    table = pd.DataFrame({"grade": np.arange(120) % 4, "x": X[:, 0]})
    table["y"] = 5 * table["grade"] + X[:, 1]
    found = chalklab.compare(
        table, target="y", models=["additive", "boosting"], kinds={"grade": "category"}
    )
    assert found.models["boosting"][-1].is_categorical_.tolist() == [True, False]
    assert found.models["additive"][-1].terms()[0].scales[0].values == ["0", "1", "2", "3"]


def test_the_trees_read_free_text():
    random = np.random.default_rng(0)
    y = random.choice(["happy", "angry"], 200)
    words = random.choice(["the", "parcel", "came", "on", "a", "Monday", "by", "van"], (200, 6))
    texts = [" ".join([*own, f"so {label}"]) for own, label in zip(words, y, strict=True)]
    table = pd.DataFrame({"x": random.normal(size=200), "remark": texts, "y": y})
    found = chalklab.compare(table, "y", models=["boosting", "forest"], folds=2)
    assert found.scores.iloc[:, 0][["boosting", "forest"]].min() > 0.95


def test_a_note_names_the_models_for_which_a_table_is_too_wide():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(14, 1010))).add_prefix("x")
    found = chalklab.compare(table, "x0", models=["linear", "additive", "forest"], folds=2)
    assert (
        "Left out additive and forest: the table makes 1,009 features, over 1,000." in found.notes
    )


def test_words_make_no_table_too_wide_for_models_that_do_not_count_them():
    random = np.random.default_rng(0)
    words = random.choice(["the", "parcel", "came", "on", "a", "Monday", "by", "van"], (2, 60, 6))
    table = pd.DataFrame({f"remark {at}": map(" ".join, each) for at, each in enumerate(words)})
    table[["x", "y"]] = random.normal(size=(60, 2))
    found = chalklab.compare(table, "y", models=["additive", "forest"], folds=2)
    assert set(found.models) == {"additive", "forest", "baseline"}


def test_an_oversampled_rare_class_keeps_its_evidence():
    random = np.random.default_rng(0)
    ill = np.arange(400) < 100
    table = pd.DataFrame({"x": random.normal(2.0 * ill), "w": np.where(ill, 1.3, 200), "y": ill})
    found = chalklab.compare(table, "y", weight="w", models=["additive"], folds=2)
    low, high = found.models["additive"].predict_proba(pd.DataFrame({"x": [0, 2]}))[:, 1]
    assert np.log(high / low) > 3  # it is 4, and under one case of evidence is shrunk to 0
