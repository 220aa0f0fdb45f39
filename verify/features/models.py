"""What learners and exact checks need from a `verify.MDP`: its policy, and where episodes start and end."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verify.bellman.question import Question
from verify.episodic import Episodic
from verify.features.inputs import Indices, at_each, by_row, listed
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.rows import Rows, owners, signs, snapshot
from verify.mdp import MDP
from verify.mdp.answers import by_state, read_policies
from verify.mdp.labels import states_of
from verify.mdp.names import By, as_name

_POLICY_CALLS = 500


def question_of(mdp: Any) -> Question:
    """The model with its criterion, which must be one that TD learns."""
    if not isinstance(mdp, MDP | Episodic):
        raise InputError(f"the model must be a verify.MDP, not {type(mdp).__name__}")
    if isinstance(mdp, Episodic) or (question := mdp.question).horizon or question.reach:
        raise InputError(
            "value approximation needs a discounted or total reward, not a horizon or reach; "
            "give verify.MDP its `model` and a discount"
        )
    return question


def read_policy(model: Model, policy: Any, by: By) -> Rows:
    """Any form that `MDP.evaluate` takes, or "uniform". A model that offers no choice needs none."""
    if policy is None and len(model.actions) > model.size:
        raise InputError('policy is missing; give actions, probabilities or "uniform"')
    if policy is None or (isinstance(policy, str) and policy == "uniform"):
        choices = np.arange(len(model.actions))
        shares = [Fraction(1, count) for count in np.diff(model.offsets)[model.owner].tolist()]
        return Rows({"offsets": model.offsets, "columns": choices, "weights": shares}, "policy", len(choices))
    if callable(policy):
        policy = _fixed_answers(model, policy)
    return read_policies(model, policy, 0, False, by)[0]


def _fixed_answers(model: Model, policy: Any) -> list[Any]:
    """A function that draws its action is not the policy of one round of draws."""
    answers = at_each(policy, range(model.shown))
    for state in list(range(model.shown)) * max(1, _POLICY_CALLS // model.shown):
        if repr(policy(state)) != repr(answers[state]):
            raise InputError(
                f"the policy's answer in state {model.state_name(state)} changes from call to call; "
                "return the probability of each action"
            )
    return answers


def read_rows(model: Model, source: Any, states: Any, name: str) -> tuple[Any, Any]:
    """A table in the order of the model's states, or a function with the states at which to call it."""

    def ordered(table: Any, name: str) -> Any:
        if isinstance(table, Mapping):
            return by_state(model, table, name)
        return by_row(table, name, model.state_names[: model.shown])

    if callable(source):
        return source, range(model.shown) if states is None else listed(ordered(states, "states"))
    if states is not None:
        raise InputError(f"states only serves a map or a function, and {name} is neither")
    return ordered(source, name), None


def read_shares(model: Model, shares: Any, name: str) -> Numbers:
    """A nonnegative number for each state."""
    numbers = snapshot(Numbers.read(by_state(model, shares, name), name, 1))
    if numbers.shape != (model.shown,) or (signs(numbers) < 0).any() or not signs(numbers).any():
        raise InputError(f"{name} must hold {model.shown} nonnegative numbers, one a state, and not all 0")
    return numbers


def read_start(model: Model, start: Any, terminal: Any = ()) -> Numbers:
    """A state, a share for each state, or "uniform". The default is the model's own start."""
    if isinstance(start, str) and start == "uniform" and start not in model.state_names:
        start = ~np.isin(np.arange(model.shown), terminal)
    elif start is None:
        start = np.arange(model.shown) == model.start
    elif (
        isinstance(start, str)
        or not (np.iterable(start) or isinstance(start, Numbers))
        or _is_state(model, start)
    ):
        start = states_of(model, start, "start")[: model.shown]
    shares = read_shares(model, start, "start")
    if not np.delete(signs(shares), np.array(terminal, dtype=int)).any():
        raise InputError("every episode would start in a terminal state; give another start")
    return shares


def _is_state(model: Model, start: Any) -> bool:
    return isinstance(start, tuple) and as_name(start) in model.state_names


def read_terminal(question: Question, terminal: Any) -> Indices:
    """The states in which an episode ends, so that their value is 0 whatever their features are."""
    model = question.model
    if terminal is not None or question.until:
        named = states_of(model, [] if terminal is None else terminal, "terminal")
        return np.flatnonzero((named | question.goal)[: model.shown])
    choices, rewards = owners(model.transitions.offsets), signs(model.rewards) != 0
    leaves = model.transitions.columns != model.owner[choices]
    busy = model.owner[choices[leaves | (rewards if model.per_transition else rewards[choices])]]
    resting = np.setdiff1d(np.arange(model.shown), busy)
    if resting.size and question.discount < 1:
        # An episode's end looks like this, but so does the last state of Baird's example.
        listed = ", ".join(map(model.state_name, resting[:8])) + (", ..." if len(resting) > 8 else "")
        raise InputError(
            f"the state(s) {listed} never leave and pay 0; give terminal=[{listed}] if episodes end there, "
            "or terminal=[] if their values are approximated like any other"
        )
    return resting
