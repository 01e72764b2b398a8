"""What a format declares wins, and a value is not mistaken for one that is written otherwise."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from chalklab.data.dataset import kinds
from chalklab.data.loading import read_for_task
from chalklab.data.sources import Source
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import ProblemSettings


def written(write, **options):
    write(stream := io.BytesIO(), **options)
    return stream.getvalue()


def arff(attribute, *rows):
    return "\n".join(
        ["@relation r", f"@attribute x {attribute}", "@attribute y real", "@data", *rows]
    )


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("form", "cell", "expected"),
    [
        ('"MM.dd.yyyy"', "02.03.2024", "2024-02-03"),
        ("dd/MM/yy", "02/03/24", "2024-03-02"),
        ("yyyyMMdd", "20240302", "2024-03-02"),
        ("\"yyyy-dd-MM'T'hh:mm a\"", "'2024-02-03T01:30 PM'", "2024-03-02 13:30"),
        ("'d MMM yyyy HH:mm:ss.SSSZ'", "'2 Mar 2024 10:00:01.250+0100'", "2024-03-02 10:00:01.25"),
    ],
)
def test_arff_dates_follow_their_format(read, form, cell, expected):
    table = read(arff(f"date {form}", f"{cell},1", "?,2")).table
    assert values(table["x"]) == [pd.Timestamp(expected), None]
    with pytest.raises(ChalklabError, match=r"Line 5 .* 'soon' is not a date of the form"):
        read(arff(f"date {form}", "soon,1"))


def test_arff_years_of_two_digits_get_their_century_as_in_any_file(read):
    table = read(arff("date MM/dd/yy", "02/03/55,1", "02/03/72,2", "02/03/99,3")).table
    assert list(table["x"]) == [pd.Timestamp(year, 2, 3) for year in (1955, 1972, 1999)]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_arff_starts_with_a_comment_under_any_line_ending(read, ending):
    text = "% from Weka\n" + arff("real", "1,2", "3,4")
    assert values(read(text.replace("\n", ending)).table["x"]) == [1, 3]


def test_a_word_among_arffs_numbers_is_named_with_its_line(read):
    with pytest.raises(ChalklabError, match=r"Line 6 .*'many'"):
        read(arff("real", "1,1", "many,2"))


def test_arff_weights_weigh_the_rows(read):
    rows = ["1,2,{0.5}", "{0 3, 1 4}, {2}", *(f"{at % 7},{at}" for at in range(5, 40))]
    dataset = read(arff("real", *rows), target="y")
    assert dataset.table.iloc[:3].to_numpy().tolist() == [[1, 2, 0.5], [3, 4, 2], [5, 5, 1]]
    problem = make_problem(dataset, ProblemSettings(target="y"))
    assert list(problem.roles) == ["x"]
    assert problem.weights[1] == pytest.approx(4 * problem.weights[0])


def test_declared_labels_stay_as_they_are_also_in_new_rows(read):
    labels = ["NA", "null", "Male", "MALE", "2024-01", "10"]
    frame = pd.DataFrame({"x": pd.Categorical([*labels, None]), "y": range(7)})
    rows = [f"{label},1" for label in [*labels, "?"]]
    for content in arff(f"{{{','.join(labels)}}}", *rows), written(frame.to_parquet):
        dataset = read(content)
        assert values(dataset.table["x"]) == [*labels, None]
        new = read("x,y\nNA,1\nN/A,2\n", like=kinds(dataset.table), dialect=dataset.dialect)
        assert values(new.table["x"]) == ["NA", None]
    assert values(read(arff("string", "12,1", "7,2")).table["x"]) == ["12", "7"]
    assert values(read(arff("{yes,no,NA}", "yes,1", "no,2", "NA,3")).table["x"])[2] == "NA"


@pytest.mark.parametrize("method", ["to_parquet", "to_feather"])
def test_pandas_types_survive_their_files(read, method):
    frame = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M"),
            "quarter": pd.period_range("2023Q4", periods=3, freq="Q-MAR"),
            "code": pd.Categorical([10, 20, 30]),
            "dose": pd.Categorical([0.5, None, 1.5]),
            "day": pd.Categorical(pd.to_datetime(["2024-01-02"] * 3)),
        }
    )
    table = read(written(getattr(frame, method))).table
    assert list(kinds(table).values()) == ["date", "date", "text", "text", "date"]
    assert table["month"].iloc[0] == pd.Timestamp("2024-01-01")
    pd.testing.assert_frame_equal(table.reset_index(drop=True), read_table(frame).table)


@pytest.mark.parametrize("method", ["to_parquet", "to_feather"])
def test_a_named_range_index_is_a_column_and_intervals_are_left_out(read, method):
    years = pd.RangeIndex(2000, 2015, 5, name="year")
    frame = pd.DataFrame({"band": pd.interval_range(0, 3), "y": [3, 1, 2]}, years)
    dataset = read(written(getattr(frame, method)))
    assert dataset.table.to_dict("list") == {"y": [3, 1, 2], "year": [2000, 2005, 2010]}
    assert "Left out the column 'band'" in dataset.notes[0]


def test_the_bins_of_pandas_cut_are_categories_or_a_clear_error(read):
    frame = pd.DataFrame({"age": pd.cut([5, 30, np.nan, 7], [0, 18, 65]), "y": [3, 1, 2, 4]})
    assert values(read_table(frame).table["age"]) == ["(0, 18]", "(18, 65]", None, "(0, 18]"]
    with pytest.raises(ChalklabError, match="intervals as text"):
        read(written(frame.to_feather))


@pytest.mark.parametrize("version", [114, 117, 118])
@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        ([1, 2, 3], {1: "Other", 2: "Town", 3: "Other"}, ["Other", "Town", "Other"]),
        ([0, 0, 1, 4], {0: "None"}, [0, 0, 1, 4]),
        ([1, 2, 3, 5, 9], {1: "Never", 5: "Always", 9: "Don’t know"}, [1, 2, 3, 5, None]),
        ([18, 40, 99, -9], {99: "99 or older", -9: "Odmowa"}, [18, 40, 99, None]),
        ([1, 2, 3, 7], {1: "North", 2: "NA", 3: "East", 4: "West"}, ["North", "NA", "East", "7"]),
    ],
)
def test_stata_labels_name_categories_or_annotate_numbers(read, version, codes, labels, expected):
    if version < 118:
        labels = {code: label.replace("’", "'") for code, label in labels.items()}
    frame = pd.DataFrame({"text": "a", "answer": codes})
    content = written(frame.to_stata, version=version, value_labels={"answer": labels})
    head, _, rest = content.partition(b"answer")  # a set of labels has a name of its own
    content = head + b"answer" + rest.replace(b"answer", b"labels")
    assert values(read(content).table["answer"]) == expected
    assert read(content, like={"answer": "number"}).table["answer"].iloc[0] == codes[0]


def test_json_lines_with_an_empty_record_or_half_an_emoji(read):
    records = [{}, {"text": "ok 😀"}, {"text": "cut \ud83d"}, {"text": "\ude00 late", "\ud83d": 1}]
    expected = [None, "ok 😀", "cut \ufffd", "\ufffd late"]
    assert values(read("\r\n".join(map(json.dumps, records))).table["text"]) == expected
    frame = pd.DataFrame({"text": [each.get("text") for each in records]}, dtype=object)
    assert values(read_table(frame).table["text"]) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0|0|0|0|15%|2,5%", [0, 0, 0, 0, 0.15, 0.025]),
        ("0.0|40k|0|55k", [0, 40, 0, 55]),
        ("0|0|0|3 kg|0|7 kg", [0, 0, 0, 3, 0, 7]),
        ("0|2 years|1 year|5 years", [0, 2, 1, 5]),
        ("1 lb|0|1 lb|3 lbs", [1, 0, 1, 3]),
        (
            "|".join(["0"] * 400 + [f"{n}h 5m" for n in range(1, 15)]),
            list(pd.to_timedelta([0] * 400 + [60 * n + 5 for n in range(1, 15)], "min")),
        ),
        ("1h 30m|0|2h 5m|45m 10s", list(pd.to_timedelta([5400, 0, 7500, 2710], "s"))),
    ],
    ids=lambda cells: str(cells)[-20:],
)
def test_zero_needs_no_unit(column, cells, expected):
    assert column(cells) == expected


def test_versions_are_labels_and_padded_prices_are_numbers(column):
    assert set(column("|".join(["1.2", "1.20", "1.7", "1.8"] * 9))) == {"1.2", "1.20", "1.7", "1.8"}
    assert set(column("|".join(["1.2", "1.20", "1.7", "1.70"] * 9))) == {1.2, 1.7}


@pytest.mark.parametrize(
    ("labels", "task", "count"),
    [
        ("250 250.0 250.00", "classification", 3),
        ("1e2 100 7", "classification", 3),
        ("2.1 2.10 2.2 2.20", "classification", 4),
        ("1 1.0 +1 0", "classification", 2),
        ("2.1 2.10 2.3 2.4", "auto", 4),
        ("2.1 2.10 2.3 2.4", "regression", 3),
    ],
)
def test_classes_are_told_apart_as_written(labels, task, count, tmp_path):
    cells = np.tile(labels.split(), 9)
    pd.DataFrame({"x": range(len(cells)), "y": cells}).to_csv(tmp_path / "t.csv", index=False)
    assert read_for_task(tmp_path / "t.csv", Source(), "y", task).table["y"].nunique() == count


@pytest.mark.parametrize(
    ("name", "scale", "others", "are_codes"),
    [
        ("x", range(11), [77, 88, 99], True),
        ("x", range(1, 6), [8, 9], True),
        ("x", range(1, 8), [-9, -8, -1], True),
        ("x", range(31), [88, 99], True),
        ("x", range(18, 90), [996, 997], True),
        ("x", range(1, 10), [98], True),
        ("year", range(11), [97, 98, 99], False),
        ("x", range(3, 7), [8], False),
        ("x", range(60, 96), [97, 98, 99], False),
        ("x", range(11), [97, 98, 99, 100], False),
        ("x", range(-6, 10), [-9, -8], False),
        ("x", range(1, 11), [-3, -2, -1], True),
        ("x", range(1, 6), [-5, -4, -3, -2, -1], False),
        ("x", range(11), [-2, -1], False),
    ],
)
def test_a_surveys_codes_for_no_answer_are_named_and_missing(name, scale, others, are_codes):
    random = np.random.default_rng(0)
    x = np.concatenate([random.choice(scale, 300), np.repeat(others, 10)])
    frame = pd.DataFrame({name: random.permutation(x), "y": random.normal(size=len(x))})
    problem = make_problem(read_table(frame, target="y"), ProblemSettings(target="y"))
    assert problem.table[name].isna().sum() == are_codes * 10 * len(others)
    notes = " ".join(problem.findings.notes)
    assert all(f"{code} (" in notes for code in others) == are_codes
