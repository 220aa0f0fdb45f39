"""The values of a point as users give them: numbers, arrays, maps, subsets and formulas."""

import inspect
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact
from verify.kernel.symbolic.evaluation import MAX_OPERATIONS, Evaluator
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, Set, free_names
from verify.symbolic.arguments import read_value
from verify.symbolic.inputs import Reader
from verify.symbolic.language.text import Head
from verify.symbolic.points.grounding import Values

Axes = Sequence[Set | None]


def read_point(signature: Signature, given: Mapping[str, tuple[Head, Any]], reader: Reader) -> Values:
    """`given` has each name's key, such as `e[k]`, with its value."""
    entries = _Entries(signature, reader)
    plain = {name: _plain(value) for name, (_, value) in given.items()}
    for name in signature.sets.keys() & plain.keys():
        entries.set_size(name, plain[name])
    arrays = {name: plain[name] for name in signature.axes if name in plain}
    for name in [*arrays, *arrays]:  # A product or a union may need the sizes that later arrays give.
        entries.measure(name, arrays[name], signature.axes[name])
    for name in (x for x in signature.sets if x not in entries.sizes):
        missing = next((x for x, axes in signature.axes.items() if name in axes and x not in given), None)
        advice = "" if missing else f'; give its size, as in "{name}": 3'
        raise InputError(f"the point has no value for {missing or name}{advice}")
    names = (x for x in (*signature.axes, *signature.functions) if x in given)
    return {**entries.sizes, **{name: entries.value(given[name][0], plain[name]) for name in names}}


def _plain(value: Any) -> Any:
    """Arrays of any library as nested lists."""
    if isinstance(value, Numbers):
        return _plain(value.fractions())
    if isinstance(value, np.ndarray):
        return list(map(_plain, value)) if value.ndim else value[()]
    if getattr(value, "is_Matrix", False):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    return value


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_product(domain: Set | None) -> bool:
    return isinstance(domain, tuple) and domain[0] == "product"


