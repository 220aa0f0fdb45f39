"""A proved theorem, at arrays that meet its hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import prod
from types import MappingProxyType
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected, require
from verify.kernel.numbers import brief
from verify.kernel.numeric.bounds import spread
from verify.kernel.numeric.evaluator import At, Axis, Evaluator, names_of
from verify.kernel.numeric.tables import Data, Table
from verify.kernel.symbolic.arrays import revealed
from verify.kernel.symbolic.deduction import conjuncts, restates
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import (
    BOOL,
    NAT,
    RELATIONS,
    Substitution,
    Term,
    conjunction,
    free_names,
    read,
    space_of,
    subterms,
)
from verify.kernel.symbolic.theorems import check_theorem
from verify.kernel.verdicts import Conclusion, Scope, Verdict

Pieces = Mapping[Term, Term]

_SPELLED_ENTRIES = 16
_STATED = ("given", "goal", "rests_on")
_RESERVED = ("verdict", "scope", "statement", "rests_on", "notes")  # A fact may not pass for one of these.


class Proved(dict[str, Any]):
    """A theorem's evidence, checked as it is made, so that its many instances need not check it again."""

    def __init__(self, problem: Fields, evidence: Fields) -> None:
        super().__init__(evidence)
        self.statement, self.rests_on = Statement.read(problem), check_theorem(problem, evidence).rests_on
        self.stated = [problem.get(name) for name in _STATED]

    @classmethod
    def read(cls, problem: Fields, evidence: Fields) -> "Proved":
        is_known = isinstance(evidence, Proved) and evidence.stated == [problem.get(name) for name in _STATED]
        return evidence if is_known and isinstance(evidence, Proved) else cls(problem, evidence)


@np.errstate(all="ignore")
def check_instance(problem: Fields, evidence: Fields) -> Conclusion:
    """The goal holds at the data, for all values of the other names that meet the hypotheses on them.

    Those hypotheses are the conclusion's conditions, unless a second theorem shows that they can be met.
    An array may be given as one of the `terms`, over the data, which must then be defined there.
    With `refutes`, the goal is `not claim`, and the conclusion is about the claim.
    """
    theorem = Proved.read(problem, evidence)
    statement, values = theorem.statement, problem["at"]
    terms = {read(name, "V"): read(term, "K") for name, term in problem.get("terms", {}).items()}
    sources, given = theorem.rests_on, {*values, *terms}
    settled, unsettled = split(statement.given, given)
    formulas = [*statement.formulas, *(("declared", term) for term in terms.values())]
    if "existence" in evidence:
        sources += check_theorem(evidence["existence"]["problem"], evidence["existence"]).rests_on
        existence = Statement.read(evidence["existence"]["problem"])
        _require_existence(existence.goal, list(unsettled), given)
        conditions, unknowable = split(existence.given, given)
        require(not unknowable, "the hypotheses of the proof of existence must be settled by the data")
        settled, unsettled, formulas = {**conditions, **settled}, {}, [*formulas, *existence.formulas]
    signature = signature_of(tuple(formulas))
    evaluator = Evaluator(data := Data(signature, values))
    for name, term in terms.items():
        fits = name in signature.axes.keys() - values.keys() and space_of(term) == signature.space(name)
        require(fits and free_names(term) <= values.keys(), f"the term for {name} must fit it, and the data")
        settled = {**{unfolded(duty): duty for duty in duties(term)}, **settled}
    for piece, hypothesis in settled.items():
        if not evaluator.truth(
            piece := _in_full(piece, tuple(terms.items())) if terms else piece, {}
        ).low.all():
            raise Rejected(f"the hypothesis {show(hypothesis)} {_failure(evaluator, piece, {})}")
    sources += tuple(f"the hypothesis {show(x)}" for x in dict.fromkeys(unsettled.values()))
    scalars = {name for name, table in data.tables.items() if not table.shape}
    shown = () if "reports" in problem else names_of(statement.goal)
    reports = problem.get("reports", {name: "exact" for name in shown if name in scalars})
    verdict = Verdict.CONDITIONAL if sources else Verdict.CERTIFIED
    if problem.get("refutes"):
        require(statement.goal[0] == "not" and not sources, "only a negation that rests on nothing refutes")
        verdict, statement = Verdict.REFUTED, Statement(statement.given, statement.goal[1])
    return Conclusion(
        verdict,
        Scope.INSTANCE,
        _described(statement, data, terms, problem.get("labels", {})),
        {name: _fact(values, name, form) for name, form in reports.items() if name not in _RESERVED},
        tuple(dict.fromkeys(sources)),
    )


def _fact(values: Fields, name: str, form: str) -> object:
    """A number or a dense array of the data, whether it is 1, or None for a name that has no value."""
    require((form == "none") != (name in values), f"{name[:40]} is not reported as the data have it")
    entries = None if form == "none" else Numbers.read(values[name], name).fractions()
    return entries == 1 if form == "flag" else entries


@lru_cache(maxsize=64)
def signature_of(formulas: tuple[Term, ...]) -> Signature:
    """It is shared by all instances of a theorem, so nothing may add to it."""
    return Signature.of(formulas)


