"""Instances of a user's own making: looking inside them, and keeping them safe from the maps."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InputError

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
        else:
            pending += getattr(part, "__dict__", {}).values()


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
