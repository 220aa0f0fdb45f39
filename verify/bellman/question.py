"""What is asked of a model: the criterion, and the policy to follow if one is given."""

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import integer
from verify.kernel.rows import Indices, Rows, signs

MAX_HORIZON = 100_000
MAX_STAGE_CHOICES = 2 * 10**8


class Question(Process):
    """A process that may end after `horizon` steps, and then pays `terminal`. A horizon of 0 is none."""

    def __init__(self, problem: Fields) -> None:
        super().__init__(problem, stages=len(problem.get("policy") or ()))
        self._read_horizon(problem)
        if len(self.policies) not in (0, 1, self.horizon):
            raise InputError("give one policy, or one for each stage")
        # That of the environment which the model came from. It changes only the statement.
        self.time_limit = integer(problem.get("time_limit") or 0, "time_limit")

    def _read_horizon(self, problem: Fields) -> None:
        horizon, terminal, size = problem.get("horizon"), problem.get("terminal"), self.model.size
        self.horizon = 0 if horizon is None else integer(horizon, "horizon", 1)
        if self.horizon > MAX_HORIZON or self.horizon * len(self.model.actions) > MAX_STAGE_CHOICES:
            limits = f"{MAX_HORIZON:,} steps, or of {MAX_STAGE_CHOICES:,} steps times state-action pairs"
            raise LimitError(f"the horizon is past the limit of {limits}")
        if self.horizon and self.until:
            raise InputError("until takes no horizon")
        if terminal is not None and (self.reach or not self.horizon):
            raise InputError("terminal values need a horizon, and do not go with reach")
        default = Numbers(1.0 * self.goal if self.reach else np.zeros(size))
        self.terminal = default if terminal is None else Numbers.read(terminal, "terminal", 1)
        if self.terminal.shape != (size,):
            raise InputError(f"terminal needs one value for each of the {self.model.shown} states")
        if self.model.sink and (self.goal[-1] or self.terminal[-1]):  # Statements do not count that state.
            raise InputError("the sink is no goal, and has no terminal value")

    def policy(self, stage: int = 0) -> Rows | None:
        return self.policies[stage % len(self.policies)] if self.policies else None

    @property
    def row_states(self) -> Indices:
        return np.arange(self.model.size) if self.policies else self.model.owner

    @property
    def is_total(self) -> bool:
        """Whether the rewards are summed forever, with no discount."""
        return self.discount == 1 and not self.horizon

    def __str__(self) -> str:
        steps = f" within {self.horizon:,} step(s)" if self.horizon else ""
        steps += " plus the terminal value" if steps and not self.reach and signs(self.terminal).any() else ""
        unlimited = f" without its time limit of {self.time_limit:,} step(s)" if self.time_limit else ""
        return f"{self.quantity}{steps} in this {self.model.shown:,}-state model{unlimited}"
