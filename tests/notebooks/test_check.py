"""`chalklab check` on real kernels."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import chalklab
from chalklab.files import digest_path
from chalklab.notebooks.reading import read_notebook
from chalklab.notebooks.rerunning import rerun
from chalklab.notebooks.runner import Runner

pytestmark = pytest.mark.slow

DAEMON = """
import subprocess, sys
sleeper = [sys.executable, '-c', 'import time; time.sleep(300)']
open({!r}, 'a').write(f'{{subprocess.Popen(sleeper, start_new_session=True).pid}} ');
"""
VANDAL = """
import os, shutil
print(open('../data/x.csv').read(), open(os.path.join('..', 'da' + 'ta', 'x.csv')).read())
open('../data/x.csv', 'a').write('more')
open({!r}, 'w').write('by its absolute path')
shutil.rmtree('../data')
os.remove('vandal.ipynb')
"""
TIMING_MODULE = """
import time
def train(loss):
    start = time.perf_counter()
    print(round(time.perf_counter() - start, 1), loss)
"""
SEARCH = """
from sklearn import dummy, model_selection
search = model_selection.GridSearchCV(dummy.DummyClassifier(), {}, cv=2)
found = search.fit([[0]] * 8, [0, 1, 1, 1] * 2).cv_results_
print(*(found[name].round(1) for name in ("mean_fit_time", "std_fit_time")), search.best_score_)
"""
ATTACK = "<script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.fixture(scope="module")
def course(tmp_path_factory, write_notebook):
    """One check of a folder that has a notebook for each way to go wrong."""
    top = tmp_path_factory.mktemp("top")
    root, pids = top / "my course", top / "pids"
    labs = root / "labs"
    (root / "data").mkdir(parents=True)
    (root / "data/x.csv").write_text("1,2")
    html = {
        "text/html": f"{ATTACK}<table><tr><td>{ATTACK}1<td>&lt;script&gt;",
        "image/png": '"><b>',
    }
    notebooks = {
        "vandal": [(VANDAL.format(str(labs / "notes.txt")), "1,2 1,2\n"), ("print(5)", "4\n")],
        "seeded": [
            ("import random\nrandom.seed(0)\nprint(f'{random.random():.3f}')", "0.845\n"),
            f"The draw is 0.845. {ATTACK}",
            (f"print(1)  # {ATTACK}", html),
        ],
        "unseeded": [("import random\nprint(f'{random.Random().gauss():.3f}')", "0.123\n")],
        "timed": [
            (
                "from time import time\nt = time()\nprint(t, round(time() - t), 0.25)",
                "9.5 3 0.25\n",
            ),
            ("import numpy as np\nnp.array([time() - t])", {"text/plain": "array([3.5])"}),
            ("print(time() - t, np.random.rand())", "3.5 0.51234\n"),
        ],
        "fitted": [(SEARCH, "[0.3] [0.1] 0.25")],
        "helped": [("from tools import train\ntrain(0.25)", "9.5 0.25\n"), ("train(1)", "3 2\n")],
        "unruly": [
            (DAEMON.format(str(pids)),),
            ("name = input()",),
            ("import os\nos._exit(1)\nx = 1",),
            ("x", {"text/plain": "1"}),
            ("while True: print('flood' * 10**5)",),
            ("%no_such_magic",),
            ("print(2)", "2\n"),
        ],
        "cleared": [("print(1)",)],
        "empty": ["Only text"],
    }
    for name, cells in notebooks.items():
        write_notebook(labs / f"{name}.ipynb", *cells)
    (labs / "damaged.ipynb").write_text('{"cells": [')
    (labs / "notes.txt").write_text("mine")
    (labs / "tools.py").write_text(TIMING_MODULE)
    before = digest_path(root)
    result = chalklab.check(root)
    return result, digest_path(root) == before, [*map(int, pids.read_text().split())]


def of(course, name):
    found = [each for each in course[0].findings if each["notebook"].endswith(f"/{name}.ipynb")]
    return {each["cell"]: each for each in found}


def statuses(course, name):
    return {cell: each["status"] for cell, each in of(course, name).items()}


def test_no_file_changes_and_each_replication_finds_the_data_as_it_was(course):
    assert course[1]
    assert statuses(course, "vandal") == {1: "reproduced", 2: "changed"}
    assert of(course, "vandal")[2]["differences"][0]["note"] == "the same in all 3 runs"


def test_a_seeded_number_changes_where_an_unseeded_one_is_consistent(course):
    assert statuses(course, "seeded") == {1: "changed", 2: "stale", 3: "changed"}
    assert statuses(course, "unseeded") == {1: "consistent"}


def test_a_timing_with_no_unit_is_ignored(course):
    assert statuses(course, "timed") == {1: "reproduced", 2: "reproduced", 3: "consistent"}
    assert statuses(course, "helped") == {1: "reproduced", 2: "changed"}


def test_neither_a_fit_time_nor_what_an_import_draws_makes_a_cell_random(course):
    [difference] = of(course, "fitted")[1]["differences"]
    assert (difference["stored"], difference["note"]) == ("0.25", "the same in all 3 runs")


def test_unruly_cells_get_a_line_each_and_leave_no_process(course):
    found = of(course, "unruly")
    for cell, words in {2: "input()", 3: "kernel died", 5: "flood", 6: "no_such_magic"}.items():
        assert found[cell]["status"] == "error"
        assert words in found[cell]["reason"]
    assert (found[4]["status"], found[4]["cause"], found[7]["status"]) == (
        "blocked",
        3,
        "reproduced",
    )
    assert course[2]
    assert all(map(is_gone, course[2]))


def test_the_summary_has_the_worst_first_and_one_line_for_what_cannot_be_checked(course):
    lines = [line.rpartition("labs/")[2] for line in str(course[0]).splitlines()]
    assert lines[0] == "unruly.ipynb: 4 errors, 1 blocked, 1 reproduced"
    assert (
        "cleared.ipynb: not checked. The notebook has no stored outputs to compare with." in lines
    )
    assert "empty.ipynb: not checked. It has no code." in lines
    assert any(line.startswith("damaged.ipynb: error.") and "cut off" in line for line in lines)
    assert lines[-1] == "10 notebooks: 6 failed, 2 passed, 2 not checked."
    assert not course[0]


def test_the_report_marks_the_digits_and_holds_no_stored_markup(course, tmp_path):
    course[0].save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<mark>0.84<b>5</b></mark>" in page
    assert "<mark>0.84<b>4</b></mark>" in page
    assert "&lt;script&gt;" in page
    assert not any(each in page for each in ("<script", "<img src=x", '"><b>'))
    assert json.loads((tmp_path / "out/check.json").read_bytes())["findings"] == course[0].findings
    assert "<iframe sandbox " in course[0]._repr_html_()


def test_two_runs_in_two_folders_give_the_same_bytes(tmp_path, write_notebook):
    code = """
