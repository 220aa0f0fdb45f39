"""A model that is run from its start for a fixed number of steps."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.model import Action, Model
from verify.kernel.numbers import brief, exact, integer

MAX_HORIZON = 10_000
MAX_BITS = 100_000


@dataclass(frozen=True, init=False)
class Episodes:
    """The return is the sum over t < horizon of discount^t * reward. `actions` is the model's `table`."""

    actions: tuple[tuple[Action, ...], ...]
    horizon: int
    start: int
    discount: Fraction
    if TYPE_CHECKING:  # It is no field, so two are equal when their outcomes are.
        model: Model

    def __init__(self, problem: Fields) -> None:
        model = Model.read(problem["model"])
        horizon = integer(problem["horizon"], "the horizon")
        discount = exact(problem["discount"], "the discount")
        if not 0 <= discount <= 1:
            raise InputError(f"the discount must be from 0 to 1, not {brief(discount)}")
        if horizon > MAX_HORIZON:
            raise LimitError(f"the horizon is past the limit of {MAX_HORIZON:,}")
        if horizon * discount.denominator.bit_length() > MAX_BITS:
            raise LimitError(f"discount^horizon is past the limit of {MAX_BITS:,} bits")
        vars(self).update(
            model=model, actions=model.table, horizon=horizon, start=model.start, discount=discount
        )

    @property
    def problem(self) -> Fields:
        return {"model": self.model, "horizon": self.horizon, "discount": self.discount}

    def reward_denominator(self) -> int:
        """A common denominator of the discounted rewards."""
        rewards = {r.denominator for offered in self.actions for action in offered for _, _, r in action}
        return common_multiple(rewards, "rewards") * self.discount.denominator ** max(self.horizon - 1, 0)

    def __str__(self) -> str:
        discount = "" if self.discount == 1 else f", discount {brief(self.discount)}"
        return f"the {self.model.shown:,}-state MDP (horizon {self.horizon}, start {self.start}{discount})"


def common_multiple(denominators: Iterable[int], name: str) -> int:
    multiple = 1
    for denominator in denominators:
        multiple = math.lcm(multiple, denominator)
        if multiple.bit_length() > MAX_BITS:
            raise LimitError(f"the common denominator of the {name} is past the limit of {MAX_BITS:,} bits")
    return multiple
