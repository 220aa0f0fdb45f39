"""The expected reward of each choice, as the searches compute with it."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from verify.kernel.mdp.model import Model
from verify.kernel.rows import Floats, Objects, frozen, over_common_denominator, ratios

_T = TypeVar("_T")


def _kept(function: Callable[[Model], _T]) -> Callable[[Model], _T]:
    """Worked out once for each model, and freed with it."""
    known: WeakKeyDictionary[Model, _T] = WeakKeyDictionary()

    @wraps(function)
    def kept(model: Model) -> _T:
        if model not in known:
            known[model] = function(model)
        return known[model]

    return kept


@_kept
def float_rewards(model: Model) -> tuple[Floats, Floats]:
    """The expected reward of each choice, and a bound on its error beyond one rounding."""
    if not model.per_transition:
        return model.rewards.floats, np.zeros(1)
    rows = model.transitions
    with np.errstate(all="ignore"):
        means = np.add.reduceat(rows.weights.floats * model.rewards.floats, rows.offsets[:-1]) / rows.totals
        errors = rows.rounding * np.maximum.reduceat(np.abs(model.rewards.floats), rows.offsets[:-1])
    return frozen(means), frozen(errors)


@_kept
def exact_rewards(model: Model) -> tuple[Objects, Objects]:
    """The numerator and denominator of each choice's expected reward."""
    tops, bottoms = ratios(model.rewards)
    if model.per_transition:
        offsets, (weights, totals, _) = model.transitions.offsets, model.transitions.integers
        tops, common = over_common_denominator(tops, bottoms, offsets)
        tops, bottoms = np.add.reduceat(weights * tops, offsets[:-1]), common * totals
    return frozen(tops), frozen(bottoms)