class _Entries:
    def __init__(self, signature: Signature, reader: Reader) -> None:
        self.signature, self.reader = signature, reader
        self.sizes: dict[str, int] = {}
        self.labels: dict[str, list[Any]] = {}  # of the named sets that are given as lists
        self._sets = Evaluator(self.sizes)

    def set_size(self, name: str, value: Any) -> None:
        if _is_listed(value):
            self.labels[name] = list(value)
            if len(set(map(repr, value))) < len(value):
                raise InputError(f"{name} lists an element twice")
        self.sizes[name] = capped(len(value) if _is_listed(value) else value, name, 1, MAX_OPERATIONS)

    def measure(self, name: str, value: Any, axes: Axes) -> None:
        """Note the sizes that an array shows."""
        if not axes or not (_is_listed(value) or isinstance(value, Mapping)) or not value:
            return
        if self._is_nested(name, value, axes):
            return self.measure(name, value, [*axes[0][1:], *axes[1:]])  # type: ignore[index]
        self._note(axes[0], len(value))
        return self.measure(
            name, next(iter(value.values())) if isinstance(value, Mapping) else value[0], axes[1:]
        )

    def _is_nested(self, name: str, value: Any, axes: Axes) -> bool:
        """Whether an array over a product has an axis for each factor. A pair as an entry is no axis."""
        inner = value
        for _ in range(len(axes) + _is_product(self.signature.targets.get(name))):
            inner = inner[0] if _is_listed(inner) and inner else None
        return _is_product(axes[0]) and _is_listed(inner)

    def _note(self, axis: Set | None, size: int) -> None:
        if isinstance(axis, str) and axis != NAT and size > 0:
            self.sizes.setdefault(axis, size)
        elif isinstance(axis, tuple) and axis[0] != "labels":
            open_parts = [x for x in axis[1:] if not self.sizes.keys() >= set(free_names(x))]
            if len(open_parts) == 1:
                others = [self._sets.size(x) for x in axis[1:] if x not in open_parts]
                self._note(open_parts[0], size - sum(others) if axis[0] == "union" else size // prod(others))

    def value(self, head: Head, value: Any) -> Any:
        name, signature = head.name, self.signature
        is_text = isinstance(value, str) or hasattr(value, "free_symbols")
        if (
            head.indices
            or head.parameters
            or name in signature.functions
            or (is_text and signature.axes[name])
        ):
            return {"term": self._formula(head, value)}
        return self._array(name, value, signature.axes[name])

    def _formula(self, head: Head, source: Any) -> Any:
        name, space = head.name, self.signature.space(head.name)
        if space[0] == "Function" and not (head.parameters and isinstance(source, str)):
            raise InputError(f'{name} is a function, so give it as text, as in "{name}(x)": "x**2"')
        if _is_listed(source) or isinstance(source, Mapping | AbstractSet) or inspect.isroutine(source):
            raise InputError(f'at gives an entry of {name}, so its value is a formula, such as "1/(k + 1)"')
        if space[0] == "Function" and len(head.parameters) != (n := sum(x[0] == "Real" for x in space[1:])):
            raise InputError(f"{name} takes {n} arguments")
        return read_value(head, source, space, self.reader, {}, "the statement")

    def _array(self, name: str, value: Any, axes: Axes) -> Any:
        target = self.signature.targets.get(name)
        if not axes:
            return self._number(value) if target is None else self._position(name, value, target)
        if target == BOOL and len(axes) == 1 and axes[0] not in (None, NAT):
            return self._subset(name, value, axes[0])
        if isinstance(value, Mapping) and axes[0] not in (None, NAT):
            rows = {self._position(name, key, axes[0]): _plain(row) for key, row in value.items()}
            value = [rows[n] for n in sorted(rows)]
        elif self._is_nested(name, value, axes):
            rows = self._array(name, value, [*(factors := axes[0][1:]), *axes[1:]])  # type: ignore[index]
            return self._flattened(name, rows, factors)
        if not _is_listed(value):
            raise InputError(f"{name} needs an entry for each index in {spell_set(axes[0] or 'use')}")
        return [self._array(name, row, axes[1:]) for row in value]

    def _flattened(self, name: str, rows: Any, factors: Sequence[Set]) -> list[Any]:
        if not factors:
            return [rows]
        if len(rows) != self._sets.size(factors[0]):
            raise InputError(f"{name} needs an entry for each index in {spell_set(factors[0])}")
        return [entry for row in rows for entry in self._flattened(name, row, factors[1:])]

    def _number(self, value: Any) -> Any:
        if _is_listed(value) and len(value) == 1 and hasattr(value[0], "free_symbols"):
            value = value[0]  # a row of a sympy column
        try:
            return exact(value)
        except InputError:
            return {"term": self.reader.term(value)}

    def _subset(self, name: str, value: Any, within: Set) -> list[int]:
        size = self._sets.size(within)
        if isinstance(value, AbstractSet):
            members = {self._position(name, member, within) for member in value}
            return [int(n in members) for n in range(size)]
        is_mask = _is_listed(value) and len(value) == size and all(x in (0, 1) for x in value)
        is_positions = is_mask and all(map(_is_whole, value)) and list(value) == list(range(size))
        if not is_mask or is_positions:
            raise InputError(
                f"{name} is a subset of {spell_set(within)}, so give its members as a set, such as {{0, 2}}, "
                "or True or False for each element"
            )
        return [int(x) for x in value]

    def _position(self, name: str, element: Any, domain: Set) -> int:
        if domain == NAT:
            return capped(element, name, 0, MAX_OPERATIONS)
        found = self._named(element, domain)
        if len(found) == 1:
            return found[0]
        if not found and not self._has_numbers(domain):
            with suppress(InputError):
                return capped(element, name, 0, self._sets.size(domain) - 1)
        size = self._sets.size(domain)
        positions = "" if self._has_numbers(domain) else f", whose positions run from 0 to {size - 1}"
        raise InputError(
            f"{name} has {element!r}, which is no single element of {spell_set(domain)}{positions}"
        )

    def _labels(self, domain: Set) -> list[str]:
        return list(map(str, self.labels.get(domain, ()) if isinstance(domain, str) else domain[1:]))

    def _has_numbers(self, domain: Set) -> bool:
        """Where labels are numbers, a number is a label and no position."""
        if isinstance(domain, str) or domain[0] == "labels":
            return any(label.removeprefix("-").isdecimal() for label in self._labels(domain))
        return domain[0] == "union" and any(map(self._has_numbers, domain[1:]))

    def _named(self, element: Any, domain: Set) -> list[int]:
        """The positions of the elements that have this label, or these parts."""
        if isinstance(domain, str) or domain[0] == "labels":
            text = str(int(element) if domain == BOOL and isinstance(element, bool | np.bool_) else element)
            return [n for n, label in enumerate(self._labels(domain)) if label == text]
        sizes = list(map(self._sets.size, domain[1:]))
        if domain[0] == "union":
            return [
                sum(sizes[:n]) + x for n, piece in enumerate(domain[1:]) for x in self._named(element, piece)
            ]
        if not _is_listed(element) or len(element) != len(sizes):
            return []
        with suppress(InputError):
            parts = (self._position("", *pair) for pair in zip(element, domain[1:], strict=True))
            return [sum(part * prod(sizes[n:]) for n, part in enumerate(parts, 1))]
        return []
