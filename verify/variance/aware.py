"""Policies that see the total, read off the graph of (time, state, total)."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.kernel.errors import LimitError
from verify.kernel.numbers import fraction, rational
from verify.kernel.variance.policy import Choice, Policy
from verify.kernel.variance.polylines import Point
from verify.kernel.variance.stages import Stages
from verify.kernel.variance.totals import Restriction, Totals
from verify.variance.layout import Layout

# For each time and node, a position among the distinct actions of the node's state.
Plan = list[NDArray[np.int64]]

_GRID_STEPS, _GRID_TRIES, _ODDS = 400_000, 4, 2**24


@dataclass(frozen=True)
class Probe:
    """The best policy that obeys some restrictions, for a cost of the final total."""

    point: Point
    aim: fmpq | int  # A slope, or the int 1 for the least mean and -1 for the greatest.
    restrictions: tuple[Restriction, ...]


class Graph:
    """Totals for the search to probe. They are exact, or else rounded to multiples of `grid`."""

    def __init__(self, layout: Layout, totals: Totals, grid: fmpq | None = None) -> None:
        self.layout, self.totals, self.grid, self.stages = layout, totals, grid, totals.stages
        self._indexes: dict[int, tuple[NDArray[np.int64], ...]] = {}

    @classmethod
    def exact(cls, layout: Layout) -> "Graph":
        return cls(layout, Totals(layout.stages))

    @classmethod
    def rounded(cls, layout: Layout) -> "Graph":
        """On about the finest grid that can be probed quickly."""
        exact = layout.stages
        span = exact.step * sum(high - low for low, high in layout.reward_spans)
        cell = span * exact.size * (1 + layout.model.horizon // 25) / _GRID_STEPS or fmpq(1)
        grid = fmpq(2) ** (cell.p.bit_length() - cell.q.bit_length())
        for _ in range(_GRID_TRIES):
            try:
                return cls(layout, Totals(Stages(layout.model, grid), 2 * _GRID_STEPS), grid)
            except LimitError:
                grid *= 2
        return cls(layout, Totals(Stages(layout.model, grid)), grid)

    def _costs(self, aim: fmpq | int) -> tuple[NDArray[np.object_], int]:
        """Two costs in one number. The second breaks ties, and both expectations come out at once."""
        finals = self.totals.finals
        main, tie = (
            (aim * finals, finals**2) if isinstance(aim, int) else (self.totals.tilted(aim)[0], -finals)
        )
        base = 2 * self.stages.mass[0] * np.abs(tie).max() + 1
        return main * base + tie, base

    def probe(self, aim: fmpq | int, restrictions: tuple[Restriction, ...]) -> Probe:
        costs, base = self._costs(aim)
        main, tie = divmod(self.totals.induct(costs, restrictions) + base // 2, base)
        tie -= base // 2
        if isinstance(aim, int):
            return Probe(self.stages.point(aim * main, tie), aim, restrictions)
        ratio = aim / self.stages.step
        second = (main - int(ratio.p) * tie) // int(ratio.q)
        return Probe(self.stages.point(-tie, second), aim, restrictions)

    def error(self, tilt: fmpq) -> fmpq:
        """How far below its probe a line of this slope must lie, to allow for rounding."""
        if self.grid is None:
            return fmpq(0)
        costs, factor = self.totals.tilted(tilt)
        return self.stages.slack + factor * self.totals.margin(costs)

    def plan(self, probe: Probe) -> Plan:
        kept: list[Any] = []
        self.totals.induct(self._costs(probe.aim)[0], probe.restrictions, kept)
        plan = []
        for time, (actions, values) in enumerate(reversed(kept)):
            starts, (node_of, _) = self.totals.layers[time].node_starts, self.owners(time)
            best = np.where(actions == values[node_of], np.arange(len(actions)), len(actions))
            plan.append(np.minimum.reduceat(best, starts) - starts)
        for time, nodes, position in probe.restrictions:
            plan[time][nodes] = position
        return plan

    def owners(self, time: int) -> tuple[NDArray[np.int64], ...]:
        """The node of each action, and the action of each move."""
        if time not in self._indexes:
            layer = self.totals.layers[time]
            runs = (layer.node_starts, len(layer.action_starts)), (layer.action_starts, len(layer.children))
            self._indexes[time] = tuple(
                np.repeat(np.arange(len(starts)), np.diff(starts, append=end)) for starts, end in runs
            )
        return self._indexes[time]

    @cached_property
    def chances(self) -> list[NDArray[np.float64]]:
        scales = (now // later for now, later in pairwise(self.stages.mass))
        return [
            (x.weights / scale).astype(float) for x, scale in zip(self.totals.layers, scales, strict=True)
        ]

    def flows(self, plan: Plan) -> list[NDArray[np.float64]]:
        """The probability of each node."""
        flows: list[Any] = [np.ones(1)]
        for time, layer in enumerate(self.totals.layers):
            played = np.zeros(len(layer.action_starts))
            played[layer.node_starts + plan[time]] = flows[-1]
            flows.append(np.bincount(layer.children, played[self.owners(time)[1]] * self.chances[time]))
        return flows

    def policy(self, *lottery: tuple[Fraction, Probe]) -> Policy:
        """The policy that plays each action at each node as often as a lottery over the probes does.

        On a grid, the policy keeps a rounded total as its memory, since true totals are too many for a table.
        """
        model, step = self.layout.model, fraction(self.stages.step)
        plans = [self.plan(probe) for _, probe in lottery]
        rules, updates = {}, {}
        # Only a mixture with exact odds needs exact probabilities.
        number = rational if len(plans) > 1 and self.grid is None else float
        reached = {(model.start, 0): {index: number(share) for index, (share, _) in enumerate(lottery)}}
        for time, layer in enumerate(self.totals.layers):
            following: dict[tuple[int, int], dict[int, Any]] = defaultdict(dict)
            moves_of = cache(partial(self._moves, number, time))
            for (state, total), masses in reached.items():
                seen, draws = total * step if self.grid is None else _memory(total), []
                for index, mass in masses.items():
                    action, moves = moves_of(state, int(plans[index][time][layer.nodes[state][total]]))
                    draws.append((action, mass))
                    for chance, successor, reward in moves:
                        arrived = following[successor, total + reward]
                        arrived[index] = arrived.get(index, 0) + mass * chance
                    if self.grid is not None and time + 1 < model.horizon:
                        updates[time, state, seen, action] = [_memory(total + r) for *_, r in moves]
                rules[time, state, seen] = self._choice(state, draws)
            reached = following
        return self.layout.policy("reward-aware" if self.grid is None else "history", rules, updates)

    def _choice(self, state: int, draws: list[tuple[int, Any]]) -> Choice:
        (one, mass), (other, rest) = draws[0], draws[-1]
        if one == other:
            return one
        if self.grid is None:
            return self.layout.choice(state, [(one, fraction(mass)), (other, fraction(rest))])
        # Exact odds would differ at each node, and swell the denominators of the moments.
        odds = Fraction(round(_ODDS * mass / (mass + rest or 1)), _ODDS)
        return self.layout.choice(state, [(one, odds), (other, 1 - odds)])

    def _moves(
        self, number: Any, time: int, state: int, position: int
    ) -> tuple[int, list[tuple[Any, int, int]]]:
        model = self.layout.model
        action = self.layout.action(time, state, position, self.stages)
        rate = rational(model.discount) ** time / self.stages.step
        outcomes = model.actions[state][action]
        return action, [(number(p), s, int((rational(r) * rate).round())) for p, s, r in outcomes]


def _memory(total: int) -> int:
    return 2 * total if total >= 0 else -2 * total - 1
