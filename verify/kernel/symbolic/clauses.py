"""From formulas to clauses."""

from collections.abc import Iterable
from functools import reduce
from itertools import count
from typing import NamedTuple

from verify.kernel.errors import LimitError
from verify.kernel.symbolic import atoms
from verify.kernel.symbolic.forms import OPAQUE, Scope, leaves, members, normal_form, opaque
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.terms import RELATIONS, TRUE, Term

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


def holds(poly: Poly, relation: str) -> Literal:
    """The literal `poly RELATION 0`."""
    return Literal(poly, frozenset(RELATIONS[relation]))


def clauses_of(formulas: Iterable[Term]) -> list[list[Clause]]:
    """Clauses for each formula. If the formulas can all hold, so can the clauses, for all their indices."""
    serial = count()

    def convert(formula: Term, truth: bool, scope: Scope, outer: tuple[Node, ...]) -> list[Clause]:
        tag, *rest = TRUE if formula[0] == "declared" else formula
        if tag in RELATIONS or tag in OPAQUE:
            literal = _literal((tag, *rest), scope)
            return [(literal if truth else literal.negated(),)]
        if tag == "not":
            return convert(rest[0], not truth, scope, outer)
        if tag == "implies":
            return convert(("or", ("not", rest[0]), rest[1]), truth, scope, outer)
        every = (tag in ("all", "and")) == truth
        if tag in ("all", "any"):
            groups = quantify(formula, truth, scope, outer, every)
        else:
            groups = [convert(part, truth, scope, outer) for part in rest]
        return [clause for group in groups for clause in group] if every else reduce(_either, groups)

    def quantify(
        formula: Term, truth: bool, scope: Scope, outer: tuple[Node, ...], every: bool
    ) -> list[list[Clause]]:
        _, name, domain, body = formula

        def leaf(sort: str) -> Node:
            label = f"{name}.{next(serial)}"
            return atoms.variable(label, sort) if every else atoms.skolem(label, sort, *outer)

        elements = members(domain, leaf)
        return [convert(body, truth, {**scope, name: e}, (*outer, *leaves([e]) * every)) for e in elements]

    return [convert(formula, True, {}, ()) for formula in formulas]


def _literal(formula: Term, scope: Scope) -> Literal:
    if formula[0] in OPAQUE:
        return holds(opaque(formula, scope), ">")
    return holds(normal_form(formula[1], scope) - normal_form(formula[2], scope), formula[0])


def _either(left: list[Clause], right: list[Clause]) -> list[Clause]:
    if len(left) * len(right) > MAX_CLAUSES:
        raise LimitError(f"the statement's logic is past the limit of {MAX_CLAUSES:,} clauses")
    return [a + b for a in left for b in right]
