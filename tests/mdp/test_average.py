"""The average reward, against every deterministic policy at a discount that is nearly 1."""

import itertools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import verify
from tests.mdp.helpers import gauss, random_mixture, random_model, round_trip
from verify import MDP, InputError, migration
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected
from verify.testing import assert_optimal_policy

# From state 0, action 0 pays 100 once and leads to a loop that pays 1. Action 1 leads to a cycle of 0 and 4.
FORK = ([np.eye(4)[[1, 1, 3, 2]], np.eye(4)[[2, 1, 3, 2]]], [[100, 0], [1, 1], [0, 0], [4, 4]])


def gain_of(P, R, mixture):
    """(1 - discount) times the values tends to the gain, whose denominator is small here."""
    n, leak = len(R), Fraction(1, 10**40)
    rows = [[sum(p * P[a][s][t] for a, p in enumerate(mixture[s])) for t in range(n)] for s in range(n)]
    A = [[(s == t) - (1 - leak) * rows[s][t] for t in range(n)] for s in range(n)]
    values = gauss(A, [np.dot(mixture[s], R[s]) for s in range(n)])
    return [(leak * value).limit_denominator(10**12) for value in values]


@pytest.mark.parametrize("seed", range(16))
def test_against_every_policy(seed):
    (P, R), best = random_model(seed, rewards=(-3, -1, 0, 1, 2, 7), most_states=4), [max, min][seed % 2]
    n, k = len(R), len(P)
    if seed % 4:  # so that the last state is not the only one that lasts
        P[0][0] = [Fraction(t == 0) for t in range(n)]
    gains = {
        p: gain_of(P, R, np.eye(k, dtype=object)[list(p)]) for p in itertools.product(range(k), repeat=n)
    }
    truth = [best(column) for column in zip(*gains.values(), strict=True)]
    mdp = MDP(P, R, average=True, minimize=best is min)
    result = mdp.solve()
    assert result.verdict == "certified" and result.values == truth == gains[tuple(result.policy)]
    policy, gain = list(gains.items())[seed % len(gains)]
    assert mdp.check(policy=policy).verdict == ("certified" if gain == truth else "refuted")
    mixture = random_mixture(seed, n, k)
    assert mdp.evaluate(mixture).values == gain_of(P, R, mixture)


def test_a_periodic_multichain_model():
    mdp = MDP(*FORK, average=True)
    assert (mdp.solve().values, mdp.solve().policy[0]) == ([2, 1, 2, 2], 1)
    assert_optimal_policy(*FORK, None, [1, 0, 0, 0], average=True)
    wrong = mdp.check(policy=[0, 0, 0, 0])
    assert (wrong.verdict, wrong.state, wrong.claimed, wrong.true) == ("refuted", 0, 1, 2)
    answers = ([2, 1, 2, 2 + 1e-9], [2, 2, 2, 2], [1, 1, 2, 2], 2, 3)
    verdicts = [mdp.check(values=gains).verdict for gains in answers]
    assert verdicts == ["certified", "refuted", "refuted", "unknown", "refuted"]
    assert [mdp.check(values=x, under=[0] * 4).verdict for x in ([1, 1, 2, 2], [2, 1, 2, 2])] == verdicts[:2]


def test_relative_value_iteration_passes_and_a_discounted_estimate_fails():
    rng = np.random.default_rng(0)
    P, R, h = rng.dirichlet(np.ones(25), (2, 25)), rng.random((25, 2)), np.zeros(25)
    for _ in range(60):
        q = R + (P @ h).T
        gain, h = q[0].max(), q.max(axis=1) - q[0].max()
    mdp = MDP(P, R, average=True)
    assert mdp.check(values=gain, policy=q.argmax(axis=1)).verdict == "certified"
    assert mdp.check(values=0.01 * MDP(P, R, 0.99).solve(exact=False).values).verdict == "refuted"


def test_scale_is_local_and_a_gain_of_zero_has_none():
    mdp = MDP(np.eye(3), [1e-9, 1e9, 0], average=True)
    assert mdp.check(values=[2e-9, 1e9, 0]).verdict == "unknown"
    assert MDP(np.eye(2), [1, 1e12], average=True).check(values=[1.1, 1e12]).verdict == "refuted"
    cycle = MDP([[0, 1], [1, 0]], [1, -1], average=True)
    assert [cycle.check(values=x).verdict for x in (1e-15, 1e-8, 1e-3)] == ["certified", "unknown", "refuted"]
    assert cycle.check(values=1e-8, atol=cycle.check(values=1e-8).atol).verdict == "certified"
    third = MDP([[1]], ["1/3"], average=True)
    assert [third.check(values=x, rtol=0, atol=0).verdict for x in ("1/3", 1 / 3)] == ["certified", "refuted"]


def test_unavailable_actions_repeated_successors_and_an_end():
    table = {
        0: {0: [(0.5, 0, 1, False), (0.5, 0, 3, False)], 1: [(1.0, 1, 50, True)]},
        1: {0: [(1.0, 1, -1, False)]},
    }
    mdp = MDP.from_gymnasium(table, average=True)
    assert (mdp.solve().values, mdp.evaluate([1, 0]).values) == ([2, -1], [0, -1])
    assert mdp.check(values=[2, -1], policy=[0, 0]).verdict == "certified"


