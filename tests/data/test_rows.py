"""Which lines are rows. Expected values are those written into each file by the test itself."""

import csv
import io
import random
import re

import pandas as pd
import pytest

from chalklab.data.tables import read_table


@pytest.mark.parametrize("seed", range(60))
def test_every_line_is_a_row_or_is_counted_in_a_note(read, seed):
    rng = random.Random(seed)
    mark, is_quoted = rng.choice(",;\t"), rng.random() < 0.5
    texts = ["plain words", 'so "so"', 'a 24"']
    texts += ["two\nlines", f"a{mark} b", '"Never'] if is_quoted else []
    header, rows = ["place", "text", "n", "y"], []
    lines = [["Sales"]] * rng.randint(0, 1) + [header]
    for place in ("East", "West", "North"):
        group = [[place, rng.choice(texts), rng.randint(10, 99), rng.choice("uv")] for _ in "abcde"]
        if not is_quoted and rng.random() < 0.5:  # a pair of quotes that belong to two rows
            for row, text in zip(group, ['"Never', "x", "x", 'a 24"', "x"], strict=True):
                row[1] = text
        total = [f"{place} Total", "", sum(row[2] for row in group), ""]
        rows += group
        lines += group + [each for each in (total, [], ["# note"], header) if rng.random() < 0.4]
    lines.append(header)
    lines += [["", "", "", ""], ["Source: a shop"]]
    if is_quoted:
        csv.writer(content := io.StringIO(), delimiter=mark, lineterminator="\n").writerows(lines)
        text = content.getvalue()
    else:
        text = "".join(mark.join(map(str, cells)) + "\n" for cells in lines)

    dataset = read(text, target="y")
    assert dataset.table.values.tolist() == rows
    counted = re.findall(r"(?:Left out|Joined) (\d+) (?:row|line)", " ".join(dataset.notes))
    assert 1 + len(rows) + sum(map(int, counted)) == text.count("\n")


def test_a_cell_of_several_lines_with_commas_is_one_cell(read):
    table = read('text,y\n"Hi, Ann\nthanks, but\nno",a\nfine,b\n').table
    assert list(table["text"]) == ["Hi, Ann\nthanks, but\nno", "fine"]


SALES = "shop,n,mass\n{}a,2,1.5\na,3,2.5\n{}b,4,1.25\nb,7,3\n{}"


@pytest.mark.parametrize(
    "totals",
    [
        ("", "a Total,5,4\n", "b Total,11,4.25\nGrand Total,16,8.25\n"),
        ("", "Subtotal,5,4\n", "Subtotal,11,4.25\nTOTAL,16,8.25\nAverage,4,2.06\n"),
        ("Total a,5,4\n", "Total b,11,4.25\n", ""),
        ("Razem,16,8.25\n", "", ""),
        ("", "", ",16,8.25\n"),
    ],
)
def test_totals_are_left_out_of_files_and_frames(read, totals):
    text = SALES.format(*totals)
    for dataset in (read(text), read_table(pd.read_csv(io.StringIO(text)))):
        assert list(dataset.table["n"]) == [2, 3, 4, 7]
        assert re.match(f"Left out {''.join(totals).count(chr(10))} rows?: total", dataset.notes[0])
    assert len(read(text, kinds={"shop": "category"}).table) == text.count("\n") - 1


@pytest.mark.parametrize("place", [0, 5, 6, 11])
def test_a_subtotal_may_fill_any_one_column(read, place):
    rng, lines = random.Random(0), ["shop," + ",".join("abcdefghijkl")]
    for shop in ("East", "West"):
        rows = [[rng.randint(1, 99) for _ in range(12)] for _ in range(4)]
        total = [sum(row[place] for row in rows) if at == place else "" for at in range(12)]
        lines += [",".join(map(str, [shop, *row])) for row in rows]
        lines.append(",".join(map(str, [f"{shop} Total", *total])))
    assert list(read("\n".join(lines)).table["shop"]) == ["East"] * 4 + ["West"] * 4


def test_rows_that_only_sound_like_totals_stay(read):
    assert len(read(SALES.format("Total Recall,9,2\n", "Sum 41,6,1\n", "Average,1,7\n")).table) == 7
    rng = random.Random(0)
    rows = [f"{rng.choice(['Poor', 'Average', 'Good'])},{rng.randint(1, 3)}" for _ in range(200)]
    assert len(read("\n".join(["rating,n", *rows])).table) == 200


@pytest.mark.parametrize(
    "text",
    [
        '"x"\t"y"\n"1"\t1.5\t"a b"\n"2"\t-2\t"c"\n',
        '"x" "y"\n"1" 1.5 "a b"\n"2" -2 "c"\n',
        "x,y\nr1,1.5,a b\nr2,-2,c\n",
        '"","x","y"\n"1",1.5,"a b"\n"2",-2,"c"\n',
        '7   1.5\t"a b"\n8  -2.0\t"c"\n',
        '7\t1.5\t"a b"\n8\t\t-2\tc\n',
        "|1x3 Cross validator\n7, 1.5, a b\n8, -2, c\n",
    ],
)
def test_what_r_and_the_uci_archive_write(read, text):
    assert read(text).table.iloc[:, 1:].values.tolist() == [[1.5, "a b"], [-2, "c"]]


def test_spaces_do_not_split_a_models_only_column(read):
    known = {"like": {"column_2": "number"}, "dialect": {"separator": "\t"}}
    assert list(read("1 234\n5 678\n", **known).table["column_2"]) == [1234, 5678]


def test_quotes_that_r_escapes(read):
    assert read('"x" "y"\n"1" 5 "a \\"b c\\""\n').table["y"].item() == 'a "b c"'
