"""Numbers, dates and labels as people spell them. Expected values are those that tests write."""

import random
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from chalklab.data.dataset import Dataset, kinds
from chalklab.data.tables import read_table
from chalklab.data.tables.cells.numbers import number_form, parse_numbers
from chalklab.errors import ChalklabError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1 234,5|−2,5|3", [1234.5, -2.5, 3]),
        ("1.234,5|1.234", [1234.5, 1234]),
        ("1,234.5|1,234|1'000", [1234.5, 1234, 1000]),
        ("(1.5)|2.5-|+1e3|.5|１２", [-1.5, -2.5, 1000, 0.5, 12]),
        ("$1.50|-$2|3", [1.5, -2, 3]),
        ("7,1 %|50%", [0.071, 0.5]),
        ("5 kg|6,5 kg", [5, 6.5]),
        ("1.5|2,5", [1.5, 2.5]),
        ("1|-|n/a|#DIV/0!|None|", [1, None, None, None, None, None]),
        ("1.5|2.5|oops|3.5|4.5", [1.5, 2.5, None, 3.5, 4.5]),
        ("9007199254740993|1", [9007199254740993, 1]),
        ("5 kg|600 g", ["5 kg", "600 g"]),
        ("007|120", ["007", "120"]),
        ("1|2|3+|1|2|3+", ["1", "2", "3+", "1", "2", "3+"]),
        ("Tak|nie|NA", [True, False, None]),
        ("F|F", ["F", "F"]),
        ("New York|new  york |New York.|New York|x", ["New York"] * 4 + ["x"]),
        ("AA|Aa|aa", ["AA", "Aa", "aa"]),
        ("None|NA|-", ["None", None, "-"]),
        ("1.2.10|1.3.11", ["1.2.10", "1.3.11"]),
    ],
)
def test_spellings_of_values(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        "31/01/2024|01/02/2024 14:05",
        "1/31/24|2/1/24 2:05 PM",
        "31.01.2024|1. 2. 2024 14:05:00",
        "31 Jan 2024|February 1, 2024 14:05",
        "2024/01/31|2024-02-01T14:05+01:00",
        "31-JAN-24|2024-02-01 14:05:00.000Z",
    ],
)
def test_spellings_of_dates(column, cells):
    assert column(cells) == [datetime(2024, 1, 31), datetime(2024, 2, 1, 14, 5)]


def test_times_stay_on_the_local_clock_and_are_ordered_in_utc(tmp_path):
    cells = ["2024-10-27 02:30+02:00", "2024-10-27 02:10+01:00", None, "2024-10-27T03:00:00+0100"]
    zoned = pd.to_datetime(pd.Series(cells), utc=True, format="ISO8601").dt.tz_convert(
        "Europe/Oslo"
    )
    for given in (cells, zoned):
        read_table(table := pd.DataFrame({"at": given, "x": 1})).save(tmp_path / "data.parquet")
        dataset = Dataset.load(tmp_path / "data.parquet")
        local = dataset.table["at"].dropna()
        assert local.dt.strftime("%H:%M").tolist() == ["02:30", "02:10", "03:00"]
        assert dataset.in_utc(local).tolist() == zoned.dropna().dt.tz_convert(None).tolist()
        for_old_model = read_table(table, like={"at": "date"}, dialect={"utc": True}).table["at"]
        assert for_old_model.dropna().tolist() == dataset.in_utc(local).tolist()


def test_ambiguity_is_settled_by_an_option_or_another_column(read, column):
    assert column("1,234", decimal=",") == column("1.234", decimal=".") == [1.234]
    assert column("1,234", decimal=".") == column("1.234", decimal=",") == [1234]
    assert column("1.234", separator=",") == [1.234]
    assert column("01/02/2024", day_first=False) == [datetime(2024, 1, 2)]
    assert read("a;b\n1.234;0,5\n").table["a"].item() == 1234
    assert read("a;b\n01/02/2024;13/02/2024\n").table["a"].item() == datetime(2024, 2, 1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("NA|None|EU|", ["NA", "None", "EU", None]),
        ("NA|None", ["NA", "None"]),
        ("male|female|male|female|NA|?", ["male", "female", "male", "female", None, None]),
        ("EU|SA|EU|SA|AS|NA", ["EU", "SA", "EU", "SA", "AS", "NA"]),
        ("yes|no|Yes|yes", ["yes", "no", "yes", "yes"]),
        ("1.5|NA|2", [1.5, None, 2]),
        ("1 star|2 star", ["1 star", "2 star"]),
    ],
)
def test_targets(column, cells, values):
    assert column(cells, target="x") == values


