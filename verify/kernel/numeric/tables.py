"""The data of an instance: set sizes, maps, and dense or sparse arrays of exact numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import capped
from verify.kernel.numeric.bounds import TINY, ULP, Array, Bounds
from verify.kernel.rows import Indices, Rows
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import NAT, Set

MAX_SIZE = 10**7  # of an index set
MAX_SHAPE = 2**62  # so that the flat position of an entry fits in 64 bits


@dataclass(frozen=True, eq=False)
class Fibers:
    """Pairs of a key and a position along one axis, distinct and in order."""

    keys: Indices
    positions: Indices

    @classmethod
    def of(cls, keys: Indices, positions: Indices, size: int) -> "Fibers":
        return cls(*np.divmod(distinct(keys * size + positions), size))


def distinct(keys: Indices) -> Indices:
    ordered = np.sort(keys, kind="stable")  # which is quick on runs that are in order already
    return ordered[np.diff(ordered, prepend=-1) != 0]


def flat(positions: Sequence[Indices], shape: Sequence[int]) -> Indices:
    """Row by row, as in `np.ravel_multi_index`, but also for no axes."""
    key = positions[0] if shape else np.zeros(1, dtype=np.int64)
    for position, size in zip(positions[1:], shape[1:], strict=True):
        key = key * size + position
    return key


class Table:
    """An array of reals. A sparse one has `positions` for each axis, and is 0 elsewhere."""

    def __init__(self, data: Any, name: str, shape: tuple[int, ...]) -> None:
        self.name, self.shape = name, shape
        self.positions: list[Indices] | None = None
        if isinstance(data, Mapping) and "shape" in data and shape:
            _require_shape(name, tuple(data["shape"]), shape)
            axes = zip(data["positions"], shape, strict=True)
            self.positions = [indices(axis, f"the positions of {name}", size) for axis, size in axes]
            if len({len(axis) for axis in self.positions}) > 1:
                raise InputError(f"the positions of {name} differ in length")
            self.keys = flat(self.positions, shape)
            if (np.diff(self.keys) <= 0).any():
                raise InputError(f"{name} must list each entry once, row by row")
            data, shape = data["entries"], self.keys.shape
        self._given = Numbers.read(data, name)
        floats = self._given.floats
        _require_shape(name, floats.shape, shape)
        self.floats, self._floats = floats, floats.ravel()  # each correctly rounded
        self.is_decimal = self._given.is_decimal
        self._asked = 0
        self._fibers: dict[tuple[tuple[int, ...], int], Fibers] = {}

    def entries(self, positions: Sequence[Indices], exactly: bool) -> Bounds:
        return self.at(flat(positions, self.shape), exactly)

    def at(self, places: Indices, exactly: bool) -> Bounds:
        """The entries at these flat positions."""
        if self.positions is None:
            return self._stored(places, exactly)
        if not len(self.keys):
            return Bounds.point(np.zeros(1, dtype=object if exactly else float))
        found = self.keys.searchsorted(places)
        is_stored = self.keys.take(found, mode="clip") == places

        def scattered(entries: Array) -> Array:
            whole = np.zeros(places.shape, dtype=entries.dtype)
            whole[is_stored] = entries
            return whole

        return self._stored(found[is_stored], exactly).mapped(scattered)

    def _stored(self, places: Indices, exactly: bool) -> Bounds:
        self._asked += places.size * exactly
        if exactly and (not self.is_decimal or self._asked >= len(self._floats)):
            return self._exact.mapped(lambda numerators: numerators[places])
        near = self._floats.take(places)
        if exactly:
            return _exactly(Numbers(near))
        if not self.is_decimal:
            return Bounds.point(near).rounded()
        size = abs(near)
        error = size * ULP + np.minimum(size, TINY)  # A float stands for its shortest decimal.
        return Bounds(near - error, near + error)

    @cached_property
    def _exact(self) -> Bounds:
        """Over one denominator, unless that is much longer than each of their own.

        Decimals are kept so once as many entries have been asked for as there are.
        """
        if self._given.is_scaled or self._given.rationals is None:
            return _exactly(Numbers(self._floats) if self.is_decimal else self._given).mapped(np.ravel)
        ratios = [entry.as_integer_ratio() for entry in self._given.rationals.ravel().tolist()]
        longest = max((q.bit_length() for _, q in ratios), default=0)
        try:
            return _exactly(Numbers.of(ratios, 1024 + 4 * longest))
        except LimitError:
            return Bounds.point(np.array([fmpq(*ratio) for ratio in ratios], dtype=object))

    @cached_property
    def whole_reach(self) -> float:
        """The largest size of an entry if all are whole numbers that their floats hold, and else infinity."""
        reach = float(max(-self._floats.min(), self._floats.max()))
        is_whole = self.is_decimal and reach < 1e15 and (np.rint(self._floats) == self._floats).all()
        return reach if is_whole else np.inf

    def fibers(self, known: tuple[int, ...], axis: int) -> Fibers:
        """Where along an axis anything is stored, for each position on the `known` axes."""
        if (known, axis) not in self._fibers:
            positions = self.positions or []
            keys = flat([positions[n] for n in known], [self.shape[n] for n in known])
            self._fibers[known, axis] = Fibers.of(keys, positions[axis], self.shape[axis])
        return self._fibers[known, axis]


def _exactly(numbers: Numbers) -> Bounds:
    return Bounds.point(numbers.numerators, numbers.denominator)


def _require_shape(name: str, found: tuple[int, ...], needed: tuple[int, ...]) -> None:
    if found != needed:
        raise InputError(f"{name} has the shape {found}, but its index sets give it the shape {needed}")


class _Tables(dict[str, Table]):
    def __missing__(self, name: str) -> Table:
        raise InputError(f"{name} has no entries to read; rows of probabilities can only weigh a mean")


def _is_rows(data: object) -> bool:
    return isinstance(data, Rows) or (isinstance(data, Mapping) and "offsets" in data)


class Data:
    """Values for some of the names in a signature. A map's entries are positions, from 0.

    An array given as `Rows` has probabilities along its last axis. Only `backups` can read it.
    """

    def __init__(self, signature: Signature, values: Fields) -> None:
        # A set may be larger than the limit if the data are as large.
        given = (x.to_json() if isinstance(x, Rows) else x for x in values.values())
        most = max([MAX_SIZE, *(len(x["columns"]) for x in given if _is_rows(x))])
        self.sizes = {name: capped(values[name], name, 1, most) for name in signature.sets if name in values}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.rows: dict[str, Rows] = {}
        self._groups: dict[str, Indices | None] = {}
        self.tables = _Tables()
        self.maps: dict[str, Indices] = {}
        for name in (name for name in values if name not in self.sizes):
            if name not in signature.axes:
                raise InputError(f"{name[:40]} is no number, array or index set of the theorem")
            self.shapes[name] = shape = tuple(self.size(axis or NAT) for axis in signature.axes[name])
            if prod(shape) >= MAX_SHAPE:
                raise LimitError(f"{name} is past the limit of 2**62 entries")
            if (target := signature.targets.get(name)) is None and shape and _is_rows(values[name]):
                self.rows[name] = Rows.read(values[name], name, shape[-1])
                _require_shape(name, (len(self.rows[name]), shape[-1]), (prod(shape[:-1]), shape[-1]))
            elif target is None:
                self.tables[name] = Table(values[name], name, shape)
            else:
                count = MAX_SIZE if target == NAT else self.size(target)
                self.maps[name] = indices(values[name], name, count, len(shape))
                _require_shape(name, self.maps[name].shape, shape)

    def groups(self, name: str, count: int) -> Indices | None:
        """Where the run of each value begins, if a map takes each of its `count` values in turn."""
        if name not in self._groups:
            images = self.maps[name]
            offsets = np.concatenate([[0], np.flatnonzero(images[1:] != images[:-1]) + 1, [len(images)]])
            self._groups[name] = offsets if np.array_equal(images[offsets[:-1]], np.arange(count)) else None
        return self._groups[name]

    def size(self, over: Set) -> int:
        if over == NAT:
            raise InputError(
                f"certify needs finite index sets; verify.confirm takes {NAT} and literal indices"
            )
        if isinstance(over, str):
            if over not in self.sizes:
                raise InputError(f"the size of {over} is not given")
            return self.sizes[over]
        if over[0] == "labels":
            return len(over) - 1
        size = (sum if over[0] == "union" else prod)(map(self.size, over[1:]))
        return capped(size, f"the size of {spell_set(over)}", 1, MAX_SIZE)
