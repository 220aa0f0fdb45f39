"""Finding a fact's monomial inside a product, at some values of the fact's indices."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

from flint import fmpq_mpoly_ctx

from verify.kernel.symbolic.atoms import ORIGIN, shifted, unshifted, variable
from verify.kernel.symbolic.binders import substitute, sum_over
from verify.kernel.symbolic.polynomials import Monomial, Node, Poly
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.facts import Binding, Known, Use

_CACHED = 1 << 16

_Embedding = tuple[Binding, int, Monomial]  # values of the variables, a sign, and the factors left over


class Flat(NamedTuple):
    """A monomial as `sign` times the sum of `factors` over `bound`, up to a positive scale."""

    bound: tuple[Node, ...]
    factors: Monomial
    sign: int = 1


@lru_cache(maxsize=_CACHED)
def flatten(monomial: Monomial, prefix: str = "t") -> Flat:
    bound: list[Node] = []
    poly = Poly.product(atom for atom in monomial if atom.kind != "sum")
    for atom in (atom for atom in monomial if atom.kind == "sum"):
        names = []
        for v in atom.bound:
            names.append(variable(f"{prefix}{sum(w.sort == v.sort for w in bound)}", v.sort))
            bound.append(names[-1])
        poly *= substitute(atom.polys[0], dict(zip(atom.bound, names, strict=True)))
    return Flat(tuple(bound), min(poly.terms), 1 if poly.lead > 0 else -1)


@lru_cache(maxsize=_CACHED)
def shape(atom: Node) -> str:
    """What stays of an atom when its indices are erased."""
    inside = sorted(",".join(sorted(map(shape, m))) for p in atom.polys for m in p.terms)
    return f"{atom.kind}:{atom.label}({'+'.join(inside)})"


@lru_cache(maxsize=_CACHED)
def index_terms(x: Node) -> tuple[Node, ...]:
    """The indices that occur in an atom or index, but for those that depend on a binder inside it."""
    found = [x] if x.sort else []
    for inner in [*x.indices, *(atom for p in x.polys for m in p.terms for atom in m)]:
        found += (index for index in index_terms(inner) if index.free.isdisjoint(x.bound))
    return tuple(dict.fromkeys(found))


def names_in(p: Poly) -> frozenset[str]:
    return frozenset().union(*(_names(atom) for monomial in p.terms for atom in monomial))


@lru_cache(maxsize=_CACHED)
def _names(atom: Node) -> frozenset[str]:
    return frozenset([atom.label or atom.kind] if not atom.polys else ()).union(*map(names_in, atom.polys))


def outline(p: Poly) -> frozenset[tuple[str, ...]]:
    """What stays of a polynomial when its indices, coefficients and constant are erased."""
    return frozenset(tuple(sorted(map(shape, monomial))) for monomial in p.terms if monomial)


def without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    """The quotient, if the factors divide the monomial."""
    rest = list(monomial)
    for atom in factors:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


@lru_cache(maxsize=1 << 10)
def factors_of(p: Poly) -> tuple[Poly, ...]:
    """The irreducible factors, each with a leading coefficient of 1, and as often as it divides."""
    atoms = sorted({atom for monomial in p.terms for atom in monomial})
    if not atoms:
        return ()
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    _, factors = ring.from_dict({tuple(map(m.count, atoms)): w for m, w in p.terms.items()}).factor()
    found = []
    for factor, power in factors:
        part = Poly.total(
            Poly.product(Poly.of(x) ** int(n) for x, n in zip(atoms, powers, strict=True)) * weight
            for powers, weight in factor.to_dict().items()
        )
        found += [part * (1 / part.lead)] * power
    return tuple(found)


def canceled(p: Poly) -> Poly:
    """`p` without the factors that stand beside their inverses. It equals `p` where those are not 0."""
    return Poly.total(Poly({_canceled(monomial): weight}) for monomial, weight in p.terms.items())


def _canceled(monomial: Monomial) -> Monomial:
    for atom in monomial:
        if atom.kind == "inverse" and len(atom.polys[0].terms) == 1:
            rest = without(monomial, (atom, *min(atom.polys[0].terms)))
            monomial = monomial if rest is None else rest
    return monomial


def free_in(factors: Monomial) -> frozenset[Node]:
    return frozenset(v for atom in factors for v in atom.free)


class Pattern(NamedTuple):
    """One monomial of a fact. Its `sign` is that of its coefficient once the fact reads `>= 0`."""

    known: Known
    flat: Flat
    variables: frozenset[Node]
    shapes: frozenset[str]


def patterns(known: Known) -> Iterator[Pattern]:
    for monomial, weight in known.poly.terms.items():
        bound, factors, sign = flatten(monomial, "p")
        flat = Flat(bound, factors, sign * known.direction * (1 if weight > 0 else -1))
        yield Pattern(known, flat, known.forall.union(bound), frozenset(map(shape, factors)))


class Match(NamedTuple):
    """The target is `use`'s monomial, with coefficient of sign `sign`, times `rest`."""

    use: Use
    sign: int
    rest: Flat


def matches(pattern: Pattern, target: Flat, shared: frozenset[Node] = frozenset()) -> Iterator[Match]:
    """`shared` are summed indices that other factors, already set aside, depend on."""
    if len(pattern.flat.factors) > len(target.factors) or len(pattern.flat.bound) > len(target.bound):
        return
    for pairs, sign, rest in _embeddings(pattern.flat, pattern.variables, target):
        for binding, bound in _close_sums(pattern.flat.bound, dict(pairs), target.bound, rest, shared):
            yield Match(Use(pattern.known, binding), sign * pattern.flat.sign, Flat(bound, rest))


