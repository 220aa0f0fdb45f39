"""Each theorem of stability beside the Schur-Cohn test, and with forged arrays."""

import json
import random
from contextlib import nullcontext
from fractions import Fraction as F
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import verify
from tests.campaign import damage
from tests.campaign.oracles import features as oracles
from tests.campaign.oracles.common import numbers
from tests.features.helpers import document, with_system
from verify import InputError, migration
from verify.algebra.instances import require_theorem
from verify.features import LinearTD
from verify.kernel.certificate import Certificate, hostile, to_json
from verify.kernel.errors import Rejected
from verify.theorems import proved

CYCLE = verify.MDP([[0, 1], [1, 0]], [1, 0], 0.5)
QUESTIONS = {
    "td.stable": lambda: with_system([[1, 1], [1, 1]], [2, 2]).stability(),
    "td.stable.on-policy": lambda: LinearTD(CYCLE, [[1, 2], [2, 4]]).stability("1/100"),
    "td.stable.wrong": lambda: with_system([[1, 0], [0, 3]]).stability(2),
    "td.bounded.drifts": lambda: with_system([[0, 1], [0, 0]]).stability(),
    "td.bounded.rotates": lambda: with_system([[0, 1], [-2, 0]]).stability(),
    "td.bounded.grows": lambda: with_system([[0, 1], [2, 0]]).stability(),
}
# The eigenvalues are 0, real, imaginary, or such that a step of 1 puts them on the unit circle or beside it.
BLOCKS = [
    [[0]],
    [[1]],
    [[2]],
    [[F(-1, 10**30)]],
    [[0, 1], [0, 0]],
    [[0, 1], [-2, 0]],
    [[1, 1], [-1, 1]],
    [[2, 1], [0, 2]],
    [[0, 1, 1, 0], [-1, 0, 0, 1], [0, 0, 0, 1], [0, 0, -1, 0]],
    [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, -1, 0]],  # one factor, with real and imaginary roots
    [[1, -1, 0, 0], [0, 1, -1, 0], [0, 0, 1, -1], [1, -1, -1, 0]],  # likewise, on and off the circle
]


@cache
def answer(id):
    return QUESTIONS[id]()


@cache
def saved(id):
    return document(answer(id))


def with_arrays(id, **changes):
    at = saved(id)["problem"]["at"] | changes
    with hostile():
        return Certificate("numeric.instance", answer(id).certificate.problem | {"at": at}, proved(id))


def mixed_blocks(rng):
    """Two blocks in another basis. The first update is often one of that basis, so that it misses a root."""
    first, second = (np.array(x, dtype=object) for x in rng.choices(BLOCKS, k=2))
    size = len(first) + len(second)
    A, first_update = np.zeros((size, size), dtype=object), np.zeros(size, dtype=object)
    A[: len(first), : len(first)], A[len(first) :, len(first) :] = first, second
    first_update[rng.choices(range(size), k=rng.choice([1, 1, 4]))] = 1
    for i, j in (rng.sample(range(size), 2) for _ in range(3)):
        A[i] += A[j]
        A[:, j] -= A[:, i]
        first_update[i] += first_update[j]
    return with_system(size * A, list(size * (A.sum(axis=1) + first_update)))


def test_borderline_systems_agree_with_schur_and_cohn():
    rng, seen = random.Random(0), set()
    for _ in range(24):
        td, step = mixed_blocks(rng), rng.choice([None, 1])
        result = td.stability(step)
        assert result.verdict != "unknown"
        oracles.stability(to_json(td._problem | {"step": step}), {}, result)
        seen.add(require_theorem(result.certificate.problem, QUESTIONS))
    assert seen == QUESTIONS.keys() - {"td.stable.on-policy"}


@pytest.mark.parametrize(("share", "verdict"), [("1.99", "certified"), ("2.01", "refuted")])
def test_a_corridor_that_multiplies_an_error_by_180_a_state_needs_no_long_numbers(share, verdict):
    """A is triangular, with 1/40 on its diagonal."""
    P = np.eye(40, k=1)
    P[-1, -1] = 1
    td = LinearTD(verify.MDP(P, -np.ones(40), 0.9), np.eye(40), weighting=[1] * 40, terminal=[39])
    result = td.stability(40 * F(share))
    assert result.verdict == verdict
    at = result.certificate.problem["at"]
    assert abs(at.get("T", at.get("Q")).numerators).max() < 2**200


@pytest.mark.parametrize("id", QUESTIONS)
def test_a_file_is_worded_as_its_result_was(id):
    result, wording = answer(id), migration.replay(saved(id))[2]
    assert require_theorem(saved(id)["problem"], QUESTIONS) == id
    assert (wording.statement, wording.facts, wording.notes) == (result.statement, result.facts, result.notes)
    assert "converges from every start" in wording.statement


