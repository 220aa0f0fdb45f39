"""Which files in a folder are the submissions."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from verify.kernel.errors import InputError

# Each file is a submission, or each folder inside is one student's, or the whole folder is.
Layout = Literal["files", "students", "student"]

_DEFINES_MAPS = re.compile(
    rb"^(?:def +instance\b|instance *=|\w+ *=.*(?:\bReduction|\.then)\()", re.MULTILINE
)


class HandedIn(NamedTuple):
    """A row's name, and the file to run or why there is none."""

    name: str
    file: str | None
    fault: str = ""


def visible_files(folder: Path) -> list[str]:
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(str(name) for name in names if not any(map(_is_hidden, name.parts)))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__"))


def _is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def handed_in(folder: Path, layout: Layout, excluded: Collection[Path]) -> list[HandedIn]:
    """Every visible file or student gets a row, so that work handed in under another suffix is not lost."""
    if layout not in get_args(Layout):
        raise InputError(f"the layout must be one of {', '.join(get_args(Layout))}")
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = [name for name in visible_files(folder) if (folder / name).resolve() not in excluded]
    if layout == "student":
        return [_of_student(folder, folder.resolve().name, files)]
    if not any(map(_is_python, files)):
        raise InputError(f"{folder}: there are no .py files to grade")
    rows = [HandedIn(name, name if _is_python(name) else None, "not a .py file") for name in files]
    if layout == "files":
        return rows
    students = {
        path.name: list[str]() for path in folder.iterdir() if path.is_dir() and not _is_hidden(path.name)
    }
    for name in files:
        students.get(Path(name).parts[0], []).append(name)
    loose = [row for row in rows if Path(row.name).parts[0] not in students]
    return sorted([*loose, *(_of_student(folder, name, own) for name, own in students.items())])


def _of_student(folder: Path, name: str, files: list[str]) -> HandedIn:
    """The other files may be helpers, tests or a copy of the problems."""
    scripts = list(filter(_is_python, files))
    found = [file for file in scripts if _DEFINES_MAPS.search((folder / file).read_bytes())] or scripts
    if len(found) == 1:
        return HandedIn(name, found[0])
    return HandedIn(
        name, None, f"hand in one .py file that defines the reduction; found {', '.join(found) or 'none'}"
    )
