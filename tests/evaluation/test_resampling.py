import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from chalklab import models
from chalklab.errors import ChalklabError
from chalklab.evaluation.resampling import bootstrap, hold_out, jackknife, k_fold, leave_one_out
from chalklab.models import LinearModel

RNG = np.random.default_rng(0)
X = RNG.uniform(2000, 2010, (24, 1))
Y = np.sin(X[:, 0]) + RNG.normal(0, 0.3, 24)
LONE = np.column_stack([X, np.arange(24) == 5])  # only row 5 decides the second column
RARE_X, RARE_Y = RNG.normal(size=(10, 2)), np.repeat(["a", "b", "c"], [4, 4, 2])
CLASSIFIERS = [
    models.GaussianNaiveBayes(),
    models.LogisticRegression(l2=1.0),
    models.KNNClassifier(k=3),
    models.LeastSquaresClassifier(),
]
REGRESSORS = [
    LinearModel(3),
    LinearModel(l2=1.0),
    models.KNNRegressor(k=3),
    models.KernelSmoother(),
    models.KernelSmoother(0.5),
    models.SplineSmoother(0.5),
]


class Refitted(LinearModel):
    """The same model, which as a subclass gets no shortcuts."""


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_validation_agrees_with_scikit_learn(model):
    assert_allclose(
        leave_one_out(model, X, Y).predicted, cross_val_predict(model, X, Y, cv=LeaveOneOut())
    )
    folds = KFold(4, shuffle=True, random_state=3)
    found = k_fold(model, X, Y, folds=4, random_state=3)
    assert_allclose(found.predicted, cross_val_predict(model, X, Y, cv=folds))
    assert found.scores["rmse"] == pytest.approx(np.mean((Y - found.predicted) ** 2) ** 0.5)


def test_hold_out_predicts_only_unseen_rows():
    found = hold_out(LinearModel(2), X, Y)
    trained = LinearModel(2).fit(np.delete(X, found.rows, 0), np.delete(Y, found.rows))
    assert len(found.rows) == 6
    assert_allclose(found.predicted, trained.predict(X[found.rows]))


@pytest.mark.filterwarnings("ignore:Collinear columns")
@pytest.mark.parametrize("data", [X, LONE, np.hstack([X, 2 * X])], ids=["plain", "lone", "twice"])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_shortcuts_equal_refits(data, degree):
    fast, slow = LinearModel(degree), Refitted(degree)
    assert_allclose(leave_one_out(fast, data, Y).predicted, leave_one_out(slow, data, Y).predicted)
    for method, options in [(jackknife, {}), (bootstrap, {"resamples": 60})]:
        for at in (None, data[:3] + 0.5):
            found, wanted = (method(model, data, Y, at=at, **options) for model in (fast, slow))
            assert_allclose(found.replicates, wanted.replicates, rtol=1e-7, atol=1e-9)


def test_resamples_that_leave_a_parameter_undecided_are_counted():
    found = bootstrap(LinearModel(), LONE, Y, resamples=300)
    assert found.undefined[1] == 0
    assert found.undefined[2] / 300 == pytest.approx((23 / 24) ** 24, abs=0.1)
    assert np.isfinite([*found.interval(), found.stderr]).all()


def test_jackknife_of_the_mean_is_the_textbook_standard_error():
    found = jackknife(np.mean, Y)
    assert_allclose([found.bias, found.stderr], [0, stats.sem(Y)], atol=1e-14)
    assert_allclose(found.interval(0.9), stats.ttest_1samp(Y, 0).confidence_interval(0.9))


def test_bootstrap_agrees_with_scipy_within_sampling_error():
    def correlation(a, b):
        return np.corrcoef(a, b)[0, 1]

    data = X[:, 0], Y
    ours = bootstrap(correlation, *data)
    theirs = stats.bootstrap(
        data, correlation, paired=True, method="percentile", n_resamples=2_000, rng=1
    )
    assert ours.stderr == pytest.approx(theirs.standard_error, rel=0.1)
    assert_allclose(ours.interval(), theirs.confidence_interval, atol=0.4 * ours.stderr)


def test_degenerate_bootstrap_is_finite():
    assert bootstrap(np.median, [1, 2, 3, 3, 3, 4, 9]).interval() == (2, 4)
    assert bootstrap(np.mean, [5, 5, 5]).interval() == (5, 5)


@pytest.mark.parametrize("y", [RARE_Y, np.repeat(["a", "c"], [9, 1])], ids=["4, 4, 2", "9, 1"])
@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_rare_classes_give_finite_results(model, y):
    for found in (k_fold(model, RARE_X, y, folds=4), leave_one_out(model, RARE_X, y)):
        assert np.isfinite(list(found.scores.values())).all()
        assert ("log_loss" in found.scores) == hasattr(model, "predict_proba")
    assert np.isfinite(list(hold_out(model, RARE_X, y).scores.values())).all()
    for found in (
        bootstrap(model, RARE_X, y, at=RARE_X[:2], resamples=30),
        jackknife(model, RARE_X, y, at=RARE_X[:2]),
    ):
        assert_allclose(found.replicates.sum(axis=-1), 1)


@pytest.mark.parametrize("method", [hold_out, k_fold])
def test_label_spelling_changes_no_split(method):
    X, y = np.vstack([RARE_X, RARE_X + 0.5]), np.tile(RARE_Y, 2)
    renamed = np.array([{"a": 9, "b": 2, "c": 5}[label] for label in y])
    plain, other = (method(clone(CLASSIFIERS[0]), X, labels) for labels in (y, renamed))
    assert other.scores == pytest.approx(plain.scores)


def test_tables_sparse_rows_and_texts_are_taken():
    table = pd.DataFrame({"year": X[:, 0]}, index=np.arange(24)[::-1])
    series = pd.Series(Y, index=table.index)
    for method in (k_fold, leave_one_out):
        assert method(LinearModel(), table, series).scores == method(LinearModel(), X, Y).scores
    assert_allclose(
        jackknife(LinearModel(), table, series).bias, jackknife(LinearModel(), X, Y).bias
    )
    ridge = LinearModel(l2=1.0)
    assert_allclose(k_fold(ridge, sparse.coo_array(X), Y).predicted, k_fold(ridge, X, Y).predicted)
    reader = make_pipeline(models.TextVectorizer(), models.TextNaiveBayes())
    texts, topics = ["goal match", "vote law"] * 5, ["sport", "politics"] * 5
    assert k_fold(reader, texts, topics).scores["accuracy"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: k_fold(LinearModel(), X, Y, folds=25), "24 rows cannot fill 25"),
        (lambda: k_fold(LinearModel(), X, Y[1:]), r"\[24, 23\]"),
        (lambda: hold_out(LinearModel(), X, Y, test_share=1), "test_share must be"),
        (lambda: bootstrap(models.KNNRegressor(), X, Y), "at="),
        (lambda: bootstrap(LinearModel(), X), "a model, X, y"),
        (lambda: jackknife(np.mean, Y).interval(95), "level must be"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ChalklabError, match=message):
        call()
