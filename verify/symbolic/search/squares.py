"""Weighted squares in which a given monomial is a cross term."""

from collections.abc import Iterator
from itertools import combinations, product

from verify.kernel.symbolic.atoms import inverse
from verify.kernel.symbolic.binders import sum_over
from verify.kernel.symbolic.polynomials import Monomial, Node, Poly
from verify.symbolic.search.facts import Summand
from verify.symbolic.search.matching import Flat, free_in
from verify.symbolic.search.products import Offer, Products

_MAX_FACTORS = 8


class Squares:
    def __init__(self, products: Products) -> None:
        self.products = products
        # For each weight, the terms that have been seen inside its squares.
        self.bases: dict[Summand, dict[Poly, None]] = {}

    def plain(self, target: Flat, sign: int) -> Iterator[Offer]:
        """`w*(a + b)**2` or `w*(a - b)**2`, where the factors of `w` have known signs."""
        return self._squares(target, sign, 0)

    def weighted(self, target: Flat, sign: int) -> Iterator[Offer]:
        """The same with a fact such as `1 - t >= 0` in the weight, and squares over a denominator."""
        yield from self._over_denominators(target, sign)
        yield from self._squares(target, sign, 1)

    def _squares(self, target: Flat, sign: int, width: int) -> Iterator[Offer]:
        """Factors of known sign belong in the weight, so few of them are tried inside the square."""
        signed = {atom for atom in target.factors if self.products.cover(Flat((), (atom,)))}
        for weight, rest in (
            reversed(list(_divisions(target.factors))) if len(target.factors) <= _MAX_FACTORS else ()
        ):
            inside = sum(atom in signed for atom in rest)
            if rest and inside <= (
                4 if inside == len(rest) and len(target.factors) <= 5 else 1 + (not target.bound)
            ):
                for summand, weight_sign in self.products.signed(
                    Flat(target.bound, weight), width, free_in(rest)
                ):
                    if summand.square.constant is not None and not self.products.is_open(summand):
                        yield from self._halved(
                            summand, rest, free_in(weight), sign * weight_sign * target.sign
                        )

    def _halved(self, weight: Summand, rest: Monomial, shared: frozenset[Node], sign: int) -> Iterator[Offer]:
        for a, b in _divisions(rest):
            if a <= b and abs(len(a) - len(b)) <= 1 + bool(weight.over or a):
                for over, left, right in _placements(weight.over, shared, a, b):
                    placed = weight._replace(over=over)
                    self.bases.setdefault(placed, {}).update(dict.fromkeys((left, right)))
                    if left != right:
                        yield 0, placed._replace(square=left + right * sign)
                    elif sign > 0:
                        yield 0, placed._replace(square=left)

    def _over_denominators(self, target: Flat, sign: int) -> Iterator[Offer]:
        """`a**2/b` is a term of `(a - b)**2/b`, and `a/b` is one of `(a - b)**2/(a*b)`."""
        for below in (atom for atom in target.factors if atom.kind == "inverse" and sign * target.sign > 0):
            for atom in (atom for atom in dict.fromkeys(target.factors) if atom.kind != "inverse"):
                weight = list(target.factors)
                weight.remove(atom)
                weight.remove(atom) if atom in weight else weight.extend(min(inverse(Poly.of(atom)).terms))
                shared = atom.free | below.free
                for summand, weight_sign in self.products.signed(
                    Flat(target.bound, tuple(sorted(weight))), 0, shared
                ):
                    if weight_sign > 0 and summand.square.constant is not None:
                        self.bases.setdefault(summand, {}).update(
                            dict.fromkeys((Poly.of(atom), below.polys[0]))
                        )
                        yield 0, summand._replace(square=Poly.of(atom) - below.polys[0])


def _divisions(factors: Monomial) -> Iterator[tuple[Monomial, Monomial]]:
    for part in dict.fromkeys(c for size in range(len(factors) + 1) for c in combinations(factors, size)):
        rest = list(factors)
        for atom in part:
            rest.remove(atom)
        yield part, tuple(rest)


def _placements(
    bound: tuple[Node, ...], shared: frozenset[Node], a: Monomial, b: Monomial
) -> Iterator[tuple[tuple[Node, ...], Poly, Poly]]:
    """An index that only one half uses may be summed outside the square, or inside that half."""
    own_a = tuple(v for v in bound if v in free_in(a) - free_in(b) - shared)
    own_b = tuple(v for v in bound if v in free_in(b) - free_in(a) - shared)
    for in_a, in_b in dict.fromkeys(product([(), own_a], [(), own_b])):
        over = tuple(v for v in bound if v not in in_a + in_b)
        yield over, sum_over(in_a, Poly.product(a)), sum_over(in_b, Poly.product(b))
