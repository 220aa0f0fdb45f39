"""Piecewise polynomials, and polynomials in the bandwidth."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_poly

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact, integer, text

MAX_PIECES, MAX_DEGREE, MAX_BITS, MAX_RESULT_BITS = 32, 12, 256, 2**15

X = fmpq_poly([0, 1])


def rational(value: object, place: str) -> fmpq:
    number = exact(value, place)
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise LimitError(f"{place} is past the limit of {MAX_BITS} bits")
    return fmpq(number.numerator, number.denominator)


def listed(value: object, place: str, most: int) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or not value:
        raise InputError(f"{place} must be a list that is not empty")
    if len(value) > most:
        raise LimitError(f"{place} is past the limit of {most} entries")
    return value


def integral(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> fmpq:
    primitive = polynomial.integral()
    return primitive(high) - primitive(low)


def check_growth(polynomial: fmpq_poly) -> None:
    """Unrelated denominators multiply, so even a small model can have a huge answer."""
    if polynomial.denom().bit_length() > MAX_RESULT_BITS:
        raise LimitError(
            f"the exact moments are past the limit of {MAX_RESULT_BITS:,} bits; use rounder numbers"
        )


def spell(terms: Mapping[int, Fraction], variable: str) -> str:
    spelled = ""
    for power, c in sorted(terms.items()):
        monomial = variable if abs(power) == 1 else f"{variable}**{abs(power)}"
        size = f"({text(abs(c))})" if power and c.denominator > 1 else text(abs(c))
        if power:
            size = f"{size}/{monomial}" if power < 0 else f"{size}*{monomial}" if abs(c) != 1 else monomial
        spelled += f" {'-' if c < 0 else '+'} {size}" if spelled else f"{'-' * (c < 0)}{size}"
    return spelled or "0"


@dataclass(frozen=True)
class Laurent:
    """A sum of whole powers of the bandwidth h. `terms` maps each power to a coefficient that is not 0."""

    terms: Mapping[int, Fraction]

    @classmethod
    def of(cls, polynomial: fmpq_poly, shift: int = 0) -> "Laurent":
        """The polynomial times h**shift."""
        return cls({power + shift: exact(c) for power, c in enumerate(polynomial.coeffs()) if c})

    @classmethod
    def read(cls, data: object, place: str) -> "Laurent":
        if not isinstance(data, Mapping):
            raise InputError(f"{place} must map each power of h to its coefficient")
        terms = {integer(k, f"a power in {place}", -99, 99): exact(c, place) for k, c in data.items()}
        if len(terms) < len(data):
            raise InputError(f"{place} has a power twice")
        return cls({power: c for power, c in terms.items() if c})

    def __call__(self, bandwidth: object) -> Fraction:
        h = exact(bandwidth, "the bandwidth")
        return sum((c * h**power for power, c in self.terms.items()), Fraction(0))

    def __str__(self) -> str:
        return spell(self.terms, "h")

    def to_json(self) -> Mapping[int, Fraction]:
        return self.terms


@dataclass(frozen=True)
class Pieces:
    """A polynomial between each two neighboring breaks, and 0 outside them."""

    breaks: Sequence[fmpq]
    polynomials: Sequence[fmpq_poly]

    @classmethod
    def read(cls, data: object, place: str) -> "Pieces":
        if not isinstance(data, Mapping) or set(data) != {"breaks", "pieces"}:
            raise InputError(f"{place} must have the fields breaks and pieces")
        rows = listed(data["pieces"], f"the pieces of {place}", MAX_PIECES)
        points = listed(data["breaks"], f"the breaks of {place}", MAX_PIECES + 1)
        breaks = [rational(point, f"a break of {place}") for point in points]
        if len(breaks) != len(rows) + 1 or any(a >= b for a, b in pairwise(breaks)):
            raise InputError(f"{place} needs increasing breaks, one more than its {len(rows)} piece(s)")
        rows = [listed(row, f"a piece of {place}", MAX_DEGREE + 1) for row in rows]
        return cls(breaks, [fmpq_poly([rational(c, f"a term of {place}") for c in row]) for row in rows])

    def spans(self) -> list[tuple[fmpq_poly, fmpq, fmpq]]:
        return [(p, a, b) for p, (a, b) in zip(self.polynomials, pairwise(self.breaks), strict=True)]

    def near(self, point: fmpq) -> fmpq_poly:
        """The polynomial just to the right of a point."""
        position = bisect_right(self.breaks, point) - 1
        return self.polynomials[position] if 0 <= position < len(self.polynomials) else fmpq_poly()

    def spell(self, variable: str) -> str:
        pieces = (f"{spell(Laurent.of(p).terms, variable)} on [{a}, {b}]" for p, a, b in self.spans())
        return " and ".join(pieces)


def is_nonnegative(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> bool:
    """The sign changes exactly at the roots of odd multiplicity. With none inside, the integral shows it."""
    factors = polynomial.factor_squarefree()[1] if polynomial.degree() > 0 else []
    if any(power % 2 and _roots_between(factor, low, high) for factor, power in factors):
        return False
    return bool(integral(polynomial, low, high) >= 0)


def _roots_between(squarefree: fmpq_poly, low: fmpq, high: fmpq) -> int:
    """Sturm's theorem counts the roots in (low, high]; this leaves out high."""
    chain = [squarefree, squarefree.derivative()]
    while chain[-1].degree() > 0:
        chain.append(-(chain[-2] % chain[-1]))

    def sign_changes(point: fmpq) -> int:
        signs = [p(point) > 0 for p in chain if p(point) != 0]
        return sum(a != b for a, b in pairwise(signs))

    return sign_changes(low) - sign_changes(high) - (squarefree(high) == 0)
