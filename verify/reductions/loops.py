"""Loops that skip the elements at which a guard is sure to fail, so that they follow a relation's members.

Skipping only saves time: the loop's body is evaluated in full at each element that is left. One part of the
element is sought at a time, as the HOLE in a pattern whose later parts are ANY.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from verify.kernel.symbolic.notation import IN_SUBSET
from verify.kernel.symbolic.terms import BOOL, UNIT, ZERO, Index, Set, Term, free_names
from verify.reductions.data import Data, Path, Piece, Undefined
from verify.reductions.unknowns import OPEN

Names = dict[str, Any]
Code = Callable[[Data, Names], Any]
# The values of the hole that are left, or None for all of them.
Left = Collection[Hashable] | None

_HOLE, _ANY = object(), object()


class _Partial(tuple[Any, ...]):
    """A tuple, or an element of a union, with parts that are patterns."""


def _unlimited(data: Data, at: Names) -> None:
    return None


@dataclass(frozen=True)
class Guards:
    """Reads the guards of a loop over `name`. `truth` and `element` compile what is fixed while it runs."""

    name: str
    truth: Callable[[Term], Code]
    element: Callable[[Index], Code]
    inner: frozenset[str] = frozenset()

    def loop(self, over: Set, guard: Term, wanted: bool) -> Code:
        """The elements, in order, that include all at which the guard may be as `wanted`."""
        narrowed, name = self._may_be(guard, wanted), self.name
        if over[:1] in (("product",), ("union",)):
            return lambda data, at: _elements(data, over, lambda part: narrowed(data, {**at, name: part}))
        return lambda data, at: _in_order(data, over, narrowed(data, {**at, name: _HOLE}))

    def _is_fixed(self, term: Term) -> bool:
        return free_names(term).isdisjoint({self.name, *self.inner})

    def _may_be(self, formula: Term, wanted: bool) -> Code:
        if self._is_fixed(formula):
            truth = _guarded(self.truth(formula))
            return lambda data, at: () if truth(data, at) is (not wanted) else None
        match formula:
            case ("not", inner):
                return self._may_be(inner, not wanted)
            case ("implies", condition, inner):
                return self._may_be(("or", ("not", condition), inner), wanted)
            case ("and" | "or" as tag, *parts):
                codes = [self._may_be(part, wanted) for part in parts]
                return _each(codes) if (tag == "and") == wanted else _some(codes)
            case ("all" | "any" as tag, name, _, body) if (tag == "any") == wanted and name != self.name:
                return replace(self, inner=self.inner | {name})._may_be(body, wanted)
            case ("==", ("delta", i, j), value) if value == (UNIT if wanted else ZERO):
                return _each([self._equal(i, j), self._equal(j, i)])
            case (">" | "!=", number, value) if wanted and value == ZERO:
                return self._nonzero(number)
        return _unlimited

    def _nonzero(self, number: Term) -> Code:
        match number:
            case ("delta", _, _):
                return self._may_be(("==", number, UNIT), True)
            case ("if", condition, inner, otherwise) if otherwise == ZERO:
                return self._may_be(("and", condition, ("!=", inner, ZERO)), True)
            case ("mul", *factors):
                return _each([self._nonzero(factor) for factor in factors])
            case ("sum", name, over, body):
                return self._may_be(("any", name, over, ("!=", body, ZERO)), True)
        return _unlimited

    def _equal(self, i: Index, j: Index) -> Code:
        if self._is_fixed(("count", i)):  # The other way round says as much, and needs no index.
            return _unlimited
        other = self._pattern(j)
        match i:
            case (("choose", condition, inside, (("label", _, 0), 0)), 0) if inside == j == IN_SUBSET:
                return self._may_be(condition, True)
            case (("map", name, target, first, *rest), 0) if target != BOOL or j == IN_SUBSET:
                key = self._pattern((("tuple", "", first, *rest), 0) if rest else first)
                return lambda data, at: _among(data, name, target, (key(data, at), other(data, at)))
        if j == IN_SUBSET or i == IN_SUBSET:
            return _unlimited
        own = self._pattern(i)
        return lambda data, at: _unified(own(data, at), other(data, at))

    def _pattern(self, index: Index) -> Code:
        if self._is_fixed(("count", index)):
            return _guarded(self.element(index))
        match index:
            case (self.name, 0):
                return lambda data, at: at[self.name]
            case (("tuple", _, *indices), 0):
                parts = list(map(self._pattern, indices))
                return lambda data, at: _Partial([part(data, at) for part in parts])
            case (("inject", _, n, inner), 0):
                part = self._pattern(inner)
                return lambda data, at: _Partial((n, part(data, at)))
            case (("component", over, n, inner), 0):
                whole = self._pattern(inner)
                return lambda data, at: _component(whole(data, at), over[0], n)
        return lambda data, at: _ANY


def _guarded(code: Code) -> Code:
    """A guard that comes earlier may be what keeps a term defined."""

    def value(data: Data, at: Names) -> Any:
        try:
            found = code(data, at)
        except Undefined:
            return _ANY
        return _ANY if type(found) in OPEN else found

    return value


def _component(pattern: Any, tag: str, n: int) -> Any:
    if not isinstance(pattern, tuple):
        return _ANY
    return pattern[n] if tag == "product" else pattern[1] if pattern[0] == n else _ANY


def _each(codes: Sequence[Code]) -> Code:
    useful = [code for code in codes if code is not _unlimited]

    def fewest(data: Data, at: Names) -> Left:
        best = None
        for code in useful:
            if (left := code(data, at)) is not None and (best is None or len(left) < len(best)):
                best = left
            if best is not None and len(best) <= 1:
                break
        return best

    return fewest if len(useful) > 1 else useful[0] if useful else _unlimited


def _some(codes: Sequence[Code]) -> Code:
    def union(data: Data, at: Names) -> Left:
        found: set[Hashable] = set()
        for code in codes:
            if (left := code(data, at)) is None:
                return None
            found.update(left)
        return found

    return union


def _unified(pattern: Any, other: Any) -> Left:
    if pattern is _ANY or other is _ANY or other is _HOLE:
        return None
    if isinstance(pattern, _Partial):
        return next((left for left in map(_unified, pattern, other) if left is not None), None)
    if isinstance(other, _Partial):
        return None
    return (other,) if pattern is _HOLE else None if pattern == other else ()


def _read_parts(pattern: Any, path: Path, fixed: dict[Path, Any], holes: list[Path]) -> None:
    for n, part in enumerate(pattern):
        if part is _HOLE:
            holes.append((*path, n))
        elif type(part) is _Partial:
            _read_parts(part, (*path, n), fixed, holes)
        elif part is not _ANY:
            fixed[*path, n] = part


def _among(data: Data, name: str, target: Set, entry: tuple[Any, Any]) -> Left:
    fixed: dict[Path, Any] = {}
    holes: list[Path] = []
    _read_parts(entry, (), fixed, holes)
    return data.matches(name, target == BOOL, fixed, holes[0]) if holes else None


def _elements(data: Data, over: Set, narrowed: Callable[[Any], Left]) -> Iterable[Any]:
    if over[:1] == ("product",):
        return _tuples(data, over[1:], narrowed, ())
    if over[:1] == ("union",):
        return (x for n, piece in enumerate(over[1:]) for x in _in_piece(data, n, piece, narrowed))
    return _in_order(data, over, narrowed(_HOLE))


def _in_order(data: Data, over: Set, left: Left) -> Iterable[Any]:
    positions = data.positions(over)
    return (
        positions if left is None else sorted(filter(positions.__contains__, left), key=positions.__getitem__)
    )


def _in_piece(data: Data, n: int, piece: Set, narrowed: Callable[[Any], Left]) -> Iterator[Piece]:
    return (Piece(n, x) for x in _elements(data, piece, lambda part: narrowed(_Partial((n, part)))))


def _tuples(
    data: Data, factors: Sequence[Set], narrowed: Callable[[Any], Left], start: tuple[Any, ...]
) -> Iterator[tuple[Any, ...]]:
    first, *rest = factors
    for x in _elements(data, first, lambda part: narrowed(_Partial((*start, part, *[_ANY] * len(rest))))):
        yield from _tuples(data, rest, narrowed, (*start, x)) if rest else [(*start, x)]
