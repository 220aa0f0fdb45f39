"""What is known at one node of the search, indexed for matching."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, product
from typing import ClassVar

from verify.kernel.symbolic.atoms import ORIGIN, skolem, variable
from verify.kernel.symbolic.binders import substitute_index
from verify.kernel.symbolic.clauses import Literal
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.rules import Fixed
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.facts import Binding, Known, Law, Use, assumed
from verify.symbolic.search.matching import Flat, Pattern, index_terms, names_in, outline, patterns, shape
from verify.symbolic.search.samples import Samples

_MAX_VALUES = 8  # for one index of a fact


Refute = Callable[["Context"], Known | None]


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Deadline:
    """In processor time, so that a busy machine changes no verdict."""

    at: float
    _paused: ClassVar[float] = 0.0

    @classmethod
    def _now(cls) -> float:
        return time.process_time() - cls._paused

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(cls._now() + seconds)

    @classmethod
    @contextmanager
    def paused(cls) -> Iterator[None]:
        """The time within this block counts against no deadline that was set before it."""
        start = cls._now()
        try:
            yield
        finally:
            cls._paused = time.process_time() - start

    def within(self, seconds: float) -> "Deadline":
        """The same deadline, brought forward if it is further off than this."""
        return replace(self, at=min(self.at, self._now() + seconds))

    @property
    def left(self) -> float:
        return self.at - self._now()

    def share(self, fraction: float, at_least: float) -> "Deadline":
        return self.within(max(at_least, self.left * fraction))

    def check(self) -> None:
        if self.left < 0:
            raise OutOfTime


class Context:
    def __init__(
        self, deadline: Deadline, samples: Samples, stated: Iterable[Known], *, trusts_samples: bool
    ) -> None:
        self.deadline, self.samples, self.trusts_samples = deadline, samples, trusts_samples
        self.stated = list(stated)  # the facts from which the search derives the others
        self.cases: list[Literal] = []  # the open assumptions, but for the negated goal
        self.serial = count()
        self.is_shallow = False  # whether the atoms under a sum go without laws
        self.fixed: Fixed = frozenset()
        self.contradiction: Known | None = None
        self.focus: list[Known] = []  # the negated goal and the open cases
        self.goals: list[Known] = []  # the negated goal alone, which a contradiction is expected to use
        self.units: list[Known] = []
        self.clauses: list[Known] = []
        self.done: set[object] = set()  # facts added, laws cited and splits made on the way here
        # Conditions that are not tried again until one of their variables is in a new fact.
        self.unrefuted: dict[Literal, frozenset[str]] = {}
        self.atoms: list[Node] = []  # with general indices
        self.unread: list[Known] = []  # facts whose atoms are not yet listed
        self.indices: dict[Node, None] = {}  # with general indices, for an argmax
        self.signs: dict[str, tuple[Pattern, ...]] = {}  # facts of one monomial, by a factor's shape
        self.divisors: dict[str, tuple[Pattern, ...]] = {}  # an equality's monomials that divide its others
        self.relations: dict[str, tuple[Pattern, ...]] = {}  # the other facts
        for known in self.stated:
            self.add(known)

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
        child.cases += [] if refocus or is_goal else [literal]
        child.state(assumption)
        return child, assumption

    def replacing(self, goal: Known, new: Known) -> "Context":
        """The context with another negated goal, less the indices and atoms that only the old one had."""
        dropped = [known for known in self.stated if known is goal or _is_spent(known, goal)]
        stated = [*(known for known in self.stated if known not in dropped), new]
        fresh = Context(self.deadline, self.samples, stated, trusts_samples=self.trusts_samples)
        fresh.serial, fresh.fixed, fresh.cases = self.serial, self.fixed, self.cases
        fresh.focus, fresh.goals, fresh.is_shallow = [new], [new], self.is_shallow
        return fresh

    def allows(self, literal: Literal) -> bool:
        """Whether the literal holds at some sample of the hypotheses and the open cases."""
        return self.samples.allow([*self.cases, literal])

    def rules_out(self, lemma: Literal) -> bool:
        """Whether a lemma fails at a sample. No sample meets the negated goal, so its like is spared."""
        if not self.trusts_samples or not self.allows(lemma.negated()):
            return False
        return not any(outline(x.poly) == outline(lemma.poly) for goal in self.goals for x in goal.clause)

    def state(self, known: Known) -> None:
        """Add a fact that stays when the goal is replaced."""
        self.stated.append(known)
        self.add(known)

    def add(self, known: Known) -> None:
        self.deadline.check()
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
                known.reason is None or (len(known.poly.terms) <= 2 and not isinstance(known.reason, Law))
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
            self.deadline.check()
            key = min(pattern.shapes, default="size" if pattern.flat.bound else "constant")
            raises = known.relation == "==" and pattern.shapes and _divides_all(pattern, known)
            place = self.divisors if raises else table
            place[key] = (*place.get(key, ()), pattern)

    def lookup(self, table: dict[str, tuple[Pattern, ...]], target: Flat) -> Iterator[Pattern]:
        self.deadline.check()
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
        return list(dict.fromkeys(found))[:_MAX_VALUES] or [ORIGIN if sort == NAT else skolem("some", sort)]

    def instances(self, known: Known) -> Iterator[Use]:
        """A fact at the known indices."""
        general = sorted(known.forall)
        for values in product(*(self.values(v.sort) for v in general)):
            yield Use(known, tuple(zip(general, values, strict=True)))

    def arbitrary(self, variables: frozenset[Node]) -> Binding:
        """New names for indices that an assumption is about to fix."""
        return tuple((v, variable(f"c{next(self.serial)}", v.sort)) for v in sorted(variables))


def _is_spent(known: Known, goal: Known) -> bool:
    """Whether a fact is the `p != 0` of which the goal is one case."""
    return len(known.clause) == 1 and known.relation == "!=" and known.poly == goal.poly


def _divides_all(pattern: Pattern, known: Known) -> bool:
    """Whether using the equality to cancel this monomial only brings multiples of it."""
    factors = pattern.flat.factors
    others = [m for m in known.poly.terms if m != factors]
    return bool(others) and all(factors.count(atom) <= m.count(atom) for m in others for atom in factors)
