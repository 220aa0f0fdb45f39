"""What evidence shows of the values at discount 1. "Totals" in docs/mdp.md gives the arguments."""

from typing import NamedTuple

import numpy as np

from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, reading_evidence, require
from verify.kernel.mdp.conditions import Arrays, backup, levels, model_arrays, no_better, var
from verify.kernel.mdp.graph import attractor, may_miss
from verify.kernel.mdp.process import Process
from verify.kernel.rows import Floats, Indices, Mask
from verify.kernel.symbolic.terms import Term

_ESCAPES = "the policy leads from a finite value to an infinite one"
_UNEQUAL = "the values are not those of the policy"
_BETTER = "some action is better than the policy's"


class Bracket(NamedTuple):
    """Each entry is from `lower` to `upper`, unless `infinite` has its sign."""

    lower: Numbers
    upper: Numbers
    infinite: Indices

    @property
    def is_exact(self) -> bool:
        return self.lower is self.upper


def read_vector(evidence: Fields, name: str, size: int) -> Numbers:
    with reading_evidence():
        x = Numbers.read(evidence[name], name, 1)
    require(len(x) == size, f"{name} needs an entry for each state")
    return x


def read_choices(process: Process, evidence: Fields) -> Indices | None:
    """The proposed policy, as one choice for each state. There is none if a policy is given."""
    if process.policies:
        return None
    model = process.model
    with reading_evidence():
        choices = indices(evidence["choices"], "choices", len(model.actions))
    require(np.array_equal(model.owner[choices], np.arange(model.size)), "each state needs its own choice")
    return choices


def claimed(process: Process, evidence: Fields) -> Bracket:
    """What the evidence says of the values, before it is checked."""
    size = process.model.size
    with reading_evidence():
        is_exact = {"rational": True, "float": False}[evidence["arithmetic"]]
    if not is_exact:
        lower, upper = (Numbers(read_vector(evidence, name, size).floats) for name in ("lower", "upper"))
        return Bracket(lower, upper, process.infinite)
    h = read_vector(evidence, "values", size).scaled()
    gains = process.infinite if process.until else np.sign(read_vector(evidence, "gains", size).numerators)
    return Bracket(h, h, gains.astype(np.int64))


def established(process: Process, evidence: Fields) -> Bracket:
    """It holds the true values, and those of the proposed policy."""
    values, choices = claimed(process, evidence), read_choices(process, evidence)
    model, followed = process.model, process.followed(choices)
    infinite = values.infinite != 0
    if process.until and choices is not None:
        missed = may_miss(model, process.goal, followed)
        require(np.array_equal(missed, infinite), "the policy misses the goal from the wrong states")
    taken = np.arange(model.size) if choices is None else choices
    if not values.is_exact:
        _require_bounds(process, values, taken[~infinite])
    elif process.until:
        _require_fixed_point(process, values.lower, taken[~infinite])
    else:
        _require_rest(process, followed, infinite, values.lower.numerators != 0)
        _require_levels(process, evidence, values.lower, taken)
    return values


def _holds(process: Process, arrays: Arrays, formula: Term, rows: Indices) -> bool:
    """In these rows of the Bellman equation."""
    at = {"s": rows} if process.policies else {"s": process.model.owner[rows], "c": rows}
    return bool(arrays.holds(formula, **at).all())


def _require_fixed_point(process: Process, h: Numbers, taken: Indices) -> None:
    """The policy ends in the goal, and one that may not is worth infinity."""
    arrays, sides = Arrays(model_arrays(process) | {"h": h}), (backup(process, "h"), var("h", "s"))
    require(_holds(process, arrays, ("==", *sides), taken), _UNEQUAL)
    others = np.setdiff1d(np.flatnonzero(process.usable), taken, assume_unique=True)
    require(_holds(process, arrays, no_better(process.sign, [sides]), others), _BETTER)


def _require_levels(process: Process, evidence: Fields, h: Numbers, taken: Indices) -> None:
    names = {"g": "gains"} if process.policies else {"g": "gains", "w": "potential"}
    vectors = {key: read_vector(evidence, name, len(h)).scaled() for key, name in names.items()}
    arrays = Arrays(model_arrays(process) | vectors | {"h": h})
    sides = levels(process)[0 if vectors["g"].numerators.any() else 1 :]  # A gain of 0 meets its equation.
    require(all(_holds(process, arrays, ("==", *pair), taken) for pair in sides[:-1]), _UNEQUAL)
    if not process.policies:
        others = np.delete(np.arange(len(process.model.actions)), taken)
        for rows, open_sides in ((taken, sides[-1:]), (others, sides)):
            require(_holds(process, arrays, no_better(process.sign, open_sides), rows), _BETTER)


def _require_rest(process: Process, followed: Mask, infinite: Mask, nonzero: Mask) -> None:
    """From each finite state the policy must come to the goal, or to where all is worth 0, and so pays 0."""
    model = process.model
    require(not (followed & ~infinite[model.owner] & model.transitions.any(infinite)).any(), _ESCAPES)
    resting = process.goal | ~attractor(model, nonzero | infinite, followed)[0]
    require((infinite | attractor(model, resting, followed)[0]).all(), "the policy never comes to rest")


def _require_bounds(process: Process, values: Bracket, taken: Indices) -> None:
    """No policy passes the one bound, and the proposed policy does not fall short of the other."""
    require(process.usable[taken].all(), _ESCAPES)
    arrays = Arrays(model_arrays(process) | {"lower": values.lower, "upper": values.upper})
    for side, name, bound in ((1, "upper", values.upper), (-1, "lower", values.lower)):
        rows = np.flatnonzero(process.usable) if side == process.sign else taken
        strict = ("<" if side > 0 else ">", backup(process, name), var(name, "s"))
        rows = rows[_may_cross(process, bound.floats, side)[rows]]
        require(_holds(process, arrays, strict, rows), "a backup crosses the bounds")


def _may_cross(process: Process, bound: Floats, side: int) -> Mask:
    """The rows whose backup must be strictly inside an upper bound U (side 1) or a lower one (side -1).

    The others have R <= 0, U[t] <= U[s] at each successor t, and U[s] >= 0, in case the process stays.
    """
    model, rows = process.model, process.model.transitions
    level = side * bound[model.owner]
    rises = np.maximum.reduceat(side * bound[rows.columns], rows.offsets[:-1]) > level
    crosses = (model.pays(side) & (not process.reach)) | rises | ((level < 0) & (not process.until))
    crosses = np.where(process.stopped, level < side * process.reach, crosses)
    return process.policies[0].any(crosses) if process.policies else crosses


def infinite_choices(process: Process, infinite: Indices) -> Indices:
    """A choice that may lead to an infinite value has that q-value."""
    model = process.model
    up, down = (model.transitions.any(infinite == sign) & ~process.stopped for sign in (1, -1))
    for choice in np.flatnonzero(up & down)[:1]:
        place = f"state {model.state_name(model.owner[choice])}, action {model.action_name(choice)}"
        raise InputError(f"the q-value of {place} is undefined: it may lead to both inf and -inf")
    return 1 * up - down
