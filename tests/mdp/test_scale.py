"""Models past the size of brute force, and numbers past the reach of floats."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from scipy import sparse

import verify
from tests.mdp.helpers import round_trip, slippery_grid, sparse_random
from verify.mdp import solving
from verify.mdp.tolerances import Request


def dense_values(P, R, discount, policy):
    """A policy's values by FLINT's dense solver."""
    rows = [[Fraction(str(p)) for p in P[action][state]] for state, action in enumerate(policy)]
    entries = [(s == t) - discount * p / sum(row) for s, row in enumerate(rows) for t, p in enumerate(row)]
    rewards = [Fraction(str(R[state][action])) for state, action in enumerate(policy)]
    A, b = ([fmpq(*x.as_integer_ratio()) for x in part] for part in (entries, rewards))
    return [
        Fraction(int(x.p), int(x.q))
        for x in fmpq_mat(len(b), len(b), A).solve(fmpq_mat(len(b), 1, b)).entries()
    ]


@pytest.mark.parametrize("discount", ["0.95", "0.99999999", "0.999999999999999999999"])
@pytest.mark.parametrize("kind", ["tenths", "floats"])
def test_exact_values_agree_with_a_dense_solver(kind, discount):
    P, R = sparse_random(40)
    P, rng = np.array([M.toarray() for M in P]), np.random.default_rng(0)
    if kind == "floats":
        P *= rng.random(P.shape)
        P, R = P / P.sum(axis=2, keepdims=True), rng.normal(size=R.shape) * 1e12
    result = round_trip(verify.MDP(P, R, discount).solve())
    assert result.exact and result.values == dense_values(P, R, Fraction(discount), result.policy)


@pytest.mark.parametrize(
    "criterion", [{"discount": 0.99}, {"discount": 1}, {"horizon": 12}, {"reach": [5], "horizon": 9}]
)
def test_bounds_enclose_the_exact_values(criterion):
    mdp = verify.MDP(*slippery_grid(11), **criterion)
    exact, bounds = mdp.solve(q_values=True), round_trip(mdp.solve(exact=False, q_values=True))
    assert exact.exact and not bounds.exact and "within" in bounds.statement
    pairs = zip(
        [*exact.values, *np.ravel(exact.q_values)], [*bounds.values, *np.ravel(bounds.q_values)], strict=True
    )
    assert max(abs(true - Fraction(str(x))) for true, x in pairs) <= bounds.error < 1e-7
    assert bounds.bounds[0] <= exact.value <= bounds.bounds[1]
    assert mdp.check(values=exact.values, policy=exact.policy, rtol=0, atol=0).verdict == "certified"
    assert round_trip(mdp.check(values=bounds.values, q_values=bounds.q_values)).verdict == "certified"


def test_a_large_model_gets_bounds_and_a_small_error_is_located():
    P, R = sparse_random(5000)
    mdp = verify.MDP(P, R, 0.9)
    result, values = mdp.solve(), np.zeros(5000)
    for _ in range(330):
        values = np.max([R[:, a] + 0.9 * (M @ values) for a, M in enumerate(P)], axis=0)
    assert not result.exact and np.abs(result.values - values).max() <= result.error + 1e-12
    assert mdp.check(values=values).verdict == "certified"
    assert mdp.check(policy=result.policy, rtol=0, atol=0).verdict == "certified"
    values[1234] *= 1 + 2e-6
    wrong = mdp.check(values=values)
    assert (wrong.verdict, wrong.state, wrong.best_action) == ("refuted", 1234, result.policy[1234])
    policy = np.array(result.policy)
    policy[77] = R[77].argmin()
    wrong = mdp.check(policy=policy)
    assert (wrong.verdict, wrong.state, wrong.action, wrong.best_action) == (
        "refuted",
        77,
        policy[77],
        result.policy[77],
    )


@pytest.mark.parametrize("criterion", [{"discount": 0.99999}, {"horizon": 25}])
def test_bounds_are_refined_past_float_precision(criterion):
    mdp = verify.MDP(*slippery_grid(11), **criterion)
    truth, hair = mdp.solve().values, Fraction(1, 10**18)
    for factor, verdict in ((Fraction(9, 10), "certified"), (Fraction(11, 10), "refuted")):
        result = round_trip(mdp.check(values=[truth[0] + factor * hair, *truth[1:]], rtol=0, atol=hair))
        assert (result.verdict, result.exact) == (verdict, False)


def test_a_chain_too_slow_for_floats():
    """From the middle it takes 2**60 tries to reach either end, and the first step decides which."""
    n, half = 121, Fraction(1, 2)
    P = [[0] * n for _ in range(n)]
    P[60][59], P[60][61], P[0][0], P[120][120] = Fraction(7, 10), Fraction(3, 10), 1, 1
    for s in (*range(1, 60), *range(61, 120)):
        P[s][60], P[s][s + (1 if s > 60 else -1)] = half, half
    assert verify.MDP(P, reach=[0], start=60).solve().value == Fraction(7, 10)


def test_numbers_outside_the_range_of_floats():
    assert verify.MDP([[1]], ["1e400"], 0.5).solve().value == 2 * 10**400
    assert verify.MDP([[1]], ["1e-400"], 0.5).check(values=[0]).verdict == "refuted"
    assert verify.MDP([[1]], ["1e400"], 0.5).check(values=["inf"]).verdict == "refuted"
    leak = [[1 - Fraction(1, 10**400), "1e-400"], [0, 1]]
    assert verify.MDP(leak, reach=[1]).solve().values == [1, 1]
    assert verify.MDP(leak, [1, 0], 1).solve().value == 10**400
    assert verify.MDP([[1]], ["-1e-400"], 1).solve().value == -math.inf


def test_free_loops_in_a_large_model():
    """Each state may wait for nothing or step on. The last step wins with probability 3/10."""
    n = 3000
    step = sparse.eye_array(n, k=1, format="lil")
    step[n - 3, n - 2 :], step[n - 2, n - 2 :], step[n - 1, n - 1] = [0.3, 0.7], [1, 0], 1
    result = verify.MDP([sparse.eye_array(n), step], reach=[n - 2]).solve(exact=False)
    assert result.bounds[0] <= Fraction(3, 10) <= result.bounds[1] and result.error < 1e-9
    assert set(result.policy[: n - 2]) == {1}


def test_running_out_of_work_gives_bounds_or_unknown(monkeypatch):
    monkeypatch.setattr(solving, "QUICK_WORK", 1e-3)
    monkeypatch.setattr(solving, "FULL_WORK", 1e-3)
    mdp = verify.MDP(*sparse_random(200), 0.9)
    assert (mdp.solve().verdict, mdp.solve().exact) == ("certified", False)
    assert mdp.solve(exact=True).verdict == "unknown"
    assert "limit" in mdp.solve(exact=True).notes[0]


def test_long_runs_show_progress(monkeypatch, capsys):
    monkeypatch.setattr("verify.progress._QUIET_SECONDS", 0)
    verify.MDP(*sparse_random(200), 0.9).solve(exact=False)
    assert "solving: round" in capsys.readouterr().err


def test_a_policy_that_never_ends_is_refuted_without_exact_arithmetic():
    P, R = slippery_grid(60)
    mdp = verify.MDP(P, R, 1)
    result = mdp.check(policy=np.zeros(3600, dtype=int))
    assert (result.verdict, result.claimed) == ("refuted", -np.inf)
    assert result.certificate.evidence["policy"]["arithmetic"] == "float"
    assert "worth inf" in verify.MDP(P, R, until=[3599]).solve(exact=False).notes[0]


@pytest.mark.parametrize("criterion", [{"discount": 0.99}, {"horizon": 6}, {"reach": [5], "horizon": 6}])
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_the_shortcuts_of_a_large_model_change_no_verdict(criterion, precision, monkeypatch):
    mdp = verify.MDP(*slippery_grid(11), **criterion)
    best = mdp.solve(exact=False)
    answers = [{"policy": best.policy}, {"policy": [0] * 121}]
    answers += [{"values": (best.values + error).astype(precision)} for error in 10.0 ** np.arange(-9, 3, 2)]
    quick = [mdp.check(**answer) for answer in answers]
    monkeypatch.setattr(Request, "most_atol", lambda *_: math.inf)
    monkeypatch.setattr(Request, "underflow_atol", lambda *_: 0)
    assert [x.verdict for x in quick] == [mdp.check(**answer).verdict for answer in answers]
    assert quick[-1].verdict == "refuted" and "by entry" not in quick[-1].statement
