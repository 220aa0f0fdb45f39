import math

import numpy as np
import pytest
from scipy.integrate import quad

from tests.offpolicy.helpers import FOUR_ROWS, SHAPES, parabola
from verify import InputError, LimitError
from verify import offpolicy as op


def four_rows(**changes):
    return op.Log(**(FOUR_ROWS | changes))


def test_four_rows_worked_by_hand():
    # The weights are 3, 4.5, 0 and 0.5625.
    found = op.evaluate(four_rows(prediction=[1, 1, 1, 1], target_prediction=[2, 2, 2, 6]), 0.5)
    assert found.ipw.value == pytest.approx(23.4375 / 4)
    assert found.ipw.standard_error == pytest.approx(np.std([6, 18, 0, -0.5625], ddof=1) / 2)
    assert found.self_normalized.value == pytest.approx(23.4375 / 8.0625)
    assert found.doubly_robust.value == pytest.approx(3 + (3 + 13.5 - 1.125) / 4)
    assert found.direct.value == 3
    assert found.effective_sample_size == pytest.approx(8.0625**2 / (9 + 20.25 + 0.5625**2))
    assert (found.overlap.rows_in_window, found.overlap.smallest_propensity_in_window) == (3, 0.25)


@pytest.mark.parametrize("name", SHAPES)
def test_weights_and_constants_follow_the_definitions(name):
    shape, kernel = SHAPES[name], op.KERNELS[name]
    expected = [
        shape((tau - t) / 0.7)
        / max(q, 0.4)
        / quad(lambda s, c=tau: shape((c - s) / 0.7), -0.3, 3, points=[tau, tau + 0.7, abs(tau - 0.7)])[0]
        for t, _, q, tau in zip(*FOUR_ROWS.values(), strict=True)
    ]
    assert op.weights(four_rows(bounds=(-0.3, 3)), 0.7, name, clip=0.4) == pytest.approx(expected)
    assert kernel.second_moment == pytest.approx(
        quad(lambda u: u * u * shape(u), -9, 9, points=[-1, 0, 1])[0]
    )
    assert kernel.roughness == pytest.approx(quad(lambda u: shape(u) ** 2, -9, 9, points=[-1, 0, 1])[0])


def test_a_row_exactly_one_bandwidth_away_is_on_the_edge():
    log = op.Log([1.3, 0.7], [1, 3], 1, 1)
    assert op.self_normalized(log, 0.3, "box").value == 2
    for name in ("epanechnikov", "triangular", "cosine"):
        with pytest.raises(InputError, match="window is empty"):
            op.ipw(log, 0.3, name)


