from pathlib import Path

import numpy as np
import pytest

from tests.offpolicy.helpers import FOUR_ROWS
from verify import offpolicy as op


def write(columns, separator=","):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path("log.csv").write_text("\n".join(separator.join(map(str, row)) for row in rows))


def test_json_and_text(cli):
    write(FOUR_ROWS)
    run = cli("offpolicy", "log.csv", "--bandwidth", "1/2", "--json")
    assert (run.status, run.json["doubly_robust"], run.json["overlap"]["rows_in_window"]) == (0, None, 3)
    assert run.json["ipw"] == pytest.approx(5.859375)
    assert np.mean(run.json["intervals"]["ipw"]) == pytest.approx(5.859375)
    assert "verdict" not in run.json
    assert "5.85938" in cli("offpolicy", "log.csv", "--bandwidth", "0.5").out


def test_other_column_names_and_options(cli):
    write(
        dict(zip(["Dose (mg)", "INR", "p", "New dose"], FOUR_ROWS.values(), strict=True)) | {"id": "abcd"},
        ";",
    )
    names = ["--treatment", "dose mg", "--outcome", "inr", "--propensity", "p", "--target", "new_dose"]
    options = ["--kernel", "Gaussian", "--bandwidth", "0.5", "--low", "-0.3", "--clip", "0.4", "--bins", "2"]
    found = cli("offpolicy", "log.csv", *names, *options, "--json").json
    log = op.Log(**FOUR_ROWS, bounds=(-0.3, None))
    assert found["ipw"] == op.ipw(log, 0.5, "gaussian", clip=0.4).value
    assert found["binned_ipw"] == op.discrete_ipw(log, bins=2, clip=0.4).value
    assert "Columns not used: 'id'." in found["notes"]


def test_predictions_give_a_doubly_robust_estimate(cli):
    write(FOUR_ROWS | {"Prediction": [1, 1, 1, 1], "Target prediction": [2, 2, 2, 6]})
    found = cli("offpolicy", "log.csv", "--bandwidth", "0.5", "--json").json
    assert (found["doubly_robust"], found["direct"]) == pytest.approx((6.84375, 3))


def test_a_lone_prediction_column_is_left_unused(cli):
    write(FOUR_ROWS | {"prediction": "abcd"})
    assert "Columns not used: 'prediction'." in cli("offpolicy", "log.csv").out


@pytest.mark.parametrize(("column", "options"), [("x1", []), ("age", ["--covariates", "Age"])])
def test_covariates_give_one_too(cli, column, options):
    log = op.ExperimentOne().sample(3000, beta=0.2)
    write({name: getattr(log, name) for name in FOUR_ROWS} | {column: log.covariates[:, 0]})
    found = cli("offpolicy", "log.csv", *options, "--json").json
    assert found["doubly_robust"] == pytest.approx(0.8 * 0.8**1.5, abs=0.04)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"propensity": [1, 0, 1, 1]}, [], "log.csv: line 3: the propensity is 0"),
        ({"outcome": [1, 2, "", 4]}, [], "log.csv: line 4, column 'outcome'"),
        ({"target": [9] * 4}, ["--bandwidth", "1"], "window is empty"),
        ({}, ["--bandwidth", "wide"], "bandwidth"),
        ({}, ["--outcome", "inr"], "'inr'"),
        ({}, ["--covariates", "age"], "'age'"),
        ({}, ["--covariates", "outcome"], "cannot be a covariate"),
        ({}, ["--high", "2"], "line 4: the treatment"),
        ({}, ["--discrete", "--bandwidth", "1"], "no bandwidth"),
    ],
)
def test_refusals(cli, change, options, message):
    write(FOUR_ROWS | change)
    run = cli("offpolicy", "log.csv", *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ((), True),
        (("--target", "other"), False),
        (("--outcome", "other"), False),
        (("--covariates", "x"), False),
    ],
)
def test_predictions_serve_only_the_question_that_they_were_made_for(cli, options, used):
    write(
        FOUR_ROWS | {"prediction": [70] * 4, "target_prediction": [80] * 4, "other": [1] * 4, "x": range(4)}
    )
    found = cli("offpolicy", "log.csv", "--bandwidth", "1", "--json", *options).json
    notes = " ".join(found["notes"])
    assert (found["direct"] == 80, "Predictions:" in notes, "Covariates:" not in notes) == (used,) * 3


def test_a_missing_column_is_not_taken_for_one_in_use(cli):
    write(FOUR_ROWS)
    run = cli("offpolicy", "log.csv", "--bandwidth", "1", "--target", "treatment*")
    assert run.status == 2 and "both match" in run.err
