"""A symbolic certificate, laid out for reading: its statement, its steps or its point."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from verify.kernel.certificate import Certificate
from verify.kernel.errors import LimitError, Rejected
from verify.kernel.symbolic.notions import meaning
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, RELATIONS, Term
from verify.symbolic.linear import with_indices
from verify.symbolic.points.judging import side_at
from verify.symbolic.printing.checked import Checked, hypothesis_names
from verify.symbolic.printing.lines import Line
from verify.symbolic.printing.text import proof_lines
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
    """A proof has `lines`, and may leave some hypotheses `unused`. A point has `values`."""

    statement: Statement
    hypotheses: list[tuple[str, Term]]
    lines: list[Line]
    unused: set[Term]
    values: list[Value]
    breach: Breach | None

    @classmethod
    def of(cls, certificate: Certificate) -> "Theorem":
        statement = Statement.read(certificate.problem)
        names = hypothesis_names(certificate.evidence, len(statement.given))
        hypotheses = list(zip(names, statement.given, strict=True))
        if certificate.kind == "symbolic.theorem":
            proof = Checked(certificate.problem, certificate.evidence)
            return cls(
                statement, hypotheses, proof_lines(proof), {proof.known[n] for n in proof.idle}, [], None
            )
        point, breach = Point(statement.signature(), certificate.evidence["point"]), None
        with suppress(Rejected, LimitError):
            breach = _breach(point, statement.goal, {})
        return cls(statement, hypotheses, [], set(), values_at(point), breach)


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
            return Breach(formula, at, side_at(point, left, at), side_at(point, right, at))
        case _:
            return None
    return next(filter(None, (_breach(point, *case) for case in cases)), None)
