"""A question in scipy's floats, for search. Nothing here is trusted."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import SuperLU, bicgstab, splu

from verify.bellman.question import Question
from verify.bellman.rewards import float_rewards
from verify.kernel.rows import Floats, Indices, Mask, Rows, owners

EPSILON = 2.0**-52
_ALWAYS_FACTOR = 1_500  # states up to which even a full LU is quick


class Stuck(Exception):
    """This method cannot go on. The message says why."""


@dataclass(frozen=True, eq=False)
class Floating:
    """Maximize `rewards`. State s has the rows of P from `offsets[s]` up to `offsets[s + 1]`."""

    P: sparse.csr_array
    rewards: Floats
    offsets: Indices

    @classmethod
    def of(cls, question: Question) -> "Floating":
        """Rewards are negated if they are to be minimized, and a goal state's rows are empty."""
        model, policy = question.model, question.policy()
        P, rewards = matrix(model.transitions), float_rewards(model)[0]
        if question.reach or question.until:
            P = sparse.diags_array(1.0 * ~question.stopped, format="csr") @ P
            rewards = np.where(question.stopped, float(question.reach), 0.0 if question.reach else rewards)
        if not (np.isfinite(rewards).all() and np.isfinite(P.data).all()):
            raise Stuck("the model's numbers are past the limit of floats")
        if policy is None:
            return cls(P, question.sign * rewards, model.offsets)
        mix = matrix(policy)
        return cls(mix @ P, question.sign * (mix @ rewards), np.arange(model.size + 1))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def states(self) -> Indices:
        return owners(self.offsets)

    @cached_property
    def _width(self) -> int:
        """The number of rows of every state, where that is the same and small, and otherwise 0."""
        counts = np.diff(self.offsets)
        return int(counts[0]) if counts[0] <= 16 and (counts == counts[0]).all() else 0

    def best(self, q: Floats) -> Floats:
        if not self._width:
            return np.maximum.reduceat(q, self.offsets[:-1])
        top = q[:: self._width].copy()
        for action in range(1, self._width):
            np.maximum(top, q[action :: self._width], out=top)
        return top

    def greedy(self, q: Floats) -> tuple[Floats, Indices]:
        """The best entry of each state, and the first row that has it."""
        top = self.best(q)
        if np.isnan(top).any():
            raise Stuck("the values are past the limit of floats")
        if not self._width:
            attained = np.flatnonzero(q == top[self.states])
            return top, attained[np.searchsorted(attained, self.offsets[:-1])]
        rows, behind = self.offsets[:-1].copy(), np.ones(self.size, dtype=bool)
        for action in range(self._width - 1):
            behind &= q[action :: self._width] < top
            rows += behind
        return top, rows


def matrix(rows: Rows) -> sparse.csr_array:
    data = rows.weights.floats / np.repeat(rows.totals, np.diff(rows.offsets))
    index = np.int32 if max(len(data), rows.width) < 2**31 else np.int64
    layout = (data, rows.columns.astype(index), rows.offsets.astype(index))
    return sparse.csr_array(layout, shape=(len(rows), rows.width))


def graph(sources: Indices, targets: Indices, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))


def components(sources: Indices, targets: Indices, size: int) -> Indices:
    """The strongly connected component of each state."""
    return csgraph.connected_components(graph(sources, targets, size), connection="strong")[1]


def distances(sources: Indices, targets: Indices, goal: Mask) -> Floats:
    """The fewest edges from each state to the goal, which is infinite where there is no way."""
    if not goal.any():
        return np.full(len(goal), np.inf)
    backward = graph(targets, sources, len(goal))
    return csgraph.dijkstra(backward, indices=np.flatnonzero(goal), unweighted=True, min_only=True)


def factor(M: sparse.csr_array) -> SuperLU:
    """The LU of I - M. An M-matrix needs no pivoting, and is more accurate without."""
    A = (sparse.eye_array(M.shape[0], format="csr") - M).tocsc()
    # SuperLU writes out of bounds if the pattern alone is singular, which a full diagonal rules out.
    if A.diagonal().all():
        with suppress(RuntimeError):
            return splu(A, permc_spec="COLAMD", diag_pivot_thresh=0.0, panel_size=1, relax=1)
    raise Stuck("the linear system is singular in floats")


class Evaluator:
    """Solves x = b + Mx for the policies of one model: by LU, or by Krylov steps where LU would fill in."""

    def __init__(self, model: Floating) -> None:
        self._model = model

    @cached_property
    def factors(self) -> bool:
        """Whether the graph has small separators, going by its bandwidth once hubs are set aside."""
        model = self._model
        if model.size <= _ALWAYS_FACTOR:
            return True
        sources, targets = model.states[owners(model.P.indptr)], model.P.indices
        hub = np.bincount(targets, minlength=model.size) > 20 * len(targets) / model.size + 200
        kept = ~hub[targets]
        sources, targets = sources[kept], targets[kept]
        place = np.argsort(csgraph.reverse_cuthill_mckee(graph(sources, targets, model.size)))
        return np.abs(place[sources] - place[targets]).max(initial=0) <= 4 * model.size**0.5 + 500

    def solve(self, M: sparse.csr_array, b: Floats, guess: Floats) -> Floats:
        x = guess
        if self.factors:
            lu = factor(M)
            x = lu.solve(b)
            return x + lu.solve(b + M @ x - x)
        A = sparse.eye_array(len(b), format="csr") - M
        for _ in range(3):
            residual = b - A @ x
            scale = np.abs(residual).max()
            if not scale > 4 * EPSILON * np.abs(x).max():
                break
            step = scale * bicgstab(A, residual / scale, rtol=1e-8, maxiter=500)[0]
            x = x + step if np.abs(residual - A @ step).max() < scale else x
            for _ in range(20):
                x = b + M @ x
        return x
