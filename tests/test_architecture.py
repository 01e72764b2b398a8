"""Rules for the source that the layers in pyproject.toml cannot state."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
MAY_USE_PRIVATE_NAMES = "chalklab.prediction.storage"  # a model file holds fitted internals
DOCUMENTED_PATHS = {"chalklab.models.explain", "chalklab.models.storage"}  # they hold no code


@pytest.fixture(scope="module")
def modules():
    """The nodes of each module's syntax tree, by its name."""
    return {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts): [
            *ast.walk(ast.parse(path.read_bytes()))
        ]
        for path in SOURCE.rglob("*.py")
    }


def imported(nodes):
    """Yield every dotted name that is imported, also inside functions and by `import_module`."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "import_module":
            yield from (each.value for each in node.args[:1] if isinstance(each, ast.Constant))


def test_no_folder_has_an_import_cycle(modules):
    """Within each folder, a subfolder counts as one module."""
    needs = defaultdict(set)
    for importer in modules.keys() - DOCUMENTED_PATHS:
        for name in imported(modules[importer]):
            parent = name.rpartition(".")[0]
            candidates = [name, f"{name}.__init__", parent, f"{parent}.__init__"]
            target = next((each for each in candidates if each in modules), importer)
            ours, theirs = importer.split("."), target.split(".")
            if depths := [n for n in range(1, len(ours) + 1) if ours[:n] != theirs[:n]]:
                needs[".".join(ours[: depths[0]])].add(".".join(theirs[: depths[0]]))
    assert "chalklab.pipeline" in needs["chalklab.cli"]
    TopologicalSorter(needs).prepare()  # raises an error that lists a cycle


def test_no_private_name_of_a_library_is_imported(modules):
    private = [
        f"{importer} imports {name}"
        for importer, nodes in modules.items()
        for name in imported(nodes)
        if not name.startswith("chalklab") and not importer.startswith(MAY_USE_PRIVATE_NAMES)
        if any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
    ]
    assert private == []


def test_no_class_name_is_defined_twice(modules):
    classes = (node for nodes in modules.values() for node in nodes if type(node) is ast.ClassDef)
    counts = Counter(each.name for each in classes)
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_package_imports_itself_in_the_form_that_fingerprints_read(modules):
    others = [
        f"{importer}: {ast.unparse(node)}"
        for importer, nodes in modules.items()
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        if ast.unparse(node).startswith(("import chalklab.", "from ."))
    ]
    assert others == []
