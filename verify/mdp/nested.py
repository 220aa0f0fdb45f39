"""Answers that make no array as they are: with tuples for actions, or with rows of unequal length."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.mdp.names import as_name


def with_text_for_tuples(model: Model, policy: Any) -> Any:
    """A tuple that names an action, such as the move (0, 1), is no row of probabilities or of actions."""
    names = {name for name in (*model.action_names, *set(model.choice_names)) if name.endswith(")")}

    def entry(part: Any, levels: int) -> Any:
        return as_name(part) if isinstance(part, tuple) and as_name(part) in names else within(part, levels)

    def within(table: Any, levels: int) -> Any:
        if levels and isinstance(table, Mapping):
            return {key: entry(part, levels - 1) for key, part in table.items()}
        if levels and isinstance(table, list | tuple):
            return [entry(part, levels - 1) for part in table]
        return table

    return within(policy, 2) if names else policy


def mappings_by_stage(table: Any, count: int) -> list[Mapping[Any, Any]]:
    """The table's parts, if they are this many mappings, in a list or with the keys 0, 1, ..."""
    if isinstance(table, Mapping) and len(table) == count:
        table = [table.get(stage, table.get(str(stage))) for stage in range(count)]
    fits = isinstance(table, list | tuple) and len(table) == count
    return list(table) if fits and all(isinstance(part, Mapping) for part in table) else []


def is_ragged(table: Any) -> bool:
    """Whether it lists rows of numbers, which differ in length."""
    if not isinstance(table, list | tuple) or not all(map(_is_row, table)):
        return False
    return len(set(map(len, table))) > 1


def _is_row(row: Any) -> bool:
    return isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1)


def padded(model: Model, rows: Any, width: int, absent: Any, name: str) -> list[list[Any]]:
    """A state's row may end with its last action, or have entries for its available actions alone."""
    if len(rows) != model.shown:
        raise InputError(f"the rows of {name} differ in length")
    table = [[absent] * width for _ in rows]
    for state, row in enumerate(rows):
        own = model.actions[model.offsets[state] : model.offsets[state + 1]].tolist()
        if len(row) != len(own) and not own[-1] < len(row) <= width:
            fault = f"state {model.state_name(state)} has {len(own)} action(s), not {len(row)}"
            raise InputError(f"the rows of {name} differ in length, and {fault}")
        for action, x in zip(own if len(row) == len(own) else range(width), row, strict=False):
            table[state][action] = x
    return table
