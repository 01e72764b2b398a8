"""Naive Bayes, logistic regression and the least-squares classifier, beside their peers.

A time covers fitting, and predicting the same rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from glum import GeneralizedLinearRegressor
from scipy import sparse
from sklearn import linear_model, naive_bayes
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, scale

from benchmarks.harness import Case, Growth, fit_and_predict, within
from chalklab.models import (
    GaussianNaiveBayes,
    LeastSquaresClassifier,
    LogisticRegression,
    TextNaiveBayes,
)


def table_of(rows, features, classes):
    """Return correlated, unscaled features, and labels drawn from a softmax model."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    scores = X @ random.normal(size=(features, classes)) / np.sqrt(features)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return (X + random.normal(size=features)) * np.logspace(-1, 2, features), y


def counts_of(documents=11_000, words=130_000, classes=20, length=250):
    """Return word counts shaped like 20 Newsgroups: Zipf's law, and some words of each class."""
    random = np.random.default_rng(0)
    y = random.integers(classes, size=documents)
    rows = np.repeat(np.arange(documents), length)
    ranks = (words ** random.random(len(rows))).astype(int)
    topical = random.random(len(rows)) < 0.03
    columns = np.where(topical, ranks + 500 * (1 + y[rows]), ranks) % words
    entries = np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_matrix(entries, shape=(documents, words)), y


def no_worse(X, y, l2):
    """Return a test that our model's cost is as low as the peer's."""

    def cost(model):
        glm = isinstance(model, GeneralizedLinearRegressor)
        probabilities = model.predict(X) if glm else model.predict_proba(X)
        return log_loss(y, probabilities) + l2 / (2 * len(y)) * np.sum(model.coef_**2)

    return lambda ours, theirs: ours.converged_ and cost(ours) <= cost(theirs) * (1 + 1e-8)


def gaussian_cases() -> Iterator[Case]:
    for shape, target in [((500_000, 30, 5), 5), ((300_000, 2, 2), 1), ((5_000, 1_000, 10), 1)]:
        models = GaussianNaiveBayes(), naive_bayes.GaussianNB(var_smoothing=0)
        checks = {"method": "predict_proba", "agree": within(1e-8), "target": target}
        yield fit_and_predict("Gaussian NB", *models, *table_of(*shape), **checks)


def logistic(X, y, l2, solver, name="Logistic", target=1.0, tol=1e-4) -> Case:
    peer = linear_model.LogisticRegression(C=1 / l2, solver=solver, tol=tol, max_iter=1_000)
    checks = {"agree": within(0.02), "fits_agree": no_worse(X, y, l2), "target": target}
    return fit_and_predict(
        name, LogisticRegression(l2=l2), peer, X, y, method="predict_proba", **checks
    )


def logistic_cases() -> Iterator[Case]:
    X, y = table_of(200_000, 50, 2)
    yield logistic(X, y, 1.0, "newton-cholesky", target=2.5)
    ours = LogisticRegression(l2=1.0)
    glum = GeneralizedLinearRegressor(family="binomial", alpha=1 / len(y), l1_ratio=0)
    yield Case(
        "Logistic, 200,000 × 50, 2 classes",
        "glum",
        lambda: ours.fit(X, y).predict_proba(X)[:, 1],
        lambda: glum.fit(X, y).predict(X),
        lambda a, b: within(0.02)(a, b) and no_worse(X, y, 1.0)(ours, glum),
        target=2.5,
    )
    yield logistic(scale(X), y, 1.0, "lbfgs", "Logistic, standardised", tol=1e-5)
    yield logistic(*table_of(100_000, 30, 5), 1.0, "newton-cholesky")
    yield logistic(*table_of(1_000_000, 2, 2), 1.0, "newton-cholesky")
    yield logistic(*table_of(200, 5_000, 2), 1.0, "newton-cg", tol=1e-6)
    features, labels = table_of(100_000, 4, 2)
    peer = linear_model.LogisticRegression(solver="newton-cholesky")
    peer = make_pipeline(PolynomialFeatures(3, include_bias=False), peer)
    models, data = (LogisticRegression(l2=1.0, degree=3), peer), (scale(features), labels)
    name = "Logistic, degree 3"
    yield fit_and_predict(name, *models, *data, method="predict_proba", agree=within(0.02))


def least_squares_cases() -> Iterator[Case]:
    for data in (table_of(300_000, 30, 5), table_of(200, 5_000, 3)):
        models = LeastSquaresClassifier(l2=1.0), linear_model.RidgeClassifier(solver="cholesky")
        yield fit_and_predict("Least squares", *models, *data, agree=np.array_equal)


def sparse_cases() -> Iterator[Case]:
    counts, y = counts_of()
    peers = {
        "multinomial": naive_bayes.MultinomialNB,
        "bernoulli": naive_bayes.BernoulliNB,
        "complement": naive_bayes.ComplementNB,
    }
    for variant, peer in peers.items():
        name, models = f"Text NB, {variant}", (TextNaiveBayes(variant), peer())
        yield fit_and_predict(name, *models, counts, y, method="predict_proba", agree=within(1e-7))
    X = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    models = LeastSquaresClassifier(l2=1.0), linear_model.RidgeClassifier(solver="sparse_cg")
    yield fit_and_predict("Least squares, sparse", *models, X, y, agree=np.array_equal)
    counts, y = counts_of(4_000, 50_000, 10)  # at full size the peer takes half a minute
    X = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    yield logistic(X, y, 0.01, "newton-cg", "Logistic, sparse", tol=1e-7)


def cases() -> Iterator[Case]:
    yield from gaussian_cases()
    yield from logistic_cases()
    yield from least_squares_cases()
    yield from sparse_cases()


def growths() -> Iterator[Growth]:
    def prepare(model, rows):
        X, y = table_of(rows, 30, 5)
        return lambda: model.fit(X, y).predict(X)

    for model in (GaussianNaiveBayes(), LogisticRegression(l2=1.0), LeastSquaresClassifier()):
        work = f"{type(model).__name__}, fit and predict, 30 features, 5 classes"
        yield Growth(work, 50_000, partial(prepare, model), needs="n")
