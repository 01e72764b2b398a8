"""Which files a user's notebooks need, and where they go so that relative paths still work.

Each lecture has a folder of its own, so the files beside a notebook are copied into it. Those that
it reaches by `../` go into lectures/, beside the lectures' folders.
"""

import filecmp
import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote

from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.notebooks.reading import Notebook, find_notebooks, read_notebook
from chalklab.pipeline.fingerprints.inputs import is_source, source_files
from chalklab.pipeline.layout import lecture_name
from chalklab.pipeline.lectures import NOTEBOOK, PROSE
from chalklab.spelling import folded, unique_name

# A notebook may compute a file's name, so it also gets this much of what it does not name.
UNNAMED_BYTES = 10 * 10**6
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
BARE_PARENT = re.compile(r"""["']\.\.[/\\]*["']|\.parent\b|\bpardir\b""")  # to be joined to a name
GRANDPARENT = re.compile(r"""(?<![\w./\\])\.\.[/\\]+\.\.[/\\]+([^/\\"'\s)]+)""")


@dataclass
class NotebookImport:
    notebooks: dict[str, Notebook] = field(default_factory=dict)  # by lecture, in order
    copies: dict[str, Path] = field(default_factory=dict)  # a path in the project -> the original
    notes: list[str] = field(default_factory=list)

    def add(self, folder: str, entry: Path, keeps_notebooks: bool = False) -> None:
        """Plan to copy a file or folder into a folder of the project."""
        below = {f"{entry.name}/{name}": entry / name for name in source_files(entry)}
        for name, path in (below if entry.is_dir() else {entry.name: entry}).items():
            if path.name in (NOTEBOOK, PROSE) or (path.suffix == ".ipynb" and not keeps_notebooks):
                continue
            other = self.copies.setdefault(f"{folder}/{name}", path)
            if not filecmp.cmp(other, path, shallow=False):
                raise ChalklabError(f"Both {other} and {path} would become {folder}/{name}.")

    def summary(self) -> list[str]:
        lines = []
        for name in self.notebooks:
            count = sum(each.startswith(f"lectures/{name}/") for each in self.copies) - 1
            beside = f", with {counted(count, 'file')}" if count else ""
            original = self.copies[copy := f"lectures/{name}/{NOTEBOOK}"]
            lines.append(f"Copied {original.name} to {copy}{beside}.")
        return [*lines, *dict.fromkeys(self.notes), "From now on, edit the copies."]


def import_course(folder: Path) -> NotebookImport:
    """Plan a lecture for each notebook in or below a folder, in the order of their names."""
    if not folder.exists():
        raise ChalklabError(f"{folder} does not exist.")
    paths = sorted(find_notebooks(folder) if folder.is_dir() else [folder], key=_natural_order)
    if not paths:
        raise ChalklabError(f"{folder} holds no notebook (.ipynb).")
    paths = [path.parent.resolve() / path.name for path in paths]
    stems = [lecture_name(path.name).lower() for path in paths]
    taken = {folded(at.name) for path in paths for at in _parent_entries(path, _text_of(path))}
    taken -= {folded(path.parent.name) for path in paths}
    named = {}
    for path, stem in zip(paths, stems, strict=True):
        parts = [path.name] if stems.count(stem) == 1 else path.relative_to(folder.resolve()).parts
        named[unique_name(lecture_name("-".join(parts)), taken)] = path
    return import_notebooks(named)


