"""What each sympy symbol stands for: its name, its sign, and whether it is a size or a count."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.assumptions import assumptions
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from verify.kernel.errors import InputError
from verify.symbolic.bridge.expressions import BINDERS, IndexSet

if TYPE_CHECKING:
    from verify.symbolic.inputs import Reader

SCALARS = (sympy.Symbol, sympy.Idx)
_SIGNS = {
    "zero": "==",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_MARKS = {"'": "_prime", "*": "_star", "+": "_plus", "-": "_minus", **dict.fromkeys("\\{}^", "")}


def spelled(symbol: Any) -> str:
    return re.sub(r"\W", lambda mark: _MARKS.get(mark[0], "_"), str(getattr(symbol, "name", symbol))) or "x"


def name_of(symbol: Any, reader: "Reader") -> str:
    """Two different symbols never share a name, since that would change the statement."""
    name = spelled(symbol)
    if isinstance(symbol, sympy.MatrixSymbol) and all(
        isinstance(n, IndexSet) or n == 1 for n in symbol.shape
    ):
        symbol = sympy.Symbol(symbol.name)  # Over index sets, it is the plain IndexedBase of its name.
    if reader.symbols.setdefault(name, symbol) != symbol:
        raise InputError(f"two different symbols are both named {name}; check their names and assumptions")
    return name


def outside_names(source: Any) -> set[str]:
    """The names that an expression does not bind."""
    if not isinstance(source, sympy.Basic):
        return set()
    named = {x for x in source.free_symbols if not isinstance(x, sympy.Indexed)} | source.atoms(AppliedUndef)
    return set(map(spelled, named))


def sign_of(symbol: Any) -> str | None:
    """A real's relation to 0. sympy may have used any assumption, so none is dropped."""
    if (symbol.is_complex or symbol.is_extended_real) and not symbol.is_real:
        raise InputError(f"{symbol} may be complex or infinite, but variables are real; declare it real=True")
    kind = "integer" if symbol.is_integer and symbol.is_Symbol else "real"
    known = _facts(symbol, real=True)
    sign = next((sign for sign in _SIGNS if known.get(sign)), None)
    if known != assumptions(sympy.Symbol("x", **{kind: True, sign or kind: True})):
        raise InputError(f"{symbol} has an assumption other than a sign, which cannot be a hypothesis")
    return None if sign is None else _SIGNS[sign]


def fits(index: Any, low: int) -> bool:
    """Whether whatever sympy assumes of an index is true from `low` upward."""
    samples = [sympy.Integer(n) for n in (low, low + 1, max(low, 0), max(low, 4))]
    assumed = index.assumptions0.items() if isinstance(index, sympy.Symbol) else ()
    return all(getattr(sample, f"is_{name}") is truth for name, truth in assumed for sample in samples)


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
        if known == assumptions(sympy.Symbol("n", integer=True, **{sign: True})):
            return least
    raise InputError(f"{symbol} is a step count, so it must be a plain nonnegative integer")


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


def _free_scalars(source: Any, reader: "Reader", fixed: Container[str]) -> set[Any]:
    """Those that neither the scope nor text gives a meaning."""
    labels = {array.label for array in source.atoms(sympy.IndexedBase)}
    scalars = (x for x in source.free_symbols - labels if isinstance(x, SCALARS))
    return {
        x for x in scalars if (name := name_of(x, reader)) not in fixed and name not in reader.words.spaces
    }


