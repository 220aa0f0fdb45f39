"""How far a plan's cost, or a reported cost, may be from the optimum."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from verify.coupling.costs import reduced
from verify.coupling.model import EXACT_ENTRIES, Model
from verify.coupling.plans import Plan
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import ROUNDOFF
from verify.kernel.rows import Floats, Indices
from verify.tolerances.terms import HUGE, ROUNDOFF_FLOAT32, SLIGHT, Band, Terms, is_single, shares

_SAMPLED = 128  # entries of a plan whose swaps measure the costs
_JUMP = 1000  # sizes this far apart are on different scales, as a big M is from the real costs
_SURE = 1e-4  # of a near tie: a gap that passes however it is spread over the mass


class Scales:
    """The sizes of the costs around a plan, with `amounts` as shares of the mass.

    A swap exchanges the targets of two of the plan's entries. No constant added to a row or a column changes
    its cost, and no point without weight takes part.
    """

    def __init__(self, model: Model, rows: Indices, columns: Indices, amounts: Floats, terms: Terms) -> None:
        self.model, self.rows, self.columns, self.amounts, self.terms = model, rows, columns, amounts, terms
        a, b = (shares(side, model.mass) for side in (model.a, model.b))
        self.dust = amounts < SLIGHT * (np.minimum(a[rows], b[columns]) + terms.rate)
        self.paid = min(float(amounts @ np.minimum(abs(model.cost.floats[rows, columns]), 1e200)), HUGE)
        solid = np.arange(len(rows)) if self.dust.all() else np.flatnonzero(~self.dust)
        sample = solid[np.linspace(0, len(solid) - 1, min(len(solid), _SAMPLED)).astype(np.int64)]
        self._measure(model.cost.floats[np.ix_(rows[sample], columns[sample])])

    @classmethod
    def around(cls, plan: Plan, terms: Terms) -> "Scales":
        model, kept = plan.model, plan.kept
        return cls(
            model, plan.rows[kept], plan.columns[kept], shares(plan.amounts.take(kept), model.mass), terms
        )

    @np.errstate(all="ignore")
    def _measure(self, costs: Floats) -> None:
        single = is_single(*map(self.model.problem.get, ("cost", "x", "y")))
        self.roundoff = ROUNDOFF_FLOAT32 if single else ROUNDOFF
        finite = abs(costs[np.isfinite(costs)])
        exact = not self.model.cost.whole or finite.max(initial=0) * self.roundoff < 1
        self.whole = bool(exact and not (finite % 1).any())
        rises, sizes = costs - costs.diagonal()[:, None], abs(costs) + abs(costs.diagonal())[:, None]
        swaps = abs(rises + rises.T)
        ties = 0 if self.whole else 4 * self.roundoff * (sizes + sizes.T)
        self.swaps = np.sort(swaps[(swaps > ties) & (swaps < HUGE)])

    def rounding(self, roundoff: float) -> float:
        """What rounding the costs can add to a plan's gap. Whole numbers were not rounded."""
        return 0 if self.whole or not self.terms.rtol else 4 * roundoff * self.paid

    @cached_property
    def typical(self) -> float:
        return _median(self.swaps)

    @property
    def sure_gap(self) -> Fraction:
        """A gap that `gap_band` passes, whatever the reduced costs are."""
        return Band.of(_SURE * self._near_tie(self.typical)[0], 0, self.model.mass, self.terms.atol).passes

    def slacks(self, u: Floats, v: Floats) -> Floats:
        return np.asarray(self.model.cost.floats[self.rows, self.columns] - u[self.rows] - v[self.columns])

    def tied_gap(self, u: Floats, v: Floats) -> Fraction:
        """The same, but larger if these feasible potentials show each pair in use to be a near tie."""
        tie = self._near_tie(self.typical)[0]
        slacks = self.slacks(u, v)
        return (
            Band.of(tie, 0, self.model.mass, self.terms.atol).passes
            if (slacks <= tie).all()
            else self.sure_gap
        )

    def _noise(self, typical: float) -> float:
        """An error that is slight beside the costs, and within an LP solver's absolute tolerance."""
        return self.terms.rate * min(typical, 0.1)

    def _near_tie(self, typical: float) -> tuple[float, float]:
        """The reduced cost that passes as a near tie, and the gap that is not refuted since it may be one.

        A typical swap far above what the plan pays may be a big M, and then says little.
        """
        if typical > _JUMP * self.paid:
            return min(self._noise(typical), self.terms.rate * self.paid / _JUMP), 0
        slight = self.terms.rate * min(self.paid, typical)
        return min(self._noise(typical), slight), slight

    @np.errstate(all="ignore")
    def gap_band(self, slacks: Floats, free: bool) -> Band:
        """From the reduced costs of the entries, and whether the optimum pays nothing."""
        rate, paid = self.terms.rate, self.paid
        slacks = np.where(slacks > 4 * self.rounding(self.roundoff), np.minimum(slacks, 1e200), 0)
        typical = self.typical or _median(np.sort(slacks[slacks > 0]))
        (swap, used), solid, tie = self._local(slacks), self._solid_share(slacks), self._near_tie(typical)
        # An unused pair can raise every swap, and a constant what is paid. Neither raises `used`.
        local, wide = sorted((swap, max(used, self._net_paid())))
        tied = max(_SURE * tie[0], 1.2 * float(self.amounts @ np.where(slacks <= tie[0], slacks, 0)))
        # The solid part of the gap is held to rtol of the cost and of a swap. With its dust, it gets more.
        by_cost = max(rate * paid, min(rate * paid / solid, _JUMP * rate * paid, rate))
        passes = max(tied, min(by_cost, rate * local / solid, 4 * rate * local))
        dusty = min(4 * rate * max(typical, wide), math.inf if free else max(SLIGHT * paid, rate))
        fails = max(tie[1], self._noise(typical), min(rate * wide / solid, max(rate * paid, dusty)))
        # Rounding passes if it leaves two digits to the swaps, or to a unit. A float32 solver rounds again.
        own, cast = self.rounding(self.roundoff), self.rounding(self.terms.roundoff)
        passes += max(min(own, SLIGHT), min(cast, SLIGHT * swap))
        return Band.of(passes, fails + cast, self.model.mass, self.terms.atol)

    def _solid_share(self, slacks: Floats) -> float:
        """The share of the gap that is not dust, such as an interior-point solver leaves on every pair."""
        waste = self.amounts * slacks
        if not waste.any() or self.amounts[self.dust & (slacks > 0)].sum() > SLIGHT:
            return 1.0
        return max(float(waste[~self.dust].sum() / waste.sum()), 1e-9)

    def _net_paid(self) -> float:
        """What the plan pays above the least cost of each row and column, in whichever order gives less."""
        sources, targets = (np.bincount(x) > 0 for x in (self.rows, self.columns))
        i, j = (sources.cumsum() - 1)[self.rows], (targets.cumsum() - 1)[self.columns]
        totals = [self.paid]
        for axes in ((0, 1), (1, 0)):
            costs = self.model.cost.floats[np.ix_(sources, targets)].clip(-1e200, 1e200)
            for axis in axes:
                costs -= costs.min(axis, keepdims=True, initial=np.inf)
            totals.append(float(self.amounts @ costs[i, j]))
        return min(totals)

    def _local(self, slacks: Floats) -> tuple[float, float]:
        """The typical swap and the largest reduced cost in use, leaving out those on a far larger scale than
        most of the misplaced mass pays."""
        if not slacks.any():
            return self.typical, 0
        start = _weighted_median(slacks[slacks > 0], self.amounts[slacks > 0])
        ladder = np.sort(np.concatenate([slacks[slacks >= start], self.swaps[self.swaps > start]]))
        top = ladder[np.append(ladder[1:] / _JUMP >= ladder[:-1], True).argmax()]
        return _median(self.swaps[self.swaps <= top]) or float(start), float(slacks[slacks <= top].max())

    def value_band(self, free: bool) -> Band:
        """For the cost of this optimal plan, apart from `rtol` of it."""
        rate, rounding = self.terms.rate, 32 * self.terms.roundoff
        if not free:
            residual = rate * min(_JUMP * self.paid, 0.02)  # an LP solver's own tolerance is absolute
            passes, fails = min(rounding, rate) * self.paid, max(rate * min(self.typical, 1) / 2, residual)
        else:  # Rounded weights move a little mass, and `ot.dist` takes the root of a rounded square.
            share = math.sqrt(rounding) if self.model.problem.get("metric") == "euclidean" else rounding
            passes, fails = min(share * self.typical, self._noise(self.typical)), rate * self.typical
        return Band.of(passes, fails, self.model.mass, None)

    def distance_band(self, epsilon: Fraction) -> Band:
        """For an entropic plan, each of whose entries carries the rounding of cost / epsilon."""
        rate = self.terms.rate
        rounding = 4 * self.terms.roundoff * self.paid / float(epsilon) if rate else 0
        flat = min(
            200 * rate, 2e-4
        )  # the objective hardly shows such a distance, and some solvers stop on it
        return Band.of(rate + min(rounding, 1e-3), max(rate, flat) + min(rounding, 2), Fraction(1), None)


