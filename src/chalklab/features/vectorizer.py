"""Texts as bags of words."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.validation import check_is_fitted

from chalklab.errors import ChalklabError
from chalklab.features.base import Transformer
from chalklab.features.tokens import TOKENISERS, TakesTexts, as_texts, strip_post
from chalklab.features.word_counts import count_all_words, count_known_words
from chalklab.rules import BOOLEAN, NONE, Rule, one_of, whole


class TextVectorizer(TakesTexts, Transformer):
    """Turn texts into a sparse matrix with a row for each text and a column for each word.

    Texts come as a list, an array, a series or a one-column table. A missing text is empty.

    Parameters
    ----------
    tokens : "words" or "lecture"
        "words" keeps words whole in any script that separates them by spaces. "lecture" takes
        the runs of word characters other than digits. Both ignore letter case.
    weighting : "tfidf", "counts" or "presence"
        For a word that occurs c times in the text, and in d of the n training texts: "counts"
        gives c; "presence" gives 1; "tfidf" gives (1 + ln c)·(1 + ln((1 + n)/(1 + d))) and then
        scales the row to length 1.
    strip : bool
        Whether to remove newsgroup headers, quoted lines and signatures first.
    min_documents : int
        Keep only words that occur in this many training texts.
    max_words : int or None
        Keep at most this many words: those in the most texts, and among equals the first in order.

    Attributes
    ----------
    vocabulary_ : dict
        Each word's column. Columns are in the order of the words' code points.
    tfidf_ : TfidfTransformer or None

    >>> vectorizer = TextVectorizer(weighting="counts")
    >>> vectorizer.fit_transform(["To be or not to be", "Be brief"]).toarray()
    array([[2., 0., 1., 1., 2.],
           [1., 1., 0., 0., 0.]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['be', 'brief', 'not', 'or', 'to']
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        "tokens": one_of(*TOKENISERS),
        "weighting": one_of("tfidf", "counts", "presence"),
        "strip": BOOLEAN,
        "min_documents": whole(1),
        "max_words": whole(1) | NONE,
    }

    def __init__(
        self,
        tokens: str = "words",
        weighting: str = "tfidf",
        strip: bool = False,
        min_documents: int = 1,
        max_words: int | None = None,
    ) -> None:
        self.tokens = tokens
        self.weighting = weighting
        self.strip = strip
        self.min_documents = min_documents
        self.max_words = max_words

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_array:
        """Learn the words, and return the matrix of the training texts: (texts, words)."""
        self.check_settings()
        words, counts = count_all_words(self._texts(X), TOKENISERS[self.tokens])
        kept = self._kept_columns(counts)
        if len(kept) < len(words):
            words, counts = words.take(kept), counts[:, kept]
        names = words.to_numpy(zero_copy_only=False)
        self.vocabulary_ = dict(zip(names, range(len(names)), strict=True))
        self.tfidf_ = None
        if self.weighting == "tfidf":
            self.tfidf_ = TfidfTransformer(sublinear_tf=True).fit(counts)
        return self._weigh(counts)

    def transform(self, X: Any) -> sparse.csr_array:
        """Return the matrix (texts, words). Words that training did not keep are ignored."""
        check_is_fitted(self)
        tokenise = TOKENISERS[self.tokens]
        return self._weigh(count_known_words(self._texts(X), tokenise, self.vocabulary_))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return each column's word."""
        check_is_fitted(self)
        return np.array(sorted(self.vocabulary_), dtype=object)

    def words_of(self, text: str) -> list[str]:
        """Return the words that this vectorizer sees in one text, known or not."""
        return TOKENISERS[self.tokens](self._texts([text])[0])

    def _texts(self, X: Any) -> list[str]:
        if not (texts := as_texts(X)):
            raise ChalklabError("There are no texts.")
        return [strip_post(text) for text in texts] if self.strip else texts

    def _kept_columns(self, counts: sparse.csr_array) -> NDArray[np.intp]:
        if counts.shape[1] == 0:
            raise ChalklabError("The training texts hold no words.")
        if self.min_documents == 1 and self.max_words is None:
            return np.arange(counts.shape[1])
        documents = np.bincount(counts.indices)
        commonest = np.argsort(-documents, kind="stable")[: self.max_words]
        kept = np.sort(commonest[documents[commonest] >= self.min_documents])
        if len(kept) == 0:
            raise ChalklabError(
                f"No word occurs in {self.min_documents} training texts. Lower min_documents."
            )
        return kept

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        counts.data = (
            np.ones(counts.nnz) if self.weighting == "presence" else counts.data.astype(np.float64)
        )
        if self.tfidf_ is None:
            return counts
        return sparse.csr_array(self.tfidf_.transform(counts, copy=False))
