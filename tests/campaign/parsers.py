"""Run the commands on damaged files and statements. Each must answer, or raise InputError, and soon."""

import io
import json
import random
import tempfile
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from pathlib import Path

import numpy as np
import typer

from tests.campaign import damage, samples
from tests.campaign.budget import OutOfTime, cpu_limit
from tests.campaign.certificates import Tally
from tests.campaign.oracles.common import confirm
from tests.campaign.oracles.symbolic import THEOREMS
from verify import InputError
from verify.cli import app
from verify.symbolic.inputs import Reader

SECONDS = 10

_NUMBERS = ["0", "1", "2", "-1", "0.5", "1/3", "1/0", "1e400", "1e-400", "1e99999", "9" * 30, "9" * 5000]
_ODDITIES = ["nan", "inf", "\u0663", "\u00b2", "\u2212", "\ufeff", "\u00a0", "\0", "\x0c", "\x85", "\u00e9"]
_WORDS = [*_NUMBERS, *_ODDITIES, *"\n\r\t ,;.:\"'#%-+*/|[](){}@_\\"]
_OF_STATEMENTS = [
    *(
        "**",
        "<=",
        "==",
        "!=",
        " and ",
        " or ",
        "not ",
        " if ",
        " for i in I",
        " for k in Nat",
        "range(k)",
        "x",
    ),
    *(
        "[i]",
        "[k + 1]",
        "[0]",
        "sum",
        "max",
        "all",
        "len",
        "delta",
        "iff",
        "pi()",
        "log",
        "lambda",
        "1j",
        "0x1f",
    ),
    *(" @ ", ".T", "[:, None]", "[:]", " in ", " else ", "Real", "Nat", "S", "M", "u", "s", "n", "B", '"on"'),
    *("True", "...", ":=", "await ", "f'{x}'", "\ud800", "\uff58", "(" * 300, "-" * 3000, "9**9**9"),
]
_STATEMENTS = [goal for goal, _ in THEOREMS] + [
    "all(sum(g**t for t in range(k)) <= e[k + 1] for k in Nat)",
    "iff(0 <= -x/2 < 1e-3, not xlogy(x, y) - quotient(x, 2**-1) != pi())",
    "all(sum(A[i, j] for j in I if i != j) >= 0 for i in I if x[i] > 0)",
    "norm(M @ u - M.T @ v, inf) <= max(sum(abs(M), axis=1))*E(u, v**2) + inv(eye(S) - M)[s, s]",
    "u[:, None] + v >= M[:, s] and sum(g**t*V[n - t] for t in range(1, n + 1)) == limit(V[k] for k in Nat)",
    "any(min(f(z @ u) for z in Simplex(S) if z[m[s]] > 0) > len(B) for m in Map(S, S))",
    'all((u[c[0]] if c[1] == "on" else 0) > u[argmax(v)] for c in S*{"on", "off"} if c[0] not in B)',
]
_DECLARED = [
    "M in Real(S, S)",
    "u, v in Real(S)",
    "V in Real(Nat, S)",
    "s in S",
    "n in Nat",
    "B in Subset(S)",
    "f in Function(Real, Real)",
]
_GOALS = ['done & !(init | "one head")', "!init", "done | init"]


@cache
def _command():
    return typer.main.get_command(app)


