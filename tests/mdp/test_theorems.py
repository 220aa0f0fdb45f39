"""The theorems behind discounted and finite-horizon verdicts: whatever the kernel accepts of them is true."""

import json
import random
from fractions import Fraction as F

import numpy as np
import pytest

import verify
from tests.mdp.helpers import (
    all_policies,
    induced,
    optimum,
    policy_values,
    random_mixture,
    random_model,
    round_trip,
)
from verify.kernel.certificate import Certificate, to_json
from verify.kernel.errors import InputError, Rejected
from verify.theorems import stored

G, STEPS, HAIR = F(3, 4), 2, F(1, 10**30)


def backups(P, R, v):
    return [
        [R[s][a] + G * sum(p * x for p, x in zip(P[a][s], v, strict=True)) for a in range(len(P))]
        for s in range(len(R))
    ]


def truth(P, R, minimize, staged, policies=None):
    """The values of each stage, by backward induction or by trying every policy."""
    if not staged:
        return [
            policy_values(P, R, policies[0], G)
            if policies
            else optimum(all_policies(P, R, discount=G), minimize)
        ]
    stages = [[F(s) for s in range(len(R))]]
    for t in reversed(range(STEPS)):
        if policies:
            M, r = induced(P, R, policies[t % len(policies)])
            stages.insert(0, [row[0] for row in backups([M], [[x] for x in r], stages[0])])
        else:
            stages.insert(0, [(min if minimize else max)(row) for row in backups(P, R, stages[0])])
    return stages


def problem(seed, staged):
    P, R = random_model(seed, (-2, 0, 1, 3), most_states=3)
    horizon = {"horizon": STEPS, "terminal": list(range(len(R)))} if staged else {}
    return P, R, seed % 2 == 1, verify.MDP(P, R, G, minimize=seed % 2 == 1, **horizon)


def exactly(data):
    return np.vectorize(F, otypes=[object])(to_json(data))


def damaged(certificate, names, rng):
    """The kernel's arrays after a change to one or two entries, or None if it rejects them."""
    at = dict(certificate.problem["at"])
    for name in rng.choices([name for name in names if name in at], k=rng.choice([1, 1, 2])):
        is_map = name == "choice"
        entries = np.array(at[name]) if is_map else exactly(at[name])
        steps = [1] if is_map else [HAIR, F(1, 10**15), F(1, 100), 1]
        entries.flat[rng.randrange(entries.size)] += rng.choice(steps) * rng.choice([1, -1])
        at[name] = entries.tolist()
    try:
        Certificate(certificate.kind, certificate.problem | {"at": at}, certificate.evidence)
    except (InputError, Rejected):
        return None
    return at


@pytest.mark.parametrize("staged", [False, True])
def test_a_damaged_solution_is_accepted_only_if_it_is_true(staged):
    rng, outcomes = random.Random(0), []
    for seed in range(6):
        P, R, minimize, mdp = problem(seed, staged)
        best, result = truth(P, R, minimize, staged), mdp.solve(exact=seed % 4 < 2, q_values=True)
        for _ in range(20):
            outcomes.append(at := damaged(result.certificate, ["x", "e", "choice", "q", "error"], rng))
            if at is not None:
                x, e = np.atleast_2d(exactly(at["x"])), exactly(at["e"])
                played = (np.atleast_2d(at["choice"]) - len(P) * np.arange(len(R))).tolist()[
                    : STEPS if staged else 1
                ]
                assert all(0 <= action < len(P) for row in played for action in row)
                assert (abs(x - best) <= e).all() and (
                    abs(x - truth(P, R, minimize, staged, played)) <= e
                ).all()
                assert (
                    abs(exactly(at["q"]) - np.ravel(backups(P, R, best[staged]))) <= exactly(at["error"])
                ).all()
    assert 10 < outcomes.count(None) < len(outcomes) - 10


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("answer", ["values", "q_values", "under", "policy"])
def test_a_damaged_judgment_is_accepted_only_if_it_is_true(staged, answer):
    rng, outcomes, verdicts = random.Random(0), [], set()
    for seed in range(6):
        P, R, minimize, mdp = problem(seed, staged)
        mix = random_mixture(seed, len(R), len(P))
        best, own = truth(P, R, minimize, staged), truth(P, R, minimize, staged, [mix])
        true = np.array(
            {"q_values": backups(P, R, best[staged]), "under": own[0], "policy": best}.get(answer, best[0])
        )
        # The answer is at the edge of the tolerance, or a hair past it.
        claimed = np.array(own) if answer == "policy" else true + F(1, 10)
        atol = max(abs(claimed - true).max() - HAIR * (seed % 4 < 2), 0)
        given = (
            {"policy": mix} if answer == "policy" else {answer.replace("under", "values"): claimed.tolist()}
        )
        result = mdp.check(**given, under=mix if answer == "under" else None, rtol=0, atol=atol)
        verdicts.add(result.verdict)
        for _ in range(12):
            outcomes.append(at := damaged(result.certificate, ["x", "e", "y", "d", "claimed", "atol"], rng))
            if at is not None:
                said = exactly(at["claimed"]) if "claimed" in at else claimed
                is_close = (abs(said.ravel() - true.ravel()) <= exactly(at["atol"]).ravel()).all()
                assert is_close == (result.verdict == "certified")
    assert len(verdicts) == 2 and 5 < outcomes.count(None) < len(outcomes) - 5


