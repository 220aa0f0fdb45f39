"""The solver assertions, used as a maintainer would use them."""

import itertools
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import ot
import pytest
from hypothesis import given, settings
from scipy.optimize import linprog
from scipy.special import logsumexp

from verify import InputError
from verify.testing import (
    assert_lp_solver,
    assert_mdp_solver,
    assert_transport_solver,
    lp_problems,
    mdp_problems,
    transport_problems,
)

FEW = {"examples": 12, "max_size": 4}


def failure(assertion, solver, **options):
    """The report, once its test has been pasted and has failed in the same words."""
    with pytest.raises(AssertionError) as caught:
        assertion(solver, **options)
    report, _, test = str(caught.value).partition("The problem, as a test to paste:")
    names = {"solver": solver, getattr(solver, "__name__", ""): solver}
    exec(test, names)
    with pytest.raises(AssertionError) as again:
        next(function for name, function in names.items() if name.endswith("_regression"))()
    assert str(again.value) == str(caught.value)
    return report + test


def evaluate(P, R, discount, policy):
    chain = np.einsum("sa,ast->st", policy, P)
    return np.linalg.solve(
        np.eye(len(R)) - discount * chain, np.where(policy > 0, R, 0) * policy @ np.ones(len(P))
    )


def plan(P, R, discount):
    """By trying each deterministic policy."""
    choices = itertools.product(*(np.flatnonzero(np.isfinite(row)) for row in R))
    return np.max([evaluate(P, R, discount, np.eye(len(P))[list(actions)]) for actions in choices], axis=0)


def q_values(P, R, discount):
    return R + discount * (P @ plan(P, R, discount)).T


def backward(P, R, discount, horizon, best=lambda q: q.max(axis=1)):
    v = np.zeros(len(R))
    for _ in range(horizon):
        v = best(R + discount * (P @ v).T)
    return v


def total(P, R):
    return np.append(plan(P[:, :-1, :-1], R[:-1], 1), 0)


def gain(P, R):
    steps = (P - np.eye(len(R))).reshape(-1, len(R))
    rows = np.column_stack([-np.ones(R.size), steps])
    return linprog(np.eye(len(R) + 1)[0], rows, -R.T.ravel(), bounds=(None, None)).fun


def reach(P, goal):
    rows = (P - np.eye(len(goal)))[:, ~goal].reshape(-1, len(goal))
    return linprog(np.ones(len(goal)), rows, np.zeros(len(rows)), bounds=[(int(g), 1) for g in goal]).x


def soft(P, R, discount, temperature):
    return backward(P, R, discount, 50, lambda q: temperature * logsumexp(q / temperature, axis=1))


def emd_avoiding(a, b, cost):
    return ot.emd(a, b, np.where(np.isinf(cost), 1e5, cost))


TINY = {"examples": 15, "max_size": 2}
MILD = ["scales", "rare_transitions"]


@pytest.mark.parametrize(
    ("assertion", "solver", "options"),
    [
        (assert_transport_solver, ot.emd, {"examples": 50}),
        (assert_transport_solver, ot.emd2, {"answer": "cost"}),
        (assert_transport_solver, ot.sinkhorn, {"answer": "entropic_plan", "without": "zero_weights"}),
        (assert_transport_solver, ot.sinkhorn2, {"answer": "entropic_cost", "without": "zero_weights"}),
        (
            assert_transport_solver,
            ot.partial.partial_wasserstein2,
            {"answer": "partial_cost", "without": "negative_costs"},
        ),
        (assert_transport_solver, emd_avoiding, {"include": "forbidden_pairs", "without": "scales"}),
        (assert_mdp_solver, plan, {**TINY, "include": "unavailable_actions"}),
        (assert_mdp_solver, q_values, {**TINY, "answer": "q_values"}),
        (assert_mdp_solver, lambda *mdp: q_values(*mdp).argmax(axis=1), {**TINY, "answer": "policy"}),
        (assert_mdp_solver, lambda P, R, discount: -plan(P, -R, discount), {**TINY, "minimize": True}),
        (assert_mdp_solver, evaluate, {"answer": "policy_values"}),
        (assert_mdp_solver, backward, {"criterion": "horizon"}),
        (assert_mdp_solver, total, {**TINY, "criterion": "total", "without": "single_state"}),
        (assert_mdp_solver, gain, {"criterion": "average", "without": ["multichain", *MILD]}),
        (assert_mdp_solver, reach, {"criterion": "reach", "without": MILD}),
        (assert_mdp_solver, soft, {"criterion": "soft", "max_discount": 0.5}),
        (assert_lp_solver, linprog, {"examples": 40, "max_size": 10}),
        (assert_lp_solver, linprog, {"answer": "value"}),
    ],
)
def test_a_right_solver_passes_and_a_wrong_one_fails(assertion, solver, options):
    def spoiled(*problem):
        answer = solver(*problem)
        if options.get("answer") == "policy":
            return 0 * answer
        if assertion is assert_lp_solver:
            answer = answer.fun if "answer" in options else answer.x
        return None if answer is None else answer * 1.013

    result = assertion(solver, **FEW | options)
    assert result.verdict == "tested" and result.count >= 10
    assert "It returned" in failure(assertion, spoiled, **FEW | options | {"max_size": 2})


