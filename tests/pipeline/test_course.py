"""A folder of notebooks as a course: what is copied, what reruns, and what fails."""

import json
import sys

import pytest
import yaml

from chalklab.cli import main
from chalklab.errors import ChalklabError
from chalklab.files import digest_path, files_below
from chalklab.notebooks.reading import parse_notebook
from chalklab.pipeline.layout import lecture_name
from chalklab.pipeline.notebook_parameters import changed_parameters, parameters_of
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
