"""Transport problems from files."""

from dataclasses import replace
from itertools import product, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from verify.files import at_file, read_array, read_record, read_rows, read_text
from verify.files.cells import is_counter
from verify.files.headings import Headed, located, overlap
from verify.files.notation import is_number
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.transport.costs import METRICS
from verify.transport import inputs
from verify.transport.problem import Transport

_MASSES = ("weight", "weights", "mass", "probability")


def read_problem(paths: list[Path], *, images: bool, metric: str | None, normalize: bool) -> Transport:
    """One file of `a`, `b` and `cost`, or two of points or images."""
    if len(paths) == 1:
        if images or metric:
            raise InputError("--images and --metric need two files; a single file brings its own cost")
        fields = read_record(paths[0], ["a", "b", "cost"])
        with at_file(paths[0]):
            return Transport(**fields, normalize=normalize)
    if len(paths) != 2:
        raise InputError(f"give one problem file, or two files of points or images, not {len(paths)}")
    if metric is None or metric.lower() not in METRICS:
        raise InputError(f"two files need --metric, which is one of {', '.join(METRICS)}")
    tables = [read_array(path) for path in paths]
    _refuse_numbered_headers(paths, tables)
    first, second = map(_image, paths, tables) if images else _clouds(paths, tables)
    pose = Transport.from_images if images else Transport.from_points
    with at_file(f"{paths[0]} and {paths[1]}"):
        return pose(first, second, metric=metric.lower(), normalize=normalize)


def read_plan(path: Path, transport: Transport) -> Numbers:
    with at_file(path):
        table = read_array(path)
        if any(transport.names) and (lines := _lines(path)):
            headed = Headed(np.array(table, dtype=object), *located(table, lines))
            table = inputs.by_name(headed, *transport.names, "the plan")
        plan = Numbers.read(table, "plan")
        inputs.check_shape(plan.shape, transport.shape)
        return plan


def _lines(path: Path) -> list[list[str]]:
    """The nonempty cells of a delimited file. JSON and npy have none."""
    source = "" if path.suffix.lower() in (".json", ".npy") else read_text(path)
    if not source or source.lstrip().startswith("["):
        return []
    return [[cell for cell in cells if cell] for _, cells in read_rows(source)]


def _refuse_numbered_headers(paths: list[Path], tables: list[Any]) -> None:
    """The header of pandas can look like data, but seldom does the same data begin both files."""

    def suspect(table: Any) -> bool:
        if not (isinstance(table, list) and len(table) > 1 and isinstance(table[0], list)):
            return False
        return is_counter(table[0], [0]) and (len(table[0]) > 1 or all("." in str(row) for row in table[1:]))

    if all(map(suspect, tables)) and all(
        _lines(path)[:1] == t[:1] for path, t in zip(paths, tables, strict=True)
    ):
        raise InputError(
            f"{paths[0]} and {paths[1]}: the first lines are ambiguous, since they may be data or a header "
            "that numbers the columns; delete it if it is a header, or write its 0 as 0.0 if it is data"
        )


def _clouds(paths: list[Path], tables: list[Any]) -> list[Headed]:
    """The points with their labels, and with the nearest headers in which the files share a name."""
    clouds, headers = [], []
    for path, table in zip(paths, tables, strict=True):
        with at_file(path):
            points, lines = inputs.points(table, "points"), _lines(path)
        clouds.append(
            Headed(np.array(table, dtype=object), located(table, lines)[0]) if lines else Headed(points)
        )
        headers.append(_headers(lines, points.shape[1]))
        for name in (name for names in headers[-1][:1] for name in names if name.casefold() in _MASSES):
            raise InputError(
                f"{path}: the column {name!r} would be a coordinate, since points from files weigh the same; "
                "rename it if it is one, or else give weights with Transport.from_points"
            )
    axes = next((pair for pair in product(*headers) if overlap(*pair)), ([], []))
    return [replace(cloud, columns=names) for cloud, names in zip(clouds, axes, strict=True)]


def _headers(lines: list[list[str]], width: int) -> list[list[str]]:
    """The rows above the points that could name their coordinates, nearest first."""
    ends = (cells[-width:] for cells in lines)
    above = list(takewhile(lambda cells: len(cells) < width or not all(map(is_number, cells)), ends))
    return [names for names in reversed(above) if len(set(names)) == width]


def _image(path: Path, table: Any) -> Numbers:
    with at_file(path):
        image = Numbers.read(table, "image", 2)
        for row, column in zip(*(image.floats < 0).nonzero(), strict=True):
            raise InputError(f"image[{row}][{column}] is negative: {brief(image[row, column])}")
        return image
