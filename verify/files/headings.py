"""Tables whose rows and columns are headed by names, in pandas or in a file, and matching those names."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.files.cells import is_counter
from verify.kernel.errors import InputError

Names = Sequence[str]


@dataclass(frozen=True, eq=False)
class Headed:
    """An array, with what stands to the left of its rows and above its columns, if anything does."""

    entries: Any
    rows: Names = ()
    columns: Names = ()


def is_headed(table: Any) -> bool:
    return isinstance(table, Headed) or hasattr(table, "iloc")


def headed(table: Any) -> Headed:
    """A pandas Series or DataFrame with its labels as text. An array or a list has no headings."""
    if isinstance(table, Headed):
        return table
    if not is_headed(table):
        return Headed(table)
    axes = ([str(heading) for heading in getattr(table, axis, ())] for axis in ("index", "columns"))
    return Headed(np.asarray(table), *axes)


def labels_in(index: Any) -> Sequence[object]:
    """Those of a pandas index, or a range if it is the default, which labels nothing."""
    is_default = hasattr(index, "step") and (index.start, index.step) == (0, 1)
    return range(len(index)) if is_default else list(map(_label, index))


def _label(x: object) -> object:
    """A file's headings are text, even where its row labels are the same numbers."""
    if isinstance(x, str):
        return int(x) if x.isdecimal() and len(x) < 20 else x
    is_comparable = isinstance(x, Hashable) and type(x).__name__ != "NAType"
    return x if is_comparable else str(x)


def require_one_order(found: Iterable[tuple[str, str, Sequence[object]]]) -> None:
    """Where entries are matched by position, refuse pandas labels that would match them otherwise.

    Each item has an array's name, what one of its axes runs along, and the `labels_in` that axis.
    """
    places: dict[str, dict[object, int]] = {}
    labeled = [x for x in found if not isinstance(x[2], range)]
    for name, axis, labels in labeled:
        seen, own = places.setdefault(axis, {}), {x: n for n, x in enumerate(labels)}
        is_shuffled = own.keys() == set(range(len(labels))) and any(x != n for x, n in own.items())
        if is_shuffled or any(seen.setdefault(x, n) != n for x, n in own.items()):
            raise InputError(
                f"the labels of {name} are in another order along {axis}; "
                "align the tables, or give them with to_numpy()"
            )
    # Tables may label an axis differently, unless the labels are those of another axis.
    owners: dict[frozenset[object], str] = {}
    for name, axis, labels in labeled:
        other = owners.setdefault(frozenset(labels), axis)
        if other != axis and max(len(places[axis]), len(places[other])) > len(labels):
            raise InputError(
                f"the labels of {name} along {axis} also label {other}; "
                "if no table is transposed, give them with to_numpy()"
            )


def overlap(headings: Names, names: Names) -> bool:
    return not {name.casefold() for name in names}.isdisjoint(heading.casefold() for heading in headings)


def are_positions(headings: Names) -> bool:
    """Whether the headings only number the entries, from 0 or 1 and in any order."""
    return is_counter(sorted(headings, key=lambda heading: (len(heading), heading)))


def order(headings: Names, names: Names, what: str) -> list[int] | None:
    """Where each name is. Headings that count the entries, or that name nothing, leave them as they are."""
    positions = [str(position) for position in range(len(headings))]
    if not headings or list(headings) == list(names):
        return None
    if list(headings) == positions:
        if sorted(names) == sorted(positions):
            raise InputError(
                f"{what} are headed 0, 1, ..., which may be positions or names, since the names are those "
                "numbers in another order; leave the headings out, or list the entries in the names' order"
            )
        return None
    from_one = [*positions[1:], str(len(headings))]
    for wanted, spell in ((names, str), (names, str.casefold), (positions, str), (from_one, str)):
        places = {spell(heading): place for place, heading in enumerate(headings)}
        if len(places) == len(headings) == len(wanted) and places.keys() == set(map(spell, wanted)):
            return [places[spell(name)] for name in wanted]
    if len(headings) == len(names) and overlap(headings, names):
        given = {heading.casefold() for heading in headings}
        missing = next((name for name in names if name.casefold() not in given), None)
        fault = "some of them repeat" if missing is None else f"{missing!r} is not among them"
        raise InputError(f"{what} are headed by names, but {fault}")
    return None


def matched(table: Headed, rows: Names, columns: Names, name: str) -> Any:
    """The entries, with their rows and columns in the order of these names."""
    entries = table.entries
    for axis, (headings, names) in enumerate([(table.rows, rows), (table.columns, columns)]):
        places = order(headings, names, f"the {('rows', 'columns')[axis]} of {name}")
        entries = entries if places is None else entries.take(places, axis)
    return entries
