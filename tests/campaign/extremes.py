"""Inputs past each limit, and just below it. A case writes its files, and returns a command's arguments."""

import io
import json
import math
import zipfile
from pathlib import Path

import numpy as np

from tests.campaign import samples


def file(name, content):
    """Write a file, and return its name."""
    data = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def sparse_file(name, start=b""):
    with open(name, "wb") as stream:
        stream.write(start)
        stream.truncate(2**30 + 1)
    return name


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return header.getvalue()


def npz_of_headers(shape):
    """An archive that declares large members, as a compressed one would."""
    with zipfile.ZipFile("big.npz", "w") as archive:
        for name in ("a", "b", "cost"):
            archive.writestr(f"{name}.npy", npy_header(shape))
            archive.filelist[-1].file_size = 8 * math.prod(shape)
    return "big.npz"


def cost(entry):
    return ["transport", file("p.json", f'{{"a": [1], "b": [1], "cost": [[{entry}]]}}')]


def model(**changes):
    return file("m.json", samples.MODEL | changes)


def points(count):
    return [
        "transport",
        *[file("x.csv", "".join(f"{k + 1}\n" for k in range(count)))] * 2,
        "--metric",
        "cityblock",
    ]


def drn(old, new):
    return ["mdp", file("m.drn", samples.DRN.replace(old, new)), "--until", "done", "--reward", "steps"]


def log(old, new):
    return ["offpolicy", file("l.csv", samples.FILES["log.csv"].replace(old, new)), "--bandwidth", "1"]


def replay(kind, evidence=None, **changes):
    """A saved certificate with some fields changed."""
    saved = json.loads((samples.SAVED / f"{kind}.json").read_text())
    saved["problem"] |= changes
    return [
        "replay",
        file("c.json", saved | {"evidence": saved["evidence"] if evidence is None else evidence}),
    ]


def nested(depth, wrap, core):
    for _ in range(depth):
        core = wrap(core)
    return core


def bundles(depth):
    part = nested(depth, lambda x: {"kind": "bundle.all", "problem": {"parts": [x]}}, RANK)
    return replay("bundle.all", nested(depth, lambda x: {"parts": [x]}, {}), **part["problem"])


def at_point(term, **point):
    return replay("symbolic.point", {"point": point}, given=[], goal=[">", term, ["num", "0"]])


def squared_repeatedly(term, count=60):
    """A refutation that starts from term > 0, and whose every step multiplies the last fact by itself."""
    factors = ([[k, []]] * 2 for k in [0, *range(2, count + 1)])
    summands = ({"times": [["1"]], "square": [["1"]], "facts": facts, "over": []} for facts in factors)
    steps = [{"rule": "combine", "summands": [summand]} for summand in summands]
    given, goal = [">", term, ["num", "0"]], [">", X, X]
    step = {"claim": goal, "using": [0], "by": "refutation", "refutation": steps}
    return replay("symbolic.theorem", {"steps": [step]}, given=[given], goal=goal)


def long_series(length):
    stop = ["shift", str(length), "Nat", [], [["origin", "", "Nat", [], [], []]], []]
    series = ["series", "", "", [["index", "t", "Nat", [], [], []]], [stop], [[["1"]]]]
    law = {"rule": "law", "name": "trichotomy", "indices": [], "terms": [[["1", series]]]}
    step = {"claim": [">", X, X], "using": [], "by": "refutation", "refutation": [law]}
    return replay("symbolic.theorem", {"steps": [step]}, given=[], goal=step["claim"])


def one_loop(horizon, rewards=(0, 1), **fields):
    actions = [[[[f"1/{len(rewards)}", 0, reward] for reward in rewards]] * 2]
    return {"actions": actions, "horizon": horizon, **fields}


def decision(**question):
    return replay("reduction.decision", {"steps": []}, question=question)


def graph_with(vertex):
    graph = file("g.json", {"vertices": [vertex], "edges": [], "k": 1})
    return ["reduce", graph, "--reduction", "independent-set-to-vertex-cover"]


def variance(*options):
    return ["variance", "variance.json", *options]


X, RANK = ["var", "x"], {"kind": "features.rank", "problem": {"features": [[1]]}}
_PRIMES = [f"1/{2**k - 1}" for k in range(9000, 9040)]
_FORMULA = "p cnf {} {}\n"
_CLAUSES = " or ".join(f"(x{k} > 0 and y{k} > 0)" for k in range(30))

