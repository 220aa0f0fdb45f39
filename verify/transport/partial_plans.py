"""Verdicts on a plan for a partial problem: its sums first, and then its cost."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.answers import decimal
from verify.coupling.costs import reduced
from verify.coupling.plans import Plan
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.numbers import brief
from verify.kernel.verdicts import Verdict
from verify.results import Result, unknown
from verify.tolerances.costs import Scales, is_free
from verify.tolerances.digits import Digits
from verify.tolerances.terms import Terms, covering, shares
from verify.tolerances.weights import marginal_floor, marginal_share
from verify.transport.instances import either_way, judged
from verify.transport.partial import Optimum, Partial
from verify.transport.results import TransportResult

_THEOREM = "transport.partial.plan"


def check_partial_plan(problem: Partial, entries: Fields, terms: Terms, digits: Digits | None) -> Result:
    if isinstance(best := problem.optimum, Result):
        return best
    return either_way(problem.model, entries, lambda plan: _Answer(problem, best, plan).judge(terms, digits))


class _Answer:
    """Only the `kept` entries count: those that are positive, on allowed pairs."""

    def __init__(self, problem: Partial, best: Optimum, entries: Fields) -> None:
        self.problem, self.best, self.entries = problem, best, entries
        self.plan = plan = Plan(entries, problem.model)
        self.amounts = plan.amounts.scaled()
        self.kept: dict[str, Any] = {"rows": plan.rows[plan.kept], "columns": plan.columns[plan.kept]}
        self.kept["amounts"] = self.amounts.take(plan.kept)
        self.own = problem.around(self.kept)

    def judge(self, terms: Terms, digits: Digits | None) -> Result:
        """No refutation that an LP solver's residual, or rounding to the plan's digits, can explain."""
        result = self._strictly(terms)
        if result.verdict is not Verdict.REFUTED or terms.marginal_atol is not None:
            return result
        doubt = min(terms.rtol, Fraction(1, 10**4)) * self.problem.mass / 10
        doubt += Fraction(digits.error(self.plan.amounts.floats).sum()) if digits else 0
        if (
            not doubt
            or self._strictly(replace(terms, marginal_atol=covering(doubt))).verdict is Verdict.REFUTED
        ):
            return result
        advice = f"marginal_atol={decimal(covering(doubt))} allows for that, and marginal_atol=0 refutes it"
        reason = f"{result.notes[-1]} A solver's residual, or saving with few digits, can do that: {advice}."
        return unknown(self._question, reason)

    def _strictly(self, terms: Terms) -> Result:
        problem, mass = self.problem, self.problem.mass
        atol = marginal_floor(problem.model, terms, mass) + (terms.marginal_atol or 0)
        limits = {"rtol": marginal_share(terms), "atol": atol, "negative": atol + terms.rtol * mass}
        at = limits | {"G": problem.sparse(self.entries)}
        excess, fault = self._worst(**limits)
        if excess <= 0:
            return self._judge_gap(terms, at)
        result = problem.at_mass(
            f"{_THEOREM}.wrong", at | {"X": problem.sparse(self.best.plan), "tolerance": 0}
        )
        return TransportResult.of(result).annotated(notes=[fault])

    @property
    def _question(self) -> str:
        return f"The optimality of {self.plan} in {self.problem}"

    def _worst(self, rtol: Fraction, atol: Fraction, negative: Fraction) -> tuple[Fraction, str]:
        """By how much the plan passes the limit that it passes furthest, and that fault in words."""
        model, mass, own = self.problem.model, self.problem.mass, self.own
        below, barred = (abs(self.amounts.take(part).total()) for part in self.plan.strays.values())
        faults = [
            (
                abs(own.mass - mass) - mass * rtol - atol,
                f"moves {brief(own.mass)}, but mass is {brief(mass)}",
            ),
            (below - negative, f"has negative entries, of {brief(below, 4)} in all"),
            (barred - atol, f"puts {brief(barred, 4)} on forbidden pairs"),
        ]
        for axis, (sums, weights) in enumerate(((own.a, model.a), (own.b, model.b))):
            beyond = sums - weights.times(1 + rtol)
            k = int(beyond.numerators.argmax())
            side, name = ("row", "column")[axis], model.name(axis, k)
            fault = f"has {brief(sums[k])} in {side} {name}, but {'ab'[axis]}[{name}] is {brief(weights[k])}"
            faults.append((beyond[k] - atol, fault))
        excess, fault = max(faults)
        return excess, f"The plan {fault}."

    def _judge_gap(self, terms: Terms, at: dict[str, Any]) -> Result:
        """Against the optimum for the mass that it moves, with its own sums for the weights that it fills."""
        problem, own, (rows, columns, amounts) = self.problem, self.own, self.kept.values()
        model = problem.model
        if not own.mass:
            return unknown(self._question, "The plan moves nothing.")
        limits = (_limits(*side, at["rtol"], at["atol"]) for side in ((own.a, model.a), (own.b, model.b)))
        best = Optimum.of(model.between(*limits), own.mass)
        gap = amounts.dot(model.cost.exact(rows, columns)) - best.bounds[0]
        shift = Numbers.ratio(np.array([best.w.numerator], object), best.w.denominator)
        slacks = (reduced(model.cost, best.u, best.v, rows, columns) - shift).floats
        scales = Scales(own, rows, columns, shares(amounts, own.mass), terms)
        band = scales.gap_band(slacks, is_free(model, self.best.plan))
        at = at | {"tolerance": band.passes}

        def apply(ending: str) -> Result:
            if ending:
                return problem.at_mass(_THEOREM + ending, at | {"X": problem.sparse(best.plan)})
            return problem.at_mass(_THEOREM, at | best.prices)

        fault = "The plan costs more than the least for the mass that it moves, by"
        return judged(self._question, fault, gap, band, apply, value=self.best.bounds[0])


def _limits(used: Numbers, weights: Numbers, rtol: Fraction, atol: Fraction) -> Numbers:
    pairs = zip(used.fractions(), weights.fractions(), strict=True)
    return Numbers.read(
        [x if x >= weight * (1 - rtol) - atol else weight for x, weight in pairs], "a weight", 1
    ).scaled()
