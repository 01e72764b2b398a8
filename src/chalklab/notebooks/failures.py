"""Naming each cause of an error once, and finding the cells that it blocks."""

import re
from collections.abc import Sequence

from chalklab.claims.statuses import BLOCKED, ERROR
from chalklab.notebooks.dataflow import Statement, Taint, statements
from chalklab.notebooks.findings import Finding
from chalklab.notebooks.reading import NotebookCell, Output, tags
from chalklab.notebooks.runs import CellRecord, NotebookRun, error_of

MISSING_PACKAGE, MISSING_FILE, REMOVED_API = "missing package", "missing file", "removed API"
DEFINED_LATER, UNDEFINED = "name defined later", "undefined name"
INPUT, STOPPED, OTHER = "input", "stopped", "other"

_KINDS = {  # by "type: message"; the first that matches
    r"ModuleNotFoundError: No module named '\w+'|ImportError: (No module named \w+$|.*install)": (
        MISSING_PACKAGE
    ),
    # In a namespace package, each part is installed on its own.
    r"ModuleNotFoundError: No module named '(google|azure|mpl_toolkits)\.\w+'": MISSING_PACKAGE,
    r"AttributeError: .* requires \w+$|ExecutableNotFound": MISSING_PACKAGE,
    r"StdinNotImplementedError": INPUT,
    r"(ModuleNotFound|Import|InvalidParameter)Error|.*not a valid package style"
    r"|AttributeError: (?!'NoneType)(module|type object|'[\w.]+' object) .*has no attribute"
    r"|TypeError: .*(unexpected keyword argument|\(\) takes .* positional argument)"
    r"|SyntaxError: Missing parentheses in call|ValueError: Invalid frequency"
    r"|\w+: .*\b((was|been|is) removed|no longer (supported|available)|deprecated)": REMOVED_API,
    r"FileNotFoundError|(OS|IO)Error: .*(not found|not exist|No such file)": MISSING_FILE,
}
_OWNER = r"'(\w+)' object|(\w+)(?:\.\w+)?\(\) (?:got|takes)"  # a method's class, or a function
_OWN_FAULTS = r"(ModuleNotFound|Import|Syntax|Indentation)Error|AttributeError: module|Stdin"


