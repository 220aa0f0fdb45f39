"""Calls of declared functions and of the language's own."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.kernel.symbolic.arrays import revealed
from verify.kernel.symbolic.terms import RELATIONS, UNIT, ZERO, Term, quantified
from verify.symbolic.language import arrays, elements, formulas, loops, sets
from verify.symbolic.language.arrays import axes_of
from verify.symbolic.language.functions import FUNCTIONS, norm
from verify.symbolic.language.text import Misfit

if TYPE_CHECKING:
    from verify.symbolic.language.expressions import Reading

_REDUCTIONS = {"sum": "sum", "prod": "prod", "max": "max_over", "min": "min_over"}
_USAGE = {
    **{name: f"{name}(x)" for name in ("abs", "exp", "log", "sqrt", "entropy", "logsumexp")},
    **{name: f"{name}(x)" for name in ("log2", "log10", "tanh")},
    **{name: f"{name}(M)" for name in ("diag", "inv", "invertible", "trace")},
    **{name: f"{name}(x, y)" for name in ("outer", "quotient", "xlogy")},
    **{name: f"{name}(p, x), with the weights first" for name in ("E", "Var")},
    **{name: f"{name}(p, q)" for name in ("KL", "TV")},
    **{name: f"{name}(x[k] for k in Nat)" for name in ("converges", "limit")},
    **{name: f"{name}(x[i] for i in I), {name}(x) or {name}(M, axis=1)" for name in _REDUCTIONS},
    **{name: f"{name}(x[i] for i in I), or {name}(x) of a vector" for name in ("argmax", "argmin")},
    **{name: f"{name}(x[i] > 0 for i in I), or {name}(x > 0)" for name in ("all", "any")},
    **{name: f"{name}(x > 0, y > 0)" for name in ("iff", "implies")},
    **{name: f"{name}(I)" for name in ("eye", "len", "ones", "zeros")},
    "cast": "cast(I, i)",
    "delta": "delta(i, j)",
    "matrix_power": "matrix_power(M, 3)",
    "norm": "norm(x, 1), norm(x, 2) or norm(x, inf)",
    "pi": "pi()",
    "tends": "tends(x, a), or tends([x[k] for k in Nat], a)",
}
BUILT_IN = sorted(_USAGE, key=str.lower)
_SETS = {
    "range": "range(n) or range(m, n)",
    **{name: f"{name}(I)" for name in ("Real", "Simplex", "Subset")},
    "Map": "Map(S, A)",
    "Function": "Function(Real, Real)",
}
_INSTEAD = {
    "ceil": "declare k in Nat with x <= k < x + 1, and write k",
    "floor": "declare k in Nat with k <= x < k + 1, and write k",
    "sup": "write max(...) if it is attained, or a bound such as all(x[k] <= c for k in Nat)",
    "inf": "write min(...) if it is attained, or a bound such as all(x[k] >= c for k in Nat)",
    "einsum": "write the sum out, as in sum(A[i, j]*x[j] for j in J)",
    "det": "for a determinant that is not 0, write invertible(M)",
    "rank": "for independent columns, write all(w == 0 for w in Real(J) if M @ w == 0)",
}


def call(reading: "Reading", name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Term:
    match arguments, keywords:
        case _, [] if name in reading.words.functions:
            return reading.words.applied(name, list(map(reading.number, arguments)))
        case [ast.GeneratorExp() | ast.ListComp() as loop], [] if name in loops.WORDS:
            return loops.comprehension(reading, name, loop)
        case [array], [] | [ast.keyword("axis")] if name in _REDUCTIONS:
            return _reduction(reading, name, replace(reading, is_reduced=True).number(array), keywords)
        case _, [] if name in FUNCTIONS and len(arguments) in FUNCTIONS[name][0]:
            return FUNCTIONS[name][1](*map(reading.number, arguments))
        case _, [] if (special := _special(reading, name, arguments)) is not None:
            return special
    raise Misfit(_misuse(reading, name))


def _misuse(reading: "Reading", name: str) -> str:
    if reading.knows(name):
        return f"calls {name}, which is no function; index with {name}[i], and multiply with *"
    if name in _USAGE:
        return f"is not how {name} is used; write {_USAGE[name]}"
    if name in _SETS:
        return f"is not how {name} is used; write {_SETS[name]}, and only after in"
    if name in _INSTEAD:
        return f"calls {name}, which the language lacks; {_INSTEAD[name]}"
    return (
        f"calls an unknown function. Define it with let, or declare {name} in Function(Real, Real); "
        f"the functions are {', '.join(BUILT_IN)}"
    )


def _reduction(reading: "Reading", name: str, array: Term, keywords: list[ast.keyword]) -> Term:
    if not axes_of(array):
        raise Misfit(f"needs a generator, as in {name}(x[i] for i in I), or a declared array")
    axis = reading.source.of(keywords[0].value) if keywords else None
    if axis is not None and not axis.removeprefix("-").isdecimal():
        raise Misfit("needs a whole number as its axis")
    return arrays.reduced(_REDUCTIONS[name], array, None if axis is None else int(axis))


def _special(reading: "Reading", name: str, arguments: list[ast.expr]) -> Term | None:
    """The functions with an argument that is not a number."""
    match name, arguments:
        case "norm", [array]:
            return norm(reading.number(array), "2")
        case "norm", [array, order] if reading.source.of(order) in ("1", "2", "inf"):
            return norm(reading.number(array), reading.source.of(order))
        case "all" | "any", [ast.Compare(_, [_], _) as test]:
            return _over_entries(name, reading.formula(test))
        case "delta", [i, j]:
            a, b = reading.value(i), reading.value(j)
            if "member" not in (a[0], b[0]):
                raise Misfit("is not defined: delta compares two indices of one finite set")
            return ("delta", *formulas.together(reading.words, a, b)[1:])
        case "len", [tree]:
            members = sets.members(reading, tree)
            return ("len", members.within) if members.is_whole else loops.size(members)
        case "eye", [tree]:
            binders = arrays.hidden([sets.whole_set(reading, tree)] * 2, [])
            return quantified(binders, ("delta", *((index, 0) for index, _ in binders)), "array")
        case "ones" | "zeros", [_, *_]:
            binders = arrays.hidden([sets.whole_set(reading, tree) for tree in arguments], [])
            return quantified(binders, UNIT if name == "ones" else ZERO, "array")
        case "cast", [tree, element]:
            within = sets.whole_set(reading, tree)
            return elements.as_value(reading.index(element, within), within)
        case "argmax" | "argmin", [array] if len(axes_of(vector := reading.number(array))) == 1:
            return loops.maximizer(name, *revealed(vector)[1:])
    return None


def _over_entries(word: str, test: Term) -> Term | None:
    """As numpy's `all(x > 0)` and `any(x != y)`. The indices come into view, so that the text says which."""
    if not formulas.compares_arrays(test):
        return None
    denied = test[0] == "not"
    test, binders = test[1] if denied else test, []
    while test[0] not in RELATIONS:
        binders.append((test := revealed(test))[1:3])
        test = test[3]
    return quantified(binders, ("!=", *test[1:]) if denied else test, word)
