"""Wrong, corrupted and swapped evidence must never lead to a false conclusion."""

import copy
import json
import math
import random
from fractions import Fraction

import numpy as np
import pytest

import verify
from tests.mdp.helpers import all_policies, optimum, policy_values, random_model, rechecked
from verify.bellman.deciding import decide, posed
from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, backup
from verify.kernel.errors import Rejected

# In state 0, action 0 stays and action 1 leaves for state 1, where the process ends.
STAY_OR_LEAVE = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]


def whole(*numerators, denominator=1):
    return {"numerators": list(numerators), "denominator": denominator}


def stay_or_leave(stay, leave, **options):
    return verify.MDP(STAY_OR_LEAVE, [[stay, leave], [0, 0]], 1, **options)


@pytest.mark.parametrize(
    ("stay", "leave", "value", "choice", "reason"),
    [
        (0, 1, 5, 0, "never comes to rest"),  # every value from 1 up is a fixed point
        (0, 1, 1, 0, "never comes to rest"),  # the right value, with a greedy policy that earns nothing
        (0, -1, -1, 1, "some action is better"),  # a fixed point that a policy attains, yet staying is better
        (1, 1, 1, 1, "some action is better"),
        (-1, -2, -1, 1, "not those of the policy"),
    ],
)
def test_false_solutions_at_discount_one(stay, leave, value, choice, reason):
    result = stay_or_leave(stay, leave).solve()
    for potential in (-100, 0, 100):
        forged = {"values": whole(value, 0), "gains": whole(0, 0), "potential": whole(potential, 0)}
        with pytest.raises(Rejected, match=reason):
            rechecked(result, choices=[choice, 2], **forged)


@pytest.mark.parametrize(
    ("leave", "lower", "upper", "choice"),
    [(1, 5, 5, 0), (1, 0.9, 1.1, 0), (-1, -1.1, -0.9, 1), (1, 0, 0.5, 0)],
)
def test_false_bounds_at_discount_one(leave, lower, upper, choice):
    result = stay_or_leave(0, leave).solve(exact=False)
    with pytest.raises(Rejected, match="crosses the bounds"):
        rechecked(result, lower=[lower, 0], upper=[upper, 0], choices=[choice, 2])


def test_an_oscillating_sum_has_no_certificate():
    result = verify.MDP([[0, 1], [1, 0]], [0, 0], 1).solve()
    swinging = {"model": verify.MDP([[0, 1], [1, 0]], [1, -1], 1).model}
    with pytest.raises(Rejected, match="never comes to rest"):
        rechecked(result, swinging, values=whole(1, -1, denominator=2), potential=whole(0, 1, denominator=2))


def test_until_needs_a_policy_that_arrives():
    with pytest.raises(Rejected, match="misses the goal"):
        rechecked(stay_or_leave(0, 1, until=[1], minimize=True).solve(), values=whole(0, 0), choices=[0, 2])
    with pytest.raises(Rejected, match="misses the goal"):
        rechecked(stay_or_leave(0, 1, until=[1]).solve(), values=whole(1, 0), choices=[1, 2])


@pytest.mark.parametrize(
    "change",
    [
        {"choices": [-1, 2]},
        {"choices": [2, 2]},
        {"choices": [1]},
        {"choices": [0.5, 2]},
        {"choices": None},
        {"values": whole(1)},
        {"values": whole(-1, 0, denominator=-1)},
        {"values": whole(0, 0, denominator=0)},
        {"values": whole("1/2", 0)},
        {"values": whole("nan", 0)},
        {"values": None},
        {"arithmetic": "trust me"},
        {"arithmetic": "float", "values": None},
        {"arithmetic": "float", "values": ["inf", 0]},
        {"arithmetic": "float", "values": [1e308, -1e308]},
    ],
)
def test_malformed_evidence_is_rejected(change):
    with pytest.raises(Rejected):
        rechecked(verify.MDP(STAY_OR_LEAVE, [[0, 1], [0, 0]], 0.5).solve(), **change)


def test_only_a_policy_of_sole_best_actions_needs_no_evaluation():
    mdp = verify.MDP([[[1]], [[1]]], [[1, 0]], 0.5)
    assert rechecked(mdp.check(policy=[0]), policy=None).verdict == "certified"
    with pytest.raises(Rejected, match="may be as good"):
        rechecked(mdp.check(policy=[1]), policy=None)
    with pytest.raises(Rejected, match="own values are missing"):
        rechecked(stay_or_leave(0, 1).check(policy=[0, 0]), policy=None)


