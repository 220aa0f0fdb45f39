"""The constraints in which a problem says what a witness is."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact
from verify.kernel.reduction.question import narrowed
from verify.types import Number

# How many candidates are compared for the next place in a clique.
_RIVALS = 64

# Choices that count 1 each, or a weight for each choice.
Terms = Iterable[Hashable] | Mapping[Any, Any]


class Constraint(NamedTuple):
    """The weights of the chosen choices sum to between `low` and `high`."""

    weights: dict[Hashable, Fraction]
    low: Fraction | None
    high: Fraction | None
    complaint: str

    def bounds(self) -> tuple[Fraction, Fraction]:
        """Both bounds, with one that no sum can pass in place of None."""
        low, high = self.low, self.high
        if low is None:
            low = _exact(sum([w for w in map(narrowed, self.weights.values()) if w < 0]), "a bound")
        if high is None:
            high = _exact(sum([w for w in map(narrowed, self.weights.values()) if w > 0]), "a bound")
        return low, high


@lru_cache(maxsize=1024)
def _fraction(number: int) -> Fraction:
    return Fraction(number)


def _exact(number: Any, place: str) -> Fraction:
    """Nearly all weights and bounds are a few small integers, and making a Fraction is slow."""
    return _fraction(number) if type(number) is int else exact(number, place)


def between(low: Number | None, high: Number | None, terms: Terms, complaint: str = "") -> Constraint:
    """From `low` to `high` of the terms are chosen; None is no bound. `complaint` describes a breach.

    `terms` lists choices, or maps each to its weight.

    >>> between(1, 2, ["x", "y", "z"]).bounds()
    (Fraction(1, 1), Fraction(2, 1))
    """
    if terms is None or (low is None and high is None):
        raise InputError("a constraint needs terms and a bound, and was given None")
    counted = terms if isinstance(terms, Mapping) else Counter(terms)
    weights = {choice: _exact(weight, "a weight") for choice, weight in counted.items()}
    low, high = (None if bound is None else _exact(bound, "a bound") for bound in (low, high))
    return Constraint(weights, low, high, complaint)


def at_least(bound: Number, terms: Terms, complaint: str = "") -> Constraint:
    """At least `bound` of the terms are chosen, by count or by weight.

    >>> at_least(1, ["u", "v"], "the edge is not covered").low
    Fraction(1, 1)
    """
    return between(bound, None, terms, complaint)


def at_most(bound: Number, terms: Terms, complaint: str = "") -> Constraint:
    """At most `bound` of the terms are chosen, by count or by weight.

    >>> at_most(10, {"tent": 7, "stove": 4}, "the pack is too heavy").high
    Fraction(10, 1)
    """
    return between(None, bound, terms, complaint)


def exactly(total: Number, terms: Terms, complaint: str = "") -> Constraint:
    """Exactly `total` of the terms are chosen, by count or by weight.

    >>> exactly(1, ["red", "green", "blue"]).bounds()
    (Fraction(1, 1), Fraction(1, 1))
    """
    return between(total, total, terms, complaint)


def clustered(count: int, pairs: Sequence[Sequence[int]]) -> list[int]:
    """The numbers 1 to `count`, with those that are pairwise constrained side by side.

    Counting one clique after another has short refutations. Counting across the cliques is the pigeonhole
    principle, on which a SAT solver takes exponential time.
    """
    neighbors: dict[int, set[int]] = defaultdict(set)
    for first, second in pairs:
        neighbors[first].add(second)
        neighbors[second].add(first)
    placed: dict[int, None] = {}
    for start in range(1, count + 1):
        if start in placed:
            continue
        placed[start] = None
        common = {other for other in neighbors[start] if other not in placed}
        while common:
            joins = max(sorted(common)[:_RIVALS], key=lambda other: len(neighbors[other] & common))
            placed[joins] = None
            common &= neighbors[joins]
    return list(placed)
