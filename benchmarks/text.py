"""Raw text to predictions, beside scikit-learn.

20 Newsgroups is read from `data/raw/` or `../shared/data/lectures/`. Without it, a generated
corpus of the same size takes its place. The memory column leaves out Arrow's working blocks.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.harness import Case, Growth
from chalklab.data.corpora import read_corpus
from chalklab.data.dataset import LABEL, SPLIT, TEST, TEXT, TRAIN
from chalklab.models import MentionClassifier, TextNaiveBayes, TextVectorizer
from lectures.C.datasets import kleister

ROOT = Path(__file__).parents[1]
RAW_FOLDERS = [ROOT / "data/raw", ROOT.parent / "shared/data/lectures"]
LATIN, CYRILLIC = "abcdefghijklmnoprstuwyz", "абвгдежзиклмнопрстуфхыя"


def generated(rows: int, words: int, alphabet: str = LATIN):
    """Return training texts, their labels, test texts and theirs. Words follow Zipf's law."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list(alphabet), (60_000, 9)).tolist()
    lexicon = np.array(["".join(each[: 3 + n % 7]) for n, each in enumerate(letters)], object)
    labels = rng.integers(20, size=rows)
    ranks = (len(lexicon) ** rng.random((rows, words))).astype(int)
    ranks[:, ::8] = (ranks[:, ::8] + 997 * labels[:, None]) % len(lexicon)
    texts, cut = [" ".join(row) + "." for row in lexicon[ranks]], rows * 3 // 5
    return texts[:cut], labels[:cut], texts[cut:], labels[cut:]


def newsgroups():
    for archive in (folder / "20news-bydate.tar.gz" for folder in RAW_FOLDERS):
        if archive.exists():
            table = read_corpus(archive, encoding="latin-1").table
            train, test = (table[table[SPLIT] == split] for split in (TRAIN, TEST))
            parts = [(rows[TEXT].tolist(), rows[LABEL].to_numpy(str)) for rows in (train, test)]
            return "20 Newsgroups", (*parts[0], *parts[1])
    return "18,846 generated posts", generated(18_846, 280)


def text_case(name: str, corpus, weighting: str, target: float) -> Case:
    """The tokenisers differ a little, so the answers agree if ours are as accurate, to 1 point."""
    texts, labels, new, truth = corpus
    variant, peers = {
        "counts": ("multinomial", [CountVectorizer(), MultinomialNB(alpha=0.1)]),
        "tfidf": ("complement", [TfidfVectorizer(sublinear_tf=True), ComplementNB(alpha=0.1)]),
    }[weighting]
    ours = make_pipeline(TextVectorizer(weighting=weighting), TextNaiveBayes(variant, alpha=0.1))
    return Case(
        f"{name}, raw text to predictions",
        " + ".join(type(step).__name__ for step in peers),
        lambda: ours.fit(texts, labels).predict(new),
        lambda: make_pipeline(*peers).fit(texts, labels).predict(new),
        lambda a, b: np.mean(a == truth) >= np.mean(b == truth) - 0.01,
        target,
        input_bytes=sum(len(text.encode()) for text in texts + new),
    )


def cases() -> Iterator[Case]:
    name, posts = newsgroups()
    yield text_case(name, posts, "counts", target=3)
    yield text_case(name, posts, "tfidf", target=2)
    yield text_case("100,000 texts of 15 words", generated(100_000, 15), "counts", target=2)
    yield text_case("5,000 Cyrillic texts", generated(5_000, 280, CYRILLIC), "counts", target=1)
    yield text_case("150 texts of 200 words", generated(150, 200), "counts", target=1)


def vectorising(rows: int):
    return partial(TextVectorizer().fit_transform, generated(rows * 5 // 3, 100)[0])


def learning_mentions(rows: int):
    table = kleister(0).table.dropna().sample(rows, replace=True, random_state=0)
    return partial(MentionClassifier().fit, table[TEXT], table[LABEL])


def growths() -> Iterator[Growth]:
    yield Growth("TextVectorizer, fit and transform", 6_000, vectorising, "n")
    yield Growth("MentionClassifier, fit", 200, learning_mentions, "n")
