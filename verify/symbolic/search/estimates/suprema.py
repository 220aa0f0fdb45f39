"""The unknowns of an estimate, which are the largest values of terms, and the bounds that are given."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

from verify.kernel.symbolic.atoms import ORIGIN
from verify.kernel.symbolic.binders import substitute
from verify.kernel.symbolic.clauses import holds
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly, node
from verify.symbolic.search.conditions import MODEST, establish_at
from verify.symbolic.search.context import Refute
from verify.symbolic.search.estimates.parametric import Parameters
from verify.symbolic.search.estimates.steps import added, at, below_largest, needed, times
from verify.symbolic.search.facts import Known, Summand, Use
from verify.symbolic.search.matching import generic_names

_MAX_LANDMARKS = 12  # for one list of indices


class Estimate(NamedTuple):
    """A term is at most `bound`, which has placeholders. `prove` shows it with maxima in their place."""

    bound: Poly
    prove: Callable[[], Known]
    detour: int = 0  # how far-fetched it is


class Standard(NamedTuple):
    """A term is `constant + scale*form`, once `names` are put for its indices."""

    constant: Poly
    scale: Poly
    form: Poly
    names: dict[Node, Node]


@lru_cache(maxsize=1 << 14)
def standard(p: Poly) -> Standard:
    varying = Poly({m: weight for m, weight in p.terms.items() if any(atom.free for atom in m)})
    if not varying.terms:
        return Standard(p, ONE, varying, {})
    names = generic_names(varying, varying.free)
    form = substitute(varying, names)
    return Standard(p - varying, Poly.of(abs(form.lead)), form * (1 / abs(form.lead)), names)


def indices_of(p: Poly) -> list[Node]:
    return sorted(p.free, key=lambda v: (v.sort, v))


class Suprema:
    """`facts` hold at all indices. Each says that a term, its *link*, is at most a constant."""

    def __init__(self, parameters: Parameters, facts: Iterable[Known], refute: Refute) -> None:
        self.parameters, self.context, self.refute = parameters, parameters.context, refute
        self._placeholders: dict[Poly, Node] = {}
        self._forms: dict[Node, Poly] = {}
        self.links: dict[Poly, list[Known]] = {}
        self.landmarks: dict[Poly, None] = {Poly({}): None}  # the terms that the statement compares
        self._instances: dict[frozenset[Node], list[Use]] = {}
        self._differences: dict[Poly, list[tuple[Poly, Poly]]] = {}
        for known in facts:
            _, scale, form, names = standard(-known.poly)
            linked = added(self.context, times(at(known, names), Poly.of(1 / scale.lead)))
            self.links.setdefault(form, []).append(linked)
            self.note_sides(form)

    def bound(self, p: Poly) -> Poly:
        """A placeholder for the largest value of a term."""
        constant, scale, form, _ = standard(p)
        if not form.terms:
            return p
        if form not in self._placeholders:
            self._placeholders[form] = node("unknown", ORIGIN, label=str(len(self._forms)))
            self._forms[self._placeholders[form]] = form
        return constant + scale * self._placeholders[form]

    def forms_in(self, bound: Poly) -> list[Poly]:
        return [self._forms[atom] for monomial in bound.terms for atom in monomial if atom in self._forms]

    def within(self, p: Poly) -> Known:
        """That a term is at most its largest value."""
        _, scale, form, names = standard(p)
        below = below_largest(self.context, indices_of(form), form)
        return added(self.context, times(at(below, {new: old for old, new in names.items()}), scale))

    def through(self, *parts: Poly, detour: int = 0) -> Estimate:
        """A sum is at most the sum of the largest values."""
        return Estimate(
            Poly.total(map(self.bound, parts)), lambda: added(self.context, *map(self.within, parts)), detour
        )

    def stated(self, p: Poly) -> Iterator[Known]:
        """The facts that bound just this term."""
        _, scale, form, names = standard(p)
        for known in self.links.get(form, ()):
            yield added(self.context, times(at(known, {new: old for old, new in names.items()}), scale))

    def instances(self, indices: frozenset[Node]) -> list[Use]:
        """Each link, at some of these indices."""
        if indices not in self._instances:
            self._instances[indices] = [
                Use(known, tuple(zip(indices_of(form), values, strict=True)))
                for form, facts in self.links.items()
                for values in product(
                    *([x for x in sorted(indices) if x.sort == v.sort] for v in indices_of(form))
                )
                for known in facts
            ]
        return self._instances[indices]

    def note_sides(self, form: Poly) -> None:
        """A difference has two sides: one entry or one maximum, and all the rest."""
        lone: list[Monomial] = [
            m for m in form.terms if len(m) == 1 and m[0].kind != "sum" and m[0].free == form.free
        ]
        alone = [m for m in lone if sum(form.terms[m] * weight > 0 for weight in form.terms.values()) == 1]
        for monomial in alone or lone or [()] if len(form.terms) > 1 else ():
            side = Poly({m: w for m, w in form.terms.items() if (m == monomial if lone else w > 0)})
            sign = _orientation(side, form)
            for landmark in (side * sign, (side - form) * sign):
                if sum(x.free == landmark.free for x in self.landmarks) < _MAX_LANDMARKS:
                    self.landmarks[landmark] = None
        self._differences.clear()

    def sides(self, form: Poly) -> list[tuple[Poly, Poly]]:
        """The pairs of landmarks whose difference this is."""
        for u, v in () if self._differences else permutations(self.landmarks, 2):
            _, scale, difference, names = standard(u - v)
            if names.keys() == u.free | v.free:
                first, second = (substitute(x, names) * (1 / scale.lead) for x in (u, v))
                self._differences.setdefault(difference, []).append((first, second))
        return self._differences.get(form, [])

    def by_factor(self, p: Poly) -> dict[Monomial, Poly]:
        """Each product with an index in it, and the factor without one that it comes with."""
        found: dict[Monomial, Poly] = {}
        for monomial, weight in p.terms.items():
            varying = tuple(atom for atom in monomial if atom.free)
            factor = Poly({tuple(atom for atom in monomial if not atom.free): weight})
            found[varying] = factor + found.get(varying, 0)
        return found

    def shown(self, p: Poly, relation: str, *facts: Known) -> Known:
        """`p RELATION 0` at all indices, by search with these further facts."""
        context, names = self.context.child(), dict(self.context.arbitrary(p.free))
        for known in facts:
            context.add(known)
        instance = substitute(p, names)
        found = needed(establish_at(context, holds(instance, relation), MODEST, self.refute))
        sign = Poly.of(instance.lead / found.poly.lead)
        return added(self.context, times(at(found, {new: old for old, new in names.items()}), sign))

    def scaled(self, fact: Known | Use, factor: Poly) -> Summand:
        return self.parameters.scaled(fact, factor)


def _orientation(side: Poly, form: Poly) -> int:
    """The sign that makes a side positive. A minimum is a negative maximum, so the other side decides."""
    rest = side - form
    is_extreme = any(atom.kind == "max" for m in side.terms for atom in m)
    plain = rest if is_extreme and not any(atom.kind == "max" for m in rest.terms for atom in m) else side
    return 1 if sum(plain.terms.values()) >= 0 else -1
