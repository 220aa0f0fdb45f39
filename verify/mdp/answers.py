"""From the shapes in which solvers give their answers to the kernel's."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from verify.files.headings import Headed, are_positions, headed, overlap
from verify.kernel.arrays import Numbers, indices
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.rows import Indices, Rows, snapshot
from verify.mdp.headings import has_states_down, unframed
from verify.mdp.lookalikes import Lookalikes
from verify.mdp.names import ACTION_ADVICE, By, Locator, as_name, positions
from verify.mdp.nested import is_ragged, mappings_by_stage, padded, with_text_for_tuples
from verify.mdp.own_names import OwnLocator, in_own_order
from verify.mdp.tables import Sparse, distributions, is_sparse, joined, refuse_masked

_EITHER = (
    "policy could hold actions by stage, or probabilities by action; "
    "give probabilities by stage, state and action"
)


def by_state(model: Model, answer: Any, name: str) -> Any:
    """A mapping from states, or a pandas table, is put in the model's order."""
    if not isinstance(answer, Mapping):
        answer = in_own_order(model, answer, name)
        return unframed(answer, model.state_names[: model.shown], model.action_names, name)
    locate = Locator(answer, model.state_names, model.shown, name, keyed=True)
    states = positions(answer, lambda key: locate(key, f"a state in {name}"), name)
    entries = dict(zip(states, answer.values(), strict=True))
    for state in range(model.shown):
        if state not in entries:
            raise InputError(f"{name} has no entry for state {model.state_name(state)}")
    rows = in_own_order(model, [entries[state] for state in range(model.shown)], name)
    return unframed(rows, (), model.action_names, name)


def _action_count(model: Model) -> int:
    """As the user counts them. The kernel leaves out last actions that no state has."""
    return len(model.action_names) or model.action_count


def _states_down(model: Model, answer: Any) -> bool:
    return has_states_down(answer, model.state_names[: model.shown])


def _stages_first(answer: Any, rows: Any, name: str) -> Any:
    """An answer's rows as an array. A mapping from states to tables by stage and action is turned to suit."""
    table = _array(rows, name)
    return table.swapaxes(0, 1) if table.ndim == 3 and isinstance(answer, Mapping) else table


def readings(model: Model, horizon: int, values: Any, *policies: Any) -> Iterator[str]:
    """Notes on how answers were read, where their form alone does not settle it."""
    given = [with_text_for_tuples(model, policy) for policy in policies if policy is not None]
    staged = (_square(model, policy, horizon) for policy in given)
    with suppress(InputError):  # a policy that is still in doubt has been read as names, by `actions_by`
        if horizon and (
            _square(model, values, horizon + 1) is not None
            or any(x is not None and (_action_count(model) != horizon or _is_staged(x)) for x in staged)
        ):
            yield "A square table is read with a row for each stage; transpose it if its rows are states."


def transposes(model: Model, answer: Any) -> Iterator[Any]:
    """The answer with each two equally long axes swapped, unless keys or headings tell them apart."""
    frame = headed(answer := with_text_for_tuples(model, answer))
    names = (*model.state_names, *model.action_names, *set(model.choice_names))
    is_labeled = any(overlap(x, names) and not are_positions(x) for x in (frame.rows, frame.columns))
    is_labeled = is_labeled or (not model.state_names and _states_down(model, answer))
    if isinstance(answer, Mapping) and _has_keys_alike(answer):  # pandas puts its columns outside
        yield {inner: {outer: answer[outer][inner] for outer in answer} for inner in answer}
    if frame.columns and set(frame.columns) == set(model.state_names) and are_positions(frame.rows):
        yield Headed(frame.entries.T, frame.columns, frame.rows)
    if answer is None or isinstance(answer, Mapping | Numbers) or is_labeled or is_ragged(answer):
        return
    table = _stages_first(answer, by_state(model, answer, "the answer"), "the answer")
    for one, other in combinations(range(table.ndim), 2):
        if table.shape[one] == table.shape[other] > 1:
            yield table.swapaxes(one, other)
    if table.shape == (model.shown,) * 2 and _action_count(model) == model.shown:
        # Once swapped, actions by stage may look like probabilities. Keys turn the table without that doubt.
        yield dict(zip(model.state_names or range(model.shown), table, strict=False))


def _has_keys_alike(table: Mapping[Any, Any]) -> bool:
    return all(isinstance(row, Mapping) and row.keys() == table.keys() for row in table.values())


def backward(read: Any) -> Any:
    """An answer as it was read, with its stages in the other order, if it has stages."""
    if isinstance(read, Numbers):
        return read.take(tuple(np.indices(read.shape)[:, ::-1])) if len(read.shape) == 2 else read
    return read | {"policy": read["policy"][::-1]} if len(read.get("policy", ())) > 1 else read


def _square(model: Model, answer: Any, stages: int) -> Any:
    """The entries of a table that would fit with stages either down or across, or else None."""
    if not stages == model.shown > 1 or _states_down(model, answer) or is_ragged(answer):
        return None
    table = _array(headed(answer).entries, "the answer")
    return table if table.shape == (stages, stages) else None


