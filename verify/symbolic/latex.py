"""Statements and proofs as LaTeX."""

import re
from collections.abc import Iterable
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, RELATIONS, Index, Term
from verify.results import Result
from verify.symbolic.explain import proof_lines
from verify.symbolic.retell import Line

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega "
    "Gamma Delta Theta Lambda Sigma Phi Psi Omega"
)
_LETTERS = {name: "\\" + name for name in _GREEK.split()} | {
    "lam": r"\lambda",
    "eps": r"\varepsilon",
    NAT: r"\mathbb{N}",
}
_SYMBOLS = {
    "<": "<",
    "<=": r"\le",
    "==": "=",
    "!=": r"\ne",
    ">=": r"\ge",
    ">": ">",
    "and": r"\land",
    "or": r"\lor",
    "implies": r"\implies",
}
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}

# How tightly a form binds. A sum or maximum reaches to the right over products, and not over additions.
_QUANTIFIER, _LOGIC, _COMPARE, _ADD, _OPERATOR, _PRODUCT, _POWER, _ATOM = range(8)


def to_latex(result: Result) -> str:
    """The statement with its proof or witness, as the body of a document that loads amsmath and amssymb."""
    certificate = result.certificate
    if certificate is None or not certificate.kind.startswith("symbolic."):
        raise InputError(f"this {result.verdict} result holds no single checked statement")
    statement = Statement.read(certificate.problem)
    lines = [Line(0, ("Statement: ", statement.goal)), *(Line(1, ("given ", f)) for f in statement.given)]
    if certificate.kind == "symbolic.theorem":
        lines += proof_lines(certificate)
    else:
        lines.append(
            Line(
                0,
                (
                    f"At {result.facts.get('witness', result.statement.rpartition('at ')[2])}.".replace(
                        "'", ""
                    ),
                ),
            )
        )
    lines += [Line(0, (f"Rests on {source}.",)) for source in result.rests_on]
    return (
        "\n\n".join([rf"\noindent\textbf{{{result.verdict}}} ({result.scope})", *map(_paragraph, lines)])
        + "\n"
    )


def _paragraph(line: Line) -> str:
    pieces = (
        x.translate(str.maketrans(_ESCAPES)) if isinstance(x, str) else rf"\({math(x)}\)" for x in line.pieces
    )
    return rf"\noindent\hspace*{{{1.5 * line.depth:g}em}}" + "".join(pieces)


def math(term: Term, outer: int = _QUANTIFIER) -> str:
    """One term or formula, for math mode."""
    spelling, strength = _spell(term)
    return _parenthesized(spelling) if strength < outer else spelling


def _parenthesized(spelling: str) -> str:
    return rf"\left({spelling}\right)"


def _name(name: str) -> str:
    """A name, or a chosen index such as a1(s)."""
    if "(" in name:
        return re.sub(r"[^\W\d]\w*", lambda match: _name(match[0]), name)
    stem = name.rstrip("0123456789")
    if stem in _LETTERS or (len(stem) == 1 and stem != "_"):
        return (
            _LETTERS.get(stem, stem)
            if stem == name
            else f"{{{_LETTERS.get(stem, stem)}_{{{name[len(stem) :]}}}}}"
        )
    return r"\mathit{" + name.replace("_", r"\_") + "}"


def _index(index: Index) -> str:
    name, offset = index
    return str(offset) if name is None else _name(name) + (f"+{offset}" if offset else "")


def _joined(terms: Iterable[Any], separator: str, outer: int = _QUANTIFIER) -> str:
    return separator.join(math(term, outer) for term in terms)


def _spell(term: Term) -> tuple[str, int]:
    tag, *rest = term
    match term:
        case ("num", value):
            plain = re.sub(
                r"e\+?(.*)", r" \\times 10^{\1}", re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", show(term))
            )
            return plain, _ADD if value < 0 else _ATOM if plain.isdigit() else _PRODUCT
        case ("var", name, *indices):
            return _name(name) + (f"_{{{','.join(map(_index, indices))}}}" if indices else ""), _ATOM
        case ("count", index):
            return _index(index), _ADD if all(index) else _ATOM
        case ("len", name):
            return f"|{_name(name)}|", _ATOM
        case ("delta", i, j):
            return rf"\delta_{{{_index(i)},{_index(j)}}}", _ATOM
        case ("pi",):
            return r"\mathrm{\pi}", _ATOM
        case ("add", first, *others):
            tail = (
                f" - {math(x[1], _OPERATOR)}" if x[0] == "neg" else f" + {math(x, _OPERATOR)}" for x in others
            )
            return math(first, _ADD) + "".join(tail), _ADD
        case ("mul", *factors, last):
            pieces = [*(math(x, _PRODUCT) for x in factors), math(last, _OPERATOR)]
            tail = (
                (r" \cdot " if piece[0].isdigit() or piece.startswith(r"\frac") else r"\,") + piece
                for piece in pieces[1:]
            )
            return pieces[0] + "".join(tail), _OPERATOR if _spell_is_operator(last) else _PRODUCT
        case ("neg", x):
            return f"-{math(x, _OPERATOR)}", _ADD
        case ("div", top, bottom):
            return rf"\frac{{{math(top)}}}{{{math(bottom)}}}", _POWER
        case ("pow", base, power):
            return f"{{{math(base, _ATOM)}}}^{{{math(power)}}}", _POWER
        case ("abs", x):
            return rf"\left|{math(x)}\right|", _ATOM
        case ("sqrt", x):
            return rf"\sqrt{{{math(x)}}}", _POWER
        case ("series", name, _, stop, body):
            return rf"\sum_{{0 \le {_name(name)} < {_index(stop)}}} {math(body, _OPERATOR)}", _OPERATOR
        case ("sum" | "max_over" | "min_over", name, domain, body):
            return rf"\{tag[:3]}_{{{_name(name)} \in {_name(domain)}}} {math(body, _OPERATOR)}", _OPERATOR
        case ("all" | "any", name, domain, body):
            word = r"\forall" if tag == "all" else r"\exists"
            return rf"{word} {_name(name)} \in {_name(domain)}:\; {math(body)}", _QUANTIFIER
        case ("not", x):
            return rf"\lnot {math(x, _ADD)}", _COMPARE
        case ("and" | "or" | "implies", *_):
            return _joined(rest, rf" \;{_SYMBOLS[tag]}\; ", _COMPARE), _LOGIC
    if tag in RELATIONS:
        return _joined(rest, f" {_SYMBOLS[tag]} "), _COMPARE
    function = "\\" + tag if tag in ("exp", "log", "max", "min") else rf"\operatorname{{{tag}}}"
    return function + _parenthesized(_joined(rest, ", ")), _POWER


def _spell_is_operator(term: Term) -> bool:
    return term[0] in ("sum", "max_over", "min_over", "series") or (
        term[0] == "mul" and _spell_is_operator(term[-1])
    )
