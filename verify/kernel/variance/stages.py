"""The model laid out in time, in whole numbers."""

from collections import defaultdict
from copy import copy
from typing import Any

from flint import fmpq

from verify.kernel.errors import LimitError
from verify.kernel.numbers import rational
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.episodes import MAX_BITS, Episodes, common_multiple
from verify.kernel.variance.polylines import Point, Polyline, above

MAX_TRANSITIONS = 500_000
MAX_HISTORIES = 100_000
MAX_STEPS = 10_000_000

_ROUNDED_SCALE = 2**40

# (weight, successor, reward)
Move = tuple[int, int, int]


class Stages:
    """`layers[time][state][action]` lists moves, for each reachable state and each of its distinct actions.

    Rewards are discounted, and counted in multiples of `step`. An action's weights sum to
    `mass[time] // mass[time + 1]`, so a sum over the paths from `time` on is `mass[time]` times an
    expectation. The last state earns nothing, so the last moves all lead to `start`.

    Given a `grid`, the step is the grid, and each reward goes at random to one of the two multiples beside
    it, keeping its mean. For a policy that ignores this noise, E W stays and E W^2 grows by at most `slack`.
    Probabilities are then rounded too, which changes that of any event by at most `drift`.
    """

    def __init__(self, episodes: Episodes, grid: fmpq | None = None) -> None:
        self.start = episodes.start
        self.step = fmpq(1, episodes.reward_denominator()) if grid is None else grid
        self.slack = self.drift = fmpq(0)
        self.layers: list[dict[int, dict[int, list[Move]]]] = []
        self.mass = [1]
        self._budget = Budget("laying out the model in time", MAX_TRANSITIONS)
        scales, states = [], [episodes.start]
        for time in range(episodes.horizon):
            scales.append(self._add_layer(episodes, time, states, grid is not None))
            actions = (moves for offered in self.layers[-1].values() for moves in offered.values())
            states = sorted({successor for moves in actions for _, successor, _ in moves})
        for scale in reversed(scales):
            self.mass.insert(0, scale * self.mass[0])
            if self.mass[0].bit_length() > MAX_BITS:
                raise LimitError(f"the probabilities of paths are past the limit of {MAX_BITS:,} bits")
        self.size = self._budget.spent
        # How many steps one multiplication counts as.
        rewards = (abs(r) for layer in self.layers for o in layer.values() for m in o.values() for *_, r in m)
        widest = max(max(scales, default=1), max(rewards, default=1)).bit_length()
        self.length = 1 + (self.mass[0].bit_length() + widest) * (1 + widest // 64) // 1024
        if self.size * self.length > MAX_STEPS:
            advice = "give the model's numbers fewer digits, with rows that sum to exactly 1"
            raise LimitError(f"exact arithmetic over this horizon is past the limit; {advice}")

    def _add_layer(self, episodes: Episodes, time: int, states: list[int], rounded: bool) -> int:
        rate, last = rational(episodes.discount) ** time / self.step, time == episodes.horizon - 1
        laws: dict[tuple[int, int], dict[tuple[int, int], fmpq]] = defaultdict(lambda: defaultdict(fmpq))
        noise = fmpq(0)
        for state in states:
            for action, outcomes in enumerate(episodes.actions[state]):
                self._budget.spend(len(outcomes) or 1)
                for chance, successor, reward in outcomes:
                    law = laws[state, action]
                    p, target, steps = (
                        rational(chance),
                        self.start if last else successor,
                        rational(reward) * rate,
                    )
                    below = int(steps.floor())
                    if excess := steps - below:
                        law[target, below + 1] += p * excess
                        p, noise = p * (1 - excess), max(noise, excess * (1 - excess))
                    law[target, below] += p
        denominators = {int(p.q) for law in laws.values() for p in law.values()}
        scale = _ROUNDED_SCALE if rounded else common_multiple(denominators, "probabilities")
        layer: dict[int, dict[int, list[Move]]] = {state: {} for state in states}
        seen, moved = set(), 0
        for (state, action), law in laws.items():
            weights = [int((p * scale).floor()) for p in law.values()]
            lost = scale - sum(weights)
            weights[0], moved = weights[0] + lost, max(moved, lost)
            moves = [(weight, *outcome) for weight, outcome in zip(weights, law, strict=True)]
            if (signature := (state, frozenset(moves))) not in seen:
                seen.add(signature)
                layer[state][action] = moves
        self.layers.append(layer)
        self.slack += noise * self.step**2
        self.drift += fmpq(moved, scale)
        return scale

    def unfolded(self) -> "Stages":
        """The same process with a state for each history. Those of one time are numbered from 0."""
        tree, budget = copy(self), Budget("listing the histories", MAX_HISTORIES)
        tree.start, tree.layers, ends = 0, [], [self.start]
        for time, layer in enumerate(self.layers):
            states, ends, last = ends, [], time == len(self.layers) - 1
            tree.layers.append({history: {} for history in range(len(states))})
            for history, state in enumerate(states):
                for action, moves in layer[state].items():
                    budget.spend(len(moves))
                    numbered = enumerate(moves, len(ends))
                    tree.layers[-1][history][action] = [(w, 0 if last else n, r) for n, (w, _, r) in numbered]
                    ends += [successor for _, successor, _ in moves]
        tree.size = budget.spent
        return tree

    def through(self, time: int, move: Move, first: Any, second: Any) -> tuple[Any, Any]:
        """A move's share of the sums for E W and E W^2, given those sums from its successor on."""
        weight, _, reward = move
        shifted = first + reward * self.mass[time + 1]
        return weight * shifted, weight * (second + reward * (first + shifted))

    def point(self, first: int, second: int, scale: int = 1) -> Point:
        """(E W, E W^2) from the sums at the start, taken `scale` times."""
        unit = self.step / (self.mass[0] * scale)
        return unit * first, unit * self.step * second

    def span(self) -> Polyline:
        """The least and the greatest mean of any policy, by backward induction."""
        ends = []
        for best in (min, max):
            value = {self.start: 0}
            for time in reversed(range(len(self.layers))):
                mass = self.mass[time + 1]
                value = {
                    state: best(
                        sum(w * (r * mass + value[s]) for w, s, r in moves) for moves in offered.values()
                    )
                    for state, offered in self.layers[time].items()
                }
            ends.append(self.point(value[self.start], 0)[0])
        return above([], *ends)
