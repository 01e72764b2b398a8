"""Naive Bayes: P(class | x) ∝ P(class) · Πⱼ P(xⱼ | class), computed as a sum of logarithms."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.features.weights import without_zero_weights
from chalklab.models._solvers.blocks import map_rows
from chalklab.models._solvers.gaussians import class_moments, squared_z_scores
from chalklab.models._solvers.softmax import softmax
from chalklab.models.base import Estimator, encode_labels
from chalklab.parallel import one_blas_thread
from chalklab.rules import NOT_NEGATIVE, one_of

Logarithm = Callable[[Any], Floats]

# A feature that is constant within a class gets this share of its overall deviation there.
DEVIATION_FLOOR = 1e-3


class NaiveBayes(ClassifierMixin, Estimator):
    """Bayes' rule, which the variants share. They differ in P(xⱼ | class)."""

    _accept_sparse: str | bool = False

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's likeliest class, (rows,); of equally likely ones, the first."""
        best = self._each_row(X, lambda rows: self._log_joint(rows).argmax(axis=0))
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """Return P(class | x), the joint probabilities over their sum: (rows, classes)."""
        return self._each_row(X, lambda rows: softmax(self._log_joint(rows)).T)

    def predict_log_proba(self, X: Any) -> Floats:
        """Return log P(class | x), (rows, classes)."""
        return self._each_row(X, lambda rows: log_softmax(self._log_joint(rows), axis=0).T)

    def _log_joint(self, X: Any) -> Floats:
        """Return log P(class) + log P(x | class), less any constant per row: (classes, rows)."""
        raise NotImplementedError

    def _fit_priors(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Indices, Floats | None]:
        """Count the classes. Return the checked rows, their places in `classes_`, and weights."""
        X, y = self._training_data(X, y, accept_sparse=self._accept_sparse)
        X, y, weights = without_zero_weights(X, y, sample_weight)
        self.classes_, codes = encode_labels(y)
        self.class_counts_ = np.bincount(codes, weights)
        self.priors_ = self.class_counts_ / self.class_counts_.sum()
        return X, codes, weights

    def _each_row(self, X: Any, answer: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        X = self._query_data(X, accept_sparse=self._accept_sparse)
        return map_rows(answer, X, len(self.classes_))


class GaussianNaiveBayes(NaiveBayes):
    """Naive Bayes with a normal density for each class and feature.

        p(xⱼ | c) = exp(−(xⱼ − μ)² / 2σ²) / (σ √2π)

    Attributes
    ----------
    classes_, class_counts_, priors_ : (classes,)
    means_, stds_ : (classes, features)
        μ and σ, with divisor n. Where a class is constant, σ is a thousandth of the feature's
        overall deviation. A feature that is constant in all rows has σ = 0 and is left out.

    Examples
    --------
    >>> model = GaussianNaiveBayes().fit([[1], [3], [7], [9]], ["low", "low", "high", "high"])
    >>> model.means_.ravel(), model.stds_.ravel()
    (array([8., 2.]), array([1., 1.]))
    >>> model.predict_proba([[5]])
    array([[0.5, 0.5]])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X`, (rows, features), and the labels `y`, (rows,)."""
        X, codes, weights = self._fit_priors(X, y, sample_weight)
        with one_blas_thread():
            self.means_, stds = class_moments(X, codes, self.class_counts_, weights)
        floor = DEVIATION_FLOOR * _overall_deviations(self.priors_, self.means_, stds)
        self.stds_ = np.where(stds > 0, stds, floor)
        return self

    def log_densities(self, X: Any) -> Floats:
        """Return log p(x | class), (rows, classes)."""
        return self._each_row(X, lambda rows: np.add(*self._log_densities(rows)).T)

    def _log_joint(self, X: Floats) -> Floats:
        log_densities, _ = self._log_densities(X)
        return np.log(self.priors_)[:, None] + log_densities

    def _log_densities(self, X: Floats) -> tuple[Floats, Floats]:
        """Return Σⱼ −(xⱼ − μ)² / 2σ² − log(σ √2π): each class's own part, and what all share."""
        squares, shared = squared_z_scores(X, self.means_, self.stds_)
        stds = self.stds_[:, self.stds_[0] > 0]
        return -squares / 2 - np.log(stds * np.sqrt(2 * np.pi)).sum(axis=1)[:, None], -shared / 2


class TextNaiveBayes(NaiveBayes):
    """Naive Bayes on word counts, or other non-negative weights, sparse or dense.

    A document's score is `class_offsets() + x @ word_weights().T`, where for "presence" and
    "bernoulli" x is 1 for a word that occurs and 0 otherwise.

    Parameters
    ----------
    variant : "multinomial", "bernoulli", "complement" or "presence"
        With n a word's count in the class, N the class's count of all words, V the number of
        words in the vocabulary, d the class's documents that hold the word and D all of them:

        - presence, the lecture's: each word present contributes p = (d + α) / (D + 2α);
        - bernoulli: the same, and each absent word contributes 1 − p;
        - multinomial: each occurrence contributes (n + α) / (N + αV);
        - complement: each occurrence divides by that share in all other classes; no prior.
    alpha : float
        The smoothing α. At 0 a word that a class never used rules the class out. If every class
        is ruled out, we give the limit as α → 0: those with the fewest zero factors remain.

    Attributes
    ----------
    classes_, class_counts_, priors_ : (classes,)
    sparse_counts_ : sparse (classes, words)
        n or d, as the variant needs. `word_counts_` gives the same as a dense array.

    Examples
    --------
    >>> TextNaiveBayes(alpha=0).fit([[1, 1], [2, 0]], [0, 1]).predict_proba([[1, 0]]).round(3)
    array([[0.333, 0.667]])
    """

    _rules: ClassVar = {
        "variant": one_of("multinomial", "bernoulli", "complement", "presence"),
        "alpha": NOT_NEGATIVE,
    }
    _derived: ClassVar = {"_tables"}
    _accept_sparse = "csr"

    def __init__(self, variant: str = "multinomial", alpha: float = 1.0) -> None:
        self.variant = variant
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X`, (documents, words), and the labels `y`, (documents,)."""
        X, codes, weights = self._fit_priors(X, y, sample_weight)
        weights = np.ones(len(codes)) if weights is None else weights
        members = sparse.csr_array((weights, (codes, np.arange(len(codes)))))
        self.sparse_counts_ = sparse.csr_array(members @ self._evidence(X))
        self._prepare()
        return self

    @property
    def word_counts_(self) -> Floats:
        """Each class's count of each word, or of documents that hold it: (classes, words)."""
        return self.sparse_counts_.toarray()

    def word_weights(self) -> Floats:
        """Return the log factor that each word gives each class, (classes, words).

        With α = 0 it is −∞ for a word that the class never used; for "bernoulli" also +∞, for one
        that it always used. `predict` and its kin never add such infinities.
        """
        return self._with_infinities(self._weights)

    def class_offsets(self) -> Floats:
        """Return the score of a document with no words, (classes,)."""
        return self._with_infinities(self._offsets)

    def _log_joint(self, X: Any) -> Floats:
        x = self._evidence(X)
        scores, *zero_factors = ((x @ weights + offsets).T for weights, offsets in self._tables)
        for zeros in zero_factors:  # at α = 0, only the classes with the fewest remain
            scores[~np.isclose(zeros, zeros.min(axis=0), rtol=1e-12, atol=0)] = -np.inf
        return scores

    def _evidence(self, X: Any) -> Any:
        if (X.data if sparse.issparse(X) else X).min(initial=0) < 0:
            raise ChalklabError("Negative values in data: word counts must be at least 0.")
        return X if self.variant in ("multinomial", "complement") else X > 0

    def _weights(self, log: Logarithm) -> Floats:
        """Return the word weights. `log` is a parameter for α = 0: see `_prepare`."""
        counts, documents, alpha = self.word_counts_, self.class_counts_[:, None], self.alpha

        def log_frequencies(n: Floats) -> Floats:
            # N + αV is written V·(N/V + α), which has the right limit for a class with no words.
            return log(n + alpha) - (log(n.shape[1]) + log(n.mean(axis=1)[:, None] + alpha))

        if self.variant == "presence":
            return log(counts + alpha) - log(documents + 2 * alpha)
        if self.variant == "bernoulli":  # p takes the place of the 1 − p in the offset
            return log(counts + alpha) - log(self._lacking() + alpha)
        if self.variant == "multinomial":
            return log_frequencies(counts)
        return -log_frequencies(counts.sum(axis=0) - counts)

    def _offsets(self, log: Logarithm) -> Floats:
        if self.variant == "complement":
            return np.zeros(len(self.classes_))
        if self.variant == "bernoulli":
            documents, alpha = self.class_counts_[:, None], self.alpha
            absent = log(self._lacking() + alpha) - log(documents + 2 * alpha)
            return log(self.priors_) + absent.sum(axis=1)
        return log(self.priors_)

    def _lacking(self) -> Floats:
        """Return each class's count of documents without each word: (classes, words)."""
        documents = self.class_counts_[:, None]
        lacking = documents - self.word_counts_
        return np.where(lacking > 1e-12 * documents, lacking, 0)  # sums of weights are rounded

    def _with_infinities(self, part: Callable[[Logarithm], Floats]) -> Floats:
        check_is_fitted(self)
        values = part(_log_unless_zero)
        if self.alpha == 0:
            zeros = part(_is_zero)
            values[zeros > 0], values[zeros < 0] = -np.inf, np.inf
        return values

    def _prepare(self) -> None:
        # A score is a sum of logarithms, so at α = 0 the same sum can count its zero factors.
        logs: list[Logarithm] = [np.log] if self.alpha > 0 else [_log_unless_zero, _is_zero]
        self._tables = [(self._weights(log).T.copy(), self._offsets(log)) for log in logs]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's test data, which is not text
        return tags


def _overall_deviations(priors: Floats, means: Floats, stds: Floats) -> Floats:
    """Return each feature's deviation over all rows: that within the classes, and between them."""
    gaps = means - means[0]
    gaps -= np.einsum("c,cf->f", priors, gaps)
    return np.hypot.reduce(np.hypot(stds, gaps) * np.sqrt(priors)[:, None])


def _log_unless_zero(factor: Any) -> Floats:
    return np.log(np.where(factor > 0, factor, 1))


def _is_zero(factor: Any) -> Floats:
    return np.where(factor > 0, 0.0, 1.0)
