"""Judging a number against bounds on the optimum."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from verify.allowances import Tolerance
from verify.coupling.findings import Finding, Theorem
from verify.coupling.model import Bracket, Model
from verify.coupling.optimum import spelled
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import Interval, shortened
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import brief, exact, integer, square_root


@dataclass(frozen=True)
class Comparison:
    """An error beside its allowance, each known only to lie in its interval. `fault` words the error."""

    error: Interval
    allowance: Interval
    fault: str

    @classmethod
    def of(cls, name: str, answer: Interval, truth: Interval, tolerance: Tolerance) -> "Comparison":
        least, most = _sizes(truth)
        return cls(
            _sizes((answer[0] - truth[1], answer[1] - truth[0])),
            (tolerance.allowance(least), tolerance.allowance(most)),
            f"The {name} is {spelled(answer)}, but the optimum is {spelled(truth)}: it is off by",
        )

    @property
    def passes(self) -> bool:
        return self.error[1] <= self.allowance[0]

    @property
    def fails(self) -> bool:
        return self.error[0] > self.allowance[1]

    def conclude(
        self, theorem: Theorem, statement: str, facts: dict[str, Any], limit: str = "tolerance"
    ) -> Finding:
        """With the error and tolerance that decide: at most and at least for a pass.

        The theorem gets that tolerance as its `limit`. For a failure, its `.wrong` takes its place.
        """
        require(self.passes != self.fails, "the bounds on the error are too wide to decide")
        error, allowed = self.error[self.passes], self.allowance[self.fails]
        fault = f"{self.fault} {brief(error, 4)}, and the tolerance is {brief(allowed, 4)}."
        theorem = replace(
            theorem, name=theorem.name + ".wrong" * self.fails, at={**theorem.at, limit: allowed}
        )
        facts = facts | {"error": error, "tolerance": allowed}
        return Finding(theorem, statement, facts, (fault,) * self.fails)


def known(interval: Interval, exactly: str = "value", roughly: str = "bounds") -> dict[str, Any]:
    return {exactly: interval[0]} if interval[0] == interval[1] else {roughly: shortened(interval)}


def _sizes(interval: Interval) -> Interval:
    low, high = interval
    return max(low, -high, Fraction()), max(-low, high)


def distance(cost: Interval, mass: Fraction, p: int) -> Interval:
    """The p-th root of the cost of a unit of mass, exact where that is rational."""
    low, high = (max(end, Fraction()) / mass for end in cost)
    return (low, high) if p == 1 else (_root(low, False), _root(high, True))


def _root(x: Fraction, up: bool) -> Fraction:
    return Fraction(square_root(x.numerator * x.denominator * 4**100, up), x.denominator * 2**100)


def within(tolerance: Tolerance) -> str:
    limits = [f"{name} {decimal(limit)}" for name, limit in vars(tolerance).items() if limit]
    return f"to within {' and '.join(limits)}" if limits else "exactly"


def decimal(limit: Fraction) -> str:
    short = f"{float(limit):.6g}" if limit < 1e308 else "0"
    return short if Fraction(short) == limit else brief(limit, 6)


def read_tolerance(problem: Fields) -> Tolerance:
    return Tolerance.read(problem["rtol"], problem["atol"])


def read_limit(problem: Fields, name: str) -> Fraction:
    if (limit := exact(problem[name], name)) < 0:
        raise InputError(f"{name} must not be negative")
    return limit


def value(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """The least cost, or with `p` a distance: the p-th root of the least cost per unit of mass."""
    claimed, tolerance = exact(problem["value"], "the value"), read_tolerance(problem)
    p = integer(problem["p"], "p", 1, 2) if "p" in problem else 0
    bracket = Bracket.read(evidence, model)
    require(not (p and model.cost.has_negative()), "a negative cost gives no distance")
    truth = distance(bracket.bounds, model.mass, p) if p else bracket.bounds
    name = ["least cost", "least cost per unit of mass", "square root of the least cost per unit of mass"][p]
    statement = f"In {model}, the {name} is {brief(claimed, 17)}, {within(tolerance)}."
    comparison = Comparison.of("given value", (claimed, claimed), truth, tolerance)
    at = {"claimed": claimed} | ({"p": Fraction(p)} if p else {})
    theorem = Theorem.within(model, bracket, "distance" if p else "value", **at)
    return comparison.conclude(theorem, statement, known(truth))
