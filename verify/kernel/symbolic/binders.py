"""Atoms that bind indices, and substitution through them.

A bound index is named after the height of its binder, so inner and outer names differ and equal terms get
equal names. To go under a binder, its indices are first renamed to unused ones; nothing is ever captured.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain as joined
from itertools import count as naturals
from itertools import groupby, islice, permutations, product

from verify.kernel.errors import LimitError, require
from verify.kernel.symbolic import atoms
from verify.kernel.symbolic.polynomials import MAX_PRODUCTS, ONE, Monomial, Node, Poly, node
from verify.kernel.symbolic.terms import MAX_POWER, NAT

MAX_BOUND = 24
_RELABELINGS = 120  # trying fewer than all can only hide an equality, never invent one

Renaming = Mapping[Node, Node]


def substitute(p: Poly, mapping: Renaming) -> Poly:
    """Replace free index variables, all at once."""
    if p.free.isdisjoint(mapping):
        return p
    return Poly.total(
        Poly.product(_replace(atom, mapping) for atom in monomial) * weight
        for monomial, weight in p.terms.items()
    )


def substitute_index(index: Node, mapping: Renaming) -> Node:
    replaced = _replace(index, mapping)
    if not isinstance(replaced, Node):
        raise TypeError("expected an index")
    return replaced


def _replace(old: Node, mapping: Renaming) -> Node | Poly:
    pairs = tuple((v, mapping[v]) for v in sorted(old.free) if v in mapping)
    return _replace_pairs(old, pairs) if pairs else old


@lru_cache(maxsize=1 << 17)
def _replace_pairs(old: Node, pairs: tuple[tuple[Node, Node], ...]) -> Node | Poly:
    require(all(v.sort == new.sort for v, new in pairs), "an index is replaced by one of another set")
    if old.kind == "index":
        return pairs[0][1]
    bound = fresh(old.bound, old.free.union(*(new.free for _, new in pairs)))
    mapping = dict([*pairs, *zip(old.bound, bound, strict=True)])
    indices = [substitute_index(index, mapping) for index in old.indices]
    return build(old.kind, old.label, old.sort, bound, indices, [substitute(p, mapping) for p in old.polys])


def build(
    kind: str, label: str, sort: str, bound: Sequence[Node], indices: Sequence[Node], polys: Sequence[Poly]
) -> Node | Poly:
    """The normal form of a node with the given parts."""
    match kind, bound, indices, polys:
        case "index", [], [], []:
            return atoms.variable(label, sort)
        case "skolem", [], _, []:
            return atoms.skolem(label, sort, *indices)
        case "origin", [], [], []:
            return atoms.ORIGIN
        case "shift", [], [index], []:
            return atoms.shifted(index, int(label))
        case "argmax", [v], [], [p]:
            return argmax(v, p)
        case "var", [], _, []:
            return atoms.entry(label, *indices)
        case "pi", [], [], []:
            return atoms.PI
        case "count", [], [index], []:
            return atoms.count(index)
        case "delta", [], [i, j], []:
            return atoms.delta(i, j)
        case "power", [], [index], [p]:
            return atoms.power(p, index)
        case "root", [], [], [p]:
            return atoms.root(p, int(label))
        case "sum", _, [], [p]:
            return sum_over(bound, p)
        case "max", [v], [], [p]:
            return max_over(v, p)
        case "series", [v], [stop], [p]:
            return series(v, stop, p)
        case "prod", [v], [], [p]:
            return product_over(v, p)
        case "chain", [v], [stop], [p]:
            return chain(v, stop, p)
        case "steps", [], [], [p]:
            return atoms.steps(p)
        case "function", _, _, _:
            return function(label, bound, indices, polys)
    require(kind in UNARY and len(polys) == 1 and not bound and not indices, "a term is malformed")
    return UNARY[kind](polys[0])


UNARY = {
    "abs": atoms.absolute,
    "exp": atoms.exp,
    "inverse": atoms.inverse,
    "log": atoms.log,
    "positive": atoms.positive,
    "step": atoms.step,
}


def fresh(like: Iterable[Node], avoid: Iterable[Node]) -> list[Node]:
    """Distinct index variables of the same sorts as `like`, none of them in `avoid`."""
    taken = {v.label for v in avoid}
    labels = (label for n in naturals() if (label := f"~{n}") not in taken)
    return [atoms.variable(next(labels), v.sort) for v in like]


def opened(binder: Node, avoid: Iterable[Node]) -> tuple[list[Node], Poly]:
    """A binder's indices, renamed apart from `avoid`, and its body."""
    bound = fresh(binder.bound, binder.free.union(avoid))
    return bound, substitute(binder.polys[0], dict(zip(binder.bound, bound, strict=True)))


