"""Which cells depend on which, as far as the names in their code show."""

import ast
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

# What draws from the global generators changes what they give later, until they are seeded again.
_GENERATORS = "<global generators>"
_MUTATING = re.compile(
    r"(partial_)?fit\w*|append|extend|insert|pop\w*|remove|clear|sort|reverse|update|add\w*"
    r"|discard|set_?\w*|fill|resize|train|step|compile|load\w*"
)
_WRAPPING_MAGIC = re.compile(r"%%(time|timeit|capture|prun)\b")
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_PARSING = threading.Lock()  # the warning filters are global


@dataclass(frozen=True)
class Statement:
    text: str
    last_line: int
    reads: frozenset[str]
    binds: frozenset[str]
    mutates: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()
    reads_when_called: frozenset[str] = frozenset()


class Taint:
    """Follows a mark, such as an error or chance, from statements to the names that they set."""

    def __init__(self, *, of_imports: bool = False) -> None:
        self.origins: dict[str, int] = {}  # by name: the cell where its mark began
        self._of_imports = of_imports
        self._imported: set[str] = set()
        self._functions: dict[str, frozenset[str]] = {}

    def origin_of(self, statement: Statement) -> int | None:
        """Return the earliest cell whose mark a statement reads, in itself or its functions."""
        names, waiting = set(), set(statement.reads)
        while waiting:
            names |= waiting
            waiting = {each for name in waiting for each in self._functions.get(name, ())} - names
        return min((self.origins[name] for name in names & self.origins.keys()), default=None)

    def visit(self, source: str, cell: int, marks: Callable[[Statement], object]) -> int | None:
        """Take the next cell. Return the earliest cell whose mark it has, which may be its own."""
        found = []
        for statement in statements(source):
            origin = cell if marks(statement) else None
            if (inherited := self.origin_of(statement)) is not None:
                origin = inherited if origin is None else min(origin, inherited)
            self._imported = (self._imported - statement.binds) | statement.imports
            self._functions |= dict.fromkeys(statement.binds, statement.reads_when_called)
            for name in statement.binds:
                self.origins.pop(name, None)
            if origin is not None:
                found.append(origin)
                names = (statement.binds | statement.mutates) - self._imported
                names |= statement.imports if self._of_imports else frozenset()
                self.origins |= dict.fromkeys(names, origin)
        return min(found, default=None)


def cells_reached(sources: Sequence[str], pattern: re.Pattern[str]) -> set[int]:
    """Return the cells whose code has a pattern, and those that use what such code has set."""
    taint = Taint()
    origins = [
        taint.visit(source, index, lambda statement: pattern.search(statement.text))
        for index, source in enumerate(sources)
    ]
    return {index for index, origin in enumerate(origins) if origin is not None}


@lru_cache(maxsize=4096)
def statements(source: str) -> tuple[Statement, ...]:
    lines = source.lstrip("\n").split("\n")  # IPython counts from the first line that has code
    if lines[0].startswith("%%") and not _WRAPPING_MAGIC.match(lines[0]):
        return ()
    python = "\n".join(map(_without_magic, lines))
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):  # such as a bad escape
            body = ast.parse(python).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return (_guessed(source),)
    return tuple(_statement(node, lines, is_last=node is body[-1]) for node in body)


def _without_magic(line: str) -> str:
    line = re.sub(r"^(\s*)%time\s+", r"\1", line)
    line = re.sub(r"^(\s*[\w, ]+=\s*)[%!].*", r"\1None", line)
    return re.sub(r"^(\s*)(?:%%?[a-zA-Z].*|![^=].*|\?.*|[\w.*]+\?\??\s*)$", r"\1pass", line)


def _guessed(source: str) -> Statement:
    """Return what a cell that does not parse, such as one of Python 2, seems to read and set."""
    targets = re.findall(r"(?m)^\s*(?:(?:def|class) (\w+)|([\w, ]+)=(?!=)|.*\bimport (.*))", source)
    binds = re.findall(r"\w+", " ".join(map("".join, targets)))
    reads = frozenset(re.findall(r"\w+", source)) - frozenset(binds)
    return Statement(source, source.count("\n") + 1, reads, frozenset(binds))


def _statement(root: ast.stmt, lines: list[str], *, is_last: bool) -> Statement:
    text = "\n".join(lines[root.lineno - 1 : root.end_lineno])
    reads, binds, mutates, imports, later = (set[str]() for _ in range(5))
    for node in _run_now(root):
        if isinstance(node, _DEFINITIONS | _COMPREHENSIONS):
            # A lambda is as likely to be called at once as to be kept.
            is_named = not isinstance(node, ast.expr)
            (later if is_named else reads).update(_free_names(node))
            binds.update([node.name] if hasattr(node, "name") else [])
            reads.update(name for base in getattr(node, "bases", []) for name in _free_names(base))
        elif isinstance(node, ast.Name):
            (reads if isinstance(node.ctx, ast.Load) else binds).add(node.id)
        elif isinstance(node, ast.alias):
            imports.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.AugAssign):
            reads.add(_root_name(node.target))
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            mutates.add(_root_name(node))
        elif isinstance(node, ast.Call):
            mutates.update(_mutated_by(node))
        elif isinstance(node, ast.Expr) and not (is_last and node is root):  # run for its effect
            mutates.add(_root_name(node.value))
    if re.search(r"\brandom\.seed\(", text):
        binds.add(_GENERATORS)
    elif re.search(r"\brandom\.(?!default_rng|Random)\w+\(", text) and not later:
        reads.add(_GENERATORS)
        mutates.add(_GENERATORS)
    names = (frozenset(each - {""}) for each in (reads, binds | imports, mutates, imports, later))
    return Statement(text, root.end_lineno or root.lineno, *names)


def _run_now(root: ast.AST) -> Iterator[ast.AST]:
    """Yield a statement's nodes, without those inside a scope of their own."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _DEFINITIONS | _COMPREHENSIONS):
            waiting += ast.iter_child_nodes(node)


def _free_names(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    return {node.id for node in names} - local


def _mutated_by(call: ast.Call) -> Iterator[str]:
    if isinstance(call.func, ast.Attribute):
        in_place = any(each.arg == "inplace" for each in call.keywords)
        if in_place or _MUTATING.fullmatch(call.func.attr):
            yield _root_name(call.func.value)
        if call.func.attr == "shuffle":
            yield from map(_root_name, call.args)


def _root_name(node: ast.AST) -> str:
    """Return `a` for `a.b[c].d()`, and nothing for a plain function's call."""
    if isinstance(node, ast.Call):
        return _root_name(node.func) if isinstance(node.func, ast.Attribute) else ""
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _root_name(node.value)
    return node.id if isinstance(node, ast.Name) else ""
