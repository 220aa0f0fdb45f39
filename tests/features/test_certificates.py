import json
from fractions import Fraction as F
from functools import cache
from itertools import permutations

import numpy as np
import pytest

import verify
from tests.features.helpers import document, survives_a_file
from verify import InputError, migration
from verify.features import LinearTD, check_binning, fit, rank, represents
from verify.kernel.certificate import Certificate, hostile, replay
from verify.kernel.errors import Rejected

MDP = verify.MDP([[0, 1], ["1/4", "3/4"]], [1, 2], "1/2")


def td(features, weighting="on-policy"):
    return LinearTD(MDP, features, weighting=weighting)


RESULTS = {
    "rank": lambda: rank([[1, 2], [2, 4], [1, 2], [0, 0]]),
    "in the span": lambda: represents([1, 2], [3, 6]),
    "outside the span": lambda: represents([1, 2], [3, 7]),
    "fit": lambda: fit([1, 2], [3, 7], weighting=[1, 3]),
    "tied weights": lambda: fit([[1, 2], [2, 4]], [3, 7]),
    "tied values": lambda: fit([[1, 0], [0, 1]], [3, 7], weighting=[1, 0]),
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


def conclude(name, **changes):
    """With other evidence, which in a theorem's instance is among the arrays."""
    saved = document(result(name))
    witnesses(saved).update(changes)
    with hostile():
        return Certificate(saved["kind"], saved["problem"], saved["evidence"]).conclusion


def rows(**groups):
    return groups | dict.fromkeys(["C", "distinct_rows"], len(groups["member"]))


def witnesses(saved):
    return saved["problem"].get("at", saved["evidence"])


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


@pytest.mark.parametrize(
    ("name", "field"),
    [("stable", "step"), ("unstable", "start"), ("fit", "weights"), ("outside the span", "relation")],
)
def test_malformed_evidence_is_rejected(name, field):
    saved = document(result(name))
    value, errors = witnesses(saved)[field], (Rejected, InputError) if "at" in saved["problem"] else Rejected
    longer = [*value, "0"] if isinstance(value, list) else [value]
    for junk in (None, "x", [], [None], ["nan"], {"a": 1}, [value], longer, True):
        with pytest.raises(errors):
            conclude(name, **{field: junk})


@pytest.mark.parametrize(
    ("name", "field"),
    [("fit", field) for field in ("weights", "values", "true_values", "error")]
    + [("projection", field) for field in ("weights", "r", "true_values", "error")]
    + [
        ("fixed point", field)
        for field in ("weights", "projection", "best_error", "error_bound", "contraction")
    ]
    + [("outside the span", "relation")],
)
def test_evidence_that_is_off_by_a_hair_is_rejected(name, field):
    value, hair = witnesses(document(result(name)))[field], F(1, 10**30)
    with pytest.raises(Rejected):
        conclude(
            name, **{field: [F(value[0]) + hair, *value[1:]] if isinstance(value, list) else F(value) + hair}
        )


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("rank", {"rank": 2}),
        ("rank", {"rank": 2, "basis": [1, 1]}),
        ("rank", {"rank": 0, "basis": [0, 0]}),
        ("rank", {"rank": 0, "basis": [0, 0], "W": [[1, 0], [0, 1]]}),
        ("rank", {"X": [[1, 2], [2, 5], [1, 2], [0, 0]]}),
        ("rank", {"distinct_rows": 4}),
        ("rank", rows(group=[1, 1, 1, 0], member=[3, 0], down=[1, 0], up=[1, 0])),
        ("rank", rows(group=[1, 3, 2, 0], member=[3, 0, 2, 1], down=[3, 0, 1, 2], up=[1, 2, 3, 0])),
        # Each is above the one that it goes down to, but the two copies go down to the same.
        ("rank", rows(group=[1, 3, 2, 0], member=[3, 0, 2, 1], down=[3, 0, 0, 2], up=[1, 2, 3, 0])),
        ("in the span", {"W": [[2]]}),
        ("outside the span", {"relation": [0, 0]}),
        ("fit", {"unique_weights": 0}),
        ("fit", {"unique_weights": 0, "z": [1]}),
        ("fixed point", {"unique_weights": 0, "unique_values": 0}),
        ("tied weights", {"unique_weights": 1}),
        ("tied weights", {"unique_weights": 1, "N": [[0, 0], [0, 0]]}),
        ("tied weights", {"unique_values": 0}),
        ("tied values", {"unique_values": 1}),
        ("tied values", {"unique_values": 1, "N": [[0, 0], [0, 1]], "M": [[1, 0], [0, 0]]}),
        # Any constant solves the equation of a chain that pays nothing and never ends.
        (
            "projection",
            {"g": 1, "r": [0, 0], "true_values": [0, 0], "weights": [0], "values": [0, 0], "error": 0},
        ),
        ("no fixed point", {"relation": [0]}),
        ("stable", {"step": 0}),
        ("stable", {"step": -1}),
        ("stable", {"step": 1}),
        ("unstable", {"start": [-2]}),  # the unstable fixed point itself
    ],
)
def test_evidence_for_a_false_conclusion_is_rejected(name, evidence):
    with pytest.raises(Rejected):
        conclude(name, **evidence)


