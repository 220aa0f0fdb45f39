"""Arrays of torch, JAX and cvxpy as numpy's. Each is known by its methods, so no library is imported."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from verify.kernel.errors import InputError

Arguments = ParamSpec("Arguments")
T = TypeVar("T")

_LEVELS = 4  # of lists and dicts around a tensor; no argument has more axes
_SCALARS = frozenset({int, float, str, bool, type(None), np.float64, np.float32, np.int64})


def takes_tensors(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """The function sees each of its arguments as `to_numpy` gives it."""

    @wraps(function)
    def converting(*positional: Arguments.args, **named: Arguments.kwargs) -> T:
        __tracebackhide__ = True
        return function(*to_numpy(positional), **to_numpy(named))

    return converting


def to_numpy(data: Any, levels: int = _LEVELS) -> Any:
    """With each tensor as an array of the same precision, or as a scalar. Anything else stays as it is."""
    if type(data) not in (list, tuple, dict):
        return _array(data)
    parts = data.values() if isinstance(data, dict) else data
    if levels < 0 or _SCALARS.issuperset(map(type, parts)):
        return data
    converted = (to_numpy(part, levels - 1) for part in parts)
    return dict(zip(data, converted, strict=True)) if isinstance(data, dict) else type(data)(converted)


def _array(data: Any) -> Any:
    kind = type(data)
    if hasattr(kind, "detach") and hasattr(kind, "numpy"):
        data = _from_torch(_precise(data).detach().cpu())
    elif hasattr(kind, "to_concrete_value"):  # JAX's stand-in for an array under `grad` or `jit`
        if (value := data.to_concrete_value()) is None:
            raise InputError("a traced JAX array has no value yet; check it outside jit and vmap")
        return _array(value)
    elif hasattr(kind, "block_until_ready") and hasattr(kind, "__array__"):
        data = np.asarray(_precise(data))
    elif hasattr(kind, "is_affine") and hasattr(kind, "value"):
        if data.value is None:
            raise InputError(f"the cvxpy expression {data} has no value; was its problem solved?")
        data = data.value
    return data[()] if type(data) is np.ndarray and not data.ndim else data


def _precise(tensor: Any) -> Any:
    """Widened silently, a right answer in few digits would be refuted for its rounding."""
    name = str(tensor.dtype).removeprefix("torch.")
    if name.startswith(("bfloat", "float8")):
        raise InputError(f"no default tolerance suits {name}; convert it to float32, and give an rtol")
    return tensor


def _from_torch(tensor: Any) -> Any:
    if "sparse" not in str(tensor.layout):
        return tensor.numpy(force=True)
    from scipy.sparse import coo_array

    if tensor.ndim != 2 or tensor.dense_dim():
        raise InputError("a sparse tensor must be a matrix; give a list of matrices, or call to_dense()")
    stored = tensor.to_sparse_coo()  # not coalesced, which would hide repeated entries
    return coo_array((stored._values().numpy(), tuple(stored._indices().numpy())), shape=tuple(tensor.shape))
