"""How categories, columns and files are spelt. The reader and the models must agree on this."""

import unicodedata
from typing import Any

# A column such as "lead" with cells such as "<0.5" gains a boolean one, "lead (below limit)".
LIMIT_MARKS = {"below": " (below limit)", "above": " (above limit)"}
# A column that a model reads, and that `predict` also passes through, comes a second time.
AS_WRITTEN = " (as written)"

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


def folded(name: str) -> str:
    """Return what two file names share if Windows or macOS takes them for one."""
    return unicodedata.normalize("NFC", name).casefold()


def unique_name(name: str, taken: set[str]) -> str:
    """Return "name", or else "name-2" and so on, and add it to the `folded` names in `taken`."""
    unique, number = name, 1
    while folded(unique) in taken:
        number += 1
        unique = f"{name}-{number}"
    taken.add(folded(unique))
    return unique


def source_column(name: str) -> str:
    """Return the file's column behind a table's: "lead" for "lead (below limit)"."""
    return name.rpartition(" (")[0] if str(name).endswith(tuple(LIMIT_MARKS.values())) else name


def canonical_name(name: str) -> str:
    """Return what "Body mass", "body_mass" and "bodyMass" have in common."""
    return canonical(name).replace(" ", "").replace("_", "")
