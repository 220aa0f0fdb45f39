from collections import Counter
from fractions import Fraction as F
from itertools import pairwise, product

import numpy as np
import pytest

import verify
from tests.features.helpers import gridworld, random_chain, survives_a_file
from verify import InputError
from verify.features import Grid, check_binning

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
