"""Entropic transport: log-domain Sinkhorn sweeps, with Newton steps where the sweeps stall.

The iteration runs on the exact optimum's reduced costs over epsilon. Those are 0 along an optimal plan, so
neither a tiny epsilon nor huge costs underflow the entries that matter.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.costs import reduced_floor
from verify.coupling.model import Measured, Model
from verify.interruptible import interruptible
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats
from verify.progress import progress
from verify.transport.forest import Forest
from verify.transport.repair import dense_plan
from verify.transport.simplex import Infeasible

_FAR = 1e6  # a reduced cost of this many epsilons stands for any larger one
_WEIGHTLESS = 1e-40
_ROUNDS = 200
_SWEEPS = 30
_NEWTON_SIDE = 5000
_MARGINAL_ERRORS = (1e-7, 1e-10, 1e-13)


def newton_step(coupling: Floats, gradient: Floats, diagonal: float) -> Floats:
    """Solves (diagonal - coupling.T @ coupling) x = gradient, on the smaller side."""
    m, n = coupling.shape
    if n <= m:
        return np.asarray(np.linalg.solve(diagonal * np.eye(n) - coupling.T @ coupling, gradient), float)
    inner = np.linalg.solve(diagonal * np.eye(m) - coupling @ coupling.T, coupling @ gradient)
    return (gradient + inner @ coupling) / diagonal


class Sinkhorn:
    """On the sources and targets that carry weight, the plan is mass * exp(f[i] + g[j] - costs[i, j])."""

    def __init__(self, model: Model, optimum: Forest, epsilon: Fraction) -> None:
        self.model, self.optimum, self.epsilon = model, optimum, epsilon
        self.base = optimum.potentials()
        a, b = (side.times(1 / model.mass).floats for side in (model.a, model.b))
        self.sources, self.targets = np.flatnonzero(a > _WEIGHTLESS), np.flatnonzero(b > _WEIGHTLESS)
        self.a, self.b = a[self.sources], b[self.targets]
        self.active = np.ix_(self.sources, self.targets)
        self.costs = reduced_floor(model.cost, *self.base, epsilon, _FAR)[self.active]
        self._move_to(np.log(self.b))

    def _move_to(self, g: Floats) -> float:
        """Take these column potentials and fit the rows to them. Returns the dual objective."""
        plan = g - self.costs
        peak = plan.max(axis=1)
        plan -= peak[:, None]
        plan[plan < -300] = -np.inf  # products of such entries are subnormal, and very slow
        np.exp(plan, out=plan)
        factor = self.a / plan.sum(axis=1)
        plan *= factor[:, None]
        self.f, self.g, self.shares = np.log(factor) - peak, g, plan
        self.received = plan.sum(axis=0)
        self.error = float(abs(self.received - self.b).sum())
        return float(self.a @ self.f + self.b @ g)

    def converge(self, error: float) -> None:
        """Until the column sums miss by this share of the mass in all, or progress ends."""
        best, stalls = self.error, 0
        with progress("Sinkhorn") as report, np.errstate(all="ignore"):
            for _ in range(_ROUNDS):
                if self.error <= error or stalls > 6:
                    return
                before, objective = self.error, self._sweep()
                if self.error > max(error, before / 4) and min(self.costs.shape) <= _NEWTON_SIDE:
                    self._newton(objective)
                best, stalls = (self.error, 0) if self.error < 0.99 * best else (best, stalls + 1)
                report(f"the marginals miss by {self.error:.1e}")

    def _sweep(self) -> float:
        """Scalings near 1 are applied by matrix products, and then absorbed into the potentials."""
        scaling, received = np.ones_like(self.b), self.received
        for _ in range(_SWEEPS):
            scaling = np.clip(self.b / received, 1e-50, 1e50)
            received = (self.a / (self.shares @ scaling)) @ self.shares
        return self._move_to(self.g + np.log(scaling))

    def _newton(self, objective: float) -> None:
        start, error, step = self.g, self.error, interruptible(self._newton_direction)
        for length in 0.25 ** np.arange(12):
            gain = self._move_to(start + length * step) - objective
            if gain > 1e-13 or (gain > -1e-13 * (1 + abs(start).max()) and self.error < error):
                return
        self._move_to(start)

    def _newton_direction(self) -> Floats:
        """The damped Newton system, scaled by the marginals."""
        root = np.sqrt(np.maximum(self.received, self.b * 1e-3))
        coupling = self.shares / np.sqrt(self.a)[:, None] / root
        coupling[coupling < 1e-100] = 0
        gradient, diagonal = (self.b - self.received) / root, 1 + max(1e-14, 1e-4 * self.error)
        return newton_step(coupling, gradient, diagonal) / root

    def plan(self) -> Floats:
        plan = np.zeros(self.model.shape)
        plan[self.active] = self.shares * float(self.model.mass)
        return plan

    def attempts(self) -> Iterator[dict[str, Any]]:
        """Evidence for ever narrower bounds."""
        evidence = self.optimum.evidence()
        least_cost = self.model.a.dot(self.base[0]) + self.model.b.dot(self.base[1])
        if self.epsilon * self.model.mass < abs(least_cost) / 10**7:
            yield {**evidence, "entropic_potentials": self.potentials()}  # the entropy hardly counts
        for error in _MARGINAL_ERRORS:
            self.converge(error)
            # Forbidden or very dear pairs can force others to be empty. Those hold at most the plan's error.
            for dust in (0.0, 4 * self.error + 1e-15):
                yield {
                    **evidence,
                    "plan": Measured(self.feasible_plan(dust)),
                    "entropic_potentials": self.potentials(),
                }

    def refinements(self) -> Iterator[dict[str, Numbers]]:
        """Potentials that meet the weights ever more closely."""
        for error in (_MARGINAL_ERRORS[0] / min(self.costs.shape), *_MARGINAL_ERRORS[1:], 0):
            self.converge(error)
            yield self.potentials()

    def feasible_plan(self, dust: float) -> dict[str, Any]:
        plan = self.plan()
        plan[plan <= dust * float(self.model.mass)] = 0
        try:
            return dense_plan(self.model, plan, self._detours())
        except Infeasible:
            return self.optimum.plan()

    def _detours(self) -> Floats:
        cost, (u, v) = self.model.cost, (np.clip(side.floats, -1e300, 1e300) for side in self.base)
        detours = np.clip(cost.floats - u[:, None] - v, 0, 1e300) + float(self.epsilon)
        return np.where(cost.allowed(slice(None), slice(None)), detours, np.inf)

    def potentials(self) -> dict[str, Numbers]:
        f, g = self.f + math.log(self.model.mass), self.g
        unused = -(2 * max(abs(f).max(), abs(g).max()) + 100)
        potentials = {}
        for name, base, places, shifts in zip(
            "uv", self.base, (self.sources, self.targets), (f, g), strict=True
        ):
            steps = np.full(len(base), unused)
            steps[places] = shifts
            whole = np.array([int(step) for step in np.ldexp(steps, 60)], dtype=object)
            potentials[name] = base - Numbers.ratio(whole, 2**60).times(-self.epsilon)
        return Measured(potentials)
