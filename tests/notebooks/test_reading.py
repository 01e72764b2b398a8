import json

import nbformat
import pytest

from chalklab.errors import ChalklabError
from chalklab.notebooks import reading
from chalklab.notebooks.reading import find_notebooks, parse_notebook, read_notebook

CELL = nbformat.v4.new_code_cell(
    "print('żółw')\n1", outputs=[nbformat.v4.new_output("stream", text="żółw\n")]
)
NOTEBOOK = nbformat.v4.new_notebook(cells=[CELL])
TEXT = nbformat.writes(NOTEBOOK)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").replace("\\n", "\\r\\n").encode(),
        nbformat.writes(nbformat.reads(TEXT, 4), version=3).encode(),
    ],
)
def test_a_notebook_reads_the_same_however_it_was_saved(content):
    [cell] = parse_notebook(content)["cells"]
    assert (cell["source"], cell["outputs"]) == (CELL.source, CELL.outputs)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (TEXT.encode()[:90], "cut off at line"),
        (TEXT.replace("\n", "\n<<<<<<< HEAD\n", 1).encode(), "git conflict"),
        (b"<!DOCTYPE html>", "web page"),
        (TEXT.encode("cp1250"), "not UTF-8"),
        (b"[1, 2]", "cells are missing"),
        (b'{"name": "x"}', "cells are missing"),
        (json.dumps({"cells": [{"cell_type": "code", "outputs": [3]}]}).encode(), "damaged"),
        (json.dumps({"cells": [{"cell_type": "Code"}]}).encode(), "unknown type 'Code'"),
        (json.dumps({"cells": [{"cell_type": "raw"}] * 10_001}).encode(), "10,000 cells"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_damaged_file_gets_its_cause(tmp_path, content, message):
    (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(ChalklabError, match=f"a.ipynb cannot be read: .*{message}"):
        read_notebook(tmp_path / "a.ipynb")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    (tmp_path / "a.ipynb").write_text(TEXT, "utf-8")
    with pytest.raises(ChalklabError, match="larger than"):
        read_notebook(tmp_path / "a.ipynb")


def test_checkpoints_and_environments_are_not_searched(tmp_path):
    names = ["a.ipynb", "b/c.ipynb", "._a.ipynb", ".ipynb_checkpoints/a.ipynb", "env/d.ipynb"]
    for name in [*names, "env/pyvenv.cfg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_notebooks(tmp_path) == [tmp_path / name for name in names[:2]]
