import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chalklab.errors import ChalklabError, SettingError
from chalklab.models.knn import KNNClassifier, KNNRegressor, choose_k
from chalklab.prediction.storage import load_model, save_model

DISTANCES = [{"p": p} for p in (0.5, 1, 2, 3, np.inf)] + [{"distance": "hamming"}]
TIE_RULES = ["nearest", "prior", "random"]


def lattice(seed, rows=120, features=2, levels=5):
    """Whole-numbered rows and queries, where duplicates and ties are everywhere."""
    rng = np.random.default_rng(seed)
    X, queries = (rng.integers(levels, size=(n, features)).astype(float) for n in (rows, 40))
    return X, rng.integers(3, size=rows), queries


def weights_by_definition(X, queries, k, distance="minkowski", p=2):
    """Each row's share of the k places, for whole-numbered data, from the full table."""
    options = {"p": p} if distance == "minkowski" else {}
    table = cdist(queries, X, distance, **options).round(9)
    last = np.sort(table, axis=1)[:, [k - 1]]
    inside, edge = table < last, table == last
    return inside + edge * (k - inside.sum(1, keepdims=True)) / edge.sum(1, keepdims=True)


@pytest.mark.filterwarnings("error")
class TestSharedPlaces:
    @pytest.mark.parametrize("setting", DISTANCES, ids=str)
    @pytest.mark.parametrize("features", [1, 2, 7])
    def test_follow_the_definition(self, setting, features):
        X, y, queries = lattice(features, features=features, levels=4)
        ks = [1, 2, 5, 40, len(X)]
        shares = KNNClassifier(**setting).fit(X, y).predict_proba_each_k(queries, ks)
        means = KNNRegressor(**setting).fit(X, y).predict_each_k(queries, ks)
        for k, share, mean in zip(ks, shares, means, strict=True):
            weights = weights_by_definition(X, queries, k, **setting) / k
            np.testing.assert_allclose(share, weights @ np.eye(3)[y], atol=1e-14)
            np.testing.assert_allclose(mean, weights @ y, atol=1e-14)

    @pytest.mark.parametrize("setting", [{}, {"p": np.inf}, {"distance": "hamming"}], ids=str)
    def test_thousands_of_ties(self, setting):
        X, y, queries = lattice(0, rows=9000, features=13, levels=2)
        queries[0] = 0.5  # equally far from every row
        weights = weights_by_definition(X, queries, 5, **setting) / 5
        predicted = KNNRegressor(**setting).fit(X, y).predict(queries)
        np.testing.assert_allclose(predicted, weights @ y, rtol=1e-11)

    @pytest.mark.parametrize("setting", DISTANCES, ids=str)
    @pytest.mark.parametrize(("features", "levels"), [(2, 3), (2, 20), (16, 3)])
    @pytest.mark.parametrize(
        ("unit", "offset"),
        [(0.1, 0), (0.1, -1e3), (0.1, 1.7e9), (1, 1.7e15), (1e-200, 0), (1e200, 0), (1e-9, 1)],
    )
    def test_offset_and_unit_change_nothing(self, setting, features, levels, unit, offset):
        X, y, queries = lattice(1, rows=200, features=features, levels=levels)
        expected = KNNClassifier(k=4, **setting).fit(X, y).predict_proba(queries)
        moved = KNNClassifier(k=4, **setting).fit(X * unit + offset, y)
        np.testing.assert_array_equal(moved.predict_proba(queries * unit + offset), expected)

    def test_scaled_iris_keeps_its_ties(self):
        X, y = load_iris(return_X_y=True)
        lengths = X[:, [2]]
        scaled = make_pipeline(StandardScaler(), KNNClassifier()).fit(lengths, y)
        expected = (
            KNNClassifier().fit(np.rint(lengths * 10), y).predict_proba(np.rint(lengths * 10))
        )
        np.testing.assert_array_equal(scaled.predict_proba(lengths), expected)

    @pytest.mark.parametrize("features", [1, 16, 64])
    def test_timestamps_do_not_cancel(self, features):
        X = np.tile(1.7e9 + np.array([[0.0], [3], [10]]), features)
        query = X[[1]].copy()
        query[0, 0] -= 1
        distances, rows = KNNRegressor(k=1).fit(X, [0, 1, 2]).kneighbors(query)
        assert (distances.item(), rows.item()) == (1, 1)

    @pytest.mark.parametrize("p", [0.5, 1, 2, np.inf])
    def test_large_feature_does_not_blur_a_small_one(self, p):
        X = [[1.7e9 + 0.1, 1e-8], [1.7e9 + 0.1, 3e-8], [1.8e9, 0]]
        assert KNNRegressor(k=1, p=p).fit(X, [1, 2, 3]).predict([[1.7e9 + 0.1, 0]]) == 1

    def test_close_distances_are_still_told_apart(self):
        assert KNNRegressor(k=1).fit([[-1], [1 + 1e-10]], [10, 20]).predict([[0]]) == 10

    def test_small_power_does_not_magnify_rounding(self):
        model = KNNRegressor(k=1, p=0.1).fit([[0.1 + 0.2, 1], [0.3, -1]], [10, 20])
        assert model.predict([[0.3, 0]]) == 15

    @pytest.mark.parametrize(("p", "nearest"), [(1e-4, 0), (5000, 1)])
    def test_extreme_powers(self, p, nearest):
        X = [[0, 0, 900], [20, 20, 20], [30, 1, 1], [0, 1000, 1000]]
        assert KNNRegressor(k=1, p=p).fit(X, range(4)).predict([[0, 0, 0]]) == nearest

    @pytest.mark.parametrize("features", [1, 40])
    def test_largest_numbers_give_a_finite_answer(self, features):
        X = np.tile([[-1e308], [0], [1e308]], features)
        model = KNNRegressor(k=1).fit(X, [1, 2, 1.5e308])
        assert model.predict(X * 0.9).tolist() == [1, 2, 1.5e308]


