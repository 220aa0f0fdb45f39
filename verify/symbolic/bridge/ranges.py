"""sympy's sums, products and limits, and our extremes and quantifiers, as the kernel's binders."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.arrays import PARTIAL
from verify.kernel.symbolic.signatures import is_integer
from verify.kernel.symbolic.terms import NAT, ZERO, Term, free_names, unused_names
from verify.symbolic.bridge.expressions import Exists, ForAll, IndexSet, MaxOver, MinOver, Real
from verify.symbolic.bridge.symbols import SCALARS, fits, name_of, sign_of, spelled

if TYPE_CHECKING:
    from verify.symbolic.bridge.reading import Reading

MAX_UNROLLED = 200

# The tag over an index set, the one for a range that is written out, and the one over step counts.
_TAGS = {
    sympy.Sum: ("sum", "add", "series"),
    sympy.Product: ("prod", "mul", "chain"),
    MaxOver: ("max_over", "max", "greatest"),
    MinOver: ("min_over", "min", "least"),
    ForAll: ("all", "and", "all"),
    Exists: ("any", "or", "any"),
}


class Name(sympy.Symbol):
    """A name that the kernel's term binds, within a sympy expression."""


def _is_whole(index: Any, body: Any) -> bool:
    subscripts = (x for entry in body.atoms(sympy.Indexed, MatrixElement) for x in entry.indices)
    return bool(index.is_integer) or any(x.has(index) for x in subscripts)


def is_sequential(source: Any) -> bool:
    """Whether this is a limit along step counts. One along the reals can fail where that exists."""
    if isinstance(source, sympy.Limit):
        body, k, end = source.args[:3]
        return end is sympy.oo and _is_whole(k, body)
    if not isinstance(source, sympy.Sum | sympy.Product | MaxOver | MinOver):
        return False
    infinite = {(n, end) for limit in source.limits for n, end in enumerate(limit) if end.is_infinite}
    return infinite == {(2, sympy.oo)}


def binder(reading: "Reading", source: Any) -> Term:
    if isinstance(source, sympy.Limit):
        body, k = source.args[:2]
        start = 0 if fits(k, 0) else 1
        name, inner = _entered(reading, k, body, ("index", NAT), sympy.Integer(start))
        return ("limit", ("array", name, NAT, inner.number(body)))
    inward = -1 if isinstance(source, sympy.Sum | sympy.Product) else 1
    return _nested(reading, type(source), source.function, source.limits[::inward])


def bind(reading: "Reading", symbol: Any, body: Any, space: Term, offset: Any = 0) -> tuple[str, "Reading"]:
    """A name for a bound symbol that hides no other, and the reading within its binder."""
    stem = spelled(symbol) if isinstance(symbol, sympy.Dummy) else name_of(symbol, reading.reader)
    others = {spelled(x) for x in body.atoms(*SCALARS, sympy.MatrixSymbol) if symbol not in (x, *x.args)}
    taken = {*reading.scope, *others, *reading.reader.words.definitions, *reading.reader.sizes}
    name = next(unused_names(taken, stem)) if stem in taken else stem
    return name, reading.within(symbol, Name(name) + offset, {name: space})


def _entered(reading: "Reading", index: Any, body: Any, space: Term, low: Any) -> tuple[str, "Reading"]:
    if not fits(index, low if low.is_Integer else 0 if _is_natural(low) else -1):
        raise InputError(f"the assumptions on {index} do not fit its range")
    return bind(reading, index, body, space, low if space[1] == NAT else 0)


def _is_natural(folded: Any) -> bool:
    return all(x.is_nonnegative or isinstance(x, Name) for x in folded.atoms())


