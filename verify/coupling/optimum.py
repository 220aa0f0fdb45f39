"""The least cost of a transport problem, or that it has no plan."""

from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.arrays import feasible_arrays
from verify.coupling.costs import ROOT_DIGITS
from verify.coupling.findings import Finding, Theorem
from verify.coupling.model import Bracket, Feasible, Model, Moves, listed
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import Interval, outward
from verify.kernel.errors import InputError, Rejected, require
from verify.kernel.numbers import brief

_SHOWN = 12


def spelled(interval: Interval) -> str:
    """A value that is known exactly, or between two bounds."""
    if interval[0] == interval[1]:
        return brief(interval[0], 12)
    return "between {:g} and {:g}".format(*outward(interval, 12))


def optimum(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """Equal objectives make both sides optimal."""
    bracket = Bracket.read(evidence, model)
    plan, (dual, high) = bracket.plan, bracket.bounds
    require(plan.counts is None, "the plan must list every amount")
    require(plan.cost[0] == dual, "the primal and dual objectives differ")
    moves = zip(plan.rows.tolist(), plan.columns.tolist(), plan.amounts.fractions(), strict=True)
    facts: dict[str, Any] = {"value": dual, "primal_objective": plan.cost[0], "dual_objective": dual}
    statement = f"In {model}, the least cost is {brief(dual, 12)}."
    if high != dual:
        facts["bounds"] = (dual, high)
        statement = (
            f"In {model}, the least cost is {spelled((dual, high))}. The value, plan and potentials are "
            "exactly optimal once each irrational distance is rounded down, "
            f"by less than 1e-{ROOT_DIGITS} of itself."
        )
    facts |= {
        "plan": Moves.of(moves, model.shape),
        "potentials": (tuple(bracket.u.fractions()), tuple(bracket.v.fractions())),
    }
    sentence, monge = _monge(model, plan, exactly=high == dual)
    at = {"u": bracket.u, "v": bracket.v, "value": dual, "rounding": high - dual}
    return Finding(
        Theorem("optimum", at | feasible_arrays(model, plan)[0]), statement + sentence, facts | monge
    )


def _monge(model: Model, plan: Feasible, exactly: bool) -> tuple[str, dict[str, Any]]:
    """Whether a plan that splits no source is optimal, where this plan or a count settles it."""
    targets = dict(zip(plan.rows.tolist(), plan.columns.tolist(), strict=True))
    if len(targets) == len(plan.rows):
        mapping = tuple(targets.get(source) for source in range(model.shape[0]))
        sentence = " A Monge map attains it." if exactly else " That plan is a Monge map."
        return sentence, {"monge": True, "monge_map": mapping}
    sources, sinks = ([w for w in side.numerators if w] for side in (model.a, model.b))
    if len(set(sources)) == len(set(sinks)) == 1 and len(sources) % len(sinks):
        reason = (
            f"the weights are uniform, and {len(sinks)} targets cannot share {len(sources)} whole source(s)"
        )
        return f" No Monge map exists: {reason}.", {"monge": False}
    return "", {}


def infeasible(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """Hall's condition fails: some sources hold more than all the targets that they may use can take."""
    try:
        sources = np.unique(indices(evidence["sources"], "sources", model.shape[0]))
    except InputError as error:
        raise Rejected(str(error)) from None
    reached = np.zeros(model.shape[1], dtype=bool)
    for source in sources:
        reached |= model.cost.allowed(source, slice(None))
    supply: Fraction = model.a.take(sources).total()
    room = model.b.take(reached).total()
    require(supply > room, "those sources fit in the targets that they may use")
    targets = np.flatnonzero(reached).tolist()
    facts = {"feasible": False, "sources": sources.tolist(), "targets": targets, "shortfall": supply - room}
    reason = (
        f"No plan exists: the sources {_some(model, 0, sources.tolist())} hold {brief(supply)}, "
        f"but may use only the targets {_some(model, 1, targets)}, which take {brief(room)}."
    )
    statement = f"In {model}, some plan avoids the forbidden pairs."
    marks = {"u": np.isin(np.arange(model.shape[0]), sources), "v": reached}
    at = {name: Numbers.read(mark, name, 1).scaled() for name, mark in marks.items()}
    return Finding(Theorem("infeasible", at), statement, facts, (reason,))


def _some(model: Model, axis: int, members: list[int]) -> str:
    return listed([model.name(axis, k) for k in members[:_SHOWN]] + ["..."] * (len(members) > _SHOWN))
