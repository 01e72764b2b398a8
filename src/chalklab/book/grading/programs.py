"""The code in a student's Python file or notebook, read without running it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import PurePosixPath
from typing import NamedTuple

from chalklab.book.grading.answer_key import AnswerKey
from chalklab.book.grading.archives import SUBMISSION_BYTES, File
from chalklab.data.decoding import decode
from chalklab.data.file_tree import Name
from chalklab.errors import ChalklabError
from chalklab.notebooks.reading import parse_notebook

_CODE_NAME = re.compile(r"\.(py|pyw|ipynb)( ?\(\d+\))?(\.txt|\.json)?$", re.IGNORECASE)
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_RUNS_ITS_CELL = {"time", "capture", "prun"}
_IMPORT = re.compile(
    r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+\(?([\w.,* \t]+)"
)
_FILE_NAME = re.compile(
    r"""["']([^"'\n]{1,200}\.\w{1,8}|\.\.[/\\][^"'\n]{1,200})["']|%run[ \t]+(\S+)"""
    r"""|import(?:_module|__)\(["'](.+?)["']"""
)


class Cell(NamedTuple):
    label: str  # what messages call it
    source: str


@dataclass
class Program:
    """A Python file is one cell."""

    name: Name
    is_notebook: bool
    cells: list[Cell] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # the files of `%%writefile` cells

    @property
    def text(self) -> str:
        return "\n".join([*(cell.source for cell in self.cells), *self.written.values()])

    @property
    def may_use_ipython(self) -> bool:
        """A script that Colab exported keeps its shell commands."""
        return self.is_notebook or bool(re.search(r"(?m)^[!%][a-z]", self.cells[0].source))

    def mentioned_files(self) -> set[Name]:
        """Return the relative paths that it may import or open."""
        text, paths = self.text, set()
        for package, names in _IMPORT.findall(text):
            for imported in filter(None, map(str.split, names.split(","))):
                parts = f"{package}.{imported[0]}".strip(".").split(".")
                stems = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
                paths |= {stem + ending for stem in stems for ending in (".py", "/__init__.py")}
        for quoted, script, module in _FILE_NAME.findall(text):
            paths |= {quoted, script, f"{script or module}.py"}
        return {PurePosixPath(path.replace("\\", "/")).parts for path in paths - {"", ".py"}}


def is_code(name: Name) -> bool:
    """Browsers and editors add to a name, as in knn.ipynb.json and knn.py.txt."""
    return bool(_CODE_NAME.search(name[-1]))


def _may_be_code(name: Name, size: int) -> bool:
    return PurePosixPath(name[-1]).suffix.lower() in ("", ".txt", ".json") and 0 < size < 10**7


def defines_answer(text: str, key: AnswerKey) -> bool:
    """Tell whether code seems to hold an answer. It need not be valid Python."""
    names = "|".join(re.escape(name).replace("_", "_?") for name in key.names)
    definition = r"(fit|predict)\b"
    if key.is_function:
        parameters = ",".join([r"[^,()]+"] * len(key.references[0].case.arguments))
        definition = rf"\w+\s*\({parameters}\)"
    return bool(re.search(rf"(?i)\bdef\s+{definition}|\b(class|def)\s+({names})\s*[(:]", text))


def holds_answer(name: Name, file: File, key: AnswerKey) -> bool:
    program = (
        readable_program(name, file) if is_code(name) or _may_be_code(name, file.size) else None
    )
    return bool(program and defines_answer(program.text, key))


def readable_program(name: Name, file: File) -> Program | None:
    """Marking says what is wrong with a file that cannot be read."""
    with suppress(ChalklabError):
        if file.size <= SUBMISSION_BYTES:
            return read_program(name, file.read())
    return None


def read_program(name: Name, content: bytes) -> Program:
    """The content tells a notebook from Python, whatever the name."""
    try:
        text = decode_source(content)
    except (SyntaxError, ValueError, LookupError):  # as Windows saves it, with an accent
        try:
            text = decode(content).replace("\r\n", "\n")
        except ChalklabError:
            raise ChalklabError(f"{name[-1]} is not plain text. Save it as UTF-8.") from None
    if not text.lstrip().startswith("{") and not name[-1].lower().endswith(".ipynb"):
        return Program(name, False, [Cell(name[-1], text)])
    try:
        notebook = parse_notebook(text.encode())
    except ChalklabError as error:
        if re.search(r"(?m)^(def|class) ", text):  # a script under a notebook's name
            return Program(name, False, [Cell(name[-1], text)])
        raise ChalklabError(f"{name[-1]} cannot be read: {error}") from None
    program = Program(name, True)
    for number, cell in enumerate(notebook["cells"], start=1):
        if cell["cell_type"] != "code":
            continue
        source = cell["source"]
        if magic := _CELL_MAGIC.match(source):
            source = source[magic.end() :]
            if magic[1] in ("writefile", "file") and (words := magic[2].split()):
                file = PurePosixPath(words[-1].strip("'\"")).name
                above = program.written.get(file, "") if {"-a", "--append"} & {*words} else ""
                program.written[file] = f"{above}{source}\n"
            if magic[1] not in _RUNS_ITS_CELL:
                continue
        program.cells.append(Cell(f"cell {number}", source))
    return program


def programs_in(
    contents: dict[Name, bytes], main: Name | None, key: AnswerKey
) -> tuple[list[Program], str]:
    """Return the programs that may hold the answer, and why any other could not be read."""
    programs, problem = [], ""
    for name, content in contents.items():
        is_listed = name == main if main else is_code(name)
        if is_listed or (not main and _may_be_code(name, len(content))):
            try:
                program = read_program(name, content)
            except ChalklabError as error:
                problem = problem or (str(error) if is_listed else "")
                continue
            if is_listed or defines_answer(program.text, key):
                programs.append(program)
    programs += [
        read_program((*program.name[:-1], file), text.encode())
        for program in programs
        for file, text in program.written.items()
        if file.endswith(".py")
    ]
    likely = [each for each in programs if any(defines_answer(c.source, key) for c in each.cells)]
    return likely or ([] if problem else programs), problem


def as_python(cell: Cell) -> str:
    """Return a notebook's cell with its magics and shell commands as calls of `get_ipython`."""
    from IPython.core.inputtransformer2 import TransformerManager  # slow to import

    # IPython drops blank lines at the top, which would shift the line numbers in messages.
    blank_lines = cell.source.removesuffix(cell.source.lstrip()).count("\n")
    try:
        return "\n" * blank_lines + TransformerManager().transform_cell(cell.source)
    except (SyntaxError, RuntimeError, ValueError):  # running it will name the line
        return cell.source
