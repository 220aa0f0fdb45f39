"""The duties of a reduction, judged on cases that are written by hand."""

import pytest

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError
from verify.kernel.reduction.boolean import Satisfiable

YES, NO = Satisfiable(1, [[1]], None), Satisfiable(1, [[1], [-1]], None)
WITNESS, REFUTATION = {"witness": [1]}, {"steps": [([], [0, 1])]}
SAME = {"source": YES, "target": YES, "forward": [([1], [1])], "backward": [([1], [1])]}
BOTH = {"source": WITNESS, "target": WITNESS}


def instance(case, evidence, bound=(9, 1)):
    return Certificate("reduction.instance", {"size_bound": bound, "case": case}, evidence).conclusion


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


def test_a_complete_list_of_assignments_says_nothing_of_policies():
    statement = instance(SAME, BOTH | {"complete": REFUTATION}).statement
    assert statement.endswith("1 target(s) have no other witness.")
