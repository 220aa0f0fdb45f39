"""Models in JSON and npz files."""

from collections.abc import Iterable
from typing import Any

from verify.files import at_file, read_array, read_record
from verify.files.text import FileName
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


def read_answer(path: FileName, name: str, mdp: Any) -> Any:
    return read_array(path)
