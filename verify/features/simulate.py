"""Sampling episodes of a `verify.MDP`."""

from bisect import bisect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from verify.features.inputs import at_each
from verify.features.models import question_of, read_policy, read_start, read_terminal
from verify.features.values import ActionValue, StateValue
from verify.kernel.errors import InputError
from verify.kernel.rows import Rows
from verify.mdp.names import By


class Simulator:
    """The `reset` and `step` of a Gymnasium environment, whose states are the model's numbers."""

    def __init__(self, mdp: Any, start: Any, terminal: Any, rng: np.random.Generator) -> None:
        self.question, self._rng = question_of(mdp), rng
        self._model = model = self.question.model
        self._by = mdp.actions_by
        ends = read_terminal(self.question, terminal)
        self._ends = {*ends.tolist(), model.shown}
        shares = read_start(model, mdp.start_shares if start is None else start, ends).floats.copy()
        shares[ends] = 0
        self._starts = np.cumsum(shares).tolist()
        self._transition = self._sampler(model.transitions)
        self._state = model.start

    def prepare(self, value: StateValue | ActionValue, policy: Any) -> Callable[[int], int] | None:
        """Tell action values what the model allows and aims at, and return the policy's sampler, if any."""
        model = self._model
        if isinstance(value, ActionValue):
            if value.actions != model.action_count:
                raise InputError(
                    f"the model has {model.action_count} actions, but the values have {value.actions}"
                )
            value.minimize, value.available = (
                self.question.sign < 0,
                np.zeros((model.size, value.actions), bool),
            )
            value.available[model.owner, model.actions] = True
            if policy is None:
                return None
        return self._follow(policy) if callable(policy) else self._actor(policy, self._by)

    def _follow(self, policy: Callable[[int], Any]) -> Callable[[int], int]:
        """Ask at every step, since a function may draw its action, or consult the values being learned."""
        model = self._model
        offered = set(zip(model.owner.tolist(), model.actions.tolist(), strict=True))
        answers = at_each(policy, range(model.shown))
        by: By = self._by or "position"  # as `greedy` gives them
        draw = self._actor(answers, by)

        def act(state: int) -> int:
            nonlocal draw
            (answer,) = at_each(policy, [state])
            if by == "position" and isinstance(answer, int | np.integer) and (state, answer) in offered:
                return int(answer)
            if not np.array_equal(answer, answers[state]):
                answers[state] = answer
                draw = self._actor(answers, by)
            return draw(state)

        return act

    def _actor(self, policy: Any, by: By) -> Callable[[int], int]:
        model = self._model
        rows = read_policy(model, policy, by)
        draw = self._sampler(rows)
        return lambda state: int(model.actions[rows.columns[draw(state)]])

    def reset(self) -> tuple[int, dict[str, Any]]:
        self._state = self._pick(self._starts)
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        model = self._model
        choice = bisect(model.actions, action, *model.offsets[self._state : self._state + 2]) - 1
        entry = self._transition(choice)
        self._state = int(model.transitions.columns[entry])
        reward = float(model.rewards.floats[entry if model.per_transition else choice])
        return self._state, reward, self._state in self._ends, False, {}

    def _sampler(self, rows: Rows) -> Callable[[int], int]:
        """A function that draws an entry of a row."""

        @cache
        def cumulative(row: int) -> list[float]:
            return np.cumsum(rows.weights.floats[rows.offsets[row] : rows.offsets[row + 1]]).tolist()

        return lambda row: int(rows.offsets[row]) + self._pick(cumulative(row))

    def _pick(self, cumulative: list[float]) -> int:
        return bisect(cumulative, self._rng.random() * cumulative[-1], 0, len(cumulative) - 1)
