"""`chalklab.check`: rerun some notebooks, and say whether they still give what they printed."""

import html
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalklab.errors import ChalklabError
from chalklab.files import write_json, write_text
from chalklab.notebooks.checking import CheckedNotebook, check_notebooks, notebooks_at
from chalklab.notebooks.rerunning import DEFAULT_BUDGET
from chalklab.notebooks.runner import DEFAULT_TIMEOUT, Runner
from chalklab.pipeline.output_folder import check_folder, replacing_folder
from chalklab.report.notebook_check import check_page
from chalklab.report.notebook_summary import check_summary
from chalklab.rules import NONE, NOT_NEGATIVE, POSITIVE, whole
from chalklab.rules import check as check_setting

REPORT = "report.html"
PathLike = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class NotebookCheck:
    """The notebooks of one check, worst first."""

    notebooks: list[CheckedNotebook]

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.notebooks)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """A record for each cell with a verdict, as in check.json."""
        return [
            {"notebook": checked.name} | each.to_plain()
            for checked in self.notebooks
            for each in checked.findings
        ]

    def save(self, folder: PathLike) -> None:
        """Write report.html and check.json."""
        check_folder(Path(folder))
        notebooks = [
            {"notebook": each.name, "status": each.status, "runs": each.runs}
            for each in self.notebooks
        ]
        content = {"passed": self.passed, "notebooks": notebooks, "findings": self.findings}
        with replacing_folder(Path(folder)) as scratch:
            write_json(scratch / "check.json", content)
            write_text(scratch / REPORT, check_page(self.notebooks))

    def __bool__(self) -> bool:
        return self.passed  # or `assert chalklab.check(...)` could never fail

    def __repr__(self) -> str:
        return check_summary(self.notebooks)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles stay out of the notebook's.
        page, style = (
            html.escape(check_page(self.notebooks)),
            "width: 100%; height: 48rem; border: 0",
        )
        return f'<div><iframe sandbox srcdoc="{page}" style="{style}"></iframe></div>'


def check(
    *paths: PathLike | list[PathLike],
    kernel: PathLike | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    budget: float = DEFAULT_BUDGET,
    jobs: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> NotebookCheck:
    """Run notebooks, or all those in some folders, and compare each with what it stored.

    This runs their code, in a copy of their folder. `kernel` is a Jupyter kernel's name or a
    Python environment. `timeout` limits a cell and `budget` a notebook's replications, in seconds.
    """
    check_setting("timeout", timeout, POSITIVE)
    check_setting("budget", budget, NOT_NEGATIVE)
    check_setting("jobs", jobs, whole(1) | NONE)
    check_setting("seed", seed, whole(0))
    given = [
        each for path in paths for each in (path if isinstance(path, list | tuple) else [path])
    ]
    if not (found := notebooks_at([Path(each).expanduser() for each in given])):
        raise ChalklabError("Name a notebook, or a folder of them.")
    side_by_side = len(found) > 1 and jobs != 1
    with Runner(os.fspath(kernel or ""), timeout, jobs, one_thread=side_by_side) as runner:
        checked = check_notebooks(found, runner, seed=seed, budget=budget, progress=progress)
    return NotebookCheck(checked)
