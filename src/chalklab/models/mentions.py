"""Classifying a text whose label is named in it, by the words around each mention."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from chalklab import rules
from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.features.tokens import TakesTexts, as_texts
from chalklab.models.base import Estimator, encode_labels
from chalklab.models.mention_search import (
    PLACES,
    TRAITS,
    Lexicon,
    MentionText,
    name_of,
    places,
    split_tokens,
)
from chalklab.parallel import one_blas_thread

NONE = "NONE"

_NAMES = rules.Rule(
    lambda names: isinstance(names, Sequence) and not isinstance(names, str), "a list of names"
)


class Answer(NamedTuple):
    """A label, its probability, and the terms that add up to the score of its best mention."""

    label: Any
    probability: float
    terms: list[tuple[str, float]]


class MentionClassifier(TakesTexts, ClassifierMixin, Estimator):
    """Answer with the name in the text whose surroundings are most like those of true labels.

    A mention m is a place where the text names a class, or has capitalised words that could name
    a new one. Its score s(m) adds up a weight for each word around it, by place, and for its
    traits. The mentions of a text compete with each other and with `NONE`, whose score is 0:

        P(name | text) = Σ over the name's mentions of exp s(m) / (1 + Σ over all of exp s(m))

    The weights belong to the surroundings and not to the classes, so a class needs no training
    text of its own. They minimise

        Σ over texts of [−ln P(label | text) − none_weight · ln P(NONE | text without the
        label's mentions)] + l2/2 · ‖weights‖²

    whose second term teaches `NONE` even when every training text has a label.

    Parameters
    ----------
    l2 : float
        The penalty on the weights.
    window : int
        How many words and punctuation marks count on each side of a mention.
    none_weight : float
        The higher, the readier the model is to answer `NONE`.
    candidates : list of str or None
        Further possible labels. Needed only for those that texts write without capitals.

    Attributes
    ----------
    classes_ : (classes,)
        The training labels. Answers are not limited to them.
    lexicon_ : Lexicon
    word_weights_ : (places, words)
    trait_weights_ : (traits,)

    >>> texts = ["Posted in Ohio, under Utah law.", "Posted in Utah, under New York law.",
    ...          "Posted in New York, under Ohio law."]
    >>> model = MentionClassifier().fit(texts, ["Utah", "New_York", "Ohio"])
    >>> model.predict(["Posted in Ohio, under New Mexico law.", "Posted in Utah."]).tolist()
    ['New_Mexico', 'NONE']
    """

    _rules: ClassVar[Mapping[str, rules.Rule]] = {
        "l2": rules.POSITIVE,
        "window": rules.whole(1),
        "none_weight": rules.NOT_NEGATIVE,
        "candidates": _NAMES | rules.NONE,
    }

    def __init__(
        self,
        l2: float = 0.1,
        window: int = 12,
        none_weight: float = 0.01,
        candidates: Sequence[str] | None = None,
    ) -> None:
        self.l2 = l2
        self.window = window
        self.none_weight = none_weight
        self.candidates = candidates

    def fit(self, X: Any, y: Any) -> Self:
        self.check_settings()
        texts, labels = as_texts(X), column_or_1d(y)
        if len(texts) != len(labels):
            raise ChalklabError(f"There are {len(texts)} texts but {len(labels)} labels.")
        self.classes_, _ = encode_labels(labels)
        # One order, so that sums round the same way however the rows came.
        rows = sorted(zip(texts, map(str, labels), strict=True))
        tokenised = [split_tokens(text) for text, _ in rows]
        answers = [None if label == NONE else name_of(label) for _, label in rows]
        self.lexicon_ = Lexicon.of(tokenised)
        choices = self._choice_sets(tokenised, answers)
        with one_blas_thread():
            start, penalties = np.zeros(choices.features.shape[1]), (self.l2, self.none_weight)
            weights = minimize(choices.cost, start, penalties, "L-BFGS-B", jac=True).x
        self.trait_weights_ = weights[: len(TRAITS)]
        self.word_weights_ = weights[len(TRAITS) :].reshape(len(PLACES), -1)
        return self

    def predict(self, X: Any) -> NDArray[np.object_]:
        """Return a label for each text: a class, a name found in the text, or `NONE`."""
        return np.array([self.answers(text, 1)[0].label for text in as_texts(X)], dtype=object)

    def answers(self, text: str, count: int | None = None) -> list[Answer]:
        """Return the `count` likeliest answers for one text, or all. `NONE` is always possible."""
        check_is_fitted(self)
        known = self._known()
        passage = MentionText(split_tokens(text), self.lexicon_, known)
        names = [mention.name for mention in passage.mentions]
        traits = passage.traits([name in known for name in names]) * self.trait_weights_
        words = self.word_weights_[places(self.window), passage.surroundings(self.window)]
        scores = traits.sum(axis=1) + words.sum(axis=1)
        nothing, *chances = softmax(np.append(0, scores))
        totals: dict[str | None, float] = {None: nothing}
        best: dict[str, int] = {}
        for row, name in enumerate(names):
            totals[name] = totals.get(name, 0) + chances[row]
            best[name] = max(best.get(name, row), row, key=scores.__getitem__)

        def answer(name: str | None) -> Answer:
            if name is None:
                return Answer(NONE, float(nothing), [])
            row = best[name]
            _, start, stop = passage.mentions[row]
            label = known[name] if name in known else self._spell(passage.tokens[start:stop])
            around = [*range(start - self.window, start), *range(stop, stop + self.window)]
            terms = list(zip(TRAITS, traits[row].tolist(), strict=True)) + [
                (f"{passage.words[at]} ({PLACES[place]})", weight)
                for at, place, weight in zip(around, places(self.window), words[row], strict=True)
                if 0 <= at < len(passage.words)
            ]
            return Answer(label, float(totals[name]), [term for term in terms if term[1]])

        return [answer(name) for name in sorted(totals, key=lambda name: -totals[name])[:count]]

    def _known(self) -> dict[str, Any]:
        """Return the label of each name that is known to be one."""
        labels = [*(self.candidates or ()), *self.classes_.tolist()]
        return {name_of(label): label for label in labels if label != NONE}

    def _spell(self, tokens: list[str]) -> str:
        """Write a new name as the classes are written."""
        classes = [str(label) for label in self.classes_ if label != NONE]
        label = (" " if any(" " in each for each in classes) else "_").join(tokens)
        if all(each.islower() for each in classes):
            return label.lower()
        if all(each.isupper() for each in classes):
            return label.upper()
        return label.title() if label.isupper() else label

    def _choice_sets(self, texts: list[list[str]], answers: list[str | None]) -> "_ChoiceSets":
        known = self._known()
        votes = Counter([*answers, *map(name_of, self.candidates or ())])
        features, sizes, is_right, is_none = [], [], [], []
        for tokens, answer in zip(texts, answers, strict=True):
            passage = MentionText(tokens, self.lexicon_, known)
            right = [mention.name == answer for mention in passage.mentions]
            if answer is not None and not any(right):
                continue  # it does not name its label, so it cannot show where labels stand
            # A text's own label does not make its class known: that is how new ones will look.
            is_known = [votes[m.name] > (m.name == answer) for m in passage.mentions]
            features.append(self._features(passage, is_known))
            sizes.append(len(right))
            is_right += right
            is_none.append(answer is None)
        if not any(is_right):
            raise ChalklabError(
                "No training text names its own label, so there are no mentions to learn from."
            )
        owners = np.arange(len(sizes)).repeat(sizes)
        stacked = sparse.vstack(features, format="csr")
        return _ChoiceSets(stacked, owners, np.array(is_right), np.array(is_none))

    def _features(self, passage: MentionText, is_known: list[bool]) -> sparse.csr_array:
        """Return the traits, then a column for each word in each place: (mentions, features)."""
        size = len(self.lexicon_.is_common)
        numbers = passage.surroundings(self.window)
        rows, slots = np.nonzero(numbers)
        columns = places(self.window)[slots] * size + numbers[rows, slots]
        shape = len(numbers), len(PLACES) * size
        words = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
        return sparse.hstack([sparse.csr_array(passage.traits(is_known)), words], format="csr")


class _ChoiceSets(NamedTuple):
    """A conditional logit's data: each text offers a choice among its mentions and NONE."""

    features: sparse.csr_array  # (mentions, features)
    owners: Indices  # (mentions,) the text of each
    is_right: NDArray[np.bool_]  # (mentions,) whether it names its text's label
    is_none: NDArray[np.bool_]  # (texts,) whether the label is NONE

    def cost(self, weights: Floats, l2: float, none_weight: float) -> tuple[float, Floats]:
        """Return the cost that `MentionClassifier` states, and its gradient."""
        scores = self.features @ weights
        log_all, of_all = self._log_sum_exp(scores, True, with_none=True)
        log_right, of_right = self._log_sum_exp(scores, self.is_right, with_none=self.is_none)
        log_wrong, of_wrong = self._log_sum_exp(scores, ~self.is_right, with_none=True)
        cost = (log_all - log_right + none_weight * log_wrong).sum() + l2 / 2 * weights @ weights
        return cost, self.features.T @ (of_all - of_right + none_weight * of_wrong) + l2 * weights

    def _log_sum_exp(
        self, scores: Floats, chosen: ArrayLike, with_none: ArrayLike
    ) -> tuple[Floats, Floats]:
        """Return each text's ln Σ exp(score) over the chosen, and each mention's share of it."""
        scores = np.where(chosen, scores, -np.inf)
        of_none = np.where(with_none, np.zeros(len(self.is_none)), -np.inf)
        top = of_none.copy()
        np.maximum.at(top, self.owners, scores)
        odds = np.exp(scores - top[self.owners])
        totals = np.bincount(self.owners, odds, len(top)) + np.exp(of_none - top)
        return top + np.log(totals), odds / totals[self.owners]
