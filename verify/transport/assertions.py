"""Assertions on a transport solver's answers. Each returns its result.

Each takes a `Transport` in place of the arrays, or else its options, such as `normalize=True`.
"""

from typing import Any

from verify.assertions import expect, model_and_answers
from verify.kernel.errors import InputError
from verify.kernel.verdicts import Verdict
from verify.results import Result
from verify.transport.problem import Transport

_GROUND_COSTS = {
    ("euclidean", 1): "euclidean",
    ("euclidean", 2): "sqeuclidean",
    ("cityblock", 1): "cityblock",
}


def assert_optimal_plan(
    a: Any,
    b: Any = None,
    cost: Any = None,
    plan: Any = None,
    potentials: Any = None,
    *,
    rtol: Any = None,
    atol: Any = None,
    marginal_atol: Any = None,
    **options: Any,
) -> Result:
    """Pass only if the dense or sparse plan meets the weights and has the least cost."""
    __tracebackhide__ = True
    transport, answers = model_and_answers(Transport, (a, b, cost), options, plan=plan, potentials=potentials)
    result = transport.check(*answers, rtol=rtol, atol=atol, marginal_atol=marginal_atol)
    return expect(result, Verdict.CERTIFIED)


def assert_optimal_cost(
    a: Any,
    b: Any = None,
    cost: Any = None,
    value: Any = None,
    *,
    rtol: Any = None,
    atol: Any = None,
    **options: Any,
) -> Result:
    """Pass only if the value, such as that of `ot.emd2`, is the least cost."""
    __tracebackhide__ = True
    transport, [value] = model_and_answers(Transport, (a, b, cost), options, value=value)
    return expect(transport.check_cost(value, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def assert_wasserstein(
    x: Any,
    y: Any,
    distance: Any,
    *,
    p: int = 1,
    a: Any = None,
    b: Any = None,
    metric: str = "euclidean",
    rtol: Any = None,
    atol: Any = None,
) -> Result:
    """Pass only on the p-Wasserstein distance between the points x and y, its p-th root taken.

    As in scipy, p is 1 by default, and the weights a and b are each scaled to sum to 1.
    """
    __tracebackhide__ = True
    if (metric, p) not in _GROUND_COSTS:
        raise InputError("the metric must be euclidean with p = 1 or 2, or cityblock with p = 1")
    transport = Transport.from_points(x, y, a, b, metric=_GROUND_COSTS[metric, p], normalize=True)
    return expect(transport.check_distance(distance, p, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def assert_entropic_plan(
    a: Any,
    b: Any = None,
    cost: Any = None,
    epsilon: Any = None,
    plan: Any = None,
    *,
    convention: str | None = None,
    rtol: Any = None,
    atol: Any = None,
    marginal_atol: Any = None,
    **options: Any,
) -> Result:
    """Pass only if the plan meets the weights and minimizes cost - epsilon * entropy."""
    __tracebackhide__ = True
    transport, [epsilon, plan] = model_and_answers(
        Transport, (a, b, cost), options, epsilon=epsilon, plan=plan
    )
    result = transport.check_entropic(
        plan, epsilon, convention=convention, rtol=rtol, atol=atol, marginal_atol=marginal_atol
    )
    return expect(result, Verdict.CERTIFIED)
