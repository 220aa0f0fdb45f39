"""A statement at a point, which confirms an instance or refutes the statement.

The kernel evaluates it there. Where a part would take infinitely many cases, it checks a proof of that
part's value.
"""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.numbers import capped, exact, text
from verify.kernel.symbolic.evaluation import COMBINED, MAX_OPERATIONS, Endless, Evaluator, Names, counts
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import DEFINED, meaning, unfolded
from verify.kernel.symbolic.polynomials import Poly
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import (
    BOOL,
    NAT,
    UNIT,
    ZERO,
    Index,
    Set,
    Substitution,
    Term,
    applied,
    children,
    conjunction,
    free_names,
    nameless,
    quantified,
    read,
    space_of,
    subterms,
)
from verify.kernel.symbolic.theorems import check_theorem
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_QUANTIFIERS = {"all": all, "any": any}
_PADDING = {"sum": [ZERO], "series": [ZERO], "prod": [UNIT], "chain": [UNIT]}  # an operation has two operands


def check_point(problem: Fields, evidence: Fields) -> Conclusion:
    """The point meets the hypotheses. If the goal fails there it is refuted; if not, this instance holds."""
    statement = Statement.read(problem)
    point = (ProvedPoint if "parts" in evidence else Point)(statement.signature(), evidence["point"])
    if isinstance(point, ProvedPoint):
        point.accept(evidence)
    holds = point.judge(statement)
    if not holds:
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, str(statement), {"witness": point.spelled})
    values = ", ".join(f"{name} = {value}" for name, value in point.spelled.items()).replace("'", "")
    return Conclusion(
        Verdict.CERTIFIED, Scope.INSTANCE, f"{statement}\nat {values}" if values else str(statement)
    )


def claim_of(part: Term, outcome: Term | bool) -> Term:
    return (part if outcome else ("not", part)) if isinstance(outcome, bool) else ("==", part, outcome)


def _constant(data: Any) -> Term:
    term = read(data, "T")
    require(Signature.of([term]) == Signature(), "a value must be a constant")
    return term


def _shown(value: Term) -> str:
    """A point lists no definitions, so they are written out."""
    return show(unfolded(value, {x[1] for x in subterms(value) if x[0] == "call"}))


def _has_unseen_duties(term: Term) -> bool:
    """Evaluation visits only the first step counts, so it cannot show that later ones are in the domain."""
    endless = (x for x in subterms(term) if x[0] in ("all", "any") and x[2] == NAT)
    return any(Evaluator.end_of(x) is None and any(map(counts, duties(x))) for x in endless)


def _has_partial_argument(term: Term) -> bool:
    """A value that is put in for a name may ignore its argument, as f(x) = 1 does in f(log(-1))."""
    uses = (x for x in subterms(term) if x[0] in ("var", "map", "apply"))
    return any(any(duties(argument)) for x in uses for argument in children(x))


