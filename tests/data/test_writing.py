import csv
import io
import os

import pandas as pd
import pytest

from chalklab.data.writing import write_csv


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


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(_, stream, **__):
        stream.write(b"half")
        raise OSError("disk full")

    path = tmp_path / "out.csv"
    write_csv(pd.DataFrame({"city": ["Łódź"]}), path)
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(OSError, match="disk full"):
        write_csv(pd.DataFrame({"city": ["Brno"]}), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == "city\r\nŁódź\r\n".encode()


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
