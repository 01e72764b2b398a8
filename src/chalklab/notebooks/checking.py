"""Checking many notebooks at once, so that a fault in one leaves the others to finish."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from chalklab.claims.statuses import CELL_STATUSES, ERROR, FAILING, NOT_CHECKED
from chalklab.errors import ChalklabError, one_line
from chalklab.notebooks.findings import Finding
from chalklab.notebooks.judging import judge
from chalklab.notebooks.reading import Notebook, code_cells, find_notebooks, read_notebook
from chalklab.notebooks.rerunning import rerun
from chalklab.notebooks.runner import Runner
from chalklab.notebooks.runs import with_outputs

MAX_NOTEBOOKS = 5_000


@dataclass(frozen=True)
class CheckedNotebook:
    name: str
    findings: list[Finding]
    stored: Notebook = field(default_factory=dict, repr=False)
    executed: Notebook = field(default_factory=dict, repr=False)
    runs: int = 0

    @property
    def counts(self) -> dict[str, int]:
        """How many findings have each status, worst first."""
        found = Counter(each.status for each in self.findings)
        return {status: found[status] for status in CELL_STATUSES if found[status]}

    @property
    def status(self) -> str:
        """The worst status, except that a figure does not make a whole notebook `not checked`."""
        return next((status for status in self.counts if status != NOT_CHECKED), NOT_CHECKED)

    @property
    def passed(self) -> bool:
        return self.status not in FAILING


def notebooks_at(paths: Sequence[Path]) -> list[Path]:
    """Return the named notebooks and those in the named folders, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise ChalklabError(f"There is no file or folder {path}.")
        if not path.is_dir() and path.suffix.lower() != ".ipynb":
            raise ChalklabError(f"{path} is not a notebook. Name an .ipynb file, or a folder.")
        if not (inside := find_notebooks(path) if path.is_dir() else [path]):
            raise ChalklabError(f"There is no notebook in {path}.")
        for each in inside:
            found.setdefault(each.parent.resolve() / each.name, each)
    if len(found) > MAX_NOTEBOOKS:
        raise ChalklabError(f"There are {len(found):,} notebooks. The limit is {MAX_NOTEBOOKS:,}.")
    return list(found.values())


def check_notebooks(
    paths: Sequence[Path],
    runner: Runner,
    *,
    seed: int,
    budget: float,
    progress: Callable[[int, int], object],
) -> list[CheckedNotebook]:
    """Return the notebooks worst first. `progress` is told how many are done, and of how many."""
    pool = ThreadPoolExecutor(runner.jobs + 1)  # one more, to keep the cores busy while it judges
    try:
        # A large notebook tends to be slow, and should not be left to run alone at the end.
        ordered = sorted(paths, key=lambda path: path.exists() and -path.stat().st_size)
        futures = [pool.submit(_check, path, runner, seed, budget) for path in ordered]
        while waiting := wait(futures, timeout=0.25).not_done:  # or Windows would ignore Ctrl-C
            progress(len(futures) - len(waiting), len(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return sorted((each.result() for each in futures), key=_rank)


def _check(path: Path, runner: Runner, seed: int, budget: float) -> CheckedNotebook:
    name = path.as_posix().encode(errors="replace").decode()
    try:
        notebook = read_notebook(path)
        runs = rerun(notebook, path.parent, runner, seed=seed, budget=budget)
        findings = judge(notebook, runs)
    except Exception as error:
        return CheckedNotebook(name, [Finding(None, ERROR, one_line(error), kind="not run")])
    if not findings:
        has_code = any(cell["source"].strip() for cell in code_cells(notebook))
        reason = "It runs, and has no outputs to compare." if has_code else "It has no code."
        findings = [Finding(None, NOT_CHECKED, reason)]
    return CheckedNotebook(name, findings, notebook, with_outputs(notebook, runs[0]), len(runs))


def _rank(checked: CheckedNotebook) -> tuple[int, int, str]:
    failing = sum(count for status, count in checked.counts.items() if status in FAILING)
    return CELL_STATUSES.index(checked.status), -failing, checked.name
