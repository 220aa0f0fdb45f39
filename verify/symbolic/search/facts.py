"""Facts with their reasons, and their written form as the kernel's steps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from verify.kernel.symbolic.binders import substitute, sum_over
from verify.kernel.symbolic.clauses import Clause, Literal
from verify.kernel.symbolic.laws import LAWS
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.kernel.symbolic.rules import Fixed, fact, plus, signs_of, sum_of, times
from verify.kernel.symbolic.terms import RELATIONS

Binding = tuple[tuple[Node, Node], ...]

_CACHED = 1 << 15
_RELATION_OF = {frozenset(signs): relation for relation, signs in RELATIONS.items()}


def relation_of(literal: Literal) -> str:
    return _RELATION_OF[literal.signs]


class Use(NamedTuple):
    """A fact at some values of its general indices."""

    known: "Known"
    binding: Binding = ()

    @property
    def clause(self) -> Clause:
        return _instance(self.known.clause, self.binding) if self.binding else self.known.clause


@lru_cache(maxsize=_CACHED)
def _instance(clause: Clause, binding: Binding) -> Clause:
    mapping = dict(binding)
    return tuple(Literal(substitute(x.poly, mapping), x.signs) for x in clause)


class Summand(NamedTuple):
    """The sum over `over` of `times`, times `square` squared, times the facts used."""

    uses: tuple[Use, ...] = ()
    over: tuple[Node, ...] = ()
    times: Poly = ONE
    square: Poly = ONE

    def literal(self) -> Literal:
        return _product(tuple(use.clause[0] for use in self.uses), self.over, self.times, self.square)


@lru_cache(maxsize=_CACHED)
def _product(factors: tuple[Literal, ...], over: tuple[Node, ...], poly: Poly, square: Poly) -> Literal:
    """Cases and levels list the same products again and again."""
    signs = signs_of(poly)
    if square != ONE:
        poly, signs = poly * square**2, times(signs, frozenset((0, 1)))
    for factor in factors:
        poly, signs = factor.poly if poly is ONE else poly * factor.poly, times(signs, factor.signs)
    return Literal(sum_over(over, poly), signs | plus(signs, signs) if over else signs)


class Law(NamedTuple):
    name: str
    arguments: tuple[Node | Poly, ...]


class Combination(NamedTuple):
    summands: tuple[Summand, ...]


class Congruence(NamedTuple):
    """Each term in the atom, at the `bound` indices, changes by one of the summands, which are 0."""

    atom: Node
    bound: tuple[Node, ...]
    polys: tuple[Poly, ...]
    summands: tuple[Summand, ...]


class Case(NamedTuple):
    assumption: "Known"
    contradiction: "Known"


class Cases(NamedTuple):
    source: Use
    cases: tuple[Case | None, ...]


@dataclass(eq=False)
class Known:
    """A fact. A premise or an assumption has no reason. `assumptions` are the open ones that it rests on."""

    clause: Clause
    forall: frozenset[Node]
    reason: Law | Combination | Congruence | Cases | None = None
    assumptions: frozenset["Known"] = frozenset()

    @cached_property
    def poly(self) -> Poly:
        return self.clause[0].poly

    @cached_property
    def relation(self) -> str:
        return relation_of(self.clause[0])

    @cached_property
    def direction(self) -> int:
        """The sign that makes an inequality read `>= 0` or `> 0`."""
        return -1 if self.relation in ("<", "<=") else 1

    @property
    def is_ground_inequality(self) -> bool:
        return len(self.clause) == 1 and not self.forall and self.relation not in ("==", "!=")


def law_behind(known: Known) -> str | None:
    """The name of the law that a fact is, perhaps with its conditions met."""
    while isinstance(known.reason, Cases):
        known = known.reason.source.known
    return known.reason.name if isinstance(known.reason, Law) else None


def assumed(literal: Literal, fixed: Fixed) -> Known:
    known = Known(*fact([literal], fixed))
    known.assumptions = frozenset([known])
    return known


def by_law(name: str, *arguments: Node | Poly, fixed: Fixed = frozenset()) -> Known:
    return Known(*fact(LAWS[name](*arguments), fixed), Law(name, arguments))


def by_combination(summands: Sequence[Summand], fixed: Fixed) -> Known:
    total = sum_of([summand.literal() for summand in summands])
    assumptions = frozenset(a for summand in summands for use in summand.uses for a in use.known.assumptions)
    return Known(*fact([total], fixed), Combination(tuple(summands)), assumptions)


def by_congruence(reason: Congruence, difference: Poly, fixed: Fixed) -> Known:
    uses = (use for summand in reason.summands for use in summand.uses)
    assumptions = frozenset(a for use in uses for a in use.known.assumptions)
    return Known(*fact([Literal(difference, frozenset([0]))], fixed), reason, assumptions)


def by_cases(source: Use, cases: Sequence[Case | None], fixed: Fixed) -> Known:
    left = [literal for literal, case in zip(source.clause, cases, strict=True) if case is None]
    inner = (case.contradiction.assumptions - {case.assumption} for case in cases if case)
    return Known(*fact(left, fixed), Cases(source, tuple(cases)), source.known.assumptions.union(*inner))


def ancestry(known: Known) -> list[Known]:
    """Everything that a fact is derived from, each after its own sources, and the fact itself last."""
    order: dict[Known, None] = {}

    def visit(current: Known) -> None:
        if current not in order:
            for source in _sources(current):
                visit(source)
            order[current] = None

    visit(known)
    return list(order)


def _sources(known: Known) -> Iterable[Known]:
    match known.reason:
        case Combination(summands) | Congruence(summands=summands):
            return [use.known for summand in summands for use in summand.uses]
        case Cases(source, cases):
            return [source.known, *(case.contradiction for case in cases if case)]
    return []


def write_refutation(contradiction: Known, earlier: Sequence[Known]) -> list[dict[str, Any]]:
    """The steps that lead to a contradiction, each in the outermost case where its assumptions are open."""
    listed = list(earlier)
    positions = {known: n for n, known in enumerate(listed)}
    steps = []
    for known in ancestry(contradiction):
        if known.reason is not None and known not in positions and known.assumptions <= positions.keys():
            steps.append(_write_step(known.reason, listed, positions))
            positions[known] = len(listed)
            listed.append(known)
    return steps


def _write_step(
    reason: Law | Combination | Congruence | Cases, listed: Sequence[Known], positions: Mapping[Known, int]
) -> dict[str, Any]:
    def reference(use: Use) -> list[Any]:
        return [positions[use.known], [[write_node(v), write_node(x)] for v, x in use.binding if v != x]]

    if isinstance(reason, Law):
        indices = [write_node(x) for x in reason.arguments if isinstance(x, Node)]
        terms = [write_poly(x) for x in reason.arguments if isinstance(x, Poly)]
        return {"rule": "law", "name": reason.name, "indices": indices, "terms": terms}
    if isinstance(reason, Cases):
        cases = [
            case and write_refutation(case.contradiction, [*listed, case.assumption]) for case in reason.cases
        ]
        return {"rule": "cases", "fact": reference(reason.source), "cases": cases}
    summands = [
        {
            "times": write_poly(summand.times),
            "square": write_poly(summand.square),
            "facts": list(map(reference, summand.uses)),
            "over": list(map(write_node, summand.over)),
        }
        for summand in reason.summands
    ]
    if isinstance(reason, Combination):
        return {"rule": "combine", "summands": summands}
    kind, label, sort, _, indices, _ = write_node(reason.atom)
    atom = [
        kind,
        label,
        sort,
        list(map(write_node, reason.bound)),
        indices,
        list(map(write_poly, reason.polys)),
    ]
    return {"rule": "congruence", "atom": atom, "summands": summands}


def write_poly(p: Poly, swap: Mapping[Node, Node] | None = None) -> list[Any]:
    return [[str(weight), *(write_node(atom, swap) for atom in m)] for m, weight in p.terms.items()]


def write_node(x: Node, swap: Mapping[Node, Node] | None = None) -> list[Any]:
    x = swap.get(x, x) if swap else x
    bound, indices = ([write_node(y, swap) for y in group] for group in (x.bound, x.indices))
    return [x.kind, x.label, x.sort, bound, indices, [write_poly(p, swap) for p in x.polys]]
