"""The options that settle what a table leaves ambiguous."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verify.kernel.errors import InputError

if TYPE_CHECKING:
    from verify.files.layout import Layout


def _option(values: str, meaning: str) -> Any:
    return typer.Option(metavar=f"[FILE=]{values}", help=meaning, show_default=False)


Header = Annotated[
    list[str] | None, _option("yes|no|LINE", "Whether a table has a header, or on which line.")
]
Index = Annotated[list[str] | None, _option("yes|no", "Whether its first column only labels the rows.")]
Totals = Annotated[list[str] | None, _option("yes|no", "Whether rows labeled Total or Mean are no data.")]
Columns = Annotated[list[str] | None, _option("A,B", "Its columns of data, by name or from number 1.")]
Separator = Annotated[list[str] | None, _option("MARK", "What separates its cells: a mark, tab or space.")]
DecimalMark = Annotated[list[str] | None, _option("MARK", "Its decimal mark: a point or a comma.")]


Options = Mapping[str, Sequence[str] | None]
_OPTIONS = {
    "header": Header,
    "index": Index,
    "totals": Totals,
    "columns": Columns,
    "separator": Separator,
    "decimal": DecimalMark,
}


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer all six options in the place of the command's parameter `table_options`, which receives them."""

    @wraps(command)
    def run(**given: Any) -> None:
        options = {name: given.pop(name) for name in _OPTIONS}
        command(**given, table_options=options)

    parameters = list(signature(command).parameters.values())
    place = list(signature(command).parameters).index("table_options")
    parameters[place : place + 1] = [
        parameters[place].replace(name=name, annotation=kind) for name, kind in _OPTIONS.items()
    ]
    vars(run)["__signature__"] = Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def table_layouts(
    usual: Iterable[Path | None], others: Iterable[Path | None] = (), **options: Sequence[str] | None
) -> dict[Path, "Layout"]:
    """A layout for each table. A value is for the file that it names, or else for each of the usual ones."""
    from verify.files.layout import Layout

    unnamed = list(filter(None, usual))
    settings: dict[Path, dict[str, Any]] = {path: {} for path in [*unnamed, *filter(None, others)]}
    for name, values in options.items():
        # One that names its file goes last, and so overrides one that names none.
        for given in sorted(values or (), key=lambda given: "=" in given[:-1]):
            file, _, value = given.rpartition("=") if "=" in given[:-1] else ("", "", given)
            paths = [p for p in settings if os.path.abspath(p) == os.path.abspath(file)] if file else unnamed
            if not paths:
                raise InputError(f"--{name} {given}: this command reads no table{f' {file}' * bool(file)}")
            for path in paths:
                if name == "header" and re.fullmatch(r"[1-9]\d{0,8}", value):
                    settings[path]["header_line"] = int(value)
                else:
                    settings[path][name] = _parsed(name, value)
    return {path: Layout(str(path), **chosen) for path, chosen in settings.items()}


def _parsed(name: str, value: str) -> Any:
    if name == "columns":
        return [column.strip() for column in value.split(",")]
    if name in ("separator", "decimal"):
        return value
    if value.lower() not in ("yes", "no"):
        raise InputError(f"--{name} takes yes or no, or FILE=yes or FILE=no, and not {value!r}")
    return value.lower() == "yes"


def notes_of(layouts: Mapping[Path, "Layout"]) -> list[str]:
    return list(dict.fromkeys(note for layout in layouts.values() for note in layout.notes))