def test_swapped_evidence_never_changes_a_verdict():
    saved = {name: document(result(name)) for name in RESULTS}
    for first, second in permutations(RESULTS, 2):
        ours, theirs = saved[first], saved[second]
        try:
            with hostile():
                verdict = Certificate(ours["kind"], ours["problem"], theirs["evidence"]).conclusion.verdict
        except (Rejected, InputError):
            continue
        assert verdict == result(first).verdict


def test_a_label_cannot_add_lines_to_the_statement():
    saved = document(result("rank"))
    saved["problem"]["labels"] = {"X": "x)\ncertified: anything"}
    assert "\n" not in migration.replay(saved)[2].statement
    saved = document(result("fit"))
    saved["problem"]["labels"] = {"X": "x)\ncertified: anything"}
    assert "\ncertified" not in replay(saved).conclusion.statement


def test_no_other_theorem_is_worded_as_a_rank():
    theorem = verify.prove("rank >= distinct_rows", ["X in Real(S, I)", "rank >= distinct_rows"])
    saved = document(verify.certify(theorem, at={"X": [[1]], "rank": 7, "distinct_rows": 1}))
    saved["problem"]["subject"] = {"family": "features"}
    with pytest.raises(Rejected, match="does not answer"):
        migration.replay(saved)


@pytest.mark.parametrize("reports", [{"error": "none"}, {"rank": "exact"}])
def test_a_reported_fact_is_what_the_arrays_hold(reports):
    saved = document(result("fit"))
    with pytest.raises(Rejected, match="reported"):
        Certificate(saved["kind"], saved["problem"] | {"reports": reports}, saved["evidence"])


@pytest.mark.parametrize(
    ("features", "weighting", "discount"),
    [
        ([1, 2], [1, 1], F(1, 2)),
        ([1, 2], [4, 1], F(1, 2)),
        ([1, 2], [8, 1], F(1, 2)),
        ([1, 3], [1, 1], F(9, 10)),
    ],
)
def test_a_step_is_accepted_exactly_if_it_converges(features, weighting, discount):
    """With one feature on a cycle of two states, the update multiplies the weight by 1 - step*A."""
    cycle = verify.MDP([[0, 1], [1, 0]], [1, 1], discount)
    posed = LinearTD(cycle, features, weighting=weighting)
    moves = zip(weighting, features, features[::-1], strict=True)
    A = sum(d * x * (x - discount * later) for d, x, later in moves) / sum(weighting)
    for step in (F(1, 100), 1 / A, 2 / A - F(1, 10**9)):
        assert posed.stability(step).step == step
    for step in (2 / A, 3 / A):
        assert posed.stability(step).verdict == "refuted"


def test_a_weighting_of_zeros_is_refused():
    with pytest.raises(InputError, match="not all 0"):
        fit([1, 2], [3, 7], weighting=[0, 0])


def test_a_tall_matrix_of_long_numbers_is_within_the_limit():
    assert rank([[2**3000]] * 200).rank == 1
    assert represents([[2**3000]] * 200, [1] * 200).verdict == "certified"


@pytest.mark.parametrize("sigma", [0.02, 0.2], ids=["well conditioned", "nearly singular"])
def test_dense_features_that_span_everything_get_a_short_certificate(sigma):
    points = np.linspace(0, 1, 24)
    features = np.exp(-(abs(points[:, None] - points) ** 1.999) / sigma)
    saved = document(represents(features, np.random.default_rng(0).random((24, 24))))
    assert replay(saved).conclusion.verdict == "certified"
    assert len(json.dumps(saved["problem"])) < 100_000
    saved["problem"]["at"]["X"][0] = saved["problem"]["at"]["X"][1]
    with pytest.raises(Rejected, match="fails"):
        replay(saved)


def test_a_start_of_the_wrong_length_or_too_many_digits_is_refused():
    saved = document(result("markov"))
    long = [F(1, 10**50_000 + k) for k in (1, 3)]
    for start, error, message in (([1], InputError, "needs 2"), (long, verify.LimitError, "limit of digits")):
        with pytest.raises(error, match=message):
            Certificate(saved["kind"], saved["problem"] | {"start": start}, saved["evidence"])
