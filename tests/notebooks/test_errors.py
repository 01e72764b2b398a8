"""Each cause is named once, and the cells that do not depend on it are still judged."""

import pytest


def undefined(name):
    return NameError(f"name '{name}' is not defined")


def statuses(found):
    return {cell: each.status for cell, each in found.items()}


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (ModuleNotFoundError("No module named 'seaborn'"), "missing package"),
        (ModuleNotFoundError("No module named 'sklearn.cross_validation'"), "removed API"),
        (ImportError("cannot import name 'load_boston' from 'sklearn.datasets'"), "removed API"),
        (AttributeError("module 'numpy' has no attribute 'float'"), "removed API"),
        (AttributeError("'DataFrame' object has no attribute 'append'"), "removed API"),
        (TypeError("NDFrame.fillna() got an unexpected keyword argument 'method'"), "removed API"),
        (OSError("'seaborn-whitegrid' is not a valid package style"), "removed API"),
        (FileNotFoundError(2, "No such file or directory", "x.csv"), "missing file"),
        (AttributeError("'Mine' object has no attribute 'fit'"), "other"),
        (AttributeError("'NoneType' object has no attribute 'fit'"), "other"),
        (TypeError("SVC.__init__() got an unexpected keyword argument 'x'"), "removed API"),
        (TypeError("Mine.__init__() got an unexpected keyword argument 'x'"), "other"),
        (SyntaxError("Missing parentheses in call to 'print'."), "removed API"),
        (type("ExecutableNotFound", (Exception,), {})("failed to execute dot"), "missing package"),
        (ModuleNotFoundError("No module named 'google.colab'"), "missing package"),
        (AttributeError("'numpy.ndarray' object has no attribute 'ptp'"), "removed API"),
        (TypeError("DataFrame.drop() takes from 1 to 2 positional arguments"), "removed API"),
        (TypeError("Mine.fillna() takes 1 positional argument but 2 were given"), "other"),
        (ValueError("Invalid frequency: H."), "removed API"),
        (undefined("nowhere"), "undefined name"),
    ],
)
def test_the_kind_of_an_error(judged, error, kind):
    finding = judged(
        [("class Mine:\n  def __init__(self): pass\n  def fillna(self): pass\nf()", "1")], [error]
    )[1]
    assert (finding.status, finding.kind) == ("error", kind)


def test_a_missing_extension_blocks_its_magics(judged):
    unknown = type("UsageError", (Exception,), {})("Line magic function `%mark` not found.")
    cells = [("%load_ext mark",), ("%mark -v", "1")]
    found = judged(cells, [ModuleNotFoundError("No module named 'mark'"), unknown])
    assert (found[1].kind, found[2].status, found[2].cause) == ("missing package", "blocked", 1)


def test_an_error_blocks_only_what_rests_on_the_lines_that_did_not_run(judged):
    cells = [
        ("a = 1\nimport gone\nb = 2\nmodel.fit()",),
        ("def f(): return b",),
        ("c = f()",),
        ("c", "2"),
        ("a", "5"),
        ("model.predict()", "7"),
        ("model.name", "tree"),
        ("1 / 0", "1"),
        ("b = 3",),
        ("b", "4"),
    ]
    gone = {"outputs": ModuleNotFoundError("No module named 'gone'"), "line": 2}
    run = [gone, [], undefined("b"), undefined("c"), "1", "0", "tree", ZeroDivisionError(), [], "3"]
    found = judged(cells, run)
    assert statuses(found) == {
        1: "error",
        3: "blocked",
        4: "blocked",
        5: "changed",
        6: "blocked",
        7: "reproduced",
        8: "error",
        10: "changed",
    }
    assert {found[cell].cause for cell in (3, 4, 6)} == {1}


def test_a_name_from_a_later_cell_is_one_error_that_names_that_cell(judged):
    cells = [
        "Text",
        ("df = pd.f()",),
        ("df", "1"),
        ("np.g()", "2"),
        ("%time import pandas as pd, numpy as np",),
    ]
    found = judged(cells, [undefined("pd"), undefined("df"), undefined("np"), []])
    assert statuses(found) == {2: "error", 3: "blocked", 4: "blocked"}
    assert "cell 5" in found[2].reason


@pytest.mark.parametrize(
    ("first", "error", "second", "later_error"),
    [
        ("from gone import *", ImportError(), "x", undefined("x")),
        ("x = 1\nprint x", SyntaxError(), "x", undefined("x")),
        ("f().to_csv('a.csv')", KeyError(), "open('a.csv')", FileNotFoundError(2, "No", "a.csv")),
        ("df.f(inplace=True)", TypeError(), "df['new']", KeyError("new")),
    ],
)
def test_other_ways_to_depend_on_a_failed_cell(judged, first, error, second, later_error):
    found = judged([(first,), (second, "1")], [error, later_error])
    assert statuses(found) == {1: "error", 2: "blocked"}


def test_a_failed_look_at_a_table_hides_no_later_change(judged):
    found = judged([("df.gone()", "1"), ("df.mean()", "2")], [AttributeError(), "3"])
    assert statuses(found) == {1: "error", 2: "changed"}


def test_a_stored_error_of_another_type_excuses_nothing(judged):
    assert judged([("f()", KeyError("a"))], [undefined("f")])[1].status == "error"
