"""When two spellings are one category. The reader and the models must agree on this."""

import unicodedata

_PLAIN_PUNCTUATION = str.maketrans("‘’“”„–—", '\'\'"""--')


def canonical(text: str) -> str:
    """Return what is left of a category without letter case, typography and stray spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return " ".join(text.split()).casefold().removesuffix(".")


def tidy(text: str) -> str:
    """Return text on one line, with single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def canonical_name(name: str) -> str:
    """Return what "Body mass", "body_mass" and "bodyMass" have in common."""
    return canonical(name).replace(" ", "").replace("_", "")
