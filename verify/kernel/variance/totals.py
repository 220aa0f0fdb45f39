"""Backward induction over (time, state, total): the dual of the occupancy LP."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.kernel.variance.arithmetic import Budget
from verify.kernel.variance.chains import Chain, above
from verify.kernel.variance.stages import Stages

MAX_TRANSITIONS = 3_000_000

# At this time, these nodes must play the action in this position among their state's distinct actions.
Restriction = tuple[int, slice, int]


@dataclass(frozen=True)
class Layer:
    """`nodes[state][total]` numbers the nodes, state by state. Each has a run of actions, and each of those
    has a run of moves. `node_starts` and `action_starts` say where the runs begin."""

    nodes: dict[int, dict[int, int]]
    node_starts: NDArray[np.int64]
    action_starts: NDArray[np.int64]
    weights: NDArray[np.object_]
    children: NDArray[np.int64]


class Totals:
    """Every (time, state, total) that some policy reaches. Totals are in multiples of `stages.step`."""

    def __init__(self, stages: Stages, limit: int = MAX_TRANSITIONS) -> None:
        self.stages = stages
        self.layers: list[Layer] = []
        budget = Budget("listing each (time, state, total)", limit)
        nodes = {stages.start: {0: 0}}
        for layer in stages.layers:
            sizes = (len(nodes[s]) * len(moves) for s, offered in layer.items() for moves in offered.values())
            budget.spend(sum(sizes) * stages.length)
            nodes = self._add_layer(layer, nodes)
        self.size = budget.spent
        self.finals = np.array(list(nodes[stages.start]), dtype=object)

    def _add_layer(
        self, layer: dict[int, Any], nodes: dict[int, dict[int, int]]
    ) -> dict[int, dict[int, int]]:
        reached: dict[int, set[int]] = {}
        for state, offered in layer.items():
            for moves in offered.values():
                for _, successor, reward in moves:
                    reached.setdefault(successor, set()).update([total + reward for total in nodes[state]])
        following, count = {}, 0
        for state in sorted(reached):
            following[state] = {total: node for node, total in enumerate(sorted(reached[state]), count)}
            count += len(reached[state])
        actions, lengths, weights, children = [], [], [], []
        for state, totals in nodes.items():
            moves = [move for action in layer[state].values() for move in action]
            actions += [len(layer[state])] * len(totals)
            lengths += [len(action) for action in layer[state].values()] * len(totals)
            weights += [weight for weight, _, _ in moves] * len(totals)
            children += [following[successor][total + r] for total in totals for _, successor, r in moves]
        starts = (np.cumsum([0, *runs[:-1]]) for runs in (actions, lengths))
        self.layers.append(
            Layer(nodes, next(starts), next(starts), np.array(weights, object), np.array(children))
        )
        return following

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

    def tilted(self, slope: fmpq) -> tuple[NDArray[np.object_], fmpq]:
        """Whole-number costs, and the factor that turns `induct` of them into E (W^2 - slope * W)."""
        ratio = slope / self.stages.step
        costs = self.finals * (self.finals * int(ratio.q) - int(ratio.p))
        return costs, self.stages.step**2 / (ratio.q * self.stages.mass[0])

    def chain(self, slopes: Sequence[fmpq], restrictions: Sequence[Restriction]) -> Chain:
        """Every policy that obeys has a mean within the extremes, and lies above each slope's line."""
        lines = []
        for slope in slopes:
            costs, factor = self.tilted(slope)
            lines.append((slope, factor * self.induct(costs, restrictions) - self.stages.slack))
        low, high = (sign * self.induct(sign * self.finals, restrictions) for sign in (1, -1))
        return above(lines, self.stages.point(low, 0)[0], self.stages.point(high, 0)[0])