def test_no_other_theorem_is_worded_as_stability():
    file = document(LinearTD(CYCLE, [1, 2]).fixed_point())
    file["problem"]["subject"] = saved("td.stable")["problem"]["subject"]
    with pytest.raises(Rejected, match="does not answer"):
        migration.replay(file)
    file = saved("td.bounded.grows")
    certified = file["conclusion"] | {"verdict": "certified"}
    with pytest.raises(Rejected, match="does not answer"):
        migration.replay(file | {"problem": file["problem"] | {"refutes": False}, "conclusion": certified})


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("chance", "g", "reason"),
    [(1, 0, None), (-2, F(1, 2), "row 0"), (2, F(1, 4), "row 0"), (1, -1, "discount"), (0, 2, "discount")],
)
def test_arrays_that_are_no_model_are_not_worded_as_one(chance, g, reason, is_sparse):
    """The theorem holds at each of them."""
    A = 1 - g * chance
    at = {name: [[x]] for name, x in {"P": chance, "X": 1, "A": A, "C": A, "Y": 0, "T": 1}.items()}
    at |= {"S": 1, "I": 1, "d": [1], "z": [1], "r": [0], "b": [0], "g": g, "step": "1/100", "c": A}
    if is_sparse:
        at["P"] = {"shape": [1, 1], "positions": [[0], [0]], "entries": [chance]}
    file = with_arrays("td.stable", **at).document()
    with pytest.raises(Rejected, match=reason) if reason else nullcontext():
        assert migration.replay(file)[2].verdict == "certified"


def test_a_model_that_is_not_given_in_numbers_is_not_worded():
    problem = saved("td.stable.on-policy")["problem"]
    at = {name: x for name, x in problem["at"].items() if name != "r"}
    terms = {"r": ("array", "s", "S", ("var", "d", ("s", 0)))}
    own = Certificate("numeric.instance", problem | {"at": at, "terms": terms}, proved("td.stable.on-policy"))
    with pytest.raises(Rejected, match="not given as numbers"):
        migration.replay(own.document())


def beside_the_limit(digits, side):
    """A's eigenvalues are (1 - w/2)/8 for the eighth roots w of 1, so steps below 32/3 converge."""
    cycle = verify.MDP(np.roll(np.eye(8), 1, axis=1), np.arange(8), 0.5)
    return LinearTD(cycle, np.eye(8), weighting="uniform").stability(F(32, 3) + F(side, 10**digits))


@pytest.mark.parametrize(("side", "verdict"), [(-1, "certified"), (0, "refuted"), (1, "refuted")])
def test_a_step_very_near_the_limit_is_decided(side, verdict):
    assert beside_the_limit(100, side).verdict == verdict


@pytest.mark.parametrize("side", [-1, 1])
def test_a_step_too_near_the_limit_is_refused(side):
    with pytest.raises(InputError, match="further from it"):
        beside_the_limit(2000, side)


def test_a_long_step_is_decided_if_it_is_the_limit_or_far_from_it():
    """With eigenvalues from 1/8 to 1, steps below 2 converge. The step 4 is the limit for 1/2."""
    td, tiny = with_system(np.diag(range(1, 9)).tolist()), F(1, 10**2000)
    assert [td.stability(step + tiny).verdict for step in (1, 4)] == ["certified", "refuted"]
    td = with_system(np.diag([1] * 7 + [8 + tiny]).tolist())
    assert td.stability(16 / (8 + tiny)).verdict == "refuted"


def test_a_complex_pair_very_near_the_edge_is_decided():
    """The eigenvalues are 1 + i sqrt(6) and its conjugate, so the limit is 2/7."""
    td = with_system([[2, 4], [-6, 2]])
    verdicts = [td.stability(F(2, 7) + F(side, 10**400)).verdict for side in (-1, 1)]
    assert verdicts == ["certified", "refuted"]


ZERO, EYE = [[0, 0], [0, 0]], [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("td.stable", {"step": 2}),
        ("td.stable", {"r": [2, 1, 0, 0]}),
        ("td.stable", {"r": [2, 1, 0, 0], "b": [1, "1/2"]}),
        ("td.stable", {"g": 1}),
        ("td.stable", {"T": ZERO, "c": 0, "step": 2}),
        ("td.stable.on-policy", {"step": 1}),
        ("td.stable.on-policy", {"step": 0}),
        ("td.stable.on-policy", {"step": 1, "size": "1/2"}),
        ("td.stable.on-policy", {"d": [1, 0], "g": "9/10"}),
        ("td.stable.on-policy", {"g": 1}),
        ("td.stable.wrong", {"step": 1}),
        ("td.stable.wrong", {"start": [1, 0]}),
        ("td.stable.wrong", {"step": 1, "Q": EYE, "R": ZERO, "growth": "1/4", "c": 0}),
        ("td.bounded.drifts", {"start": [1, 0]}),
        ("td.bounded.rotates", {"start": [0, 0]}),
        ("td.bounded.grows", {"start": [0, 0]}),
        ("td.bounded.grows", {"Q": EYE}),
    ],
)
def test_forged_arrays_are_rejected(id, changes):
    with pytest.raises(Rejected, match="hypothesis"):
        with_arrays(id, **changes)


