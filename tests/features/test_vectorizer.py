import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.utils import estimator_checks

from chalklab.errors import ChalklabError, SettingError
from chalklab.features import word_counts
from chalklab.features.tokens import TOKENISERS, lecture_words, strip_post, whole_words
from chalklab.models import MentionClassifier, TextVectorizer, load_model, save_model

AWKWARD = [
    *"abcABC  019_'’.-=\n\t\0óŻßΣσİ½²٣·\u0301\u0338\u093f\u200c\u00ad\u200b\u00a0😀\ud800",
    *"+#*--::)($€≠❤\ufe0f\u200d🇵🇱",
]


def random_texts(seed, count=120):
    rng = np.random.default_rng(seed)
    picks = (rng.integers(len(AWKWARD), size=rng.integers(30)) for _ in range(count))
    return ["".join(AWKWARD[pick] for pick in text) for text in picks]


def vocabulary(texts, **settings):
    return TextVectorizer(**settings).fit(texts).get_feature_names_out().tolist()


@pytest.mark.parametrize("estimator", [TextVectorizer(), MentionClassifier()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        # scikit-learn's other checks feed an estimator numbers.
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_mixin_order,
    ],
)
def test_estimator_contract(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("block_characters", [100, 10**6])
@pytest.mark.parametrize("tokens", TOKENISERS)
@pytest.mark.parametrize("seed", range(3))
def test_fast_counting_equals_the_plain_tokeniser(seed, tokens, block_characters, monkeypatch):
    monkeypatch.setattr(word_counts, "BLOCK_CHARACTERS", block_characters)
    train, new = random_texts(seed), random_texts(seed + 10)
    ours, peer = TextVectorizer(tokens, "counts"), CountVectorizer(analyzer=TOKENISERS[tokens])
    assert (ours.fit_transform(train) != peer.fit_transform(train)).nnz == 0
    assert ours.get_feature_names_out().tolist() == peer.get_feature_names_out().tolist()
    assert (ours.transform(new) != peer.transform(new)).nnz == 0


@pytest.mark.parametrize(
    ("weighting", "peer"),
    [
        ("tfidf", TfidfVectorizer(analyzer=whole_words, min_df=2, sublinear_tf=True)),
        ("presence", CountVectorizer(analyzer=whole_words, min_df=2, binary=True)),
    ],
)
def test_weights_agree_with_scikit_learn(weighting, peer):
    train, new = random_texts(0), random_texts(1)
    ours = TextVectorizer(weighting=weighting, min_documents=2).fit(train)
    expected = peer.fit(train).transform(new).toarray()
    np.testing.assert_allclose(ours.transform(new).toarray(), expected, rtol=1e-14)


@pytest.mark.parametrize(
    "word",
    ["żółć", "हिन्दी", "தமிழ்", "می\u200cخواهم", "مُحَمَّد", "שָׁלוֹם", "м'ясо", "한국어", "việt", "οδός"],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_words_stay_whole_in_any_script(word, form):
    text = unicodedata.normalize(form, f"«{word.upper()}»,\u00a0{word}!")
    assert vocabulary([text]) == [unicodedata.normalize("NFC", word)]


def test_typography_makes_no_new_words():
    text = "\ufeffdon’t 'don't' hy\u00adphen hyphen\u200bhyphen İzmir izmir ❤\ufe0f"
    assert vocabulary([text]) == ["don't", "hyphen", "izmir", "❤"]


def test_lecture_tokens_split_at_digits_and_keep_underscores():
    assert lecture_words("R2D2's snake_case 1993") == ["r", "d", "s", "snake_case"]


@pytest.mark.parametrize(
    "wrap",
    [tuple, np.array, pd.Series, pd.DataFrame, lambda texts: pd.Series(texts, dtype="string")],
)
def test_any_container_and_missing_texts(wrap):
    counts = TextVectorizer(weighting="counts").fit_transform(wrap(["b a", None, "a a"]))
    assert counts.toarray().tolist() == [[1, 1], [0, 0], [2, 0]]


def test_row_order_and_batch_size_change_nothing():
    texts = random_texts(0)
    forward, backward = (TextVectorizer(max_words=20).fit(t) for t in (texts, texts[::-1]))
    singly = np.vstack([backward.transform([text]).toarray() for text in texts])
    assert np.array_equal(forward.transform(texts).toarray(), singly)


def test_the_cap_keeps_the_words_of_most_texts():
    assert vocabulary(["z y x x x x", "z y", "z w"], max_words=3) == ["w", "y", "z"]


@pytest.mark.parametrize(
    ("post", "kept"),
    [
        ("From: a\r\nSubject: b\r\n c\r\n\r\nOne.\r\n\r\nTwo.\r\n\r\nAnn", "One.\n\nTwo."),
        ("From: a\n\nOne.\n\nTwo.\n-- \nAnn\n\nLeeds", "One.\n\nTwo."),
        ("From: a\n\nIn article <1> b\nsomeone writes:\n > Why?\n| Hm.\n\nBecause.\n", "Because."),
        ("No header.\n\nSo this stays.", "No header.\n\nSo this stays."),
    ],
)
def test_stripping(post, kept):
    assert strip_post(post) == kept
    assert vocabulary([post], strip=True) == vocabulary([kept])


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ("one text", {}, "as a list"),
        ([["a", "b"]], {}, "one column"),
        ([b"a"], {}, "bytes"),
        ([], {}, "no texts"),
        (["", "?!"], {}, "no words"),
        (["a", "b"], {"min_documents": 2}, "Lower min_documents"),
    ],
)
def test_bad_input_is_named(texts, settings, message):
    with pytest.raises(ChalklabError, match=message):
        TextVectorizer(**settings).fit(texts)


