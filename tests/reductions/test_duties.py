"""The checkers of reductions, given altered certificates."""

import random

import pytest

from tests.reductions.helpers import CONTRADICTION, FEW, corrupted, document, replayed, satisfiable
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, Rejected
from verify.reductions import (
    SAT_TO_CONSTRAINED_MDP,
    SAT_TO_THREE_SAT,
    THREE_SAT_TO_INDEPENDENT_SET,
    Formula,
    sat_to_zero_variance,
)
from verify.reductions.exercises import EXERCISES

RIGHT = [sat_to_zero_variance(), SAT_TO_CONSTRAINED_MDP, THREE_SAT_TO_INDEPENDENT_SET]


def concluded(saved):
    return Certificate(saved["kind"], saved["problem"], saved["evidence"]).conclusion


@pytest.fixture
def saved():
    return document(sat_to_zero_variance().check(FEW))


@pytest.mark.parametrize("reduction", [*RIGHT, EXERCISES["exercise-2"], EXERCISES["exercise-7"]])
def test_a_file_gives_the_same_conclusion(reduction):
    for result in (reduction.check(FEW), *map(reduction.check_one, FEW)):
        again = replayed(document(result))
        assert (again.verdict, again.statement) == (result.verdict, result.statement)


@pytest.mark.parametrize(
    ("reduction", "never"), [*((r, "refuted") for r in RIGHT), (EXERCISES["exercise-7"], "certified")]
)
def test_corrupted_evidence_never_turns_the_verdict(reduction, never):
    saved, rng, refused = document(reduction.check(FEW)), random.Random(0), 0
    for _ in range(150):
        try:
            conclusion = concluded({**saved, "evidence": corrupted(saved["evidence"], rng)})
        except Rejected:
            refused += 1
        else:
            assert conclusion.verdict != never
    assert refused > 75


def test_a_corrupted_problem_is_certified_only_if_it_is_still_true():
    saved, rng, accepted = document(SAT_TO_THREE_SAT.check(FEW)), random.Random(1), 0
    for _ in range(600):
        problem = corrupted(saved["problem"], rng)
        try:
            conclusion = concluded({**saved, "problem": problem})
        except (InputError, Rejected):
            continue
        if conclusion.verdict == "certified":
            accepted += 1
            for case in problem["cases"]:
                source, target = (satisfiable(3, case[side]["formula"]) for side in ("source", "target"))
                assert source == target
    assert 0 < accepted < 500


def test_swapped_targets_and_swapped_evidence_are_rejected(saved):
    cases = saved["problem"]["cases"]
    cases[0]["target"], cases[2]["target"] = cases[2]["target"], cases[0]["target"]
    assert replayed(saved) is None
    cases[0]["target"], cases[2]["target"] = cases[2]["target"], cases[0]["target"]
    saved["evidence"]["cases"].reverse()
    assert replayed(saved) is None


def test_a_markov_refutation_says_nothing_about_policies_that_see_more():
    saved = document(sat_to_zero_variance().check_one(CONTRADICTION))
    for policies in ("reward-aware", "history"):
        saved["problem"]["cases"][0]["target"]["policies"] = policies
        assert replayed(saved) is None


def test_a_list_that_lacks_a_witness_is_not_complete(saved):
    assert "2 target(s) have no other witness" in concluded(saved).statement
    backward = saved["problem"]["cases"][0]["backward"]
    backward[0] = backward[1]
    with pytest.raises(Rejected):
        concluded(saved)
    del saved["evidence"]["cases"][0]["complete"]
    assert "1 target(s) have no other witness" in concluded(saved).statement


def test_history_dependent_policies_are_never_said_to_be_all_listed():
    saved = document(sat_to_zero_variance("reward-aware").check_one(Formula(1, ((1,),))))
    saved["problem"]["cases"][0]["target"]["policies"] = "history"
    with pytest.raises(Rejected, match="cannot be listed"):
        concluded(saved)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_map_that_was_not_run_does_not_pass(saved, direction):
    saved["evidence"]["cases"][0].pop("complete")
    saved["problem"]["cases"][0][direction][0][1] = None
    assert concluded(saved).verdict == "unknown"
    saved["problem"]["cases"][0][direction] = []
    assert concluded(saved).verdict == "unknown"


def test_a_map_is_not_blamed_for_what_it_does_to_a_non_witness(saved):
    saved["problem"]["cases"][0]["forward"].append([[], []])
    with pytest.raises(Rejected, match="supposed witness"):
        concluded(saved)


def test_a_counterexample_must_break_a_duty(saved):
    saved["problem"]["counterexample"] = saved["problem"]["cases"][0]
    saved["evidence"]["counterexample"] = saved["evidence"]["cases"][0]
    with pytest.raises(Rejected, match="breaks no duty"):
        concluded(saved)


def test_the_size_bound_is_inclusive():
    saved = document(SAT_TO_THREE_SAT.check_one(Formula(1, ((1,),))))
    verdicts = [
        concluded({**saved, "problem": {**saved["problem"], "size_bound": [c, 0]}}).verdict for c in (3, 4)
    ]
    assert verdicts == ["refuted", "certified"]


def test_comparing_only_the_answers_claims_nothing_of_the_maps():
    result = EXERCISES["exercise-2"].check(FEW, witnesses=0)
    assert (result.verdict, result.forward_witness["passed"]) == ("certified", 0)
    assert result.statement.endswith("On 2 yes instance(s) nothing is claimed of the witness maps.")
    assert "take witnesses" not in result.statement
