"""Which class some words suggest to a trained text model, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.features.vectorizer import TextVectorizer
from chalklab.models.balancing import unwrapped
from chalklab.models.linear_classifier import LinearClassifier
from chalklab.models.mention_search import PLACES, split_tokens
from chalklab.models.mentions import MentionClassifier
from chalklab.models.naive_bayes import TextNaiveBayes

MENTIONS_EXPLAINED = 4
_OFFSET_OF_VARIANT = {"bernoulli": "prior, all words absent", "complement": "no prior"}


class Factor(NamedTuple):
    name: str
    scores: list[float]  # what it adds to each class's score


@dataclass(frozen=True)
class Explanation:
    """A model's answer, taken apart. Every list by class starts with the predicted one.

    If there are probabilities, scores are logarithms: their exponentials are factors to multiply.
    """

    classes: list[Any]
    factors: list[Factor]
    probabilities: list[float] | None
    unknown_words: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def prediction(self) -> Any:
        return self.classes[0]

    @property
    def scores(self) -> list[float]:
        return [sum(f.scores[place] for f in self.factors) for place in range(len(self.classes))]

    def __str__(self) -> str:
        return self.render()

    def render(self, columns: int = 4) -> str:
        """Return a table with a row for each factor, and a column for each leading class."""
        show: Callable[[float], str]
        if self.probabilities is None:
            sign, show, results = "+", "{:.4f}".format, self.scores
            last = [["= score", *map(show, results)]]
        else:
            sign, show, results = "×", _exponential, self.probabilities
            last = [["= product", *map(show, self.scores)]]
            last += [["probability", *(f"{each:.4f}" for each in results)]]
        rows = [
            [f"{sign if place else ' '} {factor.name}", *map(show, factor.scores)]
            for place, factor in enumerate(self.factors)
        ]
        table = [row[: columns + 1] for row in [["", *map(str, self.classes)], *rows, *last]]
        lines = [f"These words suggest {self.prediction}.", "", *aligned(table), ""]
        if others := list(zip(self.classes, results, strict=True))[columns:]:
            lines.append(f"Then: {', '.join(f'{label} {each:.4f}' for label, each in others)}.")
        if self.unknown_words:
            lines.append(f"Not in the model's vocabulary: {', '.join(self.unknown_words)}.")
        return "\n".join(lines + self.notes).rstrip()


def explain_words(model: Any, words: str | Sequence[str]) -> Explanation:
    """Explain the model's answer for a text made of `words`.

    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(TextVectorizer(weighting="presence"), TextNaiveBayes("presence", 0))
    >>> model = model.fit(["gun law", "gun", "god gun", "god law"], ["guns"] * 3 + ["faith"])
    >>> print(explain_words(model, ["law", "god", "zebra"]))
    These words suggest faith.
    <BLANKLINE>
                  faith     guns
      prior        0.25     0.75
    × god             1   0.3333
    × law             1   0.3333
    = product      0.25  0.08333
    probability  0.7500   0.2500
    <BLANKLINE>
    Not in the model's vocabulary: zebra.
    """
    text = words if isinstance(words, str) else " ".join(words)
    *front, whole = _steps(model)
    final = unwrapped(whole)
    if isinstance(final, MentionClassifier):
        return _explain_mentions(final, text)
    vectorizers, names = _vocabulary(front)
    seen = vectorizers[0].words_of(text)
    unknown = [w for w in dict.fromkeys(seen) if all(w not in v.vocabulary_ for v in vectorizers)]
    notes = [] if set(seen) - set(unknown) else ["No word is known, so none affects the answer."]
    if final is not whole:
        sizes = ", ".join(map("{} {:.3g}".format, whole.classes_, whole.priors_))
        notes.append(
            "This model weighs all classes equally, so it divides each result by the class's "
            f"share of the training rows before choosing: {sizes}."
        )
    if not (form := _linear_form(final)):
        known = [word for word in seen if word not in unknown]
        return _word_by_word(front, whole, known, unknown, notes)
    offset_name, offsets, weights = form
    row = _encoded(front, [text])
    present = sparse.coo_array(row)
    amounts = present.data
    if isinstance(final, TextNaiveBayes) and final.variant in ("presence", "bernoulli"):
        amounts = np.ones(len(amounts))
    terms = weights[:, present.col] * amounts

    posterior = final.predict_proba(row)[0] if hasattr(final, "predict_proba") else None
    log_posterior = None if posterior is None else final.predict_log_proba(row)[0]
    merits = offsets + terms.sum(axis=1) if log_posterior is None else log_posterior
    order = np.lexsort([-merits, final.classes_ != whole.predict(row)[0]])
    factors = [Factor(offset_name, offsets[order].tolist())]
    for word, amount, term in zip(names[present.col], amounts, terms.T, strict=True):
        name = word if amount == 1 else f"{word} (weight {amount:.3g})"
        factors.append(Factor(name, term[order].tolist()))

    if len(order) > 1 and abs(merits[order[0]] - merits[order[1]]) < 1e-12 and final is whole:
        notes.append("The first two classes tie.")
    if not np.isfinite(offsets).all() or not np.isfinite(terms).all():
        notes.append("With no smoothing, a factor of 0 rules a class out unless all have one.")
    probabilities = None if posterior is None else posterior[order].tolist()
    return Explanation(final.classes_[order].tolist(), factors, probabilities, unknown, notes)


def telling_words(model: Any, count: int = 10) -> dict[Any, list[tuple[str, float]]]:
    """Return for each class its `count` most telling words, with how telling each is.

    For naive Bayes that is (p − q)²/(p + q), with p the word's share of the class's words and q
    its smaller share of the other classes': by factors alone, words that occurred once would lead.
    For other models it is its weight above its mean over the classes. A `MentionClassifier` has one
    list for all classes, under "any class": the words that mark a mention as the label.
    """
    *front, whole = _steps(model)
    if isinstance(final := unwrapped(whole), MentionClassifier):
        words = ["", *final.lexicon_.number_of]
        cues = np.array([f"{word} ({place})" for place in PLACES for word in words], dtype=object)
        return {"any class": _leading(cues, final.word_weights_.ravel(), count)}
    _, names = _vocabulary(front)
    if isinstance(final, TextNaiveBayes):
        merits = _distinctiveness(final.word_counts_)
    elif form := _linear_form(final):
        merits = form[2] - form[2].mean(axis=0)
    else:
        raise ChalklabError(f"This {type(final).__name__} gives no single weight to each word.")
    labels = final.classes_.tolist()
    return {label: _leading(names, row, count) for label, row in zip(labels, merits, strict=True)}


def _steps(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [each for _, step in model.steps for each in _steps(step)]
    return [] if model in (None, "passthrough") else [model]


def _vocabulary(front: list[Any]) -> tuple[list[TextVectorizer], Any]:
    """Return the vectorizers in a pipeline's first steps, and the names of its features."""
    first = front[0] if front else None
    in_table = list(getattr(first, "vectorizers_", {}).values())  # of a TableEncoder
    if not (vectorizers := [first] if isinstance(first, TextVectorizer) else in_table):
        raise ChalklabError(
            "This model was not trained on text, so it has no words to explain. "
            "For a row of a table, give its path and --row N."
        )
    names = None
    for step in front:
        names = step.get_feature_names_out(names)
    return vectorizers, names


