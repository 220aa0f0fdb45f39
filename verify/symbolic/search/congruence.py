"""Two atoms are equal if the terms in them are. Folded definitions, for one, have no other law."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

from verify.kernel.symbolic.binders import build, substitute
from verify.kernel.symbolic.clauses import holds
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.symbolic.search.conditions import MODEST, establish_at
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Congruence, Known, Summand, Use, by_congruence

_KINDS = ("function", "prod", "chain")
_RARER_KINDS = ("max", "positive", "root")
_MAX_PAIRS = 12


def congruences(context: Context, tier: int, fallback: Callable[[Context], Known | None]) -> Iterator[Known]:
    if ("congruence", tier) in context.done:
        return
    context.done.add(("congruence", tier))
    has_equations = any(known.reason is None and known.relation == "==" for known in context.units)
    kinds = _KINDS + _RARER_KINDS * bool(tier and has_equations)
    atoms = [atom for atom in context.atoms if atom.kind in kinds and atom.polys]
    pairs = (pair for pair in combinations(atoms, 2) if _head(pair[0]) == _head(pair[1]))
    for a, b in islice(pairs, _MAX_PAIRS):
        if known := _equal(
            context, a, b, fallback if a.kind in _KINDS[1:] or (tier and a.kind in _KINDS) else None
        ):
            yield known


def _head(atom: Node) -> object:
    return atom.kind, atom.label, atom.indices, [v.sort for v in atom.bound], len(atom.polys)


def _equal(
    context: Context, a: Node, b: Node, fallback: Callable[[Context], Known | None] | None
) -> Known | None:
    outer = dict(context.arbitrary((a.free | b.free) - context.fixed))
    a, b = (min(substitute(Poly.of(atom), outer).terms)[0] for atom in (a, b))
    bound = [dict(context.arbitrary(frozenset([v])))[v] for v in a.bound]
    ours, theirs = ([substitute(p, dict(zip(x.bound, bound, strict=True))) for p in x.polys] for x in (a, b))
    changes = []
    for gap in (q - p for p, q in zip(ours, theirs, strict=True)):
        is_likely = gap.constant is None and not context.allows(holds(gap, "!="))
        same = establish_at(context, holds(gap, "=="), MODEST, fallback) if is_likely else None
        if gap.terms and same is None:
            return None
        changes.append(Summand((Use(same),)) if same else Summand(times=gap))
    before, after = (
        Poly.of(build(a.kind, a.label, a.sort, bound, a.indices, polys)) for polys in (ours, theirs)
    )
    return by_congruence(
        Congruence(a, tuple(bound), tuple(ours), tuple(changes)), before - after, context.fixed
    )
