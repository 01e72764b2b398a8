"""Running notebooks side by side, each in a scratch copy, and leaving nothing behind."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from chalklab.errors import ChalklabError
from chalklab.notebooks.kernels import Execution, KernelStartError, named_kernel, own_kernel
from chalklab.notebooks.reading import Notebook, code_cells, tags
from chalklab.notebooks.runs import NotebookRun, is_skipped
from chalklab.notebooks.scratch import ScratchCopy, base_of, redirected
from chalklab.notebooks.volatile import steady_run
from chalklab.processes import ProcessFamily

DEFAULT_TIMEOUT = 300.0
MAX_RESTARTS = 3
_DEPTH = "CHALKLAB_CHECK_DEPTH"  # how many checks a kernel is inside
_THREAD_SETTINGS = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]


@dataclass(frozen=True)
class RunRequest:
    notebook: Notebook
    folder: Path
    files: list[Path]
    seed: int
    parameters: Mapping[str, Any] = field(default_factory=dict)
    keep: Path | None = None  # where to put the files that the run writes in its folder
    replicating: int = 0  # a replication runs only this many code cells
    hastened: bool = False  # with clocks that jump, to show which numbers are timings
    without: frozenset[int] = frozenset()  # code cells that are known to end the kernel


class Runner:
    """Up to `jobs` kernels at a time. With `one_thread`, each keeps its libraries to one core."""

    def __init__(
        self,
        kernel: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        jobs: int | None = None,
        *,
        one_thread: bool = False,
    ) -> None:
        depth = int(os.environ.get(_DEPTH, "0"))
        if depth > 1:
            raise ChalklabError("A notebook that is being checked seems to check itself.")
        self.jobs, self._timeout = jobs or _cores(), timeout
        self._kernel = named_kernel(kernel) if kernel else None
        self._environment = {k: os.environ.get(k, "1") for k in _THREAD_SETTINGS if one_thread}
        self._environment[_DEPTH] = str(depth + 1)
        self._pool = ThreadPoolExecutor(self.jobs)
        self._scratch = tempfile.TemporaryDirectory(prefix="chalklab-", ignore_cleanup_errors=True)
        self._lock = threading.Lock()
        self._free: list[ScratchCopy] = []
        self._pending: set[Future[NotebookRun]] = set()
        self._families: set[ProcessFamily] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        while pending := [each for each in self._pending.copy() if not each.done()]:
            with suppress(KeyboardInterrupt):  # a second Ctrl-C would leave the kernels running
                for family in self._families.copy():  # again and again, as one may be starting
                    family.end()
                wait(pending, timeout=0.1)
        self._scratch.cleanup()

    def submit(self, request: RunRequest) -> Future[NotebookRun]:
        with self._lock:
            if self._closed:
                raise CancelledError
            self._pending.add(future := self._pool.submit(self._run, request))
        future.add_done_callback(self._pending.discard)
        return future

    def _run(self, request: RunRequest) -> NotebookRun:
        """After a cell that ends its kernel, start again without it, for the sake of the rest."""
        cells = code_cells(request.notebook)[: request.replicating or None]
        sources = ["" if is_skipped(cell) else cell["source"] for cell in cells]
        tagged = [index for index, cell in enumerate(cells) if "parameters" in tags(cell)]
        if request.parameters and not tagged:
            raise ChalklabError("It has no cell tagged `parameters`.")
        execution = Execution(
            sources,
            self._kernel or own_kernel(request.notebook),
            request.seed,
            self._timeout,
            replicating=bool(request.replicating),
            hastened=request.hastened,
            parameters=dict.fromkeys(tagged, request.parameters),
            environment=self._environment,
        )
        stopped: dict[int, Any] = {}
        for _ in range(1 + MAX_RESTARTS):
            left_out = request.without.union(stopped)
            kept = ["" if index in left_out else each for index, each in enumerate(sources)]
            run = self._run_once(replace(execution, sources=kept), request)
            if "stopped" in run[-1]:
                stopped[len(run) - 1] = run[-1]
            if not "".join(kept[len(run) :]).strip():
                break
        run += [{"outputs": [], "unreached": True} for _ in sources[len(run) :]]
        return [stopped.get(index, record) for index, record in enumerate(run)]

    def _run_once(self, execution: Execution, request: RunRequest) -> NotebookRun:
        with self._copy(request.files) as copy:
            working = copy.fill(request.folder, request.files)
            moved = [redirected(each, request.folder, working) for each in execution.sources]
            try:
                run = self._execute(replace(execution, sources=moved), working)
            except KernelStartError:  # another program can take a port before the kernel does
                run = self._execute(replace(execution, sources=moved), working)
            for path in copy.written(working) if request.keep else []:
                target = Path(request.keep or "", path.relative_to(working))
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
        depth = len(request.folder.relative_to(base_of(request.folder)).parts)
        return steady_run(run, execution.sources, [working, *working.parents[:depth]])

    def _execute(self, execution: Execution, working: Path) -> NotebookRun:
        # Beside JupyterLab, nbformat builds a parser on import, three times slower on a deep stack.
        from chalklab.notebooks.execution import execute

        if self._closed:
            raise CancelledError
        self._families.add(family := ProcessFamily())
        try:
            return execute(execution, working, family)
        finally:
            self._families.discard(family)

    @contextmanager
    def _copy(self, files: list[Path]) -> Iterator[ScratchCopy]:
        """Lend a copy that is not in use, if possible one that has these files already."""
        with self._lock:
            self._free.sort(key=lambda copy: copy.files == files)
            if not self._free:
                root = tempfile.mkdtemp(prefix="", dir=self._scratch.name)
                self._free.append(ScratchCopy(Path(root).resolve()))
            copy = self._free.pop()
        try:
            yield copy
        finally:
            with self._lock:
                self._free.append(copy)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