def test_the_certificate_states_the_question_as_a_theorem():
    result = verify.MDP([[[1]], [[1]]], [[1, 0]], 0.5).check(values=[2])
    assert result.statement.startswith("The given values are within")
    assert "for v in Real(S) if v == Best(Q(v))" in result.certificate.conclusion.statement
    assert stored("mdp.discounted.best.solvable").conclusion.statement.startswith("any(v == Best(Q(v))")


def test_a_file_cannot_put_other_words_to_its_theorem(tmp_path):
    verify.MDP([[1]], [1], 0.5).check(values=[2]).save(path := tmp_path / "c.json")
    document = json.loads(path.read_text())
    document["problem"]["subject"]["problem"]["values"] = ["3"]
    path.write_text(json.dumps(document))
    assert verify.replay(path).verdict == "unknown"


@pytest.mark.parametrize(
    ("at", "asked"),
    [
        ({"claimed": ["100"], "atol": ["1000"]}, {"values": ["2"]}),
        ({"rtol": "7"}, {}),
        ({}, {"atol": "7"}),
        ({}, {"horizon": 1, "values": ["1"]}),
        ({}, {"minimize": True, "values": ["2"]}),
    ],
)
def test_true_words_must_be_for_the_theorem_and_data_of_the_file(tmp_path, at, asked):
    document = verify.MDP([[1]], [1], 0.5).check(values=[2]).certificate.document()
    document["problem"]["at"] |= at
    document["problem"]["subject"]["problem"] |= asked
    (path := tmp_path / "c.json").write_text(json.dumps(document))
    assert "does not answer the question named" in verify.replay(path).notes[0]


def test_a_file_cannot_call_another_action_optimal(tmp_path):
    document = verify.MDP([[[1]], [[1]]], [[1, 0]], 0.5).check(values=[3]).certificate.document()
    document["problem"]["subject"]["evidence"]["choices"] = [1]
    (path := tmp_path / "c.json").write_text(json.dumps(document))
    assert "called optimal is not" in verify.replay(path).notes[0]


def test_a_conjunction_keeps_the_words_of_its_parts():
    result = verify.MDP([[[1]], [[1]]], [[1, 0]], 0.5).check(values=[2], policy=[0])
    assert "(2) The values of the given policy" in round_trip(result).statement


def test_long_exact_values_are_saved_over_one_denominator():
    result = verify.MDP([[0, 1], [1, 0]], [1, 2], 1 - F(1, 7**4000)).solve()
    assert "denominator" in result.certificate.document()["problem"]["at"]["x"]
    assert round_trip(result).facts["values"] == result.values


@pytest.mark.parametrize("answer", ["values", "q_values"])
@pytest.mark.parametrize("followed", [False, True])
def test_one_bound_for_a_whole_answer_is_accepted_only_if_it_is_true(answer, followed, monkeypatch):
    monkeypatch.setattr("verify.mdp.search._TINY_STATES", 0)
    rng, outcomes = random.Random(0), []
    for seed in range(4):
        P, R, minimize, mdp = problem(seed, False)
        mix = random_mixture(seed, len(R), len(P)) if followed else None
        (v,) = truth(P, R, minimize, False, mix and [mix])
        true = np.array(v if answer == "values" else backups(P, R, v))
        result = mdp.check(**{answer: true.astype(float)}, under=mix, rtol=0.01, atol=1e-3)
        assert "least" in result.certificate.problem["at"] and round_trip(result).verdict == "certified"
        for _ in range(12):
            outcomes.append(
                at := damaged(result.certificate, ["x", "e", "d", "claimed", "least", "atol"], rng)
            )
            if at is not None:
                gaps = abs(exactly(at.get("claimed", at["x"])) - true.ravel())
                assert (gaps <= exactly(at["atol"]) + abs(true.ravel()) / 100).all()
    assert 5 < outcomes.count(None) < len(outcomes) - 5
