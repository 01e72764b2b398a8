"""Which differences between a stored output and today's are changes."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

NOW = datetime.now()
FRAME = pd.DataFrame(np.arange(400).reshape(100, 4) / 8 + 0.01, columns=list("abcd"))
WIDE = FRAME.head(9).T
FIGURE = {"image/png": "AAAA", "text/plain": "<Figure size 432x288 with 1 Axes>"}
OLD_INFO = "Data columns (total 2 columns):\nx    79 non-null float64\nn    80 non-null int64"
INFO = """Data columns (total 2 columns):
 #   Column  Non-Null Count  Dtype
---  ------  --------------  -----
 0   x       79 non-null     float64
 1   n       80 non-null     int64"""
OLD_COUNTS = "no  9\nyes  3\nName: y, dtype: int64\n"
COUNTS = "y\nno  9\nyes  3\nName: count, dtype: int64\n"
PYTHON = "3.11.7 (main, May  9 2026, 07:35:25) [GCC 12.2.0]"


def plain(text):
    return {"text/plain": text}


def stderr(text):
    return {"output_type": "stream", "name": "stderr", "text": text}


def table(frame, **options):
    return {"text/html": frame.to_html(**options), "text/plain": frame.to_string(**options)}


SAME = [
    ("23.616617069669893", "23.61661706966988"),
    ("19.03321527", "19.03320648"),
    ("1.3e-19", "1.6e-20"),
    ("0.0", "-2.2e-16"),
    ("1.0", "0.9999999999999998"),
    ("3.14", "3.14159"),
    ("0.333333333333", "0.3333"),
    ("5", "5.0"),
    ("[ 0.001  1.   ]", "[1.e-03 1.e+00]"),
    ("(0.96, True, 'a', 3L)", "(np.float64(0.96), np.True_, np.str_('a'), np.int64(3))"),
    ("0  a\n1  None\ndtype: object", "0  a\n1  NaN\ndtype: str"),
    ("Int64Index([1, 2], dtype='int64')", "Index([1, 2], dtype='int64')"),
    ("array([0, 1, ..., 8, 9])", "array([0, 1, ..., 8, 9], shape=(1001,))"),
    ("array(['a'], dtype=object)", "<StringArray>\n['a']\nLength: 1, dtype: str"),
    (OLD_COUNTS, COUNTS),
    (f"Of y\n{OLD_COUNTS}Again: {OLD_COUNTS}", f"Of y\n{COUNTS}Again: {COUNTS}"),
    ("g  y\na  no  9\nName: y, dtype: int64", "g  y\na  no  9\nName: count, dtype: int64"),
    ("no  0.75\ndtype: float64", "no  0.75\nName: proportion, dtype: float64"),
    (OLD_INFO, INFO),
    ("Writing tools.py", "Overwriting tools.py"),
    (table(pd.get_dummies(["a", "b"], dtype=int)), table(pd.get_dummies(["a", "b"]))),
    ("OrderedDict([('b', [1]), ('a', 2)])", "OrderedDict({'b': [1], 'a': 2})"),
    ("pandas.core.frame.DataFrame", "pandas.DataFrame"),
    ("sklearn.utils.Bunch", "sklearn.utils._bunch.Bunch"),
    ("(array([1.]), array([[2.]]))", "EigResult(eigenvalues=array([1.]), eigenvectors=[[2.]])"),
    ("'2020-01-01T10:00:00.000000000' '<M8[ns]'", "'2020-01-01T10:00:00.000000' '<M8[us]'"),
    ("Categories (3, interval[float64])", "Categories (3, interval[float64, right])"),
    ("Warnings:\n[1] Standard Errors assume", "Notes:\n[1] Standard Errors assume"),
    ("A: [Ridge(alpha=2, copy_X=True), SVC(C=3, tol=0.001)]", "A: [Ridge(alpha=2), SVC(C=3)]"),
    ("{'rmse': 0.5, 'mae': 0.3}", "{'rmse': np.float64(0.5), 'mae': np.float64(0.3)}"),
    ("Counter({'b': 3, 'a': 1})", "Counter({np.str_('b'): 3, np.str_('a'): 1})"),
    ("w=-0.25 ===1=== ---2---", "w=np.float64(-0.25) =====1===== -----2-----"),
    ("{'b', 'a'} {'y': [1, 2], 'x': 3}", "{'a', 'b'} {'x': 3, 'y': [1, 2]}"),
    ("<class 'pandas.core.frame.DataFrame'>", "<class 'pandas.DataFrame'>"),
    ("<__main__.Tree at 0x7f0f3c> 4", "<__main__.Tree object at 0x000001D2A4F5E0> 4"),
    ("Read /home/ann/course/x.csv", "Read C:\\Users\\bo\\x.csv"),
    (r"Read c:\Users\Ann Lee\Zajęcia 1\x.csv 3", "Read /home/bo/Week 2 (old)/x.csv 3"),
    ("WindowsPath('C:/Users/Ann Lee/x.csv')", "PosixPath('/home/bo/x.csv')"),
    (r"..\data\2\x.csv 'a\\b'", "../data/2/x.csv 'a/b'"),
    (r"C:\Users\Ann Lee\AppData\Local\Temp\tmpab12cd34\x.csv", "/tmp/tmp_9zz81aa/x.csv"),
    ("Date: Tue, 04 Jun 2024  F: 601.6", f"Date: {NOW:%a, %d %b %Y}  F: 601.6"),
    ("Time:   16:19:08  AIC: 3287.", "Time:   09:01:02  AIC: 3287."),
    ("[2020-03-01 10:00:00,123] loss 0.25", f"[{NOW:%Y-%m-%d %H:%M:%S},456] loss 0.25"),
    ("100 loops, best of 3: 2 ms per loop", "9 µs ± 1 ns per loop (mean ± std. dev. of 7 runs)"),
    ("CPU times: user 1 s\nWall time: 1min 3s\n7", "CPU times: total: 0 ns\nWall time: 3 ms\n7"),
    ("Elapsed: 0.52 s, score 0.91", "Elapsed: 310 ms, score 0.91"),
    ("\x1b[1mdone\x1b[0m 3\n", " 10%|#  | 1/10\r100%|###| 10/10\ndone 3\n"),
    (plain("SVC(C=2.0, cache_size=200, kernel='rbf')"), plain("SVC(C=2.0)")),
    (["1\n", plain("<matplotlib.text.Text at 0x10a2f3>")], ["1\n", plain("Text(0.5, 1.0, 'A')")]),
    (["1\n", "2\n"], ["1\n", stderr("/a/b.py:3: FutureWarning: x\ny 2\n  warn(\n" * 900), "2\n"]),
    (
        [stderr("a.py:3: UserWarning: 1 old\n  f()\n"), "2"],
        [stderr("b.py:9: Warning: 2 new\n  g()\n"), "2"],
    ),
    (table(FRAME, max_rows=60), table(FRAME, max_rows=10, max_cols=2, show_dimensions=True)),
    (FRAME.a.to_string(max_rows=60), FRAME.a.to_string(max_rows=10)),
    (table(FRAME.head()), table(FRAME.head(), float_format="%.5f")),
    ("{'k': {'a', 'b'}} {(1, 2), (1, 3)}", "{'k': {'b', 'a'}} {(1, 3), (1, 2)}"),
    ("(0.87, 0.001)", "PearsonRResult(statistic=np.float64(0.87), pvalue=np.float64(0.001))"),
    ("numpy.datetime64('2015-07-04')", "np.datetime64('2015-07-04')"),
    ("1 dtype('O')", "1 <StringDtype(na_value=nan)>"),
    ("Time taken: 0.52s, 0.9", "Time taken: 0.11s, 0.9"),
    ("saved at 2020-03-01 10:00:00", f"saved at {NOW:%Y-%m-%d %H:%M:%S}"),
    (WIDE.to_string(line_width=30), WIDE.to_string()),
    (f"A\n{WIDE.to_string(line_width=50)}\n3", f"A\n{WIDE.to_string(line_width=24)}\n3"),
    ("['a'] tensor(0.25, grad_fn=<Mean>)", "dict_keys(['a']) tensor(0.2500, grad_fn=<Mean0>)"),
    ("A:   (0, 1)\t1.0", f"A: {csr_array([[0, 1.0]])}"),
    (KeyError("a"), KeyError("a")),
    (FIGURE, FIGURE),
]
DIFFERENT = [
    ("-0.64201904", "-0.64266332"),
    ("0.113", "0.114"),
    ("9.12345", "9.12346"),
    ("5.843333", "5.843334"),
    ("123456.78", "123456.79"),
    ("4.5e-88", "4.5e-61"),
    ("dtype: float64, mean: 3.25", "dtype: float64, mean: 3.75"),
    ("Length: 12, width: 3", "Length: 13, width: 3"),
    ("array([0, ..., 9], shape=(1001,))", "array([0, ..., 9], shape=(1002,))"),
    ("Date\n2015-07-04    3", "Date\n2015-07-05    3"),
    ("Start date: 2015-07-04", "Start date: 2016-07-04"),
    ("Warning signs: 14", "Warning signs: 15"),
    ("|a|12%|3|", "|a|13%|3|"),
    ("1.0", "0.9666666666666667"),
    ("0.9", "0.9333333333333333"),
    ("0.9633333333333334", "0.96"),
    ("1e-05", "1.4e-05"),
    ("2.5e-09", "7.5e-09"),
    ("12345678", "12345679"),
    ("1234567.89", "1234568.89"),
    ("100000000000000000001", "100000000000000000002"),
    ("1e+300 0.51", "1e+300 0.71"),
    ("0.25", "-0.25"),
    ("w=-0.25", "w=0.25"),
    ("Fit(slope=1.5, intercept=.75)", "Fit(slope=1.5, intercept=-.75)"),
    ("x <= 3", "x < 3"),
    ("0.25", "nan"),
    ("84.2%", "84.3%"),
    ("setosa", "virginica"),
    ("None", "nan"),
    ("a < b", "a > b"),
    ("[1, 2, 3]", "[1, 2, 3, 4]"),
    ("[1, 2]", "[2, 1]"),
    ("[[1, 2], [3, 4]]", "[1, 2, 3, 4]"),
    ("{'a': 1, 'b': 2}", "{'b': 1, 'a': 2}"),
    ("OrderedDict([('a', 1), ('b', 2)])", "OrderedDict({'b': 2, 'a': 1})"),
    (OLD_INFO, INFO.replace("79", "78")),
    (INFO, INFO.replace(" 1 ", " 2 ")),
    (OLD_COUNTS, COUNTS.replace("y\n", "z\n")),
    (OLD_COUNTS, OLD_COUNTS.replace("y,", "z,")),
    ("1", "False"),
    ("pandas.core.series.Series", "pandas.DataFrame"),
    ("array([], dtype=int64)", "array([3])"),
    ("The ball falls for 4.52 s", "The ball falls for 4.61 s"),
    ("The trip took 35 minutes", "The trip took 45 minutes"),
    (WIDE.to_string(line_width=30), WIDE.replace(4.26, 4.27).to_string()),
    ("first sale 2015-07-04", "first sale 2015-04-07"),
    ("Date: Tue, 04 Jun 2024  F: 601.6", f"Date: {NOW:%a, %d %b %Y}  F: 601.7"),
    ("Elapsed: 0.52 s, score 0.91", "Elapsed: 0.31 s, score 0.92"),
    ("<Tree at 0x7f0f3c> 4", "<Tree at 0x7f0f3d> 5"),
    ("/home/ann/out epoch 3/10", "/home/ann/out epoch 4/10"),
    ("/home/ann/x.csv 3 km/h", "/home/ann/x.csv 4 km/h"),
    (r"C:\Ann Lee\x.csv 3", r"C:\Ann Lee\x.csv 4"),
    (r"data\x.csv", "data/y.csv"),
    ("something", []),
    (plain("SVC(C=2.0, cache_size=200)"), plain("SVC(C=3.0)")),
    (plain("Range(start=0, end=4)"), plain("Range(start=0, stop=4)")),
    (stderr("INFO:root:loss 0.25\n"), stderr("INFO:root:loss 0.27\n")),
    ({"text/latex": "$x = 0.25$"}, {"text/latex": "$x = 0.26$"}),
    ({"text/html": "<b>0.25</b>"}, {"text/html": "<i>0.26</i>"}),
    ({"application/json": {"a": 1}}, {"application/json": {"a": 2}}),
    (table(FRAME, max_rows=60), table(FRAME.replace(49.885, 1), max_rows=10)),
    (table(FRAME.head(5)), table(FRAME.head(4))),
    (KeyError("a"), KeyError("b")),
    (KeyError("a"), "3"),
    (FIGURE, []),
]


def status(judged, stored, today, code="f()"):
    stored = stored if isinstance(stored, list) else [stored]
    return judged([(code, *stored)], [today])[1].status


def named(pairs):
    """Today's output may hold the time, and xdist's workers must collect the same names."""
    return [ascii(stored)[:30] for stored, _ in pairs]


@pytest.mark.parametrize(("stored", "today"), SAME, ids=named(SAME))
def test_what_is_no_change(judged, stored, today):
    assert status(judged, stored, today) == "reproduced"


@pytest.mark.parametrize(("stored", "today"), DIFFERENT, ids=named(DIFFERENT))
def test_what_is_a_change(judged, stored, today):
    assert status(judged, stored, today) == "changed"


def test_code_that_reads_a_clock_has_its_durations_ignored_and_no_more(judged):
    cells = [("t = time.time()",), ("print(time.time() - t, score)", "4.52 s 0.91")]
    assert judged(cells, [[], "0.01 s 0.91"])[2].status == "reproduced"
    assert judged(cells, [[], "0.01 s 0.92"])[2].status == "changed"


def test_only_what_comes_from_a_fit_has_its_wider_noise(judged):
    cells = [("model.fit(X, y)",), ("model.coef_", "22.53280632"), ("y.mean()", "22.53280632")]
    found = judged(cells, [[], "22.53290632", "22.53290632"])
    assert [found[2].status, found[3].status] == ["reproduced", "changed"]


def shown_as(layout, residue, p_value):
    frame = pd.DataFrame({"coef": [residue, 2.0], "PR(>F)": [0.5, p_value]})
    if layout in ("table", "text"):
        return table(frame) if layout == "table" else frame.to_string()
    return layout.format(residue, p_value)


@pytest.mark.parametrize(
    "layout",
    [
        "mean {}, p = {}",
        "TtestResult(statistic=np.float64({}), pvalue=np.float64({}))",
        "const {}  Prob (F-statistic):   {}",
        "{{'gap': {}, 'p_value': {}}}",
        "table",
        "text",
    ],
)
def test_a_tiny_p_value_is_a_result_and_a_residue_beside_it_is_not(judged, layout):
    stored = shown_as(layout, 1.3e-19, 3.2e-15)
    assert status(judged, stored, shown_as(layout, 1.6e-20, 3.2e-15)) == "reproduced"
    assert status(judged, stored, shown_as(layout, 1.3e-19, 8.1e-22)) == "changed"


@pytest.mark.parametrize(
    ("code", "stored", "today", "expected"),
    [
        ("model.pvalues['x']", "3.2e-25", "8.1e-22", "changed"),
        ("print(p_value)", "3.2e-15", "8.1e-14", "changed"),
        ("2 * norm.sf(z, 0, 1)", "3.2e-15", "8.1e-22", "changed"),
        ("print(p_value)", "2.220446e-16", "1.110223e-16", "reproduced"),  # 1 - cdf
        ("print(p_value)", "8.1e-22", "0.0", "reproduced"),
        ("print(mean, p_value)", "1.3e-19 0.5", "1.6e-20 0.5", "reproduced"),
        ("x.sum() - p", "1.3e-19", "1.6e-20", "reproduced"),
    ],
)
def test_a_p_value_without_a_label_is_known_by_its_code(judged, code, stored, today, expected):
    assert status(judged, stored, today, code) == expected


def test_a_librarys_version_is_no_result(judged):
    assert status(judged, "1.11.1", "2.4.6", "np.__version__") == "reproduced"
    assert status(judged, "1.11.1", "2.4.6", "f()") == "changed"
    stored = "Python version 3.9.6 | packaged by conda-forge | (default, Jul 11 2021, 03:35:11) "
    stored += "\n[Clang 11.1.0 ]\nsklearn 1.0, 0.24.dev0: 0.91"
    today = f"Python version {PYTHON}\nsklearn 1.9.1, 2.1.0+cu118: "
    assert status(judged, stored, today + "0.91") == "reproduced"
    assert status(judged, stored, today + "0.92") == "changed"


@pytest.mark.parametrize(
    ("stored", "today", "expected"),
    [
        ("Ridge(alpha=10)", "Ridge()", "changed"),
        ("Best: SVC()", "Best: SVC(C=10, kernel='linear')", "changed"),
        ("Ridge(alpha=10, copy_X=True, tol=0.001)", "Ridge(alpha=10)", "reproduced"),
    ],
)
def test_a_tuned_setting_that_moves_to_or_from_its_default(judged, stored, today, expected):
    assert status(judged, stored, today, "search.best_estimator_") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("help(sum)", "not checked"),
        ("np.empty((2, 3))  # anything", "not checked"),
        ("a = np.empty_like(b)\nprint(a)", "not checked"),
        ("a = np.empty(3)\na[:] = 2\na", "changed"),
        ("print(score)\nhelp(sum)", "changed"),
    ],
)
def test_documentation_and_uninitialised_memory_are_no_results(judged, code, expected):
    assert status(judged, "1", "2", code) == expected
    assert status(judged, "1", "1", code) == "reproduced"


def test_a_table_is_compared_cell_by_cell(judged):
    stored = FRAME.head(3).set_axis(["x", "y", "z"])
    finding = judged([("df", table(stored))], [table(stored.replace(0.76, 0.77))])[1]
    [difference] = finding.to_plain()["differences"]
    assert difference == {"stored": "0.76", "today": "0.77", "where": "row y, column c"}


def test_a_figure_gets_no_verdict_unless_it_is_the_same_file(judged):
    assert status(judged, FIGURE, FIGURE | {"image/png": "BBBB"}) == "not checked"


def test_what_was_never_stored_is_not_checked(judged):
    found = judged([("a", "1"), ("b",), ("c",)], ["1", "2", []])
    assert {cell: each.status for cell, each in found.items()} == {
        1: "reproduced",
        2: "not checked",
    }
