"""The numbers of a small model, so that a reader can check a verdict on it by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from verify.kernel.certificate import Certificate, Fields
from verify.kernel.numbers import brief, exact, rational
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import Term
from verify.report.plots import family_of
from verify.results import Result
from verify.symbolic.values import Value

if TYPE_CHECKING:
    from flint import fmpq_mat

MAX_ENTRIES, MAX_TRANSITIONS = 150, 100  # of one array, and of a model

Move = tuple[
    str, str, Sequence[tuple[Any, str, Any]]
]  # a state, an action, and each chance, state and reward


@dataclass(frozen=True)
class Numbers:
    """A statement that is only about the `values` has a `goal`, and the `premises` that they meet."""

    moves: list[tuple[str, str, str]] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    note: str = ""
    goal: Term | None = None
    premises: list[Term] = field(default_factory=list)


def numbers_of(result: Result) -> Numbers | None:
    if (certificate := result.certificate) is None:
        return None
    family, problem = family_of(result), certificate.problem
    if family == "mdp":
        from verify.report.plots.read_mdp import question_of

        return _decisions(question_of(result).model)
    if family == "transport":
        return _shipment(result)
    if problem.get("subject", {}).get("question") == "stability":
        return _update(problem["at"])
    if certificate.kind == "numeric.instance":
        return _instance(certificate, is_worded=result.statement != certificate.conclusion.statement)
    if certificate.kind == "features.binning":
        from verify.kernel.mdp.model import Model

        return _decisions(Model.read(problem["model"]))
    return _episodes(problem) if family == "variance" and "model" in problem else None


def _value(name: str, array: Any) -> list[Value]:
    """Nothing, if it is too large to read."""
    entries = np.asarray(array, dtype=object)
    if entries.size > MAX_ENTRIES:
        return []
    return [Value(("var", name), np.asarray(np.frompyfunc(_entry, 1, 1)(entries), dtype=object).tolist())]


def _entry(number: Any) -> str:
    return "∞" if number == np.inf else brief(exact(str(number)), 12).replace("-", "\N{MINUS SIGN}")


def _table(moves: Iterator[Move]) -> Numbers:
    def spelled(chance: Any, state: str, reward: Any) -> str:
        return f"to {state}, paying {_entry(reward)}" + f" ({_entry(chance)})" * (chance != 1)

    return Numbers([(state, action, "; ".join(spelled(*x) for x in ends)) for state, action, ends in moves])


def _decisions(model: Any) -> Numbers | None:
    if len(model.transitions.columns) > MAX_TRANSITIONS:
        return None
    states = [*(model.state_name(s).strip("'") for s in range(model.shown)), "the end"]
    return _table(
        (states[s], model.action_name(c), [(p, states[t], r) for t, p, r in model.outcomes(c)])
        for s in range(model.shown)
        for c in range(*model.offsets[s : s + 2])
    )


def _episodes(problem: Fields) -> Numbers | None:
    from verify.episodic import Episodic

    model = Episodic.over(problem)
    if sum(len(action) for offered in model.actions for action in offered) > MAX_TRANSITIONS:
        return None
    states = model.state_names or list(map(str, range(len(model.actions))))
    return _table(
        (
            states[s],
            model.action_names[s][a] if model.action_names else str(a),
            [(p, states[t], r) for p, t, r in x],
        )
        for s, offered in enumerate(model.actions)
        for a, x in enumerate(offered)
        if x
    )


def _shipment(result: Result) -> Numbers | None:
    from verify.report.plots.read_transport import shipment_of

    if (shipment := shipment_of(result)) is None or prod(shipment.model.shape) > MAX_ENTRIES:
        return None
    model, given = shipment.model, shipment.given
    values = [*_value("a", model.a.fractions()), *_value("b", model.b.fractions())]
    values += _value("cost", model.cost.floats)
    if given is not None:
        plan = np.zeros(model.shape, dtype=object)
        plan[given.rows, given.columns] = given.amounts.fractions()
        values += _value("plan", plan)
    return Numbers(
        values=values, note="Rows are sources, and columns are targets. Costs are shown as floats."
    )


def _instance(certificate: Certificate, *, is_worded: bool) -> Numbers | None:
    from verify.kernel.numeric.instance import signature_of
    from verify.kernel.numeric.tables import Data
    from verify.symbolic.printing.checked import says_something

    problem, statement = certificate.problem, Statement.read(certificate.problem)
    if is_worded or "terms" in problem or "existence" in certificate.evidence:
        return None
    data = Data(signature := signature_of(statement.formulas), problem["at"])
    if any(prod(x.shape) > MAX_ENTRIES for x in (data.tables | data.maps).values()):
        return None
    values = [x for name, table in data.tables.items() for x in _value(name, _dense(table))]
    values += [x for name, positions in data.maps.items() for x in _value(name, positions)]
    if statement.definitions() or not problem["at"].keys() >= {*signature.sets, *signature.variables}:
        return Numbers(values=values)
    goal = statement.goal[1] if problem.get("refutes") else statement.goal
    return Numbers(values=values, goal=goal, premises=list(filter(says_something, statement.given)))


def _dense(table: Any) -> Any:
    places = ([np.array([n]) for n in place] for place in np.ndindex(table.shape))
    entries = [table.entries(place, exactly=True).interval()[0] for place in places]
    return np.array(entries, dtype=object).reshape(table.shape)


def _update(at: Fields) -> Numbers | None:
    from verify.algebra.arrays import read_matrix
    from verify.algebra.matrices import matrix, weighted_transpose

    if max(int(at["S"]), int(at["I"])) ** 2 > MAX_ENTRIES:
        return None
    (P, X), (r, d) = (read_matrix(at[x], x) for x in "PX"), (matrix(at[x], x, ndim=1) for x in "rd")
    weighted = weighted_transpose(X, d.entries())
    A, b = weighted * (X - P * X * rational(exact(at["g"]))), weighted * r
    arrays = {"P": P.tolist(), "r": r.entries(), "X": X.tolist(), "d": d.entries()}
    arrays |= {"A": A.tolist(), "b": b.entries()}
    values = [x for name, array in arrays.items() for x in _value(name, array)]
    return Numbers(
        values=[*values, Value(("apply", "p", ("var", "t")), _characteristic(A))],
        note="Under the policy, `P` has the transitions and `r` the rewards. With `D = diag(d)`, "
        "`A = X.T @ D @ (X - discount*P @ X)` and `b = X.T @ D @ r`. The eigenvalues of `A` are the roots of "
        "`p(t) = det(t*I - A)`.",
    )


def _characteristic(A: "fmpq_mat") -> Term:
    from verify.symbolic.printing.tidying import tidied

    def number(x: object) -> Term:
        return ("num", Fraction(str(x)))

    def monic(coefficients: Sequence[Any]) -> Term:
        powers = [number(1), *(("pow", ("var", "t"), number(n)) for n in range(1, len(coefficients)))]
        terms = [("mul", number(c / coefficients[-1]), x) for c, x in zip(coefficients, powers, strict=True)]
        return ("add", *reversed(terms))

    factors = (("pow", monic(p.coeffs()), number(n)) for p, n in A.charpoly().factor()[1])
    return tidied(("mul", number(1), *factors))
