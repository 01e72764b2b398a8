"""One class with every kind of accident in it, marked once."""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil
import pytest

from chalklab import cli
from chalklab.cli.grade import main

pytestmark = pytest.mark.slow

TEXTBOOK = Path(__file__).parents[2] / "lectures/A/exercises/naive_bayes/textbook.py"
RIGHT = TEXTBOOK.read_text()
SLEEPERS = """
import os, subprocess, sys, time
def note(pid):
    with open(os.environ["PIDS"], "a") as file:
        print(pid, file=file)
command = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
note(subprocess.Popen(command, start_new_session=True).pid)
if hasattr(os, "fork"):
    if not (child := os.fork()):
        os.setsid()
        if daemon := os.fork():
            note(daemon)
        else:
            time.sleep(600)
        os._exit(0)
    os.waitpid(child, 0)
os._exit(3)
"""


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"nbformat": 4, "cells": cells})


def fitting(statement):
    return RIGHT.replace("        return self\n", f"        {statement}\n")


CLASS = {
    "Jan Kowalski.py": (RIGHT, "passed", ""),
    "bayes (1).py": (RIGHT, "passed", ""),
    "random.py": (f"import random\nrandom.random()\n{RIGHT}", "passed", ""),
    "=1+1 & <b>.py": (fitting("print('<script>'); raise ValueError('<i>')"), "failed", "<i>"),
    "deviation.py": (RIGHT.replace("std(axis=0)", "std(axis=0, ddof=1)"), "failed", "deviations"),
    "syntax.py": (f"{RIGHT}\n(", "failed", "SyntaxError: '(' was never closed. syntax.py, line 23"),
    "demonstration.py": (
        f"import absent\n{RIGHT}\nX = np.loadtxt('C:/iris.csv')\nprint(X, input())\nexit(1)",
        "passed",
        "",
    ),
    "exported.py": (f"!pip install numpy\n%matplotlib inline\n{RIGHT}", "passed", ""),
    "needed import.py": ("from absent import NaiveBayes", "failed", "No module named 'absent'"),
    "loop.py": (fitting("while True: __import__('time').sleep(1)"), "failed", "time limit"),
    "flood.py": (fitting("while True: print('x' * 9999)"), "failed", "output limit"),
    "memory.py": (fitting("a = b'x' * 6 * 10**8; __import__('time').sleep(9)"), "failed", "memory"),
    "exit.py": (fitting("raise SystemExit"), "failed", "fit raised SystemExit"),
    "sleepers.py": (SLEEPERS, "failed", "ended Python, with status 3"),
    "empty.py": ("", "failed", "defines no class with the methods fit and predict"),
    "a writer.py": (
        f"{RIGHT}\nnp.log = open('numpy.py', 'w'), open('seen', 'x')",
        "failed",
        "tuple",
    ),
    "b writer.py": (f"open('seen', 'x')\n{RIGHT}", "passed", ""),
    "library.py": ("from sklearn.naive_bayes import GaussianNB", "flagged", "scikit-learn's"),
    "borrower.py": ("from deviation import NaiveBayes", "flagged", "deviation.py"),
    "by path.py": (
        "import os, sys\nsys.path.append(os.environ['CLASS'])\nfrom deviation import *",
        "flagged",
        "deviation.py",
    ),
    "cut off.ipynb": (notebook(RIGHT)[:-9], "failed", "cut off"),
    "untidy.ipynb": (
        notebook(
            "%matplotlib inline\n!exit 1\nimport absent\nimport numpy as np",
            "print 'old'",
            "input()",
            "import os; os._exit(0)",
            "%%time\n" + RIGHT.replace("import numpy as np", "").replace("NaiveBayes", "Bayes"),
            "class Other:\n    def fit(self, X, y): pass",
            "from sklearn.naive_bayes import GaussianNB as Bayes\nBayes().fit([[0], [1]], [0, 1])",
        ),
        "passed",
        "",
    ),
    "needed cell.ipynb": (notebook("x = 1", f"{RIGHT}\n  )"), "failed", "cell 2, line 23"),
    "on Windows.ipynb": (
        notebook(
            "open('a.py', 'w').write('given = 1')",
            r"%run .\a.py",
            RIGHT.replace("return self\n", "return given and self\n").replace("\n", "\r\n"),
        ),
        "passed",
        "",
    ),
    "reused name.ipynb": (
        notebook("def h(x): return x", fitting("return h(self)"), "h = 0.02"),
        "passed",
        "",
    ),
    "pylab.ipynb": (
        notebook("%pylab inline", RIGHT.replace("import numpy as np", "").replace("np.log", "log")),
        "passed",
        "",
    ),
    "imputer.py": (
        "from sklearn.impute import SimpleImputer\n" + fitting("SimpleImputer().fit(X)"),
        "passed",
        "",
    ),
    "no methods.py": ("class NaiveBayes: pass", "failed", "Its NaiveBayes must have these methods"),
    "writes a file.ipynb": (notebook(f"%%writefile student.py\n{RIGHT}"), "passed", ""),
    "pool.ipynb": (
        notebook(
            "import multiprocessing\ndef same(x): return x",
            fitting("with multiprocessing.Pool(1) as pool: pool.map(same, [1])"),
        ),
        "passed",
        "",
    ),
}
if sys.platform != "linux":  # where it fails in Jupyter too
    del CLASS["pool.ipynb"]
