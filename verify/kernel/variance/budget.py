"""A bound on the work done in exact arithmetic."""

from verify.kernel.errors import LimitError


class Budget:
    """Counts steps of arithmetic. A step on long numbers counts as several."""

    def __init__(self, task: str, limit: int) -> None:
        self.task, self.limit, self.spent = task, limit, 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.limit:
            raise LimitError(f"{self.task} is past the limit of {self.limit:,} steps")
