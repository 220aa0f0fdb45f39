"""Actions that are named state by state, as in a DRN file or an `Episodic`."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from verify.files.headings import Headed, Names, are_positions, headed, matched, overlap
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.mdp.names import ACTION_ADVICE, By, as_name, is_numeral, named_by, position


def names_in(model: Model, state: int) -> dict[str, int]:
    """The number of each action that has a name of its own there."""
    choices = slice(model.offsets[state], model.offsets[state + 1])
    names, times = model.choice_names[choices], Counter(model.choice_names[choices])
    return {
        name: a for name, a in zip(names, model.actions[choices].tolist(), strict=True) if times[name] == 1
    }


class OwnLocator:
    """As `Locator`, for keys that come with their states. Numbers are all names or all positions."""

    def __init__(self, model: Model, keys: Iterable[tuple[int, Any]], count: int, what: str, by: By) -> None:
        self._model, self._count, self._names = model, count, cache(partial(names_in, model))
        has_numbers = any(name.lstrip("-")[:1].isdigit() for name in set(model.choice_names))
        keys = list(keys) if has_numbers or by == "name" else []
        digits = [(state, key) for state, key in keys if isinstance(key, str) and key.isdecimal()]
        self._counts_in_text = any(key not in self._names(state) for state, key in digits)
        numbers = [(state, key) for state, key in keys if is_numeral(key)]
        self.named = {} if by == "position" else self._as_names(numbers, what, by)

    def _as_names(self, numbers: list[tuple[int, Any]], what: str, by: By) -> dict[tuple[int, Any], int]:
        model, named = self._model, {}
        for state, key in numbers:
            if (action := named_by(key, self._names(state))) is not None:
                named[state, key] = action
            elif by == "name":
                place = f"in state {model.state_name(state)}"
                raise InputError(f"{what} has {as_name(key)[:40]} {place}, which is not a known name there")
            else:
                return {}
        differing = [place for place, action in named.items() if place[1] != action]
        offered = (key in model.actions[model.offsets[s] : model.offsets[s + 1]] for s, key in differing)
        if differing and not by and all(offered):
            state, key = differing[0]
            raise InputError(
                f"{what} may hold positions or names: in state {model.state_name(state)}, {as_name(key)} is "
                f"the name of one action and the position of another; {ACTION_ADVICE}"
            )
        return named

    def __call__(self, state: int, key: Any, what: str) -> int:
        if is_numeral(key) and (state, key) in self.named:
            return self.named[state, key]
        counts = is_numeral(key) or (self._counts_in_text and isinstance(key, str) and key.isdecimal())
        return position(key, {} if counts else self._names(state), self._count, what)


def in_own_order(model: Model, table: Any, name: str) -> Any:
    """Where headings name the actions, each state's entries in the order of that state's own."""
    if not model.choice_names:
        return table
    states, actions = model.state_names[: model.shown], tuple(set(model.choice_names))

    def names_actions(axis: Names) -> bool:
        fits = len(axis) >= model.action_count and not are_positions(axis)
        return fits and overlap(axis, actions) and set(axis) != set(states)

    def ordered(table: Any, state: int | None = None) -> Any:
        frame = headed(table)
        if names_actions(frame.rows) and not names_actions(frame.columns):
            frame = Headed(frame.entries.T, frame.columns, frame.rows)
        if not names_actions(frame.columns):
            return table
        if frame.entries.ndim == 1:
            return table if state is None else frame.entries[_places(model, state, frame.columns)]
        if len(entries := matched(Headed(frame.entries, frame.rows), states, (), name)) != model.shown:
            return table
        places = [_places(model, state, frame.columns) for state in range(model.shown)]
        return np.take_along_axis(entries, np.array(places), axis=1)

    if isinstance(table, list | tuple):
        return [ordered(part, n if len(table) == model.shown else None) for n, part in enumerate(table)]
    return ordered(table)


def _places(model: Model, state: int, headings: Names) -> list[int]:
    """The column of each action. Columns that name none of the state's keep their order."""
    found: dict[int, int] = {}
    for spell in (str, str.casefold):
        columns = {spell(heading): n for n, heading in enumerate(headings) if n not in found.values()}
        for name, action in names_in(model, state).items():
            if action not in found and spell(name) in columns:
                found[action] = columns.pop(spell(name))
    others = (n for n in range(len(headings)) if n not in found.values())
    return [found[action] if action in found else next(others) for action in range(len(headings))]
