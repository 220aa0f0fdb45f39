"""A comparison of sums that holds term by term, once multiples of some known totals are added."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from verify.kernel.symbolic.notions import minus, unfolded
from verify.kernel.symbolic.terms import ZERO, Set, Term, at, free_names, unused_names
from verify.symbolic.derivation import bound_names
from verify.symbolic.hints.board import Board

_MULTIPLIERS = [Fraction(x) for x in ("0", "1", "-1", "1/2", "-1/2", "2", "-2")]
_MAX_TOTALS = 3


def termwise(board: Board, claim: Term) -> Iterator[Term]:
    """Claims on one term, each of which would give the claim on the sums."""
    claim = unfolded(claim)
    domain = next((x[2] for x in _sums(("add", *claim[1:]))), None) if claim[0] in ("<=", ">=") else None
    name = next(unused_names({*free_names(claim), *bound_names(claim)}, "i"))
    gap = (
        None
        if domain is None
        else _term_of(minus(*claim[1:][:: 1 if claim[0] == ">=" else -1]), name, domain)
    )
    if gap is None:
        return
    stated = [x for x, binders in board.comparisons() if not binders and x[0] == "==" and x[2][0] == "num"]
    totals = [
        (at(x[1], name), x[2][1])
        for x in stated
        if x[1][0] == "sum" and x[1][2] == domain and free_names(x[1]) <= free_names(claim)
    ]
    totals = totals[:_MAX_TOTALS]
    for weights in sorted(product(_MULTIPLIERS, repeat=len(totals)), key=lambda ws: sum(map(abs, ws))):
        if sum(weight * total for weight, (_, total) in zip(weights, totals, strict=True)) == 0:
            added = [
                ("mul", ("num", abs(w)), x) if w > 0 else ("neg", ("mul", ("num", -w), x))
                for w, (x, _) in zip(weights, totals, strict=True)
                if w
            ]
            yield ("all", name, domain, (">=", ("add", gap, *added) if added else gap, ZERO))


def _sums(term: Term) -> Iterator[Term]:
    if term[0] == "sum":
        yield term
    elif term[0] in ("add", "neg", "mul", "div"):
        yield from (x for part in term[1:] for x in _sums(part))


def _term_of(term: Term, name: str, domain: Set) -> Term | None:
    """What a linear combination of sums over one set is the sum of."""
    if term[0] == "sum" and term[2] == domain:
        return at(term, name)
    if term == ZERO:
        return term
    scaled = [n for n, part in enumerate(term) if n and term[0] in ("mul", "div") and any(_sums(part))]
    linear = (
        range(1, len(term))
        if term[0] in ("add", "neg")
        else scaled
        if len(scaled) == 1 and (term[0], scaled) != ("div", [2])
        else ()
    )
    inner = {n: _term_of(term[n], name, domain) for n in linear}
    return (
        tuple(inner.get(n, part) for n, part in enumerate(term))
        if inner and None not in inner.values()
        else None
    )
