"""Bounds and models that were rounded to floats, so that the exact answer may not be the one meant."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import exact
from verify.mdp.precision import rounding_of

ADVICE = 'Give the bounds and the model as exact numbers, such as "2/9" in quotes.'
_TYPED = 10**12  # a longer denominator comes from an exact result, and not from a person


@dataclass(frozen=True)
class Rounding:
    """How far the model's probabilities and rewards may be from those meant, and a typical reward."""

    of_probabilities: Fraction = Fraction(0)
    of_rewards: Fraction = Fraction(0)
    reward: Fraction = Fraction(0)

    @classmethod
    def of(cls, tables: Model) -> "Rounding":
        sizes = np.abs(tables.rewards.floats)
        sizes = sizes[(sizes > 0) & (sizes < np.inf)]
        typical = exact(float(f"{np.median(sizes):.1g}")) if sizes.size else Fraction(0)
        return cls(rounding_of(tables.transitions.weights), rounding_of(tables.rewards), typical)

    def mean_slack(self, mean: Any) -> Fraction:
        if mean is None:
            return Fraction(0)
        return _own(mean) * abs(exact(mean)) + self._of_model(mean) * max(abs(exact(mean)), self.reward)

    def variance_slack(self, variance: Any) -> Fraction:
        """A variance of 0 does not depend on the sizes of the probabilities."""
        relative = (_own(variance) + self._of_model(variance)) * abs(exact(variance))
        return relative + (self.of_rewards * self.reward) ** 2 * _is_typed(variance)

    def _of_model(self, bound: Any) -> Fraction:
        return max(self.of_probabilities, self.of_rewards) * _is_typed(bound)


def _own(bound: Any) -> Fraction:
    is_float = isinstance(bound, float | np.floating)
    return rounding_of(Numbers.read(np.array([bound]), "the bound")) if is_float else Fraction(0)


def _is_typed(bound: Any) -> bool:
    return exact(bound).denominator <= _TYPED
