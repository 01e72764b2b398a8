"""What a module may import, read from its source without running it."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from chalklab.files import digest_path, read_json, write_json

IMPORTERS = ("import_module", "__import__")
_remembered: dict[str, list[tuple[str, str, str]]] = {}  # imports, by package and content hash
_parsed: dict[str, list[tuple[str, str, str]]] = {}  # those that this process has needed


@dataclass(frozen=True)
class Module:
    name: str
    path: Path

    @cached_property
    def source(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """Each name that a statement imports, the variable that it sets, and what that holds."""
        key = f"{self.package} {hashlib.sha256(self.source).hexdigest()[:32]}"
        _parsed[key] = _remembered[key] if key in _remembered else self._parse_imports()
        return _parsed[key]

    def _parse_imports(self) -> list[tuple[str, str, str]]:
        found = []
        for node in _statements(self._tree.body):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    held = alias.name if alias.asname else alias.name.partition(".")[0]
                    found.append((alias.name, alias.asname or held, held))
            elif isinstance(node, ast.ImportFrom):
                origin = self._absolute("." * node.level + (node.module or ""))
                for alias in node.names:
                    name = f"{origin}.{alias.name}"
                    found.append((name, alias.asname or alias.name, name))
        return found

    @cached_property
    def lazy_names(self) -> dict[str, str]:
        """The table from names to modules, in a package of ours that imports on demand."""
        table = re.search(rb"^_MODULE_OF = (\{.*?\})", self.source, re.MULTILINE | re.DOTALL)
        return ast.literal_eval(table[1].decode()) if table else {}

    @property
    def strings(self) -> list[str]:
        constants = (node for node in ast.walk(self._tree) if isinstance(node, ast.Constant))
        return [node.value for node in constants if isinstance(node.value, str)]

    def attributes(self, variable: str) -> Iterator[str]:
        """Yield what is read from a variable: `.a.b` for `variable.a.b`, and "" for a bare use."""
        waiting: list[ast.AST] = [self._tree]
        while waiting:
            node, chain = waiting.pop(), ""
            while isinstance(node, ast.Attribute):
                chain = f".{node.attr}{chain}"
                node = node.value
            if isinstance(node, ast.Name) and node.id == variable:
                yield chain
            waiting += ast.iter_child_nodes(node)

    @cached_property
    def dynamic_imports(self) -> list[tuple[str, bool]]:
        """For each call of an importer, how the name starts and whether that is all of it."""
        if not any(importer.encode() in self.source for importer in IMPORTERS):
            return []
        aliases = {to for name, to, _ in self.imports if name.endswith(IMPORTERS)} | {*IMPORTERS}
        found = []
        for call in ast.walk(self._tree):
            if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] in aliases:
                argument = call.args[0] if call.args else None
                start = _constant_start(argument)
                name = self._absolute(start) if start.startswith(".") else start
                dot = "." if start.endswith(".") else ""
                found.append((name.rstrip(".") + dot, isinstance(argument, ast.Constant)))
        return found

    @property
    def package(self) -> str:
        return self.name if self.path.stem == "__init__" else self.name.rpartition(".")[0]

    @property
    def _tree(self) -> ast.Module:
        """Not kept: with every module's tree alive, the garbage collector doubles the time."""
        return ast.parse(self.source if self.path.suffix == ".py" else b"", self.path)

    def _absolute(self, name: str) -> str:
        rest = name.lstrip(".")
        level = len(name) - len(rest)
        parents = self.package.split(".")
        parents = parents[: len(parents) - level + 1] if level else []
        return ".".join(filter(None, [*parents, rest]))


read_module = cache(Module)


@contextmanager
def remembering(path: Path) -> Iterator[None]:
    """Keep each module's imports in a file, since parsing is most of a fingerprint's time."""
    version, stored = digest_path(Path(__file__)), {}
    with suppress(OSError, ValueError, KeyError):
        stored = read_json(path)[version]
    _remembered.update(stored)
    yield
    if _parsed.keys() != stored.keys():
        write_json(path, {version: dict(sorted(_parsed.items()))}, indent=None)


def _constant_start(node: ast.expr | None) -> str:
    if isinstance(node, ast.JoinedStr) and node.values:
        return _constant_start(node.values[0])
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _constant_start(node.left)
    return str(node.value) if isinstance(node, ast.Constant) else ""


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Walk the statements that can run, which is several times quicker than `ast.walk`."""
    for node in block:
        yield node
        for_types = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
        for part in (
            ["orelse"] if for_types else ["body", "orelse", "finalbody", "handlers", "cases"]
        ):
            yield from _statements(getattr(node, part, []))
