"""Models in JSON and npz files, and answers in JSON, CSV and numpy files."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from verify.files import at_file, read_array, read_record
from verify.files.headings import Names, are_positions, overlap
from verify.files.layout import Layout
from verify.files.notation import is_number
from verify.files.tables import INDEX, Table, TableReader
from verify.files.text import FileName
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model, flag
from verify.mdp.headings import STAGE_WORDS, STATE_WORDS
from verify.mdp.tables import from_tables, is_sparse

_LAYOUT = ("states", "actions", "available", "start")


def read_model(
    path: FileName,
    optional: Iterable[str] = ("discount",),
    *,
    normalize: bool = False,
    minimize: bool = False,
    needs_rewards: bool = True,
    start: Any = None,
) -> tuple[Model, dict[str, Any]]:
    """The model in a JSON or npz file, and those of the `optional` fields that the file has."""
    with at_file(path):
        fields = read_record(path, ("P", "R") if needs_rewards else ("P",), ("R", *_LAYOUT, *optional))
        layout = {name: fields.pop(name, None) for name in _LAYOUT}
        layout |= {} if start is None else {"start": start}
        P, R, minimize = fields.pop("P"), fields.pop("R", None), minimize or flag(fields, "minimize")
        return from_tables(P, R, normalize=normalize, minimize=minimize, **layout), fields


def read_answer(path: FileName, model: Model, name: str, horizon: int, layout: Layout | None = None) -> Any:
    """An array, or a JSON object by state. A policy may name its actions, and a table have headings."""
    shapes, actions = _shapes(model, name, horizon), (*model.action_names, *set(model.choice_names))
    words = [action for action in actions if name == "policy" and not is_number(action)]
    reader = TableReader(layout or Layout(), shapes, (*model.state_names, *actions), words)
    answer = read_array(path, reader, spelled=name != "policy")
    if isinstance(answer, Table):
        answer = _by_labels(answer, reader.names)
        if _may_be_pairs(answer, name, shapes) and reader.layout.index is None and not reader.layout.columns:
            raise reader.layout.doubt(INDEX, "index")
        return _policy(answer) if name == "policy" else answer
    if is_sparse(answer):
        if answer.shape not in shapes:
            raise InputError(f"the shape {answer.shape} does not fit {name}")
        return answer.toarray()
    if not isinstance(answer, list | dict | np.ndarray):
        raise InputError("expected a JSON array, or an object with an entry for each state")
    # This is how `--json` prints an answer.
    return answer[name] if isinstance(answer, dict) and name in answer.keys() - model.state_names else answer


def _shapes(model: Model, name: str, horizon: int) -> set[tuple[int, int]]:
    """The shapes that a table of this answer may have, apart from its headings."""
    size, stages = model.shown, horizon + (name == "values") if horizon else 1
    by_action = {(size, model.action_count), (size, len(model.action_names) or model.action_count)}
    if name == "q_values":
        return by_action | {(across, down) for down, across in by_action if model.action_names}
    by_stage = {(size, 1), (1, size), (size, stages), (stages, size)}
    # Values that lack their last stage are refused, and must not make it up with their header.
    return by_stage | ({(horizon or 1, size)} if name == "values" else _shapes(model, "q_values", 0))


def _by_labels(table: Table, names: Names) -> Table:
    """A first column headed `state` or `stage` labels the rows, even where the shape has room for it."""
    if not overlap(table.rows, names):
        table = replace(table, rows=_positions(table.rows) or table.rows)
    first = table.columns[:1] if len(table.columns) > 1 else ()
    if not overlap(first, (*STATE_WORDS, *STAGE_WORDS)) or overlap(first, names):
        return table
    labels = _positions(table.entries[:, 0]) or [label.removesuffix(".0") for label in table.entries[:, 0]]
    if (table.rows and not are_positions(table.rows)) or not (are_positions(labels) or {*labels} <= {*names}):
        return table
    return Table(table.entries[:, 1:], labels, table.columns[1:], corner=first[0])


def _positions(cells: Iterable[str]) -> list[str]:
    """The cells as whole numbers, if they only count the rows. `numpy.savetxt` writes 1 as 1.000e+00."""
    with suppress(ValueError):
        if are_positions(labels := [f"{float(cell):.17g}" for cell in cells]):
            return labels
    return []


def _may_be_pairs(table: Table, name: str, shapes: set[tuple[int, int]]) -> bool:
    """Whether two columns with no headings may as well be a state and its entry, as two stages or actions."""
    size, width = table.entries.shape
    if table.rows or table.columns or size < 2 or width != 2 or not {(size, 1), (size, 2)} <= shapes:
        return False
    first, second = map(_positions, table.entries.T)
    is_one_hot = name == "policy" and sorted(first) == ["0", "1"] and first == second[::-1]
    return bool(first) and not is_one_hot


def _policy(table: Table) -> Table:
    if not all(map(is_number, set(table.entries.flat))):
        return table
    entries = np.array(Numbers.read(table.entries, "policy").fractions(), dtype=object)
    return replace(table, entries=entries)
