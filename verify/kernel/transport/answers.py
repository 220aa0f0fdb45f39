"""Judging a user's plan, cost or distance against bounds on the optimum."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import Tolerance, brief, exact, integer
from verify.kernel.transport.costs import smallest_nonzero, square_root
from verify.kernel.transport.enclosures import ROUNDOFF, UNDERFLOW, Interval, shortened
from verify.kernel.transport.model import EXACT_ENTRIES, Bracket, Model, listed, price, read_pairs
from verify.kernel.transport.optimum import spelled
from verify.kernel.transport.scaled import Indices, Scaled
from verify.kernel.verdicts import Conclusion, Scope, Verdict

# An optimum below this share of the smallest cost times the mass is 0 but for the weights' own rounding.
_NEGLIGIBLE = Fraction(1, 10**12)


class Plan:
    """A user's plan, which may miss the weights and hold negative entries."""

    def __init__(self, plan: Fields, model: Model) -> None:
        self.model = model
        self.rows, self.columns = read_pairs(plan, model)
        self.amounts = Numbers.read(plan["amounts"], "plan", 1)
        if self.amounts.shape != self.rows.shape:
            raise InputError("a plan needs one amount for each pair")
        self.entries = self.amounts.floats if self.amounts.rationals is None else self.amounts.rationals
        used = self.entries > 0
        self.positive = self.rows[used], self.columns[used], self.amounts.take(used)

    def __str__(self) -> str:
        if self.model.cost.floats.size > 9:
            return "the plan"
        matrix = np.zeros(self.model.shape, dtype=object)
        matrix[self.rows, self.columns] = self.amounts.fractions()
        return f"the plan {listed(matrix.tolist())}"

    def audit(self, rtol: Fraction) -> tuple[str | None, dict[str, Any]]:
        """Why this is not a plan even to within the tolerance, if it is not, and the errors found."""
        model, allowed = self.model, rtol * self.model.mass
        beyond = f"the tolerance is {brief(allowed, 4)}"
        sides = [("row", "a", self.rows, model.a), ("column", "b", self.columns, model.b)]
        misses = [self._worst_miss(groups, weights, allowed) for _, _, groups, weights in sides]
        facts = {"marginal_error": max(miss for miss, _, _ in misses), "marginal_tolerance": allowed}
        for (side, name, _, weights), (miss, k, total) in zip(sides, misses, strict=True):
            if miss > allowed:
                sums = f"sums to {spelled(total)}, but {name}[{k}] is {brief(weights[k])}"
                return f"The plan's {side} {k} {sums}: it is off by {brief(miss, 4)}, and {beyond}.", facts
        if len(self.entries) and self.amounts[k := int(self.entries.argmin())] < -allowed:
            place = f"plan[{self.rows[k]}][{self.columns[k]}]"
            return f"{place} is negative: {brief(self.amounts[k])}, and {beyond}.", facts
        rows, columns, amounts = self.positive
        for k in np.flatnonzero(~model.cost.allowed(rows, columns))[:1]:
            return f"plan[{rows[k]}][{columns[k]}] puts {brief(amounts[k])} on a forbidden pair.", facts
        return None, facts

    def _worst_miss(
        self, groups: Indices, weights: Scaled, allowed: Fraction
    ) -> tuple[Fraction, int, Interval]:
        """A bound on the largest miss that passes `allowed` only if the miss does; its place and sum."""
        count, floats = len(weights), self.amounts.floats
        if len(floats) > EXACT_ENTRIES and (size := np.bincount(groups, abs(floats)).max()) < 1e300:
            radius = Fraction((max(self.model.shape) + 4) * (2 * ROUNDOFF * size + UNDERFLOW))
            sums = Scaled.read(np.bincount(groups, floats, count), "plan")
            miss, k = _largest(sums - weights)
            if abs(miss - allowed) > radius:
                return miss + radius, k, (sums[k] - radius, sums[k] + radius)
        sums = Scaled.read(self.amounts, "plan").sums(groups, count)
        miss, k = _largest(sums - weights)
        return miss, k, (sums[k], sums[k])

    def cost(self, exactly: bool = False) -> Interval:
        """With negative entries set to 0."""
        return price(self.model.cost, *self.positive, exactly)


def _largest(gaps: Scaled) -> tuple[Fraction, int]:
    place = int(abs(gaps.numerators).argmax())
    return abs(gaps[place]), place


@dataclass(frozen=True)
class Comparison:
    """An answer beside the truth. Each of the three is known only to lie in its interval."""

    answer: Interval
    truth: Interval
    allowance: Interval
    proviso: str = ""

    @classmethod
    def of(cls, answer: Interval, truth: Interval, tolerance: Tolerance) -> "Comparison":
        least, most = _sizes(truth)
        return cls(answer, truth, (tolerance.allowance(least), tolerance.allowance(most)))

    @property
    def error(self) -> Interval:
        return _sizes((self.answer[0] - self.truth[1], self.answer[1] - self.truth[0]))

    @property
    def passes(self) -> bool:
        return self.error[1] <= self.allowance[0]

    @property
    def fails(self) -> bool:
        return self.error[0] > self.allowance[1]

    def conclude(self, model: Model, statement: str, name: str, facts: dict[str, Any]) -> Conclusion:
        """The facts give the error and tolerance that decide: at most and at least for a pass."""
        require(self.passes or self.fails, "the bounds on the optimum are too wide to decide")
        low, high = self.truth
        error, allowed = self.error[self.passes], self.allowance[self.fails]
        found = {"value": low} if low == high else {"bounds": shortened(self.truth)}
        facts = found | facts | {"error": error, "tolerance": allowed}
        statement, notes = statement + self.proviso, model.notes
        if self.passes:
            return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=notes)
        reason = (
            f"The {name} is {spelled(self.answer)}, but the optimum is {spelled(self.truth)}: "
            f"it is off by {brief(error, 4)}, and the tolerance is {brief(allowed, 4)}."
        )
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=(reason, *notes))


