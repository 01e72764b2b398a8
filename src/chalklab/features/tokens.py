"""What counts as a word."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import regex

from chalklab.errors import ChalklabError

# Apostrophes (don't, м'ясо), the Catalan middle dot, Hebrew geresh and gershayim, and the
# zero-width joiners of Persian and Indic scripts belong to a word when they stand inside it.
_RUN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_LETTERS = rf"{_RUN}(?:['·\u05f3\u05f4\u200c\u200d]+[\p{{L}}\p{{N}}\p{{M}}]+)*"
# A flag, or one emoji, currency sign or other symbol. Not ASCII's operators, those that they
# compose into, box drawing, or the mark of a lost character.
_SYMBOL = r"\p{RI}{2}|[[\p{So}\p{Sc}\p{Sm}\p{Extended_Pictographic}]--[+<=>|~≠≮≯─-▟\ufffc\ufffd]]"
_WORD = regex.compile(f"{_LETTERS}|{_SYMBOL}", regex.VERSION1)
# A sign that belongs to its word: C++, C#, Na+, HER2-, A-, A* and -5, but not a+b or "pre- and".
_SIGNED = regex.compile(
    r"(?<![\p{L}\p{N}\p{M}'+#*-])"
    rf"(?:{_RUN}(?:\+\+(?=\d)|(?:[+#]{{1,3}})(?![\p{{L}}\p{{N}}+#]))"
    r"|(?:(?:\p{L}{1,2}|\p{L}+\d+)-|\p{L}\*)(?![\p{L}\p{N}*-])|-\d++(?![\p{L}-]))"
)
SIGNS = "[+#*-]"
_SIGN = re.compile(SIGNS)
_EMOTICON = re.compile(r":-?[()](?![A-Za-z0-9])")

# Soft hyphens, direction marks and their kin. A zero-width space does separate words.
_INVISIBLE = regex.compile(r"[^\P{Cf}\u200b-\u200d]")
_DOTTED_I = re.compile("i\u0307+")  # what lower-casing makes of the Turkish İ
_LECTURE_WORD = re.compile(r"[^\W\d]+")

_HEADER = re.compile(r"\A(?:[\w-]+:.*\n(?:.+\n)*)\n")
_QUOTE = re.compile(r"\s*[>|]|In article|.*\b(?:writes|wrote|says|said):\s*$")
_SIGNATURE_RULE = re.compile(r"^-- ?$", re.MULTILINE)
_LAST_PARAGRAPH = re.compile(r"(?s:.*)\n[-_= \t]*\n")


class TakesTexts:
    """Tells scikit-learn that an estimator's input is texts, and not a matrix."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def as_texts(X: Any) -> list[str]:
    """Return a list, array, series or one-column table as strings. Missing texts are empty."""
    values = np.asarray(X, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ChalklabError("Give the texts as a list or as one column, even if there is only one.")
    return [value if type(value) is str else _as_text(value) for value in values]


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        raise ChalklabError("The texts are bytes. Decode them first.")
    return "" if pd.isna(value) else str(value)


def normalise(text: str) -> str:
    """Give one spelling to text that looks the same, however it was typed or stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text).replace("’", "'"))


def with_emoji(text: str) -> str:
    """Write the emoticons :) and :( as emoji."""
    return _EMOTICON.sub(lambda face: " 🙂" if face[0][-1] == ")" else " 🙁", text)


def whole_words(text: str) -> list[str]:
    """Return the lower-cased runs of letters and digits, each with its combining marks.

    An emoji or other symbol is a word of its own. A word with a sign is listed again with it.

    >>> whole_words("C++ or C#, a+b")
    ['c', 'or', 'c', 'a', 'b', 'c++', 'c#']
    >>> whole_words("Great👍🏽 for $5 :)")
    ['great', '👍', 'for', '$', '5', '🙂']
    >>> whole_words("Don’t split हिन्दी or Żółć_2!")
    ["don't", 'split', 'हिन्दी', 'or', 'żółć', '2']
    """
    text = _DOTTED_I.sub("i", normalise(with_emoji(text.lower())))
    return _WORD.findall(text) + (_SIGNED.findall(text) if _SIGN.search(text) else [])


def lecture_words(text: str) -> list[str]:
    """Return the lower-cased runs of word characters other than digits.

    >>> lecture_words("Don't buy a 4x4_")
    ['don', 't', 'buy', 'a', 'x', '_']
    """
    return _LECTURE_WORD.findall(text.lower())


TOKENISERS = {"words": whole_words, "lecture": lecture_words}


def strip_post(post: str) -> str:
    r"""Remove the header, quoted lines and signature of a newsgroup post or an email.

    A signature starts at the line "--". Many writers leave that line out, so a post without one
    loses its last paragraph, unless that is all it has. A text with no header loses no paragraph.

    >>> strip_post("From: ann\nSubject: Cars\n\nBob wrote:\n> Which?\nThe red one.\n-- \nAnn")
    'The red one.'
    """
    body, has_header = _HEADER.subn("", post.replace("\r\n", "\n"))
    body = "\n".join(line for line in body.split("\n") if not _QUOTE.match(line)).strip()
    if rule := _SIGNATURE_RULE.search(body):
        return body[: rule.start()].strip()
    if has_header and (rest := _LAST_PARAGRAPH.match(body)):
        return rest.group().strip()
    return body
