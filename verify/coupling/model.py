"""The transport problem, plans for it, and the two bounds of weak duality."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from verify.coupling.costs import Cost, Distances, Matrix
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import BLOCK, ROUNDOFF, UNDERFLOW, Interval, pairwise_sum
from verify.kernel.errors import InputError, Rejected, require
from verify.kernel.numbers import brief, exact, nearest_float
from verify.kernel.rows import Floats, Indices

EXACT_ENTRIES = 20_000  # a longer plan is first measured in floats
_SPELLED_PAIRS = 16


Measure = TypeVar("Measure")


class Measured(dict[str, Any]):
    """Evidence that keeps its measures, since the search takes them before the question does."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields)
        self.measures: dict[object, Any] = {}


def once(measure: Callable[..., Measure], evidence: Fields, *arguments: object) -> Measure:
    """`measure(evidence, *arguments)`."""
    measures = evidence.measures if isinstance(evidence, Measured) else {}
    if (key := (measure, *arguments)) not in measures:
        measures[key] = measure(evidence, *arguments)
    return measures[key]


class Model:
    """Weights `a` and `b` and their costs. `b` is scaled to the total of `a`, and the description says so.

    So it does of `nearby` weights, which then stand in for the given ones.
    """

    def __init__(self, problem: Fields, labels: tuple[Sequence[str], Sequence[str]] = ((), ())) -> None:
        self.labels = labels
        self.cost: Cost = (
            Matrix(problem["cost"])
            if "cost" in problem
            else Distances(problem["x"], problem["y"], problem["metric"])
        )
        self.shape = m, n = self.cost.floats.shape
        self.a, given = _weights(problem["a"], "a", m, "source"), _weights(problem["b"], "b", n, "target")
        self.mass = self.total = self.a.total()
        self.factor = self.mass / given.total()
        self.b = given.times(self.factor)
        self.problem, self.moved = problem, Fraction()
        if "nearby" in problem:
            a, b = problem["nearby"]["a"], problem["nearby"]["b"]
            a, b = _weights(a, "a", m, "source"), _weights(b, "b", n, "target")
            require(a.total() == b.total(), "the nearby weights differ in total")
            self.moved = max(abs(a - self.a).fractions() + abs(b - self.b).fractions())
            self.a, self.b, self.mass = a, b, a.total()

    def between(self, a: Numbers, b: Numbers) -> "Model":
        """The same costs between other weights, for computing with."""
        other = copy.copy(self)
        other.a, other.b, other.mass = a, b, a.total()
        return other

    def name(self, axis: int, position: int) -> str:
        """Of a source (axis 0) or a target, for a note. A label is quoted, and so is never a position."""
        label = self.labels[axis][position] if self.labels[axis] else str(position)
        return label if label == str(position) else repr(label)

    def __str__(self) -> str:
        (m, n), problem = self.shape, self.problem
        spelled = {name: "" for name in ("a", "b", "cost", "x", "y") if name in problem}
        if m * n <= _SPELLED_PAIRS:
            arrays = {name: Numbers.read(problem[name], name, infinite=True) for name in spelled}
            spelled |= {k: f" = {listed(x.fractions())}" for k, x in arrays.items() if x.floats.size <= 16}
        if isinstance(self.cost, Distances):
            cost = f"the {problem['metric']} cost between x{spelled['x']} and y{spelled['y']}"
        else:
            cost = f"the cost{spelled['cost']}"
        sign, change = "+" if self.factor > 1 else "-", abs(self.factor - 1)
        factor = f"1 {sign} {brief(change, 4)}" if change < 0.001 else brief(self.factor)
        scaled = f" (scaled by {factor})" if change else ""
        scaled += f", with each weight moved by at most {brief(self.moved, 4)}," if self.moved else ""
        return f"the {m} x {n} problem of moving a{spelled['a']} to b{spelled['b']}{scaled} at {cost}"

    @property
    def notes(self) -> tuple[str, ...]:
        if self.factor == 1:
            return ()
        return (f"b is rescaled exactly to the total of a, {brief(self.total)}.",)


def _weights(data: Any, name: str, count: int, role: str) -> Numbers:
    weights = Numbers.read(data, name, 1).scaled()
    if len(weights) != count:
        raise InputError(f"{name} has {len(weights)} weight(s), but the cost has {count} {role}(s)")
    least = int(weights.numerators.argmin())
    if weights[least] < 0:
        raise InputError(f"{name}[{least}] is negative: {brief(weights[least])}")
    if not weights.numerators.any():
        raise InputError(f"the total mass of {name} is 0")
    return weights


def listed(entries: Any) -> str:
    if isinstance(entries, list):
        return f"[{', '.join(map(listed, entries))}]"
    return brief(entries) if isinstance(entries, Fraction) else str(entries)


class Moves(tuple[tuple[int, int, Fraction], ...]):
    """An exact plan, as (source, target, amount) for each pair that it uses."""

    shape: tuple[int, ...]

    @classmethod
    def of(cls, moves: Iterable[tuple[int, int, Fraction]], shape: tuple[int, ...]) -> "Moves":
        plan = cls(moves)
        plan.shape = shape
        return plan

    def toarray(self) -> Floats:
        """The plan as a dense matrix of floats."""
        matrix = np.zeros(self.shape)
        for source, target, amount in self:
            matrix[source, target] = nearest_float(amount)
        return matrix


