"""Python's numbers in a statement."""

from typing import Any

from verify.kernel.errors import InputError

_TYPED_DIGITS = 12


def unrounded(number: Any) -> Any:
    """A float with all its digits in use may be 1/3 or 0.3333333333333333, and a proof tells them apart."""
    if isinstance(number, float) and float(f"{number:.{_TYPED_DIGITS}g}") != number:
        raise InputError(
            f"the float {number!r} looks rounded. Give the exact number, such as sympy.Rational(1, 3) or "
            f'sympy.pi, or sympy.Rational("{number!r}") if these digits are meant'
        )
    return number
