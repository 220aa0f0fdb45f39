"""Markov policies as tables: their exact points, and a local search for good ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.numbers import fraction, nearest_float
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.polylines import Point, point_at
from verify.variance.cases import Clock
from verify.variance.goals import Goal, Least
from verify.variance.layout import Layout

# For each time and each reachable state in order, a position among the state's distinct actions.
Table = list[NDArray[np.int64]]
Floats = NDArray[Any]

# Prices of the mean against the variance, in units of the largest reward.
_PRICES = (0.0, *(2.0**power for power in range(-6, 10)))
_SWEEPS, _SWITCHES, _STARTS, _TIE = 8, 100, 3, 1e-12


def table_point(layout: Layout, table: Table) -> Point:
    stages = layout.stages
    later = {stages.start: (0, 0)}
    for time in reversed(range(len(table))):
        current = {}
        for (state, offered), position in zip(stages.layers[time].items(), table[time], strict=True):
            shares = [
                stages.through(time, move, *later[move[1]]) for move in list(offered.values())[position]
            ]
            current[state] = sum(share[0] for share in shares), sum(share[1] for share in shares)
        later = current
    return stages.point(*later[stages.start])


def table_policy(layout: Layout, *lottery: tuple[Fraction, Table]) -> Policy:
    """At each time and state, draw which table to follow."""
    rules = {}
    for time, layer in enumerate(layout.stages.layers):
        for index, state in enumerate(layer):
            draws = [(layout.action(time, state, table[time][index]), share) for share, table in lottery]
            rules[time, state] = layout.choice(state, draws)
    return layout.policy("markov", rules)


def offer_table(layout: Layout, table: Table, goal: Goal) -> None:
    goal.offer(table_point(layout, table), partial(table_policy, layout, (Fraction(1), table)))


def greediest(layout: Layout) -> Table:
    """A policy with the greatest mean of all."""
    stages, table = layout.stages, []
    value = {stages.start: 0}
    for time in reversed(range(len(stages.layers))):
        mass = stages.mass[time + 1]
        means = {
            state: [sum(w * (r * mass + value[s]) for w, s, r in moves) for moves in offered.values()]
            for state, offered in stages.layers[time].items()
        }
        value = {state: max(row) for state, row in means.items()}
        table.append(np.array([row.index(value[state]) for state, row in means.items()]))
    return table[::-1]


@dataclass(frozen=True)
class _Layer:
    """Actions, each with the `state` that offers it, and moves, each with the `action` that makes it."""

    first_actions: NDArray[np.int64]
    state: NDArray[np.int64]
    action: NDArray[np.int64]
    successor: NDArray[np.int64]
    chance: Floats
    reward: Floats


class Climber:
    """Local search in floats. It lists no totals, so it works where nothing else does."""

    def __init__(self, layout: Layout, clock: Clock) -> None:
        self.layout, stages = layout, layout.stages
        self.largest = max(1, *(abs(reward) for span in layout.reward_spans for reward in span), 1)
        self.layers = [self._layer(time) for time in range(len(stages.layers))]
        self.top = greediest(layout)
        self.found = [self.top]
        for start, prices in ((self.top, _PRICES[::-1]), ([0 * row for row in self.top], _PRICES)):
            table = start
            for price in prices:
                if clock.running:
                    self.found.append(table := self._settle(table, price))
        distinct = {np.concatenate(table).tobytes(): table for table in self.found}
        self.scored = [(*self._moments(table), table) for table in distinct.values()]

    def offer(self, goal: Goal, randomized: bool, clock: Clock) -> None:
        offer_table(self.layout, self.top, goal)
        if not isinstance(goal, Least):
            for *_, table in self.scored:
                offer_table(self.layout, table, goal)
            return
        unit = self.layout.stages.step * self.largest
        need = -np.inf if goal.mean is None else nearest_float(fraction(goal.mean / unit))
        starts = sorted(
            (entry for entry in self.scored if entry[0] >= need - _TIE), key=lambda entry: entry[1]
        )
        for *_, start in starts[:_STARTS]:
            table, crossing = self._descend(start, need, clock)
            offer_table(self.layout, table, goal)
            if randomized and crossing:
                self._offer_mixture(*crossing, goal)
            if goal.met or not clock.running:
                return

    def _offer_mixture(self, over: Table, under: Table, goal: Least) -> None:
        low, high = table_point(self.layout, under), table_point(self.layout, over)
        if low[0] < goal.mean < high[0]:
            share = fraction((goal.mean - low[0]) / (high[0] - low[0]))
            build = partial(table_policy, self.layout, (share, over), (1 - share, under))
            goal.offer(point_at([low, high], goal.mean), build)

    def _layer(self, time: int) -> _Layer:
        stages = self.layout.stages
        later = stages.layers[time + 1] if time + 1 < len(stages.layers) else [stages.start]
        numbers, scale = (
            {state: i for i, state in enumerate(later)},
            stages.mass[time] // stages.mass[time + 1],
        )
        actions = [(i, moves) for i, o in enumerate(stages.layers[time].values()) for moves in o.values()]
        rows = [
            (action, numbers[successor], weight / scale, reward / self.largest)
            for action, (_, moves) in enumerate(actions)
            for weight, successor, reward in moves
        ]
        state = np.array([i for i, _ in actions])
        return _Layer(np.unique(state, return_index=True)[1], state, *map(np.array, zip(*rows, strict=True)))

    def _forward(self, table: Table) -> list[tuple[Floats, Floats]]:
        """The probability of each state, and the expected total on that event. The last is at the horizon."""
        reached: list[tuple[Floats, Floats]] = [(np.ones(1), np.zeros(1))]
        for layer, row in zip(self.layers, table, strict=True):
            source = layer.state[layer.action]
            chance = layer.chance * (layer.action == (layer.first_actions + row)[source])
            mass, total = (x[source] for x in reached[-1])
            earned = chance * (total + mass * layer.reward)
            reached.append(
                (np.bincount(layer.successor, chance * mass), np.bincount(layer.successor, earned))
            )
        return reached

    def _backward(self, table: Table) -> Iterator[tuple[int, Floats, Floats]]:
        """Both moments of what each action goes on to earn. The caller may change the row of that time."""
        first = second = np.zeros(1)
        for time in reversed(range(len(table))):
            layer = self.layers[time]
            rest = first[layer.successor]
            square = second[layer.successor] + layer.reward * (2 * rest + layer.reward)
            firsts, seconds = (
                np.bincount(layer.action, layer.chance * x) for x in (rest + layer.reward, square)
            )
            yield time, firsts, seconds
            first, second = (x[layer.first_actions + table[time]] for x in (firsts, seconds))

    def _moments(self, table: Table) -> tuple[float, float]:
        *_, (_, firsts, seconds) = self._backward(table)
        mean = firsts[table[0][0]]
        return mean, seconds[table[0][0]] - mean**2

    def _settle(self, start: Table, price: float) -> Table:
        """Lower variance - 2 * price * mean, by aiming the return at mean + price one time after another."""
        table = list(start)
        for _ in range(_SWEEPS):
            before, reached = list(table), self._forward(table)
            target = reached[-1][1][0] + price
            for time, firsts, seconds in self._backward(table):
                layer, (mass, total) = self.layers[time], reached[time]
                typical = np.where(mass > 0, total / np.maximum(mass, 1e-300), total.sum())
                cost = seconds + 2 * (typical[layer.state] - target) * firsts
                table[time] = np.lexsort((cost, layer.state))[layer.first_actions] - layer.first_actions
            if all(map(np.array_equal, before, table)):
                break
        return table

    def _switches(self, table: Table) -> tuple[Floats, Floats]:
        """The change in each moment from switching to any one action, for all actions in order of time."""
        reached, changes = self._forward(table), []
        for time, firsts, seconds in self._backward(table):
            layer = self.layers[time]
            mass, total = (x[layer.state] for x in reached[time])
            current = (layer.first_actions + table[time])[layer.state]
            first, second = firsts - firsts[current], seconds - seconds[current]
            changes.append((mass * first, mass * second + 2 * total * first))
        firsts, seconds = map(np.concatenate, zip(*changes[::-1], strict=True))
        return firsts, seconds

    def _switched(self, table: Table, action: Any) -> Table:
        time = 0
        while action >= len(self.layers[time].state):
            action, time = action - len(self.layers[time].state), time + 1
        row, state = table[time].copy(), self.layers[time].state[action]
        row[state] = action - self.layers[time].first_actions[state]
        return [*table[:time], row, *table[time + 1 :]]

    def _descend(self, table: Table, need: float, clock: Clock) -> tuple[Table, tuple[Table, Table] | None]:
        """Spend spare mean on the best single switches. Also return the best switch to make only in part."""
        crossing, lowest = None, np.inf
        for _ in range(_SWITCHES):
            (mean, spread), (first, second) = self._moments(table), self._switches(table)
            allowed = mean + first >= need - _TIE
            with np.errstate(all="ignore"):
                mixed = spread + mean**2 + second * (need - mean) / first - np.float64(need) ** 2
            mixed[allowed | np.isnan(mixed)] = np.inf
            if mixed.min() < lowest:
                crossing, lowest = (table, self._switched(table, mixed.argmin())), mixed.min()
            saving = np.where(allowed, first * (2 * mean + first) - second, 0)
            if saving.max() <= _TIE or not clock.running:
                break
            table = self._switched(table, (saving * (saving > _TIE) / np.maximum(-first, _TIE)).argmax())
        return table, crossing
