"""`verify reduce`, and DIMACS as people save it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from verify import InputError
from verify.reductions import Formula, read_dimacs

SCRIPT = """
from verify.reductions import *
def instance(formula):
    print("working")
    return formula
right = Reduction(THREE_SAT, SAT, instance, lambda f, a: a, lambda f, a: a)
wrong = Reduction(THREE_SAT, SAT, instance, lambda f, a: a, lambda f, a: {})
"""


@pytest.mark.parametrize(
    "content",
    [
        b"p cnf 3 2\n1 -2 0\n3 0\n",
        b"\xef\xbb\xbfc caf\xc3\xa9\r\nP CNF 3 2\r\n\r\n1\t-2 0 +3 0",
        b"c a\np  cnf 3  2 \n 1\nc between\n-2\n0\n3 0\n%\n0\n\n",
        b"Pigeons, 2 of 3\n-------\n% by hand\np cnf 3 2 c sizes\n1 -2 0 c first 0\n3 0 # last\n",
        "p cnf 3 2\r1 -2 0\r3 0\r".encode("utf-16"),
    ],
)
def test_layout_does_not_change_the_formula(tmp_path, content):
    (tmp_path / "f.cnf").write_bytes(content)
    assert read_dimacs(tmp_path / "f.cnf") == Formula(3, ((1, -2), (3,)))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("c nothing else\n", "expected the header"),
        ("1 2 0\n", "line 1: expected the header"),
        ("1 2 0\np cnf 2 1\n1 0\n", "line 1: expected the header"),
        ("p wcnf 1 1\n1 1 0\n", "expected the header"),
        ("p cnf 2 1\n1 2 0\n0\n", "line 3: more clauses than the 1"),
        ("p cnf 2 2\n1 2 0\n", "declares 2 clauses, but the file has 1"),
        ("p cnf 2 1\n1 2\n", "line 2: the last clause does not end with 0"),
        ("p cnf 2 1\n1 3 0\n", "line 2: variable 3, but the header declares 2"),
        ("p cnf 2 1\n1 1.5 0\n", "line 2: '1.5' is not a literal"),
        ("p cnf 2 1\n1 -0\n", "'-0' is not a literal"),
        ("p cnf 2 1\np cnf 2 1\n1 0\n", "line 2: a second header"),
        ("p cnf 99999999999 1\n1 0\n", "limit"),
        ("p cnf 1 " + "9" * 5000, "limit"),
    ],
)
def test_a_bad_file_is_named_with_the_place(tmp_path, content, words):
    (tmp_path / "f.cnf").write_text(content)
    with pytest.raises(InputError, match=f"f.cnf: .*{words}"):
        read_dimacs(tmp_path / "f.cnf")


@pytest.mark.parametrize(
    ("clauses", "options", "status", "answers"),
    [
        ("2\n1 0 -1 1 1 0", [], 0, (True, True)),
        ("2\n-1 0 1 -1 0", ["--policies", "reward-aware"], 0, (True, True)),
        ("2\n-1 0 1 -1 0", ["--reduction", "exercise-7"], 1, (True, True)),
        ("0", [], 0, (True, True)),
        ("1\n0", [], 0, (False, False)),
        ("2\n1 0 -1 0", [], 0, (False, False)),
        ("2\n1 0 -1 0", ["--randomized"], 0, (False, False)),
        ("2\n1 0 -1 0", ["--policies", "reward-aware"], 1, (False, True)),
        ("2\n1 0 -1 0", ["--policies", "history"], 1, (False, True)),
    ],
)
def test_one_formula_and_its_replay(cli, clauses, options, status, answers):
    Path("f.cnf").write_text(f"p cnf 1 {clauses}\n")
    run = cli("reduce", "f.cnf", *options, "--json", "--certificate", "c.json")
    assert (run.status, (run.json["satisfiable"], run.json["zero_variance"])) == (status, answers)
    again = cli("replay", "c.json", "--json")
    assert (again.status, {**again.json, "notes": []}) == (status, {**run.json, "notes": []})


def test_replay_loads_no_solver(cli):
    cli("reduce", "--random", 12, "--variables", 4, "--ratio", 6, "--certificate", "c.json")
    code = "import sys, verify; print(verify.replay('c.json').verdict, 'pysolvers' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["certified", "False"]


def test_a_users_file_may_print(cli):
    Path("mine.py").write_text(SCRIPT)
    sweep = ["--random", 12, "--variables", 4, "--ratio", 6, "--json"]
    assert cli("reduce", "--reduction", "mine.py:right", *sweep).json["verdict"] == "certified"
    assert cli("reduce", "--reduction", "mine.py:wrong", *sweep).json["broken_duty"] == "backward_witness"


def test_a_policy_is_shown_by_the_names_of_its_states_and_actions(cli):
    Path("f.cnf").write_text("p cnf 1 2\n1 0 -1 0\n")
    shown = cli("reduce", "f.cnf", "--policies", "reward-aware").out
    # Action a pays 1 and b pays -1, so each must cancel what came before.
    assert "b in y1 at time 2 having earned 1" in shown and "a in y1 at time 2 having earned -1" in shown


def test_a_json_instance_goes_through_a_composition(cli):
    Path("sum.json").write_text(json.dumps({"numbers": [3, 5, 9], "target": 12}))
    chain = ["--reduction", "subset-sum-to-partition", "--reduction", "partition-to-zero-variance"]
    answer = cli("reduce", "sum.json", *chain, "--policies", "reward-aware", "--json").json
    assert (answer["verdict"], answer["solvable"], answer["zero_variance"]) == ("certified", True, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.cnf", "missing.cnf: No such file"),
        ("f.cnf --random 3", "does not go with"),
        ("--variables 5", "--random N --variables V"),
        ("--random 0 --variables 5", "at least 1"),
        ("--random 5 --variables 2", "at least 3"),
        ("--random 5 --variables 5 --ratio 0", "positive"),
        ("--random 1e9 --variables 20", "limit"),
        ("--random 1e9", "limit"),
        ("--policies clever", "markov, reward-aware, history"),
        ("--workers 0", "workers"),
        ("--reduction sat-to-3sat --policies markov", "zero-variance target"),
        ("--reduction sat-to-3st", "sat-to-3sat"),
        ("--reduction mine.py", "the file has right, wrong"),
        ("--reduction mine.py:other", "nothing is named other"),
        ("--reduction mine.py:instance", "not a Reduction"),
        ("--reduction broken.py:r", "broken.py:2: NameError"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, words):
    Path("mine.py").write_text(SCRIPT)
    Path("broken.py").write_text("\nundefined\n")
    run = cli("reduce", *arguments.split())
    assert run.status == 2
    assert words in run.err


def test_the_list_has_the_exercises(cli):
    assert {"name": "exercise-6", "source": "SAT", "target": "3-SAT"} in cli(
        "reduce", "--list", "--json"
    ).json["reductions"]


@pytest.mark.parametrize(
    "edges",
    ["p edge 3 2\ne 1 2\ne 2 3\n", "A path\nc by hand\nP COL 3 2\r\nE 1 2\ne 2 1\n\ne\t2 3 c last\ne 3 2"],
)
@pytest.mark.parametrize(("k", "answer"), [(2, True), (3, False)])
def test_a_dimacs_graph(cli, edges, k, answer):
    Path("g.col").write_text(edges)
    run = cli("reduce", "g.col", "--k", k, "--reduction", "independent-set-to-vertex-cover", "--json")
    assert (run.status, run.json["source_solvable"]) == (0, answer)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("p edge 2 1\ne 1 2", [], "give --k"),
        ("p edge 3 2\ne 1 2", ["--k", 1], "declares 2 edges, but the file has 1"),
        ("p edge 2 1\ne 0 1", ["--k", 1], "line 2: expected 'e U V', from 1 to 2"),
        ("p edge 2 1\nn 1 5\ne 1 2", ["--k", 1], "line 2: expected 'e U V'"),
        ("p edge 9999999 1\ne 1 2", ["--k", 1], "limit"),
        ("[[1, 2], [[1, 2]], 1]", ["--k", 2], "this is none"),
    ],
)
def test_a_bad_graph_is_refused(cli, content, options, words):
    Path("g.col").write_text(content)
    run = cli("reduce", "g.col", *options, "--reduction", "independent-set-to-vertex-cover")
    assert run.status == 2 and words in run.err
