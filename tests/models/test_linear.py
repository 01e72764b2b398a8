import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

from chalklab.errors import ChalklabError
from chalklab.models import LinearModel, load_model, save_model
from chalklab.models.linear import UndefinedWarning
from chalklab.models.linear_refits import fit_many, fit_quietly


def sample(seed, rows=60, features=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 2, (rows, features))
    return X, np.sin(X).sum(axis=1) + rng.normal(size=rows), rng.uniform(0.2, 5, rows)


BASES = [
    ({"degree": 0}, lambda a, b: [a**0]),
    ({}, lambda a, b: [a**0, a, b]),
    ({"degree": 2}, lambda a, b: [a**0, b, a, b * b, a * b, a * a]),
    ({"degree": 2, "fit_intercept": False}, lambda a, b: [b, a, b * b, a * b, a * a]),
    ({"sine": 100}, lambda a, b: [a**0, a, b, np.sin(100 * a), np.sin(100 * b)]),
]


@pytest.mark.parametrize("sigma", [None, 1.5])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("settings", "columns"), BASES)
def test_agrees_with_statsmodels(settings, columns, weighted, sigma):
    (X, y, w), (queries, _, new_w) = sample(0), sample(1, rows=7)
    ours = LinearModel(**settings, sigma=sigma).fit(X, y, w if weighted else None)
    known = {"cov_type": "fixed scale", "cov_kwds": {"scale": sigma**2}} if sigma else {}
    theirs = sm.WLS(y, np.column_stack(columns(*X.T)), w if weighted else 1).fit(**known)
    assert_allclose(ours.params_, theirs.params)
    assert_allclose(ours.stderr_, theirs.bse)
    assert_allclose(ours.covariance_, theirs.cov_params())
    assert_allclose(ours.correlation_, theirs.cov_params() / np.outer(theirs.bse, theirs.bse))
    assert_allclose(ours.p_values(), theirs.pvalues)
    assert_allclose(ours.confidence_intervals(0.9), theirs.conf_int(0.1).T)
    assert_allclose([ours.rss_, ours.df_resid_], [theirs.ssr, theirs.df_resid])
    assert ours.r_squared_ == pytest.approx(theirs.rsquared, abs=1e-12)
    bands = theirs.get_prediction(np.column_stack(columns(*queries.T)), weights=new_w)
    assert_allclose(ours.confidence_band(queries), bands.conf_int().T)
    assert_allclose(ours.prediction_band(queries, 0.95, new_w), bands.conf_int(obs=True).T)


