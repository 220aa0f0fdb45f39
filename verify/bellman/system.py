"""The Bellman equations in integer arithmetic, for the search."""

from dataclasses import dataclass

import numpy as np

from verify.bellman.rewards import exact_rewards
from verify.kernel.arrays import Numbers
from verify.kernel.mdp.process import Process
from verify.kernel.rows import Indices, Objects, Rows, entries_of, over_common_denominator, owners
from verify.rationals import quotients


@dataclass(frozen=True, eq=False)
class System:
    """Row i belongs to `states[i]`, and its backup of x is (constant + sum of weight * x[target]) / scale."""

    states: Indices
    offsets: Indices
    targets: Indices
    weights: Objects
    constants: Objects
    scales: Objects

    @classmethod
    def of_choices(cls, process: Process) -> "System":
        rows, discount, stopped = process.model.transitions, process.discount, process.stopped
        (weights, totals, _), (tops, bottoms) = rows.integers, exact_rewards(process.model)
        if process.reach:
            tops, bottoms = tops * 0, bottoms * 0 + 1
        totals = totals * discount.denominator
        scales = np.lcm(totals, bottoms)
        factors = np.where(stopped, 0, scales // totals * discount.numerator)
        constants = np.where(stopped, scales * int(process.reach), tops * (scales // bottoms))
        weights = weights * factors[owners(rows.offsets)]
        return cls(process.model.owner, rows.offsets, rows.columns, weights, constants, scales)

    def take(self, rows: Indices) -> "System":
        entries, offsets = entries_of(self.offsets, rows)
        by_entry = self.targets[entries], self.weights[entries]
        return System(self.states[rows], offsets, *by_entry, self.constants[rows], self.scales[rows])

    def following(self, policy: Rows | None) -> "System":
        """One row for each state, which mixes its choices as the policy does."""
        if policy is None:
            return self
        used, (shares, totals, _) = self.take(policy.columns), policy.integers
        factors, common = over_common_denominator(shares, used.scales, policy.offsets)
        constants = np.add.reduceat(used.constants * factors, policy.offsets[:-1])
        weights, offsets = used.weights * factors[owners(used.offsets)], used.offsets[policy.offsets]
        return System(np.arange(len(policy)), offsets, used.targets, weights, constants, common * totals)

    def sums(self, x: Objects) -> Objects:
        return np.add.reduceat(self.weights * x[self.targets], self.offsets[:-1])

    def drift(self, x: Numbers) -> Objects:
        """Px - x by row, times the row's scale and x's denominator."""
        return self.sums(x.numerators) - self.scales * x.numerators[self.states]

    def advantage(self, x: Numbers) -> Objects:
        """R + Px - x by row, times the row's scale and x's denominator."""
        return self.drift(x) + self.constants * x.denominator

    def less(self, excess: Objects, x: Numbers, y: Numbers) -> Objects:
        """A positive multiple of excess - y, where `excess` is the drift or advantage of x."""
        return excess * y.denominator - self.scales * y.numerators[self.states] * x.denominator

    def backup(self, x: Numbers) -> Objects:
        return quotients(
            self.sums(x.numerators) + self.constants * x.denominator, self.scales * x.denominator
        )


def leading_signs(levels: list[Objects]) -> Indices:
    """The sign of the first nonzero level in each row."""
    leading = np.zeros(len(levels[0]), dtype=np.int64)
    for level in levels:
        leading = np.where(leading == 0, (level > 0).astype(np.int64) - (level < 0), leading)
    return leading
