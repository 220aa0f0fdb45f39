"""How large the numbers are that a state's value is made of. Default tolerances rest on these estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from verify.bellman.question import Question
from verify.bellman.solution import Solution
from verify.kernel.rows import Floats, owners
from verify.mdp.floats import Evaluator, Floating, Stuck, matrix
from verify.mdp.precision import clipped, reward_sizes

# One class that floats cannot leave would make the sums singular, and so loosen every other state.
# The steps that this discount still counts are enough for any cap on rounding.
_DAMPED = 1 - 2.0**-44


@dataclass(frozen=True, eq=False)
class Sizes:
    """For each state or each choice, with a row for each stage.

    `step` is the size of the terms in its Bellman equation. `reach` is the largest `step` that play comes to
    from there, which is 0 just where nothing is ever paid. `rounding` is the error that builds up on the way.
    """

    step: Floats
    reach: Floats
    rounding: Floats


class Play:
    """The given policy, or else the solution's optimal one, as a solver with this rounding unit meets it."""

    def __init__(self, question: Question, solution: Solution, unit: float) -> None:
        self._question, self._choices = question, solution.choices
        rows, center = question.model.transitions, solution.values.center
        self._finite = ~center.infinite()
        self._values = np.atleast_2d(np.where(self._finite, clipped(center.floats), 0))
        self._P = matrix(rows)
        self._P.data = np.nan_to_num(self._P.data) * ~question.stopped[owners(rows.offsets)]
        self._rewards, self._discount = reward_sizes(question), float(question.discount)
        # We rescale a row that misses 1 by rounding, and the user's solver does not.
        misses = np.abs(rows.totals - 1)
        self._units = unit + np.where(misses <= float(rows.weights.rounding), misses, 0)
        self._unit = unit

    @cached_property
    def states(self) -> Sizes:
        return self._staged() if self._question.horizon else self._stationary()

    @cached_property
    def choices(self) -> Sizes:
        stages = range(1, self._question.horizon + 1) if self._question.horizon else [0]
        sizes = self.states
        values = np.where(sizes.reach > 0, self._values, 0)
        by_stage = [self._back_up(values[t], sizes.reach[t], sizes.rounding[t]) for t in stages]
        return Sizes(*np.array(by_stage).swapaxes(0, 1))

    def _back_up(self, values: Floats, reach: Floats, rounding: Floats) -> tuple[Floats, Floats, Floats]:
        """The sizes of each choice, from those of the next states."""
        P = self._P
        step = self._rewards + self._discount * (P @ values)
        onward = np.maximum.reduceat(reach[P.indices] * (P.data > 0), P.indptr[:-1])
        return step, np.maximum(step, onward), self._units * step + self._discount * (P @ rounding)

    def _mix(self, stage: int) -> sparse.csr_array:
        """The probability of each choice in each state."""
        if (policy := self._question.policy(stage)) is not None:
            return matrix(policy)
        choices = np.atleast_2d(np.asarray(self._choices))[stage]
        layout = np.ones(len(choices)), choices, np.arange(len(choices) + 1)
        return sparse.csr_array(layout, shape=self._P.shape[::-1])

    def _staged(self) -> Sizes:
        step, reach, rounding = self._values.copy(), self._values.copy(), self._unit * self._values
        for t in reversed(range(self._question.horizon)):
            mix, by_choice = self._mix(t), self._back_up(self._values[t + 1], reach[t + 1], rounding[t + 1])
            step[t], rounding[t] = mix @ by_choice[0], mix @ by_choice[2]
            reach[t] = np.maximum.reduceat(by_choice[1][mix.indices], mix.indptr[:-1])
        return Sizes(step, reach, rounding)

    def _stationary(self) -> Sizes:
        mix = self._mix(0)
        chain = mix @ self._P
        # Where nothing is paid, a float solution may still hold noise, so the graph decides.
        paid = largest_reached(chain, 1.0 * (mix @ self._rewards > 0)) > 0
        by_choice = self._rewards + self._discount * (self._P @ (self._values[0] * paid))
        step, slips = paid * (mix @ by_choice), paid * (mix @ (self._units * by_choice))
        onward = sparse.diags_array(min(self._discount, _DAMPED) * paid * self._finite, format="csr") @ chain
        return Sizes(step[None], largest_reached(chain, step)[None], _summed(onward, slips)[None])


def largest_reached(chain: sparse.csr_array, sizes: Floats) -> Floats:
    """Shortest paths to a new last state, which each state enters at a cost that ranks its size."""
    count, (distinct, ranks) = len(sizes), np.unique(-sizes, return_inverse=True)
    sources = np.concatenate([owners(chain.indptr), np.arange(count)])
    targets = np.concatenate([chain.indices, np.full(count, count)])
    costs = np.concatenate([np.full(chain.nnz, 0.5 / count), ranks + 1.0])
    backward = sparse.csr_array((costs, (targets, sources)), shape=(count + 1, count + 1))
    return -distinct[csgraph.dijkstra(backward, indices=count)[:count].astype(np.int64) - 1]


def _summed(chain: sparse.csr_array, terms: Floats) -> Floats:
    """The expected sum of nonnegative terms, or infinity if floats cannot find it."""
    try:
        sums = Evaluator(Floating(chain, terms, np.arange(len(terms) + 1))).solve(chain, terms, terms)
    except Stuck:
        sums = np.full(len(terms), np.inf)
    return np.where(terms + chain @ np.ones(len(terms)) > 0, np.abs(np.nan_to_num(sums, nan=np.inf)), 0)
