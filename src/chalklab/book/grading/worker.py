"""A student's process: it runs the submitted code, and finds the answers in it."""

import __future__

import ast
import builtins
import faulthandler
import inspect
import json
import linecache
import multiprocessing
import os
import random
import shlex
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import psutil

from chalklab.book.grading.answer import Failure, StudentAnswer, describe_error
from chalklab.errors import suggestion
from chalklab.processes import ProcessFamily

MODULE = "submission"  # the name under which a student's file or notebook runs
MARKING = "CHALKLAB_MARKING"  # set in a student's process, where `chalklab.grade` does nothing
_LARGEST_FILE = 2**30  # that a submission may write


@dataclass(frozen=True)
class Setup:
    scratch: Path  # a private folder, which holds the output
    folder: Path  # the working directory
    imports: list[Path]  # the folders whose code is the student's own, or the course's
    library_path: list[str]
    seconds: float
    seed: int
    family: ProcessFamily

    @property
    def output(self) -> Path:
        return self.scratch / "output.txt"


class Definition(NamedTuple):
    """A class or function that could be the answer."""

    name: str
    is_imported: bool  # from outside the submission


def serve(pipe: Any, setup: Setup) -> None:
    """Answer each request with JSON, as a reply must not run code in the grader."""
    _isolate(setup)
    session, pid = _Session(setup), os.getpid()
    while True:
        try:
            step, *arguments = pipe.recv()
        except (EOFError, OSError):
            return _end_with_grader(setup)
        # In case the grader is gone, and the code holds the lock that `_end_with_grader` needs.
        faulthandler.dump_traceback_later(setup.seconds + 30, exit=True, file=2)
        try:
            reply: tuple[str | None, Any] = None, session.ask(step, *arguments)
        except Failure as failure:
            reply = str(failure), None
        except BaseException as error:
            reply = describe_error(error), None
        if os.getpid() != pid:  # the student's code forked
            os._exit(0)
        faulthandler.cancel_dump_traceback_later()
        pipe.send_bytes(json.dumps(reply).encode())


