"""Bounds of 1e20 or more, which most solvers take as infinite."""

from dataclasses import replace

from flint import fmpq

from verify.lp.program import ZERO, Program
from verify.lp.simplex import Infeasible, Optimal, Outcome, Unbounded

INFINITE = fmpq(10**20)  # as CPLEX, Gurobi and HiGHS read a bound


def without_far_bounds(program: Program) -> Program:
    """The same object, if it has none."""
    if all(way * bound > -INFINITE for _, way, bound in program.sides):
        return program
    lower, upper = (
        [None if end is None or way * end <= -INFINITE else end for end in ends]
        for ends, way in ((program.lower, 1), (program.upper, -1))
    )
    return replace(program, lower=lower, upper=upper)


def with_far_bounds(given: Program, program: Program, outcome: Outcome) -> tuple[Program, Outcome] | None:
    """The program with the bounds that it lost from the given one, if they leave its outcome standing."""
    if len(given.sides) == len(program.sides):
        return program, outcome
    lower, upper = (
        [far if end is None else end for end, far in zip(*ends, strict=True)]
        for ends in ((program.lower, given.lower), (program.upper, given.upper))
    )
    whole = replace(program, lower=lower, upper=upper)
    if isinstance(outcome, Infeasible):
        weights = {side[:2]: w for side, w in zip(program.sides, outcome.weights, strict=True)}
        return whole, Infeasible([weights.get(side[:2], ZERO) for side in whole.sides])
    at = whole.levels(outcome.x)
    if any(way * (at[k] - bound) < 0 for k, way, bound in whole.sides):
        return None
    if isinstance(outcome, Unbounded):
        steps = whole.levels(outcome.ray)
        if any(way * steps[k] < 0 for k, way, _ in whole.sides):
            return None
    return whole, outcome


def agree(program: Program, first: Outcome, second: Outcome) -> bool:
    if isinstance(first, Optimal) and isinstance(second, Optimal):
        return bool(program.cost(first.x) == program.cost(second.x))
    return type(first) is type(second)
