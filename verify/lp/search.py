"""HiGHS proposes a basis, scaled corrections refine it, and exact pivots finish. Nothing here is trusted."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain

import highspy
import numpy as np
from flint import fmpq
from highspy import HighsBasisStatus, HighsModelStatus
from numpy.typing import NDArray

from verify.interruptible import interruptible
from verify.lp.program import ONE, ZERO, Program, Row, floats
from verify.lp.simplex import Basis, Infeasible, Optimal, Outcome, Unbounded, at_bounds, by_side, pivoted

_REFINEMENTS = 12
_FAR = 1e9  # beside errors scaled to 1, a larger cost would only add rounding
_BASIC, _AT_UPPER = int(HighsBasisStatus.kBasic), int(HighsBasisStatus.kUpper)


class OutOfTime(Exception):
    """The search has used its time."""


class Clock:
    """Counts processor time, and reports progress."""

    def __init__(self, seconds: float, report: Callable[[str], None]) -> None:
        self._end, self._report = time.process_time() + seconds, report

    @property
    def left(self) -> float:
        return max(self._end - time.process_time(), 0.0)

    def tick(self, status: str) -> None:
        if not self.left:
            raise OutOfTime
        self._report(status)


def settle(program: Program, clock: Clock) -> Outcome:
    """The exact optimum, or the reason why there is none."""
    for k, (low, high) in enumerate(zip(program.lower, program.upper, strict=True)):
        if low is not None and high is not None and low > high:
            return Infeasible([ONE if level == k else ZERO for level, _, _ in program.sides])
    basis, seems_optimal = _refined(program, clock)
    if not seems_optimal and basis.violations:
        basis = _refined(elastic(program), clock)[0]
        nearest = pivoted(basis, clock.tick)
        if isinstance(nearest, Optimal) and any(nearest.x[program.width :]):
            prices = [*nearest.prices[: program.width], *nearest.prices[basis.program.width :]]
            return Infeasible(by_side(program, prices))
        basis = _without_elastic(program, basis)
    if not seems_optimal and not basis.violations:
        steepest = pivoted(_refined(_directions(program), clock)[0], clock.tick)
        if isinstance(steepest, Optimal) and program.cost(steepest.x) < 0:
            return Unbounded(basis.x, steepest.x)
    return pivoted(basis, clock.tick)


def smallest(program: Program, optimum: Optimal, clock: Clock) -> Sequence[fmpq]:
    """Of nearly tied optima, the one of least 1-norm, if this one is far out on a bound that hardly pays."""
    n, x, prices = program.width, optimum.x, list(optimum.prices)
    if max(map(abs, x)) <= 100 * min([ONE, *(abs(bound) for _, _, bound in program.sides if bound)]):
        return x
    levels, slight = program.levels(x), abs(program.cost(x)) / 10**6
    reached = [(k, bound) for k, way, bound in program.sides if levels[k] == bound and way * bound < 0]
    if not (idle := [k for k, bound in reached if abs(prices[k] * bound) <= slight]):
        return x
    for k in idle:
        prices[k] = ZERO
    lower, upper = (
        [at if price else end for end, at, price in zip(ends, levels, prices, strict=True)]
        for ends in (program.lower, program.upper)
    )
    face = Program([ZERO] * n, program.rows, lower, upper)
    found = settle(penalized(face, dict.fromkeys(range(n), ONE)), clock)
    small = found.x[:n] if isinstance(found, Optimal) else x
    return small if abs(program.cost(small) - program.cost(x)) <= n * slight else x


def penalized(program: Program, weights: Row) -> Program:
    """With `weights[j]*abs(x[j])` added to the cost. Each j gets one more variable t, and one more row.

    abs(x) is the least x + 2*t with t >= 0 and x + t >= 0.
    """
    n, zeros, free = program.width, [ZERO] * len(weights), [None] * len(weights)
    return Program(
        [cost + weights.get(j, ZERO) for j, cost in enumerate(program.costs)]
        + [2 * w for w in weights.values()],
        [*program.rows, *({j: ONE, t: ONE} for t, j in enumerate(weights, n))],
        [*program.lower[:n], *zeros, *program.lower[n:], *zeros],
        [*program.upper[:n], *free, *program.upper[n:], *free],
    )


def _directions(program: Program) -> Program:
    """The same costs, over the rays of the feasible set whose entries are at most 1 in size."""
    lower, upper = (
        [ZERO if bound is not None else end if k < program.width else None for k, bound in enumerate(bounds)]
        for bounds, end in ((program.lower, -ONE), (program.upper, ONE))
    )
    return Program(program.costs, program.rows, lower, upper)


def elastic(program: Program) -> Program:
    """Minimize the total violation of the rows. Two more variables for each row raise and lower it."""
    n, extra = program.width, 2 * len(program.rows)
    return Program(
        [ZERO] * n + [ONE] * extra,
        [row | {n + 2 * i: ONE, n + 2 * i + 1: -ONE} for i, row in enumerate(program.rows)],
        [*program.lower[:n], *[ZERO] * extra, *program.lower[n:]],
        [*program.upper[:n], *[None] * extra, *program.upper[n:]],
    )


def _without_elastic(program: Program, basis: Basis) -> Basis:
    """A row whose elastic variable is basic becomes basic itself."""
    n, wide, fixed = program.width, basis.program.width, basis.fixed
    tight = [i for i in range(len(program.rows)) if {wide + i, n + 2 * i, n + 2 * i + 1} <= fixed.keys()]
    return Basis(
        program, {j: at for j, at in fixed.items() if j < n} | {n + i: fixed[wide + i] for i in tight}
    )


def _refined(program: Program, clock: Clock) -> tuple[Basis, bool]:
    """The best basis that floats can find, and whether they find it optimal.

    This is iterative refinement: the program is moved to the exact basic
    solution, its errors are scaled up to 1, and HiGHS solves it again.
    """
    largest = max(map(abs, program.costs)) or ONE
    costs = floats(
        [c / largest for c in program.costs] if not fmpq(1, 1000) < largest < 10**9 else program.costs
    )
    solver = _Highs(program.rows, costs, floats(program.lower, -np.inf), floats(program.upper, np.inf))
    status = solver.run(clock)
    basis, loss = _exact(program, solver.statuses()), ONE
    for count in range(_REFINEMENTS if basis and status == HighsModelStatus.kOptimal else 0):
        if basis is None or not (basis.violations or basis.improving(basis.prices)):
            break
        clock.tick(f"refinement {count + 1}")
        # Once the prices are right they keep their scale, or mending a level would spoil their last digits.
        loss = max((abs(basis.prices[k]) for k in basis.improving(basis.prices)), default=loss)
        status, found = _corrected(basis, loss, clock)
        better = _exact(program, found)
        if better is None or better.fixed == basis.fixed:
            break
        basis = better
        if status != HighsModelStatus.kOptimal:
            break
    return basis or at_bounds(program), status == HighsModelStatus.kOptimal


def _corrected(basis: Basis, loss: fmpq, clock: Clock) -> tuple[HighsModelStatus, list[int]]:
    """Mend the levels and the prices at once or, if floats cannot, only one of the two.

    A slight gain may take a long step, to a bound that is out of sight at the scale of a slight miss.
    """
    miss = max(map(abs, basis.violations.values()), default=ONE)
    for units in dict.fromkeys([(miss, loss), (ONE, loss) if basis.improving(basis.prices) else (miss, ONE)]):
        status = (solver := _correction(basis, *units)).run(clock)
        if status in (HighsModelStatus.kOptimal, HighsModelStatus.kInfeasible):
            break
    return status, _merged(solver.statuses(), basis.program.width, len(basis.program.rows))


def _correction(basis: Basis, miss: fmpq, loss: fmpq) -> "_Highs":
    """The step from a basis to the optimum, with levels in units of `miss` and prices in units of `loss`.

    Each level is a variable, so that it can have its price.
    """
    program, n = basis.program, basis.program.width
    lower, upper = (
        floats(
            [None if b is None else (b - at) / miss for b, at in zip(bounds, basis.levels, strict=True)], end
        )
        for bounds, end in ((program.lower, -np.inf), (program.upper, np.inf))
    )
    zeros = np.zeros(len(program.rows))
    solver = _Highs(
        [row | {n + i: -ONE} for i, row in enumerate(program.rows)],
        floats([price / loss for price in basis.prices]).clip(-_FAR, _FAR),
        np.concatenate([np.where(lower < -_FAR, -np.inf, lower), zeros]),
        np.concatenate([np.where(upper > _FAR, np.inf, upper), zeros]),
    )
    solver.start_at(basis)
    return solver


def _merged(statuses: list[int], n: int, m: int) -> list[int]:
    """A correction has a variable and an equation for each row. If either is basic, the row is."""
    rows = zip(statuses[n:], statuses[n + m :], strict=False)
    return statuses[:n] + [_BASIC if equation == _BASIC else level for level, equation in rows]


def _exact(program: Program, statuses: list[int]) -> Basis | None:
    fixed = {}
    for k, status in enumerate(statuses):
        if status != _BASIC:
            ends = (program.lower[k], program.upper[k])[:: -1 if status == _AT_UPPER else 1]
            fixed[k] = next(end for end in (*ends, ZERO) if end is not None)
    if len(fixed) == program.width:
        with suppress(ZeroDivisionError):
            return Basis(program, fixed)
    return None


class _Highs:
    """A program in floats, with its bounds listed by level."""

    def __init__(
        self,
        rows: Sequence[Row],
        costs: NDArray[np.float64],
        lower: NDArray[np.float64],
        upper: NDArray[np.float64],
    ) -> None:
        self._highs, self._height, n = highspy.Highs(), len(rows), len(costs)
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("threads", 1)
        self._highs.setOptionValue("small_matrix_value", 1e-12)
        self._highs.setOptionValue("large_matrix_value", np.inf)
        model = highspy.HighsLp()
        model.num_col_, model.num_row_, model.col_cost_ = n, len(rows), costs
        model.col_lower_, model.col_upper_ = lower[:n], upper[:n]
        model.row_lower_, model.row_upper_ = lower[n:], upper[n:]
        model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
        model.a_matrix_.start_ = np.cumsum([0, *map(len, rows)]).tolist()
        model.a_matrix_.index_ = list(chain.from_iterable(rows))
        model.a_matrix_.value_ = floats([entry for row in rows for entry in row.values()]).tolist()
        self._accepted = self._highs.passModel(model) != highspy.HighsStatus.kError

    def start_at(self, basis: Basis) -> None:
        def status(k: int) -> HighsBasisStatus:
            if k not in basis.fixed:
                return HighsBasisStatus.kBasic
            if basis.fixed[k] == basis.program.lower[k]:
                return HighsBasisStatus.kLower
            return HighsBasisStatus.kZero if basis.program.upper[k] is None else HighsBasisStatus.kUpper

        start = highspy.HighsBasis()
        start.col_status = list(map(status, range(len(basis.levels))))
        start.row_status, start.valid = [HighsBasisStatus.kLower] * self._height, True
        self._highs.setBasis(start)

    def run(self, clock: Clock) -> HighsModelStatus:
        if not self._accepted:
            return HighsModelStatus.kModelError
        for presolve in ("choose", "off"):  # presolve leaves no basis where it finds no optimum
            clock.tick("solving in floats")
            self._highs.setOptionValue("presolve", presolve)
            self._highs.setOptionValue("time_limit", clock.left)
            interruptible(self._highs.run)
            if self._highs.getBasis().valid:
                break
        return self._highs.getModelStatus()

    def statuses(self) -> list[int]:
        """By level, or none if there is no basis."""
        basis = self._highs.getBasis()
        return list(map(int, basis.col_status + basis.row_status)) if self._accepted and basis.valid else []
