"""What the charts need of a transport result. Only this knows the certificate."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, cast

import numpy as np

from verify.coupling.arrays import costs_of
from verify.coupling.model import Model, read_pairs, read_potentials
from verify.coupling.questions import Question
from verify.files.headings import Names
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.numbers import exact
from verify.kernel.rows import Floats, Indices
from verify.results import Result

Potentials = tuple[Sequence[Fraction], Sequence[Fraction]]


@dataclass(frozen=True)
class Plan:
    rows: Indices
    columns: Indices
    amounts: Numbers


@dataclass(frozen=True)
class Solution:
    """The plan and potentials behind a verdict. "feasible" ones only bound the least cost."""

    nature: Literal["optimal", "partial", "feasible", "entropic"]
    plan: Plan
    potentials: Potentials


@dataclass(frozen=True)
class Shipment:
    """A problem, with the plan that was `given` to be judged and the `solution`, where it has them."""

    model: Model
    names: tuple[Names, Names]
    given: Plan | None
    solution: Solution | None
    epsilon: Fraction | None

    @property
    def points(self) -> tuple[Floats, Floats] | None:
        if "x" not in (problem := self.model.problem):
            return None
        return Numbers.read(problem["x"], "x").floats, Numbers.read(problem["y"], "y").floats


def shipment_of(result: Result) -> Shipment | None:
    """None if the result has nothing to draw."""
    certificate, names = cast(Certificate, result.certificate), result.subject or ((), ())
    if "subject" not in certificate.problem:
        return _partial(result, certificate.problem["at"], names)
    _, problem, evidence = Question.of(certificate.problem)
    model, solution = Model(problem), None
    if "plan" in evidence and "potentials" in evidence:
        entropic = "entropic_potentials" in evidence
        u, v = read_potentials(evidence["entropic_potentials" if entropic else "potentials"], model)
        solution = Solution(
            "entropic" if entropic else "optimal" if "value" in result.facts else "feasible",
            _plan(evidence["plan"], model),
            (tuple(u.fractions()), tuple(v.fractions())),
        )
    given = _plan(problem["plan"], model) if "plan" in problem else None
    return Shipment(
        model, names, given, solution, exact(problem["epsilon"]) if "epsilon" in problem else None
    )


def _partial(result: Result, at: Fields, names: tuple[Names, Names]) -> Shipment | None:
    """The solution of a problem with a mass and a matrix of costs."""
    if not (result.facts.get("plan") and "price" in result.facts and "C" in at):
        return None
    rows, columns, amounts = zip(*result.facts["plan"], strict=True)
    plan = Plan(np.array(rows), np.array(columns), Numbers.read(amounts, "amounts"))
    model = Model({"a": at["a"], "b": at["b"], **costs_of(at)})
    return Shipment(model, names, None, Solution("partial", plan, result.facts["potentials"]), None)


def _plan(plan: Fields, model: Model) -> Plan:
    rows, columns = read_pairs(plan, model)
    amounts = Numbers.read(plan["amounts"], "amounts")
    if "counts" not in plan:
        return Plan(rows, columns, amounts)
    matrix = Numbers.read(plan["counts"], "counts").floats * float(exact(plan["unit"]))
    matrix[rows, columns] = amounts.floats
    rows, columns = np.nonzero(matrix)
    return Plan(rows, columns, Numbers(matrix[rows, columns]))