PAST = {
    "exponent": lambda: cost("1e5001"),
    "negative exponent": lambda: cost("1e-5001"),
    "exponent of an option": lambda: ["mdp", "model.json", "--discount", "1e-999999999"],
    "exponent in a table": lambda: ["mdp", "model.json", "--values", file("v.csv", "1\n1e5001\n")],
    "exponent in DRN": lambda: drn("2.5", "1e999999999"),
    "exponent in a log": lambda: log("1.5", "1e400"),
    "exponent in a statement": lambda: ["prove", "x < 1e5001"],
    "digits": lambda: cost("9" * 200_001),
    "digits in a table": lambda: ["mdp", "model.json", "--values", file("v.csv", "1\n" + "9" * 200_001)],
    "digits in DIMACS": lambda: ["reduce", file("f.cnf", _FORMULA.format("9" * 5000, 1))],
    **{
        f"file size, {name}": lambda name=name, suffix=suffix: [name, sparse_file(f"big.{suffix}")]
        for name, suffix in [
            ("mdp", "drn"),
            ("transport", "json"),
            ("reduce", "cnf"),
            ("variance", "json"),
            ("offpolicy", "csv"),
            ("replay", "json"),
        ]
    },
    "npy size": lambda: ["mdp", "model.json", "--values", sparse_file("v.npy", npy_header((2**27,)))],
    "npz size": lambda: ["transport", npz_of_headers((10**4, 10**4))],
    **{
        f"JSON nesting, {name}": lambda name=name: [name, file("deep.json", "[" * 10**6)]
        for name in ("mdp", "transport", "reduce", "variance", "replay")
    },
    "nested cost": lambda: cost("[" * 500 + "1" + "]" * 500),
    "nested P": lambda: ["mdp", model(P=nested(900, lambda x: [x], 1))],
    "nested names": lambda: ["mdp", model(states=[nested(900, lambda x: [x], 1), 2])],
    "nested policy": lambda: variance("--policy", file("p.json", nested(900, lambda x: [x], 1))),
    "nested vertex": lambda: graph_with(nested(900, lambda x: [x], 1)),
    "statement length": lambda: ["prove", "x" + " + x" * 5000 + " > 0"],
    "statement nesting": lambda: ["prove", "abs(" * 61 + "x" + ")" * 61 + " >= 0"],
    "nested maxima": lambda: ["prove", nested(25, lambda x: f"max({x}, y) + 1", "x") + " >= y"],
    "parentheses": lambda: ["prove", "(" * 5000 + "x" + ")" * 5000 + " > 0"],
    "signs": lambda: ["prove", "x > " + "-" * 19_000 + "1"],
    "iff nesting": lambda: ["prove", nested(25, lambda x: f"iff({x}, x > 0)", "x > 1")],
    "power": lambda: ["prove", "x**1001 >= 0"],
    "tower": lambda: ["prove", "x == 9**9**9**9"],
    "powers of powers": lambda: ["prove", "((x**1000)**1000)**1000 >= 0"],
    "root": lambda: ["prove", "x**(1/1001) >= 0", "--given", "x >= 0"],
    "index": lambda: ["prove", "x[1001] >= 0"],
    "expansion": lambda: ["prove", "(a + b + c + d + e + f)**200 >= 0"],
    "clauses": lambda: ["prove", "x0 + y0 > x0 + y0 - 1", "--given", _CLAUSES],
    "mdp horizon": lambda: ["mdp", "model.json", "--horizon", "100001"],
    "goal nesting": lambda: ["mdp", "model.drn", "--reach", "(" * 101 + "done" + ")" * 101],
    "pairs": lambda: points(10_001),
    "pixels": lambda: [
        "transport",
        *[file("i.csv", ("1," * 400 + "1\n") * 400)] * 2,
        "--images",
        "--metric",
        "cityblock",
    ],
    "common denominator": lambda: [
        "transport",
        file("p.json", {"a": _PRIMES, "b": [1], "cost": [[1]] * 40}),
        "--normalize",
    ],
    "epsilon": lambda: ["transport", "transport.json", "--entropic", "1e-301"],
    "variables": lambda: ["reduce", file("f.cnf", _FORMULA.format(100_001, 0))],
    "declared clauses": lambda: ["reduce", file("f.cnf", _FORMULA.format(1, 200_001))],
    "sweep": lambda: ["reduce", "--random", "1e9", "--variables", "20"],
    "ratio": lambda: ["reduce", "--random", "1", "--variables", "20", "--ratio", "1e9"],
    "sample": lambda: ["reduce", "--random", "20001"],
    "workers": lambda: ["reduce", "--workers", "1025"],
    "variance horizon": lambda: variance("--horizon", "10001"),
    "variance discount": lambda: variance("--horizon", "10000", "--discount", "1e-100"),
    "bins": lambda: ["offpolicy", "log.csv", "--bins", "1e30"],
    "covariates": lambda: [
        "offpolicy",
        file(
            "l.csv",
            "treatment,outcome,propensity,target"
            + "".join(f",c{k}" for k in range(101))
            + ("\n1" + ",1" * 104) * 9,
        ),
        "--covariates",
        ",".join(f"c{k}" for k in range(101)),
    ],
    "replay, bundles": lambda: bundles(300),
    "replay, term nesting": lambda: at_point(nested(61, lambda x: ["neg", x], X), x=1),
    "replay, power": lambda: at_point(["pow", X, ["num", "1e30"]], x=3),
    "replay, tower": lambda: at_point(nested(9, lambda x: ["pow", x, ["num", "1000"]], X), x=3),
    "replay, exponentials": lambda: at_point(nested(9, lambda x: ["exp", x], X), x=3),
    "replay, operations": lambda: at_point(["sum", "i", "I", ["sum", "j", "I", X]], x=1, I=10**6),
    "replay, growing terms": lambda: squared_repeatedly(["add", X, ["var", "y"], ["num", "3"]]),
    "replay, growing degree": lambda: squared_repeatedly(X),
    "replay, growing digits": lambda: squared_repeatedly(["num", "3"]),
    "replay, long series": lambda: long_series(10**12),
    "replay, horizon": lambda: replay("mdp.solution", horizon=10**9),
    "replay, points": lambda: replay("transport.optimum", x=[[0]] * 10_001, y=[[0]] * 10_001),
    "replay, variables": lambda: decision(kind="cnf", variables=10**9, formula=[], width=None),
    "replay, partial sums": lambda: decision(
        kind="linear",
        variables=60,
        constraints=[[[[k, 3**40 + 2**k] for k in range(1, 61)], 30 * 3**40 + 1, 30 * 3**40 + 2**60]],
    ),
    "replay, totals": lambda: decision(
        kind="zero-variance",
        model=one_loop(500, discount="1/3"),
        policies="history",
        randomized=False,
        mean=None,
    ),
    "replay, distribution": lambda: replay(
        "variance.returns",
        model=one_loop(500, discount="1/3"),
        policy={"sees": "markov", "rules": [[t, 0, 0] for t in range(500)]},
    ),
    "replay, size bound": lambda: replay("reduction.instance", size_bound=[1, 10**9]),
    "replay, algebra": lambda: replay("features.rank", features=[_PRIMES] * 40),
    "replay, degree": lambda: replay("offpolicy.kernel", kernel={"breaks": [0, 1], "pieces": [[1] * 14]}),
}

