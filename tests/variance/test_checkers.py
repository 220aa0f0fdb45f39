"""The checkers accept no false conclusion, whatever evidence they are given."""

import copy
import random
from fractions import Fraction as F

import pytest

from tests.variance.helpers import (
    CLASSES,
    HALF,
    build,
    coin,
    deterministic_points,
    document,
    efficient,
    fork,
    gadget,
    least,
    least_of_lotteries,
    memory,
    random_model,
    round_trip,
    sure,
)
from verify import InputError, LimitError
from verify.kernel.certificate import Certificate, replay
from verify.kernel.errors import Rejected
from verify.variance import Episodic, MeanVariance, Policy, search


def ask(kind, model, sees, randomized, evidence, **numbers):
    problem = {**model.model.problem, "policies": sees, "randomized": randomized, **numbers}
    return Certificate(f"variance.{kind}", problem, evidence).conclusion


def branches(*tree, grid=None):
    return {"method": "branches", "grid": grid, "tree": list(tree)}


def refuse(*arguments):
    raise LimitError("past the limit")


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def corrupted(evidence, rng):
    evidence = copy.deepcopy(evidence)
    junk = [
        -1,
        0,
        1,
        2,
        "1/2",
        "-7/3",
        10**6,
        None,
        True,
        [],
        {},
        "x",
        "enumeration",
        "boxes",
        "markov",
        "history",
    ]
    for _ in range(rng.choice([1, 1, 2])):
        if spots := list(places(evidence)):
            holder, key = rng.choice(spots)
            other, index = rng.choice(spots)
            if rng.random() < 0.25:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(other[index] if rng.random() < 0.3 else rng.choice(junk))
    return evidence


@pytest.mark.parametrize("seed", [0, 5, 6, 9])
def test_corrupted_and_swapped_evidence_never_gives_a_false_conclusion(seed, monkeypatch):
    model, rng = random_model(seed, states=2, horizon=2 + seed % 2, discounts=[1]), random.Random(seed)
    points = {sees: deterministic_points(model.model, sees) for sees, _ in CLASSES}
    means = [mean for mean, _ in points["history"]]
    mean = (min(means) + 2 * max(means)) / 3
    pool = []
    for _ in range(2):
        for sees, randomized in CLASSES:
            pool.append(document(model.least_variance(mean, sees, randomized=randomized))["evidence"])
            pool.append(document(model.frontier(sees, randomized=randomized))["evidence"])
        monkeypatch.setattr(search, "markov_box", refuse)
        monkeypatch.setattr(search, "history_tables", refuse)
    pool += [
        entry | {"cover": entry["cover"] | {"grid": "2/3"}} for entry in pool if "grid" in entry["cover"]
    ]
    lotteries = least_of_lotteries(points["history"], mean)
    accepted = 0
    for _ in range(700):
        (sees, randomized), evidence = rng.choice(CLASSES), rng.choice(pool)
        kind = "frontier" if "policies" in evidence else "least"
        evidence = corrupted(evidence, rng) if rng.random() < 0.6 else evidence
        try:
            facts = ask(kind, model, sees, randomized, evidence, mean=mean).facts
        except Rejected:
            continue
        accepted += 1
        if kind == "least":
            attained = lotteries if randomized and sees != "markov" else least(points[sees], mean)
            assert facts["bounds"][0] <= attained
            assert facts["bounds"][1] >= (lotteries if randomized else attained)
        elif facts["exact"] and not randomized:
            assert facts["points"] == efficient(points[sees])
        elif facts["exact"]:
            assert facts["points"][0] == efficient(points[sees])[0]
        else:
            assert all(
                f <= least(points[sees], m)
                for f, (m, _) in zip(facts["floors"], facts["points"], strict=True)
            )
    assert accepted > 50


@pytest.mark.parametrize(
    "model, bounds, wide, narrow",
    [
        (coin(), ("1/4", "1/2"), ("markov", True), ("history", False)),
        (memory(), (1, 0), ("reward-aware", False), ("markov", True)),
        (fork(), ("1/2", "3/4"), ("history", False), ("reward-aware", False)),
    ],
)
def test_evidence_for_one_class_does_not_carry_to_another(model, bounds, wide, narrow):
    yes, no = (model.exists(*bounds, sees, randomized=randomized) for sees, randomized in (wide, narrow))
    assert (yes.exists, no.exists) == (True, False)
    numbers = dict(zip(("mean", "variance"), bounds, strict=True))
    for policies, result in ((narrow, yes), (wide, no)):
        with pytest.raises(Rejected):
            ask("exists", model, *policies, result.certificate.evidence, **numbers)


@pytest.mark.parametrize("mean, variance", [("0.2500001", "1/2"), ("1/4", "0.4374999")])
def test_a_policy_must_meet_both_bounds(mean, variance):
    evidence = {"policy": Policy("markov", {(0, 0): ["3/4", "1/4"]})}
    assert ask("exists", coin(), "markov", True, evidence, mean="1/4", variance="7/16").facts["exists"]
    with pytest.raises(Rejected, match="misses"):
        ask("exists", coin(), "markov", True, evidence, mean=mean, variance=variance)


