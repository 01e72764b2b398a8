"""What students get of a notebook: a copy without solutions, and its files beside it."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalklab.authored import short_path
from chalklab.book.grading.solution_blocks import without_solutions
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.removed_cells import empty_removed_cells, is_emptied
from chalklab.errors import ChalklabError
from chalklab.notebooks.reading import Notebook, read_notebook
from chalklab.notebooks.scratch import named_files

STUDENT_NOTEBOOK, STUDENT_ARCHIVE = "student.ipynb", "student.zip"

# Other notebooks, exports of them, lectures' sources, hidden files, and exercises' solutions.
_NEEDS_A_LINK = re.compile(
    r".*\.(ipynb|html|pdf|bib)|(.*/)?(lecture\.md|\.[^./]|__pycache__|exercises/).*"
)
_SOLUTION = re.compile(rb"BEGIN[ \t]+(SOLUTION|HIDDEN TEST|MARK SCHEME)", re.IGNORECASE)
_MAY_HOLD_CODE = {".py", ".r", ".jl", ".sql", ".md", ".rmd", ".qmd", ".txt", ".tex", ".html"}
# Each way to leave the working directory, and what stays in it instead.
_STEPS_UP = {
    r"""(?<=["'])\.\.(?:[/\\]+\.\.)*(?=[/\\]*["'])""": ".",
    r"(?<![\w./\\}])(?:\.\.[/\\]+)+": "",
    r"(?<=Path\.cwd\(\))(?:\.parent\b|\.parents\[\d\])+": "",
}


@dataclass
class StudentCopy:
    notebook: Notebook
    files: dict[str, Path]  # by path from the notebook
    is_flattened: bool  # what lay above the lecture's folder is now in it

    def contents(self, say: Language) -> Iterator[tuple[str, bytes]]:
        """Yield the notebook and its files, each by its path from the notebook."""
        notebook = self.notebook
        if self.is_flattened:
            cells = [cell | {"source": _flat(_source(cell))} for cell in notebook["cells"]]
            notebook = notebook | {"cells": cells}
        yield STUDENT_NOTEBOOK, _as_json(notebook)
        for name, file in self.files.items():
            content = published_content(file, say)
            if self.is_flattened and file.suffix == ".py":
                content = _flat(content.decode("latin-1")).encode("latin-1")
            yield name, content


def student_copy(
    original: Notebook, notebook: Notebook, folder: Path, extras: Mapping[str, Path]
) -> StudentCopy:
    """`notebook` is `original` without its solutions, and `extras` are further files, by path."""
    folder = folder.resolve()
    files = _data_files(original, notebook, folder)
    as_written = {_relative(file, folder): file for file in files} | dict(extras)
    beside = {_flat(name): file for name, file in as_written.items()}
    text = "\n".join([*map(_source, notebook["cells"]), *_modules(files)])
    if beside != as_written and len(beside) == len(as_written) and _flat(text) != text:
        return StudentCopy(notebook, beside, is_flattened=True)
    in_site = {name: file for name, file in as_written.items() if not name.startswith("../../")}
    return StudentCopy(notebook, in_site, is_flattened=False)


def for_students(notebook: Mapping[str, Any], path: Path, say: Language) -> Notebook:
    prompts = (say(key).unescape() for key in ("code_prompt", "text_prompt"))
    try:
        copy = without_solutions(notebook, *prompts)
    except ChalklabError as error:
        raise ChalklabError(f"{short_path(path)}, {error}") from None
    empty_removed_cells(copy, notebook)
    return copy


def published_content(file: Path, say: Language) -> bytes:
    """Return any file without its solution blocks."""
    suffix = file.suffix.lower()
    if suffix == ".ipynb":
        return _as_json(for_students(read_notebook(file), file, say))
    content = file.read_bytes()
    if suffix not in _MAY_HOLD_CODE or not _SOLUTION.search(content):
        return content
    cell = _as_cell(content.decode(errors="replace"), "code" if suffix == ".py" else "markdown")
    return f"{for_students({'cells': [cell]}, file, say)['cells'][0]['source']}\n".encode()


def _data_files(original: Notebook, notebook: Notebook, folder: Path) -> list[Path]:
    """Return the files that the code names. Any other may be private, such as a list of marks."""
    lectures, data = folder.parent, folder.parent.parent / "data"
    visible, text = set(named_files(notebook, folder)), "".join(map(_source, notebook["cells"]))
    files = [
        file
        for file in filter(Path.is_file, named_files(original, folder))
        if file.is_relative_to(lectures) or file.is_relative_to(data)
        if not _NEEDS_A_LINK.fullmatch(_relative(file, folder))
        if file in visible or file.name in text  # or only a solution or a hidden test names it
    ]
    # To name one of these folders is not to name all that it holds.
    others = {each.parent for each in lectures.glob("*/lecture.*")} - {folder}
    code = {"cells": [*original["cells"], *map(_as_cell, _modules(files))]}
    for top in [data, data / "raw", *others]:
        if inside := {file for file in files if file.is_relative_to(top)}:
            unnamed = inside - set(named_files(code, top))
            files = [file for file in files if file not in unnamed]
    return files


def _modules(files: Iterable[Path]) -> list[str]:
    return [file.read_text("utf-8", errors="replace") for file in files if file.suffix == ".py"]


def _as_cell(source: str, kind: str = "code") -> dict[str, str]:
    return {"cell_type": kind, "source": source}


def _flat(text: str) -> str:
    for step, replacement in _STEPS_UP.items():
        text = re.sub(step, replacement, text)
    return text


def _relative(file: Path, folder: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()


def _source(cell: Mapping[str, Any]) -> str:
    return "".join(cell["source"])


def _as_json(notebook: Notebook) -> bytes:
    notebook = notebook | {"cells": [cell for cell in notebook["cells"] if not is_emptied(cell)]}
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True)}\n".encode()
