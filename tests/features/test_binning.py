import random
from collections import Counter
from fractions import Fraction as F
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.sparse import csr_array

import verify
from tests.features.helpers import document, gridworld, random_chain, survives_a_file
from verify import InputError
from verify.features import Grid, check_binning
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected

CYCLE = verify.MDP(np.roll(np.eye(3), 1, axis=1), [0, 0, 0], 0.9)


def test_a_cycle_in_two_bins_remembers():
    result = check_binning(CYCLE, "AAB")
    assert (result.verdict, sorted(result.states), result.values) == ("refuted", [0, 1], [0, 1])
    result = check_binning(CYCLE, "AAB", start=2)
    assert sorted(result.histories) == [[1, 0], [1, 0, 0]]
    assert "after bin 'B', bin 'A', bin 'A'" in result.explanation[0]
    assert survives_a_file(result)


def test_rewards_and_available_actions_count():
    swap = [[0, 1], [1, 0]]
    assert check_binning(verify.MDP(swap, [1, 1], 0.5), [0, 0]).verdict == "certified"
    assert check_binning(verify.MDP(swap, [1, 2], 0.5), [0, 0]).quantity == "reward"
    partial = verify.MDP([swap, swap], [[0, 0], [0, None]], 0.5)
    assert "action 1 is available in state 0" in check_binning(partial, [0, 0]).explanation[0]
    assert check_binning(partial, [0, 0], [0, 0]).verdict == "certified"
    with pytest.raises(InputError, match="different actions"):
        check_binning(partial, [0, 0], start="uniform")


def test_a_symmetry_is_markov_under_a_symmetric_policy_only():
    cells, mirrored = list(np.ndindex(4, 4)), lambda cell: sorted(cell)
    assert check_binning(gridworld(), mirrored, "uniform", states=cells).verdict == "certified"
    assert check_binning(gridworld(), mirrored, states=cells).verdict == "refuted"
    assert (
        check_binning(gridworld(), Grid.uniform([0, 0], [4, 4], 2), "uniform", states=cells).verdict
        == "refuted"
    )


def test_a_start_can_hide_a_difference():
    # States 1 and 2 differ, but each visit to their bin is to either with equal chances.
    mdp = verify.MDP([[0, 0.5, 0.5], [1, 0, 0], [1, 0, 0]], [0, 1, 3], 0.9)
    assert [check_binning(mdp, [0, 1, 1], start=s).verdict for s in (None, 0, 1)] == [
        "refuted",
        "certified",
        "refuted",
    ]


def test_rounding_is_forgiven_and_stated():
    mdp = verify.MDP([[0.1 + 0.2, 0, 0.7], [0.1, 0.2, 0.7], [0, 0, 1]], [0, 0, 1], 0.9)
    assert "within rtol" in check_binning(mdp, [0, 0, 1]).statement
    assert check_binning(mdp, [0, 0, 1], start=0).verdict == "certified"
    assert check_binning(mdp, [0, 0, 1], rtol=0).verdict == "refuted"


def forecast(P, bins, start, history):
    """The chance of each next bin after a history, by summing over all paths; None if it cannot happen."""
    chances = Counter()
    for path in product(*([s for s in range(len(P)) if bins[s] == seen] for seen in history), range(len(P))):
        chances[bins[path[-1]]] += start[path[0]] * np.prod([P[s][t] for s, t in pairwise(path)])
    total = sum(chances.values())
    return tuple(chances[k] / total for k in (0, 1)) if total else None


def test_histories_agree_with_summing_over_paths():
    verdicts = Counter()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        P, bins, start = random_chain(rng, 4), [0, 1, *rng.integers(0, 2, 2).tolist()], [F(1), 0, 0, 0]
        result = check_binning(verify.MDP(P, [0] * 4, 0.5), bins, start=start)
        histories = [h for length in range(1, 5) for h in product((0, 1), repeat=length)]
        found = {(h[-1], chances) for h in histories if (chances := forecast(P, bins, start, h))}
        assert (result.verdict == "certified") == (len(found) == len(dict(found)))
        if result.verdict == "refuted":
            assert [forecast(P, bins, start, h)[result.next_bin] for h in result.histories] == result.values
        verdicts[result.verdict] += 1
    assert min(verdicts["certified"], verdicts["refuted"]) > 5


@pytest.mark.parametrize(
    ("bins", "options", "message"),
    [([0, 1], {}, "each of the 3"), ([0, np.nan, 1], {}, "missing"), ([0, 0, 1], {"rtol": 1}, "below 1")],
)
def test_bad_questions_are_refused(bins, options, message):
    with pytest.raises(InputError, match=message):
        check_binning(CYCLE, bins, **options)


@pytest.mark.parametrize("rewards", [[30, 40], [-40, -30]])
@pytest.mark.parametrize("start", [None, ["1/2", "1/2"]])
def test_the_gap_is_relative_to_the_larger_magnitude(rewards, start):
    loops = verify.MDP(np.eye(2), rewards, 0)
    assert check_binning(loops, [0, 0], start=start, rtol="1/4").gap == F(1, 4)
    assert check_binning(loops, [0, 0], rtol="0.2499").values == rewards


