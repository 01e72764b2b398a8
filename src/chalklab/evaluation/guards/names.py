"""What a column's name hints at."""

import re
from typing import Any


def hints_at(name: Any, words: re.Pattern[str]) -> bool:
    """Return whether one of the name's words is among these.

    >>> hints_at("nClaims_2024", re.compile("claims")), hints_at("disclaims", re.compile("claims"))
    (True, False)
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return any(map(words.fullmatch, re.findall(r"[^\W\d_]+|%", spaced.lower())))