def _encoded(front: list[Any], texts: list[str]) -> Any:
    """For a model of a table, the words fill its text columns and the others are missing."""
    rows, first = texts, front[0]
    if not isinstance(first, TextVectorizer):
        rows = pd.DataFrame({c: texts if c in first.vectorizers_ else None for c in first.roles_})
    for step in front:
        rows = step.transform(rows)
    return rows


def _linear_form(model: Any) -> tuple[str, Floats, Floats] | None:
    """Return what to call the offsets, the offsets (classes,) and the weights (classes, words)."""
    if isinstance(model, TextNaiveBayes):
        name = _OFFSET_OF_VARIANT.get(model.variant, "prior")
        return name, model.class_offsets(), model.word_weights()
    if isinstance(model, LinearClassifier) and model.degree == 1:
        theta = model.theta_
        if len(theta) == 1 and len(model.classes_) == 2:  # the first class scores 0
            theta = np.vstack([np.zeros_like(theta), theta])
        return "intercept", theta[:, 0], theta[:, 1:]
    return None


def _word_by_word(
    front: list[Any], model: Any, words: list[str], unknown: list[str], notes: list[str]
) -> Explanation:
    """For a model with no weight for each word, show how the answer moves as each is added."""
    rows = _encoded(front, [" ".join(words[:count]) for count in range(len(words) + 1)])
    answers, final = model.predict(rows), unwrapped(model)
    if not hasattr(final, "classes_"):
        classes, results = np.array([f"{answers[-1]:.6g}"]), answers[:, None]
    else:
        method = final.predict_proba if hasattr(final, "predict_proba") else final.decision_function
        if (results := method(rows)).ndim == 1:
            results = np.c_[1 - results, 1 + results] / 2
        order = np.lexsort([-results[-1], final.classes_ != answers[-1]])
        classes, results = final.classes_[order], results[:, order]
    changes = np.diff(results, axis=0, prepend=0).tolist()
    factors = list(map(Factor, ["no words", *words], changes))
    note = "Each term is the change that its word makes after those above it."
    return Explanation(classes.tolist(), factors, None, unknown, [*notes, note])


def _explain_mentions(model: MentionClassifier, text: str) -> Explanation:
    answers = model.answers(text, MENTIONS_EXPLAINED)
    scores: dict[str, list[float]] = {}
    for place, answer in enumerate(answers):
        for name, score in answer.terms:
            scores.setdefault(name, [0.0] * len(answers))[place] += score
    words = dict.fromkeys(token.lower() for token in split_tokens(text))
    note = "Factors are those of each answer's best mention; its probability counts them all."
    if not scores:
        note = "Nothing here looks like a name. Give a whole sentence, with capitals."
    return Explanation(
        [answer.label for answer in answers],
        [Factor(*pair) for pair in scores.items()],
        [answer.probability for answer in answers],
        [word for word in words if word not in model.lexicon_.number_of],
        [note],
    )


def _distinctiveness(counts: Floats) -> Floats:
    """Return each word's signed term in the χ² distance of each class from the rest."""
    p, q = (normalize(each, "l1") for each in (counts, counts.sum(axis=0) - counts))
    return (p - q) * np.abs(p - q) / np.where(p + q > 0, p + q, 1)


def _leading(names: Any, merits: Floats, count: int) -> list[tuple[str, float]]:
    best = np.argsort(-merits, kind="stable")[:count]
    return [(names[place], float(merits[place])) for place in best if merits[place] > 0]


def _exponential(score: float) -> str:
    """Show exp(score), even where a float would underflow."""
    if np.isnan(score):
        return "undefined"
    fits_float = abs(score) < 700 or np.isinf(score)
    return f"{np.exp(score):.4g}" if fits_float else f"{Decimal(score).exp():.3e}"


def aligned(table: list[list[str]]) -> list[str]:
    """Return lines, with the first column to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in table]
