"""How far a plan's marginals may miss, and how much of a weight is rounding."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import ROUNDOFF
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Floats, Indices
from verify.tolerances.terms import (
    HUGE,
    ROUNDOFF_FLOAT32,
    SLIGHT,
    Terms,
    covering,
    is_single,
    rounded,
    shares,
)


def marginal_limits(plan: Plan, terms: Terms, entropic: bool) -> tuple[dict[str, Fraction], Fraction | None]:
    """The kernel's `marginals`, and the `marginal_atol` that they presume if the verdict hangs on one."""
    model, rate = plan.model, min(terms.rate, 1e-4)  # a loose rtol does not make lost mass a residual
    rtol = marginal_share(terms)
    atol = marginal_floor(model, terms, model.mass) + (terms.marginal_atol or 0)
    weights = np.concatenate([shares(side, model.mass) for side in (model.a, model.b)])
    amounts, floor = shares(plan.amounts, model.mass), min(nearest_float(atol / model.mass), HUGE)
    negative, forbidden = (abs(_by_point(plan, amounts, part)) for part in plan.strays.values())
    misses = np.maximum(abs(_by_point(plan, amounts, slice(None)) - weights), negative) - floor
    past, doubt = misses > min(nearest_float(rtol), HUGE) * weights, None
    # A solver stops on an absolute residual: Sinkhorn's is in the 2-norm, and an LP solver's is smaller.
    residual = np.concatenate([misses[past], forbidden[forbidden > floor]])
    if len(residual) and math.hypot(*residual) <= 1.5 * rate and (entropic or residual.max() <= rate / 10):
        slight = misses <= SLIGHT * weights
        slight &= entropic | ((misses <= rate / 50) & (weights >= rate))
        if slight[past].all() and forbidden.max() <= floor:
            rtol = covering(Fraction((misses[past] / weights[past]).max()))
        elif terms.marginal_atol is None:
            doubt = covering(Fraction(residual.max()) * model.mass)
            atol, floor = atol + doubt, floor + float(doubt / model.mass)
    allowed = {"negative": min(nearest_float(rtol), HUGE) * weights + floor, "forbidden": 0 * weights + floor}
    limits = {name: _stray_limit(plan, amounts, part, allowed[name]) for name, part in plan.strays.items()}
    return {"rtol": rtol, "atol": atol} | limits, doubt


def marginal_share(terms: Terms) -> Fraction:
    """Of its own weight, by which a marginal may miss."""
    return min(10 * terms.rtol, max(terms.rtol, Fraction(1, 100)))


def marginal_floor(model: Model, terms: Terms, mass: Fraction) -> Fraction:
    """What rounding can leave at a point of no weight. Among whole weights, that is never a unit."""
    noise = min(terms.rtol, Fraction(1, 10**12)) * mass
    if model.a.denominator == model.b.denominator == 1:
        noise = min(noise, Fraction(1, 100))
    return rounded(noise + 2 * (_imbalance(model) + model.moved)) if terms.rtol else Fraction()


def _by_point(plan: Plan, amounts: Floats, part: Indices | slice) -> Floats:
    """The totals of some entries at each source, and then at each target."""
    sides = zip((plan.rows, plan.columns), plan.model.shape, strict=True)
    return np.concatenate([np.bincount(groups[part], amounts[part], count) for groups, count in sides])


def _stray_limit(plan: Plan, amounts: Floats, strays: Indices, allowed: Floats) -> Fraction:
    """A limit on single entries that is met just if each point's strays total no more than it is allowed."""
    if not len(strays) or not allowed.any():
        return Fraction()
    past = abs(_by_point(plan, amounts, strays)) > allowed
    if not past.any():
        return covering(abs(plan.amounts[strays[abs(plan.entries[strays]).argmax()]]))
    counts = _by_point(plan, np.ones(len(amounts)), strays)
    return rounded(Fraction((allowed[past] / counts[past]).min()) * plan.model.mass)


def _imbalance(model: Model) -> Fraction:
    """The mass by which the given totals differ, if that is rounding. A solver must put it somewhere."""
    share = abs(1 - 1 / model.factor)
    sides = (Numbers.read(model.problem[name], name) for name in "ab")
    return share * model.mass if share <= max(side.rounding for side in sides) else Fraction()


def rounding(model: Model) -> tuple[Fraction, Fraction]:
    """The share of a weight that may be rounding, and the mass that rounding may gather at one point."""
    a, b = (Numbers.read(model.problem[name], name) for name in "ab")
    roundoff = ROUNDOFF_FLOAT32 if is_single(a, b) else ROUNDOFF
    return max(a.rounding, b.rounding), 4 * Fraction(roundoff) * model.mass + _imbalance(model)


def without_dust(model: Model, plan: Fields, surely: bool = True) -> dict[str, Any]:
    """An exact plan, less each amount that is `surely` the rounding of its weights, or else that may be."""
    share, gathered = rounding(model)

    def limit(*weights: Fraction) -> Fraction:
        return min(gathered, share * min(weights)) if surely else gathered + share * max(weights)

    rows, columns, amounts = plan["rows"], plan["columns"], plan["amounts"]
    most = limit(max(model.a.total(), model.b.total()))
    kept = amounts.numerators > math.floor(most * amounts.denominator)
    for k in np.flatnonzero(~kept):
        kept[k] = amounts[k] > limit(model.a[rows[k]], model.b[columns[k]])
    return part_of(plan, kept)


def part_of(plan: Fields, kept: Any) -> dict[str, Any]:
    return {
        "rows": plan["rows"][kept],
        "columns": plan["columns"][kept],
        "amounts": plan["amounts"].take(kept),
    }


def transposed(entries: Fields) -> dict[str, Any]:
    order = np.argsort(entries["columns"], kind="stable")
    return part_of({**entries, "rows": entries["columns"], "columns": entries["rows"]}, order)
