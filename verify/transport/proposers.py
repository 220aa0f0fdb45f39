"""Float solvers. Their answers are starting points, and nothing depends on their being right."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from verify.interruptible import interruptible
from verify.kernel.transport.costs import reduced_floor, row_blocks
from verify.kernel.transport.model import Model
from verify.kernel.transport.scaled import Floats, Indices, Scaled
from verify.transport.forest import Proposal

_POT_BYTES_PER_PAIR = 34
_DENSE_PAIRS = 10**7  # up to which POT gets every pair
_ROUNDS, _ADDED = 100, 8
_SAMPLED_ROWS = 32
_REACH = 1000.0  # how many times the worst fault a reduced cost may be, and still matter in mending it
_RANGE = 1e6  # costs this many times the small ones are cut down, since they would drown the rest


@dataclass(frozen=True, eq=False)
class Guess:
    """The pairs that a solver's plan uses, largest amount first, and its potentials."""

    rows: Indices
    columns: Indices
    u: Floats
    v: Floats


Proposer = Callable[[Floats, Floats, Floats], Guess | None]
Weights = tuple[Scaled, Scaled]


def linear_programs(a: Floats, b: Floats, cost: Floats) -> Guess | None:
    """The primal LP and the dual LP, each solved on its own in cvxpy."""
    import cvxpy as cp

    m, n = cost.shape
    plan, u, v = cp.Variable((m, n), nonneg=True), cp.Variable((m, 1)), cp.Variable((1, n))
    marginals = [cp.sum(plan, axis=1) == a, cp.sum(plan, axis=0) == b]
    primal = cp.Problem(cp.Minimize(cp.sum(cp.multiply(cost, plan))), marginals)
    below_cost = u @ np.ones((1, n)) + np.ones((m, 1)) @ v <= cost
    dual = cp.Problem(cp.Maximize(cp.sum(a @ u) + cp.sum(v @ b)), [below_cost, u[0, 0] == 0])
    for program in (primal, dual):
        # HiGHS ends at a vertex; the default solver does not.
        interruptible(partial(program.solve, solver=cp.HIGHS))
    solved = primal.status == dual.status == cp.OPTIMAL
    if not solved or plan.value is None or u.value is None or v.value is None:
        return None
    return Guess(*support(plan.value), u.value.ravel(), v.value.ravel())


def network_simplex(a: Floats, b: Floats, cost: Any) -> Guess:
    """POT's solver, on a dense or sparse cost, with an iteration cap that grows with the problem."""
    import ot

    if isinstance(cost, np.ndarray) and cost.size > _DENSE_PAIRS:
        return _on_few_pairs(a, b, cost)
    # POT aborts the process if an allocation fails, so ask first. Untouched pages cost nothing.
    np.empty((cost.size, _POT_BYTES_PER_PAIR), dtype=np.uint8)
    cap = 10**5 + 10 * len(a) * len(b)
    plan, log = interruptible(partial(ot.emd, a, b, cost, numItermax=cap, log=True, center_dual=False))
    return Guess(*support(plan), log["u"], log["v"])


def _on_few_pairs(a: Floats, b: Floats, cost: Floats) -> Guess:
    """Column generation: solve on some pairs, and add those that the potentials show to be cheap."""
    import ot
    from scipy.sparse import coo_array

    m, n = cost.shape
    northwest = ot.emd_1d(np.arange(float(m)), np.arange(float(n)), a, b, dense=False)
    guess = Guess(*support(northwest), np.zeros(m), np.zeros(n))
    cells = np.union1d(guess.rows * n + guess.columns, _cheap_cells(cost, guess, np.inf))
    for _ in range(_ROUNDS):
        pairs = np.divmod(cells, n)
        guess = network_simplex(a, b, coo_array((cost[pairs], pairs), shape=cost.shape))
        noise = 1e-13 * max(abs(guess.u).max(), abs(guess.v).max())
        guess.u[a == 0], guess.v[b == 0] = -np.inf, -np.inf  # POT leaves out points of no weight
        known, cells = len(cells), np.union1d(cells, _cheap_cells(cost, guess, -noise))
        if len(cells) == known:
            break
    for i in np.flatnonzero(a == 0):
        guess.u[i] = (cost[i] - guess.v).min()
    for j in np.flatnonzero(b == 0):
        guess.v[j] = (cost[:, j] - guess.u).min()
    return guess


def _cheap_cells(cost: Floats, guess: Guess, below: float) -> Indices:
    """The few pairs of least reduced cost in each row and in each column, where that is below the limit."""
    n, cells = cost.shape[1], []
    for costs, u, v, (down, across) in ((cost, guess.u, guess.v, (n, 1)), (cost.T, guess.v, guess.u, (1, n))):
        for block in row_blocks(costs):
            slack = costs[block] - u[block, None] - v
            rows = np.flatnonzero(slack.min(axis=1) < below)[:, None]
            columns = slack[rows[:, 0]].argpartition(min(_ADDED, len(v)) - 1, axis=1)[:, :_ADDED]
            cells.append(((rows + block.start) * down + columns * across).ravel())
    return np.concatenate(cells)


BY_NAME: dict[str, Proposer | None] = {"cvxpy": linear_programs, "pot": network_simplex, "pivots": None}


def propose(model: Model, proposer: Proposer | None, weights: Weights | None = None) -> Proposal:
    """The proposer's answer, on costs that are first brought into a range that floats can handle."""
    costs, offset, unit = _conditioned(model.cost.floats)
    guess = _ask(proposer, weights or (model.a, model.b), costs)
    if guess is None:
        return from_floats(model, *np.zeros((2, 0), np.int64), *map(np.zeros, model.shape))
    with np.errstate(all="ignore"):
        return from_floats(model, *_basis(guess, costs), guess.u * unit + offset, guess.v * unit)


