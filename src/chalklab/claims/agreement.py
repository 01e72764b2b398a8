"""A printed number agrees with a computed one within its printed digits, or rounding noise."""

import math
import re
from typing import NamedTuple

RELATIVE_NOISE = 1e-6
# An ill-conditioned fit moves its sixth or seventh digit from one BLAS to the next. That is allowed
# where eight digits or more were printed, so that a short number's last digit always counts.
NOISE_OF_LONG_NUMBERS = 1e-5
# What is left of a zero after some arithmetic on numbers near 1.
ABSOLUTE_NOISE = 1e-12

_NUMBER = re.compile(r"([-+]?(?=\.?\d)\d*(?:\.(\d*))?)(?:[eE]([-+]?\d{1,3}))?\s?(%?)", re.ASCII)


class PrintedNumber(NamedTuple):
    value: float  # an int if it was printed as one, so that no digit is lost
    unit: float = 0.0  # of the last printed digit; 0 for a number that is exact


def read_number(text: str) -> PrintedNumber | None:
    """Return the number that a text is, if it is one. A percentage becomes a fraction.

    >>> read_number("0.50"), read_number("84%"), read_number("95")
    ... # doctest: +NORMALIZE_WHITESPACE
    (PrintedNumber(value=0.5, unit=0.01), PrintedNumber(value=0.84, unit=0.01),
     PrintedNumber(value=95, unit=0.0))
    """
    match = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if not match or len(text) > 300:  # more digits than a float can reach
        return None
    digits, decimals, exponent, percent = match.groups()
    if decimals is None and not exponent and not percent:
        return PrintedNumber(int(digits))
    power = int(exponent or 0) - (2 if percent else 0)
    return PrintedNumber(float(f"{digits}e{power}"), float(f"1e{power - len(decimals or '')}"))


def agrees(printed: PrintedNumber, computed: float, scale: float = 1.0) -> bool:
    """`scale` is the size of the numbers that `computed` was worked out from.

    >>> [agrees(PrintedNumber(0.5, 0.01), each) for each in (0.504, 0.506)]
    [True, False]
    """
    if not (math.isfinite(printed.value) and math.isfinite(computed)):
        return printed.value == computed
    gap = abs(printed.value - computed)
    if not printed.unit and computed == int(computed) and printed.value == int(printed.value):
        return not gap
    return gap <= max(printed.unit / 2 + math.ulp(printed.value), _noise(printed, scale))


def _noise(printed: PrintedNumber, scale: float) -> float:
    size = abs(printed.value)
    relative = NOISE_OF_LONG_NUMBERS if 0 < printed.unit <= size * 1e-7 else RELATIVE_NOISE
    # Nobody takes a change in a total's units for noise, while a float still holds them well.
    most = max(0.5, size * 1e-9)
    return max(min(relative * size, most), ABSOLUTE_NOISE * scale)