@pytest.mark.parametrize("correlation", [0, 300])
def test_many_blocks_agree_with_statsmodels(correlation):
    X, y, w = sample(0, rows=30_000, features=6)
    X[:, 1:] += correlation * X[:, :1]
    ours, theirs = LinearModel().fit(X, y, w), sm.WLS(y, sm.add_constant(X), w).fit(method="qr")
    assert_allclose([ours.params_, ours.stderr_], [theirs.params, theirs.bse])
    assert_allclose(ours.predict(X), theirs.fittedvalues, atol=1e-9)
    X[-1, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        ours.predict(X)


CONSTANTS = {
    "ones": lambda rows: np.ones((rows, 1)),
    "another constant": lambda rows: np.full((rows, 1), -0.3),
    "every level's indicator": lambda rows: np.eye(3)[np.arange(rows) % 3],
    "shares of a whole": lambda rows: np.random.default_rng(0).dirichlet([1, 1, 1], rows),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("l2", [0, 1e-9])
@pytest.mark.parametrize("constant", CONSTANTS)
def test_r_squared_is_about_the_mean_if_the_users_columns_hold_a_constant(constant, l2, weighted):
    X, y, w = sample(0)
    X, y, w = np.hstack([X, CONSTANTS[constant](len(X))]), y + 50, w if weighted else w**0
    model = LinearModel(fit_intercept=False, l2=l2).fit(X, y, w if weighted else None)
    assert model.r_squared_ == pytest.approx(r2_score(y, model.predict(X), sample_weight=w))


def test_r_squared_of_text_sized_input_notices_a_column_of_ones():
    words = sparse.random_array((200, 12_000), density=0.01, rng=0)
    X, y = sparse.hstack([words, np.ones((200, 1))], format="csr"), sample(0, rows=200)[1] + 50
    model = LinearModel(fit_intercept=False, l2=9.0).fit(X, y)
    assert model.r_squared_ == pytest.approx(model.score(X, y))


def test_r_squared_is_about_zero_for_a_column_that_is_only_nearly_constant():
    x, y = 1.7e9 + np.arange(60.0)[:, None], sample(0)[1] + 50
    model = LinearModel(fit_intercept=False).fit(x, y)
    assert model.r_squared_ == pytest.approx(1 - model.rss_ / (y @ y))


def test_summary_names_the_terms_after_the_columns(tmp_path):
    X, y, _ = sample(0)
    save_model(LinearModel(2).fit(pd.DataFrame(X, columns=["age", "dose"]), y), tmp_path / "model")
    named = load_model(tmp_path / "model").summary()
    assert "age·dose" in named
    assert LinearModel(2).fit(X, y).summary(np.array(["age", "dose"], dtype=object)) == named


def test_mixed_scales():
    a, b = np.array([1, 2, 3, 4]) * 1e7, np.array([0, 1, 1, 0])
    model = LinearModel().fit(np.column_stack([a, b]), a / 1e7 + 5 * b)
    assert_allclose(model.params_, [0, 1e-7, 5], rtol=1e-14, atol=1e-20)


def test_years_as_x():
    x = np.arange(2000, 2011)
    model = LinearModel(3).fit(x[:, None], (x - 2005) ** 3)
    assert_allclose(model.params_, [-(2005**3), 3 * 2005**2, -3 * 2005, 1], rtol=1e-14)
    assert "exact" in model.summary()


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize(("offset", "unit"), [(2.0**40, 1), (0, 1e-90), (1e3, 1e90)])
def test_predictions_ignore_offset_unit_and_row_order(offset, unit, degree):
    X, y, _ = sample(2)
    X = np.round(X * 64) / 64  # so that the offset loses nothing
    moved = (X + offset) * unit
    plain, other = LinearModel(degree).fit(X, y), LinearModel(degree).fit(moved[::-1], y[::-1])
    assert_allclose(other.predict(moved), plain.predict(X), atol=1e-9)
    assert_allclose(other.prediction_band(moved), plain.prediction_band(X), atol=1e-9)
    assert_allclose(other.p_values()[-1], plain.p_values()[-1])


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e200, 1), (1e-200, 1), (1, 1e200), (1, 1e-200)])
def test_extreme_units_stay_finite(x_unit, y_unit):
    X, y, _ = sample(3, features=1)
    plain, other = LinearModel().fit(X, y), LinearModel().fit(X * x_unit, y * y_unit)
    assert_allclose(other.stderr_, plain.stderr_ * [y_unit, y_unit / x_unit])
    assert_allclose(other.correlation_, plain.correlation_)


def test_no_residual_freedom_is_said():
    with pytest.warns(UndefinedWarning, match="No residual degrees"):
        model = LinearModel().fit([[0], [1]], [1, 3])
    assert_allclose(model.params_, [1, 2])
    assert np.isnan([model.stderr_, model.p_values(), *model.confidence_band([[0], [2]])]).all()
    assert "undefined" in model.summary()
    assert_allclose(LinearModel(sigma=1).fit([[0], [1]], [1, 3]).stderr_, [1, 2**0.5])


def test_collinear_columns_are_named_and_spoil_nothing_else():
    X, y, _ = sample(4)
    table = pd.DataFrame({"celsius": X[:, 0], "rain": X[:, 1], "kelvin": X[:, 0] + 273.15})
    with pytest.warns(UndefinedWarning, match="intercept, celsius, kelvin undecided"):
        model = LinearModel().fit(table, y)
    reduced = LinearModel().fit(X, y)
    assert model.df_resid_ == reduced.df_resid_
    assert_allclose(model.stderr_, [np.nan, np.nan, reduced.stderr_[2], np.nan])
    assert_allclose(model.confidence_band(table), reduced.confidence_band(X))


def test_a_constant_feature_gives_the_mean():
    with pytest.warns(UndefinedWarning, match="Collinear"):
        model = LinearModel(2).fit([[0.1]] * 3, [1, 2, 6])
    assert_allclose(model.predict([[0.1], [7]]), 3)


def test_a_sine_that_vanishes_at_every_row_is_not_fitted_to_rounding():
    x, y = np.arange(60.0)[:, None], sample(4)[1]
    with pytest.warns(UndefinedWarning, match="leave sin"):
        model = LinearModel(sine=np.pi).fit(x, y)
    assert_allclose(model.predict(x + 0.5), LinearModel().fit(x, y).predict(x + 0.5))


