"""Arrays as users hold them, in the kernel's form, with the sizes of their index sets."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from itertools import permutations
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers, indices, listed
from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, integer
from verify.kernel.numeric.tables import MAX_SIZE, flat
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, UNIT, Binder, Set, Term
from verify.numeric.labels import require_positions, unlabeled
from verify.numeric.matrices import from_scipy
from verify.tensors import to_numpy

_ROUNDED = (float, np.floating, Decimal)


def sparse_array(shape: Sequence[int], positions: Sequence[Any], entries: Any) -> dict[str, Any]:
    """An array that is 0 but for the listed entries, which may be exact. Each axis has its `positions`.

    >>> sorted(sparse_array((2, 3), ([1, 0], [2, 0]), ["1/3", 5]))
    ['entries', 'positions', 'shape']
    """
    shape = [integer(size, "the length of an axis") for size in listed(shape, "the shape")]
    positions = listed(positions, "the positions, one list for each axis,", len(shape))
    axes = [indices(axis, "a position", size) for axis, size in zip(positions, shape, strict=True)]
    numbers = Numbers.read(_numbers(entries, "an entry"), "the entries", 1)
    if {len(axis) for axis in axes} != {_shape(numbers)[0]}:
        raise InputError("a sparse array needs one position on each axis for each entry")
    order = np.argsort(flat(axes, shape), kind="stable")
    return {"shape": shape, "positions": [axis[order] for axis in axes], "entries": numbers.take(order)}


class _Read(dict[str, Any]):
    """Values that are in the kernel's form already."""


