"""From statement text, or a result, to sympy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.kernel.errors import InputError
from verify.kernel.symbolic.arrays import is_infinite_sum
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import DEFINED, name_of, unfolded
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import (
    NAT,
    RELATIONS,
    UNIT,
    ZERO,
    Binder,
    Index,
    Set,
    Term,
    free_names,
    quantified,
    space_of,
    subterms,
    unused_names,
)
from verify.results import Result
from verify.symbolic.bridge.expressions import (
    Exists,
    ForAll,
    IndexSet,
    MaxOver,
    MinOver,
    Nat,
    Quotient,
    Real,
    SumOver,
    XLogY,
)
from verify.symbolic.inputs import Given, Reader
from verify.symbolic.language.arrays import axes_of, broadcast, entry_of
from verify.symbolic.linear import index_names

_FUNCTIONS = {
    "abs": sympy.Abs,
    "add": sympy.Add,
    "and": sympy.And,
    "div": lambda x, y: x / y,
    "exp": sympy.exp,
    "implies": lambda a, b: sympy.Implies(a, b, evaluate=False),
    "log": sympy.log,
    "max": sympy.Max,
    "min": sympy.Min,
    "mul": sympy.Mul,
    "neg": lambda x: -x,
    "not": sympy.Not,
    "or": sympy.Or,
    "pi": lambda: sympy.pi,
    "pow": sympy.Pow,
    "quotient": Quotient,
    "sqrt": sympy.sqrt,
    "xlogy": XLogY,
}
_BINDERS = {
    "sum": SumOver,
    "prod": lambda body, limit: sympy.Product(body, (limit[0], 1, limit[1])),
    "max_over": MaxOver,
    "min_over": MinOver,
    **dict.fromkeys(("all", "forall"), ForAll),
    **dict.fromkeys(("any", "exists"), Exists),
}
_KEPT = ("declared", "tends", "invertible")


def to_sympy(source: str | Result, given: Given = (), *, let: Mapping[str, Any] | None = None) -> Any:
    """Text as a sympy expression or relation; a result as its goal and its list of hypotheses.

    `given` declares the arrays of the text, and the definitions in `let` are written out. Reals become
    `Symbol(name)`, entries those of `IndexedBase(name)`, indices `Symbol(name, integer=True)`, index sets
    `IndexSet(name)`, and a whole vector or matrix a matrix expression. sympy cancels as it builds, so `x/x`
    comes back as 1. A hypothesis that declares a map, an element or a step count stays text.

    >>> to_sympy("r + g*P @ v", given=["P in Real(S, S)", "r, v in Real(S)"])
    g*P*v + r
    """
    if isinstance(source, str):
        term, writer = read_text(source, given, let)
        return writer.matrix(term) if axes_of(term) else writer.build(term)
    certificate = source.certificate if isinstance(source, Result) else None
    if certificate is None or not certificate.kind.startswith("symbolic."):
        raise InputError("expected text, or a result that holds a single checked statement")
    statement = Statement.read(certificate.problem)
    *hypotheses, goal = formulas = list(map(_written_out, statement.formulas))
    writer = Writer(frozenset(name for formula in formulas for name in free_names(formula)))
    return writer.build(goal), [x for formula in hypotheses for x in writer.hypotheses(formula)]


def read_text(source: str, given: Given, let: Mapping[str, Any] | None) -> tuple[Term, "Writer"]:
    reader = Reader()
    reader.prepare(source, given, let)
    term = _written_out(reader.expression(source, {}))
    return term, Writer(frozenset({*free_names(term), *reader.words.spaces, *reader.words.definitions}))


def _written_out(term: Term) -> Term:
    names = {name_of(x) for x in subterms(term) if x[0] == "call"}
    return unfolded(term, names | {name_of((tag,)) for tag in DEFINED if tag not in ("call", *_KEPT)})


def _refusal(term: Term, what: str) -> InputError:
    return InputError(f"sympy has no form for {what}: {show(term)[:80]}")


@dataclass(frozen=True)
class Writer:
    """To sympy a name is one symbol throughout, so no bound name may be one that is `taken`."""

    taken: frozenset[str]
    names: Mapping[str, str] = field(default_factory=dict)  # of what is bound

    def hypotheses(self, formula: Term) -> Iterator[Any]:
        """The shape of an array of reals follows from its indices, so its declaration is left out."""
        if formula[0] == "and" and any(part[0] == "declared" for part in formula[1:]):
            yield from chain.from_iterable(map(self.hypotheses, formula[1:]))
        elif formula[0] != "declared":
            yield self.build(formula)
        elif space_of(formula[1])[0] == "Map":
            yield show(formula)

    def _inside(self, binder: Term, domain: Set) -> tuple[str, "Writer"]:
        old, taken = binder[1], {*self.taken, *self.names.values()}
        is_hidden = old.startswith("_")
        wishes: Iterable[str] = index_names(domain, "2") if is_hidden else [old]
        taken |= {x[1] for x in subterms(binder[-1]) if is_hidden and x[1:] and isinstance(x[1], str)}
        name = next(x for x in chain(wishes, unused_names((), old)) if x not in taken)
        return name, replace(self, names={**self.names, old: name})

    def _bound_index(self, binder: Term, domain: Set) -> tuple[Any, "Writer"]:
        name, inner = self._inside(binder, domain)
        return sympy.Symbol(name, integer=True), inner

    def index(self, index: Index) -> Any:
        head, offset = index
        match head:
            case None:
                return sympy.Integer(offset)
            case str():
                return sympy.Symbol(self.names.get(head, head), integer=True) + offset
            case ("steps", number):
                return self.build(number) + offset
            case ("map", name, target, *indices) if name not in self.names and isinstance(target, str):
                if indices:
                    return sympy.IndexedBase(name, integer=True)[tuple(map(self.index, indices))] + offset
                return (
                    sympy.Symbol(name, integer=True, **{"nonnegative": True} if target == NAT else {})
                    + offset
                )
        raise _refusal(head, "this element of a subset, of a constructed set or of a choice")

    def build(self, term: Term) -> Any:
        """A number or a formula."""
        tag, *rest = term
        if (built := self._leaf(term)) is not None or (built := self._binder(term)) is not None:
            return built
        if tag not in RELATIONS and tag not in _FUNCTIONS:
            raise _refusal(term, "a declaration" if tag == "declared" else "an optimum with conditions")
        args = [self.build(part) for part in rest]
        return sympy.Rel(*args, tag, evaluate=False) if tag in RELATIONS else _FUNCTIONS[tag](*args)

    def _leaf(self, term: Term) -> Any:
        match term:
            case ("num", value):
                return sympy.Rational(value.numerator, value.denominator)
            case ("var", name, *indices):
                name = self.names.get(name, name)
                return (
                    sympy.IndexedBase(name)[tuple(map(self.index, indices))]
                    if indices
                    else sympy.Symbol(name)
                )
            case ("count", index) | ("member", _, index):
                return self.index(index)
            case ("len", domain):
                return _index_set(domain)
            case ("delta", i, j):
                return sympy.KroneckerDelta(self.index(i), self.index(j))
            case ("==", ("delta", i, j), number) if number in (ZERO, UNIT):
                return sympy.Rel(
                    self.index(i), self.index(j), "==" if number == UNIT else "!=", evaluate=False
                )
            case ("if", condition, a, b):
                return sympy.Piecewise((self.build(a), self.build(condition)), (self.build(b), True))
            case ("apply", name, *arguments):
                if arguments[-1][0] == "member":
                    raise _refusal(term, "a function whose values are arrays")
                return sympy.Function(name)(
                    *((self.matrix if axes_of(x) else self.build)(x) for x in arguments)
                )
            case ("inv", matrix, i, j):
                return MatrixElement(sympy.Inverse(self.matrix(matrix)), self.index(i), self.index(j))
            case ("invertible", matrix):
                return sympy.Ne(sympy.Determinant(self.matrix(matrix)), 0, evaluate=False)
            case ("tends", sequence, limit):
                return sympy.Eq(self.build(("limit", sequence)), self.build(limit), evaluate=False)
        return None

    def _binder(self, term: Term) -> Any:
        match term:
            case ("limit", (_, _, _, ("series", *_) as series)) if is_infinite_sum(term):
                t, inner = self._bound_index(series, NAT)
                return sympy.Sum(inner.build(series[-1]), (t, 0, sympy.oo))
            case ("limit", sequence):
                k, inner = self._bound_index(sequence, NAT)
                return sympy.Limit(inner.build(sequence[-1]), k, sympy.oo)
            case ("series" | "chain", *_):
                return self._over_steps(term)
            case ("forall" | "exists" as tag, _, (kind, *axes), body):
                if kind != "Real":
                    raise _refusal(term, "a quantifier over maps or subsets")
                name, inner = self._inside(term, NAT)
                symbol = sympy.IndexedBase(name) if axes else sympy.Symbol(name)
                return _BINDERS[tag](inner.build(body), (symbol, Real(*map(_index_set, axes))))
            case (tag, _, domain, body) if tag in _BINDERS:
                index, inner = self._bound_index(term, domain)
                return _BINDERS[tag](inner.build(body), (index, _index_set(domain)))
        return None

    def _over_steps(self, term: Term) -> Any:
        """A reversed range is empty here, but sympy gives it a value."""
        tag, _, low, stop, body = term
        (k, inner), kind = self._bound_index(term, NAT), sympy.Sum if tag == "series" else sympy.Product
        first, last, factor = self.index(low), self.index(stop) - 1, inner.build(body)
        if low[0] in (None, stop[0]) and low[1] <= stop[1]:
            return kind(factor, (k, first, last))
        return kind(sympy.Piecewise((factor, k >= first), (int(tag == "chain"), True)), (k, 0, last))

    def matrix(self, array: Term) -> Any:
        """A vector is a column."""
        axes = axes_of(array)
        if len(axes) > 2 or NAT in axes or entry_of(array)[0] == "member":
            raise _refusal(array, "this whole array, so index it")
        binders, [entry] = broadcast([array])
        shape = [*map(_index_set, axes), sympy.S.One][:2]
        if free_names(entry).isdisjoint(dict(binders)):
            return self.build(entry) * sympy.OneMatrix(*shape)
        linear = self._linear(binders, entry, shape)
        return self._tabulated(binders, entry, shape) if linear is None else linear

    def _part(self, binders: Sequence[Binder], entry: Term) -> Any:
        return self.matrix(quantified(binders, entry, "array"))

    def _linear(self, binders: Sequence[Binder], entry: Term, shape: Sequence[Any]) -> Any:
        """The matrix operation that has this entry, if there is one."""
        indices, axes = [(name, 0) for name, _ in binders], dict(binders)
        match entry:
            case ("var", name, *own) if own == indices:
                return sympy.MatrixSymbol(self.names.get(name, name), *shape)
            case ("var" | "inv", _, *own) if own == indices[::-1] != indices:
                return sympy.Transpose(self._part(binders[::-1], entry))
            case ("delta", *own) if own in (indices, indices[::-1]):
                return sympy.Identity(shape[0])
            case ("inv", inner, *own) if own == indices and free_names(inner).isdisjoint(axes):
                return sympy.Inverse(self.matrix(inner))
            case ("add", *terms):
                return sympy.MatAdd(*(self._part(binders, x) for x in terms)).doit(deep=False)
            case ("neg", inner):
                return -self._part(binders, inner)
            case ("mul", *factors) if len(arrays := [x for x in factors if free_names(x) & axes.keys()]) == 1:
                scale = sympy.Mul(*(self.build(x) for x in factors if x not in arrays))
                return scale * self._part(binders, arrays[0])
            case ("sum", k, domain, ("mul", a, b)) if k not in axes:
                rows, inner, columns = binders[0], (k, domain), binders[1:]
                for left, right in ((a, b), (b, a)):
                    if rows[0] not in free_names(right) and free_names(left).isdisjoint(dict(columns)):
                        return self._part([rows, inner], left) * self._part([inner, *columns], right)
        return None

    def _tabulated(self, binders: Sequence[Binder], entry: Term, shape: Sequence[Any]) -> Any:
        writer, indices = self, []
        for name, domain in binders:
            index, writer = writer._bound_index(("array", name, domain, entry), domain)
            indices.append(index)
        return sympy.FunctionMatrix(*shape, sympy.Lambda((*indices, sympy.Dummy())[:2], writer.build(entry)))


def _index_set(domain: Set) -> Any:
    if not isinstance(domain, str):
        raise InputError(f"sympy has no form for the constructed set {spell_set(domain)}")
    return Nat if domain == NAT else IndexSet(domain)
