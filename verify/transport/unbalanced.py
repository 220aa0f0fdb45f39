"""Unbalanced entropic transport, in which missing a weight costs a KL divergence."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.interruptible import interruptible
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import shortened
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import brief, exact
from verify.kernel.rows import Floats
from verify.kernel.verdicts import Verdict
from verify.progress import progress
from verify.results import Result, unknown
from verify.tolerances.digits import Digits
from verify.tolerances.terms import Band, Terms, rounded
from verify.transport.entropic_values import Fit, Regularized, divergence
from verify.transport.instances import either_way, judged
from verify.transport.results import TransportResult
from verify.transport.sinkhorn import newton_step

Penalties = tuple[Fraction, Fraction]

_ROUNDS = 200
_NEWTON_SIDE = 3000
_STIFF = 10**8  # times epsilon: a penalty at which the rounding of the potentials shows in the plan


def read_penalties(given: Any) -> Penalties:
    """One number, or one for the sources and one for the targets, as POT's `reg_m`."""
    pair = list(given) if np.ndim(given) else [given, given]
    if len(pair) != 2:
        raise InputError(f"unbalanced takes one number or two, not {len(pair)}")
    first, second = (exact(x, "unbalanced") for x in pair)
    if min(first, second) <= 0:
        raise InputError(f"unbalanced must be positive, not {brief(min(first, second))}")
    if not 1e-100 <= min(first, second) <= max(first, second) <= 1e100:
        raise LimitError("unbalanced is past the limits of 1e-100 and 1e100")
    return first, second


def _kl(p: Floats, q: Floats) -> float:
    """The sum of p log(p/q) - p + q, whose rounding shrinks with p - q: a large penalty multiplies it."""
    q = np.maximum(q, 1e-280)
    logs = np.where(abs(p - q) < q / 2, np.log1p((p - q) / q), np.log(p) - np.log(q))
    return float((np.where(p > 0, p * logs, 0) - (p - q)).sum())


