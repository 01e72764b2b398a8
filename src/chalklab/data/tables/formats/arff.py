"""Weka's and OpenML's ARFF. SciPy's reader takes no strings, sparse rows or accented labels."""

import io
import re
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


class _Attribute(NamedTuple):
    name: str
    kind: str  # "{" opens a list of labels
    labels: dict[str, None]  # in order


def read_arff(text: str, reading: Reading) -> Grid:
    attributes, rows = list[_Attribute](), list[list[str | None]]()
    check_size(lines=(lines := text.count("\n")))
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        try:
            if tokens and tokens[0].lower() == "@attribute":
                _, name, kind, *labels = map(_unquoted, tokens)
                attributes.append(_Attribute(name, kind.lower(), dict.fromkeys(labels[:-1])))
                check_size(columns=len(attributes), cells=(lines - number) * len(attributes))
            elif tokens and tokens[0].lower() not in ("@relation", "@data"):
                rows.append(_row(tokens, attributes))
        except (ValueError, LookupError) as error:
            raise ChalklabError(f"Line {number} cannot be read as ARFF: {error}") from None
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), range(len(attributes)), dtype="str")
    types = {"{": "category", "numeric": float, "real": float, "integer": float}
    frame = frame.astype({at: types.get(each.kind, "str") for at, each in enumerate(attributes)})
    return frame_grid(frame.set_axis([each.name for each in attributes], axis=1), reading)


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
    return cells


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), token[1:-1])
