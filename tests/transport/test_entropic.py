import itertools
import math
import random
from fractions import Fraction

import numpy as np
import ot
import pytest
from flint import arb

from tests.transport.helpers import HALVES, INF, assert_replays, small_problem, two_by_two_entropic
from verify import Transport
from verify.coupling.entropic import entropic_distance
from verify.coupling.model import Model
from verify.coupling.plans import Plan
from verify.kernel import enclosures
from verify.testing import assert_entropic_plan


def clouds(m, n, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.dirichlet(np.ones(m)),
        rng.dirichlet(np.ones(n)),
        ot.dist(rng.random((m, 2)), rng.random((n, 2))),
    )


def test_exp_and_log_keep_their_error_bounds():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-700, 700, 3000), rng.normal(size=1000), [0, -700, 700]])
    for argument, value in zip(x.tolist(), enclosures.exp(x).tolist(), strict=True):
        assert abs(arb(value) / arb(argument).exp() - 1) < enclosures.EXP_ERROR / 2
    y = np.concatenate([np.exp(x), [0.5, 1, np.nextafter(1, 0), 5e-324]])
    for argument, value in zip(y.tolist(), enclosures.log(y).tolist(), strict=True):
        assert abs(arb(value) - arb(argument).log()) < enclosures.LOG_ERROR * (1 + abs(value)) / 2


@pytest.mark.parametrize("epsilon", ["1e-300", "1e-12", "1e-4", "0.03", "1", "1e9"])
def test_bounds_enclose_a_high_precision_optimum(epsilon):
    rng = random.Random(epsilon)
    for _ in range(5):
        first, second = rng.randint(0, 4), rng.randint(1, 4)
        a, b = [first, 4 - first], [second, 4 - second]
        cost = [[rng.choice([0, 1, 0.1, -3, 10**6 + 1]) for _ in b] for _ in a]
        result = Transport(a, b, cost).entropic(epsilon)
        truth, (low, high) = two_by_two_entropic(a, b, cost, epsilon), result.bounds
        slack = abs(truth) / 10**35 + Fraction(1, 10**40)  # the oracle's own error
        assert low - slack <= truth <= high + slack
        assert high - low <= abs(low) / 10**6 + Fraction(epsilon) / 10**9
        assert_replays(result)


@pytest.mark.parametrize("kind", ["ties", "negative", "huge", "tiny", "forbidden"])
def test_awkward_problems_get_narrow_bounds_near_the_least_cost(kind):
    for seed in range(12):
        a, b, cost = small_problem(seed, kind)
        transport, epsilon = Transport(a, b, cost), Fraction(1, 10 ** (seed % 4 * 3))
        exact, result = transport.solve("pivots"), transport.entropic(epsilon)
        assert result.verdict == exact.verdict
        if exact.verdict == "certified":
            assert result.cost_bounds[0] <= exact.value <= result.cost_bounds[1]
            assert result.bounds[0] <= exact.value + epsilon * sum(a) * Fraction(math.log(sum(a)))
            assert result.bounds[1] >= exact.value - 3 * epsilon * sum(a)


@pytest.mark.parametrize("barrier", [INF, 1e16])
def test_a_barred_pair_can_force_another_to_be_empty(barrier):
    low, high = Transport(HALVES, HALVES, [[1, 0], [barrier, 1]]).entropic(1).bounds
    assert low <= 1 - math.log(2) <= high


def test_rounding_is_not_sent_through_a_huge_cost():
    assert Transport(*small_problem(268, "huge", 6)).entropic(1).verdict == "certified"


@pytest.mark.parametrize("epsilon", [1e-2, 1e-4, 1e-6])
def test_small_epsilon_converges(epsilon):
    a, b, cost = clouds(60, 50)
    for transport in (Transport(a, b, cost), Transport(None, None, cost[:50])):
        assert transport.entropic(epsilon, rtol=1e-9).verdict == "certified"
        assert transport.check_entropic(transport.entropic_plan(epsilon), epsilon).verdict == "certified"


def test_a_tolerance_that_floats_cannot_reach_gives_unknown():
    assert Transport(HALVES, HALVES, [[0, 1], [1, 0]]).entropic(1, rtol=0, atol=0).verdict == "unknown"


def test_pot_sinkhorn_passes_only_at_its_own_epsilon():
    a, b, cost = clouds(150, 140)
    plan = ot.sinkhorn(a, b, cost, 0.05)
    result = assert_entropic_plan(a, b, cost, 0.05, plan)
    assert float(result.bounds[0]) == pytest.approx((plan * (cost + 0.05 * np.log(plan))).sum(), rel=1e-7)
    assert_replays(result)
    with pytest.raises(AssertionError, match="distance from the entropic plan"):
        assert_entropic_plan(a, b, cost, 0.051, plan)


@pytest.mark.filterwarnings("ignore")
def test_an_underflowed_or_capped_sinkhorn_fails_on_its_marginals():
    a, b, cost = clouds(20, 20)
    for plan in (ot.sinkhorn(a, b, cost + 10, 1e-3), ot.sinkhorn(a, b, cost, 1e-3, numItermax=5)):
        with pytest.raises(AssertionError, match="sums to"):
            assert_entropic_plan(a, b, cost, 1e-3, plan)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sweeps", [1, 1000])
def test_any_sinkhorn_output_gets_a_bracket(sweeps):
    a, b, cost = clouds(20, 30)
    plan = ot.sinkhorn(a, b, cost, 0.05, numItermax=sweeps)
    result = Transport(a, b, cost).bracket(plan)
    assert list(map(float, result.bounds)) == pytest.approx([ot.emd2(a, b, cost)] * 2)
    assert list(map(float, result.excess)) == pytest.approx([(plan * cost).sum() - ot.emd2(a, b, cost)] * 2)
    assert (result.marginal_error > 1e-6) == (sweeps == 1)
    assert_replays(result)


def test_an_objective_that_cancels_to_zero_still_passes_a_correct_plan():
    a, b, cost = clouds(10, 12)
    cost -= float(Transport(a, b, cost).entropic(0.1).bounds[0])
    assert_entropic_plan(a, b, cost, 0.1, ot.sinkhorn(a, b, cost, 0.1))
    assert Transport(a, b, cost).entropic(0.1).verdict == "certified"


@pytest.mark.parametrize("shape", [(1, 3), (2, 2), (3, 7), (12, 12)])
def test_the_distance_is_enclosed_whatever_the_potentials(shape):
    """A band of cheap pairs makes long paths, along which a miss in the marginals moves the most mass."""
    rng, (rows, columns) = np.random.default_rng(0), np.indices(shape)
    cost = np.where((columns == rows) | (columns == rows + 1), 0.0, 9.0)
    for noise, error in itertools.product((0, 1e-6, 1e-2), repeat=2):
        given = np.exp(-cost + noise * rng.normal(size=shape))
        best, log = ot.sinkhorn(
            given.sum(1), given.sum(0), cost, 1, stopThr=1e-13, numItermax=10**5, log=True
        )
        model = Model({"a": given.sum(1), "b": given.sum(0), "cost": cost})
        plan = Plan({"rows": rows.ravel(), "columns": columns.ravel(), "amounts": given.ravel()}, model)
        tilt = error * np.arange(max(shape))
        potentials = {
            "u": np.log(log["u"]) + tilt[: shape[0]],
            "v": np.log(log["v"]) - tilt[: shape[1]] + error / 2,
        }
        low, high = entropic_distance(potentials, plan, Fraction(1), Fraction(1, 10**9))
        assert low - 1e-11 <= abs(given - best).sum() / given.sum() <= high + 1e-11
        assert error or high - low < 1e-9
