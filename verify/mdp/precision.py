"""The precision in which an answer was worked out, and the sizes of numbers as floats."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from numbers import Rational
from typing import Any

import numpy as np

from verify.bellman.question import Question
from verify.kernel.arrays import ROUNDING_FLOAT32, Numbers
from verify.kernel.numbers import exact
from verify.kernel.rows import Floats, signs

DOUBLE, SINGLE, HALF = 2.0**-52, 2.0**-23, 2.0**-10
SIMPLE = 10**6  # the largest denominator of a fraction that a double is taken to be the rounding of

_SMALLEST, _LARGEST = 1e-320, 1e290


def unit_of(given: Any, *read: Numbers) -> float:
    """The rounding unit of an array, or of the numbers that were read from it."""
    if str(getattr(given, "dtype", "")) == "float16":
        return HALF
    single = isinstance(given, np.float32) or any(x.rounding == ROUNDING_FLOAT32 for x in read)
    return SINGLE if single else DOUBLE


def answer_unit(given: Any, read: Numbers | Mapping[str, Any]) -> float:
    """The same for values, or for the policies in a problem."""
    if isinstance(read, Numbers):
        return max(unit_of(given, read), SINGLE if _was_single(read.floats) else DOUBLE)
    return unit_of(None, *(policy.weights for policy in read.get("policy", ())))


def _was_single(x: Floats) -> bool:
    """Whether doubles hold float32 numbers, as after `tolist()`. Numbers that people type show nothing."""
    with np.errstate(over="ignore"):
        if not all((part.astype(np.float32) == part).all() for part in (x.flat[:100], x)):
            return False
    finite = x[np.isfinite(x)]
    is_long = np.ldexp(np.frexp(finite)[0], 20) % 1 != 0
    return bool((is_long & ((finite % 1 != 0) | ((np.abs(finite) > 2**26) & (finite % 1000 != 0)))).any())


def prints_as_single(read: Numbers) -> bool:
    """Whether values have just the digits that float32 prints, as in a CSV file. That is no proof."""
    with np.errstate(over="ignore"):
        sample = read.floats.flat[:1000]
        single = sample.astype(np.float32)
    printed = Numbers.read(single, "the answer", infinite=True).floats
    return bool(((printed == sample) | (single == sample)).all()) and any(
        float(f"{x:.7g}") != x for x in sample
    )


def rounding_of(numbers: Numbers) -> Fraction:
    """A generous bound on the relative error of floats that use all of their digits, or 0 if none does."""
    digits, error = (
        (6, Fraction(1, 10**6)) if numbers.rounding == ROUNDING_FLOAT32 else (14, Fraction(1, 10**12))
    )
    flat = numbers.take(np.isfinite(numbers.floats))
    distinct, places = np.unique(flat.floats, return_index=True)
    long = (
        i for x, i in zip(distinct.tolist(), places, strict=True) if x % 1 and float(f"{x:.{digits}g}") != x
    )
    return error * any(flat[i] == exact(flat.floats[i]) for i in long)


def unrounded(number: Any) -> Fraction:
    """The simple fraction, such as 5/6, of which a float or its text is the rounding; or else the number."""
    printed, unit = exact(number), unit_of(number)
    if isinstance(number, Rational) or (unit == DOUBLE and not _prints_a_float(printed)):
        return printed
    simple = printed.limit_denominator(SIMPLE if unit == DOUBLE else 10**3)
    return simple if abs(simple - printed) <= abs(printed) * Fraction(4 * unit) else printed


def _prints_a_float(number: Fraction) -> bool:
    return abs(number) < _LARGEST and exact(float(number)) == number


def clipped(x: Floats) -> Floats:
    """Magnitudes that can be added without overflow."""
    return np.minimum(np.abs(x), _LARGEST)


def reward_sizes(question: Question) -> Floats:
    """The expected size of each choice's reward, which is 0 only if it pays nothing."""
    model, rows = question.model, question.model.transitions
    if question.reach:
        return question.stopped.astype(np.float64)
    sizes, paid = clipped(model.rewards.floats), signs(model.rewards) != 0
    if model.per_transition:
        sizes = np.nan_to_num(np.add.reduceat(sizes * rows.weights.floats, rows.offsets[:-1]) / rows.totals)
        paid = np.logical_or.reduceat(paid, rows.offsets[:-1])
    return clipped(np.maximum(sizes, _SMALLEST) * (paid & ~question.stopped))


def two_digits(x: Any) -> Floats:
    """Rounded up, so that a certificate is short and does not show the last bits of a machine's floats."""
    grid = _two_digit_numbers()
    return grid[np.searchsorted(grid[:-1], np.where(x > grid[1], x, 0) * (1 - 1e-9))]


@cache
def _two_digit_numbers() -> Floats:
    return np.array([0, *(float(f"{m}e{e}") for e in range(-307, 307) for m in range(10, 100))])
