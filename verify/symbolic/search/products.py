"""Products of facts in which a given monomial occurs with a given sign."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import size
from verify.kernel.symbolic.clauses import ANY_SIGN, Signs
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.kernel.symbolic.rules import plus, read_poly
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Binding, Known, Summand, Use, by_law, write_poly
from verify.symbolic.search.matching import Flat, flatten, index_terms, matches, shape

_MAX_INSTANCES = 12

Offer = tuple[float, Summand]  # how far-fetched a product is, and the product


class Cover(NamedTuple):
    """Facts and a square that give a product a known sign. `bound` is left to be summed over."""

    uses: tuple[Use, ...]
    root: Monomial
    sign: int
    bound: tuple[Node, ...]

    @property
    def is_strict(self) -> bool:
        return not self.root and all("=" not in use.known.relation for use in self.uses)


class Products:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._covers: dict[tuple[Flat, frozenset[Node]], list[Cover]] = {}
        self._ranks: dict[Known, int] = {}

    def covers(self, target: Flat, shared: frozenset[Node] = frozenset()) -> list[Cover]:
        """A cover for each sign that the product is known to have. Two arise only under opposite facts."""
        key = (target, shared.intersection(target.bound))
        if key not in self._covers:
            found: dict[int, Cover] = {}
            for cover in self._all_covers(*key):
                if cover.sign not in found or (cover.is_strict and not found[cover.sign].is_strict):
                    found[cover.sign] = cover
            self._covers[key] = list(found.values())
        return self._covers[key]

    def _all_covers(self, target: Flat, shared: frozenset[Node]) -> Iterator[Cover]:
        """Strict facts come first, since they may make the product strict."""
        if not target.factors:
            yield Cover((), (), 1, target.bound)
            return
        first = target.factors[0]
        options = (x for x in self.context.lookup(self.context.signs, target) if shape(first) in x.shapes)
        for pattern in sorted(options, key=lambda pattern: "=" in pattern.known.relation):
            for use, sign, rest in matches(pattern, target, shared):
                if rest.factors.count(first) < target.factors.count(first):
                    for more in self.covers(rest, shared | _mentioned(use)):
                        yield more._replace(uses=(use, *more.uses), sign=sign * more.sign)
        if target.factors[1:2] == (first,):
            for more in self.covers(Flat(target.bound, target.factors[2:]), shared | first.free):
                yield more._replace(root=(first, *more.root))

    def cover(self, target: Flat) -> Cover | None:
        return next(iter(self.covers(target)), None)

    def plain_signs(self, p: Poly) -> Signs:
        """The signs that `p` can have, going by the signs of its monomials alone."""
        signs = frozenset([0])
        for monomial, weight in p.terms.items():
            if signs == ANY_SIGN or (cover := self.cover(flat := flatten(monomial))) is None:
                return ANY_SIGN
            sign = cover.sign * flat.sign * (1 if weight > 0 else -1)
            signs = plus(signs, frozenset([sign] if cover.is_strict else [sign, 0]))
        return signs

    def against(self, known: Known) -> list[Summand]:
        """A fact that `plain_signs` contradicts, with the products that cancel its monomials."""
        summands = [Summand((Use(known),))]
        for monomial, weight in known.poly.terms.items():
            cover = self.covers(flatten(monomial))[0]
            summand = Summand(cover.uses, cover.bound, ONE, Poly.product(cover.root))
            summands.append(summand._replace(times=Poly.of(-weight / summand.literal().poly.terms[monomial])))
        return summands

    def of_facts(self, target: Flat, sign: int, width: int, equalities_only: bool = False) -> Iterator[Offer]:
        """Products of `width` facts of several terms, and of sign facts for the remaining factors."""
        # An equality takes any multiplier, so it gains nothing from a second fact.
        for pattern in self.context.lookup(self.context.relations, target) if width == 1 else ():
            for use, _, rest in matches(pattern, target) if pattern.known.relation == "==" else ():
                yield from self._completed(Summand((use,), rest.bound, Poly.product(rest.factors)), target)
        for summand, found in () if equalities_only else self.signed(target, width, frozenset()):
            if found * target.sign == sign:
                yield from self._completed(summand, target)

    def signed(self, target: Flat, width: int, shared: frozenset[Node]) -> Iterator[tuple[Summand, int]]:
        """Nonnegative products that have the target as a monomial, each with the sign of its coefficient."""
        if width == 0:
            for cover in self.covers(Flat(target.bound, target.factors), shared):
                yield _nonnegative(cover.uses, cover.bound, Poly.product(cover.root)), cover.sign
            return
        for pattern in self.context.lookup(self.context.relations, target):
            for use, sign, rest in matches(pattern, target, shared) if pattern.known.relation != "==" else ():
                for summand, more in self.signed(rest, width - 1, shared | _mentioned(use)):
                    yield (
                        _nonnegative(
                            tuple(sorted((use, *summand.uses), key=self._rank)), summand.over, summand.square
                        ),
                        sign * more,
                    )

    def _rank(self, use: Use) -> tuple[int, Binding]:
        return self._ranks.setdefault(use.known, len(self._ranks)), use.binding

    def is_open(self, summand: Summand) -> bool:
        return any(map(_open, summand.uses))

    def raising(self, target: Flat, sign: int, equalities_only: bool) -> Iterator[Offer]:
        """The target times a fact that has a constant term, such as `1 - sum(p) == 0`."""
        cover = None if equalities_only else self.cover(target)
        for pattern in self.context.lookup(self.context.divisors, target):
            for use, _, rest in matches(pattern, target):
                yield from self._completed(Summand((use,), rest.bound, Poly.product(rest.factors)), target)
        for pattern in self.context.relations.get("constant", ()):
            use = Use(pattern.known)
            if pattern.known.relation == "==":
                yield from self._completed(
                    Summand((use,), target.bound, Poly.product(target.factors)), target
                )
            elif cover and cover.sign * pattern.flat.sign * target.sign == sign:
                yield from self._completed(
                    _nonnegative((use, *cover.uses), cover.bound, Poly.product(cover.root)), target
                )

    def _completed(self, summand: Summand, target: Flat) -> Iterator[Offer]:
        """Choose values for the general indices that matching left open."""
        open_ = [
            (n, v)
            for n, use in enumerate(summand.uses)
            for v in sorted(use.known.forall - dict(use.binding).keys())
        ]
        if not open_:
            yield 0, summand
            return
        inside = (
            x
            for atom in target.factors
            for x in index_terms(atom)
            if x.free <= {*summand.over, *self.context.fixed}
        )
        nearby = (*summand.over, *inside)
        pools = [
            [*self.context.values(v.sort, nearby), *([None] if self._is_counted(v.sort) else [])]
            for _, v in open_
        ]
        for values in islice(product(*pools), _MAX_INSTANCES):
            uses, over, cost = list(summand.uses), summand.over, 0.5
            for (n, v), value in zip(open_, values, strict=True):
                if value is None:
                    value, cost = variable(f"s{len(over)}", v.sort), cost + 2
                    over = (*over, value)
                uses[n] = Use(uses[n].known, (*uses[n].binding, (v, value)))
            yield cost, summand._replace(uses=tuple(uses), over=over)

    def _is_counted(self, sort: str) -> bool:
        """Summing over an index that a monomial lacks brings in the size of its set."""
        return sort != NAT and min(size(sort).terms)[0] in self.context.done

    def with_one_term_left_out(self, target: Flat, sign: int) -> Iterator[Offer]:
        """A sum of nonnegative terms bounds each of them. The target may be the sum, or the single term."""
        for whole, whole_sign, v, index in self._sums_and_terms(target, sign):
            guard = Use(by_law("delta_at_most_one", v, index, fixed=self.context.fixed))
            for width in range(3):
                for summand, found in self.signed(whole, width, frozenset([v]) | index.free):
                    if found * target.sign == whole_sign and not self.is_open(summand):
                        yield width, summand._replace(uses=(*summand.uses, guard))

    def _sums_and_terms(self, target: Flat, sign: int) -> Iterator[tuple[Flat, int, Node, Node]]:
        for v in target.bound:
            others = [w for w in target.bound if w.sort == v.sort and w < v]
            for index in [*others, *(x for x in self.context.values(v.sort) if x.label != "some")]:
                yield target, sign, v, index
        for index in dict.fromkeys(x for atom in target.factors for x in index_terms(atom)):
            if index.sort != NAT and self.context.is_ground(index):
                v = variable(f"w{len(target.bound)}", index.sort)
                general = read_poly(write_poly(Poly.product(target.factors), {index: v}))
                if len(general.terms) == 1:
                    yield (
                        Flat((*target.bound, v), min(general.terms)),
                        -sign if general.lead > 0 else sign,
                        v,
                        index,
                    )


def _nonnegative(uses: tuple[Use, ...], over: tuple[Node, ...], square: Poly = ONE) -> Summand:
    flips = sum(use.known.direction < 0 for use in uses)
    return Summand(uses, over, -ONE if flips % 2 else ONE, square)


def _mentioned(use: Use) -> frozenset[Node]:
    return frozenset(v for _, index in use.binding for v in index.free)


def _open(use: Use) -> frozenset[Node]:
    return use.known.forall - dict(use.binding).keys()
