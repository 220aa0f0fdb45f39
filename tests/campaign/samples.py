"""A small clean file of each format that is read, and a command that reads it."""

import json
from pathlib import Path

SAVED = Path(__file__).parents[1] / "certificates" / "format-1"

MODEL = {
    "P": [[[0.5, 0.5], [0.1, 0.9]], [[1, 0], [0.3, 0.7]]],
    "R": [[1, 0], [2, 3]],
    "discount": 0.5,
    "states": ["low", "high"],
    "actions": ["wait", "work"],
    "start": 0,
}
_PER_TRANSITION = {
    "P": [[[0, 1], [0, 1]], [["1/3", "2/3"], None]],
    "R": [[[0, 1], [0, 0]], [[2, -1], [0, 0]]],
}
_EPISODES = {"P": MODEL["P"], "R": MODEL["R"], "horizon": 2, "available": [[True, True], [True, False]]}

DRN = """// Two coins
@type: MDP
@parameters

@reward_models
steps coins
@nr_states
3
@nr_choices
4
@model
state 0 [1, 0] init
\taction flip [0, 1]
\t\t0 : 0.5
\t\t1 : 0.5
\taction skip [2.5, 0]
\t\t2 : 1
state 1 [1, 0] "one head"
\taction flip [0, 1]
\t\t0 : 1/3
\t\t2 : 2/3
state 2 [0, 0] done
\taction stay [0, 0]
\t\t2 : 1
"""

FILES = {
    "model.json": json.dumps(MODEL),
    "total.json": json.dumps(_PER_TRANSITION | {"discount": 1, "minimize": True}),
    "episodes.json": json.dumps(_EPISODES | {"terminal": [0, 1.5]}),
    "variance.json": json.dumps(_EPISODES),
    "policy.json": json.dumps({"low": "wait", "high": {"wait": 0.25, "work": 0.75}}),
    "rules.json": json.dumps({"sees": "markov", "rules": [[0, 0, 1], [1, 0, ["1/2", "1/2"]], [1, 1, 0]]}),
    "transport.json": json.dumps(
        {"a": [1, 2.5], "b": [1.25, 0.75, 1.5], "cost": [[0, 2, "inf"], [1, 0.5, 3]]}
    ),
    "graph.json": json.dumps({"vertices": [0, 1, 2], "edges": [[0, 1], [1, 2]], "k": 2}),
    "sum.json": json.dumps({"numbers": [3, 1, 4], "target": 5}),
    "model.drn": DRN,
    "formula.cnf": "c Three clauses\np cnf 3 3\n1 -2 0\n2 3 -1 0\n-3 0\n%\n0\n",
    "values.csv": "value\n3.111111111\n5.333333333\n",
    "actions.csv": "wait\nwork\n",
    "plan.csv": "1,0,0\n0.25,0.75,1.5\n",
    "points.csv": "x,y\n0.5,1.25\n2,-3.5\n10.75,0\n",
    "others.csv": "x,y\n1,1\n2.5,0\n",
    "image.csv": "2,1,0\n3,0,4\n",
    "log.csv": "treatment,outcome,propensity,target\n0.1,1.5,0.5,0\n-0.3,2,0.25,0\n1.2,-1,1.6,1\n",
}

# For each file, a command that reads it.
COMMANDS = {
    "model.json": "mdp model.json",
    "total.json": "mdp total.json",
    "episodes.json": "mdp episodes.json --discount 1",
    "variance.json": "variance variance.json --timeout 0.2",
    "policy.json": "mdp model.json --under policy.json",
    "rules.json": "variance variance.json --policy rules.json",
    "transport.json": "transport transport.json --method pivots",
    "graph.json": "reduce graph.json --reduction independent-set-to-vertex-cover",
    "sum.json": "reduce sum.json --reduction subset-sum-to-partition",
    "model.drn": "mdp model.drn --until done --reward steps --minimize",
    "formula.cnf": "reduce formula.cnf",
    "values.csv": "mdp model.json --values values.csv",
    "actions.csv": "mdp model.json --policy actions.csv",
    "plan.csv": "transport transport.json --plan plan.csv",
    "points.csv": "transport points.csv others.csv --metric sqeuclidean --method pivots",
    "image.csv": "transport image.csv others.csv --images --normalize --metric cityblock --method pivots",
    "log.csv": "offpolicy log.csv --bandwidth 0.5",
}


def write_all(folder):
    for name, content in FILES.items():
        (folder / name).write_text(content)
