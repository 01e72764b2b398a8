"""C4 and C5: Bayes' rule for one word, for any word, and for several."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from chalklab.arrays import Floats
from chalklab.book.item import Item, LeftOut, as_lectured
from chalklab.data.dataset import ID, TEXT
from chalklab.evaluation.run import Run
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Figure
from chalklab.models.explain import explain_words
from chalklab.models.naive_bayes import TextNaiveBayes

NAIVE_BAYES = "newsgroups_naive_bayes"
LECTURE = f"{NAIVE_BAYES}.lecture"

# The lecture's examples.
POST, GROUP, WORD, OTHER_WORD = "rec.autos/102994", "talk.politics.guns", "gun", "god"
SEVERAL_WORDS = ["gun", "law", "police"]

BOX_WORDS = 4_000
SHOWN_GROUPS, MAX_BARS = 4, 8


def one_word(item: Item) -> None:
    run = item.run(LECTURE, TextNaiveBayes)
    model, groups = run.estimator, run.estimator.classes_.tolist()
    post = _example_post(item, run)
    at = _example_group(groups)
    found = {"guns_documents": model.class_counts_[at], "prior": model.priors_[at]}
    _claim(item, found)  # now, since other settings for the words leave the rest out

    require_presence(run)
    columns = [_column(run, word) for word in (WORD, OTHER_WORD)]
    likelihoods = np.exp(model.word_weights()[:, columns[0]])
    evidence = model.priors_ @ likelihoods
    tables = _posteriors(model, columns)
    found |= {
        "guns_with_gun": int(model.word_counts_[at, columns[0]]),
        "likelihood": likelihoods[at],
        "evidence": evidence,
        "posterior": likelihoods[at] * model.priors_[at] / evidence,
        "gun_table": dict(zip(groups, tables[0].tolist(), strict=True)),
        "god_table": dict(zip(groups, tables[1].tolist(), strict=True)),
    }
    _claim(item, found)
    item.values.update(
        found,
        post=post,
        group=groups[at],
        word=WORD,
        posts=len(run.train.y),
        groups=len(groups),
        with_word=int(model.word_counts_[:, columns[0]].sum()),
        alpha=model.alpha,
        tables=[],
    )
    order = np.argsort(-likelihoods, kind="stable")[:MAX_BARS]
    bars = Bars([groups[place] for place in order], likelihoods[order], number_format=".1%")
    chart = Chart(Axis("share of the group's posts", percent=True), Axis(), [bars])
    alt = f"The share of posts that hold the word {WORD}, in the groups that use it most."
    item.figure("likelihoods", Figure(f"P({WORD} | group)", alt, [chart]), run)
    order = np.argsort(-tables[0], kind="stable")[:SHOWN_GROUPS]
    names = [groups[place] for place in order]
    both = [
        Bars(names, model.priors_[order], "before", GREY, ".0%"),
        Bars(names, tables[0][order], f"after “{WORD}”", 0, ".0%"),
    ]
    chart = Chart(Axis("probability", percent=True), Axis(), both)
    alt = f"The prior of the leading groups, beside their probability given the word {WORD}."
    item.figure("prior-and-posterior", Figure("What one word changes", alt, [chart]), run)
    for word, table in zip((WORD, OTHER_WORD), tables, strict=True):
        leader = groups[table.argmax()]
        item.values["tables"].append(
            {"word": word, "leader": leader, "share": table.max(), "sum": table.sum()}
        )
        axis = Axis("probability", [0, 1.35 * tables.max()], percent=True)
        chart = Chart(axis, Axis(), [_leading_bars(groups, table)])
        alt = f"Each group's probability given the word {word}; the largest is that of {leader}."
        item.figure(f"given-{word}", Figure(f"P(group | {word})", alt, [chart]), run)


@as_lectured
def exchanged_priors(item: Item) -> None:
    """Erratum 9: Bayes' rule as it was stated, put to the lecture's own example."""
    run = item.run(LECTURE, TextNaiveBayes)
    model, groups = run.estimator, run.estimator.classes_.tolist()
    likelihoods = np.exp(model.word_weights()[:, _column(run, WORD)])
    evidence = model.priors_ @ likelihoods
    at = _example_group(groups)
    item.values.update(word=WORD, group=groups[at])
    for side, answers in {
        "lectured": evidence * likelihoods / model.priors_,
        "corrected": model.priors_ * likelihoods / evidence,
    }.items():
        item.values[side] = {"posterior": answers[at], "sum": answers.sum()}


def word_box(item: Item) -> None:
    run = item.run(LECTURE, TextNaiveBayes)
    require_presence(run)
    posts = run.estimator.sparse_counts_.sum(axis=0)
    columns = np.argsort(-posts, kind="stable")[:BOX_WORDS]
    posteriors = _posteriors(run.estimator, columns)
    # Rounding would make ties of groups that only come close.
    is_likeliest = np.isclose(posteriors, posteriors.max(axis=1, keepdims=True), rtol=1e-9, atol=0)
    words = run.model[0].get_feature_names_out()[columns].tolist()
    item.values.update(
        groups=run.estimator.classes_.tolist(),
        words=words,
        posts=posts[columns].astype(int),
        thousandths=np.rint(1000 * posteriors).astype(int),
        likeliest=[np.flatnonzero(row).tolist() for row in is_likeliest],
        start=WORD if WORD in words else words[0],
    )


def several_words(item: Item) -> None:
    run = item.run(LECTURE, TextNaiveBayes)
    require_presence(run)
    answer = explain_words(run.model, SEVERAL_WORDS)
    item.values.update(
        words=[factor.name for factor in answer.factors[1:]],
        groups=answer.classes[:SHOWN_GROUPS],
        factors=np.exp([factor.scores for factor in answer.factors]).T,
        products=np.exp(answer.scores),
        probabilities=answer.probabilities,
    )
    words = item.values["words"]
    bars = _leading_bars(list(answer.classes), np.asarray(answer.probabilities))
    chart = Chart(Axis("probability", percent=True), Axis(), [bars])
    alt = (
        f"Each group's probability given all the words; the largest is that of {answer.classes[0]}."
    )
    item.figure("given-words", Figure(f"P(group | {', '.join(words)})", alt, [chart]), run)


def require_presence(run: Run) -> None:
    if run.estimator.variant != "presence":
        raise LeftOut(f"it needs model.variant of {run.settings.name} to be presence")


def _leading_bars(groups: list[str], probabilities: Floats) -> Bars:
    """Of many groups, show the likeliest, and the others as one."""
    if len(groups) <= MAX_BARS + 1:
        return Bars(groups, probabilities, number_format=".1%")
    shown, others = np.split(np.argsort(-probabilities, kind="stable"), [MAX_BARS])
    names = [*(groups[at] for at in shown), f"{len(others)} more"]
    return Bars(names, [*probabilities[shown], probabilities[others].sum()], number_format=".1%")


def _claim(item: Item, found: dict[str, Any]) -> None:
    for name, value in found.items():
        item.claim(f"newsgroups.{name}", value)


def _example_group(groups: list[str]) -> int:
    """Return the place of the lecture's group or, in a corpus without it, the first."""
    return groups.index(GROUP) if GROUP in groups else 0


