"""The values of a statement's names on one instance, with indexes that find the entries of a relation."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from math import inf, prod
from operator import getitem
from typing import Any, NamedTuple

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.terms import Set
from verify.reductions.unknowns import OPEN, Literal, Truth

Path = tuple[int, ...]


class Piece(NamedTuple):
    """An element of a disjoint union, with the number of the piece that it lies in."""

    number: int
    element: Any


class Undefined(InputError):
    """A term has no value on this instance."""


def label(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


class Data:
    """A named set is a sequence, and may be empty. A subset is a collection of its members.

    Any other array is a dict, whose key is a tuple if there are several axes. Loops may take `steps` in all.
    """

    def __init__(self, values: Mapping[str, Any], steps: float = inf) -> None:
        self.values, self._allowed, self._spent = values, steps, 0
        self.remembered: dict[Hashable, Any] = {}
        self._positions: dict[Set, dict[Hashable, int]] = {}
        self._tables: dict[str, dict[Hashable, Any]] = defaultdict(dict)  # what is worked out about each name

    def extended(self, values: Mapping[str, Any], steps: float = inf) -> "Data":
        """With more names, such as those of a witness. The indexes of these ones are shared."""
        data = Data({**self.values, **values}, steps)
        data._positions = self._positions
        data._tables.update({name: self._tables[name] for name in self.values if name not in values})
        return data

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._spent > self._allowed:
            raise LimitError(f"the condition is past the limit of {self._allowed:,} steps")

    def elements(self, over: Set) -> Sequence[Any]:
        """In the kernel's order."""
        if isinstance(over, str):
            if over not in self.values:
                raise InputError(f"{over} is no finite set of the instance")
            return list(self.values[over])
        if over[0] == "labels":
            return list(map(label, over[1:]))
        if over[0] == "product":
            return list(self.each(over))
        return [Piece(n, x) for n, piece in enumerate(over[1:]) for x in self.elements(piece)]

    def each(self, over: Set) -> Iterator[Any]:
        """The elements, without a list of a product's."""
        return (
            product(*map(self.elements, over[1:])) if over[:1] == ("product",) else iter(self.elements(over))
        )

    def size(self, over: Set) -> int:
        """A product is not listed for this."""
        return prod(map(self.size, over[1:])) if over[:1] == ("product",) else len(self.positions(over))

    def positions(self, over: Set) -> dict[Hashable, int]:
        if over not in self._positions:
            self._positions[over] = {x: n for n, x in enumerate(self.elements(over))}
        return self._positions[over]

    def members(self, name: str) -> dict[Hashable, Truth]:
        """What a subset may hold, each with the condition on which it does."""
        if "members" not in (table := self._tables[name]):
            value = self.values[name]
            pairs = value.items() if isinstance(value, Mapping) else ((x, True) for x in value)
            table["members"] = {
                x: truth if isinstance(truth, Literal) else True for x, truth in pairs if truth
            }
        return table["members"]

    def matches(
        self, name: str, is_subset: bool, fixed: Mapping[Path, Any], sought: Path
    ) -> Collection[Hashable] | None:
        """The `sought` part of each entry (key, value) that has the `fixed` parts, or None if unknown."""
        if (shape := (tuple(fixed), sought)) not in (table := self._tables[name]):
            table[shape] = _indexed(self._entries(name, is_subset), *shape)
        index = table[shape]
        return None if index is None else index.get(tuple(fixed.values()), ())

    def _entries(self, name: str, is_subset: bool) -> Iterator[tuple[Any, Any]]:
        return ((x, 1) for x in self.members(name)) if is_subset else iter(self.values[name].items())


def _indexed(
    entries: Iterator[tuple[Any, Any]], fixed: Sequence[Path], sought: Path
) -> dict[Hashable, set[Hashable]] | None:
    index: dict[Hashable, set[Hashable]] = defaultdict(set)
    for entry in entries:
        if type(entry[1]) in OPEN:
            return None
        try:
            key = tuple([reduce(getitem, path, entry) for path in fixed])
            index[key].add(reduce(getitem, sought, entry))
        except (TypeError, IndexError):  # An element of another piece of a union has other parts.
            continue
    return index
