"""Linear TD(0) in expectation: w moves along b - Aw, with A = X^T D (I - discount P) X and b = X^T D r."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verify.kernel.arrays import indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.kernel.features.matrices import (
    afford,
    distribution,
    labeled,
    matrix,
    spelled,
    spelled_matrix,
    weighted_transpose,
)
from verify.kernel.mdp.graph import attractor
from verify.kernel.mdp.model import Model
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import brief, rational
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_STATES = 2_000

# The expected reward, and the probability of each next state.
Move = tuple[fmpq, dict[int, fmpq]]


def mixture(model: Model, shares: dict[int, fmpq]) -> Move:
    """What follows when each choice is taken with its share of the probability."""
    reward, row = fmpq(0), defaultdict[int, fmpq](fmpq)
    for choice, share in shares.items():
        for state, probability, paid in model.outcomes(choice):
            row[state] += share * rational(probability)
            reward += share * rational(probability * paid)
    return reward, dict(row)


def policy_moves(question: Process) -> list[Move]:
    """The move of each state under the question's policy."""
    if not question.policies:
        raise InputError("the policy is missing")
    policy = question.policies[0]
    shares, totals, _ = policy.integers
    spans = (range(*policy.offsets[state : state + 2]) for state in range(len(policy)))
    # Rows may repeat a column, and then its shares add up.
    mixes = [defaultdict[int, fmpq](fmpq) for _ in totals]
    for mix, span, total in zip(mixes, spans, totals, strict=True):
        for entry in span:
            mix[int(policy.columns[entry])] += fmpq(shares[entry], total)
    return [mixture(question.model, mix) for mix in mixes]


def rescaled(question: Process) -> tuple[str, ...]:
    """A note on each table whose rows missed 1 and were divided by their sums."""
    tables = zip(("P", "the policy"), (question.model.transitions, *question.policies), strict=False)
    counts = {name: rows.integers[2] for name, rows in tables}
    return tuple(
        f"{n:,} row(s) of {name} were rescaled to sum to exactly 1." for name, n in counts.items() if n
    )


class RewardProcess:
    """A model under a policy. Episodes end in the terminal states, whose rows and columns of P are 0."""

    def __init__(self, problem: Fields) -> None:
        self.question = Process({key: problem[key] for key in ("model", "discount", "policy")})
        model = self.question.model
        self.size, self.discount = model.shown, rational(self.question.discount)
        if self.size > MAX_STATES:
            raise LimitError(f"the model is past the limit of {MAX_STATES:,} states for exact TD")
        self.ended = np.arange(model.size) >= self.size
        self.ended[indices(problem["terminal"], "terminal", self.size)] = True
        moves = [
            (fmpq(0), {}) if end else m
            for m, end in zip(policy_moves(self.question), self.ended, strict=True)
        ]
        self.r = fmpq_mat(self.size, 1, [reward for reward, _ in moves[: self.size]])
        self.rows = [{t: p for t, p in row.items() if not self.ended[t]} for _, row in moves[: self.size]]

    @cached_property
    def P(self) -> fmpq_mat:
        dense = fmpq_mat(self.size, self.size)
        for state, row in enumerate(self.rows):
            for successor, probability in row.items():
                dense[state, successor] = probability
        return dense

    @cached_property
    def endless(self) -> list[int]:
        """At discount 1, the states that cannot end. With none, I - discount P is invertible."""
        if self.discount < 1:
            return []
        ends = attractor(self.question.model, self.ended, self.question.followed(None))[0]
        return np.flatnonzero(~ends).tolist()


class Update(RewardProcess):
    """A chain with features X, which are 0 in a terminal state, and a weighting d of the states."""

    def __init__(self, problem: Fields) -> None:
        super().__init__(problem)
        self.X = matrix(problem["features"], "features", self.size)
        self.d = distribution(problem["weighting"], "weighting", self.size)
        terminal = np.flatnonzero(self.ended[: self.size]).tolist()
        for state in terminal:
            for feature in range(self.X.ncols()):
                self.X[state, feature] = 0
        ending = f", ending at the state(s) {spelled(terminal)}" if terminal else ""
        self.setting = (
            f"For the given policy in this {self.size:,}-state model at discount "
            f"{brief(self.question.discount)}{ending}, with features X = "
            f"{spelled_matrix(self.X)}{labeled(problem.get('features_label'))} "
            f"and weighting d = {spelled(self.d)}"
        )

    def conclude(self, verdict: Verdict, claim: str, facts: dict[str, Any], *notes: str) -> Conclusion:
        statement = f"{self.setting}, {claim}"
        return Conclusion(verdict, Scope.INSTANCE, statement, facts, notes=(*notes, *rescaled(self.question)))

    def afford(self, flows: Iterable[fmpq] = ()) -> None:
        afford(self.size, self.X.ncols(), self.X.entries(), self.X.entries(), chain(self.d, flows))
        afford(self.size, 1, self.r.entries())

    @cached_property
    def system(self) -> tuple[fmpq_mat, fmpq_mat]:
        """A and b."""
        self.afford(flow for _, flow in self._flows(self.discount))
        weighted = weighted_transpose(self.X, self.d)
        return weighted * (self.X - self.P * self.X * self.discount), weighted * self.r

    @cached_property
    def contraction(self) -> fmpq | None:
        """A k with |discount P y|^2 <= k |y|^2 in the norm of d, by Jensen. On policy, k <= discount^2."""
        inflow = [fmpq(0)] * self.size
        for successor, flow in self._flows(self.discount**2):
            inflow[successor] += flow
        pairs = [(flow, share) for flow, share in zip(inflow, self.d, strict=True) if flow]
        return (
            max((flow / share for flow, share in pairs), default=fmpq(0))
            if all(s for _, s in pairs)
            else None
        )

    def _flows(self, factor: fmpq) -> Iterator[tuple[int, fmpq]]:
        """The column and value of each entry of factor D P."""
        for share, row in zip(self.d, self.rows, strict=True):
            yield from ((successor, factor * probability * share) for successor, probability in row.items())
