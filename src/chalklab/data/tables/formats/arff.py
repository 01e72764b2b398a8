"""Weka's and OpenML's ARFF. SciPy's reader takes no strings, sparse rows or accented labels."""

import io
import re
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from chalklab.data.limits import check_size
from chalklab.data.tables.formats.frames import frame_grid
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.data.wording import counted, shown
from chalklab.errors import ChalklabError

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}]|[^\s,{}]+""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
WEIGHT = "instance weight"  # the column for the weights that rows may end in

# The fields of Java's SimpleDateFormat. A short one stands for any length that is not listed.
_DATE_FIELDS = {
    **{"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"S": "%f", "Z": "%z", "X": "%z", "z": "%Z"},
}


class _Attribute(NamedTuple):
    name: str
    kind: str  # "{" opens a list of labels
    labels: dict[str, None]  # in order
    date_format: str  # as Java writes it, if one is declared


def read_arff(text: str, reading: Reading) -> Grid:
    attributes, rows = list[_Attribute](), list[list[str | None]]()
    weights: list[float] = []
    check_size(lines=(lines := text.count("\n")))
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        try:
            if tokens and tokens[0].lower() == "@attribute":
                _, name, kind, *labels = map(_unquoted, tokens)
                kind = kind.lower()
                date_format = " ".join(labels) if kind == "date" else ""
                labels = labels[:-1] if kind == "{" else []
                attributes.append(_Attribute(name, kind, dict.fromkeys(labels), date_format))
                check_size(columns=len(attributes), cells=(lines - number) * len(attributes))
            elif tokens and tokens[0].lower() not in ("@relation", "@data"):
                is_weighted = len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}")
                weights.append(float(tokens[-2]) if is_weighted else 1.0)
                rows.append(_row(tokens[:-3] if is_weighted else tokens, attributes))
        except (ValueError, LookupError) as error:
            raise ChalklabError(f"Line {number} cannot be read as ARFF: {error}") from None
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), range(len(attributes)), dtype="str")
    types = dict.fromkeys(["{", "string"], "category")
    types |= dict.fromkeys(_NUMERIC, "float")
    frame = frame.astype({at: types.get(each.kind, "str") for at, each in enumerate(attributes)})
    frame = frame.set_axis([each.name for each in attributes], axis=1)
    if set(weights) - {1.0}:
        frame.insert(len(attributes), WEIGHT, weights)
        reading.dialect_entries["weight"] = WEIGHT
    return frame_grid(frame, reading)


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    cells = [None if token == "?" else _unquoted(token) for token in tokens]
    if (tokens[0], tokens[-1]) == ("{", "}"):  # sparse: the places and values of all but zeros
        given = zip(map(int, tokens[1:-1:2]), cells[2:-1:2], strict=True)
        cells = [next(iter(each.labels), "0") for each in attributes]
        for place, cell in given:
            cells[place] = cell
    if len(cells) != len(attributes):
        raise ChalklabError(f"it has {counted(len(cells), 'value')}, not {len(attributes)}.")
    for cell, each in zip(cells, attributes, strict=True):
        if each.kind == "{" and cell is not None and cell not in each.labels:
            raise ChalklabError(f"{shown(cell)} is no label of {each.name!r}.")
        if each.kind in _NUMERIC and cell is not None:
            float(cell)  # so that the error has its line
    return [
        _standard_date(cell, each.date_format) if each.date_format and cell else cell
        for cell, each in zip(cells, attributes, strict=True)
    ]


def _standard_date(cell: str, java_format: str) -> str:
    python_format = re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _python_field, java_format)
    try:
        moment = datetime.strptime(cell, python_format)
    except (ValueError, re.error):
        raise ChalklabError(f"{shown(cell)} is not a date of the form {java_format}.") from None
    if "%y" in python_format:  # the century is chosen for the whole column, as in any file
        return moment.strftime("%d.%m.%y %H:%M:%S.%f%z")
    has_day = re.search("%[YymbBdj]", python_format)
    return (moment if has_day else moment.time()).isoformat()


def _python_field(field: re.Match[str]) -> str:
    if not field[2]:  # literal text
        return (field[0] if field[1] is None else field[1] or "'").replace("%", "%%")
    if field[2] not in _DATE_FIELDS:
        raise ChalklabError(f"the field {field[0]} of its date format is not supported.")
    return _DATE_FIELDS.get(field[0], _DATE_FIELDS[field[2]])


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), token[1:-1])
