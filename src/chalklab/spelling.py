"""When two spellings are one category. The reader and the models must agree on this."""

import unicodedata
from typing import Any

_PLAIN_PUNCTUATION = str.maketrans("‘’“”„–—", '\'\'"""--')


def canonical(text: str) -> str:
    """Return what is left of a category without letter case, typography and stray spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return " ".join(text.split()).casefold().removesuffix(".")


def spelling(value: Any) -> str:
    """Write 3.0 as "3": one missing value turns a whole column of integers into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def tidy(text: str) -> str:
    """Return text on one line, with single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def canonical_name(name: str) -> str:
    """Return what "Body mass", "body_mass" and "bodyMass" have in common."""
    return canonical(name).replace(" ", "").replace("_", "")
