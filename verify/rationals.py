"""Long rationals as `Numbers`, without the slow gcd that `Fraction` would work out for each."""

from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz

from verify.kernel.arrays import Numbers
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Objects

quotients = np.frompyfunc(fmpq, 2, 1)


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies a Rational as it is, which spares a slow gcd of thousands of digits."""

    numerator: int
    denominator: int


def as_numbers(rationals: Objects) -> Numbers:
    """From an array of FLINT rationals."""
    return _numbers([(x.p, x.q) for x in rationals.flat], rationals.shape)


def _numbers(pairs: list[tuple[Any, Any]], shape: Any) -> Numbers:
    lowest: list[Any] = [_LowestTerms(int(top), int(bottom)) for top, bottom in pairs]
    entries = np.fromiter(map(Fraction, lowest), dtype=object)
    return Numbers(np.array([nearest_float(x) for x in entries]).reshape(shape), entries.reshape(shape))


def lowest_terms(x: Numbers) -> Numbers:
    """A factor that any numerator shares with the denominator divides `shared`, so each gcd is short."""
    tops, bottom, shared = list(map(fmpz, x.numerators)), fmpz(x.denominator), fmpz(1)
    for top in tops:
        shared = shared * (top or 1) % bottom
    shared = shared.gcd(bottom)
    factors = [int(shared.gcd(top)) if top else x.denominator for top in tops]
    return _numbers(
        [(top // f, x.denominator // f) for top, f in zip(x.numerators, factors, strict=True)], -1
    )
