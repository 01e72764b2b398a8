"""Finding the places where a text may name its label, and describing their surroundings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from chalklab.features.tokens import normalise

# Punctuation is kept: the comma in "Austin, Texas" marks an address.
_TOKEN = regex.compile(r"[\p{L}\p{N}\p{M}\u200c\u200d]+|[^\s_]")

NAME_WORDS = 2  # a new name may have this many words, or as many as the longest known one
NEAR = 3  # up to this distance a word's exact place counts, and beyond it only its side
PLACES = [
    "before",
    *(f"{distance} before" for distance in range(NEAR, 0, -1)),
    *(f"{distance} after" for distance in range(1, NEAR + 1)),
    "after",
]
TRAITS = [
    "any mention",
    "a known class",
    "starts with a common word",
    "ends with a common word",
    "part of a longer name",
]


class Mention(NamedTuple):
    name: str  # as `name_of` spells it
    start: int
    stop: int


def split_tokens(text: str) -> list[str]:
    return _TOKEN.findall(normalise(text))


def name_of(label: object) -> str:
    """Return what a label looks like in running text.

    >>> name_of("New_York") == name_of("NEW  YORK") == "new york"
    True
    """
    return " ".join(split_tokens(str(label))).lower()


@dataclass
class Lexicon:
    """The words of two or more training texts, numbered from 1. Number 0 is any other word."""

    number_of: dict[str, int]
    is_common: NDArray[np.bool_]  # by number: whether it is also written without a capital

    @classmethod
    def of(cls, texts: Sequence[list[str]]) -> "Lexicon":
        as_written = Counter(token for tokens in texts for token in set(tokens))
        lowered = Counter(word for tokens in texts for word in set(map(str.lower, set(tokens))))
        words = sorted(word for word, count in lowered.items() if count > 1)
        is_common = np.array([False, *(as_written[word] > 1 for word in words)])
        return cls({word: number for number, word in enumerate(words, 1)}, is_common)


class MentionText:
    """One text, with its mentions of the known names and of anything that looks like a name."""

    def __init__(self, tokens: list[str], lexicon: Lexicon, known: Mapping[str, object]) -> None:
        self.tokens = tokens
        self.words = [token.lower() for token in tokens]
        self.numbers = np.fromiter(map(lexicon.number_of.get, self.words, repeat(0)), np.int32)
        self.is_common = lexicon.is_common[self.numbers]
        self.is_capital = np.array([token[0].isupper() for token in tokens], bool)
        self.mentions = self._find(known)

    def _find(self, known: Mapping[str, object]) -> list[Mention]:
        """Other names are capitalised words, at least one of which is not a common word."""
        first_words = {name.partition(" ")[0] for name in known}
        longest = max([NAME_WORDS, *(name.count(" ") + 1 for name in known)])
        capital, common = self.is_capital.tolist(), self.is_common.tolist()
        mentions = []
        for start, word in enumerate(self.words):
            if not (capital[start] or word in first_words):
                continue
            for stop in range(start + 1, min(start + longest, len(capital)) + 1):
                name = " ".join(self.words[start:stop])
                if name in known or (all(capital[start:stop]) and not all(common[start:stop])):
                    mentions.append(Mention(name, start, stop))
        return mentions

    def surroundings(self, window: int) -> NDArray[np.int32]:
        """Return the numbers of the words before and after each mention: (mentions, 2·window)."""
        padded = np.pad(self.numbers, window)
        starts, stops = self._edges()
        steps = np.arange(window)
        return padded[np.hstack([starts[:, None] + steps, stops[:, None] + window + steps])]

    def traits(self, is_known: Sequence[bool]) -> NDArray[np.float64]:
        """Return which of `TRAITS` each mention has: (mentions, traits)."""
        starts, stops = self._edges()
        known = np.array(is_known, bool)
        first, last = self.is_common[starts], self.is_common[stops - 1]
        in_name = np.pad(self.is_capital & ~self.is_common, 1)
        is_part = in_name[starts] | in_name[stops + 1]
        return np.column_stack([np.ones(len(known)), known, first & ~known, last & ~known, is_part])

    def _edges(self) -> NDArray[np.intp]:
        return np.array([mention[1:] for mention in self.mentions], np.intp).reshape(-1, 2).T


def places(window: int) -> NDArray[np.intp]:
    """Return the position in `PLACES` of each column of `MentionText.surroundings`."""
    return np.clip(np.arange(-window, window) + NEAR + 1, 0, len(PLACES) - 1)
