"""From a file of any supported format, compressed or not, to a grid of cells."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chalklab.data.decoding import decode, detect_encoding, encoding_notes
from chalklab.data.tables.formats import refused, typed_files
from chalklab.data.tables.formats.arff import read_arff
from chalklab.data.tables.formats.compression import reporting_damage, unpacked
from chalklab.data.tables.formats.delimited import Delimited
from chalklab.data.tables.formats.separators import find_separator
from chalklab.data.tables.formats.stata import read_stata
from chalklab.data.tables.formats.workbooks import read_workbook
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.data.tables.rows.layout import find_layout


def _read_parquet(content: bytes, reading: Reading) -> Grid:
    from chalklab.data.tables.formats.parquet import read_parquet  # slow to import

    return read_parquet(content, reading)


# Formats are told by their first bytes, since names are often wrong.
PARQUET = b"PAR1\x15"
_BINARY = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": read_workbook,
    PARQUET: _read_parquet,
    rb"ARROW1\0": typed_files.read_feather,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": read_stata,
}
_TEXT = {
    rb'(?:\s|(?:#|//|```)[^\n]*+)*+\{[ \t]*(?:"|\}[ \t]*[\r\n])': typed_files.read_json_lines,
    rb"(?i)(?:\s|%[^\r\n]*+)*+@relation\s": read_arff,
}


def read_grid(path: Path, reading: Reading) -> Grid:
    with reporting_damage():
        content = unpacked(path)
        refused.refuse_other_formats(content)
        if read := _by_start(_BINARY, content):
            return read(content, reading)
        content = _as_utf8(content, reading)
        if read := _by_start(_TEXT, content):
            return read(content.decode(), reading)
        reading.separator = find_separator(content, reading)
        text = Delimited(content, reading.separator)
        return text.grid(*find_layout(text.rows(reading.notes), reading))


def may_be_delimited(start: bytes) -> bool:
    """Tell whether a file's first bytes leave it open that it is CSV or TSV."""
    return not _by_start(refused.BY_START | _BINARY | _TEXT, start)


def _as_utf8(content: bytes, reading: Reading) -> bytes:
    given = reading.options.encoding
    reading.encoding = given or detect_encoding(content, reading.training_dialect.get("encoding"))
    if not given and reading.encoding == "ascii":  # which needs no copy
        return content
    text = decode(content, reading.encoding)
    if not given:
        reading.notes.add(*encoding_notes(text, reading.encoding))
    return text.encode()


def _by_start(choices: Mapping[bytes, Any], content: bytes) -> Any:
    return next((choice for start, choice in choices.items() if re.match(start, content)), None)