class Unbalanced(Regularized):
    theorem = "transport.unbalanced"
    stops_early = 200

    def __init__(self, model: Model, penalties: Penalties, epsilon: Fraction, convention: str) -> None:
        super().__init__(model, epsilon, convention)
        self.penalties = penalties
        self.usable = model.cost.allowed(slice(None), slice(None)) & (self.a > 0)[:, None] & (self.b > 0)
        self.base = model.a.total() * model.b.total() if convention == "kl" else Fraction()

    @np.errstate(all="ignore")
    def fitted(self, factor: Fraction) -> Fit:
        rows, columns = (np.flatnonzero(self.usable.any(axis)) for axis in (1, 0))
        rho = float(self.penalties[0]), float(self.penalties[1])
        # A point with no usable pair sends nothing, which an ever higher potential shows ever better.
        plan, u, v = (
            np.zeros(self.model.shape),
            np.full(len(self.a), 99 * rho[0]),
            np.full(len(self.b), 99 * rho[1]),
        )
        if len(rows):
            active = np.ix_(rows, columns)
            costs = np.where(self.usable, float(factor) * self.model.cost.floats, np.inf)[active]
            dual = _Dual(self.a[rows], self.b[columns], costs, rho, relative=self.convention == "kl")
            dual.solve(float(self.epsilon))
            plan[active], u[rows], v[columns] = dual.plan, dual.u, dual.v
        return Fit(np.where(plan > 1e-280, plan, 0), np.nan_to_num(u), np.nan_to_num(v))

    @np.errstate(all="ignore")
    def penalty(self, plan: Floats, convention: str) -> float:
        moved = float(plan.sum())
        total = float(self.epsilon) * (
            divergence(plan, self.reference(convention)) - moved + float(self.base)
        )
        for rho, sums, weights in zip(
            self.penalties, (plan.sum(1), plan.sum(0)), (self.a, self.b), strict=True
        ):
            total += float(rho) * _kl(sums, weights)
        return float(total)

    def ask(self, ending: str, at: dict[str, Any]) -> Result:
        result = super().ask(
            ending, at | {"rho_a": self.penalties[0], "rho_b": self.penalties[1], "base": self.base}
        )
        if result.verdict is not Verdict.UNKNOWN or (ratio := max(self.penalties) / self.epsilon) < _STIFF:
            return result
        reason = (
            f"unbalanced is {float(ratio):.1e} times epsilon, and floats do not find the optimum closely "
            "enough there. Give a smaller one or, if the plan must meet the weights, leave it out."
        )
        return unknown(f"The unbalanced optimum in {self.model}", reason)

    def witnesses(self) -> Iterator[dict[str, Any]]:
        yield {"X": self.best.plan}

    def _overflow(self) -> Result | None:
        if np.isfinite(self.cost(self.best.plan) + self.penalty(self.best.plan, self.convention)):
            return None
        return unknown(f"The unbalanced optimum in {self.model}", "It is past the range of floats.")

    @np.errstate(all="ignore")
    def bounds(self, terms: Terms) -> Result:
        if (failure := self._overflow()) is not None:
            return failure
        truth = self.cost(self.best.plan) + self.penalty(self.best.plan, self.convention)
        reach = self.band(truth, 0, terms).passes * Fraction(2, 5)
        low, high = shortened((Fraction(truth) - reach, Fraction(truth) + reach))
        if (result := self.attempt("", {"low": low, "high": high})).verdict is not Verdict.CERTIFIED:
            return result
        return TransportResult.of(result, bounds=(low, high), estimate=truth, plan=self.best.plan)

    @np.errstate(all="ignore")
    def check_plan(self, entries: Fields, terms: Terms, digits: Digits | None) -> Result:
        if (failure := self._overflow()) is not None:
            return failure
        return either_way(self.model, entries, lambda plan: self._judge(plan, terms, digits))

    def _judge(self, entries: Fields, terms: Terms, digits: Digits | None) -> Result:
        """The objective's gap is at least epsilon times the plan's divergence from the optimal one."""
        best, given = self.best.plan, np.zeros(self.model.shape)
        given[entries["rows"], entries["columns"]] = entries["amounts"].floats
        question = f"The optimality of {Plan(entries, self.model)} in {self.model}, unbalanced"
        unit = terms.rtol * self.epsilon * Fraction(best.sum())
        passes = rounded(unit / 100) + (terms.atol or 0)
        band = Band(passes, rounded(unit) if terms.atol is None else passes)
        at = {"G": self.sparse(entries), "tolerance": band.passes}

        def apply(ending: str) -> Result:
            evidence = {"X": best} if ending else {"u": self.best.u, "v": self.best.v}
            return self.ask(f".plan{ending}", at | evidence)

        if stray := abs(given[(given < 0) | ~self.usable]).sum():
            fault = f"The plan has {stray:.4g} in entries that are negative, or where no mass can go."
            if stray <= terms.rate * best.sum() and terms.atol is None:
                return unknown(question, f"{fault} That may be a solver's residual: set them to 0.")
            return TransportResult.of(apply(".wrong")).annotated(notes=[fault])
        gap = self._gap(given)
        if not np.isfinite(gap):
            return unknown(question, "Its objective is past the range of floats.")
        if digits and terms.atol is None and (abs(given - best) <= 1.1 * digits.error(given)).all():
            band = Band(band.passes, max(band.fails, Fraction(gap)))
        return judged(question, "The plan's objective is above the least by", Fraction(gap), band, apply)

    def _gap(self, given: Floats) -> float:
        """As divergences from the optimum, in which no large terms cancel."""
        best, gap = self.best.plan, 0.0
        pairs = ((given, best), (given.sum(1), best.sum(1)), (given.sum(0), best.sum(0)))
        for weight, (p, optimal) in zip((self.epsilon, *self.penalties), pairs, strict=True):
            gap += float(weight) * _kl(p, optimal)
        return max(gap, 0.0)


