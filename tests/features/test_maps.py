import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from verify import InputError, LimitError
from verify.features import (
    AdaptiveTileCoding,
    CoarseCoding,
    Custom,
    Grid,
    OneHot,
    RadialBasis,
    Table,
    TileCoding,
)

PLANE_MAPS = [
    Grid.uniform([0, -1], [1, 1], [3, 4]),
    Grid([[0, 0.1, 0.5, 1], [-1, 0.3, 1]]),
    TileCoding([0, -1], [1, 1], [4, 3], 6),
    AdaptiveTileCoding([0, -1], [1, 1], 2).split(1, 0).split(4, 1).split(1, 1),
    CoarseCoding([[0, 0], [0.5, 0.5], [1, -1]], [0.5, 1]),
    RadialBasis([[0, 0], [0.5, 0.5], [1, -1]], 0.4),
    Custom(lambda s: [1, s[0], s[0] * s[1]], [0, 0]),
]


@pytest.mark.parametrize("features", PLANE_MAPS, ids=repr)
def test_a_batch_of_any_shape_agrees_with_single_states(features):
    states = np.random.default_rng(0).uniform(-1.5, 1.5, (4, 5, 2))
    singles = [[features(state) for state in row] for row in states]
    assert features(states).shape == (4, 5, features.size)
    assert np.array_equal(features(states), singles)
    assert features(np.empty((0, 2))).shape == (0, features.size)


@pytest.mark.parametrize("features", PLANE_MAPS, ids=repr)
@pytest.mark.parametrize(
    ("state", "message"),
    [([0.5], "2 coordinate"), (0.5, "2 coordinate"), ([0, np.nan], r"state\[1\].*finite")],
)
def test_bad_states_are_refused(features, state, message):
    with pytest.raises(InputError, match=message):
        features(state)


def test_a_decimal_on_an_edge_starts_its_cell():
    assert Grid.uniform(0, 1, 10).cell([k / 10 for k in range(11)]).tolist() == [*range(10), 9]
    assert Grid.uniform(0, 1, 10).cell(np.float32(0.7)) == 7


def test_a_grid_rounds_and_its_outer_cells_reach_out():
    grid = Grid.uniform([-0.5, -0.5], [4.5, 4.5], 5)
    assert grid.center([[3.1, 2.4], [2.9, 1.8], [-9, 9]]).tolist() == [[3, 2], [3, 2], [0, 4]]
    assert grid.active([3.1, 2.4]).tolist() == [17]
    assert Grid([0, 1, 10, 100]).cell([0.99, 1, 50]).tolist() == [0, 1, 2]


def test_tiles_match_the_definition_in_exact_arithmetic():
    coder = TileCoding([0, 0], [1.3, 0.9], [4, 3], 4)
    widths = [Fraction(4, 10), Fraction(4, 10)]
    assert coder.width.tolist() == [0.4, 0.4]
    for point in product(range(26), range(18)):
        x, y = (Fraction(k, 20) for k in point)
        expected = [
            12 * k
            + 3 * math.floor(x / widths[0] + Fraction(k, 4))
            + math.floor(y / widths[1] + 3 * k % 4 / Fraction(4))
            for k in range(4)
        ]
        assert coder.active([float(x), float(y)]).tolist() == expected


def test_four_tilings_of_four_by_four_use_all_64_features():
    vectors = TileCoding([0, 0], [1, 1], 4, 4)(np.random.default_rng(0).uniform(-0.1, 1.1, (5000, 2)))
    assert vectors.shape[1] == 64
    assert (vectors.sum(axis=1) == 4).all()
    assert vectors.any(axis=0).all()


def test_the_default_displacement_keeps_full_resolution_on_each_axis():
    coder = TileCoding([0, 0], [13, 13], 3, 6)
    cells = list(product(np.arange(13) + 0.5, repeat=2))
    assert len(np.unique(coder.active(cells), axis=0)) == 169