def run(arguments):
    """A warning is a fault, as is output that UTF-8 cannot hold."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with redirect_stdout(output), redirect_stderr(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        return _command().main(arguments, standalone_mode=False)


def _read_statement(source):
    """What is printed back must mean the same, so it must at least be read, and print as itself."""
    printed = str(Reader().statement(source, _DECLARED, None)[0])
    for _ in range(2):
        try:
            goal, *given = printed.split("\ngiven ")
            before, printed = printed, str(Reader().statement(goal, given, None)[0])
        except InputError as error:
            confirm("limit" in str(error), f"the printed statement cannot be read: {error}")
            return
    confirm(before == printed, "the printed statement does not settle")


def _statement(rng):
    source = damage.garbled(rng.choice(_STATEMENTS), rng, rng.choice([_WORDS, _OF_STATEMENTS]))
    return source, partial(_read_statement, source)


def _goal(rng):
    goal = damage.garbled(rng.choice(_GOALS), rng, [*_WORDS, "&", "!" * 3000, "(" * 3000])
    return goal, partial(run, ["mdp", "model.drn", f"--reach={goal}"])


def _damaged(name, content, rng):
    if name.endswith(".json") and rng.random() < 0.7:
        value, donor = json.loads(content), json.loads(samples.FILES["model.json"])
        value = damage.corrupted(value, rng, donor) if rng.random() < 0.85 else damage.truncated(value, rng)
        return json.dumps(value).encode()
    data = damage.garbled(content, rng, _WORDS).encode(rng.choice(["utf-8"] * 9 + ["utf-16"]))
    return _scratched(data, rng) if rng.random() < 0.1 else data


def _scratched(data, rng):
    k = rng.randrange(len(data) + 1)
    return data[:k] + rng.choice([b"", *[rng.randbytes(1) + data[k + 1 :]] * 5])


def _trial(name, data, arguments):
    def attempt():
        Path(name).write_bytes(data)
        try:
            run(arguments)
        finally:
            Path(name).write_text(samples.FILES.get(name, ""))

    return {"command": arguments, "file": name, "bytes": data.decode("latin-1")}, attempt


def _files(*names):
    def draw(rng):
        name = rng.choice(names)
        return _trial(name, _damaged(name, samples.FILES[name], rng), samples.COMMANDS[name].split())

    return draw


def _certificate(rng):
    content = rng.choice(sorted(samples.SAVED.glob("*.json"))).read_text()
    return _trial("saved.json", _damaged("saved.json", content, rng), ["replay", "saved.json"])


def _numpy(rng):
    """Damaged bytes, or sound files of the wrong type or shape."""
    arrays, buffer = {key: np.array(value) for key, value in samples.MODEL.items()}, io.BytesIO()
    arrays["values"] = np.array([3.0, 5.0])
    key = rng.choice([*arrays, "values", "values"])
    if sound := rng.random() < 0.5:
        kind = rng.choice(
            ["f2", "f4", ">f8", "g", "c16", "u1", "i8", "?", "U3", "S3", "m8[s]", "M8[s]", "V8", "f8,f8"]
        )
        shape = rng.choice([arrays[key].shape] * 3 + [(), (0,), (2, 0), (1, 2), (2, 2, 2, 2)])
        arrays[key] = np.ones(shape, dtype=kind)
    values = arrays.pop("values")
    if key == "values":
        name, arguments = "values.npy", ["mdp", "model.json", "--values", "values.npy"]
        np.save(buffer, values)
    else:
        name, arguments = "model.npz", ["mdp", "model.npz"]
        rng.choice([np.savez, np.savez_compressed])(buffer, **arrays)
    return _trial(name, buffer.getvalue() if sound else _scratched(buffer.getvalue(), rng), arguments)


READERS = {
    "statement text": _statement,
    "goal labels": _goal,
    "DIMACS": _files("formula.cnf"),
    "DRN": _files("model.drn"),
    "certificates": _certificate,
    "JSON models": _files("model.json", "total.json", "episodes.json", "variance.json", "transport.json"),
    "JSON policies": _files("policy.json", "rules.json"),
    "JSON instances": _files("graph.json", "sum.json"),
    "npy and npz": _numpy,
    "tables": _files("values.csv", "actions.csv", "plan.csv", "points.csv", "image.csv"),
    "logs": _files("log.csv"),
}


def fuzz(name, count, seed=0):
    rng, tally = random.Random(f"{name} {seed}"), Tally()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        samples.write_all(Path(folder))
        for _ in range(count):
            given, attempt = READERS[name](rng)
            tally.counts["tried"] += 1
            try:
                with cpu_limit(SECONDS):
                    attempt()
                tally.counts["accepted"] += 1
            except InputError:
                pass
            except (Exception, OutOfTime) as error:
                tally.fault("crashed", error, given)
    return tally
