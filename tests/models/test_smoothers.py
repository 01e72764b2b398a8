import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_smoothing_spline
from sklearn.base import clone
from statsmodels.nonparametric.kernel_regression import KernelReg

from chalklab.errors import ChalklabError
from chalklab.models import (
    CategoryMeans,
    KernelSmoother,
    LeastSquaresSmoother,
    NeighbourSmoother,
    SplineSmoother,
    load_model,
    save_model,
)

FIXED = [
    LeastSquaresSmoother(3),
    CategoryMeans(),
    NeighbourSmoother(2),
    KernelSmoother(0.3),
    SplineSmoother(0.2),
]
SELF_TUNING = [KernelSmoother(), SplineSmoother()]


def wave(seed, rows=40, decimals=None):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    x = x if decimals is None else x.round(decimals)
    return x[:, None], np.sin(x) + rng.normal(0, 0.3, rows)


def loo_error(model, X, y):
    return np.mean(model.fit(X, y).loo_residuals() ** 2)


@pytest.mark.parametrize("decimals", [None, 1, 0], ids=["distinct", "some ties", "many ties"])
@pytest.mark.parametrize("model", FIXED, ids=repr)
def test_weights_leverages_and_leave_one_out_match_their_definitions(model, decimals):
    X, y = wave(0, decimals=decimals)
    fitted = clone(model).fit(X, y)
    queries = np.vstack([X, [[-2], [2.345], [9]]])
    weights = fitted.weights(queries)
    assert_allclose(weights @ y, fitted.predict(queries), atol=1e-10)
    assert_allclose(weights.sum(axis=1), 1)
    assert_allclose(weights.diagonal(), fitted.leverages())
    assert fitted.effective_df() == pytest.approx(weights.trace())
    refits = [clone(model).fit(np.delete(X, i, 0), np.delete(y, i)) for i in range(len(y))]
    predicted = [refit.predict([row])[0] for refit, row in zip(refits, X, strict=True)]
    assert_allclose(fitted.loo_residuals(), y - predicted, atol=1e-10)


@pytest.mark.parametrize("model", FIXED + SELF_TUNING, ids=repr)
def test_row_order_batch_and_saving_change_nothing(model, tmp_path):
    X, y = wave(1, decimals=1)
    fitted = clone(model).fit(X, y)
    assert_allclose(clone(model).fit(X[::-1], y[::-1]).predict(X), fitted.predict(X), atol=1e-12)
    assert_allclose(fitted.predict(X[3:4]), fitted.predict(X)[3], atol=1e-14)
    save_model(fitted, tmp_path / "model")
    assert (load_model(tmp_path / "model").weights(X) == fitted.weights(X)).all()


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 86400), (0, 1e-150), (5, -1e12)])
@pytest.mark.parametrize("model", SELF_TUNING, ids=repr)
def test_chosen_smoothness_ignores_unit_and_offset(model, offset, unit):
    X, y = wave(2)
    plain, moved = clone(model).fit(X, y), clone(model).fit(offset + unit * X, 1e6 + 1e3 * y)
    assert_allclose((moved.predict(offset + unit * X) - 1e6) / 1e3, plain.predict(X), atol=1e-8)
    assert moved.effective_df() == pytest.approx(plain.effective_df())


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("kind", "settings"),
    [(KernelSmoother, np.geomspace(0.01, 30, 90)), (SplineSmoother, np.geomspace(1e-4, 1e4, 90))],
)
def test_choice_is_as_good_as_a_plain_search(kind, settings, seed):
    X, y = wave(seed, rows=80, decimals=1 if seed % 2 else None)
    assert loo_error(kind(), X, y) <= 1.0005 * min(loo_error(kind(s), X, y) for s in settings)


@pytest.mark.parametrize("model", SELF_TUNING, ids=repr)
def test_a_far_point_does_not_blur_the_rest(model):
    X, y = wave(3, rows=200)
    X[0] = 1e5
    assert np.std(clone(model).fit(X, y).predict(X[1:]) - np.sin(X[1:, 0])) < 0.15


def test_kernel_agrees_with_statsmodels_in_two_features():
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(70, 2)) * [1, 50], rng.normal(size=70) / 4
    ours = KernelSmoother().fit(X, y + np.sin(X[:, 0]))
    theirs = KernelReg(ours.y_, X, "cc", "lc", bw=ours.bandwidth_, rng=0)
    assert_allclose(ours.predict(X + 0.1), theirs.fit(X + 0.1)[0])


