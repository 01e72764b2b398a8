import numpy as np
import pytest
from scipy.optimize import check_grad

from chalklab.errors import ChalklabError, SettingError
from chalklab.models import MentionClassifier
from chalklab.models.mention_search import name_of, split_tokens
from chalklab.models.mentions import NONE
from lectures.C.datasets import kleister

TABLE = kleister(0).table
TRAIN, DEV = (TABLE[TABLE.split == split] for split in ("train", "dev"))
CLAUSE = "Notices go to Ohio. This Agreement is governed by the laws of the State of {}."


@pytest.fixture(scope="module")
def model():
    return MentionClassifier().fit(TRAIN.text, TRAIN.label)


def test_held_out_contracts_with_new_classes_and_none(model):
    predicted = model.predict(DEV.text)
    assert np.mean(predicted == DEV.label) >= 0.9
    assert {"Vermont", "New_Mexico", NONE} <= set(predicted) - set(model.classes_)


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ("new\n york", "New_York"),
        ("Alaska", "Alaska"),
        ("RHODE ISLAND", "Rhode_Island"),
        ("West Virginia", "West_Virginia"),  # though Virginia is a class
    ],
)
def test_answers_are_spelt_like_the_classes(model, written, label):
    assert model.predict([CLAUSE.format(written)]).tolist() == [label]


def test_texts_that_name_nothing(model):
    assert model.predict(["", None, "nothing here"]).tolist() == [NONE] * 3


def test_candidates_find_names_without_capitals(model):
    text = CLAUSE.format("alaska")
    helped = MentionClassifier(candidates=["Alaska"]).fit(TRAIN.text, TRAIN.label)
    assert model.predict([text])[0] != helped.predict([text])[0] == "Alaska"
    with pytest.raises(SettingError, match="candidates"):
        MentionClassifier(candidates="Alaska").fit(TRAIN.text, TRAIN.label)


def test_labels_keep_their_type():
    years = [1990, 1991, 1992] * 4
    texts = [f"filed {3982 - year + 5}, signed in {year} here" for year in years]
    model = MentionClassifier().fit(texts, years)
    assert model.predict(["filed 1990, signed in 1992 here"]).tolist() == [1992]


def test_probabilities_sum_to_one(model):
    assert sum(a.probability for a in model.answers(DEV.text.iloc[0])) == pytest.approx(1)


def test_row_order_and_label_spelling_change_no_weight(model):
    spelt = TRAIN.label.str.upper().str.replace("_", " ")
    other = MentionClassifier().fit(TRAIN.text[::-1], spelt[::-1])
    assert np.array_equal(other.word_weights_, model.word_weights_)
    assert other.predict([CLAUSE.format("New Mexico")])[0] == "NEW MEXICO"


def test_the_gradient_matches_the_cost():
    texts = ["in Ohio under Utah law", "in Utah under Ohio law", "in Ohio", "under"]
    model = MentionClassifier().fit(texts, ["Utah", "Ohio", NONE, NONE])
    answers = [name_of("Utah"), name_of("Ohio"), None, None]
    choices = model._choice_sets([split_tokens(text) for text in texts], answers)
    at = np.random.default_rng(0).normal(size=choices.features.shape[1])
    cost, gradient = (lambda w, part=part: choices.cost(w, 0.3, 0.2)[part] for part in (0, 1))
    assert check_grad(cost, gradient, at) < 1e-5


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["0", "1"], "names its own label"), ([NONE] * 2, "names its own"), (["a"], "2 texts but 1")],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(ChalklabError, match=message):
        MentionClassifier().fit(["A goal", "A race"], labels)