def test_histories_that_differ_within_rtol_decide_nothing():
    chain = verify.MDP(np.eye(3)[[1, 1, 2]], [3, 4, 100], 0)
    found = [check_binning(chain, [0, 0, 0], start=0, rtol=x).verdict for x in ("0.2499", "1/4", "1/2")]
    assert found == ["refuted", "unknown", "unknown"]


def test_beliefs_of_different_mass_may_predict_the_same():
    # Bin 1 is entered evenly at 1 and 2, or at 3. Either way the expected reward is 2.
    P = [[0, "1/5", "1/5", 0, "3/5"], *np.eye(5)[[0, 0, 0, 3]].tolist()]
    assert check_binning(verify.MDP(P, [0, 1, 3, 2, 0], 0), [0, 1, 1, 1, 2], start=0).verdict == "certified"


def forecasts(P, R, bins, history, belief):
    """Each history of up to four bins, with the expected reward and the chance of each next bin."""
    if mass := sum(belief):
        after = [sum(x * row[t] for x, row in zip(belief, P, strict=True)) for t in range(4)]
        parts = {seen: [x * (b == seen) for x, b in zip(after, bins, strict=True)] for seen in (0, 1)}
        reward = sum(x * r for x, r in zip(belief, R, strict=True)) / mass
        yield history, {None: reward} | {seen: sum(part) / mass for seen, part in parts.items()}
        for seen, part in parts.items() if len(history) < 4 else ():
            yield from forecasts(P, R, bins, (*history, seen), part)


def test_histories_agree_with_a_forward_filter():
    rng, verdicts = random.Random(0), set()
    for _ in range(40):
        P = [
            [F(draws.count(t), 3) for t in range(4)] for draws in (rng.choices(range(4), k=3) for _ in "0123")
        ]
        R, bins = rng.choices([1, 1, 2], k=4), [0, 1, *rng.choices([0, 1], k=2)]
        result = check_binning(verify.MDP(P, R, 0), bins, start=0, rtol=0)
        known, facts = dict(forecasts(P, R, bins, (0,), [F(1), 0, 0, 0])), result.facts
        distinct = {(history[-1], *forecast.values()) for history, forecast in known.items()}
        assert (result.verdict == "certified") == (len(distinct) == len({h[-1] for h in known}))
        if result.verdict == "refuted":
            assert [known[tuple(h)][facts["next_bin"]] for h in facts["histories"]] == facts["values"]
        verdicts.add(result.verdict)
    assert len(verdicts) == 2


def line(size, *, arrives):
    """Only the last state pays. The walk goes on to it, or turns back to the first just before."""
    onward = [*range(1, size - 1), size - 1 if arrives else 0, size - 1]
    return verify.MDP(csr_array(([1] * size, (range(size), onward))), [0] * (size - 1) + [1], 0.5)


def test_a_long_chain_in_one_bin():
    assert check_binning(line(2000, arrives=False), [0] * 2000, start=0).verdict == "certified"
    result = check_binning(line(2000, arrives=True), [0] * 2000, start=0)
    assert result.histories == [[0], [0] * 2000]


def conclude(mdp, evidence):
    problem = document(check_binning(mdp, [0] * 4, start=0))["problem"]
    return Certificate("features.binning", problem, evidence).conclusion.verdict


def test_evidence_written_by_hand():
    assert conclude(line(4, arrives=True), {"histories": [0, 1, 2, 3]}) == "refuted"
    closed = {"histories": [0, 1, 2], "subtractions": [[3, 0, "1/3"], [3, 0, "2/3"]]}
    assert conclude(line(4, arrives=False), closed) == "certified"


@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize(
    ("histories", "subtractions"),
    [
        ([], []),
        ([0], []),
        ([0, 1, 2], []),
        ([0, 1, 2], [[3, 1, 1]]),
        ([0, 1, 2], [[3, 0, 1 + F(1, 10**30)]]),
        ([0, 1, 2], [[3, 3, 1]]),  # A history does not span itself,
        ([0, 1, 2], [[3, -1, 1]]),
        ([-1], [[0, -1, 1], [1, -1, 1]]),
        ([0, 0], [[1, 2, 1], [2, 1, 1]]),  # nor do two copies span each other.
        ([0, 0], [[1, 0, 1], [2, 0, 1]]),
        ([0, 2], []),
        ([0, 1, 2], [[3, 0, "x"]]),
        ([0, 1, 2], None),
        (None, []),
    ],
)
def test_histories_that_do_not_span_are_rejected(arrives, histories, subtractions):
    with pytest.raises(Rejected):
        conclude(line(4, arrives=arrives), {"histories": histories, "subtractions": subtractions})


def test_histories_stop_at_the_limit_of_work(monkeypatch):
    saved = document(check_binning(line(4, arrives=False), [0] * 4, start=0))
    monkeypatch.setattr("verify.kernel.features.binning.MAX_HISTORY_WORK", 500)
    assert check_binning(line(4, arrives=False), [0] * 4).verdict == "refuted"
    with pytest.raises(InputError, match="limit of work"):
        check_binning(line(4, arrives=False), [0] * 4, start=0)
    with pytest.raises(Rejected, match="limit of work"):
        Certificate(saved["kind"], saved["problem"], saved["evidence"])
