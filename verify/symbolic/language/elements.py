"""Elements of sets: step counts as indices, and passing between a union and its pieces."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from verify.kernel.symbolic.notation import IN_SUBSET
from verify.kernel.symbolic.notions import in_piece, unfolded
from verify.kernel.symbolic.signatures import is_integer, spell_set
from verify.kernel.symbolic.terms import NAT, UNIT, Index, Set, Term, at, conjunction, free_names
from verify.symbolic.language.arrays import shape
from verify.symbolic.language.text import Misfit


@dataclass(frozen=True)
class Range:
    """The elements of a set that meet some conditions. With any condition, there may be none."""

    within: Set
    conditions: Callable[[Index], list[Term]] = lambda index: []

    @property
    def is_whole(self) -> bool:
        return not self.conditions(("i", 0))

    @property
    def names(self) -> set[str]:
        """Those that the conditions have free."""
        return {name for test in self.conditions((None, 0)) for name in free_names(test)}


def subset(value: Term) -> Range:
    return Range(value[2], lambda index: [_is_member(at(value, index)[2])])


def _is_member(side: Index) -> Term:
    """For `{i for i in I if c}`, that is `c` itself."""
    match side:
        case (("choose", condition, inside, (("label", _, 0), 0)), 0) if inside == IN_SUBSET:
            return tuple(condition)
    return ("==", ("delta", side, IN_SUBSET), UNIT)


def combined(tag: str, ranges: Sequence[Range]) -> Range:
    """A product or a disjoint union."""
    within = (tag, *(each.within for each in ranges))
    if tag == "union" and len(set(within)) < len(within):
        raise Misfit('has a piece twice; tell the copies apart, as in I*{"left", "right"}')

    def conditions(index: Index) -> list[Term]:
        each = [(n, x.conditions((("component", within, n, index), 0))) for n, x in enumerate(ranges)]
        if tag == "product":
            return [condition for _, own in each for condition in own]
        return [("implies", in_piece(within, n, index), conjunction(own)) for n, own in each if own]

    return Range(within, conditions)


def as_value(index: Index, domain: Set) -> Term:
    return ("count", index) if domain == NAT else ("member", domain, index)


def as_index(value: Term, domain: Set | None) -> Index:
    """A value as an element of a set, or of its own if none is given."""
    if value[0] == "member":
        index = value[2] if domain is None else _moved(value[2], value[1], domain)
    elif domain in (None, NAT) or (isinstance(domain, str) and value[0] == "num"):
        index = _step_count(value) or _step_count(unfolded(value))
    else:
        index = _label(str(value[1]), domain) if value[0] == "num" else None
    if index is not None:
        return index
    if domain in (None, NAT):
        raise Misfit(f"is {shape(value)}, and not an index such as i, 0 or k + 1")
    raise Misfit(f"is {shape(value)}, and not an element of {spell_set(domain)}")


def _label(text: str, domain: Set | None) -> Index | None:
    if isinstance(domain, tuple) and domain[0] == "labels" and text in domain[1:]:
        return (("label", domain, domain[1:].index(text)), 0)
    return None


def _step_count(number: Term) -> Index | None:
    match number:
        case ("num", Fraction(denominator=1) as n):
            return (None, int(n))
        case ("neg", ("num", n)) if n:
            raise Misfit("is negative, and indices count up from 0")
        case ("count", index):
            return index
        case ("add", ("count", (head, offset)), ("num", Fraction(denominator=1) as n)):
            return (head, offset + int(n))
    return (("steps", number), 0) if is_integer(number) else None


def _moved(index: Index, own: Set, wanted: Set) -> Index | None:
    """The same element, seen in a union that holds its set, or in one piece of its own union."""
    if own == wanted:
        return index
    if isinstance(own, tuple) and own[0] == "union" and wanted in own[1:]:
        return (("component", own, own[1:].index(wanted), index), 0)
    match index[0]:
        case ("label", (_, *labels), n) if label := _label(labels[n], wanted):
            return label
    pieces = list(enumerate(wanted[1:])) if isinstance(wanted, tuple) and wanted[0] == "union" else []
    inside = [(n, moved) for n, piece in pieces if (moved := _moved(index, own, piece)) is not None]
    return (("inject", wanted, *inside[0]), 0) if len(inside) == 1 else None


def together(a: Term, b: Term) -> tuple[Set, Index, Index]:
    """Two elements in one set: the larger, if one lies in a piece of the other's."""
    sets = sorted((x[1] for x in (a, b) if x[0] == "member"), key=lambda domain: -len(repr(domain)))
    with suppress(Misfit):
        indices = as_index(a, sets[0]), as_index(b, sets[0])
        if sets[0] == NAT or None not in (indices[0][0], indices[1][0]):
            return sets[0], *indices
    raise Misfit(f"compares {shape(a)} with {shape(b)}")


def component(value: Term, n: int) -> Term:
    if not isinstance(value[1], tuple) or value[1][0] != "product" or not 0 <= n < len(value[1]) - 1:
        raise Misfit(f"indexes {shape(value)}, which has no part {n}")
    head = value[2][0]
    is_written = isinstance(head, tuple) and head[0] == "tuple"
    index = head[2 + n] if is_written else (("component", value[1], n, value[2]), 0)
    return ("member", value[1][1 + n], index)