class Point(Evaluator):
    """A size for each index set, and a value for each variable.

    An array is nested lists, and a sequence repeats its last entry forever. A map's entries are positions,
    from 0. `{"term": ...}` gives a constant in place of a number, or a formula in place of a whole value.
    A formula may use the variables that are not formulas themselves.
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
            if self._is_formula(name, values):
                self._read_formula(name, read(values[name]["term"], "K"), values)
            else:
                self.tables[name], self.spelled[name] = self._read(values[name], name, signature.axes[name])
                self.define(name, self.tables[name], signature.axes[name])

    def _read_formula(self, name: str, value: Term, values: Fields) -> None:
        own, signature = Signature.of([("declared", value)]), self.signature
        fits = space_of(value) == signature.space(name) and own.sets.keys() <= self.sizes.keys()
        require(fits, f"the formula for {name} must fit it")
        self._require_no_positions(name)
        for other in own.variables:
            listed = other in signature.axes and not self._is_formula(other, values)
            require(listed and own.space(other) == signature.space(other), f"{name} cannot depend on {other}")
        self.formulas[name], parameters = value, list[str]()
        while value[0] == "lambda":
            parameters, value = [*parameters, value[1]], value[3]
        self.spelled[f"{name}({', '.join(parameters)})" if parameters else name] = _shown(value)

    def _require_no_positions(self, name: str) -> None:
        """Only a table shows whether a literal index lies within its set."""
        axes = (self.signature.axes[name][n] for own, n in self.signature.literal_axes if own == name)
        require(all(axis in (None, NAT) for axis in axes), f"an index of {name} may be out of range")

    def _is_formula(self, name: str, values: Fields) -> bool:
        is_term = isinstance(values[name], Mapping) and self.signature.space(name) != ("Real",)
        return is_term or name in self.signature.functions

    def _read(self, data: Any, name: str, axes: tuple[Set | None, ...]) -> tuple[Any, Any]:
        if not axes and (target := self.signature.targets.get(name)):
            position = capped(data, name, 0, MAX_OPERATIONS if target == NAT else self.size(target) - 1)
            return position, self._spelled(target, position, is_entry=bool(self.signature.axes[name]))
        if not axes and isinstance(data, Mapping):
            return (term := _constant(data["term"])), _shown(term)
        if not axes:
            return ("num", exact(data, name)), text(exact(data, name))
        endless = axes[0] in (None, NAT)
        if not isinstance(data, list) or not data or not (endless or len(data) == self.size(axes[0] or NAT)):
            raise InputError(f"{name} needs an entry for each index in {spell_set(axes[0] or 'use')}")
        self.longest = max(self.longest, len(data) * endless)
        entries, spelled = zip(*(self._read(row, name, axes[1:]) for row in data), strict=True)
        return list(entries), list(spelled)

    @staticmethod
    def _spelled(domain: Set, position: int, is_entry: bool) -> int | str:
        """A label that is a number must not be taken for a position."""
        if isinstance(domain, str) or domain[0] != "labels":
            return position
        label = domain[1 + position]
        return bool(position) if domain == BOOL and is_entry else int(label) if label.isdecimal() else label

    def with_formulas(self, term: Term) -> Term:
        return Substitution(self.formulas)(term) if self.formulas.keys() & free_names(term) else term

    def meets(self, formula: Term) -> bool:
        return self.truth(self.with_formulas(formula), {})

    def judge(self, statement: Statement) -> bool:
        """Whether the goal holds here. The hypotheses must."""
        for formula in statement.given:
            require(self.meets(formula), f"the point breaks the hypothesis {show(formula)}")
        holds = self.meets(statement.goal)
        for formula in statement.formulas:
            if _has_partial_argument(unfolded(formula)):
                self._require_defined(formula, map(self.with_formulas, duties(formula)), "")
        for formula in map(self.with_formulas, statement.formulas if holds else statement.given):
            if _has_unseen_duties(unfolded(formula)):
                self._require_defined(formula, filter(counts, duties(formula)), " at some step count")
        return holds

    def _require_defined(self, formula: Term, conditions: Iterable[Term], where: str) -> None:
        for condition in conditions:
            try:
                require(self.truth(condition, {}), f"{show(formula)} is undefined{where}")
            except Endless:
                raise Endless(f"{show(formula)} is not shown to be defined in every case") from None


class ProvedPoint(Point):
    """A point at which a theorem gives the values of the parts that evaluation cannot finish.

    A part has no bound name from outside it, so definitions and finite binders around it are written out.
    """

    def __init__(self, signature: Signature, values: Fields) -> None:
        self.proved: dict[Term, Poly | bool] = {}
        super().__init__(signature, values)

    def accept(self, evidence: Fields) -> None:
        """`parts` pairs a formula with true or false, or a term with a constant. The steps prove them all."""
        claims = []
        for part, outcome in evidence["parts"]:
            part = read(part, "F" if isinstance(outcome, bool) else "T")
            outcome = outcome if isinstance(outcome, bool) else _constant(outcome)
            self.proved[nameless(part)] = outcome if isinstance(outcome, bool) else self.value(outcome, {})
            claims.append(claim_of(part, outcome))
        theorem = check_theorem({"given": [], "goal": conjunction(claims)}, evidence)
        require(not theorem.rests_on, "a proof at a point may cite nothing")

    def truth(self, formula: Term, at: Names) -> bool:
        return self._finished(formula, at, super().truth, self.truth)

    def value(self, term: Term, at: Names) -> Poly:
        return self._finished(term, at, super().value, self.value)

    def _finished(
        self, term: Term, at: Names, evaluate: Callable[..., Any], again: Callable[..., Any]
    ) -> Any:
        try:
            return evaluate(term, at)
        except Endless:
            if at:
                raise
            if term[0] in {*COMBINED, *_QUANTIFIERS} and (term[2] != NAT or self.end_of(term) is not None):
                domain = NAT if term[0] in ("series", "chain") else term[2]
                elements = (self.element(domain, names[term[1]]) for names in self._each(term, at))
                cases = [applied(term, [("member", domain, element)]) for element in elements]
                if term[0] in _QUANTIFIERS:  # Unlike `and` and `or`, they need each case to be defined.
                    return _QUANTIFIERS[term[0]]({again(case, at) for case in cases})
                return again((COMBINED[term[0]], *cases, *_PADDING.get(term[0], cases[:1])), at)
            if term[0] in DEFINED and term[0] not in ("declared", "tends", "converges", "invertible"):
                return again(meaning(term), at)
            if (outcome := self.outcome(term)) is None:
                raise
            return outcome

    def outcome(self, part: Term) -> Poly | bool | None:
        return self.proved.get(nameless(self.closed(part)))

    def closed(self, term: Term) -> Term:
        """The term with this point's values for its variables, and with labels for its sets."""
        axes = {name: self.signature.axes[name] for name in free_names(term) if name in self.tables}
        for name, own in axes.items():
            require(None not in own, "an index has no set")
            self._require_no_positions(name)
        tables = {name: self._written(self.tables[name], name, own) for name, own in axes.items()}
        return Substitution(sets={name: self._labels(name) for name in self.sizes})(
            Substitution(tables)(term)
        )

    def _labels(self, name: str) -> Set:
        return ("labels", *map(str, range(self.sizes[name])))

    def _written(self, table: Any, name: str, axes: Any) -> Term:
        """A table as a term, which finds the entry by halving each axis."""
        binders = [(f"i{n}", axis) for n, axis in enumerate(axes)]
        target = self.signature.targets.get(name)

        def pick(rows: Any, depth: int, start: int = 0) -> Any:
            if depth == len(axes):
                return rows if target is None else self.element(target, rows)
            if all(row == rows[0] for row in rows):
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
        same = [("delta", index, self.element(axis, n)) for n in range(start, stop)]
        return (">", ("add", ZERO, *same), ZERO)

    def element(self, domain: Set, position: int) -> Index:
        if domain == NAT:
            return (None, position)
        if isinstance(domain, str) or domain[0] == "labels":
            return (("label", self._labels(domain) if isinstance(domain, str) else domain, position), 0)
        located = self.located(domain, position)
        indices = [self.element(domain[1 + n], inner) for n, inner in located]
        return (
            ("tuple", domain, *indices)
            if domain[0] == "product"
            else ("inject", domain, located[0][0], *indices),
            0,
        )
