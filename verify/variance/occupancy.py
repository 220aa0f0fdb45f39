"""The occupancy LP: how often a policy plays each action at each (time, state, total)."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq
from scipy import sparse

from verify.kernel.numbers import fraction, rational
from verify.variance.aware import Graph


@dataclass(frozen=True)
class Occupancy:
    """E W and E W^2 as cvxpy expressions. They are linear in `flow`, which `constraints` keep balanced."""

    flow: Any
    constraints: list[Any]
    mean: Any
    second_moment: Any


def occupancy(graph: Graph, unit: fmpq) -> Occupancy:
    """What leaves a node is what arrives there, and 1 leaves the start. Totals are counted in `unit`s."""
    layers, finals = graph.totals.layers, graph.totals.finals
    nodes = np.cumsum([0, *(len(layer.node_starts) for layer in layers)])
    actions = np.cumsum([0, *(len(layer.action_starts) for layer in layers)])
    entries = []
    for time, layer in enumerate(layers):
        node_of, action_of = graph.owners(time)
        entries.append(
            (-np.ones(len(node_of)), nodes[time] + node_of, actions[time] + np.arange(len(node_of)))
        )
        entries.append((graph.chances[time], nodes[time + 1] + layer.children, actions[time] + action_of))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    arrivals = sparse.csr_array((values, (rows, columns)), shape=(nodes[-1] + len(finals), actions[-1]))
    inner, final = arrivals[: nodes[-1]], arrivals[nodes[-1] :]
    totals = (finals * fraction(graph.stages.step / unit)).astype(float)
    flow = cp.Variable(actions[-1], nonneg=True)
    balance = inner @ flow + (np.arange(nodes[-1]) == 0) == 0
    return Occupancy(flow, [balance], (totals @ final) @ flow, (totals**2 @ final) @ flow)


def price_of_mean(graph: Graph, mean: fmpq) -> fmpq | None:
    """The multiplier of E W = mean when E W^2 is least. It is only a float's guess at a slope to try."""
    unit = graph.stages.step * max(1, np.abs(graph.totals.finals).max())
    program = occupancy(graph, unit)
    fixed = program.mean == float(mean / unit)
    problem = cp.Problem(cp.Minimize(program.second_moment), [fixed, *program.constraints])
    try:
        problem.solve(solver=cp.HIGHS)
    except (cp.SolverError, ValueError):
        return None
    if problem.status != cp.OPTIMAL or not np.isfinite(fixed.dual_value):
        return None
    return -rational(Fraction(float(fixed.dual_value)).limit_denominator(10**9)) * unit
