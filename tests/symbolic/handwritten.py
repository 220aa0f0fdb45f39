"""Proofs whose steps are written by hand, for the kernel to check."""

import contextlib

import pytest

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, Rejected
from verify.symbolic.inputs import Reader

DECLARED = [
    *("s, t in S", "m, n in Nat", "u, v in Real(S)", "M in Real(S, S)", "e in Real(Nat)", "r in Real(J)"),
    *("B in Subset(S)", "pi in Map(S, J)", "f in Function(Real, Real)", "g in Function(Real(S), Real)"),
    "both in Function(Real, Real, Real)",
]
DEFINITIONS = {"three": "3", "raised(y)": "(-1)**y", "Positive(y)": "y > 0"}
REFUSED = (InputError, Rejected)


def _reader():
    reader = Reader()
    for head, body in DEFINITIONS.items():
        reader.define(head, body)
    for declaration in DECLARED:
        reader.declare(declaration)
    return reader


def formula(text):
    return _reader().formula(text) if isinstance(text, str) else text


def value(text):
    return _reader().value(text)


def element(text, domain):
    return ("member", domain, _reader().words.index(value(text), domain))


def step(claim, by, *using, **details):
    return {"claim": formula(claim), "by": by, "using": using, **details}


def proof(given, *steps, goal=None):
    """Its goal is the last claim."""
    problem = {"given": list(map(formula, given)), "goal": formula(goal or steps[-1]["claim"])}
    lemmas = [{"problem": x["problem"], "steps": x["proof"]} for x in steps if "proof" in x]
    return Certificate("symbolic.theorem", problem, {"steps": steps, "lemmas": lemmas}).conclusion


def check(given, *steps):
    """Check the steps alone, whether or not their formulas are defined."""
    known = list(map(formula, given))
    assumed = [step(x, "assumption") for x in known]
    return proof([], *assumed, *steps, step("0 == 0", "restatement"))


def accepted_if(condition):
    return contextlib.nullcontext() if condition else pytest.raises(REFUSED)


def plainly(claim, *using, **details):
    """A step that the normal form alone justifies."""
    return step(claim, "refutation", *using, refutation=[], **details)