@pytest.mark.parametrize(
    ("name", "entries"), [("g", ["1", "1", "2", "2"]), ("h", ["0"] * 4), ("sense", "-1")]
)
def test_a_damaged_certificate_is_rejected(name, entries):
    document = json.loads(json.dumps(MDP(*FORK, average=True).solve().certificate.document()))
    assert replay(document).conclusion.facts["value"] == 2
    document["problem"]["at"][name] = entries
    with pytest.raises(Rejected):
        replay(document)


def test_the_command_sets_a_files_discount_aside(cli):
    Path("m.json").write_text('{"P": [[0, 1], [1, 0]], "R": [1, 2], "discount": 0.9}')
    assert cli("mdp", "m.json", "--average", "--json", "--certificate", "c.json").json["value"] == "3/2"
    assert verify.replay("c.json").verdict == "certified"
    assert [cli("mdp", "m.json", "--gain", gain).status for gain in ("1.5", "1.6")] == [0, 1]
    assert "a discount below 1 do not go" in cli("mdp", "m.json", "--average", "--discount", "0.9").err


def test_what_does_not_go_with_an_average_is_refused():
    with pytest.raises(InputError, match="horizon"):
        MDP(*FORK, average=True, horizon=3)
    with pytest.raises(InputError, match="q-values do not go"):
        MDP(*FORK, average=True).check(q_values=np.zeros((4, 2)))
    with pytest.raises(InputError, match="average reward"):
        _ = MDP(*FORK, average=True).question


def test_replay_gives_the_gains_and_the_policy_in_the_models_own_numbers():
    gapped = MDP([[[1]]] * 3, [[None, 1, 5]], average=True)
    episodic = MDP.from_gymnasium({0: {0: [(1.0, 0, 9, True)], 1: [(1.0, 0, 2, False)]}}, average=True)
    for mdp, gains, policy in [(gapped, [5], [2]), (episodic, [2], [1])]:
        again = round_trip(mdp.solve())
        assert (again.values, again.policy) == (gains, policy)
    followed = round_trip(MDP(*FORK, average=True).evaluate([0] * 4))
    assert followed.values == [1, 1, 2, 2] and "policy" not in followed.facts


def test_replay_takes_no_gains_from_a_theorem_that_does_not_give_them():
    mdp = MDP(*FORK, average=True)
    subject = mdp.solve().certificate.document()["problem"]["subject"]
    forgeries = [
        (mdp.check(values=3), {}),
        (mdp.solve(), {"states": 2}),
        (mdp.solve(), {"actions": [[1, 0]] * 4}),
        (mdp.solve(), {"actions": [[0, 0]] * 4}),
    ]
    for result, change in forgeries:
        document = json.loads(json.dumps(result.certificate.document()))
        document["problem"]["subject"] = subject | change
        with pytest.raises(Rejected):
            migration.replay(document)


def test_float32_excuses_no_share_of_a_rare_or_single_reward():
    # A failure, once in 2**20 steps, costs 2**20. So the gain is nearly the running reward, 3 or 2, less 1.
    P = np.float32([[[1 - 2**-20, 2**-20], [1, 0]]] * 2)
    rare = MDP(P, np.float32([[3, 2], [-(2**20)] * 2]), average=True)
    verdicts = [rare.check(values=np.float32([x, x])).verdict for x in (2, 1)]
    assert [*verdicts, rare.check(policy=[1, 0]).verdict] == ["certified", "unknown", "unknown"]
    fee = MDP(
        np.float32([np.eye(3)[[1, 1, 2]], np.eye(3)[[2, 1, 2]]]), np.float32([-1e6, 0, -1]), average=True
    )
    assert [fee.check(policy=[a, 0, 0]).verdict for a in (0, 1)] == ["certified", "unknown"]


@pytest.mark.parametrize("criterion", [{"average": True}, {"reach": [1]}])
def test_what_floats_leave_of_a_zero_in_a_policy_decides_nothing(criterion):
    # Action 1 leaves for good, to the state that pays. Both criteria give state 0 the chance of that.
    mdp = MDP([np.eye(2), [[0, 1], [0, 1]], np.eye(2)], [0, 1], **criterion)
    stays, leaves = ([[0.7, x, 0.3], [1, 0, 0]] for x in (1 - 0.7 - 0.3, 5.55e-17))
    results = [mdp.check(policy=stays), mdp.check(values=[0, 1], under=stays), mdp.evaluate(stays)]
    assert all(r.verdict == "unknown" and "The policy has entries" in r.notes[0] for r in results)
    assert mdp.check(values=[5, 1], under=stays).verdict == "refuted"
    assert mdp.check(policy=leaves).verdict == "certified"
    assert mdp.check(policy=[[0, 1, 0], stays[0]]).verdict == "certified"
