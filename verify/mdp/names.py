"""States and actions as users give them: by name or by position."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, Literal, TypeVar

import numpy as np

from verify.episodic import spelled_name
from verify.kernel.errors import InputError
from verify.kernel.numbers import integer, nearest_float, text

By = Literal["name", "position"] | None
Place = TypeVar("Place")

ACTION_ADVICE = 'say which with actions_by="name" or "position" (--actions-by)'
_STATE_ADVICE = "give names as text, in quotes"


def read_names(names: Any, count: int, what: str) -> tuple[str, ...]:
    """Names as text. None, or the count itself, stands for no names."""
    if names is None or (isinstance(names, int | np.integer) and names == count):
        return ()
    if isinstance(names, str | Mapping | set) or not hasattr(names, "__len__") or len(names) != count:
        raise InputError(f"{what} must be a list of {count} names, as the model has {count} {what}")
    spelled = tuple(map(as_name, names))
    for name, times in Counter(spelled).most_common(1):
        if times > 1:
            raise InputError(f"{what} has the name {name!r} twice")
    return spelled


def as_name(key: Any) -> str:
    """Like `str`, which refuses very long numbers."""
    return text(key) if type(key) in (int, Fraction) else spelled_name(key)


def position(key: Any, names: Mapping[str, int], count: int, what: str) -> int:
    """The index for a name or a number. A name comes first; `Locator` tells which a number is."""
    if (name := as_name(key)) in names:
        return names[name]
    if names and isinstance(key, tuple):
        raise InputError(f"{what} is {name[:40]}, which is not a known name")
    if isinstance(key, str) and not key.strip()[:1].isdigit():
        loose = [index for name, index in names.items() if name.casefold() == key.strip().casefold()]
        if len(loose) != 1:
            raise InputError(f"{what} is {key[:40]!r}, which is not a known name")
        return loose[0]
    return integer(key, what, 0, count - 1)


def positions(keys: Any, find: Callable[[Any], Place], what: str) -> list[Place]:
    """The index for each key of a mapping. A name and a number may not stand for the same entry."""
    found: dict[Place, Any] = {}
    for key in keys:
        if (index := find(key)) in found:
            raise InputError(f"{what} has two entries for one place: {found[index]!r} and {key!r}")
        found[index] = key
    return list(found)


def is_numeral(key: Any) -> bool:
    """True and False are names, or nothing."""
    return isinstance(key, Real) and not isinstance(key, bool)


def numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def named_by(number: Any, names: Mapping[str, int]) -> int | None:
    """The index of the name that spells this number, as a whole number or as a float."""
    spellings = [as_name(number)]
    if abs(nearest_float(number)) < 2**53:
        spellings += [repr(nearest_float(number)), *([str(int(number))] if number % 1 == 0 else [])]
    return next((names[name] for name in spellings if name in names), None)


def read_by(by: Any) -> By:
    if by not in (None, "name", "position"):
        raise InputError(f'actions_by must be "name" or "position", not {by!r:.40}')
    return by


class Locator:
    """Where names are numbers, the numbers in one answer are all names or all positions.

    If both readings fit and they differ, `by` decides. Without it the keys of a mapping are names, and so is
    text, and anything else is refused.
    """

    def __init__(
        self,
        keys: Iterable[Any],
        names: Sequence[str],
        count: int,
        what: str,
        by: By = None,
        *,
        keyed: bool = False,
        advice: str = _STATE_ADVICE,
    ) -> None:
        self._names, self._count = numbered(names), count
        self.named: dict[Any, int] = {}
        keys = list(keys) if names else []
        digits = {key for key in keys if isinstance(key, str) and key.isdecimal()}
        self._counts_in_text = not digits <= self._names.keys() and all(map(self._is_position, digits))
        numbers: set[Any] = {key for key in keys if is_numeral(key)}
        found = {key: named_by(key, self._names) for key in numbers}
        named = {key: index for key, index in found.items() if index is not None}
        if by == "name" and len(named) < len(numbers):
            stray = next(key for key in numbers if key not in named)
            raise InputError(f"{what} has {as_name(stray)[:40]}, which is not a known name")
        if by == "position" or len(named) < len(numbers):
            return
        differing = [key for key, index in named.items() if key != index]
        if differing and not (by or keyed) and all(map(self._is_position, numbers)):
            key = int(min(differing))
            raise InputError(
                f"{what} may hold positions or names: {key} is the name {names[named[key]]!r}, and also the "
                f"position of {names[key]!r}; {advice}"
            )
        self.named = named

    def _is_position(self, key: Any) -> bool:
        number = float(key) if isinstance(key, str) else key
        return bool(0 <= number < self._count and number % 1 == 0)

    def __call__(self, key: Any, what: str) -> int:
        if is_numeral(key) and key in self.named:
            return self.named[key]
        counts = is_numeral(key) or (self._counts_in_text and isinstance(key, str) and key.isdecimal())
        return position(key, {} if counts else self._names, self._count, what)


def state_at(key: Any, names: Sequence[str], count: int, what: str) -> int:
    return Locator([key], names, count, what)(key, what)
