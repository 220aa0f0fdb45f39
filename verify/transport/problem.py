"""`Transport`: a problem, and the questions that can be asked of it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from verify.files.headings import Headed, Names, headed, matched
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import Tolerance, brief, exact, integer
from verify.kernel.transport.answers import read_tolerance
from verify.kernel.transport.entropic import read_epsilon
from verify.kernel.transport.model import Model
from verify.kernel.transport.optimum import spelled
from verify.kernel.transport.scaled import Floats, Scaled
from verify.kernel.verdicts import Verdict
from verify.results import Result, checked, unknown
from verify.transport import inputs, proposers
from verify.transport.cycles import improvement
from verify.transport.forest import Forest
from verify.transport.repair import quick_bracket
from verify.transport.simplex import Infeasible, optimize
from verify.transport.sinkhorn import Sinkhorn

RTOL = Fraction(1, 10**6)
SMALL = 20_000  # pairs

_METHODS = {
    "cvxpy": "cvxpy solved the primal LP and the dual LP, and both were repaired to rationals",
    "pot": "POT's network simplex proposed the basis, which was solved again in rationals",
    "pivots": "The exact network simplex started from nothing",
}


class Transport:
    """Move the weights `a` onto the weights `b`, paying `cost[i][j]` for each unit from source i to target j.

    An infinite cost forbids its pair, and None stands for equal weights that sum to 1. Totals that differ by
    rounding, or by anything if `normalize` is set, are reconciled by scaling `b`. The arrays are copied.
    Weights and plans in pandas are matched by label with the cost or the points.
    """

    def __init__(self, a: Any, b: Any, cost: Any, *, normalize: bool = False) -> None:
        table = headed(cost)
        matrix = inputs.frozen(table.entries, "cost", 2, infinite=True)
        self._pose(a, b, matrix.shape, (table.rows, table.columns), {"cost": matrix}, normalize)

    @classmethod
    def from_points(
        cls,
        x: Any,
        y: Any,
        a: Any = None,
        b: Any = None,
        *,
        metric: str = "sqeuclidean",
        normalize: bool = False,
    ) -> "Transport":
        """Two clouds, one point to a row. The metric is sqeuclidean, cityblock or euclidean."""
        x, y = headed(x), headed(y)
        aligned = matched(Headed(y.entries, (), y.columns), (), x.columns, "y") if x.columns else y.entries
        sources, targets = inputs.points(x.entries, "x"), inputs.points(aligned, "y")
        transport = cls.__new__(cls)
        shape = (sources.shape[0], targets.shape[0])
        transport._pose(
            a, b, shape, (x.rows, y.rows), {"x": sources, "y": targets, "metric": metric}, normalize
        )
        return transport

    @classmethod
    def from_images(
        cls, first: Any, second: Any, *, metric: str = "sqeuclidean", normalize: bool = False
    ) -> "Transport":
        """Two matrices of masses. A pixel lies at its row and column, and pixels are numbered row by row."""
        images = [inputs.frozen(first, "the first image", 2), inputs.frozen(second, "the second image", 2)]
        x, y = (np.argwhere(np.ones(image.shape, dtype=bool)) for image in images)
        return cls.from_points(x, y, *map(inputs.flattened, images), metric=metric, normalize=normalize)

    def _pose(
        self,
        a: Any,
        b: Any,
        shape: tuple[int, ...],
        names: tuple[Names, Names],
        costs: Fields,
        normalize: bool,
    ) -> None:
        a, b = headed(inputs.as_vector(a)), headed(inputs.as_vector(b))
        self._names = sources, targets = inputs.labels(names[0], a.rows), inputs.labels(names[1], b.rows)
        supply = inputs.weights(inputs.by_name(a, sources, targets, "a"), "a", shape[0])
        demand = inputs.weights(inputs.by_name(b, targets, sources, "b"), "b", shape[1])
        self._problem = {"a": supply, "b": demand, **costs}
        self._model = model = Model(self._problem)
        self._optimum: Forest | None = None
        if not normalize and abs(model.factor - 1) > max(supply.rounding, demand.rounding):
            raise InputError(
                f"the total masses differ: a sums to {brief(model.mass, 12)} and b to "
                f"{brief(model.mass / model.factor, 12)}; ask to normalize, and b is scaled to the total of a"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of sources and targets."""
        return self._model.shape

    @property
    def names(self) -> tuple[Names, Names]:
        """The labels of the sources and of the targets, where the input had any."""
        return self._names

    def __repr__(self) -> str:
        return f"<Transport: {self._model}>"

    def solve(self, method: str = "auto") -> Result:
        """The exact `value`, an optimal `plan` and its `potentials`; `refuted` if no plan exists.

        The method only chooses who proposes: "cvxpy", "pot", or "pivots" for nobody. "auto" is cvxpy for
        small problems and POT for large ones.
        """
        if method not in ("auto", *_METHODS):
            raise InputError(f"the method must be one of auto, {', '.join(_METHODS)}, not {method!r}")
        if method == "auto":
            method = "cvxpy" if self._model.cost.floats.size <= SMALL else "pot"

        def decide() -> Result:
            self._optimum = forest = self._optimize(method)
            result = self._checked("optimum", {}, forest.evidence())
            if result.verdict is not Verdict.CERTIFIED:
                return result
            steps = [
                f"{_METHODS[method]}; {forest.pivots:,} exact pivot(s) followed.",
                "The kernel confirmed that both sides are feasible and their objectives equal, "
                "and so complementary slackness.",
            ]
            return result.annotated(explanation=steps)

        return self._if_feasible(decide)

    def check(self, plan: Any, potentials: Any = None, *, rtol: Any = RTOL, atol: Any = 0) -> Result:
        """Is this dense or sparse plan feasible and optimal? Potentials (u, v) only make the check faster."""
        hint = None if potentials is None else inputs.potential_floats(potentials, self._model)
        return self._check_plan(self._entries(plan), hint, _tolerance(rtol, atol))

    def check_map(self, targets: Any, *, rtol: Any = RTOL, atol: Any = 0) -> Result:
        """Is it feasible and optimal to send all of each source i to `targets[i]`?"""
        targets = inputs.by_name(targets, *self._names, "the map")
        return self._check_plan(inputs.map_entries(targets, self._model), None, _tolerance(rtol, atol))

    def check_cost(self, cost: Any, *, rtol: Any = RTOL, atol: Any = 0) -> Result:
        """Is this number the least cost?"""
        return self._against_optimum("value", {"value": _scalar(cost, "the cost"), **_tolerance(rtol, atol)})

    def check_distance(
        self, distance: Any, p: int | None = None, *, rtol: Any = RTOL, atol: Any = 0
    ) -> Result:
        """Is this number the p-th root of the least cost per unit of mass? p is 1 or 2.

        Where the costs are p-th powers of distances, that is the p-Wasserstein distance. With points the
        metric settles p, and with a matrix of costs it defaults to 2.
        """
        metric = self._problem.get("metric")
        power = 2 if metric in (None, "sqeuclidean") else 1
        p = power if p is None else integer(p, "p", 1, 2)
        if metric and p != power:
            raise InputError(f"the metric {metric} gives the Wasserstein distance for p = {power}, not {p}")
        if self._model.cost.has_negative():
            raise InputError("a distance needs costs that are not negative")
        claim = {"value": _scalar(distance, "the distance"), "p": p}
        return self._against_optimum("value", claim | _tolerance(rtol, atol))

    def bracket(self, plan: Any) -> Result:
        """`bounds` on the least cost, and the `excess` over it of an approximate plan, like Sinkhorn's."""
        return self._against_optimum("bracket", {"plan": self._entries(plan)})

    def entropic(self, epsilon: Any, *, rtol: Any = RTOL, atol: Any = None) -> Result:
        """`bounds`, as close as the tolerance, on the least cost - epsilon * entropy, and `cost_bounds` on
        the least cost. The entropy is -sum p log p. `atol` defaults to 1e-4 * rtol * epsilon * mass."""
        epsilon, limits = self._entropic_terms(epsilon, rtol, atol, Fraction(1, 10**4))
        tolerance = Tolerance.read(**limits)

        def narrow(result: Result) -> bool:
            low, high = result.bounds
            return bool(high - low <= tolerance.allowance(max(low, -high, Fraction())))

        result = self._entropic("entropic", {"epsilon": epsilon}, narrow)
        if result.verdict is not Verdict.CERTIFIED or narrow(result):
            return result
        reason = f"It lies {spelled(result.bounds)}, but floats cannot narrow that to the tolerance."
        return unknown(f"The entropic optimum of {self._model}", reason)

    def check_entropic(self, plan: Any, epsilon: Any, *, rtol: Any = RTOL, atol: Any = None) -> Result:
        """Is this plan feasible, and does it minimize cost - epsilon * entropy?

        `atol` defaults to rtol * epsilon * mass.
        """
        epsilon, limits = self._entropic_terms(epsilon, rtol, atol, Fraction(1))
        claim = {"epsilon": epsilon, "plan": self._entries(plan), **limits}
        return self._entropic("entropic_plan", claim, lambda _: True)

    def entropic_plan(self, epsilon: Any) -> Floats:
        """The entropic plan in floats. It is not certified: `check_entropic` does that."""
        epsilon = read_epsilon(epsilon, self._model)
        try:
            sinkhorn = Sinkhorn(self._model, self._solved(), epsilon)
        except Infeasible:
            raise InputError("no plan avoids the forbidden pairs; solve() shows why") from None
        sinkhorn.converge(1e-13)
        return sinkhorn.plan()

    def _entries(self, plan: Any) -> Fields:
        return inputs.plan_entries(inputs.by_name(plan, *self._names, "the plan"), self._model)

    def _optimize(self, method: str) -> Forest:
        proposer = {"cvxpy": proposers.linear_programs, "pot": proposers.network_simplex}.get(method)
        return optimize(self._model, proposers.propose(self._model, proposer), refining=method == "pot")

    def _solved(self) -> Forest:
        """Small problems are quicker to pivot than a solver is to load."""
        if self._optimum is None:
            self._optimum = self._optimize("pivots" if self._model.cost.floats.size <= SMALL else "pot")
        return self._optimum

    def _checked(self, kind: str, claim: Fields, evidence: Fields) -> Result:
        question = f"The {kind.replace('_', ' ')} in {self._model}"
        return checked(f"transport.{kind}", {**self._problem, **claim}, evidence, question=question)

    def _if_feasible(self, decide: Callable[[], Result]) -> Result:
        try:
            return decide()
        except Infeasible as obstacle:
            result = self._checked("infeasible", {}, {"sources": obstacle.sources})
        if result.verdict is Verdict.REFUTED and result.shortfall < self._model.mass / 10**12:
            return result.annotated(
                notes=["So small a shortfall may be rounding: give whole or exact weights."]
            )
        return result

    def _against_optimum(self, kind: str, claim: Fields) -> Result:
        return self._if_feasible(lambda: self._checked(kind, claim, self._solved().evidence()))

    def _check_plan(self, plan: Fields, potentials: tuple[Floats, Floats] | None, limits: Fields) -> Result:
        claim = {"plan": plan, **limits}
        if potentials is not None and self._model.cost.floats.size > SMALL:
            evidence = quick_bracket(self._model, plan, *potentials)
            if evidence and (result := self._checked("plan", claim, evidence)).verdict is Verdict.CERTIFIED:
                return result
        result = self._against_optimum("plan", claim)
        too_dear = result.verdict is Verdict.REFUTED and "error" in result.facts
        cycle = improvement(self._model, plan, self._solved()) if too_dear else None
        return result.annotated(notes=[cycle]) if cycle else result

    def _entropic_terms(
        self, epsilon: Any, rtol: Any, atol: Any, share: Fraction
    ) -> tuple[Fraction, dict[str, Fraction]]:
        """The two terms of the objective can cancel, so `atol` defaults to a share of the entropy's unit."""
        exact_epsilon = read_epsilon(epsilon, self._model)
        default = min(exact(rtol, "rtol") * share * exact_epsilon * self._model.mass, Fraction(10**300))
        return exact_epsilon, _tolerance(rtol, default if atol is None else atol)

    def _entropic(self, kind: str, claim: Fields, enough: Callable[[Result], bool]) -> Result:
        def decide() -> Result:
            for evidence in Sinkhorn(self._model, self._solved(), claim["epsilon"]).attempts():
                result = self._checked(kind, claim, evidence)
                if result.verdict is not Verdict.UNKNOWN and enough(result):
                    break
            return result

        return self._if_feasible(decide)


def _tolerance(rtol: Any, atol: Any) -> dict[str, Fraction]:
    tolerance = read_tolerance({"rtol": rtol, "atol": atol})
    return {"rtol": tolerance.rtol, "atol": tolerance.atol}


def _scalar(value: Any, name: str) -> Fraction:
    """A number, or an array or tensor that holds just one."""
    if not hasattr(value, "shape") or isinstance(value, np.generic):
        return exact(value, name)
    entries = Scaled.read(inputs.flattened(Numbers.read(np.atleast_1d(value), name)), name)
    if len(entries) != 1:
        raise InputError(f"{name} must be one number, but its shape is {tuple(value.shape)}")
    return entries[0]
