"""Why a plan is not optimal, as a cycle of reassignments that lowers its cost."""

from fractions import Fraction

import numpy as np

from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.kernel.certificate import Fields
from verify.kernel.numbers import brief
from verify.kernel.rows import Floats, Indices
from verify.transport.forest import Forest

_TRIED = 8
_SHOWN = 12


def improvement(plan: Plan, optimum: Forest) -> str | None:
    """The best of a few cycles, in words. Each leaves pairs of the plan for pairs of the optimum.

    Those have reduced cost 0 and no pair has less, so a cycle that leaves a slack pair saves its slack.
    """
    model, used = plan.model, plan.kept
    rows, columns, amounts = plan.rows[used], plan.columns[used], plan.amounts.floats[used]
    best, (u, v) = optimum.plan(), optimum.potentials()
    with np.errstate(all="ignore"):
        waste = amounts * (model.cost.floats[rows, columns] - u.floats[rows] - v.floats[columns])
    found = []
    for start in np.argpartition(-waste, min(_TRIED, len(waste)) - 1)[:_TRIED].tolist():
        cycle = _cycle(model, best, rows, columns, amounts, start)
        if cycle:
            sources, old = rows[cycle], columns[cycle]
            rate = (model.cost.exact(sources, old) - model.cost.exact(sources, np.roll(old, -1))).total()
            amount = min(plan.amounts[k] for k in used[cycle])
            found.append((rate * amount, amount, sources.tolist(), old.tolist()))
    return _worded(model, *max(found)) if found and max(found)[0] > 0 else None


def _cycle(
    model: Model, best: Fields, rows: Indices, columns: Indices, amounts: Floats, start: int
) -> list[int]:
    """Entries of the plan from `start` on. The optimum joins each one's source to the next one's target."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    m, n = model.shape
    for share in (0.5, 1e-3, 0.0):  # a cycle through large entries moves more
        large = np.flatnonzero(amounts >= share * amounts[start])
        tails = np.concatenate([best["rows"], columns[large] + m]).astype(np.int32)
        heads = np.concatenate([best["columns"] + m, rows[large]]).astype(np.int32)
        graph = csr_array((np.ones(len(tails)), (tails, heads)), shape=(m + n, m + n))
        before = breadth_first_order(graph, rows[start])[1].astype(np.int64)
        source, cells = before[columns[start] + m], []
        if source >= 0:
            while source != rows[start]:
                cells.append(source * n + before[source] - m)
                source = before[before[source]]
            return [start, *np.searchsorted(rows * n + columns, cells[::-1]).tolist()]
    return []


def _worded(model: Model, saving: Fraction, amount: Fraction, sources: list[int], old: list[int]) -> str:
    steps = [
        f"source {model.name(0, source)} from target {model.name(1, before)} to {model.name(1, after)}"
        for source, before, after in zip(sources, old, old[1:] + old[:1], strict=True)
    ]
    rest = f", and so on around {len(steps):,} sources" if len(steps) > _SHOWN else ""
    return (
        f"A cycle of reassignments lowers the cost by {brief(saving, 6)}: "
        f"move {brief(amount, 6)} of {', '.join(steps[:_SHOWN])}{rest}."
    )
