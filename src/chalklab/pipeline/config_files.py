"""Reading YAML as Hydra does, and setting dotted keys in it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from chalklab.errors import ChalklabError, SettingError
from chalklab.files import write_text


class _Removed:
    def __repr__(self) -> str:
        return "~"


REMOVED = _Removed()  # the value that Hydra's `~key` gives


def read_yaml(path: Path) -> dict[Any, Any]:
    """Return a file's keys and values, with any `${…}` still to be resolved."""
    with config_errors(f"{path.name}: "):
        content = OmegaConf.to_container(OmegaConf.load(path))
    if not isinstance(content, dict):
        raise ChalklabError(f"{path.name} must hold keys and values.")
    return content


def save_settings(path: Path, settings: Any) -> None:
    """Hand settings to another process as they are. JSON has no infinity, and only text as keys."""
    write_text(path, yaml.dump(settings, Dumper=yaml.CSafeDumper, sort_keys=False))


def load_settings(path: Path) -> Any:
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def resolved(config: dict[str, Any]) -> Any:
    if "${" not in repr(config):  # OmegaConf is slow, and a sweep may have thousands of points
        return config
    with config_errors():
        return OmegaConf.to_container(OmegaConf.create(config), resolve=True)


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Turn `{"model": {"k": 3}}` into `{"model.k": 3}`. Weights by class stay whole."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        nested = isinstance(value, dict) and value and all(isinstance(k, str) for k in value)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def nest(values: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    update(tree, values)
    return tree


def update(tree: dict[str, Any], values: Mapping[str, Any]) -> None:
    """Set or remove dotted keys. A number picks an item of a list, as in `steps.1.1.alpha`."""
    for key, value in values.items():
        *parents, last = key.split(".")
        branch: Any = tree
        for parent in parents:
            place = _place(branch, parent, key)
            branch = branch[place] if isinstance(branch, list) else branch.setdefault(place, {})
            if not isinstance(branch, dict | list):
                raise SettingError(key, f"is not a setting: {parent} has no parts")
        place = _place(branch, last, key)
        if value is not REMOVED:
            branch[place] = value
        elif isinstance(branch, list) or place in branch:
            del branch[place]
        else:
            raise SettingError(key, "is not set, so it cannot be removed")


def _place(branch: Any, part: str, key: str) -> Any:
    if not isinstance(branch, list):
        return next((known for known in branch if str(known) == part), part)  # such as the class 1
    if not part.isdecimal() or int(part) >= len(branch):
        raise SettingError(key, f"is not a setting: the list's items are 0 to {len(branch) - 1}")
    return int(part)


@contextmanager
def config_errors(prefix: str = "") -> Iterator[None]:
    """Put Hydra's, OmegaConf's and YAML's complaints on one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = str(error) or str(error.__cause__)
        text = re.split(r"\n\s*(?:Config search path|See http|full_key)", text)[0]
        raise ChalklabError(prefix + " ".join(text.split())) from None
