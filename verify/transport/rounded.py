"""Whether a plan may be a right one that was saved with few digits. No verdict but `unknown` rests on it."""

from fractions import Fraction

import numpy as np

from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.kernel.rows import Floats, Indices
from verify.tolerances.digits import Digits
from verify.tolerances.terms import SLIGHT, Terms
from verify.transport.posed import Posed
from verify.transport.sinkhorn import Sinkhorn

_STEPS = 1000  # whole units of flow to the largest rounding error


@np.errstate(all="ignore")
def may_be_rounded(posed: Posed, plan: Plan, digits: Digits, terms: Terms, epsilon: Fraction | None) -> bool:
    """Whether some plan that would pass is within the rounding of each entry."""
    model, given = posed.model, np.zeros(posed.model.shape)
    given[plan.rows, plan.columns] = plan.amounts.floats
    room = (1 + SLIGHT) * digits.error(given) + terms.rate * abs(given)
    if epsilon is not None:
        sinkhorn = Sinkhorn(model, posed.optimum(), epsilon)
        sinkhorn.converge(1e-10)
        beyond = np.maximum(abs(given - sinkhorn.plan()) - room, 0).sum()
        return bool(beyond <= 10 * terms.rate * model.a.floats.sum())
    # An entry that was printed as 0 may hold mass only on a pair that an optimal plan can use.
    u, v = (side.floats for side in posed.optimum().potentials())
    slacks = model.cost.floats - u[:, None] - v
    rows, columns = np.nonzero((given != 0) | (slacks <= 1e-9 * (abs(u)[:, None] + abs(v))))
    given, room = given[rows, columns], room[rows, columns]
    return _can_meet(model, rows, columns, np.maximum(given - room, 0), given + room)


def _can_meet(model: Model, rows: Indices, columns: Indices, low: Floats, high: Floats) -> bool:
    """Whether amounts between these bounds can meet the weights, by a maximum flow above the low ones."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    (m, n), unit = model.shape, (high - low).max() / _STEPS
    sent = np.concatenate([np.bincount(rows, low, m), np.bincount(columns, low, n)])
    lacking = (np.concatenate([model.a.floats, model.b.floats]) - sent) / unit
    if (high < low).any() or not ((lacking > -1) & (lacking < 2**30)).all():
        return False
    source, sink = m + n, m + n + 1
    tails = np.concatenate([np.full(m, source), m + np.arange(n), rows]).astype(np.int32)
    heads = np.concatenate([np.arange(m), np.full(n, sink), m + columns]).astype(np.int32)
    capacities = np.ceil(np.concatenate([lacking, (high - low) / unit])).astype(np.int32)
    graph = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    return bool(maximum_flow(graph, source, sink).flow_value >= lacking[:m].sum() - 1)
