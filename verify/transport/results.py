"""What a question about a transport problem gives."""

from dataclasses import dataclass
from fractions import Fraction

from verify.coupling.model import Moves
from verify.kernel.enclosures import Interval
from verify.kernel.rows import Floats
from verify.results import TypedResult

Potentials = tuple[tuple[Fraction, ...], tuple[Fraction, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class TransportResult(TypedResult):
    """A verdict with its facts. docs/transport.md says which question gives which; the others are None."""

    value: Fraction | None = None  # the optimum, where it is known exactly
    primal_objective: Fraction | None = None
    dual_objective: Fraction | None = None
    bounds: Interval | None = None  # on the optimum
    estimate: float | None = None  # of the optimum, with no guarantee
    cost_bounds: Interval | None = None  # on the least cost, beside an entropic optimum
    plan: Moves | Floats | None = None
    potentials: Potentials | None = None
    price: Fraction | None = None  # of mass, in a partial problem
    monge: bool | None = None
    monge_map: tuple[int | None, ...] | None = None

    # Where there is no plan.
    feasible: bool | None = None
    sources: list[int] | None = None
    targets: list[int] | None = None
    shortfall: Fraction | None = None

    # Of an answer that was judged.
    plan_cost: Fraction | None = None
    plan_cost_bounds: Interval | None = None
    plan_objective: Interval | None = None
    excess: Interval | None = None
    error: Fraction | None = None
    tolerance: Fraction | None = None
    marginal_error: Fraction | None = None
    marginal_tolerance: Fraction | None = None
