"""Small seeded corpora that stand in for the lecture's when the originals are absent.

They have the originals' form and pitfalls. Their words and proportions are made up.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chalklab.data.corpora import Row, corpus_of
from chalklab.data.corpora.gonito import FOLDER_OF, NONE
from chalklab.data.dataset import DEV, TEST, TRAIN, Dataset
from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source

_COMMON = """
    the of to and a in is that it for you not be this have on are with as if but or they was can
    what my there would about one at so all do from we by some just like know people think any
    more when out who get which time only other than how good does new them then also because
    very well even now could way much make see many why should most use really still never said
    thing point question anyone here same years work first last long right going back over sure
    """
_GROUP_WORDS = {
    "alt.atheism": """
        god atheist evidence belief religion argument exist claim moral proof reason bible faith
        logic doubt myth truth science assume fallacy""",
    "comp.graphics": """
        image file graphics program format colour pixel software render polygon screen code
        data card shading library convert display model frame""",
    "rec.autos": """
        car engine dealer drive oil speed price brake road model miles tyres insurance gear fuel
        wheel garage clutch police mirror""",
    "sci.space": """
        space orbit launch moon earth rocket mission shuttle satellite data fuel science engine
        planet probe solar program station gravity telescope""",
    "soc.religion.christian": """
        god church jesus faith bible christian love prayer sin belief scripture heaven grace truth
        moral spirit gospel worship law soul""",
    "talk.politics.guns": """
        gun law weapon firearms crime police control rights government rifle defence amendment
        handgun ban state court permit evidence militia safety""",
}
_WRITERS = """
    alder aspen beech birch cedar elm fir hazel holly larch linden maple oak olive pine poplar
    rowan spruce willow yew"""

_STATES = """
    Delaware California New_York Texas Illinois Ohio New_Jersey Florida Virginia Oregon
    North_Carolina Utah"""
_UNSEEN_STATES = ["Vermont", "New_Mexico", "Montana"]
_COMPANIES = "Amber Basalt Cobalt Flint Garnet Jasper Marble Onyx Quartz Slate"
_GOVERNING_CLAUSES = [
    "This Agreement is governed by the laws of the State of {}.",
    "The laws of {} apply to this Agreement, whatever their rules on conflicts.",
    "This Agreement shall be construed under {} law.",
    "GOVERNING LAW. THE LAWS OF THE STATE OF {} GOVERN THESE TERMS.",
    "Any dispute goes before the courts of {}.",
]
_OTHER_MENTIONS = [
    "Notices go to the office at 12 Mill Street, {}.",
    "The Recipient may show the papers to its auditors in {}.",
    "The Discloser is organised under the laws of the State of {}.",
    "The samples stay at the plant in {}.",
    "Any meeting takes place in {}.",
]
_BOILERPLATE = [
    "The Recipient keeps all Confidential Information secret.",
    "Nothing here grants a licence under any patent.",
    "These duties last for three years from the Effective Date.",
    "On request the Recipient returns or destroys every copy.",
    "Information that is already public is not covered.",
    "A change to this Agreement must be in writing.",
    "Neither Party may assign its rights without consent.",
    "Disclosure that the law requires is no breach.",
]

_SPORT_COMMON = """
    w na z i do się po nie o to że jest dla przed sezon trener zawodnik wynik świata polski
    mistrzostwa finał zwycięstwo porażka kibice reprezentacja niedzielę sobotę kontuzja puchar"""
_SPORT_WORDS = {
    "0": "skoki wyścig bieg medal etap narty okrążenie meta kolarz walka ring rekord tor czas",
    "1": "mecz piłka bramka liga gol klub set kosz drużyna boisko rzut połowa sędzia remis",
}


def newsgroups(seed: int) -> Dataset:
    """Return posts to six groups. A group has its regular writers, so headers give it away."""
    rng = np.random.default_rng(seed)
    writers = _WRITERS.split()
    rows: list[Row] = []
    for split, least in ((TRAIN, 50), (TEST, 30)):
        for position, group in enumerate(_GROUP_WORDS):
            for _ in range(least + rng.integers(20)):
                is_regular = rng.random() < 0.6
                writer = rng.choice(writers[3 * position :][:3] if is_regular else writers)
                post = _post(rng, group, writer, quoted=rng.choice(writers))
                rows.append((f"{group}/{len(rows) + 1}", post, group, split))
    return corpus_of(rows, "stand-in")


def kleister(seed: int) -> Dataset:
    """Return contracts that name their jurisdiction among other states.

    The development split also has jurisdictions that training lacks, and contracts with none.
    """
    rng = np.random.default_rng(seed)
    states = _STATES.split()
    labels = {
        TRAIN: states + _draw(rng, states, 108),
        DEV: [*_draw(rng, states, 34), *_UNSEEN_STATES, NONE, NONE, NONE],
        TEST: _draw(rng, states, 30),
    }
    rows: list[Row] = [
        (
            f"{FOLDER_OF[split]}/{line}",
            _contract(rng, label),
            None if split == TEST else label,
            split,
        )
        for split in labels
        for line, label in enumerate(rng.permutation(labels[split]).tolist(), 1)
    ]
    return corpus_of(rows, "stand-in")


def sport(seed: int) -> Dataset:
    """Return short Polish news items: "1" for ball games, which are the majority, or "0"."""
    rng = np.random.default_rng(seed)
    rows: list[Row] = []
    for split, count in ((TRAIN, 300), (DEV, 100)):
        for line in range(1, count + 1):
            label = "1" if rng.random() < 0.7 else "0"
            text = " ".join(_sentence(rng, _SPORT_COMMON, _SPORT_WORDS, label) for _ in range(3))
            rows.append((f"{FOLDER_OF[split]}/{line}", text, label, split))
    return corpus_of(rows, "stand-in")


def read_newsgroups(path: Path, source: Source) -> Dataset:
    return read_dataset(path, replace(source, encoding=source.encoding or "latin-1"))


def _draw(rng: Generator, words: Sequence[str], count: int) -> list[str]:
    """Draw by Zipf's law: the word in place r has a chance proportional to 1/r."""
    chances = 1 / np.arange(1, len(words) + 1)
    return [words[place] for place in rng.choice(len(words), count, p=chances / chances.sum())]


