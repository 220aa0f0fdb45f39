"""The geometry and the inductions behind a cover, on cases worked by hand."""

from fractions import Fraction as F

import numpy as np
import pytest
from flint import fmpq

from tests.variance.helpers import HALF, sure
from verify import InputError
from verify.kernel.errors import Rejected
from verify.kernel.variance.chains import lower_hull, point_at, stays_above
from verify.kernel.variance.covers import cover
from verify.kernel.variance.exhaustive import decisions, history_tables, markov_box
from verify.kernel.variance.model import Episodic
from verify.kernel.variance.stages import Stages
from verify.kernel.variance.totals import Totals

# Take 0, 1 or 2; then 0 or 10; then nothing.
MENUS = Episodic([[sure(1, r) for r in (0, 1, 2)], [sure(2), sure(2, 10)], [sure(2)]], 3)
# Toss for 0 or 2, and then take 0 or 1.
TOP_UP = Episodic([[[(HALF, 1, 0), (HALF, 1, 2)]], [sure(1), sure(1, 1)]], 2)


def line(*points):
    return [(fmpq(x), fmpq(y)) for x, y in points]


def test_a_hull_keeps_only_the_lowest_point_at_each_mean():
    assert lower_hull(line((0, 0), (0, 1), (1, 0), (1, 1))) == line((0, 0), (1, 0))


def test_a_point_between_corners_is_interpolated():
    assert point_at(line((0, 0), (4, 2)), fmpq(2)) == (2, 1)


@pytest.mark.parametrize(
    "chain, above",
    [
        ([(2, 9), (6, 9)], True),
        ([(2, 8), (6, 10)], False),
        ([(2, 10), (6, 8)], False),
        ([(3, 8), (5, 10)], False),
        ([(3, 10), (5, 8)], False),
        ([(3, 10), (4, 8), (5, 10)], False),
        ([(0, 7), (4, 11)], True),
        ([(0, 6), (4, 11)], False),
        ([(4, 11), (8, 7)], True),
        ([(4, 11), (8, 6)], False),
        ([(1, 0)], True),
        ([(7, 0)], True),
    ],
)
def test_a_chain_is_compared_with_a_curve_at_every_shared_mean_and_no_other(chain, above):
    level = line((2, 9), (6, 9))
    assert stays_above(line(*chain), level) is above
    assert stays_above(level, line(*((x, 18 - y) for x, y in chain))) is above


def test_the_span_runs_from_the_least_mean_to_the_greatest():
    assert Stages(TOP_UP).span() == line((1, 0), (2, 0))


def test_a_history_dependent_policy_goes_on_independently_after_each_outcome():
    """The returns are (0, 2), (1, 2) or (1, 3) at even odds, and the table holds their sums and squares."""
    assert history_tables(Stages(TOP_UP))[0][0] == {2: 4, 3: 5, 4: 10}


@pytest.mark.parametrize(
    "cut, means", [((0, 0, 2), [[1, 11], [1, 11], [2, 12]]), ((1, 1, 0), [[0, 5], [1, 6], [2, 7]])]
)
def test_halving_a_box_moves_one_corner_of_one_decision(cut, means):
    assert decisions(Stages(MENUS)) == [(0, 0), (1, 1)]
    half = markov_box(Stages(MENUS)).half(*cut)
    assert (half.sums[0] / half.scale).tolist() == means


@pytest.mark.parametrize(
    "method, split, reason",
    [
        ("boxes", [2, 0, 1], "an axis must be a whole number from 0 to 1"),
        ("boxes", [0, 0, 3], "a corner must be a whole number from 0 to 2"),
        ("boxes", [1, 0, 2], "a corner must be a whole number from 0 to 1"),
        ("branches", [3, 2], "a time must be a whole number from 0 to 2"),
    ],
)
def test_a_split_stays_within_the_model(method, split, reason):
    with pytest.raises(InputError, match=reason):
        cover(MENUS, "markov", False, {"method": method, "grid": None, "tree": [{"split": split}]})


def test_a_split_is_at_a_total_that_can_be_reached():
    tree = [{"split": [1, 1, "2/3"]}, {"slopes": []}, {"slopes": []}]
    with pytest.raises(Rejected, match="no policy reaches"):
        cover(TOP_UP, "reward-aware", False, {"method": "branches", "grid": None, "tree": tree})


@pytest.mark.parametrize("grid", [None, 1])
def test_without_a_split_the_histories_are_not_listed_and_a_grid_is_allowed(grid):
    tosses = Episodic([[[(HALF, 0, 0), (HALF, 0, 1)]]], 20)
    evidence = {"method": "branches", "grid": grid, "tree": [{"slopes": [0]}]}
    assert cover(tosses, "history", False, evidence) == [line((10, 10**2 + 5))]


def test_the_slack_is_the_variance_that_a_grid_adds():
    """A reward of 1 becomes 0 or 5, with variance 5 - 1, at each of three steps."""
    assert Stages(Episodic([[sure(0, 1)]], 3), fmpq(5)).slack == 3 * 4


@pytest.mark.parametrize("rewards", [(0, 9), (9, 0), (-9, 5)])
def test_the_rounding_of_probabilities_does_not_move_a_mean_out_of_its_cover(rewards):
    third = Episodic([[[(F(1, 3), 0, rewards[0]), (F(2, 3), 0, rewards[1])]]], 1)
    (low, _), (high, _) = Totals(Stages(third, fmpq(1))).chain([], [])
    assert low <= fmpq(rewards[0] + 2 * rewards[1], 3) <= high < low + fmpq(1, 10**9)


@pytest.mark.parametrize("costs, margin", [((4, 4), 0), ((-2, 7), 9)])
def test_the_margin_is_the_moved_weight_times_the_range_of_the_costs(costs, margin):
    """Rounding 1/3 and 2/3 down loses one unit of weight."""
    third = Episodic([[[(F(1, 3), 0, 0), (F(2, 3), 0, 1)]]], 1)
    assert Totals(Stages(third, fmpq(1))).margin(np.array(costs, dtype=object)) == margin
