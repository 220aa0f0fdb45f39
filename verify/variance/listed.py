"""Policies from the kernel's exhaustive tables."""

from fractions import Fraction
from functools import partial

from verify.kernel.numbers import fraction
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.exhaustive import MAX_STEPS, Table, partial_sums
from verify.kernel.variance.policy import Policy
from verify.variance.goals import Goal
from verify.variance.layout import Layout


def sure_policy(layout: Layout, forced: list[dict[int, set[int]]], target: int) -> Policy:
    """A reward-aware policy that earns exactly `target` steps on every path."""
    stages, rules = layout.stages, {}
    nodes, step = {(stages.start, 0)}, fraction(stages.step)
    for time, layer in enumerate(stages.layers):
        following = set()
        for state, total in sorted(nodes):
            position, moves = next(
                (position, moves)
                for position, moves in enumerate(layer[state].values())
                if all(target - total - r in forced[time + 1][s] for _, s, r in moves)
            )
            rules[time, state, total * step] = layout.action(time, state, position)
            following |= {(successor, total + reward) for _, successor, reward in moves}
        nodes = following
    return layout.policy("reward-aware", rules)


class Histories:
    """Deterministic history-dependent policies. Each remembers only the mean that it has yet to earn."""

    def __init__(self, layout: Layout, tables: list[dict[int, Table]]) -> None:
        self.layout, self.tables = layout, tables
        self._sums: dict[tuple[int, int, int], list[Table]] = {}

    def offer(self, goal: Goal) -> None:
        stages = self.layout.stages
        for first, second in sorted(self.tables[0][stages.start].items(), reverse=True):
            goal.offer(stages.point(first, second), partial(self._policy, first))

    def _policy(self, first: int) -> Policy:
        model, stages = self.layout.model, self.layout.stages
        rules, updates = {}, {}
        memories = {stages.start: {first: 0}}
        for time in range(model.horizon):
            following: dict[int, dict[int, int]] = {}
            rate = model.discount**time / fraction(stages.step)
            for state, owed in memories.items():
                for mean, memory in owed.items():
                    position, rests = self._continuation(time, state, mean)
                    action = rules[time, state, memory] = self.layout.action(time, state, position)
                    if time + 1 == model.horizon:
                        continue
                    row = []
                    for _, successor, reward in model.actions[state][action]:
                        known = following.setdefault(successor, {})
                        row.append(known.setdefault(rests[successor, reward * rate], len(known)))
                    if set(row) != {memory}:
                        updates[time, state, memory, action] = row
            memories = following
        return self.layout.policy("history", rules, updates)

    def _continuation(self, time: int, state: int, first: int) -> tuple[int, dict[tuple[int, Fraction], int]]:
        """The action behind an entry of a table, and the entry to go on with after each of its moves."""
        stages, later = self.layout.stages, self.tables[time + 1]
        second = self.tables[time][state][first]
        position, moves, sums = next(
            (position, moves, sums)
            for position, moves in enumerate(stages.layers[time][state].values())
            if (sums := self._partial_sums(time, state, position))[-1].get(first) == second
        )
        rests = {}
        for move, before in zip(reversed(moves), reversed(sums[:-1]), strict=True):
            shares = ((entry[0], *stages.through(time, move, *entry)) for entry in later[move[1]].items())
            rest, a, b = next(share for share in shares if before.get(first - share[1]) == second - share[2])
            rests[move[1], Fraction(move[2])], first, second = rest, first - a, second - b
        return position, rests

    def _partial_sums(self, time: int, state: int, position: int) -> list[Table]:
        if (key := (time, state, position)) not in self._sums:
            stages, budget = self.layout.stages, Budget("rebuilding a policy", MAX_STEPS)
            moves = list(stages.layers[time][state].values())[position]
            self._sums[key] = partial_sums(stages, time, moves, self.tables[time + 1], budget)
        return self._sums[key]
