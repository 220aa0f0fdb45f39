import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad
from scipy.optimize import minimize_scalar

from tests.offpolicy.helpers import parabola
from verify import InputError
from verify import offpolicy as op


@pytest.mark.parametrize("name", op.KERNELS)
def test_the_derived_bandwidth_minimizes_the_textbook_error(name):
    expansion, kernel = op.expand(name), op.KERNELS[name]
    point = dict(zip(expansion.symbols[1:], (500, -3, 2), strict=True))
    best = minimize_scalar(
        lambda h: (kernel.second_moment * 1.5 * h * h) ** 2 + 2 * kernel.roughness / (500 * h),
        bounds=(0.01, 2),
    )
    assert float(expansion.bandwidth.subs(point)) == pytest.approx(best.x, rel=1e-3)
    assert float(expansion.mse.subs(point)) == pytest.approx(best.fun)
    assert (expansion.mass, expansion.rate) == (1, sp.Rational(-4, 5))


def test_a_derivation_is_conditional_and_can_fail():
    x = sp.Symbol("x")
    result = op.derived("f", (x + 1) ** 2, x**2 + 2 * x + 1, by="sympy")
    assert (result.verdict, result.rests_on) == ("conditional", ("sympy",))
    assert op.derived("f", (x + 1) ** 2, x**2 + 1, by="sympy").verdict == "unknown"


@pytest.mark.parametrize("options", [{}, {"boundary": True}, {"clip": 0.6}, {"kernel": "box"}])
def test_simulation_confirms_exact_moments(options):
    steps = op.Piecewise([0, 0.5, 1, 2], [1.2, 0, 0.4])
    model = op.Model(
        op.Context(steps, [1, 2], 0.1, noise=1, probability=0.3, regression=[0, 1]),
        op.Context(op.Piecewise.uniform(0, 2), [0, 0, 3], 1.8, propensity=0.4),
    )
    assert model.simulate(bandwidth=1, rows=20, repeats=10_000, **options).verdict == "tested"


@pytest.mark.parametrize(
    ("mean", "variance", "verdict"), [(0, 1, "tested"), (0.06, 1, "unknown"), (0, 1.1, "unknown")]
)
def test_simulation_rejects_wrong_moments(mean, variance, verdict):
    draws = np.random.default_rng(0).normal(size=20_000)
    assert op.confirm_by_simulation("a draw", draws, mean, variance, seed=0).verdict == verdict


def test_the_error_level_is_the_rate_of_false_alarms():
    results = [
        parabola().simulate(bandwidth=0.5, rows=10, repeats=300, seed=s, error_level=0.1) for s in range(300)
    ]
    assert 0.04 < np.mean([result.verdict == "unknown" for result in results]) < 0.16


@pytest.mark.parametrize("logging", ["uniform", "normal"])
def test_experiment_one(logging):
    study = op.ExperimentOne(logging)
    for beta in (0, 0.6, 1.25):
        assert study.value(beta) == pytest.approx(quad(lambda x, b=beta: 2 * abs(x - b * x) ** 1.5, 0, 1)[0])
        estimate = op.self_normalized(study.sample(200_000, beta=beta), 0.03)
        assert estimate.value == pytest.approx(study.value(beta), abs=0.006 + 4 * estimate.standard_error)
    options = {"goal": "minimize", "estimator": "self_normalized", "intercept": False, "clip": 0.1}
    slopes = [op.optimize_linear(study.sample(300, seed), **options).coefficients[0] for seed in range(5)]
    assert slopes == pytest.approx([1] * 5, abs=0.15)


@pytest.mark.parametrize("estimator", ["doubly_robust", "self_normalized", "direct"])
def test_learned_doses_beat_the_usual_ones_and_are_evaluated_well(estimator):
    study = op.DosingStudy()
    policy = op.optimize_linear(study.sample(1500), goal="minimize", estimator=estimator, restarts=2)
    assert study.value(policy) < 0.25 * study.value(study.usual_dose)
    fresh = study.sample(50_000, seed=1)
    found = op.evaluate(fresh.with_target(policy(fresh.covariates)), 1)
    assert found.doubly_robust.value == pytest.approx(
        study.value(policy), abs=4 * found.doubly_robust.standard_error
    )
    assert found.overlap.mean_weight == pytest.approx(1, abs=0.06)


def test_maximizing_in_awkward_units_with_a_repeated_covariate():
    rng = np.random.default_rng(0)
    x, t = rng.uniform(1000, 1001, 3000), rng.uniform(0, 500, 3000)
    reward = -(((t - 100 - 300 * (x - 1000)) / 100) ** 2)
    log = op.Log(t, reward, 1 / 500, covariates=np.column_stack([x, x]), bounds=(0, 500))
    policy = op.optimize_linear(log, goal="maximize", estimator="self_normalized")
    assert policy([[1000, 1000], [1001, 1001], [2000, 2000]]) == pytest.approx([100, 400, 500], abs=15)


def test_a_policy_gains_nothing_by_sending_costly_patients_outside_the_data():
    rng = np.random.default_rng(0)
    costly, t = rng.integers(2, size=4000), rng.random(4000)
    log = op.Log(t, 10 * costly + (t - 0.5) ** 2, 1, covariates=costly)
    doses = op.optimize_linear(log, 0.1, goal="minimize", estimator="self_normalized")([0, 1])
    assert all(0 <= dose <= 1 for dose in doses)


@pytest.mark.parametrize(
    "options", [{"goal": "best"}, {"kernel": "box"}, {"caution": -1}, {"estimator": "x"}]
)
def test_bad_search_options_are_refused(options):
    with pytest.raises(InputError):
        op.optimize_linear(op.ExperimentOne().sample(50), **({"goal": "minimize"} | options))
