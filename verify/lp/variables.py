"""Answers in the user's variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq

from verify.files.headings import headed, is_headed, order
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.lp.program import Program, fraction

# By position, by name, or by cvxpy's variable or constraint, where an entry may be an array of Fractions.
Point = Sequence[Fraction] | Sequence[Any] | Mapping[Any, Any]


@dataclass(frozen=True, eq=False)
class Variables:
    """Variables and rows by position. `names` has one for each level.

    The first `count` variables are the user's. The others stand for convex or concave terms, which the
    `defining_rows` bound.
    """

    names: Sequence[str]
    count: int
    defining_rows: frozenset[int] = frozenset()

    def side(self, level: int, direction: int) -> str:
        return f"the {'lower' if direction > 0 else 'upper'} bound of {self.names[level]}"

    def point(self, x: Sequence[fmpq]) -> Point:
        return self._listed(x, 0)

    def multipliers(self, program: Program, prices: Sequence[fmpq]) -> dict[str, object]:
        signed = [program.sign * price for price in prices]
        n = program.width
        return {"dual": self._listed(signed[n:], n), "reduced_costs": self._listed(signed[:n], 0)}

    def _listed(self, entries: Sequence[fmpq], first: int) -> Point:
        return list(map(fraction, entries))

    def read(self, answer: object) -> list[Numbers]:
        """Arrays whose entries, row by row, are the variables."""
        if isinstance(answer, Mapping):
            raise InputError("x must be a vector, since this program's variables have no names")
        numbers = Numbers.read(answer, "x")
        if numbers.floats.size != self.count or max(numbers.shape, default=1) != self.count:
            raise InputError(f"x must be a vector of {self.count} entries, but its shape is {numbers.shape}")
        return [numbers]


class NamedVariables(Variables):
    """Variables and rows by the names that a file gives them."""

    def _listed(self, entries: Sequence[fmpq], first: int) -> Point:
        return dict(zip(self.names[first:], map(fraction, entries), strict=False))

    def read(self, answer: object) -> list[Numbers]:
        names = self.names[: self.count]
        if is_headed(answer):
            table = headed(answer)
            is_row = table.entries.ndim == 2 and len(table.entries) == 1 and self.count > 1
            places = order(table.columns if is_row else table.rows, names, "the entries of x")
            [numbers] = super().read(table.entries)
            answer = numbers if places is None else table.entries.ravel()[places]
        elif isinstance(answer, Mapping):
            for name in answer.keys() ^ set(names):
                fault = "is no column of the program" if name in answer else "has no value in x"
                raise InputError(f"{name!r} {fault}")
            answer = [answer[name] for name in names]
        return super().read(answer)
