"""What a search is after. A goal collects policies, and says where a cover still leaves room for better."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from flint import fmpq

from verify.kernel.variance.policy import Policy
from verify.kernel.variance.polylines import Point, Polyline, lowest, point_at, undominated, variance

ZERO = fmpq(0)

# How urgent a gap is (least first), and the point of the polyline where it lies.
Gap = tuple[Any, Point]


@dataclass(frozen=True)
class Witness:
    """A point that the class reaches. Most are soon beaten, so the policy is built only on demand."""

    point: Point
    build: Callable[[], Policy]


@dataclass
class Least:
    """The least variance at a mean of at least `mean` or, given a `cap`, just which side of it that is."""

    mean: fmpq | None
    cap: fmpq | None = None
    best: Witness | None = None

    @property
    def met(self) -> bool:
        return self.best is not None and variance(self.best.point) <= (ZERO if self.cap is None else self.cap)

    def offer(self, point: Point, build: Callable[[], Policy]) -> None:
        if self.mean is not None and point[0] < self.mean:
            return
        if self.best is None or (variance(point), -point[0]) < (
            variance(self.best.point),
            -self.best.point[0],
        ):
            self.best = Witness(point, build)

    def gap(self, polyline: Polyline, rtol: fmpq = ZERO) -> Gap | None:
        point = lowest(polyline, self.mean)
        if point is None:
            return None
        low = max(variance(point), ZERO)
        if self.cap is not None:
            return None if low > self.cap else (low, point)
        return None if self.best and low >= (1 - rtol) * variance(self.best.point) else (low, point)


@dataclass
class Staircase:
    """Every efficient point of a deterministic class."""

    steps: list[Witness] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    mean: fmpq | None = None
    met: bool = False

    def offer(self, point: Point, build: Callable[[], Policy]) -> None:
        spread, right = variance(point), bisect_left(self.points, point[0], key=lambda step: step[0])
        if right < len(self.points) and variance(self.points[right]) <= spread:
            return
        beaten = slice(
            bisect_left(self.points, spread, key=variance),
            bisect_right(self.points, point[0], key=lambda step: step[0]),
        )
        self.points[beaten], self.steps[beaten] = [point], [Witness(point, build)]

    def gap(self, polyline: Polyline, rtol: fmpq = ZERO) -> Gap | None:
        def urgency(point: Point, step: int) -> tuple[int, fmpq]:
            beyond = step == len(self.points)
            return (0, -point[0]) if beyond else (1, variance(point) - variance(self.points[step]))

        point, step = min(
            undominated(polyline, self.points), key=lambda gap: urgency(*gap), default=(None, 0)
        )
        if point is None:
            return None
        if step and point[0] == self.points[step - 1][0]:
            return urgency(point, step), self._just_beyond(polyline, step)
        return urgency(point, step), point

    def _just_beyond(self, polyline: Polyline, step: int) -> Point:
        """A gap that opens at a step's mean does not include that mean, so this finds a point within it."""
        if step == len(self.points):
            return polyline[-1]
        start = self.points[step - 1][0]
        width = min(polyline[-1][0], self.points[step][0]) - start
        while variance(point := point_at(polyline, start + width / 16)) >= variance(self.points[step]):
            width /= 16
        return point


Goal = Least | Staircase
