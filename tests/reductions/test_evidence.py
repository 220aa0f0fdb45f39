"""Questions and duties, judged on certificates that are written by hand."""

from fractions import Fraction

import pytest

from verify.episodic import Episodic
from verify.kernel.certificate import Certificate, to_json
from verify.kernel.errors import InputError, Rejected
from verify.kernel.reduction.boolean import Satisfiable, Solvable
from verify.reductions.mdps import feasible, zero_variance

YES, NO = Satisfiable(1, [[1]], None), Satisfiable(1, [[1], [-1]], None)
WITNESS, REFUTATION = {"witness": [1]}, {"steps": [([], [0, 1])]}
SAME = {"source": YES, "target": YES, "forward": [([1], [1])], "backward": [([1], [1])]}
BOTH = {"source": WITNESS, "target": WITNESS}


def instance(case, evidence, bound=(9, 1)):
    problem = {"size_bound": bound, "single": True, "cases": [case]}
    return Certificate("reduction.family", problem, {"cases": [evidence]}).conclusion


@pytest.mark.parametrize("extra", ["forward", "backward", "sideways"])
def test_a_case_has_both_maps_or_neither(extra):
    with pytest.raises(InputError, match="a case has"):
        instance({"source": YES, "target": YES, extra: []}, BOTH)


def test_a_size_bound_has_a_positive_factor():
    assert instance(SAME, BOTH, (1, 1)).verdict == "certified"
    with pytest.raises(InputError, match="size bound's c"):
        instance(SAME, BOTH, (0, 1))


@pytest.mark.parametrize("side", ["source", "target"])
def test_one_answer_alone_settles_nothing(side):
    assert instance(SAME, {side: WITNESS}).verdict == "unknown"


def test_a_lost_yes_is_named_before_the_size_and_each_answer_keeps_its_side():
    conclusion = instance({"source": YES, "target": NO}, {"source": WITNESS, "target": REFUTATION}, (1, 0))
    assert conclusion.verdict == "refuted"
    assert conclusion.facts == {
        "source_satisfiable": True,
        "target_satisfiable": False,
        "source_assignment": [1],
        "broken_duty": "yes_stays_yes",
    }


def test_a_map_that_fails_once_has_failed_whatever_else_it_left_out():
    problem = {"size_bound": (9, 1), "cases": [SAME | {"forward": [([1], []), ([1], None)]}]}
    conclusion = Certificate("reduction.family", problem, {"cases": [BOTH]}).conclusion
    assert conclusion.facts["forward_witness"] == {"passed": 0, "failed": 1, "unchecked": 0}
    assert conclusion.statement.endswith("in the forward image of a witness, clause 1 is false.")


def test_one_instance_is_enough_only_if_it_is_not_a_sample():
    problem, evidence = {"size_bound": (9, 1), "cases": [SAME]}, {"cases": [BOTH]}
    assert Certificate("reduction.family", problem, evidence).conclusion.verdict == "unknown"
    with pytest.raises(InputError, match="1 entries"):
        Certificate(
            "reduction.family", problem | {"single": True, "cases": [SAME] * 2}, {"cases": [BOTH] * 2}
        )


def test_a_complete_list_of_assignments_says_nothing_of_policies():
    statement = instance(SAME, BOTH | {"complete": REFUTATION}).statement
    assert statement.endswith("1 target(s) have no other witness.")


# One state, whose two actions pay 0 and 1.
PICK = [[[(1, 0, 0)], [(1, 0, 1)]]]
TOSS = Episodic([[[("1/2", 0, 0), ("1/2", 0, 1)]]], 1)
LONG = 2**300


def decided(question, **evidence):
    return Certificate("reduction.decision", {"question": question}, evidence).conclusion.facts


@pytest.mark.parametrize("witness", [[0], [3], [0, 1], [1, 3], [-1]])
def test_a_witness_makes_only_the_choices_of_its_question(witness):
    question = Satisfiable(2, [], None)
    assert decided(question, witness=[1, 2])["assignment"] == [1, 2]
    with pytest.raises(Rejected, match="no such choice"):
        decided(question, witness=witness)


