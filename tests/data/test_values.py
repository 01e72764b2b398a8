"""What cells mean. Expected values are those written into each file by the test itself."""

import io
import random
from collections import defaultdict
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from chalklab.data.dataset import Dataset, kinds
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError

MEASURED = [f"{n}.5" for n in range(1, 21)]


def table_of(cells):
    return "x;y\n" + "".join(f"{cell};r{place % 2}\n" for place, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("9:05|21:05:30|24:00", [time(9, 5), time(21, 5, 30), time(0)]),
        ("9 am|12:30 AM|1:05 p.m.|5pm", [time(9), time(0, 30), time(13, 5), time(17)]),
        ("36:10:00|0:00:01.5", [timedelta(hours=36, minutes=10), timedelta(seconds=1.5)]),
        ("59:30|1:02:00|7:00", [timedelta(minutes=m) for m in (59.5, 62, 7)]),
        ("1h 30m|45 mins|2 hours|PT1H5M", [timedelta(minutes=m) for m in (90, 45, 120, 65)]),
        ("2 days 03:00:00|1 day, 0:00:00", [timedelta(hours=51), timedelta(days=1)]),
        ("2019-03|03/2019|March 2019|Mar-19|2019M03", [datetime(2019, 3, 1)] * 5),
        ("10.2019|03.2020", [datetime(2019, 10, 1), datetime(2020, 3, 1)]),
        ("2019Q3|Q3 2019|2019-W27", [datetime(2019, 7, 1)] * 3),
        ("Mon, 31 Jan 2022 09:00:00 +0100|31JAN2022 9:00", [datetime(2022, 1, 31, 9)] * 2),
    ],
)
def test_times_durations_and_months(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        "a|A|b|B|a|A|b|B",
        "mW|MW|kW|mW|MW",
        "AABB|AaBb|aabb|Aabb",
        "t|T|f|F",
        "T|F|N|T",
        "1. Yes|2. No|1. Yes|1. Yes",
        "1 Yes|" * 30 + "2 No",
        "1-Low|1-Low|1-Low",
        "1|1a|2a|3a|1|1a|2a|3a",
        "<=50K|>50K|<=50K",
        "<5|5|10|>10|<5|5|10|>10",
        "1w|3m|6m|1w|3m|6m",
        "May|June|May 5|2:1",
        "|".join(f"{year}-{year % 100 + 1:02}" for year in [*range(2000, 2013)] * 2),
    ],
)
def test_labels_stay_as_written(column, cells):
    assert column(cells) == cells.split("|")


def test_a_rare_spelling_of_a_code_is_a_typo_unless_declared(column):
    cells = "M|F|" * 6 + "m"
    assert column(cells)[-1] == "M"
    assert column(cells, kinds={"x": "category"})[-1] == "m"


@pytest.mark.parametrize("seed", range(40))
def test_values_become_one_only_as_typos_and_with_a_note(read, seed):
    rng = random.Random(seed)
    codes, words = ["a", "b", "Aa", "mW", "x1", "I"], ["north", "Red wine", "żółw"]
    changes = [str.upper, str.lower, str.title, "{}.".format, "{} ".format]
    counts = {}
    for value in rng.sample(codes + words, 3):
        for change in rng.sample(changes, rng.randint(1, 3)):
            counts[change(value)] = rng.choice([1, 10, 12])
    cells = [cell for cell, count in counts.items() for _ in range(count)]
    rng.shuffle(cells)
    dataset = read(table_of(cells), header=1, target=rng.choice("xy"))

    sources = defaultdict(set)
    for cell, value in zip(cells, dataset.table["x"], strict=True):
        sources[value].add(cell)
    merged = sum(sum(sorted(map(counts.get, group))[:-1]) for group in sources.values())
    assert any("merged" in note for note in dataset.notes) == bool(merged)
    for group in sources.values():
        (key,) = {cell.lower().strip(". ") for cell in group}
        common = {cell.strip() for cell in group if counts[cell] > 1}
        assert len(common) <= 1 or key in map(str.lower, words)


