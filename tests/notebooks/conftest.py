"""Notebooks written in a line or two, and runs of them that need no kernel."""

import json

import pytest

from chalklab.notebooks.judging import judge
from chalklab.notebooks.reading import code_cells, parse_notebook
from chalklab.notebooks.volatile import steady_run


def output(shown):
    """Text is printed, a dictionary of MIME types is displayed, and an exception is raised."""
    if isinstance(shown, str):
        return {"output_type": "stream", "name": "stdout", "text": shown}
    if isinstance(shown, BaseException):
        name = type(shown).__name__
        return {"output_type": "error", "ename": name, "evalue": str(shown), "traceback": []}
    return shown if "output_type" in shown else {"output_type": "display_data", "data": shown}


def content(*cells):
    """A string is Markdown, and a tuple is some code followed by its stored outputs."""
    made = [
        {"cell_type": "markdown", "source": cell, "metadata": {}}
        if isinstance(cell, str)
        else {
            "cell_type": "code",
            "source": cell[0],
            "metadata": {"tags": ["parameters"]} if "# parameters" in cell[0] else {},
            "execution_count": 1,
            "outputs": [output(each) for each in cell[1:]],
        }
        for cell in cells
    ]
    return json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


@pytest.fixture(scope="session")
def write_notebook():
    def write(path, *cells):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(*cells))
        return path

    return write


@pytest.fixture
def judged(tmp_path):
    """Each run has what every code cell gave: an output, a list of them, or a whole record."""

    def record(given):
        given = given if isinstance(given, dict) and "outputs" in given else {"outputs": given}
        shown = given["outputs"] if isinstance(given["outputs"], list) else [given["outputs"]]
        return given | {"outputs": [output(each) for each in shown]}

    def findings(cells, *runs):
        notebook = parse_notebook(content(*cells))
        sources = [cell["source"] for cell in code_cells(notebook)]
        runs = [steady_run([record(each) for each in run], sources, [tmp_path]) for run in runs]
        return {each.cell: each for each in judge(notebook, runs)}

    return findings
