"""A package's public names, each imported on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_getattr(package: str, module_of: dict[str, str]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`. The `fingerprint` stage reads its `_MODULE_OF` too."""

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"chalklab.{module_of[name]}"), name)

    return find
