"""Deriving statements in sympy. Nothing here is trusted: hand what it gives to `verify.prove`."""

from itertools import count
from typing import Any

import sympy

from verify.kernel.errors import InputError
from verify.symbolic.expressions import Exists, ForAll, MaxOver, MinOver

_BINDERS = (sympy.Sum, MaxOver, MinOver, ForAll, Exists)


def substitute(expression: Any, equation: Any) -> Any:
    """Rewrite with `ForAll(Eq(q[s, a], ...), ...)` at every entry of `q`, renaming bound indices apart."""
    while isinstance(equation, ForAll):
        equation = equation.function
    if not (isinstance(equation, sympy.Eq) and isinstance(equation.lhs, sympy.Indexed)):
        raise InputError("expected an equation with an array entry on its left, such as Eq(v[s], ...)")
    head, taken = equation.lhs, _symbols(expression)
    body = equation.rhs.xreplace(_apart(_bound(equation.rhs) & taken, taken | _symbols(equation)))
    entries = (entry for entry in expression.atoms(sympy.Indexed) if entry.base == head.base)
    return expression.xreplace(
        {x: body.xreplace(dict(zip(head.indices, x.indices, strict=True))) for x in entries}
    )


def collect(expression: Any, entry: Any) -> tuple[Any, Any]:
    """Split an expression that is affine in an array as `rest` plus the sum of `coefficient*entry`.

    Returns `(rest, coefficient)`. The coefficient is sympy's derivative with respect to the entry.
    """
    taken = _symbols(expression) | set(entry.indices)
    renamed = expression.xreplace(_apart(_bound(expression) & set(entry.indices), taken))
    zero = {x: sympy.S.Zero for x in expression.atoms(sympy.Indexed) if x.base == entry.base}
    rest = _tidy(expression.xreplace(zero))
    return rest, _tidy(sympy.diff(renamed, entry))


def _tidy(expression: Any) -> Any:
    """Carry out the sums that are zero, or that a Kronecker delta reduces to one term."""

    def reduced(total: Any) -> Any:
        terms = []
        for term in sympy.Add.make_args(sympy.expand(total.function, deep=False)):
            limits = list(total.limits)
            for limit in total.limits:
                for delta in (x for x in sympy.Mul.make_args(term) if isinstance(x, sympy.KroneckerDelta)):
                    if limit[0] in delta.args and limit in limits:
                        term = term.xreplace({limit[0]: delta.args[1 - delta.args.index(limit[0])]})
                        limits.remove(limit)
            terms.append(sympy.Sum(term, *limits) if limits and term != 0 else term)
        return sympy.Add(*terms)

    return expression.replace(lambda x: isinstance(x, sympy.Sum), reduced)


def _symbols(expression: Any) -> set[Any]:
    return expression.atoms(sympy.Symbol)


def _bound(expression: Any) -> set[Any]:
    return {limit[0] for binder in expression.atoms(*_BINDERS) for limit in binder.limits}


def _apart(indices: set[Any], taken: set[Any]) -> dict[Any, Any]:
    names, renaming = {str(symbol) for symbol in taken}, {}
    for index in sorted(indices, key=str):
        name = next(name for n in count(2) if (name := f"{index}{n}") not in names)
        names.add(name)
        renaming[index] = sympy.Symbol(name, integer=True)
    return renaming
