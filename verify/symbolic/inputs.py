"""Statements as users give them: text or sympy, with abbreviations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact
from verify.kernel.symbolic.statements import ZERO, Statement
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
from verify.kernel.symbolic.theorems import restates
from verify.symbolic.parse import PARAMETER, parse_formula, parse_head, parse_term

Given = Mapping[str, Any] | Iterable[Any] | str

_TYPED_DIGITS = 12


class Reader:
    """Reads the parts of one statement and its proof, and keeps what sympy brings along with them."""

    def __init__(self) -> None:
        self.abbreviations: dict[str, tuple[Sequence[str], Term]] = {}
        self.signs: dict[str, str] = {}  # the relation to 0 that sympy assumes of a variable
        self.sizes: dict[str, None] = {}  # the index sets that came from sympy
        self.sources: dict[str, None] = {}  # values that sympy computed
        self.ranges: dict[str, Any] = {}  # the first sympy index of each index set
        self.symbols: dict[str, Any] = {}  # the sympy symbol behind each name
        self.counts: dict[str, int] = {}  # the least value of each sympy symbol that counts a sum's terms
        self.may_be_empty: dict[str, Any] = {}  # the sympy sizes that are not declared positive
        self.vacuous_if: Term | None = None  # says that no count meets the hypotheses on it

    def formula(self, source: Any, scope: Sequence[Binder] = ()) -> Term:
        return self._read(source, scope, "F")

    def term(self, source: Any, scope: Sequence[Binder] = ()) -> Term:
        return self._read(source, scope, "T")

    def _read(self, source: Any, scope: Sequence[Binder], role: str) -> Term:
        if isinstance(source, str):
            term = (parse_formula if role == "F" else parse_term)(source, scope)
        elif role == "T" and not hasattr(source, "free_symbols"):
            term = ("num", exact(unrounded(source)))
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
        sources = _named(given)
        if not all(isinstance(source, str) for source in [goal, *sources.values()]):
            from verify.symbolic.symbols import note_sizes

            note_sizes([goal, *sources.values()], self)
        named = {name: self._counted(source, at or {}) for name, source in sources.items()}
        conclusion = self._counted(goal, at or {})
        self._require_plain_abbreviations()
        # A count is one number throughout, so the hypotheses that mention it go under its quantifier.
        moved = [named.pop(name) for name in list(named) if free_names(named[name]) & self.counts.keys()]
        if moved:
            condition = ("and", *moved) if len(moved) > 1 else moved[0]
            conclusion = ("implies", condition, conclusion)
            self.vacuous_if = self._for_all_counts(("not", condition))
        conclusion = self._for_all_counts(conclusion)
        for assumption in self._assumptions([*named.values(), conclusion]):
            if assumption not in named.values():
                named[next(f"H{n}" for n in count(len(named) + 1) if f"H{n}" not in named)] = assumption
        statement = Statement(tuple(named.values()), conclusion)
        statement.signature()
        return statement, list(named)

    def _require_plain_abbreviations(self) -> None:
        """An abbreviation is expanded as it stands, without what sympy says of its name or of a count."""
        for name in self.abbreviations:
            if name in {*self.signs, *self.counts, *self.ranges}:
                raise InputError(f"{name} has a sign or ends a range in sympy, so let cannot define it")
            for end in sorted(self._outside(name) & self.counts.keys()):
                raise InputError(f"{end} counts a sum's terms, so make it a parameter, as in {name}[{end}]")

    def _assumptions(self, formulas: Sequence[Term]) -> list[Term]:
        """What sympy assumes of the sizes, and of each entry that the formulas mention."""
        assumed = [(">=", ("len", name), ("num", Fraction(1))) for name in self.sizes]
        for entry, binders in (found for formula in formulas for found in _entries(formula, {})):
            if entry[1] in self.signs:
                assumed.append(quantified(binders, (self.signs[entry[1]], entry, ZERO)))
        return [formula for n, formula in enumerate(assumed) if not restates(formula, assumed[:n])]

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


def unrounded(number: Any) -> Any:
    """A float with all its digits in use may be 1/3 or 0.3333333333333333, and a proof tells them apart."""
    if isinstance(number, float) and float(f"{number:.{_TYPED_DIGITS}g}") != number:
        raise InputError(
            f"the float {number!r} looks rounded. Give the exact number, such as sympy.Rational(1, 3) or "
            f'sympy.pi, or sympy.Rational("{number!r}") if these digits are meant'
        )
    return number


def _named(given: Given) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
        return {f"H{n}": source for n, source in enumerate(listed, 1)}
    named = {str(name): source for name, source in given.items()}
    if len(named) < len(given):
        raise InputError("two hypotheses have the same name")
    return named


def _entries(term: Term, scope: Mapping[str, str]) -> Iterator[tuple[Term, list[Binder]]]:
    """Each variable in a term, with the binders of its indices."""
    if term[0] == "var":
        yield term, list({name: scope[name] for name, _ in term[2:] if name in scope}.items())
    for letter, part in parts(term):
        if letter == "B":
            scope = {**scope, part: NAT if term[0] == "series" else term[2]}
        elif letter in "TF":
            yield from _entries(part, scope)


def problem_of(statement: Statement) -> dict[str, Any]:
    return {"given": list(statement.given), "goal": statement.goal}
