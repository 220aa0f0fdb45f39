"""Tables whose rows or columns are headed by states or actions, which need not be in the model's order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from verify.kernel.errors import InputError

Names = Sequence[str]


def unframed(table: Any, states: Names, actions: Names, name: str) -> Any:
    """A pandas Series or DataFrame as an array in the model's order. Anything else is left as it is."""
    if not hasattr(table, "iloc"):
        return table
    rows, columns = ([str(heading) for heading in getattr(table, axis, ())] for axis in ("index", "columns"))
    return in_order(np.asarray(table), rows, columns, states, actions, name)


def in_order(table: Any, rows: Names, columns: Names, states: Names, actions: Names, name: str) -> Any:
    """Sort an array by its headings, with states down and actions across if it has both."""
    if _named(rows, actions) and _named(columns, states) and not _named(rows, states):
        table, rows, columns = table.T, columns, rows
    across = actions if _named(columns, actions) and len(table) == (len(states) or len(table)) else states
    for axis, (headings, names) in enumerate([(rows, states), (columns, across)]):
        order = _order(headings, names, f"the {('rows', 'columns')[axis]} of {name}")
        table = table if order is None else table.take(order, axis)
    return table


def _named(headings: Names, names: Names) -> bool:
    return not {name.casefold() for name in names}.isdisjoint(heading.casefold() for heading in headings)


def _order(headings: Names, names: Names, what: str) -> list[int] | None:
    """Where each name is. Headings that count the entries, or that name nothing, leave them as they are."""
    positions = [str(position) for position in range(len(headings))]
    if list(headings) == positions:
        return None
    from_one = [*positions[1:], str(len(headings))]
    for wanted, spell in ((names, str), (names, str.casefold), (positions, str), (from_one, str)):
        places = {spell(heading): place for place, heading in enumerate(headings)}
        if len(places) == len(headings) == len(wanted) and places.keys() == set(map(spell, wanted)):
            return [places[spell(name)] for name in wanted]
    if len(headings) == len(names) and _named(headings, names):
        given = {heading.casefold() for heading in headings}
        missing = next((name for name in names if name.casefold() not in given), names[0])
        raise InputError(f"{what} are headed by names, but {missing!r} is not among them")
    return None