@pytest.mark.parametrize("ties", TIE_RULES)
@pytest.mark.parametrize("features", [2, 6])
class TestInvariance:
    def test_row_order_and_label_spelling(self, ties, features):
        for seed in range(5):
            X, _, queries = lattice(seed, rows=30, features=features, levels=3)
            y, order = np.arange(30) % 3, np.random.default_rng(seed).permutation(30)
            names, ks = np.array(["z", "a", "m"]), range(1, 31)
            plain = KNNClassifier(ties=ties).fit(X, y).predict_each_k(queries, ks)
            renamed = KNNClassifier(ties=ties).fit(X[order], names[y[order]])
            np.testing.assert_array_equal(renamed.predict_each_k(queries, ks), names[plain])

    def test_batch_size_and_other_ks(self, ties, features):
        X, y, queries = lattice(2, features=features)
        together = KNNClassifier(ties=ties).fit(X, y).predict_proba_each_k(queries, [9, 4])[1]
        model = KNNClassifier(k=4, ties=ties).fit(X, y)
        np.testing.assert_array_equal([model.predict_proba([q])[0] for q in queries], together)
        np.testing.assert_array_equal(model.predict(queries), together.argmax(axis=1))


@pytest.mark.parametrize("features", [2, 9])
def test_regression_has_the_same_bits_in_any_order_batch_or_thread_count(features, monkeypatch):
    X, _, _ = lattice(3, rows=2500, features=features, levels=4)
    rng = np.random.default_rng(3)
    y, order, queries = rng.normal(size=len(X)), rng.permutation(len(X)), X[:1500] + 0.5
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    expected = KNNRegressor().fit(X, y).predict_each_k(queries, [12, 50])[0]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    model = KNNRegressor(k=12).fit(X[order], y[order])
    np.testing.assert_array_equal(model.predict(queries), expected)
    np.testing.assert_array_equal([model.predict([q])[0] for q in queries[:20]], expected[:20])