class _Dual:
    """Potentials on points that all have weight and a usable pair. `u` is kept optimal for `v`."""

    def __init__(
        self, a: Floats, b: Floats, costs: Floats, rho: tuple[float, float], *, relative: bool
    ) -> None:
        self.a, self.b, self.costs, self.rho = a, b, costs, rho
        self.log_reference = np.log(a)[:, None] + np.log(b) if relative else np.zeros((1, 1))
        self.u, self.v = np.zeros(len(a)), np.zeros(len(b))

    def solve(self, epsilon: float) -> None:
        """Epsilon comes down in stages, each of which starts Newton's method near its answer."""
        spread = np.ptp(np.quantile(self.costs[np.isfinite(self.costs)], [0, 0.5])) / 10
        stages = int(np.clip(np.nan_to_num(np.log(spread / epsilon) / np.log(4)), 0, 20))
        with progress("Sinkhorn") as report:
            for stage in range(stages, -1, -1):
                self.epsilon, least, stalls = epsilon * 4.0**stage, np.inf, 0
                self._move_to(self.v)
                for _ in range(_ROUNDS):
                    objective = self._sweep()
                    least, stalls = (self.error, 0) if self.error < 0.99 * least else (least, stalls + 1)
                    if not self.error > (1e-3 if stage else 1e-14) or stalls > (3 if least < 1e-9 else 20):
                        break
                    if min(self.costs.shape) <= _NEWTON_SIDE:
                        self._newton(objective)
                    report(f"the marginals miss by {self.error:.1e}")

    def _best_for(self, logs: Floats, axis: int) -> Floats:
        """One side's best potentials, from the plan's logs with its own at 0."""
        weights, rho = (self.b, self.a)[axis], self.rho[1 - axis]
        peak = logs.max(axis, keepdims=True)
        sums = np.log(np.exp(logs - peak).sum(axis)) + peak.ravel()
        return (np.log(weights) - sums) * (rho * self.epsilon / (rho + self.epsilon))

    def _move_to(self, v: Floats) -> float:
        """Returns the dual objective, but for a constant."""
        logs = (v - self.costs) / self.epsilon + self.log_reference
        self.u, self.v = self._best_for(logs, 1), v
        self.plan = np.exp(logs + self.u[:, None] / self.epsilon)
        self.wanted, moved = self.b * np.exp(-v / self.rho[1]), self.plan.sum()
        self.error = abs(self.wanted - self.plan.sum(0)).sum() / moved
        return -(self.rho[0] + self.epsilon) * moved - self.rho[1] * self.wanted.sum()

    def _sweep(self) -> float:
        """Sinkhorn's step, and then the best shift of all of v against u, which it is slowest to make."""
        self._move_to(self._best_for((self.u[:, None] - self.costs) / self.epsilon + self.log_reference, 0))
        rate = 1 / (self.rho[0] + self.epsilon) + 1 / self.rho[1]
        shift = np.log(self.wanted.sum() / self.plan.sum()) / rate
        return self._move_to(self.v + (shift if np.isfinite(shift) else 0))

    def _newton(self, objective: float) -> None:
        start, error, step = self.v, self.error, interruptible(self._newton_direction)
        for length in 0.25 ** np.arange(10):
            gain = (self._move_to(start + length * step) - objective) / abs(objective)
            if gain > 1e-14 or (gain > -1e-14 and self.error < error):
                return
        self._move_to(start)

    def _newton_direction(self) -> Floats:
        """The Newton system, scaled by its diagonal."""
        received = self.plan.sum(0)
        left = np.sqrt(self.plan.sum(1) * (1 + self.epsilon / self.rho[0]) + 1e-300)
        right = np.sqrt(received + self.wanted * self.epsilon / self.rho[1] + 1e-300)
        coupling, gradient = (
            self.plan / left[:, None] / right,
            self.epsilon * (self.wanted - received) / right,
        )
        coupling[~(coupling > 1e-100)] = 0
        return newton_step(coupling, gradient, 1 + 1e-14) / right