def end_descendants(pid: int, family: ProcessFamily) -> None:
    """Kill what a student's process started. Forks have its group, and programs its variables."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    family.end()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _isolate(setup: Setup) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the grader ends this process
    if sys.platform != "win32":
        import resource

        os.setsid()
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))
    threading.Thread(target=_end_with_grader, args=[setup], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with setup.output.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    options: dict[str, Any] = {"encoding": "utf-8", "errors": "replace", "closefd": False}
    sys.stdout = sys.stderr = os.fdopen(1, "w", buffering=1, newline="\n", **options)
    os.chdir(setup.folder)
    os.environ.update(setup.family.environment | {MARKING: "1"})
    if setup.folder.is_relative_to(setup.scratch):
        private = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP")
        os.environ.update(dict.fromkeys(private, str(setup.scratch)))
        tempfile.tempdir = str(setup.scratch)
    else:  # cached bytecode would miss an edit made within the same second
        sys.dont_write_bytecode = True
    sys.path[:] = [*map(str, setup.imports), *setup.library_path]
    sys.argv[:] = [MODULE]
    multiprocessing.set_start_method(None, force=True)  # the default, as the student had
    random.seed(setup.seed)
    np.random.seed(setup.seed % 2**32)  # noqa: NPY002 (the generator that students use)


def _end_with_grader(setup: Setup) -> None:
    if grader := multiprocessing.parent_process():
        grader.join()
        shutil.rmtree(setup.scratch, ignore_errors=True)
        end_descendants(os.getpid(), setup.family)
        os._exit(1)


class _Session:
    """Runs a program a statement at a time, and then tries one answer after another."""

    def __init__(self, setup: Setup) -> None:
        self._folders = tuple(f"{folder}{os.sep}" for folder in setup.imports)
        self._labels: set[str] = set()  # the files and cells that were compiled
        self._statements: list[Any] = []
        self._flags = 0
        self._definitions: dict[Definition, Any] = {}
        self._namespace = vars(sys.modules.setdefault(MODULE, ModuleType(MODULE)))
        self._namespace["__file__"] = str(setup.folder / f"{MODULE}.py")
        vars(builtins).update(get_ipython=lambda: _Magics(self._execute), display=print)

    def ask(self, step: str, *arguments: Any) -> Any:
        steps: dict[str, Callable[..., Any]] = {
            "start": lambda: None,
            "parse": self._parse,
            "run": self._run,
            "import": self._import,
            "definitions": self._possible_answers,
            "choose": self._choose,
        }
        return steps[step](*arguments) if step in steps else self._answer.ask(step, *arguments)

    def _parse(self, source: str, label: str) -> int:
        """Take up a file or a cell, and return its number of statements."""
        self._labels.add(label)
        linecache.cache[label] = len(source), None, source.splitlines(keepends=True), label
        self._label, self._statements = label, ast.parse(source, label).body
        return len(self._statements)

    def _run(self, place: int) -> None:
        statement = ast.Module([self._statements[place]], type_ignores=[])
        code = compile(statement, self._label, "exec", self._flags, dont_inherit=True)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        try:
            exec(code, self._namespace)
        finally:
            self._note_definitions()

    def _execute(self, source: str, label: str) -> None:
        exec(compile(source, label, "exec"), self._namespace)

    def _note_definitions(self) -> None:
        """Keep them now, since a later `cost = cost(theta, X, y)` or import takes the name."""
        for name, value in list(self._namespace.items()):
            if callable(value) and not name.startswith("__"):
                definition = Definition(name, not self._is_defined_here(value))
                if self._definitions.get(definition) is not value:
                    self._definitions.pop(definition, None)  # the latest comes last
                    self._definitions[definition] = value

    def _is_defined_here(self, value: Any) -> bool:
        module = sys.modules.get(str(getattr(value, "__module__", None)))
        return self._is_own(str(getattr(module, "__file__", None)))

    def _is_own(self, file: str) -> bool:
        is_in_folders = file.startswith(self._folders) and "-packages" not in file
        return is_in_folders or file in self._labels

    def _possible_answers(self, arguments: int | None) -> list[Definition]:
        """Return the functions that take so many arguments, or else the estimators' classes."""
        return [
            definition
            for definition, value in self._definitions.items()
            if (_is_estimator(value) if arguments is None else _takes(value, arguments))
        ]

    def _choose(self, name: str, is_imported: bool) -> None:
        """First put back any helper whose name a later cell took, as in `h = 0.02`."""
        for each, value in self._definitions.items():
            if not each.is_imported and not callable(self._namespace.get(each.name)):
                self._namespace[each.name] = value
        self._answer = StudentAnswer(self._definitions[Definition(name, is_imported)], self._is_own)

    def _import(self, target: str, is_function: bool) -> str | None:
        """Choose `module.name`. Return a message if there is no such thing."""
        name, _, attribute = target.rpartition(".")
        try:
            module = import_module(name)
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                return f"There is no file {target}, and no module {name} in this folder."
            raise Failure(f"Importing the module raised {describe_error(error)}") from None
        fitting = {
            key: value
            for key, value in vars(module).items()
            if callable(value) and isinstance(value, type) != is_function
        }
        if attribute not in fitting:
            hint = suggestion(attribute, list(fitting)) if fitting else ""
            kind = "function" if is_function else "class"
            return f"{name} has no {kind} {attribute}. {hint}".strip()
        self._answer = StudentAnswer(fitting[attribute])
        return None


class _Magics:
    """Stands in for IPython. It runs no shell command: `!pip install` would change other marks."""

    def __init__(self, execute: Callable[[str, str], None]) -> None:
        self._execute = execute

    def run_line_magic(self, name: str, line: str) -> None:
        if name == "time":
            self._execute(line, "<%time>")
        elif name == "pylab":
            self._execute("import numpy, matplotlib, pylab; from pylab import *", "<%pylab>")
        elif name == "run":
            words = shlex.split(line.replace("\\", "/"))  # as written on Windows
            script = Path(next(word for word in words if word[0] != "-")).resolve()
            self._execute(
                script.with_suffix(script.suffix or ".py").read_text("utf-8"), str(script)
            )

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None


def _is_estimator(value: Any) -> bool:
    return isinstance(value, type) and (hasattr(value, "fit") or hasattr(value, "predict"))


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return not isinstance(function, type)