def refine(model: Model, weights: Weights, base: tuple[Scaled, Scaled], unit: Fraction) -> Proposal:
    """Solve again on the exact reduced costs of `base`, in multiples of `unit`, the size of its faults.

    Floats can tell those faults apart, and only the pairs that are nearly tight take part.
    """
    from scipy.sparse import coo_array

    costs = reduced_floor(model.cost, *base, unit, _REACH)
    lowest = max(float(costs.min()), -_RANGE)
    rows, columns = np.nonzero(costs < _REACH)
    np.maximum(costs, lowest, out=costs)
    costs -= lowest  # POT can call negative costs infeasible
    few = 4 * len(rows) < costs.size
    near = coo_array((costs[rows, columns], (rows, columns)), shape=costs.shape) if few else costs
    guess = _ask(network_simplex, weights, near)
    if guess is None:
        return Proposal(rows[:0], columns[:0], *base)
    scale = math.lcm(base[0].denominator, base[1].denominator, unit.denominator)
    steps = (guess.u + lowest - guess.u[0], guess.v + guess.u[0])
    u, v = (old - _rounded(-step, scale, unit) for old, step in zip(base, steps, strict=True))
    return Proposal(*_basis(guess, costs), u, v)


def from_floats(model: Model, rows: Indices, columns: Indices, u: Floats, v: Floats) -> Proposal:
    """Potentials are rounded to the costs' own grid, so that whole costs get whole potentials."""
    step = max(1, len(rows) // 64)
    some_rows, some_columns = rows[::step], columns[::step]
    allowed = model.cost.allowed(some_rows, some_columns)
    scale = model.cost.exact(some_rows[allowed], some_columns[allowed]).denominator
    with np.errstate(all="ignore"):
        return Proposal(rows, columns, _rounded(u - u[0], scale), _rounded(v + u[0], scale))


def _rounded(values: Floats, scale: int, unit: Fraction = Fraction(1)) -> Scaled:
    """values * unit, to the nearest multiple of 1 / scale. What is not finite becomes 0."""
    top, bottom = (scale * unit).as_integer_ratio()
    ratios = map(float.as_integer_ratio, np.where(np.isfinite(values), values, 0.0).tolist())
    return Scaled(
        np.array([(2 * p * top + q * bottom) // (2 * q * bottom) for p, q in ratios], object), scale
    )


def support(plan: Any) -> tuple[Indices, Indices]:
    """The pairs that a dense or COO plan uses, largest amount first."""
    if not isinstance(plan, np.ndarray):
        order = np.argsort(-plan.data, kind="stable")[: np.count_nonzero(plan.data > 0)]
        return plan.row[order].astype(np.int64), plan.col[order].astype(np.int64)
    cells = np.flatnonzero(plan > 0)
    return np.divmod(cells[np.argsort(-plan.ravel()[cells], kind="stable")], plan.shape[1])


def _basis(guess: Guess, costs: Floats) -> tuple[Indices, Indices]:
    """The plan's pairs. If they are too few for a tree, the pairs that are tight but empty follow."""
    rows, columns = guess.rows, guess.columns
    (m, n), close = costs.shape, 1e-11 * max(abs(guess.u).max(), abs(guess.v).max())
    if len(rows) >= m + n - 1:
        return rows, columns
    cells, slacks = [], []
    for block in row_blocks(costs):
        slack = costs[block] - guess.v
        tight = np.flatnonzero(slack <= guess.u[block, None] + close)
        if len(tight) > 16 * len(slack):
            return rows, columns  # among so many ties, the solver's own basis cannot be told
        cells.append(tight + block.start * n)
        slacks.append(abs(slack.ravel()[tight] - guess.u[cells[-1] // n]))
    more = np.divmod(np.concatenate(cells)[np.concatenate(slacks).argsort()], n)
    return np.concatenate([rows, more[0]]), np.concatenate([columns, more[1]])


def _ask(proposer: Proposer | None, weights: Weights, costs: Any) -> Guess | None:
    if proposer is None:
        return None
    scale = math.lcm(*(side.denominator for side in weights))
    a, b = (side.over(scale) for side in weights)
    # In lowest terms and over a power of two, whole and uniform weights stay exact as floats.
    common = math.gcd(*a, *b)
    total = common << (a.sum() // common).bit_length()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a solver's doubts are settled by the exact pivots
        try:
            return proposer(Scaled(a, total).floats(), Scaled(b, total).floats(), costs)
        except (ImportError, MemoryError):
            raise
        except Exception:  # and so are its failures, which come in many types
            return None


def _conditioned(costs: Floats) -> tuple[Floats, Floats | float, float]:
    """Finite costs from 0 up, with the offsets and unit that undo the change. Tame costs are not copied."""
    sample = np.clip(costs[:: max(1, len(costs) // _SAMPLED_ROWS)], -1e300, 1e300)
    above = sample - sample.min(axis=1, keepdims=True)
    above = above[(above > 0) & (sample < 1e300)]
    small = float(np.quantile(above, 0.01, method="lower")) if len(above) else 1.0
    if costs.min() >= 0 and 1e-4 < small < 1e6 and costs.max() <= _RANGE * small:
        return costs, 0.0, 1.0
    unit = math.ldexp(1.0, math.frexp(small)[1] - 1)
    tame = np.clip(costs, -1e300, 1e305)
    offset = tame.min(axis=1)
    tame -= offset[:, None]
    with np.errstate(over="ignore"):
        tame /= unit
    return np.minimum(tame, _RANGE, out=tame), offset, unit