def test_a_failure_shrinks_to_round_numbers():
    report = failure(
        assert_mdp_solver, lambda *mdp: backward(*mdp, 5000), without="scales", max_size=3, examples=40
    )
    assert "P = [[[1]]]\n    R = [[1]]\n    discount = 0.999\n" in report
    assert "993.27" in report and "A right answer: [1000]" in report


@pytest.mark.parametrize("extreme", ["huge_costs", "tiny_costs", "all_negative_costs", "unequal_totals"])
def test_each_extreme_finds_its_fault_in_pot(extreme):
    report = failure(assert_transport_solver, ot.emd, include=extreme, max_size=6, examples=100)
    assert extreme in report and "from ot import emd" in report


def test_the_extremes_find_tiny_costs_in_highs():
    report = failure(assert_lp_solver, linprog, include="tiny_costs", examples=60, max_size=3)
    assert "e-" in report.split("    c = ")[1].splitlines()[0]


def changes_costs(a, b, cost):
    cost -= cost.min()
    return ot.emd(a, b, cost)


def never_ends(a, b, cost):
    while True:
        pass


def falls_back(a, b, cost):
    with suppress(BaseException):
        never_ends(a, b, cost)
    return np.outer(a, b)


def tries_again(a, b, cost):
    falls_back(a, b, cost)
    never_ends(a, b, cost)


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (lambda a, b, cost: cost[5], "It raised IndexError"),
        (lambda a, b, cost: sys.exit(1), "It raised SystemExit"),
        (lambda a, b: None, "called as solver(a, b, cost)"),
        (lambda a, b, cost: cost * np.nan, "contains NaN"),
        (lambda a, b, cost: ot.emd(a, b, cost).T, "is malformed"),
        (lambda a, b, cost: "done", "is malformed"),
        (lambda a, b, cost: None, "It returned None"),
        (lambda a, b, cost: ot.emd(a, b, np.random.random(cost.shape)), "cycle"),
        (changes_costs, "It changed its input cost"),
    ],
)
def test_misbehavior_is_named(solver, words):
    assert words in failure(assert_transport_solver, solver, **FEW)


@pytest.mark.skipif(os.name == "nt", reason="needs a CPU timer")
@pytest.mark.parametrize("solver", [never_ends, tries_again, falls_back])
def test_a_solver_that_never_ends_is_stopped(solver):
    assert "no answer in 0.05 s" in failure(assert_transport_solver, solver, seconds=0.05, **FEW)


def test_a_failure_that_does_not_repeat_says_so():
    calls = itertools.count()
    with pytest.raises(AssertionError, match="keeps state or is random"):
        assert_transport_solver(lambda *problem: ot.emd(*problem) * (next(calls) != 3), **FEW)


@pytest.mark.parametrize(
    ("answer", "b_ub", "words"),
    [
        ([0], -1, "the program is infeasible"),
        ("unbounded", -1, "the program is infeasible"),
        ("infeasible", 1, "the program has an optimum"),
    ],
)
def test_the_status_of_a_program_is_judged(answer, b_ub, words):
    problems = [([1], [[1]], [b_ub], None, None, (0, None))]
    assert words in failure(assert_lp_solver, lambda *_: answer, problems=problems)


def test_raising_is_an_answer_only_where_there_is_no_optimum():
    def refuses(*_):
        raise ValueError("infeasible")

    infeasible, feasible = ([([1], [[1]], [b], [], [], (0, None))] for b in (-1, 1))
    assert assert_lp_solver(refuses, problems=infeasible).count == 1
    assert "ValueError" in failure(assert_lp_solver, refuses, problems=feasible)
    assert "IndexError" in failure(assert_lp_solver, lambda c, *_: c[1], problems=infeasible)


