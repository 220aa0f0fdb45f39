"""Tables of pandas among the data. Entries are matched by position, so no label may say otherwise."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from verify.files.headings import labels_in, require_one_order
from verify.kernel.errors import InputError
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import BOOL, NAT, Set

Labeled = tuple[str, Set, Sequence[object]]  # an array's name, an index set, and the labels along it


def unlabeled(value: Any) -> Any:
    """With each table as numpy's. A column keeps its own type, since a common one would round it."""
    if _is_nested(value):
        return list(map(unlabeled, value))
    if not hasattr(value, "iloc"):
        return value
    if value.ndim == 1:  # numpy would widen a sparse column of float32, and so change its decimals
        stored = getattr(value.array, "sp_values", None)
        return np.asarray(value, stored.dtype if stored is not None and stored.dtype.kind == "f" else None)
    if not value.size:
        return np.asarray(value)
    columns = [unlabeled(column) for _, column in value.items()]
    if len({column.dtype for column in columns}) == 1:
        return np.column_stack(columns)
    return list(zip(*(x.astype(int) if x.dtype == bool else x for x in columns), strict=True))


def _is_nested(value: Any) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else None
    return isinstance(first, list | tuple | np.ndarray) or hasattr(first, "iloc")


def require_positions(signature: Signature, at: Mapping[str, Any], values: Mapping[str, Any]) -> None:
    """Refuse labels that would match the entries otherwise. `values` is what was read of `at`."""
    found = [
        labeled
        for name, axes in signature.axes.items()
        if name in at
        for labeled in _labels(name, [axis or NAT for axis in axes], at[name], values)
    ]
    stated = [(name, axis, labels_in(axis[1:])) for name, axis, _ in found if axis[0] == "labels"]
    require_one_order((name, spell_set(axis), labels) for name, axis, labels in (*stated, *found))
    for name, axis, labels in found:
        for element in (x for x, target in signature.targets.items() if target == axis != BOOL and x in at):
            chosen = set(np.ravel(values[element]).tolist())
            if chosen <= set(labels) and any(
                label in chosen and label != n for n, label in enumerate(labels)
            ):
                raise InputError(
                    f"{element} may hold positions or the labels of {name}, which differ; "
                    f"give positions from 0, and {name} with to_numpy()"
                )


def _labels(name: str, axes: Sequence[Set], value: Any, sizes: Mapping[str, Any]) -> Iterator[Labeled]:
    if _is_nested(value):
        for part in value:
            yield from _labels(name, axes[1:], part, sizes)
    elif hasattr(value, "iloc"):
        for axis, index in zip(axes, value.axes, strict=False):
            yield name, axis, labels_in(index)
            if axis[0] == "product" and index.nlevels == len(axis) - 1:
                yield from _factors(name, axis, index, sizes)


def _factors(name: str, axis: Set, index: Any, sizes: Mapping[str, Any]) -> Sequence[Labeled]:
    """The levels of a MultiIndex over a product."""
    levels = [list(index.unique(level=n)) for n in range(index.nlevels)]
    factors = [(name, factor, labels_in(level)) for factor, level in zip(axis[1:], levels, strict=True)]
    fits = all(sizes.get(factor, len(level)) == len(level) for _, factor, level in factors)
    if not fits or any(own != pair for own, pair in zip(index, product(*levels), strict=False)):
        raise InputError(f"the labels of {name} must run through {spell_set(axis)}, its last set fastest")
    return factors
