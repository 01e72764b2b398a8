"""Lecture C's numbers against plain counting, the branches of its prose, and the word box."""

import gzip
import math
import re
from collections import Counter, defaultdict

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lecture(chapter):
    return chapter("C")


def values(lecture, item):
    return lecture.findings[item]["values"]


def rows_of(lecture, dataset, split):
    table = pd.read_parquet(lecture.root / f"build/data/{dataset}.parquet")
    return table[table.split == split]


def posts(lecture, split):
    """Return each post's group and its set of words, by the lecture's rule."""
    table = rows_of(lecture, "newsgroups", split)
    words = [set(re.findall(r"[^\W\d]+", text.lower())) for text in table.text]
    return list(zip(table.label, words, strict=True))


@pytest.fixture(scope="module")
def counts(lecture):
    """The number of training posts by group, and by word and group."""
    sizes, with_word = Counter(), defaultdict(Counter)
    for group, words in posts(lecture, "train"):
        sizes[group] += 1
        for word in words:
            with_word[word][group] += 1
    return sizes, dict(with_word)


def products(counts, words):
    """Return prior × Π P(word | group) by group, multiplied out as in the lecture."""
    sizes, with_word = counts
    known = [word for word in words if word in with_word]
    return {
        group: size / sizes.total() * math.prod(with_word[word][group] / size for word in known)
        for group, size in sizes.items()
    }


def test_every_item_run_and_figure_is_shown_and_marked(lecture):
    assert all(found["stand_in"] for found in lecture.findings.values())
    assert 'id="experiments"' not in lecture.html
    for found in lecture.findings.values():
        for name in found["figures"]:
            assert lecture.html.count(f'download="{name}.svg"') == 1
            assert "Stand-in" in (lecture.root / f"reports/figures/C/{name}.svg").read_text("utf-8")


def test_the_contracts_questions(lecture):
    train, dev = (rows_of(lecture, "kleister", split) for split in ("train", "dev"))
    baseline, found = values(lecture, "jurisdictions"), values(lecture, "named_labels")
    assert dict(baseline["counts"]) == Counter(train.label)
    assert baseline["baseline"] == pytest.approx((dev.label == train.label.mode()[0]).mean())
    assert found["spelled_out"] == len(train)  # the stand-in always names it
    assert dict(found["unseen"]) == Counter(dev.label[~dev.label.isin(train.label)])
    assert "NONE marks a contract" in lecture.prose


def test_one_word_is_a_ratio_of_counts(lecture, counts):
    sizes, with_word = counts
    found, gun = values(lecture, "one_word"), with_word["gun"]
    assert found["evidence"] == pytest.approx(gun.total() / sizes.total())
    assert found["posterior"] == pytest.approx(gun["talk.politics.guns"] / gun.total())
    god = with_word["god"]
    assert found["god_table"] == pytest.approx({each: god[each] / god.total() for each in sizes})


def test_the_misstated_rule_gives_no_probabilities(lecture):
    found, example = values(lecture, "exchanged_priors"), values(lecture, "one_word")
    stated = example["evidence"] * example["likelihood"] / example["prior"]
    assert found["lectured"]["posterior"] == pytest.approx(stated)
    assert found["corrected"] == pytest.approx({"posterior": example["posterior"], "sum": 1})
    assert found["lectured"]["sum"] != pytest.approx(1, abs=0.1)


def test_the_word_box_holds_each_words_shares(lecture, counts):
    found = values(lecture, "word_box")
    assert found["posts"] == sorted((each.total() for each in counts[1].values()), reverse=True)
    for word, thousandths in zip(found["words"], found["thousandths"], strict=True):
        seen = counts[1][word]
        shares = [1000 * seen[group] / seen.total() for group in found["groups"]]
        assert thousandths == pytest.approx(shares, abs=0.5001)
    for word, likeliest in zip(found["words"], found["likeliest"], strict=True):
        seen = counts[1][word]
        leaders = [group for group in found["groups"] if seen[group] == max(seen.values())]
        assert [found["groups"][at] for at in likeliest] == leaders


def test_several_words_multiply(lecture, counts):
    found = values(lecture, "several_words")
    expected = products(counts, found["words"])
    leader = max(expected, key=expected.get)
    assert found["groups"][0] == leader
    assert found["probabilities"][0] == pytest.approx(expected[leader] / sum(expected.values()))


def test_the_pitfall_is_the_literal_product(lecture, counts):
    answers = [(group, products(counts, words)) for group, words in posts(lecture, "test")]
    right = [0 < each[group] == max(each.values()) for group, each in answers]
    found = values(lecture, "zero_products")
    assert found["plain"]["own_zeroed"] == sum(each[group] == 0 for group, each in answers) > 0
    assert found["plain"]["accuracy"] == pytest.approx(sum(right) / len(right))
    assert found["smoothed"]["own_zeroed"] == 0
    example = found["example"]
    assert example["id"].startswith(example["groups"][0])
    assert example["products"][0] == 0
    assert {counts[1][word][example["groups"][0]] for word in example["unseen"][0]} == {0}


def test_the_word_box_answers_the_keyboard(lecture, counts, browser):
    page = browser.new_page()
    page.goto((lecture.root / "reports/index.html").as_uri())
    box = page.locator(".word-box")

    def answer(typed):
        box.get_by_label("Word").select_text()
        page.keyboard.press("Delete")
        page.keyboard.type(typed)
        return box.get_by_role("status").inner_text(), box.locator(
            "td:last-child"
        ).all_inner_texts()

    status, shares = answer(" “Orbit.” ")
    orbit = counts[1]["orbit"]
    assert "Likeliest: sci.space" in status
    expected = [100 * orbit[group] / orbit.total() for group in sorted(counts[0])]
    assert [float(share[:-1]) for share in shares] == pytest.approx(expected, abs=0.051)
    for unknown in ["constructor", "__proto__"]:
        status, shares = answer(unknown)
        assert status.startswith(f"“{unknown}” is not among")
        assert set(shares) == {"–"}
    assert answer("")[0] == answer("two words")[0] == "Type one word."
    page.close()


def test_a_real_challenge_replaces_the_stand_in(chapter, tmp_path):
    folder = tmp_path / "sport-text-classification-ball"
    for split in ("train", "dev-0"):
        (folder / split).mkdir(parents=True)
    lines = "1\tmecz i gol\n" * 3 + "0\tbieg na czas\n"
    (folder / "train/train.tsv.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "dev-0/in.tsv").write_text("gol\nmecz\ngol\nmecz\n")
    (folder / "dev-0/expected.tsv").write_text("1\n0\n0\n0\n")
    changed = chapter("C", params={"seed": 2}, raw=tmp_path)
    found = values(changed, "unnamed_labels")
    assert (found["counts"], found["baseline"]) == ([["1", 3], ["0", 1]], 0.25)
    assert not changed.findings["unnamed_labels"]["stand_in"]
    assert "no better than the baseline" in changed.prose
