"""Blocks hold what a whole read gives, wherever the file is cut."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from chalklab.data import limits
from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table, streaming
from chalklab.data.tables.formats import delimited
from chalklab.errors import ChalklabError

ROWS = 400
LIKE = {"size": "number", "count": "number", "town": "text", "open": "boolean", "day": "date"}
DIALECT = {"separator": ",", "decimal": ".", "day_first": False}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_BYTES", 3100)
    monkeypatch.setattr(delimited, "ARROW_BYTES", 0)
    monkeypatch.setattr(streaming, "BLOCK_CELLS", 600)


def rows(**changed):
    random = np.random.default_rng(0)
    columns = {
        "id": [f"{n:05}" for n in range(ROWS)],
        "size": np.where(random.random(ROWS) < 0.1, np.nan, random.normal(size=ROWS).round(4)),
        "count": random.integers(1, 99, ROWS),
        "town": random.choice(["Brno", "Oslo", "NA"], ROWS),
        "open": random.choice(["Yes", "No"], ROWS),
        "day": pd.date_range("2024-01-01", periods=ROWS).strftime("%Y-%m-%d"),
    }
    return pd.DataFrame(columns | changed)


def csv(table=None, **options):
    return (rows() if table is None else table).to_csv(index=False, **options)


def late(usual, odd, count=100):
    return [usual] * (ROWS - count) + [odd] * count


def every(step, line, text):
    lines = text.splitlines(keepends=True)
    return "".join(each + line * (at % step == step - 1) for at, each in enumerate(lines))


def streamed(path, like=LIKE, dialect=DIALECT):
    return streaming.stream_table(path, ReadOptions(), like, dialect, list)


def assert_as_whole(path, like=LIKE, dialect=DIALECT):
    blocks, notes = streamed(path, like, dialect)
    whole = read_table(path, like=like, dialect=dialect)
    pd.testing.assert_frame_equal(pd.concat(blocks), whole.table, check_index_type=False)
    assert sorted(notes) == sorted(whole.notes)
    return len(blocks)


STREAMED = {
    "plain": lambda: csv(),
    "CRLF, with a mark and no last line end": lambda: "\ufeff" + csv(lineterminator="\r\n")[:-2],
    "semicolons and decimal commas": lambda: csv(sep=";", decimal=","),
    "tabs and NA": lambda: csv(sep="\t", na_rep="NA"),
    "spaces": lambda: csv(sep=" ", na_rep="NA"),
    "all quoted": lambda: csv(quoting=1),
    "lines inside quotes": lambda: csv(rows(town=['a, b\nc, "d"\ne, f', "Brno"] * (ROWS // 2))),
    "a stray quote": lambda: csv().replace("00007", '5" pipe'),
    "titles and a footer": lambda: f"Shops\n\n{csv()}\n,,,,,\nSource: the register\n",
    "rows of gaps": lambda: every(3, ",,,,,\n", csv()),
    "empty lines and comments": lambda: every(7, "\n# checked\n", csv()),
    "repeated headers": lambda: every(150, csv().splitlines()[0] + "\n", csv()),
    "a late accent": lambda: csv(rows(town=late("Brno", "Łódź"))),
    "late fractions": lambda: csv(rows(size=late("3", "2,5")), sep=";"),
    "late thousands": lambda: csv(rows(size=late("3.5", "1,200.50"))),
    "long codes": lambda: csv(rows(count=late(7, 2**60 + 1))),
    "an early order of days": lambda: csv(rows(day=late("13/02/2024", "13/03/2024"))),
    "trailing separators": lambda: csv(lineterminator="\n").replace("\n", ",\n"),
    "an index": lambda: rows().to_csv(),
    "gzip": lambda: gzip.compress(csv().encode()),
    "bzip2": lambda: bz2.compress(csv().encode()),
    "zstandard": lambda: pa.compress(csv().encode(), "zstd", asbytes=True),
    "UTF-16": lambda: csv(rows(town=late("Brno", "Łódź"))).encode("utf-16"),
    "Parquet": lambda: rows().to_parquet(),
}
READ_WHOLE = {
    "a late order of days": lambda: csv(rows(day=late("01/02/2024", "13/02/2024"))),
    "a run of words for a gap": lambda: csv(rows(count=late(7, "not counted", 30))),
    "a total": lambda: csv() + f"Total,,{rows()['count'].sum()},,,\n",
    "a mean": lambda: csv() + f"Mean,,{rows()['count'].mean()},,,\n",
    "a guessed code page": lambda: csv(rows(town=late("Brno", "Łódź żółć"))).encode("cp1250"),
    "a code page after much ASCII": lambda: csv(rows(town=late("Brno", "Plzeň", 5))).encode(
        "cp1250"
    ),
    "lone carriage returns": lambda: csv(lineterminator="\r"),
    "JSON Lines": lambda: rows().to_json(orient="records", lines=True),
}


def saved(folder, content):
    (path := folder / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("name", STREAMED)
def test_blocks_hold_the_whole_table(name, tmp_path):
    assert assert_as_whole(saved(tmp_path, STREAMED[name]())) > 1


@pytest.mark.parametrize("name", READ_WHOLE)
def test_what_blocks_cannot_settle_is_read_whole(name, tmp_path):
    assert assert_as_whole(saved(tmp_path, READ_WHOLE[name]())) == 1


def test_columns_with_no_header_keep_their_places(tmp_path):
    path = saved(tmp_path, csv(rows()[["id", "size"]], header=False) * 3)
    like = {"column_2": "text", "column_3": "number"}
    assert assert_as_whole(path, like, DIALECT | {"width": 3, "target": "column_1"}) > 1


def test_the_limits_hold_for_a_block_and_not_for_the_file(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "lines", ROWS // 2)
    blocks, notes = streamed(saved(tmp_path, READ_WHOLE["a total"]()))
    assert sum(map(len, blocks)) == ROWS
    assert "Left out 1 row: totals" in notes[0]
    for content, message in [
        (READ_WHOLE["a late order of days"](), "Give --day-first"),
        (csv(rows(size=late("1.5", "1O.5", 1))), f"Line {ROWS + 1}, column 'size'"),
        (csv() + "1,2\n", f"Line {ROWS + 2} has 2 cells"),
        (gzip.compress(csv().encode())[:-9], "cut short"),
    ]:
        with pytest.raises(ChalklabError, match=message):
            streamed(saved(tmp_path, content))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_total_is_found_in_a_long_column_of_few_labels(suffix, tmp_path):
    towns = pd.Categorical(["Brno", "Oslo"] * 600 + ["Total"])
    table = pd.DataFrame({"year": 2024, "town": towns, "count": [2] * 1200 + [2400]})
    getattr(table, f"to_{suffix}")(path := tmp_path / "rows", index=False)
    blocks, _ = streamed(path, {"count": "number"})
    assert sum(map(len, blocks)) == 1200
