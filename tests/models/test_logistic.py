import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from scipy.special import expit, softmax
from sklearn import linear_model
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning

from chalklab.errors import ChalklabError
from chalklab.models import LogisticRegression
from chalklab.models.polynomial import expand

quiet = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def sample(rows, features, classes, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    scores = X @ random.normal(size=(features, classes)) / np.sqrt(features)
    return X, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def peer(l2):
    inverse = 1 / l2 if l2 else np.inf
    return linear_model.LogisticRegression(C=inverse, solver="newton-cholesky", tol=1e-12)


def is_separable(X, y):
    """Albert and Anderson's definition, as a linear programme: a direction that harms no row."""
    classes, terms = np.eye(y.max() + 1), expand(X, 1)
    margins = np.array(
        [np.kron(classes[k] - rival, x) for x, k in zip(terms, y, strict=True) for rival in classes]
    )
    best = optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return best.fun < -1e-7


@pytest.mark.parametrize("l2", [0, 0.01, 10])
@pytest.mark.parametrize("shape", [(200, 3, 2), (200, 3, 4), (40_000, 30, 2), (9_000, 15, 5)])
def test_agrees_with_scikit_learn(shape, l2):
    X, y = sample(*shape)
    X = (X + 2) * np.logspace(-1, 2, X.shape[1])
    ours, theirs = LogisticRegression(l2).fit(X, y), peer(l2).fit(X, y)
    assert ours.stop_reasons_ == ["converged"]
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert np.all(np.diff(ours.cost_history_[0]) < 1e-15)


def test_the_penalty_is_on_the_polynomial_in_the_users_units():
    X, y = sample(200, 2, 2)
    X = 3 * X + 5
    ours, theirs = LogisticRegression(20, degree=3).fit(X, y), peer(20).fit(expand(X, 3)[:, 1:], y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)


@pytest.mark.parametrize("scales", [(0, 0), (-4, 4)])
@pytest.mark.parametrize("shape", [(30, 200, 2), (30, 200, 3), (400, 130, 9)])
def test_many_parameters_reach_a_point_with_no_slope(shape, scales):
    X, y = sample(*shape)
    X *= np.logspace(*scales, X.shape[1])
    model = LogisticRegression(l2=2).fit(X, y)
    residuals = (model.predict_proba(X) - (y[:, None] == model.classes_))[:, -len(model.coef_) :]
    slope = residuals.T @ X + 2 * model.coef_
    assert model.converged_
    assert_allclose(slope / X.std(axis=0), 0, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 4])
def test_large_sparse_input_gives_the_dense_answer(classes):
    X = sparse.random_array((250, 9_000), density=0.01, format="csr", rng=0)
    y = np.arange(250) % classes
    iterative, direct = (LogisticRegression(0.01).fit(form, y) for form in (X, X.toarray()))
    assert iterative.converged_
    assert_allclose(iterative.theta_, direct.theta_, atol=1e-4)


def test_one_against_the_rest_is_separate_fits_combined():
    X, y = sample(150, 3, 3)
    model = LogisticRegression(multi_class="one_vs_rest").fit(X, y)
    scores = np.column_stack([peer(0).fit(X, y == k).decision_function(X) for k in range(3)])
    assert model.stop_reasons_ == ["converged"] * 3
    assert_allclose(
        model.predict_proba(X), expit(scores) / expit(scores).sum(axis=1)[:, None], 1e-6
    )
    assert_allclose(model.set_params(combine="softmax").predict_proba(X), softmax(scores, 1), 1e-6)


def test_quasi_separation_is_reported():
    with pytest.warns(ConvergenceWarning, match="no finite estimate exists"):
        model = LogisticRegression().fit([[0], [0], [0], [0], [1], [1]], [0, 1, 0, 1, 1, 1])
    assert (model.stop_reasons_, model.converged_) == (["separation"], False)
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.5, 1], atol=1e-6)