class Failures:
    """`findings` are by code cell, and `upstream` has the error that each other cell rests on."""

    def __init__(
        self, cells: Sequence[NotebookCell], numbers: Sequence[int], run: NotebookRun
    ) -> None:
        self.findings: dict[int, Finding] = {}
        self.upstream: dict[int, int] = {}
        self._cells, self._numbers = cells, numbers
        self._broken = Taint(of_imports=True)
        self._first_with: dict[object, int] = {}  # by fault
        for index, record in enumerate(run):
            self._visit(index, record)

    def blocked(self, index: int, cause: int, why: str = "depends on") -> Finding:
        number = self._numbers[cause]
        reason = f"It {why} cell {number}, which failed."
        return Finding(self._numbers[index], BLOCKED, reason, cause=number)

    def _visit(self, index: int, record: CellRecord) -> None:
        source, error = self._cells[index]["source"], error_of(record["outputs"])
        if record.get("unreached"):
            last = max(at for at, each in self.findings.items() if each.kind == STOPPED)
            if source.strip():
                self._block(index, last, "was not run after")
            return
        line = 1 if source.startswith("%%") else record.get("line", 1)
        failed = [each for each in statements(source) if each.last_line >= line]
        cause = None
        if "stopped" in record:
            self.findings[index] = self._error(index, STOPPED, record["stopped"])
            cause = index
        elif error and not _is_intended(self._cells[index], error):
            cause = self._diagnose(index, error, next(iter(failed), None))
        marked = failed if cause is not None else []
        origin = self._broken.visit(source, index if cause is None else cause, marked.__contains__)
        if cause is None and origin is not None:
            self.upstream[index] = origin

    def _diagnose(self, index: int, error: Output, failing: Statement | None) -> int:
        """Record an error's finding, and return the cell of its first cause."""
        text = " ".join(f"{error['ename']}: {error['evalue']}".split())
        if undefined := re.match(r"NameError: (?:global )?name '(\w+)'", text):
            return self._diagnose_name(index, undefined[1])
        kind = self._kind(index, text)
        cause = None
        if failing and not re.match(_OWN_FAULTS, text):
            cause = self._broken.origin_of(failing)
        if cause is None and kind == MISSING_FILE:
            # A failed cell that names the file may have been meant to write it.
            paths = re.findall(r"'([^']+)'", text)
            cause = self._failed_with(*(re.split(r"[\\/]", each)[-1] for each in paths))
        if cause is None and re.match(r"UsageError: \w+ magic .* not found", text):
            cause = self._failed_with("load_ext ")
        if cause is not None:
            return self._block(index, cause)
        # Two divisions by zero are two faults, and a package that two cells lack is one.
        fault = index if kind in (OTHER, INPUT) else text
        return self._fail_once(index, fault, self._error(index, kind, _described(kind, text)))

    def _diagnose_name(self, index: int, name: str) -> int:
        if name in self._broken.origins:
            return self._block(index, self._broken.origins[name])
        if (later := self._definer(name, index)) is not None:
            number = self._numbers[later]
            reason = f"The name {name!r} is defined only later, in cell {number}."
            finding = self._error(index, DEFINED_LATER, reason, number)
            return self._fail_once(index, (DEFINED_LATER, later), finding)
        if "*" in self._broken.origins:
            return self._block(index, self._broken.origins["*"])
        finding = self._error(index, UNDEFINED, f"The name {name!r} is not defined.")
        return self._fail_once(index, name, finding)

    def _fail_once(self, index: int, fault: object, finding: Finding) -> int:
        if (first := self._first_with.setdefault(fault, index)) != index:
            return self._block(index, first, "has the same error as")
        self.findings[index] = finding
        return index

    def _block(self, index: int, cause: int, why: str = "depends on") -> int:
        self.findings[index] = self.blocked(index, cause, why)
        return cause

    def _kind(self, index: int, text: str) -> str:
        kind = next((kind for pattern, kind in _KINDS.items() if re.match(pattern, text)), OTHER)
        if kind == REMOVED_API:
            # Code that never ran may have a typing error, and the notebook's own code is no API.
            cell, owner = self._cells[index], re.search(_OWNER, text)
            defines = rf"\b(?:def|class) {owner[1] or owner[2]}\b" if owner else "(?!)"
            is_own = any(re.search(defines, each["source"]) for each in self._cells)
            if is_own or not (cell["outputs"] or cell["execution_count"] or "mport" in text):
                return OTHER
        return kind

    def _definer(self, name: str, index: int) -> int | None:
        for later in range(index + 1, len(self._cells)):
            if any(name in each.binds for each in statements(self._cells[later]["source"])):
                return later
        return None

    def _failed_with(self, *texts: str) -> int | None:
        """Return the cause of the first failed cell that has one of these in its code."""
        for index, finding in self.findings.items():
            source = self._cells[index]["source"]
            if any(text and text in source for text in texts):
                return self._numbers.index(finding.cause) if finding.status == BLOCKED else index
        return None

    def _error(self, index: int, kind: str, reason: str, cause: int | None = None) -> Finding:
        return Finding(self._numbers[index], ERROR, reason, kind=kind, cause=cause)


def _is_intended(cell: NotebookCell, error: Output) -> bool:
    """An error of the type that the notebook stored is an output, and is compared as one."""
    if stored := error_of(cell["outputs"]):
        return bool(stored["ename"] == error["ename"])
    return "raises-exception" in tags(cell)


def _described(kind: str, text: str) -> str:
    if kind == INPUT:
        return "It waits for input from the keyboard, as input() does."
    text = text if len(text) < 300 else text[:300] + "…"
    if kind == OTHER:
        return text.removesuffix(":")
    return f"{kind[0].upper()}{kind[1:]}: {text.partition(': ')[2].removeprefix('[Errno 2] ')}"
