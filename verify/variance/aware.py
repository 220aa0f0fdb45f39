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
from verify.kernel.variance.arithmetic import plain, quick
from verify.kernel.variance.chains import Point
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.stages import Stages
from verify.kernel.variance.totals import Restriction, Totals
from verify.variance.layout import Layout

# For each time and node, a position among the distinct actions of the node's state.
Plan = list[NDArray[np.int64]]

_GRID_STEPS, _GRID_TRIES = 400_000, 4


@dataclass(frozen=True)
class Probe:
    """The best policy that obeys some restrictions, for a cost of the final total."""

    point: Point
    aim: fmpq | int  # A slope, or the int 1 for the least mean and -1 for the greatest.
    restrictions: tuple[Restriction, ...]


class Graph:
    """The exact totals if they are few enough, and otherwise totals on a grid."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.grid: fmpq | None = None
        try:
            self.totals = Totals(layout.stages)
        except LimitError:
            self.totals = self._on_grid()
            self.grid = self.totals.stages.step
        self.stages = self.totals.stages
        self._indexes: dict[int, tuple[NDArray[np.int64], ...]] = {}

    def _on_grid(self) -> Totals:
        exact = self.layout.stages
        span = exact.step * sum(high - low for low, high in self.layout.reward_spans)
        cell = span * exact.size * exact.length / _GRID_STEPS or fmpq(1)
        grid = fmpq(2) ** (cell.p.bit_length() - cell.q.bit_length())
        for _ in range(_GRID_TRIES):
            try:
                return Totals(Stages(self.layout.model, grid), 2 * _GRID_STEPS)
            except LimitError:
                grid *= 3
        return Totals(Stages(self.layout.model, grid))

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
        model, step = self.layout.model, plain(self.stages.step)
        plans = [self.plan(probe) for _, probe in lottery]
        rules, updates = {}, {}
        reached = {(model.start, 0): [quick(share) for share, _ in lottery]}
        for time, layer in enumerate(self.totals.layers):
            following: dict[tuple[int, int], list[fmpq]] = defaultdict(lambda: [fmpq(0)] * len(plans))
            moves_of = cache(partial(self._moves, time))
            for (state, total), masses in reached.items():
                seen, draws = total * step if self.grid is None else _memory(total), []
                for index, mass in enumerate(masses):
                    if not mass:
                        continue
                    action, moves = moves_of(state, int(plans[index][time][layer.nodes[state][total]]))
                    draws.append((action, mass))
                    for chance, successor, reward in moves:
                        following[successor, total + reward][index] += mass * chance
                    if self.grid is not None and time + 1 < model.horizon:
                        updates[time, state, seen, action] = [_memory(total + r) for *_, r in moves]
                alike = draws[0][0] == draws[-1][0]
                weighted = ((action, plain(mass)) for action, mass in draws)
                rules[time, state, seen] = draws[0][0] if alike else self.layout.choice(state, weighted)
            reached = following
        return self.layout.policy("reward-aware" if self.grid is None else "history", rules, updates)

    def _moves(self, time: int, state: int, position: int) -> tuple[int, list[tuple[fmpq, int, int]]]:
        model = self.layout.model
        action = self.layout.action(time, state, position, self.stages)
        rate = quick(model.discount) ** time / self.stages.step
        return action, [
            (quick(p), s, int((quick(r) * rate).round())) for p, s, r in model.actions[state][action]
        ]


def _memory(total: int) -> int:
    return 2 * total if total >= 0 else -2 * total - 1
