"""Each error bound covers the exact answer where floats do their worst, and is not much wider."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

from tests.mdp.forged import conclude, floats, model, rational, rows
from verify.bellman import horizon
from verify.bellman.estimates import estimate
from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, backup, q_values
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.errors import Rejected
from verify.kernel.rows import Rows

TINY = F(1, 10**400)  # underflows to 0
END = [(0, 1)]
# Three numbers that add up to 0, though their floats add up to about 1e-6.
CANCELING = [F(10**11, 3), F(10**11, 7), -F(10**12, 21)]
EVENLY = {0: 1, 1: 1, 2: 1}


def ask(table, discount=1, **problem):
    return Question({"model": table, "discount": discount} | problem)


def assert_encloses(enclosure, truth, widest=math.inf):
    for index, true in np.ndenumerate(np.array(truth, dtype=object)):
        assert abs(enclosure.center[index] - true) <= F(enclosure.radius[index])
    assert (enclosure.radius <= widest).all()


BACKUPS = {
    "discounting": (model([(1, 0)]), None, [6], [3]),
    "a reward that underflows": (model([(TINY, 0)]), None, [0], [TINY]),
    "a chance that underflows": (
        model([(0, {0: 1 - TINY, 1: TINY})], [(0, 0)]),
        None,
        [0, 3e300],
        [TINY * 10**300, 0],
    ),
    "rewards that cancel": (
        model([(0, 0)], [(0, EVENLY)], [(0, 0)], per_transition=True, rewards=[0, *CANCELING, 0]),
        None,
        [0, 0, 0],
        [0, 0, 0],
    ),
    "a rare cost": (
        model([(0, {0: 1 - TINY, 1: TINY})], END, per_transition=True, rewards=[0, -1e300, 0]),
        None,
        [0, 0],
        [-TINY * 10**300, 0],
    ),
    "actions that cancel": (model([(r, 0) for r in CANCELING]), [rows(EVENLY)], [0], [0]),
}


@pytest.mark.parametrize("name", BACKUPS)
def test_the_noise_of_a_backup(name):
    table, policy, x, truth = BACKUPS[name]
    question = ask(table, "1/3", policy=policy)
    q, noise = backup(question, np.array(x, dtype=float), question.policy())
    assert_encloses(Estimate.around(Numbers(q), SLACK / 4 * abs(q) + noise), truth)
    last_step = ask(table, "1/3", policy=policy, horizon=1, terminal=x)
    assert_encloses(horizon.in_floats(last_step, {}).values.take(0), truth)


@pytest.mark.parametrize("longest", [1, 2, 3, 8, 9])
def test_padded_rows_give_the_same_means_to_the_last_bit(longest):
    rng = np.random.default_rng(longest)
    entries = [dict(enumerate(rng.random(n).tolist())) for n in rng.integers(1, longest + 1, 200)]
    P, x = Rows(rows(*entries), "P", 9), rng.normal(size=9)
    assert horizon._quick_mean(P)(x).tolist() == P.mean(x).tolist()


def test_a_huge_number_adds_no_noise_where_it_is_not_met():
    penalty = ask(model([(1, 0), (-1e30, 0)]), "1/2", policy=[rows(0)])
    assert_encloses(estimate(penalty, floats([2])).values, [2], 1e-12)
    apart = model([(1, 1)], END, [(1e30, 1)])
    evidence = floats(choices=[0, 1, 2], lower=[0.9, 0, 0], upper=[1.1, 0, 2e30])
    assert_encloses(estimate(ask(apart), evidence).values, [1, 0, 10**30], [0.11, 0, 1.1e30])
    apart = model([(1, 1)], END, [(1e30, 2)], per_transition=True)
    stages = estimate(ask(apart, horizon=2), floats()).values
    assert_encloses(stages, [[1, 0, 2 * 10**30], [1, 0, 10**30], [0, 0, 0]], [1e-12, 1e-12, 1e18])


@pytest.mark.parametrize(
    ("reward", "x", "radius", "truth"), [(0, 0, 1, 1), (F(-1, 3), 0, 0, F(-1, 3)), (-0.1, 0.1, 0, 0)]
)
def test_q_values_from_values_within_a_radius(reward, x, radius, truth):
    assert_encloses(
        q_values(ask(model([(reward, 0)])), np.array([float(x)]), radius), [truth], radius + 1e-12
    )


@pytest.mark.parametrize("arithmetic", [floats, rational])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_residual_bound_where_it_is_attained(arithmetic, sign):
    rng = random.Random(0)
    for _ in range(40):
        reward, discount = sign * F(rng.randint(1, 99), rng.randint(1, 99)), F(rng.randrange(7), 7)
        truth = reward / (1 - discount)
        solution = estimate(ask(model([(reward, 0)], END), discount), arithmetic([0, 0], [0, 1]))
        assert_encloses(solution.values, [truth, 0], abs(truth) * 1.001)


@pytest.mark.parametrize("arithmetic", [floats, rational])
@pytest.mark.parametrize(("x", "choice", "error"), [(1, 1, 0), (0, 1, 1), (1, 0, 1), (-1, 0, 2)])
def test_the_radius_covers_both_the_optimum_and_the_policy(arithmetic, x, choice, error):
    values = estimate(ask(model([(0, 0), (1, 0)]), 0), arithmetic([x], [choice])).values
    assert_encloses(values, [1], error + 1e-12)
    assert_encloses(values, [choice])


@pytest.mark.parametrize("width", [5e-324, 1, *(k * 1e5 / 7 for k in range(1, 7))])
def test_a_value_at_one_end_of_its_bounds(width):
    question = ask(model([(0, 0)], END, [(0, 2)]))
    solution = estimate(question, floats(choices=[0, 1, 2], lower=[-width, 0, 0], upper=[0, width, 0]))
    for enclosure in (solution.values, solution.q()):
        assert_encloses(enclosure, [0, 0, 0], width * 0.51 + 1e-200)


@pytest.mark.parametrize("reward", [1e6, -1e6])
@pytest.mark.parametrize(("name", "toward"), [("lower", -math.inf), ("upper", math.inf)])
def test_a_bound_is_decided_to_the_last_bit(reward, name, toward):
    table = model([(reward, 1)], END)
    evidence = floats(choices=[0, 1], lower=[reward - 1, 0], upper=[reward + 1, 0])
    assert conclude("solution", table, evidence).facts["value"] == reward
    assert conclude("solution", table, evidence | {name: [math.nextafter(reward, toward), 0]}).facts["error"]
    with pytest.raises(Rejected, match="crosses"):
        conclude("solution", table, evidence | {name: [math.nextafter(reward, -toward), 0]})


@pytest.mark.parametrize("policy", [None, [rows(0, 1, 2, 3, 4, 5)]])
def test_backward_induction_carries_an_error_to_the_stages_before(policy):
    table = model(*([(0, 5)] for _ in range(3)), [(0, EVENLY)], [(0, 3)], [(0, 5)])
    question = ask(table, horizon=2, terminal=[*CANCELING, 0, 0, 0], policy=policy)
    solution = estimate(question, floats())
    assert_encloses(solution.values, [[0] * 6, [0] * 6, [*CANCELING, 0, 0, 0]], 0.01)
    assert_encloses(solution.q(), [[0] * 6] * 2, 0.01)


@pytest.mark.parametrize("evidence", [floats(), rational(), rational() | {"bits": 60}])
@pytest.mark.parametrize(("reward", "end"), [(F(-1, 3), 0), (0, F(-1, 3)), (F(-1, 3), F(2, 3)), (0, TINY)])
def test_backward_induction_in_each_arithmetic(evidence, reward, end):
    solution = estimate(ask(model([(reward, 0)]), horizon=2, terminal=[end]), evidence)
    stages = [[2 * reward + end], [reward + end], [end]]
    assert_encloses(solution.values, stages, 1e-12)
    assert_encloses(solution.q(), stages[:2], 1e-12)


def test_cuts_to_whole_numbers_add_up():
    values = estimate(ask(model([(0.9, 0)]), horizon=3), rational() | {"bits": 0}).values
    assert_encloses(values, [[F(9 * k, 10)] for k in (3, 2, 1, 0)], 3)


@pytest.mark.parametrize("evidence", [floats(), rational(), rational() | {"bits": 60}])
@pytest.mark.parametrize("name", BACKUPS)
def test_the_kernel_accepts_the_bounds_of_backward_induction_where_floats_do_their_worst(name, evidence):
    table, policy, x, truth = BACKUPS[name]
    problem = {"discount": "1/3", "horizon": 1, "terminal": x, "policy": policy, "values": truth}
    assert conclude("values", table, evidence, atol=1e290, **problem).verdict == "certified"
