from collections.abc import Iterator
from typing import Any

import numpy as np

from chalklab.book.grading import Case, Datasets, Exercise
from chalklab.models import TextNaiveBayes, TextVectorizer

WORDS = 6


def posts(random: np.random.Generator, sizes: list[int], length: int) -> tuple[Any, Any]:
    """Return counts and labels. Each class has its own words, and longer posts than the last."""
    shares = random.dirichlet(np.full(WORDS, 2), len(sizes))
    X = [random.multinomial(length * (c + 1), shares[c], size) for c, size in enumerate(sizes)]
    return np.vstack(X), np.repeat(range(len(sizes)), sizes)


def cases(datasets: Datasets, random: np.random.Generator) -> Iterator[Case]:
    one_word = np.eye(WORDS, dtype=int)
    hint = "A word's probability is its count over the count of all the words of the class."
    data = "posts so long that smoothing hardly counts"
    rows = posts(random, [4, 4], 3000)
    yield Case("the word probabilities", data, *rows, one_word, hint, {"alpha": 1.0}, 0.01)

    X, y = posts(random, [3, 3], 4)
    X[y == 0, 0], X[-1, 0] = 0, 2  # a word that one class never uses
    hint = "Add α to each word's count, and so α times the vocabulary's size to their total."
    for alpha in (1.0, 0.3):
        yield Case("the smoothing", "short posts", X, y, one_word, hint, {"alpha": alpha})

    queries = random.poisson(1, size=(30, WORDS))
    hint = "A word gives one factor each time that it occurs, and none if it is absent."
    yield Case("the product over words", "repeated words", X, y, queries, hint, {"alpha": 1.0})
    hint = "A class's score starts from its share of the training posts, not of their words."
    rows = posts(random, [12, 3, 6], 5)
    yield Case("the priors", "classes of 12, 3 and 6 posts", *rows, queries, hint, {"alpha": 1.0})

    table = datasets("newsgroups").table.dropna(subset="label")
    table = table.iloc[random.permutation(len(table))[:340]]
    words = TextVectorizer(tokens="lecture", weighting="counts", max_words=400)
    counts = words.fit_transform(table["text"]).toarray().astype(int)
    X, y = counts[40:], table["label"].to_numpy(str)[40:]
    yield Case("the posteriors", "newsgroups", X, y, counts[:40], settings={"alpha": 1.0})


EXERCISE = Exercise(TextNaiveBayes, cases)
