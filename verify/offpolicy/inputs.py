"""Users' numbers as floats, for estimates, which carry no verdict."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact, nearest_float
from verify.tensors import to_numpy

Floats = NDArray[np.float64]


def floats(data: Any, name: str) -> Floats:
    """A copy that nobody can change, so that neither the caller nor an estimator under test spoils it."""
    values = np.array(Numbers.read(to_numpy(data), name).floats)
    if not np.isfinite(values).all():
        raise LimitError(f"{name} has an entry past the limit of a float")
    values.flags.writeable = False
    return values


def number(value: Any, name: str, above: float = -math.inf, below: float = math.inf) -> float:
    """A finite number strictly between the two limits."""
    found = nearest_float(exact(to_numpy(value), name))
    if not above < found < below:
        limits = [f"above {above:g}"] * (above > -math.inf) + [f"below {below:g}"] * (below < math.inf)
        raise InputError(
            f"{name} must be {' and '.join(limits) or 'within the limit of a float'}, not {found:g}"
        )
    return found


def name_of(function: Any) -> str:
    """What a statement calls a user's function."""
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "The function"
