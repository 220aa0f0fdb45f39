"""Submissions as students write them, through `verify grade` and `verify reduce`."""

import json
from pathlib import Path

import pytest

from verify.reductions import INDEPENDENT_SET, VERTEX_COVER, Graph, Reduction
from verify.reductions.wire import Wire

COURSE = """
from typing import NamedTuple
from verify.reductions import Problem, exactly

class Shelf(NamedTuple):
    books: list

class Two(Problem):
    name = "two"
    def read(self, data): return [int(x) for x in data]
    def choices(self, items): return items
    def constraints(self, items): return [exactly(2, items)]
    def small(self): return [list(range(n)) for n in range(4)]
    def planted(self, rng, n): return [(list(range(n)), {0, n - 1})]

class Books(Problem):
    name = "books"
    def read(self, shelf):
        if not isinstance(shelf, Shelf): raise ValueError("no shelf")
        return shelf
    def choices(self, shelf): return shelf.books
    def constraints(self, shelf): return [exactly(2, shelf.books)]
    def small(self): return [Shelf(list(range(n))) for n in range(4)]
"""
BARE = "from shelves import *\ndef instance(items): return Shelf(items)\n"
RIGHT = BARE + "def forward(items, chosen): return {chosen.pop(), chosen.pop()}\nbackward = forward\n"
ENDS = ("--source", "shelves.py:Two", "--target", "shelves.py:Books")


@pytest.fixture
def graded(cli):
    Path("shelves.py").write_text(COURSE)

    def graded(files, *options):
        for name, code in files.items():
            Path("class", name).parent.mkdir(parents=True, exist_ok=True)
            Path("class", name).write_text(code)
        run = cli("grade", "class", *ENDS, "--workers", 1, "--json", *options)
        return {row["submission"]: row for row in run.json["submissions"]}

    return graded


def test_grade_and_reduce_agree(graded, cli):
    subsets = "    for _ in range(2 ** len(items)): pass\n    return Shelf"
    files = {
        "right.py": RIGHT,
        "digits.py": RIGHT.replace("Shelf(items)", "Shelf([x % 10 for x in items])"),
        "slow.py": RIGHT.replace(" return Shelf", "\n" + subsets),
        "turned.py": RIGHT.replace("Shelf(items)", "[book for book in items[0]]"),
    }
    rows = graded(files)
    assert [rows[name]["outcome"] for name in files] == ["pass", "fail", "suspect", "fail"]
    assert [name for name in files if "wrong direction" in rows[name]["detail"]] == ["turned.py"]
    assert "Traceback" not in (run := cli("reduce", "class/turned.py", *ENDS)).err
    assert "wrong direction, from books to two" in run.out
    for name in files:
        assert cli("reduce", f"class/{name}", *ENDS, "--json").json["verdict"] == rows[name]["verdict"]


def test_a_reduction_declared_the_other_way_round(graded):
    code = RIGHT + "import verify\nr = verify.Reduction(Books(), Two(), instance, forward, backward)"
    row = graded({"a.py": code})["a.py"]
    assert row["outcome"] == "fail" and "wrong direction" in row["detail"]


def test_answers_only_and_the_instructors_instances(graded, cli):
    Path("extra").mkdir()
    Path("extra/negative.json").write_text("[-1, 5]")
    files = {"bare.py": BARE, "signs.py": BARE.replace("Shelf(items)", "Shelf([x for x in items if x >= 0])")}
    rows = graded(files, "--answers-only", "--instances", "extra")
    assert [(row["outcome"], row["forward_witness"]) for row in rows.values()] == [("pass", ""), ("fail", "")]
    assert cli("reduce", "class/bare.py", *ENDS, "--answers-only").status == 0
    assert "forward, backward" in cli("reduce", "class/bare.py", *ENDS).err
    assert "--source and --target" in cli("reduce", "class/bare.py").err
    Path("extra/bad.json").write_text("3")
    assert "bad.json: not an instance of two" in cli("grade", "class", *ENDS, "--instances", "extra").err


def test_a_failure_stands_when_time_runs_out(graded):
    code = RIGHT.replace(" return Shelf(items)", "\n    while len(items) > 2: pass\n    return Shelf([])")
    Path("shelves.py").write_text(
        COURSE.replace(
            "return [list(range(n)) for n in range(4)]", "return [[0], [1], [0, 1], *[[2]] * 20, [0, 1, 2]]"
        )
    )
    row = graded({"a.py": code}, "--timeout", 0.5)["a.py"]
    assert (row["outcome"], row["yes_stays_yes"], row["no_stays_no"]) == ("fail", "fail", "")


@pytest.mark.parametrize("sent", [False, True])
def test_a_networkx_graph_keeps_its_edges(sent):
    networkx = pytest.importorskip("networkx")

    def instance(graph):
        network = networkx.empty_graph(graph.vertices)
        network.add_edges_from(graph.edges)
        made = network, len(network) - graph.k
        return Wire().unpack(json.loads(json.dumps(Wire().pack(made)))) if sent else made

    family = [Graph(range(3), [(0, 1), (1, 2)], k) for k in (2, 3)]
    assert Reduction(INDEPENDENT_SET, VERTEX_COVER, instance).check(family, workers=1).verdict == "certified"
    unbounded = Reduction(INDEPENDENT_SET, VERTEX_COVER, lambda graph: instance(graph)[0])
    assert "expected Graph(vertices, edges, k)" in repr(unbounded.check_one(family[0]))


def test_one_row_and_a_score_for_each_students_folder(graded):
    files = {
        "ada/hw/answer.py": "from helper import forward, backward\n" + BARE,
        "ada/hw/helper.py": "forward = backward = lambda items, chosen: chosen",
        "ada/proof.pdf": "",
        "ben/answer.py": RIGHT + "backward = lambda items, chosen: set()",
        "cy/old.py": RIGHT,
        "cy/new.py": RIGHT,
        "dee/proof.pdf": "",
    }
    rows = graded(files, "--per-student", "--points", "0,2,4,1,2.5,0")
    assert {name: row["score"] for name, row in rows.items()} == {"ada": 9.5, "ben": 7, "cy": 0, "dee": 0}
    assert "cy/new.py, cy/old.py" in rows["cy"]["detail"]


def test_gradescope_gets_text_and_replaces_no_input(graded, cli):
    code = RIGHT + "def backward(items, chosen): raise ValueError('<b>\"</b>')"
    for _ in range(2):
        graded({"answer.py": code}, "--gradescope", "class/results.json")
    saved = json.loads(Path("class/results.json").read_text())
    assert (saved["score"], saved["output_format"]) == (5, "text") and '<b>"</b>' in saved["output"]
    failed = {"name": "backward witness", "score": 0, "max_score": 1, "status": "failed"}
    assert [test for test in saved["tests"] if test["status"] != "passed"] == [failed]
    for options in (["class/answer.py"], ["shelves.py"], ["out", "--csv", "out"], ["out", "--points", "1,2"]):
        assert cli("grade", "class", *ENDS, "--gradescope", *options).status == 2
    assert (Path("class/answer.py").read_text(), Path("shelves.py").read_text()) == (code, COURSE)


def test_a_wrong_planted_witness_is_the_instructors_fault(graded, cli):
    Path("shelves.py").write_text(COURSE.replace("{0, n - 1}", "{0}"))
    run = cli("grade", ".", *ENDS)
    assert run.status == 2 and "in a planted witness for two" in run.err
