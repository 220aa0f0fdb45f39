"""FLINT's rationals, which the inner loops use for speed, and a bound on the work done with them."""

from fractions import Fraction

from flint import fmpq

from verify.kernel.errors import LimitError


def quick(number: Fraction | int) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def plain(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


class Budget:
    """Counts steps of arithmetic. A step on long numbers counts as several."""

    def __init__(self, task: str, limit: int) -> None:
        self.task, self.limit, self.spent = task, limit, 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.limit:
            raise LimitError(f"{self.task} is past the limit of {self.limit:,} steps")
