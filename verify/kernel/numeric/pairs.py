"""The scan of `u[i] + v[j] <= cost[i, j]` over all pairs, which clears most of them with one float each.

The cost is a dense matrix, or a distance between two sets of points. The scan only ever leaves pairs out
because the inequality holds there. The evaluator decides the others.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from verify.kernel.enclosures import BLOCK
from verify.kernel.numeric.bounds import ULP, Bounds
from verify.kernel.numeric.tables import Data
from verify.kernel.rows import Floats, Indices
from verify.kernel.symbolic.terms import ZERO, Term, free_names

# Bounds on a term at every position of some indices, each of which is given with its size.
Tabulate = Callable[[Term, dict[str, int], bool], Bounds]

_WHOLE = 1e14  # Whole floats below this are their own decimals, and so are sums of two.


class Scan(NamedTuple):
    """`costs` gives, for a block of rows, floats that are at most the rounded costs.

    With `ties`, they are at most the costs themselves wherever they equal a sum of the potentials.
    """

    costs: Callable[[slice], Floats]
    u: Floats
    v: Floats
    ties: bool
    depth: int = 1  # coordinates of a point

    def open_pairs(self) -> Iterator[tuple[Indices, Indices]]:
        """In batches. Rounding is monotone, so a cost that rounds above the rounded sum is above the sum."""
        (m, n), above = (len(self.u), len(self.v)), np.greater_equal if self.ties else np.greater
        height, batch = max(1, BLOCK // n), list[Indices]()
        for start in range(0, m, height):
            rows = slice(start, start + height)
            with np.errstate(all="ignore"):  # An overflow or a nan leaves the pair open.
                clear = above(self.costs(rows), self.u[rows, None] + self.v)
            batch.append(np.flatnonzero(~clear) + start * n)
            if rows.stop >= m or sum(map(len, batch)) >= BLOCK // 2:
                yield np.divmod(np.concatenate(batch), n)
                batch = []


def scan_of(formula: Term, data: Data, tabulate: Tabulate) -> Scan | None:
    """For a closed `all` over pairs, whose body is such an inequality or has one among its cases."""
    match formula:
        case ("all", i, sources, ("all", j, targets, body)) if i != j:
            sizes = {i: data.size(sources), j: data.size(targets)}
        case _:
            return None
    for case in body[1:] if body[0] == "or" else [body]:
        if case[0] in ("<=", ">="):
            total, cost = case[1:] if case[0] == "<=" else case[:0:-1]
            sides = _separated(total, i, j)
            if sides and (found := _costs(cost, sizes, data, tabulate)):
                (u, u_whole), (v, v_whole) = (
                    _ends(side, {k: sizes[k]}, tabulate) for side, k in zip(sides, sizes, strict=True)
                )
                return Scan(found[0], u.high, v.high, found[1] and u_whole and v_whole, found[2])
    return None


def _separated(total: Term, i: str, j: str) -> tuple[Term, Term] | None:
    """A sum, as a part without j and a part without i."""
    parts = [total]
    while nested := next((part for part in parts if part[0] == "add"), None):
        parts.remove(nested)
        parts += nested[1:]
    first, second = ([part for part in parts if (j in free_names(part)) == has] for has in (False, True))
    if any(i in free_names(part) for part in second):
        return None
    return ("add", ZERO, *first), ("add", ZERO, *second)


def _ends(term: Term, sizes: dict[str, int], tabulate: Tabulate) -> tuple[Bounds, bool]:
    """Float bounds, which are nan where the term is void; and whether they are its whole values."""
    near, shape = tabulate(term, sizes, False), tuple(sizes.values())
    near = near.mapped(lambda end: np.broadcast_to(np.where(near.void, np.nan, end), shape))
    whole = np.rint(near.high)
    if ((near.low <= whole) & (whole <= near.high) & (abs(whole) < _WHOLE)).all():
        exact = tabulate(term, sizes, True)
        numerators = whole.astype(np.int64).astype(object) * exact.scale
        if not exact.void.any() and all((end == numerators).all() for end in (exact.low, exact.high)):
            return Bounds.point(whole), True
    return Bounds(near.low, near.high), False


def _costs(
    cost: Term, sizes: dict[str, int], data: Data, tabulate: Tabulate
) -> tuple[Callable[[slice], Floats], bool, int] | None:
    """The `costs` of a scan, whether one that is whole bounds its cost, and the `depth`."""
    i, j = sizes
    if cost[0] == "var" and cost[2:] == ((i, 0), (j, 0)):
        table = data.tables[cost[1]]
        return None if table.positions is not None else (table.floats.__getitem__, table.is_decimal, 1)
    metric, loop = _metric(cost)
    match loop:
        case (_, d, over, (_, ("add", p, ("neg", q)), *_)) if metric and d not in sizes:
            if j in free_names(p) or i in free_names(q):
                return None
        case _:
            return None
    depth = data.size(over)
    (x, x_whole), (y, y_whole) = (_ends(z, {d: depth, k: sizes[k]}, tabulate) for z, k in ((p, i), (q, j)))
    reach = np.max([abs(end).max() for end in (x.low, x.high, y.low, y.high)])
    if not reach < 1e100:
        return None
    if x_whole and y_whole and metric != "euclidean" and 4 * depth * reach**2 < _WHOLE:
        return lambda rows: summed(metric, x.low[:, rows, None], y.low), True, depth
    blur = 2 * depth * sum((z.high - z.low).max() for z in (x, y)) + 1e-150
    return partial(_floor, metric, x.low, y.low, blur), True, depth


def _metric(cost: Term) -> tuple[str | None, Term]:
    """The name of the distance that a term spells, if it does, and its loop over the coordinates."""
    match cost:
        case ("sum", _, _, ("pow", _, ("num", 2))):
            return "sqeuclidean", cost
        case ("sum" | "max_over" as tag, _, _, ("abs", _)):
            return "cityblock" if tag == "sum" else "chebyshev", cost
        case ("sqrt", ("abs", inner) | inner) if _metric(inner)[0] == "sqeuclidean":
            return "euclidean", inner
    return None, cost


def summed(metric: str, x: Floats, y: Floats) -> Floats:
    """Distances before any root is taken, between points whose first axis is the coordinate."""
    gaps = (p - q for p, q in zip(x, y, strict=True))
    sizes = (gap * gap if metric.endswith("euclidean") else abs(gap) for gap in gaps)
    return reduce(np.maximum if metric == "chebyshev" else np.add, sizes)


def _floor(metric: str, x: Floats, y: Floats, blur: float, rows: slice) -> Floats:
    """Lower bounds on distances. `blur` covers how far the points are from their floats, and underflow.

    Each coordinate adds one rounding to a norm, and the other operations fewer than 8 in all.
    """
    total = summed(metric, x[:, rows, None], y)
    norm = np.sqrt(total) if metric.endswith("euclidean") else total
    floor = np.maximum(norm * (1 - (len(x) + 8) * ULP) - blur, 0)
    return floor * floor if metric == "sqeuclidean" else floor
