"""Which laws to cite for the atoms at hand. Higher tiers bring laws that are needed less often."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import permutations

from verify.kernel.errors import InputError, Rejected
from verify.kernel.numbers import endpoints
from verify.kernel.symbolic.atoms import (
    ORIGIN,
    count,
    enclose,
    entry,
    exp,
    inverse,
    is_integer,
    shifted,
    unshifted,
    variable,
)
from verify.kernel.symbolic.binders import fresh, opened
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.kernel.symbolic.rules import read_poly
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Law, by_law, law_behind, write_poly
from verify.symbolic.search.matching import (
    Pattern,
    canceled,
    exponent_of,
    flatten,
    generic,
    index_terms,
    matches,
    termwise,
    without,
)
from verify.symbolic.search.products import Products

_MAX_PAIRED = 8
_MAX_TRIANGLE = 4  # terms under an abs
_MAX_EXPONENT_TERMS = 4
_DEPTH = 3  # of laws about the atoms that laws bring

# The laws whose arguments are the atom's own.
_PLAIN_LAWS = {
    "abs": ("abs_bounds", "abs_nonnegative", "abs_exact"),
    "count": ("count_nonnegative",),
    "delta": ("delta_nonnegative", "delta_at_most_one"),
    "exp": ("exp_positive",),
    "inverse": ("inverse_positive", "inverse_cancels"),
    "pi": ("pi_positive",),
    "positive": tuple(
        f"positive_{x}" for x in ("nonnegative", "at_most_one", "above", "below", "keeps", "drops")
    ),
    "power": ("power_nonnegative", "power_positive", "power_at_most_one"),
}


def cite_laws(context: Context, tier: int) -> None:
    """Add the laws of each atom of the context, and of the atoms that those laws bring."""
    for depth in range(_DEPTH):
        listed = len(context.atoms)
        _list_atoms(context)
        atoms = context.atoms[listed:] if depth else context.atoms
        for law in [law for atom in atoms for law in _laws_of(atom, context, tier)]:
            _cite(context, law)


def cite_paired_laws(context: Context, tier: int) -> bool:
    """Add the laws that compare two atoms, and say whether any is new."""
    _list_atoms(context)
    laws = [law for law in _paired_laws(context, tier) if law not in context.done]
    for law in laws:
        _cite(context, law)
    if laws:
        cite_laws(context, tier)
    return bool(laws)


def cite_own_laws(context: Context, terms: Iterable[Poly], tier: int) -> None:
    """Add the laws of the atoms in some terms."""
    listed = len(context.atoms)
    for p in terms:
        note_atoms(context, p)
    for law in [law for atom in context.atoms[listed:] for law in _laws_of(atom, context, tier)]:
        _cite(context, law)


def _cite(context: Context, law: Law) -> None:
    if law not in context.done:
        context.deadline.check()
        context.done.add(law)
        context.add(by_law(law.name, *law.arguments, fixed=context.fixed))


def _list_atoms(context: Context) -> None:
    unread, context.unread = context.unread, []
    for known in unread:
        # Logs that laws bring get no laws of their own, or there would be no end of them.
        name = law_behind(known) or ""
        brought = name.startswith("log") and name not in ("log_product", "log_root", "log_equal")
        for literal in known.clause:
            for monomial in literal.poly.terms:
                note_atoms(
                    context, Poly.product(atom for atom in monomial if not brought or atom.kind == "inverse")
                )


def note_atoms(context: Context, p: Poly) -> None:
    """List atoms innermost first, since the conditions of the outer ones depend on them."""
    for found in dict.fromkeys(atom for monomial in p.terms for atom in monomial):
        [atom] = min(generic(Poly.of(found), found.free - context.fixed).terms)
        if atom not in context.done:
            context.done.add(atom)
            is_whole = atom.kind == "function" or (atom.kind == "sum" and context.is_shallow)
            inside = [] if is_whole else [opened(atom, context.fixed)[1]] if atom.bound else atom.polys
            for inner in inside:
                note_atoms(context, inner)
            context.atoms.append(atom)


def _laws_of(atom: Node, context: Context, tier: int) -> Iterator[Law]:
    p = atom.polys[0] if atom.polys else ONE
    yield from (Law(name, (*atom.indices, *atom.polys)) for name in _PLAIN_LAWS.get(atom.kind, ()))
    match atom.kind:
        case "max":
            [v], body = opened(atom, context.fixed)
            yield from (Law(name, (v, body)) for name in ("max_bounds", "max_attained"))
        case "abs":
            yield from _abs_laws(p, context, tier)
        case "inverse":
            yield Law("inverse_positive", (-p,))
            signs = Products(context).plain_signs(p)
            if signs == {0, 1} or (tier and 0 in signs):
                yield Law("inverse_at_most_one", (p,))
            if tier and 0 in signs:
                yield from (Law(f"inverse_{name}", (p,)) for name in ("nonnegative", "absorbs", "at_zero"))
        case "root":
            yield from _root_laws(p, int(atom.label))
            if any(other.kind == "log" and other.polys == [p] for other in context.atoms):
                yield Law("log_root", (p, Poly.of(int(atom.label))))
        case "exp":
            yield from _exp_laws(p)
            yield from (Law("exp_equal", (p, q)) for q in _equal_arguments(p, context, _MAX_EXPONENT_TERMS))
        case "log":
            yield from _log_laws(p)
            yield from (Law("log_equal", (p, q)) for q in _equal_arguments(p, context, 1))
        case "positive":
            yield Law("positive_nonnegative", (-p,))
            yield from [Law("positive_square", (p,))] if tier else []
        case "prod":
            [v], body = opened(atom, context.fixed)
            yield from (
                Law("product_factor", (v, i, body))
                for i in context.values(v.sort)
                if tier and not atom.free and i.label != "some" and atom in _stated_atoms(context)
            )
        case "delta":
            yield from _same_entries(atom, context)
        case "sum" if tier >= 2 or p == ONE:
            yield from (Law("nonempty", (variable("g0", v.sort),)) for v in atom.bound)
        case "series" if [[x.kind for x in m] for m in p.terms] == [["power"]]:
            if (ratio := min(p.terms)[0].polys[0]).free.isdisjoint(atom.bound):
                yield Law("power_series", (*atom.indices, ratio))
    yield from _enclosures(atom)
    yield from (
        Law("count_steps", (x.polys[0],))
        for x in index_terms(atom)
        if x.kind == "steps" and is_integer(x.polys[0])
    )


def _stated_atoms(context: Context) -> set[Node]:
    return {
        atom for known in context.stated for literal in known.clause for m in literal.poly.terms for atom in m
    }


def _step_count_laws(context: Context, tier: int) -> Iterator[Law]:
    """Step counts are whole, and two that are equal as numbers index the same entries."""
    literals = [x for known in context.stated for x in known.clause if context.is_ground(x.poly)]
    compared = [x.poly for x in literals if is_integer(x.poly) and x.poly.constant is None]
    for p in compared:
        yield from (Law("count_discrete", (q,)) for q in (p, -p, p + 1, ONE - p)[: 4 if tier else 2])
    ground = [x for x in context.indices if x.sort == NAT and context.is_ground(x)][:_MAX_PAIRED]
    if not compared and not any(unshifted(x)[0].kind == "steps" for x in ground):
        return
    ground += [shifted(x, 1) for x in ground if x.kind == "steps"] + [ORIGIN] * bool(compared)
    v = variable("count", NAT)
    for i, j in permutations(dict.fromkeys(ground), 2):
        if (count(i) - count(j)).constant is None:
            for atom in (
                x for x in context.atoms if x.kind != "count" and context.is_ground(x) and i in x.indices
            ):
                yield Law("count_same_entry", (v, i, j, read_poly(write_poly(Poly.of(atom), {i: v}))))


def _abs_laws(p: Poly, context: Context, tier: int) -> Iterator[Law]:
    """Cases settle an abs at known indices. One under a sum needs laws in their place."""
    yield from (Law(name, (-p,)) for name in ("abs_bounds", "abs_exact"))
    if tier:
        yield Law("abs_square", (p,))
    if context.is_ground(p):
        return
    common = next((x for x in min(p.terms) if all(x in monomial for monomial in p.terms)), None)
    if common and len(p.terms) > 1:
        rest = Poly({without(monomial, (common,)) or (): weight for monomial, weight in p.terms.items()})
        yield Law("abs_product", (Poly.of(common), rest))
    if tier and not p.height and 1 < len(p.terms) <= _MAX_TRIANGLE:
        yield Law("abs_triangle", tuple(Poly({m: weight}) for m, weight in sorted(p.terms.items())))
    if (term := termwise(p)) is not None and len(summed := term.free - p.free) == 1:
        yield Law("abs_sum", (min(summed), term))
    if tier >= 2 or (tier and p.height):
        yield from (Law(name, (p,)) for name in ("abs_steps", "step_total", "step_nonnegative"))
        yield Law("step_nonnegative", (-p,))


def _equal_arguments(p: Poly, context: Context, most_terms: int) -> Iterator[Poly]:
    """What a product becomes when an entry in it is replaced by the value that a hypothesis gives it."""
    if len(p.terms) != 1 or p.height:
        return
    [monomial] = p.terms
    target = flatten(monomial)
    for pattern in context.lookup(context.relations, target):
        for use, _, rest in matches(pattern, target) if _is_definition(pattern, most_terms) else ():
            equality = use.clause[0].poly * Poly.product(rest.factors)
            if monomial in equality.terms and equality.free <= p.free:
                yield canceled(p - equality * (p.lead / equality.terms[monomial]))


def _is_definition(pattern: Pattern, most_terms: int) -> bool:
    """Whether the pattern is an entry that a hypothesis equates with a few terms, none of them a sum."""
    known = pattern.known
    if known.relation != "==" or known.reason is not None or len(known.poly.terms) > most_terms + 1:
        return False
    has_sum = any(atom.kind == "sum" for monomial in known.poly.terms for atom in monomial)
    return [atom.kind for atom in pattern.flat.factors] == ["var"] and not has_sum


def _root_laws(p: Poly, degree: int) -> Iterator[Law]:
    yield from (Law(f"root_{name}", (p, Poly.of(degree))) for name in ("nonnegative", "power", "positive"))
    if len(p.terms) == 1 and p.lead > 0 and len(monomial := min(p.terms)) > 1:
        first, rest = Poly.of(monomial[0]), Poly({monomial[1:]: p.lead})
        yield Law("root_product", (first, rest, Poly.of(degree)))


def _exp_laws(p: Poly) -> Iterator[Law]:
    [monomial] = p.terms
    if [atom.kind for atom in monomial] == ["log"]:
        yield Law("exp_log", (monomial[0].polys[0],))
    if 1 < p.lead.q <= 8 and p.lead.p == 1:
        yield Law("exp_sum", (p,) * int(p.lead.q))


def _log_laws(p: Poly) -> Iterator[Law]:
    if len(p.terms) != 1 or p.lead < 0 or p.constant is not None:
        return
    [monomial] = p.terms
    factors = [Poly.of(atom) for atom in monomial] + ([] if p.lead == 1 else [Poly.of(p.lead)])
    if len(factors) > 1:
        yield Law("log_product", tuple(factors))
    for atom in monomial:
        if atom.kind == "inverse":
            yield Law("log_inverse", (atom.polys[0],))
        if atom.kind == "root":
            yield Law("log_root", (atom.polys[0], Poly.of(int(atom.label))))


def _same_entries(delta: Node, context: Context) -> Iterator[Law]:
    if context.is_ground(delta):
        for atom in context.atoms:
            if atom.kind in ("var", "positive", "function"):
                for v in sorted(v for v in atom.free - context.fixed if v.sort == delta.indices[0].sort):
                    yield Law("delta_same_entry", (v, *delta.indices, Poly.of(atom)))
            if atom.kind == "var" and context.is_ground(atom) and (i := delta.indices[0]) in atom.indices:
                [v] = fresh([i], atom.free | delta.free)
                general = entry(atom.label, *(v if index == i else index for index in atom.indices))
                yield Law("delta_same_entry", (v, *delta.indices, general))


def _enclosures(atom: Node) -> Iterator[Law]:
    if atom.kind not in ("abs", "exp", "inverse", "log", "pi", "root"):
        return
    try:
        low, high = endpoints(enclose(Poly.of(atom), 64))
    except (InputError, Rejected):
        return
    if Fraction(1, 1000) < abs(low) < 10**6:
        yield Law("enclosure", (Poly.of(atom), Poly.of(Fraction(int(low * 10**7) - 2, 10**7))))
        yield Law("enclosure", (-Poly.of(atom), -Poly.of(Fraction(int(high * 10**7) + 2, 10**7))))


def _paired_laws(context: Context, tier: int) -> Iterator[Law]:
    for kind, origin in (("log", ONE), ("exp", ONE - 1)):
        points = list(dict.fromkeys(_arguments(context, kind)))[:_MAX_PAIRED]
        names = [f"{kind}_{name}" for name in ("tangent", "equal", "monotone", "increasing", "strict")]
        for p, q in ((p, q) for p in [origin, *points] for q in [origin, *points] if p != q):
            wanted = names[: 5 if tier >= 2 else 4 if tier or origin in (p, q) else 2]
            yield from (Law(name, (p, q)) for name in wanted if name != f"{kind}_equal" or str(p) < str(q))
        if kind == "log":
            yield from _laws_at_zero(context, points)
            for p, q in ((p, q) for p in points for q in points if tier and str(p) < str(q)):
                yield from _reciprocal_laws(p, q)
    yield from _step_count_laws(context, tier)
    divisors = [atom.polys[0] for atom in context.atoms if atom.kind == "inverse"][:_MAX_PAIRED]
    yield from (Law("inverse_equal", (p, q)) for p in divisors for q in divisors if tier and str(p) < str(q))
    for p, q in ((p, q) for p in divisors for q in divisors if tier and context.is_ground(p)):
        if not context.is_ground(q):
            yield Law("inverse_tangent", (inverse(p), q))


def _laws_at_zero(context: Context, points: list[Poly]) -> Iterator[Law]:
    """The tangent laws in the forms that survive where `p*log(p)` has `p == 0`."""
    for p in (p for p in points if 0 in Products(context).plain_signs(p)):
        others = [x for x in points if x != p]
        constants = [x for x in others if not x.free]
        yield from (Law("log_inverse", (x,)) for x in constants)
        for q in (ONE, *others, *map(inverse, constants)):
            yield from (Law("log_weighted_below", (p, q)), Law("log_weighted_above", (p, q)))


def _reciprocal_laws(p: Poly, q: Poly) -> Iterator[Law]:
    """Compare a log with another's negative, and with the log of their product or quotient."""
    if len(p.terms) == len(q.terms) == 1 and p.free != q.free:
        for x, y in ((p, q), (q, p)):
            yield Law("log_inverse", (y,))
            yield Law("log_tangent", (x, inverse(y)))
            yield Law("log_tangent", (inverse(y), x))


def _arguments(context: Context, kind: str) -> list[Poly]:
    """The arguments of log or exp. A log is also compared with each exp, whose log is known."""
    own = [atom.polys[0] for atom in context.atoms if atom.kind == kind]
    if kind == "exp":
        return [*_exponents(context), *own]
    exps = [*map(exp, _exponents(context)), *(Poly.of(atom) for atom in context.atoms if atom.kind == "exp")]
    return [*own, *exps] if own else []


def _exponents(context: Context) -> Iterator[Poly]:
    """The normal form splits exp, so its factors are put together again."""
    for known in (known for known in context.stated if len(known.clause) == 1):
        for monomial in known.poly.terms:
            if (whole := exponent_of(flatten(monomial).factors)).terms:
                yield generic(whole, whole.free - context.fixed)
