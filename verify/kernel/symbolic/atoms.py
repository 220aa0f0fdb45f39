"""Indices, and the atoms that bind no index. Each constructor returns a normal form."""

from flint import arb, ctx, fmpq, fmpz

from verify.kernel.errors import require
from verify.kernel.symbolic.polynomials import ONE, Node, Poly, node
from verify.kernel.symbolic.terms import NAT

PI = Poly.of(node("pi"))
ORIGIN = node("origin", sort=NAT)

_NONNEGATIVE = ("abs", "count", "delta", "exp", "pi", "positive", "root", "step")
_SPLIT_POWER = 8


def variable(name: str, sort: str) -> Node:
    require(sort, "an index needs a set")
    return node("index", label=name, sort=sort)


def skolem(name: str, sort: str, *indices: Node) -> Node:
    """An index that a formula says exists, as a function of those that it may depend on."""
    require(sort, "an index needs a set")
    return node("skolem", *indices, label=name, sort=sort)


def shifted(index: Node, offset: int) -> Node:
    if offset == 0:
        return index
    base, earlier = unshifted(index)
    require(offset > 0, "a step count cannot go back")
    return node("shift", base, label=str(earlier + offset), sort=NAT)


def unshifted(index: Node) -> tuple[Node, int]:
    require(index.sort == NAT, "expected a step count")
    return (index.indices[0], int(index.label)) if index.kind == "shift" else (index, 0)


def entry(name: str, *indices: Node) -> Poly:
    return Poly.of(node("var", *indices, label=name))


def is_integer(p: Poly) -> bool:
    """Whether `p` is made of whole numbers, step counts and sizes of sets."""
    whole = (
        atom.kind == "count" or (atom.kind == "sum" and atom.polys == [ONE]) for m in p.terms for atom in m
    )
    return all(whole) and all(weight.q == 1 for weight in p.terms.values())


def _is_natural(p: Poly) -> bool:
    return is_integer(p) and all(weight > 0 for weight in p.terms.values())


def steps(p: Poly) -> Node:
    """The step count whose value is `p`, or 0 if there is none."""
    if not _is_natural(p):
        return ORIGIN if p.constant is not None else node("steps", p, sort=NAT)
    offset = int(p.terms.get((), 0))
    rest = p - offset
    if len(rest.terms) == 1 and rest.lead == 1 and [atom.kind for atom in min(rest.terms)] == ["count"]:
        return shifted(min(rest.terms)[0].indices[0], offset)
    return shifted(node("steps", rest, sort=NAT) if rest.terms else ORIGIN, offset)


def count(index: Node) -> Poly:
    """A step count as a real."""
    base, offset = unshifted(index)
    if base.kind == "steps" and _is_natural(base.polys[0]):
        return base.polys[0] + offset
    return Poly.of(offset) + (0 if base == ORIGIN else node("count", base))


def power(base: Poly, index: Node) -> Poly:
    """The power by a step count, with 0**0 = 1."""
    exponent, offset = unshifted(index)
    summands = count(exponent).terms
    if len(summands) > 1 or any(weight > 1 for weight in summands.values()):
        return (
            Poly.product(power(base, steps(Poly.product(m))) ** int(w) for m, w in summands.items())
            * base**offset
        )
    return base**offset * (1 if exponent == ORIGIN or base == ONE else node("power", base, exponent))


def delta(i: Node, j: Node) -> Poly:
    require(i.sort == j.sort, "delta compares indices of one set")
    return ONE if i == j else Poly.of(node("delta", *sorted((i, j))))


def inverse(p: Poly) -> Poly:
    """1/p, and 0 at 0, which makes it multiplicative and its own inverse."""
    if not p.terms:
        return p
    if len(p.terms) > 1:
        return Poly.of(node("inverse", p * (1 / p.lead))) * (1 / p.lead)
    factors = (a.polys[0] if a.kind == "inverse" else node("inverse", Poly.of(a)) for a in min(p.terms))
    return Poly.product(factors) * (1 / p.lead)