def read_values(model: Model, values: Any, horizon: int, name: str = "values") -> Numbers:
    """One value for each state, as a row or a column, or with a horizon also one such row for each stage."""
    if horizon and not isinstance(values, Mapping) and mappings_by_stage(values, horizon + 1):
        values = [by_state(model, stage, name) for stage in values]
    numbers, size = Numbers.read(by_state(model, values, name), name, infinite=True), model.shown
    if numbers.shape == (size,):
        return snapshot(numbers)
    if numbers.shape in ((1, size), (size, 1)):
        return snapshot(numbers.take(np.unravel_index(np.arange(size), numbers.shape)))
    if horizon and numbers.shape == (horizon + 1, size) and not _states_down(model, values):
        return snapshot(numbers)
    if horizon and numbers.shape == (size, horizon + 1):
        return numbers.take(tuple(np.indices((horizon + 1, size))[::-1]))
    stages = f", or a row of them for each of the {horizon + 1} stages" if horizon else ""
    raise InputError(
        f"{name} must hold {size} numbers, one per state{stages}, but has the shape {numbers.shape}"
    )


def read_terminal(model: Model, values: Any) -> Numbers:
    return joined([read_values(model, values, 0, "terminal"), Numbers(np.zeros(int(model.sink)))])


def read_q_values(model: Model, q_values: Any, horizon: int, by: By = None) -> Numbers:
    """One value for each choice. Whatever a table holds for an action that is not available is ignored."""
    if is_ragged(rows := by_state(model, q_values, "q_values")):
        rows = padded(model, rows, _action_count(model), None, "q_values")
    table = _stages_first(q_values, rows, "q_values")
    if table.shape == (model.shown,) and all(isinstance(row, Mapping) for row in table):
        actions = _Actions(model, table, by, "q_values")
        table = np.array([actions.row(state, row, None) for state, row in enumerate(table)], dtype=object)
    width, shape = int(model.offsets[model.shown]), (model.shown, _action_count(model))
    if table.shape[-2:] in (shape, (model.shown, model.action_count)) and table.shape[:-2] in (
        (),
        (horizon or None,),
    ):
        table = table[..., model.owner[:width], model.actions[:width]]
    elif table.shape != (width,):
        raise InputError(f"q_values must have the shape {shape}, by state and action, not {table.shape}")
    for entry in (n for n, x in enumerate(table.flat if table.dtype == object else ()) if x is None):
        choice = entry % width
        place = f"state {model.state_name(model.owner[choice])}, action {model.action_name(choice)}"
        raise InputError(f"q_values has no entry for {place}")
    return snapshot(Numbers.read(table, "q_values", infinite=True))


def read_policies(model: Model, policy: Any, horizon: int, normalize: bool, by: By = None) -> list[Rows]:
    """One policy, or one for each stage. Each gives a state an action, or a probability for each action."""
    policy = with_text_for_tuples(model, policy)
    if stages_of := mappings_by_stage(policy, horizon):
        return _of_mappings(model, policy, stages_of, normalize, by)
    rows = by_state(model, policy, "policy")
    if is_ragged(rows):
        return [_stochastic(model, padded(model, rows, _action_count(model), 0, "policy"), normalize)]
    table, size = _stages_first(policy, rows, "policy"), model.shown
    names = Lookalikes((*model.action_names, *model.choice_names), _action_count(model), by)
    named = names.spelled(table, policy, [(horizon, size), (size, horizon)]) if table.ndim > 1 else table
    has_names, table = named is not table, named
    shape, mixed = table.shape, (size, _action_count(model))
    if table.ndim == 1 and table.dtype == object and any(isinstance(x, Mapping) for x in table):
        _require_length(model, table)
        actions = _Actions(model, table, by)
        return [_stochastic(model, [actions.row(state, x) for state, x in enumerate(table)], normalize)]
    if horizon and shape == (horizon, *mixed):
        return [_stochastic(model, stage, normalize) for stage in table]
    is_staged = horizon and shape in ((horizon, size), (size, horizon))
    if is_staged and (shape != mixed or has_names or _is_staged(table)):
        in_rows = shape == (horizon, size) and not _states_down(model, policy)
        actions = _Actions(model, table := table if in_rows else table.T, by)
        return [_deterministic(model, stage, actions) for stage in table]
    # With one action, a column of zeros names it, and a column of ones gives its probability.
    if shape == mixed and (_action_count(model) > 1 or str(table.flat[0]) in ("1", "1.0")):
        return [_stochastic(model, table, normalize)]
    if table.ndim == 1 or shape in ((1, size), (size, 1)):
        return [_deterministic(model, table.ravel(), _Actions(model, table, by))]
    stages = f", or the shape {(horizon, size)} by stage" if horizon else ""
    forms = f"an action for each of the {size} states, or probabilities in the shape {mixed}{stages}"
    raise InputError(f"policy must hold {forms}, but has the shape {shape}")


