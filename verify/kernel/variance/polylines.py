"""Plane geometry of (E W, E W^2), in which the variance is the height above a parabola.

Each polyline is convex, and listed by increasing mean. It stands for the points on or above it. A cover is
a list of polylines that between them hold the point of every policy in a class.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any

from flint import fmpq

Point = tuple[fmpq, fmpq]
Polyline = list[Point]

_MEAN = itemgetter(0)


def variance(point: Point) -> fmpq:
    return point[1] - point[0] ** 2


def lower_hull(points: Iterable[tuple[Any, Any]]) -> Polyline:
    hull: Polyline = []
    for x, y in sorted(points):
        if hull and hull[-1][0] == x:
            continue
        while len(hull) > 1:
            (ax, ay), (bx, by) = hull[-2:]
            if (by - ay) * (x - bx) < (y - by) * (bx - ax):
                break
            hull.pop()
        hull.append((x, y))
    return hull


def slope(left: Point, right: Point) -> fmpq:
    return (right[1] - left[1]) / (right[0] - left[0])


def above(lines: Iterable[tuple[fmpq, fmpq]], low: fmpq, high: fmpq) -> Polyline:
    """The points with a mean from `low` to `high`, on or above each line (slope, offset) and the axis."""
    # By duality, the lines that show on top are the lower hull of the points (slope, -offset).
    dual = lower_hull([(fmpq(0), fmpq(0)), *((m, -offset) for m, offset in lines)])
    corners = [slope(left, right) for left, right in pairwise(dual)]
    means = [low, *(x for x in corners if low < x < high), high] if low < high else [low]
    tops = (dual[bisect_left(corners, x)] for x in means)
    return [(x, m * x - depth) for x, (m, depth) in zip(means, tops, strict=True)]


def point_at(polyline: Polyline, mean: fmpq) -> Point:
    """The point of a polyline at a mean within its span."""
    index = bisect_left(polyline, mean, key=_MEAN)
    right = polyline[index]
    if right[0] == mean:
        return right
    return mean, right[1] + slope(polyline[index - 1], right) * (mean - right[0])


def lowest(polyline: Polyline, mean: fmpq | None) -> Point | None:
    """The point of least variance among those with at least this mean.

    Variance is concave along each edge, so only corners and the crossing of the bound can be least.
    """
    if mean is not None and mean > polyline[-1][0]:
        return None
    if mean is not None and mean > polyline[0][0]:
        polyline = [point_at(polyline, mean), *polyline[bisect_left(polyline, mean, key=_MEAN) :]]
    return min(polyline, key=variance)


def floor(cover: Iterable[Polyline], mean: fmpq | None) -> fmpq | None:
    """No policy with at least this mean has a lower variance. None says that there is no such policy."""
    variances = [variance(point) for polyline in cover if (point := lowest(polyline, mean))]
    return max(min(variances), fmpq(0)) if variances else None


def undominated(polyline: Polyline, steps: Sequence[Point]) -> Iterator[tuple[Point, int]]:
    """Where a polyline holds points that no step matches in both mean and variance, and the step that should.

    Steps increase in mean and in variance. Step i answers for the means above step i - 1, up to its own.
    """
    first, last = (bisect_left(steps, end[0], key=_MEAN) for end in (polyline[0], polyline[-1]))
    contests = [(point, bisect_left(steps, point[0], key=_MEAN)) for point in polyline]
    contests += [(point_at(polyline, steps[i][0]), i + 1) for i in range(first, last)]
    for point, step in contests:
        if step == len(steps) or max(variance(point), fmpq(0)) < variance(steps[step]):
            yield point, step


def stays_above(polyline: Polyline, curve: Polyline) -> bool:
    """Whether a polyline is nowhere below a curve, over the means that both span."""
    low, high = max(polyline[0][0], curve[0][0]), min(polyline[-1][0], curve[-1][0])
    means = (mean for mean, _ in (*polyline, *curve) if low <= mean <= high)
    return all(point_at(polyline, mean)[1] >= point_at(curve, mean)[1] for mean in means)
