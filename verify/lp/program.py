"""A linear program in exact numbers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from verify.kernel.numbers import exact

Row = dict[int, fmpq]
Bound: TypeAlias = fmpq | None

ZERO, ONE = fmpq(0), fmpq(1)
_HUGE, _NOTHING = fmpq(10**300), Fraction(0)


@dataclass(frozen=True, eq=False)
class Program:
    """Minimize `costs @ x + constant`. To maximize, both hold the objective's negative, and `sign` is -1.

    The *levels* of x are its entries and then the values of the rows. Level k lies between `lower[k]` and
    `upper[k]`, where None is no bound.
    """

    costs: Sequence[fmpq]
    rows: Sequence[Row]
    lower: Sequence[Bound]
    upper: Sequence[Bound]
    constant: fmpq = ZERO
    sign: int = 1

    @property
    def width(self) -> int:
        return len(self.costs)

    @cached_property
    def columns(self) -> list[Row]:
        columns: list[Row] = [{} for _ in self.costs]
        for i, row in enumerate(self.rows):
            for j, entry in row.items():
                columns[j][i] = entry
        return columns

    @cached_property
    def sides(self) -> list[tuple[int, int, fmpq]]:
        """Each finite bound as (k, direction, bound), which says `direction*(level[k] - bound) >= 0`."""
        return [
            (k, direction, bound)
            for k, pair in enumerate(zip(self.lower, self.upper, strict=True))
            for direction, bound in zip((1, -1), pair, strict=True)
            if bound is not None
        ]

    def levels(self, x: Sequence[fmpq]) -> list[fmpq]:
        return [*x, *products(self.rows, x)]

    def cost(self, x: Sequence[fmpq]) -> fmpq:
        """Without the constant."""
        return products([dict(enumerate(self.costs))], x)[0]

    def objective(self, cost: fmpq) -> fmpq:
        """The user's objective at this cost."""
        return self.sign * (cost + self.constant)


def products(rows: Iterable[Mapping[int, fmpq]], x: Sequence[fmpq]) -> list[fmpq]:
    """Each row times x. Over one denominator, a row takes one long gcd, and not one for each entry."""
    bottom = reduce(fmpz.lcm, {entry.q for entry in x if entry}, fmpz(1))
    tops = [entry.p * (bottom // entry.q) if entry else 0 for entry in x]
    sums = (sum([a * tops[j] for j, a in row.items() if tops[j]], ZERO) if row else ZERO for row in rows)
    return [total / bottom if total else ZERO for total in sums]


def floats(numbers: Iterable[Bound], missing: float = 0.0) -> NDArray[np.float64]:
    """The nearest floats, or 1e300 in size for what would overflow."""
    listed = [missing if x is None else x for x in numbers]
    try:
        return np.array(listed, dtype=float)
    except OverflowError:
        return np.array(
            [x if isinstance(x, float) else max(-_HUGE, min(x, _HUGE)) for x in listed], dtype=float
        )


def rational(value: object, place: str = "a number") -> fmpq:
    return fmpq(*exact(value, place).as_integer_ratio())


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q)) if value else _NOTHING