def _sizes(interval: Interval) -> Interval:
    low, high = interval
    return max(low, -high, Fraction()), max(-low, high)


def _compare(
    model: Model, answer: Interval, optimum: Interval, tolerance: Tolerance, p: int = 0
) -> Comparison:
    """For a cost, or with `p` a distance. At an optimum of 0, the smallest nonzero cost gives the scale."""

    def measured(cost: Interval) -> Interval:
        return _distance(cost, model.mass, p) if p else cost

    plain = Comparison.of(answer, measured(optimum), tolerance)
    if plain.passes:
        return plain
    below, above = (end * model.mass for end in smallest_nonzero(model.cost))
    least, most = _sizes(optimum)
    if least > _NEGLIGIBLE * above or not above or not tolerance.rtol:
        return plain
    unit = measured((below, above))
    low, high = map(tolerance.allowance, unit)
    surely_zero = most <= _NEGLIGIBLE * below
    allowance = (low if surely_zero else plain.allowance[0], max(high, plain.allowance[1]))
    proviso = (
        f" At an optimum {'this near' if most else 'of'} 0, rtol is relative to {brief(unit[0])}, "
        "which moving all the mass at the smallest nonzero cost would give."
    )
    return Comparison(answer, plain.truth, allowance, proviso)


def _distance(cost: Interval, mass: Fraction, p: int) -> Interval:
    """The p-th root of the cost of a unit of mass, exact where that is rational."""
    low, high = (max(end, Fraction()) / mass for end in cost)
    return (low, high) if p == 1 else (_root(low, False), _root(high, True))


def _root(x: Fraction, up: bool) -> Fraction:
    return Fraction(square_root(x.numerator * x.denominator * 4**100, up), x.denominator * 2**100)


def within(tolerance: Tolerance) -> str:
    if not tolerance.rtol and not tolerance.atol:
        return "exactly"
    absolute = f" and atol {_decimal(tolerance.atol)}" if tolerance.atol else ""
    return f"to within rtol {_decimal(tolerance.rtol)}{absolute}"


def _decimal(limit: Fraction) -> str:
    short = f"{float(limit):.6g}"
    return short if Fraction(short) == limit else brief(limit, 6)


def read_tolerance(problem: Fields) -> Tolerance:
    tolerance = Tolerance.read(problem["rtol"], problem["atol"])
    if max(tolerance.rtol, tolerance.atol) > 1e308:
        raise InputError("rtol and atol must be below the limit of 1e308")
    return tolerance


def check_plan(problem: Fields, evidence: Fields) -> Conclusion:
    model, tolerance = Model(problem), read_tolerance(problem)
    plan = Plan(problem["plan"], model)
    statement = f"In {model}, {plan} is feasible and optimal, {within(tolerance)}."
    fault, facts = plan.audit(tolerance.rtol)
    if fault:
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=(fault, *model.notes))
    optimum = Bracket.read(evidence, model).bounds
    comparison = _compare(model, plan.cost(), optimum, tolerance)
    if not (comparison.passes or comparison.fails):
        comparison = _compare(model, plan.cost(exactly=True), optimum, tolerance)
    return comparison.conclude(model, statement, "plan's cost", priced(comparison.answer) | facts)


def priced(cost: Interval) -> dict[str, Any]:
    return {"plan_cost": cost[0]} if cost[0] == cost[1] else {"plan_cost_bounds": shortened(cost)}


def check_value(problem: Fields, evidence: Fields) -> Conclusion:
    """The least cost, or with `p` a distance: the p-th root of the least cost per unit of mass."""
    model, tolerance = Model(problem), read_tolerance(problem)
    claimed = exact(problem["value"], "the value")
    p = integer(problem["p"], "p", 1, 2) if "p" in problem else 0
    optimum = Bracket.read(evidence, model).bounds
    require(not (p and model.cost.has_negative()), "a negative cost gives no distance")
    name = ["least cost", "least cost per unit of mass", "square root of the least cost per unit of mass"][p]
    statement = f"In {model}, the {name} is {brief(claimed, 17)}, {within(tolerance)}."
    comparison = _compare(model, (claimed, claimed), optimum, tolerance, p)
    return comparison.conclude(model, statement, "given value", {})


def check_bracket(problem: Fields, evidence: Fields) -> Conclusion:
    """Bounds on the least cost, and so on how far the cost of the user's plan is above it."""
    model = Model(problem)
    plan = Plan(problem["plan"], model)
    rows, columns, _ = plan.positive
    require(model.cost.allowed(rows, columns).all(), "the given plan uses a forbidden pair")
    (low, high), cost = Bracket.read(evidence, model).bounds, plan.cost()
    excess = (cost[0] - high, cost[1] - low)
    clipped = ", with its negative entries set to 0," if (plan.entries < 0).any() else ""
    statement = (
        f"In {model}, the least cost is {spelled((low, high))}, "
        f"and the cost of {plan}{clipped} minus the least cost is {spelled(excess)}."
    )
    facts = {"bounds": shortened((low, high)), **priced(cost), "excess": shortened(excess)}
    facts["marginal_error"] = plan.audit(Fraction())[1]["marginal_error"]
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=model.notes)
