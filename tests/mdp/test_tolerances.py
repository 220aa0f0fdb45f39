"""Default tolerances pass a correct float solver and fail a wrong one. VERIFY_MDP_SEEDS runs more models."""

import os
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from quantecon.markov import DiscreteDP

import verify
from tests.mdp.helpers import round_trip, slippery_grid
from verify.mdp import floats

FAMILIES = ("dense", "signed", "rare", "episodic", "goal", "chain", "wide")
SEEDS = range(int(os.environ.get("VERIFY_MDP_SEEDS", len(FAMILIES))))
STAY = [np.eye(2), np.eye(2)]
RARE = [[[0, 1e-13, 1 - 1e-13], [0, 1, 0], [0, 0, 1]], [[0, 0, 1], [0, 1, 0], [0, 0, 1]]]


def float_model(seed):
    rng, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    n, k = int(rng.integers(4, 14)), 3
    P, R = rng.dirichlet(np.full(n, 1 if family == "dense" else 0.1), size=(k, n)), rng.random((n, k))
    if family == "rare":
        P = np.eye(n)[rng.integers(n, size=(k, n))] * (1 - 1e-9) + P * 1e-9
    if family == "chain":
        P = np.eye(n)[np.clip(np.arange(n) + np.array([[-1], [0], [1]]), 0, n - 1)]
    if family in ("signed", "rare"):
        R = rng.normal(size=(n, k))
    if family == "wide":
        R *= 10.0 ** rng.integers(-4, 5, size=(n, 1))
    if family in ("goal", "chain"):
        R = P[:, :, -1].T.copy()
    if family in ("episodic", "goal", "chain"):
        P[:, -1], R[-1] = np.eye(n)[-1], 0
    return P, R * rng.choice([1, 1e-6, 1e6]), float(rng.choice([0.5, 0.9, 0.99, 0.999]))


def iterated(P, R, discount, dtype):
    """Values and q-values, from value iteration in that precision."""
    P, R, discount, v = P.astype(dtype), R.astype(dtype), dtype(discount), np.zeros(len(R), dtype)
    for _ in range(40_000):
        q = R + discount * (P @ v).T
        if (q.max(axis=1) == v).all():
            break
        v = q.max(axis=1)
    return v, q


@pytest.mark.parametrize("seed", SEEDS)
def test_correct_solvers_pass(seed):
    P, R, discount = float_model(seed)
    mdp, answer = verify.MDP(P, R, discount), DiscreteDP(R, P.swapaxes(0, 1), discount).solve("pi")
    assert mdp.check(values=answer.v, policy=answer.sigma).verdict == "certified"
    states = np.arange(len(R))
    A, b = np.eye(len(R)) - discount * P[answer.sigma, states], R[states, answer.sigma]
    for v in (np.linalg.inv(A) @ b, scipy.linalg.solve(A.astype(np.float32), b.astype(np.float32))):
        assert mdp.check(values=v, under=answer.sigma).verdict == "certified"
    for dtype in (np.float64, np.float32):
        v, q = iterated(P, R, discount, dtype)
        assert round_trip(mdp.check(values=v, q_values=q, policy=q.argmax(axis=1))).verdict == "certified"


@pytest.mark.parametrize("seed", SEEDS)
def test_wrong_answers_fail(seed):
    P, R, discount = float_model(seed)
    mdp = verify.MDP(P, R, discount)
    truth = np.array(mdp.solve().values, dtype=float)
    for dtype, factor in ((np.float64, 1 + 1e-5), (np.float32, 1.01)):
        wrong = np.where(abs(truth) == abs(truth).max(), truth * factor, truth).astype(dtype)
        assert round_trip(mdp.check(values=wrong)).verdict == "refuted"
    for state in np.flatnonzero(abs(truth) > 1e-4 * abs(truth).max()):
        wrong = np.where(np.arange(len(truth)) == state, truth * 1.001, truth)
        assert mdp.check(values=wrong).verdict != "certified"


def with_penalty(P, R, size, first):
    """One more state, which nothing leads to, and one more action, which is never worth taking."""
    k, n, _ = P.shape
    larger, paid = np.zeros((k + 1, n + 1, n + 1)), np.full((n + 1, k + 1), -size)
    larger[:k, :n, :n], paid[:n, :k], larger[k, :, n], larger[:, n, n] = P, R, 1, 1
    order = np.roll(np.arange(n + 1), int(first))
    return larger[:, order][:, :, order], paid[order]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("horizon", [None, 3])
