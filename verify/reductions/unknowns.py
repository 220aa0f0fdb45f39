"""Truths, numbers and elements that depend on Boolean choices. Where none does, each is a Python value."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import lcm
from typing import Any, TypeAlias

from verify.kernel.errors import InputError
from verify.kernel.reduction.question import narrowed

Rational: TypeAlias = int | Fraction


class Literal(int):
    """That choice n is made, or for -n that it is not."""

    __slots__ = ()


@dataclass(eq=False, slots=True)
class Junction:
    """A disjunction if `is_any`, and otherwise a conjunction."""

    is_any: bool
    parts: list["Open"]


@dataclass(eq=False, slots=True)
class AtLeast:
    """The whole weights of the truths that hold add up to at least `low`."""

    weights: dict["Open", int]
    low: int


Open: TypeAlias = Literal | Junction | AtLeast
Truth: TypeAlias = bool | Open


@dataclass(eq=False, slots=True)
class Linear:
    """A constant, plus the weights of the truths that hold."""

    weights: dict[Open, Rational]
    constant: Rational = 0


Number: TypeAlias = Rational | Linear


class Cases(dict[Hashable, Truth]):
    """An element, with the condition for each value. Exactly one of them holds."""


# The types of an element that depends on the choices.
OPEN = frozenset({Cases, Linear})


def negation(truth: Truth) -> Any:
    if isinstance(truth, bool):
        return not truth
    if isinstance(truth, Literal):
        return Literal(-truth)
    if isinstance(truth, Junction):
        return Junction(not truth.is_any, list(map(negation, truth.parts)))
    return AtLeast({part: -weight for part, weight in truth.weights.items()}, 1 - truth.low)


def junction(is_any: bool, truths: Iterable[Truth]) -> Truth:
    """It stops at the first truth that decides, as Python's `any` and `all` do."""
    parts: list[Open] = []
    for truth in truths:
        if isinstance(truth, bool):
            if truth is is_any:
                return is_any
        elif isinstance(truth, Junction) and truth.is_any is is_any:
            parts += truth.parts
        else:
            parts.append(truth)
    return Junction(is_any, parts) if len(parts) > 1 else parts[0] if parts else not is_any


def both(*truths: Truth) -> Truth:
    return junction(False, truths)


def indicator(truth: Truth) -> Number:
    if isinstance(truth, bool):
        return int(truth)
    if isinstance(truth, Literal) and truth < 0:
        return Linear({Literal(-truth): -1}, 1)
    return Linear({truth: 1})


def total(numbers: Iterable[Number]) -> Number:
    weights: dict[Open, Rational] = {}
    constant: Rational = 0
    for number in numbers:
        if isinstance(number, Linear):
            constant += number.constant
            for truth, weight in number.weights.items():
                weights[truth] = weights.get(truth, 0) + weight
        else:
            constant += number
    weights = {truth: weight for truth, weight in weights.items() if weight}
    return Linear(weights, constant) if weights else constant


def times(a: Number, b: Number) -> Number:
    if not isinstance(a, Linear):
        return times(b, a) if isinstance(b, Linear) else a * b
    if not isinstance(b, Linear):
        return Linear({truth: weight * b for truth, weight in a.weights.items()}, a.constant * b) if b else 0
    pairs = product(a.weights.items(), b.weights.items())
    mixed = (times(v * w, indicator(s if s == t else both(s, t))) for (s, v), (t, w) in pairs)
    return total([*mixed, times(a, b.constant), times(Linear(b.weights), a.constant)])


def mixture(branches: Iterable[tuple[Truth, Number]]) -> Number:
    """The number of the one branch whose condition holds."""
    return total(times(indicator(truth), number) for truth, number in branches)


def at_least(a: Number, b: Number) -> Truth:
    if not isinstance(a, Linear) and not isinstance(b, Linear):
        return a >= b
    if not isinstance(gap := total([a, times(b, -1)]), Linear):
        return gap >= 0
    scale = lcm(*(weight.denominator for weight in gap.weights.values()))
    weights = {truth: int(weight * scale) for truth, weight in gap.weights.items()}
    low = -(gap.constant * scale // 1)
    least, most = extremes(weights.values())
    return low <= least if low <= least or low > most else AtLeast(weights, low)


def extremes(weights: Iterable[int]) -> tuple[int, int]:
    """The least and the greatest sum of some of them."""
    listed = list(weights)
    least = sum([weight for weight in listed if weight < 0])
    return least, sum(listed) - least


def quotient(a: Number, b: Rational) -> Number:
    if isinstance(a, Linear):
        return times(a, 1 / Fraction(b))
    return _ratio(a, b)


@lru_cache(maxsize=8)  # A loop often repeats one division, and a Fraction is slow to make.
def _ratio(a: Rational, b: Rational) -> Rational:
    return narrowed(Fraction(a) / Fraction(b))


def branches(element: Any) -> Iterator[tuple[Truth, Any]]:
    """Each value that an element may have, after its condition."""
    if isinstance(element, Linear):
        raise InputError("a number of the witness cannot be an index; use a map into a set")
    if isinstance(element, Cases):
        yield from ((truth, value) for value, truth in element.items())
    else:
        yield True, element


def as_number(count: Any) -> Any:
    return mixture(branches(count)) if isinstance(count, Cases) else count


def merged(options: Iterable[tuple[Truth, Any]]) -> Any:
    """The element of the one option whose condition holds."""
    listed = list(options)
    if any(isinstance(element, Linear) for _, element in listed):
        return mixture((truth, as_number(count)) for truth, count in listed)
    ways: dict[Hashable, list[Truth]] = {}
    for outer, element in listed:
        for inner, value in branches(element):
            ways.setdefault(value, []).append(both(outer, inner))
    return Cases({value: junction(True, truths) for value, truths in ways.items()})


def same(a: Any, b: Any) -> Truth:
    """That two elements are equal."""
    if type(a) not in OPEN and type(b) not in OPEN:
        return bool(a == b)
    if isinstance(a, Linear) or isinstance(b, Linear):
        return both(at_least(as_number(a), as_number(b)), at_least(as_number(b), as_number(a)))
    if not isinstance(a, Cases):
        return b.get(a, False)
    if not isinstance(b, Cases):
        return a.get(b, False)
    return junction(True, (both(truth, b[value]) for value, truth in a.items() if value in b))
