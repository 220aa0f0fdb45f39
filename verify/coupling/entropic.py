"""Bounds on the least value of cost - epsilon * entropy, where the entropy of a plan is -sum p log p."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from verify.coupling.answers import Comparison, decimal, read_limit, read_tolerance, within
from verify.coupling.costs import ROOT_DIGITS, reduced_floor, row_blocks
from verify.coupling.findings import Finding, Theorem
from verify.coupling.model import Bracket, Feasible, Model, add, around, once, read_margin, read_potentials
from verify.coupling.optimum import spelled
from verify.coupling.plans import Plan
from verify.kernel.certificate import Fields
from verify.kernel.enclosures import (
    BLOCK,
    EXP_ERROR,
    LOG_ERROR,
    ROUNDOFF,
    Interval,
    exp,
    log,
    pairwise_sum,
    shortened,
)
from verify.kernel.errors import InputError, LimitError, Rejected, require
from verify.kernel.numbers import brief, exact
from verify.kernel.rows import Floats


def read_epsilon(value: object, model: Model) -> Fraction:
    epsilon = exact(value, "epsilon")
    if epsilon <= 0:
        raise InputError(f"epsilon must be positive, not {brief(epsilon)}")
    if not Fraction(1, 10**300) <= epsilon <= 10**300:
        raise LimitError("epsilon is past the limits of 1e-300 and 1e300")
    if not 1e-100 < model.mass < 1e100:
        raise LimitError("the total mass is past the entropic limits of 1e-100 and 1e100")
    return epsilon


@np.errstate(all="ignore")
def sum_x_log_x(amounts: Floats) -> Interval:
    """The sum of x log x, over amounts x >= 0 that are each known to 4 roundoffs, or to UNDERFLOW."""
    total = around(0.0, len(amounts) * 1e-290)  # covers those that are left out below
    for start in range(0, len(amounts), BLOCK):
        block = amounts[start : start + BLOCK]
        block = block[block > 1e-295]
        terms = block * log(block)
        total = add(total, around(pairwise_sum(terms), 2 * LOG_ERROR * pairwise_sum(block + abs(terms))))
    return total


def _objective(cost: Interval, negentropy: Interval, epsilon: Fraction) -> Interval:
    return add(cost, (epsilon * negentropy[0], epsilon * negentropy[1]))


def _negentropy(plan: Fields, model: Model) -> Interval:
    feasible = once(Feasible.read, plan, model, True)
    amounts = feasible.amounts.floats
    if feasible.counts is not None:
        require(feasible.unit > 1e-200, "the unit is too small")
        counts = feasible.counts.floats
        amounts = np.concatenate([amounts, counts[counts > 0] * float(feasible.unit)])
    return sum_x_log_x(amounts)


def _lower_bound(potentials: Fields, model: Model, epsilon: Fraction) -> Fraction:
    """p log p >= p t + p - exp(t) for every t. With t = (u[i] + v[j] - c[i, j]) / epsilon, summing shows
    that each plan's objective is at least a.u + b.v + epsilon * (mass - sum exp(t))."""
    u, v = read_potentials(potentials, model)
    floor = reduced_floor(model.cost, u, v, epsilon, 600)
    require(floor.min() > -600, "the entropic potentials are far too large")
    gibbs = sum(Fraction(pairwise_sum(exp(-floor[block].ravel()))) for block in row_blocks(floor))
    return model.a.dot(u) + model.b.dot(v) + epsilon * (model.mass - gibbs * (1 + 2 * Fraction(EXP_ERROR)))


def _bounds(model: Model, epsilon: Fraction, evidence: Fields) -> tuple[Interval, Interval, Theorem]:
    """On the entropic optimum and on the least cost. The one feasible plan gives both upper bounds."""
    bracket, margin = Bracket.read(evidence, model), read_margin(evidence, "objective")
    try:
        f, g = read_potentials(evidence["entropic_potentials"], model)
    except InputError as error:
        raise Rejected(str(error)) from None
    floor = once(_lower_bound, evidence["entropic_potentials"], model, epsilon) - margin
    ceiling = _objective(bracket.plan.cost, once(_negentropy, evidence["plan"], model), epsilon)[1] + margin
    theorem = Theorem.within(
        model, bracket, "entropic", epsilon=epsilon, f=f, g=g, floor=floor, ceiling=ceiling
    )
    return (floor, ceiling), bracket.bounds, theorem


def _named(epsilon: Fraction) -> str:
    return f"cost - {brief(epsilon)} * entropy, with entropy = -sum p log p,"


