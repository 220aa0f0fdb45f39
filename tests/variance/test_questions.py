"""Models whose answers are known by other means, and the command."""

import json
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from pysat.solvers import Glucose4
from scipy.optimize import minimize

from tests.variance.helpers import (
    CLASSES,
    HALF,
    build,
    coin,
    fork,
    gadget,
    least_of_lotteries,
    mean_and_variance,
    paths,
    random_model,
    round_trip,
    sure,
)
from tests.variance.helpers import deterministic_points as brute_force
from verify import InputError, LimitError
from verify.variance import aware
from verify.variance.occupancy import price_of_mean

COIN = {
    "P": [[[0, 1, 0], [0, 1, 0], [0, 0, 1]], [[0, "1/2", "1/2"], [0, 1, 0], [0, 0, 1]]],
    "R": [[[0, 0, 0]] * 3, [[0, 0, 2], [0, 0, 0], [0, 0, 0]]],
}


def partition(numbers):
    end = len(numbers) + 1
    steps = [[sure(state + 1, r), sure(state + 1, -r)] for state, r in enumerate(numbers, 1)]
    return build([[[(HALF, 1, 0), (HALF, end, 0)]], *steps, [sure(end)]], end)


@pytest.mark.parametrize("sees, randomized", CLASSES)
def test_a_horizon_of_zero_earns_nothing(sees, randomized):
    model = build(coin().model.actions, 0)
    assert model.exists(0, 0, sees, randomized=randomized).exists
    assert not model.exists(1, 9, sees, randomized=randomized).exists
    assert round_trip(model.frontier(sees, randomized=randomized)).points == [(0, 0)]


@pytest.mark.parametrize("sees, randomized", CLASSES)
def test_partition_of_twenty_numbers(sees, randomized):
    even = [2 * n for n in range(1, 21)]
    assert partition(even).exists(0, 0, sees, randomized=randomized).exists
    assert not partition([*even, 1]).exists(0, 0, sees, randomized=randomized).exists


@pytest.mark.parametrize("seed", range(4))
def test_markov_zero_variance_on_a_gadget_is_satisfiability(seed):
    rng = random.Random(seed)
    clauses = [[v * rng.choice([1, -1]) for v in rng.sample(range(1, 21), 3)] for _ in range(90)]
    with Glucose4(bootstrap_with=clauses) as solver:
        assert round_trip(gadget(clauses, 20).exists(0, 0, randomized=seed % 2 == 0)).exists == solver.solve()


def test_all_eight_clauses_have_the_known_least_variance():
    model = gadget([[a, 2 * b, 3 * c] for a, b, c in product([1, -1], repeat=3)], 3)
    assert [model.least_variance(None, sees, randomized=r).value for sees, r in CLASSES] == [
        F(32, 81)
    ] * 2 + [0] * 4


@pytest.mark.parametrize("seed, mean", [(136, F(97, 90)), (494, F(61, 100))])
def test_a_nonconvex_markov_optimum_agrees_with_a_float_optimizer(seed, mean):
    """In these two, lotteries over deterministic Markov policies do better than any Markov policy."""
    model, rng = random_model(seed, horizon=3), np.random.default_rng(0)
    low, high = round_trip(model.least_variance(mean, randomized=True)).bounds

    def moments(x):
        def law(time, state, *_):
            return x[3 * time + state], 1 - x[3 * time + state]

        return mean_and_variance(paths(model.model, law))

    floor = {"type": "ineq", "fun": lambda x: moments(x)[0] - mean}
    runs = [
        minimize(lambda x: moments(x)[1], rng.random(9), bounds=[(0, 1)] * 9, constraints=floor, tol=1e-12)
        for _ in range(12)
    ]
    found = min(run.fun for run in runs if run.success)
    assert float(low) == pytest.approx(found, rel=1e-7) == float(high)
    assert least_of_lotteries(brute_force(model.model, "markov"), mean) < low
    assert round_trip(model.exists(mean, low * F(999_999, 10**6), randomized=True)).exists is False
    assert round_trip(model.exists(mean, high * F(10**6, 999_999), randomized=True)).exists


def test_the_time_limit_gives_unknown_with_bounds_and_the_reason():
    model = random_model(7, states=8, horizon=12, discounts=[1])
    low, high = model.least_variance(timeout=1e-9).bounds
    result = model.exists(None, (low + high) / 2, timeout=1e-9)
    assert (result.verdict, result.exists, result.bounds) == ("unknown", None, [low, high])
    assert "NP-hard" in result.notes[0]
    assert "time ran out" in result.notes[0]


def test_a_grid_encloses_the_answer_closely(monkeypatch):
    model = random_model(3, states=3, horizon=6, discounts=[F(9, 10)])
    mean = sum(point[0] for point in model.frontier("history", randomized=True).points[-3::2]) / 2
    value = model.least_variance(mean, "history", randomized=True).value

    def refuse(layout):
        raise LimitError("past the limit")

    monkeypatch.setattr(aware.Graph, "exact", refuse)
    low, high = round_trip(model.least_variance(mean, "reward-aware", randomized=True)).bounds
    assert 0.99 * value < low <= value <= high < 1.01 * value


@pytest.mark.parametrize("scale", ["1e-400", "1e400"])
def test_rewards_beyond_the_range_of_floats(scale):
    unit = F(scale)
    model = build(
        [[[(p, s, r * unit) for p, s, r in action] for action in state] for state in fork().model.actions], 3
    )
    values = [model.least_variance(unit / 2, sees, randomized=r).value / unit**2 for sees, r in CLASSES]
    assert values == [1, F(3, 4), 1, F(3, 4), F(3, 4), F(3, 4)]


