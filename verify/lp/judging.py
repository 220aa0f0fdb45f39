"""Another solver's point or value, held against the exact optimum."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from functools import cached_property

import numpy as np
from flint import fmpq

from verify.kernel.numbers import brief
from verify.lp.certificates import LPResult, by_row, conclude, optimality, scaled, system
from verify.lp.program import ZERO, Program, floats, fraction, rational
from verify.lp.rounded import infeasibility, meeting, rounding_notes
from verify.lp.search import Clock, elastic, settle, smallest
from verify.lp.simplex import Optimal, Outcome, Unbounded, by_side
from verify.lp.tolerances import ROUNDING, Band, Floats, Request, Scales
from verify.lp.variables import Variables
from verify.numeric import apply_theorem
from verify.results import unknown

_ASKED = "The answer is optimal for this linear program"
_HANGS = "Whether that matters hangs on a scale that only you know"


def completed(program: Program, variables: Variables, known: list[fmpq], clock: Clock) -> list[fmpq]:
    """The point, with each variable that stands for a convex or concave term at that term's value."""
    n, defining = program.width, variables.defining_rows
    if len(known) == n:
        return known
    costs = list(program.costs)
    for k, direction, _ in program.sides:
        if k - n not in defining:
            for j, entry in program.rows[k - n].items():
                costs[j] -= direction * entry
    lower, upper = (
        [*known, *ends[len(known) : n], *(end if i in defining else None for i, end in enumerate(ends[n:]))]
        for ends in (program.lower, program.upper)
    )
    found = settle(Program(costs, program.rows, lower, upper), clock)
    if not isinstance(found, Optimal):
        raise RuntimeError("a piecewise linear term has no value at the answer")
    return list(found.x)


def judge(
    program: Program,
    variables: Variables,
    outcome: Outcome,
    answer: list[fmpq] | fmpq,
    request: Request,
    clock: Clock,
) -> LPResult:
    """The verdict on a point, or on a value."""
    if isinstance(outcome, Optimal):
        case = _Case(program, variables, outcome, smallest(program, outcome, clock), request)
        result = case.point(answer) if isinstance(answer, list) else case.value(answer)
        if result.verdict != "unknown" or not (notes := rounding_notes(program, outcome)):
            return result
        if isinstance(answer, list) and case.misses_by_rounding(answer):
            eased = meeting(program, answer)
            if isinstance(best := settle(eased, clock), Optimal):
                result = _Case(eased, variables, best, smallest(eased, best, clock), request).point(answer)
                notes.append("x misses its bounds by rounding alone, so those are moved to x.")
        return result.annotated(notes=notes)
    if isinstance(outcome, Unbounded):
        gains = [cost * step for cost, step in zip(program.costs, outcome.ray, strict=True)]
        if -sum(gains, ZERO) <= rational(request.rounding) * sum(map(abs, gains), ZERO):
            return LPResult.of(
                unknown(_ASKED, "The program is unbounded, but only by the rounding of its costs.")
            )
        return conclude(program, variables, outcome)
    miss = infeasibility(program, outcome)
    nearest = settle(elastic(program), clock) if miss <= max(request.rtol, request.rounding) else None
    if not isinstance(nearest, Optimal):
        return conclude(program, variables, outcome)
    eased = meeting(program, nearest.x[: program.width])
    result = judge(eased, variables, settle(eased, clock), answer, request, clock)
    note = (
        f"As given, the program is infeasible by {miss:.1e} of its bounds, so those are moved by that much."
    )
    if result.verdict == "certified" and miss > request.rounding and request.constraint_atol is None:
        result = LPResult.of(unknown(_ASKED, f"{_HANGS}: it passes if you give a constraint_atol."))
    return replace(result, remarks=(note, *result.remarks))


def _covering(error: fmpq) -> float:
    """A tolerance of two digits that is clear of this error."""
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(floats([abs(error)])[0] * 1.01))


def _exact(limits: Floats) -> list[fmpq]:
    """To 12 digits, so that a certificate does not show the last bits of a machine's floats."""
    distinct, where = np.unique(limits.clip(0, 1e300), return_inverse=True)
    entries = [rational(f"{limit:.12g}") for limit in distinct.tolist()]
    return [entries[place] for place in where.tolist()]