def test_an_undecided_answer_neither_fails_nor_passes_a_solver():
    def blurred(P, R, discount):
        return plan(P, R, discount) + 1e-8

    decided, undecided = (([[[0, 1], [0, 1]]], [[1], [end]], 0.9) for end in (1, 0))
    result = assert_mdp_solver(blurred, problems=[decided, undecided])
    assert (result.count, result.undecided) == (1, 1)
    with pytest.warns(UserWarning, match="2 of 3 answers could not be judged"):
        assert_mdp_solver(blurred, problems=[decided, undecided, undecided])
    with pytest.raises(AssertionError, match=r"Too little was judged.*atol"):
        assert_mdp_solver(blurred, problems=[undecided])
    assert assert_mdp_solver(blurred, problems=[undecided], atol=1e-7).count == 1
    with pytest.raises(AssertionError, match="no problems"):
        assert_mdp_solver(blurred, problems=[])


def test_a_solver_may_decline_some_problems():
    def square_only(a, b, cost):
        if len(a) != len(b):
            raise NotImplementedError
        return ot.emd(a, b, cost)

    assert assert_transport_solver(square_only, **FEW).undecided > 0


def test_shrinking_keeps_to_what_the_solver_supports():
    seen = []

    def diagonal(a, b, cost):
        seen.append((a, b))
        return np.diag(a)

    report = failure(assert_transport_solver, diagonal, without=["rectangular", "nonuniform", "totals"])
    assert "a = [0.5, 0.5]" in report
    assert all(np.allclose([a, b], 1 / len(a)) for a, b in seen)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"without": ["zeros"]}, "zero_discount"),
        ({"answer": "value"}, "q_values"),
        ({"criterion": "soft", "answer": "policy"}, "for 'soft'"),
        ({"rtol": -1}, "rtol"),
        ({"examples": 0}, "examples"),
        ({"max_discount": 2}, "max_discount"),
        ({"problems": [([[[1]]], [[1]])]}, "P, R, discount"),
        ({"problems": [([[[0.5]]], [[1]], 0.5)]}, "sum"),
    ],
)
def test_a_bad_option_is_not_blamed_on_the_solver(options, words):
    with pytest.raises(InputError, match=words):
        assert_mdp_solver(plan, **options)


@settings(max_examples=15)
@given(
    transport_problems(max_size=6, without=["totals", "zero_weights"]),
    mdp_problems(max_size=6, max_discount=0.9, without=["stochastic", "negative_rewards"]),
    lp_problems(max_size=6, without=["inequalities", "bounds", "infeasible", "unbounded"]),
)
def test_the_strategies_keep_to_their_options(transport, mdp, lp):
    (a, b, cost), (P, R, discount) = transport, mdp
    assert np.allclose([a.sum(), b.sum()], 1) and a.all() and b.all() and cost.shape == (len(a), len(b))
    assert np.isin(P, (0, 1)).all() and (P.sum(axis=2) == 1).all() and R.min() >= 0 and discount <= 0.9
    assert linprog(*lp).success and lp[1].size == 0 and set(lp[5]) == {(0, None)}


def test_a_run_is_the_same_in_any_process_and_leaves_no_file(tmp_path):
    script = """
import numpy as np
from verify.testing import assert_mdp_solver
seen = []
def solver(P, R, discount):
    seen.append(float(R.sum()))
    raise NotImplementedError
try:
    assert_mdp_solver(solver, examples=60)
except AssertionError as error:
    outcome = f"{error} {seen}"
"""
    here = {}
    exec(script, here)
    command = [sys.executable, "-c", script + "print(outcome)"]
    there = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert there.strip() == here["outcome"] and "60 of 60" in there
    assert not list(tmp_path.iterdir())


def test_value_iteration_may_stop_at_a_usual_step():
    def stopping_at(step):
        def iterate(P, R, discount):
            values = np.zeros(len(R))
            while abs((new := (R + discount * (P @ values).T).max(axis=1)) - values).max() >= step:
                values = new
            return new

        return iterate

    problems = [([[[1]]], [[reward]], 0.5) for reward in (1, 2, 0.001)]
    assert assert_mdp_solver(stopping_at(1e-8), problems=problems).undecided == 1
    with pytest.raises(AssertionError, match="atol="):
        assert_mdp_solver(stopping_at(1e-6), problems=problems)
    with pytest.raises(AssertionError):
        assert_mdp_solver(stopping_at(1e-8), problems=problems, atol=0)
