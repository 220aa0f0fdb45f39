"""Statements as users give them: text or sympy, with definitions."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact
from verify.kernel.symbolic.deduction import restates
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import definitions
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import (
    MAX_POWER,
    NAT,
    ZERO,
    Binder,
    Index,
    Set,
    Substitution,
    Term,
    binds,
    children,
    free_names,
    quantified,
    read,
    rebuilt,
)
from verify.symbolic.language import loops, sets
from verify.symbolic.language.arrays import axes_of, shape
from verify.symbolic.language.elements import as_value
from verify.symbolic.language.expressions import Reading
from verify.symbolic.language.text import Misfit, Source, parse_head
from verify.symbolic.language.vocabulary import Definition, Scope, Vocabulary, is_open

Given = Mapping[str, Any] | Iterable[Any] | str

_TYPED_DIGITS = 12
PARAMETER = "?"  # to sympy's reader, the set of a definition's index while each use may still decide it


def indices_in(binders: Sequence[Binder]) -> dict[str, Term]:
    return {name: ("index", domain) for name, domain in binders}


def at_elements(term: Term, scope: Scope) -> Term:
    """The term with the element in place of each index for which the scope has one."""
    elements = {name: kind[2] for name, kind in scope.items() if kind[0] == "index" and len(kind) > 2}
    return Substitution(indices=elements)(term) if elements else term


def parse_formula(source: str, scope: Sequence[Binder] = ()) -> Term:
    return Reader().formula(source, indices_in(scope))


def parse_term(source: str, scope: Sequence[Binder] = ()) -> Term:
    return Reader().term(source, indices_in(scope))


class Reader:
    """Reads the parts of one statement and its proof, and keeps what sympy brings along with them."""

    def __init__(self) -> None:
        self.words = Vocabulary()
        self.signs: dict[str, str] = {}  # the relation to 0 that sympy assumes of a variable
        self.sizes: dict[str, None] = {}  # the index sets that came from sympy
        self.sources: dict[str, None] = {}  # values that sympy computed
        self.ranges: dict[str, Any] = {}  # the first sympy index of each index set
        self.symbols: dict[str, Any] = {}  # the sympy symbol behind each name
        self.counts: dict[str, int] = {}  # the least value of each sympy symbol that counts a sum's terms
        self.may_be_empty: dict[str, Any] = {}  # the sympy sizes that are not declared positive
        self.vacuous_if: Term | None = None  # says that no count meets the hypotheses on it

    def formula(self, source: Any, scope: Scope | None = None) -> Term:
        return self._read(source, scope or {}, "F")

    def term(self, source: Any, scope: Scope | None = None) -> Term:
        """A real."""
        return self._read(source, scope or {}, "T")

    def value(self, source: Any, scope: Scope | None = None) -> Term:
        """A real, an element, or an array of either."""
        return self._read(source, scope or {}, "K")

    def expression(self, source: str, scope: Scope) -> Term:
        """A value or a formula."""
        text = Source.parse(source)
        with text.reading():
            return at_elements(Reading(text, self.words, scope).expression(text.tree), scope)

    def index_set(self, source: str, scope: Scope) -> Set:
        text = Source.parse(source)
        with text.reading():
            return sets.whole_set(Reading(text, self.words, scope), text.tree)

    def _read(self, source: Any, scope: Scope, role: str) -> Term:
        return at_elements(self._as_written(source, scope, role), scope)

    def _as_written(self, source: Any, scope: Scope, role: str) -> Term:
        if not isinstance(source, str):
            return read(self._converted(source, scope, "F" if role == "F" else "T"), role)
        text = Source.parse(source)
        with text.reading():
            reading = Reading(text, self.words, scope)
            term = {"F": reading.formula, "T": reading.number, "K": reading.value}[role](text.tree)
            if role == "T" and axes_of(term):
                raise text.refuse(text.tree, f"has the shape {shape(term)}, where a number is needed")
            return read(term, role)

    def _converted(self, source: Any, scope: Scope, role: str) -> Term:
        if role == "T" and not hasattr(source, "free_symbols"):
            return ("num", exact(unrounded(source)))
        from verify.symbolic.from_sympy import convert

        indices = [
            (name, PARAMETER if is_open(x[1]) else x[1]) for name, x in scope.items() if x[0] == "index"
        ]
        return self._with_calls(convert(source, role, indices, self), scope)

    def _with_calls(self, term: Term, scope: Scope) -> Term:
        """To sympy, a definition is one more array."""
        if term[0] == "var" and term[1] in self.words.definitions:
            indices = [
                as_value(i, scope[i[0]][1])
                if i[0] in scope
                else ("num", Fraction(i[1]))
                if i[0] is None
                else ("count", i)
                for i in term[2:]
            ]
            try:
                return self.words.called(term[1], [], indices)
            except Misfit as misfit:
                raise InputError(f"{term[1]} {misfit}") from None
        if binds(term):
            scope = {**scope, term[1]: ("index", NAT if term[0] in ("series", "chain") else term[2])}
        return rebuilt(term, lambda inner: self._with_calls(inner, scope))

    def binders(self, source: str, scope: Scope) -> list[Term]:
        """Read "s in S, v in Real(S)" as the links of a comprehension."""
        text = Source.parse(source)
        links: list[Term] = []
        names: list[str] = []
        with text.reading():
            for item in text.tree.elts if isinstance(text.tree, ast.Tuple) else [text.tree]:
                match item:
                    case ast.Name(name):
                        names.append(name)
                    case ast.Compare(ast.Name(name), [ast.In()], [domain]):
                        for each in [*names, name]:
                            links += loops.binder(
                                Reading(text, self.words, {**scope, **loops.scope_of(links)}), each, domain
                            )
                        names = []
                    case _:
                        names.append("")
            if names:
                raise InputError(
                    'expected indices such as "s in S, a in A", or variables such as "v in Real(S)"'
                )
        return [("where", at_elements(link[1], scope)) if link[0] == "where" else link for link in links]

    def define(self, head: str, body: Any, scope: Scope | None = None) -> None:
        name, parameters, indices, named = parse_head(head)
        outer, own = dict(scope or {}), {*parameters, *indices}
        if not isinstance(body, str):
            if parameters:
                raise InputError(f"give the definition of {head} as text, since it has parameters")
            term = self._converted(body, outer | indices_in([(index, PARAMETER) for index in indices]), "T")
            outside = frozenset(free_names(term) - own)
            self.words.define(
                name,
                Definition(
                    [], indices, outside, lambda inner: self._converted(body, outer | dict(inner), "T")
                ),
            )
            return
        text = Source.parse(body)

        def elaborated(inner: Scope) -> Term:
            with text.reading():
                return Reading(text, self.words, outer | dict(inner)).expression(text.tree)

        called = {
            x.func.id for x in ast.walk(text.tree) if isinstance(x, ast.Call) and isinstance(x.func, ast.Name)
        }
        outside = frozenset(text.names - own - (set() if parameters else called))
        self.words.define(
            name,
            Definition(
                parameters,
                indices,
                outside,
                elaborated,
                text,
                {i: self.index_set(x, outer) for i, x in named.items()},
            ),
        )
        if isinstance(text.tree, ast.Set | ast.BinOp) and any(
            isinstance(x, ast.Set) for x in ast.walk(text.tree)
        ):
            with text.reading():
                sets.members(Reading(text, self.words), text.tree)  # makes its labels known

    def declare(self, source: Any) -> None:
        if isinstance(source, str):
            text = Source.parse(source)
            with text.reading():
                sets.declare(Reading(text, self.words), text.tree)

    def statement(
        self, goal: Any, given: Given, let: Mapping[str, Any] | None, at: Mapping[str, Any] | None = None
    ) -> tuple[Statement, list[str]]:
        """The statement, and the names of its hypotheses. `at` may give values to sympy's counts."""
        if not isinstance(let or {}, Mapping):
            raise InputError('let must be a dict, such as {"T[s]": "r[s] + v[s]"}')
        for head, body in (let or {}).items():
            self.define(head, body)
        sources = _named(given)
        if not all(isinstance(source, str) for source in [goal, *sources.values()]):
            from verify.symbolic.symbols import note_sizes

            note_sizes([goal, *sources.values()], self)
        for source in [*sources.values(), goal]:
            self.declare(source)
        named = {name: self._counted(source, at or {}) for name, source in sources.items()}
        conclusion = self._counted(goal, at or {})
        self._require_plain_definitions()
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
        definitions(statement.formulas)  # first, since it has the clearer message for a captured name
        self.words.learn(statement.signature())
        statement.definitions()
        return statement, list(named)

    def _require_plain_definitions(self) -> None:
        """A definition is read as it stands, without what sympy says of its name or of a count."""
        for name, definition in self.words.definitions.items():
            if name in {*self.signs, *self.counts, *self.ranges}:
                raise InputError(f"{name} has a sign or ends a range in sympy, so let cannot define it")
            for end in sorted(definition.outside & self.counts.keys()):
                raise InputError(f"{end} counts a sum's terms, so make it a parameter, as in {name}[{end}]")

    def _assumptions(self, formulas: Sequence[Term]) -> list[Term]:
        """What sympy assumes of the sizes, and of each entry that the formulas mention."""
        assumed = [(">=", ("len", name), ("num", Fraction(1))) for name in self.sizes]
        for entry, binders in (
            found for formula in formulas if self.signs for found in _entries(unfolded(formula), {})
        ):
            if entry[1] in self.signs:
                assumed.append(quantified(binders, (self.signs[entry[1]], entry, ZERO)))
        return [formula for n, formula in enumerate(assumed) if not restates(formula, assumed[:n])]

    def _for_all_counts(self, formula: Term) -> Term:
        return quantified([(name, NAT) for name in sorted(free_names(formula) & self.counts.keys())], formula)

    def _counted(self, source: Any, at: Mapping[str, Any]) -> Term:
        """A formula in which each of sympy's counts is a free index, or has the value that `at` gives it."""
        formula = self.formula(source, indices_in([(name, NAT) for name in self.counts]))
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


def _entries(term: Term, scope: Mapping[str, Any]) -> Iterator[tuple[Term, list[Binder]]]:
    """Each variable in a term without definitions, with the binders of its indices."""
    if term[0] == "var":
        yield term, list({name: scope[name] for name, _ in term[2:] if name in scope}.items())
    if binds(term):
        scope = {**scope, term[1]: NAT if term[0] in ("series", "chain") else term[2]}
    for inner in children(term):
        yield from _entries(inner, scope)


def problem_of(statement: Statement) -> dict[str, Any]:
    return {"given": list(statement.given), "goal": statement.goal}
