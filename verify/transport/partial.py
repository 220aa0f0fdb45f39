"""Partial transport. The search solves a balanced problem with a spare source and a spare target."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.coupling.costs import Cost, Matrix
from verify.coupling.model import Model, Moves
from verify.coupling.optimum import spelled
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.rows import Indices
from verify.kernel.verdicts import Verdict
from verify.numeric import apply_theorem
from verify.results import Result
from verify.tolerances.costs import value_error
from verify.tolerances.terms import Band, Terms, covering
from verify.tolerances.weights import part_of, rounding, without_dust
from verify.transport import proposers
from verify.transport.instances import Instance, judged
from verify.transport.posed import SMALL
from verify.transport.results import TransportResult
from verify.transport.simplex import Infeasible, optimize


class _Padded(Matrix):
    """Costs with one more source and target, which are free to use, but not with each other."""

    def __init__(self, cost: Cost) -> None:
        self.inner, self.whole, self.error = cost, cost.whole, cost.error
        self.floats = np.pad(cost.floats, (0, 1))
        self.mask = np.pad(cost.allowed(slice(None), slice(None)), (0, 1), constant_values=True)
        self.floats[-1, -1], self.mask[-1, -1] = np.inf, False

    def allowed(self, rows: Any, columns: Any) -> NDArray[np.bool_]:
        return self.mask[rows, columns]

    def exact(self, rows: Indices, columns: Indices, *, up: bool = False) -> Numbers:
        m, n = self.inner.floats.shape
        real = (rows < m) & (columns < n)
        costs, numerators = self.inner.exact(rows[real], columns[real], up=up), np.zeros(len(rows), object)
        numerators[real] = costs.numerators
        return Numbers.ratio(numerators, costs.denominator)


@dataclass(frozen=True, eq=False)
class Optimum:
    """An optimal plan, and potentials with u, v <= 0 and u[i] + v[j] + w <= cost[i, j]."""

    plan: dict[str, Any]
    u: Numbers
    v: Numbers
    w: Fraction
    bounds: tuple[Fraction, Fraction]

    @classmethod
    def of(cls, model: Model, mass: Fraction, method: str | None = None) -> "Optimum":
        """Raises `Infeasible`."""
        (m, n), a, b = model.shape, model.a, model.b
        sides = ([*own.fractions(), other.total() - mass] for own, other in ((a, b), (b, a)))
        padded = model.between(*(Numbers.read(side, "a weight", 1).scaled() for side in sides))
        padded.cost, padded.shape = _Padded(model.cost), (m + 1, n + 1)
        method = method or ("pot" if m * n > SMALL else "pivots")
        forest = optimize(
            padded, proposers.propose(padded, proposers.BY_NAME[method]), refining=method == "pot"
        )
        plan, (u, v) = forest.plan(), forest.potentials()
        plan = part_of(plan, (plan["rows"] < m) & (plan["columns"] < n))
        low, high = (
            plan["amounts"].dot(model.cost.exact(plan["rows"], plan["columns"], up=up))
            for up in (False, True)
        )
        return cls(plan, _raised(u, v[n]), _raised(v, u[m]), -u[m] - v[n], (low, high))

    @property
    def prices(self) -> dict[str, Any]:
        return {"u": self.u, "v": self.v, "w": self.w}


def _raised(potentials: Numbers, shift: Fraction) -> Numbers:
    """All but the spare point's."""
    return potentials.take(slice(-1)) - Numbers.ratio(np.array([-shift.numerator], object), shift.denominator)