def _weighted_median(sizes: Floats, weights: Floats) -> float:
    """Positive floats are in the order of their bits. Of many, only those that begin like it are sorted."""
    leading = sizes.view(np.int64) >> (48 if len(sizes) > EXACT_ENTRIES else 63)
    before = np.bincount(leading + 1, weights).cumsum()
    half = before[-1] / 2
    middle = max(np.searchsorted(before, half) - 1, leading.min())
    near = np.flatnonzero(leading == middle)
    near = near[sizes[near].argsort()]
    return float(sizes[near[np.searchsorted(before[middle] + weights[near[:-1]].cumsum(), half)]])


def _median(ordered: Floats) -> float:
    return float(ordered[len(ordered) // 2]) if len(ordered) else 0.0


@np.errstate(all="ignore")
def slacks_of(plan: Plan, u: Numbers, v: Numbers) -> tuple[Floats, Fraction]:
    """The reduced costs of the kept entries, and what the plan pays for them in all."""
    model, rows, columns, amounts = (
        plan.model,
        plan.rows[plan.kept],
        plan.columns[plan.kept],
        plan.amounts.take(plan.kept),
    )
    if len(rows) > EXACT_ENTRIES:
        costs, row_prices, column_prices = (
            model.cost.floats[rows, columns],
            u.floats[rows],
            v.floats[columns],
        )
        slacks = np.maximum(costs - row_prices - column_prices, 0)
        errors = 4 * ROUNDOFF * (abs(costs) + abs(row_prices) + abs(column_prices)) + model.cost.error
        gap, error = float(amounts.floats @ slacks), amounts.floats @ errors
        if 1000 * error < gap < math.inf:
            return np.where(slacks > errors, slacks, 0), Fraction(gap)
    exact = reduced(model.cost, u, v, rows, columns)
    return exact.floats, exact.dot(amounts)


def is_free(model: Model, plan: Fields) -> bool:
    """Whether an exact plan uses only pairs of cost 0."""
    return not model.cost.exact(plan["rows"], plan["columns"]).numerators.any()


def value_error(
    model: Model, best: Fields, value: Fraction, p: int | None, terms: Terms
) -> tuple[Fraction, Band]:
    """How far the cost that a value or distance implies is from that of the `best` plan, and its band."""
    rows, columns, amounts = best["rows"], best["columns"], best["amounts"]
    implied = value * abs(value) ** (p - 1) * model.mass if p else value
    band = Scales(model, rows, columns, shares(amounts, model.mass), terms).value_band(is_free(model, best))
    return abs(implied - amounts.dot(model.cost.exact(rows, columns))), band
