"""What an earlier Chalklab saved, under today's names."""

from typing import Any

# Our classes are found by name wherever they have moved, so only a new name needs a line here.
RENAMED_CLASSES: dict[str, str] = {}
RENAMED_ATTRIBUTES: dict[str, dict[str, str]] = {}  # by today's name of the class, old to new
RENAMED_ABOUT_KEYS = {"habits": "dialect"}


def migrated(kind: type, state: Any) -> Any:
    """Return the state from which to build an instance of `kind`."""
    if kind.__module__.startswith("chalklab.") and kind.__name__ in RENAMED_ATTRIBUTES:
        return _renamed(state, RENAMED_ATTRIBUTES[kind.__name__])
    return state


def migrated_about(about: dict[str, Any]) -> dict[str, Any]:
    return _renamed(about, RENAMED_ABOUT_KEYS)


def _renamed(values: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    return {new_names.get(name, name): value for name, value in values.items()}
