import csv
import io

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
        stream.write("half")
        raise OSError("disk full")

    path = tmp_path / "out.csv"
    write_csv(pd.DataFrame({"city": ["Łódź"]}), path)
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    with pytest.raises(OSError, match="disk full"):
        write_csv(pd.DataFrame({"city": ["Brno"]}), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == "city\r\nŁódź\r\n".encode()
