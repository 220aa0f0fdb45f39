"""MPS files, and the command."""

import gzip
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import highspy
import numpy as np
import pytest

from verify import LP, InputError

FIXED = """\
* A comment
NAME          BLEND
ROWS
 N  COST
 G  MIN MIX
 L  CAP
COLUMNS
    X ONE     COST                .1   MIN MIX             3.
    X ONE     CAP                 1.
    Y         COST                1.   MIN MIX             1.
RHS
              MIN MIX             4.   CAP                 1.
ENDATA
"""
FREE = FIXED.replace("MIN MIX", "MIN_MIX").replace("X ONE", "X_ONE")


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def load(source, **options):
    Path("p.mps").write_text(source)
    return LP.load("p.mps", **options)


def one_variable(row="G", right=" rhs r -100", extra=""):
    return f"NAME\nROWS\n N obj\n {row} r\nCOLUMNS\n x obj 1 r 1\nRHS\n{right}\n{extra}\nENDATA\n"


def span(source):
    return tuple(load(source, maximize=maximize).solve().value for maximize in (False, True))


@pytest.mark.parametrize(
    "source",
    [
        FIXED,
        FIXED.replace("\n", "\r\n"),
        FREE.lower(),
        "\n".join("\t".join(line.split()) for line in FREE.splitlines()),
        FREE.replace("4.", "0.4D+01"),
    ],
)
def test_fixed_and_free_layouts(source):
    result = load(source).solve()
    assert result.value == Fraction(11, 10)
    assert list(result.dual.values()) == [1, Fraction(-29, 10)]


@pytest.mark.parametrize(
    ("row", "width", "expected"),
    [
        ("G", 2, (5, 7)),
        ("G", -2, (5, 7)),
        ("L", 2, (3, 5)),
        ("E", 2, (5, 7)),
        ("E", -2, (3, 5)),
        ("E", 0, (5, 5)),
    ],
)
def test_ranges(row, width, expected):
    assert span(one_variable(row, " rhs r 5", f"RANGES\n rng r {width}")) == expected


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        (["UP b x 4"], (0, 4)),
        (["UP x 4", "LO x -1"], (-1, 4)),
        (["FX b x 2.5"], (2.5, 2.5)),
        (["FR b x"], (-100, None)),
        (["MI b x"], (-100, None)),
        (["MI x 0", "UP x -3"], (-100, -3)),
        (["PL b x"], (0, None)),
        (["LO b x -Inf", "UP b x 1e30"], (-100, None)),
    ],
)
def test_bounds(bounds, expected):
    assert span(one_variable(extra="\n ".join(["BOUNDS", *bounds]))) == expected


@pytest.mark.parametrize("sense", ["OBJSENSE\n    MAX", "OBJSENSE MAXIMIZE", "OBJSENSE\nMAX"])
def test_the_direction_and_the_constant(sense):
    source = one_variable("L", " rhs r 0.30000000000000000001 obj -2").replace("ROWS", f"{sense}\nROWS")
    assert load(source).solve().value == Fraction("2.30000000000000000001")


def test_the_objective_is_the_first_free_row_unless_one_is_named():
    source = one_variable("N", " rhs r 5")
    assert load(source).solve().value == 0
    assert load(source.replace("ROWS", "OBJNAME r\nROWS")).solve().value == -5


