"""Families of MDPs, as `P[a][s][t]` and `R[s][a]`."""

import numpy as np

from verify.hunting.subject import Dice, Features, Floats, Problem, is_off_scale, largest

_NO_REWARDS = np.zeros(1)


def _rewards(problem: Problem) -> Floats:
    R = problem.get("R", _NO_REWARDS)
    return R[np.isfinite(R)]


def _rarest(problem: Problem) -> float:
    return float(problem["P"][problem["P"] > 0].min())


def may_avoid_last_state(problem: Problem) -> bool:
    """Whether some policy never reaches it from some state. If none does so, each has one recurrent class."""
    P = problem["P"]
    reaches = np.arange(P.shape[1]) == P.shape[1] - 1
    for _ in reaches:
        reaches = reaches | (P @ reaches > 0).all(axis=0)
    return not reaches.all()


ORDINARY: Features = {
    "single_state": lambda p: p["P"].shape[1] == 1,
    "single_action": lambda p: len(p["P"]) == 1,
    "stochastic": lambda p: _rarest(p) < 1,
    "rare_transitions": lambda p: _rarest(p) < 1e-4,
    "periodic": lambda p: not np.diagonal(p["P"], axis1=1, axis2=2).all(),
    "multichain": may_avoid_last_state,
    "negative_rewards": lambda p: (_rewards(p) < 0).any(),
    "positive_rewards": lambda p: (_rewards(p) > 0).any(),
    "zero_discount": lambda p: p.get("discount") == 0,
    "scales": lambda p: is_off_scale(_rewards(p)),
}
EXTREME: Features = {
    "huge_rewards": lambda p: largest(_rewards(p)) > 1e10,
    "tiny_rewards": lambda p: 0 < largest(_rewards(p)) < 1e-7,
    "tiny_probabilities": lambda p: _rarest(p) < 1e-9,
    "discounts_near_1": lambda p: "horizon" not in p and p.get("discount", 0) > 0.999,
}
OPTIONAL: Features = {"unavailable_actions": lambda p: np.isinf(p.get("R", 0)).any()}


def build(dice: Dice, size: int) -> Problem:
    """The dynamics and the rewards, which are meant to be maximized."""
    states = max(size, 1 if "single_state" in dice.allowed else 2)
    actions = dice.pick(1, 2, 2, 2, 3, 3, 4, min(states, 8), min(2 * states, 12))
    if states < 10 and dice.chance(0.08):
        actions = size * 5
    P, R = dice.pick(_scattered, _scattered, _scattered, _chain, _chain, _cycle, _grid)(dice, states, actions)
    if dice.chance(0.25):
        ends = dice.some(0.1, states)
        P[:, ends] = np.eye(states)[ends]
        R[ends] *= dice.pick(0, 1)
    if dice.chance(0.2):  # a tie, or nearly one
        P[-1], R[:, -1] = P[0], R[:, 0] * (1 + dice.pick(0, 0, 1e-3, 1e-4) * dice.whole(-1, 1, states))
    if dice.chance(0.6):
        order, moves = dice.rng.permutation(states), dice.rng.permutation(actions)
        P, R = P[np.ix_(moves, order, order)], R[np.ix_(order, moves)]
    P, R = _stressed(dice, P, R)
    return _restricted(dice, P, R)


def _random_rewards(dice: Dice, *shape: int) -> Floats:
    uniform = dice.rng.random(shape)
    sparse = dice.some(0.1, *shape) * dice.pick(1.0, -1.0, 100.0)
    flat = np.full(shape, dice.pick(0.0, 1.0, 1.0, -1.0))
    by_state = np.repeat(dice.whole(-2, 5, shape[0], 1), shape[1], axis=1)
    whole = dice.whole(-9, 9, *shape)
    return dice.pick(
        uniform, -uniform, 2 * uniform - 1, whole, abs(whole), -1 - abs(whole), sparse, flat, by_state
    )


def _scattered(dice: Dice, states: int, actions: int) -> tuple[Floats, Floats]:
    """Random successors: one, a few or all, and perhaps in parts that never meet."""
    shape = (actions, states, states)
    ranks = dice.rng.random(shape).argsort(axis=2)
    weights = dice.pick(dice.rng.random(shape) + 0.05, dice.whole(1, 3, *shape))
    weights = weights * (ranks < dice.pick(1, 2, 3, states))
    if dice.chance(0.2):
        parts = dice.whole(0, 1, states)
        weights *= parts[:, None] == parts
        weights += np.eye(states) * ~weights.any(axis=2, keepdims=True)
    return weights / weights.sum(axis=2, keepdims=True), _random_rewards(dice, states, actions)


