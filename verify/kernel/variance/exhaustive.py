"""Whole classes of deterministic policies, evaluated at once."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.errors import LimitError
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.polylines import Polyline, lower_hull
from verify.kernel.variance.stages import Move, Stages

MAX_MARKOV_POLICIES = 2**16
MAX_STEPS = 4_000_000

# The least sum for E W^2 at each sum for E W. Of two policies with one mean, only the lower can matter,
# whatever came before, since a reward r earned earlier adds r^2 + 2 r E W to the second moments of both.
Table = dict[int, int]


def decisions(stages: Stages) -> list[tuple[int, int]]:
    """Each (time, state) that offers a choice."""
    layers = enumerate(stages.layers)
    return [(time, state) for time, layer in layers for state, offered in layer.items() if len(offered) > 1]


@dataclass(frozen=True)
class Box:
    """Markov policies: an axis for each decision, along which lie the corners of a simplex of action laws.

    `sums[0]` and `sums[1]` hold `scale` times the sums for E W and E W^2 at each corner of the box. Both are
    affine in the law at any one decision, so every policy in the box is in the convex hull of the corners.
    """

    sums: NDArray[np.object_]
    scale: int = 1

    @property
    def divisible(self) -> bool:
        """A walk down a tree keeps a box for each level, so the depth has a limit."""
        return self.scale.bit_length() * max(self.sums.size, 2**12) <= 2**22

    def half(self, axis: int, a: int, b: int) -> "Box":
        """Move corner a of one simplex halfway to corner b. Moving b toward a gives the rest of the box."""
        old, sums = np.moveaxis(self.sums, axis + 1, 0), 2 * self.sums
        np.moveaxis(sums, axis + 1, 0)[a] = old[a] + old[b]
        return Box(sums, 2 * self.scale)

    def table(self) -> Table:
        return _least(zip(*self.sums.reshape(2, -1).tolist(), strict=True))

    def polyline(self, stages: Stages) -> Polyline:
        return [stages.point(*sums, self.scale) for sums in lower_hull(self.table().items())]


def markov_box(stages: Stages) -> Box:
    """The box whose corners are the deterministic Markov policies."""
    axes = decisions(stages)
    if math.prod(len(stages.layers[time][state]) for time, state in axes[:64]) > MAX_MARKOV_POLICIES:
        raise LimitError(f"the number of Markov policies is past the limit of {MAX_MARKOV_POLICIES:,}")
    budget = Budget("evaluating the Markov policies", MAX_STEPS)
    later = {stages.start: np.zeros((2, *[1] * len(axes)), dtype=object)}
    for time in reversed(range(len(stages.layers))):
        current = {}
        for state, offered in stages.layers[time].items():
            options = []
            for moves in offered.values():
                sums: Any = 0
                for move in moves:
                    rest = later[move[1]]
                    sums = sums + np.concatenate(stages.through(time, move, rest[:1], rest[1:]))
                    budget.spend(sums.size * stages.length)
                options.append(sums)
            if len(options) > 1:
                options = [np.concatenate(np.broadcast_arrays(*options), axis=1 + axes.index((time, state)))]
            current[state] = options[0]
        later = current
    return Box(later[stages.start])


def history_tables(stages: Stages) -> list[dict[int, Table]]:
    """What deterministic history-dependent policies reach from each time and state.

    Such a policy picks an action, and then continues independently after each outcome.
    """
    budget = Budget("listing the means of history-dependent policies", MAX_STEPS)
    tables = [{stages.start: {0: 0}}]
    for time in reversed(range(len(stages.layers))):
        current = {}
        for state, offered in stages.layers[time].items():
            options = (partial_sums(stages, time, moves, tables[0], budget)[-1] for moves in offered.values())
            current[state] = _least(entry for option in options for entry in option.items())
        tables.insert(0, current)
    return tables


def partial_sums(
    stages: Stages, time: int, moves: list[Move], later: dict[int, Table], budget: Budget
) -> list[Table]:
    """The table of an action's first k moves, for each k."""
    sums = [{0: 0}]
    for move in moves:
        budget.spend((1 + len(sums[-1])) * len(later[move[1]]) * stages.length)
        shares = [stages.through(time, move, *entry) for entry in later[move[1]].items()]
        sums.append(_least((a + c, b + d) for a, b in sums[-1].items() for c, d in shares))
    return sums


def forced_totals(stages: Stages) -> list[dict[int, set[int]]]:
    """What can be earned surely from each time and state: some action allows it after every outcome."""
    budget = Budget("listing the totals that can be forced", MAX_STEPS)
    forced = [{stages.start: {0}}]
    for layer in reversed(stages.layers):
        current: dict[int, set[int]] = {state: set() for state in layer}
        for state, offered in layer.items():
            for moves in offered.values():
                budget.spend(sum(len(forced[0][successor]) for _, successor, _ in moves) * stages.length)
                after = ({reward + rest for rest in forced[0][successor]} for _, successor, reward in moves)
                current[state] |= set.intersection(*after)
        forced.insert(0, current)
    return forced


def _least(entries: Iterable[tuple[int, int]]) -> Table:
    table: Table = {}
    for first, second in entries:
        if first not in table or second < table[first]:
            table[first] = second
    return table
