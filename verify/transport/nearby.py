"""Weights within rounding of the given ones, where a forbidden or very dear pair makes that count."""

import numpy as np

from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.rows import Indices
from verify.tolerances.weights import part_of, rounding
from verify.transport import proposers
from verify.transport.simplex import optimize


def feasible_weights(model: Model, stuck: Indices, large: bool) -> dict[str, Numbers] | None:
    """Weights within rounding that have a plan, if any are found. The `stuck` sources hold too much.

    A spare source and a spare target take up what cannot be moved, from the heaviest points that will do.
    """
    (m, n), (share, gathered) = model.shape, rounding(model)
    allowed = model.cost.allowed(slice(None), slice(None))
    shortfall = model.a.take(stuck).total() - model.b.take(allowed[stuck].any(axis=0)).total()
    if shortfall > share * model.mass + gathered:
        return None
    cost = np.zeros((m + 1, n + 1))
    cost[:m, :n][~allowed] = np.inf
    cost[:m, n], cost[m, :n] = (1 + (-side.numerators).argsort().argsort() for side in (model.a, model.b))
    padded = Model(
        {"a": [*model.a.fractions(), shortfall], "b": [*model.b.fractions(), shortfall], "cost": cost}
    )
    proposal = proposers.propose(padded, proposers.network_simplex if large else None)
    plan = optimize(padded, proposal, refining=large).plan()
    nearby = marginals(model, part_of(plan, (plan["rows"] < m) & (plan["columns"] < n)))
    for given, near in zip((model.a, model.b), nearby.values(), strict=True):
        if max((given.times(1 - share) - near).fractions()) > gathered:
            return None
    return nearby


def marginals(model: Model, plan: Fields) -> dict[str, Numbers]:
    (m, n), amounts = model.shape, plan["amounts"]
    return {"a": amounts.sums(plan["rows"], m), "b": amounts.sums(plan["columns"], n)}