def _moves(dice: Dice, targets: list[np.ndarray], slips: np.ndarray) -> Floats:
    slip, eye = dice.pick(0, 0, 0.1, 0.25), np.eye(len(slips))
    return (1 - slip) * eye[np.array(targets)] + slip * eye[slips]


def _chain(dice: Dice, states: int, actions: int) -> tuple[Floats, Floats]:
    """A prize at the far end, and a pittance for giving up, so that news travels one state at a time."""
    here = np.arange(states)
    back = [dice.pick(here, np.maximum(here - 1, 0), 0 * here) for _ in range(actions - 1)]
    P = _moves(dice, [*back, np.minimum(here + 1, states - 1)], dice.pick(here, np.maximum(here - 1, 0)))
    R = np.zeros((states, actions))
    R[:, :-1] = dice.pick(0, 0.01, 0.01)
    R[-1] = dice.pick(1, 1, 100)
    return P, R - dice.pick(0, 0, R.max())


def _cycle(dice: Dice, states: int, actions: int) -> tuple[Floats, Floats]:
    here = np.arange(states)
    targets = [(here + dice.pick(1, 1, -1, 3)) % states for _ in range(actions)]
    return _moves(dice, targets, (here - 1) % states), _random_rewards(dice, states, actions)


def _grid(dice: Dice, states: int, actions: int) -> tuple[Floats, Floats]:
    """Steps that cost, or are free, until the last cell ends the episode."""
    here, width = np.arange(states), max(1, round(states**0.5))
    steps = [here + (1, width, -1, -width)[action % 4] for action in range(actions)]
    P = _moves(dice, [np.where((to >= 0) & (to < states), to, here) for to in steps], here)
    R = dice.pick(P[:, :, -1].T.copy(), -np.ones((states, actions)), 10 * P[:, :, -1].T - 0.04)
    P[:, -1], R[-1] = here == states - 1, 0
    return P, R


def _stressed(dice: Dice, P: Floats, R: Floats) -> tuple[Floats, Floats]:
    """One numerical difficulty at a time."""
    unit = R / (largest(R) or 1)
    ordinary = ("", "", "", "", "scales", "scales", "scales", "rare_transitions", "rare_transitions")
    match dice.one_of(*ordinary, *(name for name in EXTREME if name in dice.allowed)):
        case "scales":
            R = dice.pick(
                unit * dice.pick(1e-3, 1e-4),
                unit * dice.pick(1e4, 1e6, 1e9),
                np.where(dice.some(0.2, *R.shape), dice.pick(-1e4, -1e6, 1e6), R),
                unit + dice.pick(1e3, -1e3, 1e4),
            )
        case "rare_transitions":
            P, R = _with_trap(dice, P, R, dice.pick(1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8))
        case "tiny_probabilities":
            P, R = _with_trap(dice, P, R, dice.pick(1e-10, 1e-13))
        case "huge_rewards":
            R = dice.pick(unit * 1e18, np.where(dice.some(0.2, *R.shape), -1e16, R))
        case "tiny_rewards":
            R = unit * dice.pick(1e-9, 1e-12)
    return P, R


def _with_trap(dice: Dice, P: Floats, R: Floats, chance: float) -> tuple[Floats, Floats]:
    """Some actions rarely lead to an absorbing state that matters."""
    trap = np.arange(len(R)) == len(R) - 1
    risk = chance * dice.some(0.5, len(P), len(R), 1)
    P = (1 - risk) * P + risk * trap
    P[:, trap] = trap
    R = R * dice.pick(0, 1, 1)
    R[trap] = dice.pick(1, 1000, -1000)
    return P, R


def _restricted(dice: Dice, P: Floats, R: Floats) -> Problem:
    """Bend the model away from what the solver does not support, where chance would seldom avoid it."""
    eye = np.eye(len(R))
    if "stochastic" not in dice.allowed:
        P = eye[P.argmax(axis=2)]
    if "periodic" not in dice.allowed:
        P = 0.75 * P + 0.25 * eye
    if "multichain" not in dice.allowed:
        P = 0.9 * P + 0.1 * eye[-1]
    if "negative_rewards" not in dice.allowed:
        R = abs(R)
    if "positive_rewards" not in dice.allowed:
        R = -abs(R)
    return {"P": P, "R": R + 0.0}
