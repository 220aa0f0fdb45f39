"""Policies of each class, and the exact distribution of the return that one earns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from flint import fmpq, fmpz

from verify.kernel.arrays import listed
from verify.kernel.certificate import to_json
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Action
from verify.kernel.numbers import brief, exact, fraction, integer, rational
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.episodes import Episodes, common_multiple

# What a policy may see beside the time and the state: nothing, the reward so far, or everything.
CLASSES = ("markov", "reward-aware", "history")

MAX_STEPS = 3_000_000

# An action, or a probability for each of the state's actions.
Choice = int | tuple[Fraction, ...]


@dataclass(frozen=True, init=False)
class Policy:
    """`rules` maps what the policy sees to a choice. A state with only action 0 needs no rule.

    A "markov" policy sees (time, state). A "reward-aware" one sees (time, state, total), the total being
    the discounted reward so far. A "history" one sees (time, state, memory). Its memory is a whole number
    that starts at 0, and `updates[time, state, memory, action]` gives the next memory for each of the
    action's outcomes; without an entry the memory stays. Numbering the histories gives every such policy.

    >>> Policy("markov", {(0, 0): ["1/2", "1/2"]}).randomized
    True
    """

    sees: str
    rules: Mapping[tuple[Any, ...], Choice]
    updates: Mapping[tuple[Any, ...], tuple[int, ...]]

    def __init__(self, sees: str, rules: Any, updates: Any = ()) -> None:
        require_class(sees)
        fields = ("time", "state", *{"markov": (), "reward-aware": ("total",), "history": ("memory",)}[sees])
        choices = {key: _choice(value, key) for key, value in _rows(rules, fields)}
        memories = {
            key: tuple(integer(memory, "a memory") for memory in listed(value, "the next memories"))
            for key, value in _rows(updates, (*fields, "action"))
        }
        if memories and sees != "history":
            raise InputError(f"a {sees} policy has no memory to update")
        vars(self).update(sees=sees, rules=MappingProxyType(choices), updates=MappingProxyType(memories))

    @classmethod
    def read(cls, data: Any) -> "Policy":
        """A policy, or its JSON form, in which a table is a list of rows: the key, then the value."""
        if isinstance(data, Policy):
            return data
        if not isinstance(data, Mapping) or set(data) - {"updates"} != {"sees", "rules"}:
            raise InputError("a policy has the fields sees and rules, and may have updates")
        return cls(**data)

    def to_json(self) -> dict[str, Any]:
        tables = {"rules": self.rules, **({"updates": self.updates} if self.updates else {})}
        rows = {name: [(*key, x) for key, x in table.items()] for name, table in tables.items()}
        return to_json({"sees": self.sees, **rows})

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.sees, dict(self.rules), dict(self.updates))

    @property
    def randomized(self) -> bool:
        return any(isinstance(choice, tuple) and 1 not in choice for choice in self.rules.values())

    def __str__(self) -> str:
        return f"{class_name(self.sees, self.randomized)} policy with {len(self.rules):,} rule(s)"

    def key(self, time: int, state: int, total: Fraction, memory: int) -> tuple[Any, ...]:
        """What the policy sees."""
        if self.sees == "markov":
            return time, state
        return time, state, (memory if self.sees == "history" else total)

    def mixture(
        self, key: tuple[Any, ...], offered: tuple[Action, ...]
    ) -> Sequence[tuple[int, Fraction | int]]:
        """The actions that may be played on seeing `key`, each with its probability."""
        choice = self.rules.get(key)
        if choice is None and any(offered[1:]):
            raise InputError(f"the policy reaches {_shown(key)} and has no rule there")
        law = [(a, p) for a, p in enumerate(choice) if p] if isinstance(choice, tuple) else [(choice or 0, 1)]
        too_short = isinstance(choice, tuple) and any(offered[len(choice) :])
        if too_short or not all(action < len(offered) and offered[action] for action, _ in law):
            raise InputError(f"the rule at {_shown(key)} does not fit the actions of that state")
        return law


@dataclass(frozen=True)
class Returns:
    """`distribution` maps each possible return, in increasing order, to its positive probability."""

    distribution: dict[Fraction, Fraction]
    mean: Fraction
    variance: Fraction


def returns(episodes: Episodes, policy: Policy) -> Returns:
    """Push the probability of each (state, total, memory) forward to the horizon."""
    budget = Budget("the distribution of the return", MAX_STEPS)
    unit = episodes.reward_denominator()
    layer = {(episodes.start, 0, 0): fmpq(1)}
    for time in range(episodes.horizon):
        moves = _Moves(episodes, policy, time, unit)
        following: dict[tuple[int, int, int], fmpq] = defaultdict(fmpq)
        for (state, total, memory), mass in layer.items():
            outcomes = moves(state, total, memory)
            budget.spend(len(outcomes) * (1 + (mass.height_bits() + total.bit_length()) // 512))
            for p, successor, reward, remembered in outcomes:
                following[successor, total + reward, remembered] += mass * p
        layer = following
    masses: dict[int, fmpq] = defaultdict(fmpq)
    for (_, total, _), mass in layer.items():
        masses[total] += mass
    mean = sum(p * total for total, p in masses.items()) / unit
    second = sum(p * total**2 for total, p in masses.items()) / unit**2
    distribution = {Fraction(total, unit): fraction(masses[total]) for total in sorted(masses)}
    return Returns(distribution, fraction(mean), fraction(second - mean**2))


def moments(episodes: Episodes, policy: Policy) -> tuple[fmpq, fmpq]:
    """E W and E W^2. Unlike `returns`, this tells totals apart only where the policy does."""
    if policy.sees == "reward-aware":
        earned = returns(episodes, policy)
        return rational(earned.mean), rational(earned.variance + earned.mean**2)
    budget = Budget("evaluating the policy", MAX_STEPS)
    unit, scale = episodes.reward_denominator(), fmpz(1)
    # The probability of (state, memory), and the total's two moments on that event, each times `scale`.
    layer = {(episodes.start, 0): [fmpz(1), fmpz(0), fmpz(0)]}
    for time in range(episodes.horizon):
        moves = _Moves(episodes, policy, time, unit)
        rows = [moves(state, 0, memory) for state, memory in layer]
        common = fmpz(common_multiple({int(p.q) for row in rows for p, *_ in row}, "probabilities"))
        scale *= common
        budget.spend(
            sum(map(len, rows)) * (1 + scale.bit_length() // 4096) * (1 + common.bit_length() // 512)
        )
        following: dict[tuple[int, int], list[fmpz]] = defaultdict(lambda: [fmpz(0)] * 3)
        for row, (mass, first, second) in zip(rows, layer.values(), strict=True):
            for p, successor, reward, remembered in row:
                weight, shifted = p.p * (common // p.q), first + reward * mass
                sums = following[successor, remembered]
                sums[0] += weight * mass
                sums[1] += weight * shifted
                sums[2] += weight * (second + reward * (first + shifted))
        layer = following
    _, first, second = map(sum, zip(*layer.values(), strict=True))
    return fmpq(first, scale * unit), fmpq(second, scale * unit**2)


class _Moves:
    """One step of a policy, as (probability, successor, discounted reward * unit, next memory)."""

    def __init__(self, episodes: Episodes, policy: Policy, time: int, unit: int) -> None:
        self.episodes, self.policy, self.time, self.unit = episodes, policy, time, unit
        self.rate = rational(episodes.discount) ** time * unit
        self.converted: dict[tuple[int, int], list[tuple[fmpq, int, int]]] = {}

    def __call__(self, state: int, total: int, memory: int) -> list[tuple[fmpq, int, int, int]]:
        key = self.policy.key(self.time, state, Fraction(total, self.unit), memory)
        moves = []
        for action, chance in self.policy.mixture(key, self.episodes.actions[state]):
            outcomes = self._outcomes(state, action)
            memories = self.policy.updates.get((self.time, state, memory, action), (memory,) * len(outcomes))
            if len(memories) != len(outcomes):
                raise InputError(f"the update at {_shown(key)} needs a memory for each outcome")
            for (p, successor, reward), remembered in zip(outcomes, memories, strict=True):
                moves.append((p if chance == 1 else p * rational(chance), successor, reward, remembered))
        return moves

    def _outcomes(self, state: int, action: int) -> list[tuple[fmpq, int, int]]:
        if (state, action) not in self.converted:
            outcomes = self.episodes.actions[state][action]
            self.converted[state, action] = [
                (rational(p), s, int((rational(r) * self.rate).p)) for p, s, r in outcomes
            ]
        return self.converted[state, action]


def require_class(sees: Any, randomized: Any = False) -> None:
    if not isinstance(sees, str) or sees not in CLASSES:
        raise InputError(f"policies must be one of {', '.join(CLASSES)}, not {str(sees)[:40]!r}")
    if not isinstance(randomized, bool):
        raise InputError("randomized must be true or false")


def class_name(sees: str, randomized: bool) -> str:
    kind = {"markov": "Markov", "reward-aware": "reward-aware", "history": "history-dependent"}[sees]
    return f"{'randomized' if randomized else 'deterministic'} {kind}"


def _rows(table: Any, fields: tuple[str, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(table, Mapping):
        table = [(*listed(key, "a policy's key"), value) for key, value in table.items()]
    if not isinstance(table, list | tuple):
        raise InputError("a policy's table must be a mapping or a list of rows")
    keys = set()
    for row in table:
        *parts, value = listed(row, f"a policy's row ({', '.join(fields)}, value)", len(fields) + 1)
        named = zip(parts, fields, strict=True)
        key = tuple(
            (exact if name == "total" else integer)(part, f"a policy's {name}") for part, name in named
        )
        if key in keys:
            raise InputError(f"the policy has two rows for {_shown(key)}")
        keys.add(key)
        yield key, value


def _choice(value: Any, key: tuple[Any, ...]) -> Choice:
    if not isinstance(value, list | tuple) and not getattr(value, "ndim", 0):
        return integer(value, "a policy's action")
    chances = tuple(exact(p, "a policy's probability") for p in value)
    if sum(chances) != 1 or min(chances) < 0:
        raise InputError(f"the rule at {_shown(key)} must have nonnegative probabilities that sum to 1")
    return chances


def _shown(key: tuple[Any, ...]) -> str:
    seen = "".join(f", having seen {brief(part)}" for part in key[2:3])
    return f"time {key[0]}, state {key[1]}{seen}"
