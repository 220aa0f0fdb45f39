"""Transport problems from files."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from verify.files import at_file, read_array, read_record
from verify.files.cells import is_counter, is_summary
from verify.files.headings import Headed, matched, overlap
from verify.files.layout import Layout
from verify.files.tables import Table, TableReader, are_axes, is_index_name
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.transport.costs import METRICS
from verify.transport import inputs
from verify.transport.problem import Transport

_is_mass = re.compile(r"(.*[ _.])?(weights?|mass(es)?|prob(ability)?|supply|demand)\b.*|w", re.I).fullmatch
_is_label = re.compile(r"labels?|class|cluster|group|category|target|name|key", re.I).fullmatch


def read_problem(
    paths: list[Path], layouts: Mapping[Path, Layout], *, images: bool, metric: str | None, normalize: bool
) -> Transport:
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
    sides: list[Any] = []
    for path in paths:
        with at_file(path):
            sides.append((_image if images else _cloud)(_table(path, layouts[path], images)))
    with at_file(f"{paths[0]} and {paths[1]}"):
        if images:
            return Transport.from_images(*sides, metric=metric.lower(), normalize=normalize)
        first, second = _with_shared_axes(sides, [layouts[path] for path in paths])
        return Transport.from_points(first, second, metric=metric.lower(), normalize=normalize)


@dataclass(frozen=True, eq=False)
class _Printed(Headed):
    """Numbers beside the `cells` that spelled them, whose digits show how they were rounded."""

    cells: Any = None


def read_plan(path: Path, transport: Transport, layout: Layout) -> Headed:
    (sources, targets), (m, n) = transport.names, transport.shape
    with at_file(path):
        table = read_array(path, TableReader(layout, {(m, n)}, (*sources, *targets)), spelled=True)
        if isinstance(table, Table):
            table = inputs.by_name(table, sources, targets, "the plan")
        plan = table if hasattr(table, "tocoo") else Numbers.read(_array(table), "plan")
        inputs.check_shape(plan.shape, transport.shape)
        return _Printed(plan, cells=table)


def _array(content: Any) -> Any:
    if not isinstance(content, list) and not hasattr(content, "shape"):
        raise InputError("expected a JSON array")
    return content


def _table(path: Path, layout: Layout, image: bool) -> Table:
    """No shape is known to tell data from other columns, so any column that looks like none is refused."""
    table = read_array(path, TableReader(layout))
    if not isinstance(table, Table):
        return Table(_array(table))
    for doubt in () if layout.columns else _doubts(table, layout, image):
        option = layout.option("columns", "A,B")
        raise InputError(f"{doubt}; say which columns are meant, by name or number, with {option}")
    return table


def _doubts(table: Table, layout: Layout, image: bool) -> Iterator[str]:
    role = "be pixels" if image else "be a coordinate"
    for names in table.headers:
        for position, name in enumerate(names):
            if not image and _is_mass(name):
                yield f"the column {name!r} would {role}: only Transport.from_points takes weights"
            if position == 0 and layout.index is False:
                continue
            other = is_summary(name) or _is_mass(name) if image else _is_label(name)
            if other or is_index_name(name) or (not name and names is table.columns):
                yield f"the column {name!r} would {role}, but it is ambiguous"
    if image or are_axes(",".join(table.columns)):
        return
    for position, name in enumerate(table.columns or [""]):
        if (position or layout.index is not False) and _looks_like_ids(table, position):
            column = f"the column {name!r}" if name else "the first column of numbers"
            yield f"{column} is ambiguous, since it may be a coordinate or an index"


def _looks_like_ids(table: Table, position: int) -> bool:
    """Whole numbers that count, or a first column of distinct ones before coordinates of another kind."""
    cells, others = table.entries[:, position].tolist(), table.entries[:, 1:]
    if not (others.size and all(re.fullmatch(r"\d{1,19}", cell) for cell in cells)):
        return False
    if position:
        return len(cells) > 2 and is_counter(cells)
    ids, decimals = list(map(int, cells)), ["." in cell for cell in others.flat]
    # A count starts again where tables were stacked, or within each group of an index of two levels.
    counts = len(ids) > 2 and ids[1] > ids[0] and all(b in (a + 1, ids[0]) for a, b in pairwise(ids))
    if len(set(ids)) < len(ids):
        return counts and (bool(table.columns) or all(decimals))
    if table.columns and others.shape[1] > 1:
        return counts or any(decimals) or bool(are_axes(",".join(table.columns[1:])))
    return counts or (len(ids) > 2 and (all if table.columns else any)(decimals))


def _cloud(table: Table) -> Table:
    inputs.points(table.entries, "points")
    return table


def _with_shared_axes(clouds: list[Table], layouts: list[Layout]) -> list[Headed]:
    """The points under the headers in which the files share a name, and not under a title or the units."""
    if not layouts[0].columns and all(map(_is_lone_row, clouds)):
        option = layouts[0].option("columns", "1,2,...")
        raise InputError(
            f"a lone row is ambiguous; put each point on a row, or give {option} if it is one point"
        )
    pairs = [pair for pair in product(*(cloud.headers for cloud in clouds)) if overlap(*pair)]
    pairs.sort(
        key=lambda pair: [name.casefold() for name in pair[0]] == [name.casefold() for name in pair[1]]
    )
    axes = next(iter(pairs), ([], []))
    return [replace(cloud, columns=names) for cloud, names in zip(clouds, axes, strict=True)]


def _is_lone_row(cloud: Table) -> bool:
    """Whether a line of text could be one point, or as many points as it has numbers."""
    is_text = getattr(cloud.entries, "dtype", None) == np.dtype(object)
    return is_text and not cloud.columns and len(cloud.entries) == 1 < cloud.entries.size


def _image(table: Table) -> Numbers:
    image = inputs.frozen(matched(table, (), (), "the image"), "image", 2)
    for row, column in zip(*(image.floats < 0).nonzero(), strict=True):
        raise InputError(f"image[{row}][{column}] is negative: {brief(image[row, column])}")
    return image