def absolute(p: Poly) -> Poly:
    if not p.terms:
        return p
    if len(p.terms) > 1:
        return Poly.of(node("abs", p * (1 / p.lead))) * abs(p.lead)
    factors = (a if a.kind in _NONNEGATIVE else node("abs", Poly.of(a)) for a in min(p.terms))
    return Poly.product(factors) * abs(p.lead)


def step(p: Poly) -> Poly:
    """Heaviside's function: 1 above 0, 1/2 at 0, and 0 below."""
    if p.constant is not None:
        return Poly.of(fmpq(1 + (p.constant > 0) - (p.constant < 0), 2))
    return Poly.of(node("step", p * (1 / abs(p.lead))))


def positive(p: Poly) -> Poly:
    """1 above 0, and otherwise 0."""
    if p.constant is not None:
        return Poly.of(int(p.constant > 0))
    return Poly.of(node("positive", p * (1 / abs(p.lead))))


def root(p: Poly, degree: int) -> Poly:
    require(degree >= 1, "a root needs a positive degree")
    if (value := p.constant) is not None and value >= 0:
        guess = fmpq(value.p.root(degree), value.q.root(degree))
        if guess**degree == value:
            return Poly.of(guess)
    return Poly.of(node("root", p, label=str(degree)))


def exp(p: Poly) -> Poly:
    """A product of one exponential for each term."""
    result = ONE
    for monomial, weight in p.terms.items():
        logged = monomial[0].polys[0].constant if [a.kind for a in monomial] == ["log"] else None
        if logged is not None and logged > 0 and weight.q == 1:
            factor = Poly.of(logged) ** abs(int(weight.p))
        else:
            times = abs(int(weight.p)) if abs(weight.p) <= _SPLIT_POWER else 1
            factor = Poly.of(node("exp", Poly({monomial: abs(weight) / times}))) ** times
        result *= factor if weight > 0 else inverse(factor)
    return result


def log(p: Poly) -> Poly:
    """Splits only a product whose factors are positive whatever the variables are."""
    if len(p.terms) == 1 and p.lead > 0:
        logs = [_log_of_positive(atom) for atom in min(p.terms)]
        if None not in logs:
            return Poly.total(x for x in logs if x is not None) + _log_whole(p.lead.p) - _log_whole(p.lead.q)
    return Poly.of(node("log", p))


def _log_of_positive(atom: Node) -> Poly | None:
    if atom.kind == "exp":
        return atom.polys[0]
    if atom.kind == "inverse" and len(atom.polys[0].terms) == 1:
        inner = _log_of_positive(min(atom.polys[0].terms)[0])
        return None if inner is None else -inner
    return None


def _log_whole(number: fmpz) -> Poly:
    """Logs of primes are independent over the rationals, so this decides identities among them."""
    factors = number.factor() if number.bit_length() <= 80 else [(number, 1)]
    return Poly.total(Poly.of(node("log", Poly.of(fmpq(prime)))) * int(times) for prime, times in factors)


def enclose(p: Poly, bits: int) -> arb:
    """An Arb ball around a term without variables. It is not finite where an operation may be undefined."""
    with ctx.workprec(bits):
        total = arb(0)
        for monomial, weight in p.terms.items():
            product = arb(weight)
            for atom in monomial:
                product *= _enclose_atom(atom, bits)
            total += product
        return total


def _enclose_atom(atom: Node, bits: int) -> arb:
    if atom.kind == "pi":
        return arb.pi()
    require(atom.kind in ("abs", "exp", "inverse", "log", "root"), "only a constant can be enclosed")
    x = enclose(atom.polys[0], bits)
    if atom.kind == "root":
        return x.root(int(atom.label)) if x > 0 else arb.nan()
    return {"abs": abs, "exp": arb.exp, "inverse": lambda y: 1 / y, "log": arb.log}[atom.kind](x)
