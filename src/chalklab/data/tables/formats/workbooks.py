"""The rows of a spreadsheet, spelled as in a CSV file so that both are read by the same rules."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from chalklab.data.limits import check_size
from chalklab.data.tables.formats.workbook_sizes import Merged, survey_workbook
from chalklab.data.tables.grid import Grid, Row
from chalklab.data.tables.reading import Reading
from chalklab.data.tables.rows.header import HEAD_ROWS, Head
from chalklab.data.tables.rows.layout import find_layout
from chalklab.errors import ChalklabError, suggestion
from chalklab.spelling import canonical

_SUMMARY_SHARE = 0.1  # of the largest sheet's cells, up to which a sheet only summarises it
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(content: bytes, reading: Reading) -> Grid:
    reading.source, options = "workbook", reading.options
    ods_merged = survey_workbook(content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = _named(book, options.sheet) if options.sheet else _with_table(book, reading)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not ods_merged)
    except CalamineError as error:
        raise ChalklabError(f"The workbook is damaged or has a password ({error}).") from None
    if (count := len(book.sheet_names)) > 1:
        reading.notes.add(f"Read the sheet {name!r}, one of {count} (--sheet).")
    merged = ods_merged[book.sheet_names.index(name)] if ods_merged else sheet.merged_cell_ranges
    layout, rows = find_layout(_rows(sheet, merged or [], options.decimal or "."), reading)
    return layout.grid(rows)


def _named(book: CalamineWorkbook, sheet: str) -> str:
    by_key = {str(number): name for number, name in enumerate(book.sheet_names, start=1)}
    by_key |= {canonical(name): name for name in book.sheet_names}
    if (key := canonical(str(sheet))) not in by_key:
        raise ChalklabError(f"There is no sheet {sheet!r}. {suggestion(key, book.sheet_names)}")
    return by_key[key]


def _with_table(book: CalamineWorkbook, reading: Reading) -> str:
    """Choose the visible sheet whose header has the wanted names, or else the only large table."""
    visible = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    if len(visible) <= 1:
        return (visible or book.sheet_names)[0]
    ranks, sizes = {}, {}
    for name in visible:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        head = Head(islice(_rows(sheet, [], "."), HEAD_ROWS), reading)
        sizes[name] = sheet.height * sheet.width
        if head.rows:
            header = head.header()
            is_table = len(head.rows) > 1 and head.usual_filled > 1
            ranks[name] = (head.wanted_names(header) if header else 0, is_table)
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if not reading.is_for_new_rows:  # those may well be the few beside training's many
        best = [name for name in best if sizes[name] > _SUMMARY_SHARE * max(sizes[n] for n in best)]
    if len(best) > 1:
        listed = ", ".join(map(repr, best))
        raise ChalklabError(f"The table could be on any of the sheets {listed}. Give --sheet.")
    return (best or visible)[0]


def _rows(sheet: CalamineSheet, ranges: Merged, decimal: str) -> Iterator[Row]:
    if sheet.end is None:
        return
    # A cell merged downwards holds its value only in its top row, but means it for all of them.
    merged = defaultdict(list)
    for (top, left), (bottom, _) in ranges:
        for row in range(top + 1, min(bottom, sheet.end[0]) + 1):
            merged[row].append(left)
    above: list[str] = []
    repeated = 0
    for row, values in enumerate(sheet.iter_rows()):
        margin = [""] * (sheet.end[1] + 1 - len(values))
        cells = margin + [_spelled(value, decimal) for value in values]
        for place in merged.get(row, ()):
            cells[place : place + 1] = above[place : place + 1]
            check_size(bytes=(repeated := repeated + len("".join(above[place : place + 1]))))
        yield row + 1, cells
        above = cells


def _spelled(value: object, decimal: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):  # with its days, or it could pass for a time of day
        return str(pd.Timedelta(value))
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # A true number is never in doubt, and 1.2340 cannot be taken for 1234.
    return (text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text).replace(".", decimal)
