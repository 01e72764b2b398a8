"""A notebook's cell tagged `parameters`, and its section of params.yaml."""

import ast
import re
from typing import Any

from chalklab.errors import ChalklabError, suggestion
from chalklab.notebooks.reading import Notebook, code_cells, tags
from chalklab.pipeline.layout import params_key

MAGIC = re.compile(r"^[%!].*", re.MULTILINE)


def parameters_of(notebook: Notebook) -> dict[str, Any]:
    """Return what the tagged cells assign: a literal as its value, and the rest as its code."""
    found: dict[str, Any] = {}
    for cell in code_cells(notebook):
        for statement in _statements(cell["source"]) if "parameters" in tags(cell) else []:
            match statement:
                case ast.Assign(targets, value):
                    found |= {k: v for each in targets for k, v in _assigned(each, value).items()}
                case ast.AnnAssign(target, _, ast.expr() as value):
                    found |= _assigned(target, value)
    return found


def changed_parameters(name: str, notebook: Notebook, given: dict[str, Any]) -> dict[str, Any]:
    """Return those of the values in params.yaml that differ from the notebook's own."""
    own = parameters_of(notebook)
    for key in given:
        if key not in own:
            hint = suggestion(str(key), [*own]) if own else "Tag the cell that sets it."
            raise ChalklabError(
                f"params.yaml has {params_key(name)}.{key}, but no cell tagged `parameters` in "
                f"lectures/{name}/lecture.ipynb sets {key}. {hint}"
            )
    return {key: value for key, value in given.items() if value != own[key]}


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(MAGIC.sub("", source)).body
    except SyntaxError:  # running the cell reports it
        return []


def _assigned(target: ast.expr, value: ast.expr) -> dict[str, Any]:
    if isinstance(target, ast.Name):
        return {target.id: _literal(value)}
    names = getattr(target, "elts", [])  # as in `low, high = 0, 1`
    values = getattr(value, "elts", [value] * len(names))
    pairs = zip(names, values, strict=False)
    return {key: each for pair in pairs for key, each in _assigned(*pair).items()}


def _literal(node: ast.expr) -> Any:
    """Return a value as YAML would hold it, so that the two compare."""
    if isinstance(node, ast.Tuple | ast.List):
        return [*map(_literal, node.elts)]
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node)
    return value if isinstance(value, str | int | float | dict | None) else ast.unparse(node)
