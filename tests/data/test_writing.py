import csv
import io
import os

import numpy as np
import pandas as pd
import pytest

from chalklab.data.writing import write_blocks, write_csv


def written(table):
    write_csv(table, stream := io.StringIO(newline=""))
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1"])
@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_formulas_stay_text(text, dtype):
    assert written(pd.DataFrame({text: [text]}, dtype=dtype)) == [["'" + text], ["'" + text]]


def test_numbers_and_plain_text_are_untouched():
    table = pd.DataFrame({"label": ["-1", "a\r=1", None], "-1": [-0.1, 1 / 3, None]})
    assert written(table) == [["label", "-1"], ["-1", "-0.1"], ["a\r=1", repr(1 / 3)], ["", ""]]


def test_every_kind_of_cell_is_written_as_pandas_writes_it():
    table = pd.DataFrame(
        {
            'a "b", c': ['say "hi"', "x,y", "two\nlines", None],
            "whole": [1.0, -0.0, 1e9, None],
            "count": pd.array([1, None, -3, 2**62], "Int64"),
            "flag": [True, False, True, True],
            "day": pd.to_datetime(["2024-01-31", None, "2024-02-01", "2024-02-02"]),
            "label": pd.Categorical(["a,b", None, "a,b", "c"]),
            "mixed": [1, "a", 2.5, None],
        }
    )
    for part in (table, table[["label"]], table[:0]):
        write_csv(part, stream := io.StringIO(newline=""))
        assert stream.getvalue() == part.to_csv(index=False, lineterminator="\r\n")


def test_floats_read_back_exactly():
    values = np.random.default_rng(0).normal(size=600) * 10.0 ** np.arange(-300, 300)
    values = [*values, *10.0 ** np.arange(25), np.inf]
    assert [float(cell) for (cell,) in written(pd.DataFrame({"x": values}))[1:]] == values


def test_a_failed_write_leaves_every_destination_as_it_was(tmp_path):
    def blocks():
        yield pd.DataFrame({"city": ["Brno"]})
        raise OSError("disk full")

    plain, linked, stream = tmp_path / "out.csv", tmp_path / "linked.csv", io.StringIO()
    for path in (plain, linked):
        write_csv(CITY, path)
    os.link(linked, tmp_path / "link.csv")
    before = sorted(tmp_path.iterdir())
    for destination in (plain, linked, stream, tmp_path / "new.csv", tmp_path / "new/out.csv"):
        with pytest.raises(OSError, match="disk full"):
            write_blocks(blocks(), destination)
    assert sorted(tmp_path.iterdir()) == before
    assert (plain.read_bytes(), linked.read_bytes(), stream.getvalue()) == (
        CITY_BYTES,
        CITY_BYTES,
        "",
    )


CITY, CITY_BYTES = pd.DataFrame({"city": ["Łódź"]}), "city\r\nŁódź\r\n".encode()


def test_a_windows_text_stream_gets_utf8_and_single_carriage_returns():
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace", newline="\r\n")
    write_csv(CITY, stream)
    assert stream.buffer.getvalue() == CITY_BYTES


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_written_through_and_the_mode_is_kept(link, tmp_path):
    (real := tmp_path / "real.csv").write_text("old")
    real.chmod(0o600)
    link(real, tmp_path / "link.csv")
    write_csv(CITY, tmp_path / "link.csv")
    assert real.read_bytes() == CITY_BYTES
    assert real.samefile(tmp_path / "link.csv")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_csv(CITY, pipe)
        assert reader.read() == CITY_BYTES
    assert pipe.is_fifo()
