"""From sympy expressions to the kernel's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import sympy
from sympy.assumptions import global_assumptions
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean, BooleanAtom
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.terms import NAT, UNIT, ZERO, Index, Set, Term, quantified, space_of
from verify.symbolic.bridge import matrices, ranges
from verify.symbolic.bridge.expressions import BINDERS, Exists, ForAll, Quotient, XLogY
from verify.symbolic.bridge.numbers import unrounded
from verify.symbolic.bridge.symbols import SCALARS, fits, name_of, sign_of, survey
from verify.symbolic.language.arrays import axes_of, entry_of, shape, sliced
from verify.symbolic.language.calls import BUILT_IN
from verify.symbolic.language.elements import as_value
from verify.symbolic.language.functions import power
from verify.symbolic.language.text import Misfit
from verify.symbolic.language.vocabulary import Scope, is_open, variable

if TYPE_CHECKING:
    from verify.symbolic.inputs import Reader

_FUNCTIONS = {
    sympy.Abs: "abs",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.Max: "max",
    sympy.Min: "min",
    Quotient: "quotient",
    XLogY: "xlogy",
}
_CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "implies"}
_UNDEFINED: Term = ("div", ZERO, ZERO)


def convert(source: Any, role: str, scope: Scope, reader: "Reader") -> Term:
    """A formula ("F"), a number ("T"), a value ("K") or the body of a definition ("L").

    What sympy assumes or computes goes to `reader`. A formula holds for all values of a step count, unless
    `scope` fixes it.
    """
    if global_assumptions:
        raise InputError("sympy's assuming() is in force, which is not read; give those facts as hypotheses")
    try:
        counts = [(name, NAT) for name in survey([(source, scope)], reader)]
        # A definition's parameter is its own, even if a count has its name.
        least = {name: n for name, n in reader.counts.items() if role != "L" or name not in scope}
        reading = Reading(reader, {**scope, **{name: ("index", NAT) for name, _ in counts}}, least)
        if role == "F" or (role == "L" and _is_formula(source)):
            return quantified(counts * (role == "F"), reading.formula(source))
        return reading.number(source) if role == "T" else reading.value(source)
    except RecursionError:
        raise LimitError("the statement is nested past the limit") from None


def _is_formula(source: Any) -> bool:
    return isinstance(source, Boolean) and not isinstance(source, sympy.Expr)


def refusal(source: Any, reason: object) -> InputError:
    return InputError(f"{str(source)[:60]} {reason}")


@dataclass(frozen=True)
class Reading:
    """`bound` has what each bound symbol stands for: a number, or a `Name` from the scope plus an offset."""

    reader: "Reader"
    scope: Scope
    least: Mapping[str, int]  # of each step count
    bound: Mapping[Any, Any] = field(default_factory=dict)

    def within(self, symbol: Any, meaning: Any, scope: Scope | None = None) -> "Reading":
        return replace(self, scope={**self.scope, **(scope or {})}, bound={**self.bound, symbol: meaning})

    def formula(self, source: Any) -> Term:
        if isinstance(source, bool | BooleanAtom):
            raise InputError(
                f"the statement arrived as a bare {source}: Python or sympy decided it before any check. "
                "Write Eq(a, b, evaluate=False) and not a == b, or give the statement as text"
            )
        if isinstance(source, sympy.Rel):
            return matrices.relation(self, source) or self._relation(source.rel_op, source.lhs, source.rhs)
        if type(source) in _CONNECTIVES:
            return (_CONNECTIVES[type(source)], *map(self.formula, source.args))
        if isinstance(source, sympy.Equivalent):
            sides = [self.formula(side) for side in source.args]
            return ("and", *(("implies", a, b) for a, b in zip(sides, [*sides[1:], sides[0]], strict=True)))
        if isinstance(source, sympy.ITE):
            return self.formula(source.to_nnf(simplify=False))
        if isinstance(source, ForAll | Exists):
            return ranges.binder(self, source)
        raise InputError(f"expected text or a sympy relation such as Eq(a, b), not {str(source)[:60]}")

    def _relation(self, relation: str, left: Any, right: Any) -> Term:
        a, b = self.value(left), self.value(right)
        sets = [x[1] for x in (a, b) if x[0] == "member" and not is_open(x[1])]
        if relation in ("==", "!=") and sets:
            same = ("delta", self.index(left, sets[0]), self.index(right, sets[0]))
            return ("==", same, UNIT if relation == "==" else ZERO)
        return (relation, self._numeric(left, a), self._numeric(right, b))

    def number(self, source: Any) -> Term:
        return self._numeric(source, self.value(source))

    def _numeric(self, source: Any, value: Term) -> Term:
        if axes_of(value):
            raise refusal(source, f"is {shape(value)}, where a number is needed")
        if value[0] == "member" and not is_open(value[1]):
            raise refusal(
                source, f"is {shape(value)}, and the members of an index set have no order or value"
            )
        return ("count", self.reader.words.index(value, NAT)) if value[0] == "member" else value

    def value(self, source: Any) -> Term:
        """A number, an element or an array."""
        try:
            return self._reference(source) or self._arithmetic(source) or self._other(source)
        except Misfit as misfit:
            raise refusal(source, misfit) from None

    def _reference(self, source: Any) -> Term | None:
        if isinstance(source, ranges.Name):
            return variable(source.name, self.scope[source.name])
        if isinstance(source, SCALARS):
            return self._symbol(source)
        if isinstance(source, sympy.IndexedBase):
            return self._entry(source, ())
        if isinstance(source, sympy.Indexed):
            return self._entry(source.base, source.indices)
        if isinstance(source, AppliedUndef):
            return self._applied(source)
        if isinstance(source, sympy.MatrixExpr | MatrixElement | sympy.Trace):
            return matrices.value(self, source)
        return None

    def _symbol(self, symbol: Any) -> Term:
        if (shifted := self.folded(symbol)) != symbol:
            return self._stepped(shifted)
        if (name := name_of(symbol, self.reader)) in self.reader.sizes and name not in self.scope:
            return ("len", name)
        return self._entry(symbol, ())

    def _stepped(self, folded: Any) -> Term:
        match value := self.value(folded):
            case ("add", ("count", (head, offset)), ("num", more)):
                return ("count", (head, offset + int(more)))
        return value

    def _entry(self, array: Any, indices: Sequence[Any]) -> Term:
        label = array.label if isinstance(array, sympy.IndexedBase) else array
        name, words = name_of(label, self.reader), self.reader.words
        if label in self.bound:
            name, array = self.bound[label].name, ranges.Name(name)
        if name in words.definitions and name not in self.scope:
            self._assume(name, array)
            return words.called(name, [], [self.value(self.folded(i)) for i in indices])
        if (whole := self.declared(name)) is None:
            self._assume(name, array)
            return ("var", name, *(self.index(i, None) for i in indices))
        if entry_of(whole)[0] not in ("member", "count"):
            self._assume(name, array)
        elif not fits(label, 0):
            raise InputError(
                f"{name} is a parameter or an index, so it may be assumed only a nonnegative integer"
            )
        if len(indices) > len(axes := axes_of(whole)):
            raise Misfit(f"has too many indices for {shape(whole)}")
        entry = sliced(whole, list(map(self.index, indices, axes)))
        return as_value(entry[2], entry[1]) if entry[0] == "member" else entry

    def declared(self, name: str) -> Term | None:
        space = self.scope.get(name) or self.reader.words.spaces.get(name)
        return None if space is None else variable(name, space)

    def _assume(self, name: str, source: Any) -> None:
        if (relation := sign_of(source)) is not None:
            self.reader.signs[name] = relation
        if source.is_integer:
            self.reader.integers[name] = None

    def _applied(self, call: Any) -> Term:
        name, words = name_of(call.func, self.reader), self.reader.words
        self._assume(name, call.func(sympy.Symbol("x")))  # Of a matrix, its value would not commute.
        if any(x.is_Matrix and x.rows == 1 != x.cols for x in call.args):
            raise Misfit("takes a row, which would pass for the column; give it the column")
        if name in words.definitions:
            return words.called(name, list(map(self.value, call.args)), [])
        arguments = [
            self.value(x) if x.is_Matrix or isinstance(x, sympy.IndexedBase) else self.number(x)
            for x in call.args
        ]
        if name not in words.functions:
            if name in BUILT_IN or name.lower() in (word for word in BUILT_IN if len(word) > 2):
                raise Misfit(f"calls an undefined sympy function, which is not the usual {name}; rename it")
            words.functions[name] = (*map(space_of, arguments), ("Real",))
            self.reader.declarations[name] = words.function(name)
        return words.applied(name, arguments)

    def folded(self, source: Any) -> Any:
        """An integer polynomial, in the `Name`s that its step counts stand for. Anything else as it is."""
        if not all(x.is_Integer or isinstance(x, (*SCALARS, sympy.Add, sympy.Mul)) for x in _nodes(source)):
            return source
        meanings = {x: self._meaning(x) for x in source.free_symbols}
        return source if (new := source.xreplace(meanings)) == source else sympy.expand(new)

    def _meaning(self, symbol: Any) -> Any:
        if symbol in self.bound or isinstance(symbol, ranges.Name):
            return self.bound.get(symbol, symbol)
        # A positive n is written n + 1, which keeps the statement fit for induction.
        name = name_of(symbol, self.reader)
        is_count = name in self.least and self.scope.get(name, ())[:2] == ("index", NAT)
        return ranges.Name(name) + self.least[name] if is_count else symbol

    def index(self, source: Any, domain: Set | None) -> Index:
        value = self.value(self.folded(source))
        try:
            return self.reader.words.index(value, domain)
        except Misfit as misfit:
            advice = "; bind it with ForAll, or declare it a nonnegative integer" * (value[0] == "var")
            raise refusal(source, f"{misfit}{advice}") from None

    def _arithmetic(self, source: Any) -> Term | None:
        if isinstance(source, sympy.Rational | sympy.Float):
            value = exact(source if source.is_Rational else _digits(source))
            return ("num", value) if value >= 0 else ("neg", ("num", -value))
        if isinstance(source, sympy.Add):
            if isinstance(source.as_coeff_Add()[1], SCALARS) and (folded := self.folded(source)) != source:
                return self._stepped(folded)
            terms = sorted(source.args, key=lambda x: (x.could_extract_minus_sign(), x.is_Number))
            return ("add", *map(self.number, terms))
        if isinstance(source, sympy.Mul):
            return self._product(source.args)
        if isinstance(source, sympy.Pow):
            base, exponent = self.number(source.base), self.number(self.folded(source.exp))
            return ("div", UNIT, base) if source.exp == -1 else power(base, exponent)
        if type(source) in _FUNCTIONS:
            return (_FUNCTIONS[type(source)], *map(self.number, source.args))
        return None

    def _product(self, factors: Sequence[Any]) -> Term:
        if factors[0].is_Number and factors[0] < 0:
            return ("neg", self._product([-factors[0], *factors[1:]]))
        below = [self.number(x.base) for x in factors if x.is_Pow and x.exp == -1]
        above = [self.number(x) for x in factors if x != 1 and not (x.is_Pow and x.exp == -1)]
        term = ("mul", *above) if len(above) > 1 else above[0] if above else UNIT
        for divisor in below:
            term = ("div", term, divisor)
        return term

    def _other(self, source: Any) -> Term:
        if source is sympy.pi or source is sympy.E:
            return ("pi",) if source is sympy.pi else ("exp", UNIT)
        if isinstance(source, sympy.Piecewise):
            return self._cases(source.args)
        if isinstance(source, sympy.KroneckerDelta):
            same = self._relation("==", *source.args[:2])
            return same[1] if same[1][0] == "delta" else ("if", same, UNIT, ZERO)
        if isinstance(source, sympy.UnevaluatedExpr):
            return self.value(source.args[0])
        if ranges.is_sequential(source):
            return self._limit(source)
        if isinstance(source, BINDERS) and not any(end.is_infinite for x in source.limits for end in x[1:]):
            return ranges.binder(self, source)
        if isinstance(source, sympy.Derivative | sympy.Integral | sympy.Limit | sympy.Sum | sympy.Subs):
            return self._computed(source)
        raise refusal(source, "is outside what the kernel can check")

    def _cases(self, pieces: Sequence[Any]) -> Term:
        """Where no condition holds, sympy gives nan."""
        if not pieces:
            return _UNDEFINED
        value, condition = pieces[0]
        term = _UNDEFINED if value is sympy.nan else self.number(value)
        return (
            term
            if condition is sympy.true
            else ("if", self.formula(condition), term, self._cases(pieces[1:]))
        )

    def _limit(self, source: Any) -> Term:
        """sympy's value if it has one and may be asked, and otherwise the language's own limit."""
        if self.reader.evaluates and not source.has(sympy.Indexed, AppliedUndef, sympy.MatrixExpr):
            try:
                term = self._computed(source)
            except InputError:
                return ranges.binder(self, source)
            self.reader.has_evaluated_limits = True
            return term
        return ranges.binder(self, source)

    def _computed(self, source: Any) -> Term:
        """sympy's value for what the kernel cannot recheck. The result then rests on it."""
        try:
            value = source.doit(deep=not isinstance(source, sympy.Derivative))
        except (NotImplementedError, TypeError, ValueError, sympy.PoleError) as error:
            raise InputError(f"sympy cannot evaluate {source}: {error}") from None
        if value.has(source):
            raise InputError(f"sympy cannot evaluate {source}")
        term = self.number(value)
        self.reader.sources[f"sympy's evaluation of {source} as {value}"] = None
        return term


def _nodes(source: Any) -> list[Any]:
    return [source] if isinstance(source, SCALARS) else [source, *(y for x in source.args for y in _nodes(x))]


def _digits(number: Any) -> str:
    """A Python float stands for its shortest decimal; a longer Float for all of its digits."""
    return (
        repr(unrounded(float(number)))
        if number._prec <= 53 and sympy.Float(float(number))._mpf_ == number._mpf_
        else str(number)
    )
