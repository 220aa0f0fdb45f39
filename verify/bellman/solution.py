"""What evidence suggests about the values, exactly or to within a radius. The kernel has the last word."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.errors import require
from verify.kernel.rows import Floats, Indices


@dataclass(frozen=True, eq=False)
class Estimate:
    """The `x` and the `e` of a theorem. An infinite center is the true entry."""

    center: Numbers
    radius: Floats

    @classmethod
    def around(cls, center: Numbers, radius: Any = 0.0) -> "Estimate":
        require(np.isfinite(radius).all(), "the bounds overflow")
        return cls(center, np.broadcast_to(radius, center.shape))

    def take(self, index: Any) -> "Estimate":
        return Estimate(self.center.take(index), self.radius[index])

    def entry(self, index: Any) -> Fraction | float:
        """The center of one entry, which is a float only if it is infinite."""
        entry = (self.center.floats if self.center.rationals is None else self.center.rationals)[index]
        return float(entry) if isinstance(entry, float) and math.isinf(entry) else self.center[index]


@dataclass(frozen=True, eq=False)
class Solution:
    """`values` estimates the true values, and also those of the policy `choices` if there is one.

    `q` estimates the q-value of each choice. With a horizon, each of the three has a row for each stage.
    """

    values: Estimate
    choices: Indices | None
    q: Callable[[], Estimate]
    exact: bool