def test_discrete_and_binned_baselines():
    log = op.Log([0, 1, 1, 2], [5, 2, 3, 7], [0.5, 0.25, 0.5, 0.1], [1, 1, 1, 0])
    assert op.discrete_ipw(log).value == (8 + 6) / 4
    assert op.evaluate(log, discrete=True).self_normalized.value == pytest.approx(14 / 6)
    binned = op.discrete_ipw(parabola().sample(100_000, boundary=True), bins=3)
    assert binned.value == pytest.approx(1 + 1 / 27, abs=4 * binned.standard_error)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: four_rows(propensity=[1, 1, 0, 1]), "row 2: the propensity is 0"),
        (lambda: four_rows(outcome=[1, 2]), "shape"),
        (lambda: four_rows(outcome=np.ones((4, 1))), "shape"),
        (lambda: four_rows(outcome=[1, math.nan, 1, 1]), r"outcome\[1\]"),
        (lambda: four_rows(bounds=(0, None)), "row 1: the treatment"),
        (lambda: four_rows(target=4, bounds=(-1, 3)), "the target"),
        (lambda: four_rows(bounds=(3, 1)), "below"),
        (lambda: four_rows(prediction=1), "needs target_prediction"),
        (lambda: op.Log([], [], []), "nonempty"),
        (lambda: op.ipw(four_rows(target=None), 1), "with_target"),
        (lambda: op.ipw(four_rows(), 0), "bandwidth"),
        (lambda: op.ipw(four_rows(), 1, "tricube"), "unknown kernel"),
        (lambda: op.ipw(four_rows(), 1, clip=-1), "clip"),
        (lambda: op.ipw(four_rows(target=10), 1, "gaussian"), "bandwidth above 1.75"),
        (lambda: op.evaluate(four_rows(target=10)), "any sensible bandwidth"),
        (lambda: op.evaluate(four_rows(covariates=np.ones((4, 101))), 1), "limit"),
        (lambda: op.doubly_robust(four_rows(), 1), "covariates"),
        (lambda: op.discrete_ipw(four_rows()), "above 1"),
        (lambda: op.discrete_ipw(four_rows(propensity=1, target=7)), "no treatment equals"),
        (lambda: op.evaluate(four_rows(), 1, level=95), "level"),
        (lambda: op.evaluate(op.Log([1, 2], 1, 1, [1, 2])), "discrete"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("change", [{"propensity": 1e-320}, {"outcome": [1e308, -1e308, 0, 0]}])
def test_overflow_is_refused(change):
    with pytest.raises(LimitError, match="limit"):
        op.evaluate(four_rows(**change), 0.5)


def test_a_log_is_not_changed_through_the_callers_arrays():
    outcome = np.ones(4)
    log = four_rows(outcome=outcome)
    outcome[:] = 9
    assert op.self_normalized(log, 1).value == 1


def test_another_target_drops_the_old_targets_predictions():
    assert op.evaluate(four_rows(prediction=1, target_prediction=2).with_target(0), 1).doubly_robust is None


def test_one_row_in_the_window_gives_no_interval_for_the_ratio():
    assert op.self_normalized(four_rows(), 0.01).interval() is None


def test_intervals_cover_the_exact_mean():
    model = parabola()
    found = [op.evaluate(model.sample(400, seed), 0.5) for seed in range(600)]
    for name in ("ipw", "self_normalized"):
        intervals = np.array([x.estimates[name].interval() for x in found])
        assert np.mean((intervals[:, 0] < 1.05) & (intervals[:, 1] > 1.05)) == pytest.approx(0.95, abs=0.03)


def test_default_intervals_cover_the_true_value():
    model = parabola()
    intervals = np.array(
        [op.evaluate(model.sample(1000, seed)).self_normalized.interval() for seed in range(500)]
    )
    assert np.mean((intervals[:, 0] < 1) & (intervals[:, 1] > 1)) > 0.92


def cubic_log(rows, order=slice(None)):
    rng = np.random.default_rng(1)
    x, t = rng.normal(50, 10, (rows, 2)), rng.uniform(0, 1, rows)
    y = x[:, 0] * t - 0.01 * x[:, 0] * x[:, 1] + 9 * t**3
    truth = np.mean(x[:, 0] / 2 - 0.01 * x[:, 0] * x[:, 1] + 9 / 8)
    return op.Log(t[order], y[order], 1, 0.5, covariates=np.column_stack([x, x[:, 0], 0 * t])[order]), truth


def test_a_right_outcome_model_removes_the_error():
    log, truth = cubic_log(500)
    assert (op.direct(log).value, op.doubly_robust(log, 0.4).value) == pytest.approx((truth, truth), abs=1e-4)


def test_the_fitted_estimate_ignores_the_order_of_rows():
    forward, backward = (op.doubly_robust(cubic_log(12, slice(None, None, s))[0], 0.4) for s in (1, -1))
    assert forward.value == pytest.approx(backward.value)


def test_a_prediction_never_sees_its_own_outcome():
    rng = np.random.default_rng(0)
    log = op.Log(rng.random(60), rng.normal(size=60), 1, 0.5, covariates=rng.normal(size=(60, 8)))
    assert np.std(log.outcome - log.predictions()[0]) > 0.9 * np.std(log.outcome)


@pytest.mark.parametrize("rows", [1_000, 32_000])
@pytest.mark.parametrize(("normalized", "second_moment"), [(True, 1), (False, 2)])
def test_the_plug_in_bandwidth_is_near_the_best(rows, normalized, second_moment):
    best = (0.6 * 2 * second_moment / (4 * 0.2**2 * rows)) ** 0.2
    found = [op.plug_in_bandwidth(parabola().sample(rows, seed), normalized=normalized) for seed in range(9)]
    assert np.median(found) == pytest.approx(best, rel=0.12)


def test_the_plug_in_bandwidth_follows_the_units_and_survives_no_curvature():
    log = parabola().sample(2000)
    rescaled = op.Log(1000 * log.treatment + 7, 5 * log.outcome - 3, log.propensity / 1000, 7)
    assert op.plug_in_bandwidth(rescaled) == pytest.approx(1000 * op.plug_in_bandwidth(log))
    assert 0.1 < op.plug_in_bandwidth(op.Log(log.treatment, 1, 0.5, 0)) < 1


def test_notes_flag_poor_overlap_and_stay_quiet_otherwise():
    log = parabola().sample(5000)
    assert op.evaluate(log, 0.3).notes == ()
    notes = " ".join(op.evaluate(log.with_target(1), 0.3).notes)
    assert "edge" in notes
    assert "weights average 0.4" in notes
    assert op.evaluate(parabola().sample(5000, boundary=True).with_target(1), 0.3).notes == ()
    assert "discrete" in op.evaluate(op.Log(log.treatment > 0, 1, 0.5, 1), 0.3).notes[0]


def test_pandas_columns_must_share_an_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(FOUR_ROWS)[::-1]
    log = op.Log(**frame)
    assert op.ipw(log, 0.5).value == pytest.approx(23.4375 / 4)
    with pytest.raises(InputError, match="outcome has another index"):
        op.Log(**(dict(frame) | {"outcome": frame.outcome.sort_index()}))
    with pytest.raises(InputError, match="target has another index"):
        log.with_target(frame.target.sort_index())


def test_rounding_moves_no_dose_off_its_target_or_out_of_its_bin():
    assert op.discrete_ipw(op.Log([0.1 + 0.2, 0.4], [3, 5], 0.5, 0.3)).value == 3
    log = op.Log([0.25, 0.3], [3, 5], 1, 0.35, bounds=(0, 1))
    assert op.discrete_ipw(log, bins=10).value == pytest.approx(5 / 0.1 / 2)


def test_a_target_far_from_every_bin_has_none():
    log = op.Log([0, 0, 2, 2], [1, 10, 100, 1000], 1, [-0.1, -9, 2.1, 9])
    assert op.discrete_ipw(log, bins=2).value == 101 / 4


def test_discrete_treatments_take_no_kernel():
    with pytest.raises(InputError, match="no kernel"):
        op.evaluate(four_rows(propensity=0.5), kernel="gaussian", discrete=True)


def test_a_numpy_polynomial_keeps_its_meaning():
    square = np.poly1d([1, 0, 0])
    assert op.Piecewise([0, 4], [square])([3]) == square(3)
