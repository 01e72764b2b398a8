"""Reading the YAML and Python that a user wrote, so that a mistake gives its file and line."""

import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml

from chalklab.errors import ChalklabError, one_line, suggestion

PACKAGE = "chalklab_lecture"  # the name under which a folder's modules import each other


class Mistake(ChalklabError):
    """An error at a known line of a user's file."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{short_path(path)}, line {line}: {problem}")


def short_path(path: Path) -> str:
    """Return a path from `lectures/` on, which is the same wherever the project is."""
    return re.sub(r"^.*/(?=lectures/[^/]+/)", "", path.as_posix())


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Mistake(path, line, "this is not UTF-8. Save the file as UTF-8.") from None


class Printed(float):
    """A number with the digits that were written: 0.50 says more than 0.5."""

    text: str

    @classmethod
    def of(cls, text: str, value: float | None = None) -> "Printed":
        number = cls(text if value is None else value)
        number.text = text
        return number


class Entries(dict[Any, Any]):
    """A YAML mapping that knows the line of each key."""

    def __init__(self, path: Path, line: int = 1) -> None:
        self.path, self.line = path, line
        self.lines: dict[Any, int] = {}

    def place(self, key: Any) -> str:
        return f"{short_path(self.path)}, line {self.lines.get(key, self.line)}"

    def mistake(self, key: Any, problem: str) -> Mistake:
        return Mistake(self.path, self.lines.get(key, self.line), problem)

    def allow(self, keys: Collection[str], required: Collection[str] = ()) -> None:
        """Refuse any other key, and the lack of a required one."""
        for key in self:
            if key not in keys:
                hint = suggestion(str(key), list(keys))
                raise self.mistake(key, f"{key} is not a key here. {hint}")
        for key in required:
            if key not in self:
                raise self.mistake(key, f"this entry needs the key `{key}`.")

    def typed(self, key: Any, kind: Any, wanted: str, default: Any = None) -> Any:
        """Return a value that must be of the type `kind`, which `wanted` names for the user."""
        if (value := self.get(key)) is not None and not isinstance(value, kind):
            raise self.mistake(key, f"{key} must be {wanted}, not {value!r}.")
        return default if value is None else value

    def section(self, key: Any) -> "Entries":
        found = self.typed(key, Entries, "keys with values", Entries(self.path))
        found.line = self.lines.get(key, self.line)
        return found


class _Loader(yaml.CSafeLoader):
    path: Path

    def entries(self, node: yaml.MappingNode) -> Entries:
        written = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in written[:position]:
                raise Mistake(self.path, key.start_mark.line + 1, f"{key.value} is given twice.")
        found = Entries(self.path, node.start_mark.line + 1)
        found.update(self.construct_mapping(node, deep=True))
        found.lines = {self.construct_object(key): key.start_mark.line + 1 for key, _ in node.value}
        return found

    def printed(self, node: yaml.ScalarNode) -> Printed:
        return Printed.of(node.value, self.construct_yaml_float(node))


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.entries)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.printed)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
# YAML 1.1 takes 1e-8 and -.5 for text.
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)[eE][-+]?\d+|\.\d+)$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("-+.0123456789"))


def read_entries(path: Path) -> Entries:
    """Return a YAML file's keys and values. A missing file has none."""
    loader = _Loader(read_text(path) if path.exists() else "")
    loader.path = path
    try:
        content = loader.get_single_data()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or one_line(error))
        if start := getattr(error, "context_mark", None):
            problem += f", {error.context} from line {start.line + 1}"  # type: ignore[attr-defined]
        raise Mistake(path, mark.line + 1 if mark else 1, f"{problem}.") from None
    if not isinstance(content, Entries | None):
        raise Mistake(path, 1, "the file must hold keys with values.")
    return content or Entries(path)


@contextmanager
def importing_from(folder: Path) -> Iterator[Callable[[str], ModuleType]]:
    """Yield a function that imports a folder's modules, and give any error its line in them.

    They reach each other by `from . import name` or by `import name`. Afterwards they are
    removed from `sys.modules`, since every lecture has a module called `results`.
    """
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = [str(folder)]
    known = set(sys.modules) - {PACKAGE}
    sys.path.insert(0, str(folder))
    # Cached bytecode would miss an edit within the same second that keeps the file's size.
    bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    invalidate_caches()
    try:
        yield lambda name: import_module(f"{PACKAGE}.{name}")
    except Mistake:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames]
        problem = one_line(error)
        if isinstance(error, SyntaxError):
            places, problem = [*places, (error.filename or "", error.lineno)], error.msg
        for name, line in reversed(places):
            if Path(name).is_relative_to(folder):
                raise Mistake(Path(name), line or 1, problem) from error
        raise
    finally:
        sys.dont_write_bytecode = bytecode
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if name.partition(".")[0] == PACKAGE or Path(file).is_relative_to(folder):
                del sys.modules[name]