def test_a_least_variance_policy_must_have_the_mean():
    evidence = {"policy": Policy("markov", {(0, 0): 0}), "cover": {"method": "enumeration"}}
    with pytest.raises(Rejected, match="misses the mean"):
        ask("least", coin(), "markov", False, evidence, mean=1)


@pytest.mark.parametrize(
    "cover, reason",
    [
        (branches({"split": [0, 0]}, {"slopes": []}), "leaves a case out"),
        (branches({"slopes": []}, {"slopes": []}), "too many"),
        (branches(), "leaves a case out"),
        (branches({"split": [-1, 0]}), "a time"),
        (branches({"split": [0, 1]}), "malformed"),
        (branches({"slopes": []}, grid="-1"), "positive"),
        (branches({"slopes": [2]}), "leaves room"),
        ({"method": "boxes", "tree": [{"split": [-1, 0, 1]}, {}, {}]}, "an axis"),
        ({"method": "boxes", "tree": [{"split": [0, 0, -1]}, {}, {}]}, "a corner"),
        ({"method": "boxes", "tree": [{"split": [0, 0, 1]}] * 2000}, "too finely"),
        ({"method": "means"}, "leaves room"),
        ({"method": "trust"}, "unknown"),
    ],
)
def test_a_faulty_cover_is_rejected(cover, reason):
    whole = branches({"split": [0, 0]}, {"slopes": [0]}, {"slopes": [0]})
    assert not ask("exists", coin(), "markov", False, {"cover": whole}, mean="1/4", variance="1/2").facts[
        "exists"
    ]
    with pytest.raises(Rejected, match=reason):
        ask("exists", coin(), "markov", False, {"cover": cover}, mean="1/4", variance="1/2")


def test_a_reward_aware_policy_cannot_be_split_on_a_rounded_total():
    cover = branches({"split": [1, 1, 0]}, {"slopes": [2]}, {"slopes": [2]}, grid=5)
    with pytest.raises(Rejected, match="rounded"):
        ask("exists", memory(), "reward-aware", False, {"cover": cover}, variance=0)


@pytest.mark.parametrize("rewards", [(0, 3), (3, 0)])
@pytest.mark.parametrize("grid, loss", [(1, F(1, 10**9)), (2, 1 + F(1, 10**9))])
def test_a_grid_allows_for_the_rounding_of_rewards_and_of_probabilities(rewards, grid, loss):
    model = build([[[(F(1, 3), 0, rewards[0]), (F(2, 3), 0, rewards[1])]]], 1)
    mean = model.evaluate([0]).mean
    evidence = {"policy": Policy("markov", {}), "cover": branches({"slopes": [2 * mean]}, grid=grid)}
    low, high = ask("least", model, "markov", False, evidence, mean=mean).facts["bounds"]
    assert 2 - loss < low <= high == 2


def test_a_variance_that_is_just_attained_is_not_ruled_out():
    with pytest.raises(Rejected, match="leaves room"):
        ask("exists", coin(), "markov", False, {"cover": {"method": "enumeration"}}, mean=1, variance=1)


@pytest.mark.parametrize("cut", [[0, 0, 1], [0, 1, 0]])
def test_the_halves_of_a_box_hold_all_of_it(cut):
    cover = {"method": "boxes", "tree": [{"split": cut}, {}, {}]}
    for p in (F(1, 4), F(3, 4)):
        evidence = {"policy": Policy("markov", {(0, 0): [1 - p, p]}), "cover": cover}
        assert ask("least", coin(), "markov", True, evidence, mean=p).facts["value"] == 2 * p - p**2


def test_an_efficient_point_inside_the_hull_cannot_be_passed_over():
    model = build([[sure(0), [(HALF, 0, "-3/2"), (HALF, 0, "7/2")], [(HALF, 0, -1), (HALF, 0, 5)]]], 1)
    assert model.frontier().points == [(0, 0), (1, F(25, 4)), (2, 9)]
    ends = [Policy("markov", {(0, 0): action}) for action in (0, 2)]
    evidence = {"policies": ends, "cover": branches({"slopes": ["13/2"]})}
    assert not ask("frontier", model, "markov", False, evidence).facts["exact"]


def test_no_evidence_settles_only_what_forced_totals_do():
    assert not ask("exists", memory(), "history", True, {}, mean="1.001", variance=0).facts["exists"]
    assert not ask("exists", memory(), "history", True, {}, variance=-1).facts["exists"]
    for mean, variance in ((1, 0), (None, 0), (5, 1)):
        with pytest.raises(Rejected):
            ask("exists", memory(), "history", True, {}, mean=mean, variance=variance)


def test_a_refutation_proves_only_its_own_question(monkeypatch):
    monkeypatch.setattr(search, "markov_box", refuse)
    contradiction, tautology = gadget([[1], [-1]], 1), gadget([[1], [1]], 1)
    evidence = round_trip(contradiction.exists(0, 0)).certificate.evidence
    assert "refutation" in evidence
    for model, sees, variance in (
        (tautology, "markov", 0),
        (contradiction, "history", 0),
        (contradiction, "markov", 1),
    ):
        with pytest.raises(Rejected):
            ask("exists", model, sees, False, evidence, mean=0, variance=variance)


