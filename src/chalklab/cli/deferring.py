"""Putting off an import that a library makes at once, though a command seldom needs it."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


def defer(name: str) -> None:
    """Import a module only when one of its attributes is first used.

    `importlib.util.LazyLoader` will not do: on Python 3.11 an import statement wakes it.
    """
    placeholder = ModuleType(name)

    def attribute(key: str) -> Any:
        if key == "__file__":  # `inspect` asks this of every module
            raise AttributeError(key)
        if sys.modules.get(name) is placeholder:
            sys.modules.pop(name, None)
        return getattr(import_module(name), key)

    vars(placeholder)["__getattr__"] = attribute
    sys.modules.setdefault(name, placeholder)
