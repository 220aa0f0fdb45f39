"""Instances of a user's own making: looking inside them, and keeping them safe from the maps."""

import copy
import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.episodic import Episodic
from verify.kernel.errors import InputError
from verify.kernel.reduction.question import bits
from verify.reductions.networks import is_network, plain_graph

_ATOMS = frozenset({int, float, bool, str, bytes, range, Fraction, type(None)})


def _parts(value: Any) -> Iterator[Any]:
    """The value and all that it holds, each once, apart from plain numbers and text."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if type(part) in _ATOMS or id(part) in seen or callable(part):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, Mapping):
            pending += [*part.keys(), *part.values()]
        elif isinstance(part, list | tuple | set | frozenset):
            pending += part
        elif not isinstance(part, Episodic):
            pending += getattr(part, "__dict__", {}).values()


def names_in(choices: Iterable[Any]) -> set[Any]:
    """The choices and their parts, such as the vertex in (vertex, color)."""
    names = layer = set(choices)
    while layer := {part for name in layer if isinstance(name, tuple | frozenset) for part in name} - names:
        names |= layer
    return names


def measure(instance: Any, names: Collection[Any] = frozenset(), word: int = 1) -> int:
    """The length of the data. A name or a container counts 1, and a number its words of `word` bits."""
    size, pending, seen = 0, [instance], dict[int, Any]()
    while pending:
        part = pending.pop()
        size += 1
        if names and _is_among(part, names):
            continue
        if isinstance(part, (tuple, frozenset)):
            pending += part
        elif isinstance(part, (int, Fraction)):
            size += (bits(part) - 1) // word
        elif isinstance(part, str | bytes | range):
            size += len(part) // word
        elif id(part) not in seen:  # What can change can also hold itself.
            seen[id(part)] = part
            pending += _members(part)
    return size


def _is_among(part: Any, names: Collection[Any]) -> bool:
    try:
        return not isinstance(part, set) and part in names
    except TypeError:
        return False


def _members(part: Any) -> Iterable[Any]:
    if is_network(part):
        return plain_graph(part) or ()
    if isinstance(part, Mapping):
        return [*part.keys(), *part.values()]
    if isinstance(part, Episodic):  # It also holds the same outcomes as the kernel's arrays.
        return [getattr(part, field.name) for field in fields(part)]
    if isinstance(part, np.ndarray):
        return part.ravel().tolist()
    if isinstance(part, Collection):
        return part
    return () if callable(part) else getattr(part, "__dict__", {}).values()


def spelling(value: Any) -> bytes | None:
    """Bytes that only like values share, or None. Comparing them saves a second reading."""
    try:
        return pickle.dumps(value)
    except Exception:
        return None


def iterator_in(instance: Any) -> Iterator[Any] | None:
    return next((part for part in _parts(instance) if isinstance(part, Iterator)), None)


def require_rereadable(instance: Any) -> None:
    """A generator that `choices` has used up would look empty to `constraints`, and change the answer."""
    if (part := iterator_in(instance)) is not None:
        kind = type(part).__name__
        raise InputError(f"the instance holds a {kind} object, which can be read only once; use a list")


def copier(instance: Any, choices: Sequence[Any]) -> Callable[[], Any]:
    """Gives the instance afresh for each call of a map, which is free to change it."""
    if immutable(instance):
        return lambda: instance
    # A choice that equals only itself must stay itself, or no witness could name it.
    kept = {id(part): part for part in _parts(choices) if type(part).__eq__ is object.__eq__}
    return lambda: copy.deepcopy(instance, dict(kept))


def immutable(instance: Any) -> bool:
    return all(map(_immutable, _parts(instance)))


def _immutable(part: Any) -> bool:
    if is_dataclass(part):
        return bool(part.__dataclass_params__.frozen)  # type: ignore[union-attr]
    return isinstance(part, tuple | frozenset)
