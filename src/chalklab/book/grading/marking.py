"""Finding the answer in each submission and grading it, several submissions at a time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalklab.book.grading.answer import Failure
from chalklab.book.grading.answer_key import AnswerKey
from chalklab.book.grading.archives import portable_name, unpack
from chalklab.book.grading.grader import Stopped, grade, unmarked
from chalklab.book.grading.isolation import Launcher, Limits, Worker, launching
from chalklab.book.grading.mark import Mark
from chalklab.book.grading.programs import (
    Cell,
    Program,
    as_python,
    defines_answer,
    is_code,
    programs_in,
    readable_program,
)
from chalklab.book.grading.submissions import Classmates, Submission, is_installed
from chalklab.book.grading.worker import MODULE, Definition
from chalklab.data.file_tree import Name
from chalklab.errors import ChalklabError, one_line
from chalklab.processes import result_of
from chalklab.spelling import canonical_name

MAX_PROGRAMS = 10  # tried in one submission
MAX_RESTARTS = 10  # of one program, each after it broke a limit
MAX_NOTES = 5  # on statements that failed
_SAMPLE = 10  # submissions, whose imports tell which libraries to load once for all
_NUMBERED = re.compile(r"(?P<stem>.+?)(?:-\d+| ?\(\d+\))+(?P<suffix>\.\w+)")
_SLOW_LIBRARIES = ("pandas", "scipy", "matplotlib", "sklearn", "seaborn")


def mark_class(
    key: AnswerKey, submissions: list[Submission], limits: Limits, seed: int, imports: list[Path]
) -> Iterator[Mark]:
    """Yield each submission's mark, in order. `imports` are the folders of the course's code."""
    classmates, workers = Classmates(submissions, key), limits.workers()
    with launching(limits, seed, imports, _common_libraries(submissions)) as launcher:

        def mark(submission: Submission) -> Mark:
            try:
                return _mark_submission(key, submission, classmates, launcher)
            except (ValueError, RecursionError, MemoryError) as error:  # the others must go on
                return unmarked(key, f"It could not be marked. {one_line(error)}")

        with ThreadPoolExecutor(workers) as pool:
            try:
                yield from map(result_of, [pool.submit(mark, each) for each in submissions])
            finally:
                launcher.cancelled.set()
                pool.shutdown(cancel_futures=True)


def mark_import(
    key: AnswerKey, target: str, limits: Limits, seed: int, imports: list[Path]
) -> Mark:
    """Grade `module.name`, in the working directory."""
    with launching(limits, seed, imports) as launcher, launcher.worker(Path.cwd()) as worker:
        try:
            if absence := worker.ask("import", target, key.is_function):
                raise ChalklabError(absence)
            mark = grade(key, worker, target)
        except Failure as failure:
            mark = unmarked(key, str(failure))
        mark.answer, mark.output = target, worker.output()
    if target.partition(".")[0] in ("sklearn", "chalklab"):  # asked for by name
        mark.flag = ""
    return mark


def _mark_submission(
    key: AnswerKey, submission: Submission, classmates: Classmates, launcher: Launcher
) -> Mark:
    try:
        contents, damage = unpack(submission.files)
    except ChalklabError as error:
        return unmarked(key, str(error))
    programs, problem = programs_in(contents, submission.main, key)
    if not programs:
        return unmarked(key, problem or damage or "It holds no Python file or notebook.")
    for program in programs:
        for file, text in program.written.items():
            contents[*program.name[:-1], file] = text.encode()
    marks = []
    for program in programs[:MAX_PROGRAMS]:
        files = _under_original_names(contents, program) | contents
        marks.append(mark := _Attempt(key, program, files, launcher).best_mark())
        if mark.status == "passed":
            break
        if not mark.flag and (used := classmates.file_used_by(program, submission, {*files})):
            mark.flag = f"It imports or reads {used}, which is a classmate's."
    best = max(marks, key=_rank)
    best.files = sum(defines_answer(each.text, key) for each in programs if not each.written)
    return best


def _under_original_names(contents: dict[Name, bytes], program: Program) -> dict[Name, bytes]:
    """Canvas renames a file that is handed in again to utils-1.py, and browsers to utils (1).py."""
    files = {}
    for name, content in contents.items():
        found = _NUMBERED.fullmatch(name[-1])
        if found and name != program.name and not is_installed(found["stem"]):
            files[*name[:-1], found["stem"] + found["suffix"]] = content
    return files


def _rank(mark: Mark) -> tuple[bool, int, bool]:
    return mark.status == "passed", mark.points, bool(mark.flag)


@dataclass
class _Attempt:
    """One program. When it breaks a limit, it starts again without the statement or the answer."""

    key: AnswerKey
    program: Program
    contents: dict[Name, bytes]
    launcher: Launcher

    def __post_init__(self) -> None:
        self._errors: dict[tuple[Cell, Any], Failure] = {}  # by cell and request
        self._marks: dict[Definition, Mark] = {}
        self._output = ""

    def best_mark(self) -> Mark:
        try:
            for _ in range(MAX_RESTARTS + 1):
                with self._worker() as worker:
                    if self._run(worker) and self._grade_answers(worker):
                        break
        except Failure as failure:
            mark = unmarked(self.key, str(failure))
        else:
            mark = self._chosen()
        if mark.status != "passed":
            errors = map(str, self._errors.values())
            mark.notes += [error for error in errors if error != mark.problem][:MAX_NOTES]
        mark.output = self._output
        return mark

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        """The program runs as submission.py, since its own name may be a library's: random.py."""
        files = {name: data for name, data in self.contents.items() if name != self.program.name}
        script = "" if self.program.is_notebook else self.program.cells[0].source
        files[*self.program.name[:-1], f"{MODULE}.py"] = script.encode()
        with self.launcher.worker_in_copy(
            {tuple(map(portable_name, name)): data for name, data in files.items()},
            tuple(map(portable_name, self.program.name[:-1])),
        ) as worker:
            try:
                yield worker
            finally:
                self._output = worker.output()

    def _run(self, worker: Worker) -> bool:
        """Run every statement, and return whether the process is still there.

        One that fails is skipped, as the answer may not need it.
        """
        for cell in self.program.cells:
            source = as_python(cell) if self.program.may_use_ipython else cell.source
            statements = self._step(worker, cell, "parse", source, cell.label) or 0
            for place in range(statements):
                self._step(worker, cell, "run", place)
        return worker.is_running

    def _step(self, worker: Worker, cell: Cell, *request: Any) -> Any:
        """Parse a cell or run a statement, unless that has broken a limit before."""
        step = cell, request
        if not worker.is_running or isinstance(self._errors.get(step), Stopped):
            return None
        try:
            return worker.ask(*request, subject=f"Running {cell.label}")
        except Failure as failure:
            if isinstance(failure, Stopped) and not self.program.is_notebook:
                raise
            self._errors[step] = failure
            return None

    def _grade_answers(self, worker: Worker) -> bool:
        """Grade the possible answers until one passes. Return whether that is done."""
        for definition in self._possible_answers(worker):
            if definition in self._marks:
                continue
            if not worker.is_running:
                return False
            worker.ask("choose", *definition)
            self._marks[definition] = mark = grade(self.key, worker, definition.name)
            if mark.status == "passed":
                break
        return True

    def _possible_answers(self, worker: Worker) -> list[Definition]:
        """Put those with an expected name first, and otherwise the latest.

        One that was imported counts only if the student has written none in its place.
        """
        arguments = len(self.key.references[0].case.arguments) if self.key.is_function else None
        found = [Definition(*each) for each in reversed(worker.ask("definitions", arguments))]
        own = [each for each in found if not each.is_imported]
        imported = [each for each in found if each.is_imported]
        if any(map(self._is_expected, own)):
            imported = []
        elif own or self.key.is_function or defines_answer(self.program.text, self.key):
            imported = list(filter(self._is_expected, imported))
        return sorted(own + imported, key=self._is_expected, reverse=True)

    def _is_expected(self, definition: Definition) -> bool:
        return canonical_name(definition.name) in map(canonical_name, self.key.names)

    def _chosen(self) -> Mark:
        """Beside one with the expected name, any other may be for another exercise."""
        marks = self._marks
        written = re.findall(r"(?m)^\s*(?:class|def)\s+(\w+)", self.program.text)
        named = [name for name in written if self._is_expected(Definition(name, False))]
        if named or any(map(self._is_expected, marks)):
            marks = {
                definition: mark
                for definition, mark in marks.items()
                if self._is_expected(definition) or mark.status == "passed"
            }
        if marks:
            return max(marks.values(), key=_rank)
        for (cell, _), error in self._errors.items():
            if not self.program.is_notebook or defines_answer(cell.source, self.key):
                return unmarked(self.key, str(error))
        wanted = "class with the methods fit and predict"
        if self.key.is_function:
            parameters = ", ".join(self.key.references[0].parameters)
            wanted = f"function {self.key.names[-1]}({parameters})"
        problem = f"{self.program.name[-1]} defines no {wanted}."
        if named:
            needs = "take just these arguments" if self.key.is_function else "have these methods"
            problem += f" Its {named[-1]} must {needs}, and be defined at the top level."
        return unmarked(self.key, problem)


def _common_libraries(submissions: Sequence[Submission]) -> list[str]:
    """Return the slow modules that several of the first submissions import."""
    counts = Counter[str]()
    for submission in submissions[:_SAMPLE]:
        name = next(filter(is_code, submission.files), None)
        if name and (program := readable_program(name, submission.files[name])):
            counts.update(set(re.findall(r"(?m)^(?:from|import) +([\w.]+)", program.text)))
    common = [name for name, count in counts.items() if count > 1]
    if any(name.startswith("chalklab") for name in common):
        common += ["pandas", "sklearn.base"]
    return sorted(name for name in common if name.partition(".")[0] in _SLOW_LIBRARIES)
