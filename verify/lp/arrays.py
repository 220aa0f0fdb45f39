"""Programs from arrays, laid out as `scipy.optimize.linprog` takes them."""

import math
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from flint import fmpq

from verify.files.headings import labels_in
from verify.kernel.arrays import ROUNDING_FLOAT32, Numbers
from verify.kernel.errors import InputError
from verify.lp.program import ZERO, Bound, Program, Row, rational
from verify.types import Array, Dense, Number

if TYPE_CHECKING:
    import scipy.optimize

Matrix = Array | None
Pair = Sequence[Number | None]
Bounds = Union[Pair, Sequence[Pair], Dense, "scipy.optimize.Bounds", None]


def from_arrays(
    c: Array,
    inequalities: tuple[Matrix, Array | None],
    equations: tuple[Matrix, Array | None],
    bounds: Sequence[Pair],
    constant: object,
    sign: int,
) -> tuple[Program, list[str]]:
    """The program, and a name for each level."""
    costs = vector(c, "c")
    if not costs:
        raise InputError("c is empty")
    capped, caps = _system(*inequalities, "ub", len(costs))
    fixed, targets = _system(*equations, "eq", len(costs))
    lower, upper = _bounds(bounds, len(costs))
    program = Program(
        [sign * cost for cost in costs],
        capped + fixed,
        [*lower, *[None] * len(caps), *targets],
        [*upper, *caps, *targets],
        sign * rational(constant, "constant"),
        sign,
    )
    parts = (("x", costs), ("A_ub", caps), ("A_eq", targets))
    return program, [f"{name}[{i}]" for name, entries in parts for i in range(len(entries))]


def is_plain(data: Any) -> bool:
    """Whether these are machine numbers. Whoever gives fractions or text means each digit."""
    return data is None or hasattr(data, "tocoo") or np.asarray(data).dtype.kind in "biuf"


def is_single(data: Any) -> bool:
    """Whether these are float32."""
    if hasattr(data, "tocoo"):
        return bool(data.dtype == np.float32)
    return data is not None and Numbers.read(data, "an array").rounding == ROUNDING_FLOAT32


def has_exact_entry(data: Any) -> bool:
    return any(isinstance(x, str | Fraction | Decimal) for x in np.asarray(data, dtype=object).flat)


def labels_of(**arrays: Any) -> list[tuple[str, str, Sequence[object]]]:
    """The pandas labels on each axis that these arguments share."""
    found = []
    for name, data in arrays.items():
        axes = list(data.axes) if hasattr(data, "iloc") else []
        if name.startswith("A_"):
            along = [f"the rows of {name}", "the variables"]
        else:  # A row or a column counts as a vector.
            along = [f"the rows of A{name[1:]}" if name.startswith("b_") else "the variables"]
            axes = axes if name == "bounds" else sorted(axes, key=len, reverse=True)
        found += [(name, what, labels_in(index)) for what, index in zip(along, axes, strict=False)]
    return found


def rationals(numbers: Numbers) -> list[fmpq]:
    """The entries, row by row."""
    if numbers.rationals is not None:
        return list(map(rational, numbers.rationals.flat))
    distinct, where = np.unique(numbers.floats, return_inverse=True)
    entries = list(map(rational, distinct.tolist()))
    return [entries[place] for place in where.ravel().tolist()]


def vector(data: object, name: str) -> list[fmpq]:
    """A row or a column counts as a vector."""
    numbers = Numbers.read(data, name)
    if sum(length != 1 for length in numbers.shape) > 1:
        raise InputError(f"{name} must be a vector, but its shape is {numbers.shape}")
    return rationals(numbers)


def sparse_rows(matrix: Any, name: str) -> tuple[list[Row], int]:
    """The rows and the width. Repeated entries of a sparse matrix add up."""
    if hasattr(matrix, "tocoo"):
        stored = matrix.tocoo()
        shape, places, numbers = stored.shape, stored.coords, Numbers.read(stored.data, f"{name}.data")
    else:
        dense = Numbers.read(matrix, name)
        shape = dense.shape
        places = np.nonzero(np.atleast_1d(dense.floats if dense.rationals is None else dense.rationals))
        numbers = dense.take(places) if shape else dense
    if len(shape) != 2:
        raise InputError(f"{name} must have 2 dimensions, but its shape is {shape}")
    rows: list[Row] = [{} for _ in range(shape[0])]
    for i, j, entry in zip(places[0].tolist(), places[1].tolist(), rationals(numbers), strict=True):
        rows[i][j] = rows[i][j] + entry if j in rows[i] else entry
    return [{j: entry for j, entry in row.items() if entry} for row in rows], shape[1]


def _system(A: Any, b: Array | None, kind: str, width: int) -> tuple[list[Row], list[fmpq]]:
    right = [] if b is None else vector(b, f"b_{kind}")
    is_absent = A is None or (isinstance(A, list | tuple) and not A)
    rows, found = ([], width) if is_absent else sparse_rows(A, f"A_{kind}")
    if found != width:
        raise InputError(f"A_{kind} has {found} column(s), but c has {width} entries")
    if len(rows) != len(right):
        raise InputError(f"A_{kind} has {len(rows)} row(s), but b_{kind} has {len(right)} entries")
    return rows, right


def pairs_of(bounds: Any) -> list[Pair]:
    """One pair for all the variables, or one for each."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = list(zip(bounds.lb, bounds.ub, strict=True))
    pairs = (_listed(bounds) if bounds is not None else []) or [0, None]
    return [_listed(pair) for pair in pairs] if any(map(_is_sequence, pairs)) else [pairs]


def _bounds(pairs: Sequence[Pair], width: int) -> tuple[list[Bound], list[Bound]]:
    if len(pairs) not in (1, width) or any(len(pair) != 2 for pair in pairs):
        raise InputError(f"bounds must be one pair (low, high), or one for each of the {width} variables")
    lower, upper = (
        [_bound(pair[end], end, f"bounds[{j}][{end}]") for j, pair in enumerate(pairs)] for end in (0, 1)
    )
    return lower * (width // len(pairs)), upper * (width // len(pairs))


def _is_sequence(data: object) -> bool:
    return isinstance(data, list | tuple) or getattr(data, "ndim", 0) > 0


def _listed(bounds: Any) -> list[Any]:
    """A mapping would give its keys, a set its own order, and a masked array what it hides."""
    if not isinstance(bounds, Mapping | Set | str) and not np.ma.is_masked(bounds):
        with suppress(TypeError):
            return list(np.asarray(bounds) if hasattr(bounds, "__array__") else bounds)
    raise InputError("bounds must be one pair (low, high), or a list of pairs")


def _bound(value: object, end: int, place: str) -> Bound:
    """scipy takes nan for None, since that is what None becomes in an array of floats."""
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return None
    if isinstance(value, Real | Decimal | str) and value in ((-math.inf, "-inf"), (math.inf, "inf"))[end]:
        return None
    return ZERO if type(value) is int and not value else rational(value, place)