def _example_post(item: Item, run: Run) -> dict[str, Any]:
    """Count the words of the lecture's post or, in a corpus without it, the first."""
    table = run.dataset.table
    chosen = table[table[ID] == POST]
    post = (chosen if len(chosen) else table).iloc[0]
    counts = Counter(run.model[0].words_of(post[TEXT]))
    tokens = list(counts)
    commonest = dict(counts.most_common(MAX_BARS))
    bars = Bars([*commonest], [*commonest.values()], number_format=".0f")
    chart = Chart(Axis("occurrences"), Axis(), [bars])
    alt = "How often each of the commonest words occurs in one post."
    item.figure("word-counts", Figure("The commonest words of one post", alt, [chart]), run)
    if len(chosen):
        item.claim("newsgroups.tokens", len(tokens))
    return {"id": post[ID], "tokens": tokens}


def _column(run: Run, word: str) -> int:
    if word not in run.model[0].vocabulary_:
        raise LeftOut(f"it needs the word {word!r} in the vocabulary of {run.settings.name}")
    return run.model[0].vocabulary_[word]


def _posteriors(model: TextNaiveBayes, columns: Any) -> Floats:
    """Return P(group | word), (words, groups): the model's answer for texts of one word each."""
    return model.predict_proba(sparse.eye_array(model.n_features_in_, format="csr")[columns])
