"""Models in floats that are next to the one meant, where so small a change moves the answer far."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.allowances import Tolerance
from verify.bellman.question import Question
from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import exact
from verify.kernel.rows import Mask, Rows
from verify.mdp.options import Problem
from verify.mdp.precision import DOUBLE, clipped, rounding_of, unit_of
from verify.mdp.tolerances import RTOL, Request

_LOOK = "has entries that look like what floats leave of a 0, such as 1 - 0.7 - 0.3"
RESIDUES = f"The model {_LOOK}"
_ADVICE = "Set them to 0 or, if they are meant, give them as fractions or with few digits, such as 5.55e-17."


def residues(numbers: Numbers, scale: float = 1) -> Mask:
    """A difference of nearly equal floats is tiny and has few bits, which a rare event's chance has not."""
    sizes = np.abs(numbers.floats)
    found = (sizes > DOUBLE / 2**16) & (sizes < 4.001 * unit_of(None, numbers) * scale)
    entries = np.flatnonzero(found)
    distinct, firsts, places = np.unique(sizes[entries], return_index=True, return_inverse=True)
    digits, exponents = np.frexp(distinct)
    short = np.ldexp(np.round(digits * 2**8), exponents - 8)
    matches = np.abs(short - distinct) < 1e-5 * distinct
    for n in np.flatnonzero(matches):
        matches[n] = _is_print_of(abs(numbers[entries[firsts[n]]]), float(short[n]))
    found[entries] = matches[places]
    return found


def _is_print_of(number: Fraction, x: float) -> bool:
    """Programs print from 6 digits to 19. Whoever gives the exact binary fraction means it."""
    prints = (repr(x), *(f"{x:.{decimals}e}" for decimals in range(5, 19)))
    return number != Fraction(x) and number in map(Fraction, prints)


def _leaks(rows: Rows) -> Mask:
    """A residue stands apart in its row. The end of a tail, as of a binomial law, does not."""
    found = residues(rows.weights)
    if not found.any():
        return found
    sizes = rows.weights.floats
    in_tail = ~found & (sizes > DOUBLE / 2**16) & (sizes < 2**8 * unit_of(None, rows.weights))
    return found & ~np.repeat(np.logical_or.reduceat(in_tail, rows.offsets[:-1]), np.diff(rows.offsets))


def reward_residues(model: Model) -> Mask:
    return residues(model.rewards, float(np.clip(abs(model.rewards.floats).max(), 1, 1e6)))


def typical_reward(model: Model) -> float:
    """The median size of a reward that is paid. Residues alone were left by numbers of about 1."""
    left = reward_residues(model)
    sizes = clipped(model.rewards.floats[(model.rewards.floats != 0) & ~left])
    return float(np.median(sizes)) if sizes.size else float(left.any())


def without_residues(model: Model) -> Model:
    """With 0 in their place, or the model itself if it has none."""
    rows, rewards = model.transitions, model.rewards
    kept, unpaid = ~_leaks(rows), reward_residues(model)
    if kept.all() and not unpaid.any():
        return model
    if (transitions := _only(rows, kept)) is None:
        return model
    rationals = None if rewards.rationals is None else rewards.rationals * (~unpaid).astype(object)
    rewards = Numbers(np.where(unpaid, 0, rewards.floats), rationals, rewards.rounding)
    changes = {"transitions": transitions, "rewards": rewards.take(kept) if model.per_transition else rewards}
    return Model({**model.to_json(), **changes})


def _only(rows: Rows, kept: Mask) -> Problem | None:
    """None if that would empty a row of tiny weights, which `normalize` has let pass."""
    offsets = np.concatenate([[0], np.cumsum(kept)])[rows.offsets]
    fields = {"offsets": offsets, "columns": rows.columns[kept], "weights": rows.weights.take(kept)}
    return fields if np.diff(offsets).all() else None


def nearby(question: Question, values: Any, problem: Problem) -> Iterator[tuple[str, Problem]]:
    """Changes to the problem that the user may have meant, each with a note for another verdict there."""
    yield from ((note, {"model": model}) for note, model in _nearby_models(question, values))
    for policy in problem.get("policy", ()) if question.is_total else ():
        if (leaks := _leaks(policy)).any() and (clean := _only(policy, ~leaks)):
            note = f"The policy {_LOOK}, and the answer hangs on them. {_ADVICE}"
            yield note, {"policy": [Rows(clean, "policy", policy.width)]}


def _nearby_models(question: Question, values: Any) -> Iterator[tuple[str, Model]]:
    if (clean := without_residues(question.model)) is not question.model:
        yield f"{RESIDUES}, and the answer hangs on them. {_ADVICE}", clean
    paid = clean.rewards.floats
    if not (question.is_total and not question.until and paid.min() < 0 < paid.max()):
        return
    # Rewards that should cancel around a cycle, or in a fair bet, may add up to a little, paid forever.
    numbers = (clean.rewards, clean.transitions.weights) if _has_infinity(values) else ()
    error = float(max(map(rounding_of, numbers), default=0))
    note = "The total is infinite only by the rounding of rewards that cancel on average."
    for sign in (-1, 1) if error else ():
        moved = Numbers(paid + sign * error / 4 * abs(paid), None, clean.rewards.rounding)
        if np.isfinite(moved.floats).all():
            yield f"{note} Give the model in exact numbers.", Model({**clean.to_json(), "rewards": moved})


def _has_infinity(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return bool(np.isinf(values).any())
    return any(isinstance(x, float) and np.isinf(x) for x in values)


def with_slack(request: Request, question: Question) -> Request:
    """Allows for a residue that moves a value by no more than any rounding does, even in an exact answer."""
    atol = 2**8 * request.unit * (1 if question.reach else typical_reward(question.model))
    given = Tolerance(max(request.given.rtol, exact(RTOL)), max(request.given.atol, exact(atol)))
    return replace(request, given=given, has_atol=True)
