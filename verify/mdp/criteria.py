"""What the criteria share whose certificates are stored theorems: the model's arrays, and tolerances."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from verify.bellman.rewards import exact_rewards
from verify.kernel.arrays import Numbers
from verify.kernel.errors import LimitError
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Floats, Indices, Objects, Rows, entries_of, owners
from verify.mdp.floats import matrix
from verify.mdp.play import largest_reached
from verify.mdp.precision import DOUBLE, clipped, two_digits
from verify.mdp.results import MDPResult
from verify.mdp.tolerances import RTOL, Limits, Request
from verify.numeric import sparse_array
from verify.results import Result, unknown

Problem = Mapping[str, Any]
Arrays = dict[str, object]

MAX_ENTRIES = 10**7

_fractions = np.frompyfunc(Fraction, 2, 1)


class Criterion(Protocol):
    """`MDP` reads the model and the answers into a problem, and hands that to its criterion.

    `takes` names the parts of a question that it honors. `verify.mdp.parts` refuses all others.
    """

    takes: frozenset[str]

    def solve(self, problem: Problem, q_values: bool) -> Result:
        """The optimum, or the values of the problem's policy."""

    def judge(self, name: str, problem: Problem, answer: Any, request: Request) -> Result:
        """The verdict on "values" or "q_values", as `Numbers`, or on a "policy", as its problem."""


class Table:
    """The model by state and action. A state with fewer actions than another repeats its last one."""

    def __init__(self, model: Model) -> None:
        self.model, counts = model, np.diff(model.offsets)
        lengths, self.width = np.diff(model.transitions.offsets), int(counts.max())
        if lengths.sum() + (self.width - counts) @ lengths[model.offsets[1:] - 1] > MAX_ENTRIES:
            raise LimitError(f"the table of transitions is past the limit of {MAX_ENTRIES:,} entries")
        self.choices: Indices = model.offsets[:-1, None] + np.minimum(
            np.arange(self.width), counts[:, None] - 1
        )

    def arrays(self) -> Arrays:
        """P and R. Transitions to one state are added up."""
        model, rows = self.model, self.model.transitions
        (weights, totals, _), chosen = rows.integers, self.choices.ravel()
        entries, offsets = entries_of(rows.offsets, chosen)
        keys, where = np.unique(owners(offsets) * model.size + rows.columns[entries], return_inverse=True)
        merged = np.zeros(len(keys), dtype=object)
        np.add.at(merged, where, weights[entries])
        shape = (model.size, self.width, model.size)
        P = sparse_array(
            shape, np.unravel_index(keys, shape), _exact(merged, totals[chosen[keys // model.size]])
        )
        return {"P": P, "R": _exact(*exact_rewards(model)).take(self.choices)}

    def policy(self, policy: Rows) -> object:
        (shares, totals, _), states = policy.integers, owners(policy.offsets)
        places = (states, policy.columns - self.model.offsets[states])
        return sparse_array(self.choices.shape, places, _exact(shares, totals[states]))

    def subject(self) -> dict[str, object]:
        """What replay needs to give a solution in the model's own numbers of states and actions."""
        model, actions = self.model, self.model.actions[self.choices]
        subject: dict[str, object] = {"family": "criteria", "states": model.shown}
        return subject | ({} if (actions == np.arange(self.width)).all() else {"actions": actions})

    def notes(self, problem: Problem) -> list[str]:
        rescaled, limit = self.model.transitions.integers[2], problem.get("time_limit")
        notes = [f"{rescaled:,} row(s) of P did not sum to 1, and were rescaled exactly."] if rescaled else []
        return notes + ([f"The environment's time limit of {limit:,} step(s) is left out."] if limit else [])


def _exact(tops: Objects, bottoms: Objects) -> Numbers:
    rationals = np.asarray(_fractions(tops, bottoms))
    return Numbers(np.array(list(map(nearest_float, rationals.tolist()))), rationals)


def scales(model: Model, mix: sparse.csr_array, sizes: Floats) -> Floats:
    """The largest size that play reaches from each state. One that reaches none takes the smallest."""
    reached = largest_reached(mix @ matrix(model.transitions), clipped(sizes))
    return np.where(reached > 0, reached, reached[reached > 0].min() if reached.any() else 0)


def limits(
    request: Request, truth: Floats, scale: Floats, own: Floats, claimed: Floats, steps: float = 1
) -> Limits:
    """The whole tolerance of each entry. A float solver's rounding builds up over this many `steps`.

    Low precision excuses only a share of the entry's `own` size, since the scale may be that of a rare event.
    """
    relative, given = nearest_float(request.given.rtol) * clipped(truth), nearest_float(request.given.atol)
    rounding = np.maximum(16, steps) * request.unit * scale
    most = RTOL if request.unit == DOUBLE else 4e-3 * np.minimum(own, scale)
    excused = 0 if request.has_rtol else np.minimum(rounding, most)
    if request.has_atol:
        whole = relative + given + excused * (request.unit > DOUBLE)
        return Limits(whole, whole)
    passing = relative + two_digits(np.maximum(np.minimum(1e-12 * scale, RTOL), excused))
    # A correct solver may stop at an absolute tolerance, or work beside far larger numbers.
    doubt = np.maximum(min(RTOL, 1e-3 * scale.max()) if scale.any() else RTOL, 16 * rounding)
    printing = 0 if request.digits is None else request.digits.error(claimed)
    return Limits(passing, passing + two_digits(doubt + printing))


def in_doubt(asked: str, place: str, error: Fraction | float) -> MDPResult:
    """The verdict on an error between the two limits."""
    atol = float(two_digits(1.01 * float(error)))
    reason = (
        f"{place} Whether that matters hangs on a scale that only you know: it passes with atol={atol:g}."
    )
    return MDPResult.of(unknown(asked, reason), error=error, atol=atol)