def test_the_occupancy_lp_agrees_with_every_history_dependent_policy():
    import cvxpy as cp

    for seed in range(6):
        model = random_model(seed)
        program, points = model.occupancy(), brute_force(model.model, "history")
        problem = cp.Problem(cp.Minimize(program.second_moment - 3 * program.mean), program.constraints)
        assert problem.solve(cp.HIGHS) == pytest.approx(float(min(v + m * m - 3 * m for m, v in points)))


def test_the_lp_prices_the_mean_at_the_slope_of_the_edge():
    graph = aware.Graph.exact(coin()._layout)
    assert price_of_mean(graph, graph.stages.step / 4) == 2


@pytest.mark.parametrize(
    "options", [{"policies": "any"}, {"randomized": 1}, {"timeout": 0}, {"variance": None}]
)
def test_a_faulty_question_is_refused(options):
    with pytest.raises(InputError):
        coin().exists(**{"variance": 0, **options})


@pytest.fixture
def variance(cli, tmp_path):
    (tmp_path / "coin.json").write_text(json.dumps(COIN))
    return lambda options: cli("variance", "coin.json", *options.split())


def test_the_command_certifies_yes_and_no_and_both_replay(variance, cli):
    for flag, exists in (("", False), ("--randomized", True)):
        run = variance(f"--horizon 1 --mean 1/4 --variance 0.5 --json --certificate c.json {flag}")
        assert (run.status, run.json["verdict"], run.json["exists"]) == (0, "certified", exists)
        assert cli("replay", "c.json", "--json").json == run.json


def test_the_command_finds_the_least_variance_and_the_frontier(variance):
    assert variance("--horizon 1 --mean 1/4 --randomized --policies History --json").json["value"] == "7/16"
    assert variance("--horizon 1 --frontier --json").json["points"] == [["0", "0"], ["1", "1"]]


def test_the_command_evaluates_policy_files_and_its_own_output(variance, tmp_path):
    (tmp_path / "table.csv").write_text("safe;risk\r\n0,75;0,25\r\n1;0\r\n1;0\r\n")
    (tmp_path / "found.json").write_text(variance("--horizon 1 --mean 1/4 --randomized --json").out)
    np.save(tmp_path / "array.npy", [[0.75, 0.25], [1, 0], [1, 0]])
    for name in ("table.csv", "found.json", "array.npy"):
        assert variance(f"--horizon 1 --policy {name} --json").json["distribution"] == [
            ["0", "7/8"],
            ["2", "1/8"],
        ]


@pytest.mark.parametrize(
    "table",
    [
        "risk,safe\n1,0\n0,1\n0,1\n",
        ",safe,risk\nwon,1,0\nlost,1,0\nbegin,0,1\n",
        "won,lost,begin\n0,0,1\n",
        "risk\nsafe\nsafe\n",
    ],
)
def test_a_policy_table_is_matched_by_its_headings(variance, tmp_path, table):
    names = {"states": ["begin", "lost", "won"], "actions": ["safe", "risk"]}
    (tmp_path / "coin.json").write_text(json.dumps(COIN | names))
    (tmp_path / "table.csv").write_text(table)
    assert variance("--horizon 1 --policy table.csv --json").json["mean"] == "1"


def test_states_down_and_times_across_is_not_read_the_other_way(variance, tmp_path):
    (tmp_path / "coin.json").write_text(json.dumps(COIN | {"states": ["begin", "lost", "won"]}))
    (tmp_path / "table.csv").write_text("begin,0,1,1\nlost,0,0,0\nwon,0,0,0\n")
    assert variance("--horizon 3 --policy table.csv").status == 2


def test_a_result_without_a_policy_is_no_policy_file(variance, tmp_path):
    (tmp_path / "no.json").write_text(variance("--horizon 1 --mean 4 --json").out)
    assert "no single policy" in variance("--horizon 1 --policy no.json").err


def test_a_missing_variance_is_not_zero():
    with pytest.raises(InputError, match="bound on the variance"):
        coin().exists(mean=1)


def test_the_file_may_give_the_horizon_and_the_discount(cli, tmp_path):
    np.savez(tmp_path / "m.npz", P=np.ones((1, 1, 1)), R=np.ones((1, 1)), discount=0.5, horizon=3)
    assert cli("variance", "m.npz", "--json").json["mean"] == "7/4"
    assert cli("variance", "m.npz", "--json", "--discount", 1, "--horizon", 5).json["mean"] == "5"


@pytest.mark.parametrize(
    "options, message",
    [
        ("", "horizon"),
        ("--horizon 1.5", "horizon"),
        ("--horizon 1e9", "limit"),
        ("--horizon 1 --mean nan", "mean"),
        ("--horizon 1 --policies stationary", "markov, reward-aware, history"),
        ("--horizon 1 --frontier --mean 1", "--frontier"),
        ("--horizon 1 --policy coin.json", "coin.json: a policy has"),
        ("--horizon 1 --policy none.csv", "none.csv"),
        ("--horizon 1 --policy none.csv --variance 1", "--policy"),
        ("--horizon 1 --policy none.csv --timeout 1", "--timeout"),
    ],
)
def test_the_command_refuses_bad_input(variance, options, message):
    run = variance(options)
    assert run.status == 2
    assert message in run.err
