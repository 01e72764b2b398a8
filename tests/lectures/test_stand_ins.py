import pytest
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline

from chalklab.models import TextVectorizer
from lectures.C.datasets import kleister, newsgroups, sport


@pytest.mark.parametrize("generate", [newsgroups, kleister, sport])
def test_the_seed_alone_decides(generate):
    dataset = generate(3)
    assert (dataset.kind, dataset.origin) == ("corpus", "stand-in")
    assert dataset.table.id.is_unique
    assert dataset.table.equals(generate(3).table)
    assert not dataset.table.equals(generate(4).table)


def test_newsgroups_can_be_learnt_and_their_headers_leak():
    train, test = (part for _, part in newsgroups(0).table.groupby("split", sort=False))
    whole, stripped = (
        make_pipeline(TextVectorizer(strip=strip), ComplementNB()).fit(train.text, train.label)
        for strip in (False, True)
    )
    assert {"gun", "god"} <= stripped[0].vocabulary_.keys()
    assert 0.5 < stripped.score(test.text, test.label) < whole.score(test.text, test.label) < 1


def test_contracts_name_their_jurisdiction():
    table = kleister(0).table
    train = table[table.split == "train"]
    for text, label in zip(train.text, train.label, strict=True):
        assert label.replace("_", " ").lower() in text.lower()
    assert table.label[table.split == "test"].isna().all()


def test_sport_is_imbalanced():
    assert 0.6 < (sport(0).table.label == "1").mean() < 0.8
