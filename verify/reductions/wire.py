"""Python values as JSON, between a submission and its judge. Reading runs none of the sender's code."""

import dataclasses
from collections import namedtuple
from collections.abc import Hashable, Iterable, Mapping, Set
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from verify.episodic import Episodic
from verify.kernel.variance.policy import Policy
from verify.reductions.networks import is_network
from verify.reductions.sat import SAT

PORTABLE = "build it of numbers, text, lists, tuples, sets, dicts, named tuples and dataclasses"

_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


@dataclasses.dataclass(frozen=True)
class Token:
    """Stands for an object that stayed with its sender, such as a vertex of a class of its own."""

    number: int
    text: str = dataclasses.field(compare=False)

    def __repr__(self) -> str:
        return self.text


def _record_key(kind: Any) -> tuple[str, ...] | None:
    """The shape, the name and the fields of a dataclass or a named tuple."""
    name = kind.__name__
    if dataclasses.is_dataclass(kind):
        return ("dataclass", name, *(f.name for f in dataclasses.fields(kind) if f.init))
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return ("namedtuple", name, *kind._fields)
    return None


def _more_than_its_fields(record: Any) -> bool:
    """Whether look-alikes of such records could be equal where the records are not, or the reverse."""
    if not (dataclasses.is_dataclass(record) and isinstance(record, Hashable)):
        return False
    by_identity = type(record).__eq__ is object.__eq__
    return by_identity or any(f.init != f.compare for f in dataclasses.fields(record))


def record_classes(scripts: Iterable[Mapping[str, Any]]) -> list[type]:
    """The dataclasses and named tuples among the names of some scripts."""
    return [x for names in scripts for x in names.values() if isinstance(x, type) and _record_key(x)]


def _network(directed: bool, multiple: bool, attributes: Any, vertices: Any, edges: Any) -> Any:
    """The sender has networkx, and so has this process."""
    graph = getattr(import_module("networkx"), "Multi" * bool(multiple) + "Di" * bool(directed) + "Graph")()
    graph.graph.update(attributes)
    graph.add_nodes_from(vertices)
    graph.add_edges_from(edges)
    return graph


class Wire:
    """One end. A record of one of the `classes` arrives as itself, with its methods. Any other arrives as a
    look-alike with the same fields, and returns as its own class."""

    def __init__(self, classes: Iterable[type] = ()) -> None:
        self._classes: dict[Any, Any] = {_record_key(kind): kind for kind in classes}
        self._numbers: dict[Any, int] = {}
        self._kept: list[Any] = []

    def pack(self, value: Any) -> Any:
        if value is None or type(value) in (bool, float, str) or (type(value) is int and abs(value) < 2**63):
            return value
        if type(value) in (tuple, list):
            return [type(value).__name__, *map(self.pack, value)]
        if isinstance(value, np.generic) and not isinstance(item := value.item(), np.generic):
            return self.pack(item)
        if is_network(value):
            parts = value.graph, list(value.nodes(data=True)), list(value.edges(data=True))
            return ["network", value.is_directed(), value.is_multigraph(), *map(self.pack, parts)]
        if type(value) is int:
            return ["int", hex(value)]
        if isinstance(value, Fraction):
            return ["fraction", hex(value.numerator), hex(value.denominator)]
        if isinstance(value, Token):
            return ["yours", value.number]
        if hasattr(value, "nv") and hasattr(value, "clauses"):  # python-sat's formula
            return self.pack(SAT.read(value))
        if isinstance(model := getattr(value, "episodic", value), Episodic):
            return self.pack(model.to_json())
        if isinstance(value, Policy):
            # Without its updates, a history-dependent policy's memory would pass for a total.
            return f"a {value}" if value.sees == "history" else self.pack(value.rules)
        if key := _record_key(type(value)):
            if key not in self._classes and _more_than_its_fields(value):
                return self._by_reference(value)
            self._classes[key] = type(value)
            return ["record", key, *(self.pack(getattr(value, name)) for name in key[2:])]
        if isinstance(value, Mapping) and not isinstance(value, Set):
            return ["dict", *([self.pack(key), self.pack(entry)] for key, entry in value.items())]
        if isinstance(value, Iterable) and not isinstance(value, str):
            shape = next((name for name, kind in _CONTAINERS.items() if isinstance(value, kind)), "tuple")
            return [shape, *map(self.pack, value)]
        return self._by_reference(value)

    def _by_reference(self, value: Any) -> list[Any]:
        if value not in self._numbers:
            self._numbers[value] = len(self._kept)
            self._kept.append(value)
        return ["mine", self._numbers[value], repr(value)[:100]]

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        if packed[0] == "tuple":  # Most of a graph is these, and most of them hold no others.
            flat = packed[1:]
            return tuple(map(self.unpack, flat) if list in map(type, flat) else flat)
        shape, *parts = packed
        match shape:
            case "network":
                return _network(parts[0], parts[1], *map(self.unpack, parts[2:]))
            case "int":
                return int(parts[0], 16)
            case "fraction":
                return Fraction(int(parts[0], 16), int(parts[1], 16))
            case "mine":
                return Token(int(parts[0]), str(parts[1]))
            case "yours":
                return self._kept[parts[0]]
            case "dict":
                return {self.unpack(key): self.unpack(entry) for key, entry in parts}
            case "record":
                key, values = tuple(parts[0]), map(self.unpack, parts[1:])
                return self._class(key)(**dict(zip(key[2:], values, strict=True)))
        return _CONTAINERS[shape](map(self.unpack, parts))

    def _class(self, key: tuple[str, ...]) -> Any:
        if key not in self._classes:
            shape, name, *fields = key
            self._classes[key] = (
                namedtuple(name, fields)
                if shape == "namedtuple"
                else dataclasses.make_dataclass(name, fields, frozen=True)
            )
        return self._classes[key]
