"""Naive Bayes: P(class | x) ∝ P(class) · Πⱼ P(xⱼ | class), computed as a sum of logarithms."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.models.base import PreparedEstimator, encode_labels
from chalklab.models.gaussians import class_moments, gaussian_scorer, squared_distances
from chalklab.models.scoring import ProbabilisticClassifier, Scorer
from chalklab.parallel import one_blas_thread
from chalklab.rules import NOT_NEGATIVE, one_of

Logarithm = Callable[[Any], Floats]

# A feature that is constant within a class gets this share of its overall deviation there.
DEVIATION_FLOOR = 1e-3


class NaiveBayes(ProbabilisticClassifier):
    """What the variants share. Each scores a class by log P(class) + Σⱼ log P(xⱼ | class)."""

    def _count_classes(self, X: Any, y: Any, **options: Any) -> tuple[Any, Indices]:
        """Fit the priors. Return the checked rows, and each row's position in `classes_`."""
        X, y = self._training_data(X, y, accept_sparse=self._accept_sparse, **options)
        self.classes_, codes = encode_labels(y)
        self.class_counts_ = np.bincount(codes)
        self.priors_ = self.class_counts_ / len(codes)
        return X, codes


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

    _accept_sparse = False

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X`, (rows, features), and the labels `y`, (rows,)."""
        X, codes = self._count_classes(X, y, ensure_all_finite=False)
        with one_blas_thread():
            self.means_, stds = class_moments(X, codes, self.class_counts_)
        gaps = self.means_ - self.means_[0]
        gaps -= np.einsum("c,cf->f", self.priors_, gaps)
        overall = np.hypot.reduce(np.hypot(stds, gaps) * np.sqrt(self.priors_)[:, None])
        self.stds_ = np.where(stds > 0, stds, DEVIATION_FLOOR * overall)
        return self

    def log_densities(self, X: Any) -> Floats:
        """Return log p(x | class), (rows, classes)."""
        X = self._query_data(X)
        used = self.stds_[0] > 0
        means, stds = self.means_[:, used], self.stds_[:, used]
        normaliser = np.log(stds * np.sqrt(2 * np.pi)).sum(axis=1)
        return -squared_distances(X[:, used], means, stds).T / 2 - normaliser

    def _scorer(self) -> Scorer:
        return gaussian_scorer(self.priors_, self.means_, self.stds_)


class TextNaiveBayes(NaiveBayes, PreparedEstimator):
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

    def __init__(self, variant: str = "multinomial", alpha: float = 1.0) -> None:
        self.variant = variant
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X`, (documents, words), and the labels `y`, (documents,)."""
        X, codes = self._count_classes(X, y)
        self.sparse_counts_ = _class_totals(self._evidence(X), codes, self.class_counts_)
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

    def _evidence(self, X: Any) -> Any:
        if (X.data if sparse.issparse(X) else X).min(initial=0) < 0:
            raise ChalklabError("Negative values in data: word counts must be at least 0.")
        return X if self.variant in ("multinomial", "complement") else X > 0

    def _weights(self, log: Logarithm) -> Floats:
        """Return the word weights. `log` is a parameter so that α = 0 can take two in turn."""
        documents, alpha, words = self.class_counts_, self.alpha, self.n_features_in_
        classes, seen, seen_counts = self._entries()
        totals = self.sparse_counts_.sum(axis=1)

        def weight(n: Any, c: Indices, word: Any) -> Floats:
            if self.variant == "presence":
                return log(n + alpha) - log(documents + 2 * alpha)[c]
            if self.variant == "bernoulli":
                return log(n + alpha) - log(documents[c] - n + alpha)
            if self.variant == "multinomial":
                return log(n + alpha) - (log(totals / words + alpha) + log(words))[c]
            elsewhere = log((totals.sum() - totals) / words + alpha) + log(words)
            word_totals = np.bincount(seen, seen_counts, words)
            return elsewhere[c] - log(word_totals[word] - n + alpha)

        # Most counts are zero: fill those in at one stroke, then put the others right.
        weights = np.empty((len(documents), words), order="F")
        weights[:] = weight(0, np.arange(len(documents))[:, None], slice(None))
        weights[classes, seen] = weight(seen_counts, classes, seen)
        return weights

    def _offsets(self, log: Logarithm) -> Floats:
        if self.variant == "complement":
            return np.zeros(len(self.classes_))
        if self.variant != "bernoulli":
            return log(self.priors_)
        documents, alpha = self.class_counts_, self.alpha
        classes, _, n = self._entries()
        unseen = log(documents + alpha)
        seen = log(documents[classes] - n + alpha) - unseen[classes]
        all_absent = self.n_features_in_ * (unseen - log(documents + 2 * alpha))
        return log(self.priors_) + all_absent + np.bincount(classes, seen, len(documents))

    def _entries(self) -> tuple[Indices, Indices, Floats]:
        """Return the class, word and value of each count above zero."""
        counts = self.sparse_counts_
        classes = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        return classes, counts.indices, counts.data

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
        self._tables = [(self._weights(log).T, self._offsets(log)[:, None]) for log in logs]

    def _scorer(self) -> Scorer:
        def score(X: Any) -> Floats:
            X = self._evidence(X)
            scores, *zero_counts = ((X @ weights).T + offsets for weights, offsets in self._tables)
            for zeros in zero_counts:
                scores[~np.isclose(zeros, zeros.min(axis=0), rtol=1e-12, atol=0)] = -np.inf
            return scores

        return score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's test data, which is not text
        return tags


def _class_totals(X: Any, codes: Indices, counts: Indices) -> sparse.csr_array:
    """Add up each class's rows: (classes, words)."""
    X, bounds = X[codes.argsort(kind="stable")], np.append(0, counts.cumsum())
    shape = len(counts), X.shape[1]
    if sparse.issparse(X):  # a class's rows are read as one, and `toarray` adds up its repeats
        joined = X.data.astype(float, copy=False), X.indices, X.indptr[bounds]
        totals = sparse.csr_array(joined, shape).toarray()
    else:
        totals = np.array([rows.sum(axis=0, dtype=float) for rows in np.split(X, bounds[1:-1])])
    cells = np.flatnonzero(totals > 0)  # several times quicker than `csr_array(totals)`
    starts = cells.searchsorted(shape[1] * np.arange(len(bounds)))
    return sparse.csr_array((totals.take(cells), cells % shape[1], starts), shape)


def _log_unless_zero(factor: Any) -> Floats:
    return np.log(np.where(factor > 0, factor, 1))


def _is_zero(factor: Any) -> Floats:
    return np.where(factor > 0, 0.0, 1.0)
