"""Refutations: lists of steps that each add a fact, and that end in the empty clause.

There are four rules: cite a law, add up products of facts, rule out cases of a clause, and congruence.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from verify.kernel.certificate import Fields
from verify.kernel.errors import LimitError, Rejected, require
from verify.kernel.numbers import exact, integer
from verify.kernel.symbolic.binders import Renaming, build, substitute, sum_over
from verify.kernel.symbolic.clauses import ANY_SIGN, Clause, Literal, Signs
from verify.kernel.symbolic.laws import LAWS
from verify.kernel.symbolic.polynomials import MAX_BITS, Node, Poly
from verify.kernel.symbolic.terms import MAX_POWER

Fixed = frozenset[Node]  # the index variables that an open assumption speaks of


class Fact(NamedTuple):
    """A clause that holds for all values of the indices in `forall`."""

    clause: Clause
    forall: frozenset[Node]


def fact(clause: Iterable[Literal], fixed: Fixed = frozenset()) -> Fact:
    """Drop the literals that are plainly false, and generalize over each index that is not fixed."""
    kept = tuple(x for x in clause if x.poly.constant is None or signs_of(x.poly) & x.signs)
    return Fact(kept, frozenset(v for literal in kept for v in literal.poly.free) - fixed)


def signs_of(p: Poly) -> Signs:
    value = p.constant
    return ANY_SIGN if value is None else frozenset([(value > 0) - (value < 0)])


def times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def plus(a: Signs, b: Signs) -> Signs:
    return frozenset(z for x in a for y in b for z in (ANY_SIGN if x * y < 0 else [x or y]))


def check_refutation(steps: Sequence[Fields], facts: Sequence[Fact], fixed: Fixed = frozenset()) -> None:
    known = list(facts)
    for step in steps:
        known.append(derive(step, known, fixed))
    require(any(not known_fact.clause for known_fact in known), "a refutation reaches no contradiction")


def references(steps: Iterable[Fields]) -> Iterator[int]:
    """The positions of the facts that steps use."""
    for step in steps:
        yield from (position for summand in step.get("summands", ()) for position, _ in summand["facts"])
        if step["rule"] == "cases":
            yield step["fact"][0]
            yield from (position for case in step["cases"] for position in references(case or ()))


def derive(step: Fields, facts: Sequence[Fact], fixed: Fixed) -> Fact:
    """The fact that one step adds."""
    if step["rule"] == "law":
        return fact(
            LAWS[step["name"]](*map(read_index, step["indices"]), *map(read_poly, step["terms"])), fixed
        )
    if step["rule"] == "combine":
        return fact([sum_of([summand_of(summand, facts, fixed) for summand in step["summands"]])], fixed)
    if step["rule"] == "congruence":
        return fact([congruence(step, facts, fixed)], fixed)
    require(step["rule"] == "cases", "unknown rule")
    clause = instance(step["fact"], facts)
    require(len(step["cases"]) == len(clause), "each literal needs a case")
    for literal, refutation in zip(clause, step["cases"], strict=True):
        if refutation is not None:
            inner = fixed | literal.poly.free
            check_refutation(refutation, [*facts, fact([literal], inner)], inner)
    return fact((x for x, refutation in zip(clause, step["cases"], strict=True) if refutation is None), fixed)


def congruence(step: Fields, facts: Sequence[Fact], fixed: Fixed) -> Literal:
    """An atom keeps its value when each term in it changes by a multiple of an equality."""
    kind, label, sort, bound, indices, polys = _read_parts(step["atom"])
    require(fixed.isdisjoint(bound), "an atom binds an index that an assumption fixes")
    changes = [summand_of(summand, facts, fixed) for summand in step["summands"]]
    require(all(change.signs == {0} for change in changes), "a term may change only by 0")
    changed = [p + change.poly for p, change in zip(polys, changes, strict=True)]
    before, after = (build(kind, label, sort, bound, indices, terms) for terms in (polys, changed))
    if isinstance(before, Poly) and isinstance(after, Poly):
        return Literal(before - after, frozenset([0]))
    raise Rejected("expected an atom")


def sum_of(literals: Sequence[Literal]) -> Literal:
    signs = reduce(plus, (literal.signs for literal in literals), frozenset([0]))
    return Literal(Poly.total(literal.poly for literal in literals), signs)


def summand_of(summand: Fields, facts: Sequence[Fact], fixed: Fixed) -> Literal:
    """A term times a square times facts, summed over indices."""
    poly, base = read_poly(summand["times"]), read_poly(summand["square"])
    signs = times(signs_of(poly), frozenset(abs(sign) for sign in signs_of(base)))
    poly *= base * base
    for reference in summand["facts"]:
        clause = instance(reference, facts)
        require(len(clause) == 1, "only a single comparison can be a factor")
        poly, signs = poly * clause[0].poly, times(signs, clause[0].signs)
        degree, bits = poly.extent  # each step could double them
        if degree > 4 * MAX_POWER or bits > 4 * MAX_BITS:
            raise LimitError("a product of facts is past the limit on degree or digits")
    over = [read_index(v) for v in summand["over"]]
    require(fixed.isdisjoint(over), "a sum runs over an index that an assumption fixes")
    # A sum over a nonempty set has one term or more, and three terms reach no sign that two do not.
    return Literal(sum_over(over, poly), signs | plus(signs, signs) if over else signs)


def instance(reference: Any, facts: Sequence[Fact]) -> Clause:
    """A fact, named by its position, at some values of its general indices."""
    position, pairs = reference
    source = facts[integer(position, "a fact's position", 0, len(facts) - 1)]
    mapping: Renaming = {read_index(v): read_index(value) for v, value in pairs}
    require(source.forall.issuperset(mapping), "a fact is used at an index where it is not known")
    return tuple(Literal(substitute(x.poly, mapping), x.signs) for x in source.clause)


def read_poly(data: Any) -> Poly:
    """Rebuild a term through the constructors, so that evidence cannot forge a normal form."""
    return Poly.total(Poly.product(map(_read_atom, atoms)) * exact(weight) for weight, *atoms in data)


def read_index(data: Any) -> Node:
    if isinstance(made := _read_node(data), Node):
        return made
    raise Rejected("expected an index")


def _read_atom(data: Any) -> Poly:
    if isinstance(made := _read_node(data), Poly):
        return made
    raise Rejected("expected an atom")


def _read_node(data: Any) -> Node | Poly:
    return build(*_read_parts(data))


def _read_parts(data: Any) -> tuple[str, str, str, list[Node], list[Node], list[Poly]]:
    kind, label, sort, bound, indices, polys = data
    bound, indices = list(map(read_index, bound)), list(map(read_index, indices))
    return kind, label, sort, bound, indices, list(map(read_poly, polys))
