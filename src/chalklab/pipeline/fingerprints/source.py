"""Which of Chalklab's own modules a stage or a model runs.

A list of modules in dvc.yaml would fall behind the code, and could not name an installed Chalklab.
A test compares the modules found here with those that each stage really loads.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from chalklab.files import digest_of, digest_path
from chalklab.pipeline.fingerprints.inputs import source_files
from chalklab.pipeline.project import PACKAGE, TEMPLATE

# The package imports itself in this one form. Parsing would take ten times as long.
IMPORT = re.compile(r"^ *from (chalklab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
LAZY_NAME = re.compile(r'^ +"(\w+)": "([\w.]+)",$', re.MULTILINE)  # in a package's `_MODULE_OF`


def source_digest(*names: str) -> str:
    return digest_of({name: _digest(name) for name in modules_behind(*names)})


def package_digest() -> str:
    return digest_of({name: _digest(name) for name in _modules()})


def modules_behind(*names: str) -> set[str]:
    """Return the modules that importing some modules or classes of Chalklab's can load."""
    seen: set[str] = set()
    waiting = [name.replace(":", ".") for name in names]
    while waiting:
        if (name := waiting.pop()).startswith("chalklab") and name not in seen:
            seen.add(name)
            waiting += _imports(name)
    return seen & _modules().keys()


@cache
def _imports(name: str) -> list[str]:
    parent, _, last = name.rpartition(".")
    if name in _modules():
        statements = IMPORT.findall(_text(name))
        found = [f"{at}.{each}" for at, names in statements for each in re.findall(r"\w+", names)]
        return [parent, *found]
    is_lazy = parent in _modules() and _modules()[parent].stem == "__init__"
    homes = dict(LAZY_NAME.findall(_text(parent))) if is_lazy else {}
    return [parent, f"chalklab.{homes[last]}"] if last in homes else [parent]


@cache
def _digest(name: str) -> str:
    return digest_of([digest_path(each) for each in [_modules()[name], *_resources()[name]]])


@cache
def _text(name: str) -> str:
    return _modules()[name].read_text("utf-8")


@cache
def _files() -> list[str]:
    return source_files(PACKAGE, leave_out=[TEMPLATE])


@cache
def _modules() -> dict[str, Path]:
    files = (file for file in _files() if file.endswith(".py"))
    return {_dotted(file[:-3]).removesuffix(".__init__"): PACKAGE / file for file in files}


@cache
def _resources() -> dict[str, list[Path]]:
    """Give each template or other file to the nearest package that holds it."""
    found = defaultdict(list)
    for file in _files():
        if not file.endswith(".py"):
            name = _dotted(file.rpartition("/")[0])
            while name not in _modules():
                name = name.rpartition(".")[0]
            found[name].append(PACKAGE / file)
    return found


def _dotted(path: str) -> str:
    return f"chalklab.{path}".replace("/", ".")
