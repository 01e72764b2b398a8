"""A challenge's header files and config.txt."""

import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from chalklab.data.corpora import read_corpus, read_texts
from chalklab.errors import ChalklabError
from chalklab.files import write_text
from chalklab.pipeline.challenge_answers import answer_challenge

PLAIN = {
    "train/in.tsv": "goal match\nvote law\n" * 12,
    "train/expected.tsv": "1\n0\n" * 12,
    "test-A/in.tsv": "goal\nlaw\n",
}
HEADED = {name: ("Text\n" if "in." in name else "Label\n") + text for name, text in PLAIN.items()}
HEADERS = {"in-header.tsv": "Text\n", "out-header.tsv": "Label\n"}


@pytest.fixture
def challenge(tmp_path):
    def store(files, name="challenge"):
        for file, text in files.items():
            write_text(tmp_path / name / file, text)
        return tmp_path / name

    return store


def answers(folder, last, label_key=None):
    dataset = read_corpus(folder, label_key=label_key)
    train = dataset.table[dataset.table["split"] == "train"]
    model = make_pipeline(make_column_transformer((CountVectorizer(), "text")), last)
    answer_challenge(folder.parent, dataset, model.fit(train[["text"]], train["label"]), label_key)
    return (folder.parent / "test-A/out.tsv").read_text().splitlines()


@pytest.mark.parametrize(
    "files",
    [
        HEADED | HEADERS,
        PLAIN | HEADERS,
        PLAIN | HEADERS | {"train/expected.tsv": HEADED["train/expected.tsv"]},
        HEADED | {"config.txt": "--in-header a.tsv\n--out-header=b", "a.tsv": "Text", "b": "Label"},
        HEADERS
        | {"train/train.tsv": "Label\tText\n" + "1\tgoal match\n0\tvote law\n" * 12}
        | {"test-A/in.tsv": HEADED["test-A/in.tsv"]},
    ],
)
def test_a_header_is_not_data(challenge, files):
    found, clean = read_corpus(challenge(files)), read_corpus(challenge(PLAIN, "clean"))
    assert found.table.drop(columns="id").equals(clean.table.drop(columns="id"))
    assert any("header line" in note for note in found.notes) == (files != PLAIN | HEADERS)


def test_an_undeclared_header_is_refused(challenge):
    with pytest.raises(ChalklabError, match=r"train/in\.tsv looks like a heading"):
        read_corpus(challenge(HEADED))


def test_a_bare_input_loses_the_header_that_training_had(challenge):
    folder = challenge(HEADED | HEADERS)
    header = read_corpus(folder).dialect["in_header"]
    texts = read_texts(folder / "test-A/in.tsv", None, None, header).table
    assert texts["text"].tolist() == ["goal", "law"]


@pytest.mark.parametrize("config", ["--metric Accuracy --precision 4", ""])
def test_other_metrics_get_labels(challenge, config):
    assert answers(challenge(PLAIN | {"config.txt": config}), MultinomialNB()) == ["1", "0"]


@pytest.mark.parametrize(
    "config", ["--metric Likelihood", "-m Accuracy\n-m LogLoss:N<loss>", "--metric=Likelihood"]
)
def test_a_likelihood_gets_the_probability_of_class_1(challenge, config):
    lines = answers(challenge(PLAIN | {"config.txt": config}), MultinomialNB())
    assert lines == [f"{13 / 14:.6f}", f"{1 / 14:.6f}"]  # add-one smoothing of 12 against 0


def test_a_multi_label_likelihood_gets_pairs(challenge):
    files = {
        "config.txt": "--metric MultiLabel-Likelihood",
        "train/expected.tsv": "a=x\nb=y\n" * 12,
    }
    lines = answers(challenge(PLAIN | files), MultinomialNB(alpha=1e-12), "a")
    assert lines == ["a=x:0.999999", "a=x:0.000001"]


@pytest.mark.parametrize("rare", ["", "2\n"])
def test_a_model_without_probabilities_is_calibrated(challenge, rare):
    files = {name: PLAIN[name] + rare for name in ("train/in.tsv", "train/expected.tsv")}
    folder = challenge(PLAIN | files | {"config.txt": "--metric LikelihoodHashed8"})
    for line, label in zip(answers(folder, RidgeClassifier()), "10", strict=True):
        found = {pair.split(":")[0]: float(pair.split(":")[1]) for pair in line.split()}
        assert 0.5 < found[label] < 0.999
        assert sum(found.values()) == pytest.approx(1, abs=1e-5)
