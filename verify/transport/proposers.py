"""Float solvers. Their answers are starting points, and nothing depends on their being right."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from verify.coupling.costs import Cost, doubtful, reduced, reduced_floor, row_blocks
from verify.coupling.model import Model
from verify.interruptible import interruptible
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats, Indices
from verify.transport.forest import Proposal

_POT_BYTES_PER_PAIR = 34
_DENSE_PAIRS = 10**7  # up to which POT gets every pair
_SAMPLED_PAIRS = 3 * 10**6
_ROUNDS, _ADDED = 100, 8
_SAMPLED_ROWS = 32
_NOWHERE = np.zeros(0, np.int64)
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
Weights = tuple[Numbers, Numbers]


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
    """POT's solver, on a dense or sparse cost."""
    is_large = isinstance(cost, np.ndarray) and cost.size > _DENSE_PAIRS
    return (_on_few_pairs if is_large else _on_all_pairs)(a, b, cost)


def _on_all_pairs(a: Floats, b: Floats, cost: Any) -> Guess:
    """The iteration cap grows with the problem."""
    import ot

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
    sources, targets = np.flatnonzero(a), np.flatnonzero(b)
    step = math.ceil(math.sqrt(len(sources) * len(targets) / _SAMPLED_PAIRS))
    rows, columns = sources[::step], targets[::step]
    sample = _on_all_pairs(
        a[rows] / a[rows].sum(), b[columns] / b[columns].sum(), cost[np.ix_(rows, columns)]
    )
    guess = _extended(cost, sample, rows, columns)
    if step == 1:
        return guess
    # The northwest corner rule gives some plan. The nearest pairs suit weights that are much alike.
    corner = support(ot.emd_1d(np.arange(float(m)), np.arange(float(n)), a, b, dense=False))
    starts = (guess.u, guess.v), (np.zeros(m), np.zeros(n))

    def cheap(u: Floats, v: Floats, below: float) -> Indices:
        return _cheap_cells(cost, np.where(a > 0, u, -np.inf), np.where(b > 0, v, -np.inf), below)

    cells = np.unique(np.concatenate([corner[0] * n + corner[1], *(cheap(*x, np.inf) for x in starts)]))
    for _ in range(_ROUNDS):
        pairs = np.divmod(cells, n)
        guess = _on_all_pairs(a, b, coo_array((cost[pairs], pairs), shape=cost.shape))
        noise = 1e-9 * max(abs(guess.u[sources]).max(), abs(guess.v[targets]).max())  # left to `refine`
        known, cells = len(cells), np.union1d(cells, cheap(guess.u, guess.v, -noise))
        if len(cells) == known:
            break
    places = sources.searchsorted(guess.rows), targets.searchsorted(guess.columns)
    return _extended(cost, Guess(*places, guess.u[sources], guess.v[targets]), sources, targets)


def _extended(cost: Floats, part: Guess, rows: Indices, columns: Indices) -> Guess:
    """A solution on some rows and columns, with the largest feasible potentials on the others."""
    u = np.concatenate([(cost[block][:, columns] - part.v).min(axis=1) for block in row_blocks(cost)])
    v = reduce(np.minimum, ((cost[block] - u[block, None]).min(axis=0) for block in row_blocks(cost)))
    return Guess(rows[part.rows], columns[part.columns], u, v)


def _cheap_cells(cost: Floats, u: Floats, v: Floats, below: float) -> Indices:
    """The few pairs of least reduced cost in each row and in each column, where that is below the limit."""
    n, cells = cost.shape[1], []
    for costs, own, other, (down, across) in ((cost, u, v, (n, 1)), (cost.T, v, u, (1, n))):
        for block in row_blocks(costs):
            slack = costs[block] - own[block, None] - other
            rows = np.flatnonzero(slack.min(axis=1) < below)[:, None]
            columns = slack[rows[:, 0]].argpartition(min(_ADDED, len(other)) - 1, axis=1)[:, :_ADDED]
            cells.append(((rows + block.start) * down + columns * across).ravel())
    return np.concatenate(cells)


BY_NAME: dict[str, Proposer | None] = {"cvxpy": linear_programs, "pot": network_simplex, "pivots": None}


