"""Exact pivots that take any proposal, however wrong, to the optimum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.costs import Cost, doubtful, reduced, row_blocks
from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats, Indices
from verify.progress import progress
from verify.transport.forest import Forest, Proposal
from verify.transport.proposers import network_simplex, propose, refine

_TIES_KEPT = 30_000
_WORTH_REFINING = 100  # with more faults than this, a second float solve beats pivoting
_HUGE = 1e300


class Infeasible(Exception):
    """These sources hold more than the targets that they may use can take."""

    def __init__(self, sources: Indices) -> None:
        self.sources = sources


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs worth pricing exactly: some that would lower the cost, and some that soon may."""

    rows: Indices
    columns: Indices
    violated: int
    worst: Fraction


def optimize(model: Model, proposal: Proposal, *, refining: bool = False) -> Forest:
    """An optimal basis. With `refining`, POT solves again if there are many faults too small for floats."""
    with progress("Exact pivots") as report:
        forest, weights = Forest(model, proposal), (model.a, model.b)
        last_fault: Fraction | float = math.inf
        if refining and len(forest.surpluses()) > _WORTH_REFINING:
            weights = forest.magnified_weights()
            forest = Forest(model, propose(model, network_simplex, weights))
        while True:
            _balance(model.cost, forest, report)
            potentials = forest.potentials()
            found = _candidates(model.cost, *potentials, _WORTH_REFINING if refining else None)
            if not found.violated:
                return forest
            refining = refining and found.worst * 1000 < last_fault
            if refining and found.violated > _WORTH_REFINING:
                last_fault = found.worst
                forest = Forest(model, refine(model, weights, potentials, found.worst))
            else:
                _descend(model.cost, forest, found)
                report(f"{forest.pivots:,} so far")


def _balance(cost: Cost, forest: Forest, report: Callable[[str], None]) -> None:
    """Carry each tree's surplus out along its cheapest pairs, until the plan meets the weights."""
    m = forest.m
    while tops := forest.surpluses():
        inside = np.zeros(len(forest.parent), dtype=bool)
        inside[[node for top in tops for node in forest.subtree(top)]] = True
        rows, columns = _cheapest_exits(cost, forest, np.flatnonzero(inside[:m]), ~inside[m:])
        if not len(rows):
            raise Infeasible(np.flatnonzero(inside[:m]))
        costs = _scaled_costs(cost, forest, rows, columns)
        for k in _reduced(forest, rows, columns, costs).argsort(kind="stable").tolist():
            source, target = int(rows[k]), int(columns[k]) + m
            if forest.has_surplus(forest.path(source)[-1]) and not forest.has_surplus(
                forest.path(target)[-1]
            ):
                forest.pivot(source, target, costs[k])
        report(f"{forest.pivots:,} so far")


def _cheapest_exits(cost: Cost, forest: Forest, sources: Indices, outside: Any) -> tuple[Indices, Indices]:
    """For each source, its allowed pair of least reduced cost to a target outside, if it has one."""
    v = _finite(forest.potentials()[1].floats)
    rows, columns = [], []
    height = next(row_blocks(cost.floats)).stop
    for block in np.split(sources, range(height, len(sources), height)):
        usable = cost.allowed(block, slice(None)) & outside
        best = np.where(usable, _finite(cost.floats[block]) - v, np.inf).argmin(1)
        rows.append(block[usable.any(1)])
        columns.append(best[usable.any(1)])
    return np.concatenate(rows), np.concatenate(columns)


def _finite(values: Floats) -> Floats:
    return np.clip(values, -_HUGE, _HUGE)


def _candidates(cost: Cost, u: Numbers, v: Numbers, enough: int | None) -> Candidates:
    """Scan every pair, or stop once more than `enough` are violated."""
    near_u, near_v = u.floats, v.floats
    kept: list[tuple[Indices, Indices]] = []
    violated, worst, room = 0, Fraction(), _TIES_KEPT
    for rows, columns in doubtful(cost, u, v):
        with np.errstate(all="ignore"):
            rough = cost.floats[rows, columns] - near_u[rows] - near_v[columns]
            plain = rough < -1e-12 * (abs(near_u[rows]) + abs(near_v[columns])) - 4 * cost.error
        if plain.any():  # no need to settle the close ones yet
            picked = np.flatnonzero(plain)[_best_of_rows(rows[plain], rough[plain])]
            violated += int(plain.sum()) - len(picked)
            rows, columns = rows[picked], columns[picked]
        exact = reduced(cost, u, v, rows, columns)
        negative = exact.numerators < 0
        violated += int(negative.sum())
        worst = max(worst, Fraction(-exact.numerators[negative].min(initial=0), exact.denominator))
        keep = negative | (len(rows) <= room)
        room = max(0, room - int(keep.sum()))
        kept.append((rows[keep], columns[keep]))
        if enough is not None and violated > enough:
            break
    all_rows, all_columns = map(np.concatenate, zip(*kept, strict=True))
    return Candidates(all_rows, all_columns, violated, worst)


def _best_of_rows(rows: Indices, scores: Floats, count: int = 4) -> Indices:
    """The positions of the few lowest scores in each row. The rows come sorted."""
    rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return np.lexsort((scores, rows))[rank < count]


def _descend(cost: Cost, forest: Forest, found: Candidates) -> None:
    """Pivot until no candidate lowers the cost."""
    costs = _scaled_costs(cost, forest, found.rows, found.columns)
    sources, targets = found.rows.tolist(), (found.columns + forest.m).tolist()
    while True:
        gains = _reduced(forest, found.rows, found.columns, costs)
        negative = np.flatnonzero(gains < 0)
        if not len(negative):
            return
        for k in negative[gains[negative].argsort(kind="stable")].tolist():
            # A pair that earlier pivots have mostly mended waits for the next round.
            if 2 * (costs[k] - forest.height[sources[k]] + forest.height[targets[k]]) <= gains[k]:
                forest.pivot(sources[k], targets[k], costs[k])


def _scaled_costs(cost: Cost, forest: Forest, rows: Indices, columns: Indices) -> Any:
    costs = cost.exact(rows, columns)
    forest.rescale(costs.denominator)
    return costs.over(forest.scale)


def _reduced(forest: Forest, rows: Indices, columns: Indices, costs: Any) -> Any:
    height = np.array(forest.height, dtype=object)
    return costs - height[rows] + height[columns + forest.m]