def leaves(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield from leaves(child) if isinstance(child, dict | list) else [(node, key)]


def corrupted(evidence, rng):
    evidence = copy.deepcopy(evidence)
    for node, key in rng.choices(list(leaves(evidence)), k=rng.choice([1, 1, 2])):
        node[key] = rng.choice([0, 1, 2, 3, 5, -1, "-2", "0.5", "1e3"])
    return evidence


def assert_true(conclusion, truth, attained):
    facts = conclusion.facts
    for center, *trues in zip(facts["values"], truth, attained, strict=True):
        for true in trues:
            assert center == true or abs(Fraction(str(center)) - true) <= facts["error"]


def concluded(certificate, evidence):
    return decide(posed(certificate.problem, certificate.evidence)[0], evidence)[1]


CRITERIA = [{"discount": Fraction(3, 4)}, {"discount": 1}, {"reach": [1]}, {"until": [1]}]


@pytest.mark.parametrize("criterion", CRITERIA, ids=str)
def test_whatever_is_accepted_after_corruption_or_swapping_is_true(criterion):
    rng, pool, rejected = random.Random(0), [], 0
    for seed in range(10):
        minimize, rewards = seed % 2 == 1, (0, 0, 1) if "until" in criterion or seed % 4 < 2 else (0, 0, -1)
        P, R = random_model(seed, rewards, most_states=3)
        mdp, truth = (
            verify.MDP(P, R, minimize=minimize, **criterion),
            optimum(all_policies(P, R, **criterion), minimize),
        )
        wrong = [7 if math.isinf(truth[0]) else truth[0] + Fraction(1, 100), *truth[1:]]
        judged = {"certified": mdp.check(values=truth), "refuted": mdp.check(values=wrong)}
        solved = [r.certificate for r in (mdp.solve(), mdp.solve(exact=False)) if r.certificate]
        documents = [json.loads(json.dumps(certificate.document())) for certificate in solved]
        own = [posed(document["problem"], document["evidence"])[1] for document in documents]
        for evidence in [*(corrupted(rng.choice(own), rng) for _ in range(20)), *pool[-8:]]:
            try:
                conclusion = concluded(solved[0], evidence)
                assert_true(conclusion, truth, policy_values(P, R, conclusion.facts["policy"], **criterion))
                for verdict, result in judged.items():
                    assert concluded(result.certificate, evidence).verdict == verdict
            except Rejected:
                rejected += 1
        pool += own
    assert rejected > 120


@pytest.mark.parametrize("name", ["values", "q_values", "policy"])
def test_a_saved_refutation_cannot_be_passed_off_as_a_certification(name, tmp_path):
    mdp = verify.MDP(STAY_OR_LEAVE, [[0, 1], [0, 0]], 0.5)
    answer = {"values": [0, 0], "q_values": [[0, 1], [0, 0]], "policy": [0, 0]}[name]
    mdp.check(**{name: answer}).save(path := tmp_path / "c.json")
    assert verify.replay(path).verdict == "refuted"
    path.write_text(path.read_text().replace('"refuted"', '"certified"'))
    assert verify.replay(path).verdict == "unknown"


def test_the_rounding_bound_covers_the_exact_backup():
    rng = np.random.default_rng(1)
    for scale in (1e-310, 1e-20, 1, 1e150):
        P = rng.random((2, 12, 12)) ** 40
        R, x = (
            rng.normal(size=P.shape) * scale,
            rng.normal(size=12) * scale * 10.0 ** rng.integers(6, size=12),
        )
        model = verify.MDP(P, R, 0.9, normalize=True).model
        q, noise = backup(Question({"model": model, "discount": 0.9}), x)
        for choice, bound in enumerate(SLACK / 4 * np.abs(q) + noise):
            true = sum(p * (r + Fraction(9, 10) * Fraction(str(x[t]))) for t, p, r in model.outcomes(choice))
            assert abs(Fraction(q[choice]) - true) <= bound < 1e-7 * scale + 1e-250


def test_tolerances_are_inclusive_and_exact():
    mdp = verify.MDP([[1]], [1], 0.9)
    hair = Fraction(1, 10**30)
    for limits, edge in (
        ({"rtol": 0, "atol": 0.1}, "10.1"),
        ({"rtol": 0.01, "atol": 0}, "10.1"),
        ({"rtol": 0}, "10.00000000001"),
    ):
        assert mdp.check(values=[edge], **limits).verdict == "certified"
        assert mdp.check(values=[Fraction(edge) + hair], **limits).verdict == "refuted"


def test_later_changes_to_the_arrays_change_nothing():
    P, R, values = np.array(STAY_OR_LEAVE, dtype=float), np.array([[0.0, 1], [0, 0]]), np.array([1.0, 0])
    mdp = verify.MDP(P, R, 0.5)
    result = mdp.check(values=values)
    P[:], R[:], values[:] = 0.5, 9, 3
    assert mdp.solve().values == [1, 0]
    assert rechecked(result).verdict == "certified"


def test_a_huge_penalty_that_is_never_paid_loosens_no_default_tolerance():
    mdp = verify.MDP(STAY_OR_LEAVE, [[-1e20, 1], [0, 0]], 0.5)
    assert mdp.check(q_values=[[-1e20, 1], [1e-13, 0]]).verdict == "certified"
    assert mdp.check(q_values=[[-1e20, 7], [0, 0]]).verdict == "refuted"
    for horizon in (3, 150):  # in rationals, and in floats
        mdp = verify.MDP([[[1, 0], [1, 0]]] * 2, [[0, 1], [0, 1]], horizon=horizon, terminal=[0, -1e20])
        assert mdp.check(policy=[0, 0]).verdict == "refuted"
        assert mdp.check(policy=[1, 1]).verdict == "certified"
        stages = np.array(mdp.solve().stage_values, dtype=float)
        assert mdp.check(values=stages).verdict == "certified"
        stages[1, 0] += 2  # 150 could be 149 in two digits
        assert mdp.check(values=stages).stage == 1