def _sentence(rng: Generator, common: str, topics: dict[str, str], topic: str) -> str:
    """Return common words with a few topical ones, which sometimes stray from the topic."""
    if rng.random() < 0.3:
        topic = rng.choice(list(topics))
    words = _draw(rng, common.split(), int(rng.integers(5, 10)))
    words += _draw(rng, topics[topic].split(), int(rng.integers(3)))
    return " ".join(rng.permutation(words)).capitalize() + "."


def _post(rng: Generator, group: str, writer: str, quoted: str) -> str:
    def sentence() -> str:
        return _sentence(rng, _COMMON, _GROUP_WORDS, group)

    lines = [f"From: {writer}@example.org", f"Subject: {sentence()[:-1]}", ""]
    if rng.random() < 0.6:
        lines += [f"{quoted}@example.org writes:", f"> {sentence()}", f"> {sentence()}", ""]
    lines += [sentence() for _ in range(rng.integers(2, 8))]
    if rng.random() < 0.7:
        lines += ["", "-- ", f"{writer.capitalize()}, speaking only for myself"]
    return "\n".join(lines) + "\n"


def _contract(rng: Generator, jurisdiction: str) -> str:
    def fill(clause: str, state: str) -> str:
        name = state.replace("_", " ")
        return clause.format(name.upper() if clause.isupper() else name)

    def any_state() -> str:
        return _draw(rng, _STATES.split(), 1)[0]

    clauses = rng.choice(_BOILERPLATE, 6, replace=False).tolist()
    clauses += [fill(clause, any_state()) for clause in rng.choice(_OTHER_MENTIONS, 2, False)]
    if jurisdiction != NONE:
        clauses.append(fill(_draw(rng, _GOVERNING_CLAUSES, 1)[0], jurisdiction))
    first, second = rng.choice(_COMPANIES.split(), 2, replace=False)
    opening = fill(f"Between {first} Inc., a {{}} corporation, and {second} LLC.", any_state())
    numbered = [f"{number}. {clause}" for number, clause in enumerate(rng.permutation(clauses), 1)]
    return "\n".join(["NON-DISCLOSURE AGREEMENT", opening, *numbered])
