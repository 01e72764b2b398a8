"""Row weights: 3 counts as three copies of a row, also where weights are not whole numbers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from chalklab import models
from chalklab.errors import ChalklabError
from chalklab.features.weights import MAX_COPIES, as_copies
from chalklab.models.balancing import BalancedClassifier, ThresholdClassifier
from chalklab.models.weights import takes_weights


def labelled(classes, rows=200, features=3):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 2, (rows, features)) * (rng.random((rows, features)) < 6 / features)
    y = (X[:, :classes] + rng.gumbel(size=(rows, classes))).argmax(axis=1)
    return X, y, rng.integers(0, 6, rows)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (models.LogisticRegression(l2=2.0), (200, 3)),
        (models.LogisticRegression(l2=2.0), (7000, 30)),  # conjugate gradients, from a rough start
        (models.LogisticRegression(l2=2.0), (300, 1500)),  # the sparse design
        (models.LogisticRegression(l2=2.0, solver="batch", step=0.5, tol=1e-12), (200, 3)),
        (models.LeastSquaresClassifier(l2=2.0), (200, 3)),
        (models.GaussianNaiveBayes(), (200, 3)),
        (models.TextNaiveBayes("bernoulli"), (200, 30)),
    ],
    ids=repr,
)
def test_halving_weights_and_penalty_gives_the_fit_to_repeated_rows(model, shape, classes):
    X, y, counts = labelled(classes, *shape)
    X = sparse.csr_array(X) if shape[1] > 1000 else X
    rows = np.arange(len(y)).repeat(counts)
    halved = {key: value / 2 for key, value in model.get_params().items() if key in ("l2", "alpha")}
    weighted = clone(model).set_params(**halved).fit(X, y, sample_weight=counts / 2)
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    expected = getattr(clone(model).fit(X[rows], y[rows]), method)(X)
    assert_allclose(getattr(weighted, method)(X), expected, atol=1e-4)


def test_weighted_logistic_regression_agrees_with_statsmodels():
    X, y, counts = labelled(2)
    weights = counts * 0.37
    theirs = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), freq_weights=weights).fit()
    ours = models.LogisticRegression().fit(X, y, sample_weight=weights)
    assert_allclose(ours.theta_[0], theirs.params, rtol=1e-6)
    assert_allclose(ours.standard_errors(X, y, weights)[0], theirs.bse, rtol=1e-4)


def test_mini_batches_heed_the_weights():
    X, y = np.zeros((200, 1)), np.arange(200) % 2
    model = models.LogisticRegression(solver="sgd", tol=0, max_updates=1000, step=0.05)
    with pytest.warns(UserWarning, match="cap"):
        model.fit(X, y, sample_weight=0.5 + y)
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.75, abs=0.02)


def test_wrappers_pass_weights_on_and_balance_by_them():
    X, y, counts = labelled(2)
    model = BalancedClassifier(models.GaussianNaiveBayes()).fit(X, y, counts * (1 + 9 * y))
    assert_allclose(model.priors_, model.model_.priors_)
    assert model.priors_[1] > 0.8
    assert takes_weights(ThresholdClassifier(models.LogisticRegression(), 1, 0.3))
    assert not takes_weights(BalancedClassifier(models.KNNClassifier()))


def test_the_encoder_learns_from_weights_as_from_repeated_rows():
    table = pd.DataFrame(
        {"age": [20, 30, None, 70], "town": list("abbc"), "note": ["a b", "b c", "c d", "z"]}
    )
    encoder = models.TableEncoder({"age": "number", "town": "category", "note": "text"})
    repeated = clone(encoder).fit(table.iloc[[0, 0, 0, 1, 2]])
    assert_allclose(
        encoder.fit_transform(table, sample_weight=[3, 1, 1, 0]), repeated.transform(table)
    )
    assert encoder.fit(table, sample_weight=[0.3, 0.1, 0.1, 0]).scaler_.mean_ == pytest.approx(22.5)


def test_huge_counts_make_few_copies_and_keep_their_totals():
    X, _, weights = as_copies(np.arange(3)[:, None], None, [5e9, 1, 2e9])
    assert len(X) <= MAX_COPIES + 3
    assert_allclose(np.bincount(X.ravel(), weights), [5e9, 1, 2e9])


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, np.nan, 1], [0, 0, 0], [1, 1]])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(ChalklabError, match="weight"):
        models.GaussianNaiveBayes().fit(np.eye(3), [0, 1, 1], sample_weight=weights)
