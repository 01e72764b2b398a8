import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from chalklab.errors import ChalklabError
from chalklab.models import (
    KNNClassifier,
    LeastSquaresClassifier,
    LinearModel,
    LogisticRegression,
    MentionClassifier,
    TableEncoder,
    TextNaiveBayes,
    TextVectorizer,
)
from chalklab.models.balancing import BalancedClassifier
from chalklab.prediction.words import explain_words, telling_words
from lectures.C.datasets import kleister, newsgroups, sport

POSTS, NEWS = newsgroups(0).table, sport(0).table
CLASSIFIERS = [
    *(
        TextNaiveBayes(variant)
        for variant in ("presence", "bernoulli", "multinomial", "complement")
    ),
    LogisticRegression(l2=1),
    LeastSquaresClassifier(l2=1),
]


def fitted(classifier, table=POSTS, **settings):
    return make_pipeline(TextVectorizer(**settings), classifier).fit(table.text, table.label)


@pytest.mark.parametrize("table", [POSTS, NEWS], ids=["six classes", "two classes"])
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_the_factors_give_the_models_own_answer(classifier, table):
    model = fitted(classifier, table)
    for text in ["", *table.text[::97]]:
        explanation = explain_words(model, text.split())
        assert explanation.prediction == model.predict([text])[0]
        assert explanation.scores == sorted(explanation.scores, reverse=True)
        by_class = np.array(explanation.scores)[np.argsort(explanation.classes)]
        if explanation.probabilities:
            assert softmax(explanation.scores) == pytest.approx(explanation.probabilities)
            assert softmax(by_class) == pytest.approx(model.predict_proba([text])[0])
        else:
            own = by_class if len(by_class) > 2 else by_class[1] - by_class[0]
            assert own == pytest.approx(model.decision_function([text])[0])


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_telling_words_are_the_topics(classifier):
    telling = telling_words(fitted(classifier, strip=True), 3)
    assert "gun" in dict(telling["talk.politics.guns"])
    assert "car" in dict(telling["rec.autos"])


def test_both_of_two_classes_have_telling_words():
    telling = telling_words(fitted(LogisticRegression(l2=1), NEWS), 1)
    assert [words[0][0] for words in telling.values()] == ["skoki", "mecz"]


def test_a_word_that_all_classes_use_alike_tells_nothing():
    model = make_pipeline(TextVectorizer(), TextNaiveBayes())
    model.fit(["the the gun", "the the law", "the the god", "the the sin"], list("aabb"))
    assert [set(dict(words)) for words in telling_words(model).values()] == [
        {"gun", "law"},
        {"god", "sin"},
    ]


def test_the_rendering_names_every_class_and_unknown_word():
    text = str(explain_words(fitted(LeastSquaresClassifier(l2=1)), ["Gun", "qwerty"]))
    assert text.startswith("These words suggest talk.politics.guns.")
    assert all(part in text for part in [*POSTS.label.unique(), "+ gun", "vocabulary: qwerty."])


def test_products_too_small_for_a_float_are_shown():
    model = fitted(TextNaiveBayes(), weighting="counts")
    product = next(x for x in str(explain_words(model, ["gun"] * 500)).split("\n") if "=" in x)
    assert all(int(cell.split("e")[1]) < -400 for cell in product.split()[2:])


def test_words_that_rule_out_every_class():
    model = make_pipeline(TextVectorizer(), TextNaiveBayes("presence", alpha=0))
    explanation = explain_words(model.fit(["a", "b"], ["x", "y"]), "a b")
    assert explanation.probabilities == [0.5, 0.5]
    assert "tie" in str(explanation)
    assert "no smoothing" in str(explanation)


def test_a_table_with_a_text_column():
    table = pd.DataFrame({"note": NEWS.text, "length": NEWS.text.str.len()})
    encoder = TableEncoder({"note": "text", "length": "number"})
    model = make_pipeline(encoder, LogisticRegression(l2=1)).fit(table, NEWS.label)
    explanation = explain_words(model, ["skoki"])
    assert [factor.name for factor in explanation.factors] == ["intercept", "skoki"]
    assert explanation.prediction == "0"


def test_mentions():
    table = kleister(0).table.dropna()
    model = make_pipeline(MentionClassifier()).fit(table.text, table.label)
    text = "Signed in Ohio. This Agreement shall be construed under Alaska law."
    explanation = explain_words(model, text.split())
    assert explanation.prediction == model.predict([text])[0] == "Alaska"
    odds = np.divide(*explanation.probabilities[:2])
    assert odds == pytest.approx(np.exp(np.subtract(*explanation.scores[:2])))
    assert "× law (1 after)" in str(explanation)
    assert "looks like a name" in str(explain_words(model, "the law"))
    assert len(telling_words(model, 5)["any class"]) == 5


def test_other_models_are_refused():
    with pytest.raises(ChalklabError, match="not trained on text"):
        explain_words(LogisticRegression(l2=1).fit([[0], [1]], [0, 1]), ["gun"])


@pytest.mark.parametrize(
    "final",
    [
        DummyClassifier(),
        KNNClassifier(k=3),
        LogisticRegression(degree=2, l2=1),
        LinearModel(l2=1),
    ],
)
def test_a_model_with_no_weight_for_each_word_is_explained_word_by_word(final):
    table = pd.DataFrame({"t": ["gun law", "gun", "god gun", "god law", "god", "law god"]})
    model = make_pipeline(TableEncoder({"t": "text"}), final).fit(table, [1, 1, 1, 0, 0, 0])
    found, asked = explain_words(model, "gun zebra law"), pd.DataFrame({"t": ["gun law"]})
    assert [factor.name for factor in found.factors] == ["no words", "gun", "law"]
    assert float(found.prediction) == pytest.approx(model.predict(asked)[0], rel=1e-5)
    if hasattr(model, "predict_proba"):
        assert found.scores == pytest.approx(model.predict_proba(asked)[0, found.classes])


def test_a_balanced_model_is_explained_as_it_predicts():
    model = make_pipeline(TextVectorizer(), BalancedClassifier(LogisticRegression(l2=3)))
    model.fit(["gun law"] * 5 + ["god law"] * 45, ["rare"] * 5 + ["usual"] * 45)
    found = explain_words(model, "gun")
    assert found.prediction == model.predict(["gun"])[0] == "rare"
    assert found.probabilities[0] < 0.5
    assert "rare 0.1, usual 0.9" in str(found)
