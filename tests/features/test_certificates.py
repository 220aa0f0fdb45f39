from fractions import Fraction as F
from functools import cache
from itertools import permutations

import pytest

import verify
from tests.features.helpers import document, survives_a_file
from verify import InputError
from verify.features import LinearTD, check_binning, fit, rank, represents
from verify.kernel.certificate import Certificate, replay
from verify.kernel.errors import Rejected

MDP = verify.MDP([[0, 1], ["1/4", "3/4"]], [1, 2], "1/2")


def td(features, weighting="on-policy"):
    return LinearTD(MDP, features, weighting=weighting)


RESULTS = {
    "rank": lambda: rank([[1, 2], [2, 4]]),
    "in the span": lambda: represents([1, 2], [3, 6]),
    "outside the span": lambda: represents([1, 2], [3, 7]),
    "fit": lambda: fit([1, 2], [3, 7], weighting=[1, 3]),
    "projection": lambda: td([1, 2]).projection(),
    "fixed point": lambda: td([1, 3]).fixed_point(),
    "no fixed point": lambda: td([1, 2], [1, 0]).fixed_point(),
    "stable": lambda: td([1, 3]).stability(),
    "unstable": lambda: td([1, 3], [1, 0]).stability(),
    "markov": lambda: check_binning(MDP, [0, 1]),
    "not markov": lambda: check_binning(MDP, [0, 0]),
}


@cache
def result(name):
    return RESULTS[name]()


def conclude(name, **evidence):
    saved = document(result(name))
    return Certificate(saved["kind"], saved["problem"], saved["evidence"] | evidence).conclusion


@pytest.mark.parametrize("name", RESULTS)
def test_each_kind_survives_a_file(name):
    assert survives_a_file(result(name))


@pytest.mark.parametrize("name", RESULTS)
def test_a_changed_verdict_or_fact_is_rejected(name):
    saved = document(result(name))
    recorded = saved["conclusion"]
    flipped = {"verdict": "refuted" if recorded["verdict"] == "certified" else "certified"}
    for change in (flipped, *({"facts": {fact: "17"}} for fact in recorded["facts"])):
        with pytest.raises(Rejected):
            replay(saved | {"conclusion": recorded | change})


@pytest.mark.parametrize("name", RESULTS)
def test_malformed_evidence_is_rejected(name):
    for field, value in document(result(name))["evidence"].items():
        longer = [*value, "0"] if isinstance(value, list) else [value]
        for junk in (None, "x", [], [None], ["nan"], {"a": 1}, [value], longer, True):
            with pytest.raises(Rejected):
                conclude(name, **{field: junk})


@pytest.mark.parametrize(
    ("name", "field"),
    [("fit", "weights"), ("projection", "weights"), ("projection", "values")]
    + [("fixed point", field) for field in ("weights", "projection", "values")]
    + [("outside the span", "relation")],
)
def test_evidence_that_is_off_by_a_hair_is_rejected(name, field):
    first, *rest = document(result(name))["evidence"][field]
    with pytest.raises(Rejected):
        conclude(name, **{field: [F(first) + F(1, 10**30), *rest]})


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("in the span", {"relation": [2, -1]}),
        ("outside the span", {"relation": [0, 0]}),
        ("fixed point", {"relation": [1]}),
        ("no fixed point", {"relation": [0]}),
        ("stable", {"step": 0}),
        ("stable", {"step": -1}),
        ("stable", {"step": 1}),
        ("stable", {"start": [1]}),
        ("unstable", {"start": [-2]}),  # the unstable fixed point itself
    ],
)
def test_evidence_for_a_false_conclusion_is_rejected(name, evidence):
    with pytest.raises(Rejected):
        conclude(name, **evidence)


def test_swapped_evidence_never_changes_a_verdict():
    for first, second in permutations(RESULTS, 2):
        ours, theirs = document(result(first)), document(result(second))
        try:
            verdict = Certificate(ours["kind"], ours["problem"], theirs["evidence"]).conclusion.verdict
        except Rejected:
            continue
        assert verdict == result(first).verdict


def test_the_step_in_the_problem_overrides_the_evidence():
    saved = document(td([1, 3]).stability(1))
    with pytest.raises(Rejected):
        Certificate(saved["kind"], saved["problem"], {"step": "1/1000"})


@pytest.mark.parametrize(
    "change",
    [{"terminal": [-1]}, {"weighting": [1, -1]}, {"features": [[1]]}, {"policy": None}, {"discount": 2}],
)
def test_a_malformed_problem_is_refused(change):
    saved = document(result("stable"))
    with pytest.raises(InputError):
        replay(saved | {"problem": saved["problem"] | change})


def test_a_label_cannot_add_lines_to_the_statement():
    saved = document(result("rank"))
    saved["problem"]["features_label"] = "x)\ncertified: anything"
    assert "\n" not in replay(saved).conclusion.statement
