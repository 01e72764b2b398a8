"""Calling a student's class or function in this process, and watching whose code it runs."""

import inspect
import json
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

import chalklab
from chalklab.errors import one_line

METHODS = ("fit", "predict", "predict_proba")
STEP_NAMES = {
    "import": "Importing the module",
    "describe": "Inspecting the answer",
    "construct": "The constructor",
    "call": "The function",
}
_LONGEST_MESSAGE = 500  # characters

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *chalklab.__path__)
_LIBRARY_NAMES = {"sklearn": "scikit-learn", "chalklab": "Chalklab"}
# The parts of those libraries that solve no exercise, so that an answer may use them.
_TOOLS = (
    *("sklearn._", "sklearn.base", "sklearn.callback", "sklearn.datasets", "sklearn.exceptions"),
    *("sklearn.externals", "sklearn.model_selection", "sklearn.preprocessing", "sklearn.utils"),
    *("sklearn.compose", "sklearn.feature_extraction", "sklearn.impute", "sklearn.pipeline"),
    *("chalklab.book", "chalklab.errors", "chalklab.lazy"),
)
_MODEL_TOOLS = (*_TOOLS, "sklearn.metrics")  # a loss answers a function exercise, but fits no model


class Failure(Exception):
    """What is wrong with a student's answer, in words for the student."""


class StudentAnswer:
    """A class or a function. Every reply is plain lists and numbers.

    `is_own` tells whether a file of code belongs to the submission.
    """

    def __init__(self, answer: Any, is_own: Callable[[str], bool] = lambda file: True) -> None:
        self._answer, self._is_own = answer, is_own
        self._name = getattr(answer, "__name__", "The function")
        self._tools = _MODEL_TOOLS if isinstance(answer, type) else _TOOLS
        self._seen: set[Any] = set()  # code that has been judged
        self._borrowed = ""

    def ask(self, step: str, *arguments: Any) -> Any:
        """Do a step: "describe"; then "call", or "construct" and `METHODS`; then "borrowed"."""
        try:
            return json.loads(json.dumps(self._do(step, *arguments), default=_plain))
        except Failure:
            raise
        except (Exception, SystemExit) as error:
            name = self._name if step == "call" else STEP_NAMES.get(step, step)
            raise Failure(f"{name} raised {describe_error(error)}") from None

    def _do(self, step: str, *arguments: Any) -> Any:
        if step == "describe":  # the parameters' names, and the attributes'
            parameters = inspect.signature(self._answer).parameters.values()
            named = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
            return ["**" if p.kind is p.VAR_KEYWORD else p.name for p in named], dir(self._answer)
        if step == "borrowed":
            return self._borrowed
        copies = deepcopy(arguments)
        with self._watching():
            if step == "construct":
                self._model = self._answer(**copies[0])
                return None
            if step == "call":
                step, result = self._name, self._answer(*copies[0], **copies[1])
            else:
                result = getattr(self._model, step)(*copies)
        if step == "fit":
            return getattr(self._model, "classes_", None)
        if result is None:
            raise Failure(f"{step} returned None. Is a `return` missing?")
        return result

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """An import proves nothing, as a student may compare results. So watch what runs."""
        previous = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(previous)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        if self._borrowed or frame.f_code in self._seen:
            return
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        library, _, part = module.partition(".")
        if library in _LIBRARY_NAMES and part and not module.startswith(self._tools):
            if _is_importing(frame):
                return
            function = frame.f_code.co_qualname
            self._borrowed = f"It calls {_LIBRARY_NAMES[library]}'s {function}."
        elif file == "<string>" and frame.f_code.co_name in (*METHODS, self._name):
            if not self._is_own(file):
                self._borrowed = "It runs code that is not in the submission."
        elif not _is_library(file) and not self._is_own(file):
            self._borrowed = f"It runs code from {Path(file).name}, which is not in the submission."
        self._seen.add(frame.f_code)


def describe_error(error: BaseException) -> str:
    """Return an error's first line, and the last line of the student's code that led to it."""
    problem = (one_line(error) if str(error).strip() else type(error).__name__)[:_LONGEST_MESSAGE]
    problem = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in problem)
    places = [(f.filename, f.lineno, f.line) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        problem = f"{type(error).__name__}: {error.msg}"
        places.append((error.filename, error.lineno, error.text))
    for file, number, line in reversed(places):
        if not _is_library(file):
            place = f"{Path(file).name}, line {number}" if "ipykernel" not in file else "In"
            return f"{problem}\n  {place}: {(line or '').strip()[:_LONGEST_MESSAGE]}"
    return problem


def _is_library(file: str) -> bool:
    return file.startswith(("<", *_LIBRARY_FOLDERS)) or "-packages" in file


def _is_importing(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not StudentAnswer.ask.__code__:
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False


def _plain(value: Any) -> Any:
    if isinstance(value, Iterator):
        return list(value)
    if isinstance(value, np.longdouble):  # whose `tolist` gives itself
        return float(value)
    return np.asarray(value).tolist() if hasattr(value, "__array__") else repr(value)
