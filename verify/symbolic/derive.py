"""Deriving statements in sympy. Nothing here is trusted: hand what it gives to `verify.prove`."""

from itertools import count
from typing import Any

import sympy

from verify.kernel.errors import InputError
from verify.symbolic.expressions import Exists, ForAll, MaxOver, MinOver
from verify.symbolic.into_sympy import to_sympy

_BINDERS = (sympy.Sum, MaxOver, MinOver, ForAll, Exists)
_INDICES = (sympy.Symbol, sympy.Idx)


def substitute(expression: Any, equation: Any) -> Any:
    """Rewrite each entry of `q` once with `ForAll(Eq(q[s, a], ...), ...)`, renaming bound indices apart.

    A bare `Eq` holds for all of its indices. A left side such as `v[k + 1]` or `v[0]` rewrites only the
    entries of that form.
    """
    expression, equation, quantified = _read(expression), _read(equation), set()
    while isinstance(equation, ForAll):
        quantified |= {limit[0] for limit in equation.limits}
        equation = equation.function
    if not (isinstance(equation, sympy.Eq) and isinstance(equation.lhs, sympy.Indexed)):
        raise InputError("expected an equation with an array entry on its left, such as Eq(v[s], ...)")
    head = equation.lhs
    indices = {index.as_coeff_Add()[1] for index in head.indices if not index.is_number}
    variables = indices & quantified if quantified else indices
    body = _apart(
        equation.rhs, _names(expression, head) | set(map(str, quantified)), _names(expression, equation)
    )
    if unset := sorted(str(index) for index in quantified - indices if body.has(index)):
        raise InputError(f"{head} does not determine {unset[0]}, which the right side uses")
    free = _names(body, head) - _bound_names(body) - set(map(str, variables))
    expression = _apart(expression, free, _names(expression, equation, body))
    matches = {entry: _match(head, entry, variables) for entry in _entries(expression, head)}
    return expression.xreplace({entry: body.xreplace(at) for entry, at in matches.items() if at is not None})


def collect(expression: Any, entry: Any) -> tuple[Any, Any]:
    """Split an expression that is affine in an array as `rest` plus the sum of `coefficient*entry`.

    Returns `(rest, coefficient)`. The coefficient is sympy's derivative with respect to the entry, whose
    indices are taken to lie within each range that the array is summed over.
    """
    expression, entry = _read(expression), _read(entry)
    if not isinstance(expression, sympy.Expr):
        raise InputError("collect takes an expression, not a relation")
    indices = entry.indices if isinstance(entry, sympy.Indexed) else ()
    names = {str(index) for index in indices if isinstance(index, _INDICES)}
    if not indices or len(names) < len(indices):
        raise InputError(f"expected an array entry with distinct indices, such as P[i, j], not {entry}")
    renamed = _apart(expression, names, _names(expression, entry))
    if clashes := sorted(names & _names(renamed)):
        raise InputError(f"{clashes[0]} is free in the expression; give {entry} another index")
    zero = dict.fromkeys(_entries(expression, entry), sympy.S.Zero)
    coefficient = _tidy(sympy.diff(renamed, entry))
    if _entries(coefficient, entry):
        raise InputError(f"the expression is not affine in {entry.base}")
    return _tidy(expression.xreplace(zero)), coefficient


def _read(source: Any) -> Any:
    if isinstance(source, str):
        return to_sympy(source)
    if not isinstance(source, sympy.Basic):
        raise InputError(f"expected text or sympy, not {type(source).__name__}")
    return source


def _entries(expression: Any, like: Any) -> set[Any]:
    """The expression's entries of the same array."""
    entries = {entry for entry in expression.atoms(sympy.Indexed) if entry.base == like.base}
    if others := sorted(str(entry) for entry in entries if entry.rank != like.rank):
        raise InputError(f"{others[0]} and {like} differ in their number of indices")
    return entries


def _match(head: Any, entry: Any, variables: set[Any]) -> dict[Any, Any] | None:
    """The values of the variables that turn the head into the entry, if there are any."""
    values: dict[Any, Any] = {}
    for pattern, index in zip(head.indices, entry.indices, strict=True):
        offset, variable = pattern.as_coeff_Add()
        if variable not in variables:
            fits = pattern == index
        else:
            # v[k + 1] says nothing of v[n], since n may be 0.
            large_enough = offset == 0 or index.as_coeff_Add()[0] >= offset
            fits = large_enough and values.setdefault(variable, index - offset) == index - offset
        if not fits:
            return None
    return values


def _tidy(expression: Any) -> Any:
    """Carry out the sums that are zero, or that a Kronecker delta reduces to one term."""

    def reduced(total: Any) -> Any:
        terms = sympy.Add.make_args(sympy.expand(total.function, deep=False))
        return sympy.Add(*(_sifted(term, total.limits) for term in terms))

    return expression.replace(lambda x: isinstance(x, sympy.Sum), reduced)


def _sifted(term: Any, limits: Any) -> Any:
    """The sum of a product, without the indices that a delta among its factors pins down."""
    for limit in limits:
        for factor in sympy.Mul.make_args(term):
            if isinstance(factor, sympy.KroneckerDelta) and limit[0] in factor.args:
                pinned = {limit[0]: factor.args[1 - factor.args.index(limit[0])]}
                others = [other.xreplace(pinned) for other in limits if other is not limit]
                return _sifted(term.xreplace(pinned), others)
    return sympy.Sum(term, *limits) if limits and term != 0 else term


def _names(*expressions: Any) -> set[str]:
    return {str(symbol) for expression in expressions for symbol in expression.atoms(sympy.Symbol)}


def _bound_names(expression: Any) -> set[str]:
    return {str(limit[0]) for binder in expression.atoms(*_BINDERS) for limit in binder.limits}


def _apart(expression: Any, clashing: set[str], taken: set[str]) -> Any:
    """Give each bound index with a clashing name one that is not taken. Free indices keep theirs."""
    taken, fresh = taken | clashing, {}
    for old in sorted(_bound_names(expression) & clashing):
        new = next(name for n in count(2) if (name := f"{old}{n}") not in taken)
        taken.add(new)
        fresh[old] = sympy.Symbol(new, integer=True)

    def renamed(binder: Any) -> Any:
        # sympy's Sum lists its innermost range first, and our binders list it last.
        inward = -1 if isinstance(binder, sympy.Sum) else 1
        scope: dict[Any, Any] = {}
        limits = []
        for index, *ends in binder.limits[::inward]:
            limits.append((fresh.get(str(index), index), *(end.xreplace(scope) for end in ends)))
            scope[index] = limits[-1][0]
        return binder.func(binder.function.xreplace(scope), *limits[::inward])

    return expression.replace(lambda x: isinstance(x, _BINDERS), renamed) if fresh else expression
