"""Formats besides CSV and xlsx, and small files that stand for huge tables."""

import io
import pickle
import sqlite3
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from chalklab.data.limits import LIMITS
from chalklab.errors import ChalklabError

TABLE = pd.DataFrame(
    {
        "mass": [0.1, np.nan, 7.25],
        "town": ["Łódź", "Brno, CZ", "Łódź"],
        "seen": np.array(["2024-01-31", "2024-02-01", "2023-12-05"], "M8[us]"),
        "y": ["u", "v", "u"],
    }
)
ARFF = """\
% A survey
@RELATION survey
@attribute mass numeric
@attribute 'town' string
@attribute seen date "yyyy-MM-dd"
@attribute y {u,v}
@data
0.1,Łódź,2024-01-31,u
?,'Brno, CZ',2024-02-01,v
{0 7.25, 1 Łódź, 2 2023-12-05}
"""


def written(write, *arguments, **options):
    write(*arguments, content := io.BytesIO(), **options)
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def ods(rows, repeats=1, first_spans=1):
    def cell(value):
        if pd.isna(value):
            return "<table:table-cell/>"
        kind, stored = "string", ""
        if isinstance(value, float):
            kind, stored = "float", f'office:value="{value}"'
        elif isinstance(value, pd.Timestamp):
            kind, stored = "date", f'office:date-value="{value.date()}"'
        start = f'<table:table-cell office:value-type="{kind}" {stored}>'
        return f"{start}<text:p>{value}</text:p></table:table-cell>"

    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    body = "".join(row(repeats, "".join(map(cell, cells))) for cells in rows)
    body += row(1_000_000, '<table:table-cell table:number-columns-repeated="1024"/>')
    body = body.replace('"float"', f'"float" table:number-rows-spanned="{first_spans}"', 1)
    sheet = f'<table:table table:name="data">{body}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{sheet}</office:document-content>",
        }
    )


SAVED_AS = {
    "ods": ods([list(TABLE), *TABLE.values]),
    "json lines": TABLE.to_json(orient="records", lines=True, date_format="iso").encode(),
    "json lines with CR": TABLE.to_json(orient="records", lines=True, date_format="iso")
    .replace("\n", "\r")
    .encode(),
    "arff": ARFF.encode(),
    "stata": written(TABLE.astype({"y": "category"}).to_stata, write_index=False, version=118),
    "feather": written(TABLE.to_feather),
    "plain feather": written(
        TABLE.astype({"y": "category"}).to_feather, compression="uncompressed"
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_format_gives_the_same_table(read, form):
    assert_frame_equal(read(SAVED_AS[form], target="y").table.reset_index(drop=True), TABLE)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_cut_short_gets_one_line(read, form):
    with pytest.raises(ChalklabError) as refusal:
        read(SAVED_AS[form][: -300 if form == "stata" else -30])
    assert "\n" not in str(refusal.value)


def test_arff_quotes_comments_and_zeros(read):
    head = "@relation r\r\n@attribute 'a b'\tREAL\n@attribute t string\n"
    head += "@attribute y {'u v', 7}\n@DATA\n"
    rows = r"""007, 'it\'s 5%, {ok}', 7 % a remark
{1 "x\ny"}"""
    table = read(head + rows).table
    assert table.to_dict("list") == {
        "a b": [7, 0],
        "t": ["it's 5%, {ok}", "x\ny"],
        "y": ["7", "u v"],
    }
    for row, message in [("1,x,w", "'w' is no label of 'y'"), ("1,x", "it has 2 values, not 3")]:
        with pytest.raises(ChalklabError, match=f"Line 6 cannot be read as ARFF: {message}"):
            read(head + row)


def test_feather_with_wrong_offsets_is_refused(read):
    content = written(pd.DataFrame({"x": ["abc", "de"]}).to_feather, compression="uncompressed")
    good, bad = np.array([[0, 3, 5], [0, 10**9, 5]], "<i8")
    with pytest.raises(ChalklabError, match="damaged"):
        read(content.replace(good.tobytes(), bad.tobytes()))


def test_merged_cells_in_ods(read):
    rows = [["name", "x"], ["a", 1.5], ["b", None], ["c", None]]
    assert list(read(ods(rows, first_spans=2)).table["x"].fillna(0)) == [1.5, 1.5, 0]


def test_old_stata_and_ragged_json_lines(read):
    assert read(written(TABLE[["y"]].to_stata, version=114)).table.shape == (3, 2)
    dataset = read('{"a": 1, "b": [1]}\n\n{"c": true, "a": "NA"}\n')
    assert (list(dataset.table), list(dataset.table.index)) == (["a", "c"], [1, 3])
    assert dataset.notes[0].startswith("Left out the column 'b'")


@pytest.mark.parametrize("line", ["# exported", "```json"])
def test_a_remark_does_not_make_json_lines_pass_for_csv(read, line):
    with pytest.raises(ChalklabError, match="Line 1 is not a JSON object"):
        read(line + '\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n')


def database():
    (connection := sqlite3.connect(":memory:")).execute("create table t (x)")
    return connection.serialize()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (TABLE.to_json(orient="records", date_format="iso"), "JSON document"),
        (TABLE.to_json(date_format="iso"), "JSON document"),
        (TABLE.to_html(), "HTML page"),
        (pickle.dumps(TABLE), "pickle"),
        (written(lambda stream: np.save(stream, np.eye(2))), "NumPy"),
        (database(), "SQLite"),
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_other_formats_are_named(read, content, name):
    with pytest.raises(ChalklabError, match=f"This is an? .*{name}"):
        read(content)


def repeated(text, count):
    return pa.table({"x": pa.DictionaryArray.from_arrays(np.zeros(count, np.int8), [text])})


def shared_strings(text, count):
    cells = "".join(f'<c r="A{row + 1}" t="s"><v>0</v></c>' for row in range(count))
    strings = {"xl/sharedStrings.xml": f"<sst><si><t>{text}</t></si></sst>"}
    return zipped({"[Content_Types].xml": "", "xl/worksheets/sheet1.xml": cells} | strings)


def plain(text, count):
    return pa.table({"x": [text] * count})


PACKED = {
    "dictionary": lambda *cells: written(pq.write_table, repeated(*cells)),
    "plain parquet": lambda *cells: written(pq.write_table, plain(*cells), store_schema=False),
    "deltas": lambda *cells: written(
        pq.write_table, plain(*cells), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "feather": lambda *cells: written(plain(*cells).to_pandas().to_feather),
    "feather dictionary": lambda *cells: written(repeated(*cells).to_pandas().to_feather),
    "stata": lambda *cells: written(plain(*cells).to_pandas().to_stata, version=118),
    "xlsx": shared_strings,
    "ods": lambda text, count: ods([[text]], count),
}


@pytest.mark.parametrize("form", PACKED)
def test_a_repeated_text_counts_in_full(read, monkeypatch, form):
    content = PACKED[form]("x" * 3000, 500)
    monkeypatch.setitem(LIMITS, "bytes", 100_000)
    assert len(content) < 100_000
    with pytest.raises(ChalklabError, match="limit of 100,000 bytes"):
        read(content)


@pytest.mark.parametrize("piece", ["x", "a.", "/a", "1", "\\", "é-"])
def test_a_very_long_cell_is_read(read, piece):
    cell = piece * (400_000 // len(piece)) + "z"
    assert read(f"Title\nx,y\n{cell},a\nb;c,d\n", target="y").table["x"].iloc[0] == cell
