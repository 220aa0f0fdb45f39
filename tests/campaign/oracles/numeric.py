"""A theorem at arrays: its hypotheses and its goal, evaluated entry by entry."""

from functools import cache

import numpy as np
from scipy import sparse

import verify
from tests.campaign.oracles.common import Unjudged, confirm, number, whole
from tests.campaign.oracles.semantics import Evaluation
from verify.kernel.symbolic.terms import free_names, read


@cache
def _weak_duality():
    given = ["A in Real(I, J)", "b, y in Real(I)", "c, x in Real(J)", "x >= 0", "A @ x == b", "y @ A <= c"]
    return verify.prove("low <= c @ x", [*given, "low <= y @ b"])


def at_arrays(rng):
    A, x, y = (np.reshape(rng.choices([0, 0, 1, 2], k=np.prod(shape)), shape) for shape in ((2, 3), 3, 2))
    at = {
        "A": rng.choice([A, sparse.csr_array(A)]),
        "b": A @ x,
        "c": y @ A + rng.randint(0, 1),
        "x": x,
        "y": y,
    }
    return verify.certify(_weak_duality(), at | {"low": y @ A @ x - rng.randint(0, 1)})


def instance(problem, evidence, conclusion):
    values = dict(problem["at"])  # An empty list gives no values either.

    def entry(name, positions, choices):
        value = values[name]
        if isinstance(value, dict):
            listed = zip(zip(*value["positions"], strict=True), value["entries"], strict=True)
            return sum(number(x) for place, x in listed if tuple(map(whole, place)) == tuple(positions))
        for position in positions:
            value = value[position]
        return whole(value) if choices else number(value)

    evaluate = Evaluation(lambda name: whole(values[name]), entry, steps=5, exact=True)
    settled = [x for x in problem["given"] if free_names(read(x)) <= values.keys()]
    allowed = ("refuted",) if problem.get("refutes") else ("certified", "conditional")
    confirm(conclusion.verdict in allowed, "the verdict")
    confirm(all(map(evaluate, settled)), "a hypothesis fails")
    if len(settled) < len(problem["given"]):
        raise Unjudged
    confirm(evaluate(problem["goal"]), "the goal fails")


KINDS = {"numeric.instance": (at_arrays, instance)}
