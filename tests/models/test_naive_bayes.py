import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import softmax
from sklearn import naive_bayes
from sklearn.datasets import load_iris

from chalklab.models import GaussianNaiveBayes, TextNaiveBayes

VARIANTS = ["multinomial", "bernoulli", "complement", "presence"]


def word_counts(seed, documents=40, words=25):
    random = np.random.default_rng(seed)
    return random.poisson(0.3, (documents, words)).astype(float), np.arange(documents) % 3


def test_setosa_as_printed_in_lecture_a():
    X, y = load_iris(return_X_y=True)
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1  # the UCI version
    model = GaussianNaiveBayes().fit(X[:, 2:], y == 0)
    assert model.class_counts_.tolist() == [100, 50]
    assert_allclose(model.means_, [[4.906, 1.676], [1.464, 0.244]], atol=1e-12)
    assert_allclose(model.stds_, [[0.8214402, 0.42263933], [0.17176728, 0.10613199]], atol=1e-8)
    densities = np.exp(model.log_densities([[1, 1], [1.5, 5.6], [0.4, 2.4]])[:, 0])
    assert_allclose(densities, [1.57003335e-06, 1.61965173e-23, 3.09005273e-08], rtol=1e-8)
    assert model.predict([[2.0, 0.5], [2.5, 1.0]]).tolist() == [True, False]


@pytest.mark.parametrize("rows", [30, 30_000])
def test_gaussian_agrees_with_scikit_learn(rows):
    random = np.random.default_rng(rows)
    y = np.arange(rows) % 4
    X = random.normal(size=(rows, 6)) * (1 + y[:, None]) + y[:, None]
    ours, peer = GaussianNaiveBayes().fit(X, y), naive_bayes.GaussianNB(var_smoothing=0).fit(X, y)
    assert_allclose(ours.predict_log_proba(X), peer.predict_log_proba(X), atol=1e-9)
    assert_allclose(ours.log_densities(X) + np.log(ours.priors_), peer.predict_joint_log_proba(X))


def test_a_large_feature_does_not_swamp_a_small_one():
    X = [[0, -1e6], [0.1, 1e6], [1, -1e6], [1, 1e6], [1.1, -1e6], [1.1, 1e6]]
    model = GaussianNaiveBayes().fit(X, [0, 0, 1, 1, 1, 1])
    assert_allclose(model.predict_proba([[0.05, 0]]), [[1, 0]], atol=1e-12)


@pytest.mark.parametrize("value", [5, 0.1, 0, 1e300])
def test_a_constant_feature_leaves_the_priors(value):
    model = GaussianNaiveBayes().fit([[value]] * 3, [0, 1, 1])
    assert_allclose(model.predict_proba([[value], [-7]]), [[1 / 3, 2 / 3]] * 2)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_class_with_no_spread_gets_a_floor_in_the_features_unit(unit):
    X = np.array([[0.1], [0.1], [0.1], [1], [3]]) * unit
    model = GaussianNaiveBayes().fit(X, [0, 0, 0, 1, 1])
    assert_allclose(model.stds_.ravel(), [X.std() / 1000, unit])
    assert model.predict(X).tolist() == [0, 0, 0, 1, 1]


def test_tight_classes_far_apart_lose_no_digits():
    random = np.random.default_rng(0)
    y = np.arange(60) % 3
    X = random.normal(size=(60, 2)) + 1e8 * (y > 0)[:, None]
    model = GaussianNaiveBayes().fit(X, y)
    joint = stats.norm.logpdf(X[:, None], model.means_, model.stds_).sum(axis=2)
    assert_allclose(model.predict_proba(X), softmax(joint, axis=1), atol=1e-12)


def test_far_queries_go_to_the_nearer_class():
    model = GaussianNaiveBayes().fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    assert model.predict_proba([[-1e20], [1e20], [1e308]]).tolist() == [[1, 0], [0, 1], [0, 1]]


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize(
    ("variant", "peer"),
    [
        ("multinomial", naive_bayes.MultinomialNB),
        ("bernoulli", naive_bayes.BernoulliNB),
        ("complement", naive_bayes.ComplementNB),
    ],
)
def test_text_agrees_with_scikit_learn(variant, peer, layout):
    X, y = word_counts(0)
    ours = TextNaiveBayes(variant, alpha=0.3).fit(layout(X), y)
    assert_allclose(ours.predict_proba(layout(X)), peer(alpha=0.3).fit(X, y).predict_proba(X))


def test_presence_is_the_lectures_product():
    X = [[3, 1, 0], [1, 0, 0], [0, 2, 0], [1, 1, 1], [0, 0, 5]]
    model = TextNaiveBayes("presence", alpha=0).fit(X, ["a", "a", "a", "b", "b"])
    assert model.word_counts_.tolist() == [[2, 2, 0], [1, 1, 2]]
    products = np.array([3 / 5 * 2 / 3 * 2 / 3, 2 / 5 * 1 / 2 * 1 / 2])
    assert_allclose(
        model.predict_proba([[7, 1, 0], [0, 0, 1]]), [products / products.sum(), [0, 1]]
    )
    assert model.word_weights()[0, 2] == -np.inf


@pytest.mark.parametrize("variant", VARIANTS)
def test_weights_and_offsets_add_up_to_the_score(variant):
    X, y = word_counts(1)
    model = TextNaiveBayes(variant).fit(X, y)
    x = X > 0 if variant in ("bernoulli", "presence") else X
    scores = model.class_offsets() + x @ model.word_weights().T
    assert_allclose(model.predict_proba(X), softmax(scores, axis=1))


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_smoothing_is_the_limit_of_little_smoothing(variant):
    X, y = word_counts(2, documents=9)
    X[y == 2] = 0  # a class with no words at all
    queries, _ = word_counts(3)
    exact, near = (TextNaiveBayes(variant, alpha).fit(X, y) for alpha in (0, 1e-13))
    assert_allclose(exact.predict_proba(queries), near.predict_proba(queries), atol=1e-6)
    assert not np.isnan(exact.word_weights()).any()


def test_a_long_document_does_not_underflow():
    model = TextNaiveBayes().fit([[2, 1], [1, 2]], [0, 1])
    log_odds = 10_000 * np.log(2 / 3)  # of (1 + 1) / 5 against (2 + 1) / 5
    assert_allclose(model.predict_log_proba([[10_000, 0]]), [[0, log_odds]])


def test_an_explicit_zero_is_an_absent_word():
    X = sparse.csr_array(([1.0, 0.0, 1.0], [0, 1, 1], [0, 2, 3]))
    assert TextNaiveBayes("presence").fit(X, [0, 1]).word_counts_.tolist() == [[1, 0], [0, 1]]


def test_negative_counts_are_refused_in_queries_too():
    with pytest.raises(ValueError, match="Negative"):
        TextNaiveBayes().fit(*word_counts(0)).predict(-np.ones((1, 25)))
