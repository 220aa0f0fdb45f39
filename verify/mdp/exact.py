"""Policy iteration in exact arithmetic, from a policy that floats have found."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from verify.bellman.question import Question
from verify.bellman.rounding import backup
from verify.bellman.system import System, leading_signs
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, Rejected
from verify.kernel.mdp.graph import attractor
from verify.kernel.rows import Indices, Mask, Objects, owners
from verify.mdp.floats import components, distances
from verify.mdp.linear import Budget, Chain, vector, zeros
from verify.rationals import quotients

Evidence = dict[str, Any]


def discounted(question: Question, system: System, rows: Indices, budget: Budget) -> Evidence:
    while True:
        chain = system.take(rows)
        x = Chain(chain, budget).solve(chain.constants)
        close, advantage = _contenders(question, system, rows, x), np.zeros(len(system.scales), dtype=object)
        if len(close):
            advantage[close] = system.take(close).advantage(x) * question.sign
        if not _improve(system, rows, advantage, budget):
            return _evidence(question, rows, values=x) | {"exact": True}


def _contenders(question: Question, system: System, rows: Indices, x: Numbers) -> Indices:
    """The other rows, less those that floats show to be worse."""
    close = np.ones(len(system.scales), dtype=bool)
    close[rows] = False
    with suppress(Rejected):
        if close.any():
            values = x.floats
            q, noise = backup(question, values)
            close &= question.sign * (values[system.states] - q) < 16 * noise
    return np.flatnonzero(close)


def until(question: Question, system: System, rows: Indices | None, budget: Budget) -> Evidence:
    """A policy that ends in the goal improves only to others that do, unless a cycle pays forever."""
    rows = _ending_policy(question, rows)
    while True:
        chain = _pinned(system.take(rows), question.missed)
        limits = _Limits(chain, budget)
        for state in np.flatnonzero(limits.anchors)[:1]:
            cycle = _cycle(question, limits, state)
            raise InputError(f"the reward until the goal has no optimum: each turn of {cycle} improves it")
        x = Chain(chain, budget).solve(np.where(question.missed, 0, chain.constants))
        advantage = np.where(question.usable, system.advantage(x) * question.sign, 0)
        if not _improve(system, rows, advantage, budget):
            return _evidence(question, rows, values=x)


def _ending_policy(question: Question, guess: Indices | None) -> Indices:
    if question.policies:
        return np.arange(question.model.size)
    rows = missing_policy(question)
    closer = attractor(question.model, question.goal, question.usable)[1] if guess is None else guess
    return np.where(question.missed | question.goal, rows, closer)


def missing_policy(question: Question) -> Indices:
    """Choices that may miss the goal from every state where the reward until it is infinite."""
    model = question.model
    rows = model.offsets[:-1].copy()
    if question.sign > 0 and question.missed.any():
        forced = attractor(model, question.goal, ~question.stopped, every=True)[0]
        avoiding = np.flatnonzero(~model.transitions.any(forced) & ~question.stopped)
        rows[model.owner[avoiding]] = avoiding
        closer = attractor(model, ~forced, ~question.stopped)[1]
        rows = np.where(closer < 0, rows, closer)
    return rows


def gain_and_bias(
    question: Question, system: System, rows: Indices, budget: Budget
) -> tuple["_Limits", Numbers, Numbers, list[Objects]]:
    """Howard's multichain policy iteration, on `rows` in place.

    Gives the last chain, its gain g and bias h, and by row positive multiples of Pg - g and R + Ph - g - h.
    """
    sign = question.sign
    while True:
        limits = _Limits(system.take(rows), budget)
        rewards = limits.rewards
        gain = limits.average(rewards)
        x = limits.deviation(rewards, gain)
        levels = [system.drift(gain) * sign, system.less(system.advantage(x), x, gain) * sign]
        if _improve(system, rows, levels[0], budget):
            continue
        if not _improve(system, rows, np.where(levels[0] == 0, levels[1], 0), budget):
            return limits, gain, x, levels


def total(question: Question, system: System, rows: Indices, budget: Budget) -> Evidence:
    """Improve the gain first, then the bias, and last the potential, which breaks ties toward ending well."""
    sign = question.sign
    while True:
        limits, gain, x, levels = gain_and_bias(question, system, rows, budget)
        tight = np.flatnonzero(leading_signs(levels) == 0)
        potential = zeros(len(rows)) if question.policies else _easy_potential(system.take(tight), x, sign)
        if potential is None:
            potential = limits.deviation(Numbers.ratio(-x.numerators, x.denominator), zeros(len(rows)))
            third = np.zeros(len(system.scales), dtype=object)
            ties = system.take(tight)
            third[tight] = ties.less(ties.drift(potential), potential, x) * sign
            if _improve(system, rows, third, budget):
                continue
        _require_defined(question, limits, gain)
        return _evidence(question, rows, values=x, gains=gain, potential=potential)


def _easy_potential(ties: System, x: Numbers, sign: int) -> Numbers | None:
    """A multiple of -x serves if every tie either costs something, or is free where stopping is no better."""
    if not (x.numerators * sign < 0).any():
        return zeros(len(x.numerators))
    multiple = (max(abs(top) for top in x.numerators) // x.denominator + 1) * ties.scales.max()
    potential = Numbers.ratio(-multiple * x.numerators, x.denominator)
    excess = -multiple * ties.drift(x) - ties.scales * x.numerators[ties.states]
    return potential if (excess * sign <= 0).all() else None


def _improve(system: System, rows: Indices, advantage: Objects, budget: Budget) -> bool:
    """Move each state to its row of greatest positive advantage, if it has one."""
    budget.spend(1e-4 + 1e-6 * len(system.targets), "improving the policy")
    leaders: dict[int, fmpq] = {}
    for row in np.flatnonzero(advantage > 0).tolist():
        state, gain = int(system.states[row]), fmpq(advantage[row], system.scales[row])
        if gain > leaders.get(state, 0):
            leaders[state], rows[state] = gain, row
    return bool(leaders)


def _evidence(question: Question, rows: Indices, **vectors: Numbers) -> Evidence:
    return {"arithmetic": "rational", "choices": None if question.policies else rows, **vectors}


def _pinned(chain: System, states: Mask) -> System:
    """The same chain, but ending in the given states."""
    return replace(chain, weights=np.where(states[owners(chain.offsets)], 0, chain.weights))


class _Limits:
    """The long run of a chain: its recurrent classes, and averages and deviations of functions."""

    def __init__(self, chain: System, budget: Budget) -> None:
        self.chain, self.budget, self.size = chain, budget, len(chain.scales)
        edges = chain.weights != 0
        self.sources, self.targets = owners(chain.offsets)[edges], chain.targets[edges]
        self.group = group = components(self.sources, self.targets, self.size)
        closed = np.zeros(group.max() + 1, dtype=bool)
        closed[group[self.sources]] = True
        closed[group[self.sources[group[self.sources] != group[self.targets]]]] = False
        self.recurrent = closed[group]
        self.anchors = np.zeros(self.size, dtype=bool)
        self.anchors[np.unique(group, return_index=True)[1][closed]] = True

    @property
    def rewards(self) -> Numbers:
        return vector(quotients(self.chain.constants, self.chain.scales))

    @cached_property
    def _stopping(self) -> Chain:
        return Chain(_pinned(self.chain, self.anchors), self.budget)

    def _until_anchor(self, tops: Objects, bottom: int, counted: Mask) -> Numbers:
        """The expected sum of a function over the `counted` states, up to and including an anchor."""
        constants = np.where(counted, tops * self.chain.scales, 0)
        common = math.gcd(bottom, *constants)
        return self._stopping.solve(constants // common, bottom // common)

    def _round_trip(self, f: Numbers) -> Objects:
        """The expected sum of f from each anchor until the chain is back there."""
        onward = self._until_anchor(f.numerators, f.denominator, self.recurrent & ~self.anchors)
        first = self.chain.take(np.flatnonzero(self.anchors))
        later = quotients(first.sums(onward.numerators), first.scales * onward.denominator)
        return quotients(f.numerators[self.anchors], f.denominator) + later

    def average(self, f: Numbers) -> Numbers:
        """The long-run average of f from each state."""
        if not (f.numerators[self.recurrent] != 0).any():
            return zeros(self.size)
        ones = Numbers.ratio(zeros(self.size).numerators + 1, 1)
        means, tops = vector(self._round_trip(f) / self._round_trip(ones)), zeros(self.size).numerators
        tops[self.anchors] = means.numerators
        return self._until_anchor(tops, means.denominator, self.anchors)

    def deviation(self, f: Numbers, average: Numbers) -> Numbers:
        """The h with h = f - average + Ph whose own average is 0."""
        centered = f - average
        h = self._until_anchor(centered.numerators, centered.denominator, ~self.anchors)
        return h - self.average(h)


def _require_defined(question: Question, limits: _Limits, gain: Numbers) -> None:
    whose = f"the total reward of the {'given' if question.policies else 'best'} policy is undefined"
    paying = limits.recurrent & (limits.chain.constants != 0)
    for state in np.flatnonzero(paying & (gain.numerators == 0))[:1]:
        cycle = _cycle(question, limits, state)
        raise InputError(f"{whose}: in {cycle}, rewards cancel on average and their sum never settles")
    sides = [limits.recurrent & (gain.numerators * side > 0) for side in (1, -1)]
    up, down = (np.isfinite(distances(limits.sources, limits.targets, side)) for side in sides)
    for state in np.flatnonzero(up & down)[:1]:
        reached = np.isfinite(distances(limits.targets, limits.sources, np.arange(limits.size) == state))
        winning, losing = (_cycle(question, limits, np.flatnonzero(side & reached)[0]) for side in sides)
        start = question.model.state_name(state)
        raise InputError(f"{whose} from state {start}: it is inf in {winning}, and -inf in {losing}")


def _cycle(question: Question, limits: _Limits, state: int) -> str:
    states = np.flatnonzero(limits.group == limits.group[state])
    names = ", ".join(question.model.state_name(member) for member in states[:8])
    more = f" and {len(states) - 8:,} more" if len(states) > 8 else ""
    return f"the cycle through state(s) {names}{more}"