@pytest.mark.parametrize("seed", range(5))
def test_what_highs_writes_has_its_optimum(seed):
    rng, highs = np.random.default_rng(seed), highspy.Highs()
    highs.setOptionValue("output_flag", False)
    ends = [(0, np.inf), (-np.inf, 3), (-np.inf, np.inf), (-2, 5), (0, 0), (-4, 0)]
    for j in rng.permutation(6):
        highs.addCol(rng.normal(), *ends[j], 0, [], [])
    for low, high in [(-1, 2)] * 6 + [(0, 0), (-np.inf, 1), (-1, np.inf)]:
        highs.addRow(low, high, 6, np.arange(6), rng.normal(size=6))
    highs.changeObjectiveOffset(rng.normal())
    highs.changeObjectiveSense([highspy.ObjSense.kMinimize, highspy.ObjSense.kMaximize][seed % 2])
    highs.writeModel("p.mps")
    highs.run()
    result = LP.load("p.mps").check(highs.getSolution().col_value, value=highs.getObjectiveValue())
    assert result.verdict == "certified"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FREE.replace("COLUMNS\n", "COLUMNS\n M 'MARKER' 'INTORG'\n"), "line 8: .*integer variables"),
        (one_variable(extra="BOUNDS\n BV b x"), "integer variables"),
        (one_variable(extra="BOUNDS\n SC b x 1"), "semi-continuous"),
        (one_variable(extra="QUADOBJ\n x x 1"), "quadratic"),
        (one_variable(extra="QCMATRIX r\n x x 1"), "quadratic"),
        (one_variable(extra="BOUNDS\n UP b x -1"), "negative upper bound"),
        (one_variable(extra="BOUNDS\n UP b x 1\n UP b x 2"), "two upper bounds"),
        (one_variable(extra="BOUNDS\n UP b y 1"), "no column"),
        (one_variable(extra=" other r 1"), "keep only one"),
        (one_variable(extra=" rhs r 1"), "two entries"),
        (one_variable(right=" rhs q 1"), "'q' is not declared"),
        (one_variable(right=" rhs r 1,5"), "line 8: .*number"),
        (one_variable(row="X"), "N, E, L or G"),
        ("*SENSE:Maximize\n" + FREE, "--maximize"),
        (FREE + "NAME BLEND\nQUADOBJ\n Y Y 1\nENDATA\n", "quadratic"),
        (FREE + "OBJSENSE\n MAX\n", "OBJSENSE follows ENDATA"),
        (FIXED.replace("ENDATA", ""), "cut short"),
        (FREE.replace("ENDATA", ""), "cut short"),
        ("Minimize\n obj: x\nEnd\n", "no section of an MPS file"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_remarks_are_skipped_but_a_row_may_begin_with_a_dollar():
    source = (
        FREE.replace("RHS", " Z COST 0 $ empty column\nRHS").replace("CAP", "$CAP") + "Name of the author\n"
    )
    load(source)
    assert LP.load("p.mps").solve().x == {"X_ONE": 1, "Y": 1, "Z": 0}


def test_a_file_written_from_float_probabilities_is_not_taken_as_exact(cli):
    rng, highs = np.random.default_rng(1), highspy.Highs()
    P, rewards = rng.dirichlet(np.ones(4), (2, 4)), rng.random(8)
    highs.setOptionValue("output_flag", False)
    for reward in rewards:
        highs.addCol(-reward, 0, np.inf, 0, [], [])
    for row in np.hstack([np.eye(4) - p.T for p in P]):
        highs.addRow(0, 0, 8, np.arange(8), row)
    highs.addRow(1, 1, 8, np.arange(8), np.ones(8))
    highs.writeModel("p.mps")
    highs.run()
    best = highs.getObjectiveValue()
    assert cli("lp", "p.mps", "--json").json["verdict"] == "unknown"
    moved, given = (cli("lp", "p.mps", flag, "--json").json for flag in ("--reconcile", "--no-reconcile"))
    assert float(Fraction(moved["value"])) == pytest.approx(best) != float(Fraction(given["value"]))
    assert cli("lp", "p.mps", f"--value={best}").status == 0


def test_the_command_solves_judges_and_replays_with_no_solver(cli):
    Path("p.mps.gz").write_bytes(gzip.compress(FREE.encode()))
    solved = cli("lp", "p.mps.gz", "--json", "--certificate", "c.json")
    assert (solved.status, solved.json["value"], solved.json["x"]) == (0, "11/10", {"X_ONE": "1", "Y": "1"})
    answers = {
        "printed.json": (json.dumps(solved.json), 0),
        "named.csv": ("name,value\nY,4\nX_ONE,0\n", 1),
        "across.csv": ("Y,X_ONE\n1,1\n", 0),
        "plain.csv": ("1\n0.5\n", 1),
        "short.json": ('{"Y": 1}', 2),
    }
    for name, (content, status) in answers.items():
        Path(name).write_text(content)
        assert cli("lp", "p.mps.gz", "--solution", name).status == status, name
    assert cli("lp", "p.mps.gz", "--solution", "named.csv", "--json").json["error"] == "29/10"
    assert [cli("lp", "p.mps.gz", "--value", value).status for value in ("1.1", "1.2")] == [0, 1]
    assert cli("lp", "p.mps.gz", "--maximize", "--json").json["bounded"] is False
    script = (
        "import sys, verify; print(verify.replay('c.json').value, {'highspy', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "11/10 set()\n"
