"""Second readings of a statement. A verdict stands only if the plausible ones agree with it.

A bare `pi` may be the constant, and a sympy range may be empty unless its size is declared positive.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations
from typing import Any

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import ZERO, Substitution, Term, free_names, rebuilt
from verify.kernel.verdicts import Verdict
from verify.plaintext import show as show_values
from verify.results import Result, unknown
from verify.symbolic.conclude import CONTRADICTORY, UNDEFINED, Question
from verify.symbolic.inputs import Reader

_MAX_DOUBTFUL = 4
_ONE: Term = ("num", Fraction(1))
_CONSTANTS: dict[str, Term] = {
    **dict.fromkeys(("pi", "Pi", "PI", "\u03c0"), ("pi",)),
    **dict.fromkeys(("e", "E"), ("exp", _ONE)),
}
_OVER_NOTHING: dict[str, Term] = {
    "sum": ZERO,
    "all": ("==", ZERO, ZERO),
    "any": ("!=", ZERO, ZERO),
    **dict.fromkeys(("max_over", "min_over"), ("div", ZERO, ZERO)),
}


def second_opinion(question: Question, reader: Reader, result: Result) -> Result:
    if result.verdict is Verdict.REFUTED:
        return _unless_constant(question, reader, result)
    return result if result.certificate is None else _unless_empty(question, reader, result)


def _decide(statement: Statement, seconds: float) -> Result:
    positions = range(len(statement.given))
    return Question(statement, [f"H{n + 1}" for n in positions], seconds, None).conclude(
        positions, positions, [], []
    )


def _unless_constant(question: Question, reader: Reader, refuted: Result) -> Result:
    """A hypothesis on `e` alone shows that it is a variable, and so does a sympy symbol of that name."""
    statement = question.statement
    axes, alone = statement.signature().axes, list(map(free_names, statement.given))
    names = [x for x in _CONSTANTS if axes.get(x) == () and {x} not in alone and x not in reader.symbols]
    if not names:
        return refuted
    replace = Substitution({name: _CONSTANTS[name] for name in names})
    other = _decide(
        Statement(tuple(map(replace, statement.given)), replace(statement.goal)), question.seconds / 2
    )
    reading = " and ".join(f"{name} as {show(_CONSTANTS[name])}" for name in names)
    if other.verdict is Verdict.REFUTED:
        return refuted.annotated(notes=[f"It also fails with {reading}."])
    if any(note.startswith(CONTRADICTORY) for note in other.notes):
        return refuted
    return unknown(
        refuted.statement,
        f"It fails at {show_values(refuted.witness)}, but with {reading} it is {other.verdict}. Write "
        f"{show(_CONSTANTS[names[0]])} for the constant, "
        f'or add the hypothesis "{names[0]} in Real" for a variable.',
        question.scope,
    )


def _unless_empty(question: Question, reader: Reader, proved: Result) -> Result:
    """Only a size that is declared nonnegative is surely meant to include 0."""
    for names, statement in _with_empty_ranges(question.statement, reader.may_be_empty):
        other, where = _decide(statement, question.seconds / 2), f"where {' and '.join(names)} is below 1"
        is_meant = all(reader.may_be_empty[name].is_nonnegative for name in names)
        if other.verdict is Verdict.REFUTED and is_meant and not proved.rests_on:
            return other.annotated(notes=[f"This is the statement at {' = '.join(names)} = 0."])
        excused = (CONTRADICTORY,) if is_meant else (CONTRADICTORY, UNDEFINED)
        if other.verdict is not Verdict.PROVED and not any(note.startswith(excused) for note in other.notes):
            advice = f"If it is at least 1, declare {names[0]} positive=True."
            reason = f"It holds for nonempty ranges, but is {other.verdict} {where}. {advice}"
            return unknown(proved.statement, reason, question.scope).annotated(notes=other.notes)
    return proved


def _with_empty_ranges(
    statement: Statement, sizes: Mapping[str, Any]
) -> Iterator[tuple[list[str], Statement]]:
    if len(sizes) > _MAX_DOUBTFUL:
        raise LimitError(f"sizes that may be 0 are past the limit of {_MAX_DOUBTFUL}; declare them positive")
    for chosen in (c for count in range(len(sizes)) for c in combinations(sizes, count + 1)):
        signed = {name for name in chosen if sizes[name].is_integer and not sizes[name].is_nonnegative}
        lengths = {name: ("var", name) if name in signed else ZERO for name in chosen}
        nonempty = [(">=", ("len", name), _ONE) for name in chosen]
        given = [_emptied(formula, lengths) for formula in statement.given if formula not in nonempty]
        for n in (lengths[name] for name in sorted(signed)):
            given.append(("or", ("==", n, ZERO), ("<=", n, ("neg", _ONE))))
        yield list(chosen), Statement(tuple(given), _emptied(statement.goal, lengths))


def _emptied(term: Term, lengths: Mapping[str, Term]) -> Term:
    if term[0] == "len" and term[1] in lengths:
        return lengths[term[1]]
    if term[0] in _OVER_NOTHING and term[2] in lengths:
        return _OVER_NOTHING[term[0]]
    return rebuilt(term, lambda inner: _emptied(inner, lengths))
