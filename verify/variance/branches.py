"""Branch and bound. The bound lets a policy see the total and randomize, wherever no branch has fixed it."""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq

from verify.kernel.numbers import fraction
from verify.kernel.variance.policy import Policy, moments
from verify.kernel.variance.polylines import Point, above, lower_hull, lowest, point_at, slope, variance
from verify.kernel.variance.totals import Restriction
from verify.variance.aware import Graph, Probe
from verify.variance.cases import Case, Clock
from verify.variance.goals import Goal
from verify.variance.markov import offer_table

Line = tuple[fmpq, fmpq]


class Branch(Case):
    """The policies that obey some restrictions. Their hull is squeezed between lines below and probes above.

    `sees` and `randomized` say which policies may be offered. With `splits`, the case splits where the
    bound's policies leave the class: at a (time, state) for a Markov class, and otherwise at a node.
    """

    def __init__(
        self,
        graph: Graph,
        sees: str,
        randomized: bool,
        restrictions: tuple[Restriction, ...] = (),
        lines: tuple[Line, ...] = (),
    ) -> None:
        self.graph, self.sees, self.randomized, self.restrictions = graph, sees, randomized, restrictions
        self.splits = sees == "markov" or (sees == "reward-aware" and not randomized and graph.grid is None)
        self.lines = list(lines)
        self.probes = [graph.probe(side, restrictions) for side in (1, -1)]
        self._update()

    def proof(self) -> dict[str, Any]:
        return {"slopes": [fraction(m) for m, _ in self.lines]}

    def add(self, tilt: fmpq) -> None:
        self._probe(tilt)
        self._update()

    def improve(self, point: Point, goal: Goal) -> tuple[Case, ...]:
        mean = min(max(point[0], self.hull[0][0]), self.hull[-1][0])
        ends = self._edge(mean)
        tilt = slope(ends[0].point, ends[1].point) if len(ends) > 1 else fmpq(0)
        error = self.graph.error(tilt)
        inner = mean, point_at(self.hull, mean)[1] - error
        # Below the root, there is no use in a tighter bound at a point that no bound can lift far enough.
        hopeless = self.restrictions and goal.gap([inner])
        if inner[1] - point_at(self.polyline, mean)[1] > error / 4 and not hopeless:
            self.add(tilt)
            self.offer(goal)
            return (self,)
        if self.splits:
            self._split(mean, goal)
        return self.children

    def offer(self, goal: Goal) -> None:
        """The probes, and their mixture at the bound on the mean, if those are in the class."""
        if self.sees == "markov" or self.graph.grid is not None:
            return
        for probe in self.probes:
            goal.offer(probe.point, self.builder(probe))
        if self.randomized and goal.mean is not None and self.hull[0][0] < goal.mean < self.hull[-1][0]:
            under, over = self._edge(goal.mean)
            goal.offer(
                point_at(self.hull, goal.mean), self._mixer(under, over, under.point, over.point, goal.mean)
            )

    def offer_rounded(self, goal: Goal) -> None:
        """On a grid, a probe's point is only near that of its policy, which has to be evaluated afresh."""
        best = lowest(self.hull, goal.mean) or self.hull[-1]
        start = bisect_left(self.hull, best[0], key=lambda point: point[0])
        nearest = sorted(range(len(self.probes)), key=lambda index: abs(index - start + 0.25))
        under: tuple[Probe, Point] | None = None
        over: tuple[Probe, Point] | None = None
        for index in nearest:
            if (under and index < start) or (over and index >= start):
                continue
            point = self._offer_built(self.builder(self.probes[index]), goal)
            if goal.mean is not None and point[0] < goal.mean:
                under = self.probes[index], point
            else:
                over = self.probes[index], point
            if over and (under or best[0] != goal.mean or not self.randomized):
                break
        if self.randomized and under and over:
            # The odds of the mixture are rounded, so it aims a little high.
            aim = goal.mean + (over[1][0] - goal.mean) / 1000
            self._offer_built(self._mixer(under[0], over[0], under[1], over[1], aim), goal)

    def trace(self, start: fmpq, clock: Clock) -> bool:
        """Find every corner of the hull from this mean on, coarse to fine. Say whether that was finished."""
        edges = [(a, b) for a, b in pairwise(self.hull) if b[0] > start]
        while edges and clock.running:
            clock.report(f"{len(self.probes):,} policies")
            left, right = edges.pop(0)
            tilt = slope(left, right)
            found = self._probe(tilt)
            if found[1] - tilt * found[0] < left[1] - tilt * left[0]:
                edges += [(left, found), (found, right)]
        self._update()
        return not edges

    def efficient(self) -> list[Probe]:
        """The corners from the safest one on."""
        safest = min(reversed(range(len(self.hull))), key=lambda index: variance(self.hull[index]))
        return self.probes[safest:]

    def builder(self, probe: Probe) -> Callable[[], Policy]:
        return partial(self.graph.policy, (Fraction(1), probe))

    def _mixer(self, under: Probe, over: Probe, low: Point, high: Point, mean: fmpq) -> Callable[[], Policy]:
        share = fraction((mean - low[0]) / (high[0] - low[0]))
        return partial(self.graph.policy, (1 - share, under), (share, over))

    def _offer_built(self, build: Callable[[], Policy], goal: Goal) -> Point:
        policy = build()
        point = moments(self.graph.layout.model, policy)
        goal.offer(point, lambda: policy)
        return point

    def _probe(self, tilt: fmpq) -> Point:
        self.probes.append(self.graph.probe(tilt, self.restrictions))
        mean, second = self.probes[-1].point
        self.lines.append((tilt, second - tilt * mean - self.graph.error(tilt)))
        return mean, second

    def _update(self) -> None:
        """Keep only the probes at corners of the hull, and the lines that bound the polyline."""
        self.probes.sort(key=lambda probe: probe.point)
        self.hull = lower_hull(probe.point for probe in self.probes)
        points = [probe.point for probe in self.probes]
        self.probes = [self.probes[bisect_left(points, corner)] for corner in self.hull]
        totals = self.graph.totals
        margin = totals.margin(totals.finals) * totals.stages.step / totals.stages.mass[0]
        self.polyline = above(self.lines, self.hull[0][0] - margin, self.hull[-1][0] + margin)
        if len(self.polyline) > 1:
            tilts = ((slope(a, b), a) for a, b in pairwise(self.polyline))
            self.lines = [(m, a[1] - m * a[0]) for m, a in tilts if m or a[1]]

    def _edge(self, mean: fmpq) -> list[Probe]:
        right = max(1, bisect_left(self.hull, mean, key=lambda point: point[0]))
        return self.probes[right - 1 : right + 1]

    def _split(self, mean: fmpq, goal: Goal) -> None:
        """Split where the policies that make up the bound at this mean disagree most."""
        edge = self._edge(mean)
        votes = self._votes([probe for probe in edge if probe.point[0] == mean] or edge)
        layers = self.graph.stages.layers
        if self.sees == "markov":
            self._offer_majority(votes, goal)
        dissent = [np.sort(table, axis=1)[:, :-1].sum(axis=1) for table in votes]
        time = max(range(len(votes)), key=lambda time: dissent[time].max(), default=None)
        if time is None or not dissent[time].any() or not (self.randomized or goal.gap(self.polyline)):
            return
        place, totals = int(dissent[time].argmax()), self.graph.totals
        if self.sees == "markov":
            state, total = list(layers[time])[place], None
            self.split = [time, state]
        else:
            rows = totals.layers[time].nodes.items()
            state, total = next((s, w) for s, row in rows for w, node in row.items() if node == place)
            self.split = [time, state, fraction(total * self.graph.stages.step)]
        fixes = [(time, totals.nodes(time, state, total), k) for k in range(len(layers[time][state]))]
        make = partial(Branch, self.graph, self.sees, self.randomized, lines=tuple(self.lines))
        cases = [make((*self.restrictions, fix)) for fix in fixes]
        for case in cases:
            case.offer(goal)
        self.children = tuple(cases)

    def _votes(self, probes: list[Probe]) -> list[Any]:
        """For each time, how often the probes play each position, at each place that the class can see."""
        plans = [(plan := self.graph.plan(probe), self.graph.flows(plan)) for probe in probes]
        votes = []
        for time, layer in enumerate(self.graph.totals.layers):
            sizes = [len(row) for row in layer.nodes.values()]
            places = np.repeat(range(len(sizes)), sizes) if self.sees == "markov" else np.arange(sum(sizes))
            table = np.zeros((places[-1] + 1, max(map(len, self.graph.stages.layers[time].values()))))
            for plan, flows in plans:
                np.add.at(table, (places, plan[time]), flows[time])
            votes.append(table)
        return votes

    def _offer_majority(self, votes: list[Any], goal: Goal) -> None:
        layout, table = self.graph.layout, [row.argmax(axis=1) for row in votes]
        if self.graph.grid is not None:
            # Rounding can make two actions alike, which shifts the positions of those after them.
            for row, rounded, layer in zip(
                table, self.graph.stages.layers, layout.stages.layers, strict=True
            ):
                row[:] = [list(layer[s]).index(list(rounded[s])[k]) for s, k in zip(layer, row, strict=True)]
        offer_table(layout, table, goal)
