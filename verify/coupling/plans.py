"""Judging a user's plan: its marginals point by point, and then its cost."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verify.allowances import Tolerance
from verify.coupling.answers import (
    Comparison,
    decimal,
    known,
    read_limit,
    read_tolerance,
    within,
)
from verify.coupling.arrays import matrix
from verify.coupling.findings import Finding, Theorem
from verify.coupling.model import (
    EXACT_ENTRIES,
    Bracket,
    Feasible,
    Model,
    add,
    listed,
    price,
    read_margin,
    read_pairs,
    read_potentials,
)
from verify.coupling.optimum import spelled
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import ROUNDOFF, UNDERFLOW, Interval, shortened
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import brief
from verify.kernel.rows import Indices

Audit = tuple[str, str | None, dict[str, Any]]

_STRAY = {"negative": "is negative: {}", "forbidden": "puts {} on a forbidden pair"}


class Plan:
    """A user's plan. Only the `kept` entries have a cost: those that are positive, on allowed pairs."""

    def __init__(self, plan: Fields, model: Model) -> None:
        self.model = model
        self.rows, self.columns = read_pairs(plan, model)
        self.amounts = Numbers.read(plan["amounts"], "plan", 1)
        if self.amounts.shape != self.rows.shape:
            raise InputError("a plan needs one amount for each pair")
        self.entries = self.amounts.floats if self.amounts.rationals is None else self.amounts.rationals
        allowed = model.cost.allowed(self.rows, self.columns)
        self.kept, forbidden = (np.flatnonzero((self.entries > 0) & x) for x in (allowed, ~allowed))
        self.strays = {"negative": np.flatnonzero(self.entries < 0), "forbidden": forbidden}
        self._audits: dict[object, Audit] = {}

    @classmethod
    def read(cls, plan: "Fields | Plan", model: Model) -> "Plan":
        """The search passes on the one that it has measured already."""
        return plan if isinstance(plan, Plan) else cls(plan, model)

    def __str__(self) -> str:
        if self.model.cost.floats.size > 9:
            return "the plan"
        matrix = np.zeros(self.model.shape, dtype=object)
        matrix[self.rows, self.columns] = self.amounts.fractions()
        return f"the plan {listed(matrix.tolist())}"

    @cached_property
    def _exact(self) -> Numbers:
        return self.amounts.scaled()

    def sums(self, axis: int, part: Indices | slice, exactly: bool) -> tuple[Numbers, Fraction]:
        """The row sums (axis 0) or column sums of some entries, and a bound on the error of each."""
        groups, count = (self.rows, self.columns)[axis][part], self.model.shape[axis]
        if len(self.entries) <= EXACT_ENTRIES:
            return self._exact.take(part).sums(groups, count), Fraction()
        amounts = self.amounts.take(part)
        if not exactly and (size := np.bincount(groups, abs(amounts.floats), count).max()) < 1e300:
            radius = Fraction((max(self.model.shape) + 4) * (2 * ROUNDOFF * size + UNDERFLOW))
            return Numbers.read(np.bincount(groups, amounts.floats, count), "plan", 1).scaled(), radius
        return amounts.sums(groups, count), Fraction()

    def cost(self, part: Indices, exactly: bool = False) -> Interval:
        exactly = exactly or len(part) <= EXACT_ENTRIES
        return price(self.model.cost, self.rows[part], self.columns[part], self.amounts.take(part), exactly)

    def worst_miss(self, axis: int, tolerance: Tolerance) -> tuple[Fraction, Fraction, str | None]:
        """A bound on the largest miss that is past its allowance, or else on the largest of all; that
        allowance; and the fault in words, if there is one."""
        weights = (self.model.a, self.model.b)[axis]
        for exactly in (False, True):
            sums, radius = self.sums(axis, slice(None), exactly)
            misses = abs(sums - weights)
            beyond = misses - weights.times(tolerance.rtol)
            if not radius or abs(beyond[int(beyond.numerators.argmax())] - tolerance.atol) > radius:
                break
        past = beyond.numerators > math.floor((tolerance.atol + radius) * beyond.denominator)
        k = int((misses.numerators * past if past.any() else misses.numerators).argmax())
        miss, allowed = misses[k] + radius, tolerance.allowance(weights[k])
        if not past.any():
            return miss, allowed, None
        total, name = spelled((sums[k] - radius, sums[k] + radius)), self.model.name(axis, k)
        fault = (
            f"The plan's {('row', 'column')[axis]} {name} sums to {total}, "
            f"but {'ab'[axis]}[{name}] is {brief(weights[k])}: it is off by {brief(miss, 4)}"
        )
        return miss, allowed, fault

    def audit(self, limits: Fields) -> Audit:
        """What is claimed of the marginals and stray entries, why that fails if it does, and the facts."""
        if (key := tuple(limits.items())) not in self._audits:
            self._audits[key] = self._audit(limits)
        claim, fault, facts = self._audits[key]
        return claim, fault, dict(facts)

    def _audit(self, limits: Fields) -> Audit:
        tolerance = read_tolerance(limits)
        claim = f"meets each weight {within(tolerance)}"
        sides = [self.worst_miss(axis, tolerance) for axis in (0, 1)]
        miss, allowed, _ = max(sides, key=lambda side: (side[2] is not None, side[0]))
        faults = [(fault, limit) for _, limit, fault in sides if fault]
        for name, strays in self.strays.items():
            if len(strays):
                k, limit = strays[abs(self.entries[strays]).argmax()], read_limit(limits, name)
                claim += f", has no {name} entry of size above {decimal(limit)} (smaller ones count as 0)"
                if abs(self.amounts[k]) > limit:
                    place = f"plan[{self.model.name(0, self.rows[k])}][{self.model.name(1, self.columns[k])}]"
                    faults.append((f"{place} {_STRAY[name].format(brief(self.amounts[k]))}", limit))
        first = f"{faults[0][0]}, and the tolerance is {brief(faults[0][1], 4)}." if faults else None
        return claim, first, {"marginal_error": miss, "marginal_tolerance": allowed}

    @property
    def array(self) -> Numbers | Fields:
        return matrix(self.model, self.rows, self.columns, self.amounts)

    def fitting(self, limits: Fields) -> dict[str, Any]:
        """The data of `Fits`. The statement mentions no limit on a kind of stray that the plan lacks."""
        strays = {name: read_limit(limits, name) if len(x) else Fraction() for name, x in self.strays.items()}
        return {"G": self.array, **vars(read_tolerance(limits)), **strays}

    def misfit(self, limits: Fields, statement: str, fault: str, facts: dict[str, Any]) -> Finding:
        return Finding(Theorem("marginals.wrong", self.fitting(limits)), statement, facts, (fault,))


