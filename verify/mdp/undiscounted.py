"""Bounds at discount 1, in floats. Loops that pay nothing are collapsed, for a unique fixed point."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from verify.bellman.question import Question
from verify.bellman.rewards import float_rewards
from verify.bellman.rounding import SLACK
from verify.kernel.rows import Floats, Indices, Mask, owners
from verify.mdp.discounted import Report
from verify.mdp.exact import Evidence, missing_policy
from verify.mdp.floats import Evaluator, Floating, Stuck, components, distances

_MAX_ROUNDS = 100
_LOOKAHEAD = 20
_INFINITE = "some total is infinite or undefined, which only exact arithmetic decides"
# The slack that each step is given, relative to the values next to it and to the largest value.
_MARGINS = ((16, 1e-250), (64, 1e-14), (1024, 1e-11))


class Collapsed:
    """The model with each end component of free choices as one state, which may stop there."""

    def __init__(self, question: Question, report: Report) -> None:
        self.question, self.report = question, report
        self.model = model = Floating.of(question)
        self.edge_rows = owners(model.P.indptr)
        pays = _pays(question)
        self.settled = question.infinite != 0
        if not question.until:
            # Rows of goal states are empty, so this is where nothing is ever paid again.
            paying = np.logical_or.reduceat(pays, model.offsets[:-1])
            self.settled |= np.isinf(distances(model.states[self.edge_rows], model.P.indices, paying))
        active = question.usable & ~self.settled[model.states]
        self.inner, group = self._end_components(active & ~pays & (np.diff(model.P.indptr) > 0))
        self.group = np.unique(group, return_inverse=True)[1]
        stops = self.settled.copy()
        stops[model.states[self.inner]] = not question.until
        self.quotient, self.origin = self._quotient(
            np.flatnonzero(active & ~self.inner), np.unique(self.group[stops])
        )
        self.evaluator = Evaluator(self.quotient)
        first = _first_policy(self.quotient)
        self.x, self.rows = self._iterate(self.quotient, first, np.zeros(self.quotient.size), _MARGINS[1])

    def _end_components(self, inner: Mask) -> tuple[Mask, Indices]:
        sources, targets = self.model.states[self.edge_rows], self.model.P.indices
        while True:
            kept = inner[self.edge_rows]
            group = components(sources[kept], targets[kept], self.model.size)
            leaving = self.edge_rows[kept & (group[sources] != group[targets])]
            if not len(leaving):
                return inner, group
            inner[leaving] = False
            self.report(f"{inner.sum():,} choices may lie on free loops")

    def _quotient(self, exits: Indices, stops: Indices) -> tuple[Floating, Indices]:
        """The collapsed model, and the original of each of its rows, which is -1 for a stop."""
        model, size = self.model, int(self.group.max()) + 1
        P = model.P[exits]
        offsets = np.concatenate([P.indptr, np.full(len(stops), P.nnz)])
        P = sparse.csr_array((P.data, self.group[P.indices], offsets), shape=(len(offsets) - 1, size))
        states = np.concatenate([self.group[model.states[exits]], stops])
        order = np.argsort(states, kind="stable")
        rewards = np.concatenate([model.rewards[exits], np.zeros(len(stops))])[order]
        origin = np.concatenate([exits, np.full(len(stops), -1)])[order]
        offsets = np.searchsorted(states[order], np.arange(size + 1))
        if (np.diff(offsets) == 0).any():
            raise Stuck("some probability is past the limit of floats")
        return Floating(P[order], rewards, offsets), origin

    @cached_property
    def _reward_errors(self) -> Floats:
        question, policy = self.question, self.question.policy()
        errors = np.broadcast_to(
            0.0 if question.reach else float_rewards(question.model)[1], question.stopped.shape
        )
        return errors if policy is None else policy.mean(errors)

    def _margin(self, model: Floating, x: Floats, margin: tuple[float, float]) -> Floats:
        """More than the kernel's rounding bound for each row. A row that ends the process needs none."""
        question, size = self.question, np.abs(x)
        rounding = sum(rows.rounding for rows in (question.model.transitions, *question.policies)) + SLACK
        local = rounding * (model.P @ size + np.abs(model.rewards) + size[model.states])
        local += self._reward_errors if model is self.model else self._reward_errors[self.origin]
        return np.where(np.diff(model.P.indptr) > 0, margin[0] * local + margin[1] * max(size.max(), 1e-9), 0)

    def _iterate(
        self, model: Floating, rows: Indices, x: Floats, margin: tuple[float, float]
    ) -> tuple[Floats, Indices]:
        """Policy iteration among the policies that are sure to end."""
        for count in range(_MAX_ROUNDS):
            chain = model.P[rows]
            if _endless(chain).any():
                raise Stuck(_INFINITE)
            x = self.evaluator.solve(chain, model.rewards[rows], x)
            threshold, ahead = self._margin(model, x, margin) / 4, x
            for step in range(_LOOKAHEAD * (count + 1)):
                q = model.rewards + model.P @ ahead
                ahead, greedy = model.greedy(q)
                better = ahead - q[rows] > threshold[greedy]
                if step == 0 and not better.any():
                    return x, rows
                rows = np.where(better, greedy, rows)
            self.report(f"policy {count + 1:,}")
        raise Stuck("policy iteration does not settle in floats")

    def policy(self) -> Indices:
        """Rows of the original model. Inside a collapsed state, they lead to its exit or stay forever."""
        model, exits = self.model, self.origin[self.rows]
        leaves = np.zeros(len(self.inner), dtype=bool)
        leaves[exits[exits >= 0]] = True
        rows = missing_policy(self.question) if self.question.until else model.offsets[:-1].copy()
        rows[model.states[self.inner]] = np.flatnonzero(self.inner)
        closer = _toward(model, leaves, self.inner)
        return np.arange(model.size) if self.question.policies else np.where(closer < 0, rows, closer)

    def brackets(self) -> Iterator[Evidence]:
        """Bounds from the same model with a little more, and a little less, paid at each step."""
        model, quotient, rows = self.model, self.quotient, self.policy()
        moving = (self.origin[self.rows] >= 0)[self.group]
        chain = sparse.diags_array(1.0 * moving, format="csr") @ model.P[rows]
        x, evaluator = self.x[self.group], Evaluator(model)
        for margin in _MARGINS:
            generous = replace(quotient, rewards=quotient.rewards + self._margin(quotient, self.x, margin))
            try:
                high = self._iterate(generous, self.rows, self.x, margin)[0][self.group]
            except Stuck:
                continue
            stingy = (model.rewards - self._margin(model, x, margin))[rows] * moving
            low = evaluator.solve(chain, stingy, x)
            ends = np.diff(chain.indptr) == 0
            # The kernel allows no rounding where the process ends.
            low[ends], high[ends] = stingy[ends], np.maximum(high[ends], stingy[ends])
            lower, upper = (low, high) if self.question.sign > 0 else (-high, -low)
            choices = None if self.question.policies else rows
            yield {"arithmetic": "float", "lower": lower, "upper": upper, "choices": choices}


