"""Models as quantecon and Gymnasium hold them. Neither library is imported."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers, indices
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import MAX_ACTIONS, Model
from verify.kernel.rows import Mask, signs, snapshot
from verify.mdp.names import read_names
from verify.mdp.tables import Sparse, assemble, barred, from_tables

# The wrappers of `gymnasium.make`, and those that only watch.
_PASSIVE = (
    "TimeLimit OrderEnforcing PassiveEnvChecker RecordEpisodeStatistics RecordVideo HumanRendering "
    "RenderCollection AddWhiteNoise ObstructView"
)
_LIBRARIES = ("gymnasium", "gym")


def quantecon_model(ddp: Any, *, states: Any = None, actions: Any = None, **options: Any) -> Model:
    """From a `DiscreteDP`, by state and action or by state-action pair. A reward of -inf bars an action."""
    if not all(hasattr(ddp, name) for name in ("R", "Q", "s_indices", "a_indices")):
        raise InputError(f"expected a quantecon DiscreteDP, not {type(ddp).__name__}")
    if ddp.s_indices is None:
        return from_tables(np.swapaxes(ddp.Q, 0, 1), ddp.R, states=states, actions=actions, **options)
    rewards, (transitions, (_, size)) = Numbers.read(ddp.R, "R", 1, infinite=True), Sparse.of(ddp.Q, "Q")
    state, action = (
        indices(ddp.s_indices, "s_indices", size),
        indices(ddp.a_indices, "a_indices", MAX_ACTIONS),
    )
    order = np.lexsort((action, state))
    order = order[~barred(rewards, minimize=False)[order]]
    options["state_names"] = read_names(states, size, "states")
    options["action_names"] = read_names(actions, int(action.max()) + 1, "actions")
    return assemble(
        state[order], action[order], transitions.take(order), rewards.take(order), size, **options
    )


def gymnasium_model(env: Any, goal: Mask | None = None, *, start: Any = None, **options: Any) -> Model:
    """From `P[state][action] = [(probability, next state, reward, terminated), ...]`.

    A transition that terminates leads to a sink, unless it enters the `goal`, where the process stops anyway.
    """
    core = _unwrapped(env)
    table = _entries(getattr(core, "P", core), "a Gymnasium environment with a table P, or that table")
    state_keys = _ordered(list(table))
    index, size = {key: state for state, key in enumerate(state_keys)}, len(table)
    by_action = [_entries(table[key], f"the actions of state {key!r}") for key in state_keys]
    action_keys = _ordered(list(dict.fromkeys(key for row in by_action for key in row)))
    pairs, offsets, outcomes = [], [0], []
    for state, row in enumerate(by_action):
        for action, key in enumerate(action_keys):
            if key in row:
                pairs.append((state, action))
                outcomes += _outcomes(row[key], index, goal, f"P[{state_keys[state]!r}][{key!r}]")
                offsets.append(len(outcomes))
    probabilities, targets, rewards = zip(*outcomes, (1, size, 0), strict=True)
    states, actions = np.array([*pairs, (size, 0)]).T
    transitions = Sparse(
        np.array([*offsets, len(targets)]), np.array(targets), Numbers.read(probabilities, "P")
    )
    state_names = _names(options.pop("states", None), state_keys, "states")
    action_names = _names(options.pop("actions", None), action_keys, "actions")
    if start is None and len(starts := np.flatnonzero(signs(start_shares(env)) > 0)):
        start = state_names[starts[0]] if state_names else int(starts[0])
    options |= {"state_names": state_names and (*state_names, "<end>"), "action_names": action_names}
    paid = Numbers.read(rewards, "the rewards", 1)
    return assemble(
        states, actions, transitions, paid, size + 1, start=start, per_transition=True, sink=True, **options
    )


def start_shares(env: Any) -> Numbers:
    """The chance that an episode begins in each state, if the environment says."""
    shares = getattr(_unwrapped(env), "initial_state_distrib", [])
    return snapshot(Numbers.read(shares, "initial_state_distrib"))


def time_limit(env: Any) -> int:
    """The number of steps after which a wrapper cuts an episode short, or 0."""
    limits = [vars(wrapper).get("_max_episode_steps") for wrapper in _wrappers(env)]
    return int(min(filter(None, limits), default=0))


def _wrappers(env: Any) -> Iterator[Any]:
    core = getattr(env, "unwrapped", env)
    while env is not core:
        yield env
        env = env.env


def _is_passive(wrapper: Any) -> bool:
    """Only the library's own classes count. A subclass, or a class of the same name, may do anything."""
    modules = [sys.modules.get(f"{library}.wrappers") for library in _LIBRARIES]
    known = [getattr(module, name, None) for module in modules for name in _PASSIVE.split()]
    return type(wrapper) in known and "step" not in vars(wrapper)


def _has_other_step(core: Any) -> bool:
    """Whether `step` has replaced that of the library's environment, which the table describes."""
    owners = [kind.__module__ for kind in type(core).__mro__ if "step" in vars(kind)]
    inherited = any(".envs.toy_text." in module for module in owners[1:])
    return inherited or "step" in getattr(core, "__dict__", ())


def _unwrapped(env: Any) -> Any:
    """The environment that holds the table, provided that the table still describes what `step` does."""
    core, advice = getattr(env, "unwrapped", env), "pass env.unwrapped.P to ask about the table itself"
    for wrapper in _wrappers(env):
        if not _is_passive(wrapper):
            raise InputError(f"the table P leaves out the wrapper {type(wrapper).__name__}; {advice}")
    if _has_other_step(core):
        raise InputError(f"the table P leaves out the new step method of {type(core).__name__}; {advice}")
    if getattr(core, "fickle_passenger", False):
        raise InputError(f"the table P leaves out the fickle passenger; {advice}")
    return core


def _entries(table: Any, what: str) -> Mapping[Any, Any]:
    if not isinstance(table, Mapping | list | tuple) or not table:
        raise InputError(
            f"expected {what}, not {'an empty' if hasattr(table, '__len__') else 'a'} {type(table).__name__}"
        )
    return table if isinstance(table, Mapping) else dict(enumerate(table))


def _ordered(keys: list[Any]) -> list[Any]:
    return sorted(keys) if set(keys) == set(range(len(keys))) else keys


def _names(given: Any, keys: list[Any], what: str) -> tuple[str, ...]:
    return read_names(keys if given is None and keys != list(range(len(keys))) else given, len(keys), what)


def _outcomes(
    listed: Any, index: Mapping[Any, int], goal: Mask | None, place: str
) -> list[tuple[Any, int, Any]]:
    outcomes = []
    try:
        for probability, key, reward, terminated in listed:
            if terminated not in (False, True):
                raise ValueError
            target = index[key]
            ends = terminated and (goal is None or not goal[target])
            outcomes.append((probability, len(index) if ends else target, reward))
    except KeyError as error:
        raise InputError(f"{place} leads to {error}, which is not a state") from None
    except (TypeError, ValueError):
        raise InputError(f"{place} must list (probability, next state, reward, terminated)") from None
    return outcomes
