"""Running each student's code in a process and a folder of its own, within limits.

This guards against accidents, and is no sandbox: the code has the user's permissions.
"""

import json
import multiprocessing
import multiprocessing.resource_tracker
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from chalklab.book.grading.answer import STEP_NAMES, Failure
from chalklab.book.grading.grader import Stopped
from chalklab.book.grading.worker import Setup, end_descendants, serve
from chalklab.data.file_tree import Name
from chalklab.parallel import thread_count
from chalklab.processes import ProcessFamily, process_family

START_SECONDS = 120  # for Python to start and import NumPy, which is not the student's time
_POLL_SECONDS = 0.1
_SHOWN_OUTPUT = 2000  # bytes
_ENVIRONMENT = {
    "MPLBACKEND": "agg",  # `plt.show()` must not wait for a window to close
    "OMP_NUM_THREADS": "1",  # each submission has one core
    "PIP_NO_INDEX": "1",  # an installation would change what other submissions import
    "PYTHONHASHSEED": "0",  # the order of a set must not change a mark
    "PYTHONSAFEPATH": "1",  # the working directory may hold a student's random.py
}
# multiprocessing reads an exit status only once, and starting a process reads those of all others.
_PROCESS_TABLE = threading.Lock()


@dataclass(frozen=True)
class Limits:
    """Time and output are for each call, and for each top-level statement."""

    seconds: float = 20
    memory: int = 2 * 10**9
    output: int = 10 * 10**6

    def workers(self) -> int:
        return max(1, min(thread_count(), psutil.virtual_memory().available // self.memory))


class Worker:
    """Forwards each step to `serve` in the student's process, and enforces the limits."""

    def __init__(self, launcher: "Launcher", setup: Setup) -> None:
        self._limits, self._cancelled, self._setup = launcher.limits, launcher.cancelled, setup
        self._pipe, theirs = launcher.context.Pipe()
        self._process = launcher.context.Process(target=serve, args=(theirs, setup))
        self._output = setup.output.open("a+b")  # kept open, as the code may delete it
        with _PROCESS_TABLE, theirs:
            self._process.start()
        self.is_running = True

    def ask(self, step: str, *arguments: Any, subject: str = "") -> Any:
        """Return a step's result. `subject` is what a message calls the step."""
        seconds = START_SECONDS if step == "start" else self._limits.seconds
        deadline, printed = time.monotonic() + seconds, self._output.seek(0, os.SEEK_END)
        try:
            self._pipe.send((step, *arguments))
            while not self._pipe.poll(_POLL_SECONDS):
                self._check_output(printed)
                self._check_process(deadline)
            failure, result = json.loads(self._pipe.recv_bytes())
            self._check_output(printed)
        except (EOFError, OSError, Stopped) as error:
            problem = error if isinstance(error, Stopped) else self._exit_message()
            self._end()
            raise Stopped(f"{subject or STEP_NAMES.get(step, step)} {problem}") from None
        if failure:
            raise Failure(f"{subject} raised {failure}" if subject else failure)
        return result

    def output(self) -> str:
        """Return the end of what was printed."""
        self._output.seek(start := max(0, self._output.seek(0, os.SEEK_END) - _SHOWN_OUTPUT))
        return ("…" if start else "") + self._output.read(_SHOWN_OUTPUT).decode(errors="replace")

    def close(self) -> None:
        self._end()
        self._output.close()

    def _end(self) -> None:
        if self.is_running:
            self.is_running = False
            end_descendants(self._process.pid, self._setup.family)
            with _PROCESS_TABLE:
                self._process.kill()
                self._process.join()
                self._process.close()
            self._pipe.close()

    def _check_output(self, before: int) -> None:
        if self._output.seek(0, os.SEEK_END) - before > self._limits.output:
            raise Stopped(
                f"printed more than the output limit of {self._limits.output / 1e6:g} MB."
            )

    def _check_process(self, deadline: float) -> None:
        with _PROCESS_TABLE:  # a child may keep the pipe open
            if self._cancelled.is_set() or not (self._process.is_alive() or self._pipe.poll()):
                raise EOFError
        if _memory_of(self._process.pid) > self._limits.memory:
            raise Stopped(f"used more than the memory limit of {self._limits.memory / 1e9:g} GB.")
        if time.monotonic() > deadline:
            raise Stopped(
                f"did not finish within the time limit of {self._limits.seconds:g} seconds. "
                "Look for a loop that never ends, or allow more with --timeout."
            )

    def _exit_message(self) -> str:
        with _PROCESS_TABLE:
            self._process.join(_POLL_SECONDS)
            return f"ended Python, with status {self._process.exitcode}."


@dataclass
class Launcher:
    context: Any
    limits: Limits
    seed: int
    imports: list[Path]
    cancelled: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        here = Path.cwd()  # which may hold the whole class's files
        self._library_path = [each for each in sys.path if Path(each).resolve() != here]

    @contextmanager
    def worker(self, folder: Path) -> Iterator[Worker]:
        """Yield a process that works in one of the user's folders."""
        with _scratch_folder() as scratch, self._started(scratch, folder, [folder]) as worker:
            yield worker

    @contextmanager
    def worker_in_copy(self, files: Mapping[Name, bytes], inner: Name) -> Iterator[Worker]:
        """Yield a process that works among copies of `files`, in their folder `inner`."""
        with _scratch_folder() as scratch:
            root = scratch / "submission"
            for name, content in files.items():
                with suppress(OSError):  # a name that this system cannot have
                    root.joinpath(*name[:-1]).mkdir(parents=True, exist_ok=True)
                    root.joinpath(*name).write_bytes(content)
            folder = root.joinpath(*inner)
            with self._started(scratch, folder, [folder, root]) as worker:
                yield worker

    @contextmanager
    def _started(self, scratch: Path, folder: Path, own: list[Path]) -> Iterator[Worker]:
        if self.cancelled.is_set():
            raise Stopped("Marking was interrupted.")
        imports, seconds = [*own, *self.imports], self.limits.seconds
        setup = Setup(
            scratch, folder, imports, self._library_path, seconds, self.seed, ProcessFamily()
        )
        worker = Worker(self, setup)
        try:
            worker.ask("start", subject="Starting")
            yield worker
        finally:
            worker.close()


@contextmanager
def launching(
    limits: Limits, seed: int, imports: list[Path], preloaded: Sequence[str] = ()
) -> Iterator[Launcher]:
    """On Linux, each process is a fork of one that has loaded `preloaded` and run nothing else."""
    context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    with ExitStack() as stack:
        stack.enter_context(_environment(_ENVIRONMENT | _matplotlib_cache()))
        if sys.platform != "win32":  # so that this helper of multiprocessing is not in the family
            multiprocessing.resource_tracker.ensure_running()
        # A fork shows the environment that its server started with, so the server is marked too.
        stack.enter_context(_environment(stack.enter_context(process_family()).environment))
        if sys.platform == "linux":
            context.set_forkserver_preload([serve.__module__, *preloaded])
        yield Launcher(context, limits, seed, imports)


def _matplotlib_cache() -> dict[str, str]:
    """In a new home folder, matplotlib would search the fonts again for each submission."""
    import matplotlib

    return {"MPLCONFIGDIR": matplotlib.get_cachedir()}


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="chalklab-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def _memory_of(pid: int) -> int:
    """Return the resident bytes of a process and its descendants."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total
