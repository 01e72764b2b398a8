"""A DataFrame means what its file means, and the user's word overrules a guess."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from chalklab.cli.options import from_options
from chalklab.cli.parser import command_line
from chalklab.data.dataset import Dataset, kinds
from chalklab.data.loading import read_dataset
from chalklab.data.options import ReadOptions
from chalklab.data.sources import Source
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.features.encoder import TableEncoder

SHOPS = """\
,branch,member,opened,price,area,Post code,y
a,001,Yes,31.01.2024,$5,-999,61001,True
b,020,No,01.02.2024,$6.50,2.5,61002,False
c,001,No,,$7,-999.0,61001,True
d,020,,02.02.2024,$8,4,61002,False
"""


@pytest.fixture
def shops(tmp_path):
    (path := tmp_path / "shops.csv").write_text(SHOPS)
    return path


@pytest.mark.parametrize(
    "retyped",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"member": "category", "branch": "category", "area": "f4"}),
        lambda frame: frame.assign(opened=pd.to_datetime(frame["opened"], dayfirst=True)),
        lambda frame: frame.assign(area=[-999, "2.5", -999.0, 4]),
    ],
)
def test_a_frame_reads_as_its_file(shops, retyped):
    frame = retyped(pd.read_csv(shops, dtype={"branch": str})).set_axis([7, 7, "x", 1])
    before = frame.copy()
    expected = read_table(shops, target="y").table.set_axis(frame.index)
    table = read_dataset(frame, Source(), "y").table
    assert_frame_equal(table, expected)
    table.iloc[0, 5] = 1
    assert_frame_equal(frame, before)


def test_new_rows_from_pandas_are_encoded_as_their_file(shops):
    training = read_table(shops, ReadOptions(missing=[-999]), target="y")
    X = training.table.drop(columns="y")
    rows = read_table(pd.read_csv(shops), like=kinds(X), dialect=training.dialect).table
    encoder = TableEncoder().fit(X)
    assert "branch = 001" in encoder.get_feature_names_out()
    assert np.array_equal(encoder.transform(rows), encoder.transform(X))


def test_labels_of_any_type_name_columns():
    frame = pd.DataFrame([[1.5, 2, "u"], [2.5, 3, "v"]])
    assert list(read_table(frame, target=2).table) == ["0", "1", "2"]
    rows = read_table(frame, like={"column_2": "number"}, dialect={"width": 3}).table
    assert list(rows["column_2"]) == [2, 3]
    frame.columns = pd.MultiIndex.from_tuples([("x", "min"), ("x", "max"), ("y", "")])
    assert list(read_table(frame).table) == ["x min", "x max", "y"]


def test_categorical_numbers_stay_categories():
    frame = pd.DataFrame({"zip": pd.Categorical([10, 20]), "band": pd.cut([1, 9], [0, 5, 10])})
    assert read_table(frame).table.to_dict("list") == {
        "zip": ["10", "20"],
        "band": ["(0, 5]", "(5, 10]"],
    }


def test_errors_name_a_frames_own_rows():
    frame = pd.read_csv(io.StringIO("id,x\nA7,1\nB8,big\n"), index_col="id")
    with pytest.raises(ChalklabError, match=r"^Row B8, column 'x': 'big' is not a number"):
        read_table(frame, like={"x": "number"})


def test_declarations_from_the_command_line(shops, tmp_path):
    flags = "--as post_code=category branch=number --missing -999 --missing $8"
    options = vars(
        command_line().parse_args(["compare", "shops.csv", "--out", "o", *flags.split()])
    )
    read_dataset(shops, from_options(Source, options), "y").save(tmp_path / "saved")
    dataset = Dataset.load(tmp_path / "saved")
    assert dataset.declared == {"Post code": "category", "branch": "number"}
    assert dataset.dialect["missing"] == ["-999", "$8"]
    assert dataset.table[["Post code", "branch", "area", "price"]].fillna(0).values.tolist() == [
        ["61001", 1, 0, 5],
        ["61002", 20, 2.5, 6.5],
        ["61001", 1, 0, 7],
        ["61002", 20, 4, 0],
    ]
    assert "Read 3 cells as missing: '$8' (1), '-999' (2)." in dataset.notes


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"brunch": "text"}, "no column 'brunch'. Did you mean 'branch'"),
        ({"branch": "categorical"}, "Did you mean 'category'"),
        ({"member": "number"}, "Line 2, column 'member': 'Yes' is not a number"),
    ],
)
def test_impossible_declarations(shops, declared, message):
    with pytest.raises(ChalklabError, match=message):
        read_table(shops, ReadOptions(kinds=declared))
