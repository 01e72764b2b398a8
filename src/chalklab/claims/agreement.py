"""A printed number agrees with a computed one within its printed digits, or rounding noise."""

import math
import re
import sys
from typing import NamedTuple

# Noise, as a share of the value.
ARITHMETIC_NOISE = 1e-12
RELATIVE_NOISE = 1e-6
FIT_NOISE = (
    1e-5  # an ill-conditioned fit moves its sixth or seventh digit from one BLAS to the next
)
# What is left of a zero after some arithmetic on numbers near 1.
ABSOLUTE_NOISE = 1e-12
# Even its square is above this, so a smaller number is a result, such as a p-value or a likelihood.
SMALLEST_RESIDUE = 1e-40
# A p-value that is computed as 1 - cdf moves in steps of this size, and any smaller one is exact.
P_VALUE_STEP = 1e-16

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


def agrees(
    printed: PrintedNumber,
    computed: float,
    scale: float = 1.0,
    *,
    fitted: bool = False,
    p_value: bool = False,
) -> bool:
    """`scale` is the size of the numbers that `computed` was worked out from.

    A `fitted` number comes from a solver or from single precision, and so has more noise.
    A tiny `p_value` is a result, and not what is left of a zero.

    >>> [agrees(PrintedNumber(0.5, 0.01), each) for each in (0.504, 0.506)]
    [True, False]
    """
    if not (math.isfinite(printed.value) and math.isfinite(computed)):
        return printed.value == computed
    gap = abs(printed.value - computed)
    if not printed.unit and computed == int(computed) and printed.value == int(printed.value):
        return not gap
    noise = _noise(printed, fitted)
    smaller = min(abs(printed.value), abs(computed))
    smallest = P_VALUE_STEP if p_value else SMALLEST_RESIDUE
    if not sys.float_info.min < smaller < smallest:  # below `min`, it has underflowed
        noise = max(noise, 10 * P_VALUE_STEP if p_value else ABSOLUTE_NOISE * scale)
    return gap <= max(printed.unit / 2 + math.ulp(printed.value), noise)


def _noise(printed: PrintedNumber, fitted: bool) -> float:
    size = abs(printed.value)
    is_long = 0 < printed.unit <= size * 1e-7  # eight digits or more
    if fitted:
        relative = FIT_NOISE if is_long else RELATIVE_NOISE
    else:  # in a number that someone has rounded, such as 123456.78, the last digit counts
        is_rounded = printed.unit >= 0.001 or (printed.unit and not is_long)
        relative = ARITHMETIC_NOISE if is_rounded else RELATIVE_NOISE
    # Nobody takes a change in a total's units for noise, while a float still holds them well.
    return min(relative * size, max(0.5, size * 1e-9))