def test_adaptive_tiles_are_their_boxes_and_splitting_keeps_every_value():
    rng = np.random.default_rng(1)
    first = coder = AdaptiveTileCoding([0, 0], [1, 2], [2, 3])
    for _ in range(40):
        coder = coder.split(rng.integers(coder.size), rng.integers(2))
    states, weights = rng.uniform([0, 0], [1, 2], (500, 2)), rng.normal(size=(6, 2))
    inside = ((coder.lower <= states[:, None]) & (states[:, None] < coder.upper)).all(axis=2)
    assert np.array_equal(coder(states), inside)
    assert np.array_equal(coder(states) @ coder.inherit(weights), first(states) @ weights)
    assert first.size == 6


def test_refinement_finds_a_step_and_then_stops():
    states = np.random.default_rng(2).uniform(0, 1, (400, 2))
    coder = AdaptiveTileCoding([0, 0], [1, 1]).refine(states, 0.1 * (states[:, 1] >= 0.375), splits=20)
    assert sorted(coder.lower.tolist()) == [[0, 0], [0, 0.25], [0, 0.375], [0, 0.5]]


def test_refinement_gets_past_a_split_that_gains_nothing():
    corners = [[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]]
    assert AdaptiveTileCoding([0, 0], [1, 1]).refine(corners, [0, 1, 1, 0], splits=9).size == 4
    assert AdaptiveTileCoding(0, 1).refine([0.5, 0.5], [0, 1], splits=9).size == 1
    assert AdaptiveTileCoding(0, 1).refine([], [], splits=9).size == 1


def test_coarse_fields_include_the_rim_on_both_sides():
    lattice = [k / 10 for k in range(11)]
    expected = abs(np.subtract.outer(range(11), range(11))) <= 1
    assert np.array_equal(CoarseCoding(lattice, 0.1)(lattice), expected)
    assert CoarseCoding([[0, 0]], [2, 1])([[1.9, 0], [0, 1.9]]).tolist() == [[1], [0]]
    assert CoarseCoding([[0, 0], [0, 0]], [[1], [3]])([0, 2]).tolist() == [0, 1]


def test_radial_basis_values():
    assert RadialBasis([[0, 0], [3, 4]], 5)([0, 0]) == pytest.approx([1, math.exp(-0.5)])
    assert RadialBasis([0, 1], 0.01, normalize=True)([0.5, 40]).tolist() == [[0.5, 0.5], [0, 1]]


def test_finite_maps_copy_their_input():
    matrix = np.array([[1.0, 2], [3, 4]])
    table = Table(matrix)
    matrix[:] = 0
    assert table([1, 0]).tolist() == [[3, 4], [1, 2]]
    assert np.array_equal(OneHot(3)(range(3)), np.eye(3))
    assert np.array_equal(Custom(lambda s: np.eye(3)[s], 0)(range(3)), np.eye(3))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Grid([0, 1, 1]), "above the one before"),
        (lambda: Grid(3), "list of numbers"),
        (lambda: Grid.uniform(1, 1, 2), "low must be below high"),
        (lambda: Grid.uniform([0, 0], [1, 1, 1], 2), "one number or 3"),
        (lambda: Grid.uniform(1e20, "100000000000000000001", 5), "too narrow"),
        (lambda: TileCoding([0, -np.inf], [1, 1], 4, 4), r"low\[1\] must be finite"),
        (lambda: TileCoding(0, 1, 2.5, 4), "tiles must be a whole number"),
        (lambda: TileCoding(0, 1, 4, 0), "tilings must be"),
        (lambda: CoarseCoding([0, 1], 0), "positive"),
        (lambda: RadialBasis([[0, 0]], [1, 2, 3]), "does not fit"),
        (lambda: OneHot(3)(-1), "outside 0 to 2"),
        (lambda: OneHot(3)(0.5), "whole numbers"),
        (lambda: AdaptiveTileCoding(0, 1).split(1), "tile must be"),
        (lambda: AdaptiveTileCoding(0, 1).inherit([1, 2]), "rows"),
    ],
)
def test_bad_arguments_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "make",
    [
        lambda: TileCoding([0] * 20, [1] * 20, 10, 8),
        lambda: Grid.uniform(0, 1, 10**9),
        lambda: OneHot(10**7)(range(1000)),
    ],
)
def test_sizes_past_a_limit_are_refused(make):
    with pytest.raises(LimitError, match="limit"):
        make()
