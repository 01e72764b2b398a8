"""What a column's name hints at. The words are in lower case and have no accents."""

import re
import unicodedata
from typing import Any

# "Number of", in English, German, Polish, Czech, French, Spanish, Italian, Dutch and Swedish.
_HOW_MANY = "counts?|cnt|n|num|number|anzahl|liczba|ilosc|pocet|nb|nombre|cantidad|aantal|antal"
_EVENTS = (
    "visit|claim|stay|case|death|event|accident|kid|goal|defect|error|call|order|complaint"
    "|admission|arrest|article|incident"
)
COUNT = f"{_HOW_MANY}|(n|num)?({_EVENTS})s|children"
FREQUENCY = (
    f"{_HOW_MANY}|fre[cq]\\w*|size|cases|total|observed|haufigkeit|czestosc|cetnost|effectifs?"
)
MEASUREMENT = (
    "ages?|years?|days?|time|dose|height|length|width|depth|mass|temp\\w*|pressure|price|cost"
    "|income|score|rating|yield|speed|rate|percent|mm|cm|mg|kg"
)
CODES = ("class", "category", "cluster")  # as a whole name, however many there are
CLASS = (
    "class|label|category|type|code|kind|group|cluster|segment|grade|rating|rank|stars|score"
    "|level|stage|status|severity|quality|satisfaction"
)
SHARE = "%|p(er|ro|our|or)[cz]ent\\w*|pct|perc|share|proportion|fraction|\\w*anteil|udział|podil"
UNBOUNDED = "price|change|growth|return"  # beside a word for a share
TIME = "\\w*time\\w*|date|datum|ts|epoch|unix|created|czas|zeit\\w*"
WEIGHT = "\\w*weights?|\\w*wts?|w|gewicht\\w*|waga|vaha|poids|peso"
SAMPLING = (
    "\\w*wgh?t\\w*|[pswfd]we?i?g?h?ts?|(per|hh|fnl|final|samp|svy)we?i?g?h?t|wt(mec|int|ss|fa)\\w*"
    "|ipw|pondera\\w*"
)
SURVEY = "sampl\\w*|survey|design|case|person|household|final|pop\\w*|inflation|raking"


def words_of(name: Any) -> list[str]:
    """
    >>> words_of("nClaims_2024"), words_of("Počet (%)")
    (['n', 'claims'], ['pocet', '%'])
    """
    letters = unicodedata.normalize("NFKD", str(name))
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return re.findall(r"[^\W\d_]+|%", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower())


def hints_at(name: Any, words: str) -> bool:
    """Return whether one of the name's words is among these."""
    return any(re.fullmatch(words, each) for each in words_of(name))
