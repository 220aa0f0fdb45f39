"""Assertions on a planner's output. Each takes the options of `verify.MDP`, such as `minimize=True`."""

from typing import Any

from verify.assertions import expect
from verify.kernel.errors import InputError
from verify.kernel.verdicts import Verdict
from verify.mdp.api import MDP
from verify.results import Result


def assert_optimal_values(
    P: Any, R: Any, discount: Any, values: Any, *, rtol: Any = None, atol: Any = None, **options: Any
) -> Result:
    """Pass only if each value is certified to be within the tolerance of the optimal one."""
    __tracebackhide__ = True
    return expect(
        MDP(P, R, discount, **options).check(values=values, rtol=rtol, atol=atol), Verdict.CERTIFIED
    )


def assert_optimal_q_values(
    P: Any, R: Any, discount: Any, q_values: Any, *, rtol: Any = None, atol: Any = None, **options: Any
) -> Result:
    """Pass only if each `q_values[s][a]` is certified to be within the tolerance of the optimal one."""
    __tracebackhide__ = True
    result = MDP(P, R, discount, **options).check(q_values=q_values, rtol=rtol, atol=atol)
    return expect(result, Verdict.CERTIFIED)


def assert_optimal_policy(
    P: Any, R: Any, discount: Any, policy: Any, *, rtol: Any = None, atol: Any = None, **options: Any
) -> Result:
    """Pass only if the policy's value in each state is certified to be within the tolerance of the best."""
    __tracebackhide__ = True
    return expect(
        MDP(P, R, discount, **options).check(policy=policy, rtol=rtol, atol=atol), Verdict.CERTIFIED
    )


def assert_policy_values(
    P: Any,
    R: Any,
    discount: Any,
    policy: Any,
    values: Any,
    *,
    rtol: Any = None,
    atol: Any = None,
    **options: Any,
) -> Result:
    """Pass only if each value is certified to be within the tolerance of the given policy's own."""
    __tracebackhide__ = True
    if policy is None:  # `under=None` would ask for the optimal values
        raise InputError("the policy is None")
    result = MDP(P, R, discount, **options).check(values=values, under=policy, rtol=rtol, atol=atol)
    return expect(result, Verdict.CERTIFIED)