if os.name == "nt":
    del CLASS["=1+1 & <b>.py"]


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for name, (text, _, _) in CLASS.items():
        (folder / name).write_text(text, "utf-8")
    variables = {"PIDS": str(folder / ".pids"), "CLASS": str(folder)}
    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(os.environ, variables):
        patch.chdir(folder)
        assert main("naive_bayes", ["."], Path("marks"), timeout=8, memory=0.5) == 0
    return folder


@pytest.mark.parametrize("name", CLASS)
def test_each_submission_gets_its_own_mark(name, marked):
    grades = pd.read_csv(marked / "marks/grades.csv", index_col=0, keep_default_na=False)
    assert len(grades) == len(CLASS)
    row, (_, status, reason) = grades.loc[name.replace("=", "'=")], CLASS[name]
    assert row["status"] == status, row["reason"]
    assert reason in row["reason"]
    assert (row["points"] == 8) == (status == "passed" or name == "library.py")


def test_nothing_is_left_behind(marked):
    for pid in map(int, (marked / ".pids").read_text().split()):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    # Python itself caches the module that "by path.py" imports from the real folder.
    left = {path.name for path in marked.iterdir()} - {"__pycache__"}
    assert left == {*CLASS, "marks", ".pids"}


def test_the_pages_give_the_diagnosis_and_keep_students_text_as_text(marked):
    pages = {path.name: path.read_text("utf-8") for path in marked.glob("marks/feedback/*")}
    assert len(pages) == len(CLASS)
    assert "First difference: the standard deviations" in pages["deviation.py.html"]
    assert not any(tag in page for page in pages.values() for tag in ("<script>", "<b>", "<i>"))
    assert os.name == "nt" or "&lt;script&gt;" in pages["=1+1 & _b_.py.html"]


def test_a_helper_that_was_handed_in_again_is_found_by_its_first_name(tmp_path):
    files = {
        "ann_11_501_bayes-1.py": "from tools import np\n" + RIGHT.replace("import numpy as np", ""),
        "ann_11_502_tools-2.py": "import numpy as np",
        "ann_11_503_random-1.py": "raise SystemExit",
        "bob_12_504_bayes (1).py": RIGHT,
        "bob_12_505_run.ipynb": notebook("from bayes import NaiveBayes"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    main("naive_bayes", [str(tmp_path)], tmp_path / "marks")
    assert pd.read_csv(tmp_path / "marks/grades.csv")["status"].tolist() == ["passed", "passed"]


def test_one_submission_sets_the_exit_status_and_replaces_the_results(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    source = (TEXTBOOK.parents[3] / "B/exercises/gradient/textbook.py").read_text()
    source = source.replace("from scipy.special import", "from tools import")
    Path("tools.py").write_text("import numpy\ndef expit(z): return 1 / (1 + numpy.exp(-z))")
    Path("right.ipynb").write_text(notebook(source, "gradient = 0"))
    Path("wrong.py").write_text(source.replace(" / len(y)", ""))

    def grade(*arguments):
        return cli.main(["grade", *arguments])

    assert grade("gradient", "--out", "marks", "right.ipynb") == 0
    Path("marks/feedback/mine.txt").write_text("mine")
    assert grade("gradient", "wrong.py", "--out", "marks") == 1
    assert {path.name for path in Path("marks/feedback").iterdir()} == {"mine.txt", "wrong.py.html"}
    assert b'wrong.py,failed,3,"First difference: the mean' in Path("marks/grades.csv").read_bytes()
    for bad in (["gradient", "absent.py"], ["gradient", "wrong.absent"], ["slope", "wrong.py"]):
        assert grade(*bad) == 2
    capfd.readouterr()
    assert grade() == 0
    assert "k nearest neighbours" in capfd.readouterr().out