def _close_sums(
    inner: tuple[Node, ...],
    binding: dict[Node, Node],
    bound: tuple[Node, ...],
    rest: Monomial,
    shared: frozenset[Node],
) -> Iterator[tuple[Binding, tuple[Node, ...]]]:
    """The pattern's own sums must be sums of the target that nothing else depends on."""
    outer = tuple(sorted((v, x) for v, x in binding.items() if v not in inner))
    if not inner:
        yield outer, bound
        return
    busy = shared.union(*(atom.free for atom in rest), *(x.free for _, x in outer))
    spare = [v for v in bound if v not in busy]
    for v in sorted(inner, key=lambda v: v not in binding):
        image = binding.get(v) or next((w for w in spare if w.sort == v.sort), None)
        if image not in spare:
            return
        spare.remove(image)
    yield outer, tuple(v for v in bound if v in busy or v in spare)


@lru_cache(maxsize=_CACHED)
def _embeddings(pattern: Flat, variables: frozenset[Node], target: Flat) -> list[_Embedding]:
    states: list[_Embedding] = [((), 1, target.factors)]
    for atom in pattern.factors:
        states = list(dict.fromkeys(x for state in states for x in _extended(state, atom, variables)))
    return states


def _extended(state: _Embedding, atom: Node, variables: frozenset[Node]) -> Iterator[_Embedding]:
    pairs, sign, rest = state
    known = dict(pairs)
    for n in (n for n, other in enumerate(rest) if shape(other) == shape(atom)):
        for more, flip in _match_atom(atom, atom.free & variables, rest[n]):
            if all(known.get(v, x) == x for v, x in more):
                yield tuple(sorted({*pairs, *more})), sign * flip, rest[:n] + rest[n + 1 :]


@lru_cache(maxsize=_CACHED)
def _match_atom(pattern: Node, variables: frozenset[Node], target: Node) -> list[tuple[Binding, int]]:
    """The values at which the pattern is a multiple of the target, each with the multiple's sign."""
    if not variables:
        return [((), 1)] if pattern == target else []
    names = sorted(variables)
    pools = [_values_for(v, pattern, target) for v in names]
    found = []
    for values in product(*pools):
        binding = tuple(zip(names, values, strict=True))
        image = substitute(Poly.of(pattern), dict(binding))
        if list(image.terms) == [(target,)]:
            found.append((binding, 1 if image.lead > 0 else -1))
    return found


def _values_for(v: Node, pattern: Node, target: Node) -> list[Node]:
    if pattern.kind == "var" and v in pattern.indices:
        pool = [target.indices[pattern.indices.index(v)]]
    elif v.sort == NAT:
        counts = [unshifted(index) for index in index_terms(target) if index.sort == NAT] or [(ORIGIN, 0)]
        pool = [shifted(base, n) for base, offset in counts for n in range(max(0, offset - 3), offset + 1)]
    else:
        pool = list(index_terms(target))
    return [x for x in dict.fromkeys(pool) if x.sort == v.sort]


def generic(p: Poly, variables: frozenset[Node]) -> Poly:
    """`p` with standard names for the given indices, so that renamed copies coincide."""
    return substitute(p, generic_names(p, variables))


def generic_names(p: Poly, variables: frozenset[Node]) -> dict[Node, Node]:
    ordered = sorted(p.free & variables, key=lambda v: (v.sort, v))
    names = [
        variable(f"g{sum(w.sort == v.sort for w in ordered[:n])}", v.sort) for n, v in enumerate(ordered)
    ]
    orders = permutations(ordered) if len(ordered) <= 4 else [tuple(ordered)]
    fitting = (order for order in orders if all(v.sort == w.sort for v, w in zip(order, names, strict=True)))
    namings = [dict(zip(order, names, strict=True)) for order in fitting]
    return min(namings, key=lambda naming: str(substitute(p, naming))) if namings[1:] else namings[0]


def termwise(p: Poly) -> Poly | None:
    """A term whose sum over some index sets is `p`, where that is unambiguous."""
    flats = [flatten(monomial, "w") for monomial in p.terms]
    shared = [
        v for first in flats[:1] for v in first.bound if all(_only_index(flat, v.sort) for flat in flats)
    ]
    if not shared:
        return None
    terms = []
    for (monomial, weight), flat in zip(p.terms.items(), flats, strict=True):
        term = sum_over([v for v in flat.bound if v not in shared], Poly.product(flat.factors))
        terms.append(term * (weight / sum_over(shared, term).terms[monomial]))
    return substitute(Poly.total(terms), {v: variable("u0", v.sort) for v in shared})


def _only_index(flat: Flat, sort: str) -> bool:
    return sum(v.sort == sort for v in flat.bound) == 1


def exponent_of(factors: tuple[Node, ...]) -> Poly:
    """The normal form splits exp. This is the exponent of the factors that came from one."""
    above = [atom.polys[0] for atom in factors if atom.kind == "exp"]
    below = [
        min(atom.polys[0].terms)
        for atom in factors
        if atom.kind == "inverse" and len(atom.polys[0].terms) == 1
    ]
    return Poly.total([*above, *(-exponent_of(monomial) for monomial in below)])