def read_pairs(plan: Fields, model: Model) -> tuple[Indices, Indices]:
    m, n = model.shape
    rows, columns = indices(plan["rows"], "rows", m), indices(plan["columns"], "columns", n)
    if len(rows) != len(columns) or (np.diff(rows * n + columns) <= 0).any():
        raise InputError("a plan must list each pair once, row by row")
    return rows, columns


def around(center: float, radius: float) -> Interval:
    require(math.isfinite(center) and math.isfinite(radius), "a sum is too large for floats")
    return Fraction(center) - Fraction(radius), Fraction(center) + Fraction(radius)


def add(*intervals: Interval) -> Interval:
    return sum((low for low, _ in intervals), Fraction()), sum((high for _, high in intervals), Fraction())


def price(cost: Cost, rows: Indices, columns: Indices, amounts: Numbers, exactly: bool) -> Interval:
    """The cost of nonnegative amounts on allowed pairs."""
    total, floats = (
        (Fraction(), Fraction()),
        amounts.floats,
    )
    for start in range(0, len(rows), BLOCK):
        part = slice(start, start + BLOCK)
        with np.errstate(all="ignore"):
            masses, costs = floats[part], cost.floats[rows[part], columns[part]]
            terms = masses * costs
            errors = 64 * ROUNDOFF * abs(terms) + 2 * cost.error * masses
            radius = pairwise_sum(errors) + UNDERFLOW * pairwise_sum(1 + masses + abs(costs) + cost.error)
            center = pairwise_sum(terms)
        if exactly or not math.isfinite(center + radius):
            exact_amounts = amounts.take(part).scaled()
            total = add(total, _exact_price(cost, rows[part], columns[part], exact_amounts))
        else:
            total = add(total, around(center, radius))
    return total


def _exact_price(cost: Cost, rows: Indices, columns: Indices, amounts: Numbers) -> Interval:
    low = amounts.dot(cost.exact(rows, columns))
    return low, amounts.dot(cost.exact(rows, columns, up=True)) if cost.error else low


@dataclass(frozen=True, eq=False)
class Feasible:
    """A plan that should meet the weights exactly: listed `amounts`, plus `counts` of a small `unit`."""

    rows: Indices
    columns: Indices
    amounts: Numbers
    counts: Numbers | None
    unit: Fraction
    cost: Interval

    @classmethod
    def read(cls, plan: Fields, model: Model, exactly: bool = True) -> "Feasible":
        (rows, columns), cost = read_pairs(plan, model), model.cost
        amounts = Numbers.read(plan["amounts"], "amounts", 1).scaled()
        require(len(amounts) == len(rows), "each pair needs one amount")
        require((amounts.numerators > 0).all(), "an amount is not positive")
        require(cost.allowed(rows, columns).all(), "the plan uses a forbidden pair")
        total = (
            _exact_price(cost, rows, columns, amounts)
            if exactly
            else price(cost, rows, columns, amounts, False)
        )
        if "counts" not in plan:
            return cls(rows, columns, amounts, None, Fraction(), total)
        counts = Numbers(indices(plan["counts"], "counts", 10**15, 2).astype(np.float64))
        unit, used = exact(plan["unit"], "unit"), np.nonzero(counts.floats > 0)
        require(counts.shape == model.shape and unit > 0, "the counts have the wrong shape or unit")
        require(cost.allowed(*used).all(), "the plan uses a forbidden pair")
        low, high = price(cost, used[0], used[1], counts.take(used), len(used[0]) <= EXACT_ENTRIES)
        return cls(rows, columns, amounts, counts, unit, add(total, (unit * low, unit * high)))


def read_potentials(potentials: Fields, model: Model) -> tuple[Numbers, Numbers]:
    u, v = Numbers.read(potentials["u"], "u", 1).scaled(), Numbers.read(potentials["v"], "v", 1).scaled()
    require((len(u), len(v)) == model.shape, "each source and each target needs one potential")
    return u, v


@dataclass(frozen=True, eq=False)
class Bracket:
    """A plan and potentials. If the kernel finds both feasible, they give `bounds` on the least cost."""

    plan: Feasible
    u: Numbers
    v: Numbers
    bounds: Interval

    @classmethod
    def read(cls, evidence: Fields, model: Model) -> "Bracket":
        try:
            plan = once(Feasible.read, evidence["plan"], model, not read_margin(evidence, "low"))
            u, v = read_potentials(evidence["potentials"], model)
        except InputError as error:
            raise Rejected(str(error)) from None
        low, high = model.a.dot(u) + model.b.dot(v), plan.cost[1]
        return cls(plan, u, v, (low - read_margin(evidence, "low"), high + read_margin(evidence, "high")))


def read_margin(evidence: Fields, name: str) -> Fraction:
    """By which a bound is widened, so that the kernel can confirm it in floats."""
    return abs(exact(evidence.get("margins", {}).get(name, 0), "a margin"))
