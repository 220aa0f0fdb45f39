"""Soft values, against plain value iteration and closed forms."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from verify import MDP, InputError
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected


def iterated(P, R, discount, temperature):
    v = np.zeros(len(R), dtype=R.dtype)
    for _ in range(400):
        q = R + discount * (P @ v).T
        v = temperature * logsumexp(q / temperature, axis=1)
    return v, q


@pytest.mark.parametrize(("temperature", "sign"), [(1, 1), (1e-4, 1), (50, 1), (0.3, -1)])
def test_against_value_iteration(temperature, sign):
    rng = np.random.default_rng(0)
    P, R = rng.dirichlet(np.ones(5), (3, 5)), rng.normal(size=(5, 3))
    R[0, 1:], R[1, 0], R[2, 2] = -sign * np.inf, -sign * np.inf, -sign * 1e9
    (v, q), mdp = (
        iterated(P, R, 0.9, sign * temperature),
        MDP(P, R, 0.9, temperature=temperature, minimize=sign < 0),
    )
    result = mdp.solve()
    assert result.verdict == "certified" and abs(result.values - v).max() <= result.error < 1e-8
    assert np.allclose(result.policy, softmax(sign * q / temperature, axis=1))
    assert mdp.check(values=v, q_values=q).verdict == "certified"
    single = iterated(P.astype(np.float32), R.astype(np.float32), 0.9, sign * temperature)[0]
    assert mdp.check(values=single).verdict == "certified"
    q[3, 1] += 1e-3 * abs(q[3, 1])
    wrong = mdp.check(q_values=q)
    assert (wrong.verdict, wrong.state, wrong.action) == ("refuted", 3, 1)
    assert mdp.check(values=v * 1.0001).verdict == "refuted"


def test_an_episode_pays_no_entropy_after_its_end():
    table = {0: {0: [(1.0, 1, 0, True)], 1: [(1.0, 1, 0, True)]}, 1: {0: [(1.0, 1, 0, True)]}}
    mdp = MDP.from_gymnasium(table, 0.99, temperature=2)
    assert mdp.solve().value == pytest.approx(2 * math.log(2))
    verdicts = [mdp.check(values=[2 * math.log(2), end]).verdict for end in (0, 1e-8, 1e-3)]
    assert verdicts == ["certified", "unknown", "refuted"]


def test_the_command_and_a_damaged_certificate(cli):
    Path("m.json").write_text('{"P": [[[1]], [[1]]], "R": [[1, 1]], "discount": 0.5}')
    found = cli("mdp", "m.json", "--temperature", "1", "--json", "--certificate", "c.json").json
    assert float(found["value"]) == pytest.approx(2 + 2 * math.log(2))
    again = cli("replay", "c.json", "--json").json
    assert all(again[name] == found[name] for name in ("value", "values", "error", "exact"))
    assert not {"policy", "q_values"} & again.keys()
    document = json.loads(Path("c.json").read_text())
    assert replay(document).conclusion.verdict == "certified"
    document["problem"]["at"]["u"] = ["3.3863"]
    with pytest.raises(Rejected):
        replay(document)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": 0}, "positive"),
        ({"discount": 1}, "discount of 1"),
        ({"horizon": 2}, "horizon"),
        ({"discount": 1, "average": True}, "average reward and soft"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        MDP([[1]], [1], **{"discount": 0.5, "temperature": 1} | options)


def test_float32_excuses_no_share_of_a_rare_penalty():
    P, R = np.float32([[[1 - 2**-20, 2**-20], [1, 0]]] * 2), np.float32([[3, 2], [-(2**20)] * 2])
    mdp, v = MDP(P, R, 0.9, temperature=1), iterated(P, R, 0.9, 1)[0]
    assert [mdp.check(values=v + np.float32([x, 0])).verdict for x in (0, 1)] == ["certified", "unknown"]
