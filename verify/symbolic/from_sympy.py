"""From sympy expressions to the kernel's terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy
from sympy.logic.boolalg import BooleanAtom

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.terms import NAT, Binder, Index, Term, quantified, read
from verify.symbolic.expressions import Exists, ForAll, IndexSet, MaxOver, MinOver, Quotient, XLogY
from verify.symbolic.inputs import PARAMETER, Reader, unrounded
from verify.symbolic.language.functions import power
from verify.symbolic.symbols import name_of, note_sizes, require_size, sign_of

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


class _Bound(NamedTuple):
    """A bound symbol stands for an index plus an offset. In a range that is written out it has no name."""

    name: str | None
    domain: str
    offset: int = 0


def convert(source: Any, role: str, scope: Sequence[Binder], reader: Reader) -> Term:
    """A formula ("F") or a term ("T"). Symbol assumptions, and values that sympy computes, go to `reader`.

    A formula holds for all values of a symbol that counts a sum's terms, unless `scope` fixes that symbol.
    """
    try:
        counts = note_sizes([source], reader, dict(scope))
        binders = [(name, NAT) for name in counts if role == "F"]
        # A positive n is written n + 1, which keeps the statement fit for induction.
        bounds = {
            name: _Bound(name, domain, reader.counts.get(name, 0) if domain == NAT else 0)
            for name, domain in [*scope, *binders]
        }
        converter = _Converter(reader, bounds)
        term = quantified(binders, converter.formula(source)) if role == "F" else converter.term(source)
        return read(term, role)
    except RecursionError:
        raise LimitError("the statement is nested past the limit") from None


@dataclass(frozen=True)
class _Converter:
    reader: Reader
    scope: dict[Any, _Bound]  # by symbol, or by name for an index that is fixed outside the expression

    def formula(self, source: Any) -> Term:
        if isinstance(source, bool | BooleanAtom):
            raise InputError(
                f"the statement arrived as a bare {source}: Python or sympy decided it before any check. "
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
            term = ("var", name_of(source.base.label, self.reader), *map(self._index, source.indices))
            self._assume(source, term)
            return term
        if isinstance(source, sympy.Mul):
            return self._product(source.args)
        if isinstance(source, sympy.Pow):
            base, exponent = self.term(source.base), self._exponent(source.exp)
            return ("div", self.term(sympy.S.One), base) if source.exp == -1 else power(base, exponent)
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
        if value.has(source):
            raise InputError(f"sympy cannot evaluate {source}")
        self.reader.sources[f"sympy's evaluation of {source} as {value}"] = None
        return self.term(value)

    def _exponent(self, source: Any) -> Term:
        """In a sum from k = 1, the exponent k - 1 is a step count."""
        offset, rest = source.as_coeff_Add()
        bound = self._bound(rest)
        if bound and bound.name and offset.is_Integer and offset + bound.offset >= 0:
            return ("count", self._index(source))
        return self.term(source)

    def _product(self, factors: Sequence[Any]) -> Term:
        if factors[0].is_Number and factors[0] < 0:
            return ("neg", self._product([-factors[0], *factors[1:]]))
        below = [self.term(x.base) for x in factors if x.is_Pow and x.exp == -1]
        above = [self.term(x) for x in factors if x != 1 and not (x.is_Pow and x.exp == -1)]
        term = ("mul", *above) if len(above) > 1 else above[0] if above else self.term(sympy.S.One)
        for divisor in below:
            term = ("div", term, divisor)
        return term

    def _bound(self, symbol: Any) -> _Bound | None:
        if symbol in self.scope or not isinstance(symbol, sympy.Symbol | sympy.Idx):
            return self.scope.get(symbol)
        bound = self.scope.get(name_of(symbol, self.reader))
        if bound is not None and bound.domain == PARAMETER and not _fits(symbol, 0):
            raise InputError(f"{symbol} is a parameter, so it may be assumed only a nonnegative integer")
        return bound

    def _symbol(self, symbol: Any) -> Term:
        if (bound := self._bound(symbol)) is not None:
            return (
                self.term(sympy.Integer(bound.offset))
                if bound.name is None
                else ("count", self._index(symbol))
            )
        name = name_of(symbol, self.reader)
        if isinstance(symbol, IndexSet) or name in self.reader.ranges:
            self.reader.sizes[name] = None
            require_size(symbol)
            return ("len", name)
        self._assume(symbol, ("var", name))
        return ("var", name)

    def _assume(self, source: Any, term: Term) -> None:
        if (relation := sign_of(source)) is not None:
            self.reader.signs[term[1]] = relation

    def _index(self, source: Any) -> Index:
        numbers = {x: sympy.Integer(bound.offset) for x, bound in self.scope.items() if bound.name is None}
        offset, rest = source.xreplace(numbers).as_coeff_Add()
        if offset.is_Integer and (rest == 0 or isinstance(rest, sympy.Symbol | sympy.Idx)):
            bound = (
                _Bound(None, NAT)
                if rest == 0
                else self._bound(rest) or _Bound(name_of(rest, self.reader), "")
            )
            if offset + bound.offset >= 0:
                return (bound.name, int(offset) + bound.offset)
        raise InputError(f"{source} is not an index such as i, 0 or k + 1")

    def _binder(self, kind: Any, body: Any, limits: Sequence[Any]) -> Term:
        if not limits:
            return self.formula(body) if kind in (ForAll, Exists) else self.term(body)
        if len(limits[0]) != 3 or not limits[0][1].is_Integer:
            raise InputError(f"{limits[0][0]} needs a range that starts at a whole number")
        index, low, high = limits[0]
        if not _fits(index, low):
            raise InputError(f"the assumptions on {index} do not fit its range")
        if not high.is_Integer:
            head, bound = self._range(kind, index, low, high)
            inside = self._with(index, bound)._binder(kind, body, limits[1:])
            if head[0] == "series" and kind is not sympy.Sum:
                within = ("<", ("count", (head[1], 0)), ("count", head[3]))
                return (
                    _BINDERS[kind][0],
                    head[1],
                    NAT,
                    ("implies" if kind is ForAll else "and", within, inside),
                )
            return (*head, inside)
        if not 0 <= high - low < MAX_UNROLLED:
            raise LimitError(f"the range of {index} must have from 1 term to the limit of {MAX_UNROLLED}")
        cases = [
            self._with(index, _Bound(None, NAT, n))._binder(kind, body, limits[1:])
            for n in range(low, high + 1)
        ]
        return (_BINDERS[kind][1], *cases) if len(cases) > 1 else cases[0]

    def _range(self, kind: Any, index: Any, low: Any, high: Any) -> tuple[Term, _Bound]:
        name, size, tag = name_of(index, self.reader), sympy.expand(high - low + 1), _BINDERS[kind][0]
        if high is sympy.oo and low >= 0:
            return (tag, name, NAT), _Bound(name, NAT, int(low))
        if size.is_Symbol and self._bound(size) is None:
            domain = self._symbol(size)[1]
            return (tag, name, domain), _Bound(name, domain)
        if (stop := self._bound(size.as_coeff_Add()[1])) is not None and low >= 0:
            if stop.domain not in (NAT, PARAMETER):
                raise InputError(
                    f"the range of {index} ends at {high}, but an index set's members have no order"
                )
            if kind in (MaxOver, MinOver):
                raise InputError(f"a maximum or minimum needs an index set, but {high} is a step count here")
            if kind is not sympy.Sum and name == stop.name:
                raise InputError(f"{index} cannot be both an index and the end of its range")
            return ("series", name, (None, 0), self._index(size)), _Bound(name, NAT, int(low))
        raise InputError(f"{index} must range over an IndexSet, from 1 to n, or from 0 to n - 1")

    def _with(self, index: Any, bound: _Bound) -> "_Converter":
        return replace(self, scope={**self.scope, index: bound})


def _fits(index: Any, low: Any) -> bool:
    """Whether whatever sympy assumes of an index is true from `low` upward."""
    samples = [sympy.Integer(n) for n in (low, low + 1, max(low, 0), max(low, 4))]
    assumed = index.assumptions0.items() if isinstance(index, sympy.Symbol) else ()
    return all(getattr(sample, f"is_{name}") is truth for name, truth in assumed for sample in samples)


def _spelled(number: Any) -> str:
    """A Python float stands for its shortest decimal; a longer Float for all of its digits."""
    return (
        repr(unrounded(float(number)))
        if number._prec <= 53 and sympy.Float(float(number))._mpf_ == number._mpf_
        else str(number)
    )