@pytest.mark.slow
@quiet
def test_separation_is_found_exactly_when_a_linear_programme_finds_it():
    verdicts = []
    for seed in range(150):
        X, y = sample(8 + seed % 25, 1 + seed % 3, 2 + seed % 2, seed)
        X, y = X.round(seed % 5 // 3), np.unique(y, return_inverse=True)[1]
        if y.any():
            verdicts.append("separation" if is_separable(X, y) else "converged")
            assert LogisticRegression().fit(X, y).stop_reasons_ == verdicts[-1:], seed
    assert 20 < verdicts.count("separation") < 130


@quiet
def test_one_separable_class_of_three_is_separation():
    assert LogisticRegression().fit(*load_iris(return_X_y=True)).stop_reasons_ == ["separation"]


@pytest.mark.slow
@quiet
@pytest.mark.parametrize(("l2", "reason"), [(0, "separation"), (0.01, "converged")])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_a_rare_category_of_one_class_is_noticed_among_many_rows(layout, l2, reason):
    X, y = sample(40_000, 60, 2)
    X[np.abs(X) < 2] = X[:, 0] = 0
    X[np.flatnonzero(y)[:2], 0] = 1
    assert LogisticRegression(l2).fit(layout(X), y).stop_reasons_ == [reason]


@pytest.mark.slow
@quiet
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_category_that_lacks_one_class_is_separation(layout, sign):
    random = np.random.default_rng(0)
    X, y = sign * np.eye(90)[random.integers(90, size=24_000)], np.arange(24_000) % 3
    assert LogisticRegression().fit(layout(X), y).converged_
    y[(X[:, 7] != 0) & (y == 2)] = 0
    assert LogisticRegression().fit(layout(X), y).stop_reasons_ == ["separation"]


@quiet
def test_text_with_no_penalty_is_called_separable_and_still_classifies():
    X = sparse.random_array((300, 9_000), density=0.01, format="csr", rng=0)
    X, y = sparse.vstack([X, X[:1]]), np.append(np.arange(300) % 3, 1)  # one text has two labels
    model = LogisticRegression().fit(X, y)
    assert model.stop_reasons_ == ["separation"]
    assert model.score(X, y) == 300 / 301


@pytest.mark.parametrize("l2", [0, 1])
@pytest.mark.parametrize("far", [1e4, 1e9])
def test_a_far_outlier_on_its_own_side_changes_nothing(far, l2):
    x, y = np.arange(6.0)[:, None], [0, 0, 1, 0, 1, 1]
    model = LogisticRegression(l2).fit([*x, [far]], [*y, 1])
    assert model.converged_
    assert_allclose(model.predict_proba(x), peer(l2).fit(x, y).predict_proba(x), atol=1e-7)


@pytest.mark.slow
def test_a_tiny_optimal_cost_on_unscaled_cubic_terms_is_reached():
    X, y = load_wine(return_X_y=True)
    model = LogisticRegression(l2=1, degree=3).fit(X[:, 5:], y)
    assert model.converged_
    assert model.score(X[:, 5:], y) == 1


def test_timestamps():
    x = 1.7e9 + 86_400 * np.arange(6.0)[:, None]
    probabilities = LogisticRegression().fit(x, [0, 0, 1, 0, 1, 1]).predict_proba(x)
    assert probabilities[[0, -1], 1].round(3).tolist() == [0.046, 0.954]


def test_copies_of_a_feature_share_its_coefficient():
    X, y = sample(100, 2, 2)
    alone = LogisticRegression().fit(X, y)
    padded = np.column_stack([X, 1.8 * X[:, 0] + 1e6, np.full(100, 0.1)])
    model = LogisticRegression().fit(padded, y)
    a, b = alone.coef_[0]
    assert model.converged_
    assert_allclose(model.coef_[0], [a / 2, b, a / 3.6, 0], atol=1e-7)
    errors = model.standard_errors(padded, y)[0]
    assert np.isinf(errors).tolist() == [True, True, False, True, True]
    assert errors[2] == pytest.approx(alone.standard_errors(X, y)[0, 2])


@pytest.mark.parametrize("degree", [1, 2])
def test_standard_errors_agree_with_statsmodels(degree):
    X, y = sample(300, 2, 2)
    X = 10 * X + 7
    errors = LogisticRegression(degree=degree).fit(X, y).standard_errors(X, y)
    assert_allclose(errors, [sm.Logit(y, expand(X, degree)).fit(disp=0).bse], rtol=1e-6)


def test_standard_errors_of_several_classes_agree_with_statsmodels():
    X, y = sample(300, 2, 3)
    # statsmodels measures each class from the first; we measure it from the mean of all.
    from_mean = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(3))
    covariance = from_mean @ sm.MNLogit(y, expand(X, 1)).fit(disp=0).cov_params() @ from_mean.T
    errors = LogisticRegression().fit(X, y).standard_errors(X, y)
    assert_allclose(errors.ravel(), np.sqrt(covariance.diagonal()), rtol=1e-6)
    errors = LogisticRegression(multi_class="one_vs_rest").fit(X, y).standard_errors(X, y)
    assert_allclose(errors[2], sm.Logit(y == 2, expand(X, 1)).fit(disp=0).bse, rtol=1e-6)


@pytest.mark.filterwarnings("error")
def test_standard_errors_include_the_penalty_and_take_a_data_frame():
    X, y = sample(20, 40, 2)
    frame = pd.DataFrame(X).add_prefix("x")
    model = LogisticRegression(l2=3).fit(frame, y)
    terms, variances = expand(X, 1), model.predict_proba(frame).prod(axis=1)
    covariance = np.linalg.inv(terms.T * variances @ terms + np.diag([0] + [3] * 40))
    assert_allclose(model.standard_errors(frame, y), [np.sqrt(covariance.diagonal())])


@quiet
def test_standard_errors_under_separation_are_infinite():
    X, y = [[0], [1]], [0, 1]
    assert np.isinf(LogisticRegression().fit(X, y).standard_errors(X, y)).all()


@pytest.mark.parametrize("settings", [{"max_updates": 1}, {"max_updates": 30, "tol": 0}])
def test_the_cap_is_not_convergence(settings):
    with pytest.warns(ConvergenceWarning, match="cap"):
        model = LogisticRegression(**settings).fit(*sample(100, 2, 2))
    assert (model.n_updates_, model.stop_reasons_) == ([settings["max_updates"]], ["cap"])


def test_two_timestamps_whose_difference_matters_lose_no_digits():
    X, y = sample(200, 2, 2)
    X = np.round(10 * X).cumsum(axis=1)
    near, far = (LogisticRegression().fit(X + t, y).predict_proba(X + t) for t in (0, 1.7e12))
    assert_allclose(far, near, atol=1e-12)


def test_one_class_is_refused():
    with pytest.raises(ChalklabError, match="one class: a"):
        LogisticRegression().fit([[0], [1]], ["a", "a"])


def test_terms_that_overflow_are_refused():
    with pytest.raises(ChalklabError, match="too large or small for degree 3"):
        LogisticRegression(degree=3).fit([[0], [1e200], [2e200]], [0, 1, 0])
