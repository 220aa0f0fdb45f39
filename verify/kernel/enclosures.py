"""Float arithmetic with error bounds.

Only IEEE +, -, * and / are used, in a fixed order. No library's log or exp is trusted, and every machine
gets the same bits.
"""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction

import numpy as np

from verify.kernel.rows import Floats

Interval = tuple[Fraction, Fraction]

ROUNDOFF = 2.0**-53  # the relative error of one operation, and of reading one number
UNDERFLOW = 2.0**-1070  # more than the absolute error of a few operations near zero
EXP_ERROR = 2.0**-40
LOG_ERROR = 2.0**-47
BLOCK = 2**16  # entries handled at once, so that temporaries stay in the cache

_LOG_2 = 0.6931471805599453


def pairwise_sum(terms: Floats) -> float:
    """Each term passes through at most 40 additions, so the error is below 41 roundoffs of the sizes."""
    while len(terms) > 1:
        half = len(terms) // 2
        terms = np.concatenate([terms[:half] + terms[half : 2 * half], terms[2 * half :]])
    return float(terms[0]) if len(terms) else 0.0


def exp(x: Floats) -> Floats:
    """For |x| <= 700, within EXP_ERROR relatively, even if x is itself off by 4 roundoffs.

    The argument's error and its reduction cost 6 * 700 roundoffs, and the series fewer than 100.
    """
    power = np.rint(x / _LOG_2)
    rest = x - power * _LOG_2
    series = np.ones_like(x)
    for k in range(14, 0, -1):
        series *= rest
        series /= k
        series += 1
    return np.ldexp(series, power.astype(np.int32))


def log(x: Floats) -> Floats:
    """For finite x > 0, within LOG_ERROR * (1 + |log x|), by the series of 2 atanh z with |z| <= 1/3."""
    mantissa, power = np.frexp(x)
    z = (mantissa - 1) / (mantissa + 1)
    square, series = z * z, np.zeros_like(x)
    for k in range(33, 0, -2):
        series *= square
        series += 1 / k
    return power * _LOG_2 + 2 * z * series


def outward(interval: Interval, digits: int = 15) -> tuple[Decimal, Decimal]:
    """Short decimals that enclose the interval."""
    low, high = (
        Context(digits, rounding).divide(Decimal(end.numerator), Decimal(end.denominator))
        for end, rounding in zip(interval, (ROUND_FLOOR, ROUND_CEILING), strict=True)
    )
    return low, high


def shortened(interval: Interval) -> Interval:
    """A point as it is, and otherwise an enclosing interval with short ends."""
    low, high = interval if interval[0] == interval[1] else outward(interval)
    return Fraction(low), Fraction(high)
