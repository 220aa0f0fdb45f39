"""Programs whose exact outcome hangs on the last digits of their floats."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from flint import fmpq

from verify.kernel.numbers import brief
from verify.lp.precision import DOUBLE, SINGLE, Precision
from verify.lp.program import ONE, ZERO, Bound, Program, Row, floats, fraction, rational
from verify.lp.search import Clock, elastic, penalized, settle
from verify.lp.simplex import Infeasible, Optimal, Outcome, Unbounded, by_side
from verify.lp.tolerances import ROUNDING, RTOL, Floats, Request, Scales

_FAR = 10**6  # times the data: a point or a price that nearly dependent vectors give
_FAR_IN_SINGLE = 10**3  # Scaling centered float32 data leaves them dependent but for 1e-5 or so.
_ADVICE = 'If those are rounded, give exact numbers, such as "1/3", or leave out a redundant row.'
_FAR_OUT = "The exact optimum or its dual is so far out that the last digits of the floats decide it."
_CANCELED = "Some numbers look like small differences of floats, whose rounding decides the outcome."


class Moved(NamedTuple):
    """`shift` is about how far the move itself may have taken the optimum."""

    program: Program
    outcome: Outcome
    note: str
    shift: float


class Swamped(Exception):
    """The last digits decide the outcome, and no slight move ends that."""


def infeasibility(program: Program, outcome: Infeasible) -> float:
    """By what share of their size the bounds in the conflict contradict each other."""
    parts = [
        w * direction * bound for w, (_, direction, bound) in zip(outcome.weights, program.sides, strict=True)
    ]
    return float(sum(parts, ZERO) / sum(map(abs, parts), ZERO))


def rounding_notes(program: Program, outcome: Outcome) -> list[str]:
    """Where the exact outcome may not be what the user meant by the numbers."""
    if isinstance(outcome, Infeasible) and infeasibility(program, outcome) <= ROUNDING:
        return [f"The conflict is as small as rounding. {_ADVICE}"]
    if isinstance(outcome, Optimal) and _sizes(outcome.prices).max() > _FAR * _sizes(program.costs).max():
        scales = Scales(program, outcome.x, outcome.x, Request(RTOL, None, None, ROUNDING))
        if scales.is_unstable(by_side(program, outcome.prices)):
            return [f"The optimum hangs on the 16th digit of the data. {_ADVICE}"]
    return []


def meeting(program: Program, x: Sequence[fmpq]) -> Program:
    """The program with each bound that x misses moved to x. An equation stays one."""
    lower, upper, at = list(program.lower), list(program.upper), program.levels(x)
    for k, way, bound in program.sides:
        if program.lower[k] == program.upper[k] or way * (at[k] - bound) < 0:
            (lower if way > 0 else upper)[k] = at[k]
    return replace(program, lower=lower, upper=upper)


def _sizes(numbers: Iterable[Bound]) -> Floats:
    return abs(floats(numbers)).clip(max=1e100)


def _least(numbers: Iterable[fmpq]) -> fmpq:
    return min(map(abs, filter(None, numbers)), default=ZERO)


def _scale(numbers: Iterable[Bound]) -> float:
    """The largest size, but for large round numbers, which may stand for infinity."""
    sizes = np.unique(_sizes(numbers))[::-1].tolist()
    return next((x for x in sizes if x and (x < 1000 or float(f"{x:.0e}") != x)), max(sizes, default=0.0))


class _Computed:
    """Of some rows, each with its bound, or columns, each with its cost: those that have long numbers.

    A *balance* has a target of 0, and entries that could be probabilities in and out. It may hold a 1 - p,
    which has the rounding of 1. Each number also gets the share `lost` of its rounding as a difference.
    """

    def __init__(
        self, vectors: Iterable[tuple[int, Row, Bound]], least: fmpq, precision: Precision, lost: float
    ) -> None:
        self._least_flow = _sizes([least])[0]
        shares = (
            (key, row, target, precision.of(target or ZERO), max(map(precision.of, row.values()), default=0))
            for key, row, target in vectors
        )
        found = [each for each in shares if any(each[3:])]
        self.keys, self._rows = [key for key, *_ in found], [row for _, row, *_ in found]
        self._targets = _sizes(each[2] for each in found) * [own or others for *_, own, others in found]
        self._floors = [lost and lost * precision.as_differences(row) for row in self._rows]
        if lost:
            self._targets += [lost * precision.as_difference(b or ZERO, row) for _, row, b, *_ in found]
        self._shares = np.array([others or own for *_, own, others in found])
        self._balances = [
            not target and -1 <= min(row.values(), default=0) < 0 < max(row.values()) <= 1
            for _, row, target, *_ in found
        ]

    def room(self, x: Sequence[fmpq], *, anywhere: bool = False) -> Floats:
        """The rounding of each product with x. With `anywhere`, its flows may pass through any balance."""
        sizes, terms = _sizes(x), np.zeros(len(self.keys))
        flow = max((sizes[list(row)].max() for row in compress(self._rows, self._balances)), default=0)
        flow = max(flow, self._least_flow)  # Rounding may be what stops it.
        for place, (row, is_balance) in enumerate(zip(self._rows, self._balances, strict=True)):
            entries = _sizes(row.values())
            if is_balance:
                entries = (min(1e5, 0.01 / self._shares[place]) * entries).clip(max=1)
                terms[place] = anywhere * flow * entries.max()
            entries = entries.clip(min=self._floors[place] / self._shares[place])
            terms[place] = max(terms[place], entries @ sizes[list(row)])
        return np.maximum(self._shares * terms, self._targets)

    def steps(self, x: Sequence[fmpq], times: float, *, anywhere: bool) -> Row:
        room = self.room(x, anywhere=anywhere) * times
        return {key: rational(f"{step:.0e}") for key, step in zip(self.keys, room, strict=True) if step}

    def shift(self, x: Sequence[fmpq], weights: Sequence[fmpq], *, anywhere: bool = False) -> float:
        """How far that rounding moves the optimum, given what each vector weighs in it."""
        return float(self.room(x, anywhere=anywhere) @ _sizes(weights[key] for key in self.keys))


class Rounding:
    """What the last digits do to a program in which rows or variables are redundant but for them.

    As given, such rows leave no point, or add a constraint that nobody meant, at a high price.
    Such variables leave no optimum, or one that is far out.
    With `lost`, the numbers are taken as differences, and have that share of the rounding of those.
    """

    def __init__(self, program: Program, precision: Precision, lost: float = 0) -> None:
        self._program, self._precision, self._lost = program, precision, lost
        self._bounds = [bound for _, _, bound in program.sides]
        self._bound, self._cost = _scale(self._bounds), _scale(program.costs)

    @cached_property
    def _price(self) -> fmpq:
        """What the prices may add up to. It stands in for those that rounding may have made anything."""
        costs = self._program.costs
        return min(sum(map(abs, costs), ZERO), _FAR * _least(costs))

    @cached_property
    def _rows(self) -> _Computed:
        lower, upper = self._program.lower, self._program.upper
        rows = enumerate(self._program.rows, self._program.width)
        vectors = [(k, row, lower[k] or upper[k]) for k, row in rows if len(row) > 1 or lower[k] == upper[k]]
        if self._lost:  # The bounds of single variables count too, and of two ends the one that is rounded.
            ends = (
                max(a or ZERO, b or ZERO, key=self._precision.of) for a, b in zip(lower, upper, strict=True)
            )
            vectors = [(k, self._level(k), end) for k, end in enumerate(ends)]
        return _Computed(vectors, _least(self._bounds), self._precision, self._lost)

    def _level(self, k: int) -> Row:
        return {k: ONE} if k < self._program.width else self._program.rows[k - self._program.width]

    @cached_property
    def _columns(self) -> _Computed:
        program = self._program
        vectors = zip(range(program.width), program.columns, program.costs, strict=True)
        return _Computed(vectors, self._price, self._precision, self._lost)

    def _exceeds(self, numbers: Sequence[fmpq], scale: float) -> bool:
        """Whether only nearly dependent vectors could give numbers that are so far above the data."""
        size = _sizes(numbers).max()
        return bool(size > 100 * scale and size > min(_FAR, 100 * RTOL / self._precision.coarsest) * scale)

    def _shift(self, optimum: Optimal, *, anywhere: bool = False) -> float:
        x, prices = optimum.x, optimum.prices
        by_rows = self._rows.shift(x, prices, anywhere=anywhere)
        return by_rows + self._columns.shift(prices[len(x) :], x, anywhere=anywhere)

    def _hinges(self, optimum: Optimal) -> bool:
        is_odd = self._exceeds(optimum.x, self._bound) or self._exceeds(optimum.prices, self._cost)
        return is_odd and self._shift(optimum, anywhere=True) > RTOL * self._worth(optimum)

    def _worth(self, optimum: Optimal) -> float:
        return float(_sizes([self._program.cost(optimum.x)])[0])

    def _is_swamped(self, outcome: Outcome, *, is_moved: bool) -> bool:
        """Whether the last digits of the rows decide an optimum that is far out, or has been moved."""
        if not isinstance(outcome, Optimal):
            return False
        x, bound = _sizes(outcome.x).max(), _sizes([ZERO, *self._bounds]).max()
        price = _sizes(outcome.prices).max()
        is_far = x > _FAR * bound or (is_moved and price > _FAR * self._cost)
        is_odd = x > _FAR_IN_SINGLE * bound or price > _FAR_IN_SINGLE * self._cost
        if not (is_far or (is_odd and self._precision.of_rows >= SINGLE)):
            return False
        slight = max(RTOL, 1e4 * self._precision.of_rows)
        return self._rows.shift(outcome.x, outcome.prices) > slight * self._worth(outcome)

    def reconciled(self, outcome: Outcome, clock: Clock) -> Moved | None:
        """A program whose bounds and costs are moved by their rounding, if its outcome is another."""
        moved = self._moved(outcome, clock)
        for lost in () if moved else self._losses(outcome):
            if moved := Rounding(self._program, self._precision, lost)._moved(outcome, clock):
                break
        if self._is_swamped(moved.outcome if moved else outcome, is_moved=bool(moved)):
            raise Swamped(_FAR_OUT)
        return moved

    def _weighted(self, outcome: Outcome) -> list[tuple[fmpq, fmpq, Row]]:
        """The bounds or the costs that decide the outcome, each with its weight and its row or column."""
        program = self._program
        if isinstance(outcome, Infeasible):
            weights = outcome.weights
        elif isinstance(outcome, Optimal) and self._exceeds(outcome.prices, self._cost):
            weights = by_side(program, outcome.prices)
        else:
            steps = outcome.ray if isinstance(outcome, Unbounded) else outcome.x
            return [part for part in zip(steps, program.costs, program.columns, strict=True) if part[0]]
        sides = zip(weights, program.sides, strict=True)
        return [(way * w, bound, self._level(k)) for w, (k, way, bound) in sides if w]

    def _losses(self, outcome: Outcome) -> list[float]:
        """Rising shares of the rounding of differences, from the least that could explain the outcome."""
        if isinstance(outcome, Optimal) and not self._hinges(outcome):
            return []
        parts, precision = self._weighted(outcome), self._precision
        gap = abs(sum((w * x for w, x, _ in parts), ZERO))
        room = sum((abs(w) * rational(precision.as_difference(x, row)) for w, x, row in parts), ZERO)
        if gap >= room:
            return [1] if any(precision.as_differences(row) for *_, row in parts) else []
        least = max(2 * float(gap / room), 1e-12)
        return [lost for lost in (least, 10 * least, 1000 * least) if lost < 1] + [1]

    def _moved(self, outcome: Outcome, clock: Clock) -> Moved | None:
        if isinstance(outcome, Optimal) and not self._hinges(outcome):
            return None
        if not (self._rows.keys or self._columns.keys) or (x := self._start(outcome, clock)) is None:
            return None
        # The first pass finds where to look, and x may be far from there.
        moved, found = self._eased(x, [self._price] * len(self._program.rows), 100, clock, anywhere=True)
        if isinstance(found, Infeasible) or type(found) is type(outcome) is Unbounded:
            return None
        # What counts is the rounding of each row's and each column's own terms there.
        y = found.prices[moved.width :] if isinstance(found, Optimal) else [ZERO] * len(moved.rows)
        moved, found = self._eased(found.x, y, 1, clock)
        if isinstance(found, Infeasible) or not self._differ(outcome, moved, found):
            return None
        return self._if_slight(outcome, moved, found)

    def _if_slight(self, given: Outcome, moved: Program, found: Outcome) -> Moved | None:
        """Large room comes from a point or a price that the rounding itself may have made huge."""
        shifted = [bound for _, _, bound in moved.sides]
        bounds, costs = _move(self._bounds, shifted), _move(self._program.costs, moved.costs)
        most = max(1e-4, 1e4 * self._precision.coarsest) / (100 if self._lost else 1)
        is_slight = bounds <= most * _sizes([ZERO, *self._bounds]).max()
        if not is_slight or costs > most * _sizes(self._program.costs).max():
            if self._lost:
                raise Swamped(_CANCELED)
            if is_slight and isinstance(given, Infeasible):  # which the slight move of the bounds has ended
                raise Swamped(_FAR_OUT)
            return None
        if self._lost and self._is_gross(given, moved, most):
            raise Swamped(_CANCELED)
        if not (bounds or costs):
            return None
        moves = [f"{name} by up to {x:.2g}" for name, x in (("bounds", bounds), ("costs", costs)) if x]
        note = (
            f"Some rows or variables are redundant but for rounding. That moves {' and '.join(moves)}. "
            f"Then {_told(moved, found)}; with every last digit as given, {_told(self._program, given)}."
        )
        return Moved(moved, found, note, self._shift(found) if isinstance(found, Optimal) else 0)

    def _is_gross(self, given: Outcome, moved: Program, most: float) -> bool:
        """Whether the move is over this share of the numbers that left no optimum. Others lend no scale."""
        if isinstance(given, Optimal):
            return False
        if isinstance(given, Infeasible):
            parts = zip(given.weights, self._bounds, [bound for _, _, bound in moved.sides], strict=True)
        else:
            parts = zip(given.ray, self._program.costs, moved.costs, strict=True)
        before, after = zip(*((a, b) for weight, a, b in parts if weight), strict=True)
        return bool(_move(before, after) > max(most * _sizes(before).max(), DOUBLE))

    def _differ(self, given: Outcome, moved: Program, found: Outcome) -> bool:
        """A merely sensitive optimum moves as its prices say. Beside a redundancy, it jumps."""
        if not (isinstance(given, Optimal) and isinstance(found, Optimal)):
            return type(given) is not type(found)
        jump = _sizes([moved.cost(found.x) - self._program.cost(given.x)])[0]
        return bool(jump > max(1e-9 * self._worth(given), 4 * self._shift(found)))

    def _start(self, outcome: Outcome, clock: Clock) -> Sequence[fmpq] | None:
        """A point that misses the rows by rounding at most, and is no larger than that needs."""
        if not isinstance(outcome, Infeasible) and not self._exceeds(outcome.x, self._bound):
            return outcome.x
        program = self._program
        if self._lost:  # A variable's own bounds may conflict, and those are not elastic.
            program = _widened(program, self._rows.steps([ZERO] * program.width, 1, anywhere=False))
        lenient = elastic(program)
        columns = enumerate(program.columns)
        share = rational(f"{max(1 / _FAR, 100 * self._precision.coarsest):.0e}")
        weights = {j: share * max(map(abs, column.values())) for j, column in columns if column}
        for trial in (penalized(lenient, weights), lenient):
            if isinstance(nearest := settle(trial, clock), Optimal):
                x, misses = nearest.x[: program.width], nearest.x[program.width : lenient.width]
                if _sizes(misses).sum() <= self._rows.room(x, anywhere=True).sum():
                    return x
        return None

    def _eased(
        self, x: Sequence[fmpq], y: Sequence[fmpq], times: float, clock: Clock, *, anywhere: bool = False
    ) -> tuple[Program, Outcome]:
        """Each row gets room for its last digits at x, and each variable pays for its own at the prices y.

        Both come at once, since the rounding that one leaves would make the other's point or prices huge.
        The bounds and costs then go to where the optimum has them.
        """
        program, n, m = self._program, self._program.width, len(self._program.rows)
        steps = self._columns.steps(y, times, anywhere=anywhere)
        signed = {j: step for j, step in steps.items() if (low := program.lower[j]) is None or low < 0}
        costs = [cost + (ZERO if j in signed else steps.get(j, ZERO)) for j, cost in enumerate(program.costs)]
        wide = _widened(replace(program, costs=costs), self._rows.steps(x, times, anywhere=anywhere))
        found = settle(wide := penalized(wide, signed), clock)
        if isinstance(found, Infeasible):
            return program, found
        if isinstance(found, Unbounded):
            return meeting(program, found.x[:n]), Unbounded(found.x[:n], found.ray[:n])
        costs, prices = list(wide.costs[:n]), found.prices[wide.width :]
        for j, price in zip(signed, prices[m:], strict=True):
            costs[j] -= price
        optimum = Optimal(found.x[:n], [*found.prices[:n], *prices[:m]])
        return meeting(replace(program, costs=costs), optimum.x), optimum


def _move(before: Sequence[fmpq], after: Sequence[fmpq]) -> float:
    return float(_sizes(a - b for a, b in zip(before, after, strict=True)).max(initial=0))


def _told(program: Program, outcome: Outcome) -> str:
    if isinstance(outcome, Optimal):
        return f"the optimum is {brief(fraction(program.objective(program.cost(outcome.x))))}"
    return "it is infeasible" if isinstance(outcome, Infeasible) else "it is unbounded"


def _widened(program: Program, steps: Row) -> Program:
    """A variable keeps its sign."""
    lower, upper = (
        [
            end if end is None or (k < program.width and not end) else end + way * steps.get(k, ZERO)
            for k, end in enumerate(ends)
        ]
        for ends, way in ((program.lower, -1), (program.upper, 1))
    )
    return replace(program, lower=lower, upper=upper)
