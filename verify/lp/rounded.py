"""Programs whose exact outcome hangs on the last digits of their floats."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from flint import fmpq

from verify.kernel.numbers import brief
from verify.lp.program import ZERO, Bound, Program, Row, floats, fraction, rational
from verify.lp.search import Clock, elastic, penalized, settle
from verify.lp.simplex import Infeasible, Optimal, Outcome, Unbounded, by_side
from verify.lp.tolerances import ROUNDING, RTOL, Floats, Request, Scales

Moved = tuple[Program, Outcome, str]  # with a note on the move

_LAST_DIGIT = 2e-15  # of a row's terms: a few roundoffs, as dividing by a sum leaves
_LONG = 10**13  # A fraction with a longer numerator was computed, and not typed.
_FAR = 10**6  # times the data: a point or a price that nearly dependent vectors give
_ADVICE = 'If those are rounded, give exact numbers, such as "1/3", or leave out a redundant row.'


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
    if (
        isinstance(outcome, Optimal)
        and _has_high_prices(program, outcome)
        and _scales(program, outcome.x).is_unstable(by_side(program, outcome.prices))
    ):
        return [f"The optimum hangs on the 16th digit of the data. {_ADVICE}"]
    return []


def _scales(program: Program, x: Sequence[fmpq]) -> Scales:
    return Scales(program, x, x, Request(RTOL, None, None, ROUNDING))


def _has_high_prices(program: Program, optimum: Optimal) -> bool:
    """Only nearly dependent rows give prices that are far above the costs."""
    return max(map(abs, filter(None, optimum.prices)), default=0) > _FAR * max(map(abs, program.costs))


def reconciled(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """Where rows or variables are redundant but for rounding: a moved program, its outcome and a note.

    As given, such rows leave no point, or add a constraint that nobody meant. Such variables leave no
    optimum, or one that is far out.
    """
    moved = _with_moved_bounds(program, outcome, clock) or _with_moved_costs(program, outcome, clock)
    if moved is None or is_swamped(*moved[:2]):
        return None
    if isinstance(outcome, Optimal) and isinstance(moved[1], Optimal):
        cost = program.cost(outcome.x)
        if abs(moved[0].cost(moved[1].x) - cost) * 10**9 <= abs(cost):
            return None
    both = f"Then {_told(*moved[:2])}; with every last digit as given, {_told(program, outcome)}."
    return moved[0], moved[1], f"{moved[2]} {both}"


def _told(program: Program, outcome: Outcome) -> str:
    if isinstance(outcome, Optimal):
        return f"the optimum is {brief(fraction(program.objective(program.cost(outcome.x))))}"
    return "it is infeasible" if isinstance(outcome, Infeasible) else "it is unbounded"


def is_swamped(program: Program, outcome: Outcome) -> bool:
    """Whether the optimum is far out, where the last digits of the rows move its value."""
    if not isinstance(outcome, Optimal) or not _is_far(program, outcome.x):
        return False
    rows = _Computed(((k, row, None) for k, row in enumerate(program.rows, program.width)), ZERO)
    shift = rows.room(outcome.x) @ _sizes(outcome.prices[k] for k in rows.keys)
    return bool(shift > RTOL * _sizes([program.cost(outcome.x)])[0])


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


class _Computed:
    """Of some rows, each with its bound, or columns, each with its cost: those that have long numbers.

    One such number alone may have been typed, to be exact. A *balance* has a target of 0, and entries
    that could be probabilities in and out. It may hold a 1 - p, which has the rounding of 1.
    """

    def __init__(self, vectors: Iterable[tuple[int, Row, Bound]], least_flow: fmpq) -> None:
        self._least_flow = _sizes([least_flow])[0]
        counted = [
            (sum(x.q > 1 and abs(x.p) > _LONG for x in (target, *row.values()) if x), key, row, target)
            for key, row, target in vectors
        ]
        found = [each[1:] for each in counted if each[0]] if sum(each[0] for each in counted) > 1 else []
        self.keys, self._rows = [key for key, _, _ in found], [row for _, row, _ in found]
        self._targets = _sizes(target for _, _, target in found)
        self._balances = [
            not target and -1 <= min(row.values(), default=0) < 0 < max(row.values()) <= 1
            for _, row, target in found
        ]

    def room(self, x: Sequence[fmpq], *, anywhere: bool = False) -> Floats:
        """The rounding of each product with x. With `anywhere`, its flows may pass through any balance."""
        sizes, terms = _sizes(x), self._targets.copy()
        flow = max((sizes[list(row)].max() for row in compress(self._rows, self._balances)), default=0)
        flow = max(flow, self._least_flow)  # Rounding may be what stops it.
        for place, (row, is_balance) in enumerate(zip(self._rows, self._balances, strict=True)):
            entries = _sizes(row.values())
            if is_balance:
                entries = (1e5 * entries).clip(max=1)
                terms[place] = anywhere * flow * entries.max()
            terms[place] = max(terms[place], entries @ sizes[list(row)])
        return _LAST_DIGIT * terms

    def steps(self, x: Sequence[fmpq], *, anywhere: bool = False) -> Row:
        room = self.room(x, anywhere=anywhere) * (100 if anywhere else 1)  # x may be far from the optimum
        return {key: rational(f"{step:.0e}") for key, step in zip(self.keys, room, strict=True)}

    def shift(self, x: Sequence[fmpq], weights: Sequence[fmpq]) -> float:
        """How far that rounding moves the optimum, given what each vector weighs in it."""
        return float(self.room(x, anywhere=True) @ _sizes(weights[key] for key in self.keys))


def _with_moved_bounds(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """Each row with long numbers gets room for its last digit, and its bounds go to the optimum there."""
    if isinstance(outcome, Optimal) and not _has_high_prices(program, outcome):
        return None
    if isinstance(outcome, Unbounded) and not _is_far(program, outcome.x):
        return None
    lower, upper, n = program.lower, program.upper, program.width
    rows = _Computed(
        (
            (k, row, lower[k] or upper[k])
            for k, row in enumerate(program.rows, n)
            if len(row) > 1 or lower[k] == upper[k]
        ),
        _least(bound for _, _, bound in program.sides),
    )

    def hinges(optimum: Optimal) -> bool:
        paid = _sizes(program.costs) @ _sizes(optimum.x)
        return _has_high_prices(program, optimum) and bool(
            rows.shift(optimum.x, optimum.prices) > RTOL * paid
        )

    if not rows.keys or (isinstance(outcome, Optimal) and not hinges(outcome)):
        return None
    if (x := _start(program, outcome, rows, clock)) is None:
        return None
    # The first pass finds where to look. What counts is the rounding of each row's own terms there.
    for anywhere in (True, False):
        found = settle(wide := _widened(program, rows.steps(x, anywhere=anywhere)), clock)
        wide, found, more = _with_moved_costs(wide, found, clock) or (wide, found, "")
        if isinstance(found, Infeasible) or (anywhere and isinstance(found, Optimal) and hinges(found)):
            return None
        x = found.x
    at = program.levels(x)
    move = max(way * (bound - at[k]) for k, way, bound in program.sides)
    if move * 10**9 > max(abs(bound) for _, _, bound in program.sides):
        return None  # The room came from a point that the rounding itself had made huge.
    note = f"Some rows are redundant but for rounding, so their bounds are moved by up to {_brief(move)}."
    return meeting(replace(program, costs=wide.costs), x), found, f"{note} {more}".strip()


def _start(program: Program, outcome: Outcome, rows: _Computed, clock: Clock) -> Sequence[fmpq] | None:
    """A point that misses the rows by rounding at most, and is no larger than that needs."""
    if isinstance(outcome, Optimal) and not _is_far(program, outcome.x):
        return outcome.x
    n, lenient = program.width, elastic(program)
    nearest = settle(lenient, clock)
    if isinstance(nearest, Optimal) and _is_far(program, nearest.x):
        columns = enumerate(program.columns)
        weights = {j: max(map(abs, column.values())) / _FAR for j, column in columns if column}
        nearest = settle(penalized(lenient, weights), clock)
    if not isinstance(nearest, Optimal):
        return None
    x, misses = nearest.x[:n], nearest.x[n : lenient.width]
    return x if _sizes(misses).sum() <= rows.room(x, anywhere=True).sum() else None


def _brief(move: fmpq) -> str:
    return brief(fraction(move), 2)


def _widened(program: Program, steps: Row) -> Program:
    lower, upper = (
        [None if end is None else end + way * steps.get(k, ZERO) for k, end in enumerate(ends)]
        for ends, way in ((program.lower, -1), (program.upper, 1))
    )
    return replace(program, lower=lower, upper=upper)


def _with_moved_costs(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """The dual repair: each variable with long numbers pays for its size, at its cost's last digit."""
    if isinstance(outcome, Infeasible) or (isinstance(outcome, Optimal) and not _is_far(program, outcome.x)):
        return None
    n, m = program.width, len(program.rows)
    # What the prices may add up to. It stands in for them, since rounding may have made them anything.
    price = min(sum(map(abs, program.costs), ZERO), _FAR * _least(program.costs))
    unlimited = (j for j in range(n) if program.lower[j] is None or program.upper[j] is None)
    columns = _Computed(((j, program.columns[j], program.costs[j]) for j in unlimited), price)

    def hinges(x: Sequence[fmpq], y: Sequence[fmpq]) -> bool:
        return _is_far(program, x) and bool(columns.shift(y, x) > RTOL * _sizes([program.cost(x)])[0])

    if not columns.keys or (isinstance(outcome, Optimal) and not hinges(outcome.x, outcome.prices[n:])):
        return None
    y: Sequence[fmpq] = [price] * m
    for anywhere in (True, False):
        steps = columns.steps(y, anywhere=anywhere)
        if not isinstance(found := settle(wide := penalized(program, steps), clock), Optimal):
            return None
        x, y, reduced = found.x[:n], found.prices[wide.width :], found.prices[:n]
        if anywhere and hinges(x, y):
            return None
    costs = list(wide.costs[:n])
    for j, price in zip(steps, y[m:], strict=True):
        costs[j] -= price
    move = _brief(max(steps.values()))
    note = f"Some variables are redundant but for rounding, so their costs are moved by up to {move}."
    return replace(program, costs=costs), Optimal(x, [*reduced, *y[:m]]), note


def _is_far(program: Program, x: Sequence[fmpq]) -> bool:
    """Only nearly dependent columns give a point that is far beyond the bounds."""
    return max(map(abs, x)) > _FAR * max((abs(bound) for _, _, bound in program.sides), default=ZERO)