BELOW = {
    "exponent": lambda: cost("1e5000"),
    "negative exponent": lambda: cost("1e-5000"),
    "digits": lambda: cost("9" * 200_000),
    "digits of a reward": lambda: ["mdp", model(R=[["9" * 200_000, 0], [2, 3]])],
    "digits of a discount": lambda: ["mdp", model(discount="0." + "9" * 20_000)],
    "digits of an answer": lambda: [
        "mdp",
        "model.json",
        "--values",
        file("v.json", [1, "0." + "7" * 199_000]),
    ],
    "digits of a mean": lambda: variance("--mean", "0." + "7" * 100_000),
    "exponent in DRN": lambda: drn("2.5", "1e5000"),
    "exponent in a statement": lambda: ["prove", "x < 1e5000"],
    "exponent of a tolerance": lambda: ["mdp", "model.json", "--values", "values.csv", "--rtol", "1e5000"],
    "nested names": lambda: ["mdp", model(states=[nested(397, lambda x: [x], 1), 2])],
    "nested vertex": lambda: graph_with(nested(397, lambda x: [x], 1)),
    "statement length": lambda: ["prove", "x" + " + x" * 2500 + " == 2501*x"],
    "many variables": lambda: ["prove", " + ".join(f"x{k}**2" for k in range(1500)) + " >= 0"],
    "statement nesting": lambda: ["prove", "abs(" * 57 + "x" + ")" * 57 + " >= 0"],
    "nested maxima": lambda: ["prove", nested(5, lambda x: f"max({x}, y) + 1", "x") + " >= y"],
    "power": lambda: ["prove", "x**1000 >= 0"],
    "index": lambda: ["prove", "x[1000, 1000, 1000] >= 0"],
    "bound indices": lambda: [
        "prove",
        "sum("
        + "*".join(f"A[i{k}, i{(k + 1) % 12}]" for k in range(12))
        + "".join(f" for i{k} in I" for k in range(12))
        + ") >= 0",
    ],
    "search time": lambda: ["prove", "x**4*y**2 + x**2*y**4 + 1 >= 3*x**2*y**2", "--seconds", "1"],
    "mdp horizon": lambda: ["mdp", "model.json", "--horizon", "100000"],
    "goal nesting": lambda: ["mdp", "model.drn", "--reach", "(" * 99 + "done" + ")" * 99],
    "pairs": lambda: points(3_000),
    "epsilon": lambda: ["transport", "transport.json", "--entropic", "1e-300"],
    "variables": lambda: ["reduce", file("f.cnf", _FORMULA.format(100_000, 1) + "1 0")],
    "variance horizon": lambda: variance("--horizon", "10000", "--timeout", "2"),
    "bins": lambda: [*log("0.1,", "0,"), "--bins", "1e6"],
    "replay, bundles": lambda: bundles(60),
    "replay, horizon": lambda: replay("mdp.solution", {"arithmetic": "rational"}, horizon=100_000),
    "replay, forced totals": lambda: replay("variance.forced", model=one_loop(10_000)),
}


# These limits count work as it is done, so a refusal takes some seconds.
COUNTED = ("replay, operations", "replay, partial sums", "replay, totals", "replay, distribution")
