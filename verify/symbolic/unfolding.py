"""Which definitions to unfold for a step."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from verify.kernel.symbolic.deduction import pieces_of
from verify.kernel.symbolic.notions import DEFINED, meaning, name_of, unfolded
from verify.kernel.symbolic.terms import RELATIONS, Term, children, subterms
from verify.symbolic.language.arrays import is_formula


def _outermost(term: Term) -> Iterator[Term]:
    """The defined terms that are not within the body of another."""
    if term[0] in DEFINED and term[0] != "declared":
        yield term
    for n, inner in enumerate(children(term)):
        if term[0] != "declared" and (term[0] != "call" or n):
            yield from _outermost(inner)


@lru_cache(maxsize=1 << 12)
def every_name(term: Term) -> frozenset[str]:
    """The definitions in a term, and those in them."""
    inner = (
        every_name(x[2])
        if x[0] == "call"
        else {"E"}
        if x[0] == "Var"
        else {"tends"}
        if x[0] == "converges"
        else ()
        for x in _outermost(term)
    )
    return frozenset(map(name_of, _outermost(term))).union(*inner)


@lru_cache(maxsize=1 << 12)
def is_higher(formula: Term) -> bool:
    """Whether a formula quantifies over reals, arrays or maps. To a refutation, such a part is opaque."""
    if formula[0] in ("forall", "exists"):
        return True
    if formula[0] in DEFINED:
        return is_higher(meaning(formula))
    return formula[0] not in RELATIONS and any(map(is_higher, children(formula)))


def options(claim: Term, used: Sequence[Term], level: int) -> list[list[str]]:
    """The sets of definitions worth unfolding, fewest first. One that only the claim has must be."""
    everything = frozenset().union(*map(every_name, (claim, *used)))
    if not everything:
        return [[]]
    least = _needed(claim, used, frozenset())
    standard = {
        name_of(x)
        for f in (claim, *used)
        for x in _outermost(unfolded(f, least))
        if x[0] != "call" and not is_formula(x)
    }
    middle = _needed(claim, used, least | standard | ({"E"} & everything if "Var" in standard else set()))
    return [sorted(names) for names in dict.fromkeys([*([least] if level < 3 else []), middle, everything])]


def around_inverses(formulas: Sequence[Term]) -> list[str]:
    """Every definition but those of the form `inv(M) @ b`, which are best left as unknowns."""
    calls = (x for formula in formulas for x in subterms(formula) if x[0] == "call")
    solved = {x[1] for x in calls if _has_own_inverse(x[2])}
    return sorted(frozenset().union(*map(every_name, formulas)) - solved)


def _has_own_inverse(term: Term) -> bool:
    return term[0] == "inv" or (term[0] != "call" and any(map(_has_own_inverse, children(term))))


def _needed(claim: Term, used: Sequence[Term], names: frozenset[str]) -> frozenset[str]:
    """These names, with each predicate, and each term that is in only one of the formulas."""
    found = [list(_outermost(unfolded(formula, names) if names else formula)) for formula in (claim, *used)]
    each: list[Collection[str]] = [set(map(name_of, terms)) for terms in found]
    more = {
        name_of(term)
        for terms in found
        for term in terms
        if (not is_higher(term) if is_formula(term) else sum(name_of(term) in own for own in each) == 1)
    }
    return _needed(claim, used, names | more) if more else names


@lru_cache(maxsize=1 << 12)
def pieces(formula: Term) -> frozenset[Term]:
    """A formula's conjuncts, with every definition unfolded."""
    return pieces_of(unfolded(formula, every_name(formula)))
