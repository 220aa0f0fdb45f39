"""Where a paper would use matrix notation, and where it would write the indices out."""

from collections.abc import Iterator
from itertools import chain

from verify.kernel.symbolic.arrays import COLON, ENTRYWISE, REDUCTIONS, first_index, in_arrays
from verify.kernel.symbolic.terms import NAT, RELATIONS, UNIT, ZERO, Index, Set, Term, renamed, unused_names


def on_paper(term: Term) -> Term:
    """The outermost binders as vectors and matrices, or else with their indices in view.

    To the tags of `in_arrays` this adds `outer`, `diag` and `constant`.
    """
    if term[0] not in ("all", "array", *REDUCTIONS) or not term[1].startswith("_"):
        return term
    entry = term
    while entry[0] == "array":
        entry = entry[3]
    if entry in (ZERO, UNIT):
        return ("constant", entry, rank(term))
    shown = in_arrays(term)
    is_indexed = (shown[0] == term[0] and not rank(shown)) or shown[0] == "array"
    return (None if is_indexed else _linear(shown)) or with_indices(term)


def with_indices(binder: Term) -> Term:
    """The binder, and those like it directly within, with a name for each hidden index."""
    tag, name, domain, body = binder
    if name.startswith("_"):
        spelled = repr(binder)
        name = next(x for x in index_names(domain, "_prime") if repr(x) not in spelled)
        body = renamed(body, binder[1], name)
    return (tag, name, domain, with_indices(body) if body[0] == tag else body)


def index_names(domain: Set, mark: str) -> Iterator[str]:
    """Names for an index, after its set. The second has a mark."""
    is_named = isinstance(domain, str) and domain[0].isupper()
    stem = "k" if domain == NAT else domain[0].lower() if is_named else "i"
    return chain([stem, stem + mark] if stem != "i" else "ijk", unused_names((), stem))


def indices_of(term: Term) -> list[Index]:
    """Those of an entry of a variable, an inverse or a call."""
    if term[0] in ("call", "apply"):
        return [member[2] for member in term[first_index(term) :]]
    return list(term[3 if term[0] == "map" else 2 :])


def rank(term: Term) -> int:
    """The number of axes of a term in array notation."""
    match term:
        case ("var" | "map" | "inv" | "call" | "apply", *_):
            return indices_of(term).count(COLON)
        case ("transpose" | "eye" | "outer" | "diag", *_):
            return 2
        case ("constant", _, axes):
            return int(axes)
        case ("spread", _, kept):
            return len(kept)
        case ("matmul", left, right):
            return rank(left) + rank(right) - 2
        case ("reduce", _, array, axis):
            return 0 if axis is None else rank(array) - 1
        case ("array", _, _, body):
            return 1 + rank(body)
        case ("limit", (*_, body)) | ("sum" | "series", *_, body):
            return rank(body)
    return max(map(rank, term[1:])) if term[0] in ENTRYWISE else 0


def _linear(term: Term) -> Term | None:
    """The same array without numpy's broadcasting and axes, if linear algebra can say it."""
    match term:
        case ("mul", ("spread", a, (True, False)), b) if rank(b) == 1:
            return _of("outer", a, b)
        case ("mul", ("eye", _), b) if rank(b) == 1:
            return _of("diag", b)
        case ("reduce", "sum", matrix, axis) if axis is not None and rank(matrix) == 2:
            return _of("matmul", ("transpose", matrix) if axis == 0 else matrix, ("constant", UNIT, 1))
        case ("spread" | "reduce", *_):
            return None
        case ("matmul", *sides) if not rank(term) and any(map(_is_slice, sides)):
            return None
        case ("matmul" | "transpose" | "trace" as tag, *parts):
            return _of(tag, *parts)
        case ("limit", (*binder, body)) if rank(body):
            return (inner := _linear(body)) and ("limit", (*binder, inner))
        case ("sum" | "series", *_, body) if rank(body):
            return (inner := _linear(body)) and (*term[:-1], inner)
    if term[0] in ENTRYWISE or term[0] in RELATIONS:
        return _of(*term) if len(set(map(rank, term[1:])) - {0}) <= 1 else None
    return term


def _of(tag: str, *parts: Term) -> Term | None:
    linear = list(map(_linear, parts))
    return None if None in linear else (tag, *linear)


def _is_slice(term: Term) -> bool:
    if term[0] == "matmul":
        return any(map(_is_slice, term[1:]))
    return term[0] in ("var", "inv", "call") and rank(term) < len(indices_of(term))