def _pays(question: Question) -> Mask:
    """The rows whose reward may not be exactly 0."""
    model, policy = question.model, question.policy()
    pays = question.stopped if question.reach else (model.pays(1) | model.pays(-1)) & ~question.stopped
    return pays if policy is None else policy.any(pays)


def _first_policy(model: Floating) -> Indices:
    """One that is sure to end. It heads for rewards where it can, so that its values show where they are."""
    anything = np.ones(len(model.rewards), dtype=bool)
    ending = _toward(model, np.diff(model.P.indptr) == 0, anything)
    if (ending < 0).any():
        raise Stuck(_INFINITE)
    earning = _toward(model, model.rewards > 0, anything)
    rows = np.where(earning < 0, ending, earning)
    return np.where(_endless(model.P[rows]), ending, rows)


def _endless(chain: sparse.csr_array) -> Mask:
    return np.isinf(distances(owners(chain.indptr), chain.indices, np.diff(chain.indptr) == 0))


def _toward(model: Floating, last: Mask, allowed: Mask) -> Indices:
    """For each state a `last` row, or else an allowed one that may step closer to one; -1 if there is none.

    Of those that may, it takes the one that gets closest on average, or the way could be exponentially long.
    """
    P, edge_rows = model.P, owners(model.P.indptr)
    kept, sources = allowed[edge_rows], model.states[edge_rows]
    steps = distances(sources[kept], P.indices[kept], np.logical_or.reduceat(last, model.offsets[:-1]))
    closer = np.zeros(len(last), dtype=bool)
    closer[edge_rows[kept & (steps[P.indices] < steps[sources])]] = True
    score = np.where(last, 1.0, np.where(closer, -(P @ np.minimum(steps, model.size)), -np.inf))
    top, rows = model.greedy(score)
    return np.where(np.isinf(top), -1, rows)
