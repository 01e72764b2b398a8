"""When two spellings are one category. The reader and the models must agree on this."""

import unicodedata

_PLAIN_PUNCTUATION = str.maketrans("‘’“”„–—", '\'\'"""--')


def fold(text: str) -> str:
    """Return what is left of a category without letter case, typography and stray spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return " ".join(text.split()).casefold().removesuffix(".")