def test_a_bad_setting_is_named():
    with pytest.raises(SettingError, match="weighting"):
        TextVectorizer(weighting="idf").fit(["a"])


def test_a_saved_vectorizer_gives_the_same_matrix(tmp_path):
    texts = random_texts(0)
    vectorizer = TextVectorizer()
    matrix = vectorizer.fit_transform(texts)
    save_model(vectorizer, tmp_path / "model")
    assert (load_model(tmp_path / "model").transform(texts) != matrix).nnz == 0


def test_symbols_are_words_but_not_the_lectures():
    text = "Nice😍😍 👎🏿 ★★ 5€ 🇨🇿 :-( a+b ── (see:)x"
    assert " ".join(whole_words(text)) == "nice 😍 😍 👎 ★ ★ 5 € 🇨🇿 🙁 a b see x"
    assert lecture_words(text) == ["nice", "a", "b", "see", "x"]


def test_a_vocabulary_without_symbols_ignores_them():
    """That is why a model from before symbols were words gives the same answers."""
    vectorizer = TextVectorizer().fit(["good day", "bad day"])
    assert (vectorizer.transform(["good😀day $ :)"]) != vectorizer.transform(["good day"])).nnz == 0


def test_a_sign_that_belongs_to_its_word_tells_texts_apart():
    texts = [
        "C",
        "C++",
        "C#",
        "(F#)",
        "g++11",
        "blood A+.",
        "blood A-",
        "HER2-",
        "żółć+",
        "-5",
        "A*",
    ]
    plain = ["a+b", "pre- and post-war", "e-mail", "**bold**", "3-5", "#1", "x--"]
    vectorizer = TextVectorizer(weighting="counts").fit(texts + plain)
    words = vectorizer.get_feature_names_out()
    signed = {word for word in words if not word.isalnum()}
    assert signed == {"c++", "c#", "f#", "g++", "a+", "a-", "her2-", "żółć+", "-5", "a*"}
    for text, row in zip(texts + plain, vectorizer.transform(texts + plain).toarray(), strict=True):
        assert sorted(words.repeat(row.astype(int))) == sorted(vectorizer.words_of(text))
