"""Measuring a workbook before it is loaded.

A sheet is loaded as a full rectangle, each cell with its own copy of its text. So one far-off
cell, or one long text that is stored once, could take all the memory.
"""

import io
import re
import zipfile

from chalklab.data.limits import LIMITS, check_size

Merged = list[tuple[tuple[int, int], tuple[int, int]]]  # first and last (row, column), from 0

_ODS_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)( [^<>]*)?/?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,18})"')


def survey_workbook(content: bytes) -> list[Merged] | None:
    """Refuse one past the limits. Return each ods sheet's merged cells, which calamine does not."""
    if not content.startswith(b"PK"):
        return None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(bytes=sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "content.xml" in names:
            return _survey_ods(archive.read("content.xml"))
        shared = b"".join(archive.read(name) for name in names if name.endswith("Strings.xml"))
        lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si[ />]", shared)[1:]]
        for name in names:
            if "worksheets/" in name and name.endswith(".xml"):
                _check_xlsx_sheet(archive.read(name), lengths)
    return None


def _check_xlsx_sheet(xml: bytes, shared_lengths: list[int]) -> None:
    columns = set(re.findall(rb'c r="([A-Z]{1,3})\d+"[^<>/]*>', xml))
    letters = enumerate(reversed(max(columns, key=lambda name: (len(name), name), default=b"")))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
    last_value = max(xml.rfind(b"v>"), xml.rfind(b"is>"))
    last_cell = re.match(rb'c r="[A-Z]+(\d{1,18})"', xml[xml.rfind(b'c r="', 0, last_value) :][:40])
    height = int(last_cell[1]) if last_cell else 0
    check_size(lines=height, cells=width * height)
    if max(shared_lengths, default=0) * xml.count(b't="s"') > LIMITS["bytes"]:
        places = map(int, re.findall(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,18})', xml))
        check_size(bytes=sum(shared_lengths[at] for at in places if at < len(shared_lengths)))


def _survey_ods(xml: bytes) -> list[Merged]:
    """Rows, cells and spaces can each say that they are repeated any number of times."""
    size = height = width = rows = repeats = place = copies = start = 0
    sheets: list[Merged] = []
    xml += b"<table:table>"  # so that the last cell ends
    for tag in _ODS_TAG.finditer(xml):
        if copies:  # of the cell that has just ended
            spaces = re.findall(rb'text:c="(\d{1,18})"', xml[start : tag.start()])
            size += copies * (tag.start() - start + sum(map(int, spaces)))
            check_size(bytes=size, lines=height, columns=width, cells=width * height)
        repeated = _ODS_REPEATS.search(tag[0])
        count, copies, start = int(repeated[1]) if repeated else 1, 0, tag.end()
        if tag[1] == b"table":
            height = width = rows = 0
            sheets.append([])
        elif tag[1] == b"table-row":
            rows, repeats, place = rows + count, count, 0
        else:
            if sheets and (span := re.search(rb'rows-spanned="(\d{1,18})"', tag[0])):
                sheets[-1].append(((rows - 1, place), (rows - 2 + int(span[1]), place)))
            place += count
            if b"value-type=" in tag[0]:
                copies, height, width = count * repeats, rows, max(width, place)
    return sheets
