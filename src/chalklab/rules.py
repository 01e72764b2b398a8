"""Rules for settings, shared by the estimators and the configuration."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

from chalklab.errors import SettingError


class Rule(NamedTuple):
    """A test of one value, and the words that complete "must be ..."."""

    holds: Callable[[Any], bool]
    wanted: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.holds(value) or other.holds(value),
            f"{self.wanted}, or {other.wanted}",
        )


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(least: int) -> Rule:
    return Rule(lambda v: _is(v, Integral) and v >= least, f"a whole number of at least {least}")


def one_of(*choices: Any) -> Rule:
    return Rule(
        lambda v: any(isinstance(v, type(choice)) and v == choice for choice in choices),
        " or ".join(map(repr, choices)),
    )


POSITIVE = Rule(lambda v: _is(v, Real) and 0 < v < math.inf, "a number above 0")
NOT_NEGATIVE = Rule(lambda v: _is(v, Real) and 0 <= v < math.inf, "a number of at least 0")
FRACTION = Rule(lambda v: _is(v, Real) and 0 < v < 1, "a number between 0 and 1")
BOOLEAN = Rule(lambda v: type(v).__name__ == "bool", "true or false")  # Python's or NumPy's
CALLABLE = Rule(callable, "a function")
NONE = one_of(None)


def check(name: str, value: Any, rule: Rule) -> None:
    """Raise a `SettingError` if `value` breaks its rule."""
    if not rule.holds(value):
        raise SettingError(name, f"must be {rule.wanted}, not {value!r}")


def enforce(owner: object, rules: Mapping[str, Rule]) -> None:
    """Raise a `SettingError` for the first attribute of `owner` that breaks its rule."""
    for key, rule in rules.items():
        check(key, getattr(owner, key), rule)


class Checked:
    """Mixin for a class whose attributes are settings, each with its rule in `_rules`."""

    _rules: ClassVar[Mapping[str, Rule]] = {}

    def check_settings(self) -> None:
        """Raise a `SettingError` that names the first impossible setting."""
        enforce(self, self._rules)
