"""Turning nearly feasible float plans and potentials into exactly feasible ones, with no exact solve."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.costs import row_blocks
from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import ROUNDOFF
from verify.kernel.rows import Floats, Indices
from verify.tolerances.terms import HUGE, covering
from verify.transport.forest import Proposal
from verify.transport.simplex import optimize

_COUNT_BITS = 49  # `Feasible` takes counts below 10^15


@np.errstate(all="ignore")
def quick_bracket(model: Model, plan: Fields, u: Floats, v: Floats) -> dict[str, Any] | None:
    """Evidence from a sparse plan and its potentials. It is narrow if both are nearly optimal."""
    used = (plan["amounts"].floats > 0) & (plan["amounts"].floats < np.inf)
    rows, columns, amounts = plan["rows"][used], plan["columns"][used], plan["amounts"].floats[used]
    if not 0 < len(rows) <= 8 * sum(model.shape) or not 1e-100 < model.mass < 1e100:
        return None
    costs, sums = model.cost.floats[rows, columns], u[rows] + v[columns]
    if amounts @ abs(costs + sums) < amounts @ abs(costs - sums):  # cvxpy's duals have the other sign
        u, v = -u, -v
    # Whole costs have whole potentials, up to a constant, and those need no repair.
    whole = np.rint(u + v[0]), np.rint(v - v[0])
    if model.cost.whole and costs.any() and (whole[0][rows] + whole[1][columns] == costs).all():
        u, v = whole
    else:
        u = np.concatenate(
            [(model.cost.floats[block] - v).min(axis=1) for block in row_blocks(model.cost.floats)]
        )
        u -= 32 * ROUNDOFF * (abs(u) + abs(v).max()) + 4 * model.cost.error
    power = math.frexp(abs(v).max() or abs(u).max())[1] - 54
    if not np.isfinite(np.ldexp(u, -power)).all() or not np.isfinite(v).all():
        return None
    sides, shrunk = ((model.a, rows), (model.b, columns)), amounts
    for weights, groups in sides:
        sums = np.bincount(groups, shrunk, len(weights)).astype(np.float64)
        lengths = np.bincount(groups, minlength=len(weights))
        shrunk = shrunk * _shrink(weights, sums, lengths)[groups]
    counts, unit = _counted(model, shrunk)
    placed = _amounts(counts, unit)
    a, b = (weights - placed.sums(groups, len(weights)) for weights, groups in sides)
    scale = math.lcm(a.denominator, b.denominator, unit.denominator)
    cells = (rows * model.shape[1] + columns).tolist()
    moved = dict(zip(cells, placed.over(scale), strict=True))
    for source, target, amount in _northwest(a.over(scale).tolist(), b.over(scale).tolist()):
        cell = source * model.shape[1] + target
        moved[cell] = moved.get(cell, 0) + amount
    cells = sorted(cell for cell, amount in moved.items() if amount)
    rows, columns = np.divmod(cells, model.shape[1])
    exact = Numbers.ratio(np.array([moved[cell] for cell in cells], dtype=object), scale)
    size = model.a.floats @ abs(u) + model.b.floats @ abs(v) + amounts @ abs(costs)
    margin = covering(Fraction(min(4 * ROUNDOFF * (sum(model.shape) + 16) * size, HUGE)))
    return {
        "plan": {"rows": rows, "columns": columns, "amounts": exact},
        "potentials": {"u": _rounded_down(u, power), "v": _rounded_down(v, power)},
        "margins": {"low": margin, "high": margin},
    }


def _rounded_down(floats: Floats, power: int) -> Numbers:
    """To multiples of 2**power, which are far quicker to make than decimals."""
    power = 0 if (np.rint(floats) == floats).all() else power
    counts = np.array(list(map(int, np.floor(np.ldexp(floats, -power)).tolist())), dtype=object)
    return Numbers.ratio(counts, 1).times(Fraction(2) ** power)


@np.errstate(all="ignore")
def _shrink(weights: Numbers, sums: Floats, lengths: Indices) -> Floats:
    """Factors that bring each sum of so many amounts below its weight, whatever its rounding."""
    return np.fmin(1, (1 - 2 * ROUNDOFF * (lengths + 4)) * weights.floats / sums)


@np.errstate(all="ignore")
def _counted(model: Model, amounts: Floats) -> tuple[Indices, Fraction]:
    """The amounts, rounded down to counts of one unit."""
    bits = min(_COUNT_BITS, 62 - max(model.shape).bit_length())
    power = math.frexp(amounts.max(initial=0))[1] - bits
    return np.ldexp(amounts, -power).astype(np.int64), Fraction(2) ** power


def _amounts(counts: Indices, unit: Fraction) -> Numbers:
    return Numbers.ratio(counts.astype(object), 1).times(unit)


def _northwest(supplies: list[int], demands: list[int]) -> list[tuple[int, int, int]]:
    """Some plan between equal totals: fill the targets in order."""
    moves, target = [], 0
    for source, supply in enumerate(supplies):
        while supply > 0 and target < len(demands):
            amount = min(supply, demands[target])
            moves.append((source, target, amount))
            supply, demands[target] = supply - amount, demands[target] - amount
            target += not demands[target]
    return moves


def dense_plan(model: Model, plan: Floats, detour: Floats) -> dict[str, Any]:
    """An exactly feasible plan near a dense one, or `Infeasible`.

    A spanning forest of the largest entries absorbs the errors in the marginals. What it cannot absorb takes
    the pairs of least `detour`, a positive matrix. Both matrices are overwritten.
    """
    for weights, axis in ((model.a, 1), (model.b, 0)):
        plan *= np.expand_dims(_shrink(weights, plan.sum(axis), np.count_nonzero(plan, axis)), axis)
    grid, unit = _counted(model, plan)
    tree = _heaviest_forest(grid)
    grid[tree], detour[tree] = 0, 0
    a, b = model.a - _amounts(grid.sum(1), unit), model.b - _amounts(grid.sum(0), unit)
    zeros = [Numbers.ratio(np.zeros(count, dtype=object), 1) for count in model.shape]
    rest = Model({"a": a, "b": b, "cost": detour})
    listed = optimize(rest, Proposal(*tree, *zeros), refining=plan.size > 10**4).plan()
    shared = listed["rows"], listed["columns"]
    listed["amounts"] -= _amounts(grid[shared], -unit)
    grid[shared] = 0
    return {**listed, "counts": grid, "unit": unit}


def _heaviest_forest(weights: Indices) -> tuple[Indices, Indices]:
    """A maximum spanning forest of the positive entries, by Prim's method, which suits a dense matrix."""
    m, n = weights.shape
    best, link = np.zeros(m + n, dtype=np.int64), np.zeros(m + n, dtype=np.int64)
    pairs = []
    for _ in range(m + n):
        node = int(best.argmax())
        if best[node] > 0:
            pairs.append(sorted((node, link[node])))
        best[node] = -1
        others, edges = (slice(m, None), weights[node]) if node < m else (slice(m), weights[:, node - m])
        better = (edges > best[others]) & (best[others] >= 0)
        best[others][better], link[others][better] = edges[better], node
    rows, targets = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    return rows, targets - m
