"""A model with its discount and its goal, and the policy to follow if one is given."""

from functools import cached_property

import numpy as np

from verify.kernel.arrays import indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.mdp.graph import cannot_ensure, cannot_stop_paying, may_miss, paid_forever
from verify.kernel.mdp.model import Model, flag
from verify.kernel.numbers import brief, exact
from verify.kernel.rows import Indices, Mask, Rows, owners


class Process:
    """The process stops in a goal state, which pays 1 for `reach` and 0 for `until`.

    `policies` is empty to ask for the optimum. Otherwise it holds one policy, or one for each of the
    `stages`, whose rows are states and whose columns are choices.
    """

    def __init__(self, problem: Fields, stages: int = 1) -> None:
        self.model = model = Model.read(problem["model"])
        self.discount = exact(problem["discount"], "discount")
        if not 0 <= self.discount <= 1:
            raise InputError(f"discount must be from 0 to 1, not {brief(self.discount)}")
        self.sign = -1 if flag(problem, "minimize") else 1
        self.reach, self.until = (problem.get(key) is not None for key in ("reach", "until"))
        self.goal = np.zeros(model.size, dtype=bool)
        if self.reach or self.until:
            self.goal[indices(problem["reach" if self.reach else "until"], "the goal", model.size)] = True
            if self.reach == self.until:
                raise InputError("give either reach or until, not both")
            if self.discount != 1:
                raise InputError(f"reach and until need discount 1, not {brief(self.discount)}; set it to 1")
        self.policies = [Rows.read(p, "policy", len(model.actions)) for p in problem.get("policy") or ()]
        if len(self.policies) not in (0, 1, stages):
            raise InputError("give one policy, or one for each stage")
        for policy in self.policies:
            states = owners(policy.offsets)
            if len(policy) != model.size or (model.owner[policy.columns] != states).any():
                raise InputError("a policy must give each state choices of that state")

    @cached_property
    def stopped(self) -> Mask:
        """The choices of goal states."""
        return np.repeat(self.goal, np.diff(self.model.offsets))

    def followed(self, choices: Indices | None) -> Mask:
        """The choices that the given policy, or else `choices`, may take outside the goal."""
        taken = np.zeros(len(self.model.actions), dtype=bool)
        taken[self.policies[0].columns if self.policies else choices] = True
        return taken & ~self.stopped

    @cached_property
    def missed(self) -> Mask:
        """The states whose reward until the goal is infinite, because the goal may be missed."""
        if not self.until:
            return np.zeros(self.model.size, dtype=bool)
        if self.policies:
            return may_miss(self.model, self.goal, self.followed(None))
        if self.sign > 0:
            return may_miss(self.model, self.goal, ~self.stopped, choosing=True)
        return cannot_ensure(self.model, self.goal)

    @cached_property
    def infinite(self) -> Indices:
        """At discount 1, the sign of each value that the graph alone shows to be infinite, and else 0."""
        model = self.model
        if self.until or self.reach:
            return 1 * self.missed
        if self.policies:
            return paid_forever(model, self.followed(None))
        if model.pays(self.sign).any():
            return np.zeros(model.size, dtype=np.int64)
        return -self.sign * cannot_stop_paying(model, ~model.pays(-self.sign))

    @cached_property
    def usable(self) -> Mask:
        """The rows of the Bellman equation that touch no infinite state. With a policy, a row is a state."""
        infinite = self.infinite != 0
        if self.policies:
            return ~infinite
        return self.stopped | ~(infinite[self.model.owner] | self.model.transitions.any(infinite))

    @property
    def quantity(self) -> str:
        model, count = self.model, int(self.goal.sum())
        listed = ", ".join(model.state_name(state) for state in np.flatnonzero(self.goal)[:4])
        goal = f"{{{listed}}}" if count <= 4 else f"the {count:,} goal states"
        if self.reach:
            quantity = f"probability of reaching {goal}"
        elif self.until:
            quantity = f"expected reward until {goal}"
        elif self.discount == 1:
            quantity = "expected total reward"
        else:
            quantity = f"expected reward at discount {brief(self.discount)}"
        whose = "the given policy's" if self.policies else "the maximal" if self.sign > 0 else "the minimal"
        return f"{whose} {quantity}"
