"""From statement text, or a result, to sympy."""

from typing import Any

import sympy

from verify.kernel.errors import InputError
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, RELATIONS, Index, Term
from verify.results import Result
from verify.symbolic.expressions import (
    Exists,
    ForAll,
    IndexSet,
    MaxOver,
    MinOver,
    Nat,
    Quotient,
    SumOver,
    XLogY,
)
from verify.symbolic.inputs import parse_formula, parse_term

_FUNCTIONS = {
    "abs": sympy.Abs,
    "add": sympy.Add,
    "and": sympy.And,
    "div": lambda x, y: x / y,
    "exp": sympy.exp,
    "implies": sympy.Implies,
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
_BINDERS = {"sum": SumOver, "max_over": MaxOver, "min_over": MinOver, "all": ForAll, "any": Exists}


def to_sympy(source: str | Result) -> Any:
    """Text as a sympy expression or relation; a result as its goal and its list of hypotheses.

    Reals become `Symbol(name)`, arrays `IndexedBase(name)`, indices `Symbol(name, integer=True)`, and index
    sets `IndexSet(name)`. sympy cancels as it builds, so `x/x` comes back as 1.
    """
    if isinstance(source, Result):
        if source.certificate is None or not source.certificate.kind.startswith("symbolic."):
            raise InputError("this result holds no single checked statement")
        statement = Statement.read(source.certificate.problem)
        return _build(unfolded(statement.goal)), [_build(unfolded(formula)) for formula in statement.given]
    try:
        return _build(parse_term(source))
    except InputError:
        return _build(parse_formula(source))


def _index(index: Index) -> Any:
    return sympy.Integer(index[1]) + (0 if index[0] is None else sympy.Symbol(index[0], integer=True))


def _build(term: Term) -> Any:
    tag, *rest = term
    match term:
        case ("num", value):
            return sympy.Rational(value.numerator, value.denominator)
        case ("var", name, *indices):
            return sympy.IndexedBase(name)[tuple(map(_index, indices))] if indices else sympy.Symbol(name)
        case ("count", index):
            return _index(index)
        case ("len", name):
            return IndexSet(name)
        case ("delta", i, j):
            return sympy.KroneckerDelta(_index(i), _index(j))
        case ("series", name, low, stop, body):
            return sympy.Sum(_build(body), (_index((name, 0)), _index(low), _index(stop) - 1))
    if tag in _BINDERS:
        name, domain, body = rest
        return _BINDERS[tag](_build(body), (_index((name, 0)), Nat if domain == NAT else IndexSet(domain)))
    args = [_build(part) for part in rest]
    return sympy.Rel(*args, tag, evaluate=False) if tag in RELATIONS else _FUNCTIONS[tag](*args)
