"""Bounds on the least value of cost - epsilon * entropy, where the entropy of a plan is -sum p log p."""

from fractions import Fraction

import numpy as np

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, Rejected, require
from verify.kernel.numbers import brief, exact
from verify.kernel.transport.answers import Comparison, Plan, read_tolerance, within
from verify.kernel.transport.costs import reduced_floor, row_blocks
from verify.kernel.transport.enclosures import (
    EXP_ERROR,
    Interval,
    add,
    exp,
    pairwise_sum,
    shortened,
    sum_x_log_x,
)
from verify.kernel.transport.model import Bracket, Model, read_potentials
from verify.kernel.transport.optimum import spelled
from verify.kernel.transport.scaled import Floats
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def read_epsilon(value: object, model: Model) -> Fraction:
    epsilon = exact(value, "epsilon")
    if epsilon <= 0:
        raise InputError(f"epsilon must be positive, not {brief(epsilon)}")
    if not Fraction(1, 10**300) <= epsilon <= 10**300:
        raise LimitError("epsilon is past the limits of 1e-300 and 1e300")
    if not 1e-100 < model.mass < 1e100:
        raise LimitError("the total mass is past the entropic limits of 1e-100 and 1e100")
    return epsilon


def _objective(cost: Interval, amounts: Floats, epsilon: Fraction) -> Interval:
    low, high = sum_x_log_x(amounts)
    return add(cost, (epsilon * low, epsilon * high))


def _lower_bound(model: Model, epsilon: Fraction, potentials: Fields) -> Fraction:
    """p log p >= p t + p - exp(t) for every t. With t = (u[i] + v[j] - c[i, j]) / epsilon, summing shows
    that each plan's objective is at least a.u + b.v + epsilon * (mass - sum exp(t))."""
    try:
        u, v = read_potentials(potentials, model)
    except InputError as error:
        raise Rejected(str(error)) from None
    floor = reduced_floor(model.cost, u, v, epsilon, 600)
    require(floor.min() > -600, "the entropic potentials are far too large")
    gibbs = sum(Fraction(pairwise_sum(exp(-floor[block].ravel()))) for block in row_blocks(floor))
    return model.a.dot(u) + model.b.dot(v) + epsilon * (model.mass - gibbs * (1 + 2 * Fraction(EXP_ERROR)))


def _bounds(model: Model, epsilon: Fraction, evidence: Fields) -> tuple[Interval, Interval]:
    """On the entropic optimum and on the least cost. The one feasible plan gives both upper bounds."""
    bracket = Bracket.read(evidence, model)
    plan = bracket.plan
    require(not len(plan.counts) or plan.unit > 1e-200, "the unit is too small")
    amounts = np.concatenate(
        [plan.amounts.floats(), plan.counts * float(plan.unit if len(plan.counts) else 0)]
    )
    high = _objective(plan.cost, amounts, epsilon)[1]
    return (_lower_bound(model, epsilon, evidence["entropic_potentials"]), high), bracket.bounds


def _named(epsilon: Fraction) -> str:
    return f"cost - {brief(epsilon)} * entropy, with entropy = -sum p log p,"


def check_entropic(problem: Fields, evidence: Fields) -> Conclusion:
    model = Model(problem)
    epsilon = read_epsilon(problem["epsilon"], model)
    bounds, unregularized = _bounds(model, epsilon, evidence)
    statement = (
        f"In {model}, the least value of {_named(epsilon)} is {spelled(bounds)}. "
        f"The least cost alone is {spelled(unregularized)}."
    )
    facts = {"bounds": shortened(bounds), "cost_bounds": shortened(unregularized)}
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=model.notes)


def check_entropic_plan(problem: Fields, evidence: Fields) -> Conclusion:
    model, tolerance = Model(problem), read_tolerance(problem)
    epsilon, plan = read_epsilon(problem["epsilon"], model), Plan(problem["plan"], model)
    statement = f"In {model}, {plan} is feasible and minimizes {_named(epsilon)} {within(tolerance)}."
    fault, facts = plan.audit(tolerance.rtol)
    if fault:
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=(fault, *model.notes))
    bounds, unregularized = _bounds(model, epsilon, evidence)
    with np.errstate(all="ignore"):
        objective = _objective(plan.cost(), plan.positive[2].floats, epsilon)
    facts |= {"plan_objective": shortened(objective), "cost_bounds": shortened(unregularized)}
    return Comparison.of(objective, bounds, tolerance).conclude(model, statement, "plan's objective", facts)
