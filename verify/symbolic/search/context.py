"""What is known at one node of the search, indexed for matching."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, product

from verify.kernel.symbolic.atoms import ORIGIN, skolem, variable
from verify.kernel.symbolic.binders import substitute_index
from verify.kernel.symbolic.clauses import Literal
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.rules import Fixed
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.facts import Binding, Known, Law, Use, assumed
from verify.symbolic.search.matching import Flat, Pattern, index_terms, names_in, patterns, shape


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Deadline:
    """In processor time, so that a busy machine changes no verdict."""

    at: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.process_time() + seconds)

    @property
    def left(self) -> float:
        return self.at - time.process_time()

    def check(self) -> None:
        if self.left < 0:
            raise OutOfTime


class Context:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.serial = count()
        self.fixed: Fixed = frozenset()
        self.contradiction: Known | None = None
        self.focus: list[Known] = []  # the negated goal and the open cases
        self.goals: list[Known] = []  # the negated goal alone, which a contradiction is expected to use
        self.units: list[Known] = []
        self.clauses: list[Known] = []
        self.done: set[object] = set()  # facts added, laws cited and splits made on the way here
        self.unrefuted: dict[
            Literal, frozenset[str]
        ] = {}  # not tried again until its variables are in a new fact
        self.atoms: list[Node] = []  # with general indices
        self.unread: list[Known] = []  # facts whose atoms are not yet listed
        self.indices: dict[Node, None] = {}  # with general indices, for an argmax
        self.signs: dict[str, tuple[Pattern, ...]] = {}  # facts of one monomial, by a factor's shape
        self.divisors: dict[str, tuple[Pattern, ...]] = {}  # an equality's monomials that divide its others
        self.relations: dict[str, tuple[Pattern, ...]] = {}  # the other facts

    def child(self) -> "Context":
        child = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(child, name, value.copy())
        return child

    def assuming(
        self, literal: Literal, *, refocus: bool = False, is_goal: bool = False
    ) -> tuple["Context", Known]:
        child = self.child()
        child.fixed = self.fixed | literal.poly.free
        assumption = assumed(literal, child.fixed)
        child.focus = [assumption, *([] if refocus else self.focus)]
        child.goals = [assumption] if refocus or is_goal else child.goals
        child.add(assumption)
        return child, assumption

    def without(self, dropped: Known) -> "Context":
        """The same context but for one fact, and for the indices and atoms that only it speaks of."""
        fresh = Context(self.deadline)
        fresh.serial, fresh.fixed = self.serial, self.fixed
        for known in [*self.units, *self.clauses]:
            if known is not dropped and known.reason is None:
                fresh.add(known)
        return fresh

    def add(self, known: Known) -> None:
        if not known.clause:
            self.contradiction = known
        elif (known.clause, known.forall) not in self.done and all(
            x.poly.constant is None for x in known.clause
        ):
            self.done.add((known.clause, known.forall))
            self.unread.append(known)
            (self.units if len(known.clause) == 1 else self.clauses).append(known)
            self._index(known)
            if len(known.clause) == 1 and (
                known.reason is None or len(known.poly.terms) <= 2 and not isinstance(known.reason, Law)
            ):
                names = names_in(known.poly)
                self.unrefuted = {x: its for x, its in self.unrefuted.items() if its.isdisjoint(names)}

    def _index(self, known: Known) -> None:
        for atom in (atom for literal in known.clause for m in literal.poly.terms for atom in m):
            for index in index_terms(atom):
                if index.kind == "argmax" or index.free.isdisjoint(known.forall):
                    self.indices[index] = None
        if len(known.clause) > 1 or known.relation == "!=":
            return
        table = self.signs if len(known.poly.terms) == 1 and known.relation != "==" else self.relations
        for pattern in patterns(known):
            key = min(pattern.shapes, default="size" if pattern.flat.bound else "constant")
            raises = known.relation == "==" and pattern.shapes and _divides_all(pattern, known)
            place = self.divisors if raises else table
            place[key] = (*place.get(key, ()), pattern)

    @staticmethod
    def lookup(table: dict[str, tuple[Pattern, ...]], target: Flat) -> Iterator[Pattern]:
        shapes = frozenset(map(shape, target.factors))
        for key in [*sorted(shapes), *(["size"] if target.bound else [])]:
            yield from (pattern for pattern in table.get(key, ()) if pattern.shapes <= shapes)

    def is_ground(self, x: Node | Poly) -> bool:
        return x.free <= self.fixed

    def values(self, sort: str, nearby: tuple[Node, ...] = ()) -> list[Node]:
        """Indices worth trying in a fact: those at hand, the known ones, and maximizers at those."""
        ground = [index for index in self.indices if self.is_ground(index)]
        at_hand = list(dict.fromkeys([*nearby, *(index for index in ground if index.kind != "argmax")]))
        found = [index for index in [*nearby, *ground] if index.sort == sort]
        for template in self.indices:
            if template.sort == sort and not self.is_ground(template):
                general = sorted(template.free - self.fixed)
                for values in product(*([x for x in at_hand if x.sort == v.sort] for v in general)):
                    found.append(substitute_index(template, dict(zip(general, values, strict=True))))
        return list(dict.fromkeys(found))[:8] or [ORIGIN if sort == NAT else skolem("some", sort)]

    def instances(self, known: Known) -> Iterator[Use]:
        """A fact at the known indices."""
        general = sorted(known.forall)
        for values in product(*(self.values(v.sort) for v in general)):
            yield Use(known, tuple(zip(general, values, strict=True)))

    def arbitrary(self, variables: frozenset[Node]) -> Binding:
        """New names for indices that an assumption is about to fix."""
        return tuple((v, variable(f"c{next(self.serial)}", v.sort)) for v in sorted(variables))


def _divides_all(pattern: Pattern, known: Known) -> bool:
    """Whether using the equality to cancel this monomial only brings multiples of it."""
    factors = pattern.flat.factors
    others = [m for m in known.poly.terms if m != factors]
    return bool(others) and all(factors.count(atom) <= m.count(atom) for m in others for atom in factors)
