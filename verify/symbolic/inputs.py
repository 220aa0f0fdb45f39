"""Statements as users give them: text or sympy, with abbreviations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import (
    MAX_POWER,
    NAT,
    Binder,
    Index,
    Substitution,
    Term,
    free_names,
    parts,
    quantified,
    read,
)
from verify.symbolic.parse import PARAMETER, parse_formula, parse_head, parse_term

Given = Mapping[str, Any] | Iterable[Any] | str


class Reader:
    """Reads the parts of one statement and its proof, and keeps what sympy brings along with them."""

    def __init__(self) -> None:
        self.abbreviations: dict[str, tuple[Sequence[str], Term]] = {}
        self.assumptions: dict[Term, None] = {}  # of sympy's symbols
        self.sources: dict[str, None] = {}  # values that sympy computed
        self.ranges: dict[str, Any] = {}  # the first sympy index of each index set
        self.symbols: dict[str, Any] = {}  # the sympy symbol behind each name
        self.counts: dict[str, int] = {}  # the least value of each sympy symbol that counts a sum's terms
        self.vacuous_if: Term | None = None  # says that no count meets the hypotheses on it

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
        if not self.abbreviations:
            return term
        self._require_unambiguous(term, frozenset())
        return read(Substitution(self.abbreviations)(term), role)

    def abbreviate(self, head: str, body: Any, scope: Sequence[Binder] = ()) -> None:
        name, indices = parse_head(head)
        term = self.term(body, [*scope, *((index, PARAMETER) for index in indices)])
        if name in self.abbreviations or name in free_names(term):
            raise InputError(f"{name} is already in use, or is defined by itself")
        for user in (earlier for earlier in self.abbreviations if name in self._outside(earlier)):
            raise InputError(f"{user} uses {name}, so define {name} first")
        self.abbreviations[name] = (indices, term)

    def _outside(self, abbreviation: str) -> set[str]:
        """The names that an abbreviation takes from outside."""
        indices, body = self.abbreviations[abbreviation]
        return free_names(body) - set(indices)

    def _require_unambiguous(self, term: Term, bound: frozenset[str]) -> None:
        """Where an abbreviation is used, none of its free names may mean an index."""
        if term[0] == "var" and term[1] in self.abbreviations:
            for name in sorted(self._outside(term[1]) & bound):
                raise InputError(
                    f"the definition of {term[1]} has {name} in it, and {name} is an index where it is used; "
                    f"make it a parameter, as in {term[1]}[{name}], or rename one of the two"
                )
        for letter, part in parts(term):
            if letter == "B":
                bound |= {part}
            elif letter in "TF":
                self._require_unambiguous(part, bound)

    def statement(
        self, goal: Any, given: Given, let: Mapping[str, Any] | None, at: Mapping[str, Any] | None = None
    ) -> tuple[Statement, list[str]]:
        """The statement, and the names of its hypotheses. `at` may give values to sympy's counts."""
        if not isinstance(let or {}, Mapping):
            raise InputError('let must be a dict, such as {"T[s]": "r[s] + v[s]"}')
        for head, body in (let or {}).items():
            self.abbreviate(head, body)
        if not isinstance(given, Mapping):
            listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
            given = {f"H{n}": source for n, source in enumerate(listed, 1)}
        if not all(isinstance(source, str) for source in [goal, *given.values()]):
            from verify.symbolic.symbols import note_sizes

            note_sizes([goal, *given.values()], self)
        named = {str(name): self._counted(source, at or {}) for name, source in given.items()}
        conclusion = self._counted(goal, at or {})
        for assumption in (formula for formula in self.assumptions if formula not in named.values()):
            named[f"H{len(named) + 1}" + "'" * (f"H{len(named) + 1}" in named)] = assumption
        # A count is one number throughout, so the hypotheses that mention it go under its quantifier.
        moved = [named.pop(name) for name in list(named) if free_names(named[name]) & self.counts.keys()]
        if moved:
            condition = ("and", *moved) if len(moved) > 1 else moved[0]
            conclusion = ("implies", condition, conclusion)
            self.vacuous_if = self._for_all_counts(("not", condition))
        statement = Statement(tuple(named.values()), self._for_all_counts(conclusion))
        statement.signature()
        return statement, list(named)

    def _for_all_counts(self, formula: Term) -> Term:
        return quantified([(name, NAT) for name in sorted(free_names(formula) & self.counts.keys())], formula)

    def _counted(self, source: Any, at: Mapping[str, Any]) -> Term:
        """A formula in which each of sympy's counts is a free index, or has the value that `at` gives it."""
        formula = self.formula(source, [(name, NAT) for name in self.counts])
        if isinstance(source, str):
            formula = Substitution(indices={n: (n, least) for n, least in self.counts.items()})(formula)
        values: dict[str, Index] = {
            name: (None, capped(at[name], name, least, MAX_POWER) - least)
            for name, least in self.counts.items()
            if name in at
        }
        return Substitution(indices=values)(formula)


def problem_of(statement: Statement) -> dict[str, Any]:
    return {"given": list(statement.given), "goal": statement.goal}