def test_limits_of_measurement_are_marked_for_new_rows_too(read):
    training = read(table_of([*MEASURED, "<0.5", "< 0.5", "≤0.25", ">30"]), target="y")
    table = training.table
    assert list(table) == ["x", "x (below limit)", "x (above limit)", "y"]
    assert table.iloc[-3:, :3].values.tolist() == [
        [0.5, True, False],
        [0.25, True, False],
        [30, False, True],
    ]
    like = kinds(table.drop(columns="y"))
    assert read("x\n<0.5\n", like=like).table.values.tolist() == [[0.5, True, False]]
    assert read_table(pd.DataFrame({"x": [0.5]}), like=like).table.values.tolist() == [
        [0.5, False, False]
    ]
    assert_frame_equal(read_table(table, like=like).table, table)
    only_mark = read("x\n<0.5\n", like={"x (below limit)": "boolean"}).table
    assert only_mark["x (below limit)"].item()


def test_a_typo_among_times_is_missing_with_a_note(read):
    dataset = read(table_of(["9:05", "10:10", "9.12", "11:00"]))
    assert list(dataset.table["x"].isna()) == [False, False, True, False]
    assert "read as missing for not being a time (first: '9.12', line 4)" in dataset.notes[0]


def test_a_targets_limit_makes_no_feature(read):
    assert list(read(table_of([*MEASURED, "<0.5"]), target="x").table) == ["x", "y"]


def test_a_usual_word_among_many_numbers_is_a_gap_for_new_rows_too(read):
    training = read(table_of(MEASURED + ["trace"] * 10))
    assert training.table["x"].isna().sum() == 10
    known = {"like": {"x": "number"}, "dialect": training.dialect}
    assert read("x;y\ntrace;a\n", **known).table["x"].isna().all()
    with pytest.raises(ChalklabError, match="'big' is not a number"):
        read("x;y\nbig;a\n", **known)


@pytest.mark.parametrize("years", [(1945, 1999), (1930, 2005), (1951, 1960), (1998, 2031)])
def test_two_digit_years_form_one_run_that_new_rows_keep(read, years):
    run = list(range(years[0], years[1] + 1))
    training = read(table_of(f"25/03/{year % 100:02}" for year in run))
    assert list(training.table["x"].dt.year) == run
    assert f"read as {years[0]} to {years[1]}" in training.notes[0]
    for year in years:
        row = table_of([f"25/03/{year % 100:02}"])
        new = read(row, like={"x": "date"}, dialect=training.dialect)
        assert new.table["x"].item().year == year


def test_a_model_that_names_no_century_keeps_the_posix_rule(column):
    known = {"like": {"x": "date"}, "dialect": {"separator": ";"}}
    assert [day.year for day in column("25/03/55|25/03/69", **known)] == [2055, 1969]


def test_declared_dates_and_times_may_be_bare_numbers(column):
    days = [datetime(2024, 1, 31), datetime(2024, 2, 1), datetime(2024, 1, 1)]
    assert column("20240131|202402|2024", kinds={"x": "date"}) == days
    assert column("930|1745", kinds={"x": "time"}) == [time(9, 30), time(17, 45)]


def test_a_target_of_durations_is_in_seconds(column):
    assert column("1:00:30|0:59:00", target="x") == [3630, 3540]


def test_workbooks_and_saved_datasets_keep_times_and_durations(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["at", "took", "month"])
    book.active.append([time(9, 5), timedelta(minutes=45), date(2019, 3, 1)])
    book.active.append([time(21, 0), timedelta(hours=2), date(2019, 4, 1)])
    book.active.append([None, None, date(2019, 5, 1)])
    book.save(content := io.BytesIO())
    expected = read("at,took,month\n9:05,45m,2019-03\n9pm,2h,2019-04\n,,2019-05\n").table
    (dataset := read(content.getvalue())).save(tmp_path / "saved")
    assert list(kinds(expected).values()) == ["time", "duration", "date"]
    assert_frame_equal(dataset.table, expected)
    assert_frame_equal(Dataset.load(tmp_path / "saved").table, expected)
    assert_frame_equal(read_table(expected).table, expected)