@pytest.mark.parametrize("randomized", [False, True])
def test_a_frontier_with_a_point_left_out_is_not_exact(randomized):
    model = build([[sure(0), [(HALF, 0, 0), (HALF, 0, 2)], [(HALF, 0, -2), (HALF, 0, 6)]]], 1)
    evidence = model.frontier(randomized=randomized).certificate.evidence
    assert ask("frontier", model, "markov", randomized, evidence).facts["points"] == [(0, 0), (1, 1), (2, 16)]
    policies = evidence["policies"]
    for index in range(3):
        fewer = evidence | {"policies": policies[:index] + policies[index + 1 :]}
        assert not ask("frontier", model, "markov", randomized, fewer).facts["exact"]
    with pytest.raises(Rejected, match="order"):
        ask("frontier", model, "markov", randomized, evidence | {"policies": policies[::-1]})


def test_a_markov_policy_cannot_mix_rules_of_two_times():
    """Both gates must open for the prize, so tossing a coin at each gives a product, and not a lottery."""
    prize = [(HALF, 2, 0), (HALF, 2, 8)]
    model = build([[sure(2), sure(1, -1)], [sure(2), prize], [sure(2)]], 2)
    ends = [Policy("markov", {(0, 0): action, (1, 1): action}) for action in (0, 1)]
    evidence = {"policies": ends, "cover": {"method": "enumeration"}}
    assert not ask("frontier", model, "markov", True, evidence).facts["exact"]
    assert ask("frontier", model, "history", True, evidence).facts["exact"]


def test_a_dominated_point_is_no_part_of_an_exact_frontier():
    model = build([[sure(0), sure(0, 1)]], 1)
    evidence = {
        "policies": [Policy("markov", {(0, 0): a}) for a in (0, 1)],
        "cover": {"method": "enumeration"},
    }
    assert not ask("frontier", model, "markov", False, evidence).facts["exact"]


def test_several_policies_must_earn_the_same_distribution():
    """Both actions have mean 0 and variance 1."""
    model = Episodic([[[(HALF, 0, -1), (HALF, 0, 1)], [("1/8", 0, -2), ("3/4", 0, 0), ("1/8", 0, 2)]]], 1)
    problem = {**model.problem, "given": [Policy("markov", {(0, 0): action}) for action in (0, 1)]}
    alike = Certificate("variance.returns", problem | {"distribution": False}, {}).conclusion
    assert alike.statement.endswith("earns the same mean and variance.")
    for change in ({}, {"given": []}):
        with pytest.raises(Rejected):
            Certificate("variance.returns", problem | {"distribution": True} | change, {})


@pytest.mark.parametrize("rule", [0, 3, [HALF, HALF, 0], [0, 1], [0, 0, 0, 1], None])
def test_a_policy_plays_only_actions_that_are_available(rule):
    model = Episodic([[None, sure(0, 1), sure(0, 2)]], 1)
    policy = Policy("markov", {} if rule is None else {(0, 0): rule})
    with pytest.raises(Rejected, match=r"does not fit|no rule"):
        ask("exists", MeanVariance.of(model), "markov", True, {"policy": policy}, variance=9)


def test_a_changed_problem_does_not_replay_to_the_recorded_facts():
    for result in (coin().evaluate([1, 0]), coin().forced_totals(), coin().least_variance(1)):
        saved = document(result)
        saved["problem"]["model"]["rewards"][1] = "2"
        with pytest.raises(Rejected, match="recorded"):
            replay(saved)


def test_a_wrong_expectation_is_refuted():
    assert coin().exists("1/4", "1/2", expect=False).verdict == "certified"
    wrong = round_trip(coin().exists("1/4", "1/2", expect=True))
    assert (wrong.verdict, wrong.exists) == ("refuted", False)
    assert "some deterministic Markov policy" in wrong.statement
    assert round_trip(memory().least_variance(expect="1/4")).verdict == "certified"
    assert round_trip(memory().least_variance(expect=0)).verdict == "refuted"
    assert memory().least_variance(9, expect=0).verdict == "refuted"


def test_loose_bounds_neither_confirm_nor_refute_an_expected_value():
    evidence = {"policy": Policy("markov", {(1, 1): 0}), "cover": {"method": "means"}}
    assert ask("least", memory(), "markov", False, evidence).facts["bounds"] == [0, F(1, 4)]
    for expected in (0, F(1, 8), F(1, 4)):
        with pytest.raises(Rejected, match="do not decide"):
            ask("least", memory(), "markov", False, evidence, expected=expected)


@pytest.mark.parametrize("change", [{"policies": "any"}, {"randomized": "no"}, {"mean": "x"}, {"model": []}])
def test_a_malformed_problem_is_bad_input(change):
    saved = document(coin().exists(1, 1))
    with pytest.raises(InputError):
        replay(saved | {"problem": saved["problem"] | change})
