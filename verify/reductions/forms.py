"""Sets, tables and lists as a textbook writes them, read as the values of a statement's names, and back."""

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice, pairwise, product, repeat
from numbers import Integral
from typing import Any

import numpy as np

from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact
from verify.kernel.reduction.boolean import MAX_VARIABLES
from verify.kernel.reduction.question import narrowed
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, Term
from verify.reductions.data import Data
from verify.reductions.networks import is_network, plain_graph
from verify.reductions.problem import ordered, shown, whole
from verify.reductions.statement import ROUTES, Declaration, Statement

Values = dict[str, Any]


class Flaw(InputError):
    """A witness has the right form, and breaks a demand that the form makes: a tour skips a vertex, say."""


def frozen(element: Any) -> Any:
    """JSON has lists where Python has tuples."""
    if type(element) in (int, str):
        return element
    if isinstance(element, list) or type(element) is tuple:
        return tuple(map(frozen, element))
    return frozenset(element) if isinstance(element, set) else element


def listed(data: Any, place: str) -> list[Any]:
    """A set's members are sorted, since its own order changes from one process to the next."""
    if isinstance(data, Set) and not isinstance(data, set | frozenset):  # A view, which may be a mapping too.
        return list(data)
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable) or is_network(data):
        raise InputError(f"{place} must be a set or a list, not {shown(data)}")
    return ordered(data) if isinstance(data, set | frozenset) else list(data)


def fields_of(data: Any, fields: Sequence[str]) -> list[Any]:
    """The parts of a record, a dict or a tuple. One that names them all is read by name."""
    if dataclasses.is_dataclass(data):
        own = {field.name: getattr(data, field.name) for field in dataclasses.fields(data)}
        data = own if own.keys() == set(fields) else tuple(own.values())
    elif set(getattr(data, "_fields", ())) == set(fields):
        data = data._asdict()
    if isinstance(data, Mapping) and data.keys() == set(fields):
        return [data[field] for field in fields]
    if len(fields) == 1:
        return [data]
    if not isinstance(data, tuple | list) or len(data) != len(fields):
        raise InputError(f"expected ({', '.join(fields)}), not {shown(data)}")
    return list(data)


def network_fields(data: Any, statement: Statement) -> Any:
    """The fields of a networkx graph. Where arcs are asked for, an undirected edge runs both ways."""
    parts = data.values() if isinstance(data, Mapping) else data if isinstance(data, tuple | list) else [data]
    if (graph := next(filter(is_network, parts), None)) is None:
        return data
    vertices, edges, *rest = plain_graph(data) or (*plain_graph(graph)[:2], *list(parts)[1:])  # type: ignore[index]
    edges = [edge[:2] for edge in edges]
    if not graph.is_directed() and not any(x.kind == "Edges" for x in statement.instance_parts.values()):
        edges += [edge[::-1] for edge in edges]
    return vertices, edges, *rest


