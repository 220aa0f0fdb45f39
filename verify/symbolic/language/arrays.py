"""numpy's operations on the kernel's values. An array is nested `array` binders around its entry."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from verify.kernel.symbolic.arrays import INNER
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import (
    BOOL,
    FORMULAS,
    NAT,
    Binder,
    Index,
    Set,
    Term,
    at,
    free_names,
    quantified,
    space_of,
    unused_names,
)
from verify.symbolic.language.text import Misfit

ANY = ""  # the set of an axis that `None` adds, which broadcasts to any other


def axes_of(value: Term) -> list[Set]:
    return [value[2], *axes_of(value[3])] if value[0] == "array" else []


def entry_of(value: Term) -> Term:
    return entry_of(value[3]) if value[0] == "array" else value


def is_formula(value: Term) -> bool:
    if value[0] in ("call", "lambda", "array"):
        return is_formula(value[2 if value[0] == "call" else 3])
    return value[0] in FORMULAS


def shape(value: Term) -> str:
    """What kind of thing a value is, in words."""
    if value[0] == "array":
        return f"an array of the shape {_axes(value)}"
    return f"an element of {spell_set(value[1])}" if value[0] == "member" else "a number"


def shapes(values: Iterable[Term]) -> str:
    return f"arrays of the shapes {' and '.join(dict.fromkeys(_axes(x) for x in values if axes_of(x)))}"


def _axes(value: Term) -> str:
    return f"({', '.join('1' if axis == ANY else spell_set(axis) for axis in axes_of(value))})"


def require_filled(axes: Sequence[Set]) -> None:
    if ANY in axes:
        raise Misfit("has an axis that None adds, and that no array fills")


def hidden(
    axes: Sequence[Set], values: Iterable[Term], avoid: Iterable[str] = (), stem: str = "_"
) -> list[Binder]:
    """An index for each axis, with a name that none of the values has free."""
    taken = {*avoid, *(name for value in values for name in free_names(value))} if axes else set()
    return list(zip(unused_names(taken, stem), axes, strict=False))


def broadcast(values: Sequence[Term], avoid: Iterable[str] = ()) -> tuple[list[Binder], list[Term]]:
    """The indices of the common shape, and each value's entry at them. Shapes align at their last axis."""
    each = list(map(axes_of, values))
    common: list[Set] = []
    for sets in zip_longest(*map(reversed, each), fillvalue=ANY):
        if len(named := set(sets) - {ANY}) > 1:
            raise Misfit(f"has {shapes(values)}, which do not match")
        common.insert(0, named.pop() if named else ANY)
    binders = hidden(common, values, avoid)
    names = [name for name, _ in binders]
    return binders, [at(x, *names[len(names) - len(axes) :]) for x, axes in zip(values, each, strict=True)]


def entrywise(operation: Callable[..., Term], *values: Term, avoid: Iterable[str] = ()) -> Term:
    binders, entries = broadcast(values, avoid)
    return quantified(binders, operation(*entries), "array")


def sliced(value: Term, indices: Sequence[Index | slice | None]) -> Term:
    """As `value[i, :, None]`."""
    axes, kept, chosen = iter(axes_of(value)), list[Binder](), list[Index]()
    fixed = [("count", index) for index in indices if isinstance(index, tuple)]
    names = unused_names({name for term in (value, *fixed) for name in free_names(term)})
    for index in indices:
        axis = ANY if index is None else next(axes)
        if not isinstance(index, tuple):
            kept.append((next(names), axis))
        if index is not None:
            chosen.append(index if isinstance(index, tuple) else (kept[-1][0], 0))
    return quantified(kept, at(value, *chosen), "array")


def transposed(value: Term) -> Term:
    if len(axes := axes_of(value)) > 2:
        raise Misfit(f"transposes {shape(value)}; write its indices out")
    binders = hidden(axes[::-1], [value])
    return quantified(binders, at(value, *(name for name, _ in reversed(binders))), "array")


def matmul(left: Term, right: Term) -> Term:
    ours, theirs = axes_of(left), axes_of(right)
    if not ours or not theirs:
        raise Misfit(f"applies @ to {shape(left)} and {shape(right)}; declare arrays, as in v in Real(S)")
    if ours[-1] != theirs[0] or len(theirs) > 2 or ours[-1] in (ANY, NAT):
        raise Misfit(f"has arrays of the shapes {_axes(left)} and {_axes(right)}, which @ cannot multiply")
    binders = hidden([*ours[:-1], *theirs[1:]], [left, right])
    [(k, inner)] = hidden(ours[-1:], [left, right], stem=INNER)
    names, split = [name for name, _ in binders], len(ours) - 1
    product = ("mul", at(left, *names[:split], k), at(right, k, *names[split:]))
    return quantified(binders, ("sum", k, inner, product), "array")


def reduced(tag: str, value: Term, axis: int | None) -> Term:
    """The sum, product, maximum or minimum of all the entries, or along one axis."""
    binders = hidden(axes_of(value), [value])
    if axis is not None and not -len(binders) <= axis < len(binders):
        raise Misfit(f"has no axis {axis} in {shape(value)}")
    inner = binders if axis is None else [binders[axis]]
    require_filled([domain for _, domain in inner])
    entry = at(value, *(name for name, _ in binders))
    return quantified([x for x in binders if x not in inner], quantified(inner, entry, tag), "array")


def is_square(value: Term) -> bool:
    return len(axes := axes_of(value)) == 2 and axes[0] == axes[1] != ANY


def square(value: Term) -> Set:
    if not is_square(value):
        raise Misfit(f"needs a square matrix, and not {shape(value)}")
    return value[2]


def in_simplex(value: Term) -> Term:
    """A sequence is in the simplex at each of its step counts."""
    axes = axes_of(value)
    if axes[-1] == NAT:
        raise Misfit("would sum over Nat; write p in Real(Nat), p >= 0 and sum(p[k] for k in Nat) == 1")
    leading = max((n + 1 for n, axis in enumerate(axes) if axis == NAT), default=0)
    binders = hidden(axes[:leading], [value], stem="k")
    return quantified(binders, ("Simplex", at(value, *(name for name, _ in binders))))


def along(value: Term, subscript: Term) -> Term:
    """`v[T]` is `v[T[i]]` for each i, and `P[pi]` is `P[s, pi[s]]` for each s."""
    kind, *sets = space_of(subscript)
    if kind == "Real":
        raise Misfit("has an array of reals as its index; to average, write [p[s] @ P[s] for s in S]")
    if sets[-1] == BOOL:
        raise Misfit("has a subset as its index; write sum(x[i] for i in B)")
    axes, is_simple = axes_of(value), len(sets) == 2
    [(name, _)] = binders = hidden(sets[:1], [value, subscript])
    if is_simple and axes == sets[1:]:
        return quantified(binders, at(value, at(subscript, name)[2]), "array")
    if is_simple and axes[:2] == sets and sets[0] != sets[1]:  # otherwise numpy has another reading
        return quantified(binders, at(value, name, at(subscript, name)[2]), "array")
    raise Misfit(f"has a map as its index in {shape(value)}; write it out, as in [P[s, pi[s]] for s in S]")
