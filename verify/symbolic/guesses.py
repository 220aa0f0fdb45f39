"""Values worth trying for a quantified variable."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations, product

from verify.kernel.symbolic.deduction import EXISTENTIAL, UNIVERSAL, space_under
from verify.kernel.symbolic.notions import minus
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import (
    NAT,
    RELATIONS,
    UNIT,
    ZERO,
    Binder,
    Term,
    applied,
    at,
    children,
    free_names,
    nameless,
    quantified,
    space_of,
    subterms,
    whole,
)
from verify.symbolic.language.elements import as_index
from verify.symbolic.patterns import Match, open_subterms

Guess = tuple[Term, list[Binder]]  # a value, for each value of some indices

_MAX_TARGETS = 400
_PLAIN = ("var", "num", "array", "member", "add", "mul", "neg", "count", "and", "or", "not", "implies", "map")
_TWO: Term = ("num", Fraction(2))


def _distinct(guesses: Iterator[Guess]) -> Iterator[Guess]:
    seen = set()
    for value, binders in guesses:
        if (key := nameless(quantified(binders, value, "array"))) not in seen:
            seen.add(key)
            yield value, binders


def for_all(quantifier: Term, formulas: Sequence[Term], signature: Signature) -> Iterator[Guess]:
    """Instances of a universal fact that bear on some formulas. The first formula matters most."""
    matched = list(_distinct(_by_matching(quantifier, formulas)))
    is_decisive = any(x[0] in ("call", "apply") for x in _triggers(quantifier)) and matched
    others: Iterable[Guess] = (
        ()
        if is_decisive
        else ((value, []) for value in _at_hand(space_under(quantifier), formulas, signature))
    )
    return _distinct(chain(matched, others))


def for_some(quantifier: Term, used: Sequence[Term], signature: Signature) -> Iterator[Term]:
    """Witnesses for an existential claim."""
    space = space_under(quantifier)
    matched = (value for value, binders in _by_matching(quantifier, used) if not binders)
    at_hand = list(_at_hand(space, [*reversed(used), quantifier], signature))
    values = chain(at_hand[:1], _solutions(quantifier), matched, at_hand, _built(quantifier, used, signature))
    return (value for value, _ in _distinct((value, []) for value in values))


def _opened(quantifier: Term) -> tuple[str, Term, frozenset[str]]:
    """The body with an unknown for each leading variable, the first one's name, and all their names."""
    names, body = list[str](), quantifier
    while body[0] in (*UNIVERSAL, *EXISTENTIAL, "implies"):
        if body[0] == "implies":
            body = ("and", *body[1:]) if body[2][0] not in UNIVERSAL else body[2]
            continue
        names.append(f"unknown__{len(names)}")
        body = applied(body, [whole(names[-1], space_under(body))])
    return names[0], body, frozenset(names)


def _triggers(quantifier: Term) -> list[Term]:
    """The parts of a quantifier's body that say most about its variable."""
    name, body, _ = _opened(quantifier)
    found = [
        x
        for x, binders in open_subterms(body)
        if x[0] not in _PLAIN and not binders and name in free_names(x)
    ]
    return sorted(found, key=lambda x: x[0] not in ("call", "apply"))


def _by_matching(quantifier: Term, formulas: Sequence[Term]) -> Iterator[Guess]:
    name, _, unknown = _opened(quantifier)
    triggers = _triggers(quantifier)
    tags = {x[0] for x in triggers} | ({*RELATIONS} if any(x[0] in RELATIONS for x in triggers) else set())
    targets = [x for formula in formulas for x in open_subterms(formula) if x[0][0] in tags][:_MAX_TARGETS]
    for target, binders in targets:
        for trigger in triggers:
            for match in Match(unknown).all(trigger, target, binders):
                if (value := match.variables.get(name)) is not None and space_of(value) == space_under(
                    quantifier
                ):
                    yield value, [binder for binder in binders if binder[0] in free_names(value)]


def _at_hand(space: Term, formulas: Sequence[Term], signature: Signature) -> Iterator[Term]:
    """The variables of this space that the formulas have, and then the arguments."""
    names = dict.fromkeys(name for formula in formulas for name in free_names(formula))
    yield from (
        whole(name, space) for name in names if name in signature.axes and signature.space(name) == space
    )
    for term, binders in (found for formula in formulas[:2] for found in open_subterms(formula)):
        if not binders and term[0] in ("array", "member") and space_of(term) == space:
            yield term


def _solutions(quantifier: Term) -> Iterator[Term]:
    """What the variable is said to equal."""
    name, body, unknown = _opened(quantifier)
    for term, binders in open_subterms(body):
        for side, other in (term[1:], term[:0:-1]) if term[0] in ("==", "<=", ">=") else ():
            is_alone = side == ("var", name, *((i, 0) for i, _ in binders)) and unknown.isdisjoint(
                free_names(other)
            )
            if is_alone and space_of(value := quantified(binders, other, "array")) == space_under(quantifier):
                yield value


def _built(quantifier: Term, used: Sequence[Term], signature: Signature) -> Iterator[Term]:
    """Constants, and terms a little way from those that the variable is compared with."""
    space = space_under(quantifier)
    if space == ("Map", NAT):
        counts = [("count", x[2]) for x in _at_hand(space, used[::-1], signature)]
        yield from (
            ("member", NAT, as_index(x, NAT)) for x in (ZERO, *([("add", *counts)] if counts[1:] else []))
        )
    if space[0] != "Real":
        return
    axes = [(f"_{n}", axis) for n, axis in enumerate(space[1:], 1)]
    uniform = [("div", UNIT, ("len", space[-1]))] if axes and space[-1] != NAT else []
    entries = (*_joint(axes, used), ZERO, UNIT, *uniform)
    yield from (quantified(axes, entry, "array") for entry in entries)
    name, body, unknown = _opened(quantifier)
    sides = [
        side
        for term, binders in open_subterms(body)
        if term[0] in RELATIONS and name in free_names(term) and not axes
        for side in children(term)
        if unknown.isdisjoint(free_names(side)) and free_names(side).isdisjoint(dict(binders))
    ]
    yield from (("div", ("add", a, b), _TWO) for a, b in combinations(sides, 2))
    yield from (
        near for side in sides for near in (("add", side, UNIT), minus(side, UNIT), ("div", side, _TWO))
    )
    if not axes and any(x[0] == "abs" for x in subterms(body)):
        yield ("add", UNIT, ZERO, *_sizes([quantifier, *used], signature))


def _joint(axes: Sequence[Binder], used: Sequence[Term]) -> Iterator[Term]:
    """An entry of each product of known distributions, one along each of several axes."""
    laws = [x[1] for fact in used for x in (fact[1:] if fact[0] == "and" else [fact]) if x[0] == "Simplex"]
    factors = [[at(p, (i, 0)) for p in laws if space_of(p) == ("Real", axis)] for i, axis in axes]
    yield from (("mul", *each) for each in product(*factors) if len(each) > 1)


def _sizes(formulas: Sequence[Term], signature: Signature) -> Iterator[Term]:
    """The 1-norm of each variable of the first formula. Their sum is a likely bound."""
    for name in (x for x in free_names(formulas[0]) if x in signature.axes):
        if (space := signature.space(name))[0] == "Real" and NAT not in space:
            yield _size(whole(name, space))


def _size(x: Term) -> Term:
    if x[0] != "array":
        return ("abs", x)
    return ("sum", *x[1:3], _size(x[3])) if x[3][0] == "array" else ("norm_1", x)