class Reading:
    """Reads one part after another, each against the sets before it."""

    def __init__(self, statement: Statement, values: Values) -> None:
        self.statement, self.values, self._data = statement, values, Data(values)
        self._listings: dict[Hashable, Sequence[Any]] = {}

    def instance(self, data: Any) -> Values:
        parts = self.statement.instance_parts
        fields = zip(parts.items(), fields_of(data, list(parts)), strict=True)
        given = [(field, part, self._rereadable(part, value)) for (field, part), value in fields]
        for field, part, value in given:
            if part.kind == "set":
                self.values[part.name] = tuple(dict.fromkeys(map(frozen, _members(value, field))))
        for field, part, value in given:
            if (over := self.statement.numbering(part)) and over not in self.values:
                keys = map(frozen, value) if isinstance(value, Mapping) else range(len(listed(value, field)))
                self.values[over] = tuple(keys)
        for field, part, value in given:
            if part.kind != "set":
                self.values[part.name] = self.value(part, value, field)
        return self.values

    def _rereadable(self, part: Declaration, value: Any) -> Any:
        """The sets in a set of sets have no positions, so each is its own name."""
        if isinstance(value, set | frozenset) and part.kind == "Subset" and self.statement.numbering(part):
            return {members: members for members in ordered(value)}
        return list(value) if isinstance(value, Iterator) else value

    def value(self, part: Declaration, data: Any, place: str) -> Any:
        space, axes = self.statement.spaces[part.name], self.statement.axes(part.name)
        if part.kind in ("Ordering", *ROUTES):
            return self._route(part.kind, data, axes[0] if part.kind == "Ordering" else axes[0][1], place)
        if part.kind == "Edges":
            return self._edges(data, axes[0], place)
        if part.kind == "Subset":
            rows = self._table(data, axes[:-1], place, lambda x: self._subset(x, axes[-1], place))
            return {_key((*key, x)): True for key, members in rows.items() for x in members}
        table = self._table(data, axes, place, lambda x: self._entry(x, space, place))
        if not axes:
            return table[()]
        return {_key(key): x for key, x in table.items() if x or space[-1] != BOOL}

    def _entry(self, data: Any, space: Term, place: str) -> Any:
        if space[0] == "Real":
            return data if type(data) is int else narrowed(exact(data, f"an entry of {place}"))
        if space[-1] == BOOL and isinstance(data, bool | np.bool_):
            return int(data)
        return self._element(data, space[-1], place)

    def _element(self, data: Any, over: Any, place: str) -> Any:
        if over == NAT:
            if (number := whole(data)) < 0:
                raise InputError(f"{place} has the negative number {shown(number)}")
            return number
        if over[:1] == ("product",):
            if not isinstance(data, tuple | list | np.ndarray) or len(data) != len(over) - 1:
                raise InputError(f"{place} has {shown(data)}, where a tuple in {spell_set(over)} is needed")
            return tuple(map(self._element, data, over[1:], repeat(place)))
        if over not in self._listings:
            self._listings[over] = self._data.elements(over)
        elements, positions = self._listings[over], self._data.positions(over)
        try:
            position = positions.get(data)
        except TypeError:
            position = positions.get(frozen(data))
        # True equals 1, so a mask would pass for the elements 0 and 1.
        if position is None or (isinstance(data, bool | np.bool_) and type(elements[position]) is not bool):
            raise InputError(f"{place} holds {shown(data)}, which is not one of {shown(elements)}")
        return elements[position]

    def _subset(self, data: Any, over: Any, place: str) -> list[Any]:
        return [self._element(x, over, place) for x in listed(data, place)]

    def _edges(self, data: Any, over: Term, place: str) -> dict[Any, bool]:
        edges = [edge if type(edge) is tuple else listed(edge, "an edge") for edge in listed(data, place)]
        pairs = self._subset(edges, over, place)
        for u, v in pairs:
            if u == v:
                raise InputError(f"the edge {shown((u, v))} must join two different vertices")
        return {arc: True for u, v in pairs for arc in ((u, v), (v, u))}

    def _table(
        self, data: Any, axes: Sequence[Any], place: str, entry: Callable[[Any], Any]
    ) -> dict[Any, Any]:
        """Nested dicts or lists, or one dict of tuples. A list is for a set that is 0, 1, 2, ..."""
        if not axes:
            return {(): entry(data)}
        over = axes[0]
        if not isinstance(data, Mapping):
            if isinstance(data, Set) or not _is_numbered(self._data.each(over)):
                elements = list(islice(self._data.each(over), 30))
                raise InputError(f"{place} must be a dict with the keys {shown(elements)}, not {shown(data)}")
            data = dict(enumerate(listed(data, place)))
        elif len(axes) > 1 and any(frozen(key) not in self._data.positions(over) for key in data):
            flat = self._table(data, [("product", *axes)], place, entry)
            return {key: value for (key,), value in flat.items()}
        rows = {self._element(self._spelled(key, over), over, place): row for key, row in data.items()}
        if len(rows) < self._data.size(over):
            absent = next(x for x in self._data.each(over) if x not in rows)
            raise Flaw(f"{place} has no entry for {shown(absent)}")
        nested = ((x, self._table(row, axes[1:], place, entry)) for x, row in rows.items())
        return {(x, *key): value for x, table in nested for key, value in table.items()}

    def _spelled(self, key: Any, over: Any) -> Any:
        """JSON spells a whole number as text where it is a key."""
        is_digits = isinstance(key, str) and key.removeprefix("-").isdecimal() and len(key) < 19
        return (
            int(key) if is_digits and isinstance(over, str) and key not in self._data.positions(over) else key
        )

    def _route(self, kind: str, data: Any, over: str, place: str) -> Any:
        if isinstance(data, Set):
            raise InputError(f"{place} must be a list, in order, not {shown(data)}")
        order, everything = self._subset(data, over, place), self._data.positions(over)
        is_closed, is_partial = kind in ("Tour", "SimpleCycle"), kind.startswith("Simple")
        if is_closed and len(order) > 1 and order[0] == order[-1]:
            order.pop()
        positions = {x: n for n, x in enumerate(order)}
        for n, x in enumerate(order):
            if positions[x] != n:
                raise Flaw(f"{shown(x)} is listed twice")
        for x in () if is_partial else everything:
            if x not in positions:
                raise Flaw(f"{shown(x)} is left out")
        steps = dict.fromkeys(pairwise(order + order[:is_closed]), True)
        if is_partial and not steps:
            raise Flaw("it takes no step")
        return positions if kind == "Ordering" else steps