def test_a_penalty_that_is_never_paid_passes_no_refuted_answer(seed, horizon):
    P, R, discount = float_model(seed)
    rng, mdp = np.random.default_rng(seed), verify.MDP(P, R, discount, horizon=horizon)
    size, first = abs(R).max() * rng.choice([1e6, 1e12, 1e18]), seed % 2
    larger = verify.MDP(*with_penalty(P, R, size, first), discount, horizon=horizon, start=first)
    truth, refuted = np.array(larger.solve().values, dtype=float), 0
    kept = slice(first, first + len(R))
    for error in (3e-6, 1e-4, 1e-2, 1):
        for dtype in (np.float64, np.float32):
            values, state = truth.copy(), first + rng.integers(len(R))
            values[state] += error * (values[state] or abs(truth[kept]).max())
            if mdp.check(values=values[kept].astype(dtype)).verdict == "refuted":
                refuted += 1
                assert larger.check(values=values.astype(dtype)).verdict != "certified"
    for policy in rng.integers(3, size=(3, len(R) + 1)):
        assert larger.check(policy=policy).verdict == mdp.check(policy=policy[kept]).verdict
    assert refuted and larger.check(values=truth).verdict == "certified"


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize(
    ("rewards", "values"),
    [([1, 2], [19.9, -1e13]), ([1, 2], np.float32([19.9, -1e13])), ([0, 0], [0.5, -1e13])],
)
def test_a_penalty_at_the_start_or_elsewhere_excuses_no_other_state(order, rewards, values):
    mdp = verify.MDP(STAY, [rewards, [-1e12, -1e12]][order], 0.9)
    assert mdp.check(values=values[order]).verdict != "certified"


@pytest.mark.parametrize("leaving, worth", [(0, np.inf), (Fraction(1, 10**20), 1e20)])
def test_a_loop_that_is_never_reached_excuses_no_other_state(leaving, worth):
    P = [[[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, leaving, 1 - leaving]]]
    mdp = verify.MDP(P, [[1], [2], [0], [1]], discount=1)
    assert mdp.check(values=np.float32([3, 2, 0, worth])).verdict == "certified"
    assert mdp.check(values=np.float32([3.001, 2, 0, worth])).verdict != "certified"


def test_a_chain_with_a_certain_loop_never_reaches_superlu(monkeypatch):
    monkeypatch.setattr(floats, "splu", lambda *_, **__: pytest.fail("an empty row corrupts its memory"))
    with pytest.raises(floats.Stuck):
        floats.factor(scipy.sparse.csr_array([[0.5, 0.5], [0, 1]]))


def test_a_penalty_that_is_hardly_ever_paid_excuses_nothing():
    mdp = verify.MDP([[[1 - 1e-15, 1e-15], [0, 1]]] * 2, [[1, 2], [-1e12, -1e12]], 0.9)
    assert mdp.check(policy=[0, 0]).verdict == mdp.check(values=[11, -1e13]).verdict == "refuted"
    assert mdp.check(values=np.float32([19.8, -1e13])).verdict != "certified"


@pytest.mark.parametrize("horizon", [None, 2, 150])
@pytest.mark.parametrize("minimize", [False, True])
def test_a_rare_event_counts(horizon, minimize):
    mdp = verify.MDP(RARE, reach=[1], horizon=horizon, minimize=minimize)
    right, wrong = (1, 0) if minimize else (0, 1)
    assert [mdp.check(policy=[a, 0, 0]).verdict for a in (right, wrong)] == ["certified", "refuted"]
    assert mdp.check(values=[1e-13 * wrong, 1, 2e-17]).verdict == "certified"
    assert mdp.check(values=[1e-13 * right, 1, 0]).verdict == "unknown"


def test_where_the_scale_decides_the_message_gives_the_atol():
    P, R = slippery_grid(4)
    mdp = verify.MDP(P, R, 0.9)
    values = np.array(mdp.solve().values, dtype=float) + 3e-8  # as from a solver that stops early
    result = mdp.check(values=values)
    assert result.verdict == "unknown" and f"atol={result.atol:g}" in result.notes[0] and result.atol < 4e-8
    assert [mdp.check(values=values, atol=x).verdict for x in (result.atol, 0)] == ["certified", "refuted"]
    assert mdp.check(values=values + 1e-4).verdict == "refuted"


@pytest.mark.parametrize("seed", range(5))
def test_a_solver_that_stops_at_an_absolute_tolerance_is_not_refuted(seed):
    P, R, discount = float_model(len(FAMILIES) * seed + FAMILIES.index("episodic"))
    mdp = verify.MDP(P, R / R.max(), discount)
    values = np.array(mdp.solve().values, dtype=float) + 1e-7
    result = mdp.check(values=values)
    assert result.verdict == "unknown"
    assert [mdp.check(values=values, atol=x).verdict for x in (result.atol, 0)] == ["certified", "refuted"]


@pytest.mark.parametrize("seed", range(5))
def test_no_policy_of_a_continuing_task_is_certified_at_discount_1(seed):
    rng = np.random.default_rng(seed)
    P, R = rng.multinomial(8, np.full(4, 0.25), (2, 4)) / 8, rng.integers(1, 9, (4, 2))
    assert verify.MDP(P, R, 1).check(policy=R.argmin(axis=1)).verdict == "unknown"


