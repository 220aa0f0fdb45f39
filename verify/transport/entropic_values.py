"""Verdicts on the numbers that an entropic solver reports: its objective, or the cost of its plan."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verify.coupling.arrays import entry, over_pairs
from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.rows import Floats
from verify.kernel.symbolic.terms import UNIT, ZERO, Term
from verify.kernel.verdicts import Verdict
from verify.results import Result, unknown
from verify.tolerances.terms import Band, Terms, rounded
from verify.transport.forest import Forest
from verify.transport.instances import Instance, judged
from verify.transport.sinkhorn import Sinkhorn

CONVENTIONS = ("entropy", "kl")


def read_convention(convention: object) -> str:
    if not isinstance(convention, str) or convention.lower() not in CONVENTIONS:
        raise InputError(
            f'the convention must be "entropy" or "kl", as in POT\'s reg_type, not {convention!r}'
        )
    return convention.lower()


def divergence(p: Floats, q: Floats | float) -> float:
    """The sum of p log(p/q)."""
    used = p > 0
    return float(p[used] @ (np.log(p[used]) - np.log(np.broadcast_to(q, p.shape)[used])))


@dataclass(frozen=True, eq=False)
class Fit:
    """A float solution, with the potentials that bound its objective from below."""

    plan: Floats
    u: Numbers | Floats
    v: Numbers | Floats


class Regularized(Instance, ABC):
    """An entropic problem, with the entropy relative to 1 or, for "kl", to a[i]*b[j]."""

    theorem: str
    stops_early = 1  # how many times rtol a correct solver's own stopping rule may leave

    def __init__(self, model: Model, epsilon: Fraction, convention: str) -> None:
        super().__init__(model)
        self.epsilon, self.convention = epsilon, convention
        self.a, self.b = model.a.floats, model.b.floats

    @abstractmethod
    def fitted(self, factor: Fraction) -> Fit:
        """The solution once each cost is multiplied by the factor."""

    @abstractmethod
    def penalty(self, plan: Floats, convention: str) -> float:
        """The objective, less the cost."""

    @abstractmethod
    def witnesses(self) -> Iterator[dict[str, Any]]:
        """Exactly feasible plans `X` near the optimum, with any further numbers of the theorems."""

    @cached_property
    def best(self) -> Fit:
        return self.fitted(Fraction(1))

    def cost(self, plan: Floats) -> float:
        return float(plan[plan > 0] @ self.model.cost.floats[plan > 0])

    def reference(self, convention: str) -> Floats | float:
        return np.outer(self.a, self.b) if convention == "kl" else 1.0

    def ask(self, ending: str, at: dict[str, Any]) -> Result:
        a, b = entry("a", "i"), entry("b", "j")
        unused: Term = ("or", ("==", a, ZERO), ("==", b, ZERO), ("!=", entry("F", "i", "j"), ZERO))
        reference = ("if", unused, ZERO, ("mul", a, b) if self.convention == "kl" else UNIT)
        return self.apply(self.theorem + ending, at | {"epsilon": self.epsilon}, {"R": over_pairs(reference)})

    def attempt(self, ending: str, at: dict[str, Any]) -> Result:
        for witness in self.witnesses():
            result = self.ask(ending, {"u": self.best.u, "v": self.best.v} | witness | at)
            if result.verdict is not Verdict.UNKNOWN:
                break
        return result

    def band(self, truth: float, size: float, terms: Terms) -> Band:
        """The terms of an objective can cancel, and each carries a solver's error, so `size` adds theirs."""
        floor = terms.rtol * self.epsilon * Fraction(self.best.plan.sum()) / 10**4
        passes = rounded(terms.rtol * Fraction(abs(truth)) + floor)
        if terms.atol is not None:
            return Band(passes + terms.atol, passes + terms.atol)
        return Band(
            passes, max(passes, min(self.stops_early * terms.rtol, Fraction(1, 500)) * Fraction(size))
        )

    @np.errstate(all="ignore")
    def check(self, claimed: Fraction, terms: Terms, *, linear: bool) -> Result:
        """Is this the least objective or, if `linear`, the cost of the plan that attains it?"""
        cost, rest = self.cost(self.best.plan), self.penalty(self.best.plan, self.convention)
        name = "cost of the entropic plan" if linear else f'least objective, as "{self.convention}",'
        truth, size = (cost, abs(cost)) if linear else (cost + rest, abs(cost) + abs(rest))
        if not np.isfinite(size):
            return unknown(f"The {name} in {self.model}", "It is past the range of floats.")
        error, band = abs(claimed - Fraction(truth)), self.band(truth, size, terms)
        at = {"claimed": claimed, "tolerance": band.passes}

        def apply(ending: str) -> Result:
            if linear:
                return self.attempt(f".cost{ending}", at | self._slopes(float(abs(error - band.passes))))
            return self.attempt(f".value{ending}", at)

        fault = f"The given value is {brief(claimed, 12)}, but the {name} is about {truth:.12g}: it is off by"
        result = judged(f"The {name} in {self.model}", fault, error, band, apply, estimate=truth)
        return result.annotated(notes=self._other_readings(claimed, terms) if error > band.fails else ())

    def _slopes(self, margin: float) -> dict[str, Any]:
        """Potentials for costs that are a step larger and smaller. The plan's cost lies between the two
        plans', so the step shrinks until those are within the margin."""
        step, cost = Fraction(1, 10), self.cost(self.best.plan)
        for _ in range(4):
            dearer, cheaper = self.fitted(1 + step), self.fitted(1 - step)
            found = {"step": step, "u": dearer.u, "v": dearer.v, "f": cheaper.u, "g": cheaper.v}
            spread = max(abs(self.cost(fit.plan) - cost) for fit in (dearer, cheaper))
            if not 0 < margin < spread < np.inf:
                break
            step = rounded(step * Fraction(max(0.8 * margin / spread, 1e-12)))
        return found

    def _readings(self) -> dict[str, float]:
        cost = self.cost(self.best.plan)
        objective = cost + self.penalty(self.best.plan, self.convention)
        return {"the plan's cost alone": cost, f'the objective as "{self.convention}"': objective}

    def _other_readings(self, claimed: Fraction, terms: Terms) -> list[str]:
        readings = ((name, Fraction(x)) for name, x in self._readings().items() if np.isfinite(x))
        return [f"It is near {name}." for name, x in readings if abs(claimed - x) <= 10 * terms.rtol * abs(x)]


