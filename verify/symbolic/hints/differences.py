"""Bounds on the difference of two terms that are built alike, by going down both at once.

A common weight scales the bound, a mean or a maximum keeps it, and at the bottom it is the largest difference
of two entries. An array is first replaced by what an equation says that it is.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from verify.kernel.symbolic.notions import minus, unfolded
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Binder,
    Term,
    at,
    free_names,
    nameless,
    quantified,
    unused_names,
)
from verify.symbolic.derivation import bound_names
from verify.symbolic.hints.board import Board, has_binder
from verify.symbolic.patterns import open_subterms

_MAX_SITES = 3
_NORMS = ("norm", "TV")
_STEADY = {"max_over": "bound.max", "min_over": "bound.min"}

Binders = Sequence[Binder]


class Bound(NamedTuple):
    """The fact at `position` is `abs(term) <= size`. `products` is the size, multiplied out."""

    position: int
    term: Term
    size: Term
    products: list[list[Term]]


class _Stuck(Exception):
    pass


def bounded(board: Board, claim: Term) -> Iterator[int]:
    differences = _Differences(board)
    for a, b, binders in list(_sites(unfolded(claim, _NORMS)))[:_MAX_SITES]:
        with suppress(_Stuck):
            yield differences.at_site(a, b, binders)


def _sites(claim: Term) -> Iterator[tuple[Term, Term, Binders]]:
    """The pairs of entries, calls or sums that a claim subtracts or compares, outside its conditions."""
    seen = set()
    binders: list[Binder] = []
    while claim[0] in ("all", "implies"):
        binders, claim = binders + ([claim[1:3]] if claim[0] == "all" else []), claim[-1]
    for term, own in open_subterms(quantified(binders, claim)):
        pairs = [(term[1], term[2][1])] if term[0] == "add" and len(term) == 3 and term[2][0] == "neg" else []
        if term[0] in ("<=", "<", ">=", ">"):
            pairs = [
                (a, b)
                for a in _summands(term[1])[:1]
                for b in _summands(term[2])[:1]
                if "add" in (term[1][0], term[2][0])
            ]
        for a, b in pairs:
            if (key := nameless(quantified(own, minus(a, b), "array"))) not in seen and "num" not in (
                a[0],
                b[0],
            ):
                seen.add(key)
                yield a, b, own


def _summands(term: Term) -> list[Term]:
    return [x for part in term[1:] for x in _summands(part)] if term[0] == "add" else [term]


def _factors(term: Term) -> list[Term]:
    if term[0] == "div":
        return [*_factors(term[1]), ("div", UNIT, term[2])] if term[1] != UNIT else [term]
    if term[0] == "neg":
        return [("num", Fraction(-1)), *_factors(term[1])]
    return [x for part in term[1:] for x in _factors(part)] if term[0] == "mul" else [term]


def _joined(tag: str, parts: Sequence[Term]) -> Term:
    return (tag, *parts) if len(parts) > 1 else parts[0] if parts else ZERO if tag == "add" else UNIT


def _apart(ours: list[Term], theirs: list[Term]) -> tuple[list[Term], list[Term], list[Term]]:
    """The terms that two lists share, and the rest of each."""
    shared, rest, others = list[Term](), list[Term](), list(theirs)
    for term in ours:
        same = next((x for x in others if nameless(x) == nameless(term)), None)
        (rest if same is None else shared).append(term)
        others = [x for x in others if x is not same]
    return shared, rest, others


def _is_log_sum_exp(term: Term) -> bool:
    return term[0] == "log" and term[1][0] == "sum" and term[1][3][0] == "exp"


class _Differences:
    def __init__(self, board: Board) -> None:
        self.board = board

    def _need(self, claim: Term, binders: Binders, using: Sequence[int] | None = None) -> int:
        if (position := self.board.prove(quantified(binders, claim), using)) is None:
            raise _Stuck
        return position

    def _use(
        self, id: str, binders: Binders, using: Sequence[int], products: list[list[Term]], **values: Term
    ) -> Bound:
        if (position := self.board.use(id, values, binders, using)) is None:
            raise _Stuck
        conclusion = self.board.known[position]
        for name, _ in binders:  # The lemma's instance keeps these names.
            conclusion = at(conclusion, name)
        return Bound(position, conclusion[1][1], conclusion[2], products)

    def at_site(self, a: Term, b: Term, binders: Binders) -> int:
        ours, theirs = (unfolded(self.board.solved(x) or x) for x in (a, b))
        if not (has_binder(ours) and has_binder(theirs)):
            raise _Stuck
        bound = self._between(ours, theirs, binders)
        same = self._need(("==", minus(a, b), bound.term), binders, self._equations(a, b))
        return self._use(
            "bound.equal", binders, [same, bound.position], [], x=minus(a, b), y=bound.term, a=bound.size
        ).position

    def _equations(self, *entries: Term) -> list[int]:
        names = {x[1] for x in entries if x[0] == "var"}
        return [n for n in self.board.facts if not names.isdisjoint(free_names(self.board.known[n]))]

    def _between(self, a: Term, b: Term, binders: Binders) -> Bound:
        _, ours, theirs = _apart(_summands(a), _summands(b))
        if len(ours) != len(theirs) or not ours:
            return self._leaf(minus(_joined("add", ours), _joined("add", theirs)), binders)
        return self._total(
            [self._of_products(x, y, binders) for x, y in zip(ours, theirs, strict=True)], binders
        )

    def _total(self, bounds: Sequence[Bound], binders: Binders) -> Bound:
        total, *others = bounds
        for other in others:
            values = {"x": total.term, "a": total.size, "y": other.term, "b": other.size}
            total = self._use(
                "bound.add",
                binders,
                [total.position, other.position],
                total.products + other.products,
                **values,
            )
        return total

    def _times(self, one: Bound, other: Bound, binders: Binders) -> Bound:
        products = [x + y for x in one.products for y in other.products]
        return self._use(
            "bound.product",
            binders,
            [one.position, other.position],
            products,
            x=one.term,
            a=one.size,
            y=other.term,
            b=other.size,
        )

    def _of_products(self, a: Term, b: Term, binders: Binders) -> Bound:
        shared, ours, theirs = _apart(_factors(a), _factors(b))
        if len(ours) != len(theirs) or not ours:
            return self._leaf(minus(a, b), binders)
        # x*y - x'*y' is (x - x')*y + x'*(y - y'), and so on for more factors.
        bounds = []
        for n, (x, y) in enumerate(zip(ours, theirs, strict=True)):
            bound = self._of_factors(x, y, binders)
            for factor in [*shared, *theirs[:n], *ours[n + 1 :]]:
                bound = self._times(self._size(factor, binders, is_shared=factor in shared), bound, binders)
            bounds.append(bound)
        return self._total(bounds, binders)

    def _of_factors(self, a: Term, b: Term, binders: Binders) -> Bound:
        if a[0] == b[0] == "add":
            return self._between(a, b, binders)
        if _is_log_sum_exp(a) and _is_log_sum_exp(b):
            ours, theirs = ((*x[1][:3], x[1][3][1]) for x in (a, b))
            return self._steady("bound.logsumexp", ours, theirs, binders)
        if a[0] == b[0] and a[0] in ("sum", *_STEADY) and a[2] == b[2]:
            return (
                self._of_sums(a, b, binders) if a[0] == "sum" else self._steady(_STEADY[a[0]], a, b, binders)
            )
        return self._leaf(minus(a, b), binders)

    def _opened(self, a: Term, b: Term, binders: Binders) -> tuple[Binder, Term, Term]:
        taken = {*dict(binders), *free_names(a), *free_names(b)}
        name = (
            a[1]
            if a[1] not in taken
            else next(unused_names(taken | bound_names(a) | bound_names(b), a[1].rstrip("0123456789")))
        )
        return (name, a[2]), at(a, name), at(b, name)

    def _steady(self, id: str, a: Term, b: Term, binders: Binders) -> Bound:
        """A maximum, a minimum or a log-sum-exp moves no further than its entries do."""
        index, x, y = self._opened(a, b, binders)
        inner = self._between(x, y, [*binders, index])
        if index[0] in free_names(inner.size):
            inner = self._weakened(inner, [[("max_over", *index, inner.size)]], [*binders, index], [])
        return self._use(
            id,
            binders,
            [inner.position],
            inner.products,
            x=("array", *index, x),
            y=("array", *index, y),
            c=inner.size,
        )

    def _of_sums(self, a: Term, b: Term, binders: Binders) -> Bound:
        index, x, y = self._opened(a, b, binders)
        with suppress(_Stuck):
            return self._of_means(index, x, y, binders)
        inner = self._between(x, y, [*binders, index])
        arrays = {"x": ("array", *index, inner.term), "a": ("array", *index, inner.size)}
        bound = self._use("bound.sum", binders, [inner.position], [], **arrays)
        totals = [
            self._summed([x for x in product if index[0] in free_names(x)], index, binders)
            for product in inner.products
        ]
        products = [
            [*total, *(x for x in product if index[0] not in free_names(x))]
            for product, (total, _) in zip(inner.products, totals, strict=True)
        ]
        return self._weakened(bound, products, binders, [n for _, facts in totals for n in facts])

    def _of_means(self, index: Binder, a: Term, b: Term, binders: Binders) -> Bound:
        """Under two distributions, the means of a bounded term differ by at most TV times its range."""
        (p, *ours), (q, *theirs) = _factors(a), _factors(b)
        x, inside = _joined("mul", ours), [*binders, index]
        if not (self._is_weight(p) and self._is_weight(q)) or nameless(p) == nameless(q):
            raise _Stuck
        (low, above), (high, below) = self._stated(x, inside, upper=False), self._stated(x, inside)
        arrays = {name: ("array", *index, term) for name, term in (("p", p), ("q", q), ("x", x))}
        rows = [self._need(("Simplex", arrays[name]), binders) for name in "pq"]
        first = self._use("mean.range", binders, [*rows, above, below], [], a=low, b=high, **arrays)
        distance, facts = self._summed([("abs", minus(p, q))], index, binders)
        first = self._weakened(
            first,
            [[*distance, ("div", minus(high, low), ("num", Fraction(2)))]],
            binders,
            [*facts, above, below],
        )
        if nameless(x) == nameless(_joined("mul", theirs)):
            return first
        a, b = (("sum", *index, _joined("mul", [q, *y])) for y in (ours, theirs))
        return self._total([first, self._of_sums(a, b, binders)], binders)

    def _summed(self, factors: list[Term], index: Binder, binders: Binders) -> tuple[list[Term], list[int]]:
        """A bound on the sum of a product, as factors, and the facts that show it."""
        total = ("sum", *index, _joined("mul", factors))
        if len(factors) == 1 and self._is_weight(factors[0]):
            with suppress(_Stuck):
                return [], [self._need(("==", total, UNIT), binders)]
        with suppress(_Stuck):
            size, position = self._stated(total, binders)
            return [size], [position]
        return [total], []

    def _weakened(
        self, bound: Bound, products: list[list[Term]], binders: Binders, using: Sequence[int]
    ) -> Bound:
        size = _joined("add", [_joined("mul", product) for product in products])
        larger = self._need(("<=", bound.size, size), binders, [*using, *self.board.plain])
        return self._use(
            "bound.weaker", binders, [bound.position, larger], products, x=bound.term, a=bound.size, b=size
        )

    def _is_weight(self, term: Term) -> bool:
        totals = (
            side
            for (relation, *sides), _ in self.board.comparisons()
            if relation == "==" and UNIT in sides
            for side in sides
        )
        return term[0] == "var" and any(x[0] == "sum" and x[3][:2] == term[:2] for x in totals)

    def _stated(self, term: Term, binders: Binders, upper: bool = True) -> tuple[Term, int]:
        """A bound on a term that some fact gives, with no index in it."""
        names = free_names(term) - dict(binders).keys()
        for (relation, *sides), own in self.board.comparisons():
            side, bound = sides if upper else sides[::-1]
            is_alike = unfolded(side)[0] in (term[0], "div") and free_names(side) - dict(own).keys() == names
            if relation != "!=" and is_alike and free_names(bound).isdisjoint(dict(own)):
                bound = bound if unfolded(side)[0] == term[0] else ("mul", unfolded(side)[2], bound)
                with suppress(_Stuck):
                    return bound, self._need(("<=" if upper else ">=", term, bound), binders)
        raise _Stuck

    def _leaf(self, term: Term, binders: Binders) -> Bound:
        """A difference of weights is kept for the sum around it."""
        finite = [binder for binder in binders if binder[1] != NAT and binder[0] in free_names(term)]
        with suppress(_Stuck):
            size, position = self._stated(("abs", term), binders)
            return Bound(position, term, size, [[size]])
        size = quantified([] if self._is_weight(term[1]) else finite, ("abs", term), "max_over")
        return Bound(self._need(("<=", ("abs", term), size), binders, []), term, size, [[size]])

    def _size(self, factor: Term, binders: Binders, is_shared: bool) -> Bound:
        """A weight, or a nonnegative factor of both sides, is its own size. Any other gets a uniform one."""
        with suppress(_Stuck):
            if is_shared or self._is_weight(factor) or free_names(factor).isdisjoint(dict(binders)):
                sign = self._need((">=", factor, ZERO), binders)
                return self._use("bound.nonnegative", binders, [sign], [[factor]], x=factor)
        for size, _ in chain(*(self._some(x, binders) for x in (("abs", factor), factor))):
            with suppress(_Stuck):
                return Bound(self._need(("<=", ("abs", factor), size), binders), factor, size, [[size]])
        size = quantified(
            [x for x in binders if x[1] != NAT and x[0] in free_names(factor)], ("abs", factor), "max_over"
        )
        return Bound(self._need(("<=", ("abs", factor), size), binders, []), factor, size, [[size]])

    def _some(self, term: Term, binders: Binders) -> Iterator[tuple[Term, int]]:
        with suppress(_Stuck):
            yield self._stated(term, binders)
