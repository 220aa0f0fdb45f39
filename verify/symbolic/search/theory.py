"""Which laws to cite for the atoms at hand. Higher tiers bring laws that are needed less often."""

from collections.abc import Iterator
from fractions import Fraction

from verify.kernel.errors import InputError, Rejected
from verify.kernel.numbers import endpoints
from verify.kernel.symbolic.atoms import enclose, exp, inverse, variable
from verify.kernel.symbolic.binders import opened
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Cases, Known, Law, by_law
from verify.symbolic.search.matching import flatten, generic
from verify.symbolic.search.products import Products

_MAX_PAIRED = 8


def cite_laws(context: Context, tier: int) -> None:
    """Add each law that bears on an atom of the context, and on the atoms that those laws bring."""
    for laws in (_own_laws, _own_laws, _merging_laws, _paired_laws, _own_laws):
        _list_atoms(context)
        for law in list(laws(context, tier)):
            _cite(context, law)


def _cite(context: Context, law: Law) -> None:
    if law not in context.done:
        context.deadline.check()
        context.done.add(law)
        context.add(by_law(law.name, *law.arguments, fixed=context.fixed))


def law_behind(known: Known) -> str | None:
    """The name of the law that a fact is, perhaps with its conditions met."""
    while isinstance(known.reason, Cases):
        known = known.reason.source.known
    return known.reason.name if isinstance(known.reason, Law) else None


def _list_atoms(context: Context) -> None:
    unread, context.unread = context.unread, []
    for known in unread:
        # Logs that laws bring get no laws of their own, or there would be no end of them.
        brought = (law_behind(known) or "").startswith("log") and law_behind(known) != "log_product"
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
            for inner in [opened(atom, context.fixed)[1]] if atom.bound else atom.polys:
                note_atoms(context, inner)
            context.atoms.append(atom)


def _own_laws(context: Context, tier: int) -> Iterator[Law]:
    return (law for atom in context.atoms for law in _laws_of(atom, context, tier))


def _laws_of(atom: Node, context: Context, tier: int) -> Iterator[Law]:
    p = atom.polys[0] if atom.polys else ONE
    names: list[str] = []
    arguments: tuple[Node | Poly, ...] = (*atom.indices, *atom.polys)
    match atom.kind:
        case "max":
            [v], body = opened(atom, context.fixed)
            names, arguments = ["max_bounds", "max_attained"], (v, body)
        case "abs":
            names = ["abs_bounds", "abs_nonnegative", "abs_exact", *(["abs_square"] if tier else [])]
            yield from (Law(name, (-p,)) for name in ("abs_bounds", "abs_exact"))
            if tier and not context.is_ground(atom) and (tier >= 2 or p.height):
                names += ["abs_steps", "step_total", "step_nonnegative"]
                yield Law("step_nonnegative", (-p,))
        case "inverse":
            names = ["inverse_positive", "inverse_cancels"]
            if tier and not Products(context).plain_signs(p) <= {-1, 1}:
                names += ["inverse_nonnegative", "inverse_absorbs", "inverse_at_zero"]
            yield Law("inverse_positive", (-p,))
        case "root":
            names, arguments = (
                ["root_nonnegative", "root_power", "root_positive"],
                (p, Poly.of(int(atom.label))),
            )
        case "exp":
            names = ["exp_positive"]
            yield from _exp_laws(p)
        case "log":
            yield from _log_laws(p)
        case "power":
            names = ["power_nonnegative", "power_positive", "power_at_most_one"]
        case "count":
            names = ["count_nonnegative"]
        case "delta":
            names = ["delta_nonnegative", "delta_at_most_one"]
            yield from _same_entries(atom, context)
        case "pi":
            names = ["pi_positive"]
        case "sum":
            yield from (
                Law("nonempty", (variable("g0", v.sort),)) for v in atom.bound if tier >= 2 or p == ONE
            )
    yield from (Law(name, arguments) for name in names)
    yield from _enclosures(atom)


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
            yield Law("log_product", (Poly.of(atom),) * int(atom.label))


