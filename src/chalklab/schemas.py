"""Checking plain config against a dataclass, with errors that name the key."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

from chalklab.errors import SettingError, suggestion

Schema = TypeVar("Schema")


def structured(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    """Check values against a dataclass's keys, types and rules."""
    try:
        settings: Any = OmegaConf.to_object(_merged(schema, values))
    except OmegaConfBaseException as error:
        problem = f"has the wrong type: {str(error).splitlines()[0]}"
        if isinstance(error, ConfigKeyError) and is_dataclass(error.object_type):
            known = [each.name for each in fields(error.object_type)]
            problem = f"is not a setting. {suggestion(str(error.key), known)}"
        raise SettingError(error.full_key or _culprit(schema, values), problem) from None
    settings.check_settings()
    return settings


def literal(value: Any) -> Any:
    """Keep `${` in a value, such as a column's name, from being read as an interpolation."""
    if isinstance(value, Mapping):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _merged(schema: type, values: Mapping[str, Any]) -> Any:
    return OmegaConf.merge(OmegaConf.structured(schema), literal(values))


def _culprit(schema: type, values: Mapping[str, Any]) -> str:
    """Find the key at fault where OmegaConf names none, as for a number in place of a list."""
    for key, value in values.items():
        try:
            _merged(schema, {key: value})
        except OmegaConfBaseException:
            return key
    return ""
