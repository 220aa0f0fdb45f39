"""What each sympy symbol stands for: its name, its sign, and whether it is a size or a count."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.assumptions import assumptions

from verify.kernel.errors import InputError
from verify.symbolic.expressions import Exists, ForAll, IndexSet, MaxOver, MinOver

if TYPE_CHECKING:
    from verify.symbolic.inputs import Reader

_SIGNS = {
    "zero": "==",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_MARKS = {"'": "_prime", "*": "_star", "+": "_plus", "-": "_minus", **dict.fromkeys("\\{}^", "")}


def name_of(symbol: Any, reader: "Reader") -> str:
    """Two different symbols never share a name, since that would change the statement."""
    spelled = str(getattr(symbol, "name", symbol))
    name = re.sub(r"\W", lambda mark: _MARKS.get(mark[0], "_"), spelled) or "x"
    if reader.symbols.setdefault(name, symbol) != symbol:
        raise InputError(f"two different symbols are both named {name}; check their names and assumptions")
    return name


def sign_of(symbol: Any) -> str | None:
    """A real's relation to 0. No other assumption can be a hypothesis, and sympy may have used it."""
    if (symbol.is_complex or symbol.is_extended_real) and not symbol.is_real:
        raise InputError(f"{symbol} may be complex or infinite, but variables are real; declare it real=True")
    known = _facts(symbol, real=True)
    sign = next((sign for sign in _SIGNS if known.get(sign)), None)
    if known != assumptions(sympy.Symbol("x", **{sign or "real": True})):
        raise InputError(f"{symbol} has an assumption other than a sign, which cannot be a hypothesis")
    return None if sign is None else _SIGNS[sign]


def require_size(symbol: Any) -> None:
    if _facts(symbol, integer=True, positive=True) != assumptions(IndexSet("I")):
        raise InputError(f"{symbol} is the size of a range, so it must be a plain positive integer")


def _least_count(symbol: Any) -> int:
    if symbol.is_integer and symbol.is_nonnegative is None:
        raise InputError(
            f"{symbol} counts the terms of a sum, but may be negative; declare it nonnegative=True"
        )
    known = _facts(symbol, integer=True, nonnegative=True)
    for least, sign in enumerate(("nonnegative", "positive")):
        plain = sympy.Symbol("n", integer=True, **{sign: True})
        if known == assumptions(plain) and not isinstance(symbol, IndexSet):
            return least
    raise InputError(f"{symbol} counts the terms of a sum, so it must be a plain nonnegative integer")


def _facts(symbol: Any, **more: bool) -> dict[str, bool]:
    """All that sympy knows of the symbol once it has these assumptions too. Nothing, if it cannot."""
    own = assumptions(symbol)
    has_bounds = isinstance(symbol, sympy.Idx) and symbol.upper is not None
    if has_bounds or any(own.get(name) is False for name in more):
        return {}
    try:
        return dict(assumptions(sympy.Symbol("x", **own | more)))
    except ValueError:
        return {}


def note_sizes(sources: Iterable[Any], reader: "Reader", fixed: Container[str] = ()) -> list[str]:
    """Note each symbol that is an index set's size, and name those that count the terms of a series."""
    sizes, counts = [], set()
    for source in (source for source in sources if isinstance(source, sympy.Basic)):
        scalars = (x for x in source.free_symbols if isinstance(x, sympy.Symbol | sympy.Idx))
        free = {x for x in scalars if name_of(x, reader) not in fixed}
        for body, (index, low, high) in _ranges(source):
            size = sympy.expand(high - low + 1)
            if size in free and (isinstance(size, IndexSet) or not _is_used_as_number(index, body)):
                sizes.append((size, low))
            else:
                counts |= size.free_symbols & free
        counts |= {x for x in free if name_of(x, reader) in reader.counts}
    for size, low in sizes:
        if size not in counts and not size.is_positive:
            reader.may_be_empty[name_of(size, reader)] = size
        if size not in counts and reader.ranges.setdefault(name_of(size, reader), low) != low:
            raise InputError(f"the ranges of length {size} must all start at the same index")
    least = {name_of(count, reader): _least_count(count) for count in counts}
    reader.counts |= least
    return sorted(least)


def _ranges(source: Any) -> Iterator[tuple[Any, Any]]:
    for binder in source.atoms(sympy.Sum, MaxOver, MinOver, ForAll, Exists):
        yield from ((binder.function, limit) for limit in binder.limits if len(limit) == 3)


def _is_used_as_number(index: Any, body: Any) -> bool:
    subscripted = body.atoms(sympy.Indexed, sympy.KroneckerDelta)
    shifted = any(x.has(index) and x != index for entry in body.atoms(sympy.Indexed) for x in entry.indices)
    return shifted or index in body.xreplace({x: sympy.Dummy() for x in subscripted}).free_symbols
