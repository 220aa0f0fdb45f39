"""Backward induction over (time, state, total): the dual of the occupancy LP."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.kernel.variance.budget import Budget
from verify.kernel.variance.polylines import Polyline, above
from verify.kernel.variance.stages import Move, Stages

MAX_TRANSITIONS = 3_000_000

# At this time, these nodes must play the action in this position among their state's distinct actions.
Restriction = tuple[int, slice, int]
Nodes = dict[int, dict[int, int]]


@dataclass(frozen=True)
class Layer:
    """`nodes[state][total]` numbers the nodes, state by state. Each has a run of actions, and each of those
    has a run of moves. `node_starts` and `action_starts` say where the runs begin."""

    nodes: Nodes
    node_starts: NDArray[np.int64]
    action_starts: NDArray[np.int64]
    weights: NDArray[np.object_]
    children: NDArray[np.int64]


def _numbered(reached: dict[int, set[int]]) -> Nodes:
    numbers = count()
    return {state: {total: next(numbers) for total in sorted(reached[state])} for state in sorted(reached)}


def _layer(offered: dict[int, dict[int, list[Move]]], nodes: Nodes, following: Nodes) -> Layer:
    actions, lengths, weights, children = [], [], [], []
    for state, totals in nodes.items():
        moves = [move for action in offered[state].values() for move in action]
        actions += [len(offered[state])] * len(totals)
        lengths += [len(action) for action in offered[state].values()] * len(totals)
        weights += [weight for weight, _, _ in moves] * len(totals)
        children += [following[successor][total + r] for total in totals for _, successor, r in moves]
    node_starts, action_starts = (np.cumsum([0, *runs[:-1]]) for runs in (actions, lengths))
    return Layer(nodes, node_starts, action_starts, np.array(weights, dtype=object), np.array(children))


class Totals:
    """Every (time, state, total) that some policy reaches. Totals are in multiples of `stages.step`."""

    def __init__(self, stages: Stages, limit: int = MAX_TRANSITIONS) -> None:
        self.stages = stages
        budget = Budget("listing each (time, state, total)", limit)
        reached = [{stages.start: {0}}]
        for layer in stages.layers:
            following: dict[int, set[int]] = defaultdict(set)
            for state, totals in reached[-1].items():
                moves = [move for action in layer[state].values() for move in action]
                budget.spend(len(totals) * len(moves) * stages.length)
                for _, successor, reward in moves:
                    following[successor].update([total + reward for total in totals])
            reached.append(following)
        self.size = budget.spent
        numbered = list(map(_numbered, reached))
        self.layers = list(map(_layer, stages.layers, numbered, numbered[1:]))
        self.finals = np.array(list(numbered[-1][stages.start]), dtype=object)

    def nodes(self, time: int, state: int, total: int | None = None) -> slice:
        """The node with this total, or all the nodes of the state."""
        numbers = self.layers[time].nodes[state]
        first = next(iter(numbers.values())) if total is None else numbers[total]
        return slice(first, first + (len(numbers) if total is None else 1))

    def induct(
        self, costs: NDArray[np.object_], restrictions: Iterable[Restriction], keep: list[Any] | None = None
    ) -> int:
        """`mass[0]` times the least expected cost of the final total, over all policies that obey.

        A `keep` list receives each layer's values of actions and of nodes, last layer first.
        """
        by_time: dict[int, list[Restriction]] = {}
        for restriction in restrictions:
            by_time.setdefault(restriction[0], []).append(restriction)
        values = costs
        for time in reversed(range(len(self.layers))):
            layer = self.layers[time]
            actions = np.add.reduceat(layer.weights * values[layer.children], layer.action_starts)
            values = np.minimum.reduceat(actions, layer.node_starts)
            for _, nodes, position in by_time.get(time, ()):
                values[nodes] = actions[layer.node_starts[nodes] + position]
            if keep is not None:
                keep.append((actions, values))
        return values[0]

    def margin(self, costs: NDArray[np.object_]) -> fmpq:
        """How far the rounding of probabilities can move `induct` of these costs."""
        return self.stages.drift and self.stages.drift * self.stages.mass[0] * (costs.max() - costs.min())

    def tilted(self, slope: fmpq) -> tuple[NDArray[np.object_], fmpq]:
        """Whole-number costs, and the factor that turns `induct` of them into E (W^2 - slope * W)."""
        ratio = slope / self.stages.step
        costs = self.finals * (self.finals * int(ratio.q) - int(ratio.p))
        return costs, self.stages.step**2 / (ratio.q * self.stages.mass[0])

    def polyline(self, slopes: Sequence[fmpq], restrictions: Sequence[Restriction]) -> Polyline:
        """Every policy that obeys has a mean within the extremes, and lies above each slope's line."""

        def least(costs: NDArray[np.object_]) -> fmpq:
            return self.induct(costs, restrictions) - self.margin(costs)

        lines = []
        for slope in slopes:
            costs, factor = self.tilted(slope)
            lines.append((slope, factor * least(costs) - self.stages.slack))
        unit = self.stages.step / self.stages.mass[0]
        return above(lines, unit * least(self.finals), -unit * least(-self.finals))