def _same_entries(delta: Node, context: Context) -> Iterator[Law]:
    if context.is_ground(delta):
        for atom in context.atoms:
            if atom.kind == "var":
                for v in sorted(v for v in atom.free - context.fixed if v.sort == delta.indices[0].sort):
                    yield Law("delta_same_entry", (v, *delta.indices, Poly.of(atom)))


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
    divisors = [atom.polys[0] for atom in context.atoms if atom.kind == "inverse"][:_MAX_PAIRED]
    yield from (Law("inverse_equal", (p, q)) for p in divisors for q in divisors if tier and str(p) < str(q))


def _laws_at_zero(context: Context, points: list[Poly]) -> Iterator[Law]:
    """The tangent laws in the forms that survive where `p*log(p)` has `p == 0`."""
    for p in (p for p in points if 0 in Products(context).plain_signs(p)):
        for q in (ONE, *(x for q in points if q != p for x in ((q,) if q.free else (q, inverse(q))))):
            yield from (Law("log_weighted_below", (p, q)), Law("log_weighted_above", (p, q)))


def _merging_laws(context: Context, tier: int) -> Iterator[Law]:
    return (law for known in context.goals if tier for law in _merged_logs(known))


def _merged_logs(known: Known) -> Iterator[Law]:
    """Gather the logs that share a weight into one on each side, and compare those two."""
    groups: dict[Poly, list[tuple[Poly, int]]] = {}
    plain = []
    for monomial, weight in known.poly.terms.items() if len(known.clause) == 1 else ():
        flat = flatten(monomial, "g")
        logs = [atom for atom in flat.factors if atom.kind == "log"]
        if len(logs) == 1:
            others = Poly.product(atom for atom in flat.factors if atom != logs[0])
            groups.setdefault(others, []).append((logs[0].polys[0], weight * flat.sign))
        else:
            plain.append(Poly({monomial: weight}))
    for others, logs in groups.items():
        unit = min(abs(weight) for _, weight in logs)
        sides = [
            [p for p, w in logs if w * side > 0 for _ in range(min(4, int(abs(w) / unit)))]
            for side in (1, -1)
        ]
        rests = [ONE, exp(Poly.total(plain) * (1 / unit))] if others == ONE and 0 < len(plain) <= 3 else [ONE]
        for rest in rests:
            left, right = [*sides[0], *([rest] if rest != ONE else [])], sides[1]
            if len(left) + len(right) > 2 or rest != ONE:
                yield from (Law("log_product", tuple(side)) for side in (left, right) if len(side) > 1)
                p, q = Poly.product(left), Poly.product(right)
                yield Law("log_equal", (p, q))
                for name in ("log_tangent", "log_monotone", "log_increasing"):
                    yield from (Law(name, (p, q)), Law(name, (q, p)))


def _reciprocal_laws(p: Poly, q: Poly) -> Iterator[Law]:
    """Compare a log with another's negative, and with the log of their product or quotient."""
    if len(p.terms) == len(q.terms) == 1 and p.free != q.free:
        for x, y in ((p, q), (q, p)):
            yield Law("log_inverse", (y,))
            yield Law("log_tangent", (x, inverse(y)))
            yield Law("log_tangent", (inverse(y), x))


def _arguments(context: Context, kind: str) -> Iterator[Poly]:
    """The arguments of log or exp. The normal form splits exp, so its factors are put together again."""
    if kind == "exp":
        for known in (known for known in context.units if known.reason is None):
            for monomial in known.poly.terms:
                if (whole := _exponent(flatten(monomial).factors)).terms:
                    yield generic(whole, whole.free - context.fixed)
    own = [atom.polys[0] for atom in context.atoms if atom.kind == kind]
    yield from own
    if kind == "log" and own:
        yield from (Poly.of(atom) for atom in context.atoms if atom.kind == "exp")


def _exponent(factors: tuple[Node, ...]) -> Poly:
    above = [atom.polys[0] for atom in factors if atom.kind == "exp"]
    below = [
        min(atom.polys[0].terms)
        for atom in factors
        if atom.kind == "inverse" and len(atom.polys[0].terms) == 1
    ]
    return Poly.total([*above, *(-_exponent(monomial) for monomial in below)])
