"""Which states lead to which. These questions depend only on the transitions that are possible."""

import numpy as np

from verify.kernel.mdp.model import Model
from verify.kernel.rows import Indices, Mask, owners


def attractor(model: Model, goal: Mask, allowed: Mask, *, every: bool = False) -> tuple[Mask, Indices]:
    """The states from which some policy (or `every` one) of allowed choices may reach the goal.

    Also gives, for each such state outside the goal, a choice that may lead closer, and -1 elsewhere.
    """
    rows = model.transitions
    sources = owners(rows.offsets)
    kept = (allowed & ~goal[model.owner])[sources]
    targets = rows.columns[kept]
    incoming = sources[kept][np.argsort(targets, kind="stable")].tolist()
    first = [0, *np.cumsum(np.bincount(targets, minlength=model.size)).tolist()]
    missing = np.bincount(model.owner[allowed], minlength=model.size).tolist() if every else [1] * model.size
    owner, seen, closer = model.owner.tolist(), bytearray(len(rows)), [-1] * model.size
    queue = np.flatnonzero(goal).tolist()
    for target in queue:
        for choice in incoming[first[target] : first[target + 1]]:
            if not seen[choice]:
                seen[choice], state = True, owner[choice]
                missing[state] -= 1
                if missing[state] == 0:
                    closer[state] = choice
                    queue.append(state)
    choices = np.array(closer)
    return goal | (choices >= 0), choices


def may_miss(model: Model, goal: Mask, allowed: Mask, *, choosing: bool = False) -> Mask:
    """Where the goal may be missed: by mixing all the allowed choices, or by `choosing` among them."""
    avoiding = ~attractor(model, goal, allowed, every=choosing)[0]
    return attractor(model, avoiding, allowed & ~goal[model.owner])[0] if avoiding.any() else avoiding


def cannot_ensure(model: Model, goal: Mask) -> Mask:
    """Where no policy reaches the goal with probability 1."""
    lost = np.zeros(model.size, dtype=bool)
    while True:
        stranded = ~attractor(model, goal, ~model.transitions.any(lost))[0]
        if not (stranded & ~lost).any():
            return lost
        lost = attractor(model, lost | stranded, ~goal[model.owner], every=True)[0]


def cannot_stop_paying(model: Model, free: Mask) -> Mask:
    """Where every policy may take choices that are not free infinitely often."""
    paying = ~np.logical_or.reduceat(free, model.offsets[:-1])
    return cannot_ensure(model, ~attractor(model, paying, free, every=True)[0])


def paid_forever(model: Model, followed: Mask) -> Indices:
    """The sign of a policy's total in states from which it is infinite, and 0 in the others.

    Where the policy cannot stop paying, each closed class pays. If both signs occur there, none is named.
    """
    gains, losses = (np.logical_or.reduceat(model.pays(s) & followed, model.offsets[:-1]) for s in (1, -1))
    endless = ~attractor(model, ~attractor(model, gains | losses, followed)[0], followed)[0]
    if gains[endless].any() == losses[endless].any():
        return np.zeros(model.size, dtype=np.int64)
    return (1 if gains[endless].any() else -1) * attractor(model, endless, followed)[0]