def dense(array):
    if not isinstance(array, dict):
        return np.array(numbers(array), dtype=object)
    filled = np.zeros(list(map(int, array["shape"])), dtype=object)
    filled[tuple(np.array(array["positions"], dtype=int))] = numbers(array["entries"])
    return filled


@pytest.mark.parametrize("id", QUESTIONS)
def test_no_damage_gives_a_false_conclusion(id):
    genuine, rng, refused = saved(id)["problem"]["at"], random.Random(id), 0
    for _ in range(20):
        if not isinstance(changes := damage.corrupted(genuine, rng, genuine), dict):
            continue
        try:
            certificate = with_arrays(id, **changes)
        except (InputError, Rejected):
            refused += 1
            continue
        at = certificate.problem["at"]
        X, d, P, r = (dense(at[name]) for name in "XdPr")
        A, b = X.T * d @ (X - numbers(at["g"]) * P @ X), X.T @ (d * r)
        oracles.confirm_stability(A, b, numbers(at.get("step")), certificate.conclusion)
    assert refused


FORMAT_1 = Path(__file__).parents[1] / "certificates" / "format-1" / "features.stability.json"


@pytest.mark.parametrize(
    ("problem", "evidence"),
    [
        ({"step": "100"}, {"step": "1/1000"}),
        ({}, {"step": "100"}),
        ({}, {"step": "0"}),
        ({}, {"start": [1, 1]}),
    ],
)
def test_a_false_claim_in_format_1_is_rejected(problem, evidence):
    file = json.loads(FORMAT_1.read_text())
    file["conclusion"]["facts"] = {}
    with pytest.raises(Rejected):
        migration.replay(file | {"problem": file["problem"] | problem, "evidence": evidence})


@pytest.mark.parametrize(
    "change",
    [{"terminal": [-1]}, {"weighting": [1, -1, 1]}, {"features": [[1]]}, {"policy": None}, {"discount": 2}],
)
def test_a_malformed_problem_in_format_1_is_refused(change):
    file = json.loads(FORMAT_1.read_text())
    with pytest.raises(InputError):
        migration.replay(file | {"problem": file["problem"] | change})


def doubling(discount, reward=0, weighting=(1, 0)):
    """The features are 1 and then 2 forever, so A = d[0]*(1 - 2*discount) + d[1]*4*(1 - discount)."""
    mdp = verify.MDP([[0, 1], [0, 1]], [reward, 0], discount)
    return LinearTD(mdp, [[1], [2]], weighting=weighting, terminal=[])


@pytest.mark.parametrize("discount", [5 / 6, np.float32(5 / 6), "0.8333333333333334", 0.833333333333333])
def test_a_float_at_the_boundary_gets_no_verdict_that_its_fraction_would_not(discount):
    above = F(str(discount)) > F(5, 6)  # At 5/6, A is 0: the weights rest or, with a reward, drift.
    resting, drifting = (doubling(discount, reward, [1, 1]) for reward in (0, 1))
    assert resting.stability().verdict == ("unknown" if above else "certified")
    assert drifting.stability().verdict == ("refuted" if above else "unknown")
    assert "the discount 5/6" in drifting.fixed_point().notes[0]
    assert (resting.fixed_point().verdict, drifting.fixed_point().verdict) == ("certified", "unknown")


def test_the_boundary_is_decided_in_exact_numbers_and_beside_it():
    discounts = ["5/6", 0.8333333, 1 / 3, F("0.8333333333333334"), 0.8333334, 6 / 7]
    verdicts = [doubling(x, 0, [1, 1]).stability().verdict for x in discounts]
    assert verdicts == ["certified"] * 3 + ["refuted"] * 3
    steps = [2 / 3, "2/3", 1 / 3]  # A = 3, so a step of 2/3 turns the sign of the error forever.
    verdicts = [doubling(0.25, 0, [0, 1]).stability(x).verdict for x in steps]
    assert verdicts == ["unknown", "refuted", "certified"]
    shares = [[1 / 3, 1 - 1 / 3], [1, 2]]  # A = 0 at discount 9/10
    assert [doubling(0.9, 1, x).stability().verdict for x in shares] == ["unknown", "refuted"]
