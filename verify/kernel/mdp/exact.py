"""Exact totals, by the Bellman equations in integer arithmetic."""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.mdp.graph import attractor
from verify.kernel.mdp.process import Process
from verify.kernel.mdp.solution import Enclosure, Solution, read_choices, reading_evidence
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Indices, Mask, Objects, Rows, entries_of, over_common_denominator, owners


def read_vector(evidence: Fields, name: str, size: int) -> Numbers:
    with reading_evidence():
        x = Numbers.read(evidence[name], name, 1).scaled()
    require(len(x) == size, f"{name} needs an entry for each state")
    return x


def lowest_terms(x: Numbers) -> Numbers:
    """A factor that any numerator shares with the denominator divides `shared`, so each gcd is short."""
    tops, bottom, shared = list(map(fmpz, x.numerators)), fmpz(x.denominator), fmpz(1)
    for top in tops:
        shared = shared * (top or 1) % bottom
    shared = shared.gcd(bottom)
    factors = [int(shared.gcd(top)) if top else x.denominator for top in tops]
    return _numbers(
        [(top // f, x.denominator // f) for top, f in zip(x.numerators, factors, strict=True)], -1
    )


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
        (weights, totals, _), (tops, bottoms) = rows.integers, process.model.exact_rewards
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


quotients = np.frompyfunc(fmpq, 2, 1)


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies a Rational as it is, which spares a slow gcd of thousands of digits."""

    numerator: int
    denominator: int


def as_numbers(rationals: Objects) -> Numbers:
    """From an array of FLINT rationals."""
    return _numbers([(x.p, x.q) for x in rationals.flat], rationals.shape)


def _numbers(pairs: list[tuple[Any, Any]], shape: Any) -> Numbers:
    lowest: list[Any] = [_LowestTerms(int(top), int(bottom)) for top, bottom in pairs]
    entries = np.fromiter(map(Fraction, lowest), dtype=object)
    return Numbers(np.array([nearest_float(x) for x in entries]).reshape(shape), entries.reshape(shape))


def solution(process: Process, evidence: Fields) -> Solution:
    """A fixed point is not enough at discount 1: see "What the kernel checks" in docs/mdp.md."""
    size, missed = process.model.size, process.missed
    x, choices = read_vector(evidence, "values", size), read_choices(process, evidence)
    by_choice = System.of_choices(process)
    system = by_choice.following(process.policy())
    taken = np.arange(size) if choices is None else choices
    above, below = missed, np.zeros(size, dtype=bool)
    if process.until:
        # `read_choices` saw that the policy ends in the goal, and a policy that may not is worth infinity.
        advantage = system.advantage(x) * process.sign
        require((advantage[taken[~missed]] == 0).all(), "the values are not those of the policy")
        require((advantage[process.usable] <= 0).all(), "some action is better than the policy's")
    else:
        gain = read_vector(evidence, "gains", size)
        levels = [system.drift(gain), system.less(system.advantage(x), x, gain)]
        require(all((level[taken] == 0).all() for level in levels), "the values are not those of the policy")
        above, below = gain.numerators > 0, gain.numerators < 0
        busy = (x.numerators != 0) | (system.constants[taken] != 0)
        _require_rest(process, process.followed(choices), above | below, busy)
        if choices is not None:
            potential = read_vector(evidence, "potential", size)
            levels.append(system.less(system.drift(potential), potential, x))
            better = leading_signs(levels) * process.sign > 0
            require(not better.any(), "some action is better than the policy's")

    def q() -> Enclosure:
        return spread_infinite(process, Enclosure.around(as_numbers(by_choice.backup(x))), above, below)

    values = Enclosure.around(lowest_terms(x)).with_infinite(above, below)
    return Solution(values, choices, q, exact=True)


def leading_signs(levels: list[Objects]) -> Indices:
    """The sign of the first nonzero level in each row."""
    leading = np.zeros(len(levels[0]), dtype=np.int64)
    for level in levels:
        leading = np.where(leading == 0, (level > 0).astype(np.int64) - (level < 0), leading)
    return leading


def _require_rest(process: Process, followed: Mask, infinite: Mask, busy: Mask) -> None:
    """From each finite state the policy must come to the goal, or to where all pays 0 and is worth 0."""
    model = process.model
    escapes = followed & ~infinite[model.owner] & model.transitions.any(infinite)
    require(not escapes.any(), "the policy leads from a finite value to an infinite one")
    resting = process.goal | ~attractor(model, busy | infinite, followed)[0]
    require((infinite | attractor(model, resting, followed)[0]).all(), "the policy never comes to rest")


def spread_infinite(process: Process, q: Enclosure, above: Mask, below: Mask) -> Enclosure:
    """A choice that may lead to an infinite value has that q-value."""
    model = process.model
    up, down = (model.transitions.any(side) & ~process.stopped for side in (above, below))
    for choice in np.flatnonzero(up & down)[:1]:
        place = f"state {model.state_name(model.owner[choice])}, action {model.action_name(choice)}"
        raise InputError(f"the q-value of {place} is undefined: it may lead to both inf and -inf")
    return q.with_infinite(up, down)
