"""Models in JSON and npz files, and answers in JSON, CSV and npy files."""

from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from verify.files import at_file, read_array, read_json, read_record, read_rows, read_text
from verify.files.cells import is_counter
from verify.files.headings import Headed, located
from verify.files.notation import is_number
from verify.files.text import FileName
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model, flag
from verify.mdp.tables import from_tables

_LAYOUT = ("states", "actions", "available", "start")


def read_model(
    path: FileName,
    optional: Iterable[str] = ("discount",),
    *,
    normalize: bool = False,
    minimize: bool = False,
    needs_rewards: bool = True,
) -> tuple[Model, dict[str, Any]]:
    """The model in a JSON or npz file, and those of the `optional` fields that the file has."""
    with at_file(path):
        fields = read_record(path, ("P", "R") if needs_rewards else ("P",), ("R", *_LAYOUT, *optional))
        layout = {name: fields.pop(name, None) for name in _LAYOUT}
        P, R, minimize = fields.pop("P"), fields.pop("R", None), minimize or flag(fields, "minimize")
        return from_tables(P, R, normalize=normalize, minimize=minimize, **layout), fields


def read_answer(path: FileName, model: Model, name: str) -> Any:
    """An array, or a JSON object by state. A policy may name its actions, and a table have headings."""
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        return read_array(path)
    source = "" if suffix == ".json" else read_text(path)
    if suffix == ".json" or source.lstrip().startswith("["):
        return _read_json_answer(path, model, name)
    if not (model.state_names or model.action_names or (model.choice_names and name == "policy")):
        return read_array(path)
    rows = [[cell for cell in cells if cell] for _, cells in read_rows(source)]
    words = _actions_by_name(rows, model) if name == "policy" else None
    cells = words or read_array(path)
    # As in JSON, a number is a position, even where actions are named by numbers.
    entries = Numbers.read(cells, name).fractions() if name == "policy" and not words else cells
    return Headed(np.array(entries, dtype=object), *located(cells, rows))


def _read_json_answer(path: FileName, model: Model, name: str) -> Any:
    answer = read_json(path)
    if not isinstance(answer, list | dict):
        raise InputError("expected a JSON array, or an object with an entry for each state")
    # This is how `--json` prints an answer.
    return answer[name] if isinstance(answer, dict) and name in answer.keys() - model.state_names else answer


def _actions_by_name(rows: list[list[str]], model: Model) -> list[list[str]]:
    """The rows of actions, if any is a name, without a header or a column of states."""
    known = {action.casefold() for action in (*model.action_names, *model.choice_names)}
    body = list(dropwhile(lambda row: not (row[-1].casefold() in known or is_number(row[-1])), rows))
    if len(body) == model.shown + 1 and body[0] == ["0"]:
        del body[0]  # pandas heads an unnamed column so
    elif len(body) > 1 and _numbers_stages(body[0], body[1], known):
        del body[0]
    # Names above a row of numbers for each state head columns of probabilities.
    has_header = len(body) > model.shown and len(body[0]) > 1
    cells = {cell.casefold() for row in body[has_header:] for cell in row}
    if all(map(is_number, cells & known)):
        return []
    if len({len(row) for row in body}) > 1:
        raise InputError("the rows of policy differ in length")
    states = {state.casefold() for state in model.state_names}
    firsts = {row[0].casefold() for row in body}
    headed = len(body) == model.shown and len(body[0]) > 1
    headed &= firsts <= states or all(is_number(first) or first not in known for first in firsts)
    headed |= len(body[0]) == model.shown + 1 and is_counter([row[0] for row in body])
    return [row[1:] for row in body] if headed else body


def _numbers_stages(header: list[str], below: list[str], known: set[str]) -> bool:
    """Whether a row is 0, 1, ... above the actions of a row that is labeled with its state."""
    return len(header) == len(below) - 1 and is_counter(header) and known.isdisjoint(header)
