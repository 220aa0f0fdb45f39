"""Programs whose exact outcome hangs on the last digits of their floats."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from flint import fmpq

from verify.kernel.numbers import brief
from verify.lp.program import ZERO, Bound, Program, floats, fraction, rational
from verify.lp.search import Clock, elastic, penalized, settle
from verify.lp.simplex import Infeasible, Optimal, Outcome, Unbounded, by_side
from verify.lp.tolerances import ROUNDING, RTOL, Floats, Request, Scales

Moved = tuple[Program, Outcome, str]

_LAST_DIGIT = 2e-15  # of a row's terms: a few roundoffs, as dividing by a sum leaves
_LONG = 10**13  # A fraction with a longer numerator was computed, and not typed.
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
    return max(map(abs, filter(None, optimum.prices)), default=0) > 10**6 * max(map(abs, program.costs))


def reconciled(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """Where rows or variables are redundant but for rounding, the program in which they are so, and a note.

    As given, such rows leave no point, or add a constraint that nobody meant. Such variables leave no
    optimum, or one that is far out.
    """
    moved = _with_moved_bounds(program, outcome, clock) or _with_moved_costs(program, outcome, clock)
    if moved is None:
        return None
    given = "it is infeasible" if isinstance(outcome, Infeasible) else "it is unbounded"
    if isinstance(outcome, Optimal):
        given = f"the optimum is {brief(fraction(program.objective(program.cost(outcome.x))))}"
    return *moved[:2], f"{moved[2]} With every last digit as given, {given}."


def _computed(vectors: Iterable[tuple[int, Iterable[Bound]]]) -> list[int]:
    """The keys of those with long numbers. One such number alone may have been typed, to be exact."""
    counts = {k: sum(x.q > 1 and abs(x.p) > _LONG for x in vector if x) for k, vector in vectors}
    return [k for k, count in counts.items() if count] if sum(counts.values()) > 1 else []


def _with_moved_bounds(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """Each row with computed numbers gets room for its last digit, and its bounds go to the optimum there."""
    if isinstance(outcome, Unbounded) or (
        isinstance(outcome, Optimal) and not _has_high_prices(program, outcome)
    ):
        return None
    lower, upper = list(program.lower), list(program.upper)
    rows = enumerate(program.rows, program.width)
    levels = _computed(
        (k, [*{lower[k], upper[k]}, *row.values()]) for k, row in rows if len(row) > 1 or lower[k] == upper[k]
    )
    if not levels or (x := _hinge(program, outcome, levels, clock)) is None:
        return None
    for k, step in zip(levels, _short(_room(program, levels, x)), strict=True):
        for bounds, change in ((lower, -step), (upper, step)):
            bounds[k] = None if (bound := bounds[k]) is None else bound + change
    found = settle(replace(program, lower=lower, upper=upper), clock)
    if isinstance(found, Infeasible) or (isinstance(found, Optimal) and _hinges(program, found, levels)):
        return None
    at = program.levels(found.x)
    move = max(way * (bound - at[k]) for k, way, bound in program.sides)
    if floats([move])[0] > 1000 * _room(program, levels, found.x).max():
        return None  # The room came from a point that the rounding itself had made huge.
    shown = brief(fraction(move), 2)
    note = f"Some rows are redundant but for rounding, so their bounds are moved by up to {shown}."
    return meeting(program, found.x), found, note


def meeting(program: Program, x: Sequence[fmpq]) -> Program:
    """The program with each bound that x misses moved to x. An equation stays one."""
    lower, upper, at = list(program.lower), list(program.upper), program.levels(x)
    for k, way, bound in program.sides:
        if program.lower[k] == program.upper[k] or way * (at[k] - bound) < 0:
            (lower if way > 0 else upper)[k] = at[k]
    return replace(program, lower=lower, upper=upper)


def _hinge(program: Program, outcome: Outcome, levels: list[int], clock: Clock) -> Sequence[fmpq] | None:
    """A point at which the last digits of these rows may decide the outcome."""
    if isinstance(outcome, Optimal):
        return outcome.x if _hinges(program, outcome, levels) else None
    if not isinstance(nearest := settle(elastic(program), clock), Optimal):
        return None
    x, misses = nearest.x[: program.width], nearest.x[program.width :]
    return x if floats(misses).sum() <= _room(program, levels, x).sum() else None


def _hinges(program: Program, optimum: Optimal, levels: list[int]) -> bool:
    shift = abs(floats(optimum.prices[k] for k in levels)).clip(max=1e100) @ _room(program, levels, optimum.x)
    paid = sum((abs(cost * x) for cost, x in zip(program.costs, optimum.x, strict=True)), ZERO)
    return _has_high_prices(program, optimum) and bool(shift > RTOL * floats([paid])[0])


def _room(program: Program, levels: list[int], x: Sequence[fmpq]) -> Floats:
    """The rounding of each row near x. A row whose bound is 0 balances flows, which may pass elsewhere."""
    terms, n = _scales(program, x).terms, program.width
    balances = [k for k in levels if not (program.lower[k] or program.upper[k])]
    rows = [program.rows[k - n] for k in balances]
    flow = min(abs(floats(x[j] for row in rows for j in row)).max(initial=0), 1e100)
    sizes = np.array([abs(floats(row.values())).max(initial=0) for row in rows])
    terms[balances] = np.maximum(terms[balances], flow * _with_complement(sizes))
    return _LAST_DIGIT * terms[levels].clip(max=1e200)


def _with_moved_costs(program: Program, outcome: Outcome, clock: Clock) -> Moved | None:
    """The dual repair: each variable with computed numbers pays for its size, at the cost's last digit."""
    if isinstance(outcome, Infeasible) or (isinstance(outcome, Optimal) and not _is_far(program, outcome.x)):
        return None
    n, costs = program.width, abs(floats(program.costs))
    unlimited = (j for j in range(n) if program.lower[j] is None or program.upper[j] is None)
    columns = _computed((j, [program.costs[j], *program.columns[j].values()]) for j in unlimited)
    if not columns or not costs.any():
        return None
    sizes = np.array([abs(floats(program.columns[j].values())).max(initial=0) for j in columns])
    room = _LAST_DIGIT * np.where(
        costs[columns], costs[columns], costs[costs > 0].min() * _with_complement(sizes)
    )

    def hinges(x: Sequence[fmpq]) -> bool:
        value = abs(floats([program.cost(x)])[0])
        return _is_far(program, x) and bool(room @ abs(floats(x)[columns]) > RTOL * value)

    if isinstance(outcome, Optimal) and not hinges(outcome.x):
        return None
    weights = dict(zip(columns, _short(room), strict=True))
    found = settle(wide := penalized(program, weights), clock)
    if not isinstance(found, Optimal) or hinges(found.x[:n]):
        return None
    prices = [*found.prices[:n], *found.prices[wide.width :]]
    moved = list(wide.costs[:n])
    for j, price in zip(columns, prices[len(program.lower) :], strict=True):
        moved[j] -= price
    move = brief(fraction(max(weights.values())), 2)
    note = f"Some variables are redundant but for rounding, so their costs are moved by up to {move}."
    return replace(program, costs=moved), Optimal(found.x[:n], prices[: len(program.lower)]), note


def _is_far(program: Program, x: Sequence[fmpq]) -> bool:
    """Only nearly dependent columns give a point that is far beyond the bounds."""
    return max(map(abs, x)) > 10**6 * max((abs(bound) for _, _, bound in program.sides), default=ZERO)


def _with_complement(sizes: Floats) -> Floats:
    """A small coefficient may be 1 - p, and then has the rounding of 1."""
    return np.clip(1, sizes, 1e5 * sizes.clip(max=1e100))


def _short(steps: Floats) -> list[fmpq]:
    return [rational(f"{step:.0e}") for step in steps]
