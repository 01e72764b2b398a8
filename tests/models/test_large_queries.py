"""Predicting in blocks of rows, and without doing work twice."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chalklab import models
from chalklab.models._search.distinct import distinct_rows, find_rows
from chalklab.models._solvers import blocks
from chalklab.models.base import predict_with_probabilities

MODELS = [
    (models.LinearModel(), np.asarray),
    (models.LinearModel(degree=0), np.asarray),
    (models.LinearModel(degree=2, sine=3.0), np.asarray),
    (models.LinearModel(l2=1.0), sparse.csr_array),
    (models.LogisticRegression(l2=1.0), np.asarray),
    (models.LogisticRegression(l2=1.0, degree=2), sparse.csr_array),
    (models.LeastSquaresClassifier(), sparse.csr_array),
    (models.GaussianNaiveBayes(), np.asarray),
    (models.TextNaiveBayes("bernoulli"), sparse.csr_array),
]


@pytest.mark.filterwarnings("ignore::chalklab.models.linear.UndefinedWarning")
@pytest.mark.parametrize(("model", "form"), MODELS, ids=str)
def test_blocks_change_no_answer(model, form, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.uniform(size=(500, 3)), rng.integers(3, size=500)
    whole = model.fit(form(X), y).predict(form(X))
    monkeypatch.setattr(blocks, "BLOCK_NUMBERS", 64)
    np.testing.assert_allclose(model.predict(form(X)), whole, rtol=1e-12)


@pytest.mark.parametrize("features", [1, 3])
def test_find_rows_agrees_with_a_dictionary(features):
    rng = np.random.default_rng(0)
    distinct, _ = distinct_rows(rng.choice([-2.5, 0.0, 256], size=(12, features)))
    asked = rng.choice([-9, -2.5, -0.0, 0.0, 1, 256, 999], size=(300, features))
    places = {tuple(row): place for place, row in enumerate(distinct)}
    assert find_rows(distinct, asked).tolist() == [places.get(tuple(row), -1) for row in asked]


@pytest.mark.parametrize(
    "model", [models.KNNClassifier(k=2), models.GaussianNaiveBayes(), models.LinearModel()], ids=str
)
def test_predictions_with_probabilities_are_those_of_the_two_calls(model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), rng.integers(3, size=200)  # at k = 2, most votes tie
    pipeline = make_pipeline(StandardScaler(), model).fit(X, y)
    predicted, probabilities = predict_with_probabilities(pipeline, X)
    np.testing.assert_array_equal(predicted, pipeline.predict(X))
    expected = pipeline.predict_proba(X) if is_classifier(model) else None
    np.testing.assert_array_equal(probabilities, expected)
