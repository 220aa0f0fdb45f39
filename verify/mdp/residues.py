"""Models in floats that are next to the one meant, where so small a change moves the answer far."""

from collections.abc import Iterator

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import exact
from verify.kernel.rows import Mask
from verify.mdp.precision import DOUBLE, SINGLE, clipped, rounding_of, unit_of

RESIDUES = "The model has entries that look like what floats leave of a 0, such as 1 - 0.7 - 0.3"


def residues(numbers: Numbers, scale: float = 1) -> Mask:
    """A difference of nearly equal floats is tiny and has few bits, which a rare event's chance has not."""
    unit, sizes = unit_of(None, numbers), np.abs(numbers.floats)
    found = (sizes > DOUBLE / 2**16) & (sizes <= 4 * unit * scale)
    for entry in np.flatnonzero(found):
        size = np.float32(sizes[entry]) if unit == SINGLE else sizes[entry]
        found[entry] = np.frexp(size)[0] * 2**8 % 1 == 0 and abs(numbers[entry]) == exact(size)
    return found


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
    kept, unpaid = ~residues(rows.weights), reward_residues(model)
    if kept.all() and not unpaid.any():
        return model
    offsets = np.concatenate([[0], np.cumsum(kept)])[rows.offsets]
    if not np.diff(offsets).all():  # a row of tiny weights, which `normalize` has let pass
        return model
    rationals = None if rewards.rationals is None else rewards.rationals * (~unpaid).astype(object)
    rewards = Numbers(np.where(unpaid, 0, rewards.floats), rationals, rewards.rounding)
    changes = {
        "transitions": {
            "offsets": offsets,
            "columns": rows.columns[kept],
            "weights": rows.weights.take(kept),
        },
        "rewards": rewards.take(kept) if model.per_transition else rewards,
    }
    return Model({**model.to_json(), **changes})


def nearby_models(model: Model, sign: int, has_infinity: bool) -> Iterator[tuple[str, Model]]:
    """What the user may have meant, each with a note for an answer that passes there."""
    if (clean := without_residues(model)) is not model:
        yield f"{RESIDUES}, and with 0 for them the answer does not fail. Round the model's numbers.", clean
    if has_infinity and (error := float(rounding_of(clean.rewards))):
        # Rewards that should cancel around a cycle may add up to a little, which it pays forever.
        paid = clean.rewards.floats
        worse = Numbers(paid - sign * error / 4 * abs(paid), None, clean.rewards.rounding)
        note = "The total is infinite only by the rounding of rewards that cancel around a cycle."
        if np.isfinite(worse.floats).all():
            yield f"{note} Give them as exact numbers.", Model({**clean.to_json(), "rewards": worse})
