"""Arrays as users hold them, in the kernel's form, with the sizes of their index sets."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from itertools import permutations
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.files.headings import require_one_order
from verify.kernel.arrays import Numbers, indices
from verify.kernel.errors import InputError
from verify.kernel.numbers import capped
from verify.kernel.numeric.tables import MAX_SIZE, flat
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, UNIT, Binder, Set, Term
from verify.tensors import to_numpy


def sparse_array(shape: Sequence[int], positions: Sequence[Any], entries: Any) -> dict[str, Any]:
    """An array that is 0 but for the listed entries, which may be exact. Each axis has its `positions`.

    >>> sorted(sparse_array((2, 3), ([1, 0], [2, 0]), ["1/3", 5]))
    ['entries', 'positions', 'shape']
    """
    axes = [indices(axis, "a position", size) for axis, size in zip(positions, shape, strict=True)]
    numbers = Numbers.read(entries, "an entry", 1)
    if {len(axis) for axis in axes} != {_shape(numbers)[0]}:
        raise InputError("a sparse array needs one position on each axis for each entry")
    order = np.argsort(flat(axes, shape), kind="stable")
    return {"shape": list(shape), "positions": [axis[order] for axis in axes], "entries": numbers.take(order)}


def read_values(signature: Signature, at: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of the values, after the size of each index set that they show."""
    if not isinstance(at, Mapping):
        raise InputError('at must be a dict, such as {"x": [1, 2], "eps": 1e-9}')
    names, at = [*signature.sets, *signature.axes], to_numpy(dict(at))
    for key in (key for key in at if key not in names):
        near = get_close_matches(str(key), names) or sorted(names)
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
            raise InputError(f"{name} has the shape {shape}, but the theorem gives it {spelled}")
        for axis, length in zip(axes, shape, strict=True):
            if not length:
                raise InputError(f"{name} has an empty axis, but an index set has at least one member")
            for named, size in _measured(axis, length, sizes):
                origins.setdefault(named, f"{name} has the shape {shape}")
                if sizes.setdefault(named, size) != size:
                    raise InputError(f"{name} has {size} entries along {named}, but {origins[named]}")
    require_one_order(
        (name, spell_set(axis or NAT), index)
        for name in arrays
        if hasattr(at[name], "iloc")
        for axis, index in zip(signature.axes[name], at[name].axes, strict=True)
    )
    return sizes | arrays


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
    if target is not None:
        return _positions(value, name, target)
    if isinstance(value, Mapping):
        if value.keys() != {"shape", "positions", "entries"}:
            raise InputError(f"{name} must be a number, an array, nested lists or a sparse array")
        return sparse_array(**value)
    if hasattr(value, "tocoo") or (
        isinstance(value, list | tuple) and any(hasattr(x, "tocoo") for x in value)
    ):
        return _from_scipy(value, name)
    numbers = Numbers.read(value, name)
    return (
        numbers if numbers is value else Numbers(numbers.floats.copy(), numbers.rationals, numbers.rounding)
    )


def _positions(value: Any, name: str, target: Set) -> NDArray[Any]:
    """A map or a subset. Labels that are numbers could be read as positions, so those must coincide."""
    if target[0] == "labels" and any(x.isdecimal() and int(x) != n for n, x in enumerate(target[1:])):
        raise InputError(
            f"{name} takes positions from 0 here, which differ from the labels {spell_set(target)}"
        )
    array = np.array(value)
    if array.dtype.kind not in ("iuf" if target != BOOL else "biuf"):
        needed = "True or False for each element" if target == BOOL else "positions, counted from 0"
        raise InputError(f"{name} must hold {needed}")
    return array.astype(np.int64) if array.dtype == bool else array


def _from_scipy(value: Any, name: str) -> dict[str, Any]:
    """A list of matrices is stacked along a new first axis. Repeated entries add up, as in `toarray`."""
    from scipy import sparse

    is_stack = isinstance(value, list | tuple)
    layers = [sparse.coo_array(layer, copy=True) for layer in (value if is_stack else [value])]
    if len({(layer.shape, layer.dtype) for layer in layers}) > 1:
        raise InputError(f"the matrices of {name} differ in shape or type")
    for layer in layers:
        layer.sum_duplicates()
    positions = [np.concatenate(axis) for axis in zip(*(layer.coords for layer in layers), strict=True)]
    entries = Numbers.read(np.concatenate([layer.data for layer in layers]), f"the entries of {name}")
    if not is_stack:
        return sparse_array(layers[0].shape, positions, entries)
    firsts = np.repeat(np.arange(len(layers)), [layer.nnz for layer in layers])
    return sparse_array((len(layers), *layers[0].shape), [firsts, *positions], entries)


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
