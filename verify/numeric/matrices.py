"""The sparse matrices of scipy among the data."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numeric.tables import flat


def from_scipy(value: Any, name: str) -> tuple[tuple[int, ...], list[NDArray[Any]], Numbers]:
    """The shape, the positions and the entries. A list of matrices is stacked along a new first axis."""
    is_stack = isinstance(value, list | tuple)
    layers = [_coordinates(layer, name) for layer in (value if is_stack else [value])]
    if len({(layer.shape, layer.dtype) for layer in layers}) > 1:
        raise InputError(f"the matrices of {name} differ in shape or type")
    shape = layers[0].shape
    positions = [np.concatenate(axis) for axis in zip(*(layer.coords for layer in layers), strict=True)]
    if is_stack:
        shape = (len(layers), *shape)
        positions.insert(0, np.repeat(np.arange(len(layers)), [layer.nnz for layer in layers]))
    keys = flat([axis.astype(np.int64) for axis in positions], shape)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    totals = _added(np.concatenate([layer.data for layer in layers]), places, len(firsts), name)
    return shape, [axis[firsts] for axis in positions], Numbers.read(totals, f"the entries of {name}")


def _coordinates(layer: Any, name: str) -> Any:
    from scipy import sparse

    if hasattr(layer, "tocoo"):
        return layer.tocoo()
    if isinstance(layer, np.ndarray) and not np.ma.is_masked(layer):
        with suppress(TypeError, ValueError):
            return sparse.coo_array(layer)
    raise InputError(f"{name} has sparse matrices beside other things; make them all sparse or all dense")


@np.errstate(all="ignore")
def _added(entries: NDArray[Any], places: NDArray[np.int64], count: int, name: str) -> NDArray[Any]:
    """Repeated entries add up in the order of `toarray`, which decides how floats round."""
    totals = np.zeros(count, dtype=entries.dtype)
    np.add.at(totals, places, entries)
    if count < len(entries) and entries.dtype.kind in "biu":
        true = np.zeros(count, dtype=object)
        np.add.at(true, places, entries.astype(object))
        if (true != totals).any():  # `toarray` wraps around here, and a product with floats does not
            raise InputError(
                f"repeated entries of {name} add up past the range of {entries.dtype}; "
                "call sum_duplicates(), or build it with a wider type"
            )
    return totals
