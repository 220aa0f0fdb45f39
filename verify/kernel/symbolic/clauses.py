"""From terms to normal forms, and from formulas to clauses."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import NamedTuple

from verify.kernel.errors import LimitError
from verify.kernel.symbolic import atoms, binders
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.terms import MAX_POWER, NAT, RELATIONS, Index, Term

MAX_CLAUSES = 2_000

Signs = frozenset[int]
ANY_SIGN: Signs = frozenset((-1, 0, 1))


class Literal(NamedTuple):
    """The sign of `poly` is one of `signs`."""

    poly: Poly
    signs: Signs

    def negated(self) -> "Literal":
        return Literal(self.poly, ANY_SIGN - self.signs)


Clause = tuple[Literal, ...]  # one of the literals holds
Scope = Mapping[str, Node]


def holds(poly: Poly, relation: str) -> Literal:
    """The literal `poly RELATION 0`."""
    return Literal(poly, frozenset(RELATIONS[relation]))


def normal_form(term: Term, scope: Scope) -> Poly:
    match term:
        case ("var", name, *indices):
            return atoms.entry(name, *(_index(index, scope) for index in indices))
        case ("count", index):
            return atoms.count(_index(index, scope))
        case ("len", name):
            return binders.size(name)
        case ("delta", i, j):
            return atoms.delta(_index(i, scope), _index(j, scope))
        case ("pow", base, ("count", index)):
            return atoms.power(normal_form(base, scope), _index(index, scope))
        case ("sum" | "max_over" | "min_over" | "series" as tag, name, domain, body):
            like = atoms.variable(name, NAT if tag == "series" else domain)
            [v] = binders.fresh([like], (w for index in scope.values() for w in index.free))
            p = normal_form(body, {**scope, name: v})
            if tag == "series":
                return binders.series(v, _index(domain, scope), p)
            if tag == "sum":
                return binders.sum_over([v], p)
            return binders.max_over(v, p) if tag == "max_over" else -binders.max_over(v, -p)
        case ("num", value):
            return Poly.of(value)
    return operate(term, [normal_form(part, scope) for part in term[1:]])


def operate(term: Term, args: Sequence[Poly]) -> Poly:
    """Apply the outermost operation of a term to the values of its arguments."""
    match term[0], args:
        case "pi", []:
            return atoms.PI
        case "add", _:
            return Poly.total(args)
        case "mul", _:
            return Poly.product(args)
        case "neg", [x]:
            return -x
        case "div" | "quotient", [x, y]:
            return x * atoms.inverse(y)
        case "xlogy", [x, y]:
            return x * atoms.log(y)
        case "sqrt", [x]:
            return atoms.root(x, 2)
        case "pow", [x, y]:
            return _rational_power(x, term[2][1]) if term[2][0] == "num" else atoms.exp(y * atoms.log(x))
        case "max" | "min", _:
            side = 1 if term[0] == "max" else -1
            return reduce(lambda x, y: (x + y + atoms.absolute(x - y) * side) * Fraction(1, 2), args)
    return binders.UNARY[term[0]](args[0])


def _rational_power(base: Poly, power: Fraction) -> Poly:
    if power.denominator > MAX_POWER:
        raise LimitError(f"a root is past the limit of degree {MAX_POWER:,}")
    base = base if power.denominator == 1 else atoms.root(base, power.denominator)
    return (base if power >= 0 else atoms.inverse(base)) ** abs(power.numerator)


def _index(index: Index, scope: Scope) -> Node:
    return atoms.shifted(atoms.ORIGIN if index[0] is None else scope[index[0]], index[1])


def clauses_of(formulas: Iterable[Term]) -> list[list[Clause]]:
    """Clauses for each formula. If the formulas can all hold, so can the clauses, for all their indices."""
    serial = count()

    def convert(formula: Term, truth: bool, scope: Scope, outer: tuple[Node, ...]) -> list[Clause]:
        tag, *rest = formula
        if tag in RELATIONS:
            literal = holds(normal_form(rest[0], scope) - normal_form(rest[1], scope), tag)
            return [(literal if truth else literal.negated(),)]
        if tag == "not":
            return convert(rest[0], not truth, scope, outer)
        if tag == "implies":
            return convert(("or", ("not", rest[0]), rest[1]), truth, scope, outer)
        if tag in ("all", "any"):
            name, domain, body = rest
            label = f"{name}.{next(serial)}"
            if (tag == "all") == truth:
                v = atoms.variable(label, domain)
                return convert(body, truth, {**scope, name: v}, (*outer, v))
            return convert(body, truth, {**scope, name: atoms.skolem(label, domain, *outer)}, outer)
        groups = [convert(part, truth, scope, outer) for part in rest]
        return [c for group in groups for c in group] if (tag == "and") == truth else reduce(_either, groups)

    return [convert(formula, True, {}, ()) for formula in formulas]


def _either(left: list[Clause], right: list[Clause]) -> list[Clause]:
    if len(left) * len(right) > MAX_CLAUSES:
        raise LimitError(f"the statement's logic is past the limit of {MAX_CLAUSES:,} clauses")
    return [a + b for a in left for b in right]