class Partial(Instance):
    """Unless the numbers are `exact`, a mass that is too large by rounding alone is cut to what can move."""

    def __init__(self, model: Model, mass: Numbers, exact: bool) -> None:
        super().__init__(model)
        self.asked = self.mass = mass[0]
        if self.mass <= 0:
            raise InputError(f"mass must be positive, not {brief(self.mass)}")
        self._leeway = Fraction() if exact else max(mass.rounding, rounding(model)[0]) * self.mass
        most = min(model.a.total(), model.b.total())
        if self.mass - most > self._leeway:
            raise InputError(
                f"mass is {brief(self.mass, 17)}, but the weights of one side total {brief(most, 17)}"
            )
        self.mass = min(self.mass, most)

    def __str__(self) -> str:
        return f"{self.model}, in part: the mass moved is {brief(self.mass)}"

    def _search(self, method: str | None) -> Optimum | Result:
        """The optimum, or the refutation that there is a plan."""
        while True:
            try:
                return Optimum.of(self.model, self.mass, method)
            except Infeasible as obstacle:
                x, y = self._cover(obstacle.sources)
            most = self.model.a.take(x).total() + self.model.b.take(y).total()
            if self.asked - most > self._leeway:
                at = {"a": self.model.a, "b": self.model.b, "F": self.arrays[0]["F"], "mass": self.mass}
                result = apply_theorem("transport.partial.infeasible", at | {"x": x, "y": y}, refutes=True)
                note = f"No plan exists: every allowed pair meets points that hold {brief(most)} in all."
                return TransportResult.of(result, feasible=False).annotated(notes=[note])
            self.mass = most

    def _cover(self, stuck: Indices) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The other sources, and the targets that the stuck ones may use."""
        others = ~np.isin(np.arange(self.model.shape[0]), stuck)
        return others, np.asarray(self.model.cost.allowed(stuck, slice(None)).any(axis=0))

    @cached_property
    def optimum(self) -> Optimum | Result:
        return self._search(None)

    def at_mass(self, id: str, at: dict[str, Any]) -> Result:
        result = self.apply(id, at | {"mass": self.mass})
        note = f"The mass is cut by {brief(self.asked - self.mass, 4)}, which is rounding, to what can move."
        return result.annotated(notes=[note] if self.mass < self.asked else [])

    def solve(self, method: str) -> Result:
        if isinstance(best := self._search(method), Result):
            return best
        (low, high), plan = best.bounds, best.plan
        # The ends differ only for irrational distances, and the kernel then needs a little room.
        high = low + covering(high - low)
        at = best.prices | {"X": self.sparse(plan), "value": low, "rounding": high - low}
        if (result := self.at_mass("transport.partial", at)).verdict is not Verdict.CERTIFIED:
            return result
        moves = zip(plan["rows"].tolist(), plan["columns"].tolist(), plan["amounts"].fractions(), strict=True)
        return TransportResult.of(
            result,
            value=low,
            bounds=(low, high) if low < high else None,
            plan=Moves.of(moves, self.model.shape),
            potentials=(tuple(best.u.fractions()), tuple(best.v.fractions())),
            price=best.w,
        )

    def around(self, plan: dict[str, Any]) -> Model:
        """The balanced problem for a plan's own sums, which gives the tolerances their scale."""
        (m, n), amounts = self.model.shape, plan["amounts"]
        return self.model.between(amounts.sums(plan["rows"], m), amounts.sums(plan["columns"], n))

    def check_cost(self, claimed: Fraction, terms: Terms) -> Result:
        if isinstance(best := self.optimum, Result):
            return best
        value, own = best.bounds[0], self.around(best.plan)
        error, band = value_error(own, best.plan, claimed, None, terms)
        passes = max(terms.rtol * abs(value) + (terms.atol or 0), band.passes)
        fails = max(passes, band.fails) if terms.atol is None else passes
        if (
            self._leeway and terms.rtol and terms.atol is None
        ):  # Rounded weights may put a speck of mass on a very dear pair.
            plain = value_error(own, without_dust(own, best.plan, surely=False), claimed, None, terms)[0]
            fails = max(fails, error) if plain <= terms.rtol * abs(claimed) else fails
        at = best.prices | {"X": self.sparse(best.plan), "claimed": claimed, "tolerance": passes}
        return judged(
            f"The least cost in {self}",
            f"The value is {brief(claimed, 12)}, but the optimum is {spelled(best.bounds)}: it is off by",
            error,
            Band(passes, fails),
            lambda ending: self.at_mass(f"transport.partial.value{ending}", at),
            value=value,
        )
