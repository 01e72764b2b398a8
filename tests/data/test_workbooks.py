"""Spreadsheets as analysts keep them. Expected values are those that each test writes."""

import io

import openpyxl
import pytest

from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError


def test_merged_cells_hold_for_each_of_their_rows(read):
    book = openpyxl.Workbook()
    for row in (["group", "x"], ["a", 1], [None, 2], [None, 3], ["b", 4]):
        book.active.append([None, *row])
    book.active.merge_cells("B2:B4")
    book.save(content := io.BytesIO())
    assert list(read(content.getvalue()).table["group"]) == ["a", "a", "a", "b"]


def test_far_off_cell_is_refused_before_the_sheet_is_loaded(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content := io.BytesIO())
    with pytest.raises(ChalklabError, match="limit"):
        read(content.getvalue())


def test_a_summary_sheet_is_no_rival_but_new_rows_may_be_few(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "summary"
    for sheet, count in ((book.active, 2), (book.create_sheet("sales"), 60)):
        for row in [["size", "price"], *([size, 2 * size] for size in range(count))]:
            sheet.append(row)
    book.save(path := tmp_path / "sales.xlsx")
    dataset = read_table(path, target="price")
    assert dataset.notes == ["Read the sheet 'sales', one of 2 (--sheet)."]
    assert len(dataset.table) == 60
    assert len(read_table(path, sheet="summary").table) == 2
    with pytest.raises(ChalklabError, match="Give --sheet"):
        read_table(path, like={"size": "number"})