class TestTiedVotes:
    def test_nearest_and_prior_differ(self):
        X, y = [[1], [5], [90]], ["rare", "common", "common"]
        assert KNNClassifier(k=2).fit(X, y).predict([[0]]) == ["rare"]
        assert KNNClassifier(k=2, ties="prior").fit(X, y).predict([[0]]) == ["common"]

    def test_nearest_ignores_a_class_that_is_not_tied(self):
        X, y = [[1], [2], [3], [4], [5], [90]], list("abccbc")
        assert KNNClassifier(k=5).fit(X, y).predict([[0]]) == ["b"]

    def test_equally_near_classes_are_settled_further_out_and_then_by_prior(self):
        X, y = [[-1], [1], [2], [3], [90]], list("abbaa")
        assert KNNClassifier().fit(X, y).predict_each_k([[0]], [4, 2]).tolist() == [["b"], ["a"]]

    def test_equal_priors_are_settled_by_the_nearest(self):
        model = KNNClassifier(k=2, ties="prior").fit([[1], [5]], ["a", "b"])
        assert model.predict([[0], [6]]).tolist() == ["a", "b"]

    def test_fractions_add_up_exactly(self):
        X, y = [[0]] + [[1]] * 10, ["a"] * 4 + ["b"] * 5 + ["c"] * 2
        shares = KNNClassifier(k=6).fit(X, y).predict_proba([[0]])[0]
        tied = float(Fraction(5, 12))  # 1 + 3·½ against 5·½, out of 6
        assert shares.tolist() == [np.nextafter(tied, 1), tied, float(Fraction(1, 6))]

    def test_random_is_fair_seeded_and_among_the_tied(self):
        X, y, queries = [[0], [1], [2], [900]], list("abcd"), np.arange(3000)[:, None] / 100
        first, again, other = (
            KNNClassifier(k=3, ties="random", random_state=seed).fit(X, y).predict(queries)
            for seed in (0, 0, 1)
        )
        classes, counts = np.unique(first, return_counts=True)
        assert classes.tolist() == list("abc")
        assert np.abs(counts - 1000).max() < 4 * np.sqrt(3000 * 2 / 9)  # binomial deviations
        assert (first == again).all()
        assert 0.28 < (first == other).mean() < 0.39


@pytest.mark.slow
@pytest.mark.parametrize("p", [1, 1.5, 2, np.inf])
@pytest.mark.parametrize("shape", [(60, 1), (5000, 3), (300, 12), (4500, 20)], ids=str)
def test_agrees_with_scikit_learn_where_nothing_ties(p, shape):
    rng = np.random.default_rng(shape)
    X, y, queries = rng.normal(size=shape), rng.integers(4, size=shape[0]), rng.normal(size=shape)
    queries = queries if shape[1] < 4 else queries[:30]
    ours, theirs = KNNClassifier(k=7, p=p).fit(X, y), KNeighborsClassifier(7, p=p).fit(X, y)
    for our_part, their_part in zip(*(m.kneighbors(queries) for m in (ours, theirs)), strict=True):
        np.testing.assert_allclose(our_part, their_part, rtol=1e-9)
    np.testing.assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))


@pytest.mark.parametrize("setting", DISTANCES, ids=str)
def test_kneighbors_lists_duplicate_rows_one_by_one(setting):
    X, y, queries = lattice(4)
    distances, rows = KNNClassifier(k=9, **setting).fit(X, y).kneighbors(queries)
    table = cdist(queries, X, "minkowski", **setting) if "p" in setting else None
    table = (queries[:, None] != X).sum(axis=2) if table is None else table
    np.testing.assert_allclose(distances, np.sort(table, axis=1)[:, :9])
    np.testing.assert_allclose(np.take_along_axis(table, rows, axis=1), distances)
    assert all(len(set(found)) == 9 for found in rows)


def manhattan(a, b):
    return np.abs(a - b).sum()


def test_callable_distance(tmp_path):
    X, y, queries = lattice(5)
    model = KNNClassifier(distance=manhattan).fit(X / 10, y)
    expected = KNNClassifier(p=1).fit(X, y).predict_proba(queries)
    np.testing.assert_array_equal(model.predict_proba(queries / 10), expected)
    save_model(model, tmp_path / "model.chalk")
    loaded = load_model(tmp_path / "model.chalk", trusted=[manhattan])
    np.testing.assert_array_equal(loaded.predict_proba(queries / 10), expected)


