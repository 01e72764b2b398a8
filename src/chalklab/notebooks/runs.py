"""What a run of a notebook leaves: plain JSON, with one record for each code cell."""

from typing import NotRequired, TypedDict

from chalklab.notebooks.reading import Notebook, NotebookCell, Output, tags

# The last are nbval's, so that a course need not be edited to change tools.
_SKIPPING = {"skip-execution", "nbval-skip"}
_IGNORING = {"ignore-output", "nbval-ignore-output"}


class CellRecord(TypedDict):
    outputs: list[Output]
    line: NotRequired[int]  # where its error was raised, from 1
    draws: NotRequired[int]  # in a replication: a hash of what it drew from random generators
    stopped: NotRequired[str]  # why it ended its kernel; the others then ran without it
    unreached: NotRequired[bool]


NotebookRun = list[CellRecord]


def is_skipped(cell: NotebookCell) -> bool:
    return not _SKIPPING.isdisjoint(tags(cell)) or "# NBVAL_SKIP" in cell["source"]


def is_ignored(cell: NotebookCell) -> bool:
    return not _IGNORING.isdisjoint(tags(cell)) or "# NBVAL_IGNORE_OUTPUT" in cell["source"]


def error_of(outputs: list[Output]) -> Output | None:
    return next((each for each in outputs if each["output_type"] == "error"), None)


def with_outputs(notebook: Notebook, run: NotebookRun) -> Notebook:
    """Return a notebook with a run's outputs in place of the stored ones."""
    records = enumerate(run, 1)
    cells = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            count, record = next(records)
            cell = cell | {"outputs": record["outputs"], "execution_count": count}
        cells.append(cell)
    return notebook | {"cells": cells}