def _dual(plan: Plan, potentials: tuple[Numbers, Numbers], exactly: bool) -> Fraction:
    """A lower bound on the least cost for the plan's own marginals, if the potentials are feasible."""
    sides = (plan.sums(axis, plan.kept, exactly) for axis in (0, 1))
    terms = (
        sums.dot(w) - radius * abs(w).total() for (sums, radius), w in zip(sides, potentials, strict=True)
    )
    return sum(terms, Fraction())


def _reassignment(plan: Plan, cheaper: Fields) -> tuple[Fraction, Numbers | Fields]:
    """What is saved by replacing a `part` of the kept entries with another `plan`, and that change."""
    model, part = plan.model, plan.kept[np.unique(indices(cheaper["part"], "part", len(plan.kept)))]
    other, old, n = (
        Feasible.read(cheaper["plan"], model),
        plan.amounts.take(part).scaled(),
        model.shape[1],
    )
    require(other.counts is None, "the cheaper plan must list every amount")
    pairs = [other.rows * n + other.columns, plan.rows[part] * n + plan.columns[part]]
    cells, places = np.unique(np.concatenate(pairs), return_inverse=True)
    new, count = places[: len(other.rows)], len(cells)
    change = other.amounts.sums(new, count) - old.sums(places[len(new) :], count)
    return plan.cost(part, True)[0] - other.cost[1], matrix(model, cells // n, cells % n, change)


def plan(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """The plan's cost is within `gap` of the optimum for its own marginals or, if the problem has no such
    field, within `rtol` and `atol` of the optimum for the weights."""
    given, limits, is_own = Plan.read(problem["plan"], model), problem["marginals"], "gap" in problem
    feasible, fault, facts = given.audit(limits)
    tolerance = Tolerance(Fraction(), read_limit(problem, "gap")) if is_own else read_tolerance(problem)
    among = " for its own marginals" * is_own
    statement = f"In {model}, {given} {feasible}, and its cost is optimal{among} {within(tolerance)}."
    if fault:
        return given.misfit(limits, statement, fault, facts)
    ends, exactly = Bracket.read(evidence, model), bool(evidence.get("exactly"))
    cost = given.cost(given.kept, exactly)
    at: dict[str, Any]
    if is_own:
        f, g = read_potentials(evidence["own"], model) if "own" in evidence else (ends.u, ends.v)
        saving, change = (
            _reassignment(given, evidence["cheaper"]) if "cheaper" in evidence else (Fraction(), None)
        )
        dearer = f"The plan's cost is {spelled(cost)}, but one with the same marginals saves"
        comparison = Comparison(
            (saving, cost[1] - _dual(given, (f, g), exactly)), (tolerance.atol,) * 2, dearer
        )
        at = {"G": given.array, "Z": change} if comparison.fails else given.fitting(limits) | {"f": f, "g": g}
    else:
        comparison = Comparison.of("plan's cost", cost, ends.bounds, tolerance)
        at = {"G": given.array} if comparison.fails else given.fitting(limits)
    facts = known(ends.bounds) | known(cost, "plan_cost", "plan_cost_bounds") | facts
    return comparison.conclude(
        Theorem.within(model, ends, "plan" if is_own else "plan.cost", **at), statement, facts
    )


def bracket(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """Bounds on the least cost, and so on how far the cost of the user's plan is above it."""
    given, ends, margin = (
        Plan.read(problem["plan"], model),
        Bracket.read(evidence, model),
        read_margin(evidence, "price"),
    )
    require(not len(given.strays["forbidden"]), "the given plan uses a forbidden pair")
    (low, high), cost = ends.bounds, add(given.cost(given.kept), (-margin, margin))
    excess = (cost[0] - high, cost[1] - low)
    clipped = ", with its negative entries set to 0," if len(given.strays["negative"]) else ""
    statement = (
        f"In {model}, the least cost is {spelled((low, high))}, "
        f"and the cost of {given}{clipped} minus the least cost is {spelled(excess)}."
    )
    facts = {"bounds": shortened((low, high)), **known(cost, "plan_cost", "plan_cost_bounds")}
    miss = max(given.worst_miss(axis, Tolerance.read(0, 0))[0] for axis in (0, 1))
    theorem = Theorem.within(model, ends, "bracket", G=given.array, least=cost[0], most=cost[1])
    return Finding(theorem, statement, facts | {"excess": shortened(excess), "marginal_error": miss})
