"""Exact scalars: reading, printing, tolerances and rigorous enclosures."""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational

import numpy as np
from flint import arb, fmpq, fmpz

from verify.kernel.errors import InputError, LimitError

MAX_DIGITS = 200_000
MAX_EXPONENT = 5_000
MAX_COUNT_BITS = 1_024  # messages print counts, and Python refuses to print very long integers

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?", re.ASCII)


def exact(value: object, place: str = "a number") -> Fraction:
    """The rational that a value stands for. A float stands for the shortest decimal that prints it."""
    # A Fraction made from numpy integers keeps them, and its arithmetic would wrap around.
    if isinstance(value, Fraction) and type(value.numerator) is type(value.denominator) is int:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(*decimal_ratio(float(value)))
    if isinstance(value, bool | np.bool_):
        raise InputError(f"{place} must be a number, not {value}")
    if isinstance(value, Integral | fmpz):
        return Fraction(int(value))
    if isinstance(value, Rational | fmpq):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, np.floating):  # `str` would obey numpy's print options, which can drop digits
        return _parse(np.format_float_scientific(value), place)
    if isinstance(value, str | float | Decimal):
        return _parse(str(value), place)
    raise InputError(f"{place} must be a number, not {'null' if value is None else type(value).__name__}")


@lru_cache(maxsize=1 << 14)  # A search and its check read the same few entries many times.
def decimal_ratio(x: float) -> tuple[int, int]:
    return Decimal(repr(x)).as_integer_ratio()


def _parse(source: str, place: str) -> Fraction:
    top, slash, bottom = source.partition("/")
    if max(len(top), len(bottom)) > MAX_DIGITS:
        raise LimitError(f"{place} is past the limit of {MAX_DIGITS:,} digits")
    numerator = _parse_decimal(top, source, place)
    if not slash:
        return numerator
    denominator = _parse_decimal(bottom, source, place)
    if denominator == 0:
        raise InputError(f"{place} divides by zero: {source[:40]!r}")
    return numerator / denominator


def _parse_decimal(part: str, source: str, place: str) -> Fraction:
    match = _DECIMAL.fullmatch(part.strip())
    if match is None:
        raise InputError(f"{place} must be a finite number, not {source[:40]!r}")
    sign, whole, decimals, exponent = match.groups("")
    if len(exponent) > 20 or abs(int(exponent or "0")) > MAX_EXPONENT:
        raise LimitError(f"{place} has an exponent past the limit of {MAX_EXPONENT:,}")
    digits = whole + decimals
    # Python refuses to convert more than 4,300 digits; FLINT does not.
    mantissa = int(digits) if len(digits) < 600 else int(fmpz(digits))
    if sign == "-":
        mantissa = -mantissa
    shift = int(exponent or "0") - len(decimals)
    return Fraction(mantissa * 10**shift) if shift >= 0 else Fraction(mantissa, 10**-shift)


def integer(value: object, place: str, low: int = 0, high: int | None = None) -> int:
    """A whole number from `low` to `high` inclusive."""
    number = value if type(value) is int else exact(value, place)
    if number.denominator != 1 or number < low or (high is not None and number > high):
        span = f"at least {low}" if high is None else f"from {low} to {high}"
        raise InputError(f"{place} must be a whole number {span}, not {brief(Fraction(number))}")
    if number.numerator.bit_length() > MAX_COUNT_BITS:
        raise LimitError(f"{place} is past the limit of {MAX_COUNT_BITS:,} bits")
    return int(number)


def capped(value: object, place: str, low: int, limit: int) -> int:
    """A whole number whose upper end is a limit of ours, and not part of its meaning."""
    if (number := integer(value, place, low)) > limit:
        raise LimitError(f"{place} is past the limit of {brief(limit)}")
    return number


def rational(number: Fraction | int) -> fmpq:
    """As FLINT holds it, which is quicker in inner loops."""
    return fmpq(number.numerator, number.denominator)


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def text(number: Fraction | int) -> str:
    """The exact spelling, such as "3/7"."""
    return str(rational(number))


def brief(number: Fraction | int, digits: int = 10) -> str:
    """The exact spelling where that is short, and otherwise a decimal, marked ~ if it is rounded."""
    top, bottom = int(number.numerator), int(number.denominator)
    if max(abs(top), bottom) < 10**digits:
        return text(number)
    # Decimal is slow to take in long integers, so only enough leading digits are passed to it.
    shift = digits + 20 - int((top.bit_length() - bottom.bit_length()) * 0.30103)
    leading = abs(top) * 10 ** max(shift, 0) // (bottom * 10 ** max(-shift, 0))
    context = Context(digits, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX)
    rounded = Decimal(leading if top > 0 else -leading).scaleb(-shift, context).normalize(context)
    spelling = f"{rounded:f}" if -5 < rounded.adjusted() < 16 else f"{rounded:e}"
    return spelling if rounded.as_integer_ratio() == (top, bottom) else f"~{spelling}"


def nearest_float(number: Fraction) -> float:
    """The correctly rounded float, infinite on overflow."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def square_root(square: int, up: bool) -> int:
    root = math.isqrt(square)
    return root + (up and root * root < square)


def ball(number: Fraction) -> arb:
    """An Arb enclosure at the current precision."""
    return arb(rational(number))


def endpoints(enclosure: arb) -> tuple[Fraction, Fraction]:
    """Rationals below and above everything in a finite ball."""
    if not enclosure.is_finite():
        raise LimitError("a value is past the limit of what can be enclosed")
    middle, radius = enclosure.mid().man_exp(), enclosure.rad().man_exp()
    if max(abs(middle[1]), abs(radius[1])) > 4 * MAX_DIGITS:
        raise LimitError(f"a value is past the limit of {MAX_DIGITS:,} digits")
    center, spread = (int(mantissa) * Fraction(2) ** int(power) for mantissa, power in (middle, radius))
    return center - spread, center + spread