class Balanced(Regularized):
    theorem = "transport.entropic"

    def __init__(self, model: Model, optimum: Forest, epsilon: Fraction, convention: str) -> None:
        super().__init__(model, epsilon, convention)
        self.optimum = optimum

    def _converged(self, factor: Fraction) -> Sinkhorn:
        sinkhorn = Sinkhorn(self.model, self.optimum, self.epsilon / factor)
        sinkhorn.converge(1e-14)
        return sinkhorn

    @cached_property
    def _sinkhorn(self) -> Sinkhorn:
        return self._converged(Fraction(1))

    def fitted(self, factor: Fraction) -> Fit:
        sinkhorn = self._sinkhorn if factor == 1 else self._converged(factor)
        u, v = (side.times(factor) for side in sinkhorn.potentials().values())
        if self.convention == "kl":
            logs = (np.log(np.where(side > 0, side, 1)) for side in (self.a, self.b))
            u, v = (
                x - Numbers.read(y, "a log", 1).times(self.epsilon) for x, y in zip((u, v), logs, strict=True)
            )
        return Fit(sinkhorn.plan(), u, v)

    def penalty(self, plan: Floats, convention: str) -> float:
        return float(self.epsilon) * divergence(plan, self.reference(convention))

    def witnesses(self) -> Iterator[dict[str, Any]]:
        for dust in (0.0, 4 * self._sinkhorn.error + 1e-15):
            yield {"X": self.sparse(self._sinkhorn.feasible_plan(dust))}

    def _readings(self) -> dict[str, float]:
        """The plan is the same in both conventions."""
        cost = self.cost(self.best.plan)
        objectives = {f'the objective as "{x}"': cost + self.penalty(self.best.plan, x) for x in CONVENTIONS}
        return super()._readings() | objectives