def test_zero_weight_drops_its_row():
    X, y, w = sample(5)
    w[:5], y[:5], X[0] = 0, 1e30, 1e30
    ours, without = LinearModel().fit(X, y, w), LinearModel().fit(X[5:], y[5:], w[5:])
    assert ours.summary() == without.summary()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("features", [3, 2_500])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_agrees_with_scikit_learn(form, features, intercept):
    X, y, w = sample(6, features=features)
    X[X < 4] = 0
    ours = LinearModel(l2=3.0, fit_intercept=intercept).fit(form(X), y, w)
    theirs = Ridge(3.0, fit_intercept=intercept).fit(X, y, w)
    assert_allclose(ours.params_[intercept:], theirs.coef_, atol=1e-6)
    assert_allclose(ours.predict(form(X)), theirs.predict(X), atol=1e-5)
    assert "no standard errors" in ours.summary()
    with pytest.raises(ChalklabError, match="no standard errors"):
        ours.confidence_band(X)


@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_on_text_sized_input_agrees_with_a_direct_solve(intercept):
    X = sparse.random_array((200, 12_000), density=0.01, format="csr", rng=0)
    _, y, w = sample(6, rows=200)
    ours = LinearModel(l2=0.1, fit_intercept=intercept).fit(X, y + 100, w)
    theirs = Ridge(0.1, fit_intercept=intercept).fit(X.toarray(), y + 100, w)
    assert_allclose(ours.params_[intercept:], theirs.coef_, atol=1e-5)
    assert_allclose(ours.predict(X), theirs.predict(X.toarray()), rtol=1e-6)


def test_ridge_on_powers_penalises_the_users_parameters():
    X, y, _ = sample(7, features=1)
    theirs = Ridge(2.0).fit(np.hstack([X, X**2]), y)
    assert_allclose(LinearModel(2, l2=2.0).fit(X, y).params_, [theirs.intercept_, *theirs.coef_])
    assert_allclose(LinearModel(0, l2=2.0).fit(X, y).params_, [y.mean()])


@pytest.mark.parametrize(
    ("settings", "X", "weights", "message"),
    [
        ({"degree": -1}, np.eye(3), None, "degree must be"),
        ({"degree": 0, "fit_intercept": False}, np.eye(3), None, "nothing to fit"),
        ({"degree": 9}, np.ones((3, 40)), None, "limits"),
        ({}, sparse.eye_array(3), None, "Sparse input needs l2"),
        ({}, np.eye(3), [1, -1, 1], "at least 0"),
        ({}, np.eye(3), [1, np.nan, 1], "finite"),
        ({}, np.eye(3), [1, 1], "3 rows"),
    ],
)
def test_refusals(settings, X, weights, message):
    with pytest.raises(ChalklabError, match=message):
        LinearModel(**settings).fit(X, [1, 2, 3], weights)


@pytest.mark.parametrize("settings", [{"degree": 2, "sine": 3.0}, {"l2": 1.0}, {"degree": 12}])
def test_survives_saving(tmp_path, settings):
    X, y, _ = sample(8)
    model = fit_quietly(LinearModel(**settings), X, y)
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.summary() == model.summary()
    assert (loaded.predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("settings", [{"sine": 100, "sigma": 1}, {"degree": 0}, {"degree": 4}])
def test_fit_many_equals_separate_fits(settings):
    rng = np.random.default_rng(9)
    X, y = rng.uniform(2000, 2010, (30, 12, 1)), rng.normal(size=(30, 12))
    X[3], X[4] = 2001, 2001 + X[4] / 1e3  # collinear, and nearly so among the rest
    fits = fit_many(LinearModel(**settings), X, y)
    alone = [fit_quietly(LinearModel(**settings), *pair) for pair in zip(X, y, strict=True)]
    for name, stack in fits._asdict().items():
        assert_allclose(stack, [getattr(model, f"{name}_") for model in alone], rtol=1e-8)


@pytest.mark.parametrize("l2", [1e-2, 1e-4, 1e-6, 1e-9])
def test_ridge_keeps_its_digits_on_a_full_set_of_indicators(l2):
    """With equal groups, each effect is the group's distance from the mean, shrunk."""
    rng = np.random.default_rng(0)
    groups = np.arange(3000) % 6
    y = 5 * groups + rng.normal(size=3000)
    effects = (np.bincount(groups, y) / 500 - y.mean()) * 500 / (500 + l2)
    model = LinearModel(l2=l2).fit(np.eye(6)[groups], y)
    np.testing.assert_allclose(model.predict(np.eye(6)), y.mean() + effects, atol=1e-11)
    np.testing.assert_allclose(model.params_[1:], effects, atol=1e-7)