def split(given: Sequence[Term], names: Iterable[str]) -> tuple[Pieces, Pieces]:
    """The conjuncts that these names settle, and the others, each with the hypothesis that it is part of."""
    return _split(tuple(given), frozenset([NAT, *names]))


@lru_cache(maxsize=256)
def _split(given: tuple[Term, ...], known: frozenset[str]) -> tuple[Pieces, Pieces]:
    pieces = {piece: hypothesis for hypothesis in given for piece in conjuncts(unfolded(hypothesis))}
    settled = {piece: x for piece, x in pieces.items() if free_names(piece) <= known}
    return MappingProxyType(settled), MappingProxyType({k: x for k, x in pieces.items() if k not in settled})


@lru_cache(maxsize=256)
def _in_full(formula: Term, terms: tuple[tuple[str, Term], ...]) -> Term:
    return Substitution({name: unfolded(term) for name, term in terms})(formula)


def _require_existence(goal: Term, unsettled: list[Term], given: set[str]) -> None:
    goal = unfolded(goal)
    while goal[0] == "exists":
        require(goal[1] not in given, f"the proof of existence chooses {goal[1]}, which is given")
        goal = goal[3]
    require(restates(conjunction(unsettled), [goal]), "the proof of existence leaves out a hypothesis")


def _failure(evaluator: Evaluator, formula: Term, at: At) -> str:
    """The first entry at which a formula is not shown to hold, and its two sides there."""
    while (formula := _by_entry(formula))[0] in ("all", "implies"):
        if formula[0] == "all":
            formula = formula if formula[1] in at else revealed(formula)
            name, size = formula[1], evaluator.data.size(formula[2])
            holds = evaluator.truth(formula[3], {**at, name: Axis(np.arange(size), size)}).low
            at = {**at, name: Axis(np.array([holds.argmin()]), size)}
        elif not evaluator.truth(formula[1], at).low.all():
            break
        formula = formula[-1]
    place = ", ".join(f"{name} = {axis.positions[0]}" for name, axis in at.items())
    place = f" at {place}" if place else ""
    if evaluator.truth(formula, at).high.all():
        return f"is undefined{place}, or too close to call"
    if formula[0] not in RELATIONS:
        return f"fails{place}"
    left, right = (evaluator.value(side, at) for side in formula[1:])
    is_quick = at or all(x[0] != "sum" for x in subterms(formula))
    if evaluator.finer and (is_quick or not left.compared(right, "!=").low.all()):
        left, right = (evaluator.finer.value(side, at) for side in formula[1:])
    x, y = (side.interval() for side in (left, right))
    if x is None or y is None:
        return f"fails{place}"
    return f"fails{place}: its sides are {_rough(x)} and {_rough(y)}"


def _by_entry(formula: Term) -> Term:
    """A bound on a maximum, as a bound on each entry."""
    match formula:
        case ("<" | "<=" as relation, ("max_over", k, over, entry), bound) if k not in free_names(bound):
            return ("all", k, over, (relation, entry, bound))
    return formula


def _rough(interval: tuple[Fraction, Fraction]) -> str:
    """With no more digits than the two ends share."""
    low, high = interval
    digits = next((n for n in range(17, 1, -1) if (high - low) * 10**n <= abs(low + high)), 1)
    return brief(low, 20) if low == high else "~" + brief((low + high) / 2, digits).lstrip("~")


def _entries(table: Table) -> list[Fraction]:
    x = table.at(places := np.arange(prod(table.shape)), exactly=True)
    return [Fraction(int(y.numerator), int(y.denominator) * x.scale) for y in spread(x.low, places.shape)]


def _described(statement: Statement, data: Data, terms: Mapping[str, Term], labels: Fields) -> str:
    """A label names the code that made an array. It is quoted, since nothing checks it."""
    signature, spelled = (
        signature_of(statement.formulas),
        {f"len({name})": str(n) for name, n in data.sizes.items()},
    )
    for name, array in (data.tables | data.maps).items():
        if prod(array.shape) > _SPELLED_ENTRIES:
            spelled[name] = f"a {' x '.join(map(str, array.shape))} array"
        else:
            entries = list(map(brief, _entries(array))) if isinstance(array, Table) else array.ravel()
            entries = np.array(entries, dtype=bool) if signature.targets.get(name) == BOOL else entries
            spelled[name] = str(np.array(entries).reshape(array.shape).tolist()).replace("'", "")
    spelled |= {name: f"{len(rows)} rows of probabilities" for name, rows in data.rows.items()}
    spelled |= {name: show(unfolded(term)) for name, term in terms.items()}
    spelled |= {name: f"{spelled[name]} (labeled {str(label)[:300]!r})" for name, label in labels.items()}
    others = sorted({*signature.sets, *signature.variables} - {*data.sizes, *spelled})
    lines = [f"for every such {', '.join(others)}"] if others else []
    lines += ["at " + ", ".join(f"{name} = {x}" for name, x in spelled.items())] if spelled else []
    return "\n".join([str(statement), *lines])
