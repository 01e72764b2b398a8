"""Finding the column that a user names, whatever its letter case and spacing."""

import re
from collections.abc import Iterable

import pandas as pd

from chalklab.data.wording import first_few
from chalklab.errors import ChalklabError, suggestion
from chalklab.spelling import canonical_name, tidy

IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|identifier))$|[a-z]I[dD]$|(?i:^id[\W_])")


def find_column(table: pd.DataFrame, name: str) -> str:
    names = list(table.columns)
    return names[column_places(names, [name])[name]]


def column_places(names: list[str], asked: Iterable[str]) -> dict[str, int]:
    """Return the place of each asked name. Any that is absent or could be two is an error."""
    places, absent = {}, []
    for name, found in matches(names, asked).items():
        if len(found) > 1:
            twins = " or ".join(repr(names[place]) for place in found)
            raise ChalklabError(f"The column {name!r} could be {twins}. Spell it exactly.")
        if found:
            places[name] = found[0]
        else:
            absent.append(name)
    if absent:
        raise ChalklabError(_no_such_column(absent, names, set(places.values())))
    return places


def matches(names: list[str], asked: Iterable[str]) -> dict[str, list[int]]:
    """Return the places that each asked name could mean. An exact match is the only one."""
    exact = {name: place for place, name in enumerate(names)}
    by_spelling: dict[str, list[int]] = {}
    for name, place in exact.items():
        by_spelling.setdefault(canonical_name(name), []).append(place)
    found = {name: by_spelling.get(canonical_name(name), []) for name in asked}
    return found | {name: [exact[tidy(name)]] for name in found if tidy(name) in exact}


def _no_such_column(absent: list[str], names: list[str], matched: set[int]) -> str:
    listed = first_few([repr(name) for name in absent], 5)
    spare = [name for place, name in enumerate(names) if place not in matched]
    hint = suggestion(absent[0], spare) if spare else ""
    message = f"There is no column {listed}. {hint.replace('Known', 'Unused') if matched else hint}"
    if len(names) == 1 and not matched:
        message += " The file was read as one column: --separator changes that."
    elif {"column_1", "column_2"} & set(names) and not matched:
        message += " If the header is on another line, give the file with --header."
    return message.strip()
