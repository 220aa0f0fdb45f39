"""A program and its outcome as the arrays of the theorems in `verify.symbolic.library.lp_certificates`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq

from verify.kernel.arrays import Numbers
from verify.kernel.errors import LimitError
from verify.lp.program import ONE, ZERO, Program, fraction
from verify.lp.simplex import Infeasible, Optimal, Outcome, Unbounded, by_side
from verify.lp.variables import Point, Variables
from verify.numeric import apply_theorem, sparse_array
from verify.results import TypedResult

Arrays = dict[str, object]


@dataclass(frozen=True, eq=False, repr=False)
class LPResult(TypedResult):
    """What `LP.solve` and `LP.check` give. docs/lp.md describes the fields."""

    value: Fraction | None = None
    feasible: bool | None = None
    bounded: bool | None = None
    x: Point | None = None
    dual: Point | None = None
    reduced_costs: Point | None = None
    ray: Point | None = None
    conflict: Mapping[str, Fraction] | None = None
    error: Fraction | None = None
    constraint: str | None = None
    violation: Fraction | None = None
    atol: float | None = None
    constraint_atol: float | None = None


def scaled(entries: Sequence[fmpq]) -> Numbers | list[Fraction]:
    """Over one denominator, unless that is much longer than each of their own."""
    tops, bottoms = [int(entry.p) for entry in entries], [int(entry.q) for entry in entries]
    try:
        return Numbers.of(
            list(zip(tops, bottoms, strict=True)), 1024 + 4 * max(bottoms, default=1).bit_length()
        )
    except LimitError:
        return list(map(Fraction, tops, bottoms))


def by_row(entries: Sequence[fmpq]) -> Numbers | list[Fraction]:
    """An index set has a member, so a program with no bound at all gets the row 0 >= 0."""
    return scaled(entries or [ZERO])


def system(program: Program) -> Arrays:
    """G and h."""
    n, sides = program.width, program.sides
    rows = [{k: ONE} if k < n else program.rows[k - n] for k, _, _ in sides]
    owners = np.repeat(np.arange(len(rows)), np.array(list(map(len, rows)), dtype=int))
    columns = np.array([j for row in rows for j in row], dtype=int)
    entries = [a if side[1] > 0 else -a for side, row in zip(sides, rows, strict=True) for a in row.values()]
    return {
        "G": sparse_array((len(rows) or 1, n), (owners, columns), scaled(entries)),
        "h": by_row([bound if direction > 0 else -bound for _, direction, bound in sides]),
    }


def _objective(program: Program) -> Arrays:
    costs = scaled([program.sign * cost for cost in program.costs])
    return {"c": costs, "c0": fraction(program.objective(ZERO)), "sense": program.sign}


def optimality(program: Program, optimum: Optimal) -> Arrays:
    """What shows that `value` is the optimum."""
    value = fraction(program.objective(program.cost(optimum.x)))
    solution = {"x": scaled(optimum.x), "y": by_row(by_side(program, optimum.prices)), "value": value}
    return system(program) | _objective(program) | solution


def conclude(program: Program, variables: Variables, outcome: Outcome) -> LPResult:
    """The kernel's verdict on an outcome, with its arrays in the user's variables."""
    facts: Arrays
    match outcome:
        case Optimal(x, prices):
            at = optimality(program, outcome)
            result = apply_theorem("lp.optimum", at)
            facts = {"value": at["value"], "feasible": True, "bounded": True, "x": variables.point(x)}
            facts |= variables.multipliers(program, prices)
        case Infeasible(weights):
            result = apply_theorem("lp.infeasible", system(program) | {"y": by_row(weights)}, refutes=True)
            result = result.annotated(
                notes=["The program is infeasible: no point meets all of the conflict."]
            )
            weighted = zip(program.sides, weights, strict=True)
            conflict = {variables.side(k, direction): fraction(w) for (k, direction, _), w in weighted if w}
            facts = {"feasible": False, "conflict": conflict}
        case Unbounded(x, ray):
            at = system(program) | _objective(program) | {"x": scaled(x), "d": scaled(ray)}
            result = apply_theorem("lp.unbounded", at, refutes=True)
            result = result.annotated(
                notes=["The program is unbounded: from x, the ray improves it forever."]
            )
            facts = {"feasible": True, "bounded": False, "x": variables.point(x), "ray": variables.point(ray)}
    return LPResult.of(result, **(facts if result.certificate else {}))