def test_floats_are_exact(read):
    generator = np.random.default_rng(0)
    values = generator.normal(size=(200, 3)) * 10.0 ** generator.integers(-30, 30, (200, 3))
    text = "\n".join("\t".join(map(repr, row)) for row in values.tolist())
    for spelling in (text, text.replace(".", ","), text.replace("-", "−")):
        assert np.array_equal(read(spelling).table.to_numpy(), values)


def test_serial_numbers_among_dates_are_dates(read, column):
    noon = datetime(2024, 1, 15, 12)  # Excel shows 45306.5 as this
    assert read("a,b\n45306.5,x\n", like={"a": "date"}).table["a"].item() == noon
    assert column("2024-01-15 12:00|45306.5|2024-01-15 12:00") == [noon] * 3


@pytest.mark.parametrize("cell", ["~0.5", "1O.5", "3..5", "5 lb"])
def test_a_value_that_cannot_be_read_is_not_thrown_away(column, cell):
    with pytest.raises(ChalklabError, match=r"Line 22, .* is not a number"):
        column("|".join([f"{n}.5" for n in range(20)] + [cell, "not measured"]))


def test_a_few_codes_with_letters_make_a_column_of_codes(column):
    cells = [*map(str, range(500, 540)), "C541", "SW1A 1AA", "543-6789"]
    assert column("|".join(cells)) == cells


def test_one_cell_and_a_column_agree_on_what_is_a_number():
    rng = random.Random(0)
    parts = [
        "1",
        "25",
        "000",
        "0",
        ",",
        ".",
        " ",
        "-",
        "−",
        "e",
        "$",
        "%",
        "kg",
        "(",
        ")",
        "<",
        "#",
    ]
    cells = ["".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(5000)]
    numbers = parse_numbers(pa.chunked_array([cells]))
    for mark in ".,":
        assert numbers.fitting(mark).tolist() == [mark in number_form(cell) for cell in cells]
        assert 500 < numbers.fitting(mark).sum() < 4500


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d %b %Y %I:%M:%S%p", "%Y-%m-%dT%H:%M:%SZ"],
)
def test_timestamps_come_back(column, form):
    rng = random.Random(0)
    moments = [datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8)) for _ in range(300)]
    assert column("|".join(each.strftime(form) for each in moments)) == moments


@pytest.mark.parametrize(
    "name",
    ["Date", "sale_date", "OrderDate", "Geburtsdatum", "DOB", "Day", "ship_dt", "created_at"],
)
@pytest.mark.parametrize("numbers", [[45306, 45307], [20240115, 20240116]])
def test_numbers_under_a_dates_name_are_dates(read, name, numbers):
    frame = pd.DataFrame({name: [*numbers, None], "b": "x"})
    for dataset in (read(frame.to_csv(index=False, float_format="%d")), read_table(frame)):
        assert list(dataset.table[name].dropna()) == [datetime(2024, 1, 15), datetime(2024, 1, 16)]
        assert "2 cells read as dates, going by the column's name" in dataset.notes[0]
    assert kinds(read_table(frame, kinds={name: "number"}).table)[name] == "number"
    assert kinds(read_table(frame, target=name).table)[name] == "number"


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        *[(name, [45306, 45307]) for name in ("salary", "Paid to date", "YearToDate", "mandate")],
        *[(name, [45306, 45307]) for name in ("sales per day", "days", "width")],
        ("date", [15340, 19000]),  # R's days since 1970
        ("date", [45306, 99999]),
        ("date", [3, 31]),
    ],
)
def test_other_numbers_are_no_dates(name, numbers):
    assert list(read_table(pd.DataFrame({name: numbers})).table[name]) == numbers
