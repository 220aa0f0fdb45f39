"""Markov policies, when the deterministic ones are few enough to list.

The randomized ones fill a product of simplices, on which the problem is not convex. Cutting it into boxes
brings the convex hull of each box's corners down onto what the box really reaches.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.numbers import fraction
from verify.kernel.variance.exhaustive import Box, decisions
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.polylines import Point, lower_hull, point_at, variance
from verify.variance.cases import Case
from verify.variance.goals import Goal, Least
from verify.variance.layout import Layout

Corner = tuple[int, ...]
Cut = tuple[int, int, int]


@dataclass(frozen=True)
class Corners:
    """The box of all Markov policies."""

    layout: Layout
    box: Box

    def offer(self, goal: Goal) -> None:
        for sums in sorted(self.box.table().items(), reverse=True):
            goal.offer(self.layout.stages.point(*sums), partial(self._earning, sums))

    def policy(self, cuts: tuple[Cut, ...], *lottery: tuple[Fraction, Corner]) -> Policy:
        """At each decision, draw which corner to follow. The box is the one that `cuts` lead to."""
        layout = self.layout
        layers = enumerate(layout.stages.layers)
        rules: dict[Any, Any] = {(t, s): layout.action(t, s, 0) for t, layer in layers for s in layer}
        for axis, (time, state) in enumerate(decisions(layout.stages)):
            draws = [(corner[axis], share) for share, corner in lottery]
            for cut_axis, moved, other in reversed(cuts):
                if cut_axis == axis:
                    weight = sum((share for position, share in draws if position == moved), Fraction(0))
                    draws = [draw for draw in draws if draw[0] != moved]
                    draws += [(moved, weight / 2), (other, weight / 2)]
            rules[time, state] = layout.choice(state, [(layout.action(time, state, k), p) for k, p in draws])
        return layout.policy("markov", rules)

    def curve(self) -> list[Policy] | None:
        """Policies along the efficient part of the hull, if each edge changes the rules of one time only."""
        stages, hull = self.layout.stages, lower_hull(self.box.table().items())
        safest = min(reversed(range(len(hull))), key=lambda i: variance(stages.point(*hull[i])))
        groups = [_corners_at(self.box, sums) for sums in hull[safest:]]
        times = [time for time, _ in decisions(stages)]
        path = groups[0][:1]
        for left, right in pairwise(groups):
            pair = _neighbors(left, right, times)
            if pair is None:
                return None
            path += pair
        return [self.policy((), (Fraction(1), corner)) for corner, _ in groupby(path)]

    def _earning(self, sums: tuple[int, int]) -> Policy:
        return self.policy((), (Fraction(1), _corners_at(self.box, sums)[0]))


class BoxCase(Case):
    """Keeps its cuts and not its box, which is large and quick to cut again."""

    def __init__(self, corners: Corners, box: Box, cuts: tuple[Cut, ...] = ()) -> None:
        self.corners, self.cuts, self.polyline = corners, cuts, box.polyline(corners.layout.stages)

    def improve(self, point: Point, goal: Goal) -> tuple[Case, ...]:
        box = self.corners.box
        for earlier in self.cuts:
            box = box.half(*earlier)
        self.offer(box, goal)
        cut = self._cut(box, point) if goal.gap(self.polyline) and box.divisible else None
        if cut is not None:
            self.split, (axis, a, b) = cut, cut
            sides = (cut, (axis, b, a))
            self.children = tuple(BoxCase(self.corners, box.half(*c), (*self.cuts, c)) for c in sides)
        return self.children

    def offer(self, box: Box, goal: Goal) -> None:
        """The best corner, and the best point at which an edge crosses the bound on the mean."""
        stages, (first, second) = self.corners.layout.stages, box.sums.reshape(2, -1)
        need = None if goal.mean is None else goal.mean / stages.point(1, 0, box.scale)[0]
        allowed = np.arange(len(first)) if need is None else np.flatnonzero(first >= int(need.ceil()))
        if not len(allowed):
            return
        spreads = second[allowed] * (stages.mass[0] * box.scale) - first[allowed] ** 2
        corner = tuple(map(int, np.unravel_index(allowed[spreads.argmin()], box.sums.shape[1:])))
        goal.offer(self._point(box, corner), partial(self.corners.policy, self.cuts, (Fraction(1), corner)))
        if isinstance(goal, Least) and need is not None and (edge := _best_crossing(box, need)):
            under, over = (self._point(box, end) for end in edge)
            share = fraction((goal.mean - under[0]) / (over[0] - under[0]))
            build = partial(self.corners.policy, self.cuts, (1 - share, edge[0]), (share, edge[1]))
            goal.offer(point_at([under, over], goal.mean), build)

    def _point(self, box: Box, corner: Corner) -> Point:
        first, second = (part[corner] for part in (box.sums[0, ...], box.sums[1, ...]))
        return self.corners.layout.stages.point(first, second, box.scale)

    def _cut(self, box: Box, point: Point) -> Cut | None:
        """Of the edges that part the two corners under this point, the one most entangled with others."""
        units = self.corners.layout.stages.point(1, 1, box.scale)
        ends = (
            [p for p in self.polyline if p[0] <= point[0]][-1],
            next(p for p in self.polyline if p[0] >= point[0]),
        )
        u, v = (
            _corners_at(box, [int((x / unit).p) for x, unit in zip(e, units, strict=True)])[0] for e in ends
        )
        floats = np.stack([_floats(part - part.flat[0]) for part in box.sums.reshape(2, -1)])
        floats = floats.reshape(box.sums.shape)

        def interaction(cut: Cut) -> float:
            change = floats.take(cut[1], cut[0] + 1) - floats.take(cut[2], cut[0] + 1)
            return float(np.ptp(change.reshape(2, -1), axis=1).sum())

        cuts = [(axis, a, b) for axis, (a, b) in enumerate(zip(u, v, strict=True)) if a != b]
        return max(cuts, key=interaction, default=None)


def _corners_at(box: Box, sums: Any) -> list[Corner]:
    found = np.argwhere((box.sums[:1] == sums[0]) & (box.sums[1:] == sums[1]))
    return [tuple(row[1:]) for row in found.tolist()]


def _neighbors(left: list[Corner], right: list[Corner], times: list[int]) -> list[Corner] | None:
    for time in sorted(set(times)):
        others = [axis for axis, other in enumerate(times) if other != time]
        known = {tuple(corner[axis] for axis in others): corner for corner in left}
        for corner in right:
            if (match := known.get(tuple(corner[axis] for axis in others))) is not None:
                return [match, corner]
    return None


def _floats(integers: NDArray[np.object_]) -> NDArray[np.float64]:
    return (integers / max(1, np.abs(integers).max())).astype(float)


def _best_crossing(box: Box, need: Any) -> tuple[Corner, Corner] | None:
    """The edge, from a corner short of the mean to one beyond it, with the least E W^2 where it crosses."""
    shape, (first, second) = box.sums.shape[1:], box.sums.reshape(2, -1)
    spare, height = _floats(first * int(need.q) - int(need.p)), _floats(second - second[0])
    numbers = np.arange(len(first)).reshape(shape)
    best, edge = np.inf, None
    for axis, size in enumerate(shape):
        for pair in combinations(range(size), 2):
            a, b = (np.ravel(numbers.take(corner, axis)) for corner in pair)
            crosses = np.sign(spare[a]) * np.sign(spare[b]) < 0
            a, b = a[crosses], b[crosses]
            heights = (height[a] * spare[b] - height[b] * spare[a]) / (spare[b] - spare[a])
            if len(heights) and heights.min() < best:
                best, edge = (
                    heights.min(),
                    sorted((x[heights.argmin()] for x in (a, b)), key=spare.__getitem__),
                )
    if edge is None:
        return None
    under, over = (tuple(map(int, np.unravel_index(end, shape))) for end in edge)
    return under, over