def propose(model: Model, proposer: Proposer | None, weights: Weights | None = None) -> Proposal:
    """The proposer's answer, on costs that are first brought into a range that floats can handle."""
    if proposer is None:
        return unpriced(model)
    costs, offset, unit = _conditioned(model.cost.floats)
    guess = _ask(proposer, weights or (model.a, model.b), costs)
    if guess is None:
        return unpriced(model)
    with np.errstate(all="ignore"):
        return from_floats(model, *_basis(guess, costs), guess.u * unit + offset, guess.v * unit)


def unpriced(model: Model, rows: Indices = _NOWHERE, columns: Indices = _NOWHERE) -> Proposal:
    """Some pairs, with potentials of 0."""
    return Proposal(rows, columns, *(Numbers.ratio(np.zeros(size, object), 1) for size in model.shape))


def refine(model: Model, weights: Weights, base: tuple[Numbers, Numbers], unit: Fraction) -> Proposal:
    """Solve again on the exact reduced costs of `base`, in multiples of `unit`, the size of its faults.

    Floats can tell those faults apart, and only the pairs that are nearly tight take part.
    """
    from scipy.sparse import coo_array

    near = _nearly_tight(model.cost, *base, unit) if model.cost.floats.size > _DENSE_PAIRS else None
    costs = reduced_floor(model.cost, *base, unit, _REACH) if near is None else near.data
    lowest = max(float(costs.min()), -_RANGE)
    pairs = np.nonzero(costs < _REACH)
    np.maximum(costs, lowest, out=costs)
    costs -= lowest  # POT can call negative costs infeasible
    if near is None:
        near = (
            coo_array((costs[pairs], pairs), shape=costs.shape) if 4 * len(pairs[0]) < costs.size else costs
        )
    guess = _ask(network_simplex, weights, near)
    if guess is None:
        return Proposal(pairs[0][:0], pairs[0][:0], *base)
    scale = math.lcm(base[0].denominator, base[1].denominator, unit.denominator)
    steps = (guess.u + lowest - guess.u[0], guess.v + guess.u[0])
    u, v = (old - _rounded(-step, scale, unit) for old, step in zip(base, steps, strict=True))
    return Proposal(*(_basis(guess, costs) if costs.ndim == 2 else (guess.rows, guess.columns)), u, v)


def _nearly_tight(cost: Cost, u: Numbers, v: Numbers, unit: Fraction) -> Any:
    """The reduced costs within reach, over `unit`, with no dense matrix. None if they are many."""
    from scipy.sparse import coo_array

    reach = Numbers.ratio(np.full(len(u), -int(_REACH) * unit.numerator, dtype=object), unit.denominator)
    parts, count = [], 0
    for rows, columns in doubtful(cost, u - reach, v):
        if (count := count + len(rows)) > _SAMPLED_PAIRS:
            return None
        parts.append((reduced(cost, u, v, rows, columns).times(1 / unit).floats, rows, columns))
    costs, *pairs = map(np.concatenate, zip(*parts, strict=True))
    return coo_array((np.minimum(costs, _REACH), tuple(pairs)), shape=cost.floats.shape)


def from_floats(model: Model, rows: Indices, columns: Indices, u: Floats, v: Floats) -> Proposal:
    """Potentials are rounded to the costs' own grid, so that whole costs get whole potentials."""
    step = max(1, len(rows) // 64)
    some_rows, some_columns = rows[::step], columns[::step]
    allowed = model.cost.allowed(some_rows, some_columns)
    scale = model.cost.exact(some_rows[allowed], some_columns[allowed]).denominator
    with np.errstate(all="ignore"):
        return Proposal(rows, columns, _rounded(u - u[0], scale), _rounded(v + u[0], scale))


def _rounded(values: Floats, scale: int, unit: Fraction = Fraction(1)) -> Numbers:
    """values * unit, to the nearest multiple of 1 / scale. What is not finite becomes 0."""
    top, bottom = (scale * unit).as_integer_ratio()
    ratios = map(float.as_integer_ratio, np.where(np.isfinite(values), values, 0.0).tolist())
    return Numbers.ratio(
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


def _ask(proposer: Proposer, weights: Weights, costs: Any) -> Guess | None:
    scale = math.lcm(*(side.denominator for side in weights))
    a, b = (side.over(scale) for side in weights)
    # In lowest terms and over a power of two, whole and uniform weights stay exact as floats.
    common = math.gcd(*a, *b)
    total = common << (a.sum() // common).bit_length()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a solver's doubts are settled by the exact pivots
        try:
            return proposer(Numbers.ratio(a, total).floats, Numbers.ratio(b, total).floats, costs)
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