def _nested(reading: "Reading", kind: Any, body: Any, limits: Sequence[Any]) -> Term:
    if not limits:
        return reading.formula(body) if kind in (ForAll, Exists) else reading.number(body)
    (index, *ends), rest = limits[0], sympy.Tuple(body, *limits[1:])
    if len(ends) == 1 and isinstance(ends[0], Real) and kind in (ForAll, Exists):
        return _over_space(reading, kind, body, limits)
    if len(ends) != 2 or not all(end.is_Integer or not end.is_number or end is sympy.oo for end in ends):
        raise InputError(f"{index} needs a range between whole numbers")
    if kind not in (sympy.Sum, sympy.Product) and not (
        _is_whole(index, rest) or isinstance(ends[1], IndexSet)
    ):
        raise InputError(
            f"{index} may range over whole numbers or over an interval; declare it integer=True, "
            f"or write ({index}, Real) with a condition"
        )
    low, high = map(reading.folded, ends)
    size = sympy.expand(high - low + 1)
    if low.is_Integer and high.is_Integer:
        return _written_out(reading, kind, body, limits, range(low, high + 1))
    if low.is_Integer and isinstance(size, SCALARS) and (length := reading.value(size))[0] == "len":
        require_one_origin(reading, index, rest, size, low)
        name, inner = _entered(reading, index, rest, ("index", length[1]), low)
        return (_TAGS[kind][0], name, length[1], _nested(inner, kind, body, limits[1:]))
    if any(reading.number(x)[0] == "len" for x in sympy.Tuple(low, high).free_symbols):
        raise InputError(f"{index} must range over all of an index set: from 1 to n, or from 0 to n - 1")
    if not all(end is sympy.oo or is_integer(reading.number(end)) for end in (low, high)):
        raise InputError(f"{index} needs a range between whole numbers")
    name, inner = _entered(reading, index, rest, ("index", NAT), low)
    return _over_steps(reading, _TAGS[kind][2], name, size, _nested(inner, kind, body, limits[1:]))


def _written_out(reading: "Reading", kind: Any, body: Any, limits: Sequence[Any], values: range) -> Term:
    index = limits[0][0]
    if not fits(index, values.start):
        raise InputError(f"the assumptions on {index} do not fit its range")
    if not 0 < values.stop - values.start <= MAX_UNROLLED:
        raise LimitError(f"the range of {index} must have from 1 term to the limit of {MAX_UNROLLED}")
    cases = [_nested(reading.within(index, sympy.Integer(n)), kind, body, limits[1:]) for n in values]
    return (_TAGS[kind][1], *cases) if len(cases) > 1 else cases[0]


def require_one_origin(reading: "Reading", index: Any, body: Any, size: Any, low: Any) -> None:
    """An index set forgets where its range starts, which is harmless only if all start alike."""
    if any(index in entry.indices for entry in body.atoms(MatrixElement)):
        if low != 0 and not (low == 1 and isinstance(size, IndexSet)):
            raise InputError(f"a matrix is indexed from 0, so {index} must range from 0 to {size} - 1")
        if not any(index in entry.indices for entry in body.atoms(sympy.Indexed)):
            return
    if reading.reader.ranges.setdefault(spelled(size), low) != low:
        raise InputError(f"the ranges of length {size} must all start at the same index")


def _over_steps(reading: "Reading", tag: str, name: str, size: Any, inside: Term) -> Term:
    """A reversed sum is minus a sum to sympy, and 0 on paper. Here its length is undefined."""
    if tag in ("series", "chain"):
        if size is not sympy.oo:
            return (tag, name, (None, 0), reading.index(size, NAT), inside)
        n = next(unused_names({name, *free_names(inside)}, PARTIAL))
        return ("limit", ("array", n, NAT, (tag, name, (None, 0), (n, 0), inside)))
    inside = inside if tag in ("all", "any") else ("value", inside)
    if size is not sympy.oo:
        within = ("<", ("count", (name, 0)), reading.number(size))
        inside = ({"all": "implies", "any": "and"}.get(tag, "where"), within, inside)
    return (tag, name, NAT, inside) if tag in ("all", "any") else (tag, ("each", name, NAT, inside))


def _over_space(reading: "Reading", kind: Any, body: Any, limits: Sequence[Any]) -> Term:
    """A bound real's sign is a condition on it."""
    symbol, sets = limits[0]
    relation = None if symbol.is_Matrix else sign_of(symbol)
    if symbol.is_integer or (relation and sets.args):
        raise InputError(f"{symbol} ranges over {sets}, which its assumptions do not fit")
    space = ("Real", *(NAT if x is sympy.S.Naturals0 else spelled(x) for x in sets.args))
    label = getattr(symbol, "label", symbol)
    name, inner = bind(reading, label, sympy.Tuple(body, *limits[1:]), space)
    inside = _nested(inner, kind, body, limits[1:])
    if relation is not None:
        inside = ("implies" if kind is ForAll else "and", (relation, ("var", name), ZERO), inside)
    return ("forall" if kind is ForAll else "exists", name, space, inside)