def sum_over(bound: Sequence[Node], p: Poly) -> Poly:
    """The sum over finite index sets, as a polynomial in sums that do not factor."""
    _check_bound(bound, finite=True)
    if not bound:
        return p
    return Poly.total(_sum_monomial(tuple(bound), monomial) * weight for monomial, weight in p.terms.items())


def _check_bound(bound: Sequence[Node], *, finite: bool) -> None:
    if len(bound) > MAX_BOUND:
        raise LimitError(f"a product of sums is past the limit of {MAX_BOUND} indices")
    require(len(set(bound)) == len(bound), "an index is bound twice")
    require(all(v.kind == "index" and (v.sort != NAT) == finite for v in bound), "this index cannot be bound")


@lru_cache(maxsize=1 << 17)
def _sum_monomial(bound: tuple[Node, ...], monomial: Monomial) -> Poly:
    whole = Poly.product(monomial)
    for position, atom in enumerate(monomial):
        if atom.kind == "sum" and not atom.free.isdisjoint(bound):
            inner, body = opened(atom, whole.free.union(bound))
            return sum_over(
                [*bound, *inner], body * Poly.product(monomial[:position] + monomial[position + 1 :])
            )
        if atom.kind == "delta":
            for v, other in permutations(atom.indices):
                if v in bound and v not in other.free:
                    return sum_over([w for w in bound if w != v], substitute(whole, {v: other}))
    result = Poly.product(atom for atom in monomial if atom.free.isdisjoint(bound))
    for group in _connected(bound, monomial):
        names, body = _close(group, Poly.product(a for a in monomial if not a.free.isdisjoint(group)))
        result *= Poly.of(node("sum", body * (1 / body.lead), bound=names)) * body.lead
    return result


def _connected(bound: Sequence[Node], monomial: Monomial) -> list[frozenset[Node]]:
    """The bound indices, grouped so that no atom has indices of two groups."""
    groups = [frozenset([v]) for v in bound]
    for atom in monomial:
        if linked := [group for group in groups if not group.isdisjoint(atom.free)]:
            groups = [group for group in groups if group not in linked] + [frozenset().union(*linked)]
    return groups


def _close(bound: Iterable[Node], body: Poly) -> tuple[tuple[Node, ...], Poly]:
    """Give bound indices their standard names, choosing the least relabeling."""
    ordered = sorted(bound, key=lambda v: v.sort)
    names = tuple(atoms.variable(f"#{body.height}.{n}", v.sort) for n, v in enumerate(ordered))
    require(body.free.difference(ordered).isdisjoint(names), "a free index has a bound index's name")
    relabeled = (substitute(body, dict(zip(order, names, strict=True))) for order in _orders(ordered, body))
    return names, min(relabeled, key=lambda p: sorted(p.terms))


def _orders(bound: list[Node], body: Poly) -> Iterator[Iterable[Node]]:
    """Orders that keep the sorts in order. Only indices that play the same role need to be permuted."""

    def role(v: Node) -> tuple[str, list[Monomial]]:
        if sum(w.sort == v.sort for w in bound) == 1:
            return v.sort, []
        marks = {w: atoms.variable("?" if w == v else "??", w.sort) for w in bound}
        return v.sort, sorted(substitute(body, marks).terms)

    roles = {v: role(v) for v in bound}
    ties = [list(tie) for _, tie in groupby(sorted(bound, key=roles.__getitem__), roles.__getitem__)]
    orders = product(*(islice(permutations(tie), _RELABELINGS) for tie in ties))
    return map(joined.from_iterable, islice(orders, _RELABELINGS))


