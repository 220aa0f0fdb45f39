"""Arrays over disjoint unions, one piece at a time.

On a piece, most of an array's cases are settled before any data is seen. What is left is short, and loops can
follow its guards. That is what makes a sparse array over several unions quick to list.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, permutations
from typing import Any

from verify.kernel.symbolic.notation import IN_SUBSET
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.terms import (
    RELATIONS,
    TRUE,
    UNIT,
    ZERO,
    Binder,
    Index,
    Set,
    Substitution,
    Term,
    applied,
    free_names,
    quantified,
    rebuilt,
)
from verify.reductions.data import Data
from verify.reductions.evaluation import compiled, element, loop
from verify.reductions.loops import Code, Names

_FALSE: Term = ("not", TRUE)

Entries = Callable[[Data], Iterator[tuple[Any, ...]]]


def _parts(union: Set, name: str) -> Iterator[tuple[Term, list[Binder]]]:
    """Each label of a union, and an element `name` of each named set in it."""
    for n, piece in enumerate(union[1:]):
        is_named = isinstance(piece, str)
        for head in [name] if is_named else [("label", piece, k) for k in range(len(piece) - 1)]:
            yield ("member", union, (("inject", union, n, (head, 0)), 0)), [(name, piece)] * is_named


def entries(first: Term, *others: Term) -> Entries:
    """Lists (*indices, *values) wherever the first array is not 0. Each axis is a union of sets and labels.

    The pieces come in order, and so do the elements of a set, unless the other indices determine them.
    """
    listed = list(_listings([], [], list(map(unfolded, (first, *others)))))
    return lambda data: chain.from_iterable(each(data) for each in listed)


def _listings(binders: Sequence[Binder], key: Sequence[Term], arrays: Sequence[Term]) -> Iterator[Entries]:
    """One axis at a time, so that the next starts from what this one has settled."""
    if arrays[0][0] == "array":
        for member, own in _parts(arrays[0][2], f"#{len(key)}"):
            if (first := _settled(applied(arrays[0], [member]))) != ZERO:
                others = [_settled(applied(array, [member])) for array in arrays[1:]]
                yield from _listings([*binders, *own], [*key, member], [first, *others])
    else:
        yield _listing(binders, key, arrays)


def _listing(binders: Sequence[Binder], key: Sequence[Term], terms: Sequence[Term]) -> Entries:
    for name, value in _determined(terms[0], dict(binders)):
        put, rest = Substitution(indices={name: value}), [x for x in binders if x[0] != name]
        return _listing(rest, list(map(put, key)), [_settled(put(term)) for term in terms])
    guard = ("!=", terms[0], ZERO) if terms[0][0] != "member" else TRUE
    loops = [loop(quantified(binders[n:], guard, "any")) for n in range(len(binders))]
    first, *others = map(compiled, terms)
    parts = [*map(_in_union, key), None, *others]

    def listed(data: Data) -> Iterator[tuple[Any, ...]]:
        for names in _nested(loops, data, {}):
            if value := first(data, names):
                yield tuple([value if part is None else part(data, names) for part in parts])

    return listed


def _in_union(member: Term) -> Code:
    """Equal to a Piece, and quicker made."""
    _, _, n, index = member[2][0]
    if isinstance(name := index[0], str) and not index[1]:
        return lambda data, at: (n, at[name])
    code = element(index)
    return lambda data, at: (n, code(data, at))


def _determined(entry: Term, names: Container[str]) -> Iterator[tuple[str, Index]]:
    """The indices that must equal a term for an entry not to be 0, and so need no loop."""
    while entry[0] == "if" and entry[3] == ZERO:
        if entry[1][0] == "==" and entry[1][1][0] == "delta" and entry[1][2] == UNIT:
            for (name, _), value in permutations(entry[1][1][1:]):
                if name in names and name not in free_names(("count", value)):
                    yield name, value
        entry = entry[2]


def _nested(loops: Sequence[Code], data: Data, names: Names) -> Iterator[Names]:
    if len(loops) < 2:
        return loops[0](data, names) if loops else iter([names])
    return (inner for outer in loops[0](data, names) for inner in _nested(loops[1:], data, outer))


def _settled(term: Term) -> Term:
    """The term without the cases that its indices already decide."""
    match term := rebuilt(term, _settled):
        case ("component", union, n, (("inject", _, m, index), 0)) if n == m:
            return ("member", union[1 + n], index)
        case ("delta", (("inject", _, n, i), 0), (("inject", _, m, j), 0)):
            return _settled(("delta", i, j)) if n == m else ZERO
        case ("delta", (("label", _, n), 0), (("label", _, m), 0)):
            return UNIT if n == m else ZERO
        case ("delta", i, j) if i == j:
            return UNIT
        case ("neg", ("num", number)):
            return ("num", -number)
        case ("sum", name, _, body) if body == ZERO or _is_one_element(name, body):
            return ZERO if body == ZERO else UNIT
        case ("==", ("delta", (("choose", test, inside, (("label", _, 0), 0)), 0), j), one) if (
            inside == j == IN_SUBSET and one == UNIT
        ):
            return tuple(test)
        case (relation, ("num", a), ("num", b)) if relation in RELATIONS:
            return TRUE if (a > b) - (a < b) in RELATIONS[relation] else _FALSE
        case ("if", test, a, b) if test in (TRUE, _FALSE) or a == b:
            return tuple(a if test == TRUE else b)
        case ("choose", test, i, j) if test in (TRUE, _FALSE):
            return ("member", "", i if test == TRUE else j)
    return _settled_logic(term)


def _is_one_element(name: str, body: Term) -> bool:
    return body[0] == "delta" and body[2] == (name, 0) and isinstance(body[1][0], str) and body[1][0] != name


def _settled_logic(formula: Term) -> Term:
    match formula:
        case ("not", inner) if inner == _FALSE:
            return TRUE
        case ("implies", condition, inner):
            return _settled_logic(("or", _settled_logic(("not", condition)), inner))
        case ("and" | "or" as tag, *parts):
            neutral, decisive = (TRUE, _FALSE) if tag == "and" else (_FALSE, TRUE)
            left = [decisive] if decisive in parts else [x for x in parts if x != neutral] or [neutral]
            return (tag, *left) if len(left) > 1 else left[0]
    return formula
