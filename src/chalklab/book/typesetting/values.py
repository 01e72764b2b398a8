"""How lecture.md prints a computed value."""

from collections.abc import Callable, Sequence
from typing import Any

from jinja2 import Undefined

from chalklab.book.typesetting.language import Language
from chalklab.data.wording import counted

_FIRST_GROUPED = 10_000  # a smaller number may be a year
_MAX_DIGITS = 8  # numbers that agree this far differ by rounding alone


def format_value(value: Any, say: Language, digits: int = 3) -> str:
    """Write a value as prose does: 0.05 as it is, and 0.0482113 to a few digits."""
    if isinstance(value, Undefined):
        return str(value)  # raises for a mistyped name, and is empty for an `if` with no `else`
    if isinstance(value, list | tuple):
        return say.bracketed(format_values(value, say, digits))
    if isinstance(value, float) and 1e-4 <= abs(value) < 1e3 and float(f"{value:.4g}") == value:
        return say.numeral(f"{value:g}")
    return say.number(value, digits, grouped=needs_grouping([value]))


def format_values(values: Sequence[Any], say: Language, digits: int = 3) -> list[str]:
    """Write values with as many digits as it takes to tell them apart."""

    def distinct(digits: int) -> int:
        return len({f"{each:.{digits}g}" for each in values if isinstance(each, float)})

    while digits < _MAX_DIGITS and distinct(digits) < distinct(_MAX_DIGITS):
        digits += 1
    return [format_value(each, say, digits) for each in values]


def needs_grouping(values: Sequence[Any]) -> bool:
    return any(isinstance(each, int | float) and abs(each) >= _FIRST_GROUPED for each in values)


def filters(say: Language) -> dict[str, Callable[..., Any]]:
    def decimals(value: float, places: int = 2) -> str:
        return say.numeral(f"{value:,.{places}f}")

    def p_value(p: float) -> str:
        return f"< {decimals(0.001, 3)}" if p < 0.001 else decimals(p, 3)

    def count(value: int, noun: str = "", **forms: str) -> str:
        """`forms` has the noun for each plural form of the language."""
        if forms:
            return f"{say.number(value)} {say.plural(value, {'other': noun} | forms)}"
        return f"{say.number(value)} {counted(value, noun).partition(' ')[2]}"

    return {
        "number": _elementwise(say.number),
        "percent": _elementwise(say.percent),
        "decimals": _elementwise(decimals),
        "p_value": _elementwise(p_value),
        "series": lambda items, last="": say.series(format_values(list(items), say), last),
        "counted": count,
    }


def _elementwise(function: Callable[..., str]) -> Callable[..., Any]:
    """Let a filter take a table's column as well as one value. A mistyped name raises."""

    def apply(value: Any, *arguments: Any) -> Any:
        if isinstance(value, list):
            return [apply(each, *arguments) for each in value]
        return str(value) if isinstance(value, Undefined) else function(value, *arguments)

    return apply
