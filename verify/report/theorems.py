"""A symbolic certificate, laid out for reading: its statement, its steps or its point."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from verify.kernel.certificate import Certificate
from verify.kernel.errors import LimitError, Rejected
from verify.kernel.numbers import brief, exact
from verify.kernel.symbolic.atoms import enclose
from verify.kernel.symbolic.notions import meaning
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, RELATIONS, Term
from verify.symbolic.explain import proof_lines
from verify.symbolic.linear import with_indices
from verify.symbolic.retell import Line
from verify.symbolic.values import Value, values_at


@dataclass(frozen=True)
class Breach:
    """A comparison within the goal that is false at the point, with the values of its two sides."""

    comparison: Term
    indices: Mapping[str, int]
    left: str
    right: str


@dataclass(frozen=True)
class Theorem:
    """A proof has `steps`, each a heading with the lines under it. A point has `values`."""

    statement: Statement
    hypotheses: list[tuple[str, Term]]
    steps: list[tuple[Line, list[Line]]]
    values: list[Value]
    breach: Breach | None

    @property
    def unused(self) -> set[str | Term]:
        """The hypotheses that the steps say the goal does not depend on."""
        remarks = ("Not needed", "Needed only")
        return {line.pieces[-1] for line, _ in self.steps if str(line.pieces[0]).startswith(remarks)}

    @classmethod
    def of(cls, certificate: Certificate) -> "Theorem":
        statement = Statement.read(certificate.problem)
        names = [str(name) for name in certificate.evidence.get("names", ())]
        if len(names) != len(statement.given):
            names = [f"H{n}" for n in range(1, len(statement.given) + 1)]
        hypotheses = list(zip(names, statement.given, strict=True))
        if certificate.kind == "symbolic.theorem":
            return cls(statement, hypotheses, _steps(certificate), [], None)
        point, breach = Point(statement.signature(), certificate.evidence["point"]), None
        with suppress(Rejected, LimitError):
            breach = _breach(point, statement.goal, {})
        return cls(statement, hypotheses, [], values_at(point), breach)


def _steps(certificate: Certificate) -> list[tuple[Line, list[Line]]]:
    steps: list[tuple[Line, list[Line]]] = []
    for line in proof_lines(certificate):
        if line.depth and steps:
            steps[-1][1].append(line)
        elif not str(line.pieces[0]).startswith("The hypothes"):  # The page names them beside the statement.
            steps.append((line, []))
    return steps


def _breach(point: Point, formula: Term, at: Mapping[str, int]) -> Breach | None:
    if point.truth(point.with_formulas(formula), at):
        return None
    match formula:
        case ("all", *_):
            _, name, over, inner = with_indices(formula)
            size = point.longest + 1 if over == NAT else point.size(over)
            cases = [(inner, {**at, name: n}) for n in range(size)]
        case ("call" | "Simplex", *_):
            cases = [(meaning(formula), dict(at))]
        case ("and", *parts) | ("implies", _, *parts):
            cases = [(part, dict(at)) for part in parts]
        case (relation, left, right) if relation in RELATIONS:
            return Breach(formula, at, _number(point, left, at), _number(point, right, at))
        case _:
            return None
    return next(filter(None, (_breach(point, *case) for case in cases)), None)


def _number(point: Point, term: Term, at: Mapping[str, int]) -> str:
    value = point.value(point.with_formulas(term), at)
    if value.constant is None:
        return f"about {enclose(value, 256).str(8, radius=False)}"
    return brief(exact(value.constant)).replace("~", "about ")