@pytest.mark.parametrize(
    ("steps", "reason"),
    [([([0], [0, 1]), ([], [0, 1])], "list of literals"), ([([], [0, 1, 2])], "no earlier clause")],
)
def test_a_malformed_step_is_rejected_even_where_the_clauses_conflict(steps, reason):
    with pytest.raises(Rejected, match=reason):
        decided(NO, steps=steps)


def test_a_formula_takes_no_cuts():
    with pytest.raises(Rejected, match="no cuts"):
        decided(Satisfiable(1, [[1]], None), cuts=[[0]], steps=[([], [1])])


@pytest.mark.parametrize(("horizon", "witness", "total"), [(0, [], 0), (1, [2], 1)])
def test_a_certain_return_must_reach_the_mean(horizon, witness, total):
    model = Episodic(PICK, horizon)
    assert decided(zero_variance(model, "markov", False, total), witness=witness)["mean"] == total
    with pytest.raises(Rejected, match=f"the mean is {total}"):
        decided(zero_variance(model, "markov", False, total + 1), witness=witness)


@pytest.mark.parametrize(
    ("shape", "fields", "reason"),
    [
        (Satisfiable, (1, [], 0), "the width"),
        (feasible, (TOSS, [([(1, 0, 1)], 0)]), "a cost's state"),
        (feasible, (TOSS, [([(0, 1, 1)], 0)]), "a cost's action"),
        (zero_variance, (TOSS, "stationary", False, None), "policies must be"),
        (zero_variance, (TOSS, "markov", "no", None), "true or false"),
    ],
)
def test_a_malformed_field_is_bad_input(shape, fields, reason):
    with pytest.raises(InputError, match=reason):
        shape(*fields)


# TOSS has horizon 1, one state, two probabilities of 2 bits and two rewards of 1 bit.
@pytest.mark.parametrize(
    ("question", "size"),
    [
        (Satisfiable(3, [[1, -2], [3]], None), 1 + 3 + 2 + 3),
        (Solvable(2, [([(1, 5), (2, -1)], 2, 8)]), 1 + 2 + (3 + 1) + (2 + 4)),
        (zero_variance(TOSS, "markov", False, None), 8),
        (zero_variance(TOSS, "markov", False, LONG), 8 + 301),
        (
            zero_variance(Episodic(TOSS.actions, 1, discount=Fraction(1, LONG)), "markov", False, None),
            8 + 301,
        ),
        (feasible(TOSS, [([(0, 0, 4)], 3)]), 8 + 3 + 2),
    ],
)
def test_sizes_are_as_the_manual_defines_them(question, size):
    assert question.size == size


@pytest.mark.parametrize(
    ("cut", "reason"),
    [([-1, 2], "no constraint"), ([1, 2], "no constraint"), *(([0, 2, x], "no choice") for x in (-1, 0, 3))],
)
def test_a_cut_names_a_constraint_and_choices(cut, reason):
    with pytest.raises(Rejected, match=reason):
        decided(feasible(Episodic(PICK, 1), [([(0, 1, 1)], 0)]), cuts=[cut], steps=[])


def test_two_returns_are_no_witness_of_zero_variance():
    with pytest.raises(Rejected, match="can be 0 or 1"):
        decided(zero_variance(TOSS, "markov", False, None), witness=[])


@pytest.mark.parametrize("weights, fault", [(["1/2", "1/3"], "do not sum to 1"), (["2", "-1"], "positive")])
def test_a_target_is_not_mended_by_rescaling(weights, fault):
    target = to_json(zero_variance(TOSS, "markov", False, None))
    target["model"]["transitions"]["weights"] = weights
    conclusion = instance({"source": NO, "target": target}, {})
    assert conclusion.facts["broken_duty"] == "valid_target" and fault in conclusion.statement


def test_an_action_that_is_not_available_is_no_way_around_a_cost():
    question = feasible(Episodic([[None, [(1, 0, 0)], None, [(1, 0, 0)]]], 1), [([(0, 1, 1), (0, 3, 1)], 0)])
    assert question.choices == 2 and all(question.fault(chosen) for chosen in ([], [1], [2]))
    assert decided(question, cuts=[[0]], steps=[([], [2])]) == {"feasible": False}
