"""Assertions on a planner's output.

Each takes an `MDP` in place of `P`, `R` and `discount`, or else its options, such as `minimize=True`.
An `Episodic` takes their place too, and may have options.
"""

from numbers import Number as Scalar
from typing import Any, Unpack

from verify.assertions import expect, model_and_answers
from verify.episodic import Episodic
from verify.kernel.errors import InputError
from verify.kernel.mdp.model import Model
from verify.kernel.verdicts import Verdict
from verify.mdp.api import MDP
from verify.mdp.options import Options, Table
from verify.mdp.results import MDPResult
from verify.types import Number


def assert_optimal_values(
    P: MDP | Episodic | Model | Table,
    R: Table | None = None,
    discount: Number | Table | None = None,
    values: Table | None = None,
    *,
    rtol: Number | None = None,
    atol: Number | None = None,
    **options: Unpack[Options],
) -> MDPResult:
    """Pass only if each value is certified to be within the tolerance of the optimal one.

    >>> assert_optimal_values(MDP([[1]], [1], 0.5), [2.0]).error
    Fraction(0, 1)
    """
    __tracebackhide__ = True
    mdp, [values] = _read(P, R, discount, options, values=values)
    return expect(mdp.check(values=values, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def assert_optimal_q_values(
    P: MDP | Episodic | Model | Table,
    R: Table | None = None,
    discount: Number | Table | None = None,
    q_values: Table | None = None,
    *,
    rtol: Number | None = None,
    atol: Number | None = None,
    **options: Unpack[Options],
) -> MDPResult:
    """Pass only if each `q_values[s][a]` is certified to be within the tolerance of the optimal one.

    >>> assert_optimal_q_values([[[1]], [[1]]], [[1, 0]], 0.5, [[2.0, 1.0]]).verdict.value
    'certified'
    """
    __tracebackhide__ = True
    mdp, [q_values] = _read(P, R, discount, options, q_values=q_values)
    return expect(mdp.check(q_values=q_values, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def assert_optimal_policy(
    P: MDP | Episodic | Model | Table,
    R: Table | None = None,
    discount: Number | Table | None = None,
    policy: Table | None = None,
    *,
    from_start: bool = False,
    rtol: Number | None = None,
    atol: Number | None = None,
    **options: Unpack[Options],
) -> MDPResult:
    """Pass only if the policy's value is certified to be within the tolerance of the best, in each state or,
    with `from_start`, at the start.

    >>> assert_optimal_policy([[[1]], [[1]]], [[1, 0]], 0.5, [0]).verdict.value
    'certified'
    """
    __tracebackhide__ = True
    mdp, [policy] = _read(P, R, discount, options, policy=policy)
    return expect(mdp.check(policy=policy, from_start=from_start, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def assert_policy_values(
    P: MDP | Episodic | Model | Table,
    R: Table | None = None,
    discount: Number | Table | None = None,
    policy: Table | None = None,
    values: Table | None = None,
    *,
    rtol: Number | None = None,
    atol: Number | None = None,
    **options: Unpack[Options],
) -> MDPResult:
    """Pass only if each value is certified to be within the tolerance of the given policy's own.

    >>> assert_policy_values([[[1]], [[1]]], [[1, 0]], 0.5, [[0.5, 0.5]], [1.0]).verdict.value
    'certified'
    """
    __tracebackhide__ = True
    mdp, [policy, values] = _read(P, R, discount, options, policy=policy, values=values)
    if policy is None:  # `under=None` would ask for the optimal values
        raise InputError("the policy is None")
    return expect(mdp.check(values=values, under=policy, rtol=rtol, atol=atol), Verdict.CERTIFIED)


def _read(P: Any, R: Any, discount: Any, options: Options, **answers: Any) -> tuple[MDP, list[Any]]:
    if not isinstance(P, Episodic | Model):
        return model_and_answers(MDP, (P, R, discount), options, **answers)
    # An answer may arrive in the place of the discount.
    is_discount = isinstance(discount, Scalar | str)
    mdp = MDP(P, discount=discount if is_discount else None, **options)
    return model_and_answers(MDP, (mdp, R, None if is_discount else discount), {}, **answers)