@dataclass(frozen=True)
class _Case:
    program: Program
    variables: Variables
    optimum: Optimal
    reference: Sequence[fmpq]  # the point that gives the tolerances their scale
    request: Request

    @cached_property
    def _weights(self) -> list[fmpq]:
        return by_side(self.program, self.optimum.prices)

    @cached_property
    def _best(self) -> fmpq:
        return self.program.objective(self.program.cost(self.optimum.x))

    def value(self, claimed: fmpq) -> LPResult:
        scales = Scales(self.program, self.reference, self.reference, self.request)
        band = scales.objective(self._weights, is_value=True)
        return self._by_objective(
            "lp.value", {"claimed": fraction(claimed)}, claimed, band, "The claimed value"
        )

    def _slacks(self, u: list[fmpq]) -> list[fmpq]:
        levels = self.program.levels(u)
        return [direction * (levels[k] - bound) for k, direction, bound in self.program.sides]

    def misses_by_rounding(self, u: list[fmpq]) -> bool:
        scales = Scales(self.program, u, u, self.request)
        return _worst(self._slacks(u), _exact(ROUNDING * scales.terms[scales.levels])) is None

    def point(self, u: list[fmpq]) -> LPResult:
        program, scales = self.program, Scales(self.program, self.reference, u, self.request)
        slacks, band = self._slacks(u), scales.constraints()
        passes, fails = _exact(band.passes), _exact(band.fails)
        if (worst := _worst(slacks, fails)) is not None:
            at = system(program) | {"u": scaled(u), "slack": by_row(fails)}
            result = apply_theorem("lp.violated", at, refutes=True)
            return self._violation(LPResult.of(result), worst, slacks)
        objective, claimed = (
            scales.objective(self._weights, is_value=False),
            program.objective(program.cost(u)),
        )
        if claimed * program.sign < self._best * program.sign:  # which its small violations explain
            objective = replace(
                objective, fails=np.maximum(objective.fails, 2 * floats([abs(claimed - self._best)]))
            )
        worst = _worst(slacks, passes)
        at = {"u": scaled(u), "slack": by_row(passes if worst is None else fails)}
        result = self._by_objective("lp.solution", at, claimed, objective, "The objective at x")
        if (
            result.verdict == "certified"
            and self.request.atol is None
            and result.error
            and scales.is_wasteful(self._weights, slacks)
        ):
            result = self._doubt(claimed, "The objective at x, though the choice of x moves it little,")
        if worst is None or result.verdict == "refuted":
            return result
        needed = _covering(min(slack for slack in slacks))
        doubt = unknown(_ASKED, f"{_HANGS}: the constraints pass with constraint_atol={needed:g}.")
        doubt = doubt.annotated(notes=result.notes if result.certificate is None else ())
        return self._violation(LPResult.of(doubt, constraint_atol=needed, atol=result.atol), worst, slacks)

    def _violation(self, result: LPResult, side: int, slacks: Sequence[fmpq]) -> LPResult:
        name, miss = self.variables.side(*self.program.sides[side][:2]), fraction(-slacks[side])
        result = replace(result, value=fraction(self._best), constraint=name, violation=miss)
        return result.annotated(notes=[f"x misses {name} by {brief(miss)}."])

    def _by_objective(
        self, theorem: str, at: dict[str, object], claimed: fmpq, band: Band, what: str
    ) -> LPResult:
        [passes], [fails], error = _exact(band.passes), _exact(band.fails), abs(claimed - self._best)
        if passes < error <= fails:
            return self._doubt(claimed, what)
        is_wrong = error > fails
        at = optimality(self.program, self.optimum) | at | {"tol": fraction(fails if is_wrong else passes)}
        result = apply_theorem(theorem + ".wrong" * is_wrong, at, refutes=is_wrong)
        result = result.annotated(notes=[self._compared(claimed, what)] if is_wrong else [])
        return LPResult.of(result, value=fraction(self._best), error=fraction(error))

    def _compared(self, claimed: fmpq, what: str) -> str:
        own, best, error = (brief(fraction(x)) for x in (claimed, self._best, abs(claimed - self._best)))
        return f"{what} is {own} against the optimum {best}, which is off by {error}."

    def _doubt(self, claimed: fmpq, what: str) -> LPResult:
        error = abs(claimed - self._best)
        reason = f"{self._compared(claimed, what)} {_HANGS}: it passes with atol={_covering(error):g}."
        facts = {"value": fraction(self._best), "error": fraction(error), "atol": _covering(error)}
        return LPResult.of(unknown(_ASKED, reason), **facts)


def _worst(slacks: Sequence[fmpq], allowed: Sequence[fmpq]) -> int | None:
    """The side with the largest violation, among those past their allowance."""
    past = [side for side, (slack, limit) in enumerate(zip(slacks, allowed, strict=True)) if slack < -limit]
    return min(past, key=slacks.__getitem__, default=None)
