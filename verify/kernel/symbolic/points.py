"""A statement at a point, which confirms an instance or refutes the statement.

The kernel evaluates it there. Where that would take infinitely many cases, it checks a proof of what is
left once the point's values are put in.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import capped, exact, text
from verify.kernel.symbolic.evaluation import MAX_OPERATIONS, Evaluator, counts
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import (
    NAT,
    ZERO,
    Index,
    Set,
    Substitution,
    Term,
    children,
    conjunction,
    free_names,
    quantified,
    read,
    space_of,
)
from verify.kernel.symbolic.theorems import check_theorem
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def check_point(problem: Fields, evidence: Fields) -> Conclusion:
    """The point meets the hypotheses. If the goal fails there it is refuted; if not, this instance holds."""
    statement = Statement.read(problem)
    point = Point(statement.signature(), evidence["point"])
    if "steps" in evidence:
        holds = evidence["holds"] is True
        left = {"given": [], "goal": point.left_to_prove(statement, holds)}
        require(not check_theorem(left, evidence).rests_on, "a proof at a point may cite nothing")
    else:
        holds = _evaluated(point, statement)
    if not holds:
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, str(statement), {"witness": point.spelled})
    values = ", ".join(f"{name} = {value}" for name, value in point.spelled.items()).replace("'", "")
    return Conclusion(
        Verdict.CERTIFIED, Scope.INSTANCE, f"{statement}\nat {values}" if values else str(statement)
    )


def _evaluated(point: "Point", statement: Statement) -> bool:
    for formula in statement.given:
        require(point.meets(formula), f"the point breaks the hypothesis {show(formula)}")
        _require_defined_throughout(unfolded(point.with_formulas(formula)))
    if holds := point.meets(statement.goal):
        _require_defined_throughout(unfolded(point.with_formulas(statement.goal)))
    return holds


def _require_defined_throughout(term: Term) -> None:
    """Evaluation visits only the first step counts, so it cannot show that later ones are in the domain."""
    if term[0] in ("all", "any") and term[2] == NAT and Evaluator.end_of(term) is None:
        unseen = any(map(counts, duties(term)))
        require(not unseen, f"{show(term)} is not shown to be defined at every step count")
    for inner in children(term):
        _require_defined_throughout(inner)


class Point(Evaluator):
    """A size for each index set, and a value for each variable.

    An array is nested lists, and a sequence repeats its last entry forever. A map's entries are positions,
    from 0. `{"term": ...}` gives a constant in place of a number, or a formula in place of a whole value.
    """

    def __init__(self, signature: Signature, values: Fields) -> None:
        for name in [*signature.sets, *signature.axes, *signature.functions]:
            if name not in values:
                raise InputError(f"the point has no value for {name}")
        super().__init__({name: capped(values[name], name, 1, MAX_OPERATIONS) for name in signature.sets})
        self.signature, self.spelled = signature, dict[str, Any](self.sizes)
        self.formulas: dict[str, Term] = {}
        self.tables: dict[str, Any] = {}  # nested lists of terms, or of positions
        for name in [*signature.axes, *signature.functions]:
            if isinstance(values[name], Mapping) and signature.space(name) != ("Real",):
                self._read_formula(name, read(values[name]["term"], "K"))
            else:
                self.tables[name], self.spelled[name] = self._read(values[name], name, signature.axes[name])
                self.define(name, self.tables[name], signature.axes[name])

    def _read_formula(self, name: str, value: Term) -> None:
        own = Signature.of([("declared", value)])
        fits = space_of(value) == self.signature.space(name) and own.sets.keys() <= self.sizes.keys()
        require(fits and not own.variables, f"the formula for {name} must fit it, and have no other variable")
        self.formulas[name], self.spelled[name] = value, show(value)

    def _read(self, data: Any, name: str, axes: tuple[Set | None, ...]) -> tuple[Any, Any]:
        if not axes and (target := self.signature.targets.get(name)):
            position = capped(data, name, 0, MAX_OPERATIONS if target == NAT else self.size(target) - 1)
            return position, position
        if not axes and isinstance(data, Mapping):
            term = read(data["term"], "T")
            require(Signature.of([term]) == Signature(), "a value must be a constant")
            return term, show(term)
        if not axes:
            return ("num", exact(data, name)), text(exact(data, name))
        endless = axes[0] in (None, NAT)
        if not isinstance(data, list) or not data or not (endless or len(data) == self.size(axes[0] or NAT)):
            raise InputError(f"{name} needs an entry for each index in {spell_set(axes[0] or 'use')}")
        self.longest = max(self.longest, len(data) * endless)
        entries, spelled = zip(*(self._read(row, name, axes[1:]) for row in data), strict=True)
        return list(entries), list(spelled)

    def with_formulas(self, term: Term) -> Term:
        return Substitution(self.formulas)(term) if self.formulas.keys() & free_names(term) else term

    def meets(self, formula: Term) -> bool:
        return self.truth(self.with_formulas(formula), {})

    def left_to_prove(self, statement: Statement, holds: bool) -> Term:
        """That the hypotheses hold here, and the goal or its negation, as a formula without variables."""
        sets = {name: ("labels", *map(str, range(size))) for name, size in self.sizes.items()}
        require(all(None not in axes for axes in self.signature.axes.values()), "an index has no set")
        tables = {
            name: self._written(table, name, self.signature.axes[name]) for name, table in self.tables.items()
        }
        formula = conjunction([*statement.given, statement.goal if holds else ("not", statement.goal)])
        return Substitution(sets=sets)(Substitution(self.formulas | tables)(formula))

    def _written(self, table: Any, name: str, axes: Any) -> Term:
        """A table as a term, which finds the entry by halving each axis."""
        binders = [(f"i{n}", axis) for n, axis in enumerate(axes)]
        target = self.signature.targets.get(name)

        def pick(rows: Any, depth: int, start: int = 0) -> Any:
            if depth == len(axes):
                return rows if target is None else self._element(target, rows)
            if len(rows) == 1:
                return pick(rows[0], depth + 1)
            half, (index, axis) = len(rows) // 2, binders[depth]
            sides = pick(rows[:half], depth, start), pick(rows[half:], depth, start + half)
            test = self._is_before((index, 0), axis, start, start + half)
            return ("if", test, *sides) if target is None else (("choose", test, *sides), 0)

        return quantified(
            binders, pick(table, 0) if target is None else ("member", target, pick(table, 0)), "array"
        )

    def _is_before(self, index: Index, axis: Set, start: int, stop: int) -> Term:
        if axis == NAT:
            return ("<", ("count", index), ("num", Fraction(stop)))
        same = [("delta", index, self._element(axis, n)) for n in range(start, stop)]
        return (">", ("add", ZERO, *same), ZERO)

    def _element(self, domain: Set, position: int) -> Index:
        if domain == NAT:
            return (None, position)
        if isinstance(domain, str) or domain[0] == "labels":
            return (("label", domain, position), 0)
        located = self.located(domain, position)
        indices = [self._element(domain[1 + n], inner) for n, inner in located]
        return (
            ("tuple", domain, *indices)
            if domain[0] == "product"
            else ("inject", domain, located[0][0], *indices),
            0,
        )
