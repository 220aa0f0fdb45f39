"""Transport problems from files."""

from pathlib import Path

from verify.files import at_file, read_array, read_record, read_rows, read_text
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.transport.costs import METRICS
from verify.transport import inputs
from verify.transport.problem import Transport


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
    first, second = (_read_image(path) if images else _read_points(path) for path in paths)
    if not images:
        ours, theirs = _axes(paths[0], first), _axes(paths[1], second)
        if ours and sorted(ours) == sorted(theirs) and len(set(ours)) == len(ours):
            second = second.take((slice(None), [theirs.index(name) for name in ours]))
    pose = Transport.from_images if images else Transport.from_points
    with at_file(f"{paths[0]} and {paths[1]}"):
        return pose(first, second, metric=metric.lower(), normalize=normalize)


def read_plan(path: Path, transport: Transport) -> Numbers:
    with at_file(path):
        plan = Numbers.read(read_array(path), "plan")
        inputs.check_shape(plan.shape, transport.shape)
        return plan


def _read_points(path: Path) -> Numbers:
    with at_file(path):
        return inputs.points(read_array(path), "points")


def _axes(path: Path, points: Numbers) -> list[str]:
    """The names above a table's coordinates, if it has any."""
    if path.suffix.lower() in (".json", ".npy"):
        return []
    dimension = points.shape[1]
    rows = ([cell.lower() for cell in cells if cell][-dimension:] for _, cells in read_rows(read_text(path)))
    headers = (row for row in rows if len(row) == dimension and all(name[0].isalpha() for name in row))
    return next(headers, [])


def _read_image(path: Path) -> Numbers:
    with at_file(path):
        image = Numbers.read(read_array(path), "image", 2)
        for row, column in zip(*(image.floats < 0).nonzero(), strict=True):
            raise InputError(f"image[{row}][{column}] is negative: {brief(image[row, column])}")
        return image
