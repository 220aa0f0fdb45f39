"""Linear TD(0) in expectation: w moves along b - Aw, with A = X^T D (I - discount P) X and b = X^T D r."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np
from flint import fmpq, fmpq_mat

from verify.algebra.matrices import afford, matrix, weighted_transpose
from verify.algebra.spectra import Spectrum
from verify.kernel.arrays import indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import LimitError
from verify.kernel.features.moves import distribution, policy_moves
from verify.kernel.mdp.graph import attractor
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import rational

MAX_STATES = 2_000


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
        for state in np.flatnonzero(self.ended[: self.size]).tolist():
            for feature in range(self.X.ncols()):
                self.X[state, feature] = 0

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
    def spectrum(self) -> Spectrum:
        return Spectrum(*self.system)

    @cached_property
    def safe_step(self) -> fmpq:
        """Steps below this converge: 1 / sum_s d(s) |x(s)|^2 if discount P stretches nothing, or else 0."""
        if self.contraction is None or self.contraction > 1 or self.endless:
            return fmpq(0)
        size = sum(
            share * sum(x * x for x in row) for share, row in zip(self.d, self.X.tolist(), strict=True)
        )
        return 1 / size if size else fmpq(0)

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