def test_a_narrow_kernel_gives_the_nearest_row_where_it_would_give_nan():
    model = KernelSmoother(1e-6).fit([[0], [1], [3]], [10, 20, 40])
    assert_allclose(model.predict([[-1e4], [0.5], [2.1]]), [10, 15, 40])
    assert_allclose(model.loo_residuals(), [-10, 10, 20])


@pytest.mark.parametrize("penalty", [1e-4, 0.1, 50])
def test_spline_agrees_with_scipy_which_needs_ties_as_weights(penalty):
    X, y = wave(5, decimals=1)
    knots, places, counts = np.unique(X[:, 0], return_inverse=True, return_counts=True)
    theirs = make_smoothing_spline(knots, np.bincount(places, y) / counts, counts, penalty)
    ours, x = SplineSmoother(penalty).fit(X, y), np.linspace(knots[0], knots[-1], 99)
    assert_allclose(ours.predict(x), theirs(x), atol=1e-8)
    assert_allclose(ours.predict([knots[-1] + 2]), theirs(knots[-1]) + 2 * theirs(knots[-1], 1))


def test_spline_treats_near_ties_like_ties():
    X, y = wave(6, decimals=0)
    jittered = X + np.random.default_rng(0).normal(0, 1e-13, X.shape)
    tied, near = SplineSmoother(0.5).fit(X, y), SplineSmoother(0.5).fit(jittered, y)
    assert_allclose(near.predict(X + 0.3), tied.predict(X + 0.3), atol=1e-9)
    assert_allclose(near.loo_residuals(), tied.loo_residuals(), atol=1e-9)
    chosen = [SplineSmoother().fit(x, y).predict(X) for x in (X, jittered)]
    assert_allclose(*chosen, atol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("model", SELF_TUNING, ids=repr)
def test_many_rows_need_no_square_matrix(model):
    X, y = wave(7, rows=5_000)
    tracemalloc.start()
    fitted = clone(model).fit(X, y)
    assert 3 < fitted.effective_df() < 60
    assert np.std(fitted.loo_residuals()) == pytest.approx(0.3, abs=0.01)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 4


@pytest.mark.parametrize("model", SELF_TUNING, ids=repr)
@pytest.mark.parametrize(
    ("x", "y"), [([0, 1], [1, 3]), ([0, 0, 1], [1, 3, 2]), ([0, 1, 2], [4] * 3)]
)
def test_tiny_and_flat_samples_stay_finite(model, x, y):
    assert np.isfinite(clone(model).fit(np.c_[x], y).predict([[0.5], [7]])).all()


def test_extreme_settings_reach_their_limits():
    X, y = wave(8)
    line = LeastSquaresSmoother().fit(X, y).predict(X)
    for kind, widest in [(KernelSmoother, y.mean()), (SplineSmoother, line)]:
        assert_allclose(kind(1e-300).fit(X, y).predict(X), y)
        assert_allclose(kind(1e300).fit(X, y).predict(X), widest)


def test_the_chosen_setting_gives_the_same_fit_when_passed_in():
    X, y = wave(9)
    kernel, spline = KernelSmoother().fit(X, y), SplineSmoother().fit(X, y)
    assert_allclose(KernelSmoother(kernel.bandwidth_[0]).fit(X, y).predict(X), kernel.predict(X))
    assert_allclose(SplineSmoother(spline.penalty_).fit(X, y).predict(X), spline.predict(X))


def test_refusals():
    with pytest.raises(ChalklabError, match="one feature, not 3"):
        SplineSmoother().fit(np.eye(3), [1, 2, 3])
    with pytest.raises(ChalklabError, match="two distinct x"):
        SplineSmoother().fit([1, 1, 1], [1, 2, 3])
    with pytest.raises(ChalklabError, match="must leave two"):
        SplineSmoother(1.0).fit([0, 0, 1], [1, 2, 3]).loo_residuals()
    with pytest.raises(ChalklabError, match="fewer queries"):
        CategoryMeans().fit(np.ones((12_000, 1)), np.ones(12_000)).weights(np.ones((12_000, 1)))
