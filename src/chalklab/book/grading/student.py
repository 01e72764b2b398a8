"""Calling a student's class, which may raise, exit, crash or never return."""

import faulthandler
import inspect
import json
import multiprocessing
import os
import signal
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from chalklab.errors import one_line, suggestion

START_SECONDS = 120  # for Python to start and import NumPy, which is not the student's time
_STEPS = {"describe": "Importing the module", "construct": "The constructor"}


class Failure(Exception):
    """What is wrong with a student's class, in words for the student."""


class Student:
    """A class, or its import path, in this process. Every answer is plain lists and numbers."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def ask(self, step: str, *arguments: Any) -> Any:
        """Do a step: "describe", then "construct", "fit", "predict" or "predict_proba"."""
        try:
            return json.loads(json.dumps(self._do(step, *arguments), default=_plain))
        except Failure:
            raise
        except (Exception, SystemExit) as error:
            name, problem = _STEPS.get(step, step), one_line(error).rstrip(": ")
            raise Failure(f"{name} raised {problem}{_students_line(error)}") from None

    def _do(self, step: str, *arguments: Any) -> Any:
        if step == "describe":
            return self._describe()
        if step == "construct":
            self._model = self._target(**arguments[0])
            return None
        answer = getattr(self._model, step)(*(each.copy() for each in arguments))
        if step == "fit":
            return getattr(self._model, "classes_", None)
        if answer is None:
            raise Failure(f"{step} returned None. Is a `return` missing?")
        return answer

    def _describe(self) -> tuple[list[str], list[str]]:
        """Return the names of the constructor's parameters, and of the class's attributes."""
        if isinstance(self._target, str):
            self._target = _import_class(self._target)
        parameters = inspect.signature(self._target).parameters.values()
        named = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
        return ["**" if p.kind is p.VAR_KEYWORD else p.name for p in named], dir(self._target)


class _Remote(Student):
    """Forwards each call to `_serve` in another process."""

    def __init__(self, process: Any, pipe: Any, seconds: float) -> None:
        self._process, self._pipe, self._seconds = process, pipe, seconds

    def ask(self, step: str, *arguments: Any) -> Any:
        name = _STEPS.get(step, step)
        try:
            self._pipe.send((step, *arguments))
            if not self._pipe.poll(self._seconds):
                raise Failure(
                    f"{name} did not finish within the time limit of {self._seconds:g} seconds. "
                    "Look for a loop that never ends, or allow more with --timeout."
                )
            failure, answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(self._seconds)
            raise Failure(f"{name} ended Python, with status {self._process.exitcode}.") from None
        if failure:
            raise Failure(failure)
        return answer


@contextmanager
def isolated(target: str, folders: list[Path], seconds: float) -> Iterator[Student]:
    """Yield the class in a process of its own, where each call gets `seconds`."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, target, folders, seconds))
    process.start()
    theirs.close()
    try:
        _Remote(process, ours, START_SECONDS).ask("start")
        yield _Remote(process, ours, seconds)
    finally:
        process.kill()
        process.join()


def _serve(pipe: Any, target: str, folders: list[Path], seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the grader ends this process
    os.dup2(2, 1)  # keeps the student's prints out of the verdict
    sys.stdout = sys.stderr
    sys.path[:0] = map(str, folders)
    sys.dont_write_bytecode = True  # it would miss an edit made within the same second
    student = Student(target)
    while True:
        try:
            step, *arguments = pipe.recv()
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds + 30, exit=True)  # in case the grader dies
        try:
            pipe.send((None, None if step == "start" else student.ask(step, *arguments)))
        except Failure as failure:
            pipe.send((str(failure), None))
        faulthandler.cancel_dump_traceback_later()


def _import_class(target: str) -> Any:
    name, _, attribute = target.rpartition(".")
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise Failure(
                f"There is no module {name}. Run this in the folder of its file."
            ) from None
        raise
    if not isinstance(found := getattr(module, attribute, None), type):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        hint = suggestion(attribute, classes) if classes else ""
        raise Failure(f"{name} has no class {attribute}. {hint}".strip())
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, Iterator):
        return list(value)
    return np.asarray(value).tolist() if hasattr(value, "__array__") else repr(value)


def _students_line(error: BaseException) -> str:
    """Name the last line that is neither a library's nor the grader's."""
    libraries = ("<", __file__, *(sysconfig.get_path(each) for each in ("stdlib", "purelib")))
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename:
            return f"\n  {Path(frame.filename).name}, line {frame.lineno}: {frame.line}"
    return ""
