"""The exact values of a policy, and how often it visits each state."""

import math

import numpy as np
from flint import fmpq
from scipy.sparse import csgraph

from verify.algebra.instances import require_values
from verify.algebra.td import RewardProcess
from verify.bellman.system import System
from verify.kernel.errors import InputError, LimitError
from verify.mdp import linear
from verify.mdp.floats import Stuck, components, graph
from verify.mdp.search import FULL_WORK
from verify.progress import progress
from verify.rationals import quotients

Row = dict[int, fmpq]


def true_values(chain: RewardProcess) -> list[fmpq]:
    require_values(chain)
    return _solve([{t: chain.discount * p for t, p in row.items()} for row in chain.rows], chain.r.entries())


def on_policy(chain: RewardProcess, start: list[fmpq]) -> list[fmpq]:
    """The visits to each state in an episode or, if the policy may go on forever, in the long run."""
    first = [fmpq(0) if end else share for share, end in zip(start, chain.ended, strict=False)]
    edges = [(s, t) for s, row in enumerate(chain.rows) for t in row]
    edges += [(chain.size, s) for s, share in enumerate(first) if share]
    sources, targets = np.array(edges).T
    reached = csgraph.breadth_first_order(graph(sources, targets, chain.size + 1), chain.size)[0][1:].tolist()
    group = components(sources, targets, chain.size + 1)
    leaky = {
        group[s] for s in reached if sum(p for t, p in chain.rows[s].items() if group[t] == group[s]) < 1
    }
    closed = list({group[s]: s for s in reached if group[s] not in leaky}.values())
    if len(closed) > 1:
        names = " and ".join(map(chain.question.model.state_name, closed[:2]))
        raise InputError(
            f"the policy can settle in separate places, as at the states {names}; give a weighting"
        )
    # Solving for the visits over each row's denominator keeps the equations' coefficients short.
    scales = [math.lcm(*(int(p.q) for p in row.values())) for row in chain.rows]
    inflows: list[Row] = [{} for _ in first]
    for source in reached:
        for target, probability in chain.rows[source].items():
            inflows[target][source] = probability * scales[source] / scales[target]
    for state in closed:
        # The long run is made of trips from one recurrent state back to it.
        first, inflows[state] = [fmpq(int(s == state)) for s in range(chain.size)], {}
    scaled = _solve(inflows, [share / scale for share, scale in zip(first, scales, strict=True)])
    return [x * scale for x, scale in zip(scaled, scales, strict=True)]


def _solve(rows: list[Row], constants: list[fmpq]) -> list[fmpq]:
    """The x with x = constants + rows x."""
    rows = [row or {state: fmpq(0)} for state, row in enumerate(rows)]
    whole = [
        linear.vector(np.array([b, *row.values()], dtype=object))
        for row, b in zip(rows, constants, strict=True)
    ]
    system = System(
        states=np.arange(len(rows)),
        offsets=np.cumsum([0, *map(len, rows)]),
        targets=np.array([target for row in rows for target in row]),
        weights=np.array([top for row in whole for top in row.numerators[1:]], dtype=object),
        constants=np.array([row.numerators[0] for row in whole], dtype=object),
        scales=np.array([row.denominator for row in whole], dtype=object),
    )
    try:
        with progress("solving") as report, np.errstate(all="ignore"):
            x = linear.Chain(system, linear.Budget(FULL_WORK, report)).solve(system.constants)
    except Stuck as error:
        raise LimitError(str(error)) from None
    return quotients(x.numerators, x.denominator).tolist()
