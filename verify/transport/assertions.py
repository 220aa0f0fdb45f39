"""Assertions on a transport solver's answers. Each returns its result."""

from typing import Any

from verify.assertions import expect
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
    b: Any,
    cost: Any,
    plan: Any,
    potentials: Any = None,
    *,
    rtol: Any = None,
    atol: Any = None,
    marginal_atol: Any = None,
) -> Result:
    """Pass only if the dense or sparse plan meets the weights and has the least cost."""
    __tracebackhide__ = True
    result = Transport(a, b, cost).check(plan, potentials, rtol=rtol, atol=atol, marginal_atol=marginal_atol)
    return expect(result, Verdict.CERTIFIED)


def assert_optimal_cost(
    a: Any, b: Any, cost: Any, value: Any, *, rtol: Any = None, atol: Any = None
) -> Result:
    """Pass only if the value, such as that of `ot.emd2`, is the least cost."""
    __tracebackhide__ = True
    return expect(Transport(a, b, cost).check_cost(value, rtol=rtol, atol=atol), Verdict.CERTIFIED)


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
    b: Any,
    cost: Any,
    epsilon: Any,
    plan: Any,
    *,
    rtol: Any = None,
    atol: Any = None,
    marginal_atol: Any = None,
) -> Result:
    """Pass only if the plan meets the weights and minimizes cost - epsilon * entropy."""
    __tracebackhide__ = True
    transport = Transport(a, b, cost)
    result = transport.check_entropic(plan, epsilon, rtol=rtol, atol=atol, marginal_atol=marginal_atol)
    return expect(result, Verdict.CERTIFIED)
