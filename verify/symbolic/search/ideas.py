"""Auxiliary terms and lemmas worth trying. Each is only a suggestion, which the tactics must prove."""

from collections.abc import Iterator

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import max_over, substitute, sum_over
from verify.kernel.symbolic.clauses import Literal, Scope, holds, normal_form
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.rules import read_poly
from verify.kernel.symbolic.terms import NAT, Term, parts
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Use, by_combination, by_law, write_poly
from verify.symbolic.search.matching import Flat, flatten, generic, index_terms, names_in
from verify.symbolic.search.products import Products


def extremes(known: Known) -> Literal | None:
    """An inequality that holds at some indices also holds where its left side is largest."""
    if len(known.clause) != 1 or known.forall or known.relation == "==":
        return None
    indices = (index for monomial in known.poly.terms for atom in monomial for index in index_terms(atom))
    chosen = [x for x in dict.fromkeys(indices) if x.kind == "skolem" and not x.args and x.sort != NAT]
    if not chosen:
        return None
    general = {index: variable(f"e{n}", index.sort) for n, index in enumerate(chosen)}
    worst = read_poly(write_poly(known.poly * known.direction, general))
    for v in reversed(general.values()):
        worst = max_over(v, worst)
    return holds(worst, ">=" if "=" in known.relation else ">")


def is_recursive(known: Known) -> bool:
    """Whether an array occurs both at a general index and under a sum or maximum."""
    atoms = [atom for literal in known.clause for atom in _outside_binders(literal.poly)]
    plain = {atom.label for atom in atoms if atom.kind == "var" and atom.free}
    return any(plain & names_in(atom.polys[0]) for atom in atoms if atom.bound)


def _outside_binders(p: Poly) -> Iterator[Node]:
    for atom in (atom for monomial in p.terms for atom in monomial):
        yield atom
        yield from (inner for arg in atom.polys if not atom.bound for inner in _outside_binders(arg))


def single_terms(context: Context) -> Iterator[Known]:
    """A sum of nonnegative terms is at least any one of them."""
    for atom in context.atoms:
        if atom.kind == "sum" and len(atom.bound) == 1 and (flat := flatten((atom,))).factors:
            [v] = flat.bound
            guard = Use(by_law("delta_at_most_one", v, variable("term", v.sort), fixed=context.fixed))
            for summand, _ in Products(context).signed(flat, 0, frozenset([v])):
                yield by_combination([summand._replace(uses=(*summand.uses, guard))], context.fixed)


def written_squares(term: Term, scope: Scope) -> Iterator[Poly]:
    """The sums that a formula squares, whose squares the normal form no longer shows."""
    inner = scope
    for letter, part in parts(term):
        if letter == "B":
            inner = {**scope, part: variable(f"q{len(scope)}{part}", NAT if term[0] == "series" else term[2])}
        elif letter in "TF":
            yield from written_squares(part, inner)
    if term[0] == "pow" and term[2][0] == "num" and term[2][1] % 2 == 0 and term[2][1] > 0:
        base = normal_form(term[1], scope) ** int(term[2][1] // 2)
        if 1 < len(base.terms) <= 12:
            yield generic(base, base.free)


def minima(context: Context) -> Iterator[Poly]:
    """A strict hypothesis on a finite set has a positive margin: its least value."""
    for known in context.units:
        if known.reason is None and known.relation in ("<", ">"):
            yield from (
                max_over(v, known.poly * -known.direction) for v in sorted(known.forall) if v.sort != NAT
            )


def unsigned(context: Context) -> Iterator[Literal]:
    """Bounds to try for the atoms: a sign where none is known yet, strongest first, and at most 1."""
    for atom in context.atoms:
        p = Poly.of(atom)
        if atom.kind in ("var", "max", "log", "series", "sum"):
            for literal in (holds(p, ">"), holds(p, ">="), holds(p, "<=")):
                if not Products(context).plain_signs(p) <= literal.signs:
                    yield literal
        if atom.kind == "var" and atom.free and -1 not in Products(context).plain_signs(p):
            yield holds(p - 1, "<=")


def termwise(p: Poly) -> Poly | None:
    """A term whose sum over some index sets is `p`, where that is unambiguous."""
    flats = [flatten(monomial, "w") for monomial in p.terms]
    shared = [v for v in flats[0].bound if all(_only_index(flat, v.sort) for flat in flats)]
    if not shared:
        return None
    terms = []
    for (monomial, weight), flat in zip(p.terms.items(), flats, strict=True):
        term = sum_over([v for v in flat.bound if v not in shared], Poly.product(flat.factors))
        terms.append(term * (weight / sum_over(shared, term).terms[monomial]))
    return substitute(Poly.total(terms), {v: variable("u0", v.sort) for v in shared})


def _only_index(flat: Flat, sort: str) -> bool:
    return sum(v.sort == sort for v in flat.bound) == 1