def survey(sources: Iterable[tuple[Any, Container[str]]], reader: "Reader") -> list[str]:
    """Decide which symbols are sizes of index sets, and name those that are step counts.

    Each source comes with the names that its scope fixes.
    """
    free: set[Any] = set()
    sizes: set[Any] = set()
    counts: set[Any] = set()
    for source, fixed in (pair for pair in sources if isinstance(pair[0], sympy.Basic)):
        free |= (own := _free_scalars(source, reader, fixed))
        dimensions = {n for x in source.atoms(sympy.MatrixExpr) for n in x.shape if isinstance(n, SCALARS)}
        reader.dimensions |= {name_of(n, reader) for n in dimensions}
        sizes |= dimensions
        subscripts = sympy.Tuple(*(x for entry in source.atoms(sympy.Indexed) for x in entry.indices))
        counts |= {x for x in own & subscripts.free_symbols if x.is_nonnegative}
        ranges = [(x, limit) for x in source.atoms(*BINDERS) for limit in x.limits if len(limit) == 3]
        for binder, (index, low, high) in ranges:
            is_set = low.is_Integer and not _counts_steps(binder, index, {x[0] for _, x in ranges})
            if is_set and (size := sympy.expand(high - low + 1)) in own:
                sizes.add(size)
            else:
                counts |= sympy.Tuple(low, high).free_symbols & own
    sets = {x for x in free if isinstance(x, IndexSet) or spelled(x) in {*reader.dimensions, *reader.sizes}}
    counts |= {x for x in free if spelled(x) in reader.counts}
    counts |= {x for x in free - sizes if x.is_integer and x.is_nonnegative and not x.is_zero}
    for size in sorted(sets | (sizes - counts), key=str):
        require_size(size)
        reader.sizes[spelled(size)] = size
        reader.may_be_empty |= {} if size.is_positive else {spelled(size): size}
    least = {spelled(count): _least_count(count) for count in counts - sets}
    reader.counts |= least
    return sorted(least)


def _counts_steps(binder: Any, index: Any, indices: set[Any]) -> bool:
    """Whether the index is more than a subscript. A product of equal factors is a power."""
    body = sympy.Tuple(binder.function, *(end for limit in binder.limits for end in limit[1:]))
    entries = body.atoms(sympy.Indexed, MatrixElement)
    subscripts = (x for entry in entries for x in entry.indices if not isinstance(x, sympy.Indexed))
    if any(x.has(index) and x != index for x in subscripts):
        return True
    tests = {
        x for x in body.atoms(sympy.Eq, sympy.Ne, sympy.KroneckerDelta) if indices.issuperset(x.args[:2])
    }
    is_power = isinstance(binder, sympy.Product) and not body.has(index)
    return is_power or _occurs(index, body, entries | tests)


def _occurs(symbol: Any, expression: Any, outside: Container[Any]) -> bool:
    if expression in outside:
        return False
    if isinstance(expression, BINDERS):
        return symbol in expression.free_symbols and any(_occurs(symbol, x, outside) for x in expression.args)
    return expression == symbol or any(_occurs(symbol, x, outside) for x in expression.args)


def doubts(hypotheses: Sequence[Any], goal: Any, reader: "Reader") -> Iterator[str]:
    """`Eq(x[k + 1], 2*x[k])` is often meant for every k, and then a witness for one k refutes nothing."""
    sources = [*hypotheses, goal]
    for hypothesis in (x for x in hypotheses if isinstance(x, sympy.Basic)):
        free = _free_scalars(hypothesis, reader, ())
        for use in sorted(hypothesis.atoms(sympy.Indexed, AppliedUndef), key=str):
            loose = sorted(map(str, use.free_symbols & free))
            if loose and any(_has_another_use(source, use) for source in sources):
                yield f"{hypothesis} is about one {loose[0]}; write ForAll if it is about all"


def _has_another_use(source: Any, use: Any) -> bool:
    head = spelled(use.base if isinstance(use, sympy.Indexed) else use)
    if not isinstance(source, sympy.Basic):
        return head in re.findall(r"\w+", str(source))
    others = source.atoms(sympy.Indexed, AppliedUndef)
    is_bound = any(binder.function.has(use) for binder in source.atoms(*BINDERS))
    return is_bound or any(x != use and spelled(getattr(x, "base", x)) == head for x in others)
