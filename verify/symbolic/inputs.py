"""Statements as users give them: text or sympy, with abbreviations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import Binder, Substitution, Term, free_names, read
from verify.symbolic.parse import parse_formula, parse_head, parse_term

Given = Mapping[str, Any] | Iterable[Any] | str


class Reader:
    """Reads the parts of one statement and its proof, and keeps what sympy brings along with them."""

    def __init__(self) -> None:
        self.abbreviations: dict[str, tuple[Sequence[str], Term]] = {}
        self.assumptions: dict[Term, None] = {}  # of sympy's symbols
        self.sources: dict[str, None] = {}  # values that sympy computed
        self.ranges: dict[str, Any] = {}  # the first sympy index of each index set
        self.symbols: dict[str, Any] = {}  # the sympy symbol behind each name

    def formula(self, source: Any, scope: Sequence[Binder] = ()) -> Term:
        return self._read(source, scope, "F")

    def term(self, source: Any, scope: Sequence[Binder] = ()) -> Term:
        return self._read(source, scope, "T")

    def _read(self, source: Any, scope: Sequence[Binder], role: str) -> Term:
        if isinstance(source, str):
            term = (parse_formula if role == "F" else parse_term)(source, scope)
        elif role == "T" and not hasattr(source, "free_symbols"):
            term = ("num", exact(source))
        else:
            from verify.symbolic.from_sympy import convert

            term = convert(source, role, scope, self)
        return read(Substitution(self.abbreviations)(term), role) if self.abbreviations else term

    def abbreviate(self, head: str, body: Any, scope: Sequence[Binder] = ()) -> None:
        name, indices = parse_head(head)
        term = self.term(body, scope)
        if name in self.abbreviations or name in free_names(term):
            raise InputError(f"{name} is already in use, or is defined by itself")
        self.abbreviations[name] = (indices, term)

    def statement(
        self, goal: Any, given: Given, let: Mapping[str, Any] | None
    ) -> tuple[Statement, list[str]]:
        """The statement, and the names of its hypotheses."""
        for head, body in (let or {}).items():
            self.abbreviate(head, body)
        if not isinstance(given, Mapping):
            listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
            given = {f"H{n}": source for n, source in enumerate(listed, 1)}
        for source in (x for x in [goal, *given.values()] if not isinstance(x, str)):
            from verify.symbolic.from_sympy import note_sizes

            note_sizes(source, self)
        named = {str(name): self.formula(source) for name, source in given.items()}
        conclusion = self.formula(goal)
        for assumption in (formula for formula in self.assumptions if formula not in named.values()):
            named[f"H{len(named) + 1}" + "'" * (f"H{len(named) + 1}" in named)] = assumption
        statement = Statement(tuple(named.values()), conclusion)
        statement.signature()
        return statement, list(named)


def problem_of(statement: Statement) -> dict[str, Any]:
    return {"given": list(statement.given), "goal": statement.goal}
