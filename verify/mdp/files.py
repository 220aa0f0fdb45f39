"""Models in JSON and npz files, and answers in JSON, CSV and npy files."""

from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path
from typing import Any

from verify.files import at_file, read_array, read_json, read_record, read_rows, read_text
from verify.files.text import FileName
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


def read_answer(path: FileName, model: Model, *, named: bool) -> Any:
    """An array, a JSON object by state or, if `named`, a row or column of the names of actions."""
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        answer = read_json(path)
        if not isinstance(answer, list | dict):
            raise InputError("expected a JSON array, or an object with an entry for each state")
        return answer
    names = {name.casefold() for name in (*model.action_names, *model.choice_names)}
    if named and names and suffix != ".npy":
        rows = [[cell for cell in cells if cell] for _, cells in read_rows(read_text(path))]
        rows = list(dropwhile(lambda row: row[0].casefold() not in names, rows))
        if rows and (len(rows) == 1 or all(len(row) == 1 for row in rows)):
            return [cell for row in rows for cell in row]
    return read_array(path)
