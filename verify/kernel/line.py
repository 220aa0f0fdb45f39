"""Wasserstein distances between points on a line.

For p >= 1 the cost |x - y|^p is convex in x - y, so crossing pairs can be uncrossed at no loss, and the
sorted plan is optimal. The distance is thus the p-norm on [0, 1] of the gap between the quantile functions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np
from flint import ctx, fmpz

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import Interval, pairwise_sum, shortened
from verify.kernel.errors import InputError, LimitError, Rejected, require
from verify.kernel.mdp.conditions import is_close
from verify.kernel.numbers import ball, brief, endpoints, exact
from verify.kernel.numeric.bounds import Array, Bounds
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_POINTS, MAX_P = 10**7, 1000
_UNITS = 2**61  # of the mass, where weights are summed in fixed point
_BITS, _BLOCK = 128, 2**14

Power = Fraction | float  # only infinity is a float


def read_power(p: object) -> Power:
    if isinstance(p, float | str) and str(p) == "inf":
        return math.inf
    if not 1 <= (power := exact(p, "p")) <= MAX_P:
        raise InputError(f"p must be from 1 to {MAX_P:,}, or inf, not {brief(power)}")
    return power


@dataclass(frozen=True, eq=False)
class Side:
    """The points that have weight, in rising order. Weights of None are equal."""

    points: Numbers
    weights: Numbers | None

    @classmethod
    def read(cls, problem: Fields, name: str, weight: str) -> "Side":
        points = Numbers.read(problem[name], name, 1)
        if not (count := len(points.floats)):
            raise InputError(f"{name} has no points")
        if count > MAX_POINTS:
            raise LimitError(f"{name} is past the limit of {MAX_POINTS:,} points")
        if problem.get(weight) is None and points.rationals is None:  # far quicker where many points tie
            return cls(Numbers(np.sort(points.floats), None, points.rounding), None)
        order = _entries(points).argsort()
        if problem.get(weight) is None:
            return cls(points.take(order), None)
        weights = Numbers.read(problem[weight], weight, 1)
        if weights.shape != points.shape:
            raise InputError(f"{weight} has {len(weights.floats)} weight(s), but {name} has {count} point(s)")
        for i in np.flatnonzero(_entries(weights) < 0)[:1]:
            raise InputError(f"{weight}[{i}] is negative: {brief(weights[i])}")
        if not len(order := order[(_entries(weights) > 0)[order]]):
            raise InputError(f"the total mass of {weight} is 0")
        return cls(points.take(order), weights.take(order))

    def positions(self, exactly: bool) -> Bounds:
        if not exactly:
            return Bounds.point(self.points.floats).rounded()
        return Bounds.point(self.points.numerators, self.points.denominator)

    def exact_sums(self) -> Array:
        """The running totals of the weights, in some unit."""
        if self.weights is None:
            return np.arange(1, len(self.points.floats) + 1)
        return self.weights.numerators.cumsum()

    def rounded_sums(self) -> tuple[Array, int]:
        """The same in _UNITS of the mass, and a bound on their error.

        Each share is off by under 64 roundoffs, which makes 2^14 units in all, and then loses under a unit.
        """
        weights = np.ones(self.points.shape) if self.weights is None else self.weights.floats
        require(1e-250 < (total := pairwise_sum(weights)) < math.inf, "the weights are out of floats' range")
        return (weights / total * _UNITS).astype(np.int64).cumsum(), 2**15 + len(weights)


def _entries(numbers: Numbers) -> Array:
    """In the order and with the signs of the exact entries."""
    return numbers.floats if numbers.rationals is None else numbers.rationals


def _steps(sides: tuple[Side, Side], exactly: bool) -> tuple[list[Array], int, int]:
    """The levels at which each quantile function steps up, the level of the whole mass, and their error."""
    if exactly or all(side.weights is None for side in sides):
        first, second = (side.exact_sums().astype(object if exactly else np.int64) for side in sides)
        return [first[:-1] * second[-1], second[:-1] * first[-1]], int(first[-1] * second[-1]), 0
    sums, errors = zip(*(side.rounded_sums() for side in sides), strict=True)
    return [levels[:-1] for levels in sums], _UNITS, max(errors)


def _gaps(sides: tuple[Side, Side], exactly: bool, blur: Fraction) -> Iterator[tuple[Bounds, Bounds]]:
    """In blocks, stretches of [0, 1] by their lengths, and bounds on the gap throughout each."""
    steps, mass, error = _steps(sides, exactly)
    if blur and not exactly and mass < _UNITS:  # a finer unit, so that the blur is not rounded up far
        steps, mass = [levels * (_UNITS // mass) for levels in steps], mass * (_UNITS // mass)
    error += math.ceil(blur * mass)
    shifts = {-error, error}
    levels = [
        np.array([0, mass], dtype=steps[0].dtype),
        *(side + shift for side in steps for shift in shifts),
    ]
    edges = np.minimum(np.maximum(np.sort(np.concatenate(levels), kind="stable"), 0), mass)
    edges = edges[np.append(True, edges[1:] > edges[:-1])]
    x, y = (side.positions(exactly) for side in sides)
    if exactly:
        x, y = (points.over(math.lcm(x.scale, y.scale)) for points in (x, y))
    for start in range(0, len(edges) - 1, _BLOCK):
        block = edges[start : start + _BLOCK + 1]
        # In a stretch, a quantile has made the steps that are surely behind, and at most those that may be.
        source, target = (
            Bounds(
                points.low[side.searchsorted(block[:-1] - error, "right")],
                points.high[side.searchsorted(block[:-1] + error, "right")],
                points.scale,
            )
            for points, side in zip((x, y), steps, strict=True)
        )
        lengths = Bounds.point(np.diff(block).astype(object if exactly else float)).rounded()
        yield lengths * Bounds.constant(Fraction(1, mass), exactly), abs(source + -target)


@np.errstate(all="ignore")
def distance(sides: tuple[Side, Side], p: Power, exactly: bool, blur: Fraction = Fraction()) -> Interval:
    """Bounds, from floats or `exactly`. They hold for all running totals within `blur` of the true shares."""
    blocks = list(_gaps(sides, exactly, blur))
    widest = [_finite(gaps.reduced(np.maximum, np.array([0]))) for _, gaps in blocks]
    least, most = (max(ends) for ends in zip(*widest, strict=True))
    if isinstance(p, float) or not most:
        return least, most
    shrink = Bounds.constant(1 / most, exactly)  # so that no power overflows
    terms = (lengths * _raised(abs(gaps * shrink), p) for lengths, gaps in blocks)
    low, high = _finite(reduce(add, (term.reduced(np.add, np.array([0])) for term in terms)))
    return most * _root(max(low, Fraction()), p)[0], most * _root(high, p)[1]


def _finite(bounds: Bounds) -> Interval:
    if (interval := bounds.interval()) is None:
        raise Rejected("the points are out of floats' range")
    return interval


def _raised(x: Bounds, p: Fraction) -> Bounds:
    if p.denominator == 1:
        return x.power(p.numerator)
    high = np.where(x.high == 0, x.scale, x.high)  # 0 has no logarithm
    logs = Bounds(np.where(x.low == 0, high, x.low), high, x.scale).log(_BITS)
    power = (logs * Bounds.constant(p, x.is_rational)).exp(_BITS)
    return Bounds(np.where(x.low == 0, 0, power.low), np.where(x.high == 0, 0, power.high), 1, power.void)


def _root(x: Fraction, p: Fraction) -> Interval:
    """A point where p is whole and the root is rational."""
    root = Fraction(*(int(fmpz(part).root(math.ceil(p))) for part in x.as_integer_ratio()))
    if not x or (p.denominator == 1 and root**p.numerator == x):
        return root, root
    with ctx.workprec(_BITS):
        return endpoints(ball(x) ** ball(1 / p))


def check_distance(problem: Fields, evidence: Fields) -> Conclusion:
    """Whether `value` is the p-Wasserstein distance from x to y. Each side's weights are normalized."""
    sides, p = (Side.read(problem, "x", "a"), Side.read(problem, "y", "b")), read_power(problem["p"])
    value = exact(problem["value"], "the distance")
    rtol, atol = exact(problem["rtol"], "rtol"), exact(problem["atol"], "atol")
    if rtol < 0 or atol < 0:
        raise InputError("rtol and atol must not be negative")
    low, high = truth = distance(sides, p, evidence["exactly"] is True)
    passes = is_close(value, truth, rtol, atol)
    error = shortened((max(low - value, value - high, Fraction()), max(high - value, value - low)))[passes]
    allowed = shortened((atol + rtol * low, atol + rtol * high))[not passes]
    facts = {"value": low} if low == high else {"bounds": shortened(truth)}
    x, y = (_described(problem, *names) for names in ("xa", "yb"))
    statement = (
        f"The Wasserstein distance for p = {p if isinstance(p, float) else brief(p)} "
        f"from {x} to {y} on a line is {brief(value, 17)}, "
        f"to within rtol {brief(rtol, 4)} and atol {brief(atol, 4)}."
    )
    fault = (
        f"The given distance is {brief(value)}, but the true one is {brief((low + high) / 2)}: "
        f"it is off by {brief(error, 4)}, and the tolerance is {brief(allowed, 4)}."
    )
    verdict, notes = (Verdict.CERTIFIED, ()) if passes else (Verdict.REFUTED, (fault,))
    return Conclusion(
        verdict, Scope.INSTANCE, statement, facts | {"error": error, "tolerance": allowed}, notes=notes
    )


def _described(problem: Fields, name: str, weight: str) -> str:
    def spelled(field: str) -> str:
        numbers = Numbers.read(problem[field], field)
        if len(numbers.floats) > 8:
            return f"{field} ({len(numbers.floats):,} numbers)"
        return f"{field} = [{', '.join(map(brief, numbers.fractions()))}]"

    return spelled(name) + ("" if problem.get(weight) is None else f" weighted by {spelled(weight)}")


CHECKERS = {"distance": check_distance}