def _members(data: Any, place: str) -> Iterable[Any]:
    """A count n stands for 0 to n - 1, and a dict for its keys."""
    if isinstance(data, Integral):
        return range(capped(data, place, 0, MAX_VARIABLES))
    return data if isinstance(data, Mapping) else listed(data, place)


def _key(indices: tuple[Any, ...]) -> Any:
    return indices if len(indices) > 1 else indices[0]


def _is_numbered(elements: Iterable[Any]) -> bool:
    return all(type(x) is int and x == n for n, x in enumerate(elements))


def written(statement: Statement, part: Declaration, values: Values, *, as_witness: bool = False) -> Any:
    """A part of an instance, made of tuples where it can be, or a witness as a set, a dict or a list."""
    value, data = values[part.name], Data(values)
    if part.kind == "set":
        return tuple(value)
    space, axes = statement.spaces[part.name], statement.axes(part.name)
    if part.kind == "Ordering":
        return sorted(value, key=value.__getitem__)
    if part.kind in ROUTES:
        return _walked(values[axes[0][1]], dict(iter(value)))
    if part.kind == "Edges":
        position = data.positions(axes[0][1])
        return tuple(dict.fromkeys((u, v) if position[u] <= position[v] else (v, u) for u, v in value))
    if part.kind == "Subset" and len(axes) == 1:
        return frozenset(value) if as_witness else tuple(value)
    if part.kind == "Subset":
        rows: dict[Any, list[Any]] = {_key(key): [] for key in product(*map(data.elements, axes[:-1]))}
        for *key, member in value:
            rows[_key(tuple(key))].append(member)
        value, axes = {key: frozenset(members) for key, members in rows.items()}, axes[:-1]
    elif axes and space[-1] == BOOL:
        value = {
            (key := _key(x)): int(key in data.members(part.name)) for x in product(*map(data.elements, axes))
        }
    return value if as_witness or not axes else _nested(value, list(map(data.elements, axes)), ())


def _nested(table: Mapping[Any, Any], axes: Sequence[Sequence[Any]], start: tuple[Any, ...]) -> Any:
    if len(start) == len(axes):
        return table[_key(start)]
    rows = {x: _nested(table, axes, (*start, x)) for x in axes[len(start)]}
    return tuple(rows.values()) if _is_numbered(axes[len(start)]) else rows


def _walked(vertices: Sequence[Any], following: Mapping[Any, Any]) -> list[Any]:
    """A path from its start, or a cycle from the first of its vertices."""
    reached, left = set(following.values()), [v for v in vertices if v in following] or list(vertices)
    order = [v for v in left if v not in reached][:1] or left[:1]
    while len(order) < len(reached.union(following)):
        order.append(following[order[-1]])
    return order
