"""`verify mdp`, with JSON, npz and DRN files."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

MODEL = {"P": [[[0.5, 0.5], ["1/10", 0.9]], [[1, 0], [0.3, 0.7]]], "R": [[1, 0], [2, 3]], "discount": 0.5}
NAMES = {"states": ["low", "high"], "actions": ["wait", "work"]}
DRN = """// A retry loop
@type: MDP
@value_type: rational
@parameters

@reward_models
time cost
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0] init
\taction try [0, 2]
\t\t0 : 1/2
\t\t1 : 0.25
\t\t2 : 0.25
\taction pay [0.5, 9]
\t\t1 : 1
state 1 [0, 0] done "all good"
\taction 0 [0, 0]
\t\t1 : 1
state 2 [0, 0] done
\taction 0 [0, 0]
\t\t2 : 1
"""


def write(name, content):
    Path(name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return name


def test_solving_confirms_the_bellman_equations_and_replays(cli):
    run = cli("mdp", write("m.json", MODEL | NAMES | {"start": "high"}), "--certificate", "c.json", "--json")
    assert (run.status, run.json["values"], run.json["value"], run.json["policy"]) == (
        0,
        ["28/9", "16/3"],
        "16/3",
        [0, 1],
    )
    assert run.json["q_values"] == [["28/9", "14/9"], ["41/9", "16/3"]]
    assert "Bellman equations for v and q hold exactly" in cli("mdp", "m.json").out
    assert cli("replay", "c.json", "--json").json == run.json


def test_options_override_the_file(cli):
    write("m.json", MODEL)
    assert cli("mdp", "m.json", "--discount", "0", "--minimize", "--json").json["values"] == ["0", "2"]
    assert cli("mdp", "m.json", "--horizon", "2", "--json").json["values"] == ["2", "21/5"]
    assert cli("mdp", "m.json", "--discount", "1", "--json").json["values"] == ["inf", "inf"]
    assert cli("mdp", "m.json", "--bounds", "--json").json["exact"] is False
    assert cli("mdp", "m.json", "--under", write("p.csv", "1\n1\n"), "--json").json["values"] == [
        "0",
        "60/13",
    ]


def test_npz(cli):
    np.savez(
        "m.npz",
        P=np.full((1, 2, 2), 0.5),
        R=[1, 3],
        discount=0.5,
        minimize=True,
        states=["a", "b"],
        start="b",
    )
    assert cli("mdp", "m.npz", "--json").json["value"] == "5"


@pytest.mark.parametrize(
    ("option", "name", "content", "status"),
    [
        ("--values", "v.csv", "\ufeffvalue\r\n3.1111111\r\n\r\n5.3333333\r\n", 0),
        ("--values", "v.csv", "3,1111111;5,3333333\n", 0),
        ("--values", "v.json", {"high": "16/3", "low": "28/9"}, 0),
        ("--values", "v.json", [3.11, 5.34], 1),
        ("--q-values", "q.csv", "wait,work\n28/9,14/9\n41/9,16/3\n", 0),
        ("--policy", "p.csv", "Action\nWait\nwork\n", 0),
        ("--policy", "p.csv", "wait,work\n1,0\n0,1\n", 0),
        ("--policy", "p.json", [[0.5, 0.5], [0, 1]], 1),
        ("--policy", "p.json", [0, 5], 2),
        ("--values", "v.json", [1, 2, 3], 2),
    ],
)
def test_answers(cli, option, name, content, status):
    run = cli("mdp", write("m.json", MODEL | NAMES), option, write(name, content))
    assert run.status == status
    assert run.err.startswith(f"verify: {name}: ") == (status == 2)


@pytest.mark.parametrize(
    ("options", "value"),
    [
        (["--reach", '"all good"', "--minimize"], "1/2"),
        (["--reach", 'done & !"all good"'], "1/2"),
        (["--reach", "done", "--horizon", "2", "--minimize"], "3/4"),
        (["--until", "done", "--reward", "time"], "2"),
        (["--until", "done", "--reward", "time", "--minimize"], "3/2"),
        (["--until", "done", "--reward", "cost", "--minimize"], "4"),
        (["--until", "all good", "--reward", "cost", "--minimize"], "9"),
        (["--until", "all good", "--reward", "cost"], "inf"),
        (["--reward", "cost", "--discount", "0.5", "--minimize"], "8/3"),
    ],
)
def test_drn(cli, options, value):
    for source in (DRN, "\ufeff" + DRN.replace("\n", " \r\n\r\n").replace("\t", "  ")):
        assert cli("mdp", write("m.drn", source), *options, "--json").json["value"] == value


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@type: MDP", "@type: CTMC", "CTMC"),
        ("@type: MDP", "@type: POMDP", "POMDP"),
        ("@type: MDP", "@type: DTMC", "one action in each state"),
        ("@parameters\n", "@parameters\np q", "parametric"),
        ("1/2", "[0.4, 0.6]", "line 15: an interval model"),
        ("1/2", "1/3", "state 0, action 0 sums to 5/6"),
        ("1/2", "half", "line 15: the probability must be a finite number"),
        ("2 : 1\n", "3 : 1\n", "line 25: the target must be"),
        ("[1, 0]", "[1]", "line 13: there are 1 rewards for 2"),
        ("state 2", "state 1", "line 23: expected states 0 to 2 in order"),
        ("\n3\n", "\n3000000000000\n", "but the file has 3 states"),
        ("\n4\n", "\n5\n", "but the file has 4 choices"),
        ("@model", "", "expected a DRN header"),
        ("time cost", "fuel cost", "no reward model 'time'; the file has fuel, cost"),
        ("done", "over", "no label or state 'done'"),
    ],
)
def test_bad_drn(cli, old, new, message):
    run = cli("mdp", write("m.drn", DRN.replace(old, new)), "--until", "done", "--reward", "time")
    assert run.status == 2 and run.err.startswith("verify: m.drn: ") and message in run.err


def test_options_that_would_be_ignored_are_refused(cli):
    write("m.json", MODEL)
    for options in (["--atol", "1"], ["--reward", "time"], ["--exact", "--values", write("v.json", [1, 2])]):
        assert cli("mdp", "m.json", *options).status == 2
    assert "name the reward model" in cli("mdp", write("m.drn", DRN), "--until", "done").err


@pytest.mark.parametrize(
    ("option", "right", "wrong"),
    [
        ("--values", "state,value\nhigh,16/3\nlow,28/9\n", "state,value\nhigh,28/9\nlow,16/3\n"),
        ("--values", "My run\n\nHIGH;LOW\n16/3;28/9\n", "high,low\n28/9,16/3\n"),
        ("--values", "high,16/3\nlow,28/9\nTotal,76/9\n", "high,28/9\nlow,16/3\nTotal,76/9\n"),
        ("--values", ",0\nhigh,16/3\nlow,28/9\n", ",0\nhigh,28/9\nlow,16/3\n"),
        ("--policy", "state,action\nhigh,work\nlow,wait\n", "state,action\nhigh,wait\nlow,work\n"),
        ("--policy", ",0\n1,work\n0,wait\n", ",0\n1,wait\n0,work\n"),
        ("--policy", "high,1\nlow,0\n", "high,0\nlow,1\n"),
        ("--policy", "high,low\nwork,wait\n", "high,low\nwait,work\n"),
        ("--policy", "state,work,wait\nlow,0,1\nhigh,1,0\n", "state,work,wait\nlow,1,0\nhigh,0,1\n"),
        ("--policy", "work,wait\n0,1\n1,0\n", "work,wait\n1,0\n0,1\n"),
        (
            "--q-values",
            ",low,high\nwait,28/9,41/9\nwork,14/9,16/3",
            ",low,high\nwait,28/9,14/9\nwork,41/9,16/3",
        ),
    ],
)
def test_headed_rows_and_columns_are_matched_by_name(cli, option, right, wrong):
    model = write("m.json", MODEL | NAMES)
    assert cli("mdp", model, option, write("x.csv", right)).status == 0
    assert cli("mdp", model, option, write("x.csv", wrong)).status == 1


def test_a_heading_that_is_missing_is_named(cli):
    run = cli("mdp", write("m.json", MODEL | NAMES), "--values", write("x.csv", "high,1\nlwo,2\n"))
    assert run.status == 2
    assert "'low' is not among them" in run.err


@pytest.mark.parametrize("policy", ["0,1", "0\n1\n"])
def test_a_number_in_a_csv_policy_is_a_position_as_in_json(cli, policy):
    model = write("m.json", MODEL | {"actions": [1, 2]})
    assert cli("mdp", model, "--policy", write("x.csv", policy)).status == 0


def test_the_printed_solution_is_an_answer(cli):
    model = write("m.json", MODEL)
    answer = write("x.json", cli("mdp", model, "--json").out)
    assert cli("mdp", model, "--values", answer, "--q-values", answer, "--policy", answer).status == 0


def test_a_table_of_named_actions_by_stage(cli):
    model = write("m.json", MODEL | NAMES)
    assert cli("mdp", model, "--horizon", 2, "--policy", write("x.csv", "wait,work\nwait,work\n")).status == 0
    assert cli("mdp", model, "--horizon", 2, "--policy", write("x.csv", "wait,work\nwork,work\n")).status == 1


@pytest.mark.parametrize("policy", ["state,action\n0,try\n1,0\n2,0\n", "try,0,0", "try\n0\n0\n"])
def test_a_drn_policy_may_mix_names_and_numbers(cli, policy):
    question = ("--until", "done", "--reward", "cost", "--minimize")
    assert cli("mdp", write("m.drn", DRN), *question, "--policy", write("x.csv", policy)).status == 0


def test_headings_are_found_between_a_title_and_a_footer(cli):
    model = {"P": np.eye(3).tolist(), "R": [1, 2, 3], "discount": 0, "states": ["low", "average", "high"]}
    values = write("x.csv", "Run 7\n\nstate,value\nhigh,3\naverage,2\nlow,1\n\nTotal,6\n")
    assert cli("mdp", write("m.json", model), "--values", values).status == 0


def test_row_headings_tell_states_from_stages(cli):
    model = write("m.json", MODEL | NAMES)
    for table, status in [
        ("high,3,0\nlow,1,0\n", 0),
        ("low,1,3\nhigh,0,0\n", 1),
        ("high,low\n3,1\n0,0\n", 0),
    ]:
        assert cli("mdp", model, "--horizon", 1, "--values", write("x.csv", table)).status == status


def test_headings_that_may_be_names_or_positions_are_refused(cli):
    model = write("m.json", MODEL | {"states": [1, 0]})
    run = cli("mdp", model, "--values", write("x.csv", "state,value\n0,16/3\n1,28/9\n"))
    assert (run.status, "positions or names" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("names", "first", "second"), [("time  ", "time", ""), (" cost ", "", "cost"), ('"" cost', "", "cost")]
)
def test_an_unnamed_reward_model_is_one_space_more(cli, names, first, second):
    def value(source, reward):
        return cli(
            "mdp", write("m.drn", source), "--until", "done", "--minimize", "--reward", reward, "--json"
        ).json["value"]

    expected = [value(DRN, reward) for reward in ("time", "cost")]
    source = re.sub("time cost *", names, DRN)
    for ending in ("\n", "\r\n"):
        assert [value(source.replace("\n", ending), reward) for reward in (first, second)] == expected
    assert expected[0] != expected[1]
    assert "an unnamed one" in cli("mdp", write("m.drn", source), "--until", "done").err


def test_an_unnamed_reward_model_is_not_guessed_once_its_space_is_gone(cli):
    run = cli("mdp", write("m.drn", re.sub("time cost *", "cost", DRN)), "--until", "done")
    assert run.status == 2 and "for an unnamed one" in run.err


def test_actions_by_says_what_a_number_is(cli):
    model = write(
        "m.json", json.dumps({"P": [[[1]], [[1]]], "R": [[0, 1]], "discount": 0.5, "actions": [1, 2]})
    )
    question = ("mdp", model, "--policy", write("x.json", "[1]"))
    assert "--actions-by" in cli(*question).err
    assert [cli(*question, "--actions-by", by).status for by in ("position", "name", "other")] == [0, 1, 2]


def test_drn_comments_and_repeated_reward_names(cli):
    commented = write("m.drn", DRN.replace("init", "init\t// not done"))
    assert (
        cli("mdp", commented, "--reach", "done", "--horizon", 1, "--minimize", "--json").json["value"]
        == "1/2"
    )
    run = cli("mdp", write("m.drn", DRN.replace("time cost", "cost cost")), "--reward", "cost")
    assert (run.status, "2 reward models" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("table", "status"),
    [
        (",0,1,2\nhigh,work,work,work\nlow,wait,wait,wait\n", 0),
        (",0,1,2\nlow,work,work,work\nhigh,wait,wait,wait\n", 1),
        (",high,low\n0,work,wait\n1,work,wait\n2,work,wait\n", 0),
    ],
)
def test_a_policy_of_names_with_numbered_stages(cli, table, status):
    model = write("m.json", MODEL | NAMES)
    assert cli("mdp", model, "--horizon", 3, "--policy", write("x.csv", table)).status == status


# Two states that stay put. The first pays 1 or 2, and the second 5 or 3.
STILL = {"P": [[[1, 0], [0, 1]]] * 2, "R": [[1, 2], [5, 3]]}


@pytest.mark.parametrize(
    "options, text, status",
    [
        ("--horizon 1 --values", ",state,value\n0,1,5\n1,0,2\n", 0),
        ("--horizon 1 --values", ",state,value\n0,1,2\n1,0,5\n", 1),
        ("--horizon 1 --values", "state,now,last\n0,2,0\n1,5,0\n", 0),
        ("--horizon 1 --values", "state,now,last\n0,2,5\n1,0,0\n", 1),
        ("--horizon 1 --values", "now,last\n2,0\n5,0\n", 3),
        ("--horizon 2 --policy", "state,first,second\n0,1,1\n1,0,0\n", 0),
        ("--horizon 2 --values", "time,0,1\n0,4,10\n1,2,5\n2,0,0\n", 0),
        ("--horizon 2 --values", "time,a,b\n0,4,10\n1,2,5\n", 2),
        ("--horizon 2 --values", "0,1\n4,10\n2,5\n", 2),
        ("--horizon 2 --values", "[[0, 0], [2, 5], [4, 10]]", 3),
        ("--horizon 2 --values", "[[0, 0], [2, 5], [4, 11]]", 1),
        ("--horizon 2 --q-values", "[[[1, 2], [5, 3]], [[3, 4], [10, 8]]]", 3),
        ("--horizon 3 --policy", json.dumps({stage: {0: 1, 1: 0} for stage in range(3)}), 0),
        ("--horizon 2 --policy", json.dumps({stage: {0: 1, 1: 0} for stage in range(2)}), 2),
        ("--discount 0 --q-values", json.dumps({0: {0: 1, 1: 5}, 1: {0: 2, 1: 3}}), 3),
    ],
)
def test_answers_as_pandas_and_value_iteration_lay_them_out(cli, options, text, status):
    assert cli("mdp", write("m.json", STILL), *options.split(), write("answer", text)).status == status


def test_states_named_by_numbers_across_a_square_table(cli):
    model, table = write("m.json", STILL | {"states": [0, 10]}), write("q.csv", ",0,10\n0,1,5\n1,2,3\n")
    assert cli("mdp", model, "--discount", 0, "--q-values", table).status == 3


def test_variance_says_how_it_reads_a_square_policy(cli):
    model = write("m.json", STILL | {"horizon": 2})
    bare = cli("variance", model, "--policy", write("p.csv", "1,1\n0,0\n"), "--index", "no", "--json").json
    assert bare["mean"] == "3" and "a row for each stage" in bare["notes"][0]


def test_the_start_is_an_option(cli):
    model = write("m.json", STILL | NAMES | {"horizon": 2})
    assert cli("mdp", model, "--start", "high", "--json").json["value"] == "10"
    assert cli("variance", model, "--start", "high", "--mean", 10, "--json").json["mean"] == "10"
