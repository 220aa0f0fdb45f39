import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

# Dantzig's canneries and markets, with a free column for the spare cases.
DANTZIG = {
    "a": [350, 600],
    "b": [325, 300, 275, 50],
    "cost": [[0.225, 0.153, 0.162, 0], [0.225, 0.162, 0.126, 0]],
}


@pytest.fixture
def transport(cli):
    Path("p.json").write_text(json.dumps(DANTZIG))
    return lambda *arguments: cli("transport", *arguments)


def test_both_objectives_are_shown(transport):
    run = transport("p.json")
    assert run.status == 0
    assert "primal objective: 6147/40" in run.out
    assert "dual objective: 6147/40" in run.out


def test_replay_loads_no_solver(transport):
    np.savez("p.npz", **DANTZIG)
    assert transport("p.npz", "--certificate", "c.json", "--json").json["value"] == "6147/40"
    script = (
        "import sys, verify; print(verify.replay('c.json').value, {'ot', 'cvxpy', 'scipy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "6147/40 set()"


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        ("0,300,0,50\n325,0,275,0\n", 0),
        ("Shipments\r\n0;300,0;0;50\r\n325;0;275;0\r\n", 0),
        ("0,0,275,50\n325,300,0,0", 1),
    ],
)
def test_a_plan_is_judged(transport, plan, status):
    Path("plan.csv").write_text(plan)
    assert transport("p.json", "--plan", "plan.csv").status == status


def test_points_and_images(transport):
    Path("x.csv").write_text("x,y\n0,0\n2,0\n")
    Path("y.csv").write_text("x,y\n1,1\n0,0\n")
    assert transport("x.csv", "y.csv", "--metric", "cityblock", "--json").json["monge_map"] == [1, 0]
    low, high = map(Fraction, transport("x.csv", "y.csv", "--metric", "euclidean", "--json").json["bounds"])
    assert low**2 < Fraction(1, 2) < high**2
    assert transport("x.csv", "y.csv", "--images", "--metric", "sqeuclidean", "--json").json["value"] == "3"


def test_named_coordinates_are_matched_by_name(transport):
    Path("x.csv").write_text("x,y\n0,5\n2,7\n")
    Path("y.csv").write_text("Y,X\n5,0\n7,2\n")
    assert transport("x.csv", "y.csv", "--metric", "cityblock", "--json").json["value"] == "0"


def test_entropic_bounds_and_plans(transport):
    Path("q.json").write_text('{"a": [0.5, 0.5], "b": [0.5, 0.5], "cost": [[0, 1], [1, 0]]}')
    low, high = map(Fraction, transport("q.json", "--entropic", "1", "--json").json["bounds"])
    assert low < -math.log(2 + 2 / math.e) < high
    np.save("plan.npy", np.array([[1, 1 / math.e], [1 / math.e, 1]]) / (2 + 2 / math.e))
    assert transport("q.json", "--entropic", "1", "--plan", "plan.npy").status == 0
    assert transport("q.json", "--entropic", "2", "--plan", "plan.npy").status == 1


def test_no_plan_exits_1(transport):
    Path("q.json").write_text('{"a": [1, 1], "b": [1, 1], "cost": [[0, Infinity], [0, "inf"]]}')
    run = transport("q.json", "--json")
    assert (run.status, run.json["feasible"], run.json["shortfall"]) == (1, False, "1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.json", "nowhere.json"),
        ("p.json --metric cityblock", "two files"),
        ("x.csv x.csv", "--metric"),
        ("x.csv x.csv --images --metric cityblock", "x.csv: image[0][1] is negative"),
        ("p.json --plan x.csv", "x.csv: the plan's shape"),
        ("p.json --entropic 0", "positive"),
        ("p.json --rtol tight", "rtol"),
        ("p.json --entropic 1 --method pot", "--method"),
    ],
)
def test_bad_input_exits_2(transport, arguments, message):
    Path("x.csv").write_text("1,-2\n3,4\n")
    run = transport(*arguments.split())
    assert run.status == 2
    assert message in run.err


def test_coordinates_are_matched_past_titles_and_units(transport):
    Path("x.csv").write_text("Run,March\nx,y\nkm,km\n0,5\n2,7\n")
    Path("y.csv").write_text("Run,March\ny,x\nkm,km\n5,0\n7,2\n")
    assert transport("x.csv", "y.csv", "--metric", "cityblock", "--json").json["value"] == "0"
    Path("y.csv").write_text("y,z\n5,0\n7,2\n")
    assert "'x' is not among them" in transport("x.csv", "y.csv", "--metric", "cityblock").err


@pytest.mark.parametrize(("header", "status"), [(",near,far", 0), (",far,near", 1), (",near,other", 2)])
def test_a_plan_is_matched_with_labeled_points(transport, header, status):
    Path("x.csv").write_text("name,x\nmill,0\nport,9\n")
    Path("y.csv").write_text("name,x\nnear,1\nfar,8\n")
    Path("plan.csv").write_text(f"{header}\nport,0,0.5\nmill,0.5,0\n")
    assert transport("x.csv", "y.csv", "--metric", "cityblock", "--plan", "plan.csv").status == status


@pytest.mark.parametrize(
    ("table", "status"), [("0,1\n3,4\n", 2), ("0\n0.5\n", 2), ("0.0,1\n3,4\n", 0), ("0\n3\n", 2)]
)
def test_a_numbered_header_is_not_taken_for_a_point(transport, table, status):
    Path("x.csv").write_text(table)
    assert transport("x.csv", "x.csv", "--metric", "cityblock").status == status


def test_a_column_of_weights_is_not_taken_for_a_coordinate(cli):
    Path("x.csv").write_text("x,Weight\n0,1\n2,3\n")
    run = cli("transport", "x.csv", "x.csv", "--metric", "cityblock")
    assert run.status == 2 and "'Weight' would be a coordinate" in run.err
