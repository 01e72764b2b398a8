"""Rounding what git tracks, since the last digits of a result depend on the processor."""

import math
from collections.abc import Callable, Mapping
from typing import Any

DIGITS = 6
DIGITS_OSCILLATING = 3  # such a descent amplifies noise at every update
NOISE = 1e-12


def rounded_scores(scores: Any, *, oscillating: bool = False, scale: float = 1.0) -> Any:
    """Round every number in a nest. `scale` is the size of an error in the data's own units."""
    digits = DIGITS_OSCILLATING if oscillating else DIGITS
    floor = NOISE * min(scale, 1.0) ** 2
    return _each_float(scores, lambda x: 0.0 if abs(x) < floor else _significant(x, digits))


def rounded_claim(value: Any, claim: Mapping[str, Any], extra: int = 0) -> Any:
    """Round a computed value to one digit more than its claim is checked to, and `extra`."""
    if "stable_decimals" in claim or claim.get("abs_tol"):
        decimals = claim["stable_decimals"] if "stable_decimals" in claim else _digits(claim, "abs")
        return _each_float(value, lambda x: round(x, decimals + extra) + 0.0)
    digits = 1 + _digits(claim, "rel") if claim.get("rel_tol") else DIGITS
    return _each_float(value, lambda x: _significant(x, digits + extra))


def _digits(claim: Mapping[str, Any], kind: str) -> int:
    return 1 - math.floor(math.log10(claim[f"{kind}_tol"]))


def _significant(value: float, digits: int) -> float:
    # In two steps, or noise would decide an exact tie such as 0.1015625.
    return float(f"{float(f'{value:.{digits + 4}g}'):.{digits}g}")


def _each_float(value: Any, change: Callable[[float], float]) -> Any:
    if isinstance(value, dict):
        return {key: _each_float(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_float(item, change) for item in value]
    return change(value) if isinstance(value, float) else value
