"""From sympy expressions to the kernel's terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy
from sympy.logic.boolalg import BooleanAtom

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.statements import ZERO
from verify.kernel.symbolic.terms import NAT, Binder, Index, Term, quantified, read
from verify.symbolic.expressions import Exists, ForAll, IndexSet, MaxOver, MinOver, Quotient, XLogY
from verify.symbolic.parse import exponent

if TYPE_CHECKING:
    from verify.symbolic.inputs import Reader

MAX_UNROLLED = 200

_FUNCTIONS = {
    sympy.Add: "add",
    sympy.Abs: "abs",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.Max: "max",
    sympy.Min: "min",
    Quotient: "quotient",
    XLogY: "xlogy",
}
_CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "implies"}
_BINDERS = {
    sympy.Sum: ("sum", "add"),
    MaxOver: ("max_over", "max"),
    MinOver: ("min_over", "min"),
    ForAll: ("all", "and"),
    Exists: ("any", "or"),
}
_SIGNS = {
    "zero": "==",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def convert(source: Any, role: str, scope: Sequence[Binder], reader: "Reader") -> Term:
    """A formula ("F") or a term ("T"). Symbol assumptions, and values that sympy computes, go to `reader`."""
    converter = _Converter(reader, {name: (name, domain) for name, domain in scope}, frozenset(dict(scope)))
    try:
        converter.find_sets(source)
        return read(converter.formula(source) if role == "F" else converter.term(source), role)
    except RecursionError:
        raise LimitError("the statement is nested past the limit") from None


@dataclass(frozen=True)
class _Converter:
    reader: "Reader"
    scope: dict[
        Any, tuple[str, str] | int
    ]  # each bound symbol's name and set, or its value in an unrolled range
    fixed: frozenset[str]

    def find_sets(self, source: Any) -> None:
        """A size must be known as one before it is met as a number."""
        for binder in source.atoms(*_BINDERS) if isinstance(source, sympy.Basic) else ():
            for _, low, high in (limit for limit in binder.limits if len(limit) == 3):
                size = sympy.expand(high - low + 1)
                counted = {limit[0] for q in source.atoms(ForAll, Exists) for limit in q.limits}
                if size.is_Symbol and size not in counted and size.name not in self.fixed:
                    if self.reader.ranges.setdefault(self._name(size), low) != low:
                        raise InputError(f"the ranges of length {size} must all start at the same index")

    def formula(self, source: Any) -> Term:
        if isinstance(source, bool | BooleanAtom):
            raise InputError(
                f"the statement arrived as a bare {source}: Python or sympy decided it before it could be checked. "
                "Write Eq(a, b, evaluate=False) and not a == b, or give the statement as text"
            )
        if isinstance(source, sympy.Rel):
            return (source.rel_op, self.term(source.lhs), self.term(source.rhs))
        if type(source) in _CONNECTIVES:
            return (_CONNECTIVES[type(source)], *map(self.formula, source.args))
        if isinstance(source, sympy.Equivalent):
            sides = [self.formula(side) for side in source.args]
            return ("and", *(("implies", a, b) for a, b in zip(sides, [*sides[1:], sides[0]], strict=True)))
        if isinstance(source, ForAll | Exists):
            return self._binder(type(source), source.function, source.limits)
        raise InputError(f"expected text or a sympy relation such as Eq(a, b), not {str(source)[:60]}")

    def term(self, source: Any) -> Term:
        if isinstance(source, sympy.Rational | sympy.Float):
            value = exact(source if source.is_Rational else _spelled(source))
            return ("num", value) if value >= 0 else ("neg", ("num", -value))
        if isinstance(source, sympy.Symbol | sympy.Idx):
            return self._symbol(source)
        if isinstance(source, sympy.Indexed):
            term = ("var", self._name(source.base.label), *map(self._index, source.indices))
            self._assume(source, term)
            return term
        if isinstance(source, sympy.Mul):
            return self._product(source.args)
        if isinstance(source, sympy.Pow):
            base, power = self.term(source.base), exponent(self.term(source.exp))
            return ("div", self.term(sympy.S.One), base) if source.exp == -1 else ("pow", base, power)
        if type(source) in _FUNCTIONS:
            args = (
                sorted(source.args, key=lambda x: x.could_extract_minus_sign())
                if source.is_Add
                else source.args
            )
            return (_FUNCTIONS[type(source)], *map(self.term, args))
        if isinstance(source, sympy.Sum) and not any(limit[-1].is_infinite for limit in source.limits):
            return self._binder(sympy.Sum, source.function, source.limits[::-1])
        if isinstance(source, MaxOver | MinOver):
            return self._binder(type(source), source.function, source.limits)
        return self._other(source)

    def _other(self, source: Any) -> Term:
        if source is sympy.pi:
            return ("pi",)
        if source is sympy.E:
            return ("exp", self.term(sympy.S.One))
        if isinstance(source, sympy.KroneckerDelta):
            i, j = map(self._index, source.args[:2])
            return self.term(sympy.Integer(i == j)) if i[0] is j[0] is None else ("delta", i, j)
        if isinstance(source, sympy.UnevaluatedExpr):
            return self.term(source.args[0])
        if isinstance(source, sympy.Derivative | sympy.Integral | sympy.Limit | sympy.Sum | sympy.Subs):
            return self._computed(source)
        raise InputError(f"{str(source)[:60]} is outside what the kernel can check")

    def _computed(self, source: Any) -> Term:
        """sympy's value for what the kernel cannot recheck. The result then rests on it."""
        try:
            value = source.doit(deep=not isinstance(source, sympy.Derivative))
        except (NotImplementedError, ValueError, sympy.PoleError) as error:
            raise InputError(f"sympy cannot evaluate {source}: {error}") from None
        if value.has(type(source)) and not isinstance(source, sympy.Sum) or value == source:
            raise InputError(f"sympy cannot evaluate {source}")
        self.reader.sources[f"sympy's evaluation of {source} as {value}"] = None
        return self.term(value)

    def _product(self, factors: Sequence[Any]) -> Term:
        if factors[0].is_Number and factors[0] < 0:
            return ("neg", self._product([-factors[0], *factors[1:]]))
        below = [self.term(x.base) for x in factors if x.is_Pow and x.exp == -1]
        above = [self.term(x) for x in factors if x != 1 and not (x.is_Pow and x.exp == -1)]
        term = ("mul", *above) if len(above) > 1 else above[0] if above else self.term(sympy.S.One)
        for divisor in below:
            term = ("div", term, divisor)
        return term

    def _name(self, symbol: Any) -> str:
        """Two different symbols never share a name, since that would change the statement."""
        wish = re.sub(r"\W", "", str(getattr(symbol, "name", symbol)).replace("'", "_prime")) or "x"
        if self.reader.symbols.setdefault(wish, symbol) != symbol:
            raise InputError(f"two different symbols are both named {wish}; check their assumptions")
        return wish

    def _bound(self, symbol: Any) -> tuple[str, str] | int | None:
        return self.scope.get(symbol, self.scope.get(str(symbol)) if str(symbol) in self.fixed else None)

    def _symbol(self, symbol: Any) -> Term:
        bound = self._bound(symbol)
        if isinstance(bound, int):
            return self.term(sympy.Integer(bound))
        if bound is not None:
            return ("count", (bound[0], 0))
        name = self._name(symbol)
        if isinstance(symbol, IndexSet) or name in self.reader.ranges:
            self.reader.assumptions[(">=", ("len", name), self.term(sympy.S.One))] = None
            self._assume(symbol, ("len", name))
            return ("len", name)
        self._assume(symbol, ("var", name))
        return ("var", name)

    def _assume(self, source: Any, term: Term) -> None:
        """A symbol's sign is a hypothesis. No other assumption can be stated, and sympy may have used it."""
        is_size = term[0] == "len"
        stronger = (
            (source.is_even, source.is_odd, source.is_prime, source.is_composite)
            if is_size
            else (source.is_rational, source.is_irrational, source.is_algebraic, source.is_transcendental)
        )
        if (
            (any(stronger) and not source.is_zero)
            or source.is_extended_real is False
            or source.is_finite is False
        ):
            raise InputError(
                f"{source} has an assumption other than a sign, but a variable ranges over the reals"
            )
        relation = next(
            (
                relation
                for sign, relation in _SIGNS.items()
                if getattr(source, f"is_extended_{sign}", source.is_zero)
            ),
            None,
        )
        if relation is not None and not (is_size and relation in (">", ">=", "!=")):
            domains = dict(x for x in self.scope.values() if not isinstance(x, int))
            binders = {name: domains[name] for name, _ in term[2:] if name in domains}
            self.reader.assumptions[quantified(list(binders.items()), (relation, term, ZERO))] = None

    def _index(self, source: Any) -> Index:
        known = source.xreplace(
            {symbol: value for symbol, value in self.scope.items() if isinstance(value, int)}
        )
        offset, rest = sympy.sympify(known, strict=True).as_coeff_Add()
        if offset.is_Integer and offset >= 0 and rest == 0:
            return (None, int(offset))
        if offset.is_Integer and offset >= 0 and isinstance(rest, sympy.Symbol | sympy.Idx):
            bound = self._bound(rest)
            return (bound[0] if isinstance(bound, tuple) else self._name(rest), int(offset))
        raise InputError(f"{source} is not an index such as i, 0 or k + 1")

    def _binder(self, kind: Any, body: Any, limits: Sequence[Any]) -> Term:
        if not limits:
            return self.formula(body) if kind in (ForAll, Exists) else self.term(body)
        index, low, high = limits[0]
        if index.is_even is not None or index.is_negative or (index.is_positive and not low.is_positive):
            raise InputError(f"the assumptions on {index} do not fit its range")
        tag, unrolled = _BINDERS[kind]
        if low.is_Integer and high.is_Integer:
            if not 0 <= high - low < MAX_UNROLLED:
                raise LimitError(f"the range of {index} must have from 1 term to the limit of {MAX_UNROLLED}")
            cases = [self._with(index, n)._binder(kind, body, limits[1:]) for n in range(low, high + 1)]
            return (unrolled, *cases) if len(cases) > 1 else cases[0]
        name, size = self._name(index), sympy.expand(high - low + 1)
        if low == 0 and high is sympy.oo:
            head: Term = (tag, name, NAT)
        elif size.is_Symbol and self._bound(size) is None and low.is_Integer:
            head = (tag, name, self._symbol(size)[1])
        elif kind is sympy.Sum and low == 0 and self._bound(size.as_coeff_Add()[1]) is not None:
            head = ("series", name, self._index(size))
        else:
            raise InputError(f"{index} must range over an IndexSet, from 1 to n, or from 0 to n - 1")
        domain = NAT if head[0] == "series" else head[2]
        return (*head, self._with(index, (name, domain))._binder(kind, body, limits[1:]))

    def _with(self, index: Any, meaning: tuple[str, str] | int) -> "_Converter":
        return replace(self, scope={**self.scope, index: meaning})


def _spelled(number: Any) -> str:
    """A Python float stands for its shortest decimal; a longer Float for all of its digits."""
    return (
        repr(float(number))
        if number._prec <= 53 and sympy.Float(float(number))._mpf_ == number._mpf_
        else str(number)
    )
