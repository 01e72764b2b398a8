"""Compensated arithmetic: it keeps its rounding errors, so float64 alone gives extra digits.

A precise number is a pair: its float64 value, and the small remainder that the value misses.
"""

import numpy as np

from chalklab.arrays import Floats


def two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return a + b and exactly what rounding took from it (Knuth's two-sum).

    >>> [float(part) for part in two_sum(np.float64(1), np.float64(1e-20))]
    [1.0, 1e-20]
    """
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return a · b and exactly what rounding took from it (Dekker's two-product)."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low


class PreciseMatrix:
    """A matrix with entries in [−1, 1] whose products with vectors gain five digits or more.

    Both factors are cut to so few leading bits that BLAS multiplies and adds those without any
    rounding (Ozaki's scheme). What was cut off is small, and so is the error of its product.
    """

    def __init__(self, values: Floats, remainders: Floats) -> None:
        self.bits = (52 - max(values.shape).bit_length()) // 2
        self.head = _leading(values, 1.0, self.bits)
        self.tail = (values - self.head) + remainders

    def dot(
        self, vector: Floats, remainder: Floats | float = 0.0, *, transposed: bool = False
    ) -> tuple[Floats, Floats]:
        """Return the product with `vector + remainder`, as an exact part and a small rest."""
        head, tail = (self.head.T, self.tail.T) if transposed else (self.head, self.tail)
        leading = _leading(vector, power_of_two(np.abs(vector).max()), self.bits)
        return head @ leading, head @ ((vector - leading) + remainder) + tail @ vector


def power_of_two(size: Floats) -> Floats:
    """Return the first power of two above `size`, or 1 for 0. Dividing by it never rounds."""
    return np.ldexp(1.0, np.frexp(size)[1])


def _halves(a: Floats) -> tuple[Floats, Floats]:
    spread = a * (2.0**27 + 1)
    high = spread - (spread - a)
    return high, a - high


def _leading(values: Floats, bound: Floats | float, bits: int) -> Floats:
    """Round to multiples of bound / 2**bits, by adding a number too large to hold the rest."""
    large = 1.5 * 2.0 ** (52 - bits) * bound
    return (values + large) - large
