"""Tables whose rows or columns are headed by states or actions, which need not be in the model's order."""

from collections.abc import Mapping
from typing import Any

from verify.files.headings import Headed, Names, are_positions, headed, is_headed, matched, overlap
from verify.kernel.errors import InputError

STATE_WORDS, STAGE_WORDS = ("state", "states"), ("stage", "time", "step", "period", "t")


def unframed(table: Any, states: Names, actions: Names, name: str) -> Any:
    """A headed table, or each in a list, in the model's order, with states down and actions across."""
    if isinstance(table, list | tuple) and any(map(is_headed, table)):
        return [_part(part, states, actions, name) for part in table]
    if not is_headed(table):
        return table
    frame = headed(table)
    if getattr(getattr(table, "index", None), "nlevels", 1) > 1 and not overlap(frame.rows, states):
        raise InputError(f"{name} has an index of several levels; unstack it, so that each state has a row")
    if overlap(frame.rows, actions) and overlap(frame.columns, states) and not overlap(frame.rows, states):
        frame = Headed(frame.entries.T, frame.columns, frame.rows)
    by_action = overlap(frame.columns, actions) and len(frame.entries) == (len(states) or len(frame.entries))
    return matched(frame, states, actions if by_action else states, name)


def _part(part: Any, states: Names, actions: Names, name: str) -> Any:
    """A Series within a list is one state's entry for each action, or a row with an entry for each state."""
    row = headed(part)
    fits = not row.columns and len(row.rows) == len(actions) and overlap(row.rows, actions)
    if fits and (set(row.rows) == set(actions) or not overlap(row.rows, states)):
        return matched(row, actions, (), name)
    return unframed(part, states, actions, name)


def has_states_down(table: Any, states: Names) -> bool:
    """Whether keys or headings show that the first axis runs over the states."""
    frame = headed(table)
    corner = getattr(getattr(table, "index", None), "name", None) or getattr(table, "corner", "")
    down, across = (
        len(axis) == len(states)
        and overlap(axis, states)
        and (not are_positions(axis) or set(axis) == set(states))
        for axis in (frame.rows, frame.columns)
    )
    return isinstance(table, Mapping) or ((down or str(corner).casefold() in STATE_WORDS) and not across)


def own_names(candidates: list[Names], count: int, taken: Names = ()) -> Names | None:
    """The first headings that can serve as the names that a model was not given."""
    fitting = (
        names for names in candidates if len(names) == len(set(names)) == count and not overlap(names, taken)
    )
    return next((names for names in fitting if not are_positions(names)), None)
