"""Bases, and the primal simplex method in exact arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from verify.algebra.factors import Factors
from verify.lp.program import ONE, ZERO, Program, Row, products

_STALL = 20  # pivots with no progress, after which Bland's rule ends any cycle


@dataclass(frozen=True)
class Optimal:
    """`prices` has an entry for each level: positive at its lower bound, negative at its upper, or else 0."""

    x: Sequence[fmpq]
    prices: Sequence[fmpq]


@dataclass(frozen=True)
class Infeasible:
    """The bounds in `Program.sides`, with these nonnegative weights, add up to `0 >= a positive number`."""

    weights: Sequence[fmpq]


@dataclass(frozen=True)
class Unbounded:
    """From the feasible x, the cost falls forever along the ray."""

    x: Sequence[fmpq]
    ray: Sequence[fmpq]


Outcome = Optimal | Infeasible | Unbounded


def by_side(program: Program, prices: Sequence[fmpq]) -> list[fmpq]:
    """Each price as a nonnegative weight on the bound that it belongs to."""
    return [max(direction * prices[k], ZERO) if prices[k] else ZERO for k, direction, _ in program.sides]


class Basis:
    """The point at which the levels in `fixed` have the given values. There are as many as variables."""

    def __init__(self, program: Program, fixed: Row) -> None:
        self.program, self.fixed, n = program, fixed, program.width
        self._tight = {k - n: program.rows[k - n] for k in fixed if k >= n}
        self._factors = Factors(
            {i: {j: a for j, a in row.items() if j not in fixed} for i, row in self._tight.items()}
        )
        self.levels = self._levels(fixed)
        self.x = self.levels[:n]

    def _levels(self, fixed: Row) -> list[fmpq]:
        n = self.program.width
        x = [fixed.get(j, ZERO) for j in range(n)]
        known = zip(self._tight, products(self._tight.values(), x), strict=True)
        for j, entry in self._factors.solve({i: fixed[n + i] - part for i, part in known}).items():
            x[j] = entry
        slack = [{} if n + i in fixed else row for i, row in enumerate(self.program.rows)]
        return x + [fixed.get(k, level) for k, level in enumerate(products(slack, x), n)]

    @cached_property
    def violations(self) -> Row:
        """What must be added to each level that is out of bounds."""
        levels = self.levels
        return {
            k: bound - levels[k]
            for k, direction, bound in self.program.sides
            if (levels[k] < bound if direction > 0 else levels[k] > bound)
        }

    @cached_property
    def prices(self) -> list[fmpq]:
        return self._prices(self.program.costs)

    def _prices(self, costs: Sequence[fmpq]) -> list[fmpq]:
        """The costs as a combination of the fixed levels."""
        found = self._factors.solve_transposed({j: c for j, c in enumerate(costs) if j not in self.fixed})
        y = [found.get(i, ZERO) for i in range(len(self.program.rows))]
        columns = [column if j in self.fixed else {} for j, column in enumerate(self.program.columns)]
        paid = enumerate(products(columns, y))
        return [costs[j] - part if j in self.fixed else ZERO for j, part in paid] + y

    def improving(self, prices: Sequence[fmpq]) -> list[int]:
        """The fixed levels that are free to move the way in which the cost falls."""
        lower, upper = self.program.lower, self.program.upper
        return [
            k for k, at in self.fixed.items() if prices[k] and at != (lower if prices[k] > 0 else upper)[k]
        ]

    def repair_prices(self) -> list[fmpq]:
        """The prices when the cost is the total violation, with those of the violated bounds."""
        program, n = self.program, self.program.width
        pulls = [ZERO] * len(self.levels)
        for k, miss in self.violations.items():
            pulls[k] = ONE if miss > 0 else -ONE
        costs = [
            -pull - part for pull, part in zip(pulls, products(program.columns, pulls[n:]), strict=False)
        ]
        return [price + pull for price, pull in zip(self._prices(costs), pulls, strict=True)]

    def edge(self, k: int, direction: int) -> list[fmpq]:
        """How each level moves as the fixed level k does."""
        return self._levels(dict.fromkeys(self.fixed, ZERO) | {k: fmpq(direction)})

    def blocking(self, edge: Sequence[fmpq]) -> tuple[fmpq, int, fmpq] | None:
        """The first bound that the edge crosses, into it or out: how far that is, its level and its value."""
        stops = [
            ((bound - self.levels[k]) / edge[k], k, bound)
            for k, direction, bound in self.program.sides
            if edge[k] and (direction * edge[k] > 0) == (direction * (self.levels[k] - bound) < 0)
        ]
        return min(stops, default=None)


def at_bounds(program: Program) -> Basis:
    """The basis that fixes each variable."""
    bounds = zip(program.lower[: program.width], program.upper, strict=False)
    return Basis(
        program, {j: next(x for x in (*pair, ZERO) if x is not None) for j, pair in enumerate(bounds)}
    )


def pivoted(basis: Basis, tick: Callable[[str], None]) -> Outcome:
    """Lower the total violation until there is none, and then the cost."""
    program, stalled, count = basis.program, 0, 0
    while True:
        prices = basis.repair_prices() if basis.violations else basis.prices
        candidates = basis.improving(prices)
        if not candidates:
            return Infeasible(by_side(program, prices)) if basis.violations else Optimal(basis.x, prices)
        tick(f"{(count := count + 1):,} exact pivots")
        freed = min(candidates) if stalled > _STALL else max((abs(prices[k]), k) for k in candidates)[1]
        edge = basis.edge(freed, -1 if prices[freed] > 0 else 1)
        if (stop := basis.blocking(edge)) is None:
            return Unbounded(basis.x, edge[: program.width])
        distance, level, bound = stop
        stalled = 0 if distance else stalled + 1
        basis = Basis(program, {k: at for k, at in basis.fixed.items() if k != freed} | {level: bound})
