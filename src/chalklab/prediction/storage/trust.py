"""Which classes and functions a file may name. No other module is imported on a file's word."""

import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from chalklab.prediction.storage.adapters import ADAPTERS
from chalklab.prediction.storage.migrations import RENAMED_CLASSES
from chalklab.prediction.storage.sklearn_internals import HELPERS, MODULES

OURS = ("chalklab.models", "chalklab.features", "chalklab.prediction")

# What a file may hold as a value, and so have called: arithmetic, and types that name a dtype.
_CALLABLES = re.compile(
    r"""builtins\.(bool|int|float|str|object|list|dict|set|tuple) | collections\.OrderedDict
    | numpy\.(mean|median|sum|min|max|std|var|clip|round|nan_to_num|asarray|ravel)
    | sklearn\.utils\.check_array
    | sklearn\.feature_selection\.(chi2 | [fr]_(classif|regression) | mutual_info_\w+)
    | sklearn\.metrics\.(pairwise\.)?[a-z]\w*_
        (score|error|loss|deviance|corrcoef|kernel|distances|similarity)""",
    re.VERBOSE,
)
# Their `transform` and `apply` call any method that a string names.
_ONLY_INSIDE_TRUSTED = ("pandas.Series", "pandas.DataFrame")
# Format 1 left out scikit-learn's modules. These hold the classes that it knew.
FORMAT_1_MODULES = ("pipeline", "preprocessing", "dummy", "feature_extraction.text")


class RefusedError(Exception):
    """Why a model cannot be saved or loaded, as the end of a sentence."""


class Trust:
    """Turns a file's names into objects, given what the user trusts."""

    def __init__(self, trusted: Iterable[Any] = ()) -> None:
        self._trusted: dict[str, Any] = {}
        for each in trusted:
            named = _imported(each) if isinstance(each, str) else each
            names = [name_of(named), _defined_name(named), each if isinstance(each, str) else ""]
            self._trusted |= dict.fromkeys(filter(None, names), named)

    def lacking(self, node: Any) -> list[str]:
        return [name for name in names_to_trust(node) if name not in self._trusted]

    def find(self, node: dict[str, Any]) -> Any:
        """Return what a node names. Call it only once nothing is `lacking`."""
        name = _name_in(node)
        if name in self._trusted:
            return self._trusted[name]
        if known := _known(node):
            return known
        held = _imported(name)
        if not isinstance(held, type) or package_of(held.__module__) != package_of(name):
            raise ValueError("not a class of the trusted package")
        return held


def names_to_trust(node: Any) -> list[str]:
    """List what is not known to be safe. A class covers those of its package that it holds."""
    return sorted(set(_unknown_names(node, frozenset())))


def name_of(named: Any) -> str:
    """Return the name that a file records: the shortest, for what is not found by its last part."""
    defined = _defined_name(named)
    if isinstance(named, type) and package_of(defined) in ("chalklab", "sklearn"):
        return defined
    *modules, short = defined.split(".")
    for module in accumulate(modules, "{}.{}".format):
        if getattr(sys.modules.get(module), "__dict__", {}).get(short) is named:
            return f"{module}.{short}"
    return defined


def package_of(name: str) -> str:
    return name.partition(".")[0]


def is_ours(name: str) -> bool:
    return name.startswith(tuple(f"{package}." for package in OURS))


def _defined_name(named: Any) -> str:
    if isinstance(named, np.ufunc):
        module = "numpy" if vars(np).get(named.__name__) is named else "scipy.special"
        return f"{module}.{named.__name__}"
    return f"{named.__module__}.{named.__qualname__}"


def _name_in(node: dict[str, Any]) -> str:
    name: str = node["class" if node["kind"] == "object" else "name"]
    if not re.fullmatch(r"[\w<>-]+(\.(?!__)[\w<>-]+)+", name):
        raise ValueError("not a dotted name")
    return name


def _unknown_names(node: Any, holders: frozenset[str]) -> Iterator[str]:
    """`holders` are the packages of the trusted objects around the node."""
    if type(node) is dict and node["kind"] in ("object", "callable"):
        name, is_object = _name_in(node), _names_class(node)
        if is_object and name in ADAPTERS:
            if name in _ONLY_INSIDE_TRUSTED and not holders:
                yield name
        elif not _known(node) and not (is_object and package_of(name) in holders):
            yield name
            holders |= {package_of(name)}
    parts = node if type(node) is list else []
    if type(node) is dict:
        parts = [*node.get("attributes", {}).values()]
        parts += [part for field, part in node.items() if field != "attributes"]
    for part in parts:
        if type(part) in (dict, list):
            yield from _unknown_names(part, holders)


def _known(node: dict[str, Any]) -> Any:
    if _names_class(node):
        return _known_class(_name_in(node))
    return _known_callable(_name_in(node)) if node["kind"] == "callable" else None


def _names_class(node: dict[str, Any]) -> bool:
    return bool(node["kind"] == "object" and node.get("called") != "function")


@cache
def _known_class(name: str) -> type | None:
    home, _, short = name.rpartition(".")
    if is_ours(name):
        return _our_class(home, RENAMED_CLASSES.get(short, short))
    if not MODULES.fullmatch(home):
        return None
    # Its private modules move between releases, so the public package is tried too.
    homes = [home, ".".join(home.split(".")[:2])]
    if home == "sklearn":
        homes = [f"sklearn.{module}" for module in FORMAT_1_MODULES]
    kind = next(filter(None, (_member(module, short) for module in homes)), None)
    kind = kind or dict(import_module("sklearn.utils").all_estimators()).get(short)
    if not isinstance(kind, type) or not MODULES.fullmatch(kind.__module__):
        return None
    return kind if issubclass(kind, BaseEstimator) or HELPERS.fullmatch(name_of(kind)) else None


def _our_class(home: str, short: str) -> type:
    def modules() -> Iterator[str]:
        yield home
        found = [
            module.name
            for package in OURS
            for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
        ]
        leaf = home.rpartition(".")[2]
        yield from sorted(found, key=lambda module: not module.endswith(leaf))

    for module in modules():
        kind = _member(module, short)
        is_storage = isinstance(kind, type) and kind.__module__.startswith(__package__)
        if isinstance(kind, type) and is_ours(name_of(kind)) and not is_storage:
            return kind
    raise RefusedError(f"this Chalklab has no model class {short!r}. It may need upgrading")


@cache
def _known_callable(name: str) -> Any:
    home, _, short = name.rpartition(".")
    if _CALLABLES.fullmatch(name):
        return _member(home, short)
    if home in ("numpy", "scipy.special"):
        found = _member(home, short)
        is_dtype = isinstance(found, type) and issubclass(found, np.number | np.bool_ | np.str_)
        return found if is_dtype or isinstance(found, np.ufunc) else None
    kind = _known_class(name) if package_of(name) == "sklearn" else None
    return kind if kind and issubclass(kind, BaseEstimator) else None


def _member(module: str, name: str) -> Any:
    try:
        return vars(import_module(module)).get(name)
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or ""):
            raise
        return None


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise RefusedError(f"it needs {name}, which cannot be imported: {error}") from None
