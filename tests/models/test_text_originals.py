"""The text models on the lecture's own corpora. Expected values are those that it printed."""

from math import exp

import pytest
from sklearn.pipeline import make_pipeline

from chalklab.claims.published import Published
from chalklab.data.corpora import read_corpus
from chalklab.features.tokens import lecture_words
from chalklab.files import plain
from chalklab.models import MentionClassifier, TextNaiveBayes, TextVectorizer
from chalklab.models.explain import explain_words
from chalklab.pipeline.project import TEMPLATE


@pytest.fixture(scope="module")
def posts(shared_data):
    archive = shared_data / "lectures" / "20news-bydate.tar.gz"
    table = read_corpus(archive, encoding="latin-1").table
    return table[table.split == "train"].set_index("id")


def published(name):
    claim = Published.of(TEMPLATE / "lectures/C").claims[name]
    return pytest.approx(plain(claim["value"]), abs=claim.get("abs_tol", 0))


@pytest.mark.slow
def test_the_lectures_tokens_give_its_numbers(posts):
    assert len(set(lecture_words(posts.text["rec.autos/102994"]))) == published("newsgroups.tokens")
    model = make_pipeline(TextVectorizer("lecture", "presence"), TextNaiveBayes("presence", 0))
    model.fit(posts.text, posts.label)
    gun, god = (explain_words(model, [word]) for word in ("gun", "god"))
    for word, answer in {"gun": gun, "god": god}.items():
        table = dict(zip(answer.classes, answer.probabilities, strict=True))
        assert table == published(f"newsgroups.{word}_table")
    prior, likelihood = (exp(factor.scores[0]) for factor in gun.factors)
    assert prior == published("newsgroups.prior")
    assert likelihood == published("newsgroups.likelihood")
    assert sum(map(exp, gun.scores)) == published("newsgroups.evidence")
    assert gun.probabilities[0] == published("newsgroups.posterior")


@pytest.mark.slow
def test_kleister_jurisdictions(shared_data):
    folder = shared_data / "lectures" / "kleister-nda"
    table = read_corpus(folder, text_column=6, label_key="jurisdiction").table
    train, dev = (table[table.split == split] for split in ("train", "dev"))
    assert train.label.value_counts().to_dict() == published("kleister.counts")
    assert MentionClassifier().fit(train.text, train.label).score(dev.text, dev.label) >= 0.9
