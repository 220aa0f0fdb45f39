"""Costs, given as a matrix or by points, and the reduced costs c[i, j] - u[i] - v[j]."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers
from verify.kernel.enclosures import BLOCK, ROUNDOFF, UNDERFLOW, exp, log
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact, nearest_float, square_root
from verify.kernel.numeric.pairs import Scan, summed
from verify.kernel.rows import Floats, Indices

MAX_PAIRS = 10**8
METRICS = ("sqeuclidean", "cityblock", "euclidean", "chebyshev", "minkowski")
ROOT_DIGITS = 20
MAX_ORDER = 100  # of the numerator of a Minkowski order


class Matrix:
    """`floats` holds each cost correctly rounded, give or take `error`.

    `whole` promises that a float that is an integer below 10^15 is the cost itself.
    """

    error = 0.0

    def __init__(self, data: Any) -> None:
        is_read = isinstance(data, Numbers) and len(data.shape) == 2  # which spares a pass over the costs
        self.numbers = data if is_read else Numbers.read(data, "cost", 2, infinite=True)
        self.floats = self.numbers.floats
        self.whole = self.numbers.rationals is None
        _check_size(*self.floats.shape)
        self.has_infinity = not np.isfinite(self.floats).all()
        if self.has_infinity and (self.numbers.infinite() & (self.floats < 0)).any():
            raise InputError("cost must not hold -inf; inf marks a forbidden pair")

    def allowed(self, rows: Any, columns: Any) -> NDArray[np.bool_]:
        if not self.has_infinity and not (isinstance(rows, slice) or isinstance(columns, slice)):
            return np.ones(np.broadcast(rows, columns).shape, dtype=bool)
        return ~self.numbers.take((rows, columns)).infinite()

    def has_negative(self) -> bool:
        return bool((self.floats if self.numbers.rationals is None else self.numbers.rationals).min() < 0)

    def exact(self, rows: Indices, columns: Indices, *, up: bool = False) -> Numbers:
        return Numbers.read(self.numbers.take((rows, columns)), "cost", 1).scaled()


class Distances:
    """The same for points. An irrational distance is rounded down, or `up`, by under 1e-20 of itself."""

    has_infinity = False

    def __init__(self, x: Any, y: Any, metric: str) -> None:
        sources, targets = Numbers.read(x, "x", 2), Numbers.read(y, "y", 2)
        (m, dimension), n = sources.shape, len(targets.floats)
        metric, self.order = read_metric(metric)
        if not 0 < dimension == targets.shape[1]:
            raise InputError(f"the points of x have {dimension} coordinate(s), and of y {targets.shape[1]}")
        _check_size(m, n)
        parts = [side.take(np.ones(side.shape, bool)).scaled() for side in (sources, targets)]
        self.metric, self.scale = metric, math.lcm(*(part.denominator for part in parts))
        points = np.concatenate([part.over(self.scale) for part in parts]).reshape(m + n, dimension)
        points = (points - points[0]).T  # moved exactly, so that a far origin costs no accuracy
        self.x, self.y = points[:, :m], points[:, m:]
        reach = Fraction(2 * abs(points).max(), self.scale)
        if reach and not 1e-100 < reach < 1e100:
            raise LimitError("the spread of the points is past the limits of 1e-100 and 1e100")
        largest = float(dimension * reach ** (2 if metric == "sqeuclidean" else 1))
        self.whole = self.scale == 1 and not self.order and largest < 1e15
        self.error = 0.0 if self.whole else (dimension + 8) * 2 * ROUNDOFF * largest
        self.error *= 2**14 if metric == "minkowski" else 1  # for the error of each exp
        near = (points / self.scale).astype(np.float64)
        self.floats = self._tabulated(near[:, :m], near[:, m:])

    def _tabulated(self, x: Floats, y: Floats) -> Floats:
        floats = np.empty((x.shape[1], y.shape[1]))
        for rows in row_blocks(floats):
            floats[rows] = self._summed(x[:, rows, None], y)
        if self.metric == "euclidean":
            np.sqrt(floats, out=floats)
        floats.flags.writeable = False
        return floats

    def _summed(self, x: Any, y: Any) -> Any:
        if self.metric == "minkowski":
            return _float_norm([abs(p - q) for p, q in zip(x, y, strict=True)], float(self.order))
        return summed(self.metric, x, y)

    def allowed(self, rows: Any, columns: Any) -> NDArray[np.bool_]:
        return np.isfinite(self.floats[rows, columns])

    def has_negative(self) -> bool:
        return False

    def exact(self, rows: Indices, columns: Indices, *, up: bool = False) -> Numbers:
        if self.metric == "minkowski":
            unit = 10**ROOT_DIGITS * (len(self.x) + 2)
            gaps = abs(self.x[:, rows] - self.y[:, columns]).T * unit
            return Numbers.ratio(
                np.array([_norm(gap, self.order, up) for gap in gaps], object), self.scale * unit
            )
        sums = self._summed((axis[rows] for axis in self.x), (axis[columns] for axis in self.y))
        if self.metric != "euclidean":
            return Numbers.ratio(sums, self.scale ** (2 if self.metric == "sqeuclidean" else 1))
        roots = [square_root(square * 100**ROOT_DIGITS, up) for square in sums]
        return Numbers.ratio(np.array(roots, dtype=object), self.scale * 10**ROOT_DIGITS)


Cost = Matrix | Distances


def read_metric(metric: object) -> tuple[str, Fraction]:
    """The name, and the order of the root that it takes, or 0. A Minkowski metric is as in "minkowski:3"."""
    name, colon, order = str(metric).partition(":")
    if name not in METRICS or (colon and name != "minkowski"):
        raise InputError(f"the metric must be one of {', '.join(METRICS)}, not {str(metric)[:40]!r}")
    if name != "minkowski":
        return name, Fraction(2 * (name == "euclidean"))
    if not colon:
        raise InputError("the metric minkowski needs its order, as in minkowski:3")
    if (power := exact(order, "the order")) < 1 or power.numerator > MAX_ORDER:
        raise InputError(f"the order must be at least 1, and a ratio of whole numbers up to {MAX_ORDER}")
    return name, power


def _float_norm(gaps: list[Floats], order: float) -> Floats:
    """Each power is at most 1, and is off by under 2^-39. Their sum is at least 1."""
    largest = reduce(np.maximum, gaps)
    shares = (np.maximum(gap / np.maximum(largest, 1e-300), 1e-300) for gap in gaps)
    total = reduce(np.add, (exp(np.maximum(order * log(share), -700)) for share in shares))
    return largest * exp(log(total) / order)


def _norm(gaps: Iterable[int], order: Fraction, up: bool) -> int:
    """Each power, and then the root, is rounded to a whole number.

    A last step of 1 keeps clear of a tie, which `certify` cannot decide between powers.
    """

    def root(power: int, degree: int) -> int:
        floor = int(fmpz(power).root(degree))
        return floor + (up and floor**degree < power)

    top, bottom = order.as_integer_ratio()
    norm = root(sum(root(gap**top, bottom) for gap in gaps) ** bottom, top)
    return norm and norm + (1 if up else -1)


def _check_size(m: int, n: int) -> None:
    if not m or not n:
        raise InputError("the cost needs at least one source and one target")
    if m * n > MAX_PAIRS:
        raise LimitError(f"{m:,} x {n:,} pairs is past the limit of {MAX_PAIRS:,}")


def row_blocks(matrix: Floats) -> Iterator[slice]:
    height = max(1, BLOCK // matrix.shape[1])
    return (slice(start, start + height) for start in range(0, len(matrix), height))


def reduced(cost: Cost, u: Numbers, v: Numbers, rows: Indices, columns: Indices) -> Numbers:
    """The exact reduced costs of some allowed pairs."""
    return cost.exact(rows, columns) - u.take(rows) - v.take(columns)


def doubtful(cost: Cost, u: Numbers, v: Numbers) -> Iterator[tuple[Indices, Indices]]:
    """In batches, every allowed pair whose reduced cost floats cannot show to be at least 0."""
    whole = cost.whole and all(w.denominator == 1 and abs(w.numerators).max() < 10**14 for w in (u, v))
    high_u, high_v = (w.floats if whole else _raised(w.floats, cost.error) for w in (u, v))
    for rows, columns in Scan(cost.floats.__getitem__, high_u, high_v, whole).open_pairs():
        allowed = cost.allowed(rows, columns)
        yield rows[allowed], columns[allowed]


@np.errstate(all="ignore")
def _raised(potentials: Floats, error: float) -> Floats:
    return potentials + (8 * ROUNDOFF * abs(potentials) + error + UNDERFLOW)


@np.errstate(all="ignore")
def reduced_floor(
    cost: Cost, u: Numbers, v: Numbers, unit: Fraction, cap: float, slack: float = 2**-29
) -> Floats:
    """Lower bounds, to 4 roundoffs, on each reduced cost over `unit`; within `slack` of it below `cap`."""
    near_u, near_v, near_unit = u.floats, v.floats, nearest_float(unit)
    floor = np.empty(cost.floats.shape)
    for block in row_blocks(floor):
        costs = np.minimum(cost.floats[block], 1e308)
        sizes = abs(costs) + abs(near_u[block, None]) + abs(near_v)
        error = 8 * ROUNDOFF * sizes + (cost.error + UNDERFLOW)
        low = (costs - near_u[block, None] - near_v - error) / near_unit
        allowed = cost.allowed(block, slice(None))
        if (unsure := allowed & ~((low >= cap) | (error < slack / 2 * near_unit))).any():
            rows, columns = np.nonzero(unsure)
            low[unsure] = reduced(cost, u, v, rows + block.start, columns).times(1 / unit).floats
        floor[block] = np.where(allowed, np.minimum(low, cap), cap)
    return floor
