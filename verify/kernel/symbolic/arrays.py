"""Array notation for terms whose indices are hidden, which is to say that their names start with "_".

The result is for display. It has the tags `matmul`, `transpose`, `spread`, `eye`, `trace` and `reduce`, and
":" for an index that is left out. It means the same as the term under numpy's rules, broadcasting included.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from verify.kernel.symbolic.terms import (
    NAT,
    RELATIONS,
    ZERO,
    Binder,
    Index,
    Substitution,
    Term,
    free_names,
    parts,
    renamed,
    subterms,
    unused_names,
)

ENTRYWISE = (
    *("neg", "abs", "log", "exp", "sqrt", "div", "pow", "xlogy", "quotient"),
    *("add", "mul", "max", "min"),
)
REDUCTIONS = {"sum": "sum", "prod": "prod", "max_over": "max", "min_over": "min"}
COLON = (":", 0)
INNER = "__"  # the stem of the index that `@` sums over
PARTIAL = "_n"  # the stem of the index of a series' partial sums

_ENTRIES = ("var", "map", "inv", "call", "apply")
_CONNECTIVES = ("not", "and", "or", "implies")


class _Indexed(Exception):
    """Array notation cannot say this."""


def in_arrays(term: Term) -> Term:
    """The outermost binders in array notation, or else with the first index in view."""
    if term[0] not in ("all", "array", *REDUCTIONS):
        return term
    axes: list[Binder] = []
    body = term
    while body[0] == term[0] and body[1].startswith("_") and body[1] not in dict(axes):
        if axes and body[1].startswith(INNER):
            break
        axes, body = [*axes, body[1:3]], body[3]
    with suppress(_Indexed):
        if len(axes) == 1 and term[0] == "sum":
            square = [*axes, (next(unused_names({term[1], *free_names(term)})), term[2])]
            return ("trace", _whole(_off_diagonal(body, *dict(square)), square))
    with suppress(_Indexed):
        if axes and (term[0] == "array" or (term[0] == "all" and body[0] in RELATIONS and body[0] != "!=")):
            return _whole(body, axes)
        if axes and term[0] != "all":
            return _along(term, []) if len(axes) == 1 else ("reduce", term[0], _whole(body, axes), None)
    return revealed(term)


def _off_diagonal(entry: Term, row: str, column: str) -> Term:
    """An entry of a matrix, which is this one where the column is the row."""
    move = Substitution(indices={row: (column, 0)})
    if row not in free_names(entry):
        return entry
    if entry[0] in ENTRYWISE:
        return (entry[0], *(_off_diagonal(part, row, column) for part in entry[1:]))
    if entry[0] == "sum" and entry[1].startswith(INNER) and entry[1] != column and entry[3][0] == "mul":
        entry = (*entry[:3], (*entry[3][:-1], move(entry[3][-1])))
    elif entry[0] in (*_ENTRIES, "delta"):
        entry = (*entry[:-1], move(entry)[-1])
    if not {row, column} <= free_names(entry):
        raise _Indexed
    return entry


def revealed(binder: Term) -> Term:
    """A binder whose index has a name like its set's, if it was hidden."""
    tag, name, domain, body = binder
    if not name.startswith("_"):
        return binder
    initial = domain[0].lower() if isinstance(domain, str) else ""
    stem = "k" if domain == NAT else initial if initial.isalpha() else "i"
    spelled = repr(binder)
    shown = next(x for x in chain([stem], unused_names((), stem)) if repr(x) not in spelled)
    return (tag, shown, domain, renamed(body, name, shown))


def entry_by_entry(formula: Term) -> Term:
    """With an index in view in each comparison of arrays. `x if x > 0 else 0` would look entrywise."""
    if formula[0] in _CONNECTIVES:
        return (formula[0], *map(entry_by_entry, formula[1:]))
    return revealed(formula) if formula[0] == "all" else formula


def is_matrix_power(exponent: Term) -> bool:
    """Whether `M**exponent` would be taken for a product of matrices, or for an inverse."""
    return any(x[0] in ("count", "neg") or (x[0] == "num" and x[1] < 0) for x in subterms(exponent))


def is_infinite_sum(limit: Term) -> bool:
    _, n, _, body = limit[1]
    partial = n.startswith(PARTIAL) and body[0] == "series" and body[2:4] == ((None, 0), (n, 0))
    return partial and repr(n) not in repr(body[4])


