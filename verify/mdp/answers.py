"""From the shapes in which solvers give their answers to the kernel's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers, indices
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.mdp.rows import Indices, Rows, signs, snapshot
from verify.mdp.tables import Sparse, depth, distributions, joined, numbered, position


def by_state(model: Model, answer: Any, name: str) -> Any:
    """A mapping from states becomes a list in the model's order."""
    if not isinstance(answer, Mapping):
        return answer
    names = numbered(model.state_names)
    entries = {position(key, names, model.shown, f"a state in {name}"): x for key, x in answer.items()}
    for state in range(model.shown):
        if state not in entries:
            raise InputError(f"{name} has no entry for state {model.state_name(state)}")
    return [entries[state] for state in range(model.shown)]


def read_values(model: Model, values: Any, horizon: int, name: str = "values") -> Numbers:
    """One value for each state, as a row or a column, or with a horizon also one such row for each stage."""
    numbers, size = Numbers.read(by_state(model, values, name), name, infinite=True), model.shown
    if numbers.shape in ((size,), (1, size), (size, 1)):
        return snapshot(numbers.take(np.unravel_index(np.arange(size), numbers.shape)))
    if horizon and numbers.shape == (horizon + 1, size):
        return snapshot(numbers)
    if horizon and numbers.shape == (size, horizon + 1):
        return numbers.take(tuple(np.indices((horizon + 1, size))[::-1]))
    stages = f", or a row of them for each of the {horizon + 1} stages" if horizon else ""
    raise InputError(
        f"{name} must hold {size} numbers, one per state{stages}, but has the shape {numbers.shape}"
    )


def read_terminal(model: Model, values: Any) -> Numbers:
    return joined([read_values(model, values, 0, "terminal"), Numbers(np.zeros(int(model.sink)))])


def read_q_values(model: Model, q_values: Any, horizon: int) -> Numbers:
    """One value for each choice. Whatever a table holds for an action that is not available is ignored."""
    table, width = by_state(model, q_values, "q_values"), int(model.offsets[model.shown])
    if isinstance(table, list | tuple) and not all(isinstance(row, np.ndarray) for row in table):
        table = np.array(table, dtype=object)
    table, shape = np.asarray(table), (model.shown, model.action_count)
    if table.shape[-2:] == shape and table.shape[:-2] in ((), (horizon or None,)):
        table = table[..., model.owner[:width], model.actions[:width]]
    elif table.shape != (width,):
        raise InputError(f"q_values must have the shape {shape}, by state and action, not {table.shape}")
    return snapshot(Numbers.read(table, "q_values", infinite=True))


def read_policies(model: Model, policy: Any, horizon: int, normalize: bool) -> list[Rows]:
    """One policy, or one for each stage. Each gives a state an action, or a probability for each action."""
    policy, size = by_state(model, policy, "policy"), model.shown
    if depth(policy) == 1 and not any(
        isinstance(x, Mapping) for x in policy[: 0 if hasattr(policy, "dtype") else None]
    ):
        return [_deterministic(model, policy)]
    if depth(policy) == 1:
        return [_stochastic(model, [_row(model, state, x) for state, x in enumerate(policy)], normalize)]
    shape, mixed = (
        np.array(policy, dtype=object if isinstance(policy, list) else None).shape,
        (size, model.action_count),
    )
    if horizon and shape == (horizon, *mixed):
        return [_stochastic(model, stage, normalize) for stage in policy]
    staged = bool(horizon) and shape in ((horizon, size), (size, horizon))
    if shape == mixed and model.action_count > 1 and not (staged and _is_staged(policy)):
        return [_stochastic(model, policy, normalize)]
    table = np.array(policy, dtype=object if isinstance(policy, list) else None)
    if staged:
        return [_deterministic(model, stage) for stage in (table if shape == (horizon, size) else table.T)]
    if shape == mixed and (signs(Numbers.read(policy, "policy")) != 0).any():
        return [_stochastic(model, policy, normalize)]
    if shape in ((1, size), (size, 1)):
        return [_deterministic(model, table.ravel())]
    stages = f", or the shape {(horizon, size)} by stage" if horizon else ""
    forms = f"an action for each of the {size} states, or probabilities in the shape {mixed}{stages}"
    raise InputError(f"policy must hold {forms}, but has the shape {shape}")


def _is_staged(policy: Any) -> bool:
    """Tell actions by stage from probabilities by action, where the two have one shape."""
    try:
        table = Numbers.read(policy, "policy").floats
    except InputError:
        return True
    if (table % 1).any():
        return False
    if (table.sum(axis=1) == 1).all():
        advice = "give probabilities by stage, state and action"
        raise InputError(f"policy could hold actions by stage, or probabilities by action; {advice}")
    return True


def _action(model: Model, state: int, key: Any, names: Mapping[str, int]) -> int:
    if model.choice_names:
        own = model.choice_names[model.offsets[state] : model.offsets[state + 1]]
        names = {
            name: action for action, name in enumerate(own) if own.count(name) == 1 and not name.isdigit()
        }
    return position(key, names, model.action_count, f"the policy's action in state {model.state_name(state)}")


def _row(model: Model, state: int, entry: Any) -> list[Any]:
    """The probability of each action, from one action or a mapping from actions."""
    row, names = [0] * model.action_count, numbered(model.action_names)
    for key, share in (entry if isinstance(entry, Mapping) else {entry: 1}).items():
        row[_action(model, min(state, model.size - 1), key, names)] = share
    return row


def _deterministic(model: Model, policy: Any) -> Rows:
    if len(policy) != model.shown:
        raise InputError(
            f"policy must hold an action for each of the {model.shown} states, not {len(policy)}"
        )
    if not (hasattr(policy, "dtype") and policy.dtype.kind in "iuf"):
        names = numbered(model.action_names)
        # Results give actions by number, so in a list a number is never taken for a name.
        policy = np.array(
            [_action(model, s, x, names if isinstance(x, str) else {}) for s, x in enumerate(policy)]
        )
    actions = indices(np.asarray(policy), "policy", model.action_count)
    return _over_choices(
        model, Sparse(np.arange(model.shown + 1), actions, Numbers(np.ones(model.shown))), False
    )


def _stochastic(model: Model, policy: Any, normalize: bool) -> Rows:
    rows, shape = Sparse.of(policy, "policy")
    if shape[0] != model.shown:
        raise InputError(f"policy must hold a row for each of the {model.shown} states, not {shape[0]}")
    return _over_choices(model, rows, normalize)


def _over_choices(model: Model, rows: Sparse, normalize: bool) -> Rows:
    """Columns that are actions become columns that are choices."""
    if model.sink:
        rows = Sparse.stacked([rows, Sparse(np.arange(2), model.actions[-1:], Numbers(np.ones(1)))])
    states: Indices = np.repeat(np.arange(model.size), np.diff(rows.offsets))
    keys, wanted = (
        model.owner * model.action_count + model.actions,
        states * model.action_count + rows.columns,
    )
    choices = np.searchsorted(keys, wanted)
    for entry in np.flatnonzero(np.append(keys, -1)[choices] != wanted)[:1]:
        action = rows.columns[entry]
        name = repr(model.action_names[action]) if model.action_names else action
        raise InputError(
            f"the policy takes action {name} in state {model.state_name(states[entry])}, where it is not available"
        )

    def place(state: int) -> str:
        return f"the policy's row for state {model.state_name(state)}"

    return distributions(Sparse(rows.offsets, choices, rows.entries), len(keys), place, normalize, "")