def _of_mappings(model: Model, policy: Any, stages: list[Any], normalize: bool, by: By) -> list[Rows]:
    """A mapping from states for each stage or, if there are as many states, one from actions for each."""

    def staged() -> list[Rows]:
        return [read_policies(model, stage, 0, normalize, by)[0] for stage in stages]

    if len(stages) != model.shown:
        return staged()
    try:
        mixed = read_policies(model, policy, 0, normalize, by)
    except InputError as error:
        if not isinstance(policy, Mapping):  # whose keys may be states, with stages within
            with suppress(InputError):
                return staged()
        raise error from None
    try:
        staged()
    except InputError:
        return mixed
    names = {*model.action_names, *model.choice_names}
    if all(isinstance(x, Integral) or as_name(x) in names for row in stages for x in row.values()):
        raise InputError(_EITHER)
    return mixed


def _array(table: Any, name: str) -> Any:
    """An array in which no entry has been rounded or changed its type."""
    refuse_masked(table, name)
    if not isinstance(table, list | tuple):
        return table.toarray() if is_sparse(table) else np.asarray(table)
    kinds = {str(getattr(row, "dtype", object)) for row in table}
    try:
        array = np.array(
            table, dtype=table[0].dtype if len(kinds) == 1 and hasattr(table[0], "dtype") else object
        )
    except ValueError:
        array = None
    if array is None or (array.dtype == object and any(isinstance(x, list | tuple) for x in array.flat)):
        raise InputError(f"the rows of {name} differ in length")
    return array


def _require_length(model: Model, policy: Any) -> None:
    if len(policy) != model.shown:
        raise InputError(
            f"policy must hold an action for each of the {model.shown} states, not {len(policy)}"
        )


def _is_staged(policy: Any) -> bool:
    """Tell actions by stage from probabilities by action, where the two have one shape."""
    try:
        table = Numbers.read(policy, "policy").floats
    except InputError:
        return True
    if (table % 1).any():
        return False
    if (table.sum(axis=1) == 1).all():
        raise InputError(_EITHER)
    return True


class _Actions:
    """Finds the actions in a table, which has states across, and holds actions or mappings from them."""

    def __init__(self, model: Model, table: Any, by: By, name: str = "policy") -> None:
        self._model, self._count = model, _action_count(model)
        self._names_truth = not {"True", "False"}.isdisjoint((*model.action_names, *model.choice_names))
        placed = (
            (n % model.shown, self._key(key))
            for n, entry in enumerate(table.flat)
            for key in (entry if isinstance(entry, Mapping) else [entry])
        )
        self._locate: Locator | OwnLocator
        if model.choice_names:
            self._locate = OwnLocator(model, placed, self._count, name, by)
        else:
            keys: Iterable[Any] = (key for _, key in placed)
            if model.action_names and table.dtype != object:
                keys = map(self._key, np.unique(table).tolist())
            keys = keys if model.action_names else ()
            self._locate = Locator(keys, model.action_names, self._count, name, by, advice=ACTION_ADVICE)
        self.has_named_numbers = any(key != action for key, action in self._locate.named.items())

    def _key(self, key: Any) -> Any:
        """True and False are 1 and 0, unless actions have those names."""
        if isinstance(key, bool | np.bool_):
            return str(key) if self._names_truth else int(key)
        return key

    def __call__(self, state: int, key: Any) -> int:
        what = f"the action in state {self._model.state_name(state)}"
        locate, key = self._locate, self._key(key)
        return locate(state, key, what) if isinstance(locate, OwnLocator) else locate(key, what)

    def row(self, state: int, entry: Any, absent: Any = 0) -> list[Any]:
        """A number for each action, from a mapping from actions, or one action that has probability 1."""
        row = [absent] * self._count
        if not isinstance(entry, Mapping):
            row[self(state, entry)] = 1
            return row
        actions = positions(entry, lambda key: self(state, key), f"state {self._model.state_name(state)}")
        for action, share in zip(actions, entry.values(), strict=True):
            row[action] = share
        return row


def _deterministic(model: Model, policy: Any, find: _Actions) -> Rows:
    _require_length(model, policy)
    if policy.dtype.kind not in "iuf" or find.has_named_numbers:
        policy = [find(state, key) for state, key in enumerate(policy.tolist())]
    actions = indices(np.asarray(policy), "policy", _action_count(model))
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
        model.owner * _action_count(model) + model.actions,
        states * _action_count(model) + rows.columns,
    )
    choices = np.searchsorted(keys, wanted)
    for entry in np.flatnonzero(np.append(keys, -1)[choices] != wanted)[:1]:
        action, state = rows.columns[entry], model.state_name(states[entry])
        name = repr(model.action_names[action]) if model.action_names else action
        raise InputError(f"the policy takes action {name} in state {state}, where it is not available")

    def place(state: int) -> str:
        return f"the policy's row for state {model.state_name(state)}"

    return distributions(Sparse(rows.offsets, choices, rows.entries), len(keys), place, normalize, "")
