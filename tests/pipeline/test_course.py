"""A folder of notebooks as a course: what is copied, what reruns, and what fails."""

import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest
import yaml

from chalklab.cli import main
from chalklab.errors import ChalklabError
from chalklab.files import digest_path, files_below
from chalklab.notebooks.reading import parse_notebook
from chalklab.pipeline.layout import lecture_name
from chalklab.pipeline.notebook_lectures import executed_notebook
from chalklab.pipeline.notebook_parameters import changed_parameters, parameters_of
from chalklab.pipeline.project import Project
from chalklab.pipeline.template import notebook_import


def code(source, printed=None, tags=()):
    outputs = [{"output_type": "stream", "name": "stdout", "text": f"{printed}\n"}]
    cell = {"cell_type": "code", "source": source, "metadata": {"tags": [*tags]}}
    return cell | {"outputs": outputs if printed else []}


def prose(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Import some files, of which notes/ holds the notebooks, and list what lectures/ gets."""

    def run(files):
        write(tmp_path, files)
        monkeypatch.chdir(tmp_path)
        assert main(["init", "course", "--from", "notes"]) == 0
        return files_below(tmp_path / "course/lectures")

    monkeypatch.setattr("sys.path", [*sys.path])
    return run


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("03 Trees.ipynb", "03-Trees"),
        ("Wykład 2. Błędy (kopia).ipynb", "Wyklad-2-Bledy-kopia"),
        ("01.ipynb", "lecture-01"),
        ("no.ipynb", "lecture-no"),
        ("AUX.ipynb", "lecture-AUX"),
        ("runs.ipynb", "lecture-runs"),
        ("课.ipynb", "lecture"),
    ],
)
def test_any_file_name_gives_a_fit_lecture_name(file, name):
    assert lecture_name(file) == name


def test_lectures_come_in_order_under_names_that_every_system_tells_apart(imported, tmp_path):
    files = ["week 10", "week 2", "a/lab", "b/Lab", "é", "E", ".ipynb_checkpoints/old"]
    imported({f"notes/{name}.ipynb": notebook() for name in files})
    layout = yaml.safe_load((tmp_path / "course/conf/pipeline.yaml").read_bytes())
    assert layout["chapters"] == ["a-lab", "b-Lab", "E", "week-2", "week-10", "e-2"]


@pytest.mark.parametrize(
    ("source", "file", "copy"),
    [
        ("open('big file.csv')", "notes/big file.csv", "a/big file.csv"),
        ("open(f'./sets/{name}.csv')", "notes/sets/x.csv", "a/sets/x.csv"),
        ("import os, helper", "notes/inner.txt", "a/inner.txt"),
        ("%run setup.ipynb", "notes/setup.ipynb", "a/setup.ipynb"),
        ("open('../data/x.csv')", "data/x.csv", "data/x.csv"),
        (r"open('..\\data\\x.csv')", "data/x.csv", "data/x.csv"),
        ("open('../Data/x.csv')", "data/x.csv", "data/x.csv"),
        ("open('ÉTÉ.csv')", "notes/e\u0301te\u0301.csv", "a/e\u0301te\u0301.csv"),
        ("os.path.join('..', 'data', name)", "data/x.csv", "data/x.csv"),
        ("sys.path.append('..')\nfrom tools import f", "tools.py", "tools.py"),
        ("open('/home/me/private/x.csv'), open('../y.csv')", "private/x.csv", None),
        ("print('Nothing large')", "notes/large.csv", None),
    ],
)
def test_a_large_file_is_copied_if_it_is_named(imported, monkeypatch, source, file, copy):
    monkeypatch.setattr(notebook_import, "UNNAMED_BYTES", 0)
    helper = {"notes/helper.py": "open('inner.txt')"}
    found = imported({"notes/a.ipynb": notebook(code(source)), file: notebook()} | helper)
    assert set(found) - {"a/helper.py", "setup/lecture.ipynb"} == {"a/lecture.ipynb", copy} - {None}


def test_small_files_go_to_every_lecture_and_a_picture_to_its_own(imported):
    files = {"notes/a.ipynb": notebook(prose("![](my%20plot.png)")), "notes/b.ipynb": notebook()}
    found = imported(files | {f"notes/{name}": "" for name in ("my plot.png", "x1.csv", ".env")})
    assert found == ["a/lecture.ipynb", "a/my plot.png", "a/x1.csv", "b/lecture.ipynb", "b/x1.csv"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("new A --from ../more/b.ipynb", "cannot tell from 'a'"),
        ("new nul --from ../more/b.ipynb", "Windows reserves"),
        ("new Com1", "Windows reserves"),
        ("new a.", "must be made of"),
        ("new e\u0301", "must be made of"),
        ("new b --from ../more/absent.ipynb", "absent.ipynb cannot be read"),
        ("new b --from ../more/deep/c.ipynb", "which differs"),
        ("init ../other --from ../more", "broken.ipynb cannot be read"),
        ("init ../other --from ../data", "holds no notebook"),
    ],
)
def test_a_refusal_changes_nothing(imported, tmp_path, monkeypatch, capsys, command, message):
    reader = notebook(code("open('../data/x.csv')"))
    others = {"more/b.ipynb": notebook(), "more/broken.ipynb": "{", "more/deep/c.ipynb": reader}
    imported({"notes/a.ipynb": reader, "data/x.csv": "1", "more/data/x.csv": "2"} | others)
    monkeypatch.chdir(tmp_path / "course")
    before = digest_path(tmp_path)
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err
    assert digest_path(tmp_path) == before


def test_only_a_value_that_differs_changes_a_parameter():
    source = "%time pass\nn: int = 5\nlow, high = 0, 1e-3\nsizes = (1, 2)\nrate = 1 / n"
    found = parse_notebook(notebook(code(source, tags=["parameters"]), code("m = 1")).encode())
    own = {"n": 5, "low": 0, "high": 0.001, "sizes": [1, 2], "rate": "1 / n"}
    assert parameters_of(found) == own
    assert changed_parameters("a", found, {"n": 5, "sizes": [1, 2], "low": 2}) == {"low": 2}
    with pytest.raises(ChalklabError, match=r"lecture_1a.size, .* Did you mean 'sizes'"):
        changed_parameters("1a", found, {"size": 1})


SUMS = notebook(
    prose("# Sums\n\nWe add up a column."),
    code("scale = 2", tags=["parameters"]),
    code("import helper\nprint(scale * helper.total('../data/x.csv'))", printed="12"),
    code("open('written.txt', 'a').write('x')\nimport random\nrandom.random(), object()"),
    code("from IPython.display import SVG\nSVG('<svg xmlns=\"http://www.w3.org/2000/svg\"/>')"),
)
LOADING = "from chalklab import load_dataset\nprint(len(load_dataset('pets').table))"
OTHER = notebook(prose("# Other\n\nThe end of the course."), code(LOADING, printed="2"))
SUMS_FILE = "lectures/1-sums/lecture.ipynb"


@pytest.fixture(scope="module")
def built(tmp_path_factory, sandbox_at):
    top = tmp_path_factory.mktemp("course")
    helper = "def total(path):\n    return sum(map(int, open(path)))\n"
    write(top, {"notes/1 sums.ipynb": SUMS, "notes/helper.py": helper, "data/x.csv": "1\n2\n3\n"})
    write(top, {"elsewhere/deep/other.ipynb": OTHER})
    course = sandbox_at(top / "course")
    course.run("chalklab", "init", ".", "--from", "../notes")
    course.run("chalklab", "new", "other", "--from", "../elsewhere/deep/other.ipynb")
    course.write("data/raw/pets.csv", "size,kind\n1,cat\n2,dog\n")
    course.write("conf/data/pets.yaml", "source: {path: pets.csv}\ntarget: kind\n")
    course.said = course.run("dvc", "repro")
    return course


@pytest.fixture
def course(built, tmp_path):
    return built.copy(tmp_path / "course")


def ran(said):
    return re.findall(r"Running stage 'evaluate@(.+)':", said)


def statuses(course):
    """Return those of the cells that had a stored output."""
    found = {each["id"]: each["status"] for each in course.json("reports/claims.json")}
    return {name: found[name] for name in ("1-sums.cell-3", "other.cell-2")}


def logged(course, table):
    query = f"SELECT key, value FROM {table} JOIN runs USING (run_uuid) WHERE name = '1-sums'"
    with closing(sqlite3.connect(course.root / "mlflow.db")) as store:
        return store.execute(query).fetchall()


@pytest.mark.slow
def test_stored_outputs_are_claims_and_each_notebook_is_a_run(built, stored_runs):
    assert statuses(built) == {"1-sums.cell-3": "reproduced", "other.cell-2": "reproduced"}
    assert "warning" not in built.said.lower()
    assert files_below(built.root / "lectures/1-sums") == ["helper.py", "lecture.ipynb"]
    assert ("claims.reproduced", 1) in logged(built, "metrics")
    assert ("parameters.scale", "2") in logged(built, "params")
    files = [name for name, _ in stored_runs(built)[0][-1]]
    assert files == ["claims.json", "code-cell-004-1.svg"]


@pytest.mark.slow
def test_an_edit_to_prose_runs_no_code_and_a_second_run_gives_the_same_bytes(course, digests):
    cells = json.loads(SUMS)["cells"]
    course.write(SUMS_FILE, notebook(cells[0], prose("A new remark."), *cells[1:]))
    said = course.run("dvc", "repro")
    assert ran(said) == []
    assert "has every run already" in said
    first = course.json("reports/claims.json")[0]
    assert (first["id"], first["status"]) == ("1-sums.cell-4", "reproduced")
    assert "A new remark." in (course.root / "reports/index.html").read_text("utf-8")

    before = digests(course, "build/results")
    course.run("chalklab", "stage", "evaluate", "1-sums")
    assert digests(course, "build/results") == before


@pytest.mark.slow
def test_saved_figures_depend_on_neither_the_clock_nor_the_users_settings(course, digests):
    saving = "[Figure().add_subplot().plot(1)[0].figure.savefig(n) for n in ('a.pdf', 'a.svg')];"
    course.write(SUMS_FILE, notebook(code(f"from matplotlib.figure import Figure\n{saving}")))
    course.write("odd/matplotlibrc", "axes.grid: True\n")
    seen = []
    for setting in ({}, {"MATPLOTLIBRC": str(course.root / "odd"), "TZ": "Pacific/Chatham"}):
        course.run("chalklab", "stage", "evaluate", "1-sums", **setting)
        seen.append(digests(course, "build/results/1-sums/files"))
    assert (len(seen[0]), seen[0]) == (2, seen[1])


@pytest.mark.slow
def test_a_changed_file_fails_its_cell_after_the_rest_is_built(course):
    course.replace("lectures/1-sums/helper.py", "return sum", "return 1 + sum")
    course.replace("lectures/other/lecture.ipynb", "The end", "The very end")
    said = course.run("dvc", "repro", status=255)
    assert ran(said) == ["1-sums"]
    assert "FAILED cell 3 (changed)" in said
    assert statuses(course) == {"1-sums.cell-3": "changed", "other.cell-2": "reproduced"}
    assert "The very end" in (course.root / "reports/index.html").read_text("utf-8")
    assert ("claims.changed", 1) in logged(course, "metrics")


@pytest.mark.slow
def test_any_file_in_data_is_an_input_and_a_typo_leaves_the_last_good_pages(course, digests):
    pages = "reports/index.html", "reports/slides.html", "reports/site"
    before = digests(course, *pages)
    course.write("data/extra/n.csv", "1\n")
    course.replace(SUMS_FILE, "a column", r"$\\thetta$")
    course.update_yaml("conf/pipeline.yaml", {"chapters": ["1-sums"]})
    said = course.run("dvc", "repro", status=255)
    assert (ran(said), "failed to reproduce 'book'" in said) == (["1-sums"], True)
    assert digests(course, *pages) == before


@pytest.mark.slow
def test_dvc_varies_a_parameter_and_its_claims_are_then_not_checked(course):
    said = course.run("dvc", "exp", "run", "-S", "lecture_1-sums.scale=10")
    assert ran(said) == ["1-sums"]
    assert statuses(course) == {"1-sums.cell-3": "not checked", "other.cell-2": "reproduced"}
    cells = executed_notebook(Project(course.root), "1-sums")["cells"]
    assert "10" in cells[1]["source"]
    assert cells[2]["outputs"][0]["text"] == "60\n"