@pytest.mark.parametrize("value", [np.nan, -1])
def test_callable_must_give_a_distance(value):
    with pytest.raises(SettingError, match="distance must"):
        KNNRegressor(k=1, distance=lambda a, b: value).fit([[0]], [0]).predict([[0]])


@pytest.mark.parametrize(
    "setting", [{"k": 0}, {"k": 2.0}, {"k": 9}, {"p": 0}, {"p": np.nan}, {"ties": "first"}], ids=str
)
def test_impossible_setting_is_named(setting):
    with pytest.raises(SettingError) as error:
        KNNClassifier(**setting).fit(np.eye(6), np.arange(6))
    assert [error.value.key] == list(setting)


def test_missing_values_are_refused_with_their_place():
    with pytest.raises(ChalklabError, match=r"X\[1, 0\] is nan"):
        KNNRegressor(k=1).fit([[0], [None]], [1, 2])
    with pytest.raises(ChalklabError, match=r"X\[0, 0\] is inf"):
        KNNRegressor(k=1).fit([[0]], [1]).predict([[np.inf]])


def test_changing_the_input_afterwards_changes_nothing():
    X, y = np.array([[0.0], [1]]), np.array([10.0, 20])
    model = KNNRegressor(k=1).fit(X, y)
    X[:], y[:] = 0, 0
    assert pickle.loads(pickle.dumps(model)).predict([[1]]) == 20


@pytest.mark.parametrize("kind", [KNNClassifier, KNNRegressor])
def test_saved_model_predicts_the_same_even_after_its_class_moved(kind, tmp_path, monkeypatch):
    X, y, queries = lattice(6)
    model = kind(p=np.inf).fit(X, y)
    with monkeypatch.context() as earlier:
        earlier.setattr(kind, "__module__", "chalklab.models.old_home")
        save_model(model, tmp_path / "model.chalk")
    loaded = load_model(tmp_path / "model.chalk")
    np.testing.assert_array_equal(loaded.predict(queries), model.predict(queries))


class TestChooseK:
    @pytest.mark.parametrize("classifying", [True, False])
    def test_agrees_with_grid_search(self, classifying):
        rng = np.random.default_rng(7)
        X = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"])
        y = X["a"] + rng.normal(size=150)
        ks, cv = [1, 3, 9, 25], KFold(3, shuffle=True, random_state=0)  # odd, so no vote ties
        ours, theirs, scoring = KNNRegressor(), KNeighborsRegressor(), "neg_mean_squared_error"
        if classifying:
            y = np.where(y > 0, "up", "down")
            ours, theirs, scoring = KNNClassifier(), KNeighborsClassifier(), "accuracy"
        grid = GridSearchCV(
            theirs, {"n_neighbors": ks}, cv=cv, scoring=scoring, return_train_score=True
        ).fit(X, y)
        choice = choose_k(ours, X, y, ks, cv)
        assert choice.best_k == grid.best_params_["n_neighbors"]
        for error, part in (choice.training_error, "train"), (choice.validation_error, "test"):
            expected = classifying - grid.cv_results_[f"mean_{part}_score"]
            np.testing.assert_allclose(error, expected, atol=1e-12)
        quick = choose_k(ours, X, y, ks, cv, training_error=False)
        np.testing.assert_array_equal(quick.validation_error, choice.validation_error)

    def test_measures_each_distance_once_per_fold(self):
        calls = []
        model = KNNRegressor(distance=lambda a, b: calls.append(1) or manhattan(a, b))
        X = np.random.default_rng(8).random((20, 2))
        choose_k(model, X, X[:, 0], range(1, 9), cv=2)
        assert len(calls) == 2 * 20 * 10

    @pytest.mark.parametrize("ks", [[], [0, 1], [1.5], [1, 7]])
    def test_impossible_ks_are_refused(self, ks):
        with pytest.raises(SettingError, match="k must"):
            choose_k(KNNRegressor(), np.eye(8), np.arange(8), ks, cv=2)
