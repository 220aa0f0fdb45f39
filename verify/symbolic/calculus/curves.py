"""Terms as sympy functions of a few reals, and sample points at which to look at them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from verify.kernel.symbolic.terms import RELATIONS, UNIT, Term, nameless

Floats = NDArray[np.float64]
Expression = Any
Points = Mapping[Any, Floats]  # the values of each symbol

_DRAWS, _KEPT = 6_000, 400
_OPERATIONS: dict[str, Callable[..., Expression]] = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "neg": lambda x: -x,
    "div": lambda x, y: x / y,
    "quotient": lambda x, y: x / y,
    "pow": lambda x, y: x**y if y.is_Rational else sympy.exp(y * sympy.log(x)),
    "xlogy": lambda x, y: x * sympy.log(y),
    "exp": sympy.exp,
    "log": sympy.log,
    "sqrt": sympy.sqrt,
    "abs": sympy.Abs,
    "pi": lambda: sympy.pi,
}


class Unsupported(Exception):
    """sympy's form has an operation that the language lacks."""


class Curves:
    """Converts both ways. Whatever is not made of the elementary functions is one more real."""

    def __init__(self) -> None:
        self._symbols: dict[Term, Any] = {}
        self._terms: dict[Any, Term] = {}

    def expression(self, term: Term) -> Expression:
        if term[0] == "num":
            return sympy.Rational(term[1].numerator, term[1].denominator)
        if term[0] in _OPERATIONS and not (term[0] == "pow" and term[2][0] == "count"):
            return _OPERATIONS[term[0]](*map(self.expression, term[1:]))
        symbol = self._symbols.setdefault(nameless(term), sympy.Symbol(f"x{len(self._symbols)}", real=True))
        self._terms.setdefault(symbol, term)
        return symbol

    def term(self, x: Expression) -> Term:
        if x.is_Rational:
            size = ("num", Fraction(abs(int(x.p)), int(x.q)))
            return size if x >= 0 else ("neg", size)
        if x in self._terms:
            return self._terms[x]
        if x.is_Mul and x.could_extract_minus_sign():
            return ("neg", self.term(-x))
        top, bottom = sympy.fraction(x) if x.is_Mul or x.is_Pow else (x, 1)
        if bottom != 1:
            return ("div", self.term(top), self.term(bottom))
        if x.is_Pow and x.exp.is_Rational:
            base = self.term(x.base)
            return ("sqrt", base) if x.exp == sympy.S.Half else ("pow", base, self.term(x.exp))
        if x in (sympy.E, sympy.pi):
            return ("pi",) if x == sympy.pi else ("exp", UNIT)
        tag = {sympy.Add: "add", sympy.Mul: "mul", sympy.exp: "exp", sympy.log: "log"}.get(x.func)
        if tag is None:
            raise Unsupported
        return (tag, *map(self.term, x.as_ordered_terms() if x.is_Add else x.args))

    def comparisons(self, formulas: Sequence[Term]) -> Iterator[tuple[str, Expression, Expression]]:
        """The conjuncts that compare two numbers."""
        for formula in formulas:
            if formula[0] == "and":
                yield from self.comparisons(formula[1:])
            elif formula[0] in RELATIONS:
                yield formula[0], self.expression(formula[1]), self.expression(formula[2])


@lru_cache(maxsize=512)
def _compiled(x: Expression, symbols: tuple[Any, ...]) -> Callable[..., Any]:
    return sympy.lambdify(symbols, x, "numpy")


def values(x: Expression, points: Points) -> Floats:
    """nan where the expression is undefined."""
    size = len(next(iter(points.values())))
    if x.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        return np.full(size, np.nan)
    with np.errstate(all="ignore"):
        found = _compiled(x, tuple(points))(*points.values()) + np.zeros(size)
    return np.where(np.isfinite(found), found, np.nan)


def noise(x: Expression, points: Points) -> Floats:
    """How much rounding may be in the values of a sum."""
    return 1e-11 * sum(np.abs(values(term, points)) for term in sympy.Add.make_args(x))  # type: ignore[return-value]


def sampled(symbols: Sequence[Any], conditions: Sequence[tuple[str, Expression, Expression]]) -> Points:
    """Points that meet the inequalities, at many scales and close to the ends of their ranges."""
    generator = np.random.default_rng(0)
    ends = [float(side) for _, *sides in conditions for side in sides if side.is_number]

    def draw() -> Floats:
        spread = generator.choice([-1, 1], _DRAWS) * 10 ** generator.uniform(-2.5, 1.3, _DRAWS)
        return np.where(
            generator.random(_DRAWS) < 0.3,
            generator.random(_DRAWS),
            generator.choice([0, 0, 1, *ends], _DRAWS) + spread,
        )

    points = {symbol: draw() for symbol in symbols}
    kept = np.ones(_DRAWS, dtype=bool)
    for relation, left, right in conditions:
        if relation != "==" and (left - right).free_symbols <= points.keys():
            kept &= np.isin(np.sign(values(left - right, points)), list(RELATIONS[relation]))
    return {symbol: drawn[kept][:_KEPT] for symbol, drawn in points.items()}


def where(points: Points, kept: NDArray[np.bool_]) -> Points:
    return {symbol: drawn[kept] for symbol, drawn in points.items()}
