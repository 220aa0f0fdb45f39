"""A result as paragraphs."""

from typing import Any

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.statements import Statement
from verify.results import Result
from verify.symbolic.explain import proof_lines
from verify.symbolic.latex.formulas import definition, math
from verify.symbolic.latex.names import escaped
from verify.symbolic.retell import Line
from verify.symbolic.values import values_at

_MAX_COLUMNS = 10  # amsmath's limit for a matrix


def to_latex(result: Result) -> str:
    """The statement with its proof or witness, as the body of a document that loads amsmath and amssymb."""
    certificate = result.certificate
    if certificate is None or not certificate.kind.startswith("symbolic."):
        raise InputError(f"this {result.verdict} result holds no single checked statement")
    statement = Statement.read(certificate.problem)
    paragraphs = [
        rf"\noindent\textbf{{{result.verdict}}} ({result.scope})",
        _displayed(0, "Statement:", math(statement.goal)),
        *(_displayed(1, "given", math(formula)) for formula in statement.given),
        *dict.fromkeys(_displayed(1, "where", definition(call)) for call in statement.definitions()),
    ]
    if certificate.kind == "symbolic.theorem":
        paragraphs += map(_paragraph, proof_lines(certificate))
    else:
        paragraphs += _point(statement, certificate)
    paragraphs += (_paragraph(Line(0, (f"Rests on {source}.",))) for source in result.rests_on)
    return "{\\raggedright\n" + "\n\n".join(paragraphs) + "\n\\par}\n"


def _indent(depth: int) -> str:
    return rf"\noindent\hangindent{1.5 * depth + 2:g}em\hspace*{{{1.5 * depth:g}em}}"


def _displayed(depth: int, words: str, formula: str) -> str:
    return rf"\smallskip{_indent(depth)}{words} \(\displaystyle {formula}\)"


def _paragraph(line: Line) -> str:
    return _indent(line.depth) + "".join(
        escaped(x) if isinstance(x, str) else rf"\({math(x)}\)" for x in line.pieces
    )


def _point(statement: Statement, certificate: Certificate) -> list[str]:
    values = values_at(Point(statement.signature(), certificate.evidence["point"]))
    spelled = ", ".join(rf"\({math(value.name)} = {_entries(value.entries)}\)" for value in values)
    repeats = " A sequence repeats its last entry forever." * any(value.repeats for value in values)
    return [rf"\smallskip{_indent(0)}At {spelled}.{repeats}"] if values else []


def _entries(value: Any) -> str:
    if not isinstance(value, list):
        return math(value)
    if isinstance(value[0], list) and not isinstance(value[0][0], list) and len(value[0]) <= _MAX_COLUMNS:
        rows = r" \\ ".join(" & ".join(map(math, row)) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    return "(" + r",\allowbreak ".join(map(_entries, value)) + ")"
