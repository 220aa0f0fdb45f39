"""Bounds and models that were rounded to floats, so that the exact answer may not be the one meant."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Action
from verify.kernel.numbers import exact, nearest_float
from verify.kernel.rows import Floats, Mask
from verify.kernel.variance.episodes import Episodes
from verify.mdp.precision import clipped, rounding_of
from verify.mdp.residues import residues, typical_reward, without_residues

ADVICE = 'Give the bounds and the model as exact numbers, such as "2/9" in quotes.'
_MAX_TOTALS = 10**7
_TYPED = 10**12  # a longer denominator comes from an exact result, and not from a person


@dataclass(frozen=True)
class Rounding:
    """How far the model's probabilities and rewards may be from those meant, and a typical reward."""

    of_probabilities: Fraction = Fraction(0)
    of_rewards: Fraction = Fraction(0)
    reward: Fraction = Fraction(0)
    of_residues: Fraction = Fraction(0)  # the variance that outcomes may add whose probability should be 0

    @classmethod
    def of(cls, episodes: Episodes) -> "Rounding":
        """A rounded discount changes the rewards that it weighs."""
        model, weights = episodes.model, episodes.model.transitions.weights
        of_rewards = max(
            rounding_of(model.rewards), rounding_of(Numbers.read([episodes.discount], "discount"))
        )
        stray = weights.floats[residues(weights)].sum() * episodes.horizon
        spread = 2 * episodes.horizon * exact(clipped(model.rewards.floats).max())
        typical = exact(float(f"{typical_reward(model):.1g}"))
        return cls(rounding_of(weights), of_rewards, typical, exact(stray) * spread**2)

    def mean_slack(self, mean: Any) -> Fraction:
        if mean is None:
            return Fraction(0)
        size, is_residue = abs(exact(mean)), _own(mean) and residues(Numbers.read([mean], "the mean"))[0]
        return (size if is_residue else _own(mean) * size) + self._of_model(mean) * max(size, self.reward)

    def variance_slack(self, variance: Any) -> Fraction:
        """A variance of 0 does not depend on the sizes of the probabilities."""
        relative = (_own(variance) + self._of_model(variance)) * abs(exact(variance))
        return relative + ((self.of_rewards * self.reward) ** 2 + self.of_residues) * _is_typed(variance)

    @np.errstate(all="ignore")
    def hides_total(self, episodes: Episodes, totals: Sequence[Fraction]) -> bool:
        """Whether some return besides these `totals` can be made certain but for rounding."""
        if not (self.of_rewards or self.of_residues):
            return False
        table, discount = without_residues(episodes.model).table, nearest_float(episodes.discount)
        layers = [{episodes.start}]
        for _ in range(episodes.horizon):
            layers.append(
                {after for state in layers[-1] for action in table[state] for _, after, _ in action}
            )
        forced, work = dict.fromkeys(layers.pop(), np.zeros(1)), 0
        for states in reversed(layers):
            forced = {
                state: self._distinct(
                    [self._common(action, forced, discount) for action in table[state] if action]
                )
                for state in states
            }
            if not (count := sum(map(len, forced.values()))) or (work := work + count) > _MAX_TOTALS:
                return bool(count)
        return not self._near(forced[episodes.start], np.array(list(map(nearest_float, totals)))).all()

    def _common(self, action: Action, later: dict[int, Floats], discount: float) -> Floats:
        sums = (nearest_float(reward) + discount * later[after] for _, after, reward in action)
        return reduce(lambda kept, others: kept[self._near(kept, others)], sums)

    def _distinct(self, parts: list[Floats]) -> Floats:
        """Sorted, and without those that differ only as sums in floats do."""
        totals = np.unique(np.concatenate(parts))
        return totals[np.diff(totals, prepend=-np.inf) > self._width(totals) / 100]

    def _near(self, totals: Floats, rising: Floats) -> Mask:
        width = self._width(totals)
        return np.searchsorted(rising, totals - width) < np.searchsorted(rising, totals + width, side="right")

    def _width(self, totals: Floats) -> Floats:
        return max(float(self.of_rewards), 1e-12) * np.maximum(abs(totals), float(self.reward))

    def _of_model(self, bound: Any) -> Fraction:
        return max(self.of_probabilities, self.of_rewards) * _is_typed(bound)


def _own(bound: Any) -> Fraction:
    is_float = isinstance(bound, float | np.floating)
    return rounding_of(Numbers.read(np.array([bound]), "the bound")) if is_float else Fraction(0)


def _is_typed(bound: Any) -> bool:
    return exact(bound).denominator <= _TYPED
