"""Each class of policy, and each method for it, against brute force."""

import os
import random
from fractions import Fraction as F
from functools import cache
from itertools import pairwise

import pytest

from tests.variance.helpers import (
    CLASSES,
    deterministic_points,
    efficient,
    least,
    least_of_lotteries,
    random_markov_point,
    random_model,
    round_trip,
)
from verify.kernel.errors import LimitError
from verify.variance import aware, search

SEEDS = range(int(os.environ.get("VERIFY_SEEDS", 16)))
TINY = F(1, 10**30)


@cache
def truth(seed, sees):
    return deterministic_points(random_model(seed).model, sees)


def bounds_on_mean(seed):
    means = sorted({mean for mean, _ in truth(seed, "history")})
    rng = random.Random(seed)
    return [None, rng.choice(means), means[-1] - (means[-1] - means[0]) / 5, means[-1], means[-1] + TINY]


def true_least(seed, sees, randomized, mean):
    return least_of_lotteries(truth(seed, "history"), mean) if randomized else least(truth(seed, sees), mean)


def refuse(*arguments):
    raise LimitError("past the limit")


def agrees(seed, sees, randomized):
    model = random_model(seed)
    for mean in bounds_on_mean(seed):
        value = true_least(seed, sees, randomized, mean)
        result = round_trip(model.least_variance(mean, sees, randomized=randomized))
        assert (result.verdict, result.value, result.exists) == ("certified", value, value is not None)
        for cap in [0, 1] if value is None else [value, value - TINY, 0]:
            answer = round_trip(model.exists(mean, cap, sees, randomized=randomized))
            assert answer.exists == (value is not None and value <= cap)


@pytest.mark.parametrize("sees, randomized", [pair for pair in CLASSES if pair != ("markov", True)])
def test_least_variance_and_existence_are_exact(sees, randomized):
    for seed in SEEDS:
        agrees(seed, sees, randomized)


@pytest.mark.parametrize("sees, listing", [("markov", "markov_box"), ("history", "history_tables")])
def test_branching_is_exact_without_the_list_of_policies(sees, listing, monkeypatch):
    monkeypatch.setattr(search, listing, refuse)
    for seed in [*SEEDS, 38]:
        agrees(seed, sees, False)
        assert round_trip(random_model(seed).frontier(sees)).points == efficient(truth(seed, sees))


@pytest.mark.parametrize("sees", ["markov", "reward-aware", "history"])
def test_deterministic_frontier_is_the_efficient_set(sees):
    for seed in SEEDS:
        result = round_trip(random_model(seed).frontier(sees))
        assert result.exact
        assert result.points == efficient(truth(seed, sees))


@pytest.mark.parametrize("sees", ["reward-aware", "history"])
def test_randomized_frontier_gives_the_least_variance_between_its_corners(sees):
    for seed in SEEDS:
        result = round_trip(random_model(seed).frontier(sees, randomized=True))
        points = truth(seed, "history")
        assert result.exact
        assert result.points[0] == efficient(points)[0]
        assert result.points[-1] == efficient(points)[-1]
        for index, ((a, u), (b, v)) in enumerate(pairwise(result.points)):
            middle = (u + v) / 2 + (b - a) ** 2 / 4
            later = [spread for _, spread in result.points[index + 1 :]]
            assert min(middle, *later) == least_of_lotteries(points, (a + b) / 2)


@pytest.mark.parametrize("listed", [True, False])
def test_randomized_markov_bounds_hold_every_sampled_policy(listed, monkeypatch):
    if not listed:
        monkeypatch.setattr(search, "markov_box", refuse)
    for seed in SEEDS:
        model, rng = random_model(seed), random.Random(seed)
        corners = truth(seed, "markov")
        sample = [*corners, *(random_markov_point(model.model, rng) for _ in range(20))]
        for mean in bounds_on_mean(seed)[:4]:
            low, high = round_trip(model.least_variance(mean, randomized=True)).bounds
            assert least_of_lotteries(corners, mean) <= low <= least(sample, mean)
            assert low >= high * (1 - F(1, 10**9)) or not listed
            assert high <= least(corners, mean)
        for mean, spread in sample[-3:] if listed else ():
            assert model.exists(mean, spread + F(1, 1000), randomized=True).exists
        front = round_trip(model.frontier(randomized=True))
        for (mean, spread), floor in zip(front.points, front.floors or [0] * len(front.points), strict=True):
            assert floor <= min(spread, least(sample, mean))


@pytest.mark.parametrize("sees, randomized", [pair for pair in CLASSES if pair != ("markov", True)])
@pytest.mark.parametrize("fallback", ["grid", "no totals", "no lists"])
def test_bounds_hold_when_the_exact_methods_are_past_their_limits(sees, randomized, fallback, monkeypatch):
    for name in ("markov_box", "history_tables", "forced_totals"):
        monkeypatch.setattr(search, name, refuse)
    monkeypatch.setattr(search, "Unfolded", refuse)
    monkeypatch.setattr(aware, "_GRID_STEPS", 100)
    for name in {"grid": ["exact"], "no totals": ["exact", "rounded"], "no lists": []}[fallback]:
        monkeypatch.setattr(aware.Graph, name, refuse)
    for seed in SEEDS[1::5]:
        model = random_model(seed)
        for mean in bounds_on_mean(seed):
            value = true_least(seed, sees, randomized, mean)
            result = round_trip(model.least_variance(mean, sees, randomized=randomized))
            assert result.bounds is None if value is None else result.bounds[0] <= value <= result.bounds[1]
            if value:
                assert model.exists(mean, value, sees, randomized=randomized).exists is not False
                assert model.exists(mean, value - TINY, sees, randomized=randomized).exists is not True
        front = round_trip(model.frontier(sees, randomized=randomized))
        floors = front.floors or [true_least(seed, sees, randomized, mean) for mean, _ in front.points]
        for (mean, spread), floor in zip(front.points, floors, strict=True):
            assert floor <= true_least(seed, sees, randomized, mean) <= spread


def test_forced_totals_are_the_means_of_the_policies_with_no_variance():
    for seed in SEEDS:
        expected = sorted(mean for mean, spread in truth(seed, "history") if spread == 0)
        assert round_trip(random_model(seed).forced_totals()).totals == expected