def import_notebooks(paths: dict[str, Path]) -> NotebookImport:
    paths = {name: path.parent.resolve() / path.name for name, path in paths.items()}
    plan = NotebookImport({name: read_notebook(path) for name, path in paths.items()})
    for name, path in paths.items():
        kernel = plan.notebooks[name]["metadata"].get("kernelspec")
        language = kernel.get("language") if isinstance(kernel, dict) else None
        if "python" not in str(language or "python").lower():
            raise ChalklabError(f"{path.name} is in {language}, and a lecture must be in Python.")
        plan.copies[f"lectures/{name}/{NOTEBOOK}"] = path
        others = "\n".join(_text_of(each) for each in paths.values() if each != path)
        text = _add_neighbours(plan, f"lectures/{name}", path, others)
        for entry in _parent_entries(path, text):
            plan.add("lectures", entry)
        for top in sorted(set(GRANDPARENT.findall(text))):
            if (entry := path.parent.parent.parent / top).exists():
                if top == "data" and entry.is_dir():
                    plan.add(".", entry)
                else:
                    plan.notes.append(f"{path.name} reads ../../{top}. Move that into data/.")
    plan.copies = {name.removeprefix("./"): path for name, path in plan.copies.items()}
    return plan


def _add_neighbours(plan: NotebookImport, folder: str, notebook: Path, others: str) -> str:
    """Plan the files beside a notebook. Return its text, with that of the modules it imports."""
    text = _text_of(notebook)
    waiting = [entry for entry in _entries(notebook.parent) if entry != notebook]
    while named := [entry for entry in waiting if _names(text, entry)]:
        for entry in named:
            waiting.remove(entry)
            if entry.suffix != ".ipynb" or re.search(rf"%run.*{re.escape(entry.stem)}", text):
                plan.add(folder, entry, keeps_notebooks=entry.is_file())
                text += _text_of(entry) if entry.suffix in (".py", ".ipynb") else ""
    sizes = {
        entry: _size(entry)
        for entry in waiting
        if entry.suffix != ".ipynb" and not (entry.suffix in PICTURES and _names(others, entry))
    }
    total = 0
    for entry in sorted(sizes, key=sizes.__getitem__):
        if (total := total + sizes[entry]) <= UNNAMED_BYTES:
            plan.add(folder, entry)
        elif not _names(others, entry):
            plan.notes.append(f"Left out {entry.name}: it is large, and no notebook names it.")
    return text


def _parent_entries(notebook: Path, text: str) -> list[Path]:
    is_joined = BARE_PARENT.search(text)
    if not is_joined and not re.search(r"\.\.[/\\]", text):
        return []
    return [
        entry
        for entry in _entries(notebook.parent.parent)
        if re.search(
            rf"(?<![./\\])\.\.[/\\]+{re.escape(folded(entry.name))}(?![\w.-])", _folded(text)
        )
        or (is_joined and _names(text, entry))
    ]


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.exists() and is_source(path))


def _names(text: str, entry: Path) -> bool:
    """Tell whether a text has a file or folder in a path, a link or an import."""
    text, entry = _folded(text), Path(folded(entry.name))  # as Windows and macOS read it
    name, stem = re.escape(entry.name), re.escape(entry.name.removesuffix(".py"))
    before = r"(?<![\w.-])" if "." in entry.name else r"""(?:(?<=["'(])|(?<=\.[/\\])|(?<=%cd ))"""
    after = r"(?![\w-])" if "." in entry.name else r"""(?=["'/\\\n])"""
    as_module = rf"\b(?:from|import|%run)\s+(?:\w+,\s*)*{stem}\b"
    return entry.stem in text and bool(re.search(f"{before}{name}{after}|{as_module}", text))


@cache
def _text_of(path: Path) -> str:
    if path.suffix == ".py":
        return path.read_text("utf-8", errors="replace")
    cells = read_notebook(path)["cells"]
    return "\n".join(
        unquote(each["source"]) if each["cell_type"] == "markdown" else each["source"]
        for each in cells
    )


@cache
def _size(entry: Path) -> int:
    files = [entry / name for name in source_files(entry)] if entry.is_dir() else [entry]
    return sum(path.stat().st_size for path in files if path.suffix != ".ipynb")


_folded = lru_cache(maxsize=2)(folded)  # a long text is searched for each file in turn


def _natural_order(path: Path) -> list[str]:
    """Put week 2 before week 10."""
    return [re.sub(r"\d+", lambda found: found[0].zfill(12), part.lower()) for part in path.parts]