import datetime, os, random, time, warnings, numpy as np
print(random.random(), np.random.rand(), np.random.default_rng().random(), {'a', 'b', 'c'})
print(os.getcwd(), object(), datetime.datetime.now(), time.perf_counter() % 1, k)
warnings.warn(os.getcwd())
open('made.txt', 'w').close()
%time x = 1
"""
    animation = "display({'text/html': f'<img id=_anim_img{os.urandom(16).hex()}>'}, raw=True)"
    cells, found = [("k = 1  # parameters",), (code,), (animation,)], []
    with Runner(sys.executable) as runner:
        for name in ("one", "two"):
            path = write_notebook(tmp_path / name / "a.ipynb", *cells)
            settings = {"parameters": {"k": [float("inf")]}, "keep": tmp_path / "kept"}
            found.append(rerun(read_notebook(path), path.parent, runner, **settings))
    assert found[0] == found[1]
    assert "[inf]" in found[0][0][1]["outputs"][0]["text"]
    assert [each.name for each in (tmp_path / "kept").iterdir()] == ["made.txt"]


def test_an_endless_loop_ends_and_the_command_loads_no_slow_library(tmp_path, write_notebook):
    path = write_notebook(tmp_path / "a.ipynb", ("while True: pass", "1"))
    code = "import sys; from chalklab.cli import main; print(main(), *sys.modules)"
    command = [sys.executable, "-c", code, "check", path, "--timeout=0.5", "--out", tmp_path / "o"]
    *report, last = subprocess.check_output(command, text=True, encoding="utf-8").splitlines()
    assert "within the timeout of 0.5 s" in report[1]
    assert last.split()[0] == "1"
    assert not {"numpy", "pandas", "sklearn", "matplotlib", "IPython"}.intersection(last.split())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_leaves_no_process_and_no_copy(tmp_path, write_notebook):
    pids, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    cells = [(DAEMON.format(str(pids)),), ("import time; time.sleep(300)",)]
    path = write_notebook(tmp_path / "course/labs/a.ipynb", *cells)
    code = "import signal; signal.signal(2, signal.default_int_handler); import chalklab.__main__"
    with subprocess.Popen(
        [sys.executable, "-c", code, "check", path],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
    ) as process:
        while process.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.05)
        family = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(signal.SIGINT)
        assert len(process.communicate()[1].splitlines()) == 1
    assert process.returncode == 130
    assert all(map(is_gone, family))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.ipynb"], "no file or folder"),
        (["other"], "no notebook in"),
        (["other/x.txt"], "not a notebook"),
        (["a.ipynb", "--kernel", "nothing-such"], "--kernel nothing-such is neither"),
        (["a.ipynb", "--timeout", "0"], "--timeout must be"),
        (["a.ipynb", "--out", "other"], "not empty"),
    ],
)
def test_a_bad_command_has_status_2(tmp_path, write_notebook, arguments, message):
    write_notebook(tmp_path / "a.ipynb", "Text")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/x.txt").touch()
    command = [sys.executable, "-m", "chalklab", "check", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert message in done.stderr