def read_values(signature: Signature, at: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the values, after the size of each index set that they show."""
    if isinstance(at, _Read):
        return dict(at)
    if not isinstance(at, Mapping):
        raise InputError('at must be a dict, such as {"x": [1, 2], "eps": 1e-9}')
    names, at = [*signature.sets, *signature.axes], to_numpy({str(key): x for key, x in at.items()})
    for key in (key for key in at if key not in names):
        near = get_close_matches(key, names) or sorted(names)
        raise InputError(
            f"{key!r} is no number, array or index set of the theorem, which has {', '.join(near)}"
        )
    sizes = {name: capped(at[name], name, 1, MAX_SIZE) for name in signature.sets if name in at}
    arrays = {name: _array(at[name], name, signature.targets.get(name)) for name in at if name not in sizes}
    origins = {name: f"{name} is given as {size}" for name, size in sizes.items()}
    for name in [*arrays, *arrays]:  # A product may need the sizes that later arrays give.
        axes, shape = signature.axes[name], _shape(arrays[name])
        if len(axes) != len(shape):
            spelled = f"the index sets ({', '.join(spell_set(axis or NAT) for axis in axes)})"
            needed = f"gives it {spelled}" if axes else "has it as one number"
            raise InputError(f"{name} has the shape {shape}, but the theorem {needed}")
        for axis, length in zip(axes, shape, strict=True):
            if not length:
                raise InputError(f"{name} has an empty axis, but an index set has at least one member")
            for named, size in _measured(axis, length, sizes):
                origins.setdefault(named, f"{name} has the shape {shape}")
                if sizes.setdefault(named, size) != size:
                    raise InputError(f"{name} has {size} entries along {named}, but {origins[named]}")
    require_positions(signature, at, sizes | arrays)
    return _Read(sizes | arrays)


def _measured(axis: Set, length: int, sizes: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """The size that an axis gives to a named set, which may be the one unknown factor of a product."""
    if isinstance(axis, str) and axis != NAT:
        yield axis, length
    elif isinstance(axis, tuple) and axis[0] == "product" and all(isinstance(x, str) for x in axis[1:]):
        unknown, known = [x for x in axis[1:] if x not in sizes], prod(sizes.get(x, 1) for x in axis[1:])
        yield from [(unknown[0], length // known)] if len(unknown) == 1 and length >= known else []


def _shape(array: Any) -> tuple[int, ...]:
    return tuple(array["shape"] if isinstance(array, Mapping) else array.shape)


def _array(value: Any, name: str, target: Set | None) -> Any:
    value = unlabeled(value)
    if target is not None:
        return _positions(value, name, target)
    if any(hasattr(x, "tocoo") for x in (value if isinstance(value, list | tuple) else [value])):
        return sparse_array(*from_scipy(value, name))
    if isinstance(value, Mapping):
        if value.keys() != {"shape", "positions", "entries"}:
            raise InputError(f"{name} must be a number, an array, nested lists or a sparse array")
        return sparse_array(**value)
    return _numbers(value, name)


def _numbers(value: Any, name: str) -> Numbers:
    """A copy. Ratios of whole numbers have no `rounding`, so nothing excuses a sum of them that misses 1."""
    if (numbers := Numbers.read(value, name)) is value:
        return numbers
    is_exact = not numbers.is_decimal and not any(map(_may_be_rounded, np.asarray(value, dtype=object).flat))
    return Numbers(numbers.floats.copy(), numbers.rationals, Fraction(0) if is_exact else numbers.rounding)


def _may_be_rounded(entry: object) -> bool:
    return "." in entry if isinstance(entry, str) else isinstance(entry, _ROUNDED)


def _positions(value: Any, name: str, target: Set) -> NDArray[Any]:
    """A map or a subset. Labels that are numbers could be read as positions, so those must coincide."""
    if target[0] == "labels" and any(x.isdecimal() and int(x) != n for n, x in enumerate(target[1:])):
        raise InputError(
            f"{name} takes positions from 0 here, which differ from the labels {spell_set(target)}"
        )
    if any(map(np.ma.is_masked, _parts(value))):
        raise InputError(f"{name} has masked entries")
    try:
        array = np.array(value)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if target != BOOL and array.dtype.kind not in "iuf":
        raise InputError(
            f"{name} must hold {'whole numbers' if target == NAT else 'positions, counted from 0'}"
        )
    if target == BOOL and array.dtype != bool and not _is_indicator(array):
        raise InputError(f"{name} must hold True or False for each element, and not a list of members")
    return array.astype(np.int64) if array.dtype == bool else array


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for part in value:
            yield from _parts(part)
    else:
        yield value


def _is_indicator(array: NDArray[Any]) -> bool:
    """Zeros and ones, which could not be a list of members as `[0, 1]` could."""
    are_bits = array.dtype.kind in "iuf" and bool(np.isin(array, (0, 1)).all())
    return are_bits and not (array.size <= 2 and array.tolist() in ([0], [0, 1], [1, 0]))


def under_indices(formula: Term) -> tuple[list[Binder], Term]:
    """The leading binders of `all(all(... for j in J) for i in I)`, and what they bind."""
    binders: list[Binder] = []
    while formula[0] == "all":
        binders, formula = [*binders, formula[1:3]], formula[3]
    return binders, formula


def stochastic_name(piece: Term) -> str | None:
    """The array of which a formula says that each row sums to 1."""
    binders, (relation, *sides) = under_indices(piece)
    for total in sides if relation == "==" and UNIT in sides else ():
        if total[0] == "sum" and total[3][0] == "var":
            rows = permutations((name, 0) for name, _ in binders)
            return total[3][1] if any(total[3][2:] == (*row, (total[1], 0)) for row in rows) else None
    return None


def rescaled(array: Any, name: str) -> Any:
    """With each row divided by its sum, if these are probabilities and some miss 1, by rounding alone."""
    shape, numbers = _shape(array), array["entries"] if isinstance(array, Mapping) else array
    if (
        not isinstance(numbers, Numbers)
        or numbers.is_scaled
        or not numbers.rounding
        or not numbers.floats.size
        or prod(shape[:-1]) > numbers.floats.size
    ):
        return None
    if isinstance(array, Mapping):
        rows = flat(array["positions"], shape) // shape[-1]
    else:
        rows = np.arange(numbers.floats.size) // shape[-1]
    with np.errstate(all="ignore"):
        misses = abs(np.bincount(rows, numbers.floats.ravel(), prod(shape[:-1])) - 1)
    if not (misses <= float(numbers.rounding)).all() or (numbers.floats < 0).any():
        return None
    entries = numbers.take(np.ones(numbers.shape, dtype=bool))
    totals = entries.sums(rows, len(misses)).numerators
    if (totals == entries.denominator).all() or not (totals > 0).all():
        return None
    quotients = np.array(list(map(Fraction, entries.numerators, totals[rows])), dtype=object)
    floats = (entries.numerators / totals[rows]).astype(float)
    scaled = Numbers(floats.reshape(numbers.shape), quotients.reshape(numbers.shape))
    return {**array, "entries": scaled} if isinstance(array, Mapping) else scaled