def _whole(term: Term, axes: Sequence[Binder]) -> Term:
    """An array with exactly these axes."""
    if not dict(axes).keys() <= free_names(term):
        raise _Indexed
    return _broadcast(term, axes)


def _broadcast(term: Term, axes: Sequence[Binder]) -> Term:
    """An array whose axes are the last few of these."""
    free, tag = free_names(term), term[0]
    if not (used := [axis for axis in axes if axis[0] in free]):
        return term
    if used != list(axes[-len(used) :]):
        return ("spread", _broadcast(term, used), tuple(axis in used for axis in axes[axes.index(used[0]) :]))
    if tag == "pow" and len(used) > 1 and is_matrix_power(term[2]):
        raise _Indexed
    if tag in ENTRYWISE or tag in RELATIONS:
        return (tag, *(_broadcast(part, used) for part in term[1:]))
    if tag == "member" and isinstance(term[2][0], tuple) and not term[2][1]:
        return _broadcast(term[2][0], used)
    if tag == "limit":
        if term[1][1] in dict(used):
            raise _Indexed
        sequence = term[1] if is_infinite_sum(term) else revealed(term[1])
        return (tag, (*sequence[:3], _broadcast(sequence[3], used)))
    if tag in REDUCTIONS and term[1].startswith("_"):
        return _along(term, used)
    if tag in ("sum", "series") and dict(used).keys().isdisjoint({term[1], *free_names((*term[:-1], ZERO))}):
        return (*term[:-1], _broadcast(term[-1], used))
    if tag == "delta" and len(used) == 2 and {*term[1:]} == {(name, 0) for name, _ in used}:
        return ("eye", used[0][1])
    return _sliced(term, [name for name, _ in used])


def _along(term: Term, axes: list[Binder]) -> Term:
    """A product of arrays, or a reduction along one axis."""
    tag, name, _, body = term
    own: Binder = term[1:3]
    if name in dict(axes):
        raise _Indexed
    if tag == "sum" and body[0] == "mul" and len(body) == 3 and name.startswith(INNER):
        left, right = ([axis for axis in axes if axis[0] in free_names(side)] for side in body[1:])
        if right + left == axes and len(left) == len(right) == 1:
            return ("transpose", _along(term, axes[::-1]))
        if left + right == axes and len(right) <= 1:
            return ("matmul", _whole(body[1], [*left, own]), _whole(body[2], [own, *right]))
    # The axis goes where the entry with the most of these indices has it, which then needs no transpose.
    names = [*dict(axes), name]
    orders = ([i for _, (i, _) in _slots(x) if i in names] for x in subterms(body) if x[0] in _ENTRIES)
    order = max((x for x in orders if name in x), key=len, default=[name])
    n = min(map(names.index, order[order.index(name) :]))
    return ("reduce", tag, _whole(body, [*axes[:n], own, *axes[n:]]), n if axes else None)


def _slots(entry: Term) -> Iterator[tuple[int, Index]]:
    """The indices of an entry, each with its position."""
    for n, (letter, part) in enumerate(parts(entry), 1):
        if letter == "I" or (letter == "K" and part[0] == "member" and n >= first_index(entry)):
            yield n, part if letter == "I" else part[2]


def _sliced(term: Term, names: list[str]) -> Term:
    """An entry, as the array of the entries along some of its indices. Each stands alone, and once."""
    if term[0] not in _ENTRIES:
        raise _Indexed
    order = {n: index[0] for n, index in _slots(term) if index[0] in names and not index[1]}
    sliced = list(term)
    for n, name in order.items():
        sliced[n] = Substitution(indices={name: COLON})(term[n]) if term[0] in ("call", "apply") else COLON
    if not free_names(tuple(sliced)).isdisjoint(names):
        raise _Indexed
    if list(order.values()) == names:
        return tuple(sliced)
    if len(names) == 2 and list(order.values()) == names[::-1]:
        return ("transpose", tuple(sliced))
    raise _Indexed


def first_index(call: Term) -> int:
    """The position in a call at which its arguments end, and its indices begin."""
    if call[0] != "call":
        return max((n for n, value in enumerate(call[2:], 3) if value[0] != "member"), default=3)
    body, position, first = call[2], 3, 3
    while body[0] in ("lambda", "array"):
        position += 1
        first, body = (position if body[0] == "lambda" else first), body[3]
    return first