def entropic(model: Model, problem: Fields, evidence: Fields) -> Finding:
    epsilon = read_epsilon(problem["epsilon"], model)
    bounds, unregularized, theorem = _bounds(model, epsilon, evidence)
    statement = (
        f"In {model}, the least value of {_named(epsilon)} is {spelled(bounds)}. "
        f"The least cost alone is {spelled(unregularized)}."
    )
    facts = {"bounds": shortened(bounds), "cost_bounds": shortened(unregularized)}
    return Finding(theorem, statement, facts)


@np.errstate(all="ignore")
def entropic_distance(potentials: Fields, plan: Plan, epsilon: Fraction, limit: Fraction) -> Interval:
    """The 1-norm from the plan to the entropic plan for its own marginals, per unit of mass.

    It is that from G = exp((u + v - c) / epsilon), give or take min(m, n) times the 1-norm of the marginals
    of their difference: see the lemma `transport.entropic.stable`.
    """
    model, side = plan.model, min(plan.model.shape)
    slack = float(min(limit, Fraction(1))) / (128 * side)  # accurate enough to compare with the limit
    floor = reduced_floor(model.cost, *read_potentials(potentials, model), epsilon, 600, slack)
    require(floor.min() > -600, "the entropic potentials are far too large")
    if getattr(model.cost, "order", 0):  # its exact costs are rounded down
        slack += 10.0**-ROOT_DIGITS * (model.cost.floats.max() + model.cost.error) / float(epsilon)
    require(slack < 0.01, "epsilon is too small beside the rounding of the distances")
    for block in row_blocks(floor):
        floor[block] = exp(-floor[block])
    gaps, amounts = floor, plan.amounts.floats[plan.kept]
    size = pairwise_sum(gaps.ravel()) + pairwise_sum(amounts) + 1e-200  # the last is for capped entries
    # This bounds the rounding of the 1-norm, and that of the marginals on each side.
    blur = 1.1 * (slack + EXP_ERROR + max(model.shape) * ROUNDOFF) * size
    gaps[plan.rows[plan.kept], plan.columns[plan.kept]] -= amounts
    miss = sum(pairwise_sum(abs(gaps.cumsum(axis).take(-1, axis))) for axis in (0, 1))
    low, high = around(pairwise_sum(abs(gaps).ravel()), blur + side * (miss + 2 * blur))
    return shortened((max(low, Fraction()) / model.mass, high / model.mass))


def entropic_plan(model: Model, problem: Fields, evidence: Fields) -> Finding:
    """The plan is within `distance` of the entropic plan for its own marginals or, if the problem has no such
    field, its objective is within `rtol` and `atol` of the least for the weights."""
    epsilon, plan = read_epsilon(problem["epsilon"], model), Plan.read(problem["plan"], model)
    feasible, fault, facts = plan.audit(problem["marginals"])
    if "distance" in problem:
        limit = read_limit(problem, "distance")
        near = f"for its own marginals, to within {decimal(limit)} of the mass in the 1-norm"
    else:
        near = f"{within(read_tolerance(problem))} of that objective"
    statement = f"In {model}, {plan} {feasible}, and minimizes {_named(epsilon)} {near}."
    if fault:
        return plan.misfit(problem["marginals"], statement, fault, facts)
    bounds, unregularized, theorem = _bounds(model, epsilon, evidence)
    with np.errstate(all="ignore"):
        objective = _objective(plan.cost(plan.kept), sum_x_log_x(plan.amounts.floats[plan.kept]), epsilon)
    if "distance" in problem:
        far = "The plan's distance from the entropic plan for its marginals, per unit of mass, is"
        distance = once(entropic_distance, evidence["own"], plan, epsilon, limit)
        comparison = Comparison(distance, (limit, limit), far)
        at = dict(zip(("phi", "psi"), read_potentials(evidence["own"], model), strict=True))
        name, allowance = "entropic.plan", "distance"
    else:
        comparison = Comparison.of("plan's objective", objective, bounds, read_tolerance(problem))
        at, name, allowance = {}, "entropic.objective", "tolerance"
    answer = {"G": plan.array} if comparison.fails else plan.fitting(problem["marginals"])
    theorem = replace(theorem, name=name, at={**theorem.at, **at, **answer})
    facts |= {"plan_objective": shortened(objective), "cost_bounds": shortened(unregularized)}
    return comparison.conclude(theorem, statement, {"bounds": shortened(bounds)} | facts, allowance)
