"""A user's tolerance, from which a search picks the theorem to apply. The kernel makes the comparison."""

from dataclasses import dataclass
from fractions import Fraction

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact


@dataclass(frozen=True)
class Tolerance:
    """numpy's rule, `|x - truth| <= atol + rtol*|truth|`, in exact arithmetic."""

    rtol: Fraction
    atol: Fraction

    @classmethod
    def read(cls, rtol: object, atol: object) -> "Tolerance":
        relative, absolute = exact(rtol, "rtol"), exact(atol, "atol")
        if relative < 0 or absolute < 0:
            raise InputError("rtol and atol must not be negative")
        return cls(relative, absolute)

    def allowance(self, truth: Fraction) -> Fraction:
        return self.atol + self.rtol * abs(truth)
