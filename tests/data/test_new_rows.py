"""New rows are read as training's were. Expected values are those that each test writes."""

from datetime import datetime

import pytest

from chalklab.data.dataset import kinds
from chalklab.errors import ChalklabError

LIKE = {"Body mass": "number", "code": "text", "seen": "date", "tame": "boolean"}


@pytest.mark.parametrize("row", ["1,12,2024-01-31,3,01/02/2024", ",,,NA,x"])
def test_one_new_row_keeps_the_training_kinds(read, row):
    table = read(f"TAME,Code ,seen,body_mass,other\n{row}\n", like=LIKE).table
    assert kinds(table) == LIKE | {"other": "text"}


def test_new_rows_stay_row_for_row(read):
    like = {"a": "number", "b": "text"}
    assert list(read("a,b\n1,x\n,\nNA,NA\n\n2,y\n", like=like).table.index) == [2, 3, 4, 6]
    assert list(read("a,b\n,\n2,y\n", like=like).table.index) == [2, 3]
    assert list(read("a\n1,5\n\n2,5\n", like={"a": "number"}).table["a"].fillna(0)) == [1.5, 0, 2.5]


def test_new_rows_without_header_or_target(read):
    table = read("0.5\t7\n", like={"column_2": "number", "column_3": "number"}).table
    assert table.to_dict("list") == {"column_2": [0.5], "column_3": [7]}
    assert len(read(",\n1,2\n", like={"column_1": "number", "column_2": "number"}).table) == 2


def test_title_above_new_rows_without_header(read):
    table = read("Title,\n,\n1,2\n3,4\n", like={"column_1": "number"}, dialect={"width": 2}).table
    assert list(table.index) == [3, 4]


def test_columns_without_header_never_shift(read):
    dialect = read("0,1.5,2.5,101\n1,3.5,4.5,102\n", target="column_1").dialect
    like = {"column_2": "number", "column_3": "number"}  # the last one is an identifier
    for row in ("0,1.5,2.5,101", ",1.5,2.5,101", "1.5,2.5,101", "1.5,2.5"):
        assert read(row, like=like, dialect=dialect).table[list(like)].values.tolist() == [
            [1.5, 2.5]
        ]
    for row in ("0,1.5,2.5,", "9,0,1.5,2.5,101"):
        with pytest.raises(ChalklabError, match="not clear which"):
            read(row, like=like, dialect=dialect)
    with pytest.raises(ChalklabError, match="no header to name"):
        read("1.5,2.5", like={"a": "number"})


def test_training_settles_what_one_new_row_leaves_open(read):
    rows = "a;seen;town\n0,5;13/02/2024;Łódź\n1,5;14/02/2024;mężczyzna\n"
    training = read(rows.encode("cp1250"))
    known = {"like": kinds(training.table), "dialect": training.dialect}
    table = read("a;seen;town\n1,234;01/02/2024;zł\n".encode("cp1250"), **known).table
    assert table.values.tolist() == [[1.234, datetime(2024, 2, 1), "zł"]]
    assert read("a;seen;town\n1;02/13/2024;x\n", **known).table["seen"].item().month == 2
    with pytest.raises(ChalklabError, match="--day-first"):  # perhaps from another country
        read("a,seen,town\n1,01/02/2024,x\n", **known)


def test_dates_where_training_had_numbers_name_the_remedy(read):
    with pytest.raises(ChalklabError, match=r"Line 2, .* is a date, .*--as 'sold=date'"):
        read("sold,b\n2024-01-15,x\n", like={"sold": "number"})