def size(sort: str) -> Poly:
    return sum_over([atoms.variable("i", sort)], ONE)


def _varying(v: Node, p: Poly) -> Poly:
    _check_bound([v], finite=True)
    return Poly({m: weight for m, weight in p.terms.items() if any(v in atom.free for atom in m)})


def max_over(v: Node, p: Poly) -> Poly:
    """The maximum over a finite set. Terms without the index, and a positive scale, move outside."""
    varying = _varying(v, p)
    if not varying.terms:
        return p
    names, body = _close([v], varying)
    return p - varying + Poly.of(node("max", body * (1 / abs(body.lead)), bound=names)) * abs(body.lead)


def argmax(v: Node, p: Poly) -> Node:
    """The first index at which `p` is largest. Being the first, it depends only on the values of `p`."""
    names, body = _close([v], _varying(v, p))
    return node("argmax", body * (1 / abs(body.lead)) if body.terms else body, sort=v.sort, bound=names)


def series(v: Node, stop: Node, p: Poly) -> Poly:
    """The sum over the step counts below `stop`. The sum below n + 1 is the sum below n and one more term."""
    _check_bound([v], finite=False)
    base, offset = atoms.unshifted(stop)
    if offset > MAX_PRODUCTS // (len(p.terms) + 1):
        raise LimitError(f"writing out a sum is past the limit of {MAX_PRODUCTS:,} terms")
    terms = [substitute(p, {v: atoms.shifted(base, n)}) for n in range(offset)]
    for monomial, weight in p.terms.items() if base != atoms.ORIGIN else ():
        outside = Poly.product(atom for atom in monomial if v not in atom.free) * weight
        names, body = _close([v], Poly.product(atom for atom in monomial if v in atom.free))
        require(base.free.isdisjoint(names), "a free index has a bound index's name")
        inside = node("series", body, base, bound=names)
        terms.append(outside * (atoms.count(base) if body == ONE else inside))
    return Poly.total(terms)


def product_over(v: Node, p: Poly) -> Poly:
    """The product over a finite set."""
    _check_bound([v], finite=True)
    return p if p == ONE else _binder("prod", "", [v], [], [p])


def chain(v: Node, stop: Node, p: Poly) -> Poly:
    """The product over the step counts below `stop`. At n + 1 it is that at n, and one more factor."""
    _check_bound([v], finite=False)
    base, offset = atoms.unshifted(stop)
    if offset > MAX_POWER:
        raise LimitError(f"writing out a product is past the limit of {MAX_POWER:,} factors")
    if v not in p.free:
        return atoms.power(p, stop)
    rest = ONE if base == atoms.ORIGIN else _binder("chain", "", [v], [base], [p])
    return Poly.product([rest, *(substitute(p, {v: atoms.shifted(base, n)}) for n in range(offset))])


def function(label: str, bound: Sequence[Node], indices: Sequence[Node], polys: Sequence[Poly]) -> Poly:
    """A real that depends only on the indices, and on the terms as functions of the bound indices."""
    return _binder("function", label, bound, indices, polys)


def _binder(
    kind: str, label: str, bound: Sequence[Node], indices: Sequence[Node], polys: Sequence[Poly]
) -> Poly:
    """An atom whose bound indices keep their order."""
    require(
        len(set(bound)) == len(bound) and all(v.kind == "index" for v in bound), "this index cannot be bound"
    )
    height = max((p.height for p in polys), default=0)
    names = tuple(atoms.variable(f"#{height}.{n}", v.sort) for n, v in enumerate(bound))
    outside = frozenset().union(
        *(p.free.difference(bound) for p in polys), *(index.free for index in indices)
    )
    require(outside.isdisjoint(names), "a free index has a bound index's name")
    bodies = (substitute(p, dict(zip(bound, names, strict=True))) for p in polys)
    return Poly.of(node(kind, *bodies, *indices, label=label, bound=names))
