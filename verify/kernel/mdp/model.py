"""A finite MDP. A choice is a state together with an action that is available there."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import integer
from verify.kernel.rows import (
    Indices,
    Mask,
    Rows,
    frozen,
    owners,
    read_offsets,
    signs,
    snapshot,
)

MAX_ACTIONS = 10**7

_REQUIRED = {"offsets", "actions", "transitions", "rewards"}

# (probability, successor, reward)
Outcome = tuple[Fraction, int, Fraction]
Action = tuple[Outcome, ...]


class Model:
    """State s has the choices from `offsets[s]` up to `offsets[s + 1]`, each a row of `transitions`.

    `rewards` has an entry for each choice or, if `per_transition`, for each transition. With `sink`, the
    last state only marks the end of an episode, and answers leave it out.
    """

    def __init__(self, fields: Fields) -> None:
        self.actions = frozen(indices(fields["actions"], "actions", MAX_ACTIONS))
        self.offsets = read_offsets(fields["offsets"], "offsets", len(self.actions))
        self.size = len(self.offsets) - 1
        self.transitions = Rows.read(fields["transitions"], "transitions", self.size)
        self.rewards = snapshot(Numbers.read(fields["rewards"], "rewards", 1))
        self.per_transition, self.sink = flag(fields, "per_transition"), flag(fields, "sink")
        self.shown = self.size - self.sink
        self.start = integer(fields.get("start", 0), "start", 0, self.shown - 1)
        paid = self.transitions.columns if self.per_transition else self.actions
        if len(self.transitions) != len(self.actions) or self.rewards.shape != paid.shape:
            raise InputError("each choice needs one row of transitions, and its rewards")
        rising = self.actions[1:] > self.actions[:-1]
        rising[self.offsets[1:-1] - 1] = True
        if not rising.all():
            raise InputError("the actions of a state must be in rising order")
        if self.sink:
            self._check_sink()
        self.action_count = int(self.actions.max()) + 1
        self.state_names = _names(fields, "state_names", self.size)
        self.action_names = _names(fields, "action_names", self.action_count)
        self.choice_names = _names(fields, "choice_names", len(self.actions))
        if any(len(set(names)) < len(names) for names in (self.state_names[: self.shown], self.action_names)):
            raise InputError("two states, or two actions, have one name")

    def _check_sink(self) -> None:
        """Statements do not count the sink, so nothing may happen there."""
        last = self.offsets[-2]
        targets = self.transitions.columns[self.transitions.offsets[last] :]
        if targets.tolist() != [self.shown] or self.rewards[-1]:
            raise InputError("the sink must have one transition, which stays there and pays 0")

    @classmethod
    def read(cls, data: Any) -> "Model":
        if isinstance(data, Model):
            return data
        if not isinstance(data, Mapping) or not data.keys() >= _REQUIRED:
            raise InputError("a model has offsets, actions, transitions and rewards")
        return cls(data)

    def to_json(self) -> Fields:
        names = "offsets actions transitions rewards per_transition sink start"
        return {n: getattr(self, n) for n in f"{names} state_names action_names choice_names".split()}

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the fields travel, so another process checks them and freezes its own copies.
        return Model, ({**self.to_json(), "transitions": self.transitions.to_json()},)

    @cached_property
    def owner(self) -> Indices:
        """The state of each choice."""
        return frozen(owners(self.offsets))

    @cached_property
    def by_transition(self) -> Rows:
        """The transitions with a column for each, to weigh rewards that are `per_transition`."""
        count = len(self.transitions.columns)
        return Rows({**self.transitions.to_json(), "columns": np.arange(count)}, "transitions", count)

    def state_name(self, state: int) -> str:
        return repr(self.state_names[state]) if self.state_names else str(state)

    def action_name(self, choice: int) -> str:
        action = self.actions[choice]
        if self.choice_names:
            return f"{action} ({self.choice_names[choice]!r})"
        return repr(self.action_names[action]) if self.action_names else str(action)

    def pays(self, sign: int) -> Mask:
        """The choices that may pay a reward of this sign."""
        paid = signs(self.rewards) == sign
        return np.logical_or.reduceat(paid, self.transitions.offsets[:-1]) if self.per_transition else paid

    def outcomes(self, choice: int) -> list[tuple[int, Fraction, Fraction]]:
        """The next state, probability and reward of each transition of a choice."""
        rows, (weights, totals, _) = self.transitions, self.transitions.integers
        return [
            (
                int(rows.columns[entry]),
                Fraction(weights[entry], totals[choice]),
                self.rewards[entry if self.per_transition else choice],
            )
            for entry in range(rows.offsets[choice], rows.offsets[choice + 1])
        ]

    @cached_property
    def table(self) -> tuple[tuple[Action, ...], ...]:
        """The exact outcomes by state and action. An action that the state lacks has none."""
        if self.actions[self.offsets[1:] - 1].sum() > MAX_ACTIONS:
            raise LimitError(f"the table of states and actions is past the limit of {MAX_ACTIONS:,} entries")
        rows, choice = self.transitions, owners(self.transitions.offsets)
        weights, totals, rescaled = rows.integers
        chances = map(Fraction, weights, totals[choice]) if rescaled else rows.weights.fractions()
        rewards = self.rewards if self.per_transition else self.rewards.take(choice)
        outcomes = list(zip(chances, rows.columns.tolist(), rewards.fractions(), strict=True))
        table: list[list[Action]] = [[] for _ in range(self.size)]
        spans = zip(self.owner.tolist(), self.actions.tolist(), pairwise(rows.offsets.tolist()), strict=True)
        for state, action, (first, last) in spans:
            table[state] += [()] * (action - len(table[state]))
            table[state].append(_merged(outcomes[first:last]))
        return tuple(map(tuple, table))


def _merged(outcomes: list[Outcome]) -> Action:
    """A repeated outcome is one outcome, or a policy with a memory could use it as a coin."""
    if len(outcomes) == 1 or len({successor for _, successor, _ in outcomes}) == len(outcomes):
        return tuple(outcomes)
    chances: dict[tuple[int, Fraction], Fraction] = defaultdict(Fraction)
    for p, successor, reward in outcomes:
        chances[successor, reward] += p
    return tuple((p, successor, reward) for (successor, reward), p in chances.items())


def flag(fields: Fields, name: str) -> bool:
    value = fields.get(name, False)
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false")
    return bool(value)


def _names(fields: Fields, key: str, count: int) -> tuple[str, ...]:
    names = tuple(fields.get(key) or ())
    if names and (len(names) < count or not all(isinstance(name, str) for name in names)):
        raise InputError(f"{key} must be {count} strings")
    return names