def test_float32_gets_what_it_can_give_at_that_discount():
    def verdict(discount, error, form=np.float32, **limits):
        values = form(np.array([(1 + error) / (1 - discount)]))
        return verify.MDP([[1]], [1], discount).check(values=values, **limits).verdict

    assert verdict(0.999, 1e-4) == verdict(0.999, 1e-4, atol=1e-9) == "certified"
    assert verdict(0.999, 1e-4, lambda v: np.float32(v).tolist()) == "certified"
    assert verdict(0.9, 1e-3, np.float16) == "certified"
    assert verdict(0.9, 1e-4) == verdict(0.999, 1e-4, rtol=1e-6) == verdict(0.9999, 1e-2) == "refuted"
    assert verdict(0.999, 1e-4, np.float64) == verdict(0.999, 1e-3, np.round) == "refuted"
    assert verdict(1 - 1e-6, 0.02) == "unknown" and verdict(1 - 1e-8, -0.5) == "refuted"


def test_float32_that_went_through_text_is_not_refuted():
    mdp = verify.MDP([[0.5, 0.5], [0.25, 0.75]], [1, 2], 0.999)
    result = mdp.check(values=["1665.7292", "1667.062"])  # as pandas writes what value iteration gives
    assert result.verdict == "unknown" and "float32" in result.notes[0]
    assert mdp.check(values=["1665.7292", "1667.062"], rtol=1e-6).verdict == "refuted"
    assert mdp.check(values=["1665.72921", "1667.062"]).verdict == "refuted"


@pytest.mark.parametrize("seed", SEEDS)
def test_values_saved_with_few_digits_are_refuted_only_if_they_were_wrong(seed):
    mdp = verify.MDP(*float_model(seed))
    solution = mdp.solve(q_values=True)
    for name, form in (("values", "%.3g"), ("values", "%.7f"), ("q_values", "%.1e")):
        truth = np.array(getattr(solution, name), dtype=float)
        saved = {name: np.char.mod(form, truth)}
        if (result := mdp.check(**saved)).verdict != "certified":
            assert result.verdict == "unknown"
            assert [mdp.check(**saved, atol=x).verdict for x in (result.atol, 0)] == ["certified", "refuted"]
        assert mdp.check(**{name: np.char.mod(form, 1.3 * truth)}).verdict == "refuted"


def test_a_float32_model_is_not_held_to_double_precision():
    P, R, _ = float_model(0)
    P = P.astype(np.float32)
    values, _ = iterated(P, R, 0.999, np.float64)
    assert verify.MDP(P, R, 0.999).check(values=values).verdict == "certified"
    assert verify.MDP(P, R, 0.999).check(values=values, rtol=1e-7).verdict == "refuted"


@pytest.mark.parametrize("criterion", [{"discount": 1}, {"horizon": 3000}])
def test_float32_without_a_discount(criterion):
    P, R = np.array([[[0.999, 0.001], [0, 1]]]), np.array([[0.1], [0]])
    v = np.zeros(2, np.float32)
    for _ in range(criterion.get("horizon", 20_000)):
        v = np.float32(R[:, 0]) + np.float32(P[0]) @ v
    mdp = verify.MDP(P, R, **criterion)
    verdicts = [mdp.check(values=v * np.float32(factor)).verdict for factor in (1, 1.01)]
    assert verdicts == ["certified", "refuted"] and mdp.check(values=v, rtol=1e-6).verdict == "refuted"


def test_infinity_is_no_tie():
    def verdict(rewards, action, **criterion):
        return verify.MDP([[[1]], [[1]]], [rewards], 1, **criterion).check(policy=[action]).verdict

    assert verdict([1, 100], 0) == verdict([1, 100], 1) == verdict([-1, -9], 0, minimize=True) == "unknown"
    assert verdict([0, 100], 0) == "refuted"
    assert [verdict([-1, -100], action) for action in (0, 1)] == ["certified", "unknown"]


@pytest.mark.parametrize("criterion", [{"discount": 1}, {"until": [1]}])
def test_a_dead_end_may_be_worth_the_worst_infinity(criterion):
    P = [[[0, 1, 0], [0, 1, 0], [0, 0, 1]], [[0, 0, 1], [0, 1, 0], [0, 0, 1]]]
    mdp = verify.MDP(P, [[5, 1], [0, 0], [1, 2]], minimize=True, **criterion)
    assert [mdp.check(policy=[a, 0, 1]).verdict for a in (0, 1)] == ["certified", "refuted"]


@pytest.mark.parametrize("criterion", [{"discount": 0.95}, {"horizon": 8}, {"reach": [399], "horizon": 8}])
def test_ties_and_zeros_in_a_large_model_need_no_exact_arithmetic(criterion):
    P, _ = slippery_grid(20)
    R = np.array([M[:, [-1]].toarray().ravel() * (np.arange(400) < 399) for M in P]).T
    mdp = verify.MDP(P, R, **criterion)
    answer = mdp.solve(exact=False, rtol=1e-14)
    for result in (mdp.check(values=answer.values), mdp.check(policy=answer.policy)):
        assert (round_trip(result).verdict, result.exact) == ("certified", False)


def test_float32_does_not_make_a_dominated_policy_optimal():
    mdp = verify.MDP(np.ones((2, 1, 1)), np.float32([[1000, 999]]), 0.9999)
    assert [mdp.check(policy=[action]).verdict for action in (0, 1)] == ["certified", "unknown"]
