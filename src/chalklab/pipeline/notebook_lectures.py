"""A notebook as a lecture: the prose of today beside the outputs of its last run.

Nothing here runs code, so an edit to prose reaches the check and the book alone.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from chalklab.claims.statuses import BLOCKED, CELL_STATUSES, CHANGED, FAILING
from chalklab.errors import ChalklabError
from chalklab.files import read_json
from chalklab.notebooks.judging import judge
from chalklab.notebooks.reading import Notebook, code_cells, read_notebook, tags
from chalklab.notebooks.runs import with_outputs
from chalklab.pipeline.lectures import NOTEBOOK
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import OUTPUTS


def lecture_notebook(project: Project, name: str) -> Notebook:
    try:
        return read_notebook(project.lectures / name / NOTEBOOK)
    except ChalklabError as error:
        raise ChalklabError(f"lectures/{name}/{error}") from None


def executed_notebook(project: Project, name: str) -> Notebook:
    """Return a lecture's notebook, with the pipeline's outputs in place of the stored ones."""
    outputs = read_json(project.results / name / OUTPUTS)
    notebook = with_outputs(lecture_notebook(project, name), outputs["runs"][0])
    changes = "".join(f"\n{key} = {value!r}" for key, value in outputs["parameters"].items())
    for cell in code_cells(notebook):
        if changes and "parameters" in tags(cell):
            cell["source"] = f"{cell['source'].rstrip()}\n\n# params.yaml{changes}"
    return notebook


def notebook_verdicts(project: Project, name: str) -> list[dict[str, Any]]:
    """Return a verdict for each cell that makes a claim or fails, with a claim's usual keys."""
    outputs = read_json(project.results / name / OUTPUTS)
    return [
        {
            "id": f"{name}.cell-{each['cell']}",
            "what": f"cell {each['cell']}",
            "published": [difference["stored"] for difference in each["differences"]] or None,
            "computed": [difference["today"] for difference in each["differences"]] or None,
        }
        | each
        for each in judged(lecture_notebook(project, name), outputs)
    ]


def notebooks_summary(notebooks: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    """Yield a line for each notebook, and under it one for each cell that fails on its own."""
    for name, verdicts in notebooks.items():
        counts = Counter(each["status"] for each in verdicts)
        found = [f"{counts[each]} {each}" for each in reversed(CELL_STATUSES) if counts[each]]
        yield f"{name}: {', '.join(found) or 'no stored output to check'}"
        for each in verdicts:
            if each["status"] in FAILING - {BLOCKED}:
                yield f"  FAILED cell {each['cell']} ({each['status']}): {each['reason']}"
    if any(each["status"] == CHANGED for verdicts in notebooks.values() for each in verdicts):
        yield "To accept a notebook's new values, run it in Jupyter and save it."


def judged(notebook: Notebook, outputs: dict[str, Any]) -> list[dict[str, Any]]:
    changes = ", ".join(f"{key} to {value!r}" for key, value in outputs["parameters"].items())
    unchecked = changes and f"params.yaml sets {changes}"
    return [each.to_plain() for each in judge(notebook, outputs["runs"], unchecked=unchecked)]
